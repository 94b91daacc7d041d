"""A character driven by another's performance: `python -m demo_scenes.rig_demo OUT.blend`.

Character B is posed to match ten frames of take a1. The poses then drive it through take a2, which plays
on a screen beside it. The markers and the poses are the takes' exact truth.
"""

import bpy
import numpy as np

from eigenrig.addon import markers
from eigenrig.addon.nodes import Graph, new_material
from eigenrig.core.files.point_files import read_points

from . import KEYS, TAKES
from .head import build_head
from .saving import save_demo
from .stage import build_stage

SCREEN_HEIGHT = 0.33
"""Metres, which makes the filmed head about as large as the character's."""


def load_take(name: str) -> bpy.types.MovieClip:
    """Return a take as a clip with its markers."""
    clip = bpy.data.movieclips.load(str(TAKES / f"{name}.mp4"))
    markers.write_tracks(clip, clip.tracking.objects.active, read_points(TAKES / f"{name}.points.csv"))
    return clip


def key_values(name: str) -> np.ndarray:
    """Return the (F, len(KEYS)) values that a take was rendered with."""
    return np.loadtxt(TAKES / f"{name}.values.csv", delimiter=",", skiprows=1)[:, 1 : 1 + len(KEYS)]


def pose_suggested_frames(head: bpy.types.Object, clip: bpy.types.MovieClip, values: np.ndarray) -> None:
    """Do what an animator does: ask for frames, match each, and press Add Pose."""
    bpy.ops.eigenrig.suggest_poses(clip=clip.name, rig=head.name)
    for frame in [pose.frame for pose in head.eigenrig_poses]:
        bpy.context.scene.frame_set(frame)
        for name, value in zip(KEYS, values[frame - 1]):
            head.data.shape_keys.key_blocks[name].value = value
        bpy.ops.eigenrig.add_pose(clip=clip.name, rig=head.name)


def build_demo() -> bpy.types.Object:
    """Build the demo in the current scene, with the add-on registered. Returns the driven head."""
    scene, character = bpy.context.scene, build_head("b")
    build_stage("b", (960, 400))
    character.body.location.x = 0.22
    posed, driven = load_take("a1"), load_take("a2")
    pose_suggested_frames(character.head, posed, key_values("a1"))
    bpy.ops.eigenrig.drive_rig(clip=driven.name, rig=character.head.name)
    _add_screen(driven, (-0.2, 0, scene.camera.location.z))
    scene.active_clip, scene.eigenrig_drive.rig = driven, character.head
    scene.frame_start, scene.frame_end = 1, driven.frame_duration
    scene.frame_set(1)
    return character.head


def _add_screen(clip: bpy.types.MovieClip, location: tuple[float, float, float]) -> None:
    bpy.ops.mesh.primitive_plane_add(size=SCREEN_HEIGHT, location=location, rotation=(np.pi / 2, 0, 0))
    screen, material = bpy.context.view_layer.objects.active, new_material("Screen")
    screen.name, screen.scale.x = "Screen", clip.size[0] / clip.size[1]
    graph = Graph(material.node_tree)
    movie = graph.node("ShaderNodeTexImage", image=bpy.data.images.load(clip.filepath))
    movie.image_user.frame_duration, movie.image_user.use_auto_refresh = clip.frame_duration, True
    graph.node("ShaderNodeOutputMaterial", graph.out("ShaderNodeEmission", movie.outputs[0]))
    screen.data.materials.append(material)


if __name__ == "__main__":
    save_demo(lambda _: build_demo(), __doc__)
