"""Upright views of the subject at a fixed size, and the oriented-gradient channels made from them.

Shapes are held in *model units*: centred, upright, and with the mean shape's radius as 1. A *pose* is
the similarity from model units to a picture's pixels.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.procrustes import compose
from ..geometry.pyramid import Pyramid
from ..geometry.sampling import sample

DIRECTIONS = 8
"""Channels: gradient directions round the full circle."""
CONTRAST_WINDOW = 7
"""View pixels over which contrast is evened out, so that light and shadow look alike."""
RELATIVE_FLOOR, ABSOLUTE_FLOOR = 0.1, 0.3
"""Contrast that is not amplified: a share of the view's average, and grey levels of noise."""
MAX_CANVAS = 2048
"""View pixels a side: far more than any shape needs."""

_TURN = np.arange(256)[:, None] / 256 * DIRECTIONS - np.arange(DIRECTIONS)
_SHARES = np.maximum(0, 1 - np.abs((_TURN + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2)).astype(np.float32)


@dataclass(frozen=True)
class Canvas:
    """A rectangle of model space, divided into pixels."""

    origin: np.ndarray
    """(2,) model units of the first pixel."""
    resolution: float
    """Pixels per model unit."""
    width: int
    height: int

    def __post_init__(self) -> None:
        if not (0 < self.width <= MAX_CANVAS and 0 < self.height <= MAX_CANVAS and self.resolution > 0):
            raise ValueError("a canvas of an impossible size")

    @classmethod
    def around(cls, shapes: np.ndarray, resolution: float, margin: float) -> "Canvas":
        """Return the canvas that holds (..., 2) points with `margin` model units to spare."""
        points = shapes.reshape(-1, 2)
        width, height = np.ceil((np.ptp(points, axis=0) + 2 * margin) * resolution / 4).astype(int) * 4
        return cls(points.min(axis=0) - margin, resolution, int(width), int(height))

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def pixels(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) * self.resolution

    def units(self, pixels: np.ndarray) -> np.ndarray:
        return pixels / self.resolution + self.origin

    def view(self, picture: Pyramid, pose: np.ndarray) -> np.ndarray:
        """Return the grey view of a subject that has this pose in the picture."""
        matrix = np.column_stack([np.eye(2) / self.resolution, self.origin])
        return picture.even_view(compose(pose, matrix), self.size)


def channels(grey: np.ndarray, blur: float = 0.0) -> np.ndarray:
    """Return the (H/2, W/2, DIRECTIONS) strength of edges in each direction, whatever the contrast.

    `blur` is extra smoothing, in pixels of the result.
    """
    across, down = (cv2.Sobel(grey, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    strength, angle = cv2.cartToPolar(across, down)
    floor = RELATIVE_FLOOR * cv2.mean(strength)[0] + ABSOLUTE_FLOOR
    strength /= cv2.blur(strength, (CONTRAST_WINDOW, CONTRAST_WINDOW)) + np.float32(floor)
    result = _SHARES.take(cv2.convertScaleAbs(angle, alpha=128 / np.pi), axis=0)
    result *= cv2.merge([strength] * DIRECTIONS)  # twice as quick as broadcasting
    result = cv2.pyrDown(result)
    return np.sqrt(cv2.GaussianBlur(result, (0, 0), blur) if blur else result)


def read_channels(maps: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Return (A, B * DIRECTIONS) values of `channels` at (A, B, 2) pixels of the view."""
    return sample(maps, pixels * 0.5).reshape(len(pixels), -1)


def outside_hull(shape: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return roughly how far (..., 2) places lie outside the convex hull of a shape; negative inside."""
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    normals = np.array([np.cos(angles), np.sin(angles)], np.float32)
    return (places @ normals - (shape @ normals).max(axis=0).astype(np.float32)).max(axis=-1)
