"""Outlines: which part of the picture is the subject."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from ..footage.base import Frame
from ..footage.decoders import read_picture
from ..footage.pictures import SUFFIXES
from .output import StrPath
from .point_files import read_points

Outline = StrPath | Sequence[float] | Sequence[Sequence[Sequence[float]]]
"""x, y, width and height, as text or numbers; the path of a point table or a mask image; or polygons."""

MIN_SIDE = 12
"""An outline must cover this many pixels squared: less holds no feature to match."""


def outline_file(outline: Outline | None) -> Path | None:
    """Return the file that an outline is read from, if any."""
    return Path(outline) if isinstance(outline, str | PathLike) and Path(outline).is_file() else None


def read_outline(outline: Outline, size: tuple[int, int]) -> np.ndarray:
    """Return an outline as an (H, W) mask, for footage of `size` (width, height)."""
    if (path := outline_file(outline)) and path.suffix.lower() in SUFFIXES:
        mask = _mask_image(path, size)
    elif path:
        table = read_points(path, size)
        if len(corners := table.xy[0][table.present[0]]) < 3:
            raise InputError(
                f"{path}: frame {table.frames[0]} has only {len(corners)} of the three or more corners that "
                "an outline needs; put them all on one frame, each with a name of its own"
            )
        mask = _filled([corners], size)
    elif isinstance(outline, str | PathLike):
        mask = _filled([_box(str(outline))], size)
    elif len(outline) and np.isscalar(outline[0]):
        mask = _filled([_box(",".join(map(str, outline)))], size)
    else:
        mask = _filled([np.array(polygon) for polygon in outline], size)
    if (area := np.count_nonzero(mask)) < MIN_SIDE**2:
        name = f" {outline}" if isinstance(outline, str | PathLike) else ""
        raise InputError(
            f"The outline{name} covers {area} pixels of the {size[0]}x{size[1]} picture; enlarge it"
        )
    return mask


def _box(text: str) -> np.ndarray:
    try:
        x, y, width, height = values = [float(part) for part in re.split(r"[,\s]+", text.strip())]
    except ValueError:
        raise InputError(f"The outline {text} is neither x,y,width,height nor a file") from None
    if min(width, height) < 1 or not np.isfinite(values).all():
        raise InputError(f"The outline {text} needs a positive width and height")
    right, bottom = x + width - 1, y + height - 1
    return np.array([[x, y], [right, y], [right, bottom], [x, bottom]])


def _filled(polygons: list[np.ndarray], size: tuple[int, int]) -> np.ndarray:
    mask = np.zeros(size[::-1], np.uint8)
    for polygon in polygons:
        if len(polygon) >= 3:
            cv2.fillPoly(mask, [np.rint(polygon.clip(-3e4, 3e4)).astype(np.int32)], 1)
    return mask > 0


def _mask_image(path: Path, size: tuple[int, int]) -> np.ndarray:
    """The opaque part of a picture with transparency; else its bright part."""
    frame = Frame(1, read_picture(path))
    pixels = frame.native()
    if pixels.shape[1::-1] != size:
        raise InputError(f"{path}: the mask must have the size of the footage, {size[0]}x{size[1]}")
    if pixels.shape[2] == 4 and np.ptp(pixels[..., 3]):
        values = pixels[..., 3]
    else:  # a mask of labels may hold only 0 and 1, which 16 bits lose when they are shown
        values = (pixels[..., :3] if pixels.dtype.kind == "u" else frame.rgb()).max(axis=2)
    return values > values.max() / 2
