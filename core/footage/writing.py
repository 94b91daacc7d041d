"""Writing frames as a movie or a sequence, whole or not at all."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import av
import numpy as np

from ..errors import InputError
from ..files.output import StrPath, staged, whole_file
from ..pipeline import prefetch, thread_count
from .encoders import encode_movie, encode_picture

DEFAULT_FPS = 24.0
MOVIE_SUFFIXES = (".mp4", ".mkv", ".mov")
PICTURE_SUFFIXES = (".png", ".exr", ".jpg", ".jpeg", ".tif", ".tiff")
WAITING_BYTES = 90 << 20
"""Pictures that may be encoded while the next is made: 15 at 1080p and 8 bits, and none at 4K in float."""


def output_files(output: StrPath, numbers: Iterable[int]) -> list[Path]:
    """Return the files that `write_frames` makes for these frames; refuse a name that it cannot write."""
    path = Path(output)
    if path.suffix.lower() in MOVIE_SUFFIXES:
        return [path]
    if path.suffix.lower() in PICTURE_SUFFIXES and (match := re.fullmatch(r"(.*?)(#+)([^#]*)", path.name)):
        return [path.with_name(f"{match[1]}{n:0{len(match[2])}d}{match[3]}") for n in numbers]
    raise InputError(
        f"{path}: give a movie ({', '.join(MOVIE_SUFFIXES)}) or a pattern such as frames/####.png or .exr"
    )


def check_fps(fps: float | None) -> None:
    if fps is not None and not 0.01 <= fps <= 1000:
        raise InputError(f"The frame rate must be from 0.01 to 1000, not {fps}")


def write_frames(
    output: StrPath, frames: Iterable[np.ndarray], *, fps: float | None = None, first: int = 1
) -> None:
    """Write `Frame.native` pictures, numbered from `first`. Computing them overlaps with encoding."""
    path = Path(output)
    if path.suffix.lower() not in MOVIE_SUFFIXES:
        with picture_writer(path.parent) as write:
            for number, pixels in enumerate(frames, first):
                write(output_files(path, [number])[0].name, pixels)
        return
    with whole_file(path) as scratch, closing(prefetch(frames, 1)) as ahead:
        try:
            encode_movie(scratch, ahead, fps or DEFAULT_FPS)
        except av.FFmpegError as error:
            raise InputError(f"{path}: the movie cannot be written ({error.strerror})") from None


@contextmanager
def picture_writer(folder: StrPath) -> Iterator[Callable[[str, np.ndarray], None]]:
    """Yield a function of a file name and a picture, which other threads encode.

    The files appear in `folder` together, if the block ends without an error.
    """
    waiting: deque[Future[None]] = deque()
    threads = thread_count()
    with staged(folder) as scratch, ThreadPoolExecutor(threads) as pool:

        def save(name: str, pixels: np.ndarray) -> None:
            try:
                (scratch / name).write_bytes(encode_picture(pixels, Path(name).suffix))
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(Path(folder, name))) from error

        def write(name: str, pixels: np.ndarray) -> None:
            waiting.append(pool.submit(save, name, pixels))
            while len(waiting) > min(WAITING_BYTES // pixels.nbytes, threads + 1):
                waiting.popleft().result()

        yield write
        for saved in waiting:
            saved.result()
