"""The Eigenrig tab of the 3D View's sidebar."""

from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Panel

from . import job
from .clips import current_clip, shown_clips


class ViewPanel(Panel):
    """Base of the tab's panels. `bl_order` sorts them as the work goes."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Eigenrig"


class EIGENRIG_PT_view_clip(ViewPanel):
    bl_label = "Clip"
    bl_options = {"HIDE_HEADER"}
    bl_order = 0

    def draw(self, context: Context) -> None:
        clip, shown, row = current_clip(context), shown_clips(context), self.layout.row(align=True)
        row.prop(context.scene, "active_clip", text="", placeholder=clip.name if clip else "Clip")
        row.operator("eigenrig.open_clip", text="", icon="FILE_FOLDER")
        if job.running:
            job.draw_progress(self.layout)
            return
        row = self.layout.row(align=True)
        row.operator("eigenrig.show_clip" if clip else "eigenrig.open_clip", icon="TRACKER")
        if shown and clip not in shown:
            row.operator("eigenrig.use_clip", text=f"Use {shown[0].name}").clip = shown[0].name
        else:
            row.operator("eigenrig.load_demo", icon="MONKEY")


def object_property(name: str, description: str) -> Any:
    """Return an operator's argument that names an object."""
    return StringProperty(name=name, description=description, options={"SKIP_SAVE"})


def has_clip(operator: Any) -> bool:
    """The poll of an operator that needs a tracked clip. A script may name any clip."""
    context = bpy.context
    operator.poll_message_set("Track a clip in the Clip Editor, and choose it at the top of this tab")
    if context.area and context.area.type == "VIEW_3D":
        return bool((clip := current_clip(context)) and clip.tracking.objects.active.tracks)
    return bool(bpy.data.movieclips)


CLASSES = (EIGENRIG_PT_view_clip,)
