"""What a drawing's lines say about each other: scenery stays put, and small loose marks go with the rest."""

import math

import numpy as np

from ..geometry.procrustes import fit_turn
from .edges import Points
from .fields import within
from .outlines import Moves, Outline

SAME_PLACE, SAME_FACING = 0.3, 0.1
"""Cells and radians within which both drawings have the very same edge."""
ISLAND = 0.12
"""The share of the nodes below which a group of lines, such as an eye, is a loose mark."""
STRAYING, STRAY = 0.5, 0.06
"""The most that a node of a loose mark pays for leaving its surroundings, and the share of the picture's
diagonal at which it pays half."""


def staying(a: Outline, b: Outline) -> np.ndarray:
    """Return the nodes of A that B has in the very same place.

    A straight edge that slides along itself also seems to stay, so a run must bend, end or leave the picture.
    """
    nodes, same = a.nodes, _twinned(a.nodes, b)
    fixed = a.all.take(_twinned(a.all, b))
    runs = a.groups(same[a.links].all(axis=0) & (a.lengths < 2.2 * a.spacing))
    anchors = ~within(nodes.places[None], a.edges.shape, -a.spacing)[0]
    for turn in (1j, -1j) if len(fixed) else ():
        anchors |= fixed.nearest(nodes.places, nodes.normals * turn)[0][:, 0] < a.spacing
    return same & np.isin(runs, runs[anchors]) & (np.bincount(runs)[runs] >= 4)


def _twinned(points: Points, other: Outline) -> np.ndarray:
    twins = other.all.take(other.all.nearest(points.places, points.normals)[1][:, 0])
    return (np.abs(twins.places - points.places) < SAME_PLACE) & (
        np.abs(twins.normals - points.normals) < SAME_FACING
    )


def with_scenery(a: Outline, moves: Moves, still: np.ndarray) -> Moves:
    """Return the moves with the `still` nodes at rest, and with them the rest of their lines.

    A line that something passes over would otherwise be dragged along itself.
    """
    normals, (i, j) = a.nodes.normals, a.links
    across = np.abs((moves.ways / normals).real)
    free = (
        still | ~moves.found | ((across < 1.5 + 0.1 * np.abs(moves.ways)) & (np.abs(moves.turns - 1) < 0.3))
    )
    span = a.nodes.places[j] - a.nodes.places[i]
    onward = (
        (np.abs(normals[i] - normals[j]) < 0.25)
        & (np.abs((span / normals[i]).real) < 1.5)
        & (np.abs(span) < 5 * a.spacing)
    )
    lines = a.groups(free[i] & free[j] & onward)
    rests = np.isin(lines, lines[still])
    return Moves(a.nodes, moves.ways * ~rests, np.where(rests, 1, moves.turns), moves.found | rests)


def island_costs(a: Outline, b: Outline, back: Moves) -> np.ndarray:
    """Return what each node of A pays for each target of B, given the moves of B's long lines towards A.

    Without it, one eye is as good a match as the other.
    """
    costs, lead = np.zeros((len(a.nodes), len(b.targets)), np.float32), back.found & ~_islands(b)
    if (loose := _islands(a)).any() and lead.sum() > ISLAND * len(lead):
        end, places = back.nodes.places[lead], a.nodes.places[loose, None]
        start, reach = end + back.ways[lead], STRAY * math.hypot(*a.edges.shape)
        weights = 1 / (np.abs(start - places) ** 2 + reach**2) ** 2
        turn, shift = fit_turn(start, end, weights, firmness=1)
        off = np.abs(b.targets.places - turn[:, None] * places - shift[:, None])
        costs[loose] = STRAYING * (0.7 - 1 / (1 + (off / reach) ** 2))
    return costs


def _islands(outline: Outline) -> np.ndarray:
    i, j = outline.nodes.places[outline.links]
    groups = outline.groups(np.abs(i - j) < 1.3 * outline.spacing)
    return np.bincount(groups)[groups] < ISLAND * len(groups)
