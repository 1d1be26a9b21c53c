"""The eight features per sensor of the UCI drift set (Vergara et al., 2012)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from driftnose.arrays import Floats

REFERENCE_RATE_HZ = 100.0
SMOOTHING = (0.001, 0.01, 0.1)  # a in the AL-DC paper's equation 11, per sample at 100 Hz
PER_SENSOR = (
    "delta",
    "ratio",
    *(f"ema_max_{a}" for a in SMOOTHING),
    *(f"ema_min_{a}" for a in SMOOTHING),
)

Span = tuple[float, float]  # seconds from the first sample


@dataclass(frozen=True)
class TraceFeatures:
    values: Floats  # (8 × sensors,), sensor by sensor
    flagged: list[int]  # channels whose minimum is not above zero; their ratio is given as 1


def extract(
    samples: ArrayLike,
    rate_hz: float = REFERENCE_RATE_HZ,
    exposure: Span | None = None,
    recovery: Span | None = None,
) -> TraceFeatures:
    """Reduce samples (time steps, sensors) to max − min, max ÷ min, and the extremes of `ema`.

    The maxima of ema are taken over the exposure, its minima over the recovery, and the levels
    over both. Given one span alone, the other is the rest of the trace on its side.

    >>> extract([[2.0], [6.0], [6.0]]).values[:5].round(3).tolist()
    [4.0, 3.0, 0.004, 0.04, 0.4]
    """
    trace = np.asarray(samples, dtype=float, order="F")  # each pass runs along one sensor
    if trace.ndim != 2 or len(trace) < 2 or not trace.shape[1]:
        raise ValueError("a trace needs at least two time steps, each with one value a sensor")
    if not rate_hz > 0:
        raise ValueError(f"rate_hz must be above zero, not {rate_hz}")
    rising, falling = phases(len(trace), rate_hz, exposure, recovery)
    levels = np.concatenate([trace[rising], trace[falling]])
    low, high = levels.min(0), levels.max(0)
    with np.errstate(all="ignore"):
        averages = [ema(trace, a, rate_hz) for a in SMOOTHING]
        table = np.column_stack(
            [
                high - low,
                np.where(low > 0, high / low, 1.0),
                *(average[rising].max(0) for average in averages),
                *(average[falling].min(0) for average in averages),
            ]
        )
    if broken := np.flatnonzero(~np.isfinite(table).all(1)).tolist():
        raise ValueError(f"the values of column {broken[0]} give features that are not finite")
    return TraceFeatures(table.ravel(), np.flatnonzero(low <= 0).tolist())


def ema(trace: Floats, a: float, rate_hz: float = REFERENCE_RATE_HZ) -> Floats:
    """y[k] = (1 − a) y[k−1] + a (r[k] − r[k−1]) with y[0] = 0, as it would run at 100 Hz.

    One sample spans m = 100 / rate reference steps. Along a straight line between two samples,
    those m steps sum to y[k] = (1 − a)^m y[k−1] + (1 − (1 − a)^m) (r[k] − r[k−1]) / m.
    """
    from scipy.signal import lfilter  # takes a second, which every start would otherwise pay

    steps = REFERENCE_RATE_HZ / rate_hz
    kept = (1 - a) ** steps
    changes = np.diff(trace, axis=0, prepend=trace[:1])
    return lfilter([(1 - kept) / steps], [1, -kept], changes.T).T


def phases(
    length: int, rate_hz: float, exposure: Span | None, recovery: Span | None
) -> tuple[slice, slice]:
    """The rows of the exposure and of the recovery."""

    def rows(name: str, span: Span) -> slice:
        if not 0 <= span[0] < span[1] <= (length + 0.5) / rate_hz:
            raise ValueError(
                f"{name} must start before it ends, within the trace's {length / rate_hz:g} s; "
                f"it is {span[0]:g} to {span[1]:g} s"
            )
        return slice(min(int(span[0] * rate_hz), length - 1), round(span[1] * rate_hz) + 1)

    rising = rows("exposure", exposure) if exposure else None
    falling = rows("recovery", recovery) if recovery else None
    if exposure and recovery and recovery[0] < exposure[0]:
        raise ValueError("recovery starts before exposure does")
    return (
        rising or slice(0, falling.start + 1 if falling else None),
        falling or slice(min(rising.stop, length) - 1 if rising else 0, None),
    )
