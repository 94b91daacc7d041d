"""Movie clips: finding the one that is meant, and its footage and frame numbers in the core's terms."""

import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import StringProperty
from bpy.types import Area, Context, Library, MovieClip, Scene

from ..core.errors import InputError
from ..core.files.plate import Plate

if TYPE_CHECKING:
    from ..core.footage import Footage, Source


def clip_property(name: str = "Clip") -> Any:
    """Return the `clip` argument of an operator."""
    description = "Name of the movie clip; the one in the Clip Editor when empty"
    return StringProperty(name=name, description=description, options={"SKIP_SAVE"})


def editor_clip(context: Context) -> MovieClip | None:
    return getattr(context.space_data, "clip", None)


def clip_editors(context: Context) -> list[Area]:
    """Return the window's Clip Editors that show a picture, and not a graph or a dope sheet."""
    areas = context.screen.areas if context.screen else ()
    return [area for area in areas if area.type == "CLIP_EDITOR" and area.spaces.active.view == "CLIP"]


def shown_clips(context: Context) -> list[MovieClip]:
    return [clip for area in clip_editors(context) if (clip := area.spaces.active.clip)]


def current_clip(context: Context) -> MovieClip | None:
    """Return the editor's clip; else the scene's, one that the window shows, or the only one."""
    only = bpy.data.movieclips if len(bpy.data.movieclips) == 1 else ()
    return (
        editor_clip(context) or context.scene.active_clip or next(iter([*shown_clips(context), *only]), None)
    )


def find_clip(context: Context, name: str = "") -> MovieClip:
    """Return the named clip, or else the current one."""
    if clip := bpy.data.movieclips.get(name) if name else current_clip(context):
        return clip
    raise InputError(
        f"There is no movie clip named {name!r}"
        if name
        else "Open a clip in the Clip Editor, or name one with clip="
    )


def check_editable(clip: MovieClip) -> None:
    if not clip.is_editable:
        raise InputError(f"{clip.name} is linked from another file; make it local to give it markers")


def absolute(filepath: str, library: Library | None = None) -> Path:
    """Return a path as Blender reads it. Links stay: on Windows, following one can change the drive."""
    return Path(os.path.abspath(bpy.path.abspath(filepath, library=library)))  # noqa: PTH100


def path_of(clip: MovieClip) -> Path:
    return absolute(clip.filepath, clip.library)


def source_of(clip: MovieClip) -> "Source":
    """Return what the core opens to see the clip's frames."""
    path = str(path_of(clip))
    return {"sequence_from": path} if clip.source == "SEQUENCE" else path


def size_of(clip: MovieClip) -> tuple[int, int]:
    """Return the size of the clip's pictures.

    `clip.size` is that of the last picture shown: up to 3 pixels off after a proxy, and 256x256 in a
    file that was saved while the footage was missing.
    """
    footage = _opened(clip)
    return footage.size if footage else (clip.size[0], clip.size[1])


def movie_length(clip: MovieClip) -> int | None:
    """Return the frames of a movie; None for one that is missing, and for a sequence, which may have gaps."""
    footage = _opened(clip) if clip.source == "MOVIE" else None
    return len(footage.frames) if footage else None


def duration_of(clip: MovieClip) -> int:
    """Return the frames up to the end or the first gap, as `clip.frame_duration` does unless it is stale."""
    from ..core.footage.opening import sequence_files

    if clip.source == "MOVIE" or not path_of(clip).is_file():
        return movie_length(clip) or max(clip.frame_duration, 1)
    frames = sequence_files(path_of(clip))
    return next(frame for frame in frames if frame + 1 not in frames)


def last_frame(clip: MovieClip) -> int:
    """Return the number of the last picture, which in a sequence may lie beyond a gap."""
    from ..core.footage.opening import sequence_files

    pictures = sequence_files(path_of(clip)) if clip.source == "SEQUENCE" else {}
    return max(pictures, default=duration_of(clip))


def _opened(clip: MovieClip) -> "Footage | None":
    path = path_of(clip)
    return _open_once(path, path.stat().st_mtime_ns) if path.is_file() else None


@lru_cache
def _open_once(path: Path, changed: int) -> "Footage | None":
    from ..core.footage import open_footage

    try:
        return open_footage(path)
    except (InputError, OSError):
        return None  # the job that reads it says why


def plate_of(clip: MovieClip) -> Plate:
    """Return what point files need to know about the clip. The footage itself need not be there."""
    from ..core.footage.opening import sequence_files

    size = size_of(clip)
    if clip.source == "SEQUENCE":
        return Plate(size, pictures=sequence_files(path_of(clip)))
    return Plate(size, clip.fps or None)


def footage_frame(clip: MovieClip, scene_frame: int) -> int:
    """Return the core's number for the picture that the clip shows on a frame of the scene."""
    return scene_frame - clip.frame_start + 1 + clip.frame_offset


def scene_frame(clip: MovieClip, footage_frame: Any) -> Any:
    """The inverse of `footage_frame`, for a number or an array."""
    return footage_frame + clip.frame_start - 1 - clip.frame_offset


def current_frame(clip: MovieClip, scene: Scene) -> int:
    """Return the core's number for the picture under the playhead."""
    return footage_frame(clip, scene.frame_current)
