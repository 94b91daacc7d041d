"""How well a sheet explains two photographs."""

from functools import cached_property

import numpy as np

from .fields import length
from .relaxing import Photos, contrast, mismatch, tolerance
from .sheets import Sheet

HARMLESS = 2.0
"""The `mismatch` that costs nothing: the noise of large flat areas must not outweigh a doubled eye."""


class Fit:
    def __init__(self, photos: Photos, sheet: Sheet) -> None:
        self.sheet, self.warped, self.in_view = sheet, photos.warped(sheet), photos.in_view(sheet)
        self.mismatch = mismatch(*self.warped)

    @cached_property
    def contrast(self) -> list[np.ndarray]:
        return [contrast(rgb) for rgb in self.warped]

    @cached_property
    def found(self) -> np.ndarray:
        return self.mismatch < tolerance(*self.contrast)

    @cached_property
    def unexplained(self) -> np.ndarray:
        return (self.mismatch > 1.5 * tolerance(*self.contrast)) & self.in_view

    @cached_property
    def area(self) -> np.ndarray:
        """How much of the keys each cell stands for: a sheet must not gain by squeezing trouble away."""
        turning, shearing = self.sheet.derivatives()
        return np.maximum(1 + length(turning) ** 2 - length(shearing) ** 2, 2 * np.abs(turning.real))

    @cached_property
    def cost(self) -> np.ndarray:
        """What is out of view costs its contrast, so that sliding off the picture is no free way out."""
        charged = np.where(self.in_view, self.mismatch, self.contrast[0] + self.contrast[1])
        return np.maximum(charged - HARMLESS, 0) * self.area
