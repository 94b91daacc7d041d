"""What point files need to know about the footage that their points lie on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from ..errors import InputError
from ..points import Tracks
from .numbering import series_numbers

if TYPE_CHECKING:
    from ..footage import Footage


@dataclass(frozen=True)
class Plate:
    """Any of this may be unknown; a format that cannot do without says so."""

    size: tuple[int, int] | None = None
    fps: float | None = None
    """Known for a movie."""
    pictures: Mapping[int, Path] = field(default_factory=dict)
    """The file of each frame, for a sequence or a still."""
    first_frame: int | None = None
    """The number that Nuke and the names of files give to frame 1, if not the usual one."""

    @classmethod
    def of(cls, footage: "Plate | Footage | tuple[int, int] | None") -> "Plate":
        if isinstance(footage, Plate):
            return footage
        if footage is None or isinstance(footage, Sequence):
            return cls(footage)
        return cls(footage.size, footage.fps, {} if footage.fps else dict(zip(footage.frames, footage.files)))

    @property
    def start(self) -> int:
        """The number of frame 1 in Nuke: that of a sequence's first file, else 1."""
        if self.first_frame is not None:
            return self.first_frame
        numbers = series_numbers([path.name for path in self.pictures.values()])
        starts = {number - frame + 1 for frame, number in zip(self.pictures, numbers or ())}
        return starts.pop() if len(self.pictures) > 1 and len(starts) == 1 else 1

    def size_on(self, frame: int) -> tuple[int, int]:
        """Return the width and height of a frame."""
        if self.size:
            return self.size
        if (picture := self.pictures.get(frame)) and picture.is_file():
            from ..footage import open_footage

            return open_footage(picture).size
        raise InputError("this format needs the size of the picture; give --footage or --size")

    def frames_of(self, names: Sequence[str], first: int | None = None) -> list[int | None]:
        """Return the frames of the pictures that a file names; None for those of other footage.

        Pictures are found by name, or else by their numbers, where frame 1 has the number `first`.
        """
        stems = [PureWindowsPath(name).stem for name in names]
        known = {path.stem: frame for frame, path in self.pictures.items()}
        if not known.keys().isdisjoint(stems):
            if len({name for name, stem in zip(names, stems) if stem in known}) > len(known.keys() & stems):
                raise InputError("it names pictures of one name in several folders; give one folder's points")
            return [known.get(stem) for stem in stems]
        distinct = list(dict.fromkeys(names))
        if (numbers := series_numbers(distinct)) and (len(distinct) > 1 or first is not None):
            if first is None:
                first = self.start if self.pictures or self.first_frame is not None else min(1, *numbers)
            if min(numbers) < first:
                raise InputError(f"picture {min(numbers)} comes before the first frame, number {first}")
            frames = dict(zip(distinct, (number - first + 1 for number in numbers)))
        elif len(distinct) > 1 and self.size and (self.fps or self.pictures):
            raise InputError(f"its pictures, such as {names[0]}, are not frames of the footage")
        else:
            frames = {name: frame for frame, name in enumerate(distinct, 1)}
        return [frames[name] for name in names]


@dataclass(frozen=True)
class Pictured(Tracks):
    """Tracks from a file that says which picture each frame is."""

    pictures: Mapping[int, Path] = field(default_factory=dict)


def picture_beside(path: Path) -> Path | None:
    """Return the picture that has the same name as a point file, if there is one."""
    from ..footage.pictures import SUFFIXES

    return file_beside(path, sorted(SUFFIXES))


def file_beside(path: Path, suffixes: Sequence[str]) -> Path | None:
    """Return the first file that has the same name and one of these suffixes, in lower or upper case."""
    names = (path.with_suffix(variant) for suffix in suffixes for variant in (suffix, suffix.upper()))
    return next(filter(Path.is_file, names), None)
