"""After Effects keyframe data: the text that it copies and pastes.

Its origin is the picture's top left corner, and its first frame is 0.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ..errors import InputError
from ..points import MOST_SURE, Tracks
from .cells import number, whole_numbers
from .collecting import Collector, file_values
from .output import StrPath
from .plate import Plate
from .text import read_text

USUAL_FPS = 24.0
"""The rate that is stated for a sequence, which has none of its own."""
END = "End of Keyframe Data"

_Keys = dict[int, list[float]]


def is_after_effects(text: str) -> bool:
    return bool(re.match(r"\s*Adobe After Effects \S+ Keyframe Data", text))


def after_effects_text(tracks: Tracks, plate: Plate) -> Iterator[str]:
    """Yield one motion tracker. Its points have only numbers, so the names follow the keyframe data."""
    width, height = plate.size_on(int(tracks.frames[0]))
    xy, confidence = file_values(tracks)
    percent = 100 * np.where(tracks.visible, np.maximum(confidence, 1 - MOST_SURE), 0)
    yield f"Adobe After Effects 8.0 Keyframe Data\n\n\tUnits Per Second\t{plate.fps or USUAL_FPS:.5g}\n"
    yield f"\tSource Width\t{width}\n\tSource Height\t{height}\n"
    yield "\tSource Pixel Aspect Ratio\t1\n\tComp Pixel Aspect Ratio\t1\n\n"
    for i, rows in enumerate(tracks.present.T):
        frames = (tracks.frames[rows] - 1).tolist()
        point = f"Motion Trackers\tTracker #1\tTrack Point #{i + 1}"
        places = zip(frames, (xy[rows, i] + 0.5).round(6).tolist())
        keys = "".join([f"\t{frame}\t{x}\t{y}\t\n" for frame, (x, y) in places])
        for heading in ("Feature Center", "Attach Point"):
            yield f"{point}\t{heading}\n\tFrame\tX pixels\tY pixels\t\n{keys}\n"
        keys = "".join(
            [f"\t{frame}\t{value:g}\t\n" for frame, value in zip(frames, percent[rows, i].tolist())]
        )
        yield f"{point}\tConfidence\n\tFrame\tpercent\t\n{keys}\n"
    yield f"\n{END}\n\n"
    for i, name in enumerate(tracks.names, 1):
        yield f"Track Point #{i} is {_quoted(name)}\n"


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False).replace("\N{NO-BREAK SPACE}", r"\u00a0")


def read_after_effects(path: StrPath, plate: Plate) -> Tracks:
    """Read the feature centres of motion trackers, a layer's position, and the points of effects."""
    # Keyframes that were pasted through a web page or a mail have some spaces that do not break.
    data, end, trailer = read_text(path).replace("\N{NO-BREAK SPACE}", " ").partition(END)
    if not end:
        raise InputError(f"the line {END!r} is missing, so the file is cut short; copy the keyframes again")
    if is_after_effects(trailer):
        raise InputError("it holds several sets of keyframe data; save each in a file of its own")
    names = {}
    for point, quoted in re.findall(r'^(Track Point #\d+) is (".+")\s*$', trailer, re.MULTILINE):
        with suppress(ValueError):
            names[point] = json.loads(quoted)
    sections, collector = _sections(data), Collector()
    several = len({heading[1] for heading in sections if heading[0] == "Motion Trackers"}) > 1
    for heading, keys in sections.items():
        *owner, last = heading
        if last == "Feature Center" and owner:
            name = " ".join(owner[1:]) if several else names.get(owner[-1], owner[-1])
        elif last in ("Attach Point", "Anchor Point", "Confidence") or (
            owner and owner[0] == "Motion Trackers"
        ):
            if last != "Attach Point" or not owner or (*owner, "Feature Center") in sections:
                continue
            name = " ".join(owner[1:]) if several else owner[-1]
        else:
            name = " ".join(heading[1:]) or last
        percent = sections.get((*owner, "Confidence"), {})
        confidence = np.array([percent.get(frame, [100 * MOST_SURE])[0] / 100 for frame in keys]).clip(0, 1)
        xy = np.array(list(keys.values())) - 0.5
        collector.add(np.array(list(keys), int) + 1, [name], xy, confidence > 0, confidence.round(9))
    return collector.tracks()


def _sections(data: str) -> dict[tuple[str, ...], _Keys]:
    """Return the keys of the properties that are points or confidences, by the cells of their headings."""
    sections: dict[tuple[str, ...], _Keys] = {}
    heading: tuple[str, ...] = ()
    width = 0
    for line, text in enumerate(data.split("\n"), 1):
        cells = [cell.strip() for cell in text.rstrip().split("\t")]
        if cells[0]:
            heading, width = tuple(cells), 0
        elif cells[1:2] == ["Frame"] and heading:
            width = 2 if cells[2:4] == ["X pixels", "Y pixels"] else int(heading[-1] == "Confidence")
        elif width and len(cells) > 1 and cells[1]:  # a property without keys has no frame
            values = [number(cell, line, "a value") for cell in cells[2 : 2 + width] if cell]
            if len(values) < width:
                raise InputError(f"line {line}: a value is missing")
            frame = cells[1] if cells[1].isdecimal() and len(cells[1]) < 8 else None
            key = int(frame or whole_numbers([cells[1]], [line], "the frame", 0)[0])
            sections.setdefault(heading, {})[key] = values
    return {
        heading: keys for heading, keys in sections.items() if len(heading) > 1 or heading == ("Position",)
    }
