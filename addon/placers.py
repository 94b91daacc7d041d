"""The placers of a scene. Each keeps its file in the .blend, and a list of its examples for the panel."""

from pathlib import Path
from typing import Any

from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Operator, PropertyGroup, Scene

from ..core.errors import InputError
from ..core.jobs import Report
from . import store

NO_PLACER = "Learn the points first, or import them: there is no placer yet"


class EigenrigExample(PropertyGroup):
    source: StringProperty()
    frame: IntProperty()
    worst_point: StringProperty()
    worst_error: FloatProperty()
    suspect: BoolProperty()


class EigenrigPlacer(PropertyGroup):
    method: StringProperty()
    point_count: IntProperty()
    examples: CollectionProperty(type=EigenrigExample)
    example_index: IntProperty(name="Example", description="A marked picture that was learned from")


def active_placer(scene: Scene) -> Any:
    """Return the active placer, or None."""
    placers, index = scene.eigenrig_placers, scene.eigenrig_placer_index
    return placers[index] if 0 <= index < len(placers) else None


def placer_property() -> Any:
    description = "Name of the placer; the active one when empty"
    return StringProperty(name="Placer", description=description, options={"SKIP_SAVE", "HIDDEN"})


def find_placer(scene: Scene, name: str = "") -> Any:
    if placer := scene.eigenrig_placers.get(name) if name else active_placer(scene):
        return placer
    raise InputError(f"There is no placer named {name!r}" if name else NO_PLACER)


def placer_file(scene: Scene, folder: Path, name: str = "") -> Path:
    """Write the named placer, or the active one, into a job's folder."""
    return store.extract_file(find_placer(scene, name), folder / "stored_placer.npz")


def has_placer(operator: type[Operator], context: Context) -> bool:
    """The poll of an operator that needs a placer."""
    operator.poll_message_set(NO_PLACER)
    return active_placer(context.scene) is not None


def unused_name(scene: Scene, name: str) -> str:
    names = (name, *(f"{name}.{number:03d}" for number in range(1, len(scene.eigenrig_placers) + 1)))
    return next(name for name in names if name not in scene.eigenrig_placers)


def keep_placer(scene: Scene, name: str, path: Path, report: Report) -> None:
    """Store a placer file under a name, replacing any placer of that name, and make it the active one."""
    placer = scene.eigenrig_placers.get(name) or scene.eigenrig_placers.add()
    store.store_file(placer, path)
    placer.name, placer.method, placer.point_count = name, report["method"], len(report["points"])
    placer.examples.clear()
    for entry in report["examples"]:
        example = placer.examples.add()
        example.name, example.source, example.frame = entry["label"], entry["source"], entry["frame"]
    placer.example_index = 0
    scene.eigenrig_placer_index = scene.eigenrig_placers.find(name)


def register() -> None:
    Scene.eigenrig_placers = CollectionProperty(type=EigenrigPlacer)
    Scene.eigenrig_placer_index = IntProperty(name="Placer", description="The placer that Place Points uses")


def unregister() -> None:
    del Scene.eigenrig_placers, Scene.eigenrig_placer_index


CLASSES = (EigenrigExample, EigenrigPlacer)
