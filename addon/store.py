"""Model files kept inside the .blend, as the bytes of the file in a custom property."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event
from bpy_extras.io_utils import ExportHelper

from ..core.errors import InputError
from ..core.files.output import StrPath, check_outputs, whole_file
from .instant import InstantOperator

PROPERTY = "eigenrig_file"


def store_bytes(owner: Any, name: str, data: bytes) -> None:
    # Bytes that are assigned over other bytes come back with another length.
    if name in owner:
        del owner[name]
    owner[name] = data


def store_file(owner: Any, path: StrPath) -> None:
    """Keep a file in `owner`: a data-block or a property group."""
    store_bytes(owner, PROPERTY, Path(path).read_bytes())


def has_file(owner: Any) -> bool:
    return owner is not None and PROPERTY in owner


def extract_file(owner: Any, path: StrPath) -> Path:
    """Write the file that `owner` keeps to `path`."""
    if not has_file(owner):
        raise InputError(f"{owner.name} holds no Eigenrig data")
    check_outputs([path], [])
    with whole_file(path) as scratch:
        scratch.write_bytes(owner[PROPERTY])
    return Path(path)


def file_property(description: str) -> Any:
    """Return the `filepath` argument of an operator that opens a file browser."""
    options = {"SKIP_SAVE", "PATH_SUPPORTS_BLEND_RELATIVE"}
    return StringProperty(name="File", description=description, subtype="FILE_PATH", options=options)


class Export(ExportHelper, InstantOperator):
    """Asks for a name, and saves there the file that the scene keeps."""

    bl_options = set()
    filename_ext = ".npz"

    filepath: file_property("Where to save the file")
    filter_glob: StringProperty(default="*.npz", options={"HIDDEN"})

    def source(self, context: Context) -> tuple[Any, str]:
        """Return what keeps the file, and a name for it."""
        raise NotImplementedError

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.filepath = self.filepath or beside_blend(self.source(context)[1], self.filename_ext)
        return super().invoke(context, event)

    def draw(self, context: Context) -> None:
        pass

    def act(self, context: Context) -> str:
        return f"Saved {extract_file(self.source(context)[0], bpy.path.abspath(self.filepath))}"


def beside_blend(name: str, suffix: str) -> str:
    """Return the path that a file browser offers for saving something of this name."""
    return str(Path(bpy.data.filepath).parent / (bpy.path.clean_name(name) + suffix))
