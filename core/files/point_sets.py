"""Several point files as one set of tracks, and tracks as a file for each frame."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError, about
from ..points import Tracks
from ..progress import Progress, counted, silent
from . import landmarks
from .collecting import Collector
from .formats import FORMATS
from .output import StrPath, is_folder, staged
from .plate import Pictured, Plate, picture_beside
from .point_files import read_points, write_text


def read_together(paths: Sequence[StrPath], plate: Plate, progress: Progress = silent) -> Pictured:
    """Read files that each belong to one picture as a frame each, and merge any others by frame."""
    files = [Path(path) for path in paths]
    found = [read_points(file, plate) for file in counted(files, "Reading points", len(files), progress)]
    pictures = {
        n: file for tracks in found if isinstance(tracks, Pictured) for n, file in tracks.pictures.items()
    }
    if stills := _stills(files, found, plate):
        with about(files[0]):
            frames = plate.frames_of([str(still) for still in stills])
        if None in frames:
            raise InputError(f"{files[frames.index(None)]}: the footage has no picture of that name")
        found = [replace(tracks, frames=np.array([frame])) for tracks, frame in zip(found, frames)]
        pictures = {frame: still for frame, still in zip(frames, stills) if frame}
    if len(found) == 1:
        return Pictured(**vars(found[0].take()), pictures=pictures)
    collector = Collector()
    for tracks in found:
        collector.add_tracks(tracks)
    with about(f"{files[0]} and the other inputs"):
        return Pictured(**vars(collector.tracks()), pictures=pictures)


def _stills(files: list[Path], found: list[Tracks], plate: Plate) -> list[Path]:
    """Return the picture of each file, if they all are the points of one picture each."""
    unnamed = [file.suffix.lower() in landmarks.SUFFIXES for file in files]
    if not all(plain or tracks.frames.tolist() == [1] for plain, tracks in zip(unnamed, found)):
        return []
    counts = {len(tracks.names): file for file, tracks, plain in zip(files, found, unnamed) if plain}
    if len(counts) > 1:
        raise InputError(
            " and ".join(f"{file} has {count} points" for count, file in list(counts.items())[:2])
            + "; points without names pair up by order, so the counts must agree"
        )
    known = {picture.stem: picture for picture in plate.pictures.values()}
    beside = [known.get(file.stem) or picture_beside(file) for file in files]
    if not all(plain or picture for plain, picture in zip(unnamed, beside)):
        return []
    return [picture or file.with_suffix(".png") for file, picture in zip(files, beside)]


def is_many(output: StrPath) -> bool:
    """Return whether `output` asks for a file for each frame: a folder, or a pattern such as ####.pts."""
    return is_folder(output) or "##" in Path(output).name


def frame_files(output: StrPath, frames: Sequence[int], plate: Plate, format: str) -> dict[int, Path]:
    """Return the file of each frame: in a folder, it is named after the frame's picture."""
    path, start, kind = Path(output), plate.start, FORMATS[format]
    if format != "table" and not kind.one_frame:
        raise InputError(
            f"{output}: this format holds all frames in one file; give a name that ends in {kind.suffix}"
        )
    if not path.is_dir() and (pattern := re.fullmatch(r"(.*?)(##+)([^#]*)", path.name)):
        return {
            n: path.with_name(f"{pattern[1]}{n + start - 1:0{len(pattern[2])}d}{pattern[3]}") for n in frames
        }
    stems = {n: plate.pictures[n].stem if n in plate.pictures else f"{n + start - 1:04d}" for n in frames}
    if len(set(stems.values())) < len(stems):
        raise InputError(f"{output}: two pictures have one name; give a pattern such as ####.pts")
    return {n: path / (stem + kind.suffix) for n, stem in stems.items()}


def write_each(
    files: Mapping[int, Path], tracks: Tracks, plate: Plate, format: str, progress: Progress = silent
) -> None:
    """Write each frame of `tracks` to its file, as the points of a still. The files appear together."""
    folder = next(iter(files.values())).parent
    with staged(folder) as scratch:
        for row, frame in enumerate(counted(tracks.frames.tolist(), "Writing points", len(files), progress)):
            one = tracks.take(slice(row, row + 1))
            if not FORMATS[format].one_frame:
                one = replace(one, frames=np.array([1]))
            picture = {int(one.frames[0]): plate.pictures[frame]} if frame in plate.pictures else {}
            with about(files[frame]):
                write_text(
                    scratch / files[frame].name, one, Plate(plate.size, plate.fps, picture), format, folder
                )
