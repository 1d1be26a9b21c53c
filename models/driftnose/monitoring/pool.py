"""Find where old readings stop describing a device, for the methods that need a batch."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from driftnose.arrays import Bools, Floats, Ints, squared_distances, thin
from driftnose.bundle import Bundle
from driftnose.readings import Place, Readings
from driftnose.scaling import Scaling

POOL_SIZE = 4000
FEWEST_TO_COMPARE = 30  # readings on either side of a possible boundary
COMPARED = 300  # readings sampled from either side
SCALED_BY = 600  # readings
USUAL = 0.9  # without drift, this share of readings has a neighbour within the usual distance
NOVEL = 0.35  # of new readings must lack one; low, since a needless pool costs only a few labels
RUN = 20  # readings; those so close in time are more alike than any later one will be


@dataclass(frozen=True)
class PoolBounds:
    start: Place = (-1e300, 0)
    unchecked: Place = (-1e300, 0)  # readings from here on have not been compared with the past
    labelled_pools: int = 0  # how many earlier pools had a label
    opened_with: int = 0  # how many readings came together at its start

    @classmethod
    def load(cls, state: Bundle) -> "PoolBounds":
        return cls(**state.get("pool", {}))

    def save(self) -> Bundle:
        return {"pool": asdict(self)}

    @property
    def is_first_drift(self) -> bool:
        """Whether the earlier labels describe one state of the sensors, as in the papers."""
        return self.labelled_pools <= 1

    def is_batch(self, pool: Bools) -> bool:
        """Whether most of the pool came at once, as in the papers."""
        return 2 * self.opened_with > pool.sum()

    def advance(self, readings: Readings) -> "PoolBounds":
        """Open a new pool if many unchecked readings lie far from every earlier one."""
        own = ~readings.borrowed
        new = np.flatnonzero(own & readings.since(*self.unchecked))
        if len(new) < FEWEST_TO_COMPARE:
            return self
        old = np.flatnonzero(own & ~readings.since(*self.unchecked))
        time, last = readings.place(new[-1])
        pool = readings.since(*self.start)[old]
        if pool.sum() < FEWEST_TO_COMPARE or _novelty(readings.features, old, pool, new) <= NOVEL:
            return replace(self, unchecked=(time, last + 1))
        labelled_pools = self.labelled_pools + bool(readings.labelled[old[pool]].any())
        return PoolBounds(readings.place(new[0]), (time, last + 1), labelled_pools, len(new))

    def members(self, readings: Readings) -> Bools:
        """The device's latest POOL_SIZE readings since the start."""
        inside = ~readings.borrowed & readings.since(*self.start)
        inside[np.flatnonzero(inside)[:-POOL_SIZE]] = False
        return inside


def _novelty(features: Floats, old: Ints, pool: Bools, new: Ints) -> float:
    """The share of the new rows that lie unusually far from all old ones.

    What is usual comes from the old rows that are in the `pool`, so a young pool, whose readings
    are still sparse, is not ended by more of the same.
    """
    z = Scaling.fit(features[thin(old, SCALED_BY)])(features).astype(np.float32)
    probes = thin(old[pool], COMPARED)
    apart = np.abs(probes[:, None] - old) > min(RUN, len(old) // 8)
    neighbours = np.where(apart, squared_distances(z[probes], z[old]), np.inf).min(1)
    gaps = squared_distances(z[thin(new, COMPARED)], z[old]).min(1)
    return float((gaps > np.quantile(neighbours, USUAL) + 1e-4).mean())
