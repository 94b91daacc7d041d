"""From rough moves of a drawing's nodes to a smooth motion that lays its edges exactly on the other's."""

from dataclasses import replace

import numpy as np
from scipy.sparse import bmat, csr_array, diags
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu

from .edges import Points
from .outlines import Moves, Outline
from .paths import Web, link_matrix

STEPS = 12
"""Rounds of finding the nearest edges and fitting to them."""
HOLD = 1.5
"""How firmly a node holds to the other drawing's edge, against 1 for a short link."""
SLIDE = 0.1
"""The share of that hold which keeps it at its matched place along the edge."""
ON_EDGE = 2.0
"""Cells within which a point counts as lying on an edge."""


def settled(a: Outline, b: Outline, moves: Moves) -> Web:
    """Return A's nodes as an embedded deformation (Sumner et al., 2007) that is fitted to B's edges.

    A node that was not found goes with the nearest one along the lines that was.
    """
    moves, nodes, (i, j) = _adopted(a, moves), a.nodes, a.links
    count, across = len(nodes), link_matrix(a.links, len(nodes))
    spans = nodes.places[j] - nodes.places[i]
    nearness = 1 / (1 + (a.lengths / (1.5 * a.spacing)) ** 4)
    strengths = nearness / (1 + moves.torn(a.links) ** 2) ** 3
    # The unknowns are each node's way, and then its turn less 1.
    rows = bmat([[across, -diags(spans / 2) @ abs(across)], [None, across * a.spacing]])
    holds = np.r_[np.where(moves.found, HOLD, 1e-3), np.full(count, 1e-3 * a.spacing**2)]
    solver = splu((rows.conj().T @ diags(np.tile(strengths, 2)) @ rows + diags(holds)).tocsc())
    ways, turns = moves.ways, moves.turns
    for _ in range(STEPS):
        wanted = ways + SLIDE * (moves.ways - ways)
        wanted += (
            _to_edge(b.all, nodes.places + wanted, nodes.normals * turns, a.spacing / 2)[0] * moves.found
        )
        ways, change = np.split(solver.solve(holds * np.r_[wanted, moves.turns - 1]), 2)
        turns = 1 + change
    return Web(nodes.places, ways, turns, np.where(moves.found, 1.0, 0.25), a.links, strengths)


def _adopted(a: Outline, moves: Moves) -> Moves:
    if not moves.found.any():
        return replace(moves, ways=np.zeros(len(a.nodes), complex), turns=np.ones(len(a.nodes), complex))
    (i, j), places = a.links, a.nodes.places
    # A single normal is a poor guide to the turn of what lies far from it.
    whole = moves.found[i] & moves.found[j] & (moves.torn(a.links) < 1) & (a.lengths < 3 * a.spacing)
    near = a.graph(whole * 1.0)
    turns = moves.turns
    for _ in range(4):
        turns = np.exp(1j * np.angle(turns + near @ turns + near.T @ turns))
    detours = np.maximum(a.lengths - np.abs(places[j] - places[i]), 0)
    graph = a.graph((a.lengths + 3 * detours) ** 2)
    source = dijkstra(graph, False, np.flatnonzero(moves.found), True, min_only=True)[2]
    ways = moves.ways[source] + (turns[source] - 1) * (places - places[source])
    return replace(moves, ways=ways, turns=turns[source])


def _to_edge(
    edge: Points, places: np.ndarray, normals: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the step across to the nearest edge that faces alike, or 0 if none is in reach; and which is."""
    near = edge.nearest(places, normals)[1][:, 0]
    gap, facing = edge.places[near] - places, edge.normals[near]
    close = (np.abs(gap) < reach) & ((facing / normals).real > 0.5)
    return (gap / facing).real * facing * close, close


class EdgeMotion:
    """The motion of every cell of a drawing's edges, blended from the nodes round it."""

    def __init__(self, a: Outline, b: Outline, web: Web) -> None:
        self.web, self.places = web, a.all.places
        distance, near = a.nodes.nearest(self.places, a.all.normals, 6)
        self.node = near[:, 0]
        offsets = self.places[:, None] - web.places[near]
        guesses = web.ways[near] + (web.turns[near] - 1) * offsets
        dissent = np.abs(guesses - guesses[:, :1]) / (0.4 * a.spacing)
        weights = np.exp(-((distance / a.spacing) ** 2) - dissent**2) + 1e-30
        weights /= weights.sum(axis=1, keepdims=True)
        starts, shape = np.arange(len(near) + 1) * near.shape[1], (len(near), len(a.nodes))
        self._blend, self._lever = (
            csr_array((w.ravel(), near.ravel(), starts), shape) for w in (weights, weights * offsets)
        )
        self.ways, self.slopes = self.spread(web.ways, web.turns - 1)
        normals = a.all.normals * (1 + self.slopes)
        rest = _to_edge(b.all, self.places + self.ways, normals, a.spacing / 3)[0] * (
            web.trust[self.node] > 0.5
        )
        self.ways += rest[a.all.nearest(self.places, a.all.normals, 7)[1]].mean(axis=1)
        self.seen = _to_edge(b.all, self.places + self.ways, normals, ON_EDGE)[1]

    def spread(self, values: np.ndarray, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return on the edges a field that is given with its complex slope at each node; and that slope."""
        return self._blend @ values + self._lever @ slopes, self._blend @ slopes
