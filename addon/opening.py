"""Opening the user's footage, and choosing the clip that the 3D View's panels work on."""

from contextlib import suppress
from pathlib import Path

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Event, MovieClip, Scene

from ..core.errors import InputError
from . import views
from .clips import clip_property, duration_of, find_clip
from .instant import InstantOperator
from .store import file_property

FACTORY_TIMING = (1, 250, 24, 1)
"""A new scene's first and last frame, and its frame rate as a fraction."""


def time_new_scene(scene: Scene, clip: MovieClip) -> None:
    """Give a clip's length and rate to a scene that has no timing of its own yet."""
    timing = (scene.frame_start, scene.frame_end, scene.render.fps, scene.render.fps_base)
    if timing != FACTORY_TIMING or bpy.data.actions or duration_of(clip) < 2:
        return
    if scene.sequence_editor and scene.sequence_editor.strips:
        return
    scene.frame_end = duration_of(clip)
    if clip.source == "MOVIE" and clip.fps >= 1:
        scene.render.fps, scene.render.fps_base = round(clip.fps), round(clip.fps) / clip.fps


class FootageOpener(InstantOperator):
    """Asks for a movie, a still or the first picture of a sequence."""

    filepath: file_property("A movie, a still, or the first picture of a sequence")
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})
    filter_image: BoolProperty(default=True, options={"HIDDEN"})
    filter_movie: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Context) -> None:
        self.layout.label(text="For a sequence, its first picture", icon="INFO")

    def load(self, context: Context) -> MovieClip:
        from ..core.footage import open_footage

        path = Path(bpy.path.abspath(self.filepath)).absolute()
        if not path.is_file():
            raise InputError(f"{path} is no file; choose a movie, or the first picture of a sequence")
        open_footage(path)  # Blender would take any file, and show it as an empty clip
        clip = bpy.data.movieclips.load(str(path), check_existing=True)
        if bpy.data.filepath and context.preferences.filepaths.use_relative_paths and clip.is_editable:
            with suppress(ValueError):  # on another drive
                clip.filepath = bpy.path.relpath(str(path))
        return clip


class EIGENRIG_OT_open_clip(FootageOpener):
    """Open your own footage in a Clip Editor. A new scene takes its length and frame rate"""

    bl_idname = "eigenrig.open_clip"
    bl_label = "Open Clip"

    def act(self, context: Context) -> None:
        clip = context.scene.active_clip = self.load(context)
        clip.use_fake_user = True
        time_new_scene(context.scene, clip)
        if views.in_view(context):
            views.show_clip(context, clip)


class EIGENRIG_OT_use_clip(InstantOperator):
    """The Clip Editor shows another clip than these panels use. Make bones and drive the rig from that one"""

    bl_idname = "eigenrig.use_clip"
    bl_label = "Use Clip"
    bl_options = {"UNDO", "INTERNAL"}

    clip: clip_property()

    def act(self, context: Context) -> None:
        context.scene.active_clip = find_clip(context, self.clip)


CLASSES = (EIGENRIG_OT_open_clip, EIGENRIG_OT_use_clip)
