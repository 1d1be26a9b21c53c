"""Which readings' amounts are worth an expert's time, and their place in the one queue."""

from itertools import zip_longest

import numpy as np

from driftnose.arrays import Floats, Ints
from driftnose.readings import Readings
from driftnose.selection.requests import Request

PLANNED = 12
TYPICAL = 0.8  # of a class's readings; the least certain are often glitches, and teach little
WORTH_ASKING = 0.01  # by which a label must be expected to lower the mean relative error


def pick(
    readings: Readings,
    classes: Ints,
    covariance: Floats,
    unmoved: Floats,
    noise: float,
    spread: float,
) -> list[tuple[int, bool]]:
    """Rows, each lowering the others' variance most once the earlier ones are answered.

    `covariance` allows for a drift since the last label, and ranks them. `unmoved` allows only for
    what the readings and the calendar show, and says whether each is wanted.
    """
    typical, variances = np.zeros(len(readings), dtype=bool), covariance.diagonal()
    for number in np.unique(classes):
        own = classes == number
        typical[own] = variances[own] <= np.quantile(variances[own], TYPICAL, method="higher")
    free = typical & ~readings.labelled & readings.askable & ~readings.claimed
    for row in np.flatnonzero(readings.claimed & ~readings.labelled).tolist():
        covariance, unmoved = (_answered(one, row, noise) for one in (covariance, unmoved))
    picks: list[tuple[int, bool]] = []
    while free.any() and len(picks) < PLANNED:
        worth = np.square(covariance[typical]).sum(0) / (covariance.diagonal() + noise)
        row, before = int(np.where(free, worth, -1).argmax()), unmoved.diagonal()
        covariance, unmoved = (_answered(one, row, noise) for one in (covariance, unmoved))
        gain = np.sqrt(before + noise) - np.sqrt(unmoved.diagonal() + noise)
        picks.append((row, bool(spread * gain[typical].mean() > WORTH_ASKING)))
        free[row] = False
    return picks


def merged(classes: list[Request], amounts: list[Request], amounts_first: bool) -> list[Request]:
    """One answer gives both, so they share a queue. A reading keeps its first place in it."""
    pairs = zip_longest(*((amounts, classes) if amounts_first else (classes, amounts)))
    turns = [request for pair in pairs for request in pair if request]
    from_amounts, queue = {id(request) for request in amounts}, dict[int, Request]()
    for request in sorted(turns, key=lambda r: not (r.wanted or id(r) in from_amounts)):
        if request.reading_id not in queue or request.wanted > queue[request.reading_id].wanted:
            queue[request.reading_id] = request
    return list(queue.values())


def _answered(covariance: Floats, row: int, noise: float) -> Floats:
    return covariance - np.outer(covariance[row] / (covariance[row, row] + noise), covariance[row])
