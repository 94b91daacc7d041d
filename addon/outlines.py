"""A mask or an annotation as polygons in the core's pixels."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Context, Mask, MovieClip

from ..core.errors import InputError
from .clips import editor_clip, size_of
from .markers import to_pixels

MASK_CLIP = "eigenrig_clip"
"""A mask with this property outlines that clip only."""
ANNOTATION = "the annotation"
CURVE_STEPS = 12
"""Straight pieces for each segment of a mask's curve."""


@dataclass(frozen=True)
class Outline:
    name: str
    polygons: list[np.ndarray]
    scene_frame: int
    """The frame on which it surrounds the subject."""


def find_outline(context: Context, clip: MovieClip, mask: str = "") -> Outline | None:
    """Return the named mask; else the mask being edited, the clip's annotation, or the editor's mask.

    A script has no editor, and gets the file's only mask.
    """
    frame = context.scene.frame_current
    if mask:
        if mask not in bpy.data.masks:
            raise InputError(f"There is no mask named {mask!r}")
        return _of_mask(bpy.data.masks[mask], clip, frame)
    spaces = (space for screen in bpy.data.screens for area in screen.areas for space in area.spaces)
    editors = [s for s in (context.space_data, *spaces) if getattr(s, "clip", None) == clip and s.mask]
    masks = [editor.mask for editor in editors]
    if editor_clip(context) is None and len(bpy.data.masks) == 1:
        masks.append(bpy.data.masks[0])
    masks = [
        m
        for m in masks
        if m.get(MASK_CLIP, clip) == clip and any(layer.splines and not layer.hide for layer in m.layers)
    ]
    drawn = _of_annotation(clip, frame)
    if masks and (not drawn or (editors and editors[0].mode == "MASK")):
        return _of_mask(masks[0], clip, frame)
    return drawn


def _of_mask(mask: Mask, clip: MovieClip, frame: int) -> Outline:
    size = np.array(size_of(clip))
    t = np.linspace(0, 1, CURVE_STEPS, endpoint=False)[:, None, None]
    polygons = []
    for spline in (spline for layer in mask.layers if not layer.hide for spline in layer.splines):
        if len(spline.points) >= 2:
            left, co, right = np.array(
                [(p.handle_left, p.co, p.handle_right) for p in spline.points]
            ).swapaxes(0, 1)
            next_left, next_co = np.roll(left, -1, axis=0), np.roll(co, -1, axis=0)
            curve = (1 - t) ** 3 * co + 3 * t * (1 - t) * ((1 - t) * right + t * next_left) + t**3 * next_co
            # A mask's unit square is centred on the picture and as wide as its longer side.
            polygons.append(
                (curve.swapaxes(0, 1).reshape(-1, 2) - 0.5) * (1, -1) * size.max() + size / 2 - 0.5
            )
    return Outline(f"mask {mask.name}", polygons, frame)


def _of_annotation(clip: MovieClip, frame: int) -> Outline | None:
    annotation = clip.annotation if hasattr(clip, "annotation") else clip.grease_pencil
    layers = [layer for layer in annotation.layers if not layer.annotation_hide] if annotation else []
    drawings = [drawing for layer in layers for drawing in layer.frames if drawing.strokes]
    if not drawings:
        return None
    numbers = [drawing.frame_number for drawing in drawings]
    drawn_on = max((number for number in numbers if number <= frame), default=min(numbers))
    strokes = [
        to_pixels(np.array([point.co[:2] for point in stroke.points]), size_of(clip))
        for drawing in drawings
        if drawing.frame_number == drawn_on
        for stroke in drawing.strokes
        if stroke.points
    ]
    gaps = [
        np.linalg.norm(stroke[0] - stroke[-1]) / (np.ptp(stroke, axis=0).max() + 1e-9) for stroke in strokes
    ]
    if len(strokes) > 1 and max(gaps) > 0.5:
        # One outline drawn in several strokes, in any order and direction.
        points = np.vstack(strokes)
        x, y = (points - points.mean(axis=0)).T
        strokes = [points[np.argsort(np.arctan2(y, x))]]
    return Outline(ANNOTATION, strokes, drawn_on)
