"""Carrying points with the tracker through frames that no example explains, such as a first wide laugh."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..footage import Pictures
from ..points import Tracks, numbered_names

STEADY_DIP, DEEP_DIP = 0.25, 0.6
"""How far a point's confidence falls below its recent best: less than the one, and a frame can be a key;
more than the other, and the tracker is called in."""
LASTING, MAX_LASTING = 4, 24
"""Frames for which a point must be that deep, for each example and at most: the more examples there are,
the longer they carry it better than the tracker does."""
FORGETTING = 0.002
"""What the recent best loses each frame, so that a lasting change becomes the new normal."""
MAX_FRAMES, MAX_BYTES = 150, 400e6
"""The longest stretch that is bridged: the tracker drifts, and the pictures wait in memory."""
TRACKER_SURE = 0.7
"""The tracker's confidence from which it has its full say."""
TRACKED_CONFIDENCE = 0.55
"""The most that a bridged point gets: such frames are the ones to mark next."""


@dataclass(frozen=True)
class Placed:
    """The points on one frame."""

    grey: np.ndarray
    xy: np.ndarray
    confidence: np.ndarray
    cut: bool
    """Whether the frame has nothing to do with the one before."""


def bridged(frames: Iterable[Placed], examples: int) -> Iterator[Placed]:
    """Yield the frames, with doubtful points tracked from the good frames before and after them."""
    stretch: list[Placed] = []
    dips: list[np.ndarray] = []
    best, lasting = np.zeros(1), min(LASTING * examples, MAX_LASTING)
    for frame in frames:
        best = np.maximum(0 if frame.cut else best - FORGETTING, frame.confidence)
        dip = best - frame.confidence
        good = bool(dip.max() < STEADY_DIP and frame.confidence.any())
        if frame.cut or len(stretch) > min(MAX_FRAMES, MAX_BYTES / frame.grey.nbytes):
            yield from _tracked(stretch, dips, lasting, closed=False)
            stretch, dips = [], []
        if good and stretch:
            yield from _tracked([*stretch, frame], [*dips, dip], lasting, closed=True)[:-1]
            stretch, dips = [], []
        if good or stretch:
            stretch, dips = [*stretch, frame], [*dips, dip]
        else:
            yield frame
    yield from _tracked(stretch, dips, lasting, closed=False)


def _tracked(
    stretch: list[Placed], dips: Sequence[np.ndarray], lasting: int, *, closed: bool
) -> list[Placed]:
    """Bridge a stretch that starts on a good frame and, if `closed`, ends on one."""
    if not stretch or (np.array(dips) >= DEEP_DIP).sum(axis=0).max() < lasting:
        return stretch
    from ..tracking import follow

    rows = np.array([0, len(stretch) - 1] if closed else [0])
    seen = np.array([stretch[row].confidence > 0 for row in rows])
    xy = np.where(seen[..., None], [stretch[row].xy for row in rows], np.nan)
    points = np.flatnonzero(seen.any(axis=0))
    keys = Tracks.from_keys(numbered_names(len(points)), rows + 1, xy[:, points])
    tracks = follow(Pictures([frame.grey for frame in stretch]), keys)
    need, result = np.interp(np.max(dips, axis=0)[points], (STEADY_DIP, DEEP_DIP), (0, 1)), []
    for frame, dip, tracked, sure in zip(stretch, dips, tracks.xy, tracks.confidence):
        trust = np.minimum(sure / TRACKER_SURE, 1) ** 2
        share = need * np.interp(dip[points], (STEADY_DIP / 2, STEADY_DIP), (0, 1)) * trust
        share = np.where(frame.confidence[points] > 0, share, trust > 0)
        moved, confidence = frame.xy.copy(), frame.confidence.copy()
        moved[points] += share[:, None] * (tracked - moved[points])
        confidence[points] = np.maximum(confidence[points], TRACKED_CONFIDENCE * trust)
        result.append(replace(frame, xy=moved, confidence=confidence))
    return result
