"""The operators of the eigen-points loop: learn, place, and go to the frame to mark next."""

from pathlib import Path
from typing import Any

from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, MovieClip, Scene

from ..core.errors import InputError
from ..core.files.point_files import read_points, write_points
from ..core.jobs import Report
from . import dots, markers
from .clips import (
    check_editable,
    clip_property,
    duration_of,
    editor_clip,
    find_clip,
    footage_frame,
    source_of,
)
from .job import Handle, JobOperator
from .outlines import find_outline
from .placers import find_placer, has_placer, keep_placer, placer_file, placer_property, unused_name
from .views import go_to_frame


class LearnOptions:
    method: EnumProperty(
        name="Method",
        description="How the points are worked out from the picture",
        items=(
            ("cascade", "Cascade", "Several stages and a final fit; the most exact"),
            ("exact", "Paper, Exact", "Covell and Bregler's exact estimator, for comparison"),
            ("approximate", "Paper, Approximate", "Covell and Bregler's quick estimator, for comparison"),
        ),
    )
    tracked: IntProperty(
        name="Tracked Frames",
        description="How many varied, well-tracked frames to learn from besides those you marked by hand",
        default=12,
        min=0,
        soft_max=50,
    )


class EIGENRIG_OT_learn_points(LearnOptions, JobOperator):
    """Learn the selected tracks, or all, from the frames you marked, to place them on other footage"""

    bl_idname = "eigenrig.learn_points"
    bl_label = "Learn Points"
    job = "learn"

    clip: clip_property()
    extend: BoolProperty(
        name="Add to Placer",
        description="Add this clip's marked frames to the active placer, keeping those from other footage",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return properties.bl_rna.properties["extend"].description if properties.extend else ""

    @classmethod
    def poll(cls, context: Context) -> bool:
        return markers.has_shape(cls, context) and super().poll(context)

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        clip, scene = find_clip(context, self.clip), context.scene
        write_points(folder / "keys.npz", markers.read_tracks(clip, markers.shape_tracks(clip)))
        self._scene = Handle("scenes", scene)
        self._name = find_placer(scene).name if self.extend else _name_for(scene, clip)
        earlier = [placer_file(scene, folder)] if self.extend else []
        return {
            "inputs": [*earlier, source_of(clip)],
            "points": [folder / "keys.npz"],
            "label": clip.name,
            "output": folder / "placer.npz",
            "method": self.method,
            "tracked": self.tracked,
        }

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        keep_placer(self._scene.get(), self._name, folder / "placer.npz", report)


def _name_for(scene: Scene, clip: MovieClip) -> str:
    """Learning again replaces the clip's placer, unless that was renamed or has other examples too."""
    for placer in scene.eigenrig_placers:
        if placer.name.startswith(clip.name) and all(e.source == clip.name for e in placer.examples):
            return placer.name
    return unused_name(scene, clip.name)


class EIGENRIG_OT_place_points(JobOperator):
    """Put the learned points on every frame; your own markers stay. Among several subjects, outline one"""

    bl_idname = "eigenrig.place_points"
    bl_label = "Place Points"
    job = "place"

    clip: clip_property()
    placer: placer_property()
    mask: StringProperty(name="Mask", description="Name of the mask round the subject", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_placer(cls, context) and super().poll(context)

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        clip = find_clip(context, self.clip)
        check_editable(clip)
        owner = clip.tracking.objects.active
        self._clip, self._owner = Handle("movieclips", clip), owner.name
        self._before = markers.read_tracks(clip, list(owner.tracks))
        chosen = {}
        if outline := find_outline(context, clip, self.mask):
            start = footage_frame(clip, outline.scene_frame)
            chosen = {
                "outline": [polygon.tolist() for polygon in outline.polygons],
                "start": start if 1 <= start <= duration_of(clip) else None,
                "hint": not self.mask,  # it may have been drawn for something else
            }
        return chosen | {
            "placer": placer_file(context.scene, folder, self.placer),
            "footage": [source_of(clip)],
            "output": folder / "placed.npz",
        }

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        if not report["found"]:
            raise InputError(f"{report['message']}; mark a frame of it and choose Add to Placer")
        clip = self._clip.get()
        owner = clip.tracking.objects.get(self._owner) or clip.tracking.objects.active
        placed = markers.write_tracks(clip, owner, read_points(folder / "placed.npz"), before=self._before)
        markers.select_only(owner, placed)
        dots.show(context)


class EIGENRIG_OT_suggest_frame(JobOperator):
    """Go to the frame where correcting the markers by hand would teach the placer most"""

    bl_idname = "eigenrig.suggest_frame"
    bl_label = "Suggest Frame"
    job = "suggest"

    clip: clip_property()

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Place the points on this clip first")
        clip = editor_clip(context)
        return (not clip or bool(clip.tracking.objects.active.tracks)) and super().poll(context)

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        clip = find_clip(context, self.clip)
        self._clip = Handle("movieclips", clip)
        tracks = markers.selected_tracks(clip)
        if len(tracks) < markers.MIN_SHAPE:  # one or two are left selected by correcting them
            tracks = list(clip.tracking.objects.active.tracks)
        if not tracks:
            raise InputError(f"{clip.name}: place the points on it first")
        write_points(folder / "tracks.npz", markers.read_tracks(clip, tracks))
        return {"tracks": folder / "tracks.npz"}

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        if report["frames"]:
            frame = go_to_frame(context, self._clip.get(), report["frames"][0])
            report["message"] = f"Correct the markers on frame {frame}, then learn again"


CLASSES = (EIGENRIG_OT_learn_points, EIGENRIG_OT_place_points, EIGENRIG_OT_suggest_frame)
