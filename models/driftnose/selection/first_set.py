"""Requests for a device that knows fewer than two classes, where no measure is defined."""

import numpy as np

from driftnose.arrays import Bools, Floats, squared_distances
from driftnose.selection.requests import Pick
from driftnose.selection.spread import SAME

REASON = "Too few classes are known yet, and this reading stands for many that have no label."


def first_set(candidates: Floats, known: Floats, claimed: Bools, count: int) -> list[Pick]:
    """Greedy k-medoids: each pick brings the pool closest to a labelled or claimed reading.

    Unlike taking the farthest reading, this prefers the middle of a group to a stray glitch.
    """
    distances = np.sqrt(squared_distances(candidates, candidates))
    covering = np.concatenate([known, candidates[claimed]])
    gaps = np.full(len(candidates), distances.max() + 1)
    if len(covering):
        gaps = np.sqrt(squared_distances(candidates, covering).min(1))
    # Gains only shrink, so an outdated one is renewed only once it is the greatest.
    gains, picks = np.where(claimed, -1, np.inf), []
    for _ in range(min(count, (~claimed).sum())):
        renewed = set[int]()
        while (row := int(gains.argmax())) not in renewed:
            gains[row] = np.maximum(gaps - distances[row], 0).sum()
            renewed.add(row)
        picks.append(Pick(row, REASON, useful=gaps[row] ** 2 > SAME))
        gains[row], gaps = -1, np.minimum(gaps, distances[row])
    return picks
