"""A drawing of strokes, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

SEGMENT_POINTS = 12
"""Points that stand for one segment of a smooth curve, as Blender draws it."""
CATMULL_ROM, POLY, BEZIER, NURBS = range(4)
"""Blender's curve types."""
UNSET = {"radius": 0.01, "resolution": SEGMENT_POINTS} | dict.fromkeys(
    ("opacity", "fill_opacity", "aspect_ratio", "u_scale", "uv_scale"), 1
)
"""What Blender draws for an attribute that a drawing lacks, where that is not 0."""


@dataclass(frozen=True)
class Drawing:
    """S strokes of P points in all, from back to front. Attributes have Blender's names."""

    offsets: np.ndarray
    """(S + 1,) where each stroke's points start."""
    points: Mapping[str, np.ndarray]
    """(P, K) arrays; "position" is needed, and has three columns."""
    strokes: Mapping[str, np.ndarray] = field(default_factory=dict)
    """(S, K) arrays. "cyclic" closes a stroke, and strokes prefer partners with their "material_index"."""

    @classmethod
    def of(cls, lines: Sequence[np.ndarray], closed: Sequence[bool] | None = None) -> "Drawing":
        """Return the drawing of some (N, 3) lines."""
        strokes = {} if closed is None else {"cyclic": np.array(closed, bool)[:, None]}
        return cls(np.cumsum([0, *map(len, lines)]), {"position": np.concatenate(lines)}, strokes)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def lines(self) -> list[np.ndarray]:
        """Return the (N, 3) points of each stroke."""
        return np.split(self.points["position"], self.offsets[1:-1]) if len(self) else []

    def column(self, name: str) -> np.ndarray:
        """Return the (S,) values of an attribute of the strokes, or zeros."""
        return self.strokes[name][:, 0] if name in self.strokes else np.zeros(len(self), int)

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """Return the drawing as named arrays. Attributes go by number, since their names are free text."""
        values = [*self.points.values(), *self.strokes.values()]
        names = {
            "offsets": self.offsets,
            "points": np.array([*self.points], str),
            "strokes": np.array([*self.strokes], str),
        }
        return {f"{prefix}_{name}": array for name, array in (*names.items(), *enumerate(values))}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str) -> "Drawing":
        points, strokes = (arrays[f"{prefix}_{domain}"].tolist() for domain in ("points", "strokes"))
        values = [arrays[f"{prefix}_{i}"] for i in range(len(points) + len(strokes))]
        return cls(
            arrays[f"{prefix}_offsets"], dict(zip(points, values)), dict(zip(strokes, values[len(points) :]))
        )

    def polygonal(self) -> "Drawing":
        """Return the drawing with its smooth curves as chains of points."""
        if "curve_type" not in self.strokes or (self.column("curve_type") == POLY).all():
            return self
        parts = [self._evaluated(i) for i in range(len(self))]
        before, after, shares, position = (np.concatenate(part) for part in zip(*parts))
        kept = {
            name: values for name, values in self.points.items() if not name.startswith(("handle_", "nurbs_"))
        }
        points = {name: mix(values[before], values[after], shares[:, None]) for name, values in kept.items()}
        strokes = {**self.strokes, "curve_type": np.full_like(self.strokes["curve_type"], POLY)}
        return Drawing(
            np.cumsum([0, *(len(part[0]) for part in parts)]), points | {"position": position}, strokes
        )

    def _evaluated(self, stroke: int) -> tuple[np.ndarray, ...]:
        """Return the control points before and after each new point, its share of the way, and its place."""
        own, position = np.arange(*self.offsets[stroke : stroke + 2]), self.points["position"]
        kind, closed = self.column("curve_type")[stroke], bool(self.column("cyclic")[stroke])
        if kind == POLY or len(own) < 2:
            return own, own, np.zeros(len(own)), position[own]
        segment, t = np.divmod(
            np.arange((len(own) - (not closed)) * SEGMENT_POINTS + (not closed)) / SEGMENT_POINTS, 1
        )
        around = [
            own.take(segment.astype(int) + step, mode="wrap" if closed else "clip") for step in (-1, 0, 1, 2)
        ]
        p0, p1, p2, p3 = (position[index] for index in around)
        if kind == BEZIER and "handle_left" in self.points:
            controls = p1, self.points["handle_right"][around[1]], self.points["handle_left"][around[2]], p2
        elif kind == NURBS:
            controls = (p0 + 4 * p1 + p2) / 6, (2 * p1 + p2) / 3, (p1 + 2 * p2) / 3, (p1 + 4 * p2 + p3) / 6
        else:
            controls = p1, p1 + (p2 - p0) / 6, p2 - (p3 - p1) / 6, p2
        weights = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3
        return around[1], around[2], t, np.einsum("kn,knd->nd", weights, controls)


def mix(first: np.ndarray, second: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    """Return numbers a share of the way from one to the other; of whole numbers and flags, the nearer."""
    if first.dtype.kind == "f":
        return (first + share * (second - first)).astype(first.dtype)
    return np.where(np.asarray(share) <= 0.5, first, second)
