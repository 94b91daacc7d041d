"""Placing the points on one picture: search, eigen-point stages, final fit, and how sure it is."""

import numpy as np

from ..geometry.procrustes import fit_similarity, radius_of, transform
from ..geometry.pyramid import Pyramid
from .examples import MIN_RADIUS
from .finder import SMALLEST
from .fitting import COARSE, DETAIL, FINE, MIDDLE, WIDEST, Fit, PatchModel
from .placer import Placer
from .shapes import nearness

CANDIDATES, FINALISTS = 10, 3
"""Places from the search that get a first look, and those of them that may be fitted in full."""
CLOSE_RACE = 0.06
"""How far behind the best score a finalist may be."""
STEPS = 6
"""The most steps of the fit on each level."""
FOUND, KEPT, CERTAIN = 0.22, 0.08, 0.4
"""The `evidence` from which a search has found the subject, from which one that is being followed is still
there, and from which no doubt is left."""
FOUND_BROADLY = 0.28
"""What stands for FOUND on the coarser levels: fur and cloth look different in detail from each side."""
SPECK_DOUBT = 0.08
"""The further evidence asked of a subject far smaller than its examples: some speck always looks alike."""
SURE = 0.95
"""The likeness round a point at which its confidence is 1. It is 0 at half of what chance gives."""
FAMILIAR = (0.85, 0.93)
"""The scores between which the detail level comes into play; its shapes are too stiff for a new look."""
QUIET_MOVE, QUIET_LOSS = 0.05, 0.25
"""The most that any point may lie from its guess, in radii, and lose in likeness from one frame to the next,
for the fine level to be trusted alone."""
LEAP_LOSS = 0.04
"""The loss of score from one frame to the next that suggests a move beyond the middle level's reach."""
MOBILE, PART = 0.03, 0.6
"""Model units: the deviation from which a point moves by itself, and the reach of what moves with it."""
SPRING = 3.0
"""Deviations by which such a part is tried either way."""
NEIGHBOURHOOD = 0.2
"""Model units over which likeness is pooled: a point on plain skin is as sure as those around it."""


def search(placer: Placer, picture: Pyramid, region: np.ndarray | None = None) -> Fit:
    """Return the best fit anywhere in the picture, or with its centre in the mask `region`."""
    mean = placer.model.mean
    poses = placer.finder.candidates(picture, CANDIDATES, region)
    looks = [_first_look(placer, picture, transform(pose, mean)) for pose in poses]
    looks = [look for look in looks if region is None or _inside(look, region)]
    if not looks:
        return Fit(mean * min(picture.size) / 8 + np.array(picture.size) / 2, np.zeros(len(mean)))
    looks.sort(key=lambda look: -look.score)
    finalists = [look for look in looks[:FINALISTS] if look.score >= looks[0].score - CLOSE_RACE]
    return max((settle(placer, picture, look.xy) for look in finalists), key=lambda fit: fit.score)


def _inside(fit: Fit, region: np.ndarray) -> bool:
    x, y = np.clip(fit.xy.mean(axis=0), 0, np.array(region.shape[::-1]) - 1).astype(int)
    return bool(region[y, x])


def _first_look(placer: Placer, picture: Pyramid, xy: np.ndarray) -> Fit:
    if placer.paper:
        return placer.model.fit(picture, xy, WIDEST, steps=0)
    for stage in (placer.stages[0], *placer.stages[:2]):
        xy = stage.improve(picture, xy)
    return placer.model.fit(picture, xy, COARSE, steps=2)


def settle(placer: Placer, picture: Pyramid, xy: np.ndarray) -> Fit:
    """Return the best fit to a subject that is roughly at `xy`, whatever its shape."""
    model = placer.model
    if placer.paper:
        return model.fit(picture, placer.paper.estimate(picture, xy)[0], FINE, steps=0)
    plain = transform(fit_similarity(model.mean, xy), model.mean)
    for stage in placer.stages[1:]:
        xy = stage.improve(picture, stage.improve(picture, xy))
    fits = []
    for start, levels in ((xy, (COARSE,)), (plain, (WIDEST, COARSE))):
        for level in levels:
            start = model.improve(picture, start, level, STEPS)
        fits.append(model.fit(picture, start, MIDDLE, STEPS))
    return model.fit(picture, max(fits, key=lambda fit: fit.score).xy, FINE, STEPS)


def update(placer: Placer, picture: Pyramid, before: Fit, guess: np.ndarray, *, calm: bool) -> Fit:
    """Return a quick fit near a `guess` that was made from the frame before.

    Each further level is tried only if the last one falls short; the finest alone only if things are `calm`.
    """
    model, fits = placer.model, []
    if placer.paper:
        return settle(placer, picture, guess)

    def closed_in(xy: np.ndarray) -> Fit:
        fits.append(model.fit(picture, model.improve(picture, xy, MIDDLE, steps=3), FINE, steps=2))
        return max(fits, key=lambda fit: fit.score)

    if calm:
        fits.append(fit := model.fit(picture, guess, FINE, steps=2))
        if is_near(fit.xy, guess) and (before.likeness - fit.likeness).max() < QUIET_LOSS:
            return fit
        guess = fit.xy
    fit = closed_in(guess)
    if fit.score <= before.score - LEAP_LOSS:
        fit = closed_in(placer.stages[1].improve(picture, fit.xy))
    if (way := _sprung(model, before, fit)) is None:
        return fit
    tries = (model.fit(picture, fit.xy + side * way, MIDDLE, steps=2) for side in (-1, 1))
    return closed_in(max(tries, key=lambda each: each.score).xy)


def _sprung(model: PatchModel, before: Fit, fit: Fit) -> np.ndarray | None:
    """Return the (N, 2) pixels by which a part may have sprung away, as a lid does, if one lost its look."""
    coupling = model.levels[MIDDLE].coupling
    own = coupling.reshape(len(fit.xy), 2, -1)
    loss = (before.likeness - fit.likeness) * (np.linalg.norm(own, axis=(1, 2)) > MOBILE)
    if loss.max() < QUIET_LOSS:
        return None
    point = loss.argmax()
    way = (coupling @ np.linalg.svd(own[point], full_matrices=False)[2][0]).reshape(-1, 2)
    way *= SPRING * nearness(model.mean, model.mean[[point]], PART)
    return way @ fit_similarity(model.mean, fit.xy)[:, :2].T


def is_near(xy: np.ndarray, guess: np.ndarray) -> bool:
    """Whether the fine level reaches from the one to the other."""
    return bool(np.abs(xy - guess).max() < QUIET_MOVE * radius_of(xy))


def polish(placer: Placer, picture: Pyramid, fit: Fit) -> Fit:
    """Return a settled fit made more exact, if the subject is large enough and much like its examples."""
    share = np.interp(fit.score, FAMILIAR, (0, 1))
    if placer.paper or not share or radius_of(fit.xy) < placer.model.levels[FINE].canvas.resolution:
        return fit
    detailed = placer.model.fit(picture, fit.xy, DETAIL, STEPS)
    return Fit(fit.xy + share * (detailed.xy - fit.xy), fit.likeness)


def evidence(placer: Placer, fit: Fit, level: int = FINE) -> float:
    """Return how well a fit shows that the subject is there: 0 for chance, and 1 for an example."""
    chance = float(placer.chance[level])
    return (fit.score - chance) / (1 - chance) if radius_of(fit.xy) > MIN_RADIUS else 0.0


def is_found(placer: Placer, picture: Pyramid, fit: Fit) -> bool:
    """Whether a search has hit on the subject, by its fine detail or else by its broad shapes."""
    broad = (evidence(placer, placer.model.fit(picture, fit.xy, i, 0), i) for i in (COARSE, MIDDLE))
    doubt = SPECK_DOUBT * (radius_of(fit.xy) < SMALLEST * placer.finder.radius)
    return evidence(placer, fit) - doubt >= FOUND or sum(broad) / 2 - doubt >= FOUND_BROADLY


def confidence(placer: Placer, fit: Fit, size: tuple[int, int]) -> np.ndarray:
    """Return how sure each point is, from 0 to 1; 0 where it is hidden or outside a picture of `size`."""
    weights = nearness(placer.model.mean, placer.model.mean, NEIGHBOURHOOD)
    pooled = weights @ fit.likeness / weights.sum(axis=1)
    inside = ((fit.xy >= -0.5) & (fit.xy <= np.array(size) - 0.5)).all(axis=1)
    local = np.interp(pooled, (placer.chance[FINE] / 2, SURE), (0, 1)) ** 2
    return local * inside * np.interp(evidence(placer, fit), (0, CERTAIN), (0, 1))
