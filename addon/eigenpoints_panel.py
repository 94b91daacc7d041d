"""The Eigen-Points panel."""

from typing import Any

from bpy.props import PointerProperty
from bpy.types import Context, PropertyGroup, Scene, UILayout, UIList

from .eigenpoints import LearnOptions
from .panel import ClipPanel, button, section
from .placers import active_placer


class EigenrigPointSettings(LearnOptions, PropertyGroup):
    pass


class EIGENRIG_UL_placers(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, name: str
    ) -> None:
        layout.prop(item, "name", text="", emboss=False, icon="TRACKER")
        _note(layout, f"{item.point_count} points")


class EIGENRIG_UL_examples(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, name: str
    ) -> None:
        layout.alert = item.suspect
        layout.label(text=item.name, icon="ERROR" if item.suspect else "IMAGE_DATA")
        if item.worst_point:
            _note(layout, f"{item.worst_error:.1f} px")


def _note(layout: UILayout, text: str) -> None:
    side = layout.row()
    side.alignment, side.active = "RIGHT", False
    side.label(text=text)


class EIGENRIG_PT_eigenpoints(ClipPanel):
    bl_label = "Eigen-Points"
    bl_order = 30
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, scene = self.layout, context.scene
        settings, placer = scene.eigenrig_points, active_placer(scene)
        column = layout.column(align=True)
        button(column, "learn_points", settings, icon="OUTLINER_OB_LIGHT")
        if placer:
            button(column, "learn_points", settings, text="Add to Placer", icon="ADD").extend = True
        _draw_placers(layout, scene)
        column = layout.column(align=True)
        column.operator("eigenrig.place_points", icon="TRACKER")
        column.operator("eigenrig.suggest_frame", icon="VIEWZOOM")
        if placer:
            _draw_examples(layout, placer)
        if body := section(layout, "points_options"):
            for name in LearnOptions.__annotations__:
                body.prop(settings, name)


def _draw_placers(layout: UILayout, scene: Scene) -> None:
    row = layout.row()
    row.template_list(
        "EIGENRIG_UL_placers", "", scene, "eigenrig_placers", scene, "eigenrig_placer_index", rows=2
    )
    side = row.column(align=True)
    side.operator("eigenrig.import_placer", text="", icon="IMPORT")
    side.operator("eigenrig.export_placer", text="", icon="EXPORT")
    side.operator("eigenrig.remove_placer", text="", icon="REMOVE")


def _draw_examples(layout: UILayout, placer: Any) -> None:
    if not (body := section(layout, "points_examples", f"Examples ({len(placer.examples)})")):
        return
    row = body.row()
    row.template_list("EIGENRIG_UL_examples", "", placer, "examples", placer, "example_index", rows=3)
    side = row.column(align=True)
    side.operator("eigenrig.show_example", text="", icon="HIDE_OFF")
    side.operator("eigenrig.remove_example", text="", icon="REMOVE")
    body.operator("eigenrig.review_examples", icon="CHECKMARK")
    if 0 <= placer.example_index < len(placer.examples):
        example = placer.examples[placer.example_index]
        if example.worst_point:
            body.label(text=f"Furthest off: {example.worst_point}")


def register() -> None:
    Scene.eigenrig_points = PointerProperty(type=EigenrigPointSettings)


def unregister() -> None:
    del Scene.eigenrig_points


CLASSES = (EigenrigPointSettings, EIGENRIG_UL_placers, EIGENRIG_UL_examples, EIGENRIG_PT_eigenpoints)
