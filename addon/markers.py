"""Blender's tracks to `Tracks` and back.

A hand-placed marker is keyed and not muted. Blender has no place on a marker for a confidence or for
"the user says that it is hidden", so those are kept beside the markers, in `notes`.
"""

from collections.abc import Sequence

import numpy as np
from bpy.types import (
    Context,
    MovieClip,
    MovieTrackingMarker,
    MovieTrackingObject,
    MovieTrackingTrack,
    Operator,
)

from ..core.errors import InputError
from ..core.points import Tracks
from . import notes
from .clips import editor_clip, movie_length, size_of

PATTERN_RADIUS, SEARCH_RADIUS = 10.5, 35.5
"""Pixels: Blender's default pattern of 21 and search area of 71, for tracks that have none."""
MAX_NAME_BYTES = 63
MIN_SHAPE = 3
"""The fewest tracks that span an area, as those of a puppet or a placer must."""
_TOO_FEW = f"Track the clip or mark its points, then select {MIN_SHAPE} or more tracks, or none for all"

_FLOATS = {"co": 2, "pattern_corners": 8, "search_min": 2, "search_max": 2}
_FLAGS = ("mute", "is_keyed")


def to_pixels(co: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """Convert (..., 2) marker coordinates to the core's pixels."""
    return np.stack([co[..., 0] * size[0], (1 - co[..., 1]) * size[1]], axis=-1) - 0.5


def to_co(xy: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """Convert (..., 2) pixels to marker coordinates."""
    return np.stack([(xy[..., 0] + 0.5) / size[0], 1 - (xy[..., 1] + 0.5) / size[1]], axis=-1)


def selected_tracks(clip: MovieClip, *, else_all: bool = False) -> list[MovieTrackingTrack]:
    """Return the selected tracks of the clip's active tracking object."""
    shown = [track for track in clip.tracking.objects.active.tracks if not track.hide]
    selected = [track for track in shown if track.select]
    return selected or (shown if else_all else [])


def has_shape(operator: type[Operator], context: Context) -> bool:
    """The poll of an operator that needs `shape_tracks`. A script may name any clip, so it always passes."""
    operator.poll_message_set(_TOO_FEW)
    clip = editor_clip(context)
    return clip is None or len(selected_tracks(clip, else_all=True)) >= MIN_SHAPE


def shape_tracks(clip: MovieClip) -> list[MovieTrackingTrack]:
    """Return the selected tracks, or all if none is; refuse too few to span an area."""
    if len(tracks := selected_tracks(clip, else_all=True)) < MIN_SHAPE:
        raise InputError(f"{clip.name}: {_TOO_FEW}")
    return tracks


def read_tracks(clip: MovieClip, tracks: Sequence[MovieTrackingTrack]) -> Tracks:
    """Return the markers of these tracks, on the core's frame numbers.

    The muted markers that only close a run of markers are left out.
    """
    columns = [_read_markers(track) for track in tracks]
    size, length = size_of(clip), movie_length(clip)
    for column in columns:
        _drop_run_ends(column, clip.frame_offset, length)
    frames = np.unique(np.concatenate([column["frame"] for column in columns] or [np.empty(0, int)]))
    names = [track.name for track in tracks]
    result = Tracks.from_keys(
        names, frames + clip.frame_offset, np.full((len(frames), len(tracks), 2), np.nan)
    )
    for i, (track, column) in enumerate(zip(tracks, columns)):
        rows, shown = np.searchsorted(frames, column["frame"]), ~column["mute"]
        confidence, hidden = notes.read(clip, track, column["frame"], column["co"])
        keyed = np.where(shown, column["is_keyed"], hidden)
        result.xy[rows, i] = to_pixels(column["co"].astype(float), size)
        result.visible[rows, i], result.keyed[rows, i] = shown, keyed
        result.confidence[rows, i] = np.where(keyed, 1, np.nan_to_num(confidence, nan=notes.UNKNOWN) * shown)
    return result


def write_tracks(
    clip: MovieClip, owner: MovieTrackingObject, tracks: Tracks, *, before: Tracks | None = None
) -> list[MovieTrackingTrack]:
    """Write `tracks` into the same-named tracks of a tracking object, creating those that it lacks.

    Hand-placed markers stay as they are, and so does every marker that differs from `before`, the
    markers as they were read when the job began. Locked tracks are not changed, nor deleted ones made again.
    """
    written = []
    for i, name in enumerate(_track_names(tracks.names)):
        column = tracks.take(points=slice(i, i + 1))
        column = column.take(column.present[:, 0])
        track = owner.tracks.get(name)
        deleted = track is None and before is not None and name in before.names
        if not len(column.frames) or deleted or (track and track.lock):
            continue
        if not (fresh := track is None):
            start = before.named([name]) if before and name in before.names else None
            column = column.take(~_protected(read_tracks(clip, [track]), start, column.frames))
        else:
            track = owner.tracks.new(name=name, frame=int(column.frames[0]) - clip.frame_offset)
        if len(column.frames):
            _write_markers(clip, track, column, fresh)
        written.append(track)
    return written


def ensure_marker(track: MovieTrackingTrack, frame: int) -> MovieTrackingMarker:
    """Return a track's marker on a frame of the clip; a new one copies the marker that is shown there."""
    if marker := track.markers.find_frame(frame):
        return marker
    shown = track.markers.find_frame(frame, exact=False)
    values = {name: np.array(getattr(shown, name)).tolist() for name in (*_FLOATS, "mute")}
    marker = track.markers.insert_frame(frame)
    for name, value in values.items():
        setattr(marker, name, value)
    return marker


def select_only(owner: MovieTrackingObject, tracks: Sequence[MovieTrackingTrack]) -> None:
    names = {track.name for track in tracks}
    for track in owner.tracks:
        track.select = track.name in names


def _track_names(names: Sequence[str]) -> list[str]:
    """Return the names as Blender cuts them, refusing two that would become one."""
    cut: dict[str, str] = {}
    for name in names:
        short = name.replace("\0", " ").encode(errors="replace")[:MAX_NAME_BYTES].decode(errors="ignore")
        if cut.setdefault(short, name) != name:
            raise InputError(
                f"Blender keeps the first {MAX_NAME_BYTES} bytes of a name, and those are the same for "
                f"{cut[short]!r} and {name!r}; shorten them"
            )
    return list(cut)


def _protected(now: Tracks, before: Tracks | None, frames: np.ndarray) -> np.ndarray:
    """Return which of `frames` hold a marker of one track that the user owns."""
    now = now.on_frames(frames)
    if before is None:
        return now.keyed[:, 0]
    before = before.on_frames(frames)
    moved = ~np.isclose(now.xy, before.xy, rtol=0, atol=1e-6, equal_nan=True).all(axis=2)
    return (now.keyed | moved | (now.visible != before.visible))[:, 0]


def _read_markers(track: MovieTrackingTrack) -> dict[str, np.ndarray]:
    count = len(track.markers)
    column: dict[str, np.ndarray] = {"frame": np.empty(count, np.int32)}
    column |= {name: np.empty((count, width), np.float32) for name, width in _FLOATS.items()}
    column |= {name: np.empty(count, bool) for name in _FLAGS}
    for name, values in column.items():
        track.markers.foreach_get(name, values.reshape(-1))
    return column


def _run_ends(column: dict[str, np.ndarray]) -> np.ndarray:
    """Return which markers are muted copies of their one neighbour, as those that close a run are."""
    joined = np.diff(column["frame"]) == 1
    copied = joined & (column["co"][1:] == column["co"][:-1]).all(axis=1)
    opens = np.r_[copied, False] & ~np.r_[False, joined]
    closes = np.r_[False, copied] & ~np.r_[joined, False]
    return column["mute"] & (opens | closes)


def _drop_run_ends(column: dict[str, np.ndarray], offset: int, length: int | None) -> None:
    frames = column["frame"] + offset
    keep = ~_run_ends(column) & (frames >= 1) & np.isfinite(column["co"]).all(axis=1)
    if length:
        keep &= frames <= length
    column.update({name: values[keep] for name, values in column.items()})


def _write_markers(clip: MovieClip, track: MovieTrackingTrack, column: Tracks, fresh: bool) -> None:
    """Write the one point of `column` into a track, and close its runs with muted markers."""
    frames = column.frames - clip.frame_offset
    old = _read_markers(track)
    # A frame without a marker shows the previous one, so a run needs a muted marker at either end.
    ends = np.setdiff1d(np.r_[frames - 1, frames + 1], np.r_[frames, old["frame"]])
    for frame in np.setdiff1d(np.r_[frames, ends], old["frame"]).tolist():
        track.markers.insert_frame(frame)
    everything = np.union1d(old["frame"], np.r_[frames, ends])
    # New markers take their pattern and search area from the marker before them.
    previous = (np.searchsorted(old["frame"], everything, side="right") - 1).clip(0)
    new = {name: old[name][previous] for name in (*_FLOATS, *_FLAGS)}
    unset = ~(new["search_max"] > new["search_min"]).all(axis=1)
    pixel = 1 / np.array(size := size_of(clip))
    new["pattern_corners"][unset] = (
        np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * PATTERN_RADIUS * pixel
    ).ravel()
    new["search_min"][unset], new["search_max"][unset] = -SEARCH_RADIUS * pixel, SEARCH_RADIUS * pixel

    rows, end_rows = np.searchsorted(everything, frames), np.searchsorted(everything, ends)
    visible, keyed = column.visible[:, 0], column.keyed[:, 0]
    new["co"][rows] = to_co(column.xy[:, 0], size)
    new["mute"][rows], new["is_keyed"][rows] = ~visible, keyed & visible
    stale = np.searchsorted(everything, np.setdiff1d(old["frame"][_run_ends(old)], frames))
    end_rows = np.r_[end_rows, stale]
    follows = np.isin(everything[end_rows] - 1, frames)
    beside = follows | np.isin(everything[end_rows] + 1, frames)
    end_rows, follows = end_rows[beside], follows[beside]
    new["co"][end_rows] = new["co"][np.where(follows, end_rows - 1, end_rows + 1)]
    new["mute"][end_rows], new["is_keyed"][end_rows] = True, False
    for name, values in new.items():
        track.markers.foreach_set(name, values.reshape(-1))
    notes.write(clip, track, frames, new["co"][rows], column.confidence[:, 0], keyed & ~visible, fresh=fresh)
