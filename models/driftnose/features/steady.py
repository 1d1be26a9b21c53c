"""Steady-state levels, for noisy traces that have neither a baseline nor a recovery."""

import numpy as np
from numpy.typing import ArrayLike

from driftnose.features.transient import REFERENCE_RATE_HZ, Span, TraceFeatures, phases

PER_SENSOR = ("level",)
SETTLED_SHARE = 1 / 3  # of the exposure, at its end


def extract(
    samples: ArrayLike,
    rate_hz: float = REFERENCE_RATE_HZ,
    exposure: Span | None = None,
    recovery: Span | None = None,
) -> TraceFeatures:
    """Reduce samples (time steps, sensors) to each sensor's settled median, which no spike moves.

    >>> extract([[1.0]] * 8 + [[5.0], [5.0], [900.0], [5.0]]).values.tolist()
    [5.0]
    """
    trace = np.asarray(samples, dtype=float)
    exposed = trace[phases(len(trace), rate_hz, exposure, recovery)[0]]
    settled = exposed[-max(1, round(SETTLED_SHARE * len(exposed))) :]
    with np.errstate(all="ignore"):
        levels = np.median(settled, axis=0)
    if not np.isfinite(levels).all():
        raise ValueError("the values give features that are not finite")
    return TraceFeatures(levels, [])
