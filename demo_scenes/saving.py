"""The command line of a script that builds a demo."""

import argparse
from collections.abc import Callable
from pathlib import Path

import bpy

import eigenrig.addon


def start_file() -> None:
    """Open an empty file, with the add-on registered."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    eigenrig.addon.register()


def save_file(path: Path, *, portable: bool = False) -> None:
    """Save with no backup. A `portable` file has its footage beside it, and can be moved with its folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True)
    if portable:
        bpy.ops.file.make_paths_relative()
        bpy.ops.wm.save_mainfile()


def save_demo(build: Callable[[Path], object], description: str | None, *, portable: bool = False) -> None:
    """Call `build` in an empty file, with the path that the command line gives, and save there."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("output", type=Path, metavar="OUT.blend")
    output = parser.parse_args().output.absolute()
    start_file()
    build(output)
    save_file(output, portable=portable)
