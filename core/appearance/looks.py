"""What the picture shows round each point, with the head's motion taken out.

Markers miss much of a performance: a lid may have none, or lose it in a blink. A look is read where the
point would be on a head with no expression, so it does not depend on how well that point was tracked.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from ..files.output import StrPath, whole_file
from ..footage import Footage
from ..geometry.procrustes import radius_of
from ..geometry.spline import squared_distances
from ..geometry.triangles import triangulate
from ..pca import fit_pca
from ..pipeline import prefetch
from ..points import spread_rows
from ..progress import Progress, counted, silent
from ..rigging.head import project
from ..rigging.stabilising import Stabilised
from ..rigging.turning import without_turning
from .occlusion import hidden_nearby
from .texture import TextureFrame
from .texture_model import normalise

SIDE, BLUR = 64, 1.5
"""Pixels along the subject's longer side, and of blur: under a blur, a moving edge changes levels evenly."""
STRIDE = 2
WINDOW = 0.15
"""Radii: the standard deviation of the window round a point, which then holds an eye but not its brow."""
MODES = 8
"""Numbers that describe one point's look."""
WIDE_MODES, SLIP = 24, 8.0
"""The modes that they are chosen from, and how many times less a change counts if a slip could cause it."""
SPREAD_FRAMES, ODD_FRAMES = 80, 40
"""Frames that a point's modes are learnt from: spread over the takes, and its strangest, such as a blink."""
SLIPPED_FRAMES, TURNED_FRAMES = 24, 300
"""Frames on which the effect of a slip is measured, and that of a turn."""
COVER = 0.4
"""Radii: the standard deviation of the area round a point that an occluder hides half of."""
CHANGED = 0.08
"""How far from its usual colour, where white is 1, a pixel under an occluder is."""


def read_looks(
    takes: Stabilised,
    footages: Sequence[Footage],
    *,
    cache: StrPath | None = None,
    progress: Progress = silent,
) -> np.ndarray:
    """Return (F, N, MODES) looks, given the footage of each take. `cache` is a folder that keeps them."""
    rigid = project(takes.head.mean, takes.motion, takes.head.perspective)
    kept = Path(cache, f"looks-{_fingerprint(rigid, takes.frames, footages)}.npy") if cache else None
    if kept and kept.exists():
        return np.load(kept)
    mean = takes.head.mean[:, :2]
    frame = TextureFrame.around(mean, triangulate(mean), SIDE / np.ptp(mean, axis=0).max())
    pixels = np.column_stack(np.divmod(frame.inside, frame.size[0]))[:, ::-1]
    chosen = np.flatnonzero(~(pixels % STRIDE).any(axis=1))
    textures, slips = np.empty((len(rigid), 3 * len(chosen)), np.float32), []
    slipped = set(spread_rows(len(rigid), SLIPPED_FRAMES).tolist())
    for index, footage in enumerate(footages):
        rows = np.flatnonzero(takes.take == index)
        shapes = rigid[rows] * footage.size[0] + np.subtract(footage.size, 1) / 2
        pictures = prefetch(picture.rgb() for picture in footage.read(takes.frames[rows]))
        for picture, row, shape in zip(counted(pictures, "Looking", len(rows), progress), rows, shapes):
            small = frame.picture(frame.take(picture, shape)) * np.float32(1 / 255)
            blurred = frame.texture(cv2.GaussianBlur(small, None, BLUR))
            textures[row] = blurred[chosen].ravel()
            if row in slipped:
                slips += [slope[chosen].ravel() for slope in frame.slopes(blurred)]
    normalise(textures, textures.mean(axis=0))
    if not np.ptp(textures, axis=0).any():
        raise InputError(f"{footages[0].name} shows the same picture on every frame")

    looks, slopes = np.zeros((*rigid.shape[:2], MODES), np.float32), np.array(slips)
    for point, (place, clear) in enumerate(
        zip(frame.points, _clear(takes, frame, pixels[chosen], textures).T)
    ):
        distances = np.linalg.norm(pixels[chosen] - place, axis=1) / (WINDOW * radius_of(frame.points))
        window = np.repeat(np.exp(-(distances**2) / 2, dtype=np.float32), 3)
        near, rows = np.flatnonzero(window >= window.max() / 20), np.flatnonzero(clear)
        seen, moved = (each.take(near, axis=1) * window[near] for each in (textures, slopes))
        for mode, column in enumerate(_described(seen[rows], moved, takes.motion.rotation[rows]).T):
            looks[:, point, mode] = np.interp(np.arange(len(looks)), rows, column)
    if kept:
        with whole_file(kept) as scratch:
            np.save(scratch, looks)
    return looks


def _described(seen: np.ndarray, slips: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """Return (F, MODES) numbers for (F, D) pixels, which neither a turn nor a slip of the window stirs much.

    `slips` are samples of what moving the window does to the pixels.
    """
    spread = spread_rows(len(seen), SPREAD_FRAMES)
    strangeness = np.square(seen - np.median(seen[spread], axis=0)).sum(axis=1)
    sample = np.union1d(spread, np.argsort(strangeness)[-ODD_FRAMES:])
    pca = fit_pca(seen[sample], count=WIDE_MODES)
    if not len(pca.modes):
        return np.zeros((len(seen), 0))
    values = without_turning(pca.project(seen)[:, None], rotation, spread_rows(len(seen), TURNED_FRAMES))[
        :, 0
    ]
    _, stirs, ways = np.linalg.svd(slips @ pca.modes.T)
    stirs = np.pad(stirs, (0, len(ways) - len(stirs)))
    values = values @ ways.T / np.sqrt(1 + SLIP * (stirs / (stirs[0] + 1e-12)) ** 2)
    return fit_pca(values[sample], count=MODES).project(values)


def _clear(takes: Stabilised, frame: TextureFrame, pixels: np.ndarray, textures: np.ndarray) -> np.ndarray:
    """Return (F, N): whether nothing covers a point's surroundings. One that is never clear always is.

    A blink or a turn can hide many markers too, but only an occluder also changes most of the picture there.
    """
    squares = squared_distances(pixels, frame.points)
    around = np.exp(-squares / (COVER * radius_of(frame.points)) ** 2 / 2)
    around /= around.sum(axis=0)
    nearest = squares.argmin(axis=1)
    shown = takes.visible @ (np.eye(len(frame.points))[nearest].T @ around) > 0.5
    usual, rows = np.median(textures[spread_rows(len(shown), SPREAD_FRAMES)], axis=0), ~shown.all(axis=1)
    changed = np.abs(textures[rows] - usual).reshape(-1, len(pixels), 3).max(axis=2) > CHANGED
    shown[rows] |= changed @ around < 0.5
    covered = hidden_nearby(np.arange(len(shown)), shown)
    return ~covered | covered.all(axis=0)


def _fingerprint(shapes: np.ndarray, frames: np.ndarray, footages: Sequence[Footage]) -> str:
    files = [(file, file.stat().st_mtime_ns) for footage in footages for file in footage.files]
    return hashlib.sha256(shapes.tobytes() + frames.tobytes() + repr(files).encode()).hexdigest()[:32]
