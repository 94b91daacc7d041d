"""DeepLabCut's CSV: a row for each frame, counted from 0, and x and y columns for each body part.

Its labels name a picture on each row. Its analysis of a video numbers the rows and adds a likelihood.
"""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..points import MOST_SURE, Tracks
from .cells import Row, cell_text, is_blank, open_rows, split_header, text_cell, whole_numbers
from .collecting import MAX_MARKERS, Collector, file_values
from .output import StrPath
from .plate import Pictured, Plate

CUTOFF = 0.6
"""The likelihood below which a point is hidden: DeepLabCut's default `pcutoff`."""
SCORER = "Eigenrig"

_LEVELS = ("scorer", "individuals", "bodyparts", "coords")
_NOT_A_NUMBER = ("nan", "na", "#n/a")


def is_deeplabcut(text: str) -> bool:
    return any(split_header(line, _is_header) for line in text.split("\n")[:20])


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 2 and cells[0] == "scorer" and "frame" not in cells


def read_deeplabcut(path: StrPath, plate: Plate) -> Tracks:
    collector, pictures = Collector(), {}
    with open_rows(path, _is_header, "DeepLabCut's scorer, bodyparts and coords") as (everything, numbers):
        rows = (row for row in everything if not is_blank(row[1]))
        index, width, parts = _header(rows)
        data = [(line, _padded(cells, width, line)) for line, cells in rows if not is_blank(cells[index:])]
        if not data:
            raise InputError("the file holds no points")
        lines, cells_by_row = zip(*data)
        labels = ["/".join(cell_text(cell) for cell in cells[:index]) for cells in cells_by_row]
        if any(character.isalpha() for character in labels[0]):
            found = plate.frames_of(labels, first=0)
            pictures = {n: Path(path).parent / _base(label) for n, label in zip(found, labels) if n}
            frames = np.array([number or 0 for number in found])
        else:
            frames = whole_numbers(labels, lines, "the frame", 0) + 1
        columns = list(zip(*cells_by_row))
        for name, where in parts.items():
            values = {
                coord: numbers.read(_blanked(columns[column]), lines, f"{coord} of {name}")
                for coord, column in where.items()
            }
            xy = np.column_stack([values["x"], values["y"]])
            if (half := np.isnan(xy).sum(axis=1) == 1).any():
                raise InputError(f"line {lines[half.argmax()]}: {name} needs both x and y, or neither")
            xy[frames == 0] = np.nan
            sure = np.nan_to_num(values["likelihood"]).clip(0, MOST_SURE) if "likelihood" in where else 1.0
            collector.add(frames, [name], xy, sure >= CUTOFF, sure, lines)
    return Pictured(**vars(collector.tracks()), pictures=pictures)


def _header(rows: Iterator[Row]) -> tuple[int, int, dict[str, dict[str, int]]]:
    """Return how many columns name a row, how many there are, and each point's columns by coordinate."""
    levels: dict[str, list[str]] = {}
    for _, cells in takewhile(lambda row: row[1][0].strip().lower() in _LEVELS, rows):
        levels[cells[0].strip().lower()] = [cell_text(cell) for cell in cells]
        if "coords" in levels:
            break
    if not {"bodyparts", "coords"} <= levels.keys():
        raise InputError("DeepLabCut's CSV needs the rows bodyparts and coords below scorer")
    animals = levels.get("individuals", [])
    several = len(set(animals[1:]) - {"", "single"}) > 1
    parts: dict[str, dict[str, int]] = {}
    for column, (name, coord) in enumerate(zip(levels["bodyparts"], map(str.lower, levels["coords"]))):
        if name and coord in ("x", "y", "likelihood"):
            animal = animals[column] if several and column < len(animals) else "single"
            name = name if animal == "single" else f"{animal}.{name}"
            if parts.setdefault(name, {}).setdefault(coord, column) != column:
                raise InputError(f"two columns hold {coord} of {name}; remove one")
    if (lacking := [name for name, where in parts.items() if not {"x", "y"} <= where.keys()]) or not parts:
        raise InputError(
            f"{repr(lacking[0]) if lacking else 'a body part'} needs a column for x and one for y"
        )
    return min(min(where.values()) for where in parts.values()), len(levels["coords"]), parts


def _padded(cells: list[str], width: int, line: int) -> list[str]:
    if not is_blank(cells[width:]):
        raise InputError(f"line {line}: more cells than the header has; put quotes round decimal commas")
    return cells if len(cells) == width else [*cells, *[""] * width][:width]


def _blanked(cells: tuple[str, ...]) -> list[str]:
    return ["" if cell.strip().lower() in _NOT_A_NUMBER else cell for cell in cells]


def _base(label: str) -> str:
    return label.replace("\\", "/").rpartition("/")[2]


def analysis_text(tracks: Tracks, plate: Plate) -> Iterator[str]:
    """Yield a row for every frame from the first, since DeepLabCut finds a frame by counting rows."""
    if int(tracks.frames[-1]) * len(tracks.names) > MAX_MARKERS:
        raise InputError(
            f"a row for each of {tracks.frames[-1]:,} frames is past the limit of {MAX_MARKERS:,} markers"
        )
    xy, confidence = file_values(tracks)
    likelihood = np.where(tracks.visible, np.maximum(confidence, CUTOFF), np.where(tracks.present, 0, np.nan))
    values = dict(zip(tracks.frames.tolist(), np.dstack([xy, likelihood])))
    absent = np.full((len(tracks.names), 3), np.nan)
    yield from _header_text(tracks, ("x", "y", "likelihood"))
    for frame in range(1, tracks.frames[-1] + 1):
        yield _row_text(str(frame - 1), values.get(frame, absent))


def labels_text(tracks: Tracks, plate: Plate, folder: Path) -> Iterator[str]:
    """Yield the visible points, for pictures that lie in the project's `labeled-data/<folder>`."""
    xy = np.where(tracks.visible[..., None], file_values(tracks)[0], np.nan)
    yield from _header_text(tracks, ("x", "y"))
    for frame, values in zip(tracks.frames.tolist(), xy):
        name = plate.pictures[frame].name if frame in plate.pictures else f"img{frame - 1:04d}.png"
        yield _row_text(text_cell(f"labeled-data/{folder.absolute().name}/{name}"), values)


def _header_text(tracks: Tracks, coords: tuple[str, ...]) -> Iterator[str]:
    yield ",".join(["scorer", *[SCORER] * (len(coords) * len(tracks.names))]) + "\n"
    yield ",".join(["bodyparts", *(text_cell(name) for name in tracks.names for _ in coords)]) + "\n"
    yield ",".join(["coords", *coords * len(tracks.names)]) + "\n"


def _row_text(label: str, values: np.ndarray) -> str:
    return f"{label},{','.join(map(str, values.ravel().tolist())).replace('nan', '')}\n"
