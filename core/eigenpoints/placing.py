"""Placing the points on every frame of footage."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from ..footage import Footage
from ..geometry.procrustes import fit_similarity, radius_of, transform
from ..geometry.pyramid import Pyramid
from ..pipeline import prefetch
from ..points import MOST_SURE, Tracks
from ..progress import Progress, counted, silent
from . import cascade
from .bridging import Placed, bridged
from .fitting import Fit
from .placer import Placer

REFIT_EVERY, REFIT_REST = 48, 6
"""The most and the fewest frames between fits that start afresh, in case the quick one has stuck."""
MOMENTUM = 0.7
"""The share of its last move that the subject is expected to repeat."""
REFIT_DROP, SEARCH_DROP = 0.05, 0.15
"""How far the score may fall below its recent level before a fresh fit, and before a new search."""
JOLT = 0.12
"""A fall of the score from one frame to the next that calls for both at once, as on jerky animation."""
LEAP, FAR = 0.2, 0.4
"""Radii of movement in one frame past which the fit starts afresh, and past which any fall is a jolt."""
BETTER = 0.01
"""The gain in score for which a fresh fit replaces the quick one; less would only cause a twitch."""
MEMORY = 0.8
"""How much of the score's recent level is kept from frame to frame."""
SEARCH_EVERY = 8
"""Frames between searches while the subject is away. Those between are fitted once it is back."""
SEARCH_REST = 24
"""Further frames between searches while the subject is only doubtful."""
UPSET, CUT = 0.8, 0.6
"""The correlations between two frames' thumbnails below which the subject is looked for afresh, and below
which they show different things. A quick pan lies between, and the tracker must still bridge that."""
NOISE = 0.005
"""Radii: the most that a point which stands still is expected to waver."""
WANDER = 2.5
"""Radii from where an outlined subject was last seen within which it may come back."""
AHEAD_PIXELS = 40_000_000
"""What is decoded ahead, so that decoding goes on during a search: 19 frames of 1080p."""
READY = 2
"""Halvings of each frame that the decoding thread makes, to spare the one that fits."""


def place(
    placer: Placer,
    footage: Footage,
    *,
    outline: np.ndarray | None = None,
    start: int | None = None,
    frames: Sequence[int] | None = None,
    progress: Progress = silent,
) -> Tracks:
    """Return the placer's points on these frames, or all.

    `outline` is an (H, W) mask that holds the middle of the subject on the frame `start`, or when it is
    first seen. Where the subject is not found, the points are hidden and have no confidence.
    """
    numbers = np.array(footage.frames if frames is None else sorted(set(frames)), int)
    xy = np.empty((len(numbers), len(placer.names), 2))
    confidence = np.empty(xy.shape[:2])
    first = min(int(np.searchsorted(numbers, start or 0)), len(numbers) - 1)
    sweeps = [np.arange(first, len(numbers))] + [np.arange(first, -1, -1)] * (first > 0)
    depth = int(np.clip(AHEAD_PIXELS // np.prod(footage.size), 2, 32))
    for stage, rows in zip(("Placing", "Placing backwards"), sweeps):
        pictures = _with_likeness(Pyramid(grey, READY) for grey in _greys(footage, numbers[rows]))
        with threadpool_limits(1), closing(prefetch(pictures, depth)) as ahead:
            placed = _placed(placer, counted(ahead, stage, len(rows), progress), outline)
            for frame, row in zip(bridged(placed, len(placer.examples)), rows):
                xy[row], confidence[row] = frame.xy, frame.confidence
    keyed = np.zeros(confidence.shape, bool)
    return Tracks(placer.names, numbers, _steadied(xy), confidence > 0, confidence.clip(0, MOST_SURE), keyed)


def _greys(footage: Footage, numbers: np.ndarray) -> Iterator[np.ndarray]:
    if numbers[0] > numbers[-1]:
        return footage.greys_backwards(numbers)
    return (frame.grey() for frame in footage.read(numbers))


def _steadied(xy: np.ndarray) -> np.ndarray:
    if len(xy) == 1:
        return xy
    from ..tracking.steadying import steady

    return steady(xy, np.full(xy.shape[:2], (NOISE * np.median([radius_of(shape) for shape in xy])) ** 2))


def _placed(
    placer: Placer, pictures: Iterable[tuple[Pyramid, float]], outline: np.ndarray | None
) -> Iterator[Placed]:
    """Yield the points on each picture of `_with_likeness`, in order."""
    subject, count = _Subject(placer, outline), len(placer.names)
    missed: list[Placed] = []
    for picture, likeness in pictures:
        fit = subject.fit(picture, likeness < UPSET)
        missed.append(Placed(picture.level(0), subject.xy[:count], np.zeros(count), likeness < CUT))
        if fit:
            yield from _filled_in(placer, missed, fit)
            missed = []
        elif len(missed) > SEARCH_EVERY:
            yield missed.pop(0)
    yield from missed


def _filled_in(placer: Placer, frames: list[Placed], fit: Fit) -> list[Placed]:
    """Give the last frame its fit, and fit those before it for as long as the subject is there."""
    result, count = list(frames), len(placer.names)
    for row, frame in reversed(list(enumerate(frames))):
        if row < len(frames) - 1:
            fit = cascade.settle(placer, Pyramid(frame.grey), fit.xy)
            if cascade.evidence(placer, fit) < cascade.FOUND:
                break
        confidence = cascade.confidence(placer, fit, (frame.grey.shape[1], frame.grey.shape[0]))
        result[row] = replace(frame, xy=fit.xy[:count], confidence=confidence[:count])
    return result


def _with_likeness(pictures: Iterable[Pyramid]) -> Iterator[tuple[Pyramid, float]]:
    """Yield each picture, and its correlation with the one before."""
    before = None
    for picture in pictures:
        step = max(min(picture.size) // 96, 1)
        thumbnail = cv2.resize(picture.level(0)[::step, ::step], (24, 24), interpolation=cv2.INTER_AREA)
        thumbnail = (thumbnail - thumbnail.mean()).ravel()
        thumbnail /= np.linalg.norm(thumbnail) + 1e-9
        yield picture, 1.0 if before is None else 1 - float(np.sum((thumbnail - before) ** 2)) / 2
        before = thumbnail


class _Subject:
    """Spends on each frame only the effort that it needs, given what the frames before it showed."""

    def __init__(self, placer: Placer, outline: np.ndarray | None) -> None:
        self._placer, self._outline = placer, outline
        self._last: Fit | None = None
        self._following = False
        self._level = 0.0
        self._move: np.ndarray | float = 0.0
        self._calm = True
        self._since_refit, self._since_search = 0, SEARCH_EVERY
        self.xy = np.zeros_like(placer.model.mean)
        """Where it was last seen; until then, the best guess."""

    def fit(self, picture: Pyramid, cut: bool) -> Fit | None:
        self._since_refit += 1
        self._since_search += 1
        fit = self._nearby(picture, self._last, cut) if self._last else None
        needed = cascade.KEPT if self._following and not cut else cascade.FOUND
        fit = fit if fit and cascade.evidence(self._placer, fit) >= needed else None
        doubtful = fit is None or fit.score < self._level - SEARCH_DROP
        if cut or self._jolted(fit) or (doubtful and self._since_search >= SEARCH_EVERY):
            fit = self._searched(picture, fit)
        self._move = 0.0
        if fit and self._last and self._following and not cut:
            self._move = transform(fit_similarity(self._last.xy, fit.xy), fit.xy) - fit.xy
            # A jump is not repeated.
            self._move *= np.abs(self._move).max() < radius_of(fit.xy) / 2
        self._following = fit is not None
        if fit and (cut or self._last is None):
            fit = cascade.polish(self._placer, picture, fit)
        if fit:
            self._last, self.xy = fit, fit.xy
            self._level += (1 - MEMORY) * (fit.score - self._level)
        return fit

    def _jolted(self, fit: Fit | None) -> bool:
        if not (self._following and self._last and fit):
            return self._following
        return fit.score < self._last.score - float(
            np.interp(_moved(self._last, fit), (LEAP, FAR), (JOLT, 0))
        )

    def _nearby(self, picture: Pyramid, last: Fit, cut: bool) -> Fit:
        guess = last.xy + MOMENTUM * self._move
        fit = cascade.update(self._placer, picture, last, guess, calm=self._calm)
        self._calm = cascade.is_near(fit.xy, guess)
        dropped = self._following and fit.score < self._level - REFIT_DROP
        upset = cut or _moved(last, fit) > LEAP or self._jolted(fit)
        if upset or self._since_refit >= (REFIT_REST if dropped else REFIT_EVERY):
            self._since_refit = 0
            fit = _better(fit, cascade.settle(self._placer, picture, last.xy))
        return fit

    def _searched(self, picture: Pyramid, fit: Fit | None) -> Fit | None:
        # A subject that is still being followed is seldom found anywhere else.
        self._since_search = -SEARCH_REST if fit else 0
        found = cascade.search(self._placer, picture, self._region())
        if cascade.is_found(self._placer, picture, found):
            fit = _better(fit, found)
            self._level = fit.score
        elif self._last is None:
            self.xy = found.xy
        return fit

    def _region(self) -> np.ndarray | None:
        if self._outline is None or self._last is None:
            return self._outline
        centre, reach = self.xy.mean(axis=0).astype(int).tolist(), int(WANDER * radius_of(self.xy))
        return cv2.circle(self._outline.astype(np.uint8), centre, reach, 1, -1) > 0


def _moved(before: Fit, fit: Fit) -> float:
    return float(np.abs(fit.xy - before.xy).max() / radius_of(fit.xy))


def _better(fit: Fit | None, fresh: Fit) -> Fit:
    return fresh if fit is None or fresh.score > fit.score + BETTER else fit
