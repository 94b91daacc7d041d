"""Which stroke of one drawing is which in another, whatever their order, direction and points.

Each stroke has candidates: a stroke of the other drawing, and a way to lie along it. Belief propagation
weighs how alike they are, whether neighbours stay neighbours, and that a stroke has one partner at most
(Williams and Lau, 2014). The pairs of one round then say where the next looks.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from ...geometry.procrustes import fit_turn
from ..fields import neighbours
from .shapes import EXTENT, SAMPLES, Shapes

CANDIDATES, NEIGHBOURS = 16, 6
"""Strokes that each one may become, in two ways each; and the nearest strokes that it is compared with."""
ROUNDS, SWEEPS = 3, 30
SHAPE, SIZE, TURN, TRAVEL, MATERIAL, LOOP = 1.2, 1.5, 0.5, 1.15, 3.0, 1.5
"""The weights of what a stroke pays for a candidate."""
ALONE = 8.0
"""What it pays for having no partner."""
TEARING = 1.2
"""The most that two neighbours pay for parting; when one has no partner they pay half."""
GIVE, STRETCH = 5.0, 0.3
"""The length, and the share of their distance, by which neighbours may shift against each other."""
REACH = 0.5
"""The share of its size and its distance from others by which a stroke may stray from where they take it."""
BATCH = 2_000_000
"""Comparisons at a time."""


@dataclass(frozen=True)
class Pairing:
    """For each stroke of A. Its sample k lies on its partner's sample `start` + `direction` * k."""

    partner: np.ndarray
    """The stroke of B, or -1."""
    start: np.ndarray
    direction: np.ndarray

    def samples(self, b: Shapes) -> np.ndarray:
        index = (self.start[..., None] + self.direction[..., None] * np.arange(SAMPLES)) % SAMPLES
        return b.samples[self.partner[..., None], index]


def pair_strokes(a: Shapes, b: Shapes) -> Pairing:
    links = _links(a)
    shift = b.samples.mean() - a.samples.mean()
    expected, turns = np.column_stack([a.centres, a.centres + shift]), np.ones(len(a), complex)
    reach = np.full(len(a), 0.5 * EXTENT)
    for _ in range(ROUNDS):
        options, costs = _candidates(a, b, expected, reach, turns)
        pairing = _assigned(options, _beliefs(options, costs, links, _tearing(a, b, options, links)), len(b))
        if (found := pairing.partner >= 0).sum() < 3:
            break
        centres, turns = carried(
            a.samples[found], pairing.samples(b)[found], a.samples, own=np.flatnonzero(found)
        )
        # A long stroke swings far, and a lonely one is its own master.
        expected, reach = centres[:, None], GIVE + REACH * (a.sizes + _gaps(a, links))
    return pairing


def carried(
    sources: np.ndarray, targets: np.ndarray, strokes: np.ndarray, own: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return where the centres of some strokes go, and their turn, if they follow the nearest that move.

    All are (N, SAMPLES). `own` is each source's index among the strokes, which then do not follow themselves.
    """
    sources, targets, centres = sources[:, ::2], targets[:, ::2], strokes.mean(axis=1)
    near = neighbours(sources.ravel(), centres, 96)[1]
    start, end = sources.ravel()[near], targets.ravel()[near]
    base = 1 / (np.abs(start[..., None] - strokes[:, None, ::4]).min(axis=2) + GIVE) ** 2
    if own is not None:
        base *= 1e-6 + (own[near // sources.shape[1]] != np.arange(len(strokes))[:, None])
    weights = base
    for _ in range(4):
        turn, shift = fit_turn(start, end, weights, firmness=1)
        weights = base / (1 + (np.abs(turn[:, None] * start + shift[:, None] - end) / GIVE) ** 2)
    return turn * centres + shift, turn


def _candidates(
    a: Shapes, b: Shapes, expected: np.ndarray, reach: np.ndarray, turns: np.ndarray
) -> tuple[Pairing, np.ndarray]:
    """Return each stroke's (S, K) candidates and their costs, given guesses at its centre and its turn.

    `reach` is how far off the guesses at the centre may well be.
    """
    count, growth = min(CANDIDATES, len(b)), np.clip(np.abs(turns), 0.5, 2) ** 0.5
    partners, rough = [], []
    for rows in np.array_split(np.arange(len(a)), len(a) * len(b) // BATCH + 1):
        travel = np.abs(expected[rows, :, None] - b.centres).min(axis=1)
        costs = TRAVEL * np.log1p((travel / reach[rows, None]) ** 2)
        costs += SIZE * np.log1p((np.log((b.sizes + 2) / (a.sizes * growth + 2)[rows, None]) / 0.3) ** 2)
        costs += MATERIAL * (a.kinds[rows, None] != b.kinds) + LOOP * (a.closed[rows, None] != b.closed)
        partners.append(np.argsort(costs, axis=1, kind="stable")[:, :count])
        rough.append(np.take_along_axis(costs, partners[-1], axis=1))
    partner = np.vstack(partners)
    # The correlation for every start, forwards and then backwards.
    first, second = (np.fft.fft(side.centred / side.sizes[:, None]) for side in (a, b))
    both_ways = first, np.roll(first[:, ::-1], 1, axis=1)
    fits = np.dstack([np.fft.ifft(second[partner] * own.conj()[:, None]) for own in both_ways]) / SAMPLES
    sure = np.minimum(np.minimum(a.sizes[:, None], b.sizes[partner]) / 3, 1)[..., None]
    costs = SHAPE * np.log1p(np.maximum(1 - np.abs(fits) ** 2, 0) / 0.03)
    costs += TURN * np.log1p(np.angle(fits * turns.conj()[:, None, None]) ** 2 / 0.5)
    costs = costs * sure + np.vstack(rough)[..., None]
    costs[..., 1:-1] += np.where(a.closed[:, None] | b.closed[partner], 0, np.inf)[..., None]
    best = costs.argmin(axis=2)[..., None]
    # The second way is clearly another: not the start next to the best one.
    ways = np.arange(2 * SAMPLES)
    beside = (ways // SAMPLES == best // SAMPLES) & ((ways - best + 3) % SAMPLES <= 6)
    chosen = np.concatenate([best, np.where(beside, np.inf, costs).argmin(axis=2)[..., None]], axis=2)
    flat = chosen.reshape(len(a), -1)
    options = Pairing(partner.repeat(2, axis=1), flat % SAMPLES, 1 - 2 * (flat // SAMPLES))
    return options, np.take_along_axis(costs, chosen, axis=2).reshape(len(a), -1)


def _links(a: Shapes) -> np.ndarray:
    """Return (4, L): two strokes that are near each other, and their samples that are nearest."""
    near = neighbours(a.centres, a.centres, 40)[1]
    gaps = np.array(
        [np.abs(a.samples[row, ::2, None] - own[::2]).min(axis=(1, 2)) for own, row in zip(a.samples, near)]
    )
    near = np.take_along_axis(near, np.argsort(gaps, axis=1, kind="stable")[:, : NEIGHBOURS + 1], axis=1)
    pairs = np.unique(
        np.sort(np.column_stack([np.arange(len(a)).repeat(near.shape[1]), near.ravel()]), axis=1), axis=0
    )
    i, j = pairs[pairs[:, 0] != pairs[:, 1]].T
    closest = np.abs(a.samples[i, :, None] - a.samples[j, None]).reshape(len(i), SAMPLES**2).argmin(axis=1)
    return np.stack([i, j, *np.divmod(closest, SAMPLES)])


def _gaps(a: Shapes, links: np.ndarray) -> np.ndarray:
    """Return each stroke's distance from the nearest other."""
    (i, j, on_i, on_j), gaps = links, np.full(len(a), np.inf)
    np.minimum.at(gaps, np.r_[i, j], np.tile(np.abs(a.samples[i, on_i] - a.samples[j, on_j]), 2))
    return gaps


def _tearing(a: Shapes, b: Shapes, options: Pairing, links: np.ndarray) -> np.ndarray:
    """Return the (L, K + 1, K + 1) likelihood of each two candidates of linked strokes; the last is none."""
    (i, j, on_i, on_j), samples = links, options.samples(b)
    centres = samples.mean(axis=2)
    turns = np.einsum("sm,skm->sk", a.centred.conj(), samples)
    turns = np.exp(1j * np.angle(turns)) * a.oriented[:, None]

    def ends(stroke: np.ndarray, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # A circle's samples may slide round, so its centre stands for it.
        share = a.oriented[stroke]
        moved = centres[stroke] + share[:, None] * (samples[stroke, :, sample] - centres[stroke])
        return a.centres[stroke] + share * a.centred[stroke, sample], moved.astype(np.complex64)

    (from_i, to_i), (from_j, to_j) = ends(i, on_i), ends(j, on_j)
    span, turns = (from_j - from_i).astype(np.complex64)[:, None, None], turns.astype(np.complex64)
    turn = turns[i][:, :, None] + turns[j][:, None] + np.float32(0.2)
    miss = np.abs(to_j[:, None] - to_i[:, :, None] - span * turn / (np.abs(turn) + np.float32(1e-6)))
    cost = 1 - 1 / (1 + (miss / (GIVE + STRETCH * np.abs(span))) ** 2)
    twist = (a.oriented[i] * a.oriented[j]).astype(np.float32)[:, None, None] - (
        turns[i][:, :, None] * turns[j][:, None].conj()
    ).real
    cost = TEARING * np.minimum(cost + 0.25 * twist, 1) + 10 * (
        options.partner[i][:, :, None] == options.partner[j][:, None]
    )
    return np.exp(-np.pad(cost.astype(np.float32), ((0, 0), (0, 1), (0, 1)), constant_values=TEARING / 2))


def _beliefs(options: Pairing, costs: np.ndarray, links: np.ndarray, likely: np.ndarray) -> np.ndarray:
    """Return the (S, K) log odds of each candidate against having no partner."""
    own, (i, j) = -np.column_stack([costs, np.full(len(costs), ALONE)]), links[:2]
    gather = coo_array(
        (np.ones(2 * len(i)), (np.r_[j, i], np.arange(2 * len(i)))), (len(own), 2 * len(i))
    ).tocsr()
    messages, prices = np.zeros((2, len(i), own.shape[1])), np.zeros(own.shape)
    partner = options.partner[:, ::2]
    for _ in range(SWEEPS):
        heard = own + gather @ messages.reshape(-1, own.shape[1])
        free = _normalised(heard - prices)
        mass = free[:, :-1].reshape(len(own), -1, 2).sum(axis=2)
        odds = mass * np.exp(prices[:, :-1:2]) / np.maximum(1 - mass, 1e-9)
        rivals = np.maximum(np.bincount(partner.ravel(), odds.ravel())[partner] - odds, 0)
        prices[:, :-1] += 0.5 * (np.log1p(np.minimum(rivals, 1e12)).repeat(2, axis=1) - prices[:, :-1])
        from_i, from_j = (
            _normalised((heard - prices)[end] - back).astype(np.float32)
            for end, back in ((i, messages[1]), (j, messages[0]))
        )
        sent = np.stack([(from_i[:, None] @ likely)[:, 0], (likely @ from_j[..., None])[..., 0]])
        messages += 0.5 * (np.log(sent + 1e-12) - messages)
    return heard[:, :-1] - heard[:, -1:]


def _normalised(logs: np.ndarray) -> np.ndarray:
    odds = np.exp(logs - logs.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _assigned(options: Pairing, odds: np.ndarray, count: int) -> Pairing:
    """Return the likeliest pairing in which no stroke of B has two partners."""
    rows, best = np.arange(len(odds)), odds.reshape(len(odds), -1, 2).max(axis=2)
    partners = np.column_stack([options.partner[:, ::2], count + rows])
    costs = best.max(initial=0) + 1 - np.column_stack([best, np.zeros(len(rows))])
    graph = coo_array(
        (costs.ravel(), (rows.repeat(costs.shape[1]).astype(np.int32), partners.ravel().astype(np.int32)))
    )
    partner = min_weight_full_bipartite_matching(graph.tocsr())[1]
    way = np.where(options.partner == partner[:, None], odds, -np.inf).argmax(axis=1)
    return Pairing(
        np.where(partner < count, partner, -1), options.start[rows, way], options.direction[rows, way]
    )
