"""The Eigenrig tab of the Clip Editor's sidebar. Each stage adds a panel of its own to it."""

from typing import Any

import bpy
from bpy.types import Context, Header, Panel, PropertyGroup, UILayout

from . import job
from .clips import current_clip, editor_clip


class ClipPanel(Panel):
    """Base of the tab's panels. `bl_order` sorts them as the work goes."""

    bl_space_type = "CLIP_EDITOR"
    bl_region_type = "UI"
    bl_category = "Eigenrig"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return editor_clip(context) is not None


def section(layout: UILayout, idname: str, title: str = "Options") -> UILayout | None:
    """Draw a folded section, and return its body if the user has opened it."""
    header, body = layout.panel(f"eigenrig_{idname}", default_closed=True)
    header.label(text=title)
    if body:
        body.use_property_split, body.use_property_decorate = True, False
    return body


def options_for(operator: str, settings: PropertyGroup) -> dict[str, Any]:
    """Return the panel's settings that one of Eigenrig's operators takes as arguments."""
    takes = getattr(bpy.ops.eigenrig, operator).get_rna_type().properties
    # A data-block is passed by its name, or found by the operator itself.
    plain = (p for p in settings.bl_rna.properties if p.type not in {"POINTER", "COLLECTION"})
    return {p.identifier: getattr(settings, p.identifier) for p in plain if p.identifier in takes}


def button(layout: UILayout, operator: str, settings: PropertyGroup, **look: Any) -> Any:
    """Draw the button of one of Eigenrig's operators, which runs it with the panel's settings."""
    arguments = layout.operator(f"eigenrig.{operator}", **look)
    for name, value in options_for(operator, settings).items():
        setattr(arguments, name, value)
    return arguments


class EIGENRIG_PT_status(ClipPanel):
    bl_label = "Status"
    bl_options = {"HIDE_HEADER"}
    bl_order = 0

    @classmethod
    def poll(cls, context: Context) -> bool:
        return True  # Blender puts a panel that comes and goes below the others

    def draw(self, context: Context) -> None:
        # One row either way, so that no button moves from under the pointer when a job starts.
        if job.running:
            job.draw_progress(self.layout)
            return
        row = self.layout.row(align=True)
        if editor_clip(context):
            row.operator("eigenrig.show_result", icon="VIEW_CAMERA")
        elif current_clip(context):  # undoing the step that made a clip empties the editor
            row.operator("eigenrig.show_clip", icon="TRACKER")
        else:
            row.operator("eigenrig.load_demo", icon="MONKEY")
        row.operator("eigenrig.open_clip", icon="FILE_FOLDER")


def _draw_status_bar(header: Header, context: Context) -> None:
    if job.running:
        row = header.layout.row()
        row.ui_units_x = 16
        job.draw_progress(row)


def register() -> None:
    bpy.types.STATUSBAR_HT_header.prepend(_draw_status_bar)


def unregister() -> None:
    bpy.types.STATUSBAR_HT_header.remove(_draw_status_bar)


CLASSES = (EIGENRIG_PT_status,)
