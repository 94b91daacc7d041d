"""The method of Walker, Cootes and Taylor alone: whole pixels, and no notion of a hidden point."""

from collections import deque

import cv2
import numpy as np

from ..errors import InputError
from ..geometry.procrustes import invert, transform
from ..geometry.pyramid import Pyramid
from ..geometry.sampling import pixel_grid, sample, view
from .derivatives import feature_vectors
from .feature_model import FeatureModel, best_candidates
from .hypotheses import best_hypothesis
from .saliency import Features, covariance_of, saliency_stack, select_features
from .shape_prior import ShapePrior
from .sweeps import Estimate, Key

WORKING_SIDE = 320
"""Pixels. A larger subject is reduced to this, since the cost grows with the fourth power of its size."""
SCALES = (1 / 64, 1 / 45, 1 / 32)
"""The sigmas of the saliency stack, as shares of the subject's size."""
RADIUS = 0.1
"""r: how far a feature may move between frames, as a share of the subject's size."""
CANDIDATES = 5
"""m: matches kept for each feature."""
SHAPE_NOISE = 0.008
"""The floor of H: a feature's own motion, as a share of the subject's size."""
SHAPES = 100
"""Recent frames that H is learned from, which keeps the time linear in frames."""


def find_features(picture: np.ndarray, mask: np.ndarray, count: int) -> Features:
    """Section 3.1: return the most salient features of a grey picture within a mask."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    side = max(width, height, 32)
    to_picture, size = _window(np.array([[x, y], [x + width, y + height]]), side, 4 * SCALES[-1] * side)
    pixel = to_picture[0, 0]
    inside = sample(mask.astype(np.uint8), places := transform(to_picture, pixel_grid(size))) > 0
    inside &= ((places >= 0) & (places < mask.shape[::-1])).all(axis=2)
    sigmas = [max(1, scale * side / pixel) for scale in SCALES]
    found = select_features(saliency_stack(view(picture, to_picture, size), inside, sigmas), sigmas, count)
    return Features(transform(to_picture, found.xy), found.sigma * pixel)


def _window(points: np.ndarray, side: float, margin: float) -> tuple[np.ndarray, tuple[int, int]]:
    """Return the matrix from working pixels round the points to the picture's, and their number."""
    pixel = max(1.0, side / WORKING_SIDE)
    corner = np.floor((points.min(axis=0) - margin) / pixel)
    width, height = (np.ceil((points.max(axis=0) + margin) / pixel) - corner + 2).astype(int).tolist()
    return pixel * np.column_stack([np.eye(2), corner]), (width, height)


class Walker:
    """Section 3.2, as `sweeps.Method` describes it. The position is the points themselves."""

    def __init__(self, picture: np.ndarray, key: Key, sigmas: np.ndarray | None = None) -> None:
        """Without `sigmas`, each point takes the scale at which it is most salient."""
        if not key.placed.all():
            raise InputError("The walker method needs one frame on which every point is placed")
        self._side = max(np.ptp(key.xy, axis=0).max(), min(picture.shape) / 4)
        to_picture, size = self._window(key.xy)
        grey, self._pixel = view(picture, to_picture, size), to_picture[0, 0]
        columns, rows = np.rint(transform(invert(to_picture), key.xy)).astype(int).T
        # The points are matched as whole pixels, and keep their fraction of a pixel.
        self._fraction = key.xy - transform(to_picture, np.column_stack([columns, rows]))
        hull = cv2.convexHull(np.column_stack([columns, rows]).astype(np.int32))
        mask = cv2.dilate(cv2.fillConvexPoly(np.zeros_like(grey), hull, 1), np.ones((15, 15), np.uint8)) > 0
        if sigmas is None:
            scales = np.maximum(np.array(SCALES) * self._side / self._pixel, 1)
            self._sigmas = scales[
                saliency_stack(grey, mask, scales.tolist())[:, rows, columns].argmin(axis=0)
            ]
        else:
            self._sigmas = sigmas / self._pixel
        vectors = self._vectors(grey)
        covariances = {sigma: covariance_of(field[mask]) for sigma, field in vectors.items()}
        self._models = [
            FeatureModel(vectors[sigma][row, column], covariances[sigma])
            for sigma, row, column in zip(self._sigmas, rows, columns)
        ]
        self._shapes = deque([key.xy / self._pixel], maxlen=SHAPES)

    def start(self, picture: np.ndarray, key: Key) -> tuple[np.ndarray, Estimate]:
        xy = np.where(key.placed[:, None], key.xy, self._shapes[0] * self._pixel)
        return xy, _estimate(xy, np.zeros(len(xy)))

    def step(self, position: np.ndarray, pyramid: Pyramid, key: Key | None) -> tuple[np.ndarray, Estimate]:
        picture = pyramid.picture
        position = (position - self._fraction).clip(0, np.array(picture.shape[::-1]) - 1)
        to_picture, size = self._window(position)
        vectors = self._vectors(view(picture, to_picture, size))
        fields = [vectors[sigma] for sigma in self._sigmas]
        centres = np.rint(transform(invert(to_picture), position)).astype(int)
        found = [self._candidates(*feature) for feature in zip(self._models, fields, centres)]
        places, costs = (np.array(values) for values in zip(*found))
        prior = ShapePrior.learn(np.array(self._shapes), max(SHAPE_NOISE * self._side / self._pixel, 1) ** 2)
        chosen = np.arange(len(places)), best_hypothesis(places, costs, prior)
        for model, field, (column, row) in zip(self._models, fields, places[chosen].astype(int)):
            model.learn(field[row, column])
        xy = transform(to_picture, places[chosen]) + self._fraction
        if key:
            xy[key.placed] = key.xy[key.placed]
        self._shapes.append(xy / self._pixel)
        return xy, _estimate(xy, costs[chosen])

    def _window(self, xy: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
        return _window(xy, self._side, (RADIUS + 3 * SCALES[-1]) * self._side + 2)

    def _vectors(self, grey: np.ndarray) -> dict[float, np.ndarray]:
        return {sigma: feature_vectors(grey, sigma) for sigma in set(self._sigmas.tolist())}

    def _candidates(
        self, model: FeatureModel, field: np.ndarray, centre: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the m best matches within r of where a feature was."""
        radius = int(RADIUS * self._side / self._pixel)
        x, y = corner = centre - radius
        similarity = model.mismatch(field[y : y + 2 * radius + 1, x : x + 2 * radius + 1])
        similarity[np.linalg.norm(pixel_grid((2 * radius + 1, 2 * radius + 1)) - radius, axis=2) > radius] = (
            np.inf
        )
        places, costs = best_candidates(similarity, CANDIDATES)
        return places + corner, costs


def _estimate(xy: np.ndarray, costs: np.ndarray) -> Estimate:
    """A right match costs about as much as its vector has components, which is five."""
    count = len(xy)
    return Estimate(
        xy, np.ones(count, bool), 1 / (1 + costs / 20), xy, np.zeros((count, 2, 2)), np.ones(count)
    )
