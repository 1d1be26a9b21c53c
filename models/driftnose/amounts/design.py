"""Describe readings in the terms in which the regression compares them."""

from dataclasses import dataclass, fields

import numpy as np

from driftnose.arrays import Floats, Ints
from driftnose.gaussians import class_means
from driftnose.readings import Readings

# Shares of a class's median amount, below which errors are absolute. The last is nearly linear.
KNEES = (0.04, 0.4, 2.0)
CLEARLY_BETTER = 0.2  # log-likelihood for each label, by which a higher knee must win
LEAST_SPREAD = 0.3  # of y, for a calibration that shows each class at a single level
RIDGE = 15.0  # on scaled features, for the first estimate of a reading's level
MONTH = 30 * 86_400.0  # seconds


@dataclass(frozen=True)
class Points:
    """Parallel arrays, one row a reading."""

    classes: Ints
    x: Floats  # (n, d): from the class's centre
    level: Floats  # a first estimate of y, in deviations
    bend: Floats  # its square, which stops growing at the top of the calibrated range
    occasions: Floats  # the clock of drift
    sources: Ints

    def __getitem__(self, rows: Ints) -> "Points":
        return Points(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass(frozen=True)
class Design:
    """Each class's origin and units, taken from the first occasions on which it had amounts."""

    knee: Floats  # (classes,)
    mean: Floats  # (classes,): of y = asinh(amount / knee)
    spread: float  # of y within the classes
    centre: Floats  # (classes, d)
    direction: Floats  # (classes, d): z − centre to the level
    top: Floats  # (classes,): the highest level

    @classmethod
    def fit(cls, z: Floats, classes: Ints, amounts: Floats, count: int) -> "Design":
        """The knee is that under which y is most nearly linear in z, as in Box and Cox's method."""
        typical, centre = np.zeros(count), class_means(z, classes, count)
        x, solutions, members = z - centre[classes], np.zeros(z.shape), np.eye(count)[classes].T
        for number in np.unique(classes):
            own, positive = classes == number, amounts[(classes == number) & (amounts > 0)]
            typical[number] = np.median(positive) if len(positive) else 1
            solutions[own] = np.linalg.solve(x[own] @ x[own].T + RIDGE * np.eye(own.sum()), x[own])
        options = []
        for rank, knee in enumerate(np.outer(KNEES, typical)):
            y = np.arcsinh(amounts / knee[classes])
            mean = class_means(y[:, None], classes, count)[:, 0]
            y -= mean[classes]
            spread = max(float(y.std()), LEAST_SPREAD / (1 + KNEES[rank]))
            direction = (members * y / spread) @ solutions
            level = (x * direction[classes]).sum(1)
            slopes = members @ (level * y) / (members @ level**2 + 1e-12)
            error = np.square(y - slopes[classes] * level).mean() + 1e-4 * spread**2
            gauged = np.hypot(amounts, knee[classes])[np.abs(y) > 1e-9]
            cost = np.log(error) / 2 + np.log(gauged).sum() / max(1, len(gauged))
            top = np.maximum((members * level).max(1), 0.01)
            options.append(
                (cost + rank * CLEARLY_BETTER, cls(knee, mean, spread, centre, direction, top))
            )
        return min(options, key=lambda option: option[0] if len(gauged) else 0)[1]

    def points(self, z: Floats, classes: Ints, occasions: Floats, sources: Ints) -> Points:
        x = z - self.centre[classes]
        level = (x * self.direction[classes]).sum(1)
        return Points(
            classes, x, level, np.minimum(np.abs(level), self.top[classes]) ** 2, occasions, sources
        )

    def targets(self, amounts: Floats, classes: Ints) -> Floats:
        return (np.arcsinh(amounts / self.knee[classes]) - self.mean[classes]) / self.spread


def steps_between(readings: Readings, by_calendar: bool = False) -> Floats:
    """How far the clock of drift moves from each reading to the next, as (n − 1,).

    It moves by 1 a month, and by at least 1 to another device, or to a later time if other readings
    came in between. So a calibration and a visit are one occasion each, even if the dates of a
    replayed history are only those of its upload. `by_calendar` leaves that rule out.
    """
    seconds = np.diff(readings.times)
    apart = (seconds > 0) & (np.abs(np.diff(readings.ids)) > 1) & (not by_calendar)
    return np.where(
        np.diff(readings.sources) != 0, 1, np.maximum(apart, (seconds / MONTH).clip(0, 12))
    )
