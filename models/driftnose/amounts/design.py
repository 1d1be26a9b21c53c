"""Describe readings in the terms in which the regression compares them."""

from dataclasses import dataclass, fields

import numpy as np

from driftnose.arrays import Floats, Ints
from driftnose.gauge import LEVEL_CLIP
from driftnose.gaussians import class_means
from driftnose.readings import Readings

KNEE = 0.08  # of a class's median amount; below it errors count as absolute, and not as relative
LEAST_SPREAD = 0.3  # of y, for a calibration that shows each class at a single level
RIDGE = 15.0  # on scaled features, for the first estimate of a reading's level
MONTH = 30 * 86_400.0  # seconds


@dataclass(frozen=True)
class Points:
    """Parallel arrays, one row a reading."""

    classes: Ints
    x: Floats  # (n, d): from the class's centre
    level: Floats  # a first estimate of y, in deviations
    occasions: Floats  # the clock of drift
    sources: Ints

    def __getitem__(self, rows: Ints) -> "Points":
        return Points(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def bend(self) -> Floats:
        return np.square(self.level.clip(-LEVEL_CLIP, LEVEL_CLIP))


@dataclass(frozen=True)
class Design:
    """Each class's origin and units, taken from the first occasions on which it had amounts."""

    knee: Floats  # (classes,)
    mean: Floats  # (classes,): of y = asinh(amount / knee)
    spread: float  # of y within the classes
    centre: Floats  # (classes, d)
    direction: Floats  # (classes, d): z − centre to the level

    @classmethod
    def fit(cls, z: Floats, classes: Ints, amounts: Floats, count: int) -> "Design":
        knee, direction = np.zeros(count), np.zeros((count, z.shape[1]))
        for number in np.unique(classes):
            positive = amounts[(classes == number) & (amounts > 0)]
            knee[number] = KNEE * np.median(positive) if len(positive) else 1
        y = np.arcsinh(amounts / knee[classes])
        mean, centre = class_means(y[:, None], classes, count)[:, 0], class_means(z, classes, count)
        x, y = z - centre[classes], y - mean[classes]
        spread = max(float(y.std()), LEAST_SPREAD)
        for number in np.unique(classes):
            own = x[classes == number]
            gram = own @ own.T + RIDGE * np.eye(len(own))
            direction[number] = np.linalg.solve(gram, y[classes == number] / spread) @ own
        return cls(knee, mean, spread, centre, direction)

    def points(self, z: Floats, classes: Ints, occasions: Floats, sources: Ints) -> Points:
        x = z - self.centre[classes]
        level = (x * self.direction[classes]).sum(1)
        return Points(classes, x, level, occasions, sources)

    def targets(self, amounts: Floats, classes: Ints) -> Floats:
        return (np.arcsinh(amounts / self.knee[classes]) - self.mean[classes]) / self.spread


def steps_between(readings: Readings) -> Floats:
    """How far the clock of drift moves from each reading to the next, as (n − 1,).

    It moves by 1 a month, and by at least 1 to another device, or to a later time if other readings
    came in between. So a calibration and a visit are one occasion each, even if the dates of a
    replayed history are only those of its upload.
    """
    seconds = np.diff(readings.times)
    apart = (seconds > 0) & (np.abs(np.diff(readings.ids)) > 1)
    return np.where(np.diff(readings.sources) != 0, 1, np.maximum(apart, months(seconds)))


def months(seconds: Floats) -> Floats:
    return np.clip(seconds / MONTH, 0, 12)
