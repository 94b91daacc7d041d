"""What the examples' points alone tell: missing points, mirror pairs, feature groups and variety."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.filling import FILL_ROUNDS, fill_rigidly
from ..geometry.procrustes import align_shapes, fit_similarity, invert, radius_of, transform
from ..geometry.spline import squared_distances
from ..points import numbered_names

AFFINE_FREEDOM = 0.1
"""The deviation of stretch, shear and shift that is always allowed."""
PART_REACH = 0.25
"""Model units: the size of a part, such as a brow, that may move as in an example while the rest does not."""
MAX_ASYMMETRY = 0.12
"""Model units between a shape and its mirror image, on average, past which it has no symmetry."""
MAX_PAIR_GAP = 0.6
"""The same, as a share of the distance between neighbouring points: chance alone gives about 1."""
VARIATION_WEIGHT = 4.0
"""How much more the deviation of a distance counts than its mean, when points are grouped."""


@dataclass(frozen=True)
class Freedom:
    """How a subject may differ from its mean shape."""

    whole: float
    """The weight of the examples' own covariance."""
    parts: float
    """The weight of the same with each part on its own."""
    bends: tuple[tuple[float, float], ...]
    """Smooth deformations that no example shows: pairs of size and reach, in model units."""


LOOSE = Freedom(1.0, 0.0, ((0.04, 0.7), (0.015, 0.2), (0.004, 0.01)))
"""Lets a fit reach expressions that were never marked."""
TIGHT = Freedom(0.3, 0.3, ((0.01, 0.7), (0.004, 0.3), (0.001, 0.01)))
"""Keeps points from sliding along their edges, once they are close."""


def nearness(a: np.ndarray, b: np.ndarray, reach: float) -> np.ndarray:
    """Return the (A, B) Gaussian weights between two sets of points."""
    return np.exp(-squared_distances(a, b) / (2 * reach**2))


def normalise(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (M, N, 2) shapes in model units, and their (M, 2, 3) poses."""
    mean, _ = align_shapes(shapes)
    poses = fit_similarity(mean / radius_of(mean), shapes)
    return transform(invert(poses), shapes), poses


def shape_covariance(shapes: np.ndarray, freedom: Freedom = LOOSE) -> np.ndarray:
    """Return the (2N, 2N) covariance of shapes in model units, widened by smooth deformations."""
    mean = shapes.mean(axis=0)
    deviations = (shapes - mean).reshape(len(shapes), -1)
    smooth = sum(size**2 * nearness(mean, mean, reach) for size, reach in freedom.bends)
    smooth = smooth + AFFINE_FREEDOM**2 * (1 + mean @ mean.T) + 1e-6 * np.eye(len(mean))
    weights = freedom.whole + freedom.parts * np.kron(nearness(mean, mean, PART_REACH), np.ones((2, 2)))
    return weights * (deviations.T @ deviations) / len(shapes) + np.kron(smooth, np.eye(2))


def complete(shapes: np.ndarray) -> np.ndarray:
    """Return (M, N, 2) shapes with each NaN point put where the other shapes suggest.

    Examples are too few for `fill_by_example`, so the placer's own smooth prior moves the points instead.
    """
    marked = np.isfinite(shapes).all(axis=2)
    if marked.all():
        return shapes
    filled = fill_rigidly(np.nan_to_num(shapes), marked, numbered_names(shapes.shape[1]))
    for _ in range(FILL_ROUNDS):
        aligned, poses = normalise(filled)
        mean, whole = aligned.mean(axis=0), shape_covariance(aligned)
        for row in np.flatnonzero(~marked.all(axis=1)):
            given, own = np.repeat(marked[row], 2), (aligned[row] - mean).ravel()
            # A shape's own guesses would only confirm themselves.
            covariance = whole[:, given] - np.outer(own, own[given]) / len(shapes)
            guess = mean + (covariance @ np.linalg.solve(covariance[given], own[given])).reshape(-1, 2)
            filled[row, ~marked[row]] = transform(poses[row], guess)[~marked[row]]
    return filled


def mirror_pairs(mean: np.ndarray) -> np.ndarray | None:
    """Return each point's mirror partner (itself on the axis), or None for a shape with no symmetry."""
    angles = np.radians(sorted(range(-180, 180, 6), key=abs))
    images = [mean @ np.array([[-np.cos(a), np.sin(a)], [np.sin(a), np.cos(a)]]) for a in angles]
    image = min(images, key=lambda image: squared_distances(mean, image).min(axis=1).mean().round(4))
    for _ in range(4):
        partner = _pair_off(squared_distances(mean, image))
        # A turned subject is symmetric up to a shear, so the fit is affine.
        source = np.column_stack([image, np.ones(len(mean))])
        image = source @ np.linalg.lstsq(source[partner], mean, rcond=None)[0]
    gap = np.linalg.norm(mean - image[partner], axis=1).mean()
    spacing = np.sqrt(np.sort(squared_distances(mean, mean), axis=1)[:, 1]).mean()
    flipped = np.linalg.det(mean.T @ mean[partner]) < 0
    return partner if flipped and gap < min(MAX_ASYMMETRY, MAX_PAIR_GAP * spacing) else None


def _pair_off(costs: np.ndarray) -> np.ndarray:
    """Return mutual partners with a low total cost: the cheapest pairs first, then exchanges that help."""
    costs = costs + costs.T
    partner = np.full(len(costs), -1)
    for a, b in zip(*np.unravel_index(np.argsort(costs, axis=None, kind="stable"), costs.shape)):
        if partner[a] < 0 and partner[b] < 0:
            partner[a], partner[b] = b, a
    for _ in range(len(costs)):
        paired = np.flatnonzero(partner != np.arange(len(costs)))
        crossed = costs[np.ix_(paired, partner[paired])]
        gain = crossed.diagonal()[:, None] + crossed.diagonal() - crossed - crossed.T
        gain[paired[:, None] == partner[paired]] = 0
        if not gain.size or gain.max() <= 1e-9:
            break
        a, b = paired[list(np.unravel_index(gain.argmax(), gain.shape))]
        c, d = partner[a], partner[b]
        partner[[a, d, b, c]] = d, a, c, b
    return partner


def group_points(shapes: np.ndarray, count: int) -> list[np.ndarray]:
    """Return the points of each feature: K-means on the mean and variance of their distances (section 4)."""
    distances = np.sqrt([squared_distances(shape, shape) for shape in shapes[:: len(shapes) // 100 + 1]])
    rows = np.hstack([distances.mean(axis=0), VARIATION_WEIGHT * distances.std(axis=0)])
    seeds = varied(rows, count)
    labels = squared_distances(rows, rows[seeds]).argmin(axis=1).astype(np.int32)[:, None]
    until = (cv2.TERM_CRITERIA_MAX_ITER, 30, 0)
    rows = rows.astype(np.float32)
    labels = cv2.kmeans(rows, len(seeds), labels, until, 1, cv2.KMEANS_USE_INITIAL_LABELS)[1]
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def shape_changes(xy: np.ndarray) -> np.ndarray:
    """Return how (F, N, 2) shapes differ from the fullest, as (F, 2N) radii; a NaN point counts as 0."""
    marked, known = np.isfinite(xy).all(axis=2), np.nan_to_num(xy)
    fullest = marked.sum(axis=1).argmax()
    shared = marked & marked[fullest]
    aligned = transform(fit_similarity(known, known[fullest], shared + 1e-12), known)
    change = (aligned - known[fullest]) * shared[..., None] / max(radius_of(xy[fullest, marked[fullest]]), 1)
    return change.reshape(len(xy), -1)


def varied(rows: np.ndarray, count: int, taken: Sequence[int] | np.ndarray = ()) -> list[int]:
    """Return up to `count` more of the (M, D) rows, each the least like those before it."""
    chosen: list[int] = []
    gaps = np.full(len(rows), np.inf)
    for index in taken:
        gaps = np.minimum(gaps, ((rows - rows[index]) ** 2).sum(axis=1))
    while len(chosen) < count and gaps.max() > 0:
        typical = np.isinf(gaps[0])
        chosen.append(
            int(((rows - rows.mean(axis=0)) ** 2).sum(axis=1).argmin() if typical else gaps.argmax())
        )
        gaps = np.minimum(gaps, ((rows - rows[chosen[-1]]) ** 2).sum(axis=1))
    return chosen
