"""Landmark files of one still: .pts, .asf and .tem. Their points have an order but no names.

The first pixel's centre is (1, 1) in a .pts file and (0, 0) in a .tem file. An .asf file holds
fractions of the picture's width and height.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..points import Tracks, numbered_names
from .cells import number
from .output import StrPath
from .plate import Plate, picture_beside
from .text import read_text

SUFFIXES = (".pts", ".asf", ".tem")

_NOT_DATA = ("#", "{", "}", "version", "image_size")


def read_landmarks(path: StrPath, plate: Plate) -> Tracks:
    """Return the points on the frame whose picture has the file's name, or else on frame 1."""
    path = Path(path)
    kind = path.suffix.lower()
    lines = [(n, line.strip().lower()) for n, line in enumerate(read_text(path).split("\n"), 1)]
    lines = [(n, line) for n, line in lines if line and not line.startswith(_NOT_DATA)]
    if not lines or not (stated := re.fullmatch(r"(?:n_points\s*:\s*)?([0-9]{1,7})", lines[0][1])):
        raise InputError(f"not a {kind} file: expected the number of points, then a point on each line")
    count = int(stated[1])
    points = np.array([_point(line, n, 2 if kind == ".asf" else 0) for n, line in lines[1 : 1 + count]])
    surplus = len(lines) > 1 + count and re.fullmatch(r"([-+\d.,e]+\s+)+[-+\d.,e]+", lines[1 + count][1])
    if count < 1 or len(points) < count or surplus:
        found = "more" if surplus else len(points)
        raise InputError(f"it states {count} points but holds {found}; correct the count or the points")
    if kind == ".asf":
        beside = None if plate.size else picture_beside(path)
        points *= (Plate(pictures={1: beside}) if beside else plate).size_on(1)
    frame = next((frame for frame, picture in plate.pictures.items() if picture.stem == path.stem), 1)
    return Tracks.from_keys(numbered_names(count), [frame], [points - (kind == ".pts")])


def _point(text: str, line: int, column: int) -> list[float]:
    cells = text.split()[column : column + 2]
    if len(cells) < 2:
        raise InputError(f"line {line}: expected a point's x and y, with a space between them")
    return [number(cell.rstrip(","), line, axis) for cell, axis in zip(cells, "xy")]


def pts_text(tracks: Tracks, plate: Plate) -> Iterator[str]:
    points = _one_shape(tracks) + 1
    yield f"version: 1\nn_points: {len(points)}\n{{\n"
    yield from (f"{x:.6f} {y:.6f}\n" for x, y in points)
    yield "}\n"


def tem_text(tracks: Tracks, plate: Plate) -> Iterator[str]:
    points = _one_shape(tracks)
    yield f"{len(points)}\n"
    yield from (f"{x:.6f}\t{y:.6f}\n" for x, y in points)
    yield "0\n"  # the number of lines that join points


def asf_text(tracks: Tracks, plate: Plate) -> Iterator[str]:
    frame = int(tracks.frames[0])
    points = _one_shape(tracks) / plate.size_on(frame)
    yield f"#\n# number of model points\n#\n{len(points)}\n\n#\n# model points\n#\n"
    yield "# format: <path#> <type> <x rel.> <y rel.> <point#> <connects from> <connects to>\n#\n"
    # One open path (type 4), whose ends connect to themselves.
    for i, (x, y) in enumerate(points):
        yield f"0\t4\t{x:.10f}\t{y:.10f}\t{i}\t{max(i - 1, 0)}\t{min(i + 1, len(points) - 1)}\n"
    if picture := plate.pictures.get(frame):
        yield f"\n#\n# host image\n#\n{picture.name}\n"


def _one_shape(tracks: Tracks) -> np.ndarray:
    if not tracks.present.all():
        raise InputError(
            f"point {tracks.names[tracks.present[0].argmin()]!r} has no position on frame "
            f"{tracks.frames[0]}, and this format knows points only by their order; write a point table"
        )
    return tracks.xy[0]
