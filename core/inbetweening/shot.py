"""All the frames of a reel: its keys as they are, and the in-betweens."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, groupby, pairwise

import numpy as np

from ..errors import InputError
from ..footage.colour import converted
from ..pipeline import map_ahead, thread_count
from ..points import Tracks
from .keys import Key
from .matches import Matches
from .motion import Motion, is_cut, match_keys
from .paths import Neighbour
from .reel import Reel
from .spacing import Spacing

MOST_MATCHERS = 4
"""Pairs of keys that are matched at a time, which bounds the memory."""
MOST_GUIDES = 2000
"""Each guide is compared with every match, which bounds the memory too."""
STRIDE = 20.0
"""Pixels that a guide must move for two equal keys not to hold: far more than a hand misses by."""


@dataclass(frozen=True)
class _Span:
    """A key, and its motion to the next: none if it holds."""

    key: Key
    motion: Motion | None = None
    cut: bool = False


@dataclass
class Shot:
    """A frame depends only on the four keys round it, so any range of frames equals that of a whole run."""

    reel: Reel
    spacing: Spacing = field(default_factory=Spacing)
    points: Tracks | None = None
    """Guides, with a row for each key."""
    look: str = "auto"
    find_cuts: bool = True
    cuts: list[int] = field(default_factory=list, init=False)
    """The first frame after each cut that `frames` has held up to."""

    def checked(self, numbers: Iterable[int] | None = None) -> Sequence[int]:
        """Return these frames in order, or all; refuse those that the shot does not have."""
        numbers = range(1, self.reel.count + 1) if numbers is None else sorted(set(numbers))
        if not numbers or numbers[0] < 1 or numbers[-1] > self.reel.count:
            raise InputError(f"The result has the frames 1 to {self.reel.count}; ask for some of those")
        return numbers

    def frames(self, numbers: Iterable[int] | None = None) -> Generator[np.ndarray]:
        """Yield these frames, or all, as `Frame.native` pixels."""
        moments = map(self.reel.at, self.checked(numbers))
        times = {
            key: [time for _, time in own] for key, own in groupby(moments, key=lambda moment: moment[0])
        }
        reach = int(self.spacing.curved)
        around = {key + step for key, own in times.items() if any(own) for step in range(-reach, reach + 1)}
        matched = around & set(range(len(self.reel.keys) - 1))
        window: dict[int, _Span] = {}
        with closing(self._spans(sorted(matched.union(times)), matched)) as spans:
            for key, own in times.items():
                window = {index: span for index, span in window.items() if index >= key - 1}
                last = key + reach if any(own) and key + reach in matched else key
                while last not in window:
                    window.update([next(spans)])
                yield from self._filled(key, own, window)

    def _filled(self, key: int, times: list[float], window: dict[int, _Span]) -> Iterator[np.ndarray]:
        span, bends = window[key], None
        if span.cut and any(times):
            self.cuts.append(int(np.ceil(self.reel.times[key + 1])))
        if span.motion and self.spacing.curved and any(times):
            durations = np.diff(self.reel.times)
            before, after = (
                Neighbour(other.motion.web, durations[i] / durations[key])
                if (other := window.get(i)) and other.motion
                else None
                for i in (key - 1, key + 1)
            )
            bends = span.motion.web.bends(before, after, pace=self.spacing.paced)
        for time in times:
            if time and span.motion:
                yield span.motion.frame(self.spacing.share(time), bends)
            else:
                yield span.key.pixels

    def _spans(self, wanted: list[int], matched: set[int]) -> Generator[tuple[int, _Span]]:
        """Yield the spans that start on the `wanted` keys. Other threads match those ahead."""
        indices = sorted({*wanted, *(key + 1 for key in matched)})

        def ends() -> Iterator[tuple[int, Key, Key | None]]:
            keys = chain(self.reel.read(indices), [None])
            for index, (a, b) in zip(indices, pairwise(keys)):
                if a and index in starts:
                    yield index, a, b if index in matched else None

        starts, workers = set(wanted), thread_count(MOST_MATCHERS)
        return map_ahead(lambda span: (span[0], self._span(*span)), ends(), workers)

    def _span(self, index: int, a: Key, b: Key | None) -> _Span:
        if b is None:
            return _Span(a)
        # The two strides of a walk may be the same drawing, with the feet exchanged.
        guides = self._guides(index)
        if np.array_equal(a.pixels, b.pixels) and np.abs(guides.b - guides.a).max(initial=0) < STRIDE:
            return _Span(a)
        if a.pixels.shape != b.pixels.shape:  # in a sequence, only some files may have alpha
            a, b = (Key(converted(key.pixels, key.pixels.dtype, 4)) for key in (a, b))
        motion = match_keys(a, b, guides, self.look)
        if self.find_cuts and not self._vouched(index) and is_cut(a, b, motion):
            return _Span(a, cut=True)
        if self.spacing.curved:
            motion.web.arcs  # noqa: B018 (solved here, off the thread that paints)
        return _Span(a, motion)

    def _guides(self, index: int) -> Matches:
        if self.points is None:
            return Matches()
        both = self.points.visible[index : index + 2].all(axis=0)
        return Matches(*(self.points.xy[index : index + 2, both][:, :MOST_GUIDES] @ np.array([1, 1j])))

    def _vouched(self, index: int) -> bool:
        """Return whether the user has placed a point on both of two pictures, which makes them one shot."""
        if self.points is None or self.reel.fps is not None:
            return False
        return bool((self.points.keyed & self.points.visible)[index : index + 2].all(axis=0).any())
