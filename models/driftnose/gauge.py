"""The part of a model that says how much. Using it needs numpy alone."""

from dataclasses import dataclass

import numpy as np

from driftnose.arrays import Floats, Ints

NINETY_PERCENT = 1.645  # deviations on either side of a normal mean
LEVEL_CLIP = 2.5  # the level at the top of the calibration; beyond it the curve goes on straight
OUTSIDE = 0.5  # of the distance beyond the labelled range is added as a deviation
DOUBT = 1.0  # the deviation that is added if the class is certainly wrong; a factor of e
REACH = 5.0  # an estimate goes no further than this beyond the labelled range; a factor of 150


@dataclass(frozen=True)
class Gauge:
    """For each class, a regression on y = asinh(amount / knee), a logarithm above the knee.

    With x = z − centre and level = clip(x · direction), the mean is
    bias + x · weights + curvature × level². The variance is
    variance + growth × ‖x − moved‖² + (OUTSIDE × how far y lies beyond the range)²
    + (DOUBT × (1 − confidence))². Each array has one row a class.
    """

    knee: Floats  # 0 for a class that has no amounts
    centre: Floats  # (classes, features)
    direction: Floats  # (classes, features)
    weights: Floats  # (classes, features)
    bias: Floats
    curvature: Floats
    moved: Floats  # (classes, features): from the centre to where the latest labels lie
    variance: Floats
    growth: Floats
    least: Floats  # the range of the labels' y
    most: Floats

    def __call__(self, z: Floats, classes: Ints, confidence: Floats) -> Floats:
        """For scaled features (n, d), the value and its 90 % interval as (n, 3); NaN if unknown."""
        x, least, most = z - self.centre[classes], self.least[classes], self.most[classes]
        level = (x * self.direction[classes]).sum(1).clip(-LEVEL_CLIP, LEVEL_CLIP)
        y = self.bias[classes] + (x * self.weights[classes]).sum(1)
        y = (y + self.curvature[classes] * level**2).clip(least - REACH, most + REACH)
        variance = (
            self.variance[classes]
            + self.growth[classes] * np.square(x - self.moved[classes]).sum(1)
            + np.square(OUTSIDE * (y - y.clip(least, most)))
            + np.square(DOUBT * (1 - confidence))
        )
        half = np.minimum(NINETY_PERCENT * np.sqrt(variance), REACH)
        knee = np.where(self.knee > 0, self.knee, np.nan)[classes] * (most > 0)
        return knee[:, None] * np.sinh(np.maximum(y[:, None] + np.outer(half, (0, -1, 1)), 0))
