"""The operator that in-betweens a clip, or stills, into a strip or a new clip."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import CollectionProperty, StringProperty
from bpy.types import Context, MovieClip, OperatorFileListElement

from ..core.files.point_files import write_points
from ..core.jobs import Report
from . import markers
from .baking import add_strip, is_relative, output_path
from .clips import clip_property, find_clip, path_of, scene_frame, source_of
from .inbetween_settings import FootageOptions, SpacingOptions, spacing_arguments, spacing_property
from .job import JobOperator
from .placers import placer_file


class EIGENRIG_OT_inbetween(SpacingOptions, FootageOptions, JobOperator):
    """Make the frames between the clip's keys: fill its holds and gaps, or slow it down"""

    bl_idname = "eigenrig.inbetween"
    bl_label = "In-between"
    job = "inbetween"

    clip: clip_property()
    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN", "SKIP_SAVE"})
    files: CollectionProperty(type=OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    """Stills in `directory` to take as keys, in the place of a clip."""
    spacing: spacing_property()

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        if self.files:
            keys: list[Any] = [
                Path(bpy.path.abspath(self.directory), file.name).absolute() for file in self.files
            ]
            name, self._first, points = keys[0].stem, context.scene.frame_current, []
        else:
            clip = find_clip(context, self.clip)
            keys, name, self._first = [source_of(clip)], Path(clip.name).stem, scene_frame(clip, 1)
            points = self._point_files(clip, folder)
        self._name = f"{name} in-betweens"
        return {
            "keys": keys,
            "output": self._output(context),
            "step": self.step or None,
            "look": self.look.lower(),
            "cuts": self.cuts,
            "points": points,
            "points_needed": False,
            "placer": placer_file(context.scene, folder) if self.use_placer else None,
            **self._timing(),
            **spacing_arguments(self, context.scene),
        }

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        files = report["files"]
        relative = is_relative(self.filepath)
        if self.result == "STRIP":
            add_strip(
                context, self._name, files, self._first, movie=report["count"] > len(files), relative=relative
            )
            report["message"] += ". The strip is in the Video Sequencer"
            return
        earlier = [
            clip for clip in bpy.data.movieclips if clip.is_editable and path_of(clip) == Path(files[0])
        ]
        clip = earlier[0] if earlier else bpy.data.movieclips.load(files[0])
        # Setting the path also reloads the frames.
        clip.filepath = bpy.path.relpath(files[0]) if relative else files[0]
        clip.name, clip.frame_start, clip.use_fake_user = self._name, self._first, True
        if context.space_data and context.space_data.type == "CLIP_EDITOR":
            context.space_data.clip = clip

    def _timing(self) -> dict[str, Any]:
        """Return the job's arguments for time. A script that gives only a number means that timing."""
        timing, given = self.timing, self.properties.is_property_set
        if not given("timing", ghost=False):
            timing = next((name.upper() for name in ("between", "slow") if given(name, ghost=False)), timing)
        return {} if timing == "FILL" else {timing.lower(): getattr(self, timing.lower())}

    def _point_files(self, clip: MovieClip, folder: Path) -> list[Path]:
        tracks = markers.read_tracks(
            clip, markers.selected_tracks(clip, else_all=True) if self.use_tracks else []
        )
        if not (tracks.visible.sum(axis=0) > 1).any():
            return []
        write_points(folder / "tracks.npz", tracks)
        return [folder / "tracks.npz"]

    def _output(self, context: Context) -> Path:
        if (root := output_path(context, self.filepath, "inbetween")).suffix:
            return root
        # Each run has its own folder, or Blender would take the end of a longer, earlier one as part of it.
        name = bpy.path.clean_name(self._name)
        folders = (root / (f"{name}_{run}" if run > 1 else name) for run in range(1, 100_000))
        return next(folder for folder in folders if not folder.exists()) / "####.png"


CLASSES = (EIGENRIG_OT_inbetween,)
