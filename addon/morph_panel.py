"""The Morph panel, and the small operators that only change what it shows."""

import json
from collections.abc import Sequence

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, MovieClip, Object, Operator, UILayout

from . import markers, views
from .clips import editor_clip
from .morph_object import find_live
from .morph_settings import MorphOptions, panel_clips
from .morph_sliders import DISSOLVE, MORPH, SEPARATE, path_of, region_sliders
from .opening import FootageOpener
from .panel import ClipPanel, button, section


class EIGENRIG_OT_morph_side_by_side(Operator):
    """Show both clips next to each other, to compare and correct their tracks"""

    bl_idname = "eigenrig.morph_side_by_side"
    bl_label = "Side by Side"
    bl_options = {"INTERNAL", "UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Choose the clip to morph into under To")
        return editor_clip(context) is not None and None not in panel_clips(context)

    def execute(self, context: Context) -> set[str]:
        clips = panel_clips(context)
        context.scene.eigenrig_morph.source = clips[0]
        # In a chain, the pair is this editor's clip and the next.
        index = min(clips.index(shown), len(clips) - 2) if (shown := editor_clip(context)) in clips else 0
        views.show_pair(context, clips[index:])
        return {"FINISHED"}


class EIGENRIG_OT_morph_open(FootageOpener):
    """Open the clip or still to morph into"""

    bl_idname = "eigenrig.morph_open"
    bl_label = "Open Clip"
    bl_options = {"INTERNAL", "UNDO"}

    def act(self, context: Context) -> None:
        context.scene.eigenrig_morph.target = self.load(context)


class EIGENRIG_OT_morph_add_clip(Operator):
    """Add a clip that the morph goes on to"""

    bl_idname = "eigenrig.morph_add_clip"
    bl_label = "Add Clip"
    bl_options = {"INTERNAL", "UNDO"}

    def execute(self, context: Context) -> set[str]:
        context.scene.eigenrig_morph.chain.add()
        return {"FINISHED"}


class EIGENRIG_OT_morph_add_region(Operator):
    """Give the area of the selected tracks its own sliders, the next time that the live morph is made"""

    bl_idname = "eigenrig.morph_add_region"
    bl_label = "Add Region"
    bl_options = {"INTERNAL", "UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select the tracks round the region")
        return (clip := editor_clip(context)) is not None and bool(markers.selected_tracks(clip))

    def execute(self, context: Context) -> set[str]:
        regions = context.scene.eigenrig_morph.regions
        name = next(name for n in range(len(regions) + 1) if (name := f"Region {n + 1}") not in regions)
        region = regions.add()
        region.name = name
        region.tracks = json.dumps([track.name for track in markers.selected_tracks(editor_clip(context))])
        return {"FINISHED"}


class EIGENRIG_OT_morph_remove(Operator):
    """Remove this from the morph"""

    bl_idname = "eigenrig.morph_remove"
    bl_label = "Remove"
    bl_options = {"INTERNAL", "UNDO"}

    kind: EnumProperty(items=(("chain", "Clip", ""), ("regions", "Region", "")), options={"HIDDEN"})
    index: IntProperty(options={"HIDDEN"})

    def execute(self, context: Context) -> set[str]:
        getattr(context.scene.eigenrig_morph, self.kind).remove(self.index)
        return {"FINISHED"}


class EIGENRIG_PT_morph(ClipPanel):
    bl_label = "Morph"
    bl_order = 40
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, settings, clips = self.layout, context.scene.eigenrig_morph, panel_clips(context)
        _draw_clips(layout, context)
        live = find_live(context.scene, clips)
        _button(layout, context, "LIVE", "Update Live Morph" if live else "Make Live Morph", "SHAPEKEY_DATA")
        if live:
            _draw_sliders(layout, live)
        layout.separator(type="LINE")
        row = layout.row(align=True)
        row.operator(EIGENRIG_OT_morph_side_by_side.bl_idname, icon="SPLIT_VERTICAL")
        _button(row, context, "POINTS", "Find Points", "TRACKER")
        row = layout.row(align=True)
        row.prop(settings, "use_tracks", text=f"Tracks ({_shared_tracks(clips)})")
        row.prop(settings, "use_placer")
        layout.separator(type="LINE")
        _button(layout, context, "STRIP", "Bake to Strip", "SEQUENCE")
        if body := section(layout, "morph_regions", "Regions"):
            _draw_regions(body, context, live)
        if body := section(layout, "morph_options"):
            for name in MorphOptions.__annotations__:
                if not name.startswith("use_"):
                    body.prop(settings, name)
            _button(body, context, "AVERAGE", "Average the Clips", "IMAGE_DATA")


def _draw_clips(layout: UILayout, context: Context) -> None:
    settings, column = context.scene.eigenrig_morph, layout.column(align=True)
    column.prop(settings, "source", placeholder=context.space_data.clip.name)
    row = column.row(align=True)
    row.prop(settings, "target")
    row.operator(EIGENRIG_OT_morph_open.bl_idname, text="", icon="FILE_FOLDER")
    row.operator(EIGENRIG_OT_morph_add_clip.bl_idname, text="", icon="ADD")
    for index, item in enumerate(settings.chain):
        row = column.row(align=True)
        row.prop(item, "clip")
        _remove_button(row, "chain", index)
    if settings.target is None:
        layout.label(text="Choose what to morph into", icon="INFO")


def _shared_tracks(clips: Sequence[MovieClip | None]) -> int:
    names = [
        {t.name for t in clip.tracking.objects.active.tracks if not t.hide} if clip else set()
        for clip in clips
    ]
    return len(names[0] & names[1])


def _button(layout: UILayout, context: Context, result: str, text: str, icon: str) -> None:
    row, settings = layout.row(align=True), context.scene.eigenrig_morph
    row.enabled = settings.target is not None
    button(row, "morph", settings, text=text, icon=icon).result = result


def _remove_button(row: UILayout, kind: str, index: int) -> None:
    remove = row.operator(EIGENRIG_OT_morph_remove.bl_idname, text="", icon="X")
    remove.kind, remove.index = kind, index


def _draw_sliders(layout: UILayout, live: Object) -> None:
    column = layout.column()
    for name in (MORPH, SEPARATE, DISSOLVE) if live.get(SEPARATE) else (MORPH, SEPARATE):
        if name in live:
            column.prop(live, path_of(name), text=name, slider=True)


def _draw_regions(layout: UILayout, context: Context, live: Object | None) -> None:
    for index, region in enumerate(context.scene.eigenrig_morph.regions):
        box = layout.box()
        row = box.row(align=True)
        row.label(text=f"{region.name}: {len(region.track_names())} tracks")
        _remove_button(row, "regions", index)
        box.prop(region, "feather")
        sliders = region_sliders(region.name)
        if not (live and all(slider in live for slider in sliders)):
            box.label(text="Make or update the live morph", icon="INFO")
            continue
        for slider, text in zip(sliders, ("Shape", "Dissolve")):
            box.prop(live, path_of(slider), text=text, slider=True)
    layout.operator(EIGENRIG_OT_morph_add_region.bl_idname, icon="ADD")


CLASSES = (
    EIGENRIG_OT_morph_side_by_side,
    EIGENRIG_OT_morph_open,
    EIGENRIG_OT_morph_add_clip,
    EIGENRIG_OT_morph_add_region,
    EIGENRIG_OT_morph_remove,
    EIGENRIG_PT_morph,
)
