"""Places that show the same thing in two keys, and the searches that find them however far they move."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from ..geometry.procrustes import fit_turn, similarity
from .fields import as_complex, as_xy, cells, fetched, length, within

FEATURES, NEARBY_COUNT = 800, 50
"""The most features of a picture, and the most small patches that one repair looks for."""
DISTINCT = 0.85
"""Lowe's ratio: how much nearer a feature's best match must be than its second best."""
AGREEING = 4
"""Matches that must fit one similarity: two define it, so two more vouch for it."""
REACH = 3.0
"""Cells by which a match may miss that similarity: dense matching finds the rest."""
FLOW_SPACING, FLOW_MISMATCH = 4, 25
"""Cells between the matches that optical flow gives, and the grey levels by which they may differ."""

PATCH_TURNS = np.radians([0, -25, 25, -50, 50, -75, 75])
"""The turns at which a patch is looked for: dense matching finds what lies between them."""
NEARBY_PATCH, NEARBY_REACH = 4, 10
"""Cells: the radius of a small patch, and how far from its place it is looked for."""


@dataclass(frozen=True)
class Matches:
    """Complex places in picture A and in picture B."""

    a: np.ndarray = field(default_factory=lambda: np.empty(0, complex))
    b: np.ndarray = field(default_factory=lambda: np.empty(0, complex))

    def __len__(self) -> int:
        return len(self.a)

    def __add__(self, other: "Matches") -> "Matches":
        return Matches(np.r_[self.a, other.a], np.r_[self.b, other.b])

    @property
    def middle(self) -> np.ndarray:
        return (self.a + self.b) / 2

    @property
    def half(self) -> np.ndarray:
        return (self.b - self.a) / 2

    def take(self, chosen: np.ndarray) -> "Matches":
        return Matches(self.a[chosen], self.b[chosen])

    def reversed(self) -> "Matches":
        return Matches(self.b, self.a)

    def scaled(self, factor: float) -> "Matches":
        """Return the places on a grid with so many times the cells across."""
        return Matches(*((places + (0.5 + 0.5j)) * factor - (0.5 + 0.5j) for places in (self.a, self.b)))

    def similarity(self) -> tuple[complex, complex]:
        """Return the turn z and the shift s of the least-squares fit b = z a + s."""
        turn, shift = fit_turn(self.a.astype(complex), self.b.astype(complex))
        return complex(turn), complex(shift)

    def allowed_by(self, guides: "Matches") -> "Matches":
        """Return those that the nearest guide does not contradict."""
        if not len(guides) or not len(self):
            return self
        nearest = guides.take(np.abs(self.a[:, None] - guides.a).argmin(axis=1))
        span = self.a - nearest.a
        return self.take(
            np.abs(self.b - nearest.b - guides.similarity()[0] * span) < REACH + 0.4 * np.abs(span)
        )

    def supported(self) -> "Matches":
        """Return those that move much as two of their nearest neighbours do."""
        if len(self) < 3:
            return Matches()
        apart = np.abs(self.a[:, None] - self.a)
        near = np.argsort(np.where(apart < 1, np.inf, apart), axis=1, kind="stable")[:, :6]
        unlike = 2 * np.abs(self.half[near] - self.half[:, None])
        allowed = REACH + 0.5 * np.minimum(np.take_along_axis(apart, near, axis=1), 40)
        return self.take((unlike < allowed).sum(axis=1) >= 2)


def matched_features(a: np.ndarray, b: np.ndarray) -> Matches:
    """Return the SIFT features (Lowe, 2004) of one RGB picture that have a clear match in another."""
    sift = cv2.SIFT_create(FEATURES, contrastThreshold=0.01)
    (in_a, of_a), (in_b, of_b) = (sift.detectAndCompute(rgb, None) for rgb in (a, b))
    if min(len(in_a), len(in_b)) < AGREEING:
        return Matches()
    nearest = cv2.BFMatcher().knnMatch(of_a, of_b, 2)
    clear = [best for best, second in nearest if best.distance < DISTINCT * second.distance]
    places = {(*in_a[match.queryIdx].pt, *in_b[match.trainIdx].pt) for match in clear}
    return Matches(*as_complex(np.reshape(sorted(places), (-1, 2, 2))).T)


def matched_by_flow(a: np.ndarray, b: np.ndarray, wanted: np.ndarray) -> Matches:
    """Return evenly spread `wanted` cells that optical flow (Kroeger et al., 2016) takes there and back."""
    search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(0)
    search.setVariationalRefinementIterations(0)
    a, b = (cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) for rgb in (a, b))
    forth, back = as_complex(search.calc(a, b, None)), as_complex(search.calc(b, a, None))
    start = cells(forth.shape)
    sure = (
        wanted
        & (length(forth + fetched(back, forth)) < 0.7 + 0.1 * length(forth))
        & within(start + forth, a.shape)
    )
    sure &= cv2.blur(cv2.absdiff(a, fetched(b, forth)), (5, 5)) < FLOW_MISMATCH
    chosen = np.s_[FLOW_SPACING // 2 :: FLOW_SPACING, FLOW_SPACING // 2 :: FLOW_SPACING]
    return Matches(start[chosen][sure[chosen]], (start + forth)[chosen][sure[chosen]])


def agreeing_groups(matches: Matches) -> Iterator[Matches]:
    """Yield groups of matches that move as one, largest first."""
    while len(matches) >= AGREEING:
        matrix, fits = cv2.estimateAffinePartial2D(
            as_xy(matches.a), as_xy(matches.b), ransacReprojThreshold=REACH
        )
        if matrix is None or fits.sum() < AGREEING:
            return
        group, matches = matches.take(fits.ravel() > 0), matches.take(fits.ravel() == 0)
        if 0.4 < abs(group.similarity()[0]) < 2.5:
            yield group


def matched_nearby(a: np.ndarray, b: np.ndarray, wanted: np.ndarray) -> Matches:
    """Return where small patches on the `wanted` cells of one RGB picture are, not far away, in another."""
    grey, mask = cv2.cvtColor(a, cv2.COLOR_RGB2GRAY), wanted.view(np.uint8)
    corners = cv2.goodFeaturesToTrack(grey, NEARBY_COUNT, 0.02, NEARBY_PATCH, mask=mask, blockSize=5)
    margin, side = NEARBY_PATCH + NEARBY_REACH, 2 * NEARBY_PATCH + 1
    a, b = (cv2.copyMakeBorder(rgb, *[margin] * 4, cv2.BORDER_REPLICATE) for rgb in (a, b))
    found = []
    for x, y in [] if corners is None else corners[:, 0].astype(int):
        patch = a[y + NEARBY_REACH :, x + NEARBY_REACH :][:side, :side]
        costs = cv2.matchTemplate(b[y : y + 2 * margin + 1, x : x + 2 * margin + 1], patch, cv2.TM_SQDIFF)
        cost, _, best, _ = cv2.minMaxLoc(costs)
        unmoved, flat = costs[NEARBY_REACH, NEARBY_REACH], (cv2.meanStdDev(patch)[1] ** 2).sum() * side**2
        if cost < 0.4 * min(unmoved, flat):
            found.append((complex(x, y), complex(x, y) + complex(*best) - NEARBY_REACH * (1 + 1j)))
    return Matches(*np.array(found, complex).reshape(-1, 2).T)


def found_patch(a: np.ndarray, b: np.ndarray, patch: np.ndarray) -> Matches:
    """Return where the cells of a mask on A are in B, by trying every place and several turns.

    This finds what has an outline but no features, such as a ball.
    """
    rows, columns = np.nonzero(patch)
    inside = columns + 1j * rows
    centre, radius = inside.mean(), np.abs(inside - inside.mean()).max() + 2
    shrink = int(np.clip(radius / 6, 1, min(patch.shape) // 16))
    side = int(2 * radius / shrink) + 1
    source = np.dstack([cv2.blur(a, (shrink | 1,) * 2), patch * np.uint8(255)])
    whole = cv2.resize(b, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    whole = cv2.copyMakeBorder(whole, *[side // 2] * 4, cv2.BORDER_REPLICATE).astype(np.float32)
    squares, middle, tries = cv2.transform(whole * whole, np.ones((1, 3))), (side - 1) / 2 * (1 + 1j), []
    for angle in PATCH_TURNS:
        back = shrink * np.exp(-1j * angle)
        matrix = similarity(back, centre - back * middle)
        turned = cv2.warpAffine(source, matrix, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        mask = (turned[..., 3] > 127).astype(np.float32)
        colours = turned[..., :3] * mask[..., None]
        costs = cv2.matchTemplate(squares, mask, cv2.TM_CCORR)
        costs -= 2 * cv2.matchTemplate(whole, colours, cv2.TM_CCORR)
        cost, _, place, _ = cv2.minMaxLoc(costs)
        mean_square = (cost + np.sum(colours**2)) / (mask.sum() + 1)
        # A round thing fits at any turn, so the least turn is preferred.
        tries.append(((mean_square + 400) * (1 + abs(angle) / 2), angle, place))
    _, angle, place = min(tries)
    target = shrink * (complex(*place) + middle + (0.5 - side // 2) * (1 + 1j)) - (0.5 + 0.5j)
    inside = inside[:: len(inside) // 40 + 1]
    return Matches(inside, target + (inside - centre) * np.exp(1j * angle))
