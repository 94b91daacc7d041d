"""Patches round the nodes on several levels, and the sub-pixel match between two sets of them."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ..geometry.procrustes import scale_of, transform
from ..geometry.pyramid import Pyramid
from . import tuning
from .matrices import EYE, apply, inverse

SAMPLES = tuning.PATCH**2
_WIDE = tuning.PATCH + 2 * tuning.SEARCH
_APERTURE = 0.002
"""Added to a template's Hessian, so that an edge has a large variance along itself, not an infinite one."""


def _grid(side: int) -> np.ndarray:
    """Return the (3, side * side) homogeneous places of a square of samples round 0."""
    offsets = np.arange(side) - side // 2
    return np.stack([*np.meshgrid(offsets, offsets), np.ones((side, side))]).reshape(3, -1).astype(np.float32)


def _blur(side: int, sigma: float) -> np.ndarray:
    """Return the matrix that blurs a row of samples. At this size a product beats any filter."""
    weights = np.exp(-(np.subtract.outer(range(side), range(side)) ** 2) / (2 * sigma**2)).round(6)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


_GRID, _WIDE_GRID, _SLIDES = _grid(tuning.PATCH), _grid(_WIDE), _grid(2 * tuning.SEARCH + 1)[:2].T
_WINDOW = _blur(tuning.PATCH, tuning.PATCH_SIGMA)[tuning.PATCH // 2]
_WEIGHTS = np.kron(_WINDOW, _WINDOW)
_ROOTS = np.sqrt(_WEIGHTS)
_BLURS = {side: _blur(side, tuning.DETAIL_SIGMA) for side in (tuning.PATCH, _WIDE)}
_SLIDING = np.stack([np.pad(_WINDOW, (i, 2 * tuning.SEARCH - i)) for i in range(2 * tuning.SEARCH + 1)])
_INNER = _ROOTS / 2 * (np.abs(_GRID[:2]) < tuning.PATCH // 2)
"""Weights of central differences in x and in y: none at the border, where there is no such difference."""


class Templates(NamedTuple):
    """Patches made ready to be matched against. Each array starts with the level and the node."""

    rows: np.ndarray
    """(L, N, 3, S) the patch, and how it changes with a shift in x and in y."""
    overlap: np.ndarray
    """(L, N) complex: the products of those two changes with the patch."""
    axis: np.ndarray
    """(L, N) complex: the direction across the patch's edges. The second axis is a quarter turn on."""
    strength: np.ndarray
    """(L, N, 2) the Hessian's eigenvalues: how sharply a shift along each axis shows."""
    contrast: np.ndarray
    """(L, N)"""


class Match(NamedTuple):
    """Where N nodes are, by one template each."""

    shift: np.ndarray
    """(N, 2) units from where the patches were taken."""
    covariance: np.ndarray
    """(N, 2, 2)"""
    scores: np.ndarray
    """(L, N)"""


@dataclass(frozen=True)
class Patches:
    """S samples round each of N nodes on L levels, taken along the stretch of the subject."""

    values: np.ndarray
    """(L, N, S) levelled detail, weighted, with a mean of 0 and a norm of 1."""
    contrast: np.ndarray
    """(L, N) the norm before."""
    whole: np.ndarray
    """(L, N) false where much of a patch is outside the picture."""
    shape: np.ndarray
    """(N, 2) where they were taken, in units."""
    strain: np.ndarray
    """(N, 2, 2)"""
    steps: np.ndarray
    """(L,)"""

    @classmethod
    def take(
        cls, pyramid: Pyramid, pose: np.ndarray, shape: np.ndarray, strain: np.ndarray, steps: np.ndarray
    ) -> "Patches":
        detail = _detail(pyramid, pose, shape, strain, steps, _GRID)
        detail -= _WEIGHTS @ detail
        contrast = np.sqrt(_WEIGHTS @ (detail * detail)) + np.float32(1e-3)
        detail *= 1 / contrast
        values = np.multiply(detail.T, _ROOTS, order="C").reshape(len(steps), len(shape), SAMPLES)
        contrast = contrast.reshape(values.shape[:2])
        whole = pyramid.margin(transform(pose, shape)) > tuning.PATCH_SIGMA * scale_of(pose) * steps[:, None]
        return cls(values, contrast, whole, shape, strain, steps)

    def templates(self, nodes: np.ndarray | slice = slice(None), *, lasting: bool = False) -> Templates:
        """A `lasting` template is matched after the subject has bent, so it allows for a wrong strain."""
        values, contrast = self.values[:, nodes], self.contrast[:, nodes]
        rows = np.empty((*contrast.shape, 3, SAMPLES), np.float32)
        rows[:, :, 0], flat = values, np.pad((values / _ROOTS).ravel(), tuning.PATCH)
        for row, stride in enumerate((1, tuning.PATCH)):
            ahead, behind = (flat[tuning.PATCH + offset :][: values.size] for offset in (stride, -stride))
            np.multiply((ahead - behind).reshape(values.shape), _INNER[row], out=rows[:, :, 1 + row])
        if lasting:
            rows[:, :, 1:] = _beyond_strain(rows[:, :, 1:], values)
        # What a change of contrast could explain as well says nothing about a shift.
        (cx, xx, xy), (cy, _, yy) = np.einsum("lnis,lnjs->ijln", rows[:, :, 1:], rows)
        xx, xy, yy = xx - cx * cx, xy - cx * cy, yy - cy * cy
        skew = (xx - yy) / 2 + 1j * xy
        strength = ((xx + yy) / 2 + _APERTURE)[..., None] + np.abs(skew)[..., None] * (1, -1)
        return Templates(rows, cx + 1j * cy, np.exp(0.5j * np.angle(skew)), strength, contrast)

    def coarsest(self, levels: int) -> "Patches":
        values, contrast, whole, steps = (
            a[:levels] for a in (self.values, self.contrast, self.whole, self.steps)
        )
        return Patches(values, contrast, whole, self.shape, self.strain, steps)

    def match(self, templates: Templates, floor: float) -> Match:
        """One Gauss-Newton step towards the best correlation on each level, fused by their certainty.

        No level is surer than `floor` square samples.
        """
        correlation, x, y = np.einsum("lnks,lns->kln", templates.rows, self.values).astype(float, order="C")
        turned = (x + 1j * y - correlation * templates.overlap) * templates.axis.conj()
        slope = np.array([turned.real, turned.imag])
        strength = templates.strength.transpose(2, 0, 1).copy()
        step = slope / strength
        explained = (correlation**2 + np.add.reduce(step * slope)) * (correlation > 0)
        explained = explained.clip(1e-3, 0.9995)
        step /= -np.maximum(correlation, 0.3)
        correlation, unlike = np.sqrt(explained), 1 / explained - 1
        misfit = unlike + tuning.REACH * np.add.reduce(step * step)
        noise = (tuning.NOISE_LINEAR + tuning.NOISE_SQUARE * misfit) * misfit + floor / np.add.reduce(
            1 / strength
        )
        noise *= 1 + np.exp((tuning.POOR_SCORE - correlation) / tuning.POOR_FALL) + 1e6 * ~self.whole
        steps = self.steps[:, None]
        noise *= steps**2 * np.array(tuning.LEVEL_NOISE)[: len(steps), None]
        # Noise and sampling give even a straight edge some strength along itself, which tells nothing.
        spurious = tuning.SPURIOUS * np.add.reduce(strength) + tuning.SPURIOUS_NOISE * np.minimum(
            unlike, tuning.NOISE_MISFIT
        )
        weight = strength / ((1 + (spurious / strength) ** 2) * noise)

        axis, pull = templates.axis, weight * step * steps
        pull = np.add.reduce(axis * (pull[0] + 1j * pull[1]))
        skew = np.add.reduce(axis * axis * (weight[0] - weight[1])) / 2
        information = np.multiply.outer(weight.sum(axis=(0, 1)) / 2, EYE)
        information += np.stack([skew, -1j * skew], axis=1).view(float).reshape(-1, 2, 2)
        covariance = inverse(information)
        shift = apply(covariance, pull.view(float).reshape(-1, 2))
        a, b, flat = self.contrast, templates.contrast, tuning.FLAT**2
        scores = 2 * (a * b * correlation + flat) / (a * a + b * b + 2 * flat)
        return Match(apply(self.strain, shift), covariance, scores)


def search(
    pyramid: Pyramid, pose: np.ndarray, shape: np.ndarray, strain: np.ndarray, step: float, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Slide the (K, S) `values` of templates over the surroundings of K nodes, by whole samples.

    Returns each one's best shift in units, and the correlation there.
    """
    if not len(shape):
        return np.empty((0, 2)), np.empty(0)
    wide = _detail(pyramid, pose, shape, strain, np.array([step]), _WIDE_GRID)
    pairs = zip(wide.T.reshape(-1, _WIDE, _WIDE), (values * _ROOTS).reshape(-1, tuning.PATCH, tuning.PATCH))
    products = np.array([cv2.matchTemplate(*pair, cv2.TM_CCORR).ravel() for pair in pairs])
    variance = _filtered(wide * wide, _SLIDING) - _filtered(wide, _SLIDING) ** 2
    scores = products / np.sqrt(variance.T + tuning.FLAT**2 / 4)
    best = (scores - tuning.FAR * (_SLIDES**2).sum(axis=1)).argmax(axis=1)
    return apply(strain, step * _SLIDES[best]), scores[np.arange(len(best)), best]


def _detail(
    pyramid: Pyramid,
    pose: np.ndarray,
    shape: np.ndarray,
    strain: np.ndarray,
    steps: np.ndarray,
    grid: np.ndarray,
) -> np.ndarray:
    """Return a column of samples for each level and node, levelled so that no edge drowns texture by it."""
    side, scale = round(grid.shape[1] ** 0.5), float(scale_of(pose))
    frames = np.concatenate([pose[:, :2] @ strain, transform(pose, shape)[..., None]], axis=2)
    frames = frames.transpose(1, 2, 0).astype(np.float32, order="C")
    levels = []
    for step in steps:
        picture, factor = pyramid.reduced(step * scale)
        x, y = (grid.T * (np.array([step, step, 1], np.float32) / factor)) @ frames
        levels.append(cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
    columns = np.hstack(levels).astype(np.float32)
    columns -= _filtered(columns, _BLURS[side])
    energy = _filtered(columns * columns, _BLURS[side] / np.float32(tuning.LEVELLED))
    energy += 1
    columns /= np.sqrt(energy, out=energy)
    return columns


def _filtered(columns: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Apply a filter's matrix along both sides of the square tile that each column holds."""
    rows, side = matrix.shape
    return (matrix @ (matrix @ columns.reshape(side, -1)).reshape(rows, side, -1)).reshape(rows * rows, -1)


def _beyond_strain(slopes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Take from (L, N, 2, S) slopes what a change of light or a slight strain could explain as well."""
    stretches = (slopes[:, :, :, None] * _GRID[:2]).reshape(*slopes.shape[:2], 4, SAMPLES)
    changes = np.concatenate([slopes, stretches], axis=2)
    changes -= (changes @ _ROOTS)[..., None] * _ROOTS
    changes -= (changes @ values[..., None]) * values[:, :, None]
    slopes, stretches = changes[:, :, :2], changes[:, :, 2:]
    normal = stretches @ stretches.swapaxes(2, 3) + tuning.STIFFNESS * np.eye(4)
    return slopes - np.linalg.solve(normal, stretches @ slopes.swapaxes(2, 3)).swapaxes(2, 3) @ stretches
