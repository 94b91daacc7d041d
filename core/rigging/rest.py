"""Where each control rests, and keeping it there while nothing happens.

C coordinates belong to K controls; `owners` is (C,), the control of each.
"""

from collections.abc import Sequence

import numpy as np

from .controls import Control

REST_SPREADS, MAX_REST = 6.0, 0.1
"""How near to its rest a control is drawn to it: in the errors seen at rest, and at most, of its range."""
ALIKE = 0.01
"""The share of a control's range within which two poses of it are the same."""


def sizes(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Return the length of each control's part of (..., C) values."""
    return np.sqrt(values**2 @ (owners[:, None] == np.arange(owners.max() + 1))) + 1e-30


def dead_zones(targets: np.ndarray, misses: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Return how near to its rest, 0, each control cannot be told from it.

    The examples that leave a control alone show how much the head and the other expressions stir it.
    """
    spans = sizes(np.ptp(targets, axis=0), owners)
    resting = sizes(targets, owners) <= np.maximum(ALIKE * spans, 1e-30)
    errors = np.sqrt((sizes(misses, owners) ** 2 * resting).sum(axis=0) / resting.sum(axis=0))
    # One example at rest is only the neutral pose, and says nothing of a liking for rest.
    return np.minimum(REST_SPREADS * errors, MAX_REST * spans) * (resting.sum(axis=0) > 1)


def settle(values: np.ndarray, widths: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Return (F, C) values in which each control is drawn to its rest from within its width."""
    away = np.minimum(sizes(values, owners) / (widths + 1e-30), 10)
    return values * (1 - np.exp(-np.square(away * away)))[:, owners]


def neutral_poses(controls: Sequence[Control]) -> list[int]:
    """Return a pose in which each control is at rest: the one in which all are nearest to their defaults.

    Even that pose may show a little of something, so a control that is at its default as often rests there.
    """
    away = np.array([np.linalg.norm(control.poses - control.rest, axis=1) for control in controls])
    away /= away.max(axis=1, keepdims=True) + 1e-30
    restful = away.sum(axis=0).argmin()
    at_default, as_there = ((each < ALIKE).sum(axis=1) for each in (away, np.abs(away - away[:, [restful]])))
    return np.where(at_default >= as_there, away.argmin(axis=1), restful).tolist()
