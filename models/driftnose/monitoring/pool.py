"""Find where old readings stop describing a device, for the methods that need a batch."""

from dataclasses import dataclass

import numpy as np

from driftnose.arrays import Bools, squared_distances, thin
from driftnose.readings import Place, Readings
from driftnose.scaling import Scaling

POOL_SIZE = 4000
FEWEST_TO_COMPARE = 30  # readings on either side of a possible boundary
COMPARED = 300  # readings sampled from either side
USUAL = 0.9  # without drift, this share of readings has a neighbour within the usual distance
MOSTLY = 0.6


@dataclass(frozen=True)
class PoolBounds:
    start: Place = (-1e300, 0)
    unchecked: Place = (-1e300, 0)  # readings from here on have not been compared with the past

    def advance(self, readings: Readings) -> "PoolBounds":
        """Open a new pool if most unchecked readings lie far from every earlier one."""
        own = ~readings.borrowed
        new = np.flatnonzero(own & readings.since(*self.unchecked))
        if len(new) < FEWEST_TO_COMPARE:
            return self
        old = np.flatnonzero(own & ~readings.since(*self.unchecked))
        start = self.start
        if len(old) >= FEWEST_TO_COMPARE:
            z = Scaling.fit(readings.features[old])(readings.features)
            among_old = squared_distances(z[thin(old, COMPARED)], z[old])
            usual = np.quantile(np.partition(among_old, 1, axis=1)[:, 1], USUAL)
            gaps = squared_distances(z[thin(new, COMPARED)], z[old]).min(1)
            if (gaps > usual + 1e-9).mean() > MOSTLY:
                start = readings.place(new[0])
        return PoolBounds(start, (float(readings.times[new[-1]]), int(readings.ids[new[-1]]) + 1))

    def members(self, readings: Readings) -> Bools:
        """The device's latest POOL_SIZE readings since the start."""
        inside = ~readings.borrowed & readings.since(*self.start)
        inside[np.flatnonzero(inside)[:-POOL_SIZE]] = False
        return inside
