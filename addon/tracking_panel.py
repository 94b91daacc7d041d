"""The Track panel: follow, then correct."""

import bpy
import numpy as np
from bpy.types import Context, MovieClip, PropertyGroup, UILayout

from . import clips, markers, notes, tracking
from .outlines import find_outline
from .panel import ClipPanel, button, section


class EigenrigTrackSettings(PropertyGroup):
    count: tracking.count_property()
    method: tracking.method_property()
    frames: tracking.frames_property()


class EIGENRIG_PT_track(ClipPanel):
    bl_label = "Track"
    bl_order = 10

    def draw(self, context: Context) -> None:
        layout, clip, settings = self.layout, context.space_data.clip, context.scene.eigenrig_track
        selected = len(markers.selected_tracks(clip))
        row = layout.row()
        row.scale_y = 1.4
        button(row, "track", settings, text="Track" if selected else "Find and Track", icon="TRACKER")
        if selected:
            layout.label(text=f"Follows {selected} selected track{'s' * (selected > 1)}")
        else:
            outline, row = find_outline(context, clip), layout.row()
            row.label(text=f"Looks inside {outline.name}" if outline else "Draw round the subject first")
            row.operator_context = "INVOKE_REGION_WIN"
            row.operator("gpencil.annotate", text="", icon="GREASEPENCIL").mode = "DRAW"
        if clip.tracking.objects.active.tracks:
            _draw_corrections(layout, context, clip)
        if body := section(layout, "track_options"):
            for name in ("frames", "count", "method"):
                body.prop(settings, name)


def _draw_corrections(layout: UILayout, context: Context, clip: MovieClip) -> None:
    row = layout.row(align=True)
    row.operator("clip.select_all", text="All").action = "SELECT"
    row.operator("clip.select_all", text="None").action = "DESELECT"
    row.separator()
    row.prop(context.space_data, "show_marker_pattern", text="", icon="MESH_PLANE")
    row.prop(context.space_data, "show_track_path", text="", icon="ANIM_DATA")
    row.prop(context.space_data, "show_names", text="", icon="SMALL_CAPS")
    layout.separator(type="LINE")
    layout.operator("eigenrig.next_doubtful", icon="NEXT_KEYFRAME")
    if track := clip.tracking.tracks.active:
        marker = track.markers.find_frame(clips.current_frame(clip, context.scene) - clip.frame_offset)
        if marker:
            (confidence,), (hidden,) = notes.read(
                clip, track, np.array([marker.frame]), np.array([marker.co], "f4")
            )
            if marker.mute:
                confidence, state = 0, "hidden by you" if hidden else "hidden"
            elif marker.is_keyed:
                confidence, state = 1, "placed by you"
            else:
                state = "not rated" if np.isnan(confidence) else f"{confidence:.0%} sure"
            layout.progress(factor=np.nan_to_num(confidence), text=f"{track.name}: {state}")
    column = layout.column(align=True)
    row = column.row(align=True)
    row.operator("eigenrig.mark_here", icon="KEYFRAME_HLT")
    row.operator("eigenrig.mark_here", text="", icon="EYEDROPPER").pick = True
    column.operator("eigenrig.mark_hidden", icon="HIDE_ON")
    layout.operator("eigenrig.refine", icon="TRACKING_REFINE_FORWARDS")


def register() -> None:
    bpy.types.Scene.eigenrig_track = bpy.props.PointerProperty(type=EigenrigTrackSettings)


def unregister() -> None:
    del bpy.types.Scene.eigenrig_track


CLASSES = (EigenrigTrackSettings, EIGENRIG_PT_track)
