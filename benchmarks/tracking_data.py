"""The clips that trackers are measured on, and their scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, ROOT
from benchmarks.warped import Warped
from eigenrig.core.files.point_files import read_points
from eigenrig.core.footage import open_footage
from eigenrig.core.footage.writing import write_frames
from eigenrig.core.points import Tracks

CACHE = ROOT / "out" / "benchmarks"
"""Generated clips are kept here, since making them takes longer than tracking them."""
MOTIONS = {"calm": {}, "occluder": {"occluder": True}, "fast": {"speed": 5}}


@dataclass(frozen=True)
class Case:
    name: str
    path: Path
    truth: Tracks
    tolerance: float = 1.0
    """Pixels within which a point is right."""

    def keys(self, rows: tuple[int, ...] = (0,)) -> Tracks:
        """Return the truth on these rows, as the user's keys."""
        known = self.truth.take(np.array(sorted(rows)))
        return Tracks.from_keys(
            known.names, known.frames, np.where(known.visible[..., None], known.xy, np.nan)
        )

    def errors(self, tracks: Tracks) -> np.ndarray:
        """Return (F, N) pixels: NaN where the truth is hidden, infinite where the tracker has no marker."""
        found = tracks.named(self.truth.names).on_frames(self.truth.frames)
        errors = np.where(found.visible, np.linalg.norm(found.xy - self.truth.xy, axis=2), np.inf)
        return np.where(self.truth.visible, errors, np.nan)

    def share(self, tracks: Tracks) -> float:
        """Return the percentage of visible points that are right."""
        return 100 * float(np.mean(self.errors(tracks)[self.truth.visible] <= self.tolerance))

    def median(self, tracks: Tracks) -> float:
        return float(np.nanmedian(self.errors(tracks)))

    def lips(self, tracks: Tracks) -> tuple[float, float]:
        """Return the correlation and the gain of the lips' opening against the reference's."""
        true, found = (
            distance(one.on_frames(self.truth.frames), "lip_top", "lip_low") for one in (self.truth, tracks)
        )
        both = np.isfinite(true + found)
        return np.corrcoef(true[both], found[both])[0, 1], np.polyfit(true[both], found[both], 1)[0]


def distance(tracks: Tracks, a: str, b: str) -> np.ndarray:
    return np.linalg.norm(np.diff(tracks.named([a, b]).xy, axis=1)[:, 0], axis=1)


def faces() -> Iterator[Case]:
    for table in sorted((DATA / "faces").glob("*.ref.csv")):
        truth, clip = read_points(table), table.with_name(table.name.removesuffix(".ref.csv"))
        eyes = np.nanmedian(distance(truth, "eye_r_out", "eye_l_out"))
        yield Case(clip.stem.split("_")[0], clip, truth, 0.05 * eyes)


def warped(name: str, photo: int, points: int = 60, **options: object) -> Case:
    """Return an H.264 clip of one of the London portraits under a known warp."""
    picture = open_footage(sorted((DATA / "london").glob("*.jpg"))[photo]).frame().rgb()
    scene, clip = Warped(picture, seed=photo, **options), CACHE / f"{name}-{photo}.mp4"
    if not clip.exists():
        write_frames(clip, scene.pictures(), fps=25)
    return Case(f"{name} {photo}", clip, scene.truth(scene.corners(points)))


def photographs(motion: str, photos: tuple[int, ...] = (0, 3, 6)) -> Iterator[Case]:
    return (warped(motion, photo, **MOTIONS[motion]) for photo in photos)


def heads() -> Iterator[Case]:
    for clip in sorted((ROOT / "demo_scenes" / "takes").glob("*.mp4")):
        truth = read_points(clip.with_suffix(".points.csv"))
        yield Case(clip.stem, clip, truth.take(points=truth.visible[0]))


def house() -> Case:
    truth = read_points(DATA / "house" / "points.csv")
    return Case("house", DATA / "house", replace(truth, visible=truth.present), 2.0)
