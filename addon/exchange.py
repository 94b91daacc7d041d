"""Point files in Blender's Import and Export menus."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Menu, MovieClip, OperatorFileListElement

from ..core.errors import InputError
from ..core.files import landmarks
from ..core.files.formats import FORMATS, format_for
from ..core.files.plate import Plate
from ..core.files.point_sets import is_many, read_together
from ..core.jobs.convert import export
from . import clips, markers
from .instant import InstantOperator
from .panel import section
from .store import beside_blend, file_property

PATTERNS = ";".join(sorted({"*.tsv", *(f"*{kind.suffix}" for kind in FORMATS.values())}))
_FORMAT_NAMES = {name.upper().replace("-", "_"): name for name in FORMATS}


class _PointFileOperator(InstantOperator):
    """Asks for a file, then reads or writes it for one clip."""

    def run(self, context: Context, clip: MovieClip, plate: Plate) -> str:
        """Do the work, and return what to tell the user."""
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Open a clip in the Clip Editor first")
        return len(bpy.data.movieclips) > 0

    def invoke(self, context: Context, event: Event) -> set[str]:
        # The File menu belongs to no editor, so look for the clip that is on show.
        shown = (clips.editor_clip(context), *clips.shown_clips(context), context.scene.active_clip)
        clip = next(filter(None, shown), bpy.data.movieclips[0])
        self.properties.clip = self.properties.clip or clip.name
        self.suggest_name()
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def suggest_name(self) -> None:
        pass

    def act(self, context: Context) -> str:
        if not (self.filepath or getattr(self, "files", None)):
            raise InputError("Choose a file")
        clip = clips.find_clip(context, self.clip)
        first_frame = self.first_frame if self.use_first_frame else None
        return self.run(context, clip, replace(clips.plate_of(clip), first_frame=first_frame))

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop_search(self, "clip", bpy.data, "movieclips")
        self.draw_options()
        if body := section(layout, "numbering", "Advanced"):
            row = body.row(heading="First Frame")
            row.prop(self, "use_first_frame", text="")
            value = row.row()
            value.active = self.use_first_frame
            value.prop(self, "first_frame", text="")

    def draw_options(self) -> None:
        pass


def _use_first_frame() -> Any:
    description = "Choose the first frame's number, in place of 1 or that of a sequence's first file"
    return BoolProperty(name="Set First Frame", description=description)


def _first_frame() -> Any:
    description = "The number that Nuke, or the names of the files, give to the first frame of the footage"
    return IntProperty(name="First Frame", description=description, default=1001, min=-(10**6), max=10**6)


class EIGENRIG_OT_import_points(_PointFileOperator):
    """Add a file's points to a clip as tracks. Tracks of the same names keep the markers that you placed"""

    bl_idname = "eigenrig.import_points"
    bl_label = "Import Points"

    filepath: file_property("The point file to read")
    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN", "SKIP_SAVE"})
    files: CollectionProperty(type=OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: StringProperty(default=PATTERNS, options={"HIDDEN"})
    clip: clips.clip_property()
    use_first_frame: _use_first_frame()
    first_frame: _first_frame()

    def run(self, context: Context, clip: MovieClip, plate: Plate) -> str:
        clips.check_editable(clip)
        chosen = [Path(bpy.path.abspath(self.directory), file.name) for file in self.files if file.name]
        paths = chosen or [Path(bpy.path.abspath(self.filepath))]
        tracks = read_together(paths, plate)
        last = clips.last_frame(clip)
        named = any(picture.stem == paths[0].stem for picture in plate.pictures.values())
        if len(paths) == 1 and paths[0].suffix.lower() in landmarks.SUFFIXES and not named:
            now = min(max(clips.current_frame(clip, context.scene), 1), last)
            tracks = replace(tracks, frames=np.array([now]))
        within = tracks.take(tracks.frames <= last)
        if not len(within.frames):
            raise InputError(
                f"{paths[0]}: its points start on frame {tracks.frames[0]}, but {clip.name} ends on {last}; "
                "count from 1 or, for Nuke, set First Frame"
            )
        owner = clip.tracking.objects.active
        written = markers.write_tracks(clip, owner, within)
        markers.select_only(owner, written)
        count, frames = len(written), len(within.frames)
        message = f"Imported {count} track{'s' * (count != 1)} on {frames} frame{'s' * (frames != 1)}"
        left_out = f"; those past frame {last} were left out" if frames < len(tracks.frames) else ""
        return f"{message} into {clip.name}{left_out}"


class EIGENRIG_OT_export_points(_PointFileOperator):
    """Save a clip's tracks for Nuke, After Effects, DeepLabCut, dlib or the command line"""

    bl_idname = "eigenrig.export_points"
    bl_label = "Export Points"
    bl_options = set()

    filepath: file_property("The point file to write")
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    filter_glob: StringProperty(default=PATTERNS, options={"HIDDEN"})
    clip: clips.clip_property()
    format: EnumProperty(
        name="Format",
        description="Which program the file is for",
        items=[
            ("AUTO", "By Extension", "The format that the file's name asks for"),
            *(
                (key, f"{FORMATS[n].label} ({FORMATS[n].suffix})", FORMATS[n].summary)
                for key, n in _FORMAT_NAMES.items()
            ),
        ],
    )
    selected_only: BoolProperty(
        name="Selected Only", description="Leave out the tracks that are not selected"
    )
    use_first_frame: _use_first_frame()
    first_frame: _first_frame()

    def suggest_name(self) -> None:
        self.filepath = self.filepath or beside_blend(Path(self.clip).stem, ".csv")
        self.check(None)

    def check(self, context: Context | None) -> bool:
        """Keep the file's extension in step with the format."""
        path, kind = Path(self.filepath), FORMATS.get(_FORMAT_NAMES.get(self.format, ""))
        if kind is None or not path.name or path.is_dir() or path.suffix.lower() == kind.suffix:
            return False
        known = path.suffix and f"*{path.suffix.lower()}" in PATTERNS.split(";")
        self.filepath = self.filepath.removesuffix(path.suffix if known else "") + kind.suffix
        return True

    def draw_options(self) -> None:
        self.layout.prop(self, "format")
        self.layout.prop(self, "selected_only")

    def run(self, context: Context, clip: MovieClip, plate: Plate) -> str:
        everything = list(clip.tracking.objects.active.tracks)
        tracks = markers.read_tracks(
            clip, markers.selected_tracks(clip) if self.selected_only else everything
        )
        if not tracks.present.any():
            raise InputError(f"{clip.name} has no {'selected ' * self.selected_only}tracks to export")
        output, name = bpy.path.abspath(self.filepath), _FORMAT_NAMES.get(self.format)
        if FORMATS[name or format_for(output)].one_frame and not is_many(output) and len(tracks.frames) > 1:
            tracks = tracks.on_frames([clips.current_frame(clip, context.scene)])
        render = context.scene.render
        plate = replace(plate, fps=plate.fps or render.fps / render.fps_base)
        inputs = [clips.path_of(clip), *plate.pictures.values(), *filter(None, [bpy.data.filepath])]
        return export(tracks, output, plate, name, inputs)["message"]


def _import_entry(menu: Menu, context: Context) -> None:
    menu.layout.operator(EIGENRIG_OT_import_points.bl_idname, text="Eigenrig Points (.csv, .nk, .pts, ...)")


def _export_entry(menu: Menu, context: Context) -> None:
    menu.layout.operator(EIGENRIG_OT_export_points.bl_idname, text="Eigenrig Points (.csv, .nk, .pts, ...)")


def register() -> None:
    bpy.types.TOPBAR_MT_file_import.append(_import_entry)
    bpy.types.TOPBAR_MT_file_export.append(_export_entry)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(_import_entry)
    bpy.types.TOPBAR_MT_file_export.remove(_export_entry)


CLASSES = (EIGENRIG_OT_import_points, EIGENRIG_OT_export_points)
