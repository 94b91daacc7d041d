"""The job behind `eigenrig convert` and Blender's Export menu."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..files import landmarks
from ..files.cells import MAX_VALUE
from ..files.formats import FORMATS, format_for
from ..files.output import StrPath, check_outputs
from ..files.plate import Plate
from ..files.point_files import write_points
from ..files.point_sets import frame_files, is_many, read_together, write_each
from ..points import Tracks
from ..progress import Progress, silent
from . import Report


def convert(
    inputs: Sequence[StrPath],
    output: StrPath,
    *,
    format: str | None = None,
    footage: StrPath | None = None,
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    first_frame: int | None = None,
    frames: tuple[int, int] | None = None,
    progress: Progress = silent,
) -> Report:
    """Write the points of `inputs`, which are files or folders of landmark files, in another format."""
    plate, used = Plate(), [file for path in inputs for file in _files(Path(path))]
    sources = list(used)
    if footage:
        from ..footage import open_footage

        clip = open_footage(footage)
        plate, used = Plate.of(clip), [*used, *clip.files]
    if fps is not None and not 0 < fps < 1e4:
        raise InputError(f"The frame rate cannot be {fps}")
    if first_frame is not None and abs(first_frame) >= MAX_VALUE:
        raise InputError(f"The first frame cannot be {first_frame}")
    plate = replace(plate, size=size or plate.size, first_frame=first_frame)
    found = read_together(sources, plate, progress)
    plate = replace(plate, fps=fps or plate.fps, pictures=plate.pictures or found.pictures)
    tracks: Tracks = found
    if frames:
        tracks = found.take((found.frames >= frames[0]) & (found.frames <= frames[1]))
        if not len(tracks.frames):
            raise InputError(
                f"{inputs[0]} has no points on frames {frames[0]} to {frames[1]}: "
                f"they are on {found.frames[0]} to {found.frames[-1]}"
            )
    return export(tracks, output, plate, format, [*used, *found.pictures.values()], progress)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    visible = sorted(file for file in path.iterdir() if not file.name.startswith("."))
    for suffixes in (landmarks.SUFFIXES, (".csv",)):
        if files := [file for file in visible if file.suffix.lower() in suffixes]:
            return files
    raise InputError(f"{path}: the folder has no .pts, .asf, .tem or .csv files")


def export(
    tracks: Tracks,
    output: StrPath,
    plate: Plate,
    format: str | None,
    inputs: Sequence[StrPath],
    progress: Progress = silent,
) -> Report:
    """Write one file or, to a folder or a pattern, one for each frame. None of `inputs` is replaced."""
    chosen = format_for(output, format)
    if is_many(output):
        each = frame_files(output, tracks.frames.tolist(), plate, chosen)
        check_outputs(files := list(each.values()), inputs)
        write_each(each, tracks, plate, chosen, progress)
    else:
        check_outputs(files := [Path(output)], inputs)
        write_points(output, tracks, plate, format=format)
    points, frames, kind = len(tracks.names), len(tracks.frames), FORMATS[chosen]
    message = f"Wrote {points} point{'s' * (points != 1)} on {frames} frame{'s' * (frames != 1)} to {output}"
    return {
        "message": f"{message} ({kind.label}{', which keeps their order but no names' * kind.one_frame})",
        "format": chosen,
        "points": points,
        "frames": frames,
        "files": [str(file) for file in files],
    }
