"""Baked frames: where they go, and their strip in the sequencer."""

from collections.abc import Sequence
from pathlib import Path

import bpy
from bpy.types import Context, Strip

from ..core.errors import InputError
from .clips import absolute

MAX_CHANNEL = 128


def output_path(context: Context, filepath: str, default: str) -> Path:
    """Return the file or folder that the user gave; else the folder `default`, beside the .blend."""
    if filepath.startswith("//") and not bpy.data.filepath:
        raise InputError("Save the .blend first, or give the output a full path")
    if filepath:
        return absolute(filepath)
    # An unsaved file has no folder, so its bakes go where its renders go.
    return absolute(bpy.data.filepath or context.scene.render.frame_path()).parent / default


def is_relative(filepath: str) -> bool:
    """Return whether the .blend should name files under this output by relative paths."""
    return bool(bpy.data.filepath) and (not filepath or filepath.startswith("//"))


def add_strip(
    context: Context, name: str, files: Sequence[str], start: int, *, movie: bool, relative: bool
) -> Strip:
    """Add a movie or pictures above all other strips, or in place of an earlier bake to the same files."""
    editor = context.scene.sequence_editor_create()
    channel = min(max((strip.channel for strip in editor.strips), default=0) + 1, MAX_CHANNEL)
    earlier = [strip for strip in editor.strips if _first_file(strip) == Path(files[0])]
    path = bpy.path.relpath(files[0]) if relative else files[0]
    strip = (editor.strips.new_movie if movie else editor.strips.new_image)(name, path, channel, start)
    for file in files[1:]:
        strip.elements.append(Path(file).name)
    for old in earlier:
        channel = old.channel
        editor.strips.remove(old)
    strip.name, strip.channel, editor.active_strip = name, channel, strip
    # From Blender 5, the sequencer shows the scene that the workspace names.
    if getattr(context.workspace, "sequencer_scene", context.scene) is None:
        context.workspace.sequencer_scene = context.scene
    return strip


def _first_file(strip: Strip) -> Path | None:
    if strip.type == "IMAGE":
        return absolute(strip.directory) / strip.elements[0].filename
    return absolute(strip.filepath) if strip.type == "MOVIE" else None
