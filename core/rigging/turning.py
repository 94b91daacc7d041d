"""What a turn does to markers and looks even after the head's motion is taken out.

A marker on an outline slides along it, a depth is misjudged, the light falls differently. All of that
follows the head's bearing, so it can be learnt on the frames that have little expression, and taken away.
"""

import numpy as np

ROUNDS, QUIET_SHARE = 6, 0.3
"""With no expression known: rounds of reweighting, and the share of the frames taken to have none."""
KNOWN_ROUNDS, QUIET = 3, 0.3
"""With one known: rounds, and the share of a point's greatest expression at which a frame counts half."""
LEAST_TURN = (3e-3, 3e-3, 3e-4, 3e-4, 3e-4)
"""The mean square that each of `_bearing`'s terms must reach to count half. A head that hardly turns
explains nothing."""


def without_turning(values: np.ndarray, rotation: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return how (F, N, D) values depart from those of a quiet face that is turned as on that frame.

    `rotation` is (F, 3, 3). What is quiet is guessed on the `rows`: the frames that the turn explains best.
    """
    causes, sample = _bearing(rotation), values[rows].swapaxes(0, 1)
    weights = np.ones(sample.shape[:2])
    for _ in range(ROUNDS):
        effects = _regress(causes[rows], sample, weights)
        squares = np.square(sample - causes[rows] @ effects).sum(axis=2)
        weights = 1 / (squares + np.quantile(squares, QUIET_SHARE, axis=1, keepdims=True) + 1e-12)
    return _less(values, causes, effects)


def expression_alone(
    values: np.ndarray, rotation: np.ndarray, rows: np.ndarray, expression: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same, given the (len(rows), K) `expression` there, which is 0 at rest.

    Also returns the (N,) variances that neither it nor the turn explains: how unreliable each point is.
    """
    bearing, sample = _bearing(rotation), values[rows].swapaxes(0, 1)
    causes, weights = np.hstack([bearing[rows], expression]), np.ones(sample.shape[:2])
    for _ in range(KNOWN_ROUNDS):
        turned, expressed = np.split(_regress(causes, sample, weights), [bearing.shape[1]], axis=1)
        squares = np.square(expression @ expressed).sum(axis=2)
        weights = 1 / (squares / (squares.max(axis=1, keepdims=True) + 1e-30) + QUIET**2)
    left = sample - bearing[rows] @ turned - expression @ expressed
    return _less(values, bearing, turned), np.square(left).mean(axis=(1, 2))


def _bearing(rotation: np.ndarray) -> np.ndarray:
    """Return (F, 6): a constant, the two ways in which the head faces away, and their products."""
    x, y = (rotation[:, 2, :2] - rotation[:, 2, :2].mean(axis=0)).T
    return np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y])


def _regress(causes: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the (N, C, D) effects of (M, C) causes on (N, M, D) values, under (N, M) weights."""
    weighted = causes.T * (weights / weights.sum(axis=1, keepdims=True))[:, None]
    ridge = np.full(causes.shape[1], 1e-6)
    ridge[1 : 1 + len(LEAST_TURN)] = LEAST_TURN
    return np.linalg.solve(weighted @ causes + np.diag(ridge), weighted @ values)


def _less(values: np.ndarray, causes: np.ndarray, effects: np.ndarray) -> np.ndarray:
    return values - np.tensordot(causes, effects, (1, 1)).astype(values.dtype)
