"""A rubber sheet over the picture halfway between two keys.

The cell at p shows key A at p - half(p) and key B at p + half(p). One field serves both keys, so that
whatever is matched is seen once.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..morphing.features import slopes
from .fields import cells, length, read, resized
from .matches import Matches

INVERSION_STEPS = 12
DAMPING = 0.75
"""The share of each inversion step that is taken, which keeps it converging through a quarter turn."""
SETTLED = 0.02
"""Cells: a step below this ends the inversion."""


@dataclass(frozen=True)
class Sheet:
    """The field `half`, in cells, as an affine part that goes on past the grid and a rest that does not."""

    affine: np.ndarray
    """(3,) complex: the value at the origin, and the slopes across and down."""
    rest: np.ndarray
    """(rows, columns) complex."""

    @classmethod
    def still(cls, shape: tuple[int, ...]) -> "Sheet":
        return cls(np.zeros(3, complex), np.zeros(shape, np.complex64))

    @classmethod
    def rigid(cls, matches: Matches, shape: tuple[int, ...]) -> "Sheet":
        """Return the sheet of the similarity that fits some matches."""
        turn, shift = matches.similarity()
        slope = (turn - 1) / (turn + 1 if abs(turn + 1) > 0.1 else 0.1)
        return cls(np.array([shift * (1 - slope) / 2, slope, 1j * slope]), np.zeros(shape, np.complex64))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rest.shape

    @cached_property
    def half(self) -> np.ndarray:
        return _affine_at(self.affine, cells(self.shape)) + self.rest

    @cached_property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's place in A and in B."""
        return cells(self.shape) - self.half, cells(self.shape) + self.half

    def half_at(self, places: np.ndarray) -> np.ndarray:
        """Return `half` at a 2D array of places, on the grid or off it."""
        return _affine_at(self.affine, places) + read(self.rest, places)

    def misses(self, matches: Matches) -> np.ndarray:
        """Return the cells of `half` by which the sheet misses each match."""
        return length(self.half_at(matches.middle[None])[0] - matches.half) if len(matches) else np.empty(0)

    def on(self, shape: tuple[int, ...]) -> "Sheet":
        """Return the sheet on another grid over the same picture."""
        if shape == self.shape:
            return self
        across, down = shape[1] / self.shape[1], shape[0] / self.shape[0]
        origin = _affine_at(self.affine, np.array(complex(0.5 / across - 0.5, 0.5 / down - 0.5)))
        affine = np.array([origin, self.affine[1] / across, self.affine[2] / down])
        rest = resized(self.rest, shape)
        return Sheet(*(part.real * across + 1j * down * part.imag for part in (affine, rest)))

    def refitted(self, weights: np.ndarray) -> "Sheet":
        """Return the same field, with the affine part that most of the weighted cells follow."""
        stride = max(1, int(np.sqrt(self.rest.size / 600)))
        places, rest, weights = (
            x[::stride, ::stride].ravel() for x in (cells(self.shape), self.rest, weights)
        )
        basis = np.column_stack([np.ones(len(places)), places.real, places.imag])
        change = np.zeros(3, complex)
        for _ in range(5):
            misses = np.abs(rest - basis @ change)
            median = np.partition(misses, len(misses) // 2)[len(misses) // 2]
            weighted = basis.T * (weights / (1 + (misses / (median + 0.02)) ** 2))
            change = np.linalg.solve(weighted @ basis + np.diag([1e-6, 1, 1]), weighted @ rest)
        return Sheet(self.affine + change, self.rest - _affine_at(change, cells(self.shape)))

    def derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """Return how `half` turns and grows round each cell, and how it shears, as complex numbers."""
        (ux, uy), (vx, vy) = (slopes(np.ascontiguousarray(part)) for part in (self.half.real, self.half.imag))
        return (ux + vy + 1j * (vx - uy)) / 2, (ux - vy + 1j * (vx + uy)) / 2

    def behind(self, share: float, bulge: np.ndarray | float = 0.0) -> np.ndarray:
        """Return the place on the sheet that each cell of a frame shows, a share of the way from A to B.

        `bulge` is how far the sheet's cells are then from their straight paths.
        """
        amount = float(2 * share - 1)
        origin, across, down = amount * self.affine + (0, 1, 1j)
        inverse = np.linalg.pinv([[across.real, down.real], [across.imag, down.imag]])
        unmove = np.array([0, complex(*inverse[:, 0]), complex(*inverse[:, 1])])
        start = _affine_at(unmove, cells(self.shape) - np.complex64(origin))
        places, rest = start.copy(), _affine_at(unmove, amount * self.rest + bulge)
        for _ in range(INVERSION_STEPS):
            step = start - read(rest, places) - places
            if np.abs(step.view(np.float32)).max() < SETTLED:
                return places + step
            places += DAMPING * step
        return places


def _affine_at(affine: np.ndarray, places: np.ndarray) -> np.ndarray:
    origin, across, down = affine.astype(np.complex64)
    return origin + across * places.real + down * places.imag
