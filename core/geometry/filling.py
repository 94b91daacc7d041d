"""Where the points are that some shapes lack. `xy` is (F, N, 2) and finite; `known` is (F, N)."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..pca import fit_pca
from .procrustes import align_shapes, fit_similarity, invert, radius_of, transform

MARKER_NOISE = 0.005
"""The error of a marker as a share of the subject's radius: how far a learnt correlation is trusted."""
FILL_ROUNDS, FILL_MODES = 3, 8
"""Each fill starts from the one before, and moves the points with this many modes."""
FILL_SHRINKAGE = 0.02
"""The share of a mode's variance that a point must have been seen through for the mode to move it."""


def _pose_basis(shape: np.ndarray) -> np.ndarray:
    """Return the (4, 2N) orthonormal motions of a centred shape that scale, roll and shift it."""
    motions = [shape, shape[:, ::-1] * (-1, 1), 0 * shape + (1, 0), 0 * shape + (0, 1)]
    basis = np.reshape(motions, (4, -1))
    return basis / np.linalg.norm(basis, axis=1, keepdims=True)


def fill_rigidly(xy: np.ndarray, known: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Put each missing point at its mean place, which spreads from the fullest frame to all tracks."""
    fullest = known.sum(axis=1).argmax()
    mean, placed, settled = xy[fullest].copy(), known[fullest], 0
    while settled < 2:
        rows = (known & placed).sum(axis=1) >= 2
        poses = fit_similarity(xy[rows], mean, (known & placed)[rows])
        counts = known[rows].sum(axis=0)
        mean = (transform(poses, xy[rows]) * known[rows, :, None]).sum(axis=0) / counts.clip(1)[:, None]
        settled += np.array_equal(placed, counts > 0)
        placed = counts > 0
    if not placed.all():
        name = names[placed.argmin()]
        raise InputError(f"{name} is never visible together with the other tracks; leave it out")
    return np.where(known[..., None], xy, transform(fit_similarity(mean, xy, known), mean))


def fill_by_example(xy: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Improve on `fill_rigidly` with how the points move together. It takes dozens of frames to gain."""
    for fill in (_fill_by_regression, _fill_by_correlation):
        for _ in range(FILL_ROUNDS):
            xy = fill(xy, known)
    return xy


def _fill_by_regression(xy: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Move each missing point with the main modes, as it does on the frames that show it.

    A point that hides whenever the head turns away would otherwise only confirm its own first guess.
    """
    trust = known.mean(axis=0) ** 8
    mean, poses = align_shapes(xy, trust, iterations=2)
    offsets = transform(invert(poses), xy) - mean
    trusted = (offsets * trust[:, None]).reshape(len(xy), -1)
    pca = fit_pca(trusted, count=FILL_MODES)
    causes = np.column_stack([pca.project(trusted) / pca.deviations, np.ones(len(xy))])
    for point in np.flatnonzero(~known.all(axis=0)):
        seen = causes[known[:, point]]
        ridge = np.diag(np.r_[np.full(len(pca.modes), 1 + FILL_SHRINKAGE * len(seen)), 0])
        offsets[:, point] = causes @ np.linalg.solve(
            seen.T @ seen + ridge, seen.T @ offsets[known[:, point], point]
        )
    return np.where(known[..., None], xy, transform(poses, mean + offsets))


def _fill_by_correlation(xy: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Move the missing points to their expectation under a Gaussian model of the shapes."""
    mean, poses = align_shapes(xy, iterations=2)
    offsets = (transform(invert(poses), xy) - mean).reshape(len(xy), -1)
    radius, free = radius_of(mean), _pose_basis(mean)
    covariance = offsets.T @ offsets / len(xy) + radius**2 * free.T @ free
    precision = np.linalg.inv(covariance + (MARKER_NOISE * radius) ** 2 * np.eye(mean.size))
    pull = offsets @ precision
    for row in np.flatnonzero(~known.all(axis=1)):
        missing = np.flatnonzero(np.repeat(~known[row], 2))
        offsets[row, missing] -= np.linalg.solve(precision[np.ix_(missing, missing)], pull[row, missing])
    return np.where(known[..., None], xy, transform(poses, mean + offsets.reshape(xy.shape)))
