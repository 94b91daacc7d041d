"""Place a placer's points on footage."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import eigenpoints
from ..eigenpoints.batches import for_each
from ..errors import InputError
from ..files.formats import check_frame_count
from ..files.outline import Outline, outline_file, read_outline
from ..files.output import StrPath, check_outputs, is_folder, staged
from ..files.point_files import write_points
from ..footage import Footage, Source, open_footage
from ..footage.preview import write_preview
from ..footage.writing import output_files
from ..points import Tracks
from ..progress import Progress, silent
from . import Report


def place(
    placer: str,
    footage: Sequence[Source],
    output: StrPath,
    *,
    outline: Outline | None = None,
    start: int | None = None,
    hint: bool = False,
    frames: Sequence[int] | None = None,
    preview: str | None = None,
    progress: Progress = silent,
) -> Report:
    """With a folder as `output`, each input gets a table there; otherwise they follow each other in one.

    `outline` chooses the subject on the frame `start`; as a `hint`, it is dropped if it holds none there.
    `frames` are the first and the last frame to place.
    """
    loaded = eigenpoints.load_placer(placer)
    inputs = for_each(open_footage, footage, "Opening", progress if len(footage) > 1 else silent)
    separate = is_folder(output)
    tables = _tables(Path(output), inputs) if separate else [Path(output)]
    if preview and len(inputs) > 1:
        raise InputError(f"{preview}: a preview shows one input, and there are {len(inputs)}")
    numbers = [_frames_of(item, frames) for item in inputs]
    pictures = output_files(preview, range(numbers[0][0], numbers[0][0] + len(numbers[0]))) if preview else []
    check_outputs(
        [*tables, *pictures], [placer, outline_file(outline), *(f for i in inputs for f in i.files)]
    )
    if not separate:
        check_frame_count(output, sum(map(len, numbers)))

    def placed(index: int, progress: Progress = silent) -> Tracks:
        item, wanted = inputs[index], numbers[index]
        if start is not None:
            item.check_frames([start])
        mask = _mask(loaded, item, outline, start or wanted[0], hint) if outline else None
        return eigenpoints.place(loaded, item, outline=mask, start=start, frames=wanted, progress=progress)

    if len(inputs) > 1 and all(len(item) == 1 for item in numbers):
        results = for_each(placed, range(len(inputs)), "Placing", progress)
    else:
        results = [placed(index, progress) for index in range(len(inputs))]
    if preview:
        write_preview(preview, inputs[0], results[0], progress)
    if separate:
        with staged(Path(output)) as scratch:
            for table, tracks in zip(tables, results):
                write_points(scratch / table.name, tracks)
    else:
        write_points(output, _in_turn(results, inputs), inputs[0])
    return _report(inputs, results)


def _mask(
    placer: eigenpoints.Placer, footage: Footage, outline: Outline, start: int, hint: bool
) -> np.ndarray | None:
    if not hint:
        return read_outline(outline, footage.size)
    try:
        mask = read_outline(outline, footage.size)
    except InputError:  # a scribble, not an outline
        return None
    return mask if eigenpoints.place(placer, footage, outline=mask, frames=[start]).visible.any() else None


def _tables(folder: Path, inputs: list[Footage]) -> list[Path]:
    owners: dict[Path, Footage] = {}
    for item in inputs:
        path = Path(item.name).absolute()
        table = folder / f"{path.stem.replace('#', '').rstrip('._- ') or path.parent.name}.csv"
        if (other := owners.setdefault(table, item)) is not item:
            raise InputError(f"{other.name} and {item.name} would both be written to {table}; rename one")
    return list(owners)


def _frames_of(footage: Footage, limits: Sequence[int] | None) -> Sequence[int]:
    if limits is None:
        return footage.frames
    footage.check_frames(limits)
    return [number for number in footage.frames if limits[0] <= number <= limits[1]]


def _in_turn(results: list[Tracks], inputs: list[Footage]) -> Tracks:
    """Return the results as one table, in which each input's frames come after those of the one before."""
    starts = np.cumsum([0, *(item.frames[-1] for item in inputs)])
    fields = ("xy", "visible", "confidence", "keyed")
    joined = {field: np.concatenate([getattr(tracks, field) for tracks in results]) for field in fields}
    frames = np.concatenate([tracks.frames + start for tracks, start in zip(results, starts)])
    return replace(results[0], frames=frames, **joined)


def _report(inputs: list[Footage], results: list[Tracks]) -> Report:
    absent = [tracks.frames[~tracks.visible.any(axis=1)].tolist() for tracks in results]
    total = sum(len(tracks.frames) for tracks in results)
    found = total - sum(map(len, absent))
    message = f"Placed {len(results[0].names)} points on {found} frame{'s' * (found != 1)}"
    if found < total:
        item, missed = next((item, missed) for item, missed in zip(inputs, absent) if missed)
        where = item.name if len(item.frames) == 1 else f"{item.name}, frame {missed[0]}"
        message += f"; the subject was not found on {total - found}, starting with {where}"
    if not found:
        message = f"The subject was not found in {inputs[0].name}" + " or the others" * (len(inputs) > 1)
    return {
        "message": message,
        "found": found,
        "absent": {item.name: missed for item, missed in zip(inputs, absent) if missed},
    }
