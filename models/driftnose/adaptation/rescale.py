"""The one label-free step that AL-DC relies on: scale the training set and the pool apart."""

import numpy as np

from driftnose.arrays import Bools, Floats
from driftnose.readings import Readings
from driftnose.scaling import Scaling

FEWEST = 30  # readings, for a mean and a deviation that can be trusted


def common_scaling(readings: Readings) -> Scaling:
    """The scale of the labelled readings, or of all while those are few."""
    enough = readings.labelled.sum() >= FEWEST
    return Scaling.fit(readings.features[readings.labelled] if enough else readings.features)


def rescale(readings: Readings, pool: Bools, is_batch: bool) -> tuple[Scaling, Floats]:
    """Returns the scaling for new readings, and all readings scaled, as (n, d).

    Scaling a pool by itself removes the drift that all gases share, but would move a pool of one
    gas to the origin. So it is done only once the pool's labels cover most of the classes. And it
    is done only for a batch. A stream follows on from the latest labels, and scaling it by itself
    would part it from them.
    """
    earlier = readings.labelled & ~pool
    mixed = 2 * len(readings[pool].classes) > max(2, len(readings.classes))
    if not (is_batch and mixed) or min(earlier.sum(), pool.sum()) < FEWEST:
        scaling = common_scaling(readings)
        return scaling, scaling(readings.features)
    before, now = Scaling.fit(readings.features[earlier]), Scaling.fit(readings.features[pool])
    return now, np.where(pool[:, None], now(readings.features), before(readings.features))
