"""Finding a lost subject anywhere in the picture, by Walker's candidates and hypotheses on coarse parts."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from ..geometry.procrustes import compose, fit_similarity, radius_of, scale_of, transform
from ..geometry.pyramid import Pyramid
from .feature_model import best_candidates
from .hypotheses import propose
from .matrices import EYE
from .saliency import spread_out

PARTS, CANDIDATES = 7, 3
PART = 13
"""Samples a side of a part."""
STEP = 3.5
"""Units between samples, so that a part is about as wide as the subject's radius."""
ABSENT = 0.6
"""The cost, in 1 - correlation, of a part that is not seen where it should be."""
TOLERANCE = 4.0
"""Samples by which a part may be off before that costs as much as no correlation at all."""
STRETCH = 0.35
"""How far a hypothesis may zoom or roll beyond its variant, as a share or in radians."""
VARIANTS = tuple(
    sorted(product((1, 1.3, 0.77, 1.7, 0.59), (0, 0.4, -0.4)), key=lambda v: abs(np.log(v[0])) + abs(v[1]))
)
"""Zooms and rolls (radians) to try, the likeliest first. Each covers half the way to the next."""


@dataclass(frozen=True)
class Sighting:
    """A picture in which the subject was surely seen."""

    pyramid: Pyramid
    pose: np.ndarray
    shape: np.ndarray


def candidate_poses(
    seen: Sighting, pyramid: Pyramid, variants: list[tuple[float, float]]
) -> list[tuple[float, np.ndarray]]:
    """Return the cost and the pose of the best hypothesis, if any, for each zoom and roll of a sighting."""
    spacing = max(0.7 * radius_of(seen.shape), 4)
    order = np.argsort(np.linalg.norm(seen.shape - seen.shape.mean(axis=0), axis=1), kind="stable")
    centres = seen.shape[order][spread_out(seen.shape[order], np.full(len(order), spacing), PARTS)]
    found = (_search(seen, centres, pyramid, zoom, roll) for zoom, roll in variants)
    return [result for result in found if result]


def _search(
    seen: Sighting, centres: np.ndarray, pyramid: Pyramid, zoom: float, roll: float
) -> tuple[float, np.ndarray] | None:
    pixels = STEP * float(scale_of(seen.pose)) * zoom
    to_picture = np.column_stack([pixels * EYE, np.full(2, -(PART // 2) * pixels)])
    width, height = (int(side / pixels) + PART for side in pyramid.size)
    picture = pyramid.view(to_picture, (width, height))
    turn = roll + np.arctan2(seen.pose[1, 0], seen.pose[0, 0])
    cos, sin = STEP * np.cos(turn), STEP * np.sin(turn)
    upright = np.array([[cos, sin], [-sin, cos]])
    candidates = []
    for centre in centres:
        to_units = np.column_stack([upright, centre - upright @ np.full(2, PART // 2)])
        part = seen.pyramid.view(compose(seen.pose, to_units), (PART, PART))
        candidates.append(
            best_candidates(1 - cv2.matchTemplate(picture, part, cv2.TM_CCOEFF_NORMED), CANDIDATES)
        )
    places, costs = (np.array(values) for values in zip(*candidates))
    expected = centres @ np.linalg.inv(upright).T
    if len(centres) < 3:
        best = costs[:, 0].argmin()
        cost, found = costs[best, 0], expected + places[best, 0] - expected[best]
    else:
        poses, totals = propose(places, costs, expected, TOLERANCE**2)
        plausible = np.hypot(poses[:, 0, 0] - 1, poses[:, 1, 0]) < STRETCH
        if not plausible.any():
            return None
        totals = totals[plausible]
        each = np.minimum(totals.min(axis=2), ABSENT)
        best = each.mean(axis=1).argmin()
        chosen = places[np.arange(len(places)), totals[best].argmin(axis=1)]
        cost, found = (
            each[best].mean(),
            transform(fit_similarity(expected, chosen, ABSENT - each[best] + 1e-9), expected),
        )
    if not cost < ABSENT - 0.05:
        return None
    linear = (
        pixels * np.linalg.inv(upright)
        if len(centres) < 3
        else fit_similarity(centres, pixels * found)[:, :2]
    )
    return float(cost), np.column_stack([linear, pixels * found.mean(axis=0) - linear @ centres.mean(axis=0)])
