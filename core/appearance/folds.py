"""Keeping a moving mesh from folding: by the choice of its triangles, then by nudging its keys."""

from collections import defaultdict
from functools import cache

import numpy as np

from ..geometry.triangles import signed_areas, triangulate
from .performance import MAX_VALUE

MIN_AREA = 0.02
"""The share of its mean area that a triangle keeps, so that rounding cannot fold it."""
SLIVER = 0.02
"""Height over longest side below which a triangle is too thin to hold any texture."""
FLAT = 0.15
"""Height over longest side below which dropping a rim triangle leaves no notch to speak of."""
MAX_NUDGE = 0.02
"""Pixels of mean marker error that undoing a rim triangle's folds may cost before it is dropped."""
NUDGES, LONGEST_NUDGE = 30, 1.0
"""Steps to undo a frame's folds, and the most that one moves a key: triangles that conflict ask for leaps."""

Triangle = tuple[int, int, int]


def steady_triangles(mean: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Return (T, 3) triangles on the (N, 2) `mean` that fold as little as may be on (F, N, 2) `shapes`.

    Starting from Delaunay's, edges are flipped where that helps, and folding triangles on the rim go.
    """

    def flat(triangle: Triangle) -> bool:
        return signed_areas(mean, np.array([triangle]))[0] < FLAT * longest_side(triangle) ** 2 / 2

    def longest_side(triangle: Triangle) -> float:
        return np.linalg.norm(mean[list(triangle)] - mean[np.roll(triangle, 1)], axis=1).max()

    @cache
    def folding(triangle: Triangle) -> float:
        """The sum over the frames of how far a corner lies across the opposite side."""
        corners = np.array([triangle])
        area, side = signed_areas(mean, corners)[0], longest_side(triangle)
        if area <= 0:
            return np.inf
        thin = max(SLIVER * side**2 / 2 - area, 0) * len(shapes)
        return float(np.maximum(MIN_AREA * area - signed_areas(shapes, corners), 0).sum() + thin) / side

    triangles: set[Triangle] = {tuple(t) for t in triangulate(mean).tolist()}
    while True:
        across = {(t[i], t[i - 2]): (t, t[i - 1]) for t in triangles for i in range(3)}
        rim = defaultdict(bool, {a: True for a, b in across if (b, a) not in across})
        changes: list[tuple[float, list[Triangle], list[Triangle]]] = []
        for (a, b), (triangle, c) in across.items():
            if not folding(triangle):
                continue
            if (b, a) in across:
                other, d = across[b, a]
                old, new = [triangle, other], [(a, d, c), (d, b, c)]
                if (gain := sum(map(folding, old)) - sum(map(folding, new))) > 1e-9:
                    changes.append((gain, old, new))
            elif not rim[c] and (folding(triangle) > MAX_NUDGE * shapes[..., 0].size or flat(triangle)):
                changes.append((folding(triangle), [triangle], []))
        if not changes:
            return np.array(sorted(triangles))
        _, old, new = max(changes)
        triangles = triangles.difference(old).union(new)


def unfold(values: np.ndarray, mean: np.ndarray, modes: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Return the (F, K) key values nearest to `values`, within their sliders, that fold no triangle."""
    if not len(modes):
        return values
    floor = MIN_AREA * signed_areas(mean, triangles)
    flat = modes.reshape(len(modes), mean.size)
    # Moving a key costs what it moves the points, and a little more for the texture that it changes.
    stiffness = flat @ flat.T + (0.01 * np.median((flat**2).sum(axis=1)) + 1e-9) * np.eye(len(flat))
    give = np.linalg.inv(stiffness)

    def shape_of(row: np.ndarray) -> np.ndarray:
        return mean + (row @ flat).reshape(*row.shape[:-1], -1, 2)

    values = values.copy()
    for frame in np.flatnonzero((signed_areas(shape_of(values), triangles) < floor / 2).any(axis=1)):
        row, held = values[frame], np.zeros(len(triangles), bool)
        for _ in range(NUDGES):
            areas = signed_areas(shape := shape_of(row), triangles)
            if (areas >= floor / 2).all():
                break
            held = (areas < floor / 2) | (held & (areas < 2 * floor))
            slopes = _area_slopes(shape, modes, triangles[held])
            system = slopes @ give @ slopes.T
            system += (1e-3 * np.diag(system) + 1e-12) * np.eye(len(system))
            step = give @ slopes.T @ np.linalg.solve(system, (floor - areas)[held])
            row += step / max(np.abs(step).max() / LONGEST_NUDGE, 1)
            row.clip(-MAX_VALUE, MAX_VALUE, out=row)
        while (signed_areas(shape_of(row), triangles) < floor / 2).any():
            row *= 0.95
    return values


def _area_slopes(shape: np.ndarray, modes: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Return the (T, K) change of each triangle's area for a unit of each mode."""
    opposite = shape[triangles[:, [2, 0, 1]]] - shape[triangles[:, [1, 2, 0]]]
    return np.einsum("tcd,ktcd->tk", opposite[..., ::-1] * (-0.5, 0.5), modes[:, triangles])
