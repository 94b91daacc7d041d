"""The operator that draws breakdowns between the keys of a Grease Pencil object."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Object, OperatorProperties

from ..core.errors import InputError
from ..core.jobs import Report
from .grease_drawings import MADE, fingerprint, made_frames, read_keys, write_drawing
from .inbetween_settings import SpacingOptions, StrokeOptions, spacing_arguments, spacing_property
from .job import Handle, JobOperator

SPANS = (
    ("ALL", "All Keys", "Draw breakdowns between all the keys. Those that you have edited count as keys"),
    ("PLAYHEAD", "At Playhead", "Draw breakdowns between the keys on either side of the playhead"),
    ("SELECTED", "Selected Keys", "Draw breakdowns between the keys that are selected in the Dope Sheet"),
)


class EIGENRIG_OT_inbetween_strokes(SpacingOptions, StrokeOptions, JobOperator):
    """Draw breakdowns between Grease Pencil keys"""

    bl_idname = "eigenrig.inbetween_strokes"
    bl_label = "In-between Strokes"
    job = "inbetween_strokes"

    object: StringProperty(
        name="Object",
        description="Name of the Grease Pencil object; the active one when empty",
        options={"SKIP_SAVE"},
    )
    span: EnumProperty(
        name="Between",
        description="Which keys get breakdowns between them",
        items=SPANS,
        options={"SKIP_SAVE"},
    )
    spacing: spacing_property()

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return next(tip for span, _, tip in SPANS if span == properties.span)

    def prepare(self, context: Context, folder: Path) -> dict[str, Any]:
        from ..core.inbetweening.strokes.storage import save_drawings

        target = _find_pencil(context, self.object)
        pencil, layers = target.data, list[dict[str, Any]]()
        self._target, self._layers = Handle("objects", target), []
        for layer in pencil.layers if self.layers == "ALL" else filter(None, [pencil.layers.active]):
            keys = _keys_of(pencil, layer) if _is_open(layer) else []
            spans = [
                (a.frame_number, b.frame_number) for a, b in pairwise(keys) if self._wants(context, a, b)
            ]
            if frames := [
                frame for start, end in spans for frame in range(start + self.every, end, self.every)
            ]:
                files = {name: folder / f"{name}{len(layers)}.npz" for name in ("keys", "output")}
                save_drawings(files["keys"], read_keys(keys))
                layers.append(files | {"frames": frames})
                self._layers.append((layer.name, spans, [fingerprint(key) for key in keys], files["output"]))
        if not layers:
            which = {"ALL": "keys", "PLAYHEAD": "keys round the playhead", "SELECTED": "selected keys"}
            raise InputError(
                f"{target.name} needs two {which[self.span]} with room between them, "
                "on a layer that is shown and unlocked"
            )
        return {"layers": layers} | spacing_arguments(self, context.scene)

    def apply(self, context: Context, folder: Path, report: Report) -> None:
        from ..core.inbetweening.strokes.storage import load_drawings

        pencil = self._target.get().data
        for name, _, marks, _ in self._layers:
            layer = pencil.layers.get(name)
            if layer is None or [fingerprint(key) for key in _keys_of(pencil, layer)] != marks:
                raise InputError(f"The keys of {name} changed while the job ran; nothing was changed")
        results = [(pencil.layers[name], spans, load_drawings(file)) for name, spans, _, file in self._layers]
        new = []
        for layer, spans, drawings in results:
            for number in made_frames(pencil, layer):
                if any(start < number < end for start, end in spans):
                    layer.frames.remove(number)
            for number, drawing in drawings.items():
                frame = layer.frames.new(number)
                frame.keyframe_type = "BREAKDOWN"
                write_drawing(frame.drawing, drawing)
                new.append(fingerprint(frame))
        kept = [mark for layer in pencil.layers for mark in made_frames(pencil, layer).values()]
        pencil[MADE] = " ".join(sorted({*kept, *new}))
        pencil.update_tag()

    def _wants(self, context: Context, first: Any, second: Any) -> bool:
        if self.span == "PLAYHEAD":
            return first.frame_number <= context.scene.frame_current < second.frame_number
        return self.span == "ALL" or (first.select and second.select)


def _find_pencil(context: Context, name: str) -> Object:
    """Return the named object; else the active one, or the scene's only Grease Pencil."""
    pencils = [found for found in context.scene.objects if found.type == "GREASEPENCIL"]
    active = context.view_layer.objects.active
    target = bpy.data.objects.get(name) if name else pencils[0] if len(pencils) == 1 else active
    if target is None or target.type != "GREASEPENCIL":
        raise InputError(
            f"There is no Grease Pencil object named {name!r}" if name else "Select a Grease Pencil object"
        )
    if not target.data.is_editable:
        raise InputError(f"{target.name} is linked from another file; make it local to give it breakdowns")
    return target


def _is_open(node: Any) -> bool:
    return node is None or (not node.hide and not node.lock and _is_open(node.parent_group))


def _keys_of(pencil: Any, layer: Any) -> list[Any]:
    """Return the user's frames in order: all but the untouched breakdowns of an earlier run."""
    made = made_frames(pencil, layer)
    frames = (frame for frame in layer.frames if frame.frame_number not in made and frame.drawing is not None)
    return sorted(frames, key=lambda frame: frame.frame_number)


CLASSES = (EIGENRIG_OT_inbetween_strokes,)
