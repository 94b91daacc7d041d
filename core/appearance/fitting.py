"""Playing other footage of the same subject on a model's keys."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..footage import Footage
from ..geometry.procrustes import invert, scale_of, transform
from ..pipeline import prefetch
from ..points import Tracks
from ..progress import Progress, counted, silent
from .building import checked_shapes
from .finding import candidate_poses
from .folds import unfold
from .model import AppearanceModel
from .performance import MAX_VALUE, Performance
from .search import LEVELS, Fit, Level
from .texture import lighting_of
from .texture_model import normalise, read_textures

FOUND, KEPT = 0.3, 0.1
"""The match at which the subject counts as found, and that which will do for a few frames afterwards."""
DROP = 0.7
"""A match that falls below this share of the recent ones starts a search of the whole picture."""
SEARCH_INTERVAL = 6
"""Frames between such searches, which cost as much as some tens of frames."""
BATCH = 32


class _Seen(NamedTuple):
    grey: np.ndarray
    rgb: np.ndarray


def fit_footage(model: AppearanceModel, footage: Footage, *, progress: Progress = silent) -> Performance:
    """Find the subject and fit the model on every frame. Where it is absent, the last fit is held."""
    follower = _Follower(model)
    fits: list[Fit] = []
    lighting, recent = [], deque[_Seen](maxlen=SEARCH_INTERVAL)
    # Converted in this thread, pictures would lie between the fits in memory, which then could not be reused.
    seen = prefetch(_Seen(frame.grey(), frame.rgb()) for frame in footage.read())
    for frame in counted(seen, "Fitting", len(footage.frames), progress):
        fits.append(follower.fit(frame))
        lighting.append(follower.lighting(frame, fits[-1]))
        # A subject that has just been found may have been there since the search before.
        for row, earlier in zip(reversed(range(len(fits) - 1)), recent):
            if not fits[row].match < FOUND <= fits[row + 1].match:
                break
            fits[row] = _best(fits[row], follower.near(earlier, fits[row + 1]))
            lighting[row] = follower.lighting(earlier, fits[row])
        if fits[-1].match < FOUND:
            recent.appendleft(frame)
        else:
            recent.clear()
    matches = np.array([fit.match for fit in fits])
    # A blink that the model never saw spoils the match for a moment, while the fit is still right.
    lately = np.convolve(matches >= FOUND, np.ones(SEARCH_INTERVAL))[: len(fits)] > 0
    matches *= lately & (matches >= KEPT)
    if not (found := np.flatnonzero(matches)).size:
        raise InputError(f"{footage.name}: the model's subject was not found on any frame")
    held = found[(np.searchsorted(found, np.arange(len(fits)), side="right") - 1).clip(0)]
    values = np.zeros((len(fits), len(model.key_names)))
    values[:, : len(model.texture_modes)] = [fit.values for fit in fits]
    values = unfold(values[held], model.mean_shape, model.shape_modes, model.frame.triangles)
    poses = np.array([fit.pose for fit in fits])[held]
    return Performance(np.array(footage.frames), poses, np.array(lighting)[held], values, matches)


def fit_tracks(
    model: AppearanceModel, footage: Footage, tracks: Tracks, *, progress: Progress = silent
) -> Performance:
    """Fit the model to footage on which its points have been tracked or placed."""
    shapes = checked_shapes(footage, tracks.named(model.names))
    poses = model.pose_of(shapes.xy)
    aligned, mean = transform(invert(poses), shapes.xy), model.mean_texture.ravel()
    textures = read_textures(footage, model.frame, shapes.frames, shapes.xy)
    values, lighting = [], []
    for rows, batch in _batches(counted(textures, "Fitting", len(poses), progress), len(poses)):
        for texture, visible in zip(batch, shapes.visible[rows]):
            if not visible.all():
                np.copyto(texture, mean, where=np.repeat(model.frame.share(np.flatnonzero(~visible)) > 0, 3))
        lighting.append(normalise(batch, mean))
        values.append(model.encode(aligned[rows], batch).clip(-MAX_VALUE, MAX_VALUE))
    unfolded = unfold(np.vstack(values), model.mean_shape, model.shape_modes, model.frame.triangles)
    return Performance(shapes.frames, poses, np.vstack(lighting), unfolded, shapes.visible.mean(axis=1))


def _batches(textures: Iterator[np.ndarray], count: int) -> Iterator[tuple[slice, np.ndarray]]:
    for start in range(0, count, BATCH):
        yield slice(start, start + BATCH), np.array(list(islice(textures, BATCH)))


class _Follower:
    """Starts each frame from the last, and searches the whole picture when that fails."""

    def __init__(self, model: AppearanceModel) -> None:
        self._model = model
        self._levels = [Level.of(model, *level) for level in LEVELS]
        self._last: Fit | None = None
        self._usual, self._wait = 1.0, 0
        frame = self._levels[1].frame
        pictures = (model.frame.picture(texture) for texture in (model.mean_texture, *model.texture_modes))
        self._colours = np.array([frame.take(picture, model.frame.points).ravel() for picture in pictures])

    def fit(self, frame: _Seen) -> Fit:
        grey, rest = frame.grey, np.zeros(len(self._model.texture_modes))
        best = Fit(np.eye(2, 3), rest)
        if self._last:
            best = self._refine(grey, self._last, self._levels)
            if best.match < (1 + DROP) / 2 * self._usual:
                best = _best(best, self._refine(grey, replace(self._last, values=rest), self._levels))
        self._wait -= 1
        if best.match < max(FOUND, DROP * self._usual) and self._wait <= 0:
            self._wait = SEARCH_INTERVAL
            starts = (Fit(pose, rest) for pose in candidate_poses(self._levels[0], grey))
            rough = _best(*(self._refine(grey, start, self._levels[:2]) for start in starts))
            best = _best(best, self._refine(grey, rough, self._levels))
        if best.match >= FOUND:
            self._usual += (best.match - self._usual) * (0.1 if self._last else 1)
            self._last = best
        return best

    def near(self, frame: _Seen, start: Fit) -> Fit:
        return self._refine(frame.grey, start, self._levels)

    def lighting(self, frame: _Seen, fit: Fit) -> np.ndarray:
        """The search works on a brightness whose range is the source's, so this looks at the colours."""
        level = self._levels[1]
        shape = transform(fit.pose, level.mean_shape + np.tensordot(fit.values, level.shape_modes, 1))
        seen = level.frame.take(frame.rgb, shape).reshape(1, -1) / np.float32(255)
        return lighting_of(seen, np.r_[1, fit.values] @ self._colours)[0]

    @staticmethod
    def _refine(grey: np.ndarray, start: Fit, levels: list[Level]) -> Fit:
        fit = start
        for level in levels:
            fit = level.refine(grey, fit)
            inside = (np.abs(fit.pose[:, 2] / grey.shape[::-1] - 0.5) < 0.75).all()
            if not inside or not 0.5 < scale_of(fit.pose) / scale_of(start.pose) < 2:
                return replace(start, match=0.0)
        return fit


def _best(*fits: Fit) -> Fit:
    return max(fits, key=lambda fit: fit.match)
