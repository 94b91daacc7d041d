"""The Bones panel: an armature with a head bone and a bone for each track."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, IntProperty, PointerProperty
from bpy.types import Context, MovieClip, Object, PropertyGroup, Scene

from ..core.errors import InputError
from ..core.jobs import Report
from .bones_armature import STAND_UP, add_armature, bake, bind, bind_by_distance, bone_names, lay_on_mesh
from .clips import clip_property, find_clip, footage_frame, scene_frame
from .job import Handle, JobOperator
from .panel import section
from .puppet import current_puppet, is_puppet, stored_names, unit_of
from .puppet_keys import give_to_bones
from .rig_panel import ViewPanel, has_clip, object_property
from .rig_takes import tracks_by_name, working_tracks, write_take


class EigenrigBoneSettings(PropertyGroup):
    mesh: PointerProperty(
        type=Object,
        name="Mesh",
        description="The mesh to weight to the bones. When empty, the clip's puppet if it has one",
        poll=lambda _, candidate: candidate.type == "MESH",
    )
    use_neutral: BoolProperty(
        name="Neutral Frame",
        description="Choose the frame that the rest pose is taken from, not the plainest",
    )
    neutral: IntProperty(name="Frame", description="A frame on which the face is at rest", default=1)


class EIGENRIG_OT_make_bones(JobOperator):
    """Make an armature: a head bone that turns in 3D, and for each track a bone that shows expression"""

    bl_idname = "eigenrig.make_bones"
    bl_label = "Make Bones"
    job = "bones"

    clip: clip_property()
    mesh: object_property("Mesh", "Name of the mesh to weight; the clip's puppet when empty")
    neutral: IntProperty(
        name="Neutral Frame",
        description="The frame of the rest pose; the plainest if not given",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_clip(cls) and super().poll(context)

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        clip = find_clip(context, self.clip)
        mesh = self._find_mesh(context, clip)
        self._clip, self._mesh = Handle("movieclips", clip), mesh and Handle("objects", mesh)
        tracks = _puppet_tracks(mesh, clip) if is_puppet(mesh) else working_tracks(clip)
        neutral = footage_frame(clip, self.neutral) if self.properties.is_property_set("neutral") else None
        take = write_take(clip, tracks, folder / "take.npz")
        return {"take": take, "output": folder / "skeleton.npz", "neutral": neutral, "cache": bpy.app.tempdir}

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        clip, mesh = self._clip.get(), self._mesh and self._mesh.get()
        with np.load(folder / "skeleton.npz") as arrays:
            skeleton = dict(arrays)
        names = bone_names(report["names"], mesh)
        on_stage = not mesh or is_puppet(mesh)
        armature, unit = (_on_stage if on_stage else _on_mesh)(context, clip, mesh, names, skeleton)
        bake(armature, names, scene_frame(clip, skeleton["frames"]), skeleton, unit, zoom=on_stage)
        context.scene.frame_set(context.scene.frame_current)

    def _find_mesh(self, context: Context, clip: MovieClip) -> Object | None:
        if not self.mesh:
            puppet = current_puppet(context)
            return puppet if puppet and puppet.eigenrig_puppet.clip == clip else None
        mesh = bpy.data.objects.get(self.mesh)
        if not mesh or mesh.type != "MESH" or not mesh.data.polygons:
            raise InputError(f"There is no mesh with faces named {self.mesh!r}")
        if not mesh.data.is_editable or mesh.data.users - mesh.data.use_fake_user > 1:
            raise InputError(
                f"The mesh of {mesh.name} is linked or shared; make it local and single-user first"
            )
        return mesh


def _puppet_tracks(puppet: Any, clip: MovieClip) -> list[Any]:
    tracks, names = tracks_by_name(clip), stored_names(puppet)
    if missing := [name for name in names if name not in tracks]:
        raise InputError(f"{clip.name} has no track {missing[0]!r}, which {puppet.name} was built on")
    if len(puppet.data.vertices) != len(names):
        raise InputError(f"{puppet.name} no longer has a vertex for each track; build it again")
    return [tracks[name] for name in names]


def _on_stage(
    context: Context, clip: MovieClip, puppet: Any, names: list[str], skeleton: Mapping
) -> tuple[Object, float]:
    """Stand the bones where the clip shows them, and hand the puppet, if any, over to them."""
    unit = unit_of(clip)
    pivot, rest = (skeleton[name] @ STAND_UP * unit for name in ("pivot", "rest"))
    armature = add_armature(context, f"{Path(clip.name).stem} Bones", names, pivot, rest)
    if puppet:
        armature.parent = puppet.parent
        bind(puppet, armature, names, np.arange(len(rest))[:, None] + 1, np.ones((len(rest), 1)))
        give_to_bones(puppet, rest, float(skeleton["focal_length"]) * unit)
    return armature, unit


def _on_mesh(
    context: Context, clip: MovieClip, mesh: Any, names: list[str], skeleton: Mapping
) -> tuple[Object, float]:
    rest = skeleton["rest"]
    markers = rest[:, :2] / (1 - rest[:, 2:] / skeleton["focal_length"])
    facing, points, unit = lay_on_mesh(context, clip, mesh, markers)
    centre = points.mean(axis=0)
    armature = add_armature(
        context, f"{mesh.name} Bones", names, np.zeros(3), (points - centre) @ np.array(facing)
    )
    armature.location, armature.rotation_euler = centre, facing.to_euler()
    bind_by_distance(mesh, armature, names, points)
    return armature, unit


class EIGENRIG_PT_bones(ViewPanel):
    bl_label = "Bones"
    bl_order = 20

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.eigenrig_bones
        layout.prop(settings, "mesh", placeholder="The puppet")
        make = layout.operator(EIGENRIG_OT_make_bones.bl_idname, icon="ARMATURE_DATA")
        make.mesh = settings.mesh.name if settings.mesh else ""
        if settings.use_neutral:
            make.neutral = settings.neutral
        if body := section(layout, "bones_options"):
            body.prop(settings, "use_neutral")
            if settings.use_neutral:
                body.prop(settings, "neutral")


def register() -> None:
    Scene.eigenrig_bones = PointerProperty(type=EigenrigBoneSettings)


def unregister() -> None:
    del Scene.eigenrig_bones


CLASSES = (EigenrigBoneSettings, EIGENRIG_OT_make_bones, EIGENRIG_PT_bones)
