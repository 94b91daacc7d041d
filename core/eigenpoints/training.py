"""The training set: examples brought into model units, with their mirror images and in-betweens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..geometry.procrustes import fit_similarity, invert, transform
from ..geometry.pyramid import Pyramid
from ..geometry.sampling import pixel_grid, sample
from ..geometry.spline import spline_weights, squared_distances
from .examples import Example
from .shapes import complete, mirror_pairs, normalise, varied
from .views import Canvas, channels, outside_hull, read_channels

MIN_MIRROR_LIKENESS = 0.35
"""How well the subject must correlate with its mirror image: points can be symmetric by chance."""
ENOUGH_POINTS = 16
"""Fewer points than this see too little of the subject, and get helper points between them."""
WARP_STEP = 4
"""Pixels between the places at which a smooth warp is worked out exactly."""


@dataclass(frozen=True)
class TrainingSet:
    """M pictures with all N points on each."""

    pictures: Sequence[Pyramid]
    poses: np.ndarray
    """(M, 2, 3)"""
    shapes: np.ndarray
    """(M, N, 2) model units."""
    marked: np.ndarray
    """(M, N) false where a position is only a guess."""
    origins: np.ndarray
    """(M,) the example that each picture shows."""

    @property
    def mean(self) -> np.ndarray:
        return self.shapes.mean(axis=0)

    def view(self, index: int, canvas: Canvas) -> np.ndarray:
        return canvas.view(self.pictures[index], self.poses[index])


def training_set(examples: Sequence[Example]) -> TrainingSet:
    """Return reconciled examples, followed by their mirror images if the subject is symmetric."""
    shapes, poses = normalise(complete(np.array([example.xy for example in examples])))
    marked = np.array([example.marked for example in examples])
    plain = TrainingSet([Pyramid(e.grey) for e in examples], poses, shapes, marked, np.arange(len(examples)))
    partner = mirror_pairs(plain.mean)
    if partner is None:
        return plain
    both = _with_mirror_images(plain, partner)
    return both if _mirror_likeness(both) >= MIN_MIRROR_LIKENESS else plain


def _with_mirror_images(plain: TrainingSet, partner: np.ndarray) -> TrainingSet:
    xy = transform(plain.poses, plain.shapes)
    flipped = xy[:, partner] * (-1, 1) + [[(picture.size[0] - 1, 0)] for picture in plain.pictures]
    xy = np.concatenate([xy, flipped])
    mean = normalise(xy)[0].mean(axis=0)
    poses = fit_similarity(transform(fit_similarity(mean, plain.mean), mean), xy)
    return TrainingSet(
        [*plain.pictures, *(Pyramid(cv2.flip(picture.level(0), 1)) for picture in plain.pictures)],
        poses,
        transform(invert(poses), xy),
        np.concatenate([plain.marked, plain.marked[:, partner]]),
        np.tile(plain.origins, 2),
    )


def _mirror_likeness(both: TrainingSet) -> float:
    half = len(both.shapes) // 2
    rows = np.arange(half)[:: half // 12 + 1]
    plain, flipped = (_glances(both, rows + first).mean(axis=0) for first in (0, half))
    return float(np.corrcoef(plain, flipped)[0, 1])


def _glances(training: TrainingSet, rows: np.ndarray) -> np.ndarray:
    """Return a coarse description of what each of these pictures shows round its points."""
    canvas = Canvas.around(training.mean, 20, 0.4)
    around = (pixel_grid((3, 3)).reshape(-1, 2) - 1) * 3
    places = canvas.pixels(training.shapes)[:, :, None] + around
    return np.array([read_channels(channels(training.view(i, canvas)), places[i]).ravel() for i in rows])


def with_helper_points(training: TrainingSet) -> TrainingSet:
    """Return the set with unnamed points added over the subject, if it has few of its own."""
    mean = training.mean
    if len(mean) >= ENOUGH_POINTS:
        return training
    canvas = Canvas.around(mean, 8, 0.3)
    places = canvas.units(pixel_grid(canvas.size).reshape(-1, 2))
    places = np.concatenate([mean, places[outside_hull(mean, places) < 0.15]])
    helpers = places[varied(places, ENOUGH_POINTS - len(mean), range(len(mean)))]
    moved = helpers + spline_weights(mean, helpers, smoothing=0.01) @ (training.shapes - mean)
    marked = np.pad(training.marked, ((0, 0), (0, len(helpers))), constant_values=True)
    return replace(training, shapes=np.concatenate([training.shapes, moved], axis=1), marked=marked)


def similar_pairs(training: TrainingSet, count: int) -> list[tuple[int, int]]:
    """Return up to `count` pairs of pictures that look alike, giving each picture its nearest first."""
    glances = _glances(training, np.arange(len(training.shapes)))
    gaps = squared_distances(glances, glances)
    gaps[training.origins[:, None] == training.origins] = np.inf
    nearest = np.argsort(gaps, axis=1, kind="stable")[:, :8]
    pairs = [(min(a, b), max(a, b)) for column in nearest.T for a, b in enumerate(column.tolist())]
    return [pair for pair in dict.fromkeys(pairs) if np.isfinite(gaps[pair])][:count]


def coarse_grid(canvas: Canvas) -> np.ndarray:
    """Return the (P, 2) places, in model units, at which `warped` takes its displacements."""
    grid = pixel_grid((canvas.width // WARP_STEP, canvas.height // WARP_STEP)).reshape(-1, 2)
    return canvas.units(grid * WARP_STEP + (WARP_STEP - 1) / 2)


def warped(view: np.ndarray, canvas: Canvas, displacements: np.ndarray) -> np.ndarray:
    """Return a view in which each place of `coarse_grid` shows what lay its displacement away."""
    field = (displacements * canvas.resolution).astype(np.float32).reshape(canvas.height // WARP_STEP, -1, 2)
    return sample(view, cv2.resize(field, canvas.size) + pixel_grid(canvas.size))


def in_between(
    views: Sequence[np.ndarray], shapes: np.ndarray, canvas: Canvas
) -> tuple[np.ndarray, np.ndarray]:
    """Return the view and the shape halfway along the morph between two views (section 4)."""
    middle = shapes.mean(axis=0)
    half = spline_weights(middle, coarse_grid(canvas), smoothing=1e-3) @ (shapes[0] - middle)
    return (warped(views[0], canvas, half) + warped(views[1], canvas, -half)) / 2, middle
