"""The motion between two photographs: one sheet for the whole picture, and one for each part that passes
in front of it.

A single sheet suits all that bends and turns. Each further step is taken only while the pictures are not
yet explained, and is kept only if it explains them better.
"""

from dataclasses import dataclass, replace
from itertools import islice

import cv2
import numpy as np

from ..morphing.features import blur
from .fields import cells, grown, halved, length, read
from .fits import HARMLESS, Fit
from .matches import Matches, agreeing_groups, matched_by_flow, matched_features, matched_nearby
from .parts import APART, Layer, Stack
from .relaxing import NOISE, Photos, Pulls, contrast, mismatch
from .sheets import Sheet

FAR_OFF, NEAR_OFF = 0.06, 0.004
"""The shares of a picture's detail that may be left unexplained before a far search, and a near one."""
DISSENT = 0.1
"""The share of the features that a sheet may miss before another is started from them."""
REPAIRS, WORTHWHILE = 3, 0.04
"""The most repairs of a sheet, and the share of the mismatch that one must remove for another to follow."""
UNMOVED_SPACING, FIXED_SHARE = 6, 0.15
"""Cells between places that stay put, and the share of the picture that they fill if the camera is fixed."""


@dataclass(frozen=True)
class Layers:
    layers: list[Layer]
    """From back to front."""
    gain: np.ndarray
    """How much brighter each channel is in B than in A."""
    likeness: float
    """The share of the keys' detail that was found in both."""


def find_layers(a: np.ndarray, b: np.ndarray, guides: Matches) -> Layers:
    """Match two RGB pictures with even sides, on sheets of half their size. `guides` are on the pictures."""
    small = halved(a), halved(b)
    photos, pulls = Photos(*small), Pulls(guides=guides.scaled(0.5))
    start = Sheet.rigid(pulls.guides, photos.shape) if len(guides) else Sheet.still(photos.shape)
    detail, unmoved = contrast(small[0]) > NOISE / 2, _unmoved(*small)
    far_off, near_off = FAR_OFF * detail.sum(), NEAR_OFF * detail.sum()
    flow = matched_by_flow(*photos.rgb, detail).allowed_by(pulls.guides)
    pulls = replace(pulls, fixed=len(unmoved) * UNMOVED_SPACING**2 > FIXED_SHARE * detail.size)
    fit, gain = _relit(photos, photos.relaxed(start, replace(pulls, matches=flow + unmoved)))
    features = Matches()
    if fit.unexplained.sum() > far_off:
        features = matched_features(*small).supported().allowed_by(pulls.guides)
    if len(features) and np.mean(fit.sheet.misses(features) > APART) > DISSENT:
        for group in islice(agreeing_groups(features), 1):
            seeded = photos.relaxed(
                Sheet.rigid(group, photos.shape), replace(pulls, matches=features + unmoved)
            )
            fit, gain = min((fit, gain), _relit(photos, seeded), key=lambda lit: lit[0].cost.sum())
    photos = Photos(small[0], _lit(small[1], 1 / gain)) if np.abs(gain - 1).max() > 0.01 else photos
    for _ in range(REPAIRS):
        before = fit.cost.sum()
        if fit.unexplained.sum() > near_off:
            fit = _repaired(photos, fit, pulls, features)
        if fit.cost.sum() > (1 - WORTHWHILE) * before:
            break
    stack = Stack(photos, Photos(a, _lit(b, 1 / gain)), fit, pulls)
    stack.find_parts(features, near_off)
    return Layers([Layer(stack.background.sheet), *stack.parts], gain, stack.likeness())


def _unmoved(a: np.ndarray, b: np.ndarray) -> Matches:
    """Return places of a fixed backdrop whose texture is too faint to hold the sheet by itself."""
    staying, window = mismatch(a, b, 15), np.s_[3::UNMOVED_SPACING, 3::UNMOVED_SPACING]
    shifted = np.minimum(*(mismatch(a, np.roll(b, 6, axis), 15) for axis in (0, 1)))
    places = cells(staying.shape)[window][((staying < 0.5 * shifted) & ~grown(staying > HARMLESS, 4))[window]]
    return Matches(places, places)


def _lit(rgb: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return cv2.transform(rgb, np.diag(gain))


def _relit(photos: Photos, sheet: Sheet) -> tuple[Fit, np.ndarray]:
    """Return the fit of a sheet once B is in the light of A, and B's gain."""
    first, second = (rgb[photos.in_view(sheet)][::17] for rgb in photos.warped(sheet))
    usable = ((first > 16) & (second > 16)).all(axis=1)
    gain = np.median(second[usable] / first[usable], axis=0).clip(0.5, 2) if usable.sum() > 20 else np.ones(3)
    return Fit(Photos(photos.rgb[0], _lit(photos.rgb[1], 1 / gain)), sheet), gain


def _repaired(photos: Photos, fit: Fit, pulls: Pulls, features: Matches) -> Fit:
    """Pull the sheet out of local minima, such as a thin brow that has moved by more than its width."""
    a, b = fit.warped
    near = matched_nearby(a, b, fit.unexplained) + matched_nearby(b, a, fit.unexplained).reversed()
    if not len(near := near.take(length(near.half) > 0.6)):
        return fit
    ends = (read(end, places[None])[0] for end, places in zip(fit.sheet.ends, (near.a, near.b)))
    sheet = photos.relaxed(fit.sheet, replace(pulls, matches=Matches(*ends) + features), levels=4, steps=2)
    better = blur(fit.cost - Fit(photos, sheet).cost, 5) > 0.2
    share = blur(grown(better, 4).astype(np.float32), 3)
    mixed = Fit(photos, Sheet(fit.sheet.affine, fit.sheet.rest + share * (sheet.half - fit.sheet.half)))
    return mixed if mixed.cost.sum() < fit.cost.sum() else fit
