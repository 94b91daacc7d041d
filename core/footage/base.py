"""What all footage has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from .colour import to_display

MAX_SIDE = 16384
"""The longest side of a frame, in pixels: twice 8K, and within what OpenCV can warp."""
REVERSE_BYTES = 200 << 20
"""Memory for the frames that are decoded forwards in order to be used backwards."""


class Frame:
    """One upright picture. Pixels are converted only when asked for; treat them as read-only."""

    def __init__(self, number: int, pixels: np.ndarray) -> None:
        self.number = number
        self._pixels = pixels

    def native(self) -> np.ndarray:
        """(H, W, 3 or 4) RGB(A) at the source's depth.

        uint8 and uint16 are sRGB with straight alpha; float32 is linear light with premultiplied alpha.
        """
        return cv2.cvtColor(self._pixels, cv2.COLOR_GRAY2RGB) if self._pixels.ndim == 2 else self._pixels

    def rgb(self) -> np.ndarray:
        """(H, W, 3) uint8 sRGB. Transparent parts are mid-grey, against which any drawing shows."""
        return to_display(self.native())

    def grey(self) -> np.ndarray:
        """(H, W) uint8 brightness, for matching: the cheapest form, so its range depends on the source."""
        if self._pixels.ndim == 2 and self._pixels.dtype == np.uint8:
            return self._pixels
        return cv2.cvtColor(self.rgb(), cv2.COLOR_RGB2GRAY)


class Footage(ABC):
    """A movie, a sequence or a still, numbered as Blender numbers it."""

    name: str
    """What messages call it."""
    size: tuple[int, int]
    """Width and height of the upright picture."""
    fps: float | None = None
    """None for pictures."""
    frames: Sequence[int]
    """The increasing numbers of its frames, from 1. Only a sequence can have gaps."""
    files: Sequence[Path] = ()
    """The files that it is read from."""

    def read(self, frames: Iterable[int] | None = None) -> Iterator[Frame]:
        """Yield these frames, or all. Any order works; increasing order is by far the quickest."""
        numbers = self.frames if frames is None else [int(number) for number in frames]
        self.check_frames(numbers)
        return self._read(numbers)

    def greys_backwards(self, frames: Sequence[int] | np.ndarray) -> Iterator[np.ndarray]:
        """Yield the grey pictures of decreasing frames, decoded forwards a block at a time."""
        block = max(4, REVERSE_BYTES // (self.size[0] * self.size[1]))
        for start in range(0, len(frames), block):
            yield from reversed(
                [frame.grey().copy() for frame in self.read(frames[start : start + block][::-1])]
            )

    def frame(self, number: int = 1) -> Frame:
        (frame,) = self.read([number])
        return frame

    def check_frames(self, numbers: Iterable[int]) -> None:
        """Raise an InputError unless the footage has all these frames."""
        held = self.frames if isinstance(self.frames, range) else set(self.frames)
        if missing := [number for number in map(int, numbers) if number not in held]:
            gap = 1 <= min(missing) <= self.frames[-1]
            why = "that file of the sequence is missing" if gap else f"its frames are 1 to {self.frames[-1]}"
            raise InputError(f"{self.name} has no frame {min(missing)}: {why}")

    @abstractmethod
    def _read(self, numbers: Sequence[int]) -> Iterator[Frame]: ...


def check_size(name: object, size: tuple[int, int], expected: tuple[int, int] | None = None) -> None:
    """Refuse a frame that is too large, or that is not of the `expected` size."""
    if max(size) > MAX_SIDE:
        raise InputError(
            f"{name}: {size[0]}x{size[1]} is past the limit of {MAX_SIDE} pixels a side; scale it down"
        )
    if expected and size != expected:
        raise InputError(
            f"{name} is {size[0]}x{size[1]}, but the first frame is {expected[0]}x{expected[1]}; "
            "all frames must have one size"
        )
