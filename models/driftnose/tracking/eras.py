"""Notice that new readings lie where none has lain: a new era begins."""

import numpy as np

from driftnose.arrays import Floats, squared_distances
from driftnose.readings import Place
from driftnose.tracking.memory import Memory

FEWEST = 20  # readings that make an era, and that it is compared with
SAMPLED = 150
USUAL = 0.9  # without drift, this share of readings has a neighbour within the usual distance
MOSTLY = 0.6


def new_era(memory: Memory, z: Floats) -> Place | None:
    """Where one starts, if most of the latest readings are far from every remembered class.

    The memory holds every class, so a change in which gases are measured opens no era.
    """
    own = np.flatnonzero(memory.current)
    tested = own[min(np.searchsorted(own, memory.new.argmax()), max(0, len(own) - FEWEST)) :]
    if len(tested) < FEWEST:
        return None
    earlier = (np.arange(len(z)) < tested[0]) | memory.readings.borrowed
    old = z[memory.active(memory.guesses, earlier)].astype(np.float32)
    if len(old) < FEWEST:
        return None
    neighbours = np.partition(squared_distances(old[-SAMPLED:], old), 1, axis=1)[:, 1]
    gaps = squared_distances(z[tested].astype(np.float32), old).min(1)
    far = gaps > np.quantile(neighbours, USUAL) + 1e-4
    if far[-max(FEWEST, len(far) // 4) :].mean() <= MOSTLY:
        return None
    # The cut that best parts near readings from far ones.
    cut = min(int(np.r_[0, np.cumsum(0.45 - far)].argmax()), len(far) - FEWEST)
    return (
        memory.readings.place(tested[cut]) if np.searchsorted(own, tested[cut]) >= FEWEST else None
    )
