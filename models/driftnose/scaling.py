"""Bring features of any unit and sign to one scale."""

from dataclasses import dataclass

import numpy as np

from driftnose.arrays import Floats

ONE_SIGNED_SHARE = 0.9  # a feature this often on one side of zero is a magnitude with glitches
LOG_KNEE = 0.03  # of a magnitude's median: below it lies noise, which a logarithm would blow up
LINEAR_KNEE = 3.0  # of a signed feature's median size: only its far tails are compressed
TRIMMED_SHARE = 0.005  # of the readings at each end do not count towards the mean and deviation
CLIP = 8.0  # deviations; bounds what one absurd reading can do to a model


@dataclass(frozen=True)
class Scaling:
    """z = clip((asinh(x / knee) − centre) / spread), each array holding one value a feature.

    Well above the knee asinh is a logarithm, so a sensor's gain and a gas's concentration become
    shifts. Below it asinh is linear, so signed or already centred features keep their sign.
    """

    knee: Floats
    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, features: Floats) -> "Scaling":
        """Fit to features (n, d), n ≥ 1. A constant feature gets a spread of 1."""
        knee = _knees(features)
        values = np.sort(_compress(features, knee), axis=0)
        trim = int(np.ceil(TRIMMED_SHARE * len(values))) if len(values) > 3 else 0
        values = values.clip(values[trim], values[-1 - trim])
        spread = values.std(0)
        return cls(knee, values.mean(0), np.where(spread > 1e-9, spread, 1.0))

    def __call__(self, features: Floats) -> Floats:
        return ((_compress(features, self.knee) - self.centre) / self.spread).clip(-CLIP, CLIP)

    def ignoring(self, features: list[int]) -> "Scaling":
        """The same, but these features scale to zero whatever their values."""
        spread = self.spread.copy()
        spread[features] = 1e30
        return Scaling(self.knee, self.centre, spread)


def _knees(features: Floats) -> Floats:
    sizes = np.sort(np.abs(features), axis=0)
    positive, negative = (features > 0).sum(0), (features < 0).sum(0)
    nonzero = positive + negative
    # The lower median of the values that are not zero.
    middle = np.minimum(len(sizes) - 1 - nonzero // 2, len(sizes) - 1)
    typical = np.where(nonzero, sizes[middle, np.arange(sizes.shape[1])], 1.0).clip(1e-100, 1e100)
    one_signed = np.maximum(positive, negative) >= ONE_SIGNED_SHARE * nonzero
    return typical * np.where(one_signed, LOG_KNEE, LINEAR_KNEE)


def _compress(features: Floats, knee: Floats) -> Floats:
    return np.arcsinh(features.clip(-1e150, 1e150) / knee)  # the clip keeps the quotient finite
