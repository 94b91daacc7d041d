"""Named points over frames: what every stage reads and writes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError

MOST_SURE = 0.999
"""The highest confidence of a computed marker. One of 1 is exact, and the tracker passes through it."""


@dataclass(frozen=True)
class Tracks:
    """N named points on F frames, which need not be consecutive."""

    names: tuple[str, ...]
    frames: np.ndarray
    """(F,) increasing frame numbers."""
    xy: np.ndarray
    """(F, N, 2) pixels; NaN where a point has no marker."""
    visible: np.ndarray
    """(F, N) false where a point is hidden or has no marker."""
    confidence: np.ndarray
    """(F, N) from 0 to 1."""
    keyed: np.ndarray
    """(F, N) true where the user said so: "it is here" if visible, else "it is hidden here"."""

    @classmethod
    def from_keys(cls, names: Sequence[str], frames: ArrayLike, xy: ArrayLike) -> "Tracks":
        """Return hand-placed points: `xy` is (F, N, 2), with NaN for points that were not placed."""
        xy = np.asarray(xy, float)
        placed = np.isfinite(xy).all(axis=2)
        return cls(tuple(names), np.asarray(frames, int), xy, placed, placed.astype(float), placed.copy())

    @property
    def present(self) -> np.ndarray:
        """(F, N) true where a point has a position, hidden or not."""
        return np.isfinite(self.xy).all(axis=2)

    def take(
        self, rows: np.ndarray | slice = slice(None), points: np.ndarray | slice = slice(None)
    ) -> "Tracks":
        """Return some frames and points, each chosen by indices, a mask or a slice."""
        names = tuple(self.names[i] for i in np.arange(len(self.names))[points])
        fields = (self.xy, self.visible, self.confidence, self.keyed)
        return Tracks(names, self.frames[rows], *(field[rows][:, points] for field in fields))

    def named(self, names: Sequence[str]) -> "Tracks":
        """Return the points with these names, in this order."""
        index = {name: i for i, name in enumerate(self.names)}
        if missing := [name for name in names if name not in index]:
            raise InputError(f"There is no point named {missing[0]!r}")
        return self.take(points=np.array([index[name] for name in names], int))

    def on_frames(self, frames: ArrayLike) -> "Tracks":
        """Return the points on exactly these frames; a frame that is not held has no markers."""
        frames = np.asarray(frames, int)
        result = Tracks.from_keys(self.names, frames, np.full((len(frames), len(self.names), 2), np.nan))
        _, to, source = np.intersect1d(frames, self.frames, return_indices=True)
        for field in ("xy", "visible", "confidence", "keyed"):
            getattr(result, field)[to] = getattr(self, field)[source]
        return result


def numbered_names(count: int, prefix: str = "p") -> tuple[str, ...]:
    """Return names for points that have only an order: p00, p01 and so on."""
    return tuple(f"{prefix}{i:02d}" for i in range(count))


def spread_rows(total: int, most: int) -> np.ndarray:
    """Return at most `most` of `total` rows, evenly spread from the first to the last."""
    return np.linspace(0, total - 1, min(total, most)).astype(int)
