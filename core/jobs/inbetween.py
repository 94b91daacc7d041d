"""Make the frames between keys."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import cycle

import numpy as np
from threadpoolctl import threadpool_limits

from .. import footage
from ..errors import InputError
from ..files.output import StrPath, check_outputs
from ..files.point_files import read_points_on, shown_name
from ..footage.writing import DEFAULT_FPS, check_fps, output_files, write_frames
from ..geometry.procrustes import radius_of
from ..inbetweening import Reel, Shot, Spacing
from ..points import Tracks
from ..progress import Progress, counted, silent
from . import Report

SURE = 0.5
"""The confidence from which a computed point guides."""
CROWD, ONE_SPOT = 3, 1.0
"""So many guides within this radius in pixels are a mistake. Two may meet, as lips do."""


def inbetween(
    keys: Sequence[footage.Source],
    output: StrPath,
    *,
    between: int | None = None,
    slow: float = 1.0,
    step: int | None = None,
    ease: str = "auto",
    spacing: Sequence[float] = (),
    paths: str = "arc",
    look: str = "auto",
    cuts: bool = True,
    points: Sequence[StrPath] = (),
    points_needed: bool = True,
    placer: StrPath | None = None,
    frames: Sequence[int] | None = None,
    fps: float | None = None,
    progress: Progress = silent,
) -> Report:
    """Write the keys, which are several stills or one clip, with the frames between them.

    `points` is one table, or a point file for each still. With `points_needed`, points that join no two
    keys are an error. `frames` is the first and the last to write.
    """
    timing = Spacing(ease, spacing, paths)
    output_files(output, [1])
    check_fps(fps)
    sources = [footage.open_footage(key) for key in keys]
    given = _given_points(points, sources)
    reel = Reel.of(sources, between=between, slow=slow, step=step, progress=progress)
    shot = Shot(reel, timing, look=look, find_cuts=cuts)
    numbers = shot.checked(range(frames[0], min(frames[1], reel.count + 1) + 1) if frames else None)
    files = output_files(output, numbers)
    check_outputs(files, [*(file for source in sources for file in source.files), *points, placer])
    shot.points = _guides(reel, given, placer, progress)
    if points and shot.points:
        names = list(map(shown_name, cycle(points), sources))
        _check_guides(shot.points, reel, names, needed=points_needed)
    fps = fps or reel.fps or DEFAULT_FPS
    # One thread of linear algebra gives the same sums on any machine, and leaves the cores to the frames.
    with threadpool_limits(1), closing(shot.frames(numbers)) as pictures:
        write_frames(
            output, counted(pictures, "In-betweening", len(numbers), progress), fps=fps, first=numbers[0]
        )
    message = f"Wrote {len(numbers)} frames from {len(reel.keys)} keys to {output}"
    if shot.cuts:
        listed = ", ".join(map(str, shot.cuts[:8])) + (" and more" * (len(shot.cuts) > 8))
        message += f". The picture holds up to a cut on frame {listed}"
    return {
        "count": reel.count,
        "size": sources[0].size,
        "fps": fps,
        "keys": reel.times.tolist(),
        "cuts": shot.cuts,
        "files": [str(file) for file in files],
        "message": message,
    }


def _check_guides(guides: Tracks, reel: Reel, files: Sequence[StrPath], *, needed: bool) -> None:
    joining = guides.visible[1:] & guides.visible[:-1]
    if needed and not joining.any():
        raise InputError(f"{files[0]}: no point is given on two keys in a row; points pair up by name")
    for row in np.flatnonzero(joining.sum(axis=1) >= CROWD):
        for key in (row, row + 1):
            if radius_of(guides.xy[key, joining[row]]) < ONE_SPOT:
                source, frame = reel.keys[key]
                where = f"frame {frame}" if len(reel.sources) == 1 else reel.sources[source].name
                raise InputError(
                    f"{files[source]}: the points all lie on one spot on {where}; "
                    "spread them over the subject, in pixels"
                )


def _given_points(files: Sequence[StrPath], sources: Sequence[footage.Footage]) -> list[Tracks]:
    """Return the points of each source, or nothing. In one table for several stills, frame N is the Nth."""
    if len(files) not in (0, 1, len(sources)):
        raise InputError(
            f"There are {len(sources)} keys but {len(files)} point files; give one, or one for each"
        )
    tables = [read_points_on(file, source) for file, source in zip(files, sources)]
    if len(tables) == 1 and len(sources) > 1:
        rows = tables[0].frames if len(tables[0].frames) == len(sources) else np.arange(len(sources)) + 1
        tables = [tables[0].on_frames([row]) for row in rows]
    if len(sources) > 1:
        tables = [replace(table.take(slice(1)), frames=np.array([1])) for table in tables]
    return tables


def _guides(reel: Reel, given: list[Tracks], placer: StrPath | None, progress: Progress) -> Tracks | None:
    """Return the points with a row for each key: the user's, and the placer's under all other names."""
    found = [given] if given else []
    if placer is not None:
        from ..eigenpoints import load_placer, place

        loaded = load_placer(placer)
        wanted = [[number for own, number in reel.keys if own == i] for i in range(len(reel.sources))]
        found.append(
            [place(loaded, clip, frames=own, progress=progress) for clip, own in zip(reel.sources, wanted)]
        )
    names = {name: None for tables in found for table in tables for name in table.names}
    if not names:
        return None
    column = {name: i for i, name in enumerate(names)}
    xy, keyed = np.full((len(reel.keys), len(names), 2), np.nan), np.zeros((len(reel.keys), len(names)), bool)
    for tables in found[::-1]:
        for row, (source, number) in enumerate(reel.keys):
            # A point on a held frame is a point of the key that it holds.
            table, end = tables[source], reel.keys[row + 1][1] if row + 1 < len(reel.keys) else np.inf
            held = table.frames[(number <= table.frames) & (table.frames < end) & table.visible.any(axis=1)]
            now = table.on_frames([held[0] if len(held) else number])
            sure = now.visible[0] & (now.confidence[0] >= SURE)
            columns = np.array([column[name] for name in now.names], int)[sure]
            xy[row, columns], keyed[row, columns] = now.xy[0, sure], now.keyed[0, sure]
    return replace(Tracks.from_keys(list(names), np.arange(len(xy)) + 1, xy), keyed=keyed)
