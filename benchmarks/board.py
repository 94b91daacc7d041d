"""Every feature from Python, the command line and Blender, beside decoding the same footage.

    python -m benchmarks.board [FEATURE ...] [--clips small large] [--ways python command operator]

A feature works on what the ones before it left, so those that are not asked for may still run, untimed.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eigenrig.core import jobs
from eigenrig.core.cli import build_parser
from eigenrig.core.footage import open_footage
from eigenrig.core.footage.writing import write_frames
from eigenrig.core.progress import silent

from .common import DATA, EIGENRIG, Spent, print_header, print_row, timed, timed_process


@dataclass(frozen=True)
class Clip:
    file: str
    frames: range
    size: tuple[int, int]
    outline: tuple[int, int, int, int]


CLIPS = {
    "small": Clip("thanks.mkv", range(1, 52), (640, 480), (220, 20, 190, 260)),
    "large": Clip("bigbuckbunny.mp4", range(61, 133), (1920, 1080), (400, 90, 500, 700)),
}
COMMANDS = {
    "track": "track a.mp4 --outline {outline} -o a.csv",
    "model": "model a.mp4 a.csv -o model.npz",
    "fit": "fit model.npz b.mp4 -o params.csv",
    "learn": "learn a.mp4 --points a.csv -o placer.npz",
    "place": "place placer.npz b.mp4 -o b.csv",
    "morph": "morph a.mp4 b.mp4 --count {count} -o morph.mp4",
    "inbetween": "inbetween a.mp4 --step 4 -o between.mp4",
    "bones": None,
    "drive": None,
    "convert": "convert a.csv --footage a.mp4 -o a.nk",
}
NEEDS = {"fit": ["track", "model"], "place": ["track", "learn"], "track": [], "morph": [], "inbetween": []}
"""The features whose results each one reads; for the others, that is `track` alone."""
POSES = np.random.default_rng(0).uniform(size=(6, 8))
"""The values of eight shape keys on six frames."""
DECODE = (
    "from eigenrig.core.footage import open_footage\nfor frame in open_footage('a.mp4').read(): frame.rgb()"
)
Way = dict[str, Callable[[], Spent]]


def write_takes(clip: Clip) -> None:
    """Write the clip as a.mp4, and backwards, as a second take, as b.mp4."""
    footage = open_footage(DATA / "other" / clip.file)
    pictures = [cv2.resize(frame.rgb(), clip.size) for frame in footage.read(clip.frames)]
    write_frames("a.mp4", pictures)
    write_frames("b.mp4", pictures[::-1])


def words_of(clip: Clip) -> dict[str, list[str]]:
    fields = {"outline": ",".join(map(str, clip.outline)), "count": len(clip.frames)}
    return {name: line.format(**fields).split() for name, line in COMMANDS.items() if line}


def posed_frames(clip: Clip) -> list[int]:
    return np.linspace(1, len(clip.frames), len(POSES)).astype(int).tolist()


def python(clip: Clip) -> Way:
    """The jobs in a process that has imported them already."""
    arguments: dict[str, Any] = {n: vars(build_parser().parse_args(w)) for n, w in words_of(clip).items()}
    take, limits = {"tracks": "a.csv", "size": clip.size, "name": "a"}, {"rest": [0], "low": [0], "high": [1]}
    arguments["bones"] = {"take": take, "output": "bones.npz"}
    arguments["drive"] = {
        "takes": [take],
        "examples": [(0, frame) for frame in posed_frames(clip)],
        "controls": [
            {"name": str(i), "kind": "VALUE", "poses": values[:, None], **limits}
            for i, values in enumerate(POSES.T)
        ],
        "footage": ["a.mp4"],
        "output": "curves.npz",
    }
    way: Way = {"decode": lambda: min((timed(exec, DECODE, {}) for _ in range(3)), key=lambda s: s.clock)}
    for name, given in arguments.items():
        import_module(f"{jobs.__name__}.{given.pop('job', name)}")
        way[name] = partial(timed, jobs.run, name, given, silent)
    return way


def command(clip: Clip) -> Way:
    way: Way = {name: partial(timed_process, EIGENRIG, *words) for name, words in words_of(clip).items()}
    return way | {"decode": partial(timed_process, sys.executable, "-c", DECODE)}


def operator(clip: Clip) -> Way:
    """The buttons, from the press until the result is in the scene."""
    import bpy

    import eigenrig.addon

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if not hasattr(bpy.types, "EIGENRIG_OT_track"):
        eigenrig.addon.register()
    ops, a, b = bpy.ops.eigenrig, *(bpy.data.movieclips.load(str(Path(f"{n}.mp4").absolute())) for n in "ab")
    spline = bpy.data.masks.new("Outline").layers.new().splines.new()
    spline.points.add(3)
    x, y, width, height = clip.outline
    for point, corner in zip(spline.points, ((0, 0), (1, 0), (1, 1), (0, 1))):
        offset = np.add((x, y), np.multiply(corner, (width, height))) - np.divide(clip.size, 2)
        point.co, point.handle_type = 0.5 + offset * (1, -1) / max(clip.size), "VECTOR"
    spline.use_cyclic = True

    def drive() -> Spent:
        bpy.ops.mesh.primitive_cube_add()
        rig = bpy.context.view_layer.objects.active
        keys = [rig.shape_key_add() for _ in range(1 + POSES.shape[1])][1:]
        for frame, values in zip(posed_frames(clip), POSES):
            bpy.context.scene.frame_set(frame)
            for key, value in zip(keys, values):
                key.value = value
            ops.add_pose(clip=a.name, rig=rig.name)
        for kept in Path(bpy.app.tempdir).glob("*.np[yz]"):  # what Make Bones worked out already
            kept.unlink()
        return timed(ops.drive_rig, clip=a.name, rig=rig.name)

    def track() -> Spent:
        spent = timed(ops.track, clip=a.name, mask="Outline")
        bpy.data.masks.remove(bpy.data.masks["Outline"])
        return spent

    def press(
        button: Callable[..., object], on: Any, output: str = "", **options: Any
    ) -> Callable[[], Spent]:
        path = {"filepath": str(Path(output).absolute())} if output else {}
        return partial(timed, button, clip=on.name, **path, **options)

    baked = {"target": b.name, "result": "STRIP", "count": len(clip.frames), "use_tracks": False}
    return {
        "track": track,
        "model": press(ops.build_model, a),
        "fit": press(ops.fit, b),
        "learn": press(ops.learn_points, a),
        "place": press(ops.place_points, b),
        "morph": press(ops.morph, a, "morph.mp4", **baked),
        "inbetween": press(ops.inbetween, a, "between.mp4", step=4, use_tracks=False),
        "bones": press(ops.make_bones, a),
        "drive": drive,
        "convert": press(ops.export_points, a, "a.nk"),
    }


WAYS = {way.__name__: way for way in (python, command, operator)}


def board(clip: Clip, ways: list[str], features: list[str]) -> None:
    write_takes(clip)
    decoding, columns = python(clip)["decode"](), [WAYS[way](clip) for way in ways]
    shown, rows = ["decode", *features], {}
    needed = {need for feature in features for need in NEEDS.get(feature, ["track"])}
    for feature in ("decode", *COMMANDS):
        if feature in (*shown, *needed):
            rows[feature] = [column[feature]() if feature in column else None for column in columns]
    for unit in ("processor", "clock"):
        title = "{}x{}, {} frames, {} s".format(*clip.size, len(clip.frames), unit)
        print_header(title, *map(str.capitalize, ways))
        for feature in filter(shown.__contains__, rows):
            times = (spent and getattr(spent, unit) for spent in rows[feature])
            print_row(feature, *(f"{t:.2f} ({t / getattr(decoding, unit):.1f}x)" if t else "" for t in times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=", ".join(COMMANDS))
    parser.add_argument("--clips", nargs="+", choices=CLIPS, default=list(CLIPS))
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    options = parser.parse_args()
    if unknown := set(options.features) - set(COMMANDS):
        parser.error(f"there is no feature {min(unknown)!r}")
    for name in options.clips:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            board(CLIPS[name], options.ways, options.features or list(COMMANDS))


if __name__ == "__main__":
    main()
