"""Footage and a character to try everything on."""

import shutil
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Context, Mask, MovieClip, Operator

from ..core.files.output import whole_file
from . import stage, views
from .instant import InstantOperator
from .opening import time_new_scene
from .outlines import MASK_CLIP

TAKES = Path(__file__).parents[1] / "demo_scenes" / "takes"
HEAD = np.array([(320, 95), (418, 225), (320, 362), (222, 225)])
"""Pixels: the top, right, bottom and left of the face on the first frame."""
CHARACTER_SCALE = 4.0
"""Makes the life-size head about as large as its puppet."""


def outline_head(clip: MovieClip) -> Mask:
    """Return a new mask round the face of a demo take."""
    mask = bpy.data.masks.new("Demo Face")
    spline = mask.layers.new(name="Face").splines.new()
    spline.points.add(len(HEAD) - 1)
    spline.use_cyclic, mask.use_fake_user, mask[MASK_CLIP] = True, True, clip
    places = 0.5 + (HEAD - np.array(clip.size) / 2) * (1, -1) / max(clip.size)
    # Handles of this length make four points an ellipse.
    handles = 0.276 * (np.roll(places, -1, axis=0) - np.roll(places, 1, axis=0))
    for point, place, handle in zip(spline.points, places, handles):
        point.handle_type = "FREE"
        point.co, point.handle_left, point.handle_right = place, place - handle, place + handle
    return mask


def _load_take(name: str) -> MovieClip:
    """Open a copy of a take: the extension's own folder goes with each update, and must stay unwritten."""
    copy = Path(bpy.utils.user_resource("DATAFILES", path="eigenrig_demo", create=True), f"{name}.mp4")
    if not copy.exists():
        with whole_file(copy) as scratch:
            shutil.copyfile(TAKES / copy.name, scratch)
    clip = bpy.data.movieclips.load(str(copy), check_existing=True)
    clip.use_fake_user = True
    return clip


class EIGENRIG_OT_load_demo(InstantOperator):
    """Open a demo take with its face outlined, and two more takes to place points on and to morph into"""

    bl_idname = "eigenrig.load_demo"
    bl_label = "Load Demo"

    def act(self, context: Context) -> None:
        clip, _, other = (_load_take(name) for name in ("a1", "a2", "b1"))
        scene = context.scene
        scene.active_clip = scene.active_clip or clip
        scene.eigenrig_morph.target = scene.eigenrig_morph.target or other
        time_new_scene(scene, clip)
        mask = next((m for m in bpy.data.masks if m.get(MASK_CLIP) == clip), None) or outline_head(clip)
        if views.in_view(context):
            views.show_clip(context, clip, fit=False).mask = mask
        views.go_to_frame(context, clip, 1)


class EIGENRIG_OT_add_demo_character(Operator):
    """Add a head with shape keys for the jaw, smile, brows and lids, to try Drive a Rig on"""

    bl_idname = "eigenrig.add_demo_character"
    bl_label = "Add Demo Character"
    bl_options = {"UNDO"}

    def execute(self, context: Context) -> set[str]:
        from ..demo_scenes.head import build_head

        x, character = stage.free_x(context.scene), build_head("b")
        character.body.location.x, character.body.scale = x, (CHARACTER_SCALE,) * 3
        context.scene.eigenrig_drive.rig = character.head
        stage.select_alone(context, character.head)
        if views.in_view(context):
            views.show_selection(context)
        return {"FINISHED"}


CLASSES = (EIGENRIG_OT_load_demo, EIGENRIG_OT_add_demo_character)
