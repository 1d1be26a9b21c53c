"""The space in which the tracker works, and the way back from it to a servable model."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from driftnose.arrays import Floats, thin
from driftnose.model import Head
from driftnose.scaling import Scaling
from driftnose.tracking.gaussians import Gaussians

SAMPLED = 400
MOST_DIMENSIONS = 160  # wider readings are projected, which keeps a step's cost flat
TEMPERATURE = 4.0  # real classes have heavier tails than Gaussians, whose odds are too sure


@dataclass(frozen=True)
class Space:
    scaling: Scaling
    axes: Floats | None  # (features, MOST_DIMENSIONS)

    @classmethod
    def fit(cls, features: Floats) -> "Space":
        sample = features[thin(np.arange(len(features)), SAMPLED)]
        scaling = Scaling.fit(sample)
        if features.shape[1] <= MOST_DIMENSIONS:
            return cls(scaling, None)
        return cls(scaling, randomized_svd(scaling(sample), MOST_DIMENSIONS, random_state=0)[2].T)

    def project(self, scaled: Floats) -> Floats:
        return scaled if self.axes is None else scaled @ self.axes

    def head(self, model: Gaussians, familiar_within: float) -> Head:
        def unprojected(matrix: Floats) -> Floats:
            return matrix if self.axes is None else self.axes @ matrix

        weights, bias = model.linear
        whitening = model.whitening / familiar_within**0.5
        arrays = {
            "weights": unprojected(weights) / TEMPERATURE,
            "bias": bias / TEMPERATURE,
            "whitening": unprojected(whitening).astype(np.float32),
            "means": (model.means @ whitening).astype(np.float32),
        }
        return Head("linear", arrays)
