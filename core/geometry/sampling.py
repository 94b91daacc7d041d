"""Reading a picture at other places than its own pixels."""

import cv2
import numpy as np

from .procrustes import compose, scale_of


def sample(image: np.ndarray, places: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Return the picture at (H, W, 2) `places`. Past its edge, the edge continues."""
    places = np.asarray(places, np.float32)
    maps: tuple[np.ndarray, np.ndarray | None] = (places, None)
    if image.dtype == np.uint8 and image.shape[2:] == (3,) and interpolation == cv2.INTER_LINEAR:
        # OpenCV 4 does this itself. Without it, OpenCV 5 takes nearly twice as long on such pictures.
        maps = cv2.convertMaps(places, None, cv2.CV_16SC2)
    return cv2.remap(image, *maps, interpolation, borderMode=cv2.BORDER_REPLICATE)


def pixel_grid(size: tuple[int, int]) -> np.ndarray:
    """Return the (H, W, 2) places of the pixels of a picture of `size` (width, height)."""
    return np.stack(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in size)), axis=-1)


def view(image: np.ndarray, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return a view of `size` whose pixel p shows the picture at the similarity `matrix` of p.

    A view that shrinks the picture is filtered first, at a cost that depends on the part in view.
    """
    if scale_of(matrix) >= 2:
        corners = np.array([[0, 0, 1], [size[0], 0, 1], [0, size[1], 1], [*size, 1]]) @ matrix.T
        margin, limit = 3 * scale_of(matrix), np.array(image.shape[1::-1])
        left, top = np.clip(corners.min(axis=0) - margin, 0, limit - 1).astype(int)
        right, bottom = np.clip(corners.max(axis=0) + margin, (left + 1, top + 1), limit).astype(int)
        image = image[top:bottom, left:right]
        matrix = compose(np.array([[1.0, 0, -left], [0, 1, -top]]), matrix)
        while scale_of(matrix) >= 2:
            image, matrix = cv2.pyrDown(image), matrix / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
