"""One subject followed through frames: keys, loss and recovery round the tracker's own step."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..geometry.procrustes import fit_similarity, scale_of, transform
from ..geometry.pyramid import Pyramid
from ..geometry.spline import spline_weights
from . import tuning
from .locating import Locator, pinned, units_off
from .matrices import inverse, trace
from .motion import predict
from .recovery import VARIANTS, Sighting, candidate_poses
from .state import Belief, State, over_levels
from .sweeps import Estimate, Key
from .tracker import Tracker

SECOND_OPINION = 5
"""Frames between searches for a subject that is hard to recognise, but whose motion is unbroken."""
CUT_SCORE = 0.6
"""Consecutive pictures that correlate less than this, as a whole and on the subject, have a cut between."""


@dataclass(frozen=True)
class Position:
    """All that a sweep carries from one frame to the next."""

    state: State
    velocity: np.ndarray
    """(2, 3) the last change of the pose."""
    seen: Sighting
    """The last time that most of the subject was recognised."""
    gone: bool = False
    """Whether the subject is not in the picture at all."""
    continuity: float = 1.0
    """How well most nodes matched from the picture before to this one."""


class Follower:
    """The default method, as `sweeps.Method` describes it."""

    def __init__(self, keys: list[tuple[np.ndarray, Key]]) -> None:
        """Learn from key frames. The first sets the subject up; every point is placed on one of them."""
        picture, first = keys[0]
        self._count, self._steps = len(first.xy), 0
        self._set_up(
            picture,
            first.xy[first.placed],
            Key(first.frame, first.xy[first.placed], first.hidden[first.placed]),
        )
        if not first.placed.all():
            self._set_up(picture, self._carried_to_first(keys), first)
        for picture, key in keys[1:]:
            self.start(picture, key)

    def start(self, picture: np.ndarray, key: Key) -> tuple[Position, Estimate]:
        if key.frame == self._first_frame:
            state = self._first_state
        else:
            state = self._locator.with_key(Pyramid(picture), key)
        state = self._tracker.recentred(self._obey(state, key))
        position = Position(state, np.zeros((2, 3)), Sighting(state.pyramid, state.pose, state.shape))
        return position, self._estimate(state, state, 0 * state.covariance, cut=False)

    def step(self, position: Position, pyramid: Pyramid, key: Key | None) -> tuple[Position, Estimate]:
        tracker, before = self._tracker, position.state
        belief, continuity = self._predict(position, pyramid)
        cut = continuity < CUT_SCORE and _resemblance(before.pyramid, pyramid) < CUT_SCORE
        belief, state = self._matched(before, belief, cut)
        gain = before.covariance @ inverse(belief.covariance)
        # Once the subject is gone, something else must not pass for it.
        lost = state.support < (tuning.FOUND_SUPPORT if cut or position.gone else tuning.LOST_SUPPORT)
        # New light or a turn leaves the motion intact and hides little; a cut or a full cover does not.
        buried = state.hidden.mean() > tuning.GONE_SHARE or continuity < tuning.GONE_SCORE
        gone = lost and (cut or position.gone or buried)
        found = None
        if key and key.placed.any() and (lost or _contradicted(state, key)):
            found = self._locator.with_key(pyramid, key)
        elif gone or (lost and self._steps % SECOND_OPINION == 0):
            first_chance = cut or (gone and not position.gone)
            found = self._locator.search(pyramid, position.seen, 0 if first_chance else self._steps)
        if found:
            state, gone = found, False
        if found or cut or gone:
            gain = 0 * gain
        if gone:
            state = self._drifted(position, state, 0 if cut or continuity < CUT_SCORE else 1)
        state = self._obey(state, key) if key else state
        estimate = self._estimate(state, belief, gain, cut=cut)
        state = tracker.recentred(state)
        if not gone:
            tracker.learn(state)
        velocity = (state.pose - before.pose) * (not found and not cut)
        sure = state.support > (1 + tuning.FOUND_SUPPORT) / 2 and state.inside.all()
        seen = Sighting(pyramid, state.pose, state.shape) if sure else position.seen
        return Position(state, velocity, seen, gone, continuity), estimate

    def _predict(self, position: Position, pyramid: Pyramid) -> tuple[Belief, float]:
        """Carry the subject on as it was going; if that fails, look for where it jumped to."""
        tracker, state = self._tracker, position.state

        def attempt(pose: np.ndarray) -> tuple[Belief, float]:
            belief, scores = predict(tracker.layout, tracker.shapes.basis, state, pyramid, pose)
            return belief, float(scores.mean())

        attempts = [attempt(state.pose + tuning.MOMENTUM * position.velocity)]
        if attempts[0][1] < position.continuity - tuning.STUMBLE and not position.gone:
            last = Sighting(state.pyramid, state.pose, state.shape)
            attempts += [attempt(pose) for _, pose in candidate_poses(last, pyramid, [VARIANTS[0]])]
        return max(attempts, key=lambda result: result[1])

    def _matched(self, before: State, belief: Belief, cut: bool) -> tuple[Belief, State]:
        """Match a prediction against the looks. Returns the prediction too, as a sudden cover changes it."""
        tracker, state = self._tracker, self._tracker.correct(belief)
        if not cut and (covered := tracker.covered_at_once(before, state)).any():
            # Their motion was that of the cover, so the step is taken again without them.
            exposure = np.maximum(before.exposure, covered)
            warned = replace(before, hidden=before.hidden | covered, exposure=exposure)
            belief, _ = predict(tracker.layout, tracker.shapes.basis, warned, belief.pyramid, belief.pose)
            state = tracker.correct(belief)
        self._steps += 1
        return belief, state if self._steps % tuning.RECHECK else tracker.rechecked(state)

    def _set_up(self, picture: np.ndarray, points: np.ndarray, key: Key) -> None:
        self._tracker = tracker = Tracker(picture, points)
        belief = Belief.guess(Pyramid(picture), tracker.layout.pose, tracker.layout.rest)
        known = np.ones(len(belief.shape), bool)
        known[: len(points)] = key.placed
        tracker.looks.learn_key(np.flatnonzero(known), tracker.patches(belief), key.frame)
        self._first_frame, self._first_state = key.frame, tracker.correct(belief)
        self._locator = Locator(tracker, Sighting(belief.pyramid, belief.pose, belief.shape))

    def _carried_to_first(self, keys: list[tuple[np.ndarray, Key]]) -> np.ndarray:
        """Return all the points on the first key frame, those placed elsewhere carried with the subject."""
        first = keys[0][1]
        points, rest = first.xy.copy(), self._first_state.xy
        for picture, key in keys[1:]:
            if (new := np.isnan(points[:, 0]) & key.placed).any():
                there = self._locator.with_key(
                    Pyramid(picture), Key(key.frame, key.xy[first.placed], key.hidden[first.placed])
                ).xy
                back = fit_similarity(there, rest)
                bend = spline_weights(there, key.xy[new], smoothing=1.0) @ (rest - transform(back, there))
                points[new] = transform(back, key.xy[new]) + bend
        return points

    def _obey(self, state: State, key: Key) -> State:
        """Put the keyed nodes where the user says, and learn how they look there."""
        tracker = self._tracker
        placed, covered = np.flatnonzero(key.placed), np.flatnonzero(key.hidden)
        state = pinned(state, key)
        patches = tracker.patches(state)
        tracker.looks.learn_key(placed, patches, key.frame)
        tracker.looks.learn_key(covered, patches, key.frame, hides=True)
        hidden, scores = state.hidden.copy(), state.scores.copy()
        hidden[placed], hidden[covered] = False, True
        scores[:, placed], scores[:, covered] = 1, 0
        return replace(state, patches=patches, hidden=hidden, scores=scores)

    def _drifted(self, position: Position, state: State, follow: float) -> State:
        """Return a subject that is gone: hidden, in its last shape, and shifted with what is there."""
        before = position.state
        pose = before.pose.copy()
        pose[:, 2] += follow * np.median(state.xy - before.xy, axis=0) * before.inside.any()
        belief = Belief.guess(state.pyramid, pose, before.shape)
        return replace(
            state,
            pose=pose,
            shape=before.shape,
            covariance=belief.covariance,
            slack=before.slack,
            hidden=np.ones_like(state.hidden),
            patches=self._tracker.patches(belief),
        )

    def _estimate(self, state: State, belief: Belief, gain: np.ndarray, *, cut: bool) -> Estimate:
        points = slice(self._count)
        linear = state.pose[:, :2]
        certainty = 1 / (1 + trace(state.covariance[points]))
        confidence = np.clip(over_levels(state.scores[:, points]), 0, 1) * np.sqrt(certainty)
        return Estimate(
            state.xy[points],
            ~state.hidden[points],
            confidence * ~state.hidden[points],
            predicted=belief.xy[points],
            gain=linear @ gain[points] @ np.linalg.inv(linear),
            variance=trace(state.covariance[points]) * scale_of(state.pose) ** 2,
            cut=cut,
        )


def _contradicted(state: State, key: Key) -> bool:
    """Return whether a key moves so much of the subject that the helper points must be wrong too."""
    return 2 * np.count_nonzero(units_off(state, key) > tuning.SEARCH) > len(key.xy)


def _resemblance(a: Pyramid, b: Pyramid) -> float:
    """Return the correlation of two whole pictures, as thumbnails."""
    thumbnails = (pyramid.reduced(max(pyramid.size) / 32)[0] for pyramid in (a, b))
    return float(cv2.matchTemplate(*thumbnails, cv2.TM_CCOEFF_NORMED)[0, 0])
