"""The In-between panels: of the Clip Editor for footage, and of the 3D Viewport for Grease Pencil."""

import re

import bpy
from bpy.props import BoolProperty, CollectionProperty, StringProperty
from bpy.types import Context, Event, Operator, OperatorFileListElement, UILayout

from .grease import SPANS
from .inbetween_settings import curve_node
from .panel import ClipPanel, button, options_for, section
from .rig_panel import ViewPanel


class EIGENRIG_OT_inbetween_stills(Operator):
    """Choose pictures to take as keys, in the order of their names"""

    bl_idname = "eigenrig.inbetween_stills"
    bl_label = "In-between Stills"
    bl_options = {"INTERNAL"}  # the job that it starts makes the undo step

    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN"})
    files: CollectionProperty(type=OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})
    filter_image: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        names = sorted(
            (file.name for file in self.files),
            key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(12), name),
        )
        options = options_for("inbetween", context.scene.eigenrig_inbetween)
        try:
            bpy.ops.eigenrig.inbetween(
                "INVOKE_DEFAULT",
                True,
                directory=self.directory,
                files=[{"name": n} for n in names],
                **options,
            )
        except RuntimeError as error:
            self.report({"ERROR"}, str(error).removeprefix("Error: ").strip())
            return {"CANCELLED"}
        return {"FINISHED"}


class EIGENRIG_PT_inbetween(ClipPanel):
    bl_label = "In-between"
    bl_order = 45
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.eigenrig_inbetween
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(settings, "timing")
        if settings.timing != "FILL":
            layout.prop(settings, settings.timing.lower())
        _draw_spacing(layout, context)
        layout.row().prop(settings, "result", expand=True)
        row = layout.row(align=True)
        button(row, "inbetween", settings, icon="IPO_BEZIER")
        row.operator(EIGENRIG_OT_inbetween_stills.bl_idname, text="", icon="FILE_IMAGE")
        if body := section(layout, "inbetween_options"):
            for name in ("use_tracks", "use_placer", "step", "look", "cuts", "filepath"):
                body.prop(settings, name)


class EIGENRIG_PT_inbetween_strokes(ViewPanel):
    bl_label = "In-between"
    bl_order = 5

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None and context.object.type == "GREASEPENCIL"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.eigenrig_inbetween
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.row().prop(settings, "layers", expand=True)
        layout.prop(settings, "every")
        _draw_spacing(layout, context)
        column = layout.column(align=True)
        for span, text, _ in SPANS:
            button(column, "inbetween_strokes", settings, text=text, icon="KEYTYPE_BREAKDOWN_VEC").span = span


def _draw_spacing(layout: UILayout, context: Context) -> None:
    settings = context.scene.eigenrig_inbetween
    layout.prop(settings, "ease")
    if settings.ease == "CURVE" and (node := curve_node(context.scene)):
        layout.template_curve_mapping(node, "mapping")
    layout.row().prop(settings, "paths", expand=True)


CLASSES = (EIGENRIG_OT_inbetween_stills, EIGENRIG_PT_inbetween, EIGENRIG_PT_inbetween_strokes)
