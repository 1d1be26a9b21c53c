"""The frame of AL-DC: cluster the pool, and let the clusters take turns."""

from collections.abc import Iterable

import numpy as np

from driftnose import gaussians
from driftnose.arrays import Bools, Floats, Ints, squared_distances

MOST_ITERATIONS = 100


def cluster(pool: Floats, class_means: Floats) -> Ints:
    """k-means started from the class means (equations 6 to 8). An empty cluster stays put."""
    means, members = class_means.copy(), np.full(len(pool), -1)
    for _ in range(MOST_ITERATIONS):
        previous, members = members, squared_distances(pool, means).argmin(1)
        if (members == previous).all():
            break
        filled = np.bincount(members, minlength=len(means)) > 0
        means[filled] = gaussians.class_means(pool, members, len(means))[filled]
    return members


class Flags:
    """The paper's flag vector, held as the clusters that have had their turn in this round."""

    def __init__(self, spent: Iterable[str] = ()) -> None:
        self.spent = set(spent)

    def spend(self, name: str) -> None:
        """Lower a cluster's flag. If it was down already, a new round has begun."""
        if name in self.spent:
            self.spent.clear()
        self.spent.add(name)

    def next_cluster(self, worth: dict[str, float]) -> str:
        """Equation 9: of the clusters in `worth` whose flag is up, the most informative."""
        waiting = [name for name in worth if name not in self.spent] or list(worth)
        return max(waiting, key=worth.__getitem__)


def mean_worth(values: Floats, names: list[str], members: Ints, free: Bools) -> dict[str, float]:
    """The mean informativeness of each cluster that still has a free candidate."""
    return {names[k]: values[free & (members == k)].mean() for k in np.unique(members[free])}
