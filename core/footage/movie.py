"""Movie files, streamed through PyAV with Blender's frame numbering.

Blender picks frames by time, not by count: frame k + 1 is the last picture whose time is at most
k / fps after the start of the stream.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.stream import Disposition
from av.video.reformatter import Colorspace

from ..errors import InputError
from .base import Footage, Frame, check_size
from .decoders import convert, native_pixels

LONG_GROUP = 280
"""Frames from one key frame to the next, at most as a rule; taken for a file that does not list them."""
SEEK_COST = 10
"""Frames that can be decoded in the time that starting again at a key frame takes."""
MISSING_END = 1.0
"""Seconds by which a file may end before its stated length without counting as cut short."""
MAX_FRAMES = 1_048_574
"""The last frame of Blender's timeline: twelve hours at 24 frames a second."""
LARGE_PIXELS, LARGE_THREADS = 4_000_000, 4
"""Each thread of a decoder holds pictures, so for large ones their number does not grow with the cores."""

_LUMA_FIRST = frozenset({"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "nv12", "gray"})
_UNTAGGED = 2
# Before version 19, PyAV refuses a movie whose tags are not UTF-8 unless it is given this option.
_ANY_METADATA: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class MovieFrame(Frame):
    def __init__(self, number: int, decoded: av.VideoFrame, turns: int) -> None:
        self.number = number
        self._decoded = decoded
        self._turns = turns

    def native(self) -> np.ndarray:
        return self._upright(native_pixels(self._decoded))

    def grey(self) -> np.ndarray:
        decoded = self._decoded
        if any(component.is_alpha for component in decoded.format.components):
            return Frame(self.number, self.native()).grey()
        if decoded.format.name not in _LUMA_FIRST:
            decoded = convert(decoded, "gray")
        luma = decoded.planes[0]
        return self._upright(np.frombuffer(luma, np.uint8).reshape(luma.height, -1)[:, : luma.width])  # type: ignore[call-overload]

    def _upright(self, pixels: np.ndarray) -> np.ndarray:
        return cv2.rotate(pixels, _TURNS[self._turns]) if self._turns else pixels


class Movie(Footage):
    fps: float

    def __init__(self, path: Path) -> None:
        self.name, self.files = str(path), [path]
        with self._open() as (container, stream):
            if stream.codec_context is None:
                raise InputError(f"{path}: its video codec cannot be read; convert it to H.264 or ProRes")
            check_size(path, (stream.codec_context.width, stream.codec_context.height))
            first = next(container.decode(stream), None)
            if first is None or not stream.guessed_rate:
                raise InputError(f"{path}: the movie has no frames")
            self.fps = float(stream.guessed_rate)
            self._tick = float(stream.time_base or 0)
            self._start = (stream.start_time or 0) * self._tick
            # Times are rounded to ticks, which in Matroska are whole milliseconds.
            self._slack = 5.1e-4 if "matroska" in container.format.name else 1e-5
            self._turns = round(first.rotation / 90) % 4
            self._stored_size = (first.width, first.height)
            self.size = self._stored_size[::-1] if self._turns % 2 else self._stored_size
            check_size(path, self.size)
            self.frames = range(1, max(1, int(self._seconds(container, stream) * self.fps + 0.5)) + 1)
            if self.frames.stop - 1 > MAX_FRAMES:
                raise InputError(f"{path}: past the limit of {MAX_FRAMES:,} frames; cut out the shot")
            self._check_whole(stream)
            # MP4 and QuickTime files describe and list all their pictures in a header.
            self._listed = "mov" in container.format.name and len(stream.index_entries) > 0
            # On average, a seek lands half a group early.
            self._seek_beyond = SEEK_COST + (_group_length(stream) if self._listed else LONG_GROUP) // 2

    def _check_whole(self, stream: av.VideoStream) -> None:
        """Refuse at once a file whose header or index lists pictures beyond its end."""
        index = stream.index_entries
        # FFmpeg shortens an AVI that has lost its end, and with it the index.
        shortened = stream.container.format.name == "avi" and stream.frames > 1 + (
            stream.duration or stream.frames
        )
        if shortened or (len(index) and index[len(index) - 1].pos >= self.files[0].stat().st_size):
            raise InputError(f"{self.name}: the file is cut short; copy or render it again")

    @contextmanager
    def _open(self, *, probe: bool = True) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
        """FFmpeg decodes some pictures to `probe` a file, which is nearly all the time that opening takes."""
        options = {} if probe else {"skip_frame": "all"}
        try:
            with av.open(str(self.files[0].absolute()), options=options, **_ANY_METADATA) as container:
                if not container.streams.video:
                    raise InputError(f"{self.name}: the file has no video")
                # Cover art is a video stream too.
                yield (
                    container,
                    min(
                        container.streams.video, key=lambda s: bool(s.disposition & Disposition.attached_pic)
                    ),
                )
        except av.FFmpegError as error:
            raise InputError(
                f"{self.name}: not a movie, or a damaged one ({error.strerror}); copy or render it again"
            ) from None

    def _seconds(self, container: av.container.InputContainer, stream: av.VideoStream) -> float:
        if stream.duration:
            return stream.duration * self._tick
        if container.duration:
            return container.duration / av.time_base - self._start
        # A live recording states no length.
        container.seek(0)
        last = max((packet.pts or 0 for packet in container.demux(stream)), default=0)
        return last * self._tick - self._start + 1 / self.fps

    def _read(self, numbers: Sequence[int]) -> Iterator[Frame]:
        pictures: Iterator[tuple[av.VideoFrame, float]] = iter(())
        previous, until = None, 0.0
        for number in numbers:
            time = (number - 1) / self.fps + self._slack
            if previous is None or not 0 <= number - previous <= self._seek_beyond:
                pictures = self._pictures_from(time)
                picture, until = next(pictures)
            while until <= time:
                picture, until = next(pictures)
            check_size(f"{self.name}, frame {number},", (picture.width, picture.height), self._stored_size)
            previous = number
            yield MovieFrame(number, picture, self._turns)

    def _pictures_from(self, time: float) -> Iterator[tuple[av.VideoFrame, float]]:
        """Yield pictures from the one shown at `time` or before, each with the time that it ends."""
        # Some containers seek past the time asked for; then go further back.
        lead = 0.0
        while True:
            timed = self._decode(time - lead)
            shown = next(timed, None)
            if time - lead <= 1 / self.fps or (shown and shown[1] <= time):
                break
            lead = 2 * lead + 1
        if shown is None:
            raise InputError(f"{self.name}: the movie has no frames")
        for following in timed:
            yield shown[0], following[1]
            shown = following
        yield shown[0], np.inf

    def _decode(self, time: float) -> Iterator[tuple[av.VideoFrame, float]]:
        """Yield pictures and their times from a key frame near `time` to the end."""
        with self._open(probe=not self._listed) as (container, stream):
            stream.codec_context.thread_type = "AUTO"
            if self.size[0] * self.size[1] > LARGE_PIXELS:
                stream.codec_context.thread_count = min(LARGE_THREADS, cv2.getNumThreads() + 1)
            decoder = _alpha_decoder(stream) or stream.codec_context
            if sought := time > 1 / self.fps:
                container.seek(int((time + self._start) / self._tick), stream=stream)
            # AVI stores no times of presentation, so Blender goes by those of decoding.
            by_decoding = container.format.name == "avi"
            at, reached = -1 / self.fps, 0.0
            for packet in container.demux():
                if packet.pts is not None and packet.time_base:
                    reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                if packet.stream.index != stream.index:
                    continue
                for picture in decoder.decode(packet):
                    if picture.colorspace == _UNTAGGED and decoder.name == "prores":
                        picture.colorspace = Colorspace.ITU709
                    stamp = picture.dts if by_decoding else picture.pts
                    at = at + 1 / self.fps if stamp is None else stamp * self._tick - self._start
                    # After a seek, pictures are wrong until a key frame has come.
                    sought = sought and not picture.key_frame
                    if not sought:
                        yield picture, at
            stated = len(self.frames) / self.fps
            if reached and reached - self._start < stated - min(MISSING_END, stated / 10 + 3 / self.fps):
                last = max(1, round((reached - self._start) * self.fps))
                raise InputError(
                    f"{self.name}: the file is cut short near frame {last} of {len(self.frames)}; "
                    "copy or render it again"
                )


def _group_length(stream: av.VideoStream) -> int:
    """Return the usual number of frames to a key frame, from the start of an index that lists all frames."""
    index = stream.index_entries
    keys = [index[i].is_keyframe for i in range(min(len(index), LONG_GROUP))]
    return len(keys) // max(sum(keys), 1)


def _alpha_decoder(stream: av.VideoStream) -> av.VideoCodecContext | None:
    """Return libvpx for a WebM with alpha, which FFmpeg's own VP8 and VP9 decoders drop."""
    name = {"vp8": "libvpx", "vp9": "libvpx-vp9"}.get(stream.codec_context.name)
    if name and any(key.lower() == "alpha_mode" for key in stream.metadata):
        return av.CodecContext.create(name, "r")  # type: ignore[return-value]
    return None
