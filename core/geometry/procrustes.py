"""Similarity transforms, as (2, 3) matrices in OpenCV's form, and Procrustes analysis."""

import numpy as np


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply (..., 2, 3) matrices to (..., N, 2) points."""
    return points @ np.swapaxes(matrix[..., :2], -1, -2) + matrix[..., None, :, 2]


def invert(matrix: np.ndarray) -> np.ndarray:
    """Return the inverses of (..., 2, 3) matrices."""
    linear = np.linalg.inv(matrix[..., :2])
    return np.concatenate([linear, -linear @ matrix[..., 2:]], axis=-1)


def compose(second: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Return the (..., 2, 3) matrices that apply `first` and then `second`."""
    result = second[..., :2] @ first
    result[..., 2] += second[..., 2]
    return result


def scale_of(matrix: np.ndarray) -> np.ndarray:
    """Return how much (..., 2, 3) similarities enlarge."""
    return np.hypot(matrix[..., 0, 0], matrix[..., 1, 0])


def similarity(factor: np.ndarray | complex, shift: np.ndarray | complex = 0) -> np.ndarray:
    """Return the (..., 2, 3) matrices of z -> factor * z + shift, where a point is z = x + iy."""
    entries = (factor.real, -factor.imag, shift.real, factor.imag, factor.real, shift.imag)
    return np.stack(entries, axis=-1).reshape(*np.shape(factor), 2, 3)


def fit_turn(
    a: np.ndarray, b: np.ndarray, weights: np.ndarray | None = None, *, firmness: float = 1e-18
) -> tuple[np.ndarray, np.ndarray]:
    """Return the factors z and shifts s of the least-squares fits b = z a + s to (..., N) complex places.

    `firmness` is a squared length: where `a` spreads less than this, z tends to 1.
    """
    w = np.ones(a.shape[-1]) if weights is None else weights
    w = w / w.sum(axis=-1, keepdims=True)
    mean_a, mean_b = (w * a).sum(axis=-1), (w * b).sum(axis=-1)
    a, b = a - mean_a[..., None], b - mean_b[..., None]
    z = ((w * a.conj() * b).sum(axis=-1) + firmness) / ((w * np.abs(a) ** 2).sum(axis=-1) + firmness)
    return z, mean_b - z * mean_a


def fit_similarity(source: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return the least-squares similarities (..., 2, 3) from `source` to `target`, both (..., N, 2).

    `weights` is (..., N). Where the weighted source is a single point, the result is a shift.
    """
    a, b = (points[..., 0] + 1j * points[..., 1] for points in (source, target))
    return similarity(*fit_turn(a, b, weights))


def radius_of(shape: np.ndarray) -> float:
    """Return the root-mean-square distance of (N, 2) points from their centre."""
    offsets = shape - shape.sum(axis=0) / len(shape)  # numpy's `var` takes four times as long
    return float(np.sqrt(np.vdot(offsets, offsets) / len(shape)))


def align_shapes(
    shapes: np.ndarray, weights: np.ndarray | None = None, *, iterations: int = 5
) -> tuple[np.ndarray, np.ndarray]:
    """Generalised Procrustes analysis of (M, N, 2) shapes, with optional (N,) or (M, N) weights.

    Returns the mean shape (N, 2), centred on the origin with the shapes' average size and roll, and
    the poses (M, 2, 3) that carry it onto each shape. `transform(invert(poses), shapes)` aligns them.
    """
    mean = shapes[0]
    for _ in range(iterations):
        mean = transform(invert(fit_similarity(mean, shapes, weights)), shapes).mean(axis=0)
    mean = mean - mean.mean(axis=0)
    poses = fit_similarity(mean, shapes, weights)
    roll = np.angle(np.sum(poses[:, 0, 0] + 1j * poses[:, 1, 0]))
    cos, sin = scale_of(poses).mean() * np.array([np.cos(roll), np.sin(roll)])
    mean = mean @ np.array([[cos, sin], [-sin, cos]])
    return mean, fit_similarity(mean, shapes, weights)
