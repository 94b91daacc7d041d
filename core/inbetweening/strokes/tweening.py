"""The drawings between key drawings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...errors import InputError, about
from ...progress import Progress, counted, silent
from ..fields import neighbours
from ..paths import Neighbour, Web, bend_weights, turning
from ..spacing import Spacing
from .drawing import UNSET, Drawing, mix
from .shapes import Plane, Shapes

MAX_STROKES = 10_000
NODES = 13
"""Points of each stroke that have a path of their own."""
CORNER = 0.3
"""A point of the sparser stroke is kept as well if the line would otherwise pass it by this far."""
TOUCHING = 8.0
"""The distance within which two strokes that move alike are joined."""
FADING = ("opacity", "fill_opacity")


@dataclass(frozen=True)
class _Stroke:
    """A stroke of the in-betweens."""

    strokes: tuple[int, int]
    """Its index in each key, or -1."""
    along: np.ndarray
    """(N,) how far along it each point is, from 0 to 1."""
    parameters: tuple[np.ndarray, np.ndarray]
    """Each point's parameter in each key."""
    nodes: tuple[np.ndarray, np.ndarray]
    """`NODES` even places along it, in each key."""


class Tween:
    """The motion from one drawing to another. Neither may be empty."""

    def __init__(self, a: Drawing, b: Drawing, plane: Plane | None = None) -> None:
        from .aligning import alignments
        from .pairing import pair_strokes

        _check(a)
        _check(b)
        self._plane = plane or Plane.of([a, b])
        self._shapes = first, second = [Shapes(drawing.polygonal(), self._plane) for drawing in (a, b)]
        pairing = pair_strokes(first, second)
        self.partners: np.ndarray = pairing.partner
        """For each stroke of A, its stroke of B, or -1."""
        self._strokes = [
            self._paired(i, self.partners[i], row) for i, row in alignments(first, second, pairing).items()
        ]
        ends = [np.array([stroke.nodes[end] for stroke in self._strokes]) for end in (0, 1)]
        self._strokes += self._lone(0, np.flatnonzero(self.partners < 0), ends)
        self._strokes += self._lone(1, np.setdiff1d(np.arange(len(b)), self.partners), ends)
        self._index = np.array([stroke.strokes for stroke in self._strokes]).T
        self._owner = np.arange(len(self._strokes)).repeat([len(stroke.along) for stroke in self._strokes])

    def _paired(self, i: int, j: int, aligned: np.ndarray) -> _Stroke:
        """Return the stroke with all the points of the denser partner, and the corners of the other."""
        (a, b), even = self._shapes, np.linspace(0, 1, len(aligned))
        order = np.argsort(aligned, kind="stable")
        knots = (b.knots[j][:-1] - aligned.min()) % 1 + aligned.min() if b.closed[j] else b.knots[j]
        own = [a.knots[i], np.interp(knots, aligned[order], even[order])]
        if b.closed[j]:
            own[1] = np.r_[own[1], 0, 1] if not a.closed[i] else own[1]
        loop, sparse = bool(a.closed[i] and b.closed[j]), int(len(b.knots[j]) <= len(a.knots[i]))

        def places(end: int, along: np.ndarray) -> np.ndarray:
            return b.at(j, np.interp(along, even, aligned)) if end else a.at(i, along)

        dense = np.unique(np.r_[own[1 - sparse], [] if loop else [0, 1]])
        passing = np.interp(own[sparse], dense, places(sparse, dense), period=1 if loop else None)
        along = np.r_[dense, own[sparse][np.abs(passing - places(sparse, own[sparse])) > CORNER]]
        along = np.unique(along % 1 if loop else along)
        if all(np.diff(side.drawing.offsets)[k] == 1 for side, k in ((a, i), (b, j))):
            along = along[:1]
        nodes = np.linspace(0, 1, NODES)
        return _Stroke(
            (i, j), along, (along, np.interp(along, even, aligned)), (places(0, nodes), places(1, nodes))
        )

    def _lone(self, end: int, strokes: np.ndarray, ends: list[np.ndarray]) -> list[_Stroke]:
        """Return strokes that only one key has. They follow the paired strokes near them."""
        from .pairing import carried

        shapes = self._shapes[end]
        here = there = np.array([shapes.at(i, np.linspace(0, 1, NODES)) for i in strokes])
        if len(strokes) and len(ends[0]):
            centres, turns = carried(ends[end], ends[1 - end], here)
            there = centres[:, None] + turns[:, None] * (here - here.mean(axis=1, keepdims=True))
        alongs = [shapes.knots[i][: np.diff(shapes.drawing.offsets[i : i + 2])[0]] for i in strokes]
        return [
            _Stroke((-1, i) if end else (i, -1), along, (along, along), (other, own) if end else (own, other))
            for i, along, own, other in zip(strokes, alongs, here, there)
        ]

    @cached_property
    def web(self) -> Web:
        """`NODES` points of each stroke, linked along it and to strokes that it touches."""
        start, end = (np.array([stroke.nodes[side] for stroke in self._strokes]) for side in (0, 1))
        before, after = np.gradient(start, axis=1), np.gradient(end, axis=1)
        # Each node's turn leans a little on that of its whole stroke.
        turned, squared = (
            (own + 0.2 * own.mean(axis=1, keepdims=True) + 1e-6).ravel()
            for own in (before.conj() * after, np.abs(before) ** 2)
        )
        turns = turned / squared
        index, places, ways = np.arange(start.size).reshape(start.shape), start.ravel(), (end - start).ravel()
        near = neighbours(places, places, 2 * NODES)[1][:, 1:]
        foreign = near // NODES != index.reshape(-1, 1) // NODES
        i = np.flatnonzero(foreign.any(axis=1))
        j = near[i, foreign[i].argmax(axis=1)]
        span = places[j] - places[i]
        miss = np.abs(ways[j] - ways[i] - ((turns[i] + turns[j]) / 2 - 1) * span) / (2 + 0.2 * np.abs(span))
        touching = 1 / (1 + (np.abs(span) / TOUCHING) ** 2) / (1 + miss**2) ** 3
        links = np.hstack(
            [[index[:, :-1].ravel(), index[:, 1:].ravel()], [index[:, 0], index[:, -1]], [i, j]]
        )
        loops = np.abs(start[:, 0] - start[:, -1]) + np.abs(end[:, 0] - end[:, -1]) < 1e-3
        trust = np.where((self._index >= 0).all(axis=0), 1.0, 0.25).repeat(NODES)
        strengths = np.r_[np.ones(index[:, 1:].size), loops, touching]
        return Web(places, ways, np.where(np.abs(turns) < 1e-3, 1, turns), trust, links, strengths)

    @cached_property
    def _levers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For the nodes before and after each point: their index, and their weight."""
        at = np.concatenate([stroke.along for stroke in self._strokes]) * (NODES - 1)
        before = np.minimum(at.astype(int), NODES - 2)
        return [(self._owner * NODES + before + step, np.abs(1 - step - at + before)) for step in (0, 1)]

    @cached_property
    def _ends(self) -> list[dict[str, np.ndarray]]:
        """The attributes of the points in each key. A lone stroke keeps its own, and is moved."""
        found = []
        for end, shapes in enumerate(self._shapes):
            parts = (shapes.between(max(s.strokes[end], 0), s.parameters[end]) for s in self._strokes)
            before, after, share = (np.concatenate(part) for part in zip(*parts))
            found.append(
                {name: mix(v[before], v[after], share[:, None]) for name, v in shapes.drawing.points.items()}
            )
        ends = _completed(found, self._index[:, self._owner] >= 0)
        for end in (0, 1):
            places, lone = self._plane.places(ends[end]["position"]), self._index[end, self._owner] < 0
            start, way, turn = self.web.places, self.web.ways, self.web.turns
            if not end:
                start, way, turn = start + way, -way, 1 / turn
            moves = sum(weight * (way[n] + (turn[n] - 1) * (places - start[n])) for n, weight in self._levers)
            ends[end]["position"] = ends[end]["position"] + self._plane.vectors(np.where(lone, moves, 0))
        return ends

    def drawing(self, share: float, bends: np.ndarray | None) -> Drawing:
        """Return the drawing a share of the way along paths with the `web`'s bends, or straight ones."""
        (first, second), blend, present = self._ends, min(max(share, 0), 1), self._index >= 0
        points = {name: mix(first[name], second[name], blend) for name in first}
        points["position"] = mix(first["position"], second["position"], share)
        if bends is not None:
            bulges, slopes = bends @ bend_weights(share), turning(self.web.turns) @ bend_weights(share)
            places = self._plane.places(first["position"])
            moves = sum(
                weight * (bulges[n] + slopes[n] * (places - self.web.places[n])) for n, weight in self._levers
            )
            points["position"] = points["position"] + self._plane.vectors(np.asarray(moves))
        own = [
            {name: v[index] for name, v in side.drawing.strokes.items()}
            for side, index in zip(self._shapes, self._index)
        ]
        first, second = _completed(own, present)
        strokes = {name: mix(first[name], second[name], blend) for name in first}
        loops = [side.closed[index] for side, index in zip(self._shapes, self._index)]
        lone_loop = strokes.get("cyclic", np.zeros((1, 1)))[:, 0] > 0
        strokes["cyclic"] = np.where(present.all(axis=0), loops[0] & loops[1], lone_loop)[:, None]
        presence = (np.array([1 - blend, blend]) @ present).astype(np.float32)[:, None]
        for name, values, fade in zip(FADING, (points, strokes), (presence[self._owner], presence)):
            values[name] = values.get(name, 1) * fade
        order = self._order(int(share > 0.5))
        point_order = np.argsort(np.argsort(order)[self._owner], kind="stable")
        return Drawing(
            np.cumsum([0, *np.bincount(self._owner)[order]]),
            {name: values[point_order] for name, values in points.items()},
            {name: values[order] for name, values in strokes.items()},
        )

    def _order(self, near: int) -> np.ndarray:
        """Return the strokes as the nearer key stacks them; one that it lacks keeps its own place."""
        ranks, below = self._index[near].astype(float), -1.0
        for stroke in np.argsort(self._index[1 - near], kind="stable"):
            if self._index[1 - near, stroke] >= 0:
                below = ranks[stroke] = ranks[stroke] if ranks[stroke] >= 0 else below + 1e-5
        return np.argsort(ranks, kind="stable")


def _check(drawing: Drawing) -> None:
    if len(drawing) > MAX_STROKES:
        raise InputError(
            f"it has {len(drawing):,} strokes, past the limit of {MAX_STROKES:,}; split the layer"
        )
    if not np.isfinite(drawing.points["position"]).all():
        raise InputError("it has a point with no finite position; delete that stroke")


def _completed(ends: list[dict[str, np.ndarray]], present: np.ndarray) -> list[dict[str, np.ndarray]]:
    """Return both keys' attributes, where what one key lacks is taken from the other.

    A stroke that neither gives an attribute for has Blender's default: 0, but for `UNSET`.
    """
    given = [
        {name: np.where(has[:, None], v, v.dtype.type(UNSET.get(name, 0))) for name, v in end.items()}
        for end, has in zip(ends, present)
    ]
    both = [given[1] | given[0], given[0] | given[1]]
    return [
        {name: np.where(present[end, :, None], v, both[1 - end][name]) for name, v in both[end].items()}
        for end in (0, 1)
    ]


def inbetweens(
    keys: Mapping[int, Drawing],
    frames: Sequence[int],
    spacing: Spacing | None = None,
    progress: Progress = silent,
) -> Iterator[tuple[int, Drawing]]:
    """Yield the drawings of those frames that lie between two keys, which are given by frame.

    Nothing is made between keys that are the same, or beside an empty one: those hold.
    """
    spacing, numbers = spacing or Spacing(), sorted(keys)
    inside = [[frame for frame in frames if start < frame < end] for start, end in pairwise(numbers)]
    moving = [i for i in range(len(inside)) if _differ(keys[numbers[i]], keys[numbers[i + 1]])]
    wanted = [i for i in moving if any(inside[max(i - spacing.curved, 0) : i + spacing.curved + 1])]
    if not wanted:
        return
    for number in numbers:
        with about(f"The drawing on frame {number}"):
            _check(keys[number])
    plane, durations = Plane.of(list(keys.values())), np.diff(numbers)
    tweens = {
        i: Tween(keys[numbers[i]], keys[numbers[i + 1]], plane)
        for i in counted(wanted, "Matching strokes", len(wanted), progress)
    }
    for i, tween in tweens.items():
        sides = (
            Neighbour(tweens[j].web, durations[j] / durations[i]) if j in tweens else None
            for j in (i - 1, i + 1)
        )
        bends = tween.web.bends(*sides, pace=spacing.paced) if spacing.curved and inside[i] else None
        for frame in inside[i]:
            yield frame, tween.drawing(spacing.share((frame - numbers[i]) / durations[i]), bends)


def _differ(a: Drawing, b: Drawing) -> bool:
    first, second = a.arrays(""), b.arrays("")
    same = first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)
    return bool(len(a) and len(b)) and not same
