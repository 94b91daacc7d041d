"""The Puppet panel: building a puppet from the clip's tracks, fitting it to other clips, exporting it."""

from pathlib import Path
from typing import Any

from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty
from bpy.types import Context, PropertyGroup, Scene

from ..core.appearance.performance import read_performance
from ..core.files.point_files import write_points
from ..core.jobs import Report
from . import markers, store, views
from .actions import branch_actions, check_animatable
from .clips import clip_property, duration_of, find_clip, source_of
from .job import Handle, JobOperator
from .panel import ClipPanel, button, section
from .puppet import (
    add_puppet,
    animate,
    find_puppet,
    has_puppet,
    model_keys,
    puppet_property,
    set_up_scene,
    stored_names,
)
from .puppet_keys import play_with
from .rig_takes import tracks_by_name
from .stage import select_alone


def _setup_property() -> Any:
    return BoolProperty(
        name="Set Up Scene",
        description="Set the scene's camera, size, frame range and view transform to match the clip",
        default=True,
    )


class _ModelOptions:
    key_set: EnumProperty(
        name="Shape Keys",
        description="What each shape key does",
        items=(
            ("MODES", "Modes", "The fewest keys that replay the clip; each moves the whole subject"),
            ("LOCAL", "Local", "Keys that each move one region, such as a brow, named after its tracks"),
        ),
    )
    modes: IntProperty(
        name="Count",
        description="How many shape keys to make; 0 makes enough to follow the markers to half a pixel",
        min=0,
        soft_max=48,
    )
    resolution: IntProperty(
        name="Texture Size",
        description="The most pixels along the texture's longer side; more is sharper and slower to build",
        default=320,
        min=16,
        max=1024,
        subtype="PIXEL",
    )
    setup_scene: _setup_property()


class EigenrigModelSettings(_ModelOptions, PropertyGroup):
    pass


class EIGENRIG_OT_build_model(_ModelOptions, JobOperator):
    """Make a textured mesh with shape keys that replays the clip, from the selected tracks or all"""

    bl_idname = "eigenrig.build_model"
    bl_label = "Build Puppet"
    job = "model"

    clip: clip_property()

    @classmethod
    def poll(cls, context: Context) -> bool:
        return markers.has_shape(cls, context) and super().poll(context)

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        clip = find_clip(context, self.clip)
        self._clip = Handle("movieclips", clip)
        write_points(folder / "tracks.npz", markers.read_tracks(clip, markers.shape_tracks(clip)))
        return {
            "clip": source_of(clip),
            "tracks": folder / "tracks.npz",
            "tracks_name": f"The tracks of {clip.name}",
            "output": folder / "model.npz",
            "params": folder / "params.csv",
            "atlas": folder / "atlas.png",
            "local": self.key_set == "LOCAL",
            "modes": self.modes or None,
            "resolution": self.resolution,
        }

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        clip, performance = self._clip.get(), read_performance(folder / "params.csv")
        puppet = add_puppet(context, clip, folder / "model.npz", folder / "atlas.png", report["atlas"])
        animate(puppet, clip, performance)
        select_alone(context, puppet)
        if self.setup_scene:
            set_up_scene(context.scene, puppet, performance.frames)
            views.show_new_result(context)


class EIGENRIG_OT_fit(JobOperator):
    """Play this clip on the puppet's keys, in a new action. The clip needs no markers"""

    bl_idname = "eigenrig.fit"
    bl_label = "Fit Puppet to Clip"
    job = "fit"

    clip: clip_property()
    puppet: puppet_property()
    use_markers: BoolProperty(
        name="Use Markers",
        description="Follow the clip's tracks, if it has all those that the puppet was built on",
        default=True,
    )
    setup_scene: _setup_property()

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_puppet(cls, context) and super().poll(context)

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        clip, puppet = find_clip(context, self.clip), find_puppet(context, self.puppet)
        self._clip, self._puppet = Handle("movieclips", clip), Handle("objects", puppet)
        self._check(puppet)
        model = store.extract_file(puppet.eigenrig_puppet, folder / "model.npz")
        arguments = {"model": model, "footage": source_of(clip), "output": folder / "params.csv"}
        tracks, names = tracks_by_name(clip), stored_names(puppet)
        if self.use_markers and set(names) <= set(tracks):
            points = markers.read_tracks(clip, [tracks[name] for name in names])
            # Markers on a frame or two are a start that was never tracked.
            if len(points.frames) > min(2, duration_of(clip) - 1):
                write_points(folder / "tracks.npz", points)
                arguments |= {"points": folder / "tracks.npz", "points_name": f"The tracks of {clip.name}"}
        return arguments

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        clip, puppet = self._clip.get(), self._puppet.get()
        performance = read_performance(folder / "params.csv")
        self._check(puppet)
        branch_actions([puppet, puppet.data.shape_keys], Path(clip.name).stem)
        animate(puppet, clip, performance)
        play_with(puppet, "KEYS")
        if self.setup_scene:
            set_up_scene(context.scene, puppet, performance.frames)
        context.scene.frame_set(context.scene.frame_current)

    @staticmethod
    def _check(puppet: Any) -> None:
        model_keys(puppet)
        check_animatable([puppet, puppet.data.shape_keys])


class EIGENRIG_OT_export_model(store.Export):
    """Save the puppet's model as a file of plain arrays, for the command line or for Python"""

    bl_idname = "eigenrig.export_model"
    bl_label = "Export Model"

    puppet: puppet_property()

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_puppet(cls, context)

    def source(self, context: Context) -> tuple[Any, str]:
        puppet = find_puppet(context, self.puppet)
        return puppet.eigenrig_puppet, puppet.name


class EIGENRIG_PT_model(ClipPanel):
    bl_label = "Puppet"
    bl_order = 20

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.eigenrig_model
        layout.row().prop(settings, "key_set", expand=True)
        button(layout, "build_model", settings, icon="SHAPEKEY_DATA")
        button(layout, "fit", settings, icon="SEQUENCE")
        if body := section(layout, "model_options"):
            for name in ("modes", "resolution", "setup_scene"):
                body.prop(settings, name)
            body.operator(EIGENRIG_OT_export_model.bl_idname, icon="EXPORT")


def register() -> None:
    Scene.eigenrig_model = PointerProperty(type=EigenrigModelSettings)


def unregister() -> None:
    del Scene.eigenrig_model


CLASSES = (
    EigenrigModelSettings,
    EIGENRIG_OT_build_model,
    EIGENRIG_OT_fit,
    EIGENRIG_OT_export_model,
    EIGENRIG_PT_model,
)
