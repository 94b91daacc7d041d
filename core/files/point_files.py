"""Reading and writing points in whichever format a file has or its name asks for."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ..errors import InputError, about
from ..points import Tracks
from . import after_effects, deeplabcut, dlib_xml, landmarks, nuke
from .arrays import load_arrays, save_arrays
from .formats import check_frame_count, format_for
from .output import StrPath, whole_file
from .plate import Plate, file_beside
from .table import read_table, table_text
from .text import read_text

if TYPE_CHECKING:
    from ..footage import Footage

TRACKS_VERSION = 1
OPENING = 1 << 16
"""Characters at the start of a file by which its format is known."""

Ground: TypeAlias = "Footage | Plate | tuple[int, int] | None"
"""What the points lie on: best the footage, else its (width, height)."""


def read_points(path: StrPath, size: Ground = None) -> Tracks:
    """Read a point file of any format, or a tracks .npz."""
    if Path(path).suffix.lower() == ".npz":
        return load_arrays(path, "tracks", TRACKS_VERSION, _tracks_from_arrays)
    with about(path):
        return _reader(Path(path))(path, Plate.of(size))


def read_points_on(path: StrPath, footage: "Footage") -> Tracks:
    """Like `read_points`, but refuse points that all lie outside the picture."""
    tracks = read_points(path, footage)
    if not (np.abs(tracks.xy / footage.size - 0.5) <= 0.51).all(axis=2).any():
        raise InputError(f"{path}: none of its points lies within {footage.name}")
    return tracks


def shown_name(path: StrPath, footage: "Footage") -> StrPath:
    """Return what messages call a point file. The name of the add-on's own would tell the user nothing."""
    return footage.name if Path(path).suffix == ".npz" else path


def _reader(path: Path) -> Callable[[StrPath, Plate], Tracks]:
    opening, suffix = read_text(path, OPENING), path.suffix.lower()
    if suffix in landmarks.SUFFIXES:
        return landmarks.read_landmarks
    if suffix == ".xml":
        return dlib_xml.read_dlib
    if suffix == ".nk" or "\nTracker4 {" in "\n" + opening:
        return nuke.read_nuke
    if after_effects.is_after_effects(opening):
        return after_effects.read_after_effects
    if deeplabcut.is_deeplabcut(opening):
        return deeplabcut.read_deeplabcut
    return lambda path, _: read_table(path)


def write_points(path: StrPath, tracks: Tracks, footage: Ground = None, *, format: str | None = None) -> None:
    """Write one of `FORMATS`, by default as the name asks; for .npz, the much quicker tracks file."""
    path = Path(path)
    if path.suffix.lower() == ".npz" and format is None:
        save_arrays(path, "tracks", TRACKS_VERSION, {f.name: getattr(tracks, f.name) for f in fields(Tracks)})
        return
    format = format_for(path, format)
    check_frame_count(path, len(tracks.frames), format)
    with about(path), whole_file(path) as scratch:
        write_text(scratch, tracks, Plate.of(footage), format, path.parent)


def write_text(path: Path, tracks: Tracks, plate: Plate, format: str, folder: Path) -> None:
    """Write straight to `path` a file that will lie in `folder`."""
    if format != "table" and not tracks.present.any():
        raise InputError("there are no points to write")
    writers: dict[str, Callable[[Tracks, Plate], Iterator[str]]] = {
        "table": lambda tracks, _: table_text(tracks),
        "nuke": nuke.nuke_text,
        "after-effects": after_effects.after_effects_text,
        "deeplabcut": deeplabcut.analysis_text,
        "deeplabcut-labels": lambda tracks, plate: deeplabcut.labels_text(tracks, plate, folder),
        "dlib": lambda tracks, plate: dlib_xml.dlib_text(tracks, plate, folder),
        "pts": landmarks.pts_text,
        "asf": landmarks.asf_text,
        "tem": landmarks.tem_text,
    }
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(writers[format](tracks, plate))


def point_file_beside(picture: StrPath) -> Path | None:
    """Return the point file that has the same name as a picture, if there is one."""
    return file_beside(Path(picture), (*landmarks.SUFFIXES, ".csv"))


def _tracks_from_arrays(arrays: dict[str, np.ndarray]) -> Tracks:
    names, frames = tuple(map(str, arrays["names"])), arrays["frames"].astype(int)
    shape = (len(frames), len(names))
    return Tracks(
        names,
        frames,
        arrays["xy"].astype(float).reshape(*shape, 2),
        arrays["visible"].astype(bool).reshape(shape),
        arrays["confidence"].astype(float).reshape(shape),
        arrays["keyed"].astype(bool).reshape(shape),
    )
