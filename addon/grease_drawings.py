"""Grease Pencil drawings to the core's `Drawing` and back, and which frames are the user's own."""

import hashlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ..core.inbetweening.strokes import Drawing

MADE = "eigenrig_breakdowns"
"""The property of a Grease Pencil that holds the fingerprints of the breakdowns that were made for it."""

_KINDS = {
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "INT8": ("value", 1, np.int8),
    "BOOLEAN": ("value", 1, np.bool_),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
}


def read_drawing(drawing: Any) -> "Drawing":
    from ..core.inbetweening.strokes import Drawing

    offsets = np.zeros(len(drawing.strokes) + 1, np.int32)
    if len(offsets) > 1:
        drawing.curve_offsets.foreach_get("value", offsets)
    domains: dict[str, dict[str, np.ndarray]] = {
        "POINT": {"position": np.empty((0, 3), np.float32)},
        "CURVE": {},
    }
    for attribute in sorted(drawing.attributes, key=lambda attribute: attribute.name):
        if attribute.data_type in _KINDS and not attribute.name.startswith("."):
            field, columns, dtype = _KINDS[attribute.data_type]
            values = domains[attribute.domain][attribute.name] = np.empty(
                (len(attribute.data), columns), dtype
            )
            attribute.data.foreach_get(field, values.ravel())
    # With no attribute, every stroke is of Blender's first type.
    domains["CURVE"].setdefault("curve_type", np.zeros((len(offsets) - 1, 1), np.int8))
    return Drawing(offsets, domains["POINT"], domains["CURVE"])


def read_keys(frames: Iterable[Any]) -> dict[int, "Drawing"]:
    """Return drawings by frame, each with every attribute that any has, and with fills of its own."""
    from ..core.inbetweening.strokes.drawing import UNSET, Drawing

    keys, fills = {frame.frame_number: read_drawing(frame.drawing) for frame in frames}, 0
    points, strokes = (
        {n: v for key in keys.values() for n, v in getattr(key, side).items()}
        for side in ("points", "strokes")
    )
    for number, key in keys.items():
        own = [
            {
                name: np.full((count, like.shape[1]), UNSET.get(name, 0), like.dtype)
                for name, like in wanted.items()
                if not name.startswith("handle_")
            }
            | dict(has)
            for wanted, has, count in (
                (points, key.points, key.offsets[-1]),
                (strokes, key.strokes, len(key)),
            )
        ]
        if "fill_id" in own[1]:
            own[1]["fill_id"] = np.where(own[1]["fill_id"] > 0, own[1]["fill_id"] + fills, 0).astype(np.int32)
            fills = max(fills, own[1]["fill_id"].max(initial=0))
        keys[number] = Drawing(key.offsets, *own)
    return keys


def write_drawing(drawing: Any, source: "Drawing") -> None:
    """Fill an empty drawing."""
    drawing.add_strokes(np.diff(source.offsets).tolist())
    for domain, attributes in (("POINT", source.points), ("CURVE", source.strokes)):
        for name, values in attributes.items():
            values = np.ascontiguousarray(values, np.float32 if values.dtype.kind == "f" else values.dtype)
            if name != "curve_type":
                kind = next(
                    kind for kind, (_, *form) in _KINDS.items() if form == [values.shape[1], values.dtype]
                )
                attribute = drawing.attributes.get(name) or drawing.attributes.new(name, kind, domain)
                attribute.data.foreach_set(_KINDS[kind][0], values.ravel())
    drawing.tag_positions_changed()


def fingerprint(frame: Any) -> str:
    """Return a text that changes when a frame is edited or moved in time."""
    drawing, digest = (
        read_drawing(frame.drawing),
        hashlib.blake2b(str(frame.frame_number).encode(), digest_size=8),
    )
    for values in (drawing.offsets, *drawing.points.values(), *drawing.strokes.values()):
        digest.update(values.tobytes())
    return digest.hexdigest()


def made_frames(pencil: Any, layer: Any) -> dict[int, str]:
    """Return the fingerprints, by frame, of the breakdowns that were made here and not touched since."""
    made = set(str(pencil.get(MADE, "")).split())
    marks = {
        frame.frame_number: fingerprint(frame) for frame in layer.frames if frame.keyframe_type == "BREAKDOWN"
    }
    return {number: mark for number, mark in marks.items() if mark in made}
