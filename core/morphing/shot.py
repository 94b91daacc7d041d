"""A whole morph: a chain of stills or clips, streamed a frame at a time."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ..errors import InputError
from ..footage.base import check_size
from ..footage.colour import common_format
from ..footage.writing import DEFAULT_FPS, check_fps
from ..progress import Progress, silent
from .blending import FILTERS, Picture, blend
from .correspondence import Correspondence, correspond, interpolate
from .framing import FITS, Framing
from .maps import Warp
from .moving import moving_match
from .regions import Region, region_weights, uncovered
from .sources import Layer, SharedPoints, Source
from .timing import Curve, Timing
from .triangulated import Triangulated

Mesh = Correspondence | Triangulated
WARPS = ("smooth", "triangles")
STILL_FRAMES = 24
"""Frames from one still to the next, unless a count is given."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that decides a morph's frames, apart from its sources."""

    count: int | None = None
    """Frames in all. By default, a step lasts as long as the shortest clip."""
    size: tuple[int, int] | None = None
    """By default, the first source's."""
    fit: str = "fill"
    """How a source of another aspect is framed: see `Framing.of`."""
    fps: float | None = None
    """By default, the first movie's."""
    retime: bool = False
    """Whether each clip is stretched to end with its part of the morph, or plays at its own speed."""
    shape: Curve = "linear"
    dissolve: Curve = "linear"
    regions: Sequence[Region] = ()
    warp: str = "smooth"
    refine: bool = True
    """Whether the smooth warp also aligns what lies between the points."""
    filter: str = "linear"

    def __post_init__(self) -> None:
        for value, known in ((self.fit, FITS), (self.warp, WARPS), (self.filter, FILTERS)):
            if value not in known:
                raise InputError(f"{value!r} is not one of {', '.join(known)}")
        check_fps(self.fps)
        if self.size is not None:
            check_size("The size", self.size)
            if min(self.size) < 1:
                raise InputError("The size must be at least 1x1")


@dataclass(frozen=True)
class Step:
    """The two sources on one frame, and the mesh between them."""

    frame: int
    pair: int
    """The index of the first of them."""
    a: Picture
    b: Picture
    mesh: Mesh
    regions: list[np.ndarray]
    """For each region, its share of each vertex."""


class Shot:
    """Any frames of a morph, each the same whichever others are asked for."""

    def __init__(self, sources: Sequence[Source], settings: Settings | None = None) -> None:
        if len(sources) < 2:
            raise InputError("A morph needs at least two pictures or clips")
        self.settings = settings = settings or Settings()
        self.size = settings.size or sources[0].footage.size
        self.fps = settings.fps or next((s.footage.fps for s in sources if s.footage.fps), DEFAULT_FPS)
        self.count = self._natural_count(sources) if settings.count is None else settings.count
        self.timing = Timing.of(self.count, len(sources), settings.shape)
        self._shapes = self._curves(settings.shape, [region.shape for region in settings.regions])
        self._dissolves = self._curves(settings.dissolve, [region.dissolve for region in settings.regions])
        dtype, channels = common_format(map(Source.first, sources))
        self.layers = [
            Layer(
                source,
                Framing.of(source.footage.size, self.size, settings.fit),
                self._shown(source, i),
                dtype,
                channels,
            )
            for i, source in enumerate(sources)
        ]

    def frames(self, numbers: Sequence[int] | None = None) -> Iterator[np.ndarray]:
        """Yield the `Frame.native` pixels of these increasing frames, or of all."""
        return (self.pixels(step, self.warp(step)) for step in self.steps(numbers))

    def checked(self, numbers: Sequence[int] | None) -> Sequence[int]:
        """Return these increasing frames, or all for None; refuse frames that the shot does not have."""
        if numbers is None:
            return range(1, self.count + 1)
        if not (len(numbers) and numbers[0] >= 1 and numbers[-1] <= self.count):
            raise InputError(f"Choose frames from 1 to {self.count}: the morph has no others")
        return numbers

    def steps(self, numbers: Sequence[int] | None = None, progress: Progress = silent) -> Generator[Step]:
        for pair, run in groupby(self.checked(numbers), lambda number: int(self.timing.pair[number - 1])):
            yield from self.steps_of(pair, list(run), progress)

    def steps_of(self, pair: int, numbers: Sequence[int], progress: Progress = silent) -> Iterator[Step]:
        """Yield the steps between source `pair` and the next on these increasing frames."""
        points = self.points(pair)
        if points.moves and self.settings.warp == "smooth" and self.settings.refine:
            moments: Generator[tuple[Picture, Picture, Mesh]] = moving_match(points, numbers, progress)
        else:
            moments = self._moments(points, numbers)
        with closing(moments):
            for number in numbers:
                a, b, mesh = next(moments)
                if number == numbers[0] or points.moves:
                    regions = self._region_shares(points.a, number, mesh)
                yield Step(number, pair, a, b, mesh, regions)
                del a, b  # before the next two are read

    def _moments(
        self, points: SharedPoints, numbers: Sequence[int]
    ) -> Generator[tuple[Picture, Picture, Mesh]]:
        """Yield the pictures and their mesh on each frame, where frames owe nothing to each other."""
        firsts, seconds = points.a.pictures(numbers), points.b.pictures(numbers)
        for number in numbers:
            a, b = next(firsts), next(seconds)
            if number == numbers[0] or points.moves:
                mesh = self._mesh(points, number, a, b)
            yield a, b, mesh
            del a, b

    def points(self, pair: int) -> SharedPoints:
        return SharedPoints(self.layers[pair], self.layers[pair + 1])

    def warp(self, step: Step) -> Warp:
        return step.mesh.warp(_by_region(self._shapes, step), _by_region(self._dissolves, step))

    def pixels(self, step: Step, warp: Warp) -> np.ndarray:
        shares = np.r_[self._shapes[:, step.frame - 1], self._dissolves[:, step.frame - 1]]
        for end, picture in enumerate((step.a, step.b)):
            if (shares == end).all():
                return picture.pixels
        return blend(step.a, step.b, warp, filter=self.settings.filter)

    def _natural_count(self, sources: Sequence[Source]) -> int:
        lengths = [source.length / self._speed(source) for source in sources if source.length > 1]
        return (len(sources) - 1) * (max(round(min(lengths, default=STILL_FRAMES)), 2) - 1) + 1

    def _speed(self, source: Source) -> float:
        return (source.footage.fps or self.fps) / self.fps

    def _shown(self, source: Source, index: int) -> np.ndarray:
        """Return a source's frame on each frame of the shot. It starts to play when it starts to show."""
        first, last = self.timing.stops[np.clip([index - 1, index + 1], 0, len(self.timing.stops) - 1)]
        elapsed = np.arange(1, self.count + 1) - first
        if self.settings.retime:
            return source.frames_after(np.rint(elapsed * (source.length - 1) / (last - first)))
        return source.frames_after(elapsed * self._speed(source))

    def _curves(self, whole: Curve, regions: list[Curve | None]) -> np.ndarray:
        return np.array(
            [self.timing.shares(whole if curve is None else curve) for curve in (whole, *regions)]
        )

    def _mesh(self, points: SharedPoints, frame: int, a: Picture, b: Picture) -> Mesh:
        if self.settings.warp == "triangles":
            return self._triangles(points, frame)
        pairs = points.on(frame)
        return correspond(a.rgb, b.rgb, pairs) if self.settings.refine else interpolate(self.size, pairs)

    def _triangles(self, points: SharedPoints, frame: int) -> Triangulated:
        # The same triangles serve every frame: were they to change, the picture would jump.
        middle = (self.count + 1) // 2
        there = np.isfinite(points.all_on(middle).middle).all(axis=1)
        faces = Triangulated.through(self.size, points.all_on(middle).take(there)).faces
        if not np.isfinite((pairs := points.all_on(frame).take(there)).middle).all():
            raise InputError(
                f"{points}: triangles need each point on every frame, and frame {frame} lacks some"
            )
        return Triangulated.through(self.size, pairs, faces)

    def _region_shares(self, layer: Layer, frame: int, mesh: Mesh) -> list[np.ndarray]:
        weights = []
        for region in self.settings.regions:
            if isinstance(region.area, np.ndarray):
                area = self.layers[0].framing.apply(region.area * np.uint8(255)) > 127
            else:
                known = layer.source.points.names if layer.source.points else ()
                if not (names := [name for name in region.area if name in known]):
                    raise InputError(
                        f"{layer.source.footage.name} has none of a region's points: {', '.join(region.area)}"
                    )
                area = layer.places(names, frame)
                area = area[np.isfinite(area).all(axis=1)]
            weights.append(region_weights(area, self.size, region.feather, mesh.middle - mesh.half))
        return uncovered(weights)


def _by_region(curves: np.ndarray, step: Step) -> float | np.ndarray:
    """Return a share for all vertices or, if regions differ on this frame, one for each."""
    whole, *parts = curves[:, step.frame - 1].tolist()
    return whole + sum((part - whole) * share for part, share in zip(parts, step.regions) if part != whole)
