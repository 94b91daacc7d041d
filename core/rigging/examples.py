"""From a few example frames to every frame, a region at a time.

Each control is a Gaussian process over one signal: linear, or piecewise linear between the examples. Which
signal, and how exactly the examples were posed, is not known, so the predictions of all the choices are
averaged by how well each explains the examples. A smile thus listens only to the mouth and a blink only to
a lid, and they combine without an example of both.

Ten examples can be explained by chance. The frames between them tell such a signal from the right one:
it makes the control flutter.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..geometry.spline import squared_distances
from .rest import sizes
from .signals import Signal

SLOPES = (1.0, 3.0)
"""A control's range for a motion across its region's range: it may follow a lesser motion of the region."""
BENDS = (0.0, 0.3)
"""How far it may depart from a straight line, as one-sided controls such as a frown do."""
NOISES = (0.004, 0.012, 0.035, 0.1, 0.3)
"""The error of an example, as a share of the control's range: from a marker's to a hurried animator's."""
CONTENDING = 7.0
"""Log odds behind the best signal within which another is tried on the frames between the examples."""
CALM = 2.5
"""A signal's weight falls with this power of its curve's flutter."""
STILL = 0.1
"""The share of its range that a curve is taken to vary by at least, so that one at rest counts as calm."""
RIVALRY = 0.35
"""Radii within which signals show the same part, so that flutter decides between them."""
TEMPER = 1.5
"""Log odds are divided by this, since the examples are neither independent nor quite Gaussian."""
NEGLIGIBLE = 0.08
"""The weight, against the greatest, below which a signal is not worth computing."""

_KERNELS = np.array([(slope**2, -bend) for slope, bend in product(SLOPES, BENDS)])


@dataclass(frozen=True)
class Term:
    """One signal, and what it adds to U of the coordinates."""

    signal: Signal
    examples: np.ndarray
    """(J, D) its features on the example frames."""
    columns: np.ndarray
    dual: np.ndarray
    """(2J, U) the weights of the two `_kernels`."""
    offset: np.ndarray
    """(U,) the mean of their sum over the examples."""
    misses: np.ndarray
    """(J, U) by how much each example is missed when only the others are known."""

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Return (U, len(rows)) departures from the examples' mean."""
        kernels = _kernels(self.examples, self.signal.features(rows))
        return self.dual.T @ kernels.reshape(-1, len(rows)) - self.offset[:, None]

    def weighted(self, weights: np.ndarray) -> "Term":
        """Return it times (U,) weights, without the coordinates that get none."""
        kept = np.flatnonzero(weights)
        parts = ((part * weights)[..., kept] for part in (self.dual, self.offset, self.misses))
        return Term(self.signal, self.examples, self.columns[kept], *parts)


@dataclass(frozen=True)
class Interpolator:
    """C coordinates of some controls, as functions of signals."""

    centre: np.ndarray
    terms: list[Term]
    follows: list[Signal]
    """The likeliest signal of each control."""

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Return the (len(rows), C) coordinates."""
        result = np.repeat(self.centre[:, None], len(rows), axis=1)  # a coordinate's values lie together
        for term in self.terms:
            result[term.columns] += term(rows)
        return result.T

    @property
    def expressive(self) -> np.ndarray:
        """(K,) false for the controls that follow the head."""
        return np.array([signal.is_expression for signal in self.follows])

    @property
    def misses(self) -> np.ndarray:
        """(J, C) by how much each example is missed when only the others are known."""
        misses = np.zeros((len(self.terms[0].misses), len(self.centre)))
        for term in self.terms:
            misses[:, term.columns] += term.misses
        return misses


def fit_examples(
    signals: list[Signal], rows: np.ndarray, targets: np.ndarray, owners: np.ndarray, runs: np.ndarray
) -> Interpolator:
    """Learn coordinates that are near the (J, C) `targets` on the example `rows`.

    `owners` is (C,): the control of each coordinate, from 0. `runs` is (R, L) rows of consecutive frames.
    """
    member = (owners[:, None] == np.arange(owners.max() + 1)).astype(float)
    spans = sizes(np.ptp(targets, axis=0), owners)[owners]
    centre = targets.mean(axis=0)
    terms, odds = _contenders(signals, rows, targets - centre, spans, member)
    weights = np.exp((odds - odds.max(axis=0)) / TEMPER)
    if len(runs):
        low, high = (bound(targets - centre, axis=0)[:, None] for bound in (np.min, np.max))
        flutter = np.empty(odds.shape)
        for index, term in enumerate(terms):
            used = term.columns
            curves = term(runs.ravel()).clip(low[used], high[used]) / spans[used, None]
            flutter[index] = _flutter(curves.reshape(-1, *runs.shape), member[used])
        weights = _favouring_calm(weights, flutter, [term.signal for term in terms])
    # A control follows the head or the expression, never some of each.
    kinds = np.array([term.signal.is_expression for term in terms])
    weights *= (weights >= NEGLIGIBLE * weights.max(axis=0)) & (
        kinds[:, None] == kinds[weights.argmax(axis=0)]
    )
    weights /= weights.sum(axis=0)
    kept = [term.weighted(own[owners[term.columns]]) for term, own in zip(terms, weights) if own.any()]
    return Interpolator(centre, kept, [terms[index].signal for index in weights.argmax(axis=0)])


def _contenders(
    signals: list[Signal], rows: np.ndarray, targets: np.ndarray, spans: np.ndarray, member: np.ndarray
) -> tuple[list[Term], np.ndarray]:
    """Return a term for each of the S signals that may explain some control, and their (S, K) log odds."""
    # Only differences between examples carry information, since the constant term is free.
    contrasts = np.linalg.svd(np.ones((1, len(rows))))[2][1:]
    examples = [signal.features(rows) for signal in signals]
    parts = np.array([_kernels(x, x) for x in examples])
    values, vectors = np.linalg.eigh(contrasts @ np.einsum("kp,spij->skij", _KERNELS, parts) @ contrasts.T)
    values, vectors = values.clip(0)[:, :, None] + np.square(NOISES)[:, None], contrasts.T @ vectors
    projected = vectors.swapaxes(2, 3) @ (targets / spans)

    # The axes are signal, kernel, noise and control.
    squares = np.tensordot(projected**2, member, 1)
    evidence = -((1 / values) @ squares + np.log(values).sum(axis=3, keepdims=True)) / 2
    best = evidence.max(axis=(1, 2))
    shares = np.exp((evidence - best[:, None, None]).clip(-50))
    odds = best + np.log(shares.sum(axis=(1, 2))) + [signal.log_prior for signal in signals]
    odds[odds < odds.max(axis=0) - CONTENDING] = -np.inf

    terms, owners, chosen = [], member.argmax(axis=1), np.flatnonzero(np.isfinite(odds).any(axis=1))
    for index in chosen:
        used = np.flatnonzero(np.isfinite(odds[index])[owners])
        weights = (shares[index] / shares[index].sum(axis=(0, 1)))[:, :, None, owners[used]]
        basis = vectors[index][:, None]
        precisions = (basis / values[index][:, :, None]) @ basis.swapaxes(2, 3)
        duals = precisions @ targets[:, used] * weights
        misses = -(duals / np.diagonal(precisions, axis1=2, axis2=3)[..., None]).sum(axis=(0, 1))
        dual = (_KERNELS.T @ duals.sum(axis=1).reshape(len(_KERNELS), -1)).reshape(-1, len(used))
        offset = parts[index].mean(axis=2).ravel() @ dual
        terms.append(Term(signals[index], examples[index], used, dual, offset, misses))
    return terms, odds[chosen]


def _flutter(curves: np.ndarray, member: np.ndarray) -> np.ndarray:
    """Return each control's mean squared acceleration over its variance, on (U, R, L) runs of frames."""
    changes, flat = np.diff(curves, 2).reshape(len(curves), -1), curves.reshape(len(curves), -1)
    acceleration = np.einsum("uf,uf->u", changes, changes) / changes.shape[1]
    return acceleration @ member / (flat.var(axis=1) @ member + STILL**2) + 1e-4


def _favouring_calm(weights: np.ndarray, flutter: np.ndarray, signals: list[Signal]) -> np.ndarray:
    """Move (S, K) weights to the calmer signals of the same part. A lid is quicker than a brow by nature."""
    places = np.array([signal.place for signal in signals])
    rivals = squared_distances(places, places) < RIVALRY**2
    calmed = weights * flutter**-CALM
    return calmed * (rivals @ weights) / (rivals @ calmed + 1e-300)


def _kernels(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Linear, and distance: along a line, the latter joins the examples with straight pieces."""
    return np.stack([a @ b.T, np.sqrt(squared_distances(a, b))])
