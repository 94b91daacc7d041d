"""Which pixels of a texture show something else than the subject, and what lies behind them."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..pca import Pca
from ..points import spread_rows
from .texture import TextureFrame

NEAR_FRAMES = 5
"""An occluder covers pixels for some frames before it reaches a marker, and after it leaves."""
UNUSUAL = 3.0
"""Standard deviations from its usual colour at which a pixel near a hidden point counts as covered."""
NOISE = 0.02
"""The least standard deviation of a pixel, where 1 is white."""
GRID = 64
"""Cells along the longer side of the grid on which occluders are found."""
FILL_VALUES = 4000
"""Visible values that are enough to tell the few modes that fill a gap."""


def hidden_nearby(frames: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """Return (F, N): which points are hidden within `NEAR_FRAMES` of each frame."""
    counts = np.vstack([np.zeros(visible.shape[1]), np.cumsum(~visible, axis=0)])
    first = np.searchsorted(frames, frames - NEAR_FRAMES)
    return counts[np.searchsorted(frames, frames + NEAR_FRAMES, side="right")] > counts[first]


@dataclass(frozen=True)
class Occlusion:
    """What the subject usually looks like, on a coarse grid."""

    frame: TextureFrame
    pixels: np.ndarray
    """(h, w) the texture pixel that each cell shows."""
    cells: np.ndarray
    """(P,) the flat cell of each texture pixel."""
    corners: np.ndarray
    """(h, w, 3) the points of each cell's triangle."""
    mean: np.ndarray
    deviation: np.ndarray
    """(h, w, 3)"""
    ever_seen: np.ndarray
    """(N,) points that are visible on some frame."""

    @classmethod
    def learn(
        cls, frame: TextureFrame, textures: np.ndarray, hidden: np.ndarray, nearby: np.ndarray
    ) -> "Occlusion":
        """Learn from (M, P, 3) textures, with the (M, N) points hidden on their frames and near them."""
        step = -(-max(frame.size) // GRID)
        pixels = frame.picture(np.arange(len(frame.inside)))[::step, ::step]
        y, x = np.divmod(frame.inside, frame.size[0])
        corners = frame.triangles[frame.warp.owner.ravel()[frame.inside[pixels]]]
        # Each cell learns from the best frames that it has: clear ones, else those clear around it.
        doubt = nearby.any(axis=1)[:, None, None] * 1 + nearby[:, corners].any(3) + hidden[:, corners].any(3)
        enough = np.sort(doubt, axis=0)[len(doubt) // 10]
        trusted = (doubt <= enough)[..., None]
        coarse = textures[:, pixels]
        mean, deviation = coarse.mean(axis=0, where=trusted), coarse.std(axis=0, where=trusted)
        cells = y // step * pixels.shape[1] + x // step
        return cls(frame, pixels, cells, corners, mean, np.hypot(deviation, NOISE), ~hidden.all(axis=0))

    def covered(self, texture: np.ndarray, hidden: np.ndarray, nearby: np.ndarray) -> np.ndarray:
        """Return (P,): round the hidden points, and the unusual patches that touch those hidden nearby.

        A point on the rim also hides when the subject turns away, so it vouches only for its own triangles.
        """
        unusual = (np.abs(texture[self.pixels] - self.mean) > UNUSUAL * self.deviation).any(axis=2)
        unusual = cv2.morphologyEx(unusual.astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
        count, patches = cv2.connectedComponents(cv2.dilate(unusual, np.ones((5, 5), np.uint8)))
        touching = np.zeros(count, bool)
        touching[patches[self._round(nearby & ~self.frame.rim)]] = True
        covered = (patches > 0) & (touching[patches] | self._round(nearby)) | self._round(hidden)
        return covered.ravel()[self.cells]

    def _round(self, points: np.ndarray) -> np.ndarray:
        """Return the (h, w) cells whose triangles touch these (N,) points."""
        return (points & self.ever_seen)[self.corners].any(axis=2)


def fill_covered(textures: np.ndarray, covered: dict[int, np.ndarray], model: Pca) -> None:
    """Replace the `covered` pixels of some rows of (M, 3P) `textures` by what the rest of each implies."""
    chosen = spread_rows(textures.shape[1], FILL_VALUES)
    modes = model.modes[:, chosen] * model.deviations[:, None]
    # Neighbouring residuals are alike, so they count as far fewer independent ones than there are.
    prior = (model.residual * len(chosen) / textures.shape[1] / 50 + 1e-6) * np.eye(len(modes))
    for row, mask in covered.items():
        seen = ~mask[chosen // 3]
        offsets = (textures[row, chosen] - model.mean[chosen])[seen]
        values = np.linalg.solve(modes[:, seen] @ modes[:, seen].T + prior, modes[:, seen] @ offsets)
        behind = model.synthesise((values * model.deviations).astype(np.float32))
        np.copyto(textures[row], behind, where=np.repeat(mask, 3))
