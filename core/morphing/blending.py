"""The pixels of one frame: two warped pictures, mixed in linear light."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import cv2
import numpy as np

from ..footage.colour import STRIP, by_strips, from_light, srgb_to_linear, to_display, to_light
from ..geometry.sampling import sample
from ..pipeline import thread_count
from .maps import Map, Warp

FILTERS = {"linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}


class Picture:
    """`Frame.native` pixels, with the other forms that a morph needs, each made once."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels

    @cached_property
    def light(self) -> np.ndarray:
        # A float picture is light already, and at 4K a copy of it is 130 MB.
        if self.pixels.dtype == np.float32 and np.isfinite(cv2.sumElems(self.pixels)).all():
            return self.pixels
        return by_strips(to_light, self.pixels)

    @cached_property
    def is_plain(self) -> bool:
        """Whether it has 8 bits and is opaque, as most renders are even with an alpha channel."""
        if self.pixels.dtype != np.uint8:
            return False
        return self.pixels.shape[2] == 3 or cv2.minMaxLoc(cv2.extractChannel(self.pixels, 3))[0] == 255

    @cached_property
    def rgb(self) -> np.ndarray:
        return to_display(self.pixels)


def blend(a: Picture, b: Picture, warp: Warp, *, filter: str = "linear") -> np.ndarray:
    """Return the frame that `warp` makes of two pictures of one size and type, as pixels of that type."""
    result = np.empty(a.pixels.shape, a.pixels.dtype)
    (height, width), plain = result.shape[:2], a.is_plain and b.is_plain
    # Opaque 8-bit pictures are resampled as they are, as Blender resamples such textures.
    sources = (a.pixels, b.pixels) if plain else (a.light, b.light)
    table = _mixing_table(warp.dissolve) if plain and not isinstance(warp.dissolve, Map) else None
    rows = max(1, STRIP // (width * warp.a.step)) * warp.a.step

    def fill(top: int) -> None:
        bottom = min(top + rows, height)
        first, second = (
            sample(source, places.rows(top, bottom), FILTERS[filter])
            for source, places in zip(sources, (warp.a, warp.b))
        )
        if table is not None:
            both = cv2.merge([first.reshape(bottom - top, -1), second.reshape(bottom - top, -1)])
            table.take(both.view("<u2").reshape(first.shape), out=result[top:bottom], mode="wrap")
            return
        if plain:
            first, second = to_light(first), to_light(second)
        share = warp.dissolve.rows(top, bottom) if isinstance(warp.dissolve, Map) else warp.dissolve
        result[top:bottom] = from_light(_mix(first, second, share), result.dtype)

    with ThreadPoolExecutor(thread_count()) as pool:
        list(pool.map(fill, range(0, height, rows)))
    return result


def _mix(first: np.ndarray, second: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    """Mix premultiplied light, in a form that leaves equal values exactly as they are."""
    second -= first
    second *= cv2.merge([share] * first.shape[2]) if isinstance(share, np.ndarray) else np.float32(share)
    second += first
    if second.shape[2] == 4:
        second[..., 3] = second[..., 3].clip(0, 1)  # the cubic filter overshoots
    return second


def _mixing_table(share: float) -> np.ndarray:
    """Return the mix in linear light of every two 8-bit values, at first + 256 * second."""
    light = srgb_to_linear(np.linspace(0, 1, 256, dtype=np.float32))
    mixed = light + np.float32(share) * (light[:, None] - light)
    return from_light(mixed.reshape(256, -1, 2), np.uint8).ravel()
