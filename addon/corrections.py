"""Telling the tracker where a point is, or that it is hidden, and finding the frames that need it."""

import numpy as np
from bpy.props import BoolProperty
from bpy.types import Context, Event, MovieClip, MovieTrackingMarker, MovieTrackingTrack

from ..core.errors import InputError
from ..core.review import doubtful_frames, doubts
from . import clips, markers, notes, views
from .instant import InstantOperator


class MarkerOperator(InstantOperator):
    """Acts on the tracks of a clip."""

    clip: clips.clip_property()

    @classmethod
    def poll(cls, context: Context) -> bool:
        clip = clips.editor_clip(context)
        cls.poll_message_set("Track the clip or place a marker first")
        return clip is None or bool(clip.tracking.objects.active.tracks)


def _tracks_to_mark(clip: MovieClip) -> list[MovieTrackingTrack]:
    clips.check_editable(clip)
    if tracks := [track for track in markers.selected_tracks(clip) if not track.lock]:
        return tracks
    raise InputError("Select the tracks to mark")


def _marker_now(context: Context, clip: MovieClip, track: MovieTrackingTrack) -> MovieTrackingMarker:
    """Return the track's marker on the current frame, making it where the track is shown if need be."""
    frame = clips.current_frame(clip, context.scene) - clip.frame_offset
    return markers.ensure_marker(track, frame)


class EIGENRIG_OT_mark_here(MarkerOperator):
    """Say that the selected points are right on this frame. Their markers are enabled, and never moved"""

    bl_idname = "eigenrig.mark_here"
    bl_label = "It Is Here"

    pick: BoolProperty(
        name="Pick", description="Wait for a click, and put the active track there", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Context, properties: "EIGENRIG_OT_mark_here") -> str:
        return "Click where the active track's point is on this frame" if properties.pick else ""

    def act(self, context: Context) -> None:
        clip = clips.find_clip(context, self.clip)
        for track in _tracks_to_mark(clip):
            marker = _marker_now(context, clip, track)
            marker.mute, marker.is_keyed = False, True

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not (self.pick and (clip := clips.editor_clip(context))):
            return self.execute(context)
        if not (track := clip.tracking.tracks.active) or track.lock or not clip.is_editable:
            self.report({"ERROR"}, "Click an unlocked track first, to make it the active one")
            return {"CANCELLED"}
        context.window.cursor_modal_set("EYEDROPPER")
        context.area.header_text_set(f"Click where {track.name} is; Esc cancels")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.value != "PRESS" or event.type not in {"LEFTMOUSE", "RIGHTMOUSE", "ESC"}:
            return {
                "PASS_THROUGH" if event.type.startswith(("WHEEL", "MIDDLE", "TRACKPAD")) else "RUNNING_MODAL"
            }
        self.cancel(context)
        region = next(region for region in context.area.regions if region.type == "WINDOW")
        x, y = event.mouse_x - region.x, event.mouse_y - region.y
        if event.type != "LEFTMOUSE" or not (0 <= x < region.width and 0 <= y < region.height):
            return {"CANCELLED"}
        clip = context.space_data.clip
        marker = _marker_now(context, clip, clip.tracking.tracks.active)
        marker.co, marker.mute, marker.is_keyed = region.view2d.region_to_view(x, y), False, True
        context.area.tag_redraw()
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        context.window.cursor_modal_restore()
        if context.area:
            context.area.header_text_set(None)


class EIGENRIG_OT_mark_hidden(MarkerOperator):
    """Say that the selected points are hidden on this frame. The tracker then also knows what covers them"""

    bl_idname = "eigenrig.mark_hidden"
    bl_label = "It Is Hidden"

    def act(self, context: Context) -> None:
        clip = clips.find_clip(context, self.clip)
        for track in _tracks_to_mark(clip):
            marker = _marker_now(context, clip, track)
            marker.mute, marker.is_keyed = True, False
            notes.write(
                clip, track, np.array([marker.frame]), np.array([marker.co]), np.ones(1), np.ones(1, bool)
            )


class EIGENRIG_OT_next_doubtful(MarkerOperator):
    """Go to the next frame where the tracker is unsure, and select its least sure track"""

    bl_idname = "eigenrig.next_doubtful"
    bl_label = "Next Doubtful Frame"

    def act(self, context: Context) -> str:
        clip = clips.find_clip(context, self.clip)
        shown = [track for track in clip.tracking.objects.active.tracks if not track.hide]
        tracks = markers.read_tracks(clip, shown)
        if not (frames := doubtful_frames(tracks)):
            return "No frame is doubtful"
        now = clips.current_frame(clip, context.scene)
        frame = next((frame for frame in frames if frame > now), frames[0])
        worst = shown[int(doubts(tracks)[tracks.frames == frame].argmax())]
        views.go_to_frame(context, clip, frame)
        # Alone, since It Is Here and It Is Hidden act on the whole selection.
        markers.select_only(clip.tracking.objects.active, [worst])
        clip.tracking.tracks.active = worst
        return f"Doubtful frame {frames.index(frame) + 1} of {len(frames)}: look at {worst.name}"


CLASSES = (EIGENRIG_OT_mark_here, EIGENRIG_OT_mark_hidden, EIGENRIG_OT_next_doubtful)
