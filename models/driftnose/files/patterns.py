"""What a column's numbers say of it."""

import numpy as np

from driftnose.arrays import Floats

MOST_CLASSES = 20  # of a column that is suspected of holding labels
FEWEST_TICKS, FEWEST_UNEVEN_TICKS = 6, 16


def is_clock(values: Floats, name: str) -> bool:
    """For a column whose name suggests a time, such as `t` or `rise time`."""
    steps = np.diff(values)
    if name == "t" or len(steps) < 2:  # a temperature may rise too
        return ticks(values) or bool(len(steps) and values[0] == 0 and (steps > 0).all())
    return bool((steps >= 0).mean() >= 0.9 and (steps > 0).any())


def ticks(values: Floats) -> bool:
    """Whether it grows by an even step, perhaps with a few restarts."""
    steps = np.diff(values)
    if len(values) < FEWEST_TICKS or not (step := np.median(steps)) > 0:
        return False
    return bool((steps > 0).mean() >= 0.9 and (np.abs(steps - step) <= 0.15 * step).mean() >= 0.8)


def climbs(values: Floats) -> bool:
    """Whether it grows in every row and along a straight line, as a clock with jitter does."""
    if len(values) < FEWEST_UNEVEN_TICKS or not (np.diff(values) > 0).all():
        return False
    line = np.linspace(values[0], values[-1], len(values))
    return bool(np.abs(values - line).max() < 0.08 * np.ptp(values))


def counts(values: Floats) -> bool:
    """Whether it goes 1, 2, 3, perhaps with a few gaps."""
    enough = len(values) >= (3 if values[0] in (0, 1) else FEWEST_TICKS)
    return enough and not (values % 1).any() and bool((np.diff(values) == 1).mean() >= 0.9)


def has_few_whole_numbers(values: Floats) -> bool:
    distinct = np.unique(values[~np.isnan(values)])
    return 0 < len(distinct) <= MOST_CLASSES and bool(np.isin(distinct, range(-1, 100)).all())


def is_dosed(values: Floats, is_trace: bool) -> bool:
    """Whether it keeps to a few levels, and holds each in a trace. One level above 0 is stuck."""
    levels = np.unique(values)
    if len(levels) > min(MOST_CLASSES, len(values) / 3) or (len(levels) == 1 and levels[0]):
        return False
    return not is_trace or bool((np.diff(values) != 0).mean() <= 0.1)
