"""Frame numbers in the names of files."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

NUMBERED = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.DOTALL)
"""Splits a file's stem round its last number, as Blender does."""
LAST_FRAME = 9_999_999
"""A greater number is a date or a serial number, and no frame."""


def series_numbers(names: Sequence[str]) -> list[int] | None:
    """Return the numbers in file names that differ in nothing else."""
    paths = [PureWindowsPath(name) for name in names]
    found = (NUMBERED.fullmatch(path.stem) for path in paths)
    matches = [match for match in found if match and int(match[2]) <= LAST_FRAME]
    series = {(path.parent, match[1], match[3]) for path, match in zip(paths, matches)}
    numbers = [int(match[2]) for match in matches]
    return numbers if len(series) == 1 and len(set(numbers)) == len(names) else None
