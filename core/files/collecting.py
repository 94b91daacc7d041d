"""From markers in any order, as files list them, to `Tracks`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..points import MOST_SURE, Tracks

MAX_MARKERS = 50_000_000
"""Frames times points past which a file is refused: 1.3 GB of arrays."""


def file_values(tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """Return positions and confidences as files hold them: keys keep every digit, and only they have 1."""
    xy = np.where(tracks.keyed[..., None], tracks.xy, tracks.xy.astype(float).round(3))
    return xy, np.where(tracks.keyed, 1, np.minimum(tracks.confidence.astype(float).round(3), MOST_SURE))


class Collector:
    """Gathers markers. Points keep the order in which they first come."""

    def __init__(self) -> None:
        self._names: dict[str, int] = {}
        self._parts: list[list[np.ndarray]] = []

    def add(
        self,
        frames: ArrayLike,
        names: Sequence[str],
        xy: ArrayLike,
        visible: ArrayLike = True,
        confidence: ArrayLike = 1.0,
        lines: ArrayLike = 0,
    ) -> None:
        """Add (M, 2) positions, passing over NaN. The others have M values or one. Confidence 1 is a key."""
        for name in dict.fromkeys(names):
            self._names.setdefault(name, len(self._names))
        xy = np.asarray(xy, float).reshape(-1, 2)
        placed = np.isfinite(xy).all(axis=1)
        columns = (frames, [self._names[name] for name in names], visible, confidence, lines)
        self._parts.append([xy[placed], *(np.broadcast_to(column, len(xy))[placed] for column in columns)])

    def add_tracks(self, tracks: Tracks) -> None:
        confidence = np.where(tracks.keyed, 1, np.minimum(tracks.confidence, MOST_SURE))
        for i, name in enumerate(tracks.names):
            self.add(tracks.frames, [name], tracks.xy[:, i], tracks.visible[:, i], confidence[:, i])

    def tracks(self) -> Tracks:
        if not any(len(part[0]) for part in self._parts):
            raise InputError("the file holds no points")
        parts = [part for part in self._parts if len(part[0])]
        xy, numbers, points, visible, confidence, lines = map(np.concatenate, zip(*parts))
        frames, rows = np.unique(numbers, return_inverse=True)
        if len(frames) * len(self._names) > MAX_MARKERS:
            raise InputError(
                f"{len(frames):,} frames of {len(self._names):,} points are past the limit of "
                f"{MAX_MARKERS:,} markers; split the file"
            )
        result = Tracks.from_keys(
            list(self._names), frames, np.full((len(frames), len(self._names), 2), np.nan)
        )
        at = (rows, points)
        # In reverse, so that the first of two rows is the one kept and the second the one named.
        back = (rows[::-1], points[::-1])
        result.xy[back], result.visible[back] = xy[::-1], visible[::-1]
        result.confidence[back], result.keyed[back] = confidence[::-1], confidence[::-1] == 1
        if (differs := (result.xy[at] != xy).any(axis=1) | (result.visible[at] != visible)).any():
            i = differs.argmax()
            raise InputError(
                f"line {lines[i]}: " * bool(lines[i])
                + f"point {result.names[points[i]]!r} has two positions on frame {numbers[i]}; keep one"
            )
        return result
