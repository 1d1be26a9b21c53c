"""Notice that new readings lie where none has lain: a new era begins."""

from dataclasses import dataclass

import numpy as np

from driftnose.arrays import Floats, Ints, squared_distances
from driftnose.gaussians import class_means
from driftnose.methods.default.memory import Memory

USUAL = 0.9  # without drift, this share of readings has a neighbour within the usual distance
SAMPLED = 150  # readings from which that distance is taken


def era_start(memory: Memory, z: Floats, block: Ints) -> int | None:
    """The row at which one begins, if most readings up to the block's end are far from all before.

    The memory holds every class, so a change in which gases are measured begins no era.
    """
    p, beliefs = memory.parameters, memory.beliefs
    era = np.flatnonzero(memory.current[: block[-1] + 1])
    tested = era[-max(len(block), p.era_readings) :]
    earlier = np.flatnonzero(memory.active(np.arange(len(z)) < tested[0]))
    if len(tested) < p.era_readings or len(earlier) < p.class_readings:
        return None
    old = z[earlier]
    # In a run of one gas, a reading's neighbours in time are closer than any later reading will be.
    apart = np.abs(earlier[-SAMPLED:, None] - earlier) > min(p.era_readings, len(earlier) // 8)
    neighbours = np.where(apart, squared_distances(old[-SAMPLED:], old), np.inf).min(1)
    gaps = squared_distances(z[tested], old).min(1)
    far = gaps > np.quantile(neighbours, USUAL) + 1e-4
    named = memory.readings.labelled[tested]
    far[named] &= np.isin(beliefs.labels[tested[named]], beliefs.guesses[earlier])  # a new class
    if far[-max(p.era_readings, len(far) // 4) :].mean() <= p.era_novelty:
        return None
    # The cut that best parts near readings from far ones.
    cut = tested[min(np.r_[0, np.cumsum(0.45 - far)].argmax(), len(far) - p.era_readings)]
    ended = era[era < cut]
    calibration = len(ended) > 0 and memory.readings.labelled[ended].all()
    return int(cut) if len(ended) >= p.era_readings or calibration else None


@dataclass(frozen=True)
class Variety:
    """How far readings spread in the directions that part the classes, where the labels have 1.

    It is near 0 for a single gas, which hardly spreads, and for noise, which spreads everywhere.
    """

    directions: Floats  # (d, classes)
    along: float  # the labelled readings' variance in those directions
    total: float  # and in all

    @classmethod
    def of(cls, labelled: Floats, targets: Ints) -> "Variety":
        means = class_means(labelled, targets, targets.max() + 1)[np.unique(targets)]
        directions = (means - means.mean(0)).T
        return cls(directions, (labelled @ directions).var(0).sum(), labelled.var(0).sum())

    def __call__(self, z: Floats) -> float:
        share = (z @ self.directions).var(0).sum() / max(self.along, 1e-9)
        return share * self.total / max(self.total, z.var(0).sum(), 1e-9)
