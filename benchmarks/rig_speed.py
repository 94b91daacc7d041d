"""How long Drive Rig takes on a Rigify face, beside keying the same values with `keyframe_insert`."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

import eigenrig.addon
from demo_scenes import TAKES
from demo_scenes.rig_demo import key_values
from eigenrig.addon import markers
from eigenrig.addon.actions import curves_of
from eigenrig.core.files.point_files import read_points
from eigenrig.core.footage import open_footage
from eigenrig.core.footage.writing import write_frames

from .common import timed

CONTROLS = 100
INSERTED = 72
"""Frames that the peer keys. Its time is scaled up from these, which flatters it: it slows as curves grow."""
POSED = (1, 13, 24, 30, 34, 41, 51, 58, 64, 72)
GENERATE = """
import bpy, os, sys
bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
bpy.ops.preferences.addon_enable(module="rigify")
bpy.ops.object.armature_human_metarig_add()
bpy.ops.pose.rigify_upgrade_face()
bpy.ops.pose.rigify_generate()
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1])
os._exit(0)
"""
"""Runs in a process of its own, because the bpy 4.5 module hangs at exit once Rigify has generated a rig."""


def rigify_face(folder: Path) -> bpy.types.Object:
    """Open a new file that holds Rigify's generated human, with its face."""
    subprocess.run([sys.executable, "-c", GENERATE, folder / "rigify.blend"], check=True, capture_output=True)
    bpy.ops.wm.open_mainfile(filepath=str(folder / "rigify.blend"), use_scripts=False)
    return bpy.data.objects["rig"]


def long_clip(folder: Path, count: int) -> bpy.types.MovieClip:
    """Return a clip that repeats take a1, with noise on its markers."""
    pictures = [frame.rgb() for frame in open_footage(TAKES / "a1.mp4").read()]
    write_frames(folder / "long.mp4", (pictures[index % 72] for index in range(count)))
    clip = bpy.data.movieclips.load(str(folder / "long.mp4"))
    tracks = read_points(TAKES / "a1.points.csv").take(np.arange(count) % 72)
    noise = np.random.default_rng(0).normal(0, 0.2, tracks.xy.shape)
    tracks = replace(tracks, frames=np.arange(count) + 1, xy=tracks.xy + noise)
    markers.write_tracks(clip, clip.tracking.objects.active, tracks)
    return clip


def add_poses(rig: bpy.types.Object, clip: bpy.types.MovieClip) -> list[bpy.types.PoseBone]:
    """Pose the topmost controls, each moving in three directions with one of the take's keys, by eye."""
    bones = [bone for bone in rig.pose.bones if bone.custom_shape and not any(bone.lock_location)]
    bones = sorted(bones, key=lambda bone: -bone.head.z)[:CONTROLS]
    random = np.random.default_rng(0)
    directions = random.normal(0, 0.005, (len(bones), 3))
    for frame in POSED:
        bpy.context.scene.frame_set(frame)
        for bone, direction, value in zip(
            bones, directions, np.resize(key_values("a1")[frame - 1], len(bones))
        ):
            bone.location = direction * value * random.normal(1, 0.1)
        bpy.ops.eigenrig.add_pose(clip=clip.name, rig=rig.name)
    return bones


def insert_keys(bones: list[bpy.types.PoseBone]) -> None:
    bones[0].id_data.animation_data.action = None
    for frame in range(1, INSERTED + 1):
        for bone in bones:
            bone.keyframe_insert("location", frame=frame)


def forget_takes() -> None:
    """Remove what earlier presses kept, so that the next one is timed as a first."""
    for kept in Path(bpy.app.tempdir).glob("*.np[yz]"):
        kept.unlink()


def main() -> None:
    eigenrig.addon.register()
    operators, rows = bpy.ops.eigenrig, []
    for count in (72, 2000):
        with tempfile.TemporaryDirectory() as folder:
            rig, clip = rigify_face(Path(folder)), long_clip(Path(folder), count)
            bones = add_poses(rig, clip)
            times = []
            for use in (False, True):
                forget_takes()
                times += [
                    timed(operators.drive_rig, rig=rig.name, use_picture=use).processor for _ in range(2)
                ]
            curves = len(curves_of(rig))
            inserted = timed(insert_keys, bones).processor * count / INSERTED
            forget_takes()
            times += [inserted, timed(operators.make_bones).processor]
        rows.append(f"| {count} | {curves} | " + " | ".join(f"{each:.2f}" for each in times) + " |")
    print("| Frames | Curves | Markers | Again | Picture | Again | `keyframe_insert` | Make Bones |")
    print("|---" * 8 + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
