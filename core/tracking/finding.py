"""Choosing the features to follow: those that are salient, and stay so while the clip plays."""

import zlib
from collections.abc import Sequence

import cv2
import numpy as np

from ..errors import InputError
from ..footage import Footage, Pictures
from ..geometry.procrustes import compose, fit_similarity, invert, radius_of, transform
from ..geometry.sampling import pixel_grid, sample, view
from ..points import Tracks, numbered_names, spread_rows
from ..progress import Progress, silent
from . import tuning, walker
from .derivatives import feature_vectors
from .following import Followed, check_method, follow
from .saliency import (
    Features,
    covariance_of,
    kernel_samples,
    log_density,
    saliency_stack,
    select_features,
    spread_out,
)

DEFAULT_COUNT = 60
SIGMAS = (1.3, 2.0, 3.0)
"""Working pixels: the scales of the saliency stack."""
AREA_EACH = 420
"""Working pixels that the subject is given for each feature, so that asking for more finds finer ones."""
MIN_CONTRAST = 1.0
"""Grey levels. A weaker feature vector is noise, however rare it is."""
SURPLUS = 1.8
"""Candidates on trial for each feature that is wanted."""
TRIAL_FRAMES, TRIAL_STRIDE = 12, 3
"""The trial follows the candidates over this many frames, this far apart."""
RELIABLE = 0.65
"""Share of the mean confidence that a feature must keep in the trial. Lips and lids do, if only just."""
BACKGROUND = (0.06, 0.2)
"""Shares of the subject's radius by which a feature at its edge may stay behind, or move as a jaw does."""
COVERING = 1.1
"""The distance between the features that are chosen first, as a share of that in an even grid."""
SPACING = 0.5
"""The least distance between features, as a share of that in an even grid."""
JUDGED_FRAMES = 4
"""Frames of the trial on which saliency is measured again."""


def track_features(
    footage: Footage,
    mask: np.ndarray | None = None,
    *,
    count: int = DEFAULT_COUNT,
    start: int | None = None,
    frames: Sequence[int] | None = None,
    method: str = "eigenrig",
    progress: Progress = silent,
) -> Followed:
    """Find up to `count` features on frame `start`, within an (H, W) mask, and follow them on `frames`."""
    check_method(method)
    if not 1 <= count <= tuning.MAX_POINTS:
        raise InputError(f"Ask for 1 to {tuning.MAX_POINTS} features, not {count}")
    frames = footage.frames if frames is None else frames
    start = frames[0] if start is None else start
    picture = footage.frame(start).grey()
    mask = np.ones(picture.shape, bool) if mask is None else mask
    progress("Finding features", 0, 1)
    if method == "walker":
        features = walker.find_features(picture, mask, count)
    else:
        features = _lasting_features(footage, _trial_frames(frames, start), picture, mask, count)
    if not len(features.xy):
        raise InputError(f"{footage.name}: frame {start} is blank there; outline a part that shows detail")
    # Names then run down the picture, as a reader expects.
    order = np.lexsort(features.xy.T)
    xy = features.xy[None, order].round(2)
    # Points are paired across clips by name, so those of another find must not have the same ones.
    keys = Tracks.from_keys(
        numbered_names(len(order), f"f{zlib.crc32(xy.tobytes()) % 0x10000:04x}_"), [start], xy
    )
    return follow(
        footage, keys, frames=frames, method=method, sigmas=features.sigma[order], progress=progress
    )


def _trial_frames(frames: Sequence[int], start: int) -> list[int]:
    """Return `start`, and then frames on its longer side."""
    sides = [f for f in frames if f > start], [f for f in reversed(frames) if f < start]
    return [start, *max(sides, key=len)[TRIAL_STRIDE - 1 :: TRIAL_STRIDE][:TRIAL_FRAMES]]


def _lasting_features(
    footage: Footage, trial: list[int], picture: np.ndarray, mask: np.ndarray, count: int
) -> Features:
    """Walker's section 5: rank the first frame's features by their saliency over several frames."""
    area = np.count_nonzero(mask)
    pixel = max(np.sqrt(area / (max(count, DEFAULT_COUNT) * AREA_EACH)), 0.5)
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    to_picture = np.array([[pixel, 0, x - 8 * pixel], [0, pixel, y - 8 * pixel]])
    size = (int(width / pixel) + 16, int(height / pixel) + 16)
    grey, places = view(picture, to_picture, size), transform(to_picture, pixel_grid(size))
    inside = sample(mask.astype(np.uint8), places, cv2.INTER_NEAREST) > 0
    # A feature at the very edge would be the first to leave the picture.
    inside &= (np.abs(places - np.array(footage.size) / 2) < np.array(footage.size) / 2 - 4 * pixel).all(
        axis=2
    )
    if np.count_nonzero(inside) < 10:
        return Features(np.empty((0, 2)), np.empty(0))
    spacing = SPACING * np.sqrt(area / count)
    found = _candidates(grey, inside, int(min(SURPLUS * count + 4, tuning.MAX_POINTS)), spacing / pixel)
    xy = transform(to_picture, found.xy)
    order = np.arange(len(xy))
    if len(xy) > count and len(trial) > 1:
        greys = {frame.number: frame.grey().copy() for frame in footage.read(sorted(trial))}
        played = Pictures([greys[number] for number in trial])
        tracks = follow(played, Tracks.from_keys(numbered_names(len(xy)), [1], xy[None]))
        density = _mean_log_density(played, tracks, to_picture, inside, found.sigma)
        depth = cv2.distanceTransform(np.pad(inside, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        columns, rows = found.xy.astype(int).T
        order = _ranked(density, tracks, depth[rows, columns] / depth.max(), COVERING * np.sqrt(area / count))
    chosen = order[:count]
    return Features(xy[chosen], found.sigma[chosen] * pixel)


def _ranked(density: np.ndarray, trial: Tracks, depth: np.ndarray, spacing: float) -> np.ndarray:
    """Order features: a few `spacing` apart that cover the subject, then by saliency and motion.

    Last come the unreliable ones, and the background that a loose outline took in: features near its edge
    that do not go with those in its middle. `depth` is from 0 at the edge to 1 in the middle.
    """
    first = trial.xy[0]
    carried = transform(fit_similarity(first, trial.xy, (depth + 0.01) ** 4), first)
    apart, moved = (
        np.linalg.norm(trial.xy - places, axis=2).mean(axis=0) / radius_of(first)
        for places in (carried, first)
    )
    sureness = trial.confidence.mean(axis=0)
    unreliable = np.maximum(RELIABLE * np.average(sureness, weights=depth + 0.01) - sureness, 0)
    background = np.maximum(apart * (1 - depth) ** 2 - np.where(moved < apart, *BACKGROUND), 0)
    merit = _rank(apart * depth) - 2 * _rank(density)
    order = np.lexsort([-merit, unreliable + background])
    good = np.count_nonzero(unreliable + background == 0)
    return np.r_[order[:good][_evenly(first[order[:good]], spacing, good)], order[good:]]


def _rank(values: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(values), values)


def _candidates(grey: np.ndarray, inside: np.ndarray, count: int, spacing: float) -> Features:
    found = select_features(saliency_stack(grey, inside, SIGMAS), SIGMAS)
    columns, rows = found.xy.astype(int).T
    strong = np.flatnonzero(
        np.linalg.norm(feature_vectors(grey, SIGMAS[1])[rows, columns], axis=1) > MIN_CONTRAST
    )
    chosen = strong[_evenly(found.xy[strong], spacing, count)]
    return Features(found.xy[chosen], found.sigma[chosen])


def _evenly(xy: np.ndarray, spacing: float, count: int) -> np.ndarray:
    """Return `count` of these ranked points: first those that keep `spacing`, then the best of the rest."""
    apart = spread_out(xy, np.full(len(xy), spacing), count)
    return np.r_[apart, np.setdiff1d(np.arange(len(xy)), apart)][:count]


def _mean_log_density(
    footage: Footage, tracks: Tracks, to_picture: np.ndarray, inside: np.ndarray, sigma: np.ndarray
) -> np.ndarray:
    """Return eq. 5 for each feature where it was followed to, averaged over some frames."""
    rows = spread_rows(len(tracks.frames), JUDGED_FRAMES)
    first, total = tracks.xy[0], np.zeros(len(sigma))
    for row, frame in zip(rows, footage.read(tracks.frames[rows])):
        matrix = compose(fit_similarity(first, tracks.xy[row]), to_picture) if len(first) > 2 else to_picture
        grey = view(frame.grey(), matrix, (inside.shape[1], inside.shape[0]))
        places = transform(invert(matrix), tracks.xy[row])
        for scale in np.unique(sigma):
            field = feature_vectors(grey, scale)
            vectors = field[inside]
            x, y = np.rint(places[sigma == scale]).clip(0, np.array(inside.shape[::-1]) - 1).astype(int).T
            total[sigma == scale] += log_density(field[y, x], kernel_samples(vectors), covariance_of(vectors))
    return total / len(rows)
