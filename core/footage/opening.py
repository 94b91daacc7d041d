"""From what a user types to footage."""

import os
import re
from pathlib import Path
from typing import TypedDict

from ..errors import InputError
from ..files.numbering import NUMBERED
from .base import Footage
from .movie import Movie
from .pictures import SUFFIXES, PictureFiles


class SequenceFrom(TypedDict):
    """The sequence that starts at one of its files, as when that file is loaded in Blender."""

    sequence_from: str


Source = str | os.PathLike[str] | SequenceFrom
"""A movie, a still, a folder of pictures, a pattern such as "m/####.png", or a `SequenceFrom`."""


def open_footage(source: Source) -> Footage:
    if isinstance(source, dict):
        return _sequence_from(Path(source["sequence_from"]))
    path = Path(source)
    if path.is_dir():
        return _folder(path)
    if path.is_file():
        return PictureFiles(str(path), {1: path}) if path.suffix.lower() in SUFFIXES else Movie(path)
    if pattern := re.fullmatch(r"(.*?)(#+|%0?[1-9]?d)([^#]*)", path.name):
        digits = len(pattern[2] % 0 if pattern[2][0] == "%" else pattern[2])
        return _sequence(path, _numbered(path.parent, pattern[1], pattern[3], digits))
    raise InputError(f"{path}: no such file; check the name and the folder")


def pictures_in(folder: Path) -> list[Path]:
    """Return a folder's pictures by name, leaving out hidden files."""
    return sorted(p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and not p.name.startswith("."))


def _numbered(folder: Path, head: str, tail: str, digits: int = 0) -> dict[int, Path]:
    """Return by number the files named `head`, a number and `tail`."""
    pattern = re.compile(re.escape(head) + "([0-9]+)" + re.escape(tail), re.IGNORECASE)
    listed = sorted(folder.iterdir()) if folder.is_dir() else []
    found = [(match[1], path) for path in listed if (match := pattern.fullmatch(path.name))]
    # Letter case counts only on a disk that tells names apart by it.
    found = [(text, path) for text, path in found if _same_name(path, head + text + tail)]
    padded = [(text, path) for text, path in found if digits and text == f"{int(text):0{digits}d}"]
    files: dict[int, Path] = {}
    # Unpadded numbers cross from 9 to 10, so padding chooses only between files of one number.
    for text, path in found if len({int(text) for text, _ in found}) == len(found) else padded or found:
        if files.setdefault(int(text), path) != path:
            raise InputError(f"{path} and {files[int(text)].name} have the same number; remove one")
    return files


def _same_name(path: Path, name: str) -> bool:
    other = path.with_name(name)
    return path.name == name or (other.exists() and other.samefile(path))


def _sequence(name: Path, files: dict[int, Path]) -> Footage:
    if not files:
        raise InputError(f"{name}: no pictures found; check the name and the folder")
    first = min(files)
    return PictureFiles(str(name), {number - first + 1: path for number, path in files.items()})


def sequence_files(first: Path) -> dict[int, Path]:
    """Return by frame the files of the sequence that starts at `first`."""
    if not (match := NUMBERED.fullmatch(first.stem)):
        return {1: first}
    files, start = _numbered(first.parent, match[1], match[3] + first.suffix, len(match[2])), int(match[2])
    return {number - start + 1: file for number, file in sorted(files.items()) if number >= start}


def _sequence_from(path: Path) -> Footage:
    return _sequence(path, sequence_files(path)) if path.is_file() else open_footage(path)


def _folder(folder: Path) -> Footage:
    pictures = pictures_in(folder)
    matches = [NUMBERED.fullmatch(path.stem) for path in pictures]
    series = {(m[1], m[3] + path.suffix) if m else None for m, path in zip(matches, pictures)}
    if len(pictures) <= 1:
        return _sequence(folder, dict(enumerate(pictures)))
    if len(series) > 1 or (only := series.pop()) is None:
        raise InputError(
            f"{folder}: its pictures are not one numbered sequence; give a pattern like name####.png"
        )
    return _sequence(folder, _numbered(folder, *only))
