"""In-betweens of photographs and renders."""

from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np

from ..geometry.sampling import sample
from .fields import as_xy, cells, grown, halved, length, read, resized, within
from .fits import Fit
from .keys import Key
from .layers import find_layers
from .matches import Matches
from .painting import enlarged, enlarged_places, mixed, painted
from .parts import Layer
from .paths import Web, bend_weights
from .relaxing import NOISE, Photos
from .sheets import Sheet

NODES = 1500
"""About how many nodes of a sheet have a path of their own."""
RIGID_SHEAR = 0.03
"""The shear of `half` at which a place counts half as a rigid part."""


class PhotoMotion:
    """Sheets that slide over each other."""

    cut_likeness = (0.4, 0.18)

    def __init__(self, a: Key, b: Key, guides: Matches) -> None:
        """`guides` are in pixels."""
        self.keys, self.step = (a, b), 2 * a.step
        found = find_layers(a.rgb, b.rgb, guides.scaled(1 / a.step))
        self.layers, self.gain, self.likeness = found.layers, found.gain, found.likeness
        shape = self.layers[0].sheet.shape
        spacing = max(1.0, np.sqrt(shape[0] * shape[1] / NODES))
        self._nodes = (max(2, round(shape[0] / spacing)), max(2, round(shape[1] / spacing)))

    @cached_property
    def _hidden(self) -> list[list[np.ndarray] | None]:
        """For each layer, what covers it in each key."""
        covers = [[grown(part.in_key(end) > 0, 2) for end in (0, 1)] for part in self.layers[1:]]
        return [
            list(np.any(covers[i:], axis=0).view(np.uint8)) if covers[i:] else None
            for i in range(len(self.layers))
        ]

    @cached_property
    def web(self) -> Web:
        """Nodes on each sheet, in pixels."""
        photos = Photos(*(halved(key.rgb) for key in self.keys))
        return Web.joined([self._web_of(*both, photos) for both in zip(self.layers, self._hidden)])

    def _web_of(self, layer: Layer, hidden: list[np.ndarray] | None, photos: Photos) -> Web:
        sheet, fit = layer.sheet, Fit(photos, layer.sheet)
        trust = np.minimum(np.minimum(*fit.contrast) / NOISE, 1) ** 2 * fit.in_view
        for cover, end in zip(hidden or (), sheet.ends):
            trust *= read(cover, 2 * end) == 0
        if layer.mask is not None:
            trust *= layer.mask[::2, ::2]
        trust, half, turning, shearing = (
            self._on_nodes(field) for field in (trust, sheet.half, *sheet.derivatives())
        )
        rigid = (trust / (1 + (length(shearing) / RIGID_SHEAR) ** 2) ** 2).ravel()
        index = np.arange(rigid.size).reshape(self._nodes)
        links = np.hstack(
            [[index[:, :-1].ravel(), index[:, 1:].ravel()], [index[:-1].ravel(), index[1:].ravel()]]
        )
        places = (self._on_nodes(cells(sheet.shape)) - half + (0.5 + 0.5j)).ravel() * self.step
        turning = turning.ravel().astype(complex)
        turning = turning.real.clip(-0.6, 0.6) + 1j * turning.imag
        strengths = np.minimum(*rigid[links]) + 1e-6
        return Web(
            places, 2 * self.step * half.ravel(), (1 + turning) / (1 - turning), rigid, links, strengths
        )

    def _on_nodes(self, field: np.ndarray) -> np.ndarray:
        if np.iscomplexobj(field):
            return self._on_nodes(as_xy(field)) @ np.array([1, 1j])
        return cv2.resize(field, self._nodes[::-1], interpolation=cv2.INTER_AREA)

    def frame(self, share: float, bends: np.ndarray | None) -> np.ndarray:
        """Return the pixels a share of the way along paths with the `web`'s bends, or along straight ones."""
        key, painters, covers = self.keys[0], [], []
        for i, (layer, hidden) in enumerate(zip(self.layers, self._hidden)):
            bulge: np.ndarray | float = 0.0
            if bends is not None:
                bulges = (bends @ bend_weights(share) / self.step).reshape(-1, *self._nodes)
                bulge = resized(bulges[i], layer.sheet.shape)
            places = layer.sheet.behind(share, bulge)
            painters.append(self._strips(layer.sheet, places, hidden, min(max(share, 0), 1)))
            if layer.mask is not None:
                covers.append((layer.mask * np.uint8(255), enlarged_places(places, key, self.step)))

        def strip(top: int, bottom: int) -> np.ndarray:
            pixels = painters[0](top, bottom)
            for part, (mask, at) in zip(painters[1:], covers):
                alpha = sample(mask, (at.rows(top, bottom) + 0.5) / key.step - 0.5)
                if alpha.any():
                    pixels = mixed(pixels, part(top, bottom), alpha * np.float32(1 / 255))
            return pixels

        return painted(key, strip)

    def _strips(
        self, sheet: Sheet, places: np.ndarray, hidden: list[np.ndarray] | None, share: float
    ) -> Callable[[int, int], np.ndarray]:
        """Return the painter of a sheet: both keys where both show it, else the one that does."""
        half = sheet.half_at(places)
        ends = places - half, places + half
        shown = [within(end, sheet.shape, 0.25) for end in ends]
        for seen, cover, end in zip(shown, hidden or (), ends):
            seen &= read(cover, 2 * end + np.complex64(0.5 + 0.5j)) == 0
        first, second = (
            cv2.blur((~grown(~seen, 1)).astype(np.float32), (3, 3)) + 0.01 * seen.astype(np.float32) + 1e-6
            for seen in shown
        )
        weights = enlarged(share * second / ((1 - share) * first + share * second), self.keys[0], self.step)
        maps = [enlarged_places(end, self.keys[0], self.step) for end in ends]
        sources, change = [key.mixable for key in self.keys], float(self.gain.mean()) - 1

        def strip(top: int, bottom: int) -> np.ndarray:
            a, b = (
                sample(source, at.rows(top, bottom), cv2.INTER_CUBIC) for source, at in zip(sources, maps)
            )
            weight = weights.rows(top, bottom)
            pixels = mixed(a, b, weight)
            if abs(change) > 0.01 and pixels.dtype == np.uint8:
                # What one key alone shows is brought to the light of this moment.
                light = (1 + share * change) / (1 + weight * change)
                pixels = cv2.multiply(pixels, cv2.merge([light] * 3), dtype=cv2.CV_8U)
            return pixels

        return strip
