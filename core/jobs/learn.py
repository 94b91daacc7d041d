"""Learn a placer from marked stills, clips and other placers."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import eigenpoints
from ..eigenpoints.batches import for_each
from ..eigenpoints.examples import MAX_EXAMPLES, TRACKED_FRAMES, Example
from ..errors import InputError, about
from ..files.output import check_outputs
from ..files.point_files import point_file_beside, read_points
from ..footage import Source, open_footage
from ..footage.opening import pictures_in
from ..footage.pictures import SUFFIXES
from ..progress import Progress, silent
from . import Report
from .describe import summary


@dataclass(frozen=True)
class _Marked:
    """Footage and the file that holds its points."""

    footage: Source
    points: Path


def learn(
    inputs: Sequence[Source],
    output: str,
    *,
    points: Sequence[str] = (),
    method: str = "cascade",
    tracked: int = TRACKED_FRAMES,
    without: Sequence[str] = (),
    label: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Each input is a still, a folder of stills, a clip, or a placer whose examples are taken over.

    `points` go with the clips, or with all the footage, in order; other footage has a same-named file.
    `without` are examples to leave out, as reports call them. `label` replaces the footage's name.
    """
    if tracked < 0:
        raise InputError(f"The number of tracked frames cannot be {tracked}")
    placers = [str(source) for source in inputs if _suffix(source) == ".npz"]
    marked, unmarked = _with_points([source for source in inputs if _suffix(source) != ".npz"], points)
    if len(marked) > MAX_EXAMPLES:
        raise InputError(f"{inputs[0]}: {len(marked)} pictures are past the limit of {MAX_EXAMPLES}")
    check_outputs([output], [*placers, *(item.points for item in marked)])
    read = partial(_read, output=output, label=label, tracked=tracked)
    if len(marked) > 1 and all(_is_still(item.footage) for item in marked):
        found = for_each(read, marked, "Reading examples", progress)
    else:
        found = [read(item, progress=progress) for item in marked]
    examples = [example for some in found for example in some]
    renewed = {example.source for example in examples}
    kept = [e for path in placers for e in eigenpoints.load_placer(path).examples if e.source not in renewed]
    placer = eigenpoints.learn(_without(kept + examples, without), method=method, progress=progress)
    eigenpoints.save_placer(output, placer)
    report = summary(placer)
    report["message"] = f"Learned {report['message']}"
    if unmarked:
        report["message"] += f"; skipped {len(unmarked)} with no point file, such as {unmarked[0].name}"
    return report


def _suffix(source: Source) -> str:
    return "" if isinstance(source, dict) else Path(source).suffix.lower()


def _is_still(source: Source) -> bool:
    return _suffix(source) in SUFFIXES and "#" not in Path(str(source)).name


def _with_points(sources: list[Source], points: Sequence[str]) -> tuple[list[_Marked], list[Path]]:
    """Return the footage with its point files, and the pictures in folders that have none."""
    takers = [s for s in sources if len(points) == len(sources) or not _is_still(s)] if points else []
    if len(takers) != len(points):
        raise InputError(
            f"{points[0]}: give one point table for each clip, not {len(points)} for {len(takers)}"
        )
    marked, unmarked = [_Marked(source, Path(table)) for source, table in zip(takers, points)], []
    for path in (Path(str(source)) for source in sources if source not in takers):
        pictures = pictures_in(path) if path.is_dir() else [path]
        beside = {picture: point_file_beside(picture) for picture in pictures}
        if not any(beside.values()):
            if not path.exists() and "#" not in path.name:
                raise InputError(f"{path}: no such file")
            raise InputError(
                f"{path}: no points found; put a .pts, .asf, .tem or .csv file of the same name "
                "beside each picture, or give --points"
            )
        marked += [_Marked(picture, table) for picture, table in beside.items() if table]
        unmarked += [picture for picture, table in beside.items() if not table]
    return marked, unmarked


def _read(
    item: _Marked, output: str, label: str | None, tracked: int, progress: Progress = silent
) -> list[Example]:
    footage = open_footage(item.footage)
    check_outputs([output], footage.files)
    tracks = read_points(item.points, footage)
    with nullcontext() if label else about(item.points):
        return eigenpoints.examples_from(footage, tracks, source=label, tracked=tracked, progress=progress)


def _without(examples: list[Example], labels: Sequence[str]) -> list[Example]:
    if unknown := set(labels).difference(*((example.label, example.source) for example in examples)):
        raise InputError(f"There is no example called {min(unknown)!r}")
    return [example for example in examples if not {example.label, example.source} & set(labels)]
