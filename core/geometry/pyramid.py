"""A grey picture at several sizes."""

import cv2
import numpy as np

from .procrustes import compose, scale_of
from .sampling import view

_DOUBLED = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25]])
"""From the pixels of a view of twice the size to those of the view."""
FINEST_STEP = 0.9
"""Pixels of a level between the samples of an even view, at least; any closer and it would look softer."""


class Pyramid:
    """A grey picture and its halvings. The first `ready` are made at once, the others when needed."""

    def __init__(self, picture: np.ndarray, ready: int = 0) -> None:
        self.picture, self.size = picture, (picture.shape[1], picture.shape[0])
        self._levels = {0: picture}  # by number, so that two threads may make the same one
        self.level(ready)

    def level(self, halvings: int) -> np.ndarray:
        if halvings not in self._levels:
            self._levels[halvings] = cv2.pyrDown(self.level(halvings - 1))
        return self._levels[halvings]

    def reduced(self, pixels: float) -> tuple[np.ndarray, int]:
        """Return the level for samples that are this far apart, and by what factor it is smaller."""
        halvings = max(0, round(float(np.log2(pixels))))
        return self.level(halvings), 2**halvings

    def view(self, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Return a view whose pixel p shows the picture at the similarity `matrix` of p."""
        picture, factor = self.reduced(float(scale_of(matrix)))
        return view(picture, matrix / factor, size)

    def even_view(self, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Return that view equally sharp at every scale, for four times the cost."""
        doubled = compose(matrix, _DOUBLED)
        halvings = int(np.log2(max(float(scale_of(doubled)) / FINEST_STEP, 1)))
        large = view(self.level(halvings), doubled / 2**halvings, (2 * size[0], 2 * size[1]))
        return cv2.resize(large, size, interpolation=cv2.INTER_AREA)

    def margin(self, xy: np.ndarray) -> np.ndarray:
        """Return how many pixels inside the picture (N, 2) places lie; negative outside."""
        return np.minimum(xy + 0.5, np.subtract(self.size, 0.5) - xy).min(axis=1)
