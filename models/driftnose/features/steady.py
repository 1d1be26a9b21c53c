"""Steady-state levels, for noisy traces that have neither a baseline nor a recovery."""

import numpy as np
from numpy.typing import ArrayLike

from driftnose.features.transient import REFERENCE_RATE_HZ, Span, TraceFeatures, phases

PER_SENSOR = ("level",)
SETTLED_SHARE = 1 / 3  # of the exposure, at its end
TRIMMED_SHARE = 0.25  # at each end of the values, so that spikes and dropouts do not count


def extract(
    samples: ArrayLike,
    rate_hz: float = REFERENCE_RATE_HZ,
    exposure: Span | None = None,
    recovery: Span | None = None,
) -> TraceFeatures:
    """Reduce samples (time steps, sensors) to each sensor's interquartile mean, once settled.

    >>> extract([[1.0]] * 8 + [[5.0], [5.0], [900.0], [5.0]]).values.tolist()
    [5.0]
    """
    trace = np.asarray(samples, dtype=float)
    exposed = trace[phases(len(trace), rate_hz, exposure, recovery)[0]]
    settled = exposed[-max(1, round(SETTLED_SHARE * len(exposed))) :]
    cut = int(TRIMMED_SHARE * len(settled))
    with np.errstate(all="ignore"):
        levels = np.sort(settled, axis=0)[cut : len(settled) - cut].mean(0)
    if not np.isfinite(levels).all():
        raise ValueError("the values give features that are not finite")
    return TraceFeatures(levels, [])
