"""Running a method forwards and backwards between the user's keys, and joining the two runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from typing import Any, Protocol

import numpy as np

from ..footage import Footage
from ..geometry.pyramid import Pyramid
from ..pipeline import prefetch
from ..points import Tracks
from ..progress import Progress
from .matrices import apply


@dataclass(frozen=True)
class Key:
    """What the user says about P points on one frame."""

    frame: int
    xy: np.ndarray
    """(P, 2) "it is here", or NaN."""
    hidden: np.ndarray
    """(P,) "it is hidden here"."""

    @classmethod
    def of(cls, keys: Tracks, row: int) -> "Key":
        keyed, visible = keys.keyed[row], keys.visible[row]
        return cls(
            int(keys.frames[row]),
            np.where((keyed & visible)[:, None], keys.xy[row], np.nan),
            keyed & ~visible,
        )

    @property
    def placed(self) -> np.ndarray:
        return ~np.isnan(self.xy[:, 0])


@dataclass(frozen=True)
class Estimate:
    """What a method says about P points on one frame."""

    xy: np.ndarray
    visible: np.ndarray
    confidence: np.ndarray
    predicted: np.ndarray
    """(P, 2) where the previous frame alone put them."""
    gain: np.ndarray
    """(P, 2, 2) how much of a correction to that prediction the previous frame is to blame for."""
    variance: np.ndarray
    """(P,) square pixels."""
    cut: bool = False
    """Whether the picture has nothing to do with the previous one."""


class Method(Protocol):
    """A way to follow points. A position is whatever it carries from one frame to the next."""

    def start(self, picture: np.ndarray, key: Key) -> tuple[Any, Estimate]: ...

    def step(self, position: Any, pyramid: Pyramid, key: Key | None) -> tuple[Any, Estimate]: ...


class Run:
    """One sweep's estimates on F frames, in the order in which they were made."""

    def __init__(self, frames: int, points: int) -> None:
        self.xy, self._predicted = np.zeros((2, frames, points, 2), np.float32)
        self.confidence, self.variance, self.age = np.zeros((3, frames, points), np.float32)
        self.visible, self.cut = np.zeros((frames, points), bool), np.zeros(frames, bool)
        self._gain = np.zeros((frames, points, 2, 2), np.float16)

    def record(self, row: int, estimate: Estimate, key: Key | None) -> None:
        self.xy[row], self._predicted[row], self._gain[row] = estimate.xy, estimate.predicted, estimate.gain
        self.visible[row], self.confidence[row] = estimate.visible, estimate.confidence
        self.variance[row], self.cut[row] = estimate.variance, estimate.cut
        # Frames since each point's last key; one that has had none yet is very old.
        self.age[row] = self.age[row - 1] + 1 if row else 1e6
        if key:
            self.age[row, key.placed] = 0
            self._gain[row, key.placed] = 0  # the opposite sweep joins up with a key

    def smooth(self) -> None:
        """Rauch-Tung-Striebel: hand each correction back to the frames that had drifted before it."""
        for row in range(len(self.xy) - 1, 0, -1):
            self.xy[row - 1] += apply(self._gain[row].astype(np.float32), self.xy[row] - self._predicted[row])


@dataclass(frozen=True)
class Joined:
    tracks: Tracks
    variance: np.ndarray
    """(F, P) square pixels."""
    cuts: list[int]
    """The frames that begin a new shot."""


def sweep_both_ways(method: Method, footage: Footage, keys: Tracks, progress: Progress) -> Joined:
    """Follow `keys`, which has a row for every frame to track: on from the first key, back from the last."""
    frames, total = keys.frames, len(keys.frames)
    first, last = np.flatnonzero((keys.keyed & keys.visible).any(axis=1))[[0, -1]]
    steps = count(1)

    def tick() -> None:
        progress("Tracking", next(steps), int(total + last - first + 1))

    onward, back = np.arange(first, total), np.arange(last, -1, -1)
    ahead, turn = _sweep(
        method, keys, onward, (frame.grey() for frame in footage.read(frames[onward])), tick, keep=last
    )
    behind, _ = _sweep(method, keys, back, footage.greys_backwards(frames[back]), tick, position=turn)
    return _join(keys, ((onward, ahead), (back, behind)))


def _sweep(
    method: Method,
    keys: Tracks,
    rows: np.ndarray,
    pictures: Iterator[np.ndarray],
    tick: Callable[[], None],
    *,
    keep: int | None = None,
    position: tuple[Any, Estimate] | None = None,
) -> tuple[Run, tuple[Any, Estimate] | None]:
    """Track these rows. Also returns what the method had on row `keep`, from where a sweep can turn back."""
    run, kept = Run(len(rows), len(keys.names)), None
    # The halvings that every frame needs are made on the thread that decodes.
    with closing(prefetch((Pyramid(picture, ready=2) for picture in pictures), 8)) as stream:
        for index, (row, pyramid) in enumerate(zip(rows, stream)):
            key = Key.of(keys, row) if keys.keyed[row].any() else None
            if index == 0:
                assert key
                position = position or method.start(pyramid.picture, key)
            else:
                assert position
                position = method.step(position[0], pyramid, key)
            run.record(index, position[1], key)
            kept = position if row == keep else kept
            tick()
    run.smooth()
    return run, kept


def _join(keys: Tracks, runs: Sequence[tuple[np.ndarray, Run]]) -> Joined:
    """Average the runs, each trusted by its confidence and by how recently it passed a key."""
    shape = keys.visible.shape
    xy = np.zeros((*shape, 2))
    total, visible, confidence, variance = np.zeros((4, *shape), np.float32)
    cuts: set[int] = set()
    for rows, run in runs:
        for index, row in enumerate(rows):  # a frame at a time, which needs no copy of a long run
            weight = (run.confidence[index] ** 4 + np.float32(1e-6)) / (run.age[index] + np.float32(1e-3))
            total[row] += weight
            xy[row] += weight[:, None].astype(float) * run.xy[index]
            visible[row] += weight * run.visible[index]
            confidence[row] += weight * run.confidence[index]
            variance[row] += weight * run.variance[index]
        cuts.update(keys.frames[np.maximum(rows[1:], rows[:-1])[run.cut[1:]]].tolist())
    xy /= total[..., None]
    tracks = Tracks(keys.names, keys.frames, xy, visible > total / 2, confidence / total, keys.keyed)
    return Joined(tracks, variance / total, sorted(cuts))
