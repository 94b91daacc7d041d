"""How well strangers line up halfway, beside DIS optical flow: `python -m benchmarks.morph_accuracy`."""

import argparse
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from demo_scenes import TAKES
from eigenrig.core.eigenpoints import examples_from, learn, place
from eigenrig.core.footage import Pictures, open_footage
from eigenrig.core.footage.writing import picture_writer
from eigenrig.core.geometry.sampling import pixel_grid, sample
from eigenrig.core.morphing import (
    Pairs,
    Picture,
    Settings,
    Shot,
    Source,
    Warp,
    blend,
    correspond,
    interpolate,
)
from eigenrig.core.morphing.features import working_copy
from eigenrig.core.morphing.maps import Map, count_folds
from eigenrig.core.morphing.outlines import Outline
from eigenrig.core.morphing.pointing import add_automatic_points
from eigenrig.core.morphing.triangulated import Triangulated
from eigenrig.core.points import Tracks, numbered_names

from .common import DATA, print_header, print_row
from .morph_data import SETS, Marked, dis_flow, halfway_along, still, take_frame

TILE = 320
"""The width of a picture on a contact sheet."""


def truth(a: Marked, b: Marked) -> Pairs:
    pairs = Pairs(a.xy, b.xy)
    return pairs.take(np.isfinite(pairs.middle).all(axis=1))


def with_dis(a: Marked, b: Marked) -> tuple[float, int]:
    """Return the landmarks' distance once each picture has gone half of its flow, and the pixels folded."""
    flows, pairs = (dis_flow(a.rgb, b.rgb), dis_flow(b.rgb, a.rgb)), truth(a, b)
    apart = np.linalg.norm(halfway_along(flows[0], pairs.a) - halfway_along(flows[1], pairs.b), axis=1)
    grid = pixel_grid((a.rgb.shape[1], a.rgb.shape[0]))
    return apart.mean(), sum(count_folds(Map.of_pixels(grid + flow / 2)) for flow in flows)


def automatic(sheets: Path | None) -> None:
    print_header(
        "Set", "Pairs", "Unwarped", "DIS", "Eigenrig", "Ratio", "Pairs won", "Folded, DIS", "Folded, Eigenrig"
    )
    for name, load in SETS.items():
        rows, tiles = [], []
        for a, b in load():
            match, pairs = correspond(a.rgb, b.rgb), truth(a, b)
            warp = match.warp(0.5, 0.5)
            unwarped = np.linalg.norm(pairs.a - pairs.b, axis=1).mean()
            folds = count_folds(warp.a) + count_folds(warp.b)
            rows.append((unwarped, match.misses(pairs).mean(), *with_dis(a, b), folds))
            tiles += [a.rgb, blend(Picture(a.rgb), Picture(b.rgb), warp), b.rgb] if sheets else []
        unwarped, ours, dis, dis_folds, folds = np.transpose(rows)
        figures = (f"{v:.2f}" for v in (unwarped.mean(), dis.mean(), ours.mean(), ours.mean() / dis.mean()))
        print_row(name, len(rows), *figures, np.sum(ours < dis), int(dis_folds.sum()), int(folds.sum()))
        if sheets:
            with picture_writer(sheets) as write:
                write(f"{name}.png", contact_sheet(tiles))


def contact_sheet(pictures: Sequence[np.ndarray], columns: int = 9) -> np.ndarray:
    size = (TILE, TILE * pictures[0].shape[0] // pictures[0].shape[1])
    tiles = [cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in pictures]
    tiles += [0 * tiles[0]] * (-len(tiles) % columns)
    return np.vstack([np.hstack(tiles[i : i + columns]) for i in range(0, len(tiles), columns)])


def ghost(a: Marked, b: Marked, warp: Warp) -> float:
    """Return the percentage of a frame in which one subject lies over the other's backdrop."""
    outlines = (cv2.resize(Outline.of(working_copy(p.rgb)).distance[..., 0], warp.a.size) for p in (a, b))
    first, second = (sample(outline, places.rows()) for outline, places in zip(outlines, (warp.a, warp.b)))
    return 100 * float(np.mean(first * second < 0))


def between_points() -> None:
    print_header(
        "True landmarks given", "Ghost, triangles", "Smooth", "Smooth and refined", "Landmarks apart"
    )
    for name in ("London", "IMM frontal", "Demo, same pose"):
        rows = []
        for a, b in SETS[name]()[::3]:
            size, pairs = (a.rgb.shape[1], a.rgb.shape[0]), truth(a, b)
            match = correspond(a.rgb, b.rgb, pairs)
            meshes = (Triangulated.through(size, pairs), interpolate(size, pairs), match)
            rows.append([*(ghost(a, b, mesh.warp(0.5, 0.5)) for mesh in meshes), match.misses(pairs).mean()])
        *ghosts, apart = np.mean(rows, axis=0)
        print_row(name, *(f"{share:.1f}%" for share in ghosts), f"{apart:.2f}")


def placer() -> None:
    """Each person is paired with the next, and a placer learns from the pictures that each row names."""
    london, imm = (
        list(map(still, sorted((DATA / name).glob("*.jpg")))) for name in ("london", "imm-frontal")
    )
    people = [imm[i : i + 10] for i in range(0, len(imm), 10)]
    others = [[shot for person in people[:i] + people[i + 2 :] for shot in person[::4]] for i in range(6)]
    protocols = {
        "London, from the other six": [
            (london[:i] + london[i + 2 :], [london[i : i + 2]]) for i in (0, 2, 4, 6)
        ],
        "IMM frontal, from the other five": [
            (others[i], [[p[0] for p in people[i : i + 2]]]) for i in (0, 2, 4)
        ],
        "IMM frontal, from the odd shots": [(imm[::2], [[p[1], q[1]] for p, q in pairwise(people)])],
    }
    print_header("Placer", "Pairs", "DIS", "No placer", "With it", "Ratio")
    for name, runs in protocols.items():
        rows = []
        for taught, pairs in runs:
            marks = (Tracks.from_keys(numbered_names(len(p.xy)), [1], p.xy[None]) for p in taught)
            learned = learn([examples_from(Pictures([p.rgb], p.name), m)[0] for p, m in zip(taught, marks)])
            for a, b in pairs:
                first, second = (place(learned, Pictures([p.rgb])).xy[0] for p in (a, b))
                matches = (correspond(a.rgb, b.rgb, guides) for guides in (None, Pairs(first, second, False)))
                rows.append([with_dis(a, b)[0], *(match.misses(truth(a, b)).mean() for match in matches)])
        dis, alone, ours = np.mean(rows, axis=0)
        print_row(name, len(rows), *(f"{figure:.2f}" for figure in (dis, alone, ours, ours / dis)))


def clips() -> None:
    print_header("Moving clips", "DIS", "Eigenrig", "Ratio", "Folded")
    for names in (("a1", "b1"), ("a2", "b2")):
        shot = Shot([Source(open_footage(TAKES / f"{name}.mp4")) for name in names], Settings())
        add_automatic_points(shot, 40)
        rows = []
        for step in shot.steps(range(1, shot.count, 3)):
            a, b = (take_frame(name, step.frame) for name in names)
            warp = step.mesh.warp(0.5, 0.5)
            apart = step.mesh.misses(truth(a, b)).mean()  # type: ignore[union-attr]
            rows.append([with_dis(a, b)[0], apart, count_folds(warp.a) + count_folds(warp.b)])
        dis, ours, folds = np.mean(rows, axis=0)
        print_row(" to ".join(names), *(f"{figure:.2f}" for figure in (dis, ours, ours / dis)), f"{folds:g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["automatic", "between", "placer", "clips"])
    parser.add_argument(
        "--sheets", type=Path, metavar="FOLDER", help="write the automatic morphs' contact sheets"
    )
    arguments = parser.parse_args()
    parts = {
        "automatic": lambda: automatic(arguments.sheets),
        "between": between_points,
        "placer": placer,
        "clips": clips,
    }
    for name in [arguments.only] if arguments.only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
