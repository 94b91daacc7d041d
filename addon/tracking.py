"""The Track and Refine operators."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import Context, MovieClip, MovieTrackingTrack

from ..core.errors import InputError
from ..core.files.point_files import read_points, write_points
from ..core.jobs import Report
from ..core.points import Tracks
from ..core.review import summary
from . import clips, dots, markers, notes
from .job import Handle, JobOperator
from .outlines import find_outline

FEATURES_OBJECT = "Eigenrig"
"""Found features get a tracking object of this name, so that a camera solve never sees them."""


def count_property() -> Any:
    description = "How many features to find when no track is selected. More features are also finer ones"
    return IntProperty(name="Features", description=description, default=60, min=1, soft_max=1000, max=4000)


def method_property() -> Any:
    items = [
        ("EIGENRIG", "Eigenrig", "Sub-pixel and free of drift; notices hidden points and finds them again"),
        ("WALKER", "Walker", "The 1999 paper alone, for comparison"),
    ]
    return EnumProperty(name="Method", description="How the points are followed", items=items)


def frames_property() -> Any:
    items = [
        ("CLIP", "Whole Clip", "Every frame of the clip"),
        ("SCENE", "Scene Range", "The preview range, or else the scene's frame range"),
        ("FORWARDS", "Forwards", "From the current frame to the end of the clip"),
        ("BACKWARDS", "Backwards", "From the current frame to the start of the clip"),
    ]
    return EnumProperty(name="Frames", description="Which frames get markers", items=items)


class FollowOperator(JobOperator):
    """Follows the selected tracks over a span of frames, and writes the result back into them."""

    job = "track"

    def remember(self, clip: MovieClip) -> None:
        clips.check_editable(clip)
        self._clip, self._owner = Handle("movieclips", clip), clip.tracking.objects.active.name
        self._before: Tracks | None = None

    def follow(
        self, folder: Path, clip: MovieClip, tracks: list[MovieTrackingTrack], span: tuple[int, int], now: int
    ) -> dict[str, Any]:
        """Return the arguments that follow `tracks` over a span of the core's frames."""
        names = {track.name for track in tracks}
        # The subject's other points are followed too, unwritten: they tell how the surroundings move.
        others = [
            t for t in clip.tracking.objects.active.tracks if t.name not in names and notes.exist(clip, t)
        ]
        found = markers.read_tracks(clip, [*tracks, *others])
        self._before = found.take(points=slice(len(tracks)))
        keys = _keys_of(found, span, now)
        usable = (keys.present & keys.visible).any(axis=0)
        if not usable[: len(tracks)].all():
            raise InputError(
                f"Track {keys.names[usable.argmin()]} has no enabled marker on the clip to start from"
            )
        write_points(folder / "keys.npz", keys.take(keys.present.any(axis=1), usable))
        return {
            "clip": clips.source_of(clip),
            "output": folder / "tracks.npz",
            "points": folder / "keys.npz",
            "frames": span,
        }

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        clip = self._clip.get()
        found = read_points(folder / "tracks.npz")
        # Only the user's own markers are keyed, and those stay as they are.
        tracks = replace(found, keyed=np.zeros_like(found.keyed))
        objects = clip.tracking.objects
        if self._before is None:
            objects.active = owner = objects.new(FEATURES_OBJECT)
            markers.select_only(owner, markers.write_tracks(clip, owner, tracks))
            dots.show(context)
            return
        if (owner := objects.get(self._owner)) is None:
            raise InputError(f"The tracking object {self._owner} was renamed or deleted; nothing was changed")
        kept = [name for name in self._before.names if name in owner.tracks]
        # A computed marker that this run only joined up with must not pass for an exact one from now on.
        was = self._before.named(kept).on_frames(found.frames).confidence
        tracks = tracks.named(kept)
        tracks = replace(tracks, confidence=np.where(found.named(kept).keyed, was, tracks.confidence))
        written = markers.write_tracks(clip, owner, tracks, before=self._before)
        report["message"] = summary(tracks.named([track.name for track in written]), report["cuts"])
        if skipped := len(self._before.names) - len(written):
            report["message"] += f"; {skipped} locked, renamed or deleted meanwhile did not change"


class EIGENRIG_OT_track(FollowOperator):
    """Follow the selected tracks through your markers. With none selected, find features in the outline"""

    bl_idname = "eigenrig.track"
    bl_label = "Track"

    clip: clips.clip_property()
    mask: StringProperty(name="Mask", description="Name of the mask round the subject", options={"SKIP_SAVE"})
    count: count_property()
    method: method_property()
    frames: frames_property()

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        clip = clips.find_clip(context, self.clip)
        self.remember(clip)
        first, last = span = self._span(context, clip)
        now = clips.current_frame(clip, context.scene)
        if tracks := markers.selected_tracks(clip):
            return self.follow(folder, clip, tracks, span, now) | {"method": self.method.lower()}
        outline = find_outline(context, clip, self.mask)
        start = clips.footage_frame(clip, outline.scene_frame) if outline else now
        # With the playhead off the clip, Blender shows its nearest frame, and the outline was drawn on that.
        start = min(max(start, _whole_clip(clip)[0]), clips.last_frame(clip))
        if not first <= start <= last:
            if outline:
                raise InputError(
                    f"The outline is for frame {outline.scene_frame}, outside the frames to track; "
                    "draw it on one of those"
                )
            start = first
        return {
            "clip": clips.source_of(clip),
            "output": folder / "tracks.npz",
            "outline": [polygon.tolist() for polygon in outline.polygons] if outline else None,
            "count": self.count,
            "start": start,
            "frames": span,
            "method": self.method.lower(),
        }

    def _span(self, context: Context, clip: MovieClip) -> tuple[int, int]:
        scene, (first, last) = context.scene, _whole_clip(clip)
        now = clips.current_frame(clip, scene)
        if self.frames == "SCENE":
            preview = scene.use_preview_range
            ends = (
                (scene.frame_preview_start, scene.frame_preview_end)
                if preview
                else (scene.frame_start, scene.frame_end)
            )
            return max(first, clips.footage_frame(clip, ends[0])), clips.footage_frame(clip, ends[1])
        return (max(first, now) if self.frames == "FORWARDS" else first), (
            now if self.frames == "BACKWARDS" else last
        )


class EIGENRIG_OT_refine(FollowOperator):
    """Track the selected tracks again, only between your markers before and after the current frame"""

    bl_idname = "eigenrig.refine"
    bl_label = "Refine"

    clip: clips.clip_property()

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        clip = clips.find_clip(context, self.clip)
        self.remember(clip)
        if not (tracks := markers.selected_tracks(clip, else_all=True)):
            raise InputError(f"{clip.name} has no tracks to refine; track it first")
        found, now = markers.read_tracks(clip, tracks), clips.current_frame(clip, context.scene)
        keyed = found.frames[(_exact(found) & found.visible).any(axis=1)].tolist()
        first, last = _whole_clip(clip)
        span = (
            max((f for f in keyed if f < now), default=first),
            min((f for f in keyed if f > now), default=last),
        )
        return self.follow(folder, clip, tracks, span, now)


def _whole_clip(clip: MovieClip) -> tuple[int, int]:
    # A sequence goes on past a gap, where Blender's duration stops; the job knows the true end.
    return max(1, 1 + clip.frame_offset), 10**7


def _exact(tracks: Tracks) -> np.ndarray:
    """The user's markers, and the markers on which features were found, which are exact by definition."""
    return tracks.keyed | (tracks.confidence >= 1)


def _keys_of(tracks: Tracks, span: tuple[int, int], now: int) -> Tracks:
    """Return only the markers that the tracker must pass through."""
    keyed = _exact(tracks)
    # Where a track goes on beyond the span, the new markers must join up with it.
    for end, beyond in ((span[0], span[0] - 1), (span[1], span[1] + 1)):
        if end in tracks.frames and beyond in tracks.frames:
            row = tracks.frames == end
            keyed[row] |= tracks.visible[row] & tracks.present[tracks.frames == beyond]
    # A track with no such marker at all, or every track if the span has none, starts from its surest one.
    within = (tracks.frames >= span[0]) & (tracks.frames <= span[1])
    merit = (tracks.confidence + 1 - 1e-6 * np.abs(tracks.frames - now)[:, None]) * (
        tracks.visible & within[:, None]
    )
    placed = keyed & tracks.visible
    for point in np.flatnonzero(merit.any(axis=0) & (~placed.any(axis=0) | ~placed[within].any())):
        keyed[merit[:, point].argmax(), point] = True
    return replace(
        tracks, xy=np.where(keyed[..., None], tracks.xy, np.nan), visible=tracks.visible & keyed, keyed=keyed
    )


CLASSES = (EIGENRIG_OT_track, EIGENRIG_OT_refine)
