"""What the default tracker believes about the subject in one picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.procrustes import transform
from ..geometry.pyramid import Pyramid
from . import tuning
from .matrices import isotropic
from .patches import Patches


@dataclass(frozen=True)
class Belief:
    """Where the N nodes are thought to be, before they are matched against their looks."""

    pyramid: Pyramid
    pose: np.ndarray
    """(2, 3) from units to pixels."""
    shape: np.ndarray
    """(N, 2) units."""
    covariance: np.ndarray
    """(N, 2, 2)"""
    slack: np.ndarray
    """(N, 2) how far each node has gone its own way, which the shape prior leaves alone."""
    freedom: np.ndarray
    """(N, 2, 2) the covariance with which each node has lately been seen to leave the common field."""
    hidden: np.ndarray
    """(N,)"""
    exposure: np.ndarray
    """(N,) from 0 to 1: how well placed an occluder is to reach each node."""
    unrest: np.ndarray
    """(N,) recent units a frame of motion against the neighbours, or of unexplained change."""

    @staticmethod
    def guess(pyramid: Pyramid, pose: np.ndarray, shape: np.ndarray) -> "Belief":
        """Return the loose belief that the subject is at about this pose."""
        ones = np.ones(len(shape))
        return Belief(
            pyramid,
            pose,
            shape,
            covariance=isotropic(tuning.UNKNOWN * ones),
            slack=0 * shape,
            freedom=isotropic(tuning.FIRST_FREEDOM * ones),
            hidden=ones < 0,
            exposure=ones,
            unrest=2 * tuning.CALM * ones,
        )

    @cached_property
    def xy(self) -> np.ndarray:
        return transform(self.pose, self.shape)


@dataclass(frozen=True)
class State(Belief):
    """A belief once it is matched."""

    patches: Patches
    scores: np.ndarray
    """(L, N) against each node's best look."""
    keyed: np.ndarray
    """(N,) the best mean score against a look from a key frame; a learned one may be of a wrong place."""
    apart: np.ndarray
    """(N, 2) from where the common field puts each node."""
    slots: np.ndarray
    """(N,) the look, other than the anchor, that each node was matched against."""
    helped: np.ndarray
    """(N,) whether that look matched better than the anchor."""

    @cached_property
    def inside(self) -> np.ndarray:
        return self.pyramid.margin(self.xy) >= 0

    @cached_property
    def support(self) -> float:
        """The share of the subject that is recognised, where much of it may be out of the picture.

        A flat patch matches any other, so nodes count by their contrast.
        """
        weights = np.minimum(self.patches.contrast[1], 2 * tuning.FLAT) * self.inside
        good = over_levels(self.scores[:2]) > tuning.GOOD_SCORE
        return float(weights @ good / max(weights.sum(), 0.5 * tuning.FLAT * len(weights)))


def over_levels(scores: np.ndarray) -> np.ndarray:
    """Return the (N,) means of (L, N) scores, at a fifth of the cost of `mean`."""
    return np.add.reduce(scores) / len(scores)


def typical(scores: np.ndarray) -> float:
    """Return what (N,) scores are like where all is well, even with half the subject covered."""
    return float(np.sort(scores)[int(0.7 * len(scores))])


def strangeness(scores: np.ndarray) -> np.ndarray:
    """Return from (L, N) scores how unlike itself each node looks: 0 if as usual, 1 if clearly changed.

    It is relative to the other nodes, because blur or a poor key frame lowers every score.
    """
    own = np.maximum(over_levels(scores), over_levels(scores[1:]))
    return np.maximum((typical(own) - tuning.USUAL - own) / tuning.STRANGE, 0) ** 2
