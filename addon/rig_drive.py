"""The Drive a Rig panel: pose a few frames, and key the whole take."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, FloatProperty, IntProperty, PointerProperty
from bpy.types import Context, MovieClip, Object, PropertyGroup, Scene, UILayout

from ..core.errors import InputError
from ..core.jobs import Report
from .actions import branch_actions, check_animatable
from .animation import write_curve
from .clips import clip_property, current_frame, find_clip, movie_length, scene_frame, source_of
from .instant import InstantOperator
from .job import Handle, JobOperator
from .panel import button, section
from .rig_controls import properties_of, rig_root
from .rig_panel import ViewPanel, has_clip, object_property
from .rig_poses import SAME, finished_poses, pose_at, posed_controls, recall, record
from .rig_takes import write_takes
from .views import go_to_frame

KEYED = "eigenrig_keyed"
"""The rig's custom property that says, a line a control, what was last keyed and which tracks drove it."""


def _rig_property() -> Any:
    return object_property("Rig", "Name of the armature or mesh; the panel's or the active object when empty")


def current_rig(context: Context) -> Object | None:
    chosen = context.scene.eigenrig_drive.rig or context.view_layer.objects.active
    return chosen and rig_root(chosen)


def find_rig(context: Context, name: str) -> Object:
    if name and name not in bpy.data.objects:
        raise InputError(f"There is no object named {name!r}")
    if not (rig := rig_root(bpy.data.objects[name]) if name else current_rig(context)):
        raise InputError("Choose the rig: an armature, or a mesh with shape keys")
    check_animatable([rig])
    return rig


def _examples(rig: Object, clip: MovieClip, folder: Path, use_picture: bool) -> dict[str, Any]:
    """Return a job's takes, with `clip` first, and the take and frame of each pose."""
    poses = finished_poses(rig)
    clips = list(dict.fromkeys([clip, *(pose.clip for pose in poses)]))
    return {
        "takes": write_takes(clips, folder),
        "examples": [(clips.index(pose.clip), pose.frame) for pose in poses],
        "footage": [source_of(each) for each in clips] if use_picture else None,
        "cache": bpy.app.tempdir,
    }


def _picture_property() -> Any:
    return BoolProperty(
        name="Use Picture",
        description="Also follow what the footage shows where no marker moves, such as a blink. "
        "Turn it off if a hand or a flickering light upsets the result",
        default=True,
    )


class _DriveOptions:
    gain: FloatProperty(
        name="Gain",
        description="Exaggerate or tone down the performance; at 1 the posed frames come out as posed",
        default=1.0,
        min=0.0,
        soft_max=2.0,
    )
    smoothing: FloatProperty(
        name="Smoothing",
        description="Frames to average jitter over; more than 1 starts to soften blinks",
        min=0.0,
        max=100.0,
        soft_max=5.0,
    )
    use_picture: _picture_property()


class EigenrigDriveSettings(_DriveOptions, PropertyGroup):
    rig: PointerProperty(
        type=Object,
        name="Rig",
        description="Your character: an armature, or a mesh with shape keys. When empty, the active object",
    )


class EIGENRIG_OT_suggest_poses(JobOperator):
    """List the frames that are most worth posing: a neutral one, and the extremes of each expression"""

    bl_idname = "eigenrig.suggest_poses"
    bl_label = "Suggest Frames"
    job = "suggest_poses"

    clip: clip_property()
    rig: _rig_property()
    count: IntProperty(name="Poses", description="How many poses to have in all", default=10, min=2, max=100)
    use_picture: _picture_property()

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_clip(cls) and super().poll(context)

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        rig, clip = find_rig(context, self.rig), find_clip(context, self.clip)
        self._rig, self._clip = Handle("objects", rig), Handle("movieclips", clip)
        # Once there are enough, each press offers one more.
        return _examples(rig, clip, folder, self.use_picture) | {
            "count": max(self.count - len(finished_poses(rig)), 1)
        }

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        rig, clip = self._rig.get(), self._clip.get()
        for index in reversed(range(len(rig.eigenrig_poses))):
            if not rig.eigenrig_poses[index].parts:
                rig.eigenrig_poses.remove(index)
        for frame in report["frames"]:
            pose_at(rig, clip, frame)


class EIGENRIG_OT_add_pose(InstantOperator):
    """Remember that the rig, as it is posed now, matches the clip on this frame"""

    bl_idname = "eigenrig.add_pose"
    bl_label = "Add Pose"

    clip: clip_property()
    rig: _rig_property()

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_clip(cls)

    def act(self, context: Context) -> str:
        playhead = context.scene.frame_current
        rig, clip = find_rig(context, self.rig), find_clip(context, self.clip)
        if not 1 <= (frame := current_frame(clip, context.scene)) <= (movie_length(clip) or np.inf):
            raise InputError(f"{clip.name} shows no picture on frame {playhead}; go to a frame of the clip")
        record(pose_at(rig, clip, frame), rig, playhead)
        return f"Stored the pose of {rig.name} for frame {playhead}"


class _OnePose(InstantOperator):
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(description="The pose's place in the list", min=0)

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Choose a rig, and press Suggest Frames or Add Pose")
        return bool((rig := current_rig(context)) and rig.eigenrig_poses)

    def posed_rig(self, context: Context) -> Any:
        """Return the rig, which has a pose at `index`."""
        rig: Any = current_rig(context)
        if self.index >= len(rig.eigenrig_poses):
            raise InputError(f"{rig.name} has only {len(rig.eigenrig_poses)} poses, counted from 0")
        return rig


class EIGENRIG_OT_show_pose(_OnePose):
    """Go to this frame, and put the rig in its pose if it has one"""

    bl_idname = "eigenrig.show_pose"
    bl_label = "Show Pose"

    def act(self, context: Context) -> None:
        rig = self.posed_rig(context)
        pose = rig.eigenrig_poses[self.index]
        if pose.clip:
            context.scene.active_clip = pose.clip
            go_to_frame(context, pose.clip, pose.frame)
            if pose.parts:
                recall(rig, pose)


class EIGENRIG_OT_remove_pose(_OnePose):
    """Forget this pose"""

    bl_idname = "eigenrig.remove_pose"
    bl_label = "Remove Pose"

    def act(self, context: Context) -> None:
        self.posed_rig(context).eigenrig_poses.remove(self.index)


class EIGENRIG_OT_drive_rig(_DriveOptions, JobOperator):
    """Key the posed controls on every frame of the clip, in a new action. The old action is kept"""

    bl_idname = "eigenrig.drive_rig"
    bl_label = "Drive Rig"
    job = "drive"

    clip: clip_property()
    rig: _rig_property()

    @classmethod
    def poll(cls, context: Context) -> bool:
        rig = current_rig(context)
        if context.area and context.area.type == "VIEW_3D" and not (rig and len(finished_poses(rig)) >= 2):
            cls.poll_message_set("Pose the rig to match two or more frames, and press Add Pose on each")
            return False
        return has_clip(cls) and super().poll(context)

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        rig, clip = find_rig(context, self.rig), find_clip(context, self.clip)
        if not (controls := posed_controls(rig)):
            raise InputError(f"{rig.name} needs two or more poses that differ; pose it and press Add Pose")
        check_animatable(control.prop.block for control in controls)
        self._rig, self._clip = Handle("objects", rig), Handle("movieclips", clip)
        self._controls = [
            (Handle("objects", c.part), c.prop.key, c.prop.kind, c.prop.label) for c in controls
        ]
        return _examples(rig, clip, folder, self.use_picture) | {
            "controls": [control.for_job() for control in controls],
            "output": folder / "curves.npz",
            "gain": self.gain,
            "smoothing": self.smoothing,
        }

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        rig, clip, props = self._rig.get(), self._clip.get(), self._properties()
        blocks = list(dict.fromkeys(prop.block for prop in props))
        check_animatable(blocks)
        branch_actions(blocks, Path(clip.name).stem)
        with np.load(folder / "curves.npz") as curves:
            frames, channels = scene_frame(clip, curves["frames"]), iter(curves["channels"])
        for prop in props:
            for index, now in enumerate(prop.get()):
                values = next(channels).round() if prop.whole else next(channels)
                if len(prop.rest) == 4 or np.abs(values - now).max() > SAME:
                    write_curve(prop.block, prop.path, frames, values, index)
        rig[KEYED] = "\n".join(f"{prop.label}: {tracks}" for prop, tracks in zip(props, report["follows"]))
        context.scene.frame_set(context.scene.frame_current)

    def _properties(self) -> list[Any]:
        """Find the controls again, which the user may have changed while the job ran."""
        parts = [handle.get() for handle, *_ in self._controls]
        tables = {part: {(p.key, p.kind): p for p in properties_of(part)} for part in set(parts)}
        for part, (_, key, kind, label) in zip(parts, self._controls):
            if (key, kind) not in tables[part]:
                raise InputError(f"{label} was changed while the job ran; nothing was keyed")
        return [tables[part][key, kind] for part, (_, key, kind, _) in zip(parts, self._controls)]


class EIGENRIG_PT_drive(ViewPanel):
    bl_label = "Drive a Rig"
    bl_order = 30

    def draw(self, context: Context) -> None:
        layout, settings, rig = self.layout, context.scene.eigenrig_drive, current_rig(context)
        row = layout.row(align=True)
        row.prop(settings, "rig", placeholder=rig.name if rig else "")
        row.operator("eigenrig.add_demo_character", text="", icon="MONKEY")
        button(layout, "suggest_poses", settings, icon="VIEWZOOM")
        if rig:
            _draw_poses(layout.column(align=True), rig, context.scene)
            _draw_shape_keys(layout, rig)
        layout.operator(EIGENRIG_OT_add_pose.bl_idname, icon="ADD")
        button(layout, "drive_rig", settings, icon="ACTION")
        if body := section(layout, "drive_options"):
            for name in _DriveOptions.__annotations__:
                body.prop(settings, name)
        if rig and (lines := rig.get(KEYED, "").splitlines()):
            _draw_keyed(layout, lines)


def _draw_keyed(layout: UILayout, lines: list[str]) -> None:
    if body := section(layout, "keyed", f"Keyed {len(lines)} Controls"):
        for line in lines:
            body.label(text=line, translate=False)


def _draw_poses(layout: UILayout, rig: Object, scene: Scene) -> None:
    several = len({scene.active_clip, *(pose.clip for pose in rig.eigenrig_poses)} - {None}) > 1
    for index, pose in enumerate(rig.eigenrig_poses):
        frame = scene_frame(pose.clip, pose.frame) if pose.clip else None
        text = "Deleted clip" if frame is None else f"{pose.clip.name if several else 'Frame'} {frame}"
        row, icon = layout.row(align=True), "CHECKMARK" if pose.parts else "RADIOBUT_OFF"
        here = frame == scene.frame_current
        row.operator(EIGENRIG_OT_show_pose.bl_idname, text=text, icon=icon, depress=here).index = index
        row.operator(EIGENRIG_OT_remove_pose.bl_idname, text="", icon="X").index = index


def _draw_shape_keys(layout: UILayout, rig: Object) -> None:
    if (keys := getattr(rig.data, "shape_keys", None)) and (body := section(layout, "keys", "Shape Keys")):
        column = body.column(align=True)
        column.use_property_split = False
        for key in keys.key_blocks[1:]:
            column.prop(key, "value", text=key.name, translate=False)


def register() -> None:
    Scene.eigenrig_drive = PointerProperty(type=EigenrigDriveSettings)


def unregister() -> None:
    del Scene.eigenrig_drive


CLASSES = (
    EigenrigDriveSettings,
    EIGENRIG_OT_suggest_poses,
    EIGENRIG_OT_add_pose,
    EIGENRIG_OT_show_pose,
    EIGENRIG_OT_remove_pose,
    EIGENRIG_OT_drive_rig,
    EIGENRIG_PT_drive,
)
