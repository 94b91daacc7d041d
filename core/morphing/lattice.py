"""A regular mesh over the frame, and the smooth warp that moving its nodes makes."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..geometry.sampling import sample


@dataclass(frozen=True)
class Lattice:
    """Evenly spaced nodes whose outer rows and columns lie on the edges of the frame.

    A field is a float32 array (rows, columns, ...) with a value at each node, bilinear between them.
    """

    size: tuple[int, int]
    """Width and height of the frame, in pixels."""
    cells: tuple[int, int]
    """Cells across and down."""

    @classmethod
    def over(cls, size: tuple[int, int], cells: float) -> "Lattice":
        """Return a lattice of about this many square cells, none smaller than a pixel."""
        side = max(1.0, np.sqrt(size[0] * size[1] / cells))
        return cls(size, (max(2, round(size[0] / side)), max(2, round(size[1] / side))))

    @cached_property
    def spacing(self) -> np.ndarray:
        """(2,) pixels between nodes, across and down."""
        return np.divide(self.size, self.cells).astype(np.float32)

    @cached_property
    def nodes(self) -> np.ndarray:
        """(rows, columns, 2) the place of each node."""
        axes = (
            np.linspace(-0.5, side - 0.5, n + 1, dtype=np.float32) for side, n in zip(self.size, self.cells)
        )
        return np.stack(np.meshgrid(*axes), axis=-1)

    def shares(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the bilinear weights of (N, 2) points on the columns (N, columns) and rows (N, rows)."""
        at = ((points + 0.5) / self.spacing).clip(0, self.cells).astype(np.float32)
        across, down = (np.arange(n + 1, dtype=np.float32) for n in self.cells)
        return np.maximum(1 - np.abs(at[:, :1] - across), 0), np.maximum(1 - np.abs(at[:, 1:] - down), 0)

    def at(self, field: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Return a (rows, columns, C) field at (N, 2) points. Past the frame, its edge continues."""
        at = ((points + 0.5) / self.spacing).clip(0, self.cells)
        corner = np.minimum(at.astype(int), np.subtract(self.cells, 1))
        (x, y), (right, down) = corner.T, (at - corner).T[..., None]
        top = field[y, x] * (1 - right) + field[y, x + 1] * right
        return top * (1 - down) + (field[y + 1, x] * (1 - right) + field[y + 1, x + 1] * right) * down

    def near(self, field: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Like `at` for (H, W, 2) places: much quicker, and exact to a 32nd of a cell."""
        return sample(field, _in_steps(places, self.spacing, 0))

    def seen(self, picture: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Return a picture of the frame, of any size, at (H, W, 2) places."""
        return sample(picture, _in_steps(places, np.divide(self.size, picture.shape[1::-1]), -0.5))

    def resampled(self, field: np.ndarray) -> np.ndarray:
        """Return a (rows, columns, C) field of any other lattice over the same frame on this one."""
        across, down = (_stretch(old, new + 1) for old, new in zip(field.shape[1::-1], self.cells))
        return np.stack(
            [down @ np.ascontiguousarray(plane) @ across.T for plane in field.transpose(2, 0, 1)], axis=-1
        )

    def carried(self, field: np.ndarray, motion: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """Return a field's (len(ys), len(xs), C) values on a grid, once `motion` has moved the nodes.

        This inverts the warp in two passes, along rows and then along columns (Catmull and Smith, 1980),
        so it needs no iteration. `motion` must not fold. Past the moved mesh, its edge continues.
        A single channel comes back without its axis.
        """
        moved = self.nodes + motion
        down, *planes = _along_rows(xs, moved[..., 0], [moved[..., 1], *field.transpose(2, 0, 1)])
        return cv2.transpose(cv2.merge(_along_rows(ys, down.T, [plane.T for plane in planes])))


def _in_steps(places: np.ndarray, step: np.ndarray, edge: float) -> np.ndarray:
    """Return (H, W, 2) places in steps across and down, counted from `edge` at the frame's corner."""
    # Numpy is ten times as slow on so short a last axis.
    return cv2.transform(places, np.column_stack([np.diag(1 / step), 0.5 / step + edge]))


def _stretch(old: int, new: int) -> np.ndarray:
    """Return the (new, old) matrix that interpolates linearly and keeps both ends."""
    distance = np.abs(np.linspace(0, old - 1, new)[:, None] - np.arange(old))
    return np.maximum(1 - distance, 0).astype(np.float32)


def _along_rows(wanted: np.ndarray, places: np.ndarray, planes: list[np.ndarray]) -> list[np.ndarray]:
    """Interpolate each row of the planes, known at that row's increasing `places`, at `wanted`."""
    # Laid end to end, all the rows take one search.
    starts = np.arange(len(places))[:, None] * (float(np.ptp(places)) + 1)
    at = wanted.clip(places[:, :1], places[:, -1:]) + starts
    position = np.interp(at, (places + starts).ravel(), np.arange(places.size))
    before = np.minimum(position.astype(np.intp), places.size - 2)
    share = (position - before).astype(np.float32)
    flat = (plane.ravel() for plane in planes)
    return [(low := values.take(before)) + share * (values[1:].take(before) - low) for values in flat]
