"""Finding the subject anywhere in a picture: a linear discriminant for each roll, slid over each size."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..geometry.procrustes import compose, scale_of, similarity
from ..geometry.pyramid import Pyramid
from ..geometry.sampling import pixel_grid
from .clutter import clutter
from .training import TrainingSet
from .views import DIRECTIONS, Canvas, channels, outside_hull

WINDOW, CELL = 12, 4
"""Cells across a template, and view pixels across a cell."""
CONTEXT = 0.3
"""Model units beyond the points that a template sees."""
ROLL_STEP, ROLL_REACH = 15, 38
"""Degrees between templates, and from an example's roll to the last of them."""
SIZE_STEP = 2**0.25
SMALLEST = 0.42
"""The smallest subject looked for, relative to the examples: in pixels, or as a share of the picture."""
ALWAYS_SEARCHED = 0.02
"""The radius, as a share of the picture's diagonal, down to which it is cheap to look in any case."""
MIN_RADIUS = 6.0
"""Pixels: nothing smaller can be recognised."""
MAX_SEARCH_PIXELS = 4e6
"""The most view pixels at one size, which bounds time and memory."""
VIEWS = 60
"""Jittered views of the subject for each template."""
SHRINKAGE = 0.3
"""Variance added to every value, relative to the average, so that a template stays smooth."""


@dataclass(frozen=True)
class Finder:
    resolution: float
    """View pixels per model unit."""
    rolls: np.ndarray
    """(R,) radians."""
    templates: np.ndarray
    """(R, WINDOW, WINDOW * DIRECTIONS), scaled so that the subject scores 1 more than the background."""
    backgrounds: np.ndarray
    """(R,) the average score of the background."""
    centre: np.ndarray
    """(2,) the middle of the window, in model units."""
    radius: float
    """The radius of the smallest example, in pixels of its footage."""
    share: float
    """The same as a share of the footage's diagonal."""

    def candidates(self, picture: Pyramid, count: int, region: np.ndarray | None = None) -> list[np.ndarray]:
        """Return the poses of the likeliest places, best first; their centres lie in the mask `region`."""
        found = np.concatenate(
            [self._peaks(picture, radius, count, region) for radius in self._radii(picture)]
        )
        found = found[np.argsort(-found[:, 0], kind="stable")]
        poses: list[np.ndarray] = []
        while len(found) and len(poses) < count:
            _, x, y, radius, roll = found[0]
            poses.append(compose(_similarity(radius, roll, (x, y)), _similarity(1, 0, -self.centre)))
            near = np.hypot(found[:, 1] - x, found[:, 2] - y) < 0.4 * radius
            found = found[~(near & (np.abs(np.log(found[:, 3] / radius)) < 0.3))]
        return poses

    def _radii(self, picture: Pyramid) -> np.ndarray:
        diagonal = np.hypot(*picture.size)
        smallest = min(SMALLEST * self.radius, diagonal * min(SMALLEST * self.share, ALWAYS_SEARCHED))
        affordable = self.resolution * np.sqrt(np.prod(picture.size) / MAX_SEARCH_PIXELS)
        smallest = max(smallest, affordable, MIN_RADIUS)
        largest = max(1.8 * min(picture.size) * self.resolution / (WINDOW * CELL), smallest)
        return smallest * SIZE_STEP ** np.arange(int(np.log(largest / smallest) / np.log(SIZE_STEP)) + 1)

    def _peaks(self, picture: Pyramid, radius: float, count: int, region: np.ndarray | None) -> np.ndarray:
        """Return rows of score, x, y, radius and roll for the best places at one size."""
        zoom = radius / self.resolution
        width, height = np.ceil(np.array(picture.size) / zoom / CELL).astype(int) * CELL
        cells = _cells(picture.even_view(_similarity(zoom, 0, (0, 0)), (int(width), int(height))))
        scores = self._scores(cells)
        best = scores.max(axis=0)
        rows, columns = np.nonzero(best == cv2.dilate(best, np.ones((3, 3), np.uint8)))
        xy = (np.column_stack([columns, rows]) * CELL - 1) * zoom
        rolls = self.rolls[scores[:, rows, columns].argmax(axis=0)]
        peaks = np.column_stack([best[rows, columns], xy, np.full(len(xy), radius), rolls])
        if region is not None:
            x, y = np.clip(xy.astype(int), 0, np.array(picture.size) - 1).T
            peaks = peaks[region[y, x]]
        return peaks[np.argsort(-peaks[:, 0], kind="stable")[:count]]

    def _scores(self, cells: np.ndarray) -> np.ndarray:
        """Return the (R, H, W) scores of windows centred on the top left corner of each cell."""
        height, width = cells.shape[:2]
        padded = np.empty((height + WINDOW, width + WINDOW - 1, DIRECTIONS), np.float32)
        padded[:] = cells.mean()
        padded[WINDOW // 2 : WINDOW // 2 + height, WINDOW // 2 : WINDOW // 2 + width] = cells
        strips = _strips(padded).reshape(-1, WINDOW * DIRECTIONS)
        by_row = self.templates.reshape(-1, WINDOW * DIRECTIONS) @ strips.T
        by_row = by_row.reshape(len(self.rolls), WINDOW, -1, width)
        return sum(by_row[:, i, i : i + height] for i in range(WINDOW)) - self.backgrounds[:, None, None]


def _similarity(zoom: float, roll: float, shift: tuple[float, float] | np.ndarray) -> np.ndarray:
    return similarity(zoom * np.exp(1j * roll), complex(*shift))


def _cells(view: np.ndarray) -> np.ndarray:
    maps = channels(view)
    return cv2.resize(maps, (maps.shape[1] // 2, maps.shape[0] // 2), interpolation=cv2.INTER_AREA)


def _strips(cells: np.ndarray) -> np.ndarray:
    """Return (H, W - WINDOW + 1, WINDOW * DIRECTIONS): every row of every window."""
    return sliding_window_view(cells.reshape(len(cells), -1), WINDOW * DIRECTIONS, axis=1)[:, ::DIRECTIONS]


def learn_finder(training: TrainingSet, zooms: np.ndarray, diagonals: np.ndarray) -> Finder:
    """`zooms` and `diagonals` are those of the examples, which come first in the training set."""
    random, mean = np.random.default_rng(0), training.mean
    centre = (mean.min(axis=0) + mean.max(axis=0)) / 2
    resolution = WINDOW * CELL / 2 / (np.linalg.norm(mean - centre, axis=1).max() + CONTEXT / 2)
    poses = training.poses[: len(zooms)]
    turns = np.arange(-180, 180, ROLL_STEP)
    apart = (turns[:, None] - np.degrees(np.arctan2(poses[:, 1, 0], poses[:, 0, 0])) + 180) % 360 - 180
    rolls = np.radians(turns[np.abs(apart).min(axis=1) <= ROLL_REACH])
    background, covariance = _background(training, centre, resolution, random)
    places = (pixel_grid((WINDOW, WINDOW)).reshape(-1, 2) - (WINDOW - 1) / 2) * CELL / resolution
    templates = np.zeros((len(rolls), len(background)), np.float32)
    for template, roll in zip(templates, rolls):
        seen = np.array([_window(training, centre, resolution, roll, random) for _ in range(VIEWS)])
        upright = places @ _similarity(1, roll, (0, 0))[:, :2] + centre
        used = np.repeat(outside_hull(mean, upright) < CONTEXT, DIRECTIONS)
        template[used] = _discriminant(seen[:, used] - background[used], covariance[np.ix_(used, used)])
    radii = scale_of(poses) / zooms
    return Finder(
        float(resolution),
        rolls,
        templates.reshape(len(rolls), WINDOW, -1),
        templates @ background,
        centre,
        float(radii.min()),
        float((radii / diagonals).min()),
    )


def _discriminant(subject: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Return Fisher's direction from the background, at the origin, to (M, D) windows of the subject."""
    mean = subject.mean(axis=0)
    scatter = covariance + (subject - mean).T @ (subject - mean) / len(subject)
    scatter[np.diag_indices(len(mean))] += SHRINKAGE * scatter.diagonal().mean()
    direction = np.linalg.solve(scatter, mean)
    return direction / (direction @ mean)


def _window(
    training: TrainingSet, centre: np.ndarray, resolution: float, roll: float, random: np.random.Generator
) -> np.ndarray:
    """Return the window on a random example, as far off as the steps of the search may leave it."""
    index, half = random.integers(len(training.shapes)), (WINDOW + 2) * CELL // 2
    zoom, turn, x, y = random.uniform(-0.5, 0.5, 4)
    shift = centre + np.array([x, y]) * CELL / resolution
    pose = compose(
        training.poses[index], _similarity(SIZE_STEP**zoom, np.radians(turn * ROLL_STEP) - roll, shift)
    )
    canvas = Canvas(np.full(2, (1 - half) / resolution), resolution, 2 * half, 2 * half)
    return _cells(canvas.view(training.pictures[index], pose))[1:-1, 1:-1].ravel()


def _background(
    training: TrainingSet, centre: np.ndarray, resolution: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and covariance of windows on clutter, and on the examples at wrong sizes and rolls."""
    views = [clutter(256, random), cv2.resize(clutter(64, random), (192, 192), interpolation=cv2.INTER_CUBIC)]
    canvas = Canvas(np.full(2, -48 / resolution), resolution, 96, 96)
    for index in random.integers(len(training.shapes), size=30):
        wrong = _similarity(random.uniform(0.25, 0.7), random.uniform(-np.pi, np.pi), centre)
        views.append(canvas.view(training.pictures[index], compose(training.poses[index], wrong)))
    stacks = [sliding_window_view(_strips(_cells(view)), WINDOW, axis=0) for view in views]
    stacks = [stack[i % 2 :: 2, i // 2 % 2 :].swapaxes(2, 3) for i, stack in enumerate(stacks)]
    windows = np.concatenate([stack.reshape(-1, WINDOW * WINDOW * DIRECTIONS) for stack in stacks])
    mean = windows.mean(axis=0)
    windows -= mean
    return mean, windows.T @ windows / len(windows)
