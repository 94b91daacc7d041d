"""From fields on a grid to the pixels of a frame, a strip at a time on every core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from ..footage.colour import STRIP, from_light
from ..morphing.maps import Map
from ..pipeline import thread_count
from .fields import as_xy, cells
from .keys import Key


def enlarged(values: np.ndarray, key: Key, step: int) -> Map:
    """Return the values of cells that are `step` pixels wide, for every pixel."""
    return Map(key.size, step, cv2.copyMakeBorder(values, 1, 1, 1, 1, cv2.BORDER_REPLICATE))


def enlarged_places(places: np.ndarray, key: Key, step: int) -> Map:
    """Like `enlarged`, from complex places in cells to places in pixels."""
    offsets = enlarged(as_xy(places - cells(places.shape)), key, step).values
    return Map(key.size, step, (offsets + as_xy(cells(offsets.shape[:2])) - 0.5) * step - 0.5)


def painted(key: Key, strip: Callable[[int, int], np.ndarray]) -> np.ndarray:
    """Return a frame like a key, given the function from a top and a bottom row to `Key.mixable` pixels."""
    result, (width, height) = np.empty_like(key.pixels), key.size
    rows = max(1, STRIP // (width * 2 * key.step)) * 2 * key.step

    def fill(top: int) -> None:
        pixels = strip(top, min(top + rows, height))
        if key.mixable is not key.pixels:
            # The cubic filter overshoots.
            pixels = np.maximum(pixels, 0)
            pixels[..., 3:] = np.minimum(pixels[..., 3:], 1)
            pixels = from_light(pixels, result.dtype)
        result[top : top + rows] = pixels

    with ThreadPoolExecutor(thread_count()) as pool:
        list(pool.map(fill, range(0, height, rows)))
    return result


def mixed(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Return two `Key.mixable` strips, mixed by the second's share of each pixel."""
    share = np.ascontiguousarray(share, np.float32)
    if first.dtype == np.uint8:
        return cv2.blendLinear(first, second, 1 - share, share)
    values = first + share[..., None] * np.subtract(second, first, dtype=np.float32)
    return values if first.dtype.kind == "f" else np.rint(values).astype(first.dtype)
