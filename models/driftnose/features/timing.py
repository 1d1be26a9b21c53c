"""Bring samples with uneven timestamps onto an even grid."""

import numpy as np

from driftnose.arrays import Floats

GAP_STEPS = 5  # a gap is short if it spans no more than this many usual steps,
GAP_SHARE = 0.1  # or no more than this share of the trace
MOST_GROWTH = 4  # of the number of steps, when bursts make the usual step tiny


def spread_out(times: Floats) -> Floats:
    """Seconds after the first sample. Those that share a coarse clock's tick are spread over it.

    >>> spread_out(np.array([7.0, 7.0, 8.0, 8.0])).tolist()
    [0.0, 0.5, 1.0, 1.5]
    """
    if (backwards := times[1:] < times[:-1]).any():
        raise ValueError(f"the time goes backwards at step {backwards.argmax() + 1}")
    if not 1e-9 < times[-1] / 2 - times[0] / 2 < 1e12:
        raise ValueError("the times must span more than a moment, and be in seconds")
    ticks, firsts, counts = np.unique(times - times[0], return_index=True, return_counts=True)
    step = np.median(np.diff(ticks))
    within = np.arange(len(times)) - np.repeat(firsts, counts)
    lengths = np.minimum(np.diff(ticks, append=np.inf), step)
    return np.repeat(ticks, counts) + within * np.repeat(lengths / counts, counts)


def on_even_grid(samples: Floats, times: Floats) -> tuple[Floats, float]:
    """Samples (steps, channels) interpolated to their usual step, and its rate in Hz."""
    if len(times) != len(samples):
        raise ValueError(f"there are {len(times)} times for {len(samples)} steps")
    times = spread_out(times)
    steps, duration = np.diff(times), times[-1]
    if steps.max() > max(GAP_STEPS * np.median(steps), GAP_SHARE * duration):
        raise ValueError(
            f"nothing was measured for {steps.max():g} s after step {steps.argmax()}, which is too "
            f"long to bridge in a trace of {duration:g} s"
        )
    count = int(np.clip(round(duration / np.median(steps)), 1, MOST_GROWTH * len(times)))
    grid = np.linspace(0, duration, count + 1)
    return np.column_stack([np.interp(grid, times, c) for c in samples.T]), count / duration
