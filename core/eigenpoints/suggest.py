"""Which frame to mark next."""

import numpy as np

from ..geometry.spline import squared_distances
from ..points import Tracks
from ..review import APART
from .shapes import shape_changes

MAX_FRAMES = 1500
"""The most doubtful frames that are compared with each other."""
ALIKE = 0.04
"""Radii between two shapes, point for point, at which marking one no longer helps much with the other."""
NEARBY = 60.0
"""Frames apart that count the same, since light and background change with time."""


def suggest_frames(tracks: Tracks, count: int = 1) -> list[int]:
    """Return up to `count` frames whose marking would help most, the best first.

    That is a doubtful frame which stands for many other doubtful ones, and is unlike those marked already.
    Frames next to a chosen one come only when no others are left.
    """
    marked = tracks.keyed.any(axis=1)
    rows = np.flatnonzero(tracks.visible.any(axis=1) | marked)
    if marked[rows].all():
        return []
    doubt = np.where(tracks.present, 1 - tracks.confidence, 0)[rows].mean(axis=1) + 1e-6
    order = np.argsort(-(doubt + marked[rows]), kind="stable")[:MAX_FRAMES]
    rows, need = rows[order], (doubt[order] / doubt.max()) ** 3
    looks = _looks(tracks.take(rows))
    helps = np.exp(-squared_distances(looks, looks) / 2)
    need *= 1 - helps[marked[rows]].max(axis=0, initial=0) / 2
    need[marked[rows]] = 0
    chosen: list[int] = []
    frames, apart = tracks.frames[rows], np.ones(len(rows), bool)
    while len(chosen) < count and need.any():
        # A doubtful frame's shape is erratic, so its neighbour may seem unlike it, yet shows the same.
        best = (helps @ need * need * (apart if need[apart].any() else 1)).argmax()
        chosen.append(int(frames[best]))
        apart &= np.abs(frames - frames[best]) >= APART
        need *= 1 - helps[best]
        need[best] = 0
    return chosen


def _looks(tracks: Tracks) -> np.ndarray:
    """Return a row for each frame, such that frames 1 apart are just alike."""
    change = shape_changes(tracks.xy)
    return np.column_stack([change / (ALIKE * np.sqrt(len(tracks.names))), tracks.frames / NEARBY])
