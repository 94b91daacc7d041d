"""Which arrangements of the features are likely, learned as the clip goes (Walker, eq. 7 and 8)."""

from dataclasses import dataclass

import numpy as np

from ..geometry.procrustes import align_shapes, fit_similarity, invert, transform
from ..pca import fit_pca


@dataclass(frozen=True)
class ShapePrior:
    """A Gaussian over aligned shapes of N points (eq. 7), with covariance H = modes.T @ modes + floor * I.

    The paper's H is singular until there are more than 2N frames, hence the floor. With one shape
    there are no modes, which is the paper's H for frame 2.
    """

    mean: np.ndarray
    """(N, 2)"""
    modes: np.ndarray
    """(K, 2N) orthogonal rows, each one standard deviation long."""
    floor: float

    @classmethod
    def learn(cls, shapes: np.ndarray, floor: float, *, count: int | None = None) -> "ShapePrior":
        """Learn from (M, N, 2) shapes, in the frame of the first, keeping at most `count` modes."""
        mean, poses = align_shapes(shapes, iterations=2)
        aligned = transform(fit_similarity(mean, shapes[0]), transform(invert(poses), shapes))
        pca = fit_pca(aligned.reshape(len(shapes), -1), count=count)
        return cls(pca.mean.reshape(-1, 2), pca.modes * pca.deviations[:, None], floor)

    def misfit(self, shapes: np.ndarray) -> np.ndarray:
        """Eq. 8: M(x) of (..., N, 2) shapes, once each is aligned with the mean."""
        aligned = transform(invert(fit_similarity(self.mean, shapes)), shapes)
        difference = (aligned - self.mean).reshape(*shapes.shape[:-2], -1)
        # H inverted by Woodbury's identity, which is diagonal for orthogonal modes.
        along = (difference @ self.modes.T) ** 2 / ((self.modes**2).sum(axis=1) + self.floor)
        return ((difference**2).sum(axis=-1) - along.sum(axis=-1)) / self.floor
