"""Morph between stills or clips, or average them."""

from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from threadpoolctl import threadpool_limits

from .. import footage
from ..errors import InputError, about
from ..files import landmarks
from ..files.outline import Outline, outline_file, read_outline
from ..files.output import StrPath, check_outputs
from ..files.point_files import read_points_on, shown_name, write_points
from ..footage.writing import PICTURE_SUFFIXES, output_files, picture_writer, write_frames
from ..geometry.triangles import check_area
from ..morphing import Region, Settings, Shot, Source, averaging
from ..morphing.live import write_live
from ..morphing.pointing import add_automatic_points, complete_points, completed
from ..morphing.regions import FEATHER
from ..morphing.shot import Step
from ..morphing.st_maps import st_maps as maps_of
from ..morphing.timing import Curve
from ..progress import Progress, counted, silent
from . import Report

if TYPE_CHECKING:
    from ..eigenpoints import Placer

POINTS_TO_EDIT, POINTS_FOR_TRIANGLES = 40, 200
"""How many automatic points there are: few enough to look over, or enough to follow outlines."""
NOTICEABLE = 2.0
"""Pixels by which a firm point may miss before the report names it."""


class RegionArguments(TypedDict, total=False):
    """A `Region`, whose area is an outline on the first source or the names of points."""

    outline: Outline
    points: list[str]
    shape: Curve | None
    dissolve: Curve | None
    feather: float


# The matrices are small, and with one thread a farm's machines agree whatever their cores.
@threadpool_limits.wrap(limits=1, user_api="blas")
def morph(
    sources: Sequence[footage.Source],
    output: StrPath | None = None,
    *,
    points: Sequence[StrPath | None] | None = None,
    placer: StrPath | None = None,
    start: Sequence[int] | None = None,
    freeze: bool | Sequence[bool] = False,
    regions: Sequence[RegionArguments] = (),
    frames: Sequence[int] | None = None,
    average: bool = False,
    st_maps: StrPath | None = None,
    save_points: Sequence[StrPath] | None = None,
    live: StrPath | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Report:
    """Write the frames to `output`, ST-maps and `live` meshes to folders, and the points that were used.

    `points`, `start` and `save_points` have an entry for each source. `frames` is the first and the last
    to write. Other arguments are the fields of `morphing.Settings`.
    """
    opened = _open(sources, points, start, average or freeze)
    inputs = [*(file for source in opened for file in source.footage.files), *(points or ()), placer]
    inputs += [outline_file(region.get("outline")) for region in regions]
    if "size" in settings:
        settings["size"] = tuple(settings["size"])
    chosen = Settings(regions=[_region(region, opened[0]) for region in regions], **settings)
    if average:
        if frames or st_maps or save_points or live or regions:
            raise InputError("An average is one picture: it has no frames, regions, ST-maps or saved points")
        return _average(opened, chosen, output, inputs, placer, progress)
    if not (output or st_maps or save_points or live):
        raise InputError("Say what to write: -o, --st-maps or --save-points")

    if chosen.warp == "triangles":
        _check_areas(opened, points or ())
    shot = Shot(opened, chosen)
    numbers = shot.checked(range(frames[0], frames[1] + 1) if frames else None)
    files = output_files(output, numbers) if output else []
    maps = [Path(st_maps, name) for number in numbers for name in _map_names(number)] if st_maps else []
    tables = _one_each(save_points, opened, "point tables to save", None)
    check_outputs([*files, *maps, *tables], inputs)

    complete_points(shot, _load(placer), progress)
    if chosen.warp == "triangles":
        add_automatic_points(shot, POINTS_FOR_TRIANGLES, progress)
    elif save_points or chosen.refine:
        add_automatic_points(shot, POINTS_TO_EDIT, progress, only_moving=not save_points)
    shared = min(len(shot.points(pair).names) for pair in range(len(opened) - 1))
    report: Report = {"count": shot.count, "size": shot.size, "fps": shot.fps, "points": shared}
    if save_points and not shared:
        raise InputError(
            f"{shot.points(0)}: no points were found; the pictures are too plain, so place some by hand"
        )
    missed = _write(shot, numbers, output, st_maps, progress) if output or st_maps else []
    if live:
        report["live"] = write_live(Path(live), shot, progress)
    for table, layer in zip(save_points or (), shot.layers):
        assert layer.source.points is not None
        write_points(table, layer.source.points.on_frames(np.unique(layer.shown)), layer.source.footage)
    message = _message(shot, len(numbers), shared, output or st_maps, missed)
    return report | {"files": [str(file) for file in files], "missed_points": missed, "message": message}


def _one_each(values: Sequence[Any] | None, sources: Sequence[Any], what: str, default: Any) -> Sequence[Any]:
    if values is not None and len(values) != len(sources):
        raise InputError(f"There are {len(sources)} sources but {len(values)} {what}; give one for each")
    return [default] * len(sources) if values is None else values


def _open(
    sources: Sequence[footage.Source],
    points: Sequence[StrPath | None] | None,
    start: Sequence[int] | None,
    freeze: bool | Sequence[bool],
) -> list[Source]:
    opened = []
    numbered: dict[int, StrPath] = {}
    tables, starts = _one_each(points, sources, "point files", None), _one_each(start, sources, "starts", 1)
    held = [freeze] * len(sources) if isinstance(freeze, bool) else freeze
    for source, table, first, frozen in zip(sources, tables, starts, held):
        clip = footage.open_footage(source)
        tracks = None if table is None else read_points_on(table, clip)
        if table is not None and tracks is not None:
            if len(clip.frames) > 1 and not np.isin(tracks.frames, clip.frames).any():
                raise InputError(f"{table}: none of its frames is a frame of {clip.name}")
            if Path(table).suffix.lower() in landmarks.SUFFIXES:
                numbered[len(tracks.names)] = table
            if len(clip.frames) == 1 and Path(table).suffix.lower() != ".npz":
                # A table cannot tell which of its rows were corrected, so all of a still's count as such.
                tracks = replace(tracks, keyed=tracks.visible)
        opened.append(Source(clip, tracks, first, frozen))
    for (one, a), (other, b) in pairwise(zip(tables, (source.points for source in opened))):
        if a and b and not set(a.names) & set(b.names):
            raise InputError(f"{one} and {other} have no name in common; points pair up by name")
    if len(numbered) > 1:
        counts = " and ".join(f"{table} has {count} points" for count, table in numbered.items())
        raise InputError(f"{counts}; points without names pair up by order, so the counts must agree")
    return opened


def _check_areas(sources: Sequence[Source], tables: Sequence[StrPath | None]) -> None:
    """Refuse points that make no triangle. Fewer than three will get automatic ones beside them."""
    for source, table in zip(sources, tables):
        if table and (tracks := source.points) and (counts := tracks.present.sum(axis=1)).max() >= 3:
            with about(shown_name(table, source.footage)):
                check_area(tracks.xy[counts.argmax()][tracks.present[counts.argmax()]])


def _region(region: RegionArguments, first: Source) -> Region:
    area = read_outline(region["outline"], first.footage.size) if "outline" in region else region["points"]
    return Region(area, region.get("shape"), region.get("dissolve"), region.get("feather", FEATHER))


def _load(placer: StrPath | None) -> "Placer | None":
    if placer is None:
        return None
    from ..eigenpoints import load_placer

    return load_placer(placer)


def _average(
    sources: list[Source],
    settings: Settings,
    output: StrPath | None,
    inputs: list[StrPath | None],
    placer: StrPath | None,
    progress: Progress,
) -> Report:
    path = Path(output or "")
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"{path}: an average is one picture; give -o a name such as average.png")
    path = output_files(path, [1])[0] if "#" in path.name else path
    check_outputs([path], inputs)
    loaded = _load(placer)
    sources = [completed(source, np.array([source.start]), loaded, progress) for source in sources]
    with picture_writer(path.parent) as write:
        write(path.name, averaging.average(sources, settings, progress=progress))
    return {"files": [str(path)], "message": f"Wrote the average of {len(sources)} pictures to {path}"}


def _map_names(number: int) -> tuple[str, str]:
    return f"a_{number:04d}.exr", f"b_{number:04d}.exr"


def _write(
    shot: Shot, numbers: Sequence[int], output: StrPath | None, st_maps: StrPath | None, progress: Progress
) -> list[str]:
    """Write frames and maps in one pass; return the names of firm points that miss as a step begins."""
    missed: dict[int, list[str]] = {}
    with picture_writer(st_maps) if st_maps else nullcontext() as write_map:

        def frame(step: Step) -> np.ndarray:
            if step.pair not in missed:
                missed[step.pair] = _missed(shot, step)
            warp = shot.warp(step)
            if write_map:
                framings = shot.layers[step.pair].framing, shot.layers[step.pair + 1].framing
                for name, values in zip(_map_names(step.frame), maps_of(warp, framings)):
                    write_map(name, values)
            return shot.pixels(step, warp) if output else np.empty(0)

        with closing(shot.steps(numbers, progress)) as steps:
            frames = counted(map(frame, steps), "Morphing", len(numbers), progress)
            if output:
                write_frames(output, frames, fps=shot.fps, first=numbers[0])
            else:
                list(frames)
    return list(dict.fromkeys(name for names in missed.values() for name in names))


def _missed(shot: Shot, step: Step) -> list[str]:
    points = shot.points(step.pair)
    pairs = points.all_on(step.frame)
    firm = np.isfinite(pairs.middle).all(axis=1) & pairs.firm
    return np.array(points.names, str)[firm][step.mesh.misses(pairs.take(firm)) > NOTICEABLE].tolist()


def _message(shot: Shot, frames: int, points: int, written: StrPath | None, missed: list[str]) -> str:
    guide = (
        f"with {points} points" if points else "automatically" if shot.settings.refine else "with no points"
    )
    message = f"Matched {len(shot.layers)} sources {guide}"
    if written:
        message += f" and wrote {frames} frames of {shot.size[0]}x{shot.size[1]} to {written}"
    if missed:
        listed = ", ".join(missed[:5]) + (f" and {len(missed) - 5} more" if len(missed) > 5 else "")
        message += f". These points cross others or leave the frame, so they do not quite meet: {listed}"
    return message
