"""The pairs of marked pictures that the morph benchmarks share, and the peer that matches them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from demo_scenes import TAKES
from eigenrig.core.files.point_files import point_file_beside, read_points
from eigenrig.core.footage import open_footage
from eigenrig.core.geometry.sampling import sample

from .common import DATA


@dataclass(frozen=True)
class Marked:
    name: str
    rgb: np.ndarray
    xy: np.ndarray
    """(N, 2) the true landmarks; NaN for hidden ones."""


Pair = tuple[Marked, Marked]


@cache
def still(path: Path) -> Marked:
    footage, table = open_footage(path), point_file_beside(path)
    assert table
    return Marked(path.stem, footage.frame().rgb(), read_points(table, footage.size).xy[0])


def take_frame(name: str, frame: int) -> Marked:
    points = read_points(TAKES / f"{name}.points.csv").on_frames([frame])
    xy = np.where(points.visible[0, :, None], points.xy[0], np.nan)
    return Marked(f"{name}:{frame}", open_footage(TAKES / f"{name}.mp4").frame(frame).rgb(), xy)


def all_pairs(folder: str, pattern: str) -> list[Pair]:
    return list(combinations(map(still, sorted((DATA / folder).glob(pattern))), 2))


def neighbours(folder: str, first: str, second: str) -> list[Pair]:
    """Pair one shot of each person with another shot of the next person."""
    a, b = (list(map(still, sorted((DATA / folder).glob(pattern)))) for pattern in (first, second))
    return list(zip(a, b[1:] + b[:1]))


def demo_pairs(*, same_pose: bool) -> list[Pair]:
    """Pair frames of identity A with the frame of B whose head is turned most alike, or the same frame."""
    frames = np.arange(1, 73, 10)
    a, b = (np.loadtxt(TAKES / f"{n}.values.csv", delimiter=",", skiprows=1)[:, -3:] for n in ("a1", "b1"))
    alike = np.linalg.norm(a[frames - 1, None] - b, axis=2).argmin(axis=1) + 1
    return [
        (take_frame("a1", i), take_frame("b1", j)) for i, j in zip(frames, alike if same_pose else frames)
    ]


SETS: dict[str, Callable[[], list[Pair]]] = {
    "London": lambda: all_pairs("london", "*.jpg"),
    "IMM frontal": lambda: all_pairs("imm-frontal", "*_01.jpg"),
    "IMM frontal, other expressions": lambda: neighbours("imm-frontal", "*_0[24].jpg", "*_0[58].jpg")[1::2],
    "Demo, same pose": lambda: demo_pairs(same_pose=True),
    "Demo, other pose": lambda: demo_pairs(same_pose=False),
    "IMM face": lambda: neighbours("imm-face", "*-1?.jpg", "*-1?.jpg"),
    "IMM face, turned": lambda: neighbours("imm-face", "*-2?.jpg", "*-3?.jpg"),
}


def dis_flow(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return OpenCV's DIS optical flow, at its most accurate preset, between two RGB pictures."""
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return flow.calc(cv2.cvtColor(a, cv2.COLOR_RGB2GRAY), cv2.cvtColor(b, cv2.COLOR_RGB2GRAY), None)


def halfway_along(flow: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points + sample(flow, points[None])[0] / 2
