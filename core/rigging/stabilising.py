"""Takes with the head's motion taken out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from ..errors import InputError
from ..geometry.procrustes import fit_similarity
from ..geometry.shapes import MIN_POINTS, whole_shapes
from ..points import Tracks, spread_rows
from ..progress import Progress, counted, silent
from .factorisation import learn_head, steadiness
from .head import Head, Motion, advance, flat_motion, linearise

LEARNING_FRAMES = 150
"""Frames that the head is learnt from: many times its modes, and a fraction of a second."""
FOLLOWING_ROUNDS = 4
BATCH = 125
"""Frames solved together: their Jacobians stay in the processor's cache."""


@dataclass(frozen=True)
class Take:
    """Tracks, and the (width, height) of their footage."""

    tracks: Tracks
    size: tuple[int, int]
    name: str = "The take"


@dataclass(frozen=True)
class Stabilised:
    """F frames of one or more takes, in the axes and units of `head`."""

    names: tuple[str, ...]
    take_names: tuple[str, ...]
    take: np.ndarray
    frames: np.ndarray
    """(F,) each row's take and frame number. Frames that show too few points have no row."""
    head: Head
    motion: Motion
    points: np.ndarray
    """(F, N, 3) in the head's own axes, so only expression moves them. They project onto the markers."""
    visible: np.ndarray

    def row(self, take: int, frame: int) -> int:
        rows = np.flatnonzero((self.take == take) & (self.frames == frame))
        if not len(rows):
            raise InputError(
                f"{self.take_names[take]} has too few markers on its frame {frame}; track that frame first"
            )
        return int(rows[0])

    def runs(self, length: int, count: int, around: np.ndarray) -> np.ndarray:
        """Return the rows of at most `count` runs of frames. In a long take, half lie `around` rows."""
        first = np.arange(max(len(self.frames) - length + 1, 0))
        last = first + length - 1
        first = first[
            (self.frames[last] - self.frames[first] == length - 1) & (self.take[last] == self.take[first])
        ]
        count, near = min(count, -(-len(first) // length)), around[:0]
        if len(first) > count * length:
            near = np.abs(first[:, None] + length // 2 - around[: count // 2]).argmin(axis=0)
        spread = spread_rows(len(first), count - len(near))
        return first[np.r_[near, spread], None] + np.arange(length)

    def neutral_row(self) -> int:
        """Return the row of the most ordinary expression, preferring one that shows every point."""
        flat = self.points[..., :2]
        distances = np.linalg.norm(flat - np.median(flat, axis=0), axis=2).mean(axis=1)
        return int(np.argmin((distances + distances.mean() / 10) / self.visible.mean(axis=1) ** 4))


@threadpool_limits.wrap(limits=1, user_api="blas")
def stabilise(takes: Sequence[Take], progress: Progress = silent) -> Stabilised:
    """Split takes of one subject, with the same points, into head motion and expression."""
    names, take_names = takes[0].tracks.names, tuple(take.name for take in takes)
    parts = [take.tracks.named(names) for take in takes]
    for name, part in zip(take_names, parts):
        if not (part.visible.sum(axis=1) >= MIN_POINTS).any():
            raise InputError(f"{name} has no frame with {MIN_POINTS} visible markers; track it first")
    xy = np.concatenate([(p.xy - np.subtract(t.size, 1) / 2) / t.size[0] for p, t in zip(parts, takes)])
    visible = np.concatenate([part.visible for part in parts])
    shapes = whole_shapes(Tracks(names, np.arange(len(xy)), xy, visible, 1.0 * visible, visible), rough=True)
    markers, visible = shapes.xy, shapes.visible

    progress("Finding the head's shape", 0, 1)
    rows = shapes.sample(LEARNING_FRAMES)
    head = learn_head(markers[rows], visible[rows], shapes.mean)
    batches = [slice(start, start + BATCH) for start in range(0, len(markers), BATCH)]
    solved = [
        _follow(head, markers[b], visible[b])
        for b in counted(batches, "Following the head", len(batches), progress)
    ]
    *motion, points = map(np.concatenate, zip(*solved))
    owners = np.repeat(np.arange(len(parts)), [len(part.frames) for part in parts])[shapes.frames]
    frames = np.concatenate([part.frames for part in parts])[shapes.frames]
    return Stabilised(names, take_names, owners, frames, head, Motion(*motion), points, visible)


def _follow(head: Head, markers: np.ndarray, visible: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the fields of the frames' `Motion`, and their points."""
    motion = flat_motion(fit_similarity(head.mean[:, :2], markers, steadiness(head)), len(head.modes))
    for index in range(FOLLOWING_ROUNDS):
        # Until the pose is near, large errors are no sign of outliers.
        fit = linearise(head, motion, markers, visible, robust=index > 1)
        motion = advance(motion, fit.step)
    points = head.mean + np.tensordot(motion.expression, head.modes, 1)
    # What the modes leave out goes back into the head's axes by the shortest way.
    left = fit.errors_after_step * visible[..., None] / motion.scale[:, None, None] ** 2
    points += left[..., :1] * fit.by_point[:, :, 0] + left[..., 1:] * fit.by_point[:, :, 1]
    return motion.rotation, motion.scale, motion.shift, motion.expression, points
