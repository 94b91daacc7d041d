"""Dense matching of two pictures, from coarse to fine, on the picture halfway between them.

The unknown is the field `half`: the halfway picture shows at p what A shows at p - half(p) and B at
p + half(p) (Liao et al., Automating Image Morphing Using Structural Similarity on a Halfway Domain,
2014). Each Gauss-Newton step weighs the difference of the two descriptions against stretching and bending.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from .features import blur, describe, reduced, seen_halfway, slopes
from .lattice import Lattice
from .leaps import is_far_better, leap
from .outlines import Outline
from .pairs import Pairs

ROUGH_LEVELS = ((24, 4), (40, 4), (64, 4), (96, 4))
FINE_LEVELS = ((144, 3), (200, 2))
"""The side, in cells, of a square lattice of each level's area, and the steps taken on it."""
ENOUGH_POINTS = 8
"""With this many points, the first guess is near enough, and no leap is tried."""
STRETCHING = 0.2
BENDING = 8.0
"""The costs of first and second differences of the field, in cells, against those of descriptions."""
PLANE_WEIGHTS = (1.0, 0.5, 0.5, 1.0, 1.0, 0.6, 0.6, 0.6)
"""The planes of a description that tell which side of an edge is which count less than the others.
Otherwise the outer edge of a pale collar takes the inner edge of a dark one."""
MISMATCH = 0.25
"""The squared difference of descriptions at which a place counts half: it has no counterpart."""
MISMATCH_CONTEXT = 3.0
"""Pixels: the Gaussian over which that difference is taken."""
DAMPING = 0.02
LONGEST_STEP = 0.75
"""Cells. Descriptions are about linear over this distance."""
FIRM, GUIDING = 30.0, 1.0
"""The stiffness of the springs that pull the field to points; a strong edge has about 1."""
EDGE = 3.0
"""The stiffness of the springs that keep the frame's edges on the frame's edges."""
OUTLINE = 0.2
"""The stiffness of the springs between two outlines, which are joined once the insides are matched."""
OUTLINE_CELLS, OUTLINE_STEPS = 96 * 96, 10
INSIDE, RIM = 3.0, 0.004
"""The stiffness of the springs that hold the subject meanwhile, and the depth, as a share of the frame's
side, from which they do."""
SUPPLE = 0.4
"""The share of the usual roughness that closing a gap costs, so that the rim gives way before the inside."""
OUTLINE_REACH = 0.12
"""The gap, as a share of the frame's side, from which two outlines are taken to be of different things."""
OUTLINE_FACING = 0.3
"""The cosine of the widest angle at which two outlines still pull at each other."""
SOLVER_STEPS = 12
SHORTEST_WAVE = 6.0
"""Cells. Bending costs so much that a step has next to nothing of shorter waves, so it leaves them out."""
_STILL = np.zeros((2, 2, 2), np.float32)


@dataclass
class _Quadratic:
    """The cost d'Hd/2 + g'd of moving each node by d, in cells."""

    curvature: np.ndarray
    """(3, rows, columns) H as xx, xy and yy."""
    slope: np.ndarray
    """(2, rows, columns) g."""


def match(
    a: np.ndarray, b: np.ndarray, lattice: Lattice, start: np.ndarray, pairs: Pairs, *, hold_edges: bool
) -> np.ndarray:
    """Return the field `half` on `lattice` for two working copies, bending away from the field `start`."""
    problem = _Problem(a, b, lattice.size, pairs, hold_edges)
    change = problem.descend(start, _STILL, ROUGH_LEVELS)
    if len(pairs) < ENOUGH_POINTS:
        far = leap(a, b, lattice, start)
        rival = problem.descend(far, _STILL, ROUGH_LEVELS[1:])
        if is_far_better(
            a, b, lattice.size, far + lattice.resampled(rival), start + lattice.resampled(change)
        ):
            start, change = far, rival
    start = start + lattice.resampled(problem.outlines_joined(start + lattice.resampled(change)))
    return start + lattice.resampled(problem.descend(start, change, FINE_LEVELS))


@dataclass(frozen=True)
class _Problem:
    a: np.ndarray
    b: np.ndarray
    size: tuple[int, int]
    pairs: Pairs
    hold_edges: bool

    def descend(
        self,
        start: np.ndarray,
        change: np.ndarray,
        levels: Sequence[tuple[int, int]],
    ) -> np.ndarray:
        """Return a better `change` to the field `start`, on the last level's lattice."""
        for side, steps in levels:
            level = Lattice.over(self.size, min(side**2, self.a.shape[0] * self.a.shape[1] / 2))
            pixels = Lattice(level.size, (2 * level.cells[0], 2 * level.cells[1]))
            pictures = reduced(self.a, pixels.cells), reduced(self.b, pixels.cells)
            base, change = level.resampled(start), level.resampled(change)
            for _ in range(steps):
                half = base + change
                cost = _difference(*pictures, pixels, pixels.resampled(half))
                change += self._step(cost, level, half, change)
        return change

    def outlines_joined(self, start: np.ndarray) -> np.ndarray:
        """Return the change to a field that makes two subjects' outlines meet, and leaves their insides."""
        a, b = Outline.of(self.a), Outline.of(self.b)
        if not (trust := min(a.trust, b.trust)):
            return _STILL
        level = Lattice.over(self.size, OUTLINE_CELLS)
        base, change = level.resampled(start), np.zeros_like(level.nodes)
        first, second = seen_halfway(a.distance, b.distance, level, base)
        hold = INSIDE * (-np.maximum(first, second)[..., 0] / RIM - 1).clip(0, 1)
        for _ in range(OUTLINE_STEPS):
            cost = _gaps(a, b, level, base + change, OUTLINE * trust)
            cost.curvature[::2] += hold
            cost.slope += hold * (change / level.spacing).transpose(2, 0, 1)
            change += self._step(cost, level, base + change, change, SUPPLE)
        return change

    def _step(
        self, cost: _Quadratic, level: Lattice, half: np.ndarray, change: np.ndarray, stiffness: float = 1
    ) -> np.ndarray:
        _add_points(cost, level, half, self.pairs)
        if self.hold_edges:
            _add_edges(cost, half / level.spacing)
        step = _solve(cost, np.ascontiguousarray((change / level.spacing).transpose(2, 0, 1)), stiffness)
        return step.clip(-LONGEST_STEP, LONGEST_STEP).transpose(1, 2, 0) * level.spacing


def _difference(a: np.ndarray, b: np.ndarray, pixels: Lattice, half: np.ndarray) -> _Quadratic:
    """Linearise the robust difference of the warped pictures, and gather it on every second node."""
    warped = seen_halfway(a, b, pixels, half)
    sums = np.zeros((6, *half.shape[:2]), np.float32)
    for share, first, second in zip(PLANE_WEIGHTS, *map(describe, warped)):
        x, y = slopes(cv2.addWeighted(first, share, second, share, 0))
        residual = cv2.addWeighted(second, share, first, -share, 0)
        factors = ((x, x), (x, y), (y, y), (x, residual), (y, residual), (residual, residual))
        for total, (left, right) in zip(sums, factors):
            cv2.accumulateProduct(left, right, total)
    weight = 1 / (1 + blur(sums[5], MISMATCH_CONTEXT) / MISMATCH)
    for at in (pixels.nodes - half, pixels.nodes + half):
        weight *= cv2.inRange(at, (-1, -1), pixels.size) > 0
    gathered = np.stack([cv2.pyrDown(total * weight) for total in sums[:5]])
    # A cell is two pixels wide.
    return _Quadratic(4 * gathered[:3], 2 * gathered[3:])


def _add_points(cost: _Quadratic, level: Lattice, half: np.ndarray, pairs: Pairs) -> None:
    across, down = level.shares(pairs.middle)
    miss = (level.at(half, pairs.middle) - pairs.half) / level.spacing
    # A guiding point that the pictures contradict lets go.
    stiffness = np.where(pairs.firm, FIRM, GUIDING / (1 + (miss**2).sum(axis=1)))
    cost.curvature[::2] += (down.T * stiffness.astype(np.float32)) @ across
    for axis in range(2):
        cost.slope[axis] += (down.T * (stiffness * miss[:, axis]).astype(np.float32)) @ across


def _gaps(a: Outline, b: Outline, level: Lattice, half: np.ndarray, pull: float) -> _Quadratic:
    """Linearise the gap between two outlines: the band in which a ghost would lie over the backdrop."""
    side = np.float32(np.sqrt(np.prod(level.cells)))
    (first, ax, ay), (second, bx, by) = map(cv2.split, seen_halfway(a.distance, b.distance, level, half))
    first, second = first * side, second * side
    gap = second - first
    band = np.maximum(np.exp(-np.minimum(np.minimum(first**2, second**2), 20)), first * second < 0)
    facing = ((ax * bx + ay * by - OUTLINE_FACING) / (1 - OUTLINE_FACING)).clip(0, 1)
    # The pull is even over gaps of more than a cell, and fades out at the limit of reach.
    stiffness = band * facing / (np.sqrt(1 + gap**2) * (1 + (gap / (OUTLINE_REACH * side)) ** 2) ** 2)
    stiffness *= pull
    x, y = ax + bx, ay + by
    return _Quadratic(np.stack([x * x, x * y, y * y]) * stiffness, np.stack([x, y]) * (gap * stiffness))


def _add_edges(cost: _Quadratic, half: np.ndarray) -> None:
    ends = [0, -1]
    cost.curvature[0][:, ends] += EDGE
    cost.slope[0][:, ends] += EDGE * half[:, ends, 0]
    cost.curvature[2][ends] += EDGE
    cost.slope[1][ends] += EDGE * half[ends, :, 1]


@cache
def _cosines(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the long waves of the cosine basis, as unit rows, and their second differences' eigenvalues."""
    frequency = np.pi * np.arange(np.ceil(2 * count / SHORTEST_WAVE)) / count
    basis = np.cos(frequency[:, None] * (np.arange(count) + 0.5))
    basis /= np.linalg.norm(basis, axis=1, keepdims=True)
    return basis.astype(np.float32), (2 - 2 * np.cos(frequency)).astype(np.float32)


def _solve(cost: _Quadratic, change: np.ndarray, stiffness: float) -> np.ndarray:
    """Return the (2, rows, columns) step that minimises `cost` plus the roughness of `change` + step.

    Roughness is diagonal in the cosine basis, which makes it the preconditioner of conjugate gradients.
    """
    (down, down_values), (across, across_values) = map(_cosines, change.shape[1:])
    laplacian = down_values[:, None] + across_values
    roughness = stiffness * (STRETCHING * laplacian + BENDING * laplacian**2)
    diagonal = roughness + DAMPING + cost.curvature[::2].mean()

    def apply(waves: np.ndarray) -> np.ndarray:
        x, y = down.T @ waves @ across
        return (
            down @ (cost.curvature[:2] * x + cost.curvature[1:] * y) @ across.T
            + (roughness + DAMPING) * waves
        )

    residual = -down @ cost.slope @ across.T - roughness * (down @ change @ across.T)
    step, direction, previous = np.zeros_like(residual), np.zeros_like(residual), 1.0
    for _ in range(SOLVER_STEPS):
        eased = residual / diagonal
        if (progress := float(np.vdot(residual, eased))) < 1e-9:
            break
        direction, previous = eased + progress / previous * direction, progress
        pushed = apply(direction)
        length = progress / float(np.vdot(direction, pushed))
        step += length * direction
        residual -= length * pushed
    return down.T @ step @ across
