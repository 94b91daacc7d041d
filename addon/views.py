"""The Clip Editor and a 3D View side by side, each with its sidebar on the Eigenrig tab."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import bpy
from bpy.types import Area, Context, MovieClip, Object, Operator, Region, SpaceClipEditor

from .clips import clip_editors, current_clip, scene_frame, shown_clips

TAB = "Eigenrig"
REDRAW_TIME = 0.2
"""Seconds after which a changed editor has been drawn, and so has its size and its tabs."""


def in_view(context: Context) -> bool:
    """Return whether an operator was started in one of the two editors, and not by a script."""
    return context.area is not None and context.area.type in {"CLIP_EDITOR", "VIEW_3D"}


def show_clip(context: Context, clip: MovieClip | None, *, fit: bool = True) -> SpaceClipEditor:
    """Return a Clip Editor that shows `clip`, splitting the context's editor if the window has none.

    It shows the whole picture if `fit`, and otherwise its centre, pixel for pixel.
    """
    area = _editor(context, "CLIP_EDITOR")
    area.spaces.active.clip = clip or area.spaces.active.clip
    area.spaces.active.clip_user.frame_current = context.scene.frame_current
    if fit:
        _frame_later(area, _frame_picture)
    else:
        _frame_later(area, partial(bpy.ops.clip.view_zoom_ratio, ratio=1))
    return area.spaces.active


def show_pair(context: Context, clips: Sequence[MovieClip]) -> None:
    """Show two clips in reading order, in the context's Clip Editor and another, which may be split off."""
    if len(clip_editors(context)) < 2 and bpy.ops.screen.area_split.poll():
        wide = context.area.width > context.area.height
        bpy.ops.screen.area_split(direction="VERTICAL" if wide else "HORIZONTAL", factor=0.42)
    others = [area for area in clip_editors(context) if area != context.area][:1]
    for area in others:
        area.spaces.active.show_region_ui = area.spaces.active.show_region_toolbar = False
    for area, clip in zip(sorted([context.area, *others], key=lambda area: (area.x, -area.y)), clips):
        area.spaces.active.clip = clip
        _frame_later(area, _frame_picture)


def show_selection(context: Context) -> None:
    """Show the selected objects from the front in a 3D View."""
    area = _material_view(context)
    view = area.spaces.active.region_3d
    view.view_perspective, view.view_rotation = "ORTHO", (0.5**0.5, 0.5**0.5, 0, 0)
    _frame_later(area, _frame_selected)


def show_result(context: Context) -> None:
    """Show the active puppet or morph, or else the latest, through its camera in a 3D View."""
    area, camera = _material_view(context), _result_camera(context)
    space = area.spaces.active
    space.use_local_camera = camera != context.scene.camera
    space.camera, space.region_3d.view_perspective = camera, "CAMERA"
    _frame_later(area, _frame_camera)


def show_new_result(context: Context) -> None:
    """Show what a job has just made, if the user started it and has a 3D View open."""
    if in_view(context) and any(area.type == "VIEW_3D" for area in context.screen.areas):
        show_result(context)


def go_to_frame(context: Context, clip: MovieClip, footage_frame: int) -> int:
    """Show a frame of a clip's footage in the Clip Editor, and return the scene's number for it."""
    if (editors := clip_editors(context)) and clip not in shown_clips(context):
        (context.area if context.area in editors else editors[0]).spaces.active.clip = clip
    frame = scene_frame(clip, footage_frame)
    context.scene.frame_set(frame)
    # `frame_set` alone leaves the Clip Editors on their old picture.
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "CLIP_EDITOR" and window.scene == context.scene:
                area.spaces.active.clip_user.frame_current = frame
    return frame


def _result_camera(context: Context) -> Object | None:
    active = context.view_layer.objects.active
    results = sorted(context.scene.objects, key=lambda o: (o == active, o.session_uid), reverse=True)
    return next(filter(None, (o.eigenrig_puppet.camera or o.eigenrig_morph.camera for o in results)), None)


def _material_view(context: Context) -> Area:
    area = _editor(context, "VIEW_3D")
    space = area.spaces.active
    if space.shading.type in {"WIREFRAME", "SOLID"}:
        space.shading.type = "MATERIAL"
    space.show_region_toolbar = False
    return area


def _editor(context: Context, kind: str) -> Area:
    # A Clip Editor can also be a graph or a dope sheet.
    for area in (context.area, *context.screen.areas):
        if area.type == kind and getattr(area.spaces.active, "view", "CLIP") == "CLIP":
            break
    else:
        before = set(context.screen.areas)
        # The smaller part is the new one, and the clip goes on the left.
        if bpy.ops.screen.area_split.poll():  # a maximised editor cannot be split, and is changed instead
            bpy.ops.screen.area_split(direction="VERTICAL", factor=0.499 if kind == "CLIP_EDITOR" else 0.501)
        area = next(iter(set(context.screen.areas) - before), context.area)
        area.type = kind
        area.spaces.active.show_region_toolbar = False
    area.spaces.active.show_region_ui = True
    return area


def _frame_later(area: Area, frame: Callable[[], object]) -> None:
    steps = _frame(area.as_pointer(), frame)
    bpy.app.timers.register(partial(next, steps, None), first_interval=REDRAW_TIME)


def _frame(pointer: int, frame: Callable[[], object]) -> Iterator[float]:
    """Choose the tab and frame the view. The area may be closed meanwhile, so it is looked up each time."""
    for _ in range(2):  # the sidebar slides in, and has its tabs only then
        for window in bpy.context.window_manager.windows:
            for area in (area for area in window.screen.areas if area.as_pointer() == pointer):
                view = _region(area, "WINDOW")
                # The user may have changed the editor or left the camera by now, which makes these refuse.
                with (
                    bpy.context.temp_override(window=window, area=area, region=view),
                    suppress(RuntimeError, TypeError),
                ):
                    frame()
                    if not _region(area, "UI").is_property_readonly("active_panel_category"):
                        _region(area, "UI").active_panel_category = TAB
                area.tag_redraw()
        yield REDRAW_TIME


def _region(area: Area, kind: str) -> Region:
    return next(region for region in area.regions if region.type == kind)


def _covered() -> float:
    """Return the share of the context's 3D View that lies under its sidebar."""
    context = bpy.context
    return (
        _region(context.area, "UI").width
        / context.region.width
        * context.preferences.system.use_region_overlap
    )


def _frame_picture() -> None:
    bpy.ops.clip.view_all(fit_view=True)


def _frame_camera() -> None:
    bpy.ops.view3d.view_center_camera()
    view = bpy.context.region_data
    # Blender's own conversion of the zoom; an offset of 1 moves the picture by twice that many view widths.
    scale = (2**0.5 + view.view_camera_zoom / 50) ** 2 / 4
    view.view_camera_offset[0] = _covered() / 4 / scale


def _frame_selected() -> None:
    bpy.ops.view3d.view_selected()
    view = bpy.context.region_data
    view.update()
    view.view_location.x += _covered() / view.window_matrix[0][0]


class EIGENRIG_OT_show_clip(Operator):
    """Show the scene's clip in a Clip Editor, to track it or to pose against it"""

    bl_idname = "eigenrig.show_clip"
    bl_label = "Show Clip"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Press this in a 3D View or a Clip Editor")
        return in_view(context)

    def execute(self, context: Context) -> set[str]:
        show_clip(context, current_clip(context))
        return {"FINISHED"}


class EIGENRIG_OT_show_result(Operator):
    """Look at the active puppet or morph, or else the latest, through its camera in a 3D View"""

    bl_idname = "eigenrig.show_result"
    bl_label = "Show Result"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Build a puppet or make a live morph first")
        return in_view(context) and _result_camera(context) is not None

    def execute(self, context: Context) -> set[str]:
        show_result(context)
        return {"FINISHED"}


CLASSES = (EIGENRIG_OT_show_clip, EIGENRIG_OT_show_result)
