"""Eigen-points on clips: `python -m benchmarks.eigenpoints_clips [faces] [takes] [others] [breaks]`."""

import sys

import cv2
import numpy as np

from eigenrig.core.eigenpoints import examples_from, learn, place, suggest_frames
from eigenrig.core.files.point_files import read_points
from eigenrig.core.footage import Footage, Pictures, open_footage
from eigenrig.core.points import Tracks

from .common import DATA, ROOT, print_header, print_row
from .eigenpoints_data import face_clips, spread_rows, take
from .eigenpoints_search import scenery

TOLERANCE = 0.05
"""Of the distance between the outer corners of the eyes."""


def placed_from(footage: Footage, reference: Tracks, rows: np.ndarray, on: Footage | None = None) -> Tracks:
    placer = learn(examples_from(footage, reference.take(rows)))
    return place(placer, on) if on else place(placer, footage, frames=reference.frames.tolist())


def distance(tracks: Tracks, *names: str) -> np.ndarray:
    return np.linalg.norm(np.diff(tracks.named(names).xy, axis=1)[:, 0], axis=1)


def hits(placed: Tracks, reference: Tracks) -> np.ndarray:
    limit = TOLERANCE * np.median(distance(reference, "eye_r_out", "eye_l_out"))
    return placed.visible & (np.linalg.norm(placed.xy - reference.xy, axis=2) < limit)


def faces() -> None:
    print_header("Clip", "Frames", "Within 5%", "Lip gain", "Lip correlation", "Lag", "Jitter", "Reference's")
    for name, footage, reference in face_clips():
        rows = spread_rows(reference, 5)
        placed = placed_from(footage, reference, rows)
        true, found = (distance(tracks, "lip_top", "lip_low") for tracks in (reference, placed))
        lag = max(range(-3, 4), key=lambda shift: np.corrcoef(np.roll(true, shift), found)[0, 1])
        jitters = (np.median(np.linalg.norm(np.diff(t.xy, 2, axis=0), axis=2)) for t in (placed, reference))
        figures = (np.polyfit(true, found, 1)[0], np.corrcoef(true, found)[0, 1], lag, *jitters)
        share = np.delete(hits(placed, reference), rows, axis=0).mean()
        print_row(name, len(true), f"{share:.1%}", *(round(figure, 2) for figure in figures))


def takes() -> None:
    """Mean error on another take, as the frames that `suggest_frames` names on the first are marked."""
    counts = (1, 3, 5)
    print_header("Marked frames", *map(str, counts))
    for first, second in (("a1", "a2"), ("b1", "b2")):
        (footage, truth), (other, wanted) = take(first), take(second)
        rows = [0]
        while len(rows) < counts[-1]:
            placed = placed_from(footage, truth, np.sort(rows))
            placed.keyed[rows] = True
            rows.append(suggest_frames(placed)[0] - 1)
        choices = {"suggested": lambda n: np.sort(rows[:n]), "evenly spread": lambda n: spread_rows(truth, n)}  # noqa: B023
        for name, chosen in choices.items():
            gaps = (placed_from(footage, truth, chosen(n), other).xy - wanted.xy for n in counts)
            errors = (np.linalg.norm(gap, axis=2)[wanted.visible].mean() for gap in gaps)
            print_row(f"{first} to {second}, {name}", *(f"{error:.2f}" for error in errors))


def others() -> None:
    print_header("Subject", "Marked frames", "Found on", "Median error", "Mean error")
    for name in ("cat", "teddy"):
        footage = open_footage(DATA / "other" / f"{name}.mp4")
        marks = read_points(ROOT / "benchmarks" / "eigenpoints_marks" / f"{name}.csv")
        for rows in ([1], [0, 2, 4]):
            placed = placed_from(footage, marks, np.array(rows), footage)
            errors = np.delete(np.linalg.norm(placed.on_frames(marks.frames).xy - marks.xy, axis=2), rows, 0)
            figures = (f"{average(errors):.1f}" for average in (np.nanmedian, np.nanmean))
            print_row(name, len(rows), f"{placed.visible.any(axis=1).mean():.0%}", *figures)


def breaks() -> None:
    """Frames 31 to 45 of a clip are spoiled, and those after them are moved."""
    print_header("Clip", "Break", "Sure and wrong during it", "Within 5% on the next frame", "After it")
    for name, footage, reference in face_clips():
        if name not in ("bbaf2n", "demo-sbr"):
            continue
        reference = reference.take(slice(75))
        placer = learn(examples_from(footage, reference.take(spread_rows(reference, 5))))
        width, lips = footage.size[0], int(reference.named(["nose_l"]).xy[30:45, 0, 1].mean())
        other = cv2.resize(scenery()[-1], footage.size)
        for kind, top in (("Another shot", 0), ("Mouth covered", lips)):
            greys = np.array([frame.grey() for frame in footage.read(reference.frames)])
            greys[30:45, top:], moved = other[top:], reference.take(np.arange(75))
            if not top:
                greys[45:] = np.roll(greys[45:], width // 8, axis=2)
                moved.xy[45:, :, 0] += width // 8
            placed = place(placer, Pictures(list(greys)))
            right = hits(placed, moved)
            wrong = (placed.confidence > 0.6) & ~(right & bool(top))
            print_row(name, kind, *(f"{part.mean():.1%}" for part in (wrong[30:45], right[45], right[45:])))


if __name__ == "__main__":
    parts = {"faces": faces, "takes": takes, "others": others, "breaks": breaks}
    for part in sys.argv[1:] or parts:
        parts[part]()
