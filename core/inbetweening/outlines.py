"""A drawing's edges as a graph of nodes, and the moves of those nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay, KDTree

from .edges import Edges, Points
from .fields import as_xy, nearest_cell, nearest_of, neighbours

NODES, CLOSEST_NODES = 450, 6.0
"""About how many nodes a tree has, and the fewest cells between them."""
TARGETS = 2.5
"""Places that a node can go to, for each node of the other drawing."""
DIRECTIONS, CHOICES = 16, 6
"""A node is looked for where its parent expects it: among so many places that face one of these ways."""
BESIDE = 18
"""Places that a node is looked for at when it swings round its parent: those within about a link."""
WIDEST_LINE = 7.0
"""Cells."""
FACING_ALIKE = 0.4
"""Radians within which a place faces one of those ways."""


@dataclass(frozen=True)
class Moves:
    """Where each node of a drawing goes."""

    nodes: Points
    ways: np.ndarray
    turns: np.ndarray
    """Complex factors."""
    found: np.ndarray

    def carry(self, places: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return where other points of the edges go, and whether that is known."""
        distance, near = (part[:, 0] for part in self.nodes.nearest(places, normals))
        origin = self.nodes.places[near]
        known = self.found[near] & (distance < 2 * self.nodes.facing)
        return origin + self.ways[near] + self.turns[near] * (places - origin), known

    def torn(self, links: np.ndarray) -> np.ndarray:
        """Return how far from rigid each of (2, L) links is: below 1 where both ends lie on one part."""
        i, j = links
        span = self.nodes.places[j] - self.nodes.places[i]
        turn, normals = (self.turns[i] + self.turns[j]) / 2, self.nodes.normals
        miss = (self.ways[j] - self.ways[i] - (turn - 1) * span) * np.exp(-1j * np.angle(turn * normals[i]))
        # A line that has slid along itself is stretched, not torn.
        onward = (np.abs(normals[i] ** 2 - normals[j] ** 2) < 0.7) & (
            np.abs((span / normals[i]).real) < WIDEST_LINE
        )
        miss = miss.real + 1j * miss.imag * np.where(onward, 0.25, 1)
        return np.hypot(
            np.abs(miss) / (0.4 * self.nodes.facing + 0.35 * np.abs(span)),
            np.abs(self.turns[i] - self.turns[j]) / 1.2,
        )


class Outline:
    """A drawing's edges at three densities: all, as places to go to, and as nodes."""

    def __init__(self, edges: Edges, spacing: float) -> None:
        self.edges, self.spacing = edges, spacing
        self.all = edges.points(spacing)
        self.targets = self.all.thinned(spacing / TARGETS)
        self.nodes = self.all.thinned(spacing)

    @cached_property
    def links(self) -> np.ndarray:
        """(2, L) the pairs of nodes that are near each other, or next to each other across a gap."""
        xy = as_xy(self.nodes.places)
        pairs = [KDTree(xy).query_pairs(2 * self.spacing, output_type="ndarray")]
        chain = np.arange(len(xy))
        pairs.append(
            Delaunay(xy, qhull_options="QJ").simplices[:, [0, 1, 1, 2, 2, 0]]
            if len(xy) > 3
            else np.c_[chain[:-1], chain[1:]]
        )
        return np.unique(np.sort(np.vstack([part.reshape(-1, 2) for part in pairs]), axis=1), axis=0).T

    @cached_property
    def lengths(self) -> np.ndarray:
        """(L,) cells along each link, and more for one that leaves its edge."""
        (i, j), normals = self.links, self.nodes.normals
        span = self.nodes.places[j] - self.nodes.places[i]
        # Along a circle or a line, each end's normal is the other's, mirrored.
        crooked = np.abs(normals[i] * normals[j] + np.exp(2j * np.angle(span)))
        detour = self.spacing * 0.4 * np.minimum(crooked + np.abs(normals[i] - normals[j]) / 2, 2)
        # The two sides of a line are the closest of all, so that they never part.
        return np.where(self.one_line, 0.8 * np.abs(span), np.abs(span) + detour) + 1e-3

    @cached_property
    def one_line(self) -> np.ndarray:
        """(L,) whether a link joins the two sides of a line."""
        (i, j), places, normals = self.links, self.nodes.places, self.nodes.normals
        depth = ((places[i] - places[j]) / normals[i]).real
        return (np.abs(normals[i] + normals[j]) < 0.8) & (depth > -1) & (depth < WIDEST_LINE)

    def graph(self, values: np.ndarray) -> coo_array:
        """Return the (N, N) matrix that holds a value for each link."""
        return coo_array((values, self.links.astype(np.int32)), (len(self.nodes),) * 2)

    def groups(self, joining: np.ndarray) -> np.ndarray:
        """Return a label for each node, shared by those that the chosen links join."""
        graph = coo_array((np.ones(joining.sum()), self.links[:, joining]), (len(self.nodes),) * 2)
        return connected_components(graph, directed=False)[1]

    @cached_property
    def _lookup(self) -> tuple[np.ndarray, np.ndarray]:
        """The nearest target by direction and coarse cell, and the `CHOICES` round each target."""
        targets, cell = self.targets, self.spacing / TARGETS
        shape = tuple(int(side / cell) + 1 for side in self.edges.shape)
        nearest = np.zeros((DIRECTIONS, *shape), np.intp)
        for direction in range(DIRECTIONS):
            off = np.abs(np.angle(targets.normals * np.exp(-2j * np.pi * direction / DIRECTIONS)))
            chosen = np.flatnonzero(off <= max(FACING_ALIKE, off.min()))
            index = np.full(shape, -1)
            index[nearest_cell(targets.places[chosen] / cell, shape)] = chosen
            nearest[direction] = index.take(nearest_of(index >= 0)[1])
        return nearest, targets.nearest(targets.places, targets.normals, CHOICES)[1].T.copy()

    @cached_property
    def beside(self) -> np.ndarray:
        """(BESIDE, M) the targets nearest to each, whichever way they face."""
        return neighbours(self.targets.places, self.targets.places, BESIDE)[1].T.copy()

    def choices(self, places: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """Return the (CHOICES, M) targets round each of M places that face about these ways."""
        nearest, around = self._lookup
        directions = np.rint(angles * (DIRECTIONS / 2 / np.pi)).astype(np.intp) % DIRECTIONS
        rows, columns = nearest_cell(places * (TARGETS / self.spacing), nearest.shape[1:])
        return around.take(nearest[directions, rows, columns], axis=1)


def outlines(a: Edges, b: Edges) -> tuple[Outline, Outline]:
    spacing = max(CLOSEST_NODES, max(np.count_nonzero(edges.mask) for edges in (a, b)) / NODES)
    return Outline(a, spacing), Outline(b, spacing)
