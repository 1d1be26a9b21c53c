"""Reduce the dimension of readings with many features, to bound the cost of learning."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from driftnose.arrays import Floats, thin

MOST_DIMENSIONS = 160
SAMPLED = 400  # readings from which the axes are taken


@dataclass(frozen=True)
class Projection:
    """Projects scaled readings onto their principal axes, if they exceed MOST_DIMENSIONS."""

    axes: Floats | None  # (features, k)

    @classmethod
    def fit(cls, z: Floats) -> "Projection":
        if z.shape[1] <= MOST_DIMENSIONS:
            return cls(None)
        sample = z[thin(np.arange(len(z)), SAMPLED)]
        return cls(randomized_svd(sample, MOST_DIMENSIONS, n_iter=2, random_state=0)[2].T)

    def __call__(self, z: Floats) -> Floats:
        return z if self.axes is None else z @ self.axes.astype(z.dtype)

    def lift(self, matrix: Floats) -> Floats:
        """Turn a matrix (k, m) that acts on projected readings into one for scaled readings."""
        return matrix if self.axes is None else self.axes @ matrix
