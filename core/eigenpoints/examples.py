"""Marked pictures: cutting them out of footage, choosing them from a tracked clip, and checking them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..errors import InputError
from ..footage import Footage
from ..geometry.procrustes import fit_similarity, radius_of, transform
from ..points import Tracks, numbered_names
from ..progress import Progress, counted, silent
from .shapes import complete, shape_changes, varied

MIN_POINTS, MAX_POINTS = 3, 500
MAX_EXAMPLES = 2000
MIN_RADIUS = 4.0
"""Pixels: points that lie closer together than this show nothing to learn from."""
MIN_THICKNESS = 0.02
"""The width of a shape over its length, below which it is a line."""
KEPT_RADIUS = 96.0
"""Pixels of radius that an example keeps at most: twice what the finest view shows."""
SURROUNDINGS = 1.0
"""Radii of picture kept round the points."""
TRUSTED, PASSABLE = 0.7, 0.25
"""The confidence from which a tracked marker may serve as a mark; the lower holds where most of its frame is
trusted. A shut lid is never very sure, yet nearer the truth than a mark that is left out and filled in."""
TRACKED_FRAMES = 12
"""Tracked frames that a clip adds to its hand-placed ones."""
MAX_KEYED_FRAMES = 200
"""Hand-placed frames taken from one clip; a table of every frame repeats itself long before."""
MAX_DISAGREEMENT = 0.85
"""The share of its radius by which an example may differ from the others; shuffled points give 1."""


@dataclass(frozen=True)
class Example:
    """A marked picture, cut down to the subject."""

    source: str
    """The clip or still that it came from."""
    frame: int
    """0 for a still."""
    names: tuple[str, ...]
    xy: np.ndarray
    """(N, 2) pixels of `grey`; NaN where a point is not marked."""
    grey: np.ndarray
    """(H, W) uint8."""
    zoom: float
    """Pixels of `grey` per pixel of the footage."""
    diagonal: float
    """Of the footage, in its pixels."""

    def __post_init__(self) -> None:
        if self.xy.shape != (len(self.names), 2) or self.grey.ndim != 2 or self.grey.dtype != np.uint8:
            raise ValueError("an example needs a grey uint8 picture and a position for each name")

    @property
    def label(self) -> str:
        return _label(self.source, self.frame)

    @property
    def marked(self) -> np.ndarray:
        return np.isfinite(self.xy).all(axis=1)


def _label(source: str, frame: int) -> str:
    return f"{source}, frame {frame}" if frame else source


def examples_from(
    footage: Footage,
    tracks: Tracks,
    *,
    source: str | None = None,
    tracked: int = TRACKED_FRAMES,
    progress: Progress = silent,
) -> list[Example]:
    """Return the hand-placed frames of `tracks` as examples, and up to `tracked` varied, trusted others."""
    source = source or footage.name
    trusted = tracks.visible & (tracks.keyed | (tracks.confidence >= TRUSTED))
    mostly = 2 * trusted.sum(axis=1, keepdims=True) > tracks.visible.sum(axis=1, keepdims=True)
    usable = trusted | (mostly & tracks.visible & (tracks.confidence >= PASSABLE))
    xy = np.where(usable[..., None], tracks.xy, np.nan)
    rows = _choose_rows(xy, tracks.keyed & tracks.visible, tracked) if usable.any() else []
    if not rows:
        raise InputError(f"{source}: no frame has {MIN_POINTS} points that are hand-placed or tracked well")
    frames = counted(footage.read(tracks.frames[rows]), "Reading examples", len(rows), progress)
    still = len(footage.frames) == 1
    return [
        _cut_out(source, 0 if still else frame.number, tracks.names, xy[row], frame.grey())
        for frame, row in zip(frames, rows)
    ]


def _choose_rows(xy: np.ndarray, keyed: np.ndarray, tracked: int) -> list[int]:
    marked = np.isfinite(xy).all(axis=2)
    counts, by_hand = marked.sum(axis=1), keyed.any(axis=1)
    rows = np.flatnonzero((counts >= MIN_POINTS) & (by_hand | (counts >= 0.8 * np.percentile(counts, 75))))
    hand = np.flatnonzero(by_hand[rows])
    if len(hand) == len(rows) <= MAX_KEYED_FRAMES:
        return rows.tolist()
    # Light changes with time even where the shape does not.
    looks = np.column_stack([shape_changes(xy[rows]), np.linspace(0, 0.2, len(rows))])
    if len(hand) > MAX_KEYED_FRAMES:
        return sorted(rows[hand[varied(looks[hand], MAX_KEYED_FRAMES)]].tolist())
    return sorted(rows[[*hand, *varied(looks, tracked, hand)]].tolist())


def _cut_out(source: str, frame: int, names: tuple[str, ...], xy: np.ndarray, grey: np.ndarray) -> Example:
    label, size = _label(source, frame), np.array(grey.shape[::-1])
    points = xy[np.isfinite(xy).all(axis=1)]
    radius = radius_of(points)
    if ((points > -1) & (points < size)).all(axis=1).mean() < 0.5 or radius > size.max():
        raise InputError(f"{label}: the points lie outside the {size[0]}x{size[1]} picture")
    length, width = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    if radius < MIN_RADIUS or width < MIN_THICKNESS * length:
        raise InputError(f"{label}: the points lie on one spot or in a line; spread them over the subject")
    # The fewer points are marked, the further the subject may reach beyond them.
    margin = SURROUNDINGS * radius * len(xy) / len(points) + 8
    low = np.maximum(points.min(axis=0) - margin, 0).astype(int)
    high = np.minimum(points.max(axis=0) + margin, size).astype(int)
    crop, zoom = grey[low[1] : high[1], low[0] : high[0]], min(1.0, KEPT_RADIUS / radius)
    if np.ptp(crop) < 4:
        raise InputError(f"{label}: the picture is blank where the points are")
    crop = cv2.resize(crop, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return Example(source, frame, names, (xy - low + 0.5) * zoom - 0.5, crop, zoom, float(np.hypot(*size)))


def reconciled(examples: Sequence[Example]) -> tuple[Example, ...]:
    """Return the examples with one list of names: every point that any of them marks."""
    if not 1 <= len(examples) <= MAX_EXAMPLES:
        raise InputError(f"Give from 1 to {MAX_EXAMPLES} examples, not {len(examples)}")
    _check_counts(examples)
    marks = [{name: xy for name, xy in zip(e.names, e.xy) if np.isfinite(xy).all()} for e in examples]
    used = set().union(*marks)
    names = tuple(dict.fromkeys(name for example in examples for name in example.names if name in used))
    if len(names) > MAX_POINTS:
        raise InputError(f"{examples[0].source}: {len(names)} points are past the limit of {MAX_POINTS}")
    _check_overlap(examples, [set(mark) for mark in marks])
    shapes = np.array([[mark.get(name, (np.nan, np.nan)) for name in names] for mark in marks])
    _check_agreement(examples, complete(shapes))
    return tuple(replace(example, names=names, xy=xy) for example, xy in zip(examples, shapes))


def _check_counts(examples: Sequence[Example]) -> None:
    """Points that have only an order mean the same only in lists of one length."""
    unnamed = [e for e in examples if not e.frame and e.names == numbered_names(len(e.names))]
    counts = Counter(len(example.names) for example in unnamed)
    if len(counts) > 1:
        unnamed.sort(key=lambda example: counts[len(example.names)])
        odd = unnamed[0]
        usual = next(e for e in reversed(unnamed) if len(e.names) != len(odd.names))
        raise InputError(
            f"{odd.label} has {len(odd.names)} points, but {usual.label} has {len(usual.names)}; "
            "mark the same points on every example"
        )


def _check_overlap(examples: Sequence[Example], marked: list[set[str]]) -> None:
    joined, before = max(marked, key=len).copy(), 0
    while len(joined) > before:
        before = len(joined)
        joined.update(*(names for names in marked if len(names & joined) >= 2))
    for example, names in zip(examples, marked):
        if not names <= joined:
            raise InputError(
                f"{example.label} shares too few point names with the other examples; name the points alike"
            )


def _check_agreement(examples: Sequence[Example], shapes: np.ndarray) -> None:
    references = shapes[:: len(shapes) // 8 + 1]
    gaps = np.array([transform(fit_similarity(other, shapes), other) - shapes for other in references])
    gaps = np.sqrt((gaps**2).sum(axis=3).mean(axis=2)) / [radius_of(shape) for shape in shapes]
    usual = gaps[np.median(gaps, axis=1).argmin()]
    if usual.max() > MAX_DISAGREEMENT:
        raise InputError(
            f"{examples[usual.argmax()].label}: its points are arranged unlike those of "
            f"{examples[usual.argmin()].label}; check their order, and left and right"
        )
