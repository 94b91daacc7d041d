"""The operators that look after placers and their examples."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, Operator

from ..core.jobs import Report
from . import store
from .job import Handle, JobOperator
from .placers import (
    active_placer,
    find_placer,
    has_placer,
    keep_placer,
    placer_file,
    placer_property,
    unused_name,
)
from .views import go_to_frame


class _PlacerJob(JobOperator):
    """A job on one stored placer, which needs so many examples."""

    min_examples = 1

    @classmethod
    def poll(cls, context: Context) -> bool:
        if not has_placer(cls, context):
            return False
        cls.poll_message_set(f"The placer needs at least {cls.min_examples} examples")
        return len(active_placer(context.scene).examples) >= cls.min_examples and super().poll(context)

    def extract(self, context: Context, folder: Path) -> Path:
        self._scene, self._name = Handle("scenes", context.scene), find_placer(context.scene).name
        return placer_file(context.scene, folder)


class EIGENRIG_OT_review_examples(_PlacerJob):
    """Leave each example out in turn, and sort them with the one most likely to be marked wrongly first"""

    bl_idname = "eigenrig.review_examples"
    bl_label = "Check Examples"
    job = "review"
    min_examples = 3

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        return {"placer": self.extract(context, folder), "table": False}

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        placer = find_placer(self._scene.get(), self._name)
        for verdict in reversed(report["examples"]):
            if example := placer.examples.get(verdict["label"]):
                for field in ("worst_point", "worst_error", "suspect"):
                    setattr(example, field, verdict[field])
                placer.examples.move(placer.examples.find(example.name), 0)
        placer.example_index = 0


class EIGENRIG_OT_remove_example(_PlacerJob):
    """Learn the placer again without the selected example. The clip's markers stay as they are"""

    bl_idname = "eigenrig.remove_example"
    bl_label = "Remove Example"
    job = "learn"
    min_examples = 2

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        return {
            "inputs": [self.extract(context, folder)],
            "without": [_active_example(context).name],
            "method": find_placer(context.scene).method,
            "output": folder / "placer.npz",
        }

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        keep_placer(self._scene.get(), self._name, folder / "placer.npz", report)


def _active_example(context: Context) -> Any:
    placer = find_placer(context.scene)
    return placer.examples[min(max(placer.example_index, 0), len(placer.examples) - 1)]


class EIGENRIG_OT_show_example(Operator):
    """Go to the clip and frame of the selected example"""

    bl_idname = "eigenrig.show_example"
    bl_label = "Show Example"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        if not has_placer(cls, context):
            return False
        cls.poll_message_set("The example's clip is not in this file")
        return _active_example(context).source in bpy.data.movieclips

    def execute(self, context: Context) -> set[str]:
        example = _active_example(context)
        go_to_frame(context, bpy.data.movieclips[example.source], max(example.frame, 1))
        return {"FINISHED"}


class EIGENRIG_OT_import_placer(JobOperator):
    """Add a placer from a file that was exported, or made on the command line"""

    bl_idname = "eigenrig.import_placer"
    bl_label = "Import Placer"
    job = "describe"

    filepath: store.file_property("The placer to open")
    filter_glob: StringProperty(default="*.npz", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.filepath:
            return super().invoke(context, event)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Context) -> None:
        pass

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        self._path = Path(bpy.path.abspath(self.filepath)).absolute()
        return {"placer": self._path}

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        keep_placer(context.scene, unused_name(context.scene, self._path.stem), self._path, report)


class EIGENRIG_OT_export_placer(store.Export):
    """Save the active placer as a file of plain arrays, for another .blend or the command line"""

    bl_idname = "eigenrig.export_placer"
    bl_label = "Export Placer"

    placer: placer_property()

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_placer(cls, context)

    def source(self, context: Context) -> tuple[Any, str]:
        placer = find_placer(context.scene, self.placer)
        return placer, f"{Path(placer.name).stem} Placer"


class EIGENRIG_OT_remove_placer(Operator):
    """Remove the active placer from the scene. The markers that it placed stay"""

    bl_idname = "eigenrig.remove_placer"
    bl_label = "Remove Placer"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_placer(cls, context)

    def execute(self, context: Context) -> set[str]:
        scene = context.scene
        scene.eigenrig_placers.remove(scene.eigenrig_placer_index)
        scene.eigenrig_placer_index = max(scene.eigenrig_placer_index - 1, 0)
        return {"FINISHED"}


CLASSES = (
    EIGENRIG_OT_review_examples,
    EIGENRIG_OT_remove_example,
    EIGENRIG_OT_show_example,
    EIGENRIG_OT_import_placer,
    EIGENRIG_OT_export_placer,
    EIGENRIG_OT_remove_placer,
)
