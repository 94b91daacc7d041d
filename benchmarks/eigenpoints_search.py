"""Eigen-points away from the examples' conditions: `python -m benchmarks.eigenpoints_search`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import cv2
import numpy as np

from eigenrig.core.eigenpoints import learn, review
from eigenrig.core.footage import open_footage
from eigenrig.core.geometry.procrustes import radius_of, scale_of, transform

from .common import DATA, print_header, print_row
from .eigenpoints_data import (
    PROTOCOLS,
    Shot,
    examples_of,
    learn_from,
    place_on,
)

Change = Callable[[Shot, np.random.Generator], tuple[np.ndarray, np.ndarray]]
"""Returns an altered picture, and the similarity from the shot's pixels to its own."""

SAME = np.eye(2, 3)


@cache
def scenery() -> list[np.ndarray]:
    """Return real pictures with no human face in them."""
    pictures = [open_footage(DATA / "house" / f"house.seq{n}.png").frame().grey() for n in (0, 60, 110)]
    for name in ("bigbuckbunny.mp4", "cat.mp4", "teddy.mp4"):
        footage = open_footage(DATA / "other" / name)
        pictures += [
            frame.grey().copy() for frame in footage.read(footage.frames[:: len(footage.frames) // 6])
        ]
    return pictures


def moved(shot: Shot, random: np.random.Generator, zoom: float, roll: float) -> tuple[np.ndarray, np.ndarray]:
    """Cut the head out, and put it anywhere on a 1280x960 picture of something else."""
    size, radius, centre = (1280, 960), radius_of(shot.xy), shot.xy.mean(axis=0)
    matrix = cv2.getRotationMatrix2D(centre.tolist(), roll * random.choice([-1, 1]), zoom)
    matrix[:, 2] += random.uniform(2.2 * radius * zoom, np.subtract(size, 2.2 * radius * zoom)) - centre
    mask = cv2.circle(
        np.zeros(shot.grey.shape, np.float32), centre.astype(int).tolist(), int(2.1 * radius), 1, -1
    )
    sharp = cv2.GaussianBlur(shot.grey, (0, 0), 0.4 / zoom) if zoom < 1 else shot.grey
    head, mask = (cv2.warpAffine(layer, matrix, size) for layer in (sharp, cv2.blur(mask, (7, 7))))
    backdrop = cv2.resize(scenery()[random.integers(len(scenery()))], size)
    return cv2.blendLinear(head, backdrop, mask, 1 - mask), matrix


def resized(shot: Shot, random: np.random.Generator, zoom: float) -> tuple[np.ndarray, np.ndarray]:
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    matrix = np.column_stack([zoom * np.eye(2), np.full(2, (zoom - 1) / 2)])
    return cv2.resize(shot.grey, None, fx=zoom, fy=zoom, interpolation=method), matrix


def relit(shot: Shot, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Dim light from one side, another gamma, and sensor noise."""
    across = (np.arange(shot.grey.shape[1]) - shot.xy[:, 0].mean()) / radius_of(shot.xy)
    light = 0.55 + 0.35 * np.tanh(2 * across * random.choice([-1, 1]))
    grey = 255 * (shot.grey / 255) ** random.uniform(0.6, 1.5) * light + random.normal(0, 3, shot.grey.shape)
    return grey.clip(0, 255).astype(np.uint8), SAME


def covered(shot: Shot, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A square of something else, one radius wide, over one of the points."""
    side = int(radius_of(shot.xy))
    x, y = (shot.xy[random.integers(len(shot.xy))] - side / 2).astype(int)
    grey = shot.grey.copy()
    area = grey[y : y + side, x : x + side]
    area[:] = scenery()[random.integers(len(scenery()))][150:, 100:][: area.shape[0], : area.shape[1]]
    return grey, SAME


CHANGES: dict[str, Change] = {
    "As shot": lambda shot, random: (shot.grey, SAME),
    "Half size, on clutter": partial(moved, zoom=0.5, roll=0),
    "Twice the size, on clutter": partial(moved, zoom=2, roll=0),
    "Rolled 30°, on clutter": partial(moved, zoom=1, roll=30),
    "Half size and rolled 30°": partial(moved, zoom=0.5, roll=30),
    "A quarter of the resolution": partial(resized, zoom=0.25),
    "Four times the resolution": partial(resized, zoom=4),
    "Dim side light and noise": relit,
    "Partly covered": covered,
}


def conditions(protocols: tuple[str, ...] = ("Same people", "Strangers"), every: int = 2) -> None:
    splits = [PROTOCOLS[name]()[0] for name in protocols]
    placers = [learn_from(train) for train, _ in splits]
    print_header("Found, and mean error in pixels of the original", *protocols)
    for name, change in CHANGES.items():
        cells = []
        for placer, (_, test) in zip(placers, splits):
            errors, random = [], np.random.default_rng(0)
            for shot in test[::every]:
                grey, matrix = change(shot, random)
                placed = place_on(placer, grey)
                gaps = np.linalg.norm(placed.xy[0] - transform(matrix, shot.xy), axis=1) / scale_of(matrix)
                errors += [gaps[placed.visible[0]].mean()] if placed.visible.any() else []
            cells.append(f"{len(errors)} of {len(test[::every])}, {np.mean(errors):.2f}")
        print_row(name, *cells)
    found = (sum(place_on(placer, grey).visible.any() for grey in scenery()) for placer in placers)
    print_row("No subject", *(f"{count} of {len(scenery())}" for count in found))


def wrong_marks(trials: int = 4) -> None:
    print_header(
        "One point moved by 0.3 radii", "Example and point ranked first", "Flagged", "Flagged when clean"
    )
    for name in ("Three shots", "Same people", "Strangers"):
        examples, random = examples_of(PROTOCOLS[name]()[0][0]), np.random.default_rng(0)
        placer, first, flagged = learn(examples), 0, 0
        for _ in range(trials):
            row, point, angle = (
                random.integers(len(examples)),
                random.integers(len(placer.names)),
                random.uniform(0, 7),
            )
            xy = examples[row].xy.copy()
            xy[point] += 0.3 * radius_of(xy) * np.array([np.cos(angle), np.sin(angle)])
            wrong = (*examples[:row], replace(examples[row], xy=xy), *examples[row + 1 :])
            top = review(replace(placer, examples=wrong))[0]
            right = top.example is wrong[row] and top.worst_point == placer.names[point]
            first, flagged = first + right, flagged + (right and top.suspect)
        clean = sum(verdict.suspect for verdict in review(placer))
        print_row(name, f"{first} of {trials}", f"{flagged} of {trials}", f"{clean} of {len(examples)}")


if __name__ == "__main__":
    conditions()
    wrong_marks()
