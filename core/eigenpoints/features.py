"""The method of the paper: locate each feature, then read its points off the coupled manifold."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..geometry.procrustes import fit_similarity, invert, transform
from ..geometry.pyramid import Pyramid
from ..pca import fit_pca
from . import manifold
from .shapes import group_points
from .training import TrainingSet, in_between, similar_pairs
from .views import Canvas

RESOLUTION = 48.0
"""View pixels per model unit."""
POINTS_PER_FEATURE, MAX_FEATURES = 5, 18
"""The paper has 18 features."""
PATCH_MARGIN = 0.2
"""Model units that a feature's image reaches beyond its points."""
SEARCHES = (12, 6, 4)
"""View pixels searched each way; the subject is set upright again between searches."""
MAX_IN_BETWEENS = 280
"""As many as the paper's database has."""
LEVEL, CONTRAST = 128.0, 40.0
"""Grey levels: the mean and deviation that every view is given."""
NOISE_PER_LEVEL, DARKEST = 0.1, 40.0
"""A pixel's noise variance is in proportion to its average value, above a lower bound."""
POINT_NOISE = (1.0, 4.0)
"""The variance of a mark, in view pixels squared, from the most to the least visible point."""
INPUT_NOISE = 30.0
"""A new image's variance along a component, in units of pixel noise; misalignment is most of it."""


@dataclass(frozen=True)
class Subspace:
    """A Gaussian density of images that is complete in K directions and even in the rest."""

    modes: np.ndarray
    """(K, D)"""
    variances: np.ndarray
    """(K,)"""
    rest: float
    """The variance of each other direction."""

    def distance(self, images: np.ndarray) -> np.ndarray:
        """Moghaddam and Pentland's distance in, plus distance from, feature space of (..., D) images."""
        inside = (images @ self.modes.T) ** 2
        return inside @ (1 / self.variances) + ((images**2).sum(axis=-1) - inside.sum(axis=-1)) / self.rest


@dataclass(frozen=True)
class Feature:
    """A group of L points and the image round their median."""

    points: np.ndarray
    """(L,) indices."""
    mean_image: np.ndarray
    """(H, W)"""
    noise: np.ndarray
    """(H, W) standard deviations."""
    locator: Subspace
    mean_points: np.ndarray
    """(L, 2) view pixels from the feature's location."""
    estimator: np.ndarray
    """(2L, H W)"""

    def locate(self, view: np.ndarray, near: np.ndarray, reach: int) -> np.ndarray:
        """Return the most likely location within `reach` pixels of `near`."""
        height, width = self.mean_image.shape
        area = cv2.getRectSubPix(view, (width + 2 * reach, height + 2 * reach), tuple(near))
        windows = (sliding_window_view(area, (height, width)) - self.mean_image) / self.noise
        distances = self.locator.distance(windows.reshape(-1, height * width)).reshape(2 * reach + 1, -1)
        row, column = np.unravel_index(distances.argmin(), distances.shape)
        return near - reach + (_trough(distances[row], int(column)), _trough(distances[:, column], int(row)))

    def place(self, view: np.ndarray, location: np.ndarray) -> np.ndarray:
        image = cv2.getRectSubPix(view, self.mean_image.shape[::-1], tuple(location))
        offsets = self.estimator @ ((image - self.mean_image) / self.noise).ravel()
        return location + self.mean_points + offsets.reshape(-1, 2)


def _trough(values: np.ndarray, index: int) -> float:
    if not 0 < index < len(values) - 1:
        return index
    before, at, after = values[index - 1 : index + 2]
    return index + (before - after) / (2 * (before + after - 2 * at) + 1e-12)


@dataclass(frozen=True)
class FeatureSet:
    """All the features of a subject."""

    canvas: Canvas
    mean: np.ndarray
    """(N, 2) the mean shape."""
    features: tuple[Feature, ...]

    def locations(self, xy: np.ndarray) -> np.ndarray:
        """Return where the features of these points are: their medians, with the subject set upright."""
        pose = fit_similarity(self.mean, xy)
        shape = transform(invert(pose), xy)
        return transform(pose, np.array([np.median(shape[f.points], axis=0) for f in self.features]))

    def estimate(self, picture: Pyramid, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the points and the features' locations in a picture, given a rough guess of the points."""
        for reach in SEARCHES:
            pose = fit_similarity(self.mean, xy)
            view = _levelled(self.canvas.view(picture, pose))
            shape = self.canvas.pixels(self.mean if reach == SEARCHES[0] else transform(invert(pose), xy))
            locations = [f.locate(view, np.median(shape[f.points], axis=0), reach) for f in self.features]
            for feature, location in zip(self.features, locations):
                shape[feature.points] = feature.place(view, location)
            xy = transform(pose, self.canvas.units(shape))
        return xy, transform(pose, self.canvas.units(np.array(locations)))


def _levelled(view: np.ndarray) -> np.ndarray:
    """Return a view with the brightness and contrast of its middle made standard."""
    height, width = view.shape
    middle = view[height // 4 : -height // 4, width // 4 : -width // 4]
    return ((view - middle.mean()) * (CONTRAST / (middle.std() + 1)) + LEVEL).astype(np.float32)


def learn_features(training: TrainingSet, *, exact: bool) -> FeatureSet:
    """Learn the method of section 3.2.2 if `exact`, else that of section 3.2.1."""
    canvas = Canvas.around(training.mean, RESOLUTION, 0.7)
    views = [_levelled(training.view(i, canvas)) for i in range(len(training.shapes))]
    shapes = list(training.shapes)
    for a, b in similar_pairs(training, MAX_IN_BETWEENS):
        view, shape = in_between((views[a], views[b]), training.shapes[[a, b]], canvas)
        views.append(view)
        shapes.append(shape)
    pixels = canvas.pixels(np.array(shapes))
    noise = point_noise(views[: len(training.shapes)], pixels, training.marked)
    count = min(MAX_FEATURES, -(-len(training.mean) // POINTS_PER_FEATURE))
    groups = group_points(training.shapes, count)
    features = tuple(_learn_feature(views, pixels[:, g], g, noise[g], exact) for g in groups)
    return FeatureSet(canvas, training.mean, features)


def image_noise(mean_image: np.ndarray) -> np.ndarray:
    """Return each pixel's standard deviation (section 4)."""
    return np.sqrt(NOISE_PER_LEVEL * np.maximum(mean_image, DARKEST))


def point_noise(views: list[np.ndarray], pixels: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """Return each point's standard deviation, by how directly visible it is in most images (section 4)."""
    contrast = [
        [cv2.getRectSubPix(view, (5, 5), tuple(point)).std() for point in shape]
        for view, shape in zip(views, pixels)
    ]
    visibility = (np.array(contrast) * marked).mean(axis=0) + 1e-6
    return np.sqrt(np.clip(np.median(visibility) / visibility, *POINT_NOISE))


def patch_size(offsets: np.ndarray) -> tuple[int, int]:
    """Return the width and height of an image that holds a feature's (M, L, 2) points in most examples."""
    reach = np.percentile(np.abs(offsets).max(axis=1), 90, axis=0) + PATCH_MARGIN * RESOLUTION
    return 2 * int(reach[0]) + 1, 2 * int(reach[1]) + 1


def _learn_feature(
    views: list[np.ndarray], pixels: np.ndarray, points: np.ndarray, mark_noise: np.ndarray, exact: bool
) -> Feature:
    locations = np.median(pixels, axis=1)
    offsets = pixels - locations[:, None]
    size = patch_size(offsets)
    patches = np.array([cv2.getRectSubPix(view, size, tuple(at)) for view, at in zip(views, locations)])
    mean_image, mean_points = patches.mean(axis=0), offsets.mean(axis=0)
    noise = image_noise(mean_image)
    images = ((patches - mean_image) / noise).reshape(len(views), -1)
    coupled = manifold.coupled_svd(
        images, ((offsets - mean_points) / mark_noise[:, None]).reshape(len(views), -1)
    )
    if exact:
        locator, estimator = eigen_features(images), manifold.exact_estimator(coupled, INPUT_NOISE)
    else:
        locator, estimator = image_subspace(coupled), manifold.approximate_estimator(coupled)
    estimator = (np.repeat(mark_noise, 2)[:, None] * estimator).astype(np.float32)
    return Feature(points, mean_image, noise, locator, mean_points, estimator)


def eigen_features(images: np.ndarray) -> Subspace:
    """The best manifold for locating a feature: the principal components of its images alone."""
    pca = fit_pca(images, count=manifold.MAX_COMPONENTS, variance=manifold.KEPT_VARIANCE)
    return _subspace(pca.modes, pca.deviations, pca.residual)


def image_subspace(coupled: manifold.CoupledManifold) -> Subspace:
    """The manifold that the coupled model's own image subspace implies (section 3.2.1)."""
    lengths = np.linalg.norm(coupled.u_f, axis=0)
    return _subspace((coupled.u_f / lengths).T, coupled.sigma * lengths, coupled.residual)


def _subspace(modes: np.ndarray, deviations: np.ndarray, residual: float) -> Subspace:
    rest = residual / modes.shape[1] + INPUT_NOISE
    return Subspace(modes.astype(np.float32), (deviations**2 + rest).astype(np.float32), rest)
