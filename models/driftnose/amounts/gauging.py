"""Turn the process, as it stands now, into the few arrays that are served."""

from dataclasses import replace

import numpy as np

from driftnose.amounts.design import Design, Points
from driftnose.amounts.process import Process
from driftnose.arrays import Floats
from driftnose.gauge import LEVEL_CLIP, Gauge
from driftnose.gaussians import class_means
from driftnose.readings import OWN

HEAVY_TAILS = 2.0  # times the noise, so that a normal interval holds 90 % of Student's t
NO_SLOPE = 0.5  # the variance of y that is added for a class whose labels all have one amount
FADING = 0.1  # a label's weight for each occasion of its age, in where the latest labels lie
CAUTION, DAMPING = 0.7, 0.9  # at most this share of the estimate is the damped first estimate
DRIFTED = (
    0.03  # the squared shift, as a share of the labels' scatter, at which that share is reached
)


def as_gauge(
    design: Design, process: Process, now: float, current: Points, variances: Floats
) -> Gauge:
    """`current` are the latest readings, and `variances` their posterior variances."""
    count, known, spread = len(design.knee), process.points, design.spread
    each = design.points(design.centre, np.arange(count), np.full(count, now), np.full(count, OWN))
    found, plain = process.coefficients(each), design.direction
    offset, bend, slope = (found[shape][:, 0] for shape in ("offset", "bend", "slope"))
    weights = found["linear"] + slope[:, None] * plain

    # The posterior variance is served as a constant, plus a term for the distance from the labels.
    moved = class_means(known.x, known.classes, count, FADING ** (now - known.occasions).clip(0, 9))
    growth, variance = process.slope_variance, process.covariance(replace(each, x=moved))
    rest = variances - growth * np.square(current.x - moved[current.classes]).sum(1)
    least, most, caution = np.zeros((3, count))
    variance = variance.diagonal().copy()
    for number in np.unique(known.classes):
        labels, latest = known.classes == number, current.classes == number
        y = design.mean[number] + spread * process.targets[labels]
        least[number], most[number] = y.min(), y.max()
        if latest.any():
            variance[number] = max(np.median(rest[latest]), 0)
        if latest.sum() > 1 and np.ptp(known.occasions[labels]) < 1:
            shift = _shift(known.x[labels], y, current.x[latest])
            caution[number] = CAUTION * np.clip(shift / DRIFTED, 0, 1)

    weights += caution[:, None] * (DAMPING * plain - weights)
    return Gauge(
        knee=design.knee,
        centre=design.centre.astype(np.float32),
        direction=(plain * LEVEL_CLIP / design.top[:, None]).astype(np.float32),
        weights=(spread * weights).astype(np.float32),
        bias=design.mean + spread * (1 - caution) * (offset - bend),
        curvature=spread * (1 - caution) * bend * (design.top / LEVEL_CLIP) ** 2,
        moved=moved.astype(np.float32),
        variance=spread**2 * (variance + HEAVY_TAILS * process.noise) + NO_SLOPE * (least == most),
        growth=np.full(count, growth * spread**2),
        least=least,
        most=most,
    )


def _shift(labelled: Floats, y: Floats, latest: Floats) -> float:
    """How far a class has moved in ways that no amount explains, squared and in its own scatter.

    The fine structure of one calibration does not survive such a drift. Until a later label says
    what does, the estimate leans on the ridge regression, which rests on the strong directions.
    """
    axis = labelled.T @ (y - y.mean())
    aside = latest - np.outer(latest @ axis, axis) / max(axis @ axis, 1e-12)
    shift = np.square(aside.mean(0)).sum() - aside.var(0, ddof=1).sum() / len(aside)
    return shift / max(labelled.var(0).sum(), 1e-9)
