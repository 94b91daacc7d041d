"""A scene to try in-betweening on: `python -m demo_scenes.inbetween_demo OUT.blend`.

It has a Grease Pencil figure with four keys, each drawn in another order and direction, and its breakdowns.
The same poses lie beside the file as pictures, loaded as a clip and in-betweened to a strip.
"""

from collections.abc import Mapping
from pathlib import Path

import bpy
import numpy as np

from eigenrig.addon.grease_drawings import write_drawing
from eigenrig.core.footage.writing import picture_writer
from eigenrig.core.inbetweening.strokes import Drawing

from .drawings import PIXEL, SIZE, as_strokes, draw, figure, key_poses, redrawn, stick_figure
from .saving import save_demo

KEY_FRAMES = (1, 9, 17, 25)


def add_pencil(keys: Mapping[int, Drawing], name: str = "Figure") -> bpy.types.Object:
    """Add a Grease Pencil object with one layer that has these drawings by frame."""
    bpy.ops.object.grease_pencil_add(type="EMPTY")
    pencil = bpy.context.view_layer.objects.active
    pencil.name, layer = name, pencil.data.layers[0]
    for number in [frame.frame_number for frame in layer.frames]:
        layer.frames.remove(number)
    for number, drawing in keys.items():
        write_drawing(layer.frames.new(number).drawing, drawing)
    return pencil


def build_demo(blend: Path) -> None:
    """Build the demo in the current scene, with the add-on registered. Pictures go beside `blend`."""
    scene, rng = bpy.context.scene, np.random.default_rng(0)
    folder, poses = blend.with_name(f"{blend.stem}_keys"), 0.7 * key_poses(4, len(KEY_FRAMES))
    keys = {frame: as_strokes(redrawn(stick_figure(pose), rng)[0]) for frame, pose in zip(KEY_FRAMES, poses)}
    bpy.ops.eigenrig.inbetween_strokes(object=add_pencil(keys).name)
    with picture_writer(folder) as write:
        for frame, pose in zip(KEY_FRAMES, poses):
            write(f"pose_{frame:03d}.png", draw(figure(pose)))
    clip = scene.active_clip = bpy.data.movieclips.load(str(folder / "pose_001.png"))
    bpy.ops.eigenrig.inbetween(clip=clip.name, filepath=str(folder / "between" / "####.png"))
    bpy.ops.object.camera_add(location=(0, -10, 0), rotation=(np.pi / 2, 0, 0))
    scene.camera = bpy.context.view_layer.objects.active
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", SIZE[0] * PIXEL
    scene.world = bpy.data.worlds.new("Paper")
    scene.world.color = (1, 1, 1)
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.frame_end, scene.view_settings.view_transform = KEY_FRAMES[-1], "Standard"
    bpy.context.view_layer.objects.active = scene.objects["Figure"]


if __name__ == "__main__":
    save_demo(build_demo, __doc__, portable=True)
