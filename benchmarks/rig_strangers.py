"""Further people and performances, drawn at random, that Drive Rig's defaults were not chosen on."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from demo_scenes import KEYS
from demo_scenes.performances import FRAMES, eased

from .common import ROOT

FOLDER = ROOT / "out" / "benchmarks" / "strangers"
STRANGERS = {
    "e": (
        "a",
        {"seed": 21, "freckles": 110, "eye_size": 0.97, "skin": (205, 160, 122), "hair": (40, 34, 30)},
    ),
    "f": (
        "b",
        {"seed": 22, "stubble": 0.35, "width": 1.02, "skin": (232, 190, 164), "lips": (196, 120, 112)},
    ),
}
"""The demo identity that each starts from, and what differs."""
PULSES = {"jaw": (3, 3, 4, 1), "smile": (2, 4, 6, 6), "brow": (2, 3, 5, 3), "blink": (2, 2, 3, 1)}
"""How often a key rises, the fewest and the most frames that this takes, and the most that it holds."""
SWAY = {"pitch": 8, "roll": 6, "x": 0.016, "y": 0.03, "z": 0.005}


def improvise(random: np.random.Generator, quiet: int) -> dict[str, np.ndarray]:
    """Return the curves of a take that turns 20 degrees each way, with no expression for `quiet` frames."""
    keyframes = {key: _pulses(random, quiet, *PULSES[key.partition("_")[0]]) for key in KEYS}
    turns = (*random.permutation([20, -20]), *random.uniform(-15, 15, 3))
    keyframes["yaw"] = dict(zip((11, 26, 44, 58, 72), turns))
    for name, most in SWAY.items():
        keyframes[name] = {f - random.integers(5): random.uniform(-most, most) for f in (14, 28, 42, 56, 72)}
    return {name: eased(curve) for name, curve in keyframes.items()}


def _pulses(
    random: np.random.Generator, quiet: int, count: int, quickest: int, slowest: int, longest: int
) -> dict[int, float]:
    ends = np.linspace(quiet + 1, FRAMES, count + 1).astype(int)
    keyframes = {}
    for low, high, peak in zip(ends, ends[1:], random.permutation([1, *random.uniform(0.5, 1, count - 1)])):
        rise, hold = random.integers((quickest, 1), (slowest, longest), endpoint=True)
        start = random.integers(low, high - 2 * rise - hold)
        keyframes |= {start: 0, start + rise: peak, start + rise + hold: peak, start + 2 * rise + hold: 0}
    return keyframes


def rendered(take: str) -> Path:
    """Return the folder that holds a stranger's take, such as "e2". The first call renders it."""
    if not (FOLDER / f"{take}.values.csv").exists():
        from demo_scenes.character.identities import IDENTITIES
        from demo_scenes.take import render_take

        person, number = take[0], int(take[1])
        start, changes = STRANGERS[person]
        IDENTITIES[person] = replace(IDENTITIES[start], **changes)
        curves = improvise(np.random.default_rng([changes["seed"], number]), 1 if number == 1 else 26)
        render_take(person, curves, FOLDER / f"{take}.mp4").write(FOLDER, take)
    return FOLDER
