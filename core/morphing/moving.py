"""The correspondence of two moving clips, steady in time.

The clips are matched on every few frames only. Optical flow within each clip carries those matches to
the frames between, where they fade into each other. So a frame depends only on itself and on the two
matched frames round it, and any range of frames comes out as it does in the whole run.
"""

import io
import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import IO

import cv2
import numpy as np

from ..footage.colour import to_display
from ..pipeline import map_ahead, thread_count
from ..progress import Progress, counted, silent
from .blending import Picture
from .correspondence import CELLS, Correspondence, correspond_copies, settled
from .features import blur, seen_halfway, shrunk, working_copy
from .lattice import Lattice
from .pairs import Pairs
from .sources import SharedPoints

INTERVAL = 8
"""Frames between matches: a third of a second, over which flow within a clip is reliable."""
FLOW_AREA = 200 * 200
"""Pixels of the thumbnails between which flow is found: one for each cell of a correspondence."""
FLOW_ROUNDS, FLOW_STIFFNESS, FLOW_BLUR = 3, 80.0, 1.5
"""Rounds of smoothing in OpenCV's flow, its weight there, and pixels of blur after it. With less of any,
plain areas waver from frame to frame."""
FLOW_MIN_SIDE = 32
"""Pixels that OpenCV's flow needs on each side."""
MAX_THREADS = 6
"""Frames that are matched at once. Each takes 60 MB meanwhile, and more would wait for the interpreter."""
AHEAD_BYTES = 120 << 20
"""Pictures that may wait for their correspondence: two pairs of 4K at 8 bits, and none in float."""

Moment = tuple[Picture, Picture, Correspondence]
_Reduced = tuple[np.ndarray, np.ndarray]
"""A picture's working copy and thumbnail."""


@dataclass(frozen=True)
class _Key:
    match: Correspondence
    thumbnails: tuple[np.ndarray, np.ndarray]


def moving_match(
    points: SharedPoints, frames: Sequence[int], progress: Progress = silent
) -> Generator[Moment]:
    """Yield the two pictures and their correspondence on each of these increasing frames.

    Matching is a pass of its own, whose results wait on disk, so that memory holds one decoder for each clip.
    """
    count, size = len(points.a.shown), points.a.framing.frame
    numbers = sorted({key for frame in frames for key in _keys_round(frame, count)})
    lattice, threads = Lattice.over(size, CELLS), thread_count(MAX_THREADS)
    pair_bytes = 2 * size[0] * size[1] * points.a.channels * points.a.dtype.itemsize

    def matched(item: tuple[int, _Reduced, _Reduced]) -> tuple[np.ndarray, ...]:
        frame, (a, first), (b, second) = item
        return correspond_copies(a, b, size, points.trusted_on(frame)).half, first, second

    def moment(item: tuple[int, dict[int, _Key], Picture, Picture]) -> Moment:
        frame, keys, a, b = item
        return a, b, keys[frame].match if frame in keys else _between(keys, frame, a, b, points.on(frame))

    with tempfile.TemporaryFile(buffering=0) as spool:
        reduced = (map(_reduced, layer.pictures(numbers)) for layer in (points.a, points.b))
        with closing(map_ahead(matched, zip(numbers, *reduced), threads)) as matches:
            for arrays in counted(matches, "Matching", len(numbers), progress):
                _append(spool, arrays)
        spool.seek(0)
        keys = (
            _Key(Correspondence(lattice, np.load(spool)), (np.load(spool), np.load(spool))) for _ in numbers
        )
        # Unlike `zip`, `map` does not hold on to the last pictures while it reads the next.
        items = map(
            lambda *item: item,
            frames,
            _held(keys, frames, count),
            points.a.pictures(frames),
            points.b.pictures(frames),
        )
        ahead = min(threads, AHEAD_BYTES // pair_bytes)
        yield from map_ahead(moment, items, ahead) if ahead > 1 else map(moment, items)


def _append(spool: IO[bytes], arrays: Sequence[np.ndarray]) -> None:
    """Write arrays so that a full disk is named, with its cause, which numpy's own writing loses."""
    data = io.BytesIO()
    for array in arrays:
        np.save(data, array)
    try:
        with open(spool.fileno(), "wb", closefd=False) as file:
            file.write(data.getbuffer())
    except OSError as error:
        raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from error


def _reduced(picture: Picture) -> _Reduced:
    return working_copy(picture.rgb), _thumbnail(picture)


def _keys_round(frame: int, count: int) -> list[int]:
    before = frame - (frame - 1) % INTERVAL
    return [frame] if frame in (before, count) else [before, min(before + INTERVAL, count)]


def _held(keys: Iterator[_Key], frames: Sequence[int], count: int) -> Iterator[dict[int, _Key]]:
    """Yield the keys round each frame, by their frames."""
    held: dict[int, _Key] = {}
    for frame in frames:
        yield (held := {number: held.get(number) or next(keys) for number in _keys_round(frame, count)})


def _between(keys: dict[int, _Key], frame: int, a: Picture, b: Picture, pairs: Pairs) -> Correspondence:
    """Return the correspondence on a frame between two keys."""
    (first, last), thumbnails = keys, (_thumbnail(a), _thumbnail(b))
    before, after = (_carried(key, thumbnails) for key in keys.values())
    share = np.float32((frame - first) / (last - first))
    return settled(keys[first].match.lattice, before + share * (after - before), pairs.take(pairs.firm))


def _carried(key: _Key, thumbnails: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Return a key's field as it is on the frame that has these thumbnails."""
    lattice, half = key.match.lattice, key.match.half
    flow_a, flow_b = (_flow(now, then, lattice.size) for now, then in zip(thumbnails, key.thumbnails))
    for _ in range(3):
        back_a, back_b = seen_halfway(flow_a, flow_b, lattice, half)
        half = lattice.near(key.match.half, lattice.nodes + (back_a + back_b) / 2) - (back_b - back_a) / 2
    return half


def _flow(now: np.ndarray, then: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return the way from each pixel of `now` to its place in `then`, in pixels of a frame of `size`."""
    if np.array_equal(now, then):
        return np.zeros((*now.shape, 2), np.float32)
    search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(0)
    search.setVariationalRefinementIterations(FLOW_ROUNDS)
    search.setVariationalRefinementAlpha(FLOW_STIFFNESS)
    flow = blur(search.calc(now, then, None), FLOW_BLUR)
    return cv2.transform(flow, np.diag(np.divide(size, now.shape[::-1])))


def _thumbnail(picture: Picture) -> np.ndarray:
    grey = cv2.cvtColor(to_display(shrunk(picture.pixels, FLOW_AREA)), cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, tuple(max(side, FLOW_MIN_SIDE) for side in grey.shape[::-1]))
