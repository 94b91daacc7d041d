"""The formats that points are written in. This module is light, so that menus and --help can list them."""

from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .output import StrPath


class Format(NamedTuple):
    label: str
    suffix: str
    summary: str
    one_frame: bool = False


FORMATS = {
    "table": Format("Point Table", ".csv", "Eigenrig's own table, which keeps everything"),
    "nuke": Format("Nuke Tracker", ".nk", "A Tracker node to paste or insert in Nuke"),
    "after-effects": Format("After Effects", ".txt", "Motion tracker keyframes to paste on a layer"),
    "deeplabcut": Format("DeepLabCut Analysis", ".csv", "A row for each frame, with likelihoods"),
    "deeplabcut-labels": Format("DeepLabCut Labels", ".csv", "A row for each picture, to train on"),
    "dlib": Format("dlib XML", ".xml", "Visible points in whole pixels, as imglab saves them"),
    "pts": Format("iBUG Landmarks", ".pts", "One frame's points in order, without names", True),
    "asf": Format("AAM Shape", ".asf", "One frame's points in order, without names", True),
    "tem": Format("Psychomorph Template", ".tem", "One frame's points in order, without names", True),
}


def format_for(path: StrPath, chosen: str | None = None) -> str:
    """Return the `chosen` format, or else the one that a file's name asks for; any other gets a table."""
    if chosen:
        if chosen not in FORMATS:
            raise InputError(f"{path}: there is no format {chosen!r}; choose from {', '.join(FORMATS)}")
        return chosen
    path = Path(path)
    if path.name.startswith("CollectedData") and path.suffix.lower() == ".csv":
        return "deeplabcut-labels"
    return next((name for name, kind in FORMATS.items() if kind.suffix == path.suffix.lower()), "table")


def check_frame_count(path: StrPath, count: int, format: str | None = None) -> None:
    """Refuse more frames than the file can hold. A job asks before its work, and `write_points` again."""
    if count != 1 and FORMATS[format_for(path, format)].one_frame:
        raise InputError(
            f"{path}: this format holds one frame, not {count}; write a .csv, "
            f"which can be converted to a pattern such as ####{Path(path).suffix}"
        )
