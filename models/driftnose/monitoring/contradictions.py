"""Notice labels that contradict earlier ones wholesale, although the readings have not moved.

Swapped vials or a shifted column give many wrong labels that vouch for each other, so none of them
stands out among its neighbours. They stand out against the labels that came before them.
"""

import numpy as np

from driftnose.arrays import Bools, Floats, Ints, lower_quantile, squared_distances, thin
from driftnose.readings import Readings

SAMPLED = 60  # labels of a class, from each end of the history
MOST_LABELS = 720
CUTS = 16  # places in the history at which the later labels are set against the earlier
ESTABLISHED = 5  # earlier labels, and as many later ones, that a class needs
DISTINCT = 0.9  # of its earlier labels must have a nearest neighbour of their own class
USUAL = 0.9  # this share of a class's labels has a neighbour within its usual distance
UNMOVED = 2.0  # times the square of that distance
AMID = 2.5  # times the median of those squared distances, for the median label
MOSTLY = 0.6
FEWEST = 8


def contradicting(readings: Readings, scaled: Floats) -> list[int]:
    """The ids of such labels, among a device's own labelled readings in order, scaled as (n, d)."""
    if not len(own := np.flatnonzero(readings.labelled & ~readings.borrowed)):
        return []
    targets = np.unique(readings.labels[own], return_inverse=True)[1]
    count = max(ESTABLISHED, min(SAMPLED, MOST_LABELS // (2 * (targets.max() + 1))))
    rows = np.sort(np.concatenate([_ends(targets == t, count) for t in range(targets.max() + 1)]))
    known, targets, z = readings[own[rows]], targets[rows], scaled[own[rows]].astype(np.float32)
    distances = squared_distances(z, z)
    np.fill_diagonal(distances, np.inf)

    # A cut is worth trying where a known class's label differs from the nearest earlier one.
    nearest = np.where(np.tri(len(z), k=-1, dtype=bool), distances, np.inf).argmin(1)
    firsts = np.unique(targets, return_index=True)[1]
    odd = np.setdiff1d(np.flatnonzero(targets[nearest] != targets), firsts)
    cuts = thin(odd[(odd >= 2 * ESTABLISHED) & (odd <= len(z) - FEWEST)], CUTS)
    found = [known.ids[cut:][_disputed(distances, targets, known.confirmed, cut)] for cut in cuts]
    worst = max(found, key=len, default=known.ids[:0])
    return worst.tolist() if len(worst) >= FEWEST else []


def _ends(members: Bools, count: int) -> Ints:
    rows = np.flatnonzero(members)
    return np.union1d(rows[:count], rows[-count:])


def _disputed(distances: Floats, targets: Ints, confirmed: Bools, cut: int) -> Bools:
    """Which later labels lie amid another class, if most do, or most of their class."""
    earlier, later, classes = targets[:cut], targets[cut:], targets.max() + 1

    def count(of: Ints, where: Bools | None = None) -> Floats:
        return np.bincount(of, where, classes).astype(float)

    among, across = distances[:cut, :cut], distances[cut:, :cut]
    said = earlier[across.argmin(1)]
    neighbours = among.argmin(1)
    distinct = count(earlier, earlier[neighbours] == earlier) >= DISTINCT * count(earlier)
    distinct &= count(earlier) >= ESTABLISHED
    gaps, usual = among[np.arange(cut), neighbours], np.zeros(classes)
    for target in np.flatnonzero(distinct):
        usual[target] = lower_quantile(gaps[earlier == target], USUAL)
    unmoved = across.min(1) <= UNMOVED * usual[said] + 1e-4
    wrong = unmoved & (said != later) & distinct[said] & distinct[later]
    wrong &= (count(later, wrong & confirmed[cut:]) == 0)[later]
    if wrong.mean() < MOSTLY:
        wrong &= (count(later, wrong) >= np.maximum(ESTABLISHED, MOSTLY * count(later)))[later]
    if not wrong.any():
        return wrong
    # Drift can carry a class to the edge of where another was, but hardly into its midst.
    typical = np.median(gaps[np.isin(earlier, said[wrong])])
    return wrong & (np.median(across.min(1)[wrong]) <= AMID * typical + 1e-4)
