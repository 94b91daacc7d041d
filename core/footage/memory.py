"""Giving back the memory of converted frames.

FFmpeg asks for aligned blocks, and glibc often cannot reuse one that has been freed once small arrays have
settled beside it. A job that keeps a little from each frame would then grow by up to a picture a frame.
"""

import ctypes
import sys

TRIM_BYTES = 128 << 20
"""Converted pixels between two trims, and so the most that is wasted."""

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
_untrimmed = 0


def note_allocation(size: int) -> None:
    """Count so many bytes that FFmpeg has allocated, and now and then return all free memory."""
    global _untrimmed
    _untrimmed += size
    if _trim and _untrimmed > TRIM_BYTES:
        _untrimmed = 0
        _trim(ctypes.c_size_t(0))
