"""The marked pictures and protocols that the eigen-points benchmarks share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from demo_scenes import TAKES
from eigenrig.core.eigenpoints import Example, Placer, examples_from, learn, place
from eigenrig.core.files.point_files import read_points
from eigenrig.core.footage import Footage, Pictures, open_footage
from eigenrig.core.points import Tracks, numbered_names

from .common import DATA


@dataclass(frozen=True)
class Shot:
    grey: np.ndarray
    xy: np.ndarray


Split = tuple[list[Shot], list[Shot]]
"""Pictures to learn from, and pictures to place on."""


@cache
def database(name: str) -> dict[tuple[int, int], Shot]:
    """Return the shots of an IMM database by person and shot number."""
    shots = {}
    for path in sorted((DATA / name).glob("*.asf")):
        footage = open_footage(path.with_suffix(".jpg"))
        key = int(path.stem[:2]), int(path.stem[3:].rstrip("mf"))
        shots[key] = Shot(footage.frame().grey(), read_points(path, footage.size).xy[0])
    return shots


def split(name: str, learned: Callable[[int, int], bool], people: Iterable[int] = range(99)) -> Split:
    shots = {key: shot for key, shot in database(name).items() if key[0] in people}
    return [s for key, s in shots.items() if learned(*key)], [
        s for key, s in shots.items() if not learned(*key)
    ]


def three_shots(people: Iterable[int], shots: Sequence[int]) -> list[Split]:
    return [split("imm-frontal", lambda _, shot: shot in shots, [person]) for person in people]


PROTOCOLS: dict[str, Callable[[], list[Split]]] = {
    "Three shots": lambda: three_shots((1, 2, 3, 4), (1, 4, 8)),
    "Same people": lambda: [split("imm-frontal", lambda _, shot: shot % 2 == 1)],
    "Strangers": lambda: [split("imm-face", lambda person, _: person <= 6)],
    "Three shots, other split": lambda: three_shots((5, 6, 7), (2, 5, 9)),
    "Same people, other split": lambda: [split("imm-frontal", lambda _, shot: shot % 2 == 0)],
    "Strangers, other split": lambda: [split("imm-face", lambda person, _: 21 <= person <= 26)],
}


def examples_of(shots: Iterable[Shot]) -> list[Example]:
    keys = ((shot, Tracks.from_keys(numbered_names(len(shot.xy)), [1], shot.xy[None])) for shot in shots)
    return [examples_from(Pictures([shot.grey], str(i)), marks)[0] for i, (shot, marks) in enumerate(keys)]


def learn_from(shots: Iterable[Shot], method: str = "cascade") -> Placer:
    return learn(examples_of(shots), method=method)


def place_on(placer: Placer, grey: np.ndarray) -> Tracks:
    return place(placer, Pictures([grey]))


def face_clips() -> Iterable[tuple[str, Footage, Tracks]]:
    """Yield the real clips with their model-labelled reference points."""
    for table in sorted((DATA / "faces").glob("*.ref.csv")):
        name = table.name.removesuffix(".ref.csv")
        yield Path(name).stem, open_footage(table.with_name(name)), read_points(table)


def take(name: str) -> tuple[Footage, Tracks]:
    return open_footage(TAKES / f"{name}.mp4"), read_points(TAKES / f"{name}.points.csv")


def spread_rows(tracks: Tracks, count: int) -> np.ndarray:
    return np.linspace(0, len(tracks.frames) - 1, count).round().astype(int)
