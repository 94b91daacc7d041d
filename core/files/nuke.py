"""A Tracker node in a Nuke script. Its origin is the picture's bottom left corner, and y goes up.

The script is read as nested lists of words; nothing in it is evaluated.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..errors import InputError
from ..points import MOST_SURE, Tracks
from .cells import MAX_VALUE
from .collecting import Collector, file_values
from .output import StrPath
from .plate import Plate
from .text import read_text

_COLUMNS = (
    "5 1 20 enable e 1",
    "3 1 75 name name 1",
    *(f"2 1 58 {name} {name} 1" for name in ("track_x", "track_y")),
    *(f"2 1 63 {name} {name} 1" for name in ("offset_x", "offset_y")),
    *(f"4 1 27 {name} {name} 1" for name in "TRS"),
    "2 0 45 error error 1",
    *(f"1 1 0 {name} {name} 1" for name in ("error_min", "error_max")),
    *(f"1 1 0 {box}_{side} {box}_{side} 1" for box in ("pattern", "search") for side in "xyrt"),
    "2 1 0 key_track key_track 1",
    *(f"2 1 0 key_{box}_{side} key_{box}_{side} 1" for box in ("search", "track") for side in "xyrt"),
    *(f"2 1 0 key_centre_offset_{axis} key_centre_offset_{axis} 1" for axis in "xy"),
)
"""Type, flag, width, name, label and flag of each column of Tracker4's `tracks` knob."""
_BOXES = "0 0 -16 -16 16 16 -20 -20 20 20" + " {}" * 11
"""The columns after the error: its range, a pattern and a search area, and no keyframes of the pattern."""

_WORD = re.compile(r'[{}]|"(?:[^"\\]|\\.)*"|(?:[^\s{}\\]|\\.)+', re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_QUOTING = str.maketrans({c: "\\" + c for c in '\\"[]{}$'} | {c: "\\" + code for code, c in _ESCAPES.items()})


def _flipped(xy: np.ndarray, height: int) -> np.ndarray:
    return np.stack([xy[..., 0] + 0.5, height - 0.5 - xy[..., 1]], axis=-1)


def nuke_text(tracks: Tracks, plate: Plate) -> Iterator[str]:
    """Yield one node. A track's error is 1 minus its confidence; a hidden point is disabled, with error 1."""
    xy, confidence = file_values(tracks)
    xy = _flipped(xy, plate.size_on(int(tracks.frames[0]))[1])
    error = np.where(tracks.visible, np.minimum(1 - confidence, MOST_SURE), 1)
    numbers = tracks.frames + plate.start - 1
    yield f"Tracker4 {{\n tracks {{ {{ 1 {len(_COLUMNS)} {len(tracks.names)} }}\n{{ "
    yield from (f"{{ {column} }}\n" for column in _COLUMNS)
    yield "}\n{\n"
    for i, (name, rows) in enumerate(zip(tracks.names, tracks.present.T)):
        frames, shown = numbers[rows], tracks.visible[rows, i].astype(int)
        changes = np.diff(shown, prepend=-1) != 0
        x, y, errors = (_curve_text(frames, values[rows]) for values in (*xy[:, i].T, error[:, i]))
        enable = _curve_text(frames[changes], shown[changes], "curve K")
        yield f' {{ {enable} "{name.translate(_QUOTING)}" {x} {y} '
        yield f"{{}} {{}} {int(i == 0)} 0 0 {errors} {_BOXES} }}\n"
    yield f"}}\n}}\n reference_frame {numbers[0]}\n name Eigenrig1\n}}\n"


def _curve_text(frames: np.ndarray, values: np.ndarray, head: str = "curve") -> str:
    keys = "".join([f" x{frame} {value}" for frame, value in zip(frames.tolist(), values.round(6).tolist())])
    return f"{{{head}{keys}}}"


def read_nuke(path: StrPath, plate: Plate) -> Tracks:
    """Read every Tracker4 node. A name that comes again is numbered, as in "track 1 (2)"."""
    text, start = read_text(path), plate.start
    collector, seen = Collector(), dict[str, int]()
    for knob in re.finditer(r"^\s*Tracker4\s*\{.*?^\s*tracks\s*\{", text, re.MULTILINE | re.DOTALL):
        for name, keys, errors in _tracks(_nested(word[0] for word in _WORD.finditer(text, knob.end()))):
            seen[name] = seen.get(name, 0) + 1
            if not keys:
                continue
            if (first := min(keys)) < start:
                raise InputError(
                    f"{name} has frame {first}, but the footage starts at {start}; set the first frame"
                )
            height = plate.size_on(first - start + 1)[1]
            xy = _flipped(np.array(list(keys.values())), height) - (1, 0)
            confidence = (1 - np.array([errors.get(frame, 1 - MOST_SURE) for frame in keys])).clip(0, 1)
            label = name if seen[name] == 1 else f"{name} ({seen[name]})"
            collector.add(np.array(list(keys)) - start + 1, [label], xy, confidence > 0, confidence.round(9))
    if not seen:
        raise InputError("no Tracker node with tracks; copy one in Nuke 7 or later and save it as text")
    return collector.tracks()


def _nested(words: Iterable[str]) -> list[Any]:
    """Return the words up to the brace that closes an open one, with a list for each pair of braces."""
    stack: list[list[Any]] = [[]]
    for word in words:
        if word == "{":
            stack.append([])
        elif word != "}":
            stack[-1].append(word)
        elif len(stack) == 1:
            return stack[0]
        else:
            closed = stack.pop()
            stack[-1].append(closed)
    raise InputError("the Tracker node is cut short; save it again")


def _tracks(knob: list[Any]) -> Iterator[tuple[str, dict[int, tuple[float, float]], dict[int, float]]]:
    """Yield each track's name, and its positions and errors by frame."""
    try:
        _, columns, rows = knob
        for row in rows:
            cells = dict(zip((column[3] for column in columns), row))
            x, y, errors = (_keys(cells[column]) for column in ("track_x", "track_y", "error"))
            name = cells["name"][1:-1] if cells["name"].startswith('"') else cells["name"]
            name = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), name).strip()
            yield name or "track", {frame: (x[frame], y[frame]) for frame in x if frame in y}, errors
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError("the Tracker node is damaged, or has keys between frames; bake its tracks") from None


def _keys(curve: Any) -> dict[int, float]:
    """Return a curve's keys; an expression or a constant has none. Without "x", the last step repeats."""
    keys: dict[int, float] = {}
    frame, step, given = 0.0, 1.0, None
    for word in curve[1:] if curve[:1] == ["curve"] else ():
        if word[0] == "x":
            given = float(word[1:])
        elif not word[0].isalpha():
            following = frame + step if given is None else given
            frame, step, given = following, following - frame if keys else 1.0, None
            if not (frame.is_integer() and abs(frame) < MAX_VALUE and abs(float(word)) < MAX_VALUE):
                raise ValueError(word)
            keys[int(frame)] = float(word)
    return keys
