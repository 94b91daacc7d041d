"""Eigenrig's markers as dots, coloured by how sure they are, while the Clip Editor's boxes are hidden.

Until a clip has tracks, the mask round its subject is dotted too: Blender shows it only in Mask mode.
"""

from typing import Any

import bpy
import numpy as np
from bpy.types import Context, SpaceClipEditor
from mathutils import Vector

from . import notes
from .clips import editor_clip, size_of
from .markers import to_co
from .outlines import ANNOTATION, find_outline
from .views import TAB

SURE, DOUBTFUL, PLACED, HIDDEN = (0.3, 0.9, 0.3), (1.0, 0.6, 0.0), (0.2, 0.55, 1.0), (0.9, 0.15, 0.15)
RIM, SELECTED_RIM = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
RADIUS, ACTIVE_RADIUS, OUTLINE_RADIUS, RIM_WIDTH = 2.5, 5.0, 1.3, 1.2
"""Pixels at a UI scale of 1."""
_TURNS = np.linspace(0, 2 * np.pi, 13)
_CIRCLE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
_DISC = np.stack([0 * _CIRCLE[1:], _CIRCLE[:-1], _CIRCLE[1:]], axis=1).reshape(-1, 2)
"""The corners of a unit disc's triangles."""

_handlers: list[Any] = []


def show(context: Context) -> None:
    """Hide the boxes and paths of the context's Clip Editor: those of many tracks bury the subject."""
    if editor_clip(context):
        context.space_data.show_marker_pattern = context.space_data.show_track_path = False


def _discs(context: Context) -> list[tuple[float, ...]]:
    """Return x, y, radius, red, green and blue of each disc, back to front."""
    space = context.space_data
    # In a stabilised or undistorted view, a marker is not where its coordinates say.
    moved = space.show_stable or space.clip_user.use_render_undistorted
    overlaid = not hasattr(space, "overlay") or space.overlay.show_overlays
    if not (space.clip and space.view == "CLIP" and space.mode == "TRACKING" and overlaid) or moved:
        return []
    on_tab = space.show_region_ui and any(
        r.active_panel_category == TAB for r in context.area.regions if r.type == "UI"
    )
    if not space.clip.tracking.objects.active.tracks:
        return _outline_discs(context) if on_tab else []
    ours = on_tab or notes.PROPERTY in space.clip
    return _marker_discs(context) if ours and not space.show_marker_pattern else []


def _disc(context: Context, co: Any, radius: float, colour: Any, rim: Any = RIM) -> list[tuple[float, ...]]:
    place, scale = context.region.view2d.view_to_region(*co, clip=False), context.preferences.system.ui_scale
    return [(*place, (radius + RIM_WIDTH) * scale, *rim), (*place, radius * scale, *colour)]


def _outline_discs(context: Context) -> list[tuple[float, ...]]:
    clip = context.space_data.clip
    if not (outline := find_outline(context, clip)) or outline.name == ANNOTATION:
        return []
    corners = (co for polygon in outline.polygons for co in to_co(polygon, size_of(clip)))
    return [disc for co in corners for disc in _disc(context, co, OUTLINE_RADIUS, SELECTED_RIM)]


def _marker_discs(context: Context) -> list[tuple[float, ...]]:
    space, discs = context.space_data, []
    owner = space.clip.tracking.objects.active
    frame = space.clip_user.frame_current - space.clip.frame_start + 1
    for track, marker, confidence in notes.on_frame(space.clip, owner, frame):
        if track.hide or (marker.mute and not space.show_disabled):
            continue
        rated = Vector(DOUBTFUL).lerp(SURE, min(max(2 * confidence - 0.5, 0), 1))
        colour = HIDDEN if marker.mute else PLACED if marker.is_keyed else rated
        radius = ACTIVE_RADIUS if track.select and track == owner.tracks.active else RADIUS
        discs += _disc(
            context, marker.co + track.offset, radius, colour, SELECTED_RIM if track.select else RIM
        )
    return discs


def _draw() -> None:
    import gpu
    from gpu_extras.batch import batch_for_shader

    if found := _discs(bpy.context):
        discs = np.array(found, np.float32)
        corners = (discs[:, None, :2] + discs[:, None, 2:3] * _DISC).reshape(-1, 2)
        colours = np.insert(discs[:, 3:], 3, 1, axis=1).repeat(len(_DISC), axis=0)
        shader = gpu.shader.from_builtin("FLAT_COLOR")
        batch_for_shader(shader, "TRIS", {"pos": corners.astype(np.float32), "color": colours}).draw(shader)


def register() -> None:
    _handlers.append(SpaceClipEditor.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    SpaceClipEditor.draw_handler_remove(_handlers.pop(), "WINDOW")


CLASSES = ()
