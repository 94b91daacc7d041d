"""Driving a rig's controls through a take, from poses that match a few frames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from ..errors import InputError
from ..pca import fit_pca
from .controls import Control
from .examples import Interpolator, fit_examples
from .regions import nested_regions
from .signals import head_signals, region_signals
from .stabilising import Stabilised
from .turning import expression_alone

EXPLAINED = 0.03
"""The share of its range within which the markers must predict each control for the picture to go unread."""
REST_SPREADS, MAX_REST = 6.0, 0.1
"""How near to its rest a control is drawn to it: in the errors seen at rest, and at most, of its range."""
ALIKE = 0.01
"""The share of a control's range within which two poses of it are the same."""
RUN, RUNS = 12, 20
"""Consecutive frames, and how many such runs, on which a fit is watched: half of them round its examples."""
CLEANINGS = 2
"""Times that a fit's own answer is used to tell the turn from the expression, for a better fit."""
SUSPECT = 0.2
"""The share of its range by which a turn may have stirred a control in that answer."""
PIN_FRAMES = 3
"""Frames either side of an example over which the curve leans in to meet it exactly."""


@dataclass(frozen=True)
class Driven:
    frames: np.ndarray
    channels: list[np.ndarray]
    """(F, W) for each control."""
    follows: list[str]
    """For each control, the tracks that drive it, or "the head"."""


@threadpool_limits.wrap(limits=1, user_api="blas")
def drive(
    takes: Stabilised,
    examples: Sequence[tuple[int, int]],
    controls: Sequence[Control],
    *,
    looks: Callable[[], np.ndarray | None] | None = None,
    gain: float = 1.0,
    smoothing: float = 0.0,
) -> Driven:
    """Return the controls on every frame of take 0. `examples` are the (take, frame) of their poses.

    `looks` returns those of `read_looks`; it is called only if the markers leave some pose unexplained.
    `gain` scales the departure from rest. `smoothing` is a Gaussian's sigma in frames.
    """
    if len(examples) < 2 or not controls:
        raise InputError("At least two poses are needed that differ in some control")
    rows, neutrals = np.array([takes.row(*example) for example in examples]), _neutral_poses(controls)
    parts = [control.coordinates(neutral) for control, neutral in zip(controls, neutrals)]
    targets, owners = np.hstack(parts), np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    fitted = _learn(takes, controls, rows, targets, owners, looks)

    driven, posed = np.flatnonzero(takes.take == 0), takes.take[rows] == 0
    frames = takes.frames[driven]
    low, high = np.hstack([control.reach(neutral) for control, neutral in zip(controls, neutrals)])
    coordinates = _settle(fitted(driven), _dead_zones(targets, fitted.misses, owners), owners).clip(low, high)
    coordinates = gain * _pin(smooth(coordinates, frames, smoothing), frames, rows[posed], targets[posed])
    channels = [each.channels(coordinates[:, owners == i], neutrals[i]) for i, each in enumerate(controls)]
    return Driven(frames, channels, [signal.label for signal in fitted.follows])


def smooth(values: np.ndarray, frames: np.ndarray, sigma: float) -> np.ndarray:
    """Return (F, C) values on these frames, averaged over a Gaussian of `sigma` frames."""
    if sigma <= 0:
        return values
    from scipy.ndimage import gaussian_filter1d

    dense = np.zeros((frames[-1] - frames[0] + 1, values.shape[1] + 1))
    dense[frames - frames[0]] = np.column_stack([values, np.ones(len(values))])
    dense = gaussian_filter1d(dense, sigma, axis=0, mode="constant")[frames - frames[0]]
    return dense[:, :-1] / dense[:, -1:]


def _learn(
    takes: Stabilised,
    controls: Sequence[Control],
    rows: np.ndarray,
    targets: np.ndarray,
    owners: np.ndarray,
    looks: Callable[[], np.ndarray | None] | None,
) -> Interpolator:
    """Fit the examples with as little as explains them: the markers; else looks too, cleaned of the turn."""
    shapes, rotation, runs = takes.points[..., :2], takes.motion.rotation, takes.runs(RUN, RUNS, rows)
    regions, head = nested_regions(shapes), head_signals(takes, controls)
    spans = _sizes(np.ptp(targets, axis=0), owners)

    def fit(*tables: np.ndarray | None, runs: np.ndarray = runs) -> Interpolator:
        signals = region_signals(takes, controls, regions, *tables)
        return fit_examples(signals + head, rows, targets, owners, runs)

    fitted = fit(shapes, runs=runs[:0])
    if (np.sqrt(np.mean(fitted.misses**2, axis=0)) <= EXPLAINED * spans[owners]).all():
        return fitted
    if (seen := looks() if looks else None) is not None:
        fitted = fit(shapes, seen)
    watched = np.r_[rows, np.setdiff1d(runs, rows)]
    for _ in range(CLEANINGS):
        values = np.vstack([targets, fitted(watched)[len(rows) :]]).clip(targets.min(0), targets.max(0))
        values[len(rows) :] = _settle(values[len(rows) :], SUSPECT * spans, owners)
        # A control that follows the head would pass the turn off as an expression.
        values *= (np.array([signal not in head for signal in fitted.follows]) / spans)[owners]
        expression = values @ fit_pca(values, count=len(rows)).modes.T
        cleaned, noise = expression_alone(shapes, rotation, watched, expression)
        fitted = fit(
            cleaned, seen if seen is None else expression_alone(seen, rotation, watched, expression)[0], noise
        )
    return fitted


def _sizes(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Return the length of each control's part of (..., C) values."""
    return np.sqrt(values**2 @ (owners[:, None] == np.arange(owners.max() + 1))) + 1e-30


def _dead_zones(targets: np.ndarray, misses: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Return how near to its rest, 0, each control cannot be told from it.

    The examples that leave a control alone show how much the head and the other expressions stir it.
    """
    spans = _sizes(np.ptp(targets, axis=0), owners)
    resting = _sizes(targets, owners) <= np.maximum(ALIKE * spans, 1e-30)
    errors = np.sqrt((_sizes(misses, owners) ** 2 * resting).sum(axis=0) / resting.sum(axis=0))
    # One example at rest is only the neutral pose, and says nothing of a liking for rest.
    return np.minimum(REST_SPREADS * errors, MAX_REST * spans) * (resting.sum(axis=0) > 1)


def _settle(values: np.ndarray, widths: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Return (F, C) values in which each control is drawn to its rest from within its width."""
    away = np.minimum(_sizes(values, owners) / (widths + 1e-30), 10)
    return values * (1 - np.exp(-np.square(away * away)))[:, owners]


def _neutral_poses(controls: Sequence[Control]) -> list[int]:
    """Return a pose in which each control is at rest: the one in which all are nearest to their defaults.

    Even that pose may show a little of something, so a control that is at its default as often rests there.
    """
    away = np.array([np.linalg.norm(control.poses - control.rest, axis=1) for control in controls])
    away /= away.max(axis=1, keepdims=True) + 1e-30
    restful = away.sum(axis=0).argmin()
    at_default, as_there = ((each < ALIKE).sum(axis=1) for each in (away, np.abs(away - away[:, [restful]])))
    return np.where(at_default >= as_there, away.argmin(axis=1), restful).tolist()


def _pin(values: np.ndarray, frames: np.ndarray, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return (F, C) values that equal `targets` on these rows, and are unchanged a little further away."""
    bumps = np.maximum(1 - np.abs(frames[:, None] - frames[rows]) / PIN_FRAMES, 0)
    return values + bumps @ np.linalg.solve(bumps[rows], targets - values[rows])
