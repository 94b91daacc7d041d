"""Which edge of one drawing is which in another, however far limbs have swung.

Points along the edges are joined into a tree. Dynamic programming then finds the best place for all of them
at once, such that neighbours keep their distance and angle (pictorial structures: Felzenszwalb and
Huttenlocher, 2005). The two directions take turns, so that no edge is claimed twice.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, dijkstra, minimum_spanning_tree

from ..geometry.spline import squared_distances
from .fields import neighbours
from .matches import Matches
from .outlines import Moves, Outline
from .scenery import island_costs, staying, with_scenery

LOOKS = (0.5, 0.5, 0.7)
"""The most that a node pays for unlike colours on each side, and for unlike surroundings."""
TRAVEL, TURN = 0.7, 0.12
"""What a node pays for crossing the whole picture, and for a squared radian: ties go to the least motion."""
HIDDEN, BREAK = 1.1, 4.0
"""What a node pays for having no place, and a short link for being torn."""
CORNERED = 0.2
"""The share that is taken off that at a corner, which is where one part meets another."""
HINGE = 2.2
"""What a short link pays for being a joint: its ends stay together, but turn as they like."""
STRETCH, BEND = 0.22, 0.4
"""The share of its length, and the radians, by which a link gives way at a cost of a half."""
STAYING = 1.0
"""What a node of the scenery gains for staying."""
CLAIMED = 0.4
"""What a node pays for a place that the other direction has given to something else."""
GUIDING = 3.0
"""What a node beside a guide pays for not going with it."""
LED_BREAK, LED_REACH = 12.0, 30.0
"""What is added to `BREAK` on a guide's lines, so that a foot takes its leg along; and over so many links."""
ROUNDS = 2
"""Of both directions."""


def match_outlines(a: Outline, b: Outline, guides: Matches) -> tuple[Moves, Moves]:
    """Return the moves from A to B and back. A node is found only if the two agree."""
    moving = guides.take(np.abs(guides.b - guides.a) > a.spacing)
    still, led = zip(_led(a, staying(a, b), moving.a), _led(b, staying(b, a), moving.b))
    costs = _costs(a, b, guides, still[0]), _costs(b, a, guides.reversed(), still[1])
    forth = back = None
    for _ in range(ROUNDS):
        forth = _best_moves(a, b, costs[0], led[0], forth, back)
        back = _best_moves(b, a, costs[1], led[1], back, forth)
    assert forth and back
    return with_scenery(a, _agreed(forth, back), still[0]), with_scenery(b, _agreed(back, forth), still[1])


def _led(a: Outline, still: np.ndarray, guides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes that are scenery, and how firmly guides at these places lead the others: 0 to 1.

    A foot does not lead the ground that it touches. But a guide with nothing but `still` nodes round it says
    that those are no scenery: the legs of two strides may have only changed places.
    """
    if not len(guides):
        return still, np.zeros(len(a.nodes))
    near = neighbours(a.nodes.places, guides, 8)[1]
    still = still & (_nearness(a, near[still[near].all(axis=1), 0], np.zeros_like(still)) < 0.5)
    return still, _nearness(a, near[np.arange(len(near)), still[near].argmin(axis=1)], still) * ~still


def _nearness(a: Outline, starts: np.ndarray, barred: np.ndarray) -> np.ndarray:
    """Return how near each node is to any of `starts`, along lines that avoid the `barred` nodes: 0 to 1."""
    # Squared, so that the way across a gap is far longer than that along a line.
    steps = (a.lengths / a.spacing) ** 2 + LED_REACH * barred[a.links].any(axis=0)
    return np.exp(-((dijkstra(a.graph(steps), False, starts, min_only=True) / LED_REACH) ** 2))


def _agreed(moves: Moves, other: Moves) -> Moves:
    nodes = moves.nodes
    returned, known = other.carry(nodes.places + moves.ways, nodes.normals * moves.turns)
    return replace(moves, found=moves.found & known & (np.abs(returned - nodes.places) < 1.5 * nodes.facing))


def _costs(a: Outline, b: Outline, guides: Matches, still: np.ndarray) -> np.ndarray:
    """Return what each node of A pays for each target of B, whatever its neighbours do."""
    looks = zip(LOOKS, a.edges.described(a.nodes, a.spacing), b.edges.described(b.targets, b.spacing))
    costs = sum(most * (1 - 1 / (1 + squared_distances(first, second))) for most, first, second in looks)
    costs += _guided(a, b, guides) if len(guides) else _moving(a, b, a.nodes.places, 1)
    costs[still, b.targets.nearest(a.nodes.places, a.nodes.normals)[1][still, 0]] -= STAYING
    return costs.astype(np.float32)


def _moving(a: Outline, b: Outline, expected: np.ndarray, turn: complex) -> np.ndarray:
    """Return what each node pays for each target's departure from its expected place and turn."""
    travel = np.abs(b.targets.places - expected[:, None]) / math.hypot(*a.edges.shape)
    return TRAVEL * travel + TURN * np.abs(b.targets.normals - turn * a.nodes.normals[:, None]) ** 2


def _guided(a: Outline, b: Outline, guides: Matches) -> np.ndarray:
    """Return what each node pays for each target, if it goes with the guide that is nearest to it."""
    apart = np.abs(a.nodes.places[:, None] - guides.a)
    own, distance = guides.take(apart.argmin(axis=1)), apart.min(axis=1, keepdims=True)
    # Guides that change places may have turned with the whole drawing, or passed each other, as feet do.
    turns = (1, np.exp(1j * np.angle(guides.similarity()[0])))
    costs = np.minimum(*(_moving(a, b, own.b + turn * (a.nodes.places - own.a), turn) for turn in turns))
    # A guide says how far from it a point will be, but not in which direction.
    off = np.abs(np.abs(b.targets.places - own.b[:, None]) - distance)
    near = np.exp(-((distance / (2.5 * a.spacing)) ** 2))
    costs += GUIDING * near * (np.minimum(off / (3 * a.spacing), 1) - 0.5)
    return costs


def _tree(a: Outline, earlier: Moves | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes from the root outwards, and each one's parent. Links that tore before are avoided."""
    lengths = a.lengths
    if earlier:
        whole = earlier.found[a.links].all(axis=0) & (earlier.torn(a.links) < 1)
        lengths = np.where(whole, lengths, lengths + 2 * a.spacing)
    tree = minimum_spanning_tree(a.graph(lengths))
    return breadth_first_order(tree, 0, directed=False)


def _best_moves(
    a: Outline, b: Outline, costs: np.ndarray, led: np.ndarray, earlier: Moves | None, other: Moves | None
) -> Moves:
    nodes, count = a.nodes, len(b.targets)
    places, normals = b.targets.places.astype(np.complex64), b.targets.normals.astype(np.complex64)
    angles, every = np.angle(normals), np.arange(count)
    totals = np.column_stack([costs, np.full(len(nodes), HIDDEN, np.float32)])
    if other:
        claims, known = other.carry(places, normals)
        off = np.minimum(np.abs(claims - nodes.places[:, None]) / (2 * a.spacing), 1) ** 2
        totals[:, :count] += CLAIMED * np.where(known, off - 0.5, 0)
        totals[:, :count] += island_costs(a, b, other)
    order, parents = _tree(a, earlier)
    picks = np.empty(totals.shape, np.int32)
    for child in order[:0:-1]:
        parent, own = parents[child], totals[child]
        span = complex((nodes.places[child] - nodes.places[parent]) / nodes.normals[parent])
        bend = complex(nodes.normals[child] / nodes.normals[parent])
        choices = b.choices(places + span * normals, angles + np.float32(np.angle(bend)))
        facing = normals.take(choices) * bend.conjugate()
        miss, twist = places.take(choices) - places - span / 2 * (normals + facing), facing - normals
        paid = own.take(choices) + _squared(miss) * (0.5 / (0.15 * a.spacing + STRETCH * abs(span)) ** 2)
        paid += _squared(twist) * (0.5 / BEND**2)
        best, anywhere = paid.argmin(axis=0), int(own.argmin())
        shortness, corner = min(1.0, 0.3 + 1.2 * a.spacing / (abs(span) + 1e-6)), min(abs(bend**2 - 1) / 2, 1)
        tearing = (BREAK + LED_BREAK * float(led[child])) * shortness * (1 - CORNERED * corner)
        # The last state is "hidden"; a line that goes behind something pays half a tear at each end.
        loose = min((own[anywhere] + tearing, anywhere), (own[count] + tearing / 2, count))
        linked, chosen = paid[best, every], choices[best, every]
        if abs(span) < 1.5 * a.spacing:
            swung = b.beside[own.take(b.beside).argmin(axis=0), every]
            hinged = own.take(swung) + HINGE
            linked, chosen = np.minimum(linked, hinged), np.where(hinged < linked, swung, chosen)
        picks[child, :count] = np.where(linked < loose[0], chosen, loose[1])
        totals[parent, :count] += np.minimum(linked, loose[0]) - own[anywhere]
        below, picks[child, count] = min((own[count], count), (own[anywhere] + tearing / 2, anywhere))
        totals[parent, count] += below - own[anywhere]
    states = np.full(len(nodes), totals[0].argmin())
    for child in order[1:]:
        states[child] = picks[child, states[parents[child]]]
    chosen = np.minimum(states, count - 1)
    return Moves(nodes, places[chosen] - nodes.places, normals[chosen] / nodes.normals, states < count)


def _squared(values: np.ndarray) -> np.ndarray:
    return values.real * values.real + values.imag * values.imag
