"""The morph operator: from clips to a live morph, baked frames, points to correct, or an average."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import CollectionProperty, EnumProperty
from bpy.types import Context, MovieClip, Object, OperatorFileListElement, OperatorProperties

from ..core.errors import InputError
from ..core.files.point_files import read_points, write_points
from ..core.jobs import Report
from ..core.points import Tracks
from . import markers, morph_object, morph_sliders, views
from .baking import add_strip, is_relative, output_path
from .clips import check_editable, clip_property, duration_of, find_clip, footage_frame, source_of
from .job import Handle, JobOperator
from .morph_settings import SHORTEST_CLIP, MorphOptions, panel_clips
from .placers import placer_file
from .stage import select_alone

RESULTS = (
    ("LIVE", "Live Morph", "Make an object with a slider to scrub and key, or renew it after corrections"),
    ("STRIP", "Bake", "Write the frames, timed as the live morph is, and add them to the sequencer"),
    ("POINTS", "Find Points", "Put matching tracks on the clips, which you can drag where they are wrong"),
    ("AVERAGE", "Average", "Make one picture with the mean shape and colours of all the clips"),
)


class EIGENRIG_OT_morph(MorphOptions, JobOperator):
    """Morph one clip or still into another"""

    bl_idname = "eigenrig.morph"
    bl_label = "Morph"
    job = "morph"

    clip: clip_property()
    target: clip_property("To")
    chain: CollectionProperty(
        type=OperatorFileListElement,
        description="Names of the clips that the morph goes on to",
        options={"SKIP_SAVE"},
    )
    result: EnumProperty(name="Result", description="What to make", items=RESULTS, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        tip = next(tip for result, _, tip in RESULTS if result == properties.result)
        return tip if context.scene.eigenrig_morph.target else f"{tip}.\nChoose a clip under To first"

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        clips = self._find_clips(context)
        self._clips = [Handle("movieclips", clip) for clip in clips]
        self._first = self.frame_start or clips[0].frame_start
        self._tracks = [_tracks_of(clip) for clip in clips]
        arguments = {
            "sources": [source_of(clip) for clip in clips],
            "start": [int(np.clip(footage_frame(c, self._first), 1, duration_of(c))) for c in clips],
            "freeze": [self._holds(clip) for clip in clips],
            "points": self._point_files(folder),
            "placer": placer_file(context.scene, folder) if self.use_placer else None,
            "fit": self.fit.lower(),
            "warp": self.warp.lower(),
            "refine": self.refine,
            "filter": "cubic" if self.sharp else "linear",
        }
        if self.result == "AVERAGE":
            return arguments | {"average": True, "output": folder / "average.exr"}
        arguments |= self._timing(context, morph_object.find_live(context.scene, clips))
        if self.result == "POINTS":
            for clip in clips:
                check_editable(clip)
            return arguments | {"save_points": [folder / f"found{i}.npz" for i in range(len(clips))]}
        if self.result == "LIVE":
            return arguments | {"live": folder}
        output = self._output(context, clips)
        return arguments | {"output": output, "st_maps": output.parent / "st_maps" if self.st_maps else None}

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        clips = [handle.get() for handle in self._clips]
        if self.result == "LIVE":
            new = morph_object.find_live(context.scene, clips) is None
            keys = {"ease": self.ease, "warp_only": self.warp_only}
            morph = morph_object.build_live(context, clips, report, self._regions, self._first, **keys)
            select_alone(context, morph)
            if new and self.setup_scene:
                morph_object.set_up_scene(context.scene, morph, report, self._first)
                views.show_new_result(context)
        elif self.result == "STRIP":
            movie = report["count"] > len(report["files"])
            relative = is_relative(self.filepath)
            add_strip(
                context,
                morph_object.name_of(clips),
                report["files"],
                self._first,
                movie=movie,
                relative=relative,
            )
            report["message"] += ". The strip is in the Video Sequencer"
        elif self.result == "POINTS":
            for i, (clip, before) in enumerate(zip(clips, self._tracks)):
                found = read_points(folder / f"found{i}.npz")
                markers.write_tracks(clip, clip.tracking.objects.active, found, before=before)
        else:
            image = bpy.data.images.load(report["files"][0])
            image.pack()
            image.name, image.use_fake_user = "Average", True
            image.filepath_raw = image.packed_files[0].filepath = "//average.exr"
            report["message"] = f"The average is the image {image.name!r}; open it in the Image Editor"

    def _find_clips(self, context: Context) -> list[MovieClip]:
        """Return the named clips; else the panel's; else the editor's and the only other one."""
        source, target, *later = panel_clips(context)
        source = find_clip(context, self.clip) if self.clip or source is None else source
        if self.target:
            target, later = find_clip(context, self.target), []
        others = [clip for clip in bpy.data.movieclips if clip != source]
        if target is None and len(others) != 1:
            raise InputError("Choose the clip to morph into under To, or name it with target=")
        return [
            source,
            target or others[0],
            *([find_clip(context, item.name) for item in self.chain] or later),
        ]

    def _holds(self, clip: MovieClip) -> bool:
        few_pictures = clip.source == "SEQUENCE" and duration_of(clip) < SHORTEST_CLIP
        return self.motion == "HOLD" or (self.motion == "AUTO" and few_pictures)

    def _point_files(self, folder: Path) -> list[Path | None]:
        """Write each clip's tracks, as far as another clip has tracks of the same names."""
        files: list[Path | None] = []
        for i, tracks in enumerate(self._tracks):
            others = [name for other in self._tracks if other is not tracks for name in other.names]
            shared = tracks.take(points=np.isin(tracks.names, others) & tracks.visible.any(axis=0))
            files.append(folder / f"tracks{i}.npz" if self.use_tracks and shared.names else None)
            if path := files[-1]:
                write_points(path, shared)
        return files

    def _timing(self, context: Context, live: Object | None) -> dict[str, Any]:
        """Return the job's arguments for time: the live morph's curves when baking, else the options'."""
        regions = context.scene.eigenrig_morph.regions if self.use_tracks or self.use_placer else ()
        self._regions = [region.name for region in regions]
        areas = [{"points": region.track_names(), "feather": region.feather} for region in regions]
        keyed = morph_sliders.last_key(live) - self._first + 1 if live else 0
        count = self.count or (keyed if keyed > 1 else None)
        timing = {"count": count, "retime": self.motion == "RETIME", "regions": areas}
        if live and count and self.result == "STRIP":
            curves = morph_sliders.read_curves(live, self._regions, range(self._first, self._first + count))
            return timing | curves | {"regions": [area | own for area, own in zip(areas, curves["regions"])]}
        easing = "ease" if self.ease else "linear"
        return timing | {"shape": easing, "dissolve": 0 if self.warp_only else easing}

    def _output(self, context: Context, clips: list[MovieClip]) -> Path:
        path = output_path(context, self.filepath, "morph")
        return path if path.suffix else path / bpy.path.clean_name(morph_object.name_of(clips)) / "####.png"


def _tracks_of(clip: MovieClip) -> Tracks:
    """Return all the tracks of a clip. A still shows on every frame, so each track's last marker counts."""
    tracks = markers.read_tracks(
        clip, [track for track in clip.tracking.objects.active.tracks if not track.hide]
    )
    if duration_of(clip) > 1 or not len(tracks.frames):
        return tracks
    rows = np.where(tracks.visible, (tracks.frames + tracks.keyed.T * tracks.frames[-1]).T, -1).argmax(axis=0)
    fields = (tracks.xy, tracks.visible, tracks.confidence, tracks.keyed)
    return Tracks(tracks.names, np.array([1]), *(field[rows, np.arange(len(rows))][None] for field in fields))


CLASSES = (EIGENRIG_OT_morph,)
