"""Fields of places and motions on a grid of cells, as complex numbers: x + iy, in cells."""

from functools import lru_cache

import cv2
import numpy as np

from ..geometry.sampling import pixel_grid, sample


def as_complex(xy: np.ndarray) -> np.ndarray:
    """Return (..., 2) places as (...) complex64."""
    return np.ascontiguousarray(xy, np.float32).view(np.complex64)[..., 0]


def as_xy(field: np.ndarray) -> np.ndarray:
    """The inverse of `as_complex`."""
    return np.ascontiguousarray(field, np.complex64)[..., None].view(np.float32)


@lru_cache(4)
def cells(shape: tuple[int, ...]) -> np.ndarray:
    """Return the read-only place of each cell of a grid with these rows and columns."""
    places = as_complex(pixel_grid((shape[1], shape[0])))
    places.flags.writeable = False
    return places


def length(field: np.ndarray) -> np.ndarray:
    """Return the magnitudes of a field, several times as quickly as `abs`."""
    return np.sqrt(field.real * field.real + field.imag * field.imag)


def read(values: np.ndarray, places: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Return a picture or a complex field at a 2D array of places."""
    if np.iscomplexobj(values):
        return as_complex(sample(as_xy(values), as_xy(places), interpolation))
    return sample(values, as_xy(places), interpolation)


def fetched(values: np.ndarray, flow: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Return for each cell the value at the place that it flows to."""
    return read(values, cells(flow.shape) + flow, interpolation)


def nearest_cell(places: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns of the cells nearest to any places."""
    rows, columns = np.rint(places.imag).astype(np.intp), np.rint(places.real).astype(np.intp)
    return rows.clip(0, shape[0] - 1), columns.clip(0, shape[1] - 1)


def neighbours(among: np.ndarray, places: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the (M, count) distances and indices of the places `among` that are nearest, or of all."""
    from scipy.spatial import KDTree

    return KDTree(as_xy(among)).query(as_xy(places), k=[*range(1, min(count, len(among)) + 1)])


def within(places: np.ndarray, shape: tuple[int, ...], margin: float = 0.5) -> np.ndarray:
    """Return which of a 2D array of places lie on a grid, or at most `margin` past its outer cells."""
    return cv2.inRange(as_xy(places), (-margin, -margin), (shape[1] - 1 + margin, shape[0] - 1 + margin)) > 0


def resized(field: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return a complex field on another grid over the same picture, with its values as they are."""
    return as_complex(cv2.resize(as_xy(field), (shape[1], shape[0])))


def halved(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def grown(mask: np.ndarray, radius: int) -> np.ndarray:
    """Return a mask that has grown by `radius` cells on all sides."""
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)).view(bool)


def jumps(field: np.ndarray) -> np.ndarray:
    """Return how much a complex field varies among each cell's eight neighbours."""
    spans = cv2.morphologyEx(as_xy(field), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.maximum(spans[..., 0], spans[..., 1])


def nearest_of(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's distance to a mask that is not empty, and the flat index of its nearest cell."""
    distance, labels = cv2.distanceTransformWithLabels(
        (~mask).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return distance, np.flatnonzero(mask)[labels - 1]
