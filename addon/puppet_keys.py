"""What moves a puppet, one thing at a time, and keys made from chosen frames."""

from typing import Any

import numpy as np
from bpy.props import EnumProperty
from bpy.types import Context, Object, UILayout, UIList

from ..core.errors import InputError
from .actions import curves_of
from .bones_armature import MODIFIER
from .instant import InstantOperator
from .puppet import current_puppet, find_puppet, has_puppet, model_keys, puppet_property
from .puppet_material import add_to_weights
from .rig_panel import ViewPanel
from .stage import CAMERA_DISTANCE, PICTURE_SIDE

BONE_REST = "Bone rest"
"""The shape key that holds the neutral frame in 3D, for the bones to deform."""
FOCAL_LENGTH = "eigenrig_focal_length"
_TRANSFORM = {"location": (0, 0, 0), "rotation_euler": (0, 0, 0), "scale": (1, 1, 1)}
PLAYERS = (
    ("KEYS", "Keys", "The shape keys play the take"),
    ("BONES", "Bones", "The armature plays the take; the shape keys change only the texture"),
    ("HAND", "By Hand", "The shape keys stay as you set them; the head still follows the clip"),
)


def give_to_bones(puppet: Object, rest: np.ndarray, focal_length: float) -> None:
    """Let an armature with these (N, 3) rest points play the puppet, before a camera at that distance."""
    key = puppet.data.shape_keys.key_blocks.get(BONE_REST) or puppet.shape_key_add(
        name=BONE_REST, from_mix=False
    )
    key.points.foreach_set("co", rest.astype(np.float32).ravel())
    puppet.data[FOCAL_LENGTH] = focal_length
    play_with(puppet, "BONES")


def player_of(puppet: Object) -> str:
    return puppet.data.get("eigenrig_player", "KEYS")


def play_with(puppet: Object, player: str) -> None:
    """Let one of `PLAYERS` move the puppet, and silence the others."""
    keys, bones, own = puppet.data.shape_keys, player == "BONES", model_keys(puppet)
    if bones and not (MODIFIER in puppet.modifiers and BONE_REST in keys.key_blocks):
        raise InputError(f"{puppet.name} has no bones yet; press Make Bones")
    puppet.data["eigenrig_player"] = player
    paths = {key.path_from_id("value") for key in own}
    for curve in curves_of(keys):
        if curve.data_path in paths:
            curve.mute = player == "HAND"
    for key in own:
        # A muted key moves no vertex, but its value still drives the material.
        key.mute, key.value = bones, 0
    for curve in curves_of(puppet):
        if curve.data_path in _TRANSFORM:
            curve.mute = bones
    for name, value in _TRANSFORM.items() if bones else ():
        setattr(puppet, name, value)
    if rest := keys.key_blocks.get(BONE_REST):
        rest.value = bones
    if modifier := puppet.modifiers.get(MODIFIER):
        modifier.show_viewport = modifier.show_render = bones
    if camera := puppet.eigenrig_puppet.camera:
        # Either camera frames the stage's plane alike, but the bones stand out from it.
        distance = puppet.data[FOCAL_LENGTH] if bones else CAMERA_DISTANCE
        camera.data.type, camera.location.y = "PERSP" if bones else "ORTHO", -distance
        camera.data.lens = camera.data.sensor_width * distance / PICTURE_SIDE


class _PuppetOperator(InstantOperator):
    puppet: puppet_property()

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_puppet(cls, context)


class EIGENRIG_OT_play_with(_PuppetOperator):
    """Choose what moves the puppet"""

    bl_idname = "eigenrig.play_with"
    bl_label = "Play With"

    player: EnumProperty(name="Play With", description="What moves the puppet", items=PLAYERS)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return next(text for name, _, text in PLAYERS if name == properties.player)

    def act(self, context: Context) -> None:
        play_with(find_puppet(context, self.puppet), self.player)
        context.scene.frame_set(context.scene.frame_current)


class EIGENRIG_OT_key_from_frame(_PuppetOperator):
    """Add a shape key that gives the puppet the shape and texture that it has on this frame"""

    bl_idname = "eigenrig.key_from_frame"
    bl_label = "Key from Frame"

    def act(self, context: Context) -> str:
        puppet = find_puppet(context, self.puppet)
        frame, keys, own = context.scene.frame_current, puppet.data.shape_keys, model_keys(puppet)
        curves = {curve.data_path: curve for curve in curves_of(keys)}
        paths = [key.path_from_id("value") for key in own]
        values = [
            curves[path].evaluate(frame) if path in curves else key.value for key, path in zip(own, paths)
        ]
        shapes = np.empty((len(own) + 1, 3 * len(puppet.data.vertices)), np.float32)
        for key, shape in zip([keys.reference_key, *own], shapes):
            key.points.foreach_get("co", shape)
        added = puppet.shape_key_add(name=f"Frame {frame}", from_mix=False)
        try:
            add_to_weights(puppet, added, dict(zip(paths, values)))
        except InputError:
            puppet.shape_key_remove(added)
            raise
        added.points.foreach_set("co", (shapes[0] + values @ (shapes[1:] - shapes[0])).astype(np.float32))
        added.value, puppet.active_shape_key_index = 0, len(keys.key_blocks) - 1
        return f"Added the shape key {added.name}; choose By Hand to pose with it"


class EIGENRIG_UL_keys(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, name: str
    ) -> None:
        layout.prop(item, "value", text=item.name, translate=False)

    def filter_items(self, context: Context, data: Any, name: str) -> tuple[list[int], list[int]]:
        posable = (key != data.reference_key and key.name != BONE_REST for key in data.key_blocks)
        return [self.bitflag_filter_item * shown for shown in posable], []

    def draw_filter(self, context: Context, layout: UILayout) -> None:
        pass


class EIGENRIG_PT_puppet(ViewPanel):
    bl_label = "Puppet"
    bl_order = 10

    @classmethod
    def poll(cls, context: Context) -> bool:
        return current_puppet(context) is not None

    def draw(self, context: Context) -> None:
        puppet, row = find_puppet(context), self.layout.row(align=True)
        for name, label, _ in PLAYERS:
            row.operator(
                EIGENRIG_OT_play_with.bl_idname, text=label, depress=name == player_of(puppet)
            ).player = name
        self.layout.operator(EIGENRIG_OT_key_from_frame.bl_idname, icon="KEY_HLT")
        if player_of(puppet) == "HAND" and (keys := puppet.data.shape_keys):
            self.layout.template_list(
                "EIGENRIG_UL_keys", "", keys, "key_blocks", puppet, "active_shape_key_index", rows=5
            )


CLASSES = (EIGENRIG_OT_play_with, EIGENRIG_OT_key_from_frame, EIGENRIG_UL_keys, EIGENRIG_PT_puppet)
