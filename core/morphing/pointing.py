"""Giving each source of a shot its points on every frame: the user's, a placer's, or automatic ones."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..footage import Footage
from ..pipeline import map_ahead, thread_count
from ..points import Tracks, numbered_names
from ..progress import Progress, counted, silent
from .correspondence import correspond
from .features import working_copy
from .search import likeness
from .shot import Shot
from .sources import Layer, SharedPoints, Source
from .suggesting import suggest_pairs

if TYPE_CHECKING:
    from ..eigenpoints import Placer

AUTOMATIC = "auto"
"""How the names of automatic points begin."""
CANDIDATES = 7
"""Frames of moving clips among which the one to find points on is chosen."""


def completed(
    source: Source, frames: np.ndarray, placer: "Placer | None", progress: Progress = silent
) -> Source:
    """Return a source with its own points followed to these frames, and a placer's under all other names."""
    frames = np.unique(frames)
    points = None if source.points is None else _followed(source.footage, source.points, frames, progress)
    if placer is not None:
        from ..eigenpoints import place

        placed = place(placer, source.footage, frames=frames.tolist(), progress=progress)
        if not placed.visible.any():
            raise InputError(f"{source.footage.name}: the placer does not find its subject there")
        points = _joined(points, placed)
    return replace(source, points=points)


def complete_points(shot: Shot, placer: "Placer | None" = None, progress: Progress = silent) -> None:
    """Make each layer of a shot `completed`, and refuse points that cannot pair up."""
    shot.layers = [
        replace(layer, source=completed(layer.source, layer.shown, placer, progress)) for layer in shot.layers
    ]
    for pair in range(len(shot.layers) - 1):
        points = shot.points(pair)
        if points.a.source.points and points.b.source.points and not points.names:
            raise InputError(f"The points of {points} have no name in common; points pair up by name")


def add_automatic_points(
    shot: Shot, count: int, progress: Progress = silent, *, only_moving: bool = False
) -> None:
    """Give up to `count` points to each two layers that share fewer than three.

    Clips are matched where they look most alike, and the points are tracked from there. They then hold
    the match through poses that could not be matched afresh.
    """
    for pair, (first, last) in enumerate(pairwise(shot.timing.stops)):
        points = shot.points(pair)
        if len(points.names) >= 3 or (only_moving and not points.moves):
            continue
        frame = _most_alike(points, first, last, progress) if points.moves else first
        progress("Finding points", 0, 1)
        a, b = points.a.picture(frame).rgb, points.b.picture(frame).rgb
        found = suggest_pairs(a, b, correspond(a, b, points.on(frame)), count)
        if not len(found):
            continue
        names = numbered_names(len(found), AUTOMATIC if len(shot.layers) == 2 else f"{AUTOMATIC}{pair + 1}_")
        for index, places in ((pair, found.a), (pair + 1, found.b)):
            shot.layers[index] = _with_found(shot.layers[index], names, frame, places, progress)


def _most_alike(points: SharedPoints, first: int, last: int, progress: Progress) -> int:
    frames = np.unique(np.linspace(first, last, CANDIDATES).astype(int)).tolist()
    a, b = (
        map(lambda picture: working_copy(picture.rgb), layer.pictures(frames))
        for layer in (points.a, points.b)
    )
    with closing(map_ahead(lambda pair: likeness(*pair), zip(a, b), thread_count())) as scores:
        return frames[np.argmax(list(counted(scores, "Comparing the clips", len(frames), progress)))]


def _with_found(
    layer: Layer, names: Sequence[str], frame: int, places: np.ndarray, progress: Progress
) -> Layer:
    keys = Tracks.from_keys(names, [layer.shown[frame - 1]], layer.framing.to_source(places)[None])
    found = _followed(layer.source.footage, keys, np.unique(layer.shown), progress)
    found = replace(found, keyed=np.zeros_like(found.keyed), confidence=np.minimum(found.confidence, 0.5))
    return replace(layer, source=replace(layer.source, points=_joined(layer.source.points, found)))


def _followed(footage: Footage, points: Tracks, frames: np.ndarray, progress: Progress) -> Tracks:
    """Return points with a place on each of these frames of a clip, tracking those that lack one."""
    if len(footage.frames) == 1 and len(points.frames) == 1:
        return replace(points, frames=np.array([1]))
    points = points.take(np.isin(points.frames, footage.frames))
    points = points.take(points=points.visible.any(axis=0))
    if not (lacking := ~points.on_frames(frames).present.all(axis=0)).any():
        return points
    from ..tracking import follow

    keys = points.take(points=lacking)
    # The way from each point's nearest marker is tracked too.
    distance = np.abs(keys.frames - keys.frames.clip(frames[0], frames[-1]))
    nearest = keys.frames[np.where(keys.visible, distance[:, None], np.inf).argmin(axis=0)]
    first, last = min(frames[0], nearest.min()), max(frames[-1], nearest.max())
    keys = keys.take((first <= keys.frames) & (keys.frames <= last))
    span = [n for n in footage.frames if first <= n <= last]

    def named(stage: str, done: int, total: int) -> None:
        progress(f"{stage} {Path(footage.name).name}", done, total)

    tracked = follow(footage, replace(keys, keyed=keys.visible), frames=span, progress=named)
    # The given markers were all keys to the tracker, which makes them no surer than they were.
    given = keys.on_frames(tracked.frames)
    confidence = np.where(given.visible, given.confidence, tracked.confidence)
    return _joined(points.take(points=~lacking), replace(tracked, confidence=confidence, keyed=given.keyed))


def _joined(first: Tracks | None, second: Tracks) -> Tracks:
    """Return the points of `first`, and those of `second` that have other names."""
    if first is None:
        return second
    frames = np.union1d(first.frames, second.frames)
    parts = first.on_frames(frames), second.take(points=~np.isin(second.names, first.names)).on_frames(frames)
    fields = ("xy", "visible", "confidence", "keyed")
    joined = (np.concatenate([getattr(part, field) for part in parts], axis=1) for field in fields)
    return Tracks(parts[0].names + parts[1].names, frames, *joined)
