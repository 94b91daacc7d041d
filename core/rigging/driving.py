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
from .rest import dead_zones, neutral_poses, settle, sizes
from .signals import head_signals, region_signals
from .stabilising import Stabilised
from .turning import expression_alone

EXPLAINED = 0.03
"""The share of its range within which the markers must predict each control for the picture to go unread."""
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
    rows, neutrals = np.array([takes.row(*example) for example in examples]), neutral_poses(controls)
    parts = [control.coordinates(neutral) for control, neutral in zip(controls, neutrals)]
    targets, owners = np.hstack(parts), np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    fitted = _learn(takes, controls, rows, targets, owners, looks)

    driven, posed = np.flatnonzero(takes.take == 0), takes.take[rows] == 0
    frames = takes.frames[driven]
    low, high = np.hstack([control.reach(neutral) for control, neutral in zip(controls, neutrals)])
    widths = dead_zones(targets, fitted.misses, owners) * fitted.expressive
    coordinates = settle(fitted(driven), widths, owners).clip(low, high)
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
    spans = sizes(np.ptp(targets, axis=0), owners)

    def fit(
        markers: np.ndarray, seen: np.ndarray | None, noise: np.ndarray | None, runs: np.ndarray
    ) -> Interpolator:
        signals = region_signals(takes, controls, regions, markers, seen, noise)
        return fit_examples(signals + head, rows, targets, owners, runs)

    fitted = fit(shapes, None, None, runs[:0])
    if (np.sqrt(np.mean(fitted.misses**2, axis=0)) <= EXPLAINED * spans[owners]).all():
        return fitted
    if (seen := looks() if looks else None) is not None:
        fitted = fit(shapes, seen, None, runs)
    watched = np.r_[rows, np.setdiff1d(runs, rows)]
    for _ in range(CLEANINGS):
        values = np.vstack([targets, fitted(watched)[len(rows) :]]).clip(targets.min(0), targets.max(0))
        values[len(rows) :] = settle(values[len(rows) :], SUSPECT * spans, owners)
        # A control that follows the head would pass the turn off as an expression.
        values *= (fitted.expressive / spans)[owners]
        expression = values @ fit_pca(values, count=len(rows)).modes.T
        cleaned, noise = expression_alone(shapes, rotation, watched, expression)
        cleaned_looks = None if seen is None else expression_alone(seen, rotation, watched, expression)[0]
        fitted = fit(cleaned, cleaned_looks, noise, runs)
    return fitted


def _pin(values: np.ndarray, frames: np.ndarray, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return (F, C) values that equal `targets` on these rows, and are unchanged a little further away."""
    bumps = np.maximum(1 - np.abs(frames[:, None] - frames[rows]) / PIN_FRAMES, 0)
    return values + bumps @ np.linalg.solve(bumps[rows], targets - values[rows])
