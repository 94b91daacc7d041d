"""The paths that points take from one key to the next: arcs for what turns, and curves through the keys.

A path is a cubic. Its two `bends` are what is added to the straight way's velocity at the start, and what
is taken from it at the end. Places are complex numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .fields import neighbours

SHARES = np.array([1 / 3, 2 / 3])
"""Where arcs are solved. The cubic through these is within 0.3% of a quarter circle."""
ANCHORING = 1e-3
"""How firmly a node that does not turn holds to its own path, against 1 for a link to a neighbour."""
STILL_TURN = 0.1
"""Radians of turn at which a node holds half as firmly: a limb follows the body that it hangs on."""
SWINGING = (0.3, 0.7)
"""Radians. A part that turns by less than the first only tilts as it travels; from the second, it swings."""
AT_REST = 2.0
"""Pixels: a node that moves less than this is a pivot, and holds firmly however it turns."""
ALONG, ACROSS = (-1.0, 1.0), 1.0
"""The limits of a bend along a node's way and across it, as shares of that way."""
EVENNESS = 1.0
"""The weight of a link against a node's own, in the curves through keys: it evens out errors of matching."""


def bend_weights(share: Any) -> np.ndarray:
    """Return the (..., 2) weights of the two bends in the distance from the straight way."""
    return np.stack([share * (1 - share) ** 2, share**2 * (1 - share)], axis=-1)


def turning(turns: np.ndarray) -> np.ndarray:
    """Return the (N, 2) bends of the end of a unit arm that turns and grows evenly by complex factors."""
    turns = turns[:, None].astype(complex)
    even = (1 + SHARES * (np.abs(turns) - 1)) * np.exp(1j * SHARES * np.angle(turns))
    return (even - 1 - SHARES * (turns - 1)) @ np.linalg.inv(bend_weights(SHARES)).T


def link_matrix(links: np.ndarray, count: int) -> Any:
    """Return the sparse (L, count) matrix that gives each link's second node less its first."""
    from scipy.sparse import csr_array

    rows = np.tile(np.arange(links.shape[1]), 2)
    return csr_array((np.repeat([-1.0, 1.0], links.shape[1]), (rows, links.ravel())), (links.shape[1], count))


@dataclass(frozen=True)
class Web:
    """Nodes that move from one key to the next, and links between those that belong to one part."""

    places: np.ndarray
    """(N,) in the first key."""
    ways: np.ndarray
    """(N,) from there to the second."""
    turns: np.ndarray
    """(N,) the factor by which each node's surroundings turn and grow."""
    trust: np.ndarray
    """(N,) from 0 to 1."""
    links: np.ndarray
    """(2, L) indices of nodes."""
    strengths: np.ndarray
    """(L,) from 0 to 1."""

    @classmethod
    def joined(cls, webs: Sequence["Web"]) -> "Web":
        starts = np.cumsum([0, *(len(web.places) for web in webs)])
        places, ways, turns, trust, strengths = (
            np.concatenate([getattr(web, name) for web in webs])
            for name in ("places", "ways", "turns", "trust", "strengths")
        )
        links = np.hstack([web.links + start for web, start in zip(webs, starts)])
        return cls(places, ways, turns, trust, links, strengths)

    @cached_property
    def arcs(self) -> np.ndarray:
        """(N, 2) bends that keep turning parts at their size (Alexa et al., As-rigid-as-possible, 2000).

        A lone rigid part goes round its pivot; parts that are linked stay joined.
        """
        (i, j), change, angles = self.links, self.turns - 1, np.abs(np.angle(self.turns))
        radii = self.ways / np.where(np.abs(change) < 1e-6, 1e-6, change)
        spirals = turning(self.turns) * (radii * np.interp(angles, SWINGING, (0, 1)))[:, None]
        link_turns = self.turns[j] * np.sqrt(self.turns[i] / self.turns[j])
        trusted = np.minimum(4 * self.trust[self.links].min(axis=0), 1)
        spans = turning(link_turns) * ((self.places[j] - self.places[i]) * trusted)[:, None]
        firmness = 1e-3 + 1 / (1 + (angles / STILL_TURN) ** 4) + np.exp(-((np.abs(self.ways) / AT_REST) ** 2))
        return self._solved(spirals, ANCHORING * self.trust * firmness, spans)

    def bends(self, before: "Neighbour | None", after: "Neighbour | None", *, pace: bool) -> np.ndarray:
        """Return the (N, 2) bends of arcs that pass through their keys without a corner.

        The velocity at a key is that of the parabola through three keys. Along its way a node neither
        overshoots nor backs up, as with Blender's clamped handles. Without `pace`, only directions change.
        """
        sides = [(end, side) for end, side in enumerate((before, after)) if side and len(side.web.places)]
        if not sides or not len(self.places):
            return self.arcs
        changes = []
        for end, side in sides:
            velocity, trust = side.web.velocities(1 - end, self.places + end * self.ways)
            kink = (velocity / side.duration - self._velocity(end)) * (1 - 2 * end) / (1 + side.duration)
            relative = kink * self.ways.conj() / (np.abs(self.ways) ** 2 + 1e-9)
            wanted = self.ways * (
                relative.real.clip(*ALONG) * pace + 1j * relative.imag.clip(-ACROSS, ACROSS)
            )
            changes.append(self._solved(wanted[:, None], self.trust * trust / EVENNESS + 1e-4, 0)[:, 0])
        # At the first and the last key, the parabola of the other end goes on.
        return self.arcs + np.column_stack([changes[0], changes[-1]])

    def velocities(self, end: int, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the arcs' velocity at any places of the first key (0) or the second, and its trust."""
        distance, near = neighbours(self.places + end * self.ways, places, 4)
        weights = (self.trust[near] + 1e-6) / (distance + 1e-3) ** 2
        weights /= weights.sum(axis=1, keepdims=True)
        return (weights * self._velocity(end)[near]).sum(axis=1), (weights * self.trust[near]).sum(axis=1)

    def _velocity(self, end: int) -> np.ndarray:
        return self.ways + (1 - 2 * end) * self.arcs[:, end]

    def _solved(self, values: np.ndarray, anchors: np.ndarray, differences: np.ndarray | float) -> np.ndarray:
        """Return the (N, K) values nearest to these at the anchors and to these differences on the links."""
        from scipy.sparse import diags
        from scipy.sparse.linalg import splu

        if not len(values):
            return values
        across = link_matrix(self.links, len(self.places))
        weighted = across.T @ diags(self.strengths + 1e-9)
        wanted = anchors[:, None] * values + (weighted @ differences if np.ndim(differences) else 0)
        solver = splu((weighted @ across + diags(anchors + 1e-13)).tocsc())
        real, imaginary = (solver.solve(np.ascontiguousarray(part)) for part in (wanted.real, wanted.imag))
        return real + 1j * imaginary


@dataclass(frozen=True)
class Neighbour:
    """The motion before or after another."""

    web: Web
    duration: float
    """Against that of the other."""
