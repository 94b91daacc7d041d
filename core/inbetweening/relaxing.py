"""Fitting a sheet to two photographs, from coarse to fine.

Gauss-Newton steps weigh a robust difference of colours (normalised as by Zimmer et al., 2011) against the
stretching of the sheet. Matches pull on it as springs, as in large-displacement flow (Brox and Malik, 2011).
"""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from ..morphing.features import blur, slopes
from .fields import as_complex, length, nearest_cell, read, within
from .matches import Matches
from .sheets import Sheet

COARSEST = 600
"""About how many cells the first level has. Each next level has twice as many."""
LEVEL_SIZES, STEPS = (5_000, 60_000), (5, 3)
"""The most steps on levels of so many cells."""
SETTLED = 0.15
"""Cells: a level is done when nearly all of a step is shorter than this."""
STIFFNESS = 15.0
"""The cost of the squared difference between neighbours, against that of a strong edge, which is about 10."""
FAINT = 8.0
"""Grey levels a cell: slopes below this count as noise."""
SHADING = 0.8
"""The share of its surroundings' colour that is taken from each cell, so that changing light matters less."""
MATCH_SPRING, GUIDE_SPRING = 40.0, 600.0
"""The cost of missing a match, and a guide, by a cell; in the units of `STIFFNESS`."""
FADE = 0.03
"""The share of the width over which the sheet returns to its affine part where it is out of view."""
RIM = 2
"""Cells at the edge of a picture that do not count: their surroundings are not known."""
SOLVER_STEPS = 8
"""Of conjugate gradients: few will do, since the coarser levels have settled what reaches far."""
NOISE, TEXTURE_SHARE = 5.0, 0.6
"""Grey levels, and the share of the local contrast, by which two pictures of one thing may differ."""
OUTLIER = 48
"""Grey levels from which a difference is simply wrong, however large."""
_STRETCHING = STIFFNESS * np.array([[0, -1, 0], [-1, 4, -1], [0, -1, 0]], np.float32)
_MEAN = np.full((1, 3), 1 / 3, np.float32)


@dataclass(frozen=True)
class Pulls:
    """What acts on a sheet besides the pictures."""

    matches: Matches = field(default_factory=Matches)
    """They let go when the sheet stays far from them."""
    guides: Matches = field(default_factory=Matches)
    """They never let go."""
    hidden: tuple[np.ndarray, ...] | None = None
    """For each key, uint8 cells that belong to another sheet."""
    area: np.ndarray | None = None
    """The uint8 cells of this sheet that count, if not all."""
    fixed: bool = False
    """Whether the camera is known to stand still, however much of the picture moves."""


class Photos:
    """Two RGB pictures of one size."""

    def __init__(self, a: np.ndarray, b: np.ndarray) -> None:
        self.rgb, self.shape = (a, b), a.shape[:2]

    @cached_property
    def levels(self) -> list[list[np.ndarray]]:
        """Both pictures as they are compared, at each size from the coarsest."""
        count = max(0, round(np.log2(self.shape[0] * self.shape[1] / COARSEST)))
        levels = [[rgb.astype(np.float32) for rgb in self.rgb]]
        for level in range(1, count + 1):
            size = [max(4, round(side / 2 ** (level / 2))) for side in self.shape[::-1]]
            levels.append(
                [cv2.resize(x, size, interpolation=cv2.INTER_AREA) for x in levels[max(level - 2, 0)]]
            )
        return [[cv2.addWeighted(x, 1, blur(x, 2.5), -SHADING, 0) for x in level] for level in levels[::-1]]

    def relaxed(
        self, sheet: Sheet, pulls: Pulls, levels: int | None = None, steps: int | None = None
    ) -> Sheet:
        """Return the sheet fitted on the finest so many levels, or on all."""
        for a, b in self.levels[-(levels or 0) :]:
            sheet, scale = sheet.on(a.shape[:2]), a.shape[1] / self.shape[1]
            # Matches lead the way, but on the finest level their own errors would show.
            matches = pulls.matches.scaled(scale) if scale < 1 else Matches()
            guides = pulls.guides.scaled(scale)
            usual = int(np.interp(np.log(sheet.rest.size), np.log(LEVEL_SIZES), STEPS) + 0.5)
            for taken in range(steps or usual):
                in_view = self.in_view(sheet)
                curvature, slope = _difference(a, b, sheet, in_view & _counting(sheet, pulls))
                if taken % 2 == 1 and levels is None:
                    sheet = (
                        Sheet(np.zeros(3, complex), sheet.half)
                        if pulls.fixed
                        else sheet.refitted(np.minimum(curvature[0] + curvature[1], 1))
                    )
                rest = np.stack([sheet.rest.real, sheet.rest.imag])
                loose = ~in_view * np.float32(STIFFNESS / (FADE * sheet.shape[1]) ** 2)
                curvature[:2] += loose
                slope += loose * rest
                _add_springs(curvature, slope, sheet, matches, MATCH_SPRING, 2.0)
                _add_springs(curvature, slope, sheet, guides, GUIDE_SPRING, np.inf)
                step = _solve(curvature, slope, rest).clip(-1, 1)
                sheet = Sheet(sheet.affine, sheet.rest + as_complex(cv2.merge(list(step))))
                if np.count_nonzero(np.abs(step) > SETTLED) < 0.002 * step.size:
                    break
        return sheet

    def warped(self, sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
        """Return both pictures as the sheet shows them."""
        return read(self.rgb[0], sheet.ends[0]), read(self.rgb[1], sheet.ends[1])

    def in_view(self, sheet: Sheet) -> np.ndarray:
        """Return the cells of the sheet that lie within both pictures."""
        return within(sheet.ends[0], sheet.shape, -RIM) & within(sheet.ends[1], sheet.shape, -RIM)


def _counting(sheet: Sheet, pulls: Pulls) -> np.ndarray | bool:
    """Return the cells whose colours count."""
    size = sheet.shape[::-1]
    counts = pulls.area is None or cv2.resize(pulls.area, size) > 0
    for hidden, places in zip(pulls.hidden or (), sheet.ends):
        counts = counts & (read(cv2.resize(hidden * 255, size, interpolation=cv2.INTER_AREA), places) == 0)
    return counts


def mismatch(a: np.ndarray, b: np.ndarray, window: int = 5) -> np.ndarray:
    """Return the grey levels by which the surroundings of each cell differ in two RGB pictures."""
    difference = np.minimum(cv2.transform(cv2.absdiff(a, b), _MEAN), OUTLIER)
    return cv2.boxFilter(difference, cv2.CV_32F, (window, window))


def contrast(rgb: np.ndarray) -> np.ndarray:
    """Return the grey levels by which the cells round each one differ from their own surroundings."""
    return mismatch(rgb, cv2.blur(rgb, (5, 5)))


def tolerance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the `mismatch` up to which two aligned pictures with these contrasts show the same thing."""
    return NOISE + TEXTURE_SHARE * np.minimum(first, second)


def _difference(
    a: np.ndarray, b: np.ndarray, sheet: Sheet, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Linearise the robust difference: return its curvature as xx, yy and xy, and its slope as x and y."""
    first, second = read(a, sheet.ends[0]), read(b, sheet.ends[1])
    (x, y), residual = slopes(first + second), second - first
    factors = ((x, x), (y, y), (x, y), (x, residual), (y, residual), (residual, residual))
    xx, yy, xy, xr, yr, rr = (cv2.transform(left * right, _MEAN) for left, right in factors)
    scale = 1 / np.sqrt(xx + yy + np.float32(FAINT**2))
    weight = counts * scale / np.sqrt(rr * scale + np.float32(0.25))
    return np.stack([xx, yy, xy]) * weight, np.stack([xr, yr]) * weight


def _add_springs(
    curvature: np.ndarray, slope: np.ndarray, sheet: Sheet, matches: Matches, stiffness: float, reach: float
) -> None:
    if not len(matches):
        return
    miss = sheet.half_at(matches.middle[None].astype(np.complex64))[0] - matches.half
    weights, at = stiffness / (1 + (length(miss) / reach) ** 2), nearest_cell(matches.middle, sheet.shape)
    # Within half a cell the pictures know better. Matches that share a cell share one spring.
    weights *= length(miss) > 0.5
    taken, cell = np.unique(np.ravel_multi_index(at, sheet.shape), return_inverse=True)
    sums = np.array(
        [np.bincount(cell, weights * factor) for factor in (1, miss.real, miss.imag)]
    ) / np.bincount(cell)
    curvature.reshape(3, -1)[:2, taken] += sums[0]
    slope.reshape(2, -1)[:, taken] += sums[1:]


def _solve(curvature: np.ndarray, slope: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Return the step that minimises the quadratic plus the stretching of `rest`, by conjugate gradients."""
    diagonal, pushed = curvature[:2] + np.float32(0.05), np.empty_like(rest)

    def stretching(values: np.ndarray) -> np.ndarray:
        for plane, out in zip(values, pushed):
            cv2.filter2D(plane, -1, _STRETCHING, out, borderType=cv2.BORDER_REPLICATE)
        return pushed

    easing, residual = 1 / (diagonal + np.float32(4 * STIFFNESS)), -stretching(rest) - slope
    step, direction, previous = np.zeros_like(rest), np.zeros_like(rest), 1.0
    for _ in range(SOLVER_STEPS):
        eased = residual * easing
        if (progress := float(np.vdot(residual, eased))) < 1e-9:
            break
        direction, previous = eased + progress / previous * direction, progress
        stretching(direction)
        pushed += diagonal * direction
        pushed += curvature[2] * direction[::-1]
        stride = progress / float(np.vdot(direction, pushed))
        step += stride * direction
        residual -= stride * pushed
    return step
