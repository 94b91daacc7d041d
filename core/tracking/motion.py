"""Carrying the nodes from one picture to the next, by how the pictures differ."""

import cv2
import numpy as np

from ..geometry.procrustes import compose, invert, transform
from ..geometry.pyramid import Pyramid
from . import tuning
from .field import fuse
from .layout import Layout, window_round
from .matrices import EYE, apply, dot, inverse, isotropic, outer, trace
from .patches import Match, Patches, Templates, search
from .state import Belief, State, over_levels, strangeness, typical


def predict(
    layout: Layout, basis: np.ndarray, state: State, pyramid: Pyramid, pose: np.ndarray
) -> tuple[Belief, np.ndarray]:
    """Carry a state to the next picture, where the subject is at about `pose`.

    Also returns each node's score between the two pictures.
    """
    last = state.patches.coarsest(tuning.MOTION_LEVELS)
    pose, start = _flow(state, pyramid, pose)
    patches = Patches.take(pyramid, pose, start, last.strain, last.steps)
    before = last.templates()
    match = patches.match(before, tuning.MOTION_FLOOR)
    exposure = _exposure(layout, state)
    nodes, places = _leaps(state, pyramid, pose, before, match, exposure)
    if len(nodes):
        start[nodes] = places
        again = Patches.take(pyramid, pose, places, last.strain[nodes], last.steps)
        match.shift[nodes], match.covariance[nodes], match.scores[:, nodes] = again.match(
            Templates(*(array[:, nodes] for array in before)), tuning.MOTION_FLOOR
        )
    motion = start + match.shift - state.patches.shape

    # What moves over a node that is not recognised may be something in front of it.
    doubt = tuning.DOUBT * strangeness(state.scores) * np.maximum(exposure, tuning.LEAST_EXPOSURE)
    covariance = match.covariance + isotropic(tuning.DRIFT + doubt + 1e3 * state.hidden)
    fused = fuse(basis * tuning.MOTION_SHARE, motion, covariance, tuning.MOTION_OWN**2 * EYE, 2)
    burst = _burst(fused.residual, match, exposure)
    step = fused.displacement + apply(burst @ inverse(burst + covariance), motion - fused.displacement)
    own = step - motion + fused.residual
    unrest = np.sqrt(dot(fused.residual, fused.residual)) + tuning.UNREST_CHANGE * (1 - match.scores[1])
    belief = Belief(
        pyramid,
        pose,
        state.shape + step,
        state.covariance
        + fused.covariance
        + isotropic(tuning.DRIFT + tuning.DOUBT_KEPT * doubt + tuning.SLIP * dot(own, own)),
        state.slack,
        state.freedom + burst,
        state.hidden,
        exposure,
        np.maximum(unrest, tuning.UNREST_DECAY * state.unrest),
    )
    return belief, over_levels(match.scores)


def _flow(state: State, pyramid: Pyramid, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a better pose and a rough shape, by Lucas-Kanade on two views of the subject."""
    window, size = window_round(state.shape.clip(-1000, 1000))
    views = [state.pyramid.view(compose(state.pose, window), size), pyramid.view(compose(pose, window), size)]
    # Without its local mean, a view does not change with the light.
    views = [cv2.addWeighted(view, 2, cv2.blur(view, (15, 15)), -2, 128) for view in views]
    start = (state.shape - window[:, 2]).astype(np.float32)

    def lucas_kanade(guess: np.ndarray, levels: int) -> tuple[np.ndarray, np.ndarray]:
        end, found, error = cv2.calcOpticalFlowPyrLK(
            *views,
            start,
            guess.astype(np.float32),
            winSize=(tuning.FLOW_WINDOW,) * 2,
            maxLevel=levels,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
            minEigThreshold=1e-6,
        )
        return np.where(found, end, guess) - start + state.shape, np.where(found, error, np.inf)[:, 0]

    far, far_error = lucas_kanade(start, tuning.FLOW_LEVELS)
    common = _common_motion(state.shape[~state.hidden], far[~state.hidden])
    # The wide windows also see the background, so each node has a second try from where most went.
    near, near_error = lucas_kanade(transform(common, state.shape) - window[:, 2], 0)
    end = np.where((far_error < tuning.FLOW_GAIN * near_error)[:, None], far, near)
    return compose(pose, common), transform(invert(common), end)


def _common_motion(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Return the similarity that most nodes agree on, if it is one that a frame can bring."""
    if len(before) > 3:
        matrix, _ = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=2, maxIters=100)
        if matrix is not None and np.abs(matrix[:, :2] - EYE).max() < 0.25:
            return matrix
    return np.eye(2, 3)


def _exposure(layout: Layout, state: State) -> np.ndarray:
    """An occluder comes in over the rim and spreads from what it hides. An opening mouth does neither."""
    beside = tuning.SPREAD * (layout.neighbours @ (state.hidden * state.exposure))
    return np.maximum.reduce([layout.rim, beside, tuning.EXPOSURE_DECAY * state.exposure]).clip(0, 1)


def _leaps(
    state: State, pyramid: Pyramid, pose: np.ndarray, before: Templates, match: Match, exposure: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes that moved too fast for the flow, as a lid does in a blink, and where they went."""
    close = over_levels(match.scores[1:])
    failed = (close < typical(close) - tuning.LEAP_DROP) & (before.contrast[1] > 2 * tuning.FLAT)
    nodes = np.flatnonzero(failed & (exposure < tuning.LEAP_EXPOSURE) & ~state.hidden)
    shape, strain = state.shape[nodes], state.patches.strain[nodes]
    shift, scores = search(pyramid, pose, shape, strain, state.patches.steps[1], before.rows[1, nodes, 0])
    found = scores > np.maximum(tuning.LEAP_SCORE, match.scores[1, nodes] + tuning.BETTER)
    return nodes[found], (shape + shift)[found]


def _burst(residual: np.ndarray, match: Match, exposure: np.ndarray) -> np.ndarray:
    """Return the (N, 2, 2) extra freedom of nodes that plainly move by themselves.

    It lies across a node's edge only, since along it a match follows nothing.
    """
    sureness = inverse(match.covariance @ match.covariance)
    across = apply(sureness, residual) / trace(sureness)[:, None]
    size = dot(across, across)
    plain = (1 - exposure) * (match.scores[1:].max(axis=0) > tuning.LEAP_SCORE)
    return (plain * size / (size + tuning.BURST))[:, None, None] * outer(across)
