"""From tracks with gaps to whole shapes, with their poses taken out."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..pca import fit_pca
from ..points import Tracks, spread_rows
from .filling import fill_by_example, fill_rigidly
from .procrustes import align_shapes, invert, transform
from .spline import squared_distances

MIN_POINTS = 3
"""Visible points that a frame needs to show a shape as well as a pose."""
MAX_POINTS = 1000
"""Filling in hidden points costs the cube of their number; this many take a few seconds."""
SAMPLE_MODES = 16
"""The modes in which shapes are compared, to find the rare ones."""


@dataclass(frozen=True)
class Shapes:
    """N points on F frames, none missing."""

    names: tuple[str, ...]
    frames: np.ndarray
    xy: np.ndarray
    """(F, N, 2) pixels. Hidden points are where the visible ones imply."""
    visible: np.ndarray
    """(F, N)"""
    mean: np.ndarray
    """(N, 2) the mean shape: centred on the origin, of average size and roll."""
    poses: np.ndarray
    """(F, 2, 3) the similarities that carry the mean onto each frame."""

    @property
    def aligned(self) -> np.ndarray:
        """(F, N, 2) the shapes without their poses."""
        return transform(invert(self.poses), self.xy)

    def sample(self, count: int) -> np.ndarray:
        """Return at most `count` rows: spread over the clip, and its rarest shapes, such as a lone blink."""
        total = len(self.frames)
        if total <= count:
            return np.arange(total)
        rows = spread_rows(total, count * 3 // 4).tolist()
        aligned = self.aligned.reshape(total, -1)
        features = fit_pca(aligned, count=SAMPLE_MODES).project(aligned)
        distance, whole = (
            squared_distances(features, features[rows]).min(axis=1),
            self.visible.mean(axis=1) ** 8,
        )
        while len(rows) < count:
            rows.append(int((distance * whole).argmax()))
            distance = np.minimum(distance, ((features - features[rows[-1]]) ** 2).sum(axis=1))
        return np.unique(rows)


def whole_shapes(tracks: Tracks, *, rough: bool = False) -> Shapes:
    """Return the frames of `tracks` that show enough points, with the hidden points filled in.

    A `rough` fill leaves them at their mean places.
    """
    if not MIN_POINTS <= len(tracks.names) <= MAX_POINTS:
        raise InputError(f"{MIN_POINTS} to {MAX_POINTS} tracks are needed, not {len(tracks.names)}")
    visible = tracks.visible & tracks.present
    # A point that is never visible has only its hidden positions to go by.
    known = np.where(visible.any(axis=0), visible, tracks.present)
    xy = np.where(known[..., None], tracks.xy, 0)
    spread = np.ptp(np.where(visible[..., None], xy, xy[np.arange(len(xy)), visible.argmax(1), None]), axis=1)
    rows = (visible.sum(axis=1) >= MIN_POINTS) & spread.any(axis=1)
    if not rows.any():
        raise InputError(f"No frame has {MIN_POINTS} visible markers in different places")
    xy, known = xy[rows], known[rows]
    if not known.all():
        xy = fill_rigidly(xy, known, tracks.names)
        xy = xy if rough else fill_by_example(xy, known)
    return Shapes(tracks.names, tracks.frames[rows], xy, visible[rows], *align_shapes(xy))
