"""Which place in one picture is which in another, everywhere, and the smooth warp between them."""

from dataclasses import dataclass

import numpy as np

from ..geometry.procrustes import fit_similarity, radius_of, transform
from ..geometry.spline import spline_weights
from . import dense
from .constraints import constrain, unfold
from .features import working_copy
from .lattice import Lattice
from .maps import Map, Warp
from .pairs import Pairs
from .search import find_similarity

CELLS = 200 * 200
"""Cells of a correspondence: 7 pixels wide at 1080p, and a mesh that Blender scrubs with ease."""
SPLINE_CELLS = 64 * 64
SPLINE_SMOOTHING = 1e-3
"""The first guess is a spline that misses close points a little, so that it does not ring."""
ENOUGH_SPREAD = 0.03
"""The radius of points, as a share of the frame's side, from which they tell size and turn."""


@dataclass(frozen=True)
class Correspondence:
    """A mesh over the halfway picture. A node shows A at `middle` - `half`, and B at `middle` + `half`."""

    lattice: Lattice
    half: np.ndarray
    """(rows, columns, 2) a field that does not fold."""

    @property
    def middle(self) -> np.ndarray:
        return self.lattice.nodes

    @property
    def faces(self) -> np.ndarray:
        """(cells, 4) the corners of the cells, as indices of the nodes in reading order."""
        index = np.arange(self.half[..., 0].size).reshape(self.half.shape[:2])
        return np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1).reshape(
            -1, 4
        )

    def warp(self, shape: float | np.ndarray, dissolve: float | np.ndarray) -> Warp:
        """Return the frame that has gone a share of the way to B: one share for all, or one for each node."""
        motion = (2 * np.asarray(shape, np.float32)[..., None] - 1) * self.half
        if np.ndim(shape):
            motion = unfold(self.lattice, motion, Pairs(), hold_edges=True)
            a, b = Map.of_places(self.lattice, motion, -self.half, self.half)
        else:
            # Both ways are multiples of one field, which is carried once.
            half = Map.of_field(self.lattice, motion, self.half)
            a, b = half.followed(-2 * float(shape)), half.followed(2 - 2 * float(shape))
        if isinstance(dissolve, np.ndarray):
            return Warp(a, b, Map.of_field(self.lattice, motion, dissolve[..., None]))
        return Warp(a, b, dissolve)

    def carry(self, points: np.ndarray, start: float, end: float) -> np.ndarray:
        """Return where (N, 2) points of the frame with the shape `start` are in that with the shape `end`."""
        middle = points
        for _ in range(100):
            middle = points - (2 * start - 1) * self.lattice.at(self.half, middle)
        return middle + (2 * end - 1) * self.lattice.at(self.half, middle)

    def misses(self, pairs: Pairs) -> np.ndarray:
        """Return how many pixels apart the two places of each point are in the halfway picture."""
        return np.linalg.norm(self.carry(pairs.a, 0, 0.5) - self.carry(pairs.b, 1, 0.5), axis=1)


def correspond(
    a: np.ndarray, b: np.ndarray, pairs: Pairs | None = None, *, hold_edges: bool = True
) -> Correspondence:
    """Match two uint8 sRGB pictures of one size, with the help of any points that are known.

    With `hold_edges`, the frame's edges only slide along themselves; without, the view may pan.
    """
    size = (a.shape[1], a.shape[0])
    return correspond_copies(working_copy(a), working_copy(b), size, pairs or Pairs(), hold_edges=hold_edges)


def correspond_copies(
    a: np.ndarray, b: np.ndarray, size: tuple[int, int], pairs: Pairs, *, hold_edges: bool = True
) -> Correspondence:
    """Like `correspond`, for the working copies of two pictures of `size`."""
    lattice, pairs = Lattice.over(size, CELLS), _usable(pairs, size, hold_edges)
    similarity = fit_similarity(pairs.a, pairs.b) if _tell_pose(pairs, size) else find_similarity(a, b, size)
    half = dense.match(a, b, lattice, _first_guess(lattice, similarity, pairs), pairs, hold_edges=hold_edges)
    return settled(lattice, half, pairs.take(pairs.firm), hold_edges=hold_edges)


def interpolate(size: tuple[int, int], pairs: Pairs, *, hold_edges: bool = True) -> Correspondence:
    """Return the correspondence that points alone give, all of them taken as firm."""
    lattice, pairs = Lattice.over(size, CELLS), _usable(pairs, size, hold_edges)
    similarity = fit_similarity(pairs.a, pairs.b) if _tell_pose(pairs, size) else np.eye(2, 3)
    return settled(lattice, _first_guess(lattice, similarity, pairs), pairs, hold_edges=hold_edges)


def settled(lattice: Lattice, half: np.ndarray, pins: Pairs, *, hold_edges: bool = True) -> Correspondence:
    """Return the correspondence nearest to any field that meets the pins and does not fold."""
    pins = _usable(pins, lattice.size, hold_edges)
    return Correspondence(lattice, constrain(lattice, half, pins, hold_edges=hold_edges))


def _usable(pairs: Pairs, size: tuple[int, int], hold_edges: bool) -> Pairs:
    """Leave out points that would have to cross an edge that holds, or that are out of view halfway."""
    return pairs.take((pairs if hold_edges else Pairs(pairs.middle, pairs.middle)).inside(size))


def _tell_pose(pairs: Pairs, size: tuple[int, int]) -> bool:
    return len(pairs) > 1 and radius_of(pairs.middle) > ENOUGH_SPREAD * np.sqrt(size[0] * size[1])


def _first_guess(lattice: Lattice, similarity: np.ndarray, pairs: Pairs) -> np.ndarray:
    """Return the field of a similarity from A to B, bent by a thin-plate spline to pass near the points."""
    coarse = Lattice.over(lattice.size, SPLINE_CELLS)
    in_a = coarse.nodes[:: coarse.cells[1], :: coarse.cells[0]].reshape(-1, 2).astype(float)
    corners = Pairs(in_a, transform(similarity, in_a))
    affine = np.linalg.lstsq(np.c_[corners.middle, np.ones(4)], corners.half, rcond=1e-6)[0].T
    nodes = coarse.nodes.reshape(-1, 2).astype(float)
    half = transform(affine, nodes)
    if len(pairs):
        # Far from the points, the similarity is a better guess than the spline's own slope.
        anchors = np.r_[pairs.middle, in_a] if len(pairs) > 2 else pairs.middle
        weights = spline_weights(anchors, nodes, smoothing=SPLINE_SMOOTHING)[:, : len(pairs)]
        half += weights @ (pairs.half - transform(affine, pairs.middle))
    return lattice.resampled(half.reshape(coarse.nodes.shape).astype(np.float32))
