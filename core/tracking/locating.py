"""Finding the whole subject in a picture without the frame before: by a search, or from a key."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ..geometry.procrustes import fit_similarity, invert, radius_of, scale_of, transform
from ..geometry.pyramid import Pyramid
from ..geometry.spline import spline_weights
from . import tuning
from .matrices import EYE
from .recovery import VARIANTS, Sighting, candidate_poses
from .state import Belief, State
from .sweeps import Key
from .tracker import Tracker

EXACT = 1e-5
"""Square units: the variance of a key."""
TRIED_POSES = 3
"""Candidate poses of a lost subject that are matched in full."""
SEARCH_AREA = 100_000
"""Square units of picture that are searched on each frame while the subject is lost."""
TURNS = 7
"""Searches over which the zooms and rolls are then spread."""

B = TypeVar("B", bound=Belief)


@dataclass(frozen=True)
class Locator:
    tracker: Tracker
    first: Sighting
    """The subject on the first key frame."""

    def search(self, pyramid: Pyramid, seen: Sighting, clock: int = 0) -> State | None:
        """Look for the subject everywhere: in every variant, or in those whose turn it is by a `clock`."""
        variants = list(VARIANTS)
        sightings = [seen] if seen is self.first else [seen, self.first]
        if clock:
            # A small subject in a large picture is costly to find, so it is looked for less often.
            area = np.prod(pyramid.size) / scale_of(seen.pose) ** 2
            turn, wait = divmod(clock, 1 + int(area / SEARCH_AREA))
            if wait:
                return None
            variants = [VARIANTS[0], *VARIANTS[1 + turn % TURNS :: TURNS]]
            sightings = [sightings[turn % len(sightings)]]
        poses = [(*pose, one.shape) for one in sightings for pose in candidate_poses(one, pyramid, variants)]
        for _, pose, shape in sorted(poses, key=lambda found: found[0])[: 1 if clock else TRIED_POSES]:
            state = self.tracker.settle(Belief.guess(pyramid, pose, shape))
            if state.support >= tuning.FOUND_SUPPORT:
                return state
        return None

    def with_key(self, pyramid: Pyramid, key: Key) -> State:
        """Return the whole subject on a key frame, which may place only some of the points."""
        placed = np.flatnonzero(key.placed)
        rest, pose, xy = self.tracker.layout.rest, self.tracker.layout.pose.copy(), key.xy[placed]
        if len(placed) >= 3 and radius_of(rest[placed]) > radius_of(rest) / 2 and radius_of(xy) > 1:
            pose = fit_similarity(rest[placed], xy)
            bend = transform(invert(pose), xy) - rest[placed]
            rest = rest + spline_weights(rest[placed], rest, smoothing=0.1) @ bend
        elif (found := self.search(pyramid, self.first)) and (units_off(found, key) <= tuning.RADIUS).all():
            return found
        elif len(placed):
            pose[:, 2] += (xy - transform(pose, rest[placed])).mean(axis=0)
        return self.tracker.settle(pinned(Belief.guess(pyramid, pose, rest), key))


def pinned(belief: B, key: Key) -> B:
    """Return a belief with the key's points exactly where it says."""
    placed = np.flatnonzero(key.placed)
    shape, covariance = belief.shape.copy(), belief.covariance.copy()
    shape[placed], covariance[placed] = transform(invert(belief.pose), key.xy[placed]), EXACT * EYE
    return replace(belief, shape=shape, covariance=covariance)


def units_off(belief: Belief, key: Key) -> np.ndarray:
    """Return how far a belief is from each point that a key places."""
    placed = np.flatnonzero(key.placed)
    return np.linalg.norm(belief.xy[placed] - key.xy[placed], axis=1) / scale_of(belief.pose)
