"""Placer files: each field of each part is one plain array, named by its path, such as "stages.0.cells"."""

from dataclasses import fields, is_dataclass
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from ..files.arrays import load_arrays, save_arrays
from ..files.output import StrPath
from ..geometry.pyramid import Pyramid
from .cascade import settle
from .examples import Example
from .features import FeatureSet
from .finder import Finder
from .fitting import LEVELS, PatchModel
from .placer import Placer
from .stages import Stage

KIND, VERSION = "placer", 1
_EXAMPLE_COLUMNS = ("source", "frame", "xy", "zoom", "diagonal")


def save_placer(path: StrPath, placer: Placer) -> None:
    arrays: dict[str, Any] = {"names": placer.names}
    for name in ("method", "mirrored", "finder", "model", "stages", "paper", "chance"):
        arrays |= _flattened(name, getattr(placer, name))
    for name in _EXAMPLE_COLUMNS:
        arrays[f"examples.{name}"] = [getattr(example, name) for example in placer.examples]
    arrays["examples.shape"] = [example.grey.shape for example in placer.examples]
    arrays["examples.grey"] = np.concatenate([example.grey.ravel() for example in placer.examples])
    save_arrays(path, KIND, VERSION, arrays)


def load_placer(path: StrPath) -> Placer:
    return load_arrays(path, KIND, VERSION, _placer)


def _flattened(name: str, value: Any) -> dict[str, Any]:
    if is_dataclass(value):
        parts = [(field.name, getattr(value, field.name)) for field in fields(value)]
    elif isinstance(value, tuple):
        parts = [("count", len(value)), *((str(i), item) for i, item in enumerate(value))]
    else:
        return {} if value is None else {name: value}
    return {key: array for part, item in parts for key, array in _flattened(f"{name}.{part}", item).items()}


def _rebuilt(arrays: dict[str, np.ndarray], name: str, kind: Any) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{part: _rebuilt(arrays, f"{name}.{part}", hint) for part, hint in hints.items()})
    if get_origin(kind) is tuple:
        count = int(arrays[f"{name}.count"])
        return tuple(_rebuilt(arrays, f"{name}.{i}", get_args(kind)[0]) for i in range(count))
    if not np.isfinite(arrays[name]).all():
        raise ValueError(f"{name} is not finite")
    return arrays[name] if kind is np.ndarray else kind(arrays[name].item())


def _placer(arrays: dict[str, np.ndarray]) -> Placer:
    method = str(arrays["method"])
    placer = Placer(
        method,
        _examples(arrays),
        bool(arrays["mirrored"]),
        _rebuilt(arrays, "finder", Finder),
        _rebuilt(arrays, "model", PatchModel),
        _rebuilt(arrays, "stages", tuple[Stage, ...]),
        None if method == "cascade" else _rebuilt(arrays, "paper", FeatureSet),
        _rebuilt(arrays, "chance", np.ndarray),
    )
    # A trial is the shortest proof that the arrays fit together.
    trial = settle(placer, Pyramid(np.zeros((64, 64), np.uint8)), placer.model.mean * 16 + 32)
    if len(trial.xy) < len(placer.names) or not placer.chance.shape == (len(placer.model.levels),) == (
        len(LEVELS),
    ):
        raise ValueError("more names than points, or a level missing")
    return placer


def _examples(arrays: dict[str, np.ndarray]) -> tuple[Example, ...]:
    names, shapes = tuple(map(str, arrays["names"])), arrays["examples.shape"]
    pictures = np.split(arrays["examples.grey"], np.cumsum(shapes.prod(axis=1))[:-1])
    columns = (arrays[f"examples.{name}"] for name in _EXAMPLE_COLUMNS)
    return tuple(
        Example(str(source), int(frame), names, xy, grey.reshape(shape), float(zoom), float(diagonal))
        for grey, shape, source, frame, xy, zoom, diagonal in zip(pictures, shapes, *columns, strict=True)
    )
