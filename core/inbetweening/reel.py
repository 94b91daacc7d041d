"""The keys of a job, and the frames on which they land."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files.numbering import LAST_FRAME, NUMBERED
from ..footage import Footage
from ..footage.colour import common_format, converted
from ..morphing.timing import MAX_FRAMES
from ..pipeline import prefetch
from ..progress import Progress, counted, silent
from . import holds
from .keys import Key


@dataclass(frozen=True)
class Reel:
    sources: Sequence[Footage]
    keys: Sequence[tuple[int, int]]
    """Each key's index in `sources`, and its frame there."""
    times: np.ndarray
    """The frame of the result, from 1, on which each key lands. It need not be a whole number."""
    count: int
    """The frames of the result. After the last key, it holds."""

    @classmethod
    def of(
        cls,
        sources: Sequence[Footage],
        *,
        between: int | None = None,
        slow: float = 1.0,
        step: int | None = None,
        progress: Progress = silent,
    ) -> "Reel":
        """Return the keys of one clip or of several stills.

        With `between`, there are that many frames between each two keys. Without, the keys keep their
        frames, times `slow`; if that leaves nothing to fill, each two get one frame. `step` takes every
        so many frames of a clip as keys; else holds are detected.
        """
        _check(sources, between, slow, step)
        if len(sources) == 1:
            numbers = _keys_of(sources[0], step, between is not None, progress)
            if step and len(numbers) < 2:
                raise InputError(
                    f"{sources[0].name}: a step of {step} leaves only one key; give a smaller one"
                )
            keys, last = [(0, number) for number in numbers], sources[0].frames[-1]
        else:
            keys = [(index, 1) for index in range(len(sources))]
            numbers = _numbers_of(sources)
            last = numbers[-1]
        if between is None and slow == 1 and last == len(keys):
            between = 1
        if between is None:
            times, count = 1 + (np.array(numbers) - 1) * slow, int((last - 1) * slow + 1.5)
        else:
            times = 1.0 + np.arange(len(keys)) * float(between + 1)
            count = (len(keys) - 1) * (between + 1) + 1
        if count > MAX_FRAMES:
            raise InputError(f"That makes {count} frames; the limit is {MAX_FRAMES}")
        return cls(sources, keys, times.round(6), count)

    @property
    def fps(self) -> float | None:
        return self.sources[0].fps

    def at(self, frame: int) -> tuple[int, float]:
        """Return the key before or on a frame of the result, and the share of the time to the next."""
        key = int(np.searchsorted(self.times, frame, side="right")) - 1
        if key == len(self.keys) - 1:
            return key, 0.0
        return key, float((frame - self.times[key]) / (self.times[key + 1] - self.times[key]))

    def read(self, indices: Iterable[int]) -> Iterator[Key]:
        """Yield these keys, in the one pixel format that loses nothing of any source."""
        firsts = (source.frame(source.frames[0]).native() for source in self.sources)
        dtype, channels = common_format(firsts)
        for source, keys in groupby((self.keys[index] for index in indices), key=lambda key: key[0]):
            for frame in self.sources[source].read(number for _, number in keys):
                pixels = frame.native()
                yield Key(converted(pixels, dtype, max(channels, pixels.shape[2])))


def _check(sources: Sequence[Footage], between: int | None, slow: float, step: int | None) -> None:
    if between is not None and (between < 0 or slow != 1):
        raise InputError("Give either a number of frames between the keys, 0 or more, or a slow-down")
    if not 1 <= slow <= MAX_FRAMES or (step is not None and step < 1):
        raise InputError("A slow-down and a step must be 1 or more")
    if sum(len(source.frames) for source in sources) < 2:
        raise InputError(f"{sources[0].name if sources else 'There'} is only one key; give at least two")
    for source in sources:
        if len(sources) > 1 and len(source.frames) > 1:
            raise InputError(f"{source.name} is a clip: give one clip, or several stills")
        if source.size != sources[0].size:
            first, sizes = sources[0].name, ["x".join(map(str, each.size)) for each in (source, sources[0])]
            raise InputError(
                f"{source.name} is {sizes[0]}, but {first} is {sizes[1]}; all keys must have one size"
            )


def _keys_of(clip: Footage, step: int | None, keep_ones: bool, progress: Progress) -> list[int]:
    if step is not None:
        return [number for number in clip.frames if (number - 1) % step == 0]
    with closing(prefetch(frame.rgb() for frame in clip.read())) as pictures:
        change = holds.changes(counted(pictures, "Finding holds", len(clip.frames), progress))
    return holds.find_keys(clip.frames, change, keep_ones=keep_ones)


def _numbers_of(stills: Sequence[Footage]) -> list[int]:
    """Return the frames, from 1, that the stills' names give; if they give none in order, 1, 2, 3."""
    found = [NUMBERED.fullmatch(Path(still.name).stem) for still in stills]
    numbers = [int(match[2]) if match and int(match[2]) <= LAST_FRAME else -1 for match in found]
    if min(numbers) < 0 or (np.diff(numbers) < 1).any():
        numbers = list(range(len(stills)))
    return [number - numbers[0] + 1 for number in numbers]
