"""Avoid requesting labels for similar readings at the same time."""

import numpy as np
from scipy.stats import rankdata

from driftnose.arrays import Bools, Floats, squared_distances

NEAR_SHARE = 0.1  # of the pool counts as a reading's neighbourhood
SAME = 1e-9  # squared distance, in scaled units, under which two readings are copies


class Spread:
    """Picks candidates by rank of informativeness, discounted near those already picked.

    The first pick is the plain maximum, so asking one at a time follows the paper exactly.
    """

    def __init__(self, candidates: Floats, values: Floats) -> None:
        self.distances = squared_distances(candidates, candidates)
        apart = self.distances[self.distances > SAME]
        self.reach = (
            np.quantile(apart[:: 1 + len(apart) // 10_000], NEAR_SHARE) if len(apart) else 1
        )
        self.merit = rankdata(values)
        self.free = np.ones(len(candidates), dtype=bool)
        self.copies = np.zeros(len(candidates), dtype=bool)  # of a pick

    def best(self, among: Bools | bool = True) -> int:
        return int(np.where(self.free & among, self.merit, -1).argmax())

    def take(self, row: int) -> None:
        self.free[row] = False
        self.copies |= self.free & (self.distances[row] <= SAME)
        self.avoid(self.distances[[row]])

    def avoid(self, distances: Floats) -> None:
        """Discount candidates near some points, by squared distances (points, candidates)."""
        self.merit *= (1 - np.exp(-distances / self.reach)).prod(0)
