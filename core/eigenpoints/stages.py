"""Eigen-point stages: each reads, from the picture round a guess, how far off every point is.

A stage is the paper's coupled estimator with edge channels for grey values. It learns from synthetic
views of the examples, bent, relit and set against clutter, round guesses that are wrong on purpose.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.procrustes import compose, fit_similarity, invert, transform
from ..geometry.pyramid import Pyramid
from ..geometry.sampling import pixel_grid
from ..geometry.spline import squared_distances
from .clutter import clutter
from .manifold import ridge_estimator
from .shapes import group_points, nearness
from .training import TrainingSet, coarse_grid, warped
from .views import DIRECTIONS, Canvas, channels, outside_hull, read_channels

CELL = 4
"""View pixels between the places at which the channels are read."""
CELL_BLUR = 0.6
"""Channel pixels of smoothing that make neighbouring cells overlap."""
CELL_REACH = 2.2
"""Cells from the nearest point within which a cell is used."""
VIEWS, GUESSES = 200, 6
"""Synthetic views for a stage, and wrong guesses on each."""
BEND, BEND_REACH, STRETCH = 0.025, 0.5, 0.05
"""Model units: deviations of the random warp of a view."""
RELIGHT = 0.2
"""Deviation of the logarithm of the light across a view."""
CLUTTERED = 0.6
"""The share of views whose surroundings are replaced."""


@dataclass(frozen=True)
class Plan:
    """What a stage is for."""

    resolution: float
    """View pixels per model unit."""
    jitter: float
    """Model units: the deviation of the error in position that it corrects."""
    shape_error: float
    """The share of the differences between examples that is left to correct."""
    groups: int
    """Feature groups that have an estimator each."""
    input_noise: float
    """As a multiple of the channels' variance."""


PLANS = (Plan(14, 0.2, 1.0, 1, 4.0), Plan(22, 0.07, 0.7, 1, 4.0), Plan(32, 0.035, 0.5, 10, 1.5))


@dataclass(frozen=True)
class Stage:
    canvas: Canvas
    mean: np.ndarray
    """(N, 2) the mean shape."""
    cells: np.ndarray
    """(C, 2) where the channels are read on the mean shape."""
    ties: np.ndarray
    """(C, N) how the cells move with the points."""
    estimator: np.ndarray
    """(2N, C * DIRECTIONS)"""
    offset: np.ndarray
    """(2N,)"""

    def improve(self, picture: Pyramid, xy: np.ndarray) -> np.ndarray:
        """Return a better guess than the (N, 2) points `xy`."""
        pose = fit_similarity(self.mean, xy)
        shape = transform(invert(pose), xy)
        maps = channels(self.canvas.view(picture, pose), CELL_BLUR)
        seen = read_channels(maps, self.canvas.pixels(self.cells + self.ties @ (shape - self.mean))[None])
        return transform(pose, shape + (self.estimator @ seen[0] + self.offset).reshape(-1, 2))


def learn_stage(training: TrainingSet, plan: Plan) -> Stage:
    random = np.random.default_rng(int(plan.resolution))
    mean, spacing = training.mean, CELL / plan.resolution
    canvas = Canvas.around(mean, plan.resolution, CELL_REACH * spacing + plan.jitter + 0.1)
    cells = coarse_grid(canvas)
    cells = cells[squared_distances(cells, mean).min(axis=1) < (CELL_REACH * spacing) ** 2]
    ties = 1 / (squared_distances(cells, mean) + spacing**2) ** 2
    ties /= ties.sum(axis=1, keepdims=True)
    seen, errors = [], []
    slips = _slips(mean, plan, random)
    for slip, (view, truth) in zip(slips, _synthetic_views(training, canvas, plan, random)):
        guesses = _guesses(training.shapes, truth, plan, random) + slip
        seen.append(read_channels(channels(view, CELL_BLUR), canvas.pixels(cells + ties @ (guesses - mean))))
        errors.append((truth - guesses).reshape(GUESSES, -1).astype(np.float32))
    groups = group_points(training.shapes, min(plan.groups, len(mean) // 4))
    distances = [squared_distances(cells, mean[points]).min(axis=1) for points in groups]
    parts = [(points, gap < (CELL_REACH * spacing) ** 2) for points, gap in zip(groups, distances)]
    estimator, offset = _couple(np.concatenate(seen), np.concatenate(errors), parts, plan.input_noise)
    return Stage(canvas, mean, cells, ties, estimator, offset)


def _couple(
    seen: np.ndarray, errors: np.ndarray, parts: list[tuple[np.ndarray, np.ndarray]], input_noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return one estimator and offset in which each group of points depends on its own cells."""
    mean_seen, mean_error = seen.mean(axis=0), errors.mean(axis=0)
    seen, errors = seen - mean_seen, errors - mean_error
    noise = input_noise * float(seen.var()) + 1e-9
    estimator = np.zeros((errors.shape[1], seen.shape[1]), np.float32)
    for points, near in parts:
        rows, columns = (2 * points[:, None] + (0, 1)).ravel(), np.flatnonzero(np.repeat(near, DIRECTIONS))
        estimator[np.ix_(rows, columns)] = ridge_estimator(seen.take(columns, axis=1), errors[:, rows], noise)
    return estimator, mean_error - estimator @ mean_seen


def _guesses(shapes: np.ndarray, truth: np.ndarray, plan: Plan, random: np.random.Generator) -> np.ndarray:
    """Return shapes that are part of the way from the truth to those of other examples, or to the mean."""
    mean = shapes.mean(axis=0)
    others = shapes[random.integers(len(shapes), size=GUESSES)] - mean
    towards_mean, towards_other = random.uniform((0, -0.8), (1.2, 0.8), (GUESSES, 1, 1, 2)).transpose(
        3, 0, 1, 2
    )
    return truth + plan.shape_error * (towards_mean * (mean - truth) + towards_other * others)


def _slips(mean: np.ndarray, plan: Plan, random: np.random.Generator) -> np.ndarray:
    """Return (VIEWS, GUESSES, N, 2) random errors: a shift, plus wide and narrow bends."""
    slips = plan.jitter * random.normal(size=(VIEWS, GUESSES, 1, 2))
    for reach in (0.6, 0.2):
        weights = nearness(mean, mean, reach)
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        slips = slips + 0.6 * min(plan.jitter, 0.04) * weights @ random.normal(
            size=(VIEWS, GUESSES, len(mean), 2)
        )
    return slips * random.uniform(0.2, 1.4, (VIEWS, GUESSES, 1, 1))


def _synthetic_views(
    training: TrainingSet, canvas: Canvas, plan: Plan, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield altered views of the examples, each with its true shape."""
    grid, backdrop = coarse_grid(canvas), clutter(2 * max(canvas.size), random)
    knots = canvas.units(pixel_grid((7, 7)).reshape(-1, 2) / 6 * canvas.size)
    bent_by = nearness(grid, knots, BEND_REACH)
    for index in np.resize(random.permutation(len(training.shapes)), VIEWS):
        zoom, roll, shift_x, shift_y = random.normal(size=4) * (
            plan.jitter / 2,
            plan.jitter * 0.6,
            0.03,
            0.03,
        )
        stretch, shear = random.normal(size=2) * STRETCH
        affine = np.array(
            [[1 + zoom + stretch, shear - roll, shift_x], [shear + roll, 1 + zoom - stretch, shift_y]]
        )
        view = canvas.view(training.pictures[index], compose(training.poses[index], affine))
        shape = truth = transform(invert(affine), training.shapes[index])
        bends = random.normal(size=knots.shape) * BEND * random.uniform(0, 1.5)
        for _ in range(3):
            truth = shape - nearness(truth, knots, BEND_REACH) @ bends
        view = warped(view.astype(np.float32), canvas, bent_by @ bends)
        if random.random() < CLUTTERED:
            view = _against(backdrop, view, outside_hull(truth, grid), random)
        light = np.exp(random.normal(size=(4, 4)) * RELIGHT).astype(np.float32)
        yield view * cv2.resize(light, canvas.size, interpolation=cv2.INTER_CUBIC), truth


def _against(
    backdrop: np.ndarray, view: np.ndarray, outside: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Return the view with part of the backdrop faded in from a little `outside` the points."""
    height, width = view.shape
    top, left = random.integers(len(backdrop) // 2, size=2)
    share = np.clip((outside - random.uniform(0.05, 0.25)) / 0.15, 0, 1).astype(np.float32)
    share = cv2.resize(share.reshape(height // CELL, -1), (width, height))
    piece = (backdrop[top : top + height, left : left + width] - np.float32(128)) * random.uniform(0, 0.6)
    return view + share * (piece + cv2.blur(view, (9, 9)) - view)
