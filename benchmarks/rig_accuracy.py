"""How well Drive Rig recovers the known key values of a take that it was not posed from.

Each identity is posed on the ten frames that are suggested for its first take, and driven through its second.
The peer is what Blender's manual leads to: a driver for each key, on the distance between two markers.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from demo_scenes import KEYS, TAKES
from eigenrig.core import eigenpoints
from eigenrig.core.appearance.looks import read_looks
from eigenrig.core.files.point_files import read_points
from eigenrig.core.footage import Footage, open_footage
from eigenrig.core.points import Tracks
from eigenrig.core.rigging.controls import Control
from eigenrig.core.rigging.driving import drive
from eigenrig.core.rigging.stabilising import Take, stabilise
from eigenrig.core.rigging.suggestions import suggest
from eigenrig.core.tracking import follow, track_features

from .rig_strangers import STRANGERS, rendered

POSES = 10
HEAD_ONLY = slice(26)
"""The frames of a second take on which only the head moves."""
OVAL = (320, 255), (96, 120)
"""The centre and the half axes of an outline that is drawn in haste, the same for everyone."""
PAIRS = {
    "jaw_open": ("nose_base", "lip_lower"),
    "smile": ("mouth_corner_l", "mouth_corner_r"),
    "brow_up_l": ("brow_mid_l", "eye_inner_l"),
    "brow_up_r": ("brow_mid_r", "eye_inner_r"),
    "blink_l": ("lid_upper_l", "lid_lower_l"),
    "blink_r": ("lid_upper_r", "lid_lower_r"),
}
"""The markers of each distance driver."""

Pair = tuple[Tracks, Tracks]


def file_of(take: str, ending: str) -> Path:
    return (rendered(take) if take[0] in STRANGERS else TAKES) / f"{take}.{ending}"


def footage_of(take: str) -> Footage:
    return open_footage(file_of(take, "mp4"))


def truth_of(take: str) -> Tracks:
    return read_points(file_of(take, "points.csv"))


def values_of(take: str) -> np.ndarray:
    return np.loadtxt(file_of(take, "values.csv"), delimiter=",", skiprows=1)[:, 1 : 1 + len(KEYS)]


def exact(identity: str) -> Pair:
    return truth_of(f"{identity}1"), truth_of(f"{identity}2")


def noisy(identity: str) -> Pair:
    random = np.random.default_rng(0)
    first, second = (replace(t, xy=t.xy + random.normal(0, 0.5, t.xy.shape)) for t in exact(identity))
    return first, second


def tracked(identity: str) -> Pair:
    return _followed(f"{identity}1", [1]), _followed(f"{identity}2", [1])


def placed(identity: str) -> Pair:
    return _carried_over(identity, _followed(f"{identity}1", [1]))


def corrected(identity: str) -> Pair:
    take = f"{identity}1"
    frames = suggest(stabilise([Take(truth_of(take), footage_of(take).size)]), [], POSES)
    return _carried_over(identity, _followed(take, sorted({1, *frames})))


def found(identity: str) -> Pair:
    footage = footage_of(f"{identity}1")
    outline = np.zeros(footage.size[::-1], np.uint8)
    cv2.fillConvexPoly(outline, cv2.convexHull(truth_of(f"{identity}1").xy[0].astype(np.int32)), (1,))
    return _carried_over(identity, track_features(footage, outline > 0))


def found_roughly(identity: str) -> Pair:
    footage = footage_of(f"{identity}1")
    oval = cv2.ellipse(np.zeros(footage.size[::-1], np.uint8), *OVAL, 0, 0, 360, (1,), cv2.FILLED)
    return _carried_over(identity, track_features(footage, oval > 0))


SOURCES: dict[str, Callable[[str], Pair]] = {
    "Exact": exact,
    "Exact, with 0.5 px of noise": noisy,
    "Found in an outline, placed on take 2": found,
    "Found in a rough oval, placed on take 2": found_roughly,
    "Marked on 10 frames, tracked, placed on take 2": corrected,
    "Marked on frame 1 of each take, tracked": tracked,
    "Marked on frame 1, tracked, placed on take 2": placed,
}


def _followed(take: str, marked: list[int]) -> Tracks:
    keys = truth_of(take).on_frames(marked)
    return follow(footage_of(take), replace(keys, keyed=keys.visible))


def _carried_over(identity: str, first: Tracks) -> Pair:
    placer = eigenpoints.learn(eigenpoints.examples_from(footage_of(f"{identity}1"), first))
    return first, eigenpoints.place(placer, footage_of(f"{identity}2"))


def driven(identity: str, tracks: Pair, *, picture: bool = True) -> np.ndarray:
    """Return the (F, len(KEYS)) values that Eigenrig gives the second take."""
    clips = [footage_of(f"{identity}{number}") for number in (1, 2)]
    first, second = (Take(points, clip.size) for points, clip in zip(tracks, clips))
    alone, both = stabilise([first]), stabilise([second, first])
    frames = suggest(alone, [], POSES, read_looks(alone, clips[:1]) if picture else None)
    poses = values_of(f"{identity}1")[np.array(frames) - 1]
    sides = [{"_l": 1, "_r": -1}.get(key[-2:], 0) for key in KEYS]
    controls = [
        Control(key, "VALUE", values[:, None], np.zeros(1), np.zeros(1), np.ones(1), side)
        for key, values, side in zip(KEYS, poses.T, sides)
    ]
    looks = partial(read_looks, both, clips[::-1]) if picture else None
    return np.hstack(drive(both, [(1, frame) for frame in frames], controls, looks=looks).channels)


def distance_drivers(identity: str, tracks: Pair) -> np.ndarray:
    """Return the drivers' values, each with the straight line that suits all of the first take best."""

    def distance(take: Tracks, pair: tuple[str, str]) -> np.ndarray:
        return np.linalg.norm(np.diff(take.named(pair).xy, axis=1)[:, 0], axis=1)

    columns = []
    for key, values in zip(KEYS, values_of(f"{identity}1").T):
        first, second = (distance(t, PAIRS[key]) / distance(t, ("forehead", "nose_base")) for t in tracks)
        columns.append(np.polyval(np.polyfit(first, values, 1), second).clip(0, 1))
    return np.column_stack(columns)


def scores(errors: np.ndarray) -> str:
    """Format (takes, F, keys) errors: overall, of the worst key, and the most that the head alone causes."""
    by_key = np.sqrt(np.mean(errors**2, axis=(0, 1)))
    return (
        f"{np.sqrt(np.mean(errors**2)):.3f} | {by_key.max():.3f} | {np.abs(errors[:, HEAD_ONLY]).max():.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strangers", action="store_true", help="render and use two further people")
    people = list(STRANGERS if parser.parse_args().strangers else "ab")
    print("| Points | RMS | Worst key | Head alone | Drivers: RMS | Worst key | Head alone |")
    print("|---" * 7 + "|")
    truth = np.array([values_of(f"{identity}2") for identity in people])
    for name, source in SOURCES.items():
        pairs = {identity: source(identity) for identity in people}
        ours = scores(np.array([driven(*pair) for pair in pairs.items()]) - truth)
        peer = "- | - | -"
        if source not in (found, found_roughly):
            peer = scores(np.array([distance_drivers(*pair) for pair in pairs.items()]) - truth)
        print(f"| {name} | {ours} | {peer} |", flush=True)


if __name__ == "__main__":
    main()
