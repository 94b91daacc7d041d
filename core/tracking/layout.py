"""The subject at rest: its size, the helper points that fill it, and how it may bend."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.procrustes import compose, invert, radius_of, transform
from ..geometry.sampling import view
from ..geometry.spline import squared_distances
from ..points import spread_rows
from . import tuning
from .matrices import EYE
from .saliency import spread_out

MARGIN = 24
"""Units round the points that a view of the subject includes."""


@dataclass(frozen=True)
class Layout:
    """N nodes, in units of the subject: the points that were asked for, and then helper points."""

    rest: np.ndarray
    """(N, 2)"""
    pose: np.ndarray
    """(2, 3) from units to the pixels of the first key frame."""
    steps: np.ndarray
    """Units between the samples of a patch, on each level."""
    basis: np.ndarray
    """(2N, M) smooth deformations, each one standard deviation large."""
    gradient: np.ndarray
    """(2N, N) from values at the nodes to their smoothed slope at each node."""
    neighbours: np.ndarray
    """(N, N) from values at the nodes to their mean round each node."""

    rim: np.ndarray
    """(N,) 1 at the subject's edge, where an occluder arrives, falling to 0 inside."""

    def strain(self, shape: np.ndarray) -> np.ndarray:
        """Return (N, 2, 2) how the surroundings of each node are stretched in `shape`."""
        slope = (self.gradient @ (shape - self.rest)).reshape(-1, 2, 2).swapaxes(1, 2)
        size = np.sqrt((slope**2).sum(axis=(1, 2), keepdims=True))
        return EYE + slope * tuning.MAX_STRAIN / np.maximum(size, tuning.MAX_STRAIN)


def window_round(shape: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
    """Return the matrix from the pixels of a view round `shape` to units, and the view's size."""
    corner = np.floor(shape.min(axis=0)) - MARGIN
    width, height = np.ceil(shape.max(axis=0) + MARGIN - corner).astype(int).tolist()
    return np.column_stack([EYE, corner]), (width, height)


def lay_out(picture: np.ndarray, points: np.ndarray) -> Layout:
    """Return the layout of the subject that (N, 2) `points` mark on a grey picture."""
    unit = _unit(points, min(picture.shape))
    pose = np.column_stack([unit * EYE, points.mean(axis=0)])
    rest = transform(invert(pose), points)
    rest = np.vstack([rest, _helpers(picture, pose, rest)])
    distances = squared_distances(rest, rest)
    near = np.exp(-distances / (2 * tuning.HELPER_SPACING**2))
    return Layout(
        rest,
        pose,
        _steps(unit),
        _smooth_basis(rest, distances),
        _gradient(rest, distances),
        near / near.sum(axis=1, keepdims=True),
        _rim(rest),
    )


def _unit(points: np.ndarray, side: int) -> float:
    """Pixels a unit. Few points say little about the subject's size, so the picture's size counts too."""
    least = side / 400 / np.sqrt(len(points))
    most = side / 400 * min(4, np.sqrt(len(points)))
    return float(max(np.clip(radius_of(points) / tuning.RADIUS, least, most), tuning.MIN_UNIT))


def _steps(unit: float) -> np.ndarray:
    """A small subject has no fine level, and a large one a second, which keeps it sub-pixel."""
    *steps, fine = tuning.STEPS
    if fine * unit > tuning.SECOND_FINE:
        return np.array([*steps, fine, min(fine / 2, tuning.MAX_FINE_STEP / unit)])
    return np.array([*steps, fine] if fine * unit >= tuning.MIN_FINE_STEP else steps)


def _rim(rest: np.ndarray) -> np.ndarray:
    hull = cv2.convexHull(rest.astype(np.float32))
    depth = np.array([cv2.pointPolygonTest(hull, place, True) for place in rest.tolist()])
    return np.clip(2 - depth / tuning.RIM, 0, 1)


def _helpers(picture: np.ndarray, pose: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Return the best corners that are evenly spread between the points."""
    window, size = window_round(rest)
    grey = view(picture, compose(pose, window), size)
    mask = np.zeros_like(grey)
    cv2.fillConvexPoly(mask, cv2.convexHull(np.rint(rest - window[:, 2]).astype(np.int32)), 1)
    # A lone point gets a ring of helpers, which tell its roll and zoom.
    reach = int(max(3, tuning.HELPER_SPACING - radius_of(rest)))
    mask = cv2.dilate(mask, np.ones((2 * reach + 1, 2 * reach + 1), np.uint8))
    spacing = max(tuning.HELPER_SPACING, np.sqrt(np.count_nonzero(mask) / tuning.MAX_HELPERS / 1.5))
    for x, y in np.rint(rest - window[:, 2]).astype(int).tolist():
        cv2.circle(mask, (x, y), round(0.6 * spacing), 0, -1)
    strength = cv2.cornerMinEigenVal(cv2.GaussianBlur(grey, None, 1), 7)
    rows, columns = 2 * np.array(np.nonzero(mask[::2, ::2]))
    places = (
        np.column_stack([columns, rows])[np.argsort(-strength[rows, columns], kind="stable")] + window[:, 2]
    )
    return places[spread_out(places, np.full(len(places), spacing), tuning.MAX_HELPERS)]


def _smooth_basis(rest: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """A free similarity, some shear, and the leading eigenfunctions of the `BENDING` kernel."""
    radius = max(radius_of(rest), tuning.RADIUS)
    anchors = spread_rows(len(rest), 200)  # Nystrom's approximation
    squares = distances[:, anchors] / (2 * radius**2)
    kernel = np.sum([size**2 * np.exp(-squares / reach**2) for reach, size in tuning.BENDING], axis=0)
    values, vectors = np.linalg.eigh(kernel[anchors] + 1e-9 * np.eye(len(anchors)))
    bending = kernel @ (vectors / np.sqrt(values))[:, -tuning.SMOOTH_MODES :]
    each_axis = np.column_stack([np.full(len(rest), 100.0), 0.1 * rest, bending])
    return np.column_stack([np.kron(each_axis, EYE), rest.ravel(), (rest[:, ::-1] * (-1, 1)).ravel()])


def _gradient(rest: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Weighted linear regression round each node; a node without neighbours borrows from further off."""
    weights = np.exp(-distances / (2 * tuning.STRAIN_REACH**2))
    weights += 0.05 * np.exp(-distances / (2 * (4 * tuning.STRAIN_REACH) ** 2))
    weights /= weights.sum(axis=1, keepdims=True)
    offsets = rest.T - (weights @ rest)[:, :, None]
    weighted = offsets * weights[:, None]
    return (np.linalg.inv(weighted @ offsets.swapaxes(1, 2) + 4 * EYE) @ weighted).reshape(-1, len(rest))
