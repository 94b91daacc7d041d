"""Which frames of a clip are keys, and which only repeat the one before."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

BLOCKS = 160 * 120
"""Blocks that a frame is averaged into: compression noise cancels in them, and a blink still shows."""
SAME, DRIFT = 1.5, 6.0
"""Grey levels in the most changed block: below the first is a repeat, until the second has built up."""
RECODED, RECODED_SHARE = 30.0, 0.25
"""A repeat may differ by up to these levels, if that is at most this share of the changes on both sides."""
AROUND = 12
"""Frames on each side in which those changes are looked for."""
LONGEST_HOLD = 4
"""Frames. A picture that stays for longer, and for longer than is usual in its clip, is a pause."""


def changes(pictures: Iterable[np.ndarray]) -> np.ndarray:
    """Return by how much each uint8 picture but the first differs from the one before."""
    result, previous, anchor = [], None, None
    for picture in pictures:
        side = max(2, round(np.sqrt(picture.shape[0] * picture.shape[1] / BLOCKS)))
        rows, columns = (max(1, length // side) for length in picture.shape[:2])
        blocks = cv2.resize(
            picture[: rows * side, : columns * side], (columns, rows), interpolation=cv2.INTER_AREA
        )
        if previous is not None:
            change = cv2.norm(blocks, previous, cv2.NORM_INF)
            result.append(max(change, 2 * SAME * (cv2.norm(blocks, anchor, cv2.NORM_INF) > DRIFT)))
        if previous is None or result[-1] > SAME:
            anchor = blocks
        previous = blocks
    return np.array(result)


def find_keys(frames: Sequence[int], change: np.ndarray, *, keep_ones: bool = False) -> list[int]:
    """Return the frames that are keys, given the `changes` between them.

    A pause keeps its length: it gets keys at the clip's usual step. With `keep_ones`, so does every repeat
    in a clip that is on ones.
    """
    real = np.pad(change * (change > 2 * DRIFT), AROUND)
    largest = sliding_window_view(real, AROUND).max(axis=1)
    before, after = largest[: len(change)], largest[AROUND + 1 :]
    around = np.where((before > 0) & (after > 0), np.minimum(before, after), before + after)
    starts = np.r_[0, 1 + np.flatnonzero(change > np.clip(RECODED_SHARE * around, SAME, RECODED))].astype(int)
    # The usual step is that of the pictures which end in a real change.
    lengths = np.diff(starts)[change[starts[1:] - 1] > DRIFT]
    step = int(np.median(lengths) + 0.5) if len(lengths) else 1
    if step == 1:
        starts = np.arange(len(frames)) if keep_ones else np.r_[0, 1 + np.flatnonzero(change > SAME)]
    keys = []
    for start, end in zip(starts, [*starts[1:], len(frames)]):
        pause = end - start > max(LONGEST_HOLD, 1.5 * step)
        keys += [start, *(range(end - step, start + step - 1, -step)[::-1] if pause else ())]
    return [int(frames[i]) for i in keys]
