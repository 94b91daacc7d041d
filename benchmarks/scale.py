"""Time and memory of every command at ten times the usual frames, points and pixels.

    python -m benchmarks.scale [--cache FOLDER] [COMMAND ...]

Each command runs as its own process. Time is processor time, which other programs hardly disturb.
"""

import argparse
import os
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from demo_scenes import TAKES
from eigenrig.core.files.point_files import read_points, write_points
from eigenrig.core.footage import open_footage
from eigenrig.core.footage.writing import write_frames
from eigenrig.core.geometry.triangles import signed_areas, triangulate
from eigenrig.core.points import Tracks, numbered_names

from .common import EIGENRIG, print_header, print_row, timed_process

KEYS = 4
"""Frames that are marked for `learn`."""


@dataclass(frozen=True)
class Case:
    frames: int = 72
    points: int = 45
    size: tuple[int, int] = (1024, 768)

    def arguments(self, line: str) -> list[str]:
        """Fill in a command. Those that make pictures are the slowest, and write a third of the frames."""
        return line.format(points=self.points, written=self.frames // 3).split()


CASES = {
    "usual": Case(),
    "frames": Case(frames=720),
    "points": Case(points=450),
    "pixels": Case(size=(3240, 2430)),
}
COMMANDS = {
    "decode": None,
    "track": "track a1.mp4 --count {points} -o out/found.csv",
    "track --points": "track a1.mp4 --points first.csv -o out/followed.csv",
    "model": "model a1.mp4 a1.csv -o model.npz",
    "fit": "fit model.npz a1.mp4 -o out/params.csv",
    "learn": "learn a1.mp4 --points keys.csv -o placer.npz",
    "place": "place placer.npz a1.mp4 -o placed.csv",
    "review": "review placer.npz",
    "suggest": "suggest placed.csv",
    "morph": "morph a1.mp4 b1.mp4 --points a1.csv b1.csv --count {written} -o out/morph.mp4",
    "inbetween": "inbetween a1.mp4 --step 4 --points a1.csv --frames 1-{written} -o out/between.mp4",
    "convert": "convert a1.csv --footage a1.mp4 -o out/a1.nk",
}
"""In an order in which each finds what the earlier ones wrote."""
DECODE = (
    "from eigenrig.core.footage import open_footage\nfor frame in open_footage('a1.mp4').read(): frame.rgb()"
)
ONE_THREAD = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
"""Idle threads of the libraries spin, which would count as time."""


def write_case(folder: Path, case: Case) -> None:
    """Write two demo takes, played forwards and backwards, enlarged, and with points added between theirs."""
    rng, extra = np.random.default_rng(0), None
    for name in ("a1", "b1"):
        take, truth = open_footage(TAKES / f"{name}.mp4"), read_points(TAKES / f"{name}.points.csv")
        pictures, count = [frame.rgb() for frame in take.read()], len(take.frames)
        rows = count - 1 - np.abs(np.arange(case.frames) % (2 * count - 2) - (count - 1))
        write_frames(folder / f"{name}.mp4", (cv2.resize(pictures[row], case.size) for row in rows))
        if extra is None:
            triangles = triangulate(truth.xy[0])
            areas, added = signed_areas(truth.xy[0], triangles), case.points - len(truth.names)
            extra = rng.choice(triangles, added, p=areas / areas.sum()), rng.dirichlet([2, 2, 2], added)
        xy = np.concatenate([truth.xy, np.einsum("fnck,nc->fnk", truth.xy[:, extra[0]], extra[1])], axis=1)
        xy = ((xy[rows] + 0.5) * np.divide(case.size, take.size) - 0.5).round(3)
        keys = Tracks.from_keys(truth.names + numbered_names(added), np.arange(1, case.frames + 1), xy)
        write_points(folder / f"{name}.csv", replace(keys, keyed=~keys.keyed))
        if name == "a1":
            write_points(folder / "first.csv", keys.take(slice(1)))
            write_points(folder / "keys.csv", keys.take(slice(0, count, count // KEYS)))


def report(cache: Path, chosen: list[str]) -> None:
    for name, case in CASES.items():
        if not (cache / name / "b1.csv").exists():
            write_case(cache / name, case)
    print_header("Command", "Usual", *(f"10 times the {name}" for name in list(CASES)[1:]))
    for label, line in COMMANDS.items():
        if chosen and label.split()[0] not in chosen:
            continue
        usual, *larger = (
            timed_process(
                *([EIGENRIG, *case.arguments(line)] if line else [sys.executable, "-c", DECODE]),
                cwd=cache / name,
                env=ONE_THREAD,
            )
            for name, case in CASES.items()
        )
        cells = [
            f"{s.processor:.1f} s ({s.processor / usual.processor:.1f}x), {s.megabytes:.0f} MB"
            for s in larger
        ]
        print_row(f"`{label}`", f"{usual.processor:.1f} s, {usual.megabytes:.0f} MB", *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", metavar="COMMAND")
    parser.add_argument("--cache", type=Path, help="keep the footage and the results here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        report(options.cache or Path(temporary), options.commands)
