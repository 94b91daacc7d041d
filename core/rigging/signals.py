"""What a control might follow: a region's markers, its look, both, or the head itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.procrustes import radius_of
from .controls import Control
from .regions import leading_names
from .stabilising import Stabilised

HEAD_ODDS = -4.0
"""The log prior that a bone follows the head itself: a chance match must not make a nod open the jaw."""
SLIDER_ODDS = -9.0
"""The same for a slider, such as the one that turns a drawn head. Most sliders are expressions."""
PICTURE_ODDS = 2.0
"""The log prior of a signal with a look in it, which makes up for the many ways in which a look varies."""
SIDE_ODDS = 4.0
"""The log prior that a control follows its own side: it lets a wink through if both eyes were posed shut."""
SHARED_NOISE = 0.3
"""The share of the usual marker's noise that even the best one is taken to have."""

_NOWHERE = np.full(2, 1e3)
"""The place of the head's own signals, which are no part's rivals."""


@dataclass(frozen=True, eq=False)
class Signal:
    """Some points of one or more (F, N, D) tables, scaled so that their range is about 1."""

    label: str
    tables: tuple[tuple[np.ndarray, float], ...]
    """Each with its scale."""
    points: np.ndarray
    log_prior: np.ndarray
    """For each control."""
    place: np.ndarray
    """(2,) where on the subject it changes most, in radii from the centre."""

    @property
    def is_expression(self) -> bool:
        return self.place is not _NOWHERE

    def features(self, rows: np.ndarray) -> np.ndarray:
        parts = (table.take(rows, axis=0).take(self.points, axis=1) * scale for table, scale in self.tables)
        return np.hstack([part.reshape(len(rows), -1) for part in parts], dtype=float)


def region_signals(
    takes: Stabilised,
    controls: Sequence[Control],
    regions: Sequence[np.ndarray],
    shapes: np.ndarray,
    looks: np.ndarray | None,
    noise: np.ndarray | None,
) -> list[Signal]:
    """Return the signals of each region of (F, N, 2) `shapes` and their `looks`.

    The more one changes, the likelier it is. Within it, the markers with least `noise`, (N,), count most.
    """
    sides = np.array([control.side for control in controls])
    places = takes.head.mean[:, :2] / radius_of(takes.head.mean[:, :2])
    across = np.tanh(3 * places[:, 0] / places[:, 0].std())

    def signals_of(table: np.ndarray, trust: np.ndarray, prefix: str) -> list[Signal]:
        ranges = np.linalg.norm(np.ptp(table, axis=0), axis=1) + 1e-12
        table = (table - table.mean(axis=0)) * trust.astype(table.dtype)[:, None]
        signals = []
        for region in regions:
            span, trusted = float(np.linalg.norm(ranges[region])), (ranges * trust)[region]
            shares = (ranges[region] / span) ** 2
            log_prior = 2 * np.log(span / ranges.max()) + SIDE_ODDS * (shares @ across[region]) * sides
            label = prefix + leading_names(tuple(takes.names[i] for i in region), trusted)
            scaled = (table, 1 / float(np.linalg.norm(trusted)))
            signals.append(Signal(label, (scaled,), region, log_prior, shares @ places[region]))
        return signals

    even = np.ones(len(across))
    trust = even if noise is None else (noise / (np.median(noise) + 1e-30) + SHARED_NOISE) ** -0.5
    moving = signals_of(shapes, trust, "")
    if looks is None:
        return moving
    seen = signals_of(looks, even, "the picture at ")
    seen += [_joined(*pair) for pair in zip(moving, seen)]
    return moving + [replace(signal, log_prior=signal.log_prior + PICTURE_ODDS) for signal in seen]


def head_signals(takes: Stabilised, controls: Sequence[Control]) -> list[Signal]:
    """Return the head's rotation, which a rotation or a slider may follow, and its place, for locations."""
    motion = takes.motion
    turn = Rotation.from_matrix(motion.rotation).as_rotvec()
    place = np.column_stack([motion.shift / motion.scale[:, None], np.log(motion.scale)])
    kinds = np.array([control.kind for control in controls])
    priors = (
        np.select([kinds == "VALUE", kinds == "LOCATION"], [SLIDER_ODDS, -np.inf], HEAD_ODDS),
        np.where(kinds == "LOCATION", HEAD_ODDS, -np.inf),
    )
    signals = []
    for table, log_prior in zip((turn, place), priors):
        scaled = (table[:, None], 1 / (float(np.linalg.norm(np.ptp(table, axis=0))) + 1e-2))
        signals.append(Signal("the head", (scaled,), np.zeros(1, int), log_prior, _NOWHERE))
    return signals


def _joined(moving: Signal, seen: Signal) -> Signal:
    tables = tuple((table, scale * 0.5**0.5) for table, scale in moving.tables + seen.tables)
    log_prior = (moving.log_prior + seen.log_prior) / 2
    return Signal(
        f"{moving.label} and the picture there",
        tables,
        moving.points,
        log_prior,
        (moving.place + seen.place) / 2,
    )
