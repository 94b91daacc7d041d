"""Areas of flat colour that slide as a whole, like paper cut-outs.

Their edges alone mislead: a disc may seem to roll, and an edge changes its looks with what lies behind it.
"""

from dataclasses import replace

import cv2
import numpy as np

from .fields import nearest_cell, read
from .outlines import Moves, Outline

MOST, SMALLEST = 24, 150
"""The most areas that are tried, and the fewest cells of one."""
ONE_COLOUR = 20
"""Grey levels."""
FITTING, RIVALLING = 0.5, 0.85
"""The share of a rim that must land on the rim of its colour; and of what does so without the shift."""
ON_RIM = 0.7
"""Cells."""
REACH = 24
"""Cells from where its edges go within which an area is looked for."""
BESIDE = 2.5
"""Cells from an edge at which its area is read."""


def with_cutouts(a: Outline, b: Outline, moves: Moves) -> Moves:
    """Return the moves, with one shift for the edges of each area that a shift explains."""
    areas, nodes, shape = a.edges.areas, a.nodes, a.edges.shape
    sides = [
        areas.labels[nearest_cell(nodes.places + side * BESIDE * nodes.normals, shape)] for side in (1, -1)
    ]
    ways, claims = moves.ways.copy(), np.zeros(len(nodes))
    blank = np.abs(areas.colours.T - areas.colours[:, areas.paper]).max(axis=1) < ONE_COLOUR
    sizes = np.where(areas.outer | blank, 0, areas.boxes[:, cv2.CC_STAT_AREA])
    for area in np.argsort(-sizes, kind="stable")[: min(MOST, np.count_nonzero(sizes >= SMALLEST))]:
        rim = np.flatnonzero((sides[0] == area) | (sides[1] == area))
        if np.count_nonzero(moves.found[rim]) < 4:
            continue
        colour = areas.colours[:, area]
        here, there = (_depth_in(side.edges.rgb, colour) for side in (a, b))
        rim = rim[np.abs(own := _at(here, nodes.places[rim])) < 2]
        own = own[np.abs(own) < 2]
        if not len(known := moves.ways[rim][moves.found[rim]]):
            continue
        shift = _best_shift(there, nodes.places[rim], own, known)
        misses = _at(there, nodes.places[rim] + shift) - own
        landed = np.abs(misses) < ON_RIM
        # What lands deep inside the colour is the edge of something in front; what lands outside is covered.
        landing = b.edges.areas.labels[nearest_cell(nodes.places[rim] + shift, shape)]
        covered = (misses < 0) & ~b.edges.areas.outer[landing]
        unshifted = np.abs(_at(there, nodes.places[rim] + moves.ways[rim]) - own) < 2 * ON_RIM
        if (
            landed.mean() >= max(FITTING, RIVALLING * np.mean(moves.found[rim] & unshifted))
            and np.mean((misses < -ON_RIM) & ~covered) < 0.05
            and _spans(nodes.normals[rim[landed]])
        ):
            claim = np.where(landed, 2, misses < 0)
            better = rim[claim > claims[rim]]
            ways[better], claims[better] = shift, claim[claim > claims[rim]]
    # The far side of an outline goes with the near side.
    for near, far in (a.links[:, a.one_line], a.links[::-1, a.one_line]):
        taken = (claims[near] > 0) & (claims[far] == 0)
        ways[far[taken]], claims[far[taken]] = ways[near[taken]], 0.5
    return replace(
        moves, ways=ways, turns=np.where(claims > 0, 1, moves.turns), found=moves.found | (claims > 0)
    )


def _depth_in(rgb: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """Return how many cells inside a colour each cell is; negative outside."""
    inside = cv2.inRange(rgb, *(tuple((colour + side * ONE_COLOUR).tolist()) for side in (-1, 1)))
    inward, outward = (
        cv2.distanceTransform(mask, cv2.DIST_L2, 3).clip(0.5, 99) for mask in (inside, ~inside)
    )
    return cv2.blur(inward - outward, (3, 3))


def _at(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    return read(values, np.atleast_2d(places)).reshape(places.shape)


def _best_shift(depth: np.ndarray, rim: np.ndarray, own: np.ndarray, ways: np.ndarray) -> complex:
    """Return the shift, near the rim's usual way, that best gives each of its points its `own` depth."""
    best = complex(np.median(ways.real), np.median(ways.imag))
    for reach, step in ((REACH, 2.0), (2, 0.25)):
        axis = np.arange(-reach, reach + step, step)
        shifts = (axis + 1j * axis[:, None]).ravel()
        misses = _at(depth, rim + best + shifts[:, None]) - own
        landed = np.exp(-((misses / max(step, ON_RIM)) ** 2)).mean(axis=1)
        best += shifts[np.argmax(landed - 1e-3 * np.abs(shifts))]
    return best


def _spans(normals: np.ndarray) -> bool:
    """Return whether edges face enough ways to fix a shift."""
    return bool(np.abs(np.mean(normals**2)) < 0.85)
