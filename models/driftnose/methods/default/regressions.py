"""The two accounts that take no guess for a label. Each is a logistic regression."""

import numpy as np

from driftnose.arrays import Bools, Floats, Ints
from driftnose.gaussians import recency
from driftnose.methods.default.eras import Variety
from driftnose.methods.default.logistic import fit_logistic
from driftnose.methods.default.memory import Memory

LEAST_DEVIATION = 0.05  # of a scaled feature within an era
MIXED = 0.25  # the variety of an era that holds several gases
DECAY = 0.5  # of a label's weight, for each later era with labels of its class
LATEST_DECAY = 0.9  # of the latest label's extra weight, for each label since
UNMOVED_WEIGHT = 0.3  # of a label where it was measured, against where it would lie today


def fit_labels(memory: Memory, z: Floats, trusted: Bools, start: Floats | None) -> Floats:
    """The account `labels`: nothing moved. Until a label comes, it is the frozen calibration."""
    p, beliefs = memory.parameters, memory.beliefs[trusted]
    weights = 1 + p.new_label_weight * beliefs.scored
    onehot = np.eye(len(memory.classes))[beliefs.labels]
    return fit_logistic(z[trusted], onehot, weights, p.penalty, start)


def fit_shift(memory: Memory, z: Floats, trusted: Bools, start: Floats | None) -> Floats:
    """The account `shift`: all classes moved together.

    Each label is learned both where it was measured and where that move would put it today.
    """
    p, beliefs = memory.parameters, memory.beliefs[trusted]
    sizes = np.bincount(beliefs.eras)[beliefs.eras]
    weights = np.sqrt(sizes.max() / sizes) * recency(beliefs.labels, beliefs.eras, DECAY, few=1)
    weights /= weights[sizes.argmax()].clip(0.03)
    later = np.arange(len(weights))[::-1]
    weights += p.latest_label_weight * LATEST_DECAY**later * beliefs.scored

    moved = _moved_to_today(memory, z, trusted, beliefs.labels)
    onehot = np.eye(len(memory.classes))[np.tile(beliefs.labels, 2)]
    both, weights = np.r_[z[trusted], moved], np.r_[UNMOVED_WEIGHT * weights, weights]
    return fit_logistic(both, onehot, weights, p.penalty, start)


def _moved_to_today(memory: Memory, z: Floats, rows: Bools, targets: Ints) -> Floats:
    """Give each era's labelled rows the means and deviations of the current era.

    Both eras must hold several gases, or the difference between them is not drift.
    """
    p, eras, moved = memory.parameters, memory.beliefs.eras, z[rows]
    variety = Variety.of(moved, targets)

    def mixed(era: Floats) -> bool:
        return 2 * len(era) >= p.era_readings and variety(era) > MIXED

    if mixed(now := z[memory.current]):
        for number in np.unique(eras[rows & ~memory.current]):
            if mixed(then := z[eras == number]):
                gain = (now.std(0) + LEAST_DEVIATION) / (then.std(0) + LEAST_DEVIATION)
                own = eras[rows] == number
                moved[own] = (moved[own] - then.mean(0)) * gain + now.mean(0)
    return moved
