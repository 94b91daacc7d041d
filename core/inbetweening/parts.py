"""Parts that pass in front of a photograph's background, each on a sheet of its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from .fields import grown, length, nearest_cell, read
from .fits import Fit
from .matches import Matches, agreeing_groups, found_patch
from .relaxing import NOISE, Photos, Pulls, contrast, mismatch, tolerance
from .sheets import Sheet

PARTS, TRIES = 3, 3
"""The most parts in front, and the most guesses at them."""
APART = 2.0
"""Cells of `half` by which a part must move against the background."""
SMALLEST_PATCH, TROUBLED = 20, 0.2
"""The cells of a part, and how much of that area must be unexplained round it, for it to be tried."""
HIDDEN_COST = 3.0
"""The `mismatch` that is charged for what only one key shows, so that hiding it is no free way out."""


@dataclass(frozen=True)
class Layer:
    sheet: Sheet
    mask: np.ndarray | None = None
    """Which of the sheet belongs to a part, as uint8 on a grid twice as fine. The background has none."""

    def in_key(self, end: int) -> np.ndarray:
        """Return the mask as it lies in key A (0) or B (1)."""
        assert self.mask is not None
        return read(self.mask, self.sheet.on(self.mask.shape).behind(end), cv2.INTER_NEAREST)


class Stack:
    """A background and the parts that have been taken off it."""

    def __init__(self, photos: Photos, fine: Photos, background: Fit, pulls: Pulls) -> None:
        self.photos, self.fine, self.background, self.pulls = photos, fine, background, pulls
        self.parts: list[Layer] = []
        self._hidden = (np.zeros(fine.shape, np.uint8),) * 2
        self._cost, self._parts_cost = background.cost, 0.0

    def find_parts(self, features: Matches, tolerated: float) -> None:
        """Take parts off while more than so many cells are unexplained."""
        tries, guesses = 0, self._guesses(features)
        while tries < TRIES and len(self.parts) < PARTS and self._trouble().sum() > tolerated:
            if (seeds := next(guesses, None)) is None:
                return
            tries += self._try(seeds, features)

    def likeness(self) -> float:
        fit = self.background
        detail = (np.maximum(*fit.contrast) > NOISE / 2) & fit.in_view
        if not detail.any():
            return float(np.mean(fit.found))
        return float(np.mean((fit.found | self._covered(fit.sheet, self._hidden))[detail]))

    def _covered(self, sheet: Sheet, hidden: tuple[np.ndarray, ...]) -> np.ndarray:
        """Return the cells of a sheet that a part covers in either key."""
        first, second = (
            read(mask[::2, ::2], end, cv2.INTER_NEAREST) for mask, end in zip(hidden, sheet.ends)
        )
        return grown((first | second) > 0, 2)

    def _trouble(self) -> np.ndarray:
        return self.background.unexplained & ~self._covered(self.background.sheet, self._hidden)

    def _guesses(self, features: Matches) -> Iterator[Matches]:
        """Yield matches that may lie on a part: features that go their own way, and unexplained patches."""
        plain = Sheet(self.background.sheet.affine, np.zeros(self.photos.shape, np.complex64))
        known = features + self.pulls.guides
        yield from islice(agreeing_groups(known.take(plain.misses(known) > APART)), PARTS)
        guides = self.pulls.guides
        yield from (guides.take(np.array([i])) for i in range(len(guides)) if len(guides) <= PARTS)
        changed, trouble = (
            read(mask.view(np.uint8), sheet.behind(0), cv2.INTER_NEAREST) > self._hidden[0][::2, ::2]
            for mask, sheet in (
                (Fit(self.photos, plain).unexplained, plain),
                (self._trouble(), self.background.sheet),
            )
        )
        labels = cv2.connectedComponents((~grown(~changed, 1)).view(np.uint8))[1]
        areas, troubled = np.bincount(labels.ravel()), np.bincount(labels.ravel(), trouble.ravel())
        worthy = np.flatnonzero(
            (areas >= SMALLEST_PATCH) & (areas < labels.size / 6) & (troubled > TROUBLED * areas)
        )
        for label in worthy[np.argsort(-areas[worthy], kind="stable")][:TRIES]:
            seeds = found_patch(*self.photos.rgb, labels == label)
            if plain.misses(seeds).mean() > APART:
                yield seeds

    def _try(self, seeds: Matches, features: Matches) -> bool:
        """Add the part that these matches lie on, if that explains the pictures better.

        Returns whether it was worth a full try.
        """
        near = np.zeros(self.photos.shape, bool)
        near[nearest_cell(seeds.middle, near.shape)] = True
        near = grown(near, 3)
        sheet = Sheet.rigid(seeds, self.photos.shape)
        reach = min(int(1.5 * np.median(length(seeds.half))) + 2, 40)
        troubled = (self._trouble() & grown(near, reach)).sum() >= TROUBLED * near.sum()
        if not troubled or Fit(self.photos, sheet).found[near].mean() < 0.25:
            return False
        sheet = self.photos.relaxed(sheet, Pulls(seeds, area=near.view(np.uint8)), levels=3)
        plain = Sheet(self.background.sheet.affine, np.zeros_like(sheet.rest))
        mask = self._outline(sheet, plain, near)
        if mask.sum() < 4 * SMALLEST_PATCH:
            return True
        hidden = self._with(Layer(sheet, mask))
        free = [
            hide[nearest_cell(2 * at, hide.shape)] == 0 for hide, at in zip(hidden, (features.a, features.b))
        ]
        pulls = Pulls(
            features.take(free[0] & free[1]), hidden=tuple(grown(h > 0, 4).view(np.uint8) for h in hidden)
        )
        background = Fit(self.photos, self.photos.relaxed(plain, pulls))
        sheet = self.photos.relaxed(sheet, Pulls(area=(~grown(mask == 0, 2)).view(np.uint8)), levels=2)
        part = Layer(sheet, self._outline(sheet, background.sheet, near))
        hidden, fit = self._with(part), Fit(self.photos, sheet)
        assert part.mask is not None
        parts_cost = self._parts_cost + float(fit.cost[~grown(part.mask[::2, ::2] == 0, 2)].sum())
        covered = self._covered(background.sheet, hidden)
        cost = np.where(covered, np.float32(HIDDEN_COST), background.cost)
        # Where the background is as good without the part, hiding it counts neither for it nor against.
        if cost.sum() + parts_cost < self._cost.sum() + self._parts_cost - 0.25 * self._cost[covered].sum():
            self.parts.append(part)
            self.background, self._hidden, self._cost, self._parts_cost = background, hidden, cost, parts_cost
        return True

    def _with(self, part: Layer) -> tuple[np.ndarray, np.ndarray]:
        return self._hidden[0] | part.in_key(0), self._hidden[1] | part.in_key(1)

    def _outline(self, sheet: Sheet, background: Sheet, near: np.ndarray) -> np.ndarray:
        """Return the fine cells, joined to those `near`, that a sheet explains and the background cannot."""
        sheet, background = sheet.on(self.fine.shape), background.on(self.fine.shape)
        warped = self.fine.warped(sheet)
        own, rival = mismatch(*warped, 3), mismatch(*self.fine.warped(background), 3)
        rivals = [read(read(rival, background.behind(end)), sheet.ends[end]) for end in (0, 1)]
        fits = own < 1.5 * tolerance(*map(contrast, warped))
        mask = (fits & (np.maximum(*rivals) > own + NOISE)).view(np.uint8)
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
        mask = cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, disc), cv2.MORPH_OPEN, disc)
        labels = cv2.connectedComponents(mask)[1]
        mask &= np.isin(labels, np.unique(labels[::2, ::2][near]))
        outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        mask = cv2.drawContours(mask, outlines, -1, 1, cv2.FILLED)
        # The window of `mismatch` has taken a cell off the rim.
        return cv2.dilate(cv2.medianBlur(mask, 5), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
