"""Descriptions of pictures that stay alike between different subjects of one kind."""

import cv2
import numpy as np

from .lattice import Lattice

WORKING_AREA = 640 * 640
"""Pixels that a picture is reduced to for matching: a little more than the finest level reads."""
CONTEXT = 4.0
"""Pixels: the Gaussian over which contrast is normalised."""
POOLING = 1.0
"""Pixels: the Gaussian that lets edges match although they are not quite alike."""
FAINT_EDGE = 1.0
"""L* per pixel: slopes below this count as noise."""
FAINT_COLOUR = (2.0, 1.0, 1.0)
"""L*, a* and b*: differences from the surroundings below these count as noise."""
COLOUR_WEIGHTS = (0.5, 1.0, 1.0)
"""Lightness counts less, since the edges are made of it too."""


def shrunk(picture: np.ndarray, area: int) -> np.ndarray:
    """Return a picture with at most about `area` pixels."""
    scale = min(1.0, np.sqrt(area / (picture.shape[0] * picture.shape[1])))
    size = tuple(max(1, round(side * scale)) for side in picture.shape[1::-1])
    # Exact halving is many times as quick as any other ratio.
    while (
        picture.shape[1] >= 2 * size[0]
        and picture.shape[0] >= 2 * size[1]
        and not np.any(np.mod(picture.shape[:2], 2))
    ):
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def working_copy(rgb: np.ndarray) -> np.ndarray:
    """Return a uint8 sRGB picture as float32 L*a*b* of at most `WORKING_AREA`."""
    return cv2.cvtColor(shrunk(rgb, WORKING_AREA) * np.float32(1 / 255), cv2.COLOR_RGB2Lab)


def reduced(lab: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return a working copy at `size`, soft enough to be resampled without aliasing."""
    return blur(cv2.resize(lab, size, interpolation=cv2.INTER_AREA), 0.4)


def seen_halfway(a: np.ndarray, b: np.ndarray, lattice: Lattice, half: np.ndarray) -> list[np.ndarray]:
    """Return what a lattice's nodes show of two pictures of the frame, of any size, under a field `half`."""
    return [lattice.seen(a, lattice.nodes - half), lattice.seen(b, lattice.nodes + half)]


def blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    side = 2 * int(np.ceil(2.5 * sigma)) + 1
    return cv2.GaussianBlur(plane, (side, side), sigma, borderType=cv2.BORDER_REPLICATE)


def _surroundings(plane: np.ndarray) -> np.ndarray:
    """Return a plane blurred by `CONTEXT`, at half size, which takes a third of the time."""
    # Halving and doubling each blur by one pixel.
    small = blur(cv2.pyrDown(plane, borderType=cv2.BORDER_REPLICATE), np.sqrt(CONTEXT**2 - 2) / 2)
    return cv2.pyrUp(small, dstsize=plane.shape[::-1])


def slopes(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the central differences of a plane, across and down."""
    options = {"ksize": 1, "scale": 0.5, "borderType": cv2.BORDER_REPLICATE}
    return cv2.Sobel(plane, -1, 1, 0, **options), cv2.Sobel(plane, -1, 0, 1, **options)


def describe(lab: np.ndarray) -> list[np.ndarray]:
    """Return planes of about unit range that describe each pixel's surroundings."""
    planes = cv2.split(lab)
    colours = map(_contrast, planes, FAINT_COLOUR, COLOUR_WEIGHTS)
    return [blur(plane, POOLING) for plane in (*_edges(planes[0]), *colours)]


def agreement(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return about 1 where two stacked descriptions are alike, and 0 where they differ or either is blank."""
    # The first plane only tells that there is an edge.
    both, first, second = (blur((x[1:] * y[1:]).sum(axis=0), CONTEXT) for x, y in ((a, b), (a, a), (b, b)))
    return np.maximum(both / (np.sqrt(first * second) + 0.05), 0) ** 4


def _edges(lightness: np.ndarray) -> list[np.ndarray]:
    """Return the first three harmonics of the gradient's direction, weighted by its relative strength.

    The even ones do not care which side is brighter, so dark hair matches fair hair.
    """
    x, y = slopes(lightness)
    # Not cv2.magnitude, whose last bits depend on where in memory its input lies.
    energy = x * x + y * y
    strength = cv2.sqrt(energy) + np.float32(1e-6)
    gain = 1 / cv2.sqrt(_surroundings(energy) + FAINT_EDGE**2)
    doubled = gain / strength
    return [strength * gain, x * gain, y * gain, (x * x - y * y) * doubled, 2 * x * y * doubled]


def _contrast(plane: np.ndarray, faint: float, weight: float) -> np.ndarray:
    difference = plane - _surroundings(plane)
    return cv2.divide(difference, cv2.sqrt(_surroundings(difference * difference) + faint**2), scale=weight)
