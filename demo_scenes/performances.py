"""What the character does in the committed takes."""

from collections.abc import Mapping

import numpy as np
from scipy.interpolate import PchipInterpolator

FRAMES = 72

Keyframes = Mapping[int, float]

# Every curve starts from 0 on frame 1. In a2 and b2, frames 1 to 26 are head motion alone.
_KEYFRAMES: dict[str, dict[str, Keyframes]] = {
    "a1": {
        "jaw_open": {
            2: 0,
            6: 0.7,
            9: 0.15,
            13: 1,
            17: 0,
            40: 0,
            44: 0.6,
            47: 0.2,
            51: 0.85,
            55: 0.1,
            58: 0.45,
            62: 0,
        },
        "smile": {17: 0, 23: 1, 26: 1, 31: 0, 46: 0, 55: 0.8, 64: 0.9, 72: 0.5},
        "brow_up_l": {30: 0, 34: 1, 37: 1, 41: 0, 48: 0, 52: 0.7, 58: 0},
        "brow_up_r": {34: 0, 38: 1, 41: 1, 45: 0, 48: 0, 52: 0.7, 58: 0},
        "blink_l": {27: 0, 29: 1, 30: 1, 33: 0, 62: 0, 64: 1, 66: 1, 69: 0},
        "blink_r": {27: 0, 29: 1, 30: 1, 33: 0},
        "yaw": {4: 0, 24: 20, 36: 3, 54: -20, 72: -3},
        "pitch": {13: -4, 28: 4, 42: -3, 58: 5, 72: 0},
        "roll": {22: 4, 50: -5, 72: 3},
        "x": {26: 0.014, 56: -0.016, 72: -0.006},
        "y": {36: -0.025, 72: 0.01},
        "z": {14: 0.003, 32: -0.004, 72: 0.002},
    },
    "a2": {
        "jaw_open": {33: 0, 36: 0.55, 39: 0.1, 43: 0.9, 47: 0.25, 50: 0.6, 54: 0, 63: 0, 67: 0.75, 72: 0.2},
        "smile": {44: 0, 54: 1, 60: 0.9, 66: 0.15, 72: 0.4},
        "brow_up_l": {38: 0, 43: 0.9, 49: 0, 62: 0, 67: 1, 72: 0.6},
        "brow_up_r": {30: 0, 35: 0.8, 43: 0.9, 49: 0, 62: 0, 67: 1, 72: 0.6},
        "blink_l": {26: 0, 28: 1, 29: 1, 32: 0, 55: 0, 57: 1, 60: 0},
        "blink_r": {26: 0, 28: 1, 29: 1, 32: 0, 55: 0, 57: 1, 60: 0},
        "yaw": {11: -20, 26: 20, 44: -4, 58: -14, 72: 8},
        "pitch": {9: -5, 20: 8, 32: 0, 44: -6, 58: 3, 72: -3},
        "roll": {14: -4, 30: 3, 56: -6, 72: 2},
        "x": {14: -0.012, 34: 0.016, 72: -0.01},
        "y": {28: 0.02, 72: -0.03},
        "z": {20: -0.005, 46: 0.004, 72: -0.002},
    },
    "b1": {
        "jaw_open": {
            11: 0,
            15: 0.6,
            18: 0.1,
            22: 1,
            26: 0.2,
            29: 0.5,
            33: 0,
            54: 0,
            58: 0.7,
            61: 0.25,
            65: 0.55,
            70: 0,
        },
        "smile": {37: 0, 43: 1, 49: 1, 60: 0.6, 72: 0.8},
        "brow_up_l": {5: 0, 9: 1, 11: 1, 15: 0, 55: 0, 60: 0.8, 67: 0},
        "brow_up_r": {2: 0, 5: 1, 8: 1, 12: 0, 55: 0, 60: 0.8, 67: 0},
        "blink_l": {32: 0, 34: 1, 35: 1, 38: 0},
        "blink_r": {32: 0, 34: 1, 35: 1, 38: 0, 46: 0, 48: 1, 50: 1, 53: 0},
        "yaw": {6: 0, 26: -20, 40: -2, 58: 20, 72: 5},
        "pitch": {10: 3, 22: -6, 36: 4, 56: -4, 72: 2},
        "roll": {26: -3, 48: 6, 72: -2},
        "x": {28: -0.015, 60: 0.014, 72: 0.01},
        "y": {30: 0.02, 72: -0.02},
        "z": {22: 0.003, 42: -0.005, 72: 0},
    },
    "b2": {
        "jaw_open": {37: 0, 41: 0.8, 44: 0.2, 47: 0.55, 50: 0.05, 55: 1, 60: 0.15, 63: 0.4, 66: 0},
        "smile": {26: 0, 32: 0.9, 38: 1, 48: 0, 59: 0, 68: 0.7},
        "brow_up_l": {49: 0, 54: 1, 58: 0.9, 63: 0},
        "brow_up_r": {49: 0, 54: 1, 64: 0.8, 70: 0},
        "blink_l": {33: 0, 35: 1, 38: 0, 65: 0, 67: 1, 68: 1, 71: 0},
        "blink_r": {33: 0, 35: 1, 38: 0, 65: 0, 67: 1, 68: 1, 71: 0},
        "yaw": {11: 20, 26: -20, 42: 6, 56: 15, 72: -6},
        "pitch": {8: 6, 19: -8, 34: 3, 54: -5, 72: 2},
        "roll": {13: 5, 28: -4, 52: 3, 72: -4},
        "x": {14: 0.013, 32: -0.014, 72: 0.008},
        "y": {34: -0.025, 72: 0.02},
        "z": {18: 0.004, 38: -0.004, 72: 0.002},
    },
}

NAMES = tuple(_KEYFRAMES)
"""The takes. A name's first letter is its identity."""


def performance(name: str) -> dict[str, np.ndarray]:
    """Return a take's curves, with a value for each frame."""
    return {channel: eased(keyframes) for channel, keyframes in _KEYFRAMES[name].items()}


def eased(keyframes: Keyframes) -> np.ndarray:
    """Ease from rest through the keyframes, with no overshoot, and hold the last."""
    held = {0: 0, 1: 0, **keyframes, FRAMES + 1: keyframes[max(keyframes)]}
    return PchipInterpolator(list(held), list(held.values()))(np.arange(1, FRAMES + 1)).round(5) + 0.0
