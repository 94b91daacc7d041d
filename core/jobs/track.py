"""The job behind `eigenrig track` and the Track button."""

from dataclasses import replace

from ..errors import InputError, about
from ..files.formats import check_frame_count
from ..files.outline import Outline, outline_file, read_outline
from ..files.output import StrPath, check_outputs
from ..files.point_files import read_points, shown_name, write_points
from ..footage import Source, open_footage
from ..footage.preview import write_preview
from ..footage.writing import output_files
from ..progress import Progress, silent
from ..review import doubtful_frames, summary
from ..tracking import follow, track_features
from ..tracking.finding import DEFAULT_COUNT
from ..tracking.following import check_keys
from . import Report


def track(
    clip: Source,
    output: StrPath,
    *,
    points: StrPath | None = None,
    outline: Outline | None = None,
    count: int = DEFAULT_COUNT,
    start: int | None = None,
    frames: tuple[int, int] | None = None,
    method: str = "eigenrig",
    preview: StrPath | None = None,
    progress: Progress = silent,
) -> Report:
    """Follow `points`, every row of which is a key, or else features that are found within `outline`."""
    footage = open_footage(clip)
    wanted = [n for n in footage.frames if frames is None or frames[0] <= n <= frames[1]]
    if frames and not wanted:
        last = footage.frames[-1]
        raise InputError(
            f"{footage.name} has none of the frames {frames[0]} to {frames[1]}: it ends on {last}"
        )
    check_outputs(
        [output, *(output_files(preview, wanted) if preview else ())],
        [*footage.files, points, outline_file(outline)],
    )
    check_frame_count(output, len(wanted))
    mask = None if outline is None else read_outline(outline, footage.size)
    if points is None:
        if start is not None and start not in wanted:
            raise InputError(f"{footage.name}: the start frame {start} is not among the frames to track")
        tracks = track_features(
            footage, mask, count=count, start=start, frames=wanted, method=method, progress=progress
        )
    else:
        keys = read_points(points, footage)
        keys = replace(keys, keyed=keys.present)
        with about(shown_name(points, footage)):
            check_keys(footage, keys, wanted)
        tracks = follow(footage, keys, frames=wanted, method=method, progress=progress)
    if preview:
        write_preview(preview, footage, tracks, progress)
    write_points(output, tracks, footage)
    return {
        "message": summary(tracks, tracks.cuts),
        "points": len(tracks.names),
        "frames": len(tracks.frames),
        "hidden": float(1 - tracks.visible.mean()),
        "cuts": list(tracks.cuts),
        "doubtful_frames": doubtful_frames(tracks),
    }
