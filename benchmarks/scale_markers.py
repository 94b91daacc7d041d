"""Time to move points between files, arrays and Blender's markers: python -m benchmarks.scale_markers"""

import tempfile
from dataclasses import replace
from pathlib import Path

import bpy
import cv2
import numpy as np

from eigenrig.addon import markers
from eigenrig.core.files.point_files import read_points, write_points
from eigenrig.core.points import Tracks, numbered_names

from .common import Spent, print_header, print_row, timed

SIZES = ((200, 100), (2000, 100), (200, 1000))
"""Frames and points."""
FILES = {"table": "a.csv", "deeplabcut": "b.csv", "nuke": "a.nk", "after-effects": "a.txt", "dlib": "a.xml"}


def measure(frames: int, points: int, folder: Path) -> dict[str, Spent]:
    rng = np.random.default_rng(0)
    tracks = Tracks.from_keys(
        numbered_names(points), np.arange(1, frames + 1), rng.uniform(0, 480, (frames, points, 2))
    )
    tracks = replace(tracks, keyed=~tracks.keyed, confidence=rng.uniform(0.6, 1, (frames, points)))
    times = {}
    for format, name in FILES.items():
        times[f"Write `{format}`"] = timed(write_points, folder / name, tracks, (640, 480), format=format)
        times[f"Read `{format}`"] = timed(read_points, folder / name, (640, 480))
    bpy.ops.wm.read_homefile(use_empty=True)
    for frame in (1, frames):  # a sequence may hold markers past its gaps
        cv2.imwrite(str(folder / f"{frame}.png"), np.zeros((480, 640), np.uint8))
    clip = bpy.data.movieclips.load(str(folder / "1.png"))
    owner = clip.tracking.objects.active
    times["Make markers"] = timed(markers.write_tracks, clip, owner, tracks)
    times["Read markers"] = timed(markers.read_tracks, clip, list(owner.tracks))
    times["Update markers"] = timed(markers.write_tracks, clip, owner, tracks, before=tracks)
    return times


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        columns = [measure(*size, Path(temporary)) for size in SIZES]
    print_header("Seconds", *(f"{frames} frames, {points} points" for frames, points in SIZES))
    for row in columns[0]:
        print_row(row, *(f"{column[row].processor:.2f}" for column in columns))
