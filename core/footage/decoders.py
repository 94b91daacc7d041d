"""The bytes of picture files as grey or `Frame.native` pixels. Like Blender, it goes by content, not name."""

import io
import struct
import threading
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from ..errors import InputError
from . import headers
from .base import check_size
from .colour import srgb_to_linear

MAX_BYTES = 2**31 - 1
"""The largest picture file: what the decoders can address."""

_PLAIN = ("rgb24", "rgba", "gray", "gray16be", "gray16le", "rgb48be", "rgb48le", "rgba64be", "rgba64le")
_converters = threading.local()


def read_picture(path: Path) -> np.ndarray:
    """Return a file's grey or RGB(A) pixels. Like Blender, it ignores a tag that says to turn them."""
    if (length := path.stat().st_size) > MAX_BYTES:
        raise InputError(f"{path}: past the limit of 2 GB for a picture")
    with path.open("rb") as file:
        file.readinto(data := bytearray(length))
    try:
        pixels = _decode(path, data)
    except InputError:
        raise
    except (av.FFmpegError, cv2.error, struct.error, LookupError, ValueError, StopIteration):
        pixels = None
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16, np.float32):
        raise InputError(f"{path}: not a picture that can be read, or a damaged one; save or render it again")
    check_size(path, (pixels.shape[1], pixels.shape[0]))
    return pixels


def _decode(path: Path, data: bytearray) -> np.ndarray | None:
    if data.startswith(b"\x89PNG"):
        check_size(path, headers.png_size(data))
        return _png(data)
    if data.startswith(b"v/1\x01"):
        return _exr(path, data)
    if data.startswith((b"II*\0", b"MM\0*")):
        return _tiff(path, data)
    if data.startswith((b"SDPX", b"XPDS")):
        # Blender takes a DPX as linear light, whatever its header says.
        pixels = native_pixels(_with_ffmpeg("dpx", data))
        return pixels if pixels.dtype.kind == "f" else pixels / np.float32(np.iinfo(pixels.dtype).max)
    if data[4:12] == b"ftypavif":
        with av.open(io.BytesIO(data), "r") as container:
            return native_pixels(next(container.decode(video=0)))
    if data.startswith(b"\xff\xd8"):
        check_size(path, headers.jpeg_size(data))
    elif data.startswith(b"\x01\xda"):
        return native_pixels(_with_ffmpeg("sgi", data))
    elif path.suffix.lower() == ".tga":  # which has no signature
        check_size(path, struct.unpack_from("<HH", data, 12))
        return native_pixels(_with_ffmpeg("targa", data))
    return _with_opencv(data)


def _with_opencv(data: bytearray) -> np.ndarray | None:
    # Decoders would add their own lines to the one message that a damaged file gets.
    cv2.setLogLevel(0) if hasattr(cv2, "setLogLevel") else cv2.utils.logging.setLogLevel(0)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None or pixels.ndim == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGBA if pixels.shape[2] == 4 else cv2.COLOR_BGR2RGB)


def _with_ffmpeg(codec: str, data: bytearray, **options: str) -> av.VideoFrame:
    decoder = av.CodecContext.create(codec, "r")
    decoder.options, decoder.thread_type = options, "SLICE"
    return decoder.decode(av.Packet(data))[0]  # type: ignore[attr-defined]


def _png(data: bytearray) -> np.ndarray:
    # FFmpeg is quicker than OpenCV's libpng, which also prints its warnings and errors.
    data.rindex(b"IEND")
    frame = _with_ffmpeg("png", data)
    if frame.format.name == "pal8":
        return convert(frame, "rgba" if b"tRNS" in data[: data.index(b"IDAT")] else "rgb24").to_ndarray()
    return np.ascontiguousarray(frame.to_ndarray()) if frame.format.name in _PLAIN else native_pixels(frame)


def _exr(path: Path, data: bytearray) -> np.ndarray:
    """Return the data window of the plain channels, or else of a render's Combined pass."""
    parts = headers.exr_parts(data)
    layers = [
        (index, name[:-1].rstrip("."))
        for index, part in enumerate(parts)
        for name in part.channels
        if name.rpartition(".")[2] == "R" or name == "Y"
    ]
    if not layers:
        raise InputError(f"{path}: it has no colour channels; render a Combined or RGB pass")
    index, layer = min(layers, key=lambda item: (item[1] != "", not item[1].endswith("Combined")))
    check_size(path, parts[index].size)
    data[parts[index].display_window] = data[parts[index].data_window]
    return native_pixels(_with_ffmpeg("exr", data, part=str(index), layer=layer))


def _tiff(path: Path, data: bytearray) -> np.ndarray | None:
    tags = headers.TiffTags(data)
    check_size(path, (tags.get(headers.TIFF_WIDTH), tags.get(headers.TIFF_HEIGHT)))
    floats, premultiplied = tags.get(headers.TIFF_SAMPLE_FORMAT) == 3, tags.get(headers.TIFF_EXTRA) == 1
    if floats and tags.get(headers.TIFF_BITS) == 16:
        raise InputError(
            f"{path}: a TIFF of half floats cannot be read; save it as EXR, or with 16-bit integers"
        )
    # Otherwise OpenCV would turn the picture, and multiply straight colours by their alpha.
    tags.change(headers.TIFF_ORIENTATION, 1)
    tags.change(headers.TIFF_EXTRA, 1)
    samples = tags.get(headers.TIFF_SAMPLES, 1)
    beyond_opencv = samples == 2 or (samples > 1 and tags.get(headers.TIFF_PLANAR) == 2)
    pixels = native_pixels(_with_ffmpeg("tiff", data)) if beyond_opencv else _with_opencv(data)
    if pixels is None:
        return None
    if floats:
        # Blender takes these as sRGB, as it does any TIFF.
        colour = pixels if pixels.ndim == 2 else pixels[..., :3]
        colour[:] = srgb_to_linear(colour)
    elif premultiplied and pixels.shape[2:] == (4,):
        white = np.iinfo(pixels.dtype).max
        gain = np.float32(white) / np.maximum(pixels[..., 3:], 1)
        pixels[..., :3] = np.minimum(pixels[..., :3] * gain + 0.5, white)
    return pixels


def native_pixels(frame: av.VideoFrame) -> np.ndarray:
    """Return a decoded frame as `Frame.native` describes."""
    components = frame.format.components
    if frame.format.name.endswith(("f16le", "f32le")):
        return _float_pixels(frame)
    alpha = any(component.is_alpha for component in components)
    if components[0].bits > 8:
        return convert(frame, "rgba64le" if alpha else "rgb48le").to_ndarray()
    return convert(frame, "rgba" if alpha else "rgb24").to_ndarray()


def _float_pixels(frame: av.VideoFrame) -> np.ndarray:
    """Read the planes themselves, since FFmpeg's converter clips floats to the range 0 to 1."""
    dtype = np.float16 if "f16" in frame.format.name else np.float32
    step = len(frame.format.components) // len(frame.planes)
    planes = [
        np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, channel : plane.width * step : step]  # type: ignore[call-overload]
        for plane in frame.planes
        for channel in range(step)
    ]
    order = (0, 0, 0, 1) if len(planes) < 3 else (2, 0, 1, 3) if step == 1 else (0, 1, 2, 3)
    channels = order[: 4 - len(planes) % 2]
    if dtype == np.float32:
        return cv2.merge([planes[i] for i in channels])
    return cv2.merge([planes[i].view(np.uint16) for i in channels]).view(np.float16).astype(np.float32)


def convert(frame: av.VideoFrame, pixel_format: str) -> av.VideoFrame:
    """Return the frame in another pixel format. Setting a converter up costs more than using it."""
    converter = vars(_converters).setdefault(pixel_format, VideoReformatter())
    return converter.reformat(frame, format=pixel_format)
