"""Outputs appear whole or not at all, and never replace an input."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError

StrPath = str | os.PathLike[str]

SCRATCH_PREFIX = ".eigenrig-"

journal: Path | None = None
"""A file that lists every scratch folder, so that another process can tidy up after this one is killed."""


@contextmanager
def staged(folder: StrPath) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` if the block ends without an error."""
    folder = Path(folder)
    created = [parent for parent in (folder, *folder.parents) if not parent.exists()]
    scratch = folder / f"{SCRATCH_PREFIX}{os.urandom(6).hex()}"
    if journal:
        with journal.open("a", encoding="utf-8") as file:
            print(json.dumps([str(path.absolute()) for path in (scratch, *created)]), file=file)
    try:
        scratch.mkdir(parents=True)
        yield scratch
        try:
            _move_all(scratch, folder)
        except KeyboardInterrupt:
            _move_all(scratch, folder)  # some are in place already, so the rest must follow
            raise
        scratch.rmdir()
    except BaseException as error:
        _remove(scratch, created)
        if isinstance(error, OSError) and error.errno:
            # Name what the user asked for, not the scratch folder.
            parts = Path(error.filename or folder).parts
            meant = Path(*(part for part in parts if part != scratch.name))
            raise OSError(error.errno, error.strerror, str(meant)) from error
        raise


def _move_all(scratch: Path, folder: Path) -> None:
    for file in sorted(scratch.iterdir()):
        file.replace(folder / file.name)


def _remove(scratch: Path, created: Iterable[Path]) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    for parent in created:
        with suppress(OSError):
            parent.rmdir()


def remove_unfinished(listed: Path) -> None:
    """Remove the scratch folders that a `journal` lists, and the empty folders that were made for them."""
    with suppress(OSError, ValueError):  # no journal, or a last line that was cut off
        for line in listed.read_text("utf-8").splitlines():
            scratch, *created = map(Path, json.loads(line))
            if scratch.name.startswith(SCRATCH_PREFIX) and scratch.exists():
                _remove(scratch, created)


@contextmanager
def whole_file(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block ends without an error."""
    path = Path(path)
    with staged(path.parent) as scratch:
        try:
            yield scratch / path.name
        except OSError as error:
            if error.filename is None and error.errno:
                raise OSError(error.errno, error.strerror, str(path)) from error
            raise


def is_folder(output: StrPath) -> bool:
    """Return whether an output names a folder: one that is there, or any name that ends in a slash."""
    return os.fspath(output).endswith(("/", "\\")) or Path(output).is_dir()


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None]) -> None:
    """Refuse, before any work, output files that cannot be written or would replace something in use."""
    taken = {_identity(Path(path)) for path in inputs if path is not None}
    writable: set[Path] = set()
    spellings: dict[str, Path] = {}
    for given in (path for path in outputs if path is not None):
        path = Path(given)
        if (identity := _identity(path)) in taken:
            raise InputError(f"{path}: this job already uses that file; choose another output")
        if (other := spellings.setdefault(str(path.absolute()).casefold(), path)) is not path:
            raise InputError(f"{path} and {other} would be one file on Windows and macOS; rename one")
        if is_folder(given) or (path.exists() and not path.is_file()):
            raise InputError(f"{given}: that is a folder or a device; give a file name")
        if path.parent not in writable:
            # On Windows, even the drive may be missing.
            nearest = next(filter(Path.exists, path.absolute().parents), Path(path.anchor))
            if not nearest.is_dir() or not os.access(nearest, os.W_OK):
                raise InputError(f"{path}: cannot write in {nearest}; choose another output")
            writable.add(path.parent)
        taken.add(identity)


def _identity(path: Path) -> object:
    """Return what is the same for all names of one file: links, and other letter case on most desktops."""
    real = Path(os.path.realpath(path))
    with suppress(OSError):
        if (status := real.stat()).st_ino:
            return status.st_dev, status.st_ino
    return real
