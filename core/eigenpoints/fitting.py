"""The final fit: the points move until the patches round them look like a blend of the examples'.

It is a Gauss-Newton search for the most probable shape and appearance together. Patches that match
nothing, such as covered ones, lose their say, and the shape prior carries their points.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.procrustes import fit_similarity, invert, transform
from ..geometry.pyramid import Pyramid
from ..geometry.sampling import pixel_grid
from ..pca import fit_pca
from .shapes import LOOSE, TIGHT, Freedom, shape_covariance
from .training import TrainingSet
from .views import DIRECTIONS, Canvas, channels, outside_hull, read_channels

LEVELS = ((10.0, LOOSE), (17.0, LOOSE), (29.0, LOOSE), (48.0, LOOSE), (80.0, TIGHT))
"""View pixels per model unit and the shape's freedom, from the level that reaches furthest."""
WIDEST, COARSE, MIDDLE, FINE, DETAIL = range(len(LEVELS))
PATCH_CELLS, PATCH_STEP = 2, 3.0
"""A patch is a disc of cells: its radius in cells, and the view pixels between them."""
MAX_MODES = 48
"""More would slow every step, and gain next to nothing."""
MAX_VALUES = 40_000_000
"""Channel values from which a level is learned at most, which bounds the memory."""
REDUNDANCY = 40.0
"""Channel values that amount to one independent measurement, since neighbours overlap."""
SURROUNDINGS_WEIGHT, SURROUNDINGS_GAP = 0.3, 0.08
"""The say of cells that may show another background next time, and their model units from the hull."""
COUPLING = 0.95
"""How far the shape is taken to follow the blend as it does in the examples, where it follows exactly."""
MIN_EXPLAINED = 0.4
"""Slopes that the model does not explain would only shorten the steps, so they are discounted, this far."""
COHESION = 0.1
"""How closely each patch keeps to the common blend, as a share of a patch's variance. Some freedom lets
the eyes of one example go with the mouth of another."""
OUTLIER = 3.0
"""Times the median misfit from which a patch begins to lose its say."""
SETTLED = 0.03
"""View pixels of average movement below which a level stops."""

_GRID = pixel_grid((2 * PATCH_CELLS + 1,) * 2).reshape(-1, 2) - PATCH_CELLS
PATCH = _GRID[(_GRID**2).sum(axis=1) <= PATCH_CELLS**2 + 1] * np.float32(PATCH_STEP)
_PROBES = np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]], np.float32)[:, None, None] + PATCH


@dataclass(frozen=True)
class Level:
    """The appearance of the N patches at one resolution, each of D values, with K modes."""

    canvas: Canvas
    mean: np.ndarray
    """(N, D) times `weights`."""
    weights: np.ndarray
    """(N, D)"""
    modes: np.ndarray
    """(N, K, D) times `weights`, each one standard deviation long."""
    overlaps: np.ndarray
    """(N, K, K) the products of each patch's modes, less what the patch's own blend takes up."""
    own_blend: np.ndarray
    """(N, K, K) from a misfit's products with the modes to the patch's own departure from the blend."""
    cohesion: float
    """What such a departure costs."""
    coupling: np.ndarray
    """(2N, K) the change of shape that goes with each mode: the paper's coupled manifold."""
    stiffness: np.ndarray
    """(2N, 2N) the inverse covariance of the shapes, given the blend."""

    @cached_property
    def prior(self) -> np.ndarray:
        """(2N + K, 2N + K) the inverse covariance of shape and blend together."""
        tied = self.stiffness @ self.coupling
        return np.block([[self.stiffness, -tied], [-tied.T, np.eye(tied.shape[1]) + self.coupling.T @ tied]])

    @cached_property
    def overlap(self) -> np.ndarray:
        """(K, K) the sum of `overlaps`."""
        return self.overlaps.sum(axis=0)

    @cached_property
    def even(self) -> np.ndarray:
        """(N, D) the unit direction in which all of a weighted patch grows alike."""
        return self.weights / np.linalg.norm(self.weights, axis=1, keepdims=True)


@dataclass(frozen=True)
class Fit:
    """Points in a picture, and how well the picture bears them out."""

    xy: np.ndarray
    """(N, 2) pixels."""
    likeness: np.ndarray
    """(N,) the correlation of each patch with the model's."""

    @property
    def score(self) -> float:
        return float(self.likeness.mean())


@dataclass(frozen=True)
class PatchModel:
    mean: np.ndarray
    """(N, 2) the mean shape."""
    levels: tuple[Level, ...]

    def fit(self, picture: Pyramid, xy: np.ndarray, index: int, steps: int) -> Fit:
        """Improve the points `xy` on one level, in at most so many steps; with none, only judge them."""
        level = self.levels[index]
        pose, maps, shape, blend = self._descend(picture, xy, level, steps)
        seen = read_patches(level.canvas, maps, shape) * level.weights
        return Fit(transform(pose, shape), _likeness(level, seen, blend))

    def improve(self, picture: Pyramid, xy: np.ndarray, index: int, steps: int) -> np.ndarray:
        """Return the points of `fit` without judging them."""
        pose, _, shape, _ = self._descend(picture, xy, self.levels[index], steps)
        return transform(pose, shape)

    def _descend(self, picture: Pyramid, xy: np.ndarray, level: Level, steps: int) -> tuple[np.ndarray, ...]:
        """Return the pose of `xy`, the channels that are seen there, and the best shape and blend."""
        pose = fit_similarity(self.mean, xy)
        shape = transform(invert(pose), xy)
        maps = channels(level.canvas.view(picture, pose))
        seen, slopes = _look(level, maps, shape)
        blend = _first_blend(level, seen)
        explained = max(float(_likeness(level, seen, blend).mean()), MIN_EXPLAINED)
        for remaining in reversed(range(steps)):
            move, change = self._step(level, shape, blend, seen, slopes, explained)
            shape, blend = shape + move, blend + change
            if not remaining or np.abs(move).sum() * level.canvas.resolution < SETTLED * move.size:
                break
            seen, slopes = _look(level, maps, shape)
        return pose, maps, shape, blend

    def _step(
        self,
        level: Level,
        shape: np.ndarray,
        blend: np.ndarray,
        seen: np.ndarray,
        slopes: np.ndarray,
        explained: float,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the Gauss-Newton changes of the (N, 2) shape and the (K,) blend."""
        count, modes = level.modes.shape[:2]
        misfit = seen - level.mean - blend @ level.modes
        probes = np.concatenate([slopes, misfit[:, None]], axis=1).transpose(0, 2, 1)
        products = level.modes @ probes
        departures = level.own_blend @ products
        taken_up = products.transpose(0, 2, 1) @ departures
        trust = _trust((np.einsum("nd,nd->n", misfit, misfit) - taken_up[:, 2, 2]) / misfit.shape[1])
        own = trust[:, None, None] * (slopes @ probes - taken_up[:, :2])
        shared = trust[:, None, None] * level.cohesion * departures
        size, diagonal = 2 * count, np.arange(2 * count).reshape(count, 2)
        system = level.prior.copy()
        system[diagonal[:, :, None], diagonal[:, None]] += explained**2 * own[..., :2]
        system[size:, :size] -= explained * shared[..., :2].transpose(1, 0, 2).reshape(modes, size)
        system[:size, size:] = system[size:, :size].T
        system[size:, size:] += (trust @ level.overlaps.reshape(count, -1)).reshape(modes, modes)
        pulls = np.concatenate([-own[..., 2].ravel(), shared[..., 2].sum(axis=0)])
        step = np.linalg.solve(system, pulls - level.prior @ np.append(shape - self.mean, blend))
        return step[:size].reshape(count, 2), step[size:].astype(np.float32)


def read_patches(canvas: Canvas, maps: np.ndarray, shape: np.ndarray) -> np.ndarray:
    return read_channels(maps, canvas.pixels(shape).astype(np.float32)[:, None] + PATCH)


def _look(level: Level, maps: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (N, D) weighted patches, and their (N, 2, D) change per model unit of movement."""
    places = level.canvas.pixels(shape).astype(np.float32)[:, None] + _PROBES
    values = read_channels(maps, places.reshape(-1, len(PATCH), 2)).reshape(5, len(shape), -1) * level.weights
    slopes = (values[1::2] - values[2::2]) * np.float32(level.canvas.resolution / 2)
    return values[0], slopes.transpose(1, 0, 2)


def _first_blend(level: Level, seen: np.ndarray) -> np.ndarray:
    misfit = seen - level.mean
    system = level.overlap + np.float32(REDUNDANCY * misfit.var() + 1e-6) * np.eye(
        len(level.overlap), dtype=np.float32
    )
    departures = level.own_blend @ (level.modes @ misfit[..., None])
    return np.linalg.solve(system, level.cohesion * departures.sum(axis=0)[:, 0])


def _trust(variances: np.ndarray) -> np.ndarray:
    """Return the weight of each patch's values, given the variance of its misfit."""
    usual = np.sort(variances)[len(variances) // 2] + 1e-4
    return 1 / (REDUNDANCY * usual * np.maximum(variances / (OUTLIER * usual), 1) ** 2)


def _likeness(level: Level, seen: np.ndarray, blend: np.ndarray) -> np.ndarray:
    pair = np.array([seen, level.mean + blend @ level.modes])
    pair -= np.einsum("ind,nd->in", pair, level.even)[..., None] * level.even
    products = np.einsum("ind,jnd->ijn", pair, pair)
    return products[0, 1] / np.sqrt(products[0, 0] * products[1, 1] + 1e-3)


def example_patches(training: TrainingSet, resolution: float) -> tuple[Canvas, np.ndarray, np.ndarray]:
    """Return a level's canvas, the rows of the training set that it uses, and their (M, N, D) patches."""
    extremes = np.percentile(training.shapes, (5, 95), axis=0)
    canvas = Canvas.around(extremes, resolution, 0.1 + (PATCH_CELLS * PATCH_STEP + 2) / resolution)
    most = MAX_VALUES // (len(training.mean) * len(PATCH) * DIRECTIONS)
    rows = np.linspace(0, len(training.shapes) - 1, min(most, len(training.shapes))).round().astype(int)
    patches = [read_patches(canvas, channels(training.view(i, canvas)), training.shapes[i]) for i in rows]
    return canvas, rows, np.array(patches)


def learn_level(
    canvas: Canvas,
    mean_shape: np.ndarray,
    shapes: np.ndarray,
    patches: np.ndarray,
    marked: np.ndarray,
    freedom: Freedom,
) -> Level:
    """Model (M, N, 2) shapes with their (M, N, D) patches, but not the patches that are not `marked`."""
    count = len(mean_shape)
    say = (marked + 1e-6).astype(np.float32)
    mean = np.einsum("mn,mnd->nd", say / say.sum(axis=0), patches)
    deviations = (patches - mean) * marked[..., None]
    variances = np.einsum("mnd,mnd->nd", deviations, deviations).reshape(count, len(PATCH), -1).mean(axis=2)
    weights = 1 / (variances / (variances.mean() + 1e-9) + 0.5)
    outside = outside_hull(canvas.pixels(mean_shape), canvas.pixels(mean_shape)[:, None] + PATCH)
    weights[outside > max(PATCH_STEP, SURROUNDINGS_GAP * canvas.resolution)] *= SURROUNDINGS_WEIGHT
    weights = np.repeat(np.sqrt(weights / weights.mean()), DIRECTIONS, axis=1).astype(np.float32)
    deviations *= weights
    pca = fit_pca(deviations.reshape(len(patches), -1), count=MAX_MODES)
    modes = (pca.modes * pca.deviations[:, None]).reshape(len(pca.modes), *mean.shape)
    modes = np.ascontiguousarray(modes.transpose(1, 0, 2))
    overlaps = modes @ modes.transpose(0, 2, 1)
    cohesion = COHESION * float(np.trace(overlaps.mean(axis=0))) + 1e-6
    own_blend = np.linalg.inv(overlaps + np.float32(cohesion) * np.eye(len(pca.modes), dtype=np.float32))
    blends = pca.project(deviations.reshape(len(patches), -1)) / pca.deviations
    coupling = COUPLING * (shapes - mean_shape).reshape(len(shapes), -1).T @ blends / len(shapes)
    stiffness = np.linalg.inv(shape_covariance(shapes, freedom) - freedom.whole * coupling @ coupling.T)
    left = cohesion * overlaps @ own_blend
    return Level(canvas, mean * weights, weights, modes, left, own_blend, cohesion, coupling, stiffness)
