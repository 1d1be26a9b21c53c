"""The checks that a model must pass before it is served. They use only given labels."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from driftnose.arrays import Ints, thin
from driftnose.model import Model
from driftnose.readings import Readings

TRIALS = 40  # the latest labels, on which a candidate meets the served model
SIGNIFICANCE = 0.05  # of the sign test: five losses and no win are the least that refuses
FEWEST_FOR_COLLAPSE = 30  # readings
CHECKED = 300  # readings
COLLAPSED = 0.95  # share of the answers that go to one class
VARIED = 0.6  # the most that one class may hold among answers that count as varied


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reasons: tuple[str, ...]


def trial_rows(readings: Readings) -> Ints:
    """The rows on which a candidate must be tried without seeing their labels."""
    return np.flatnonzero(readings.labelled & ~readings.borrowed)[-TRIALS:]


def judge(candidate: Model, served: Model | None, readings: Readings) -> Verdict:
    """Refuse a candidate that is broken, collapses classes, or is clearly worse than `served`."""
    if not candidate.is_finite:
        return Verdict(False, ("Its weights are not all finite.",))
    if served is None:
        return Verdict(True, ("Its weights are finite, and there is no model to compare it with.",))

    tried = readings[np.isin(readings.ids, list(candidate.trials))]
    ours, theirs = (_unseen_hits(model, tried) for model in (candidate, served))
    wins, losses = len(ours - theirs), len(theirs - ours)
    score = (
        f"Of {len(tried)} recent labels, each held out, it gets {len(ours)} right and the served "
        f"model {len(theirs)}."
    )
    faults = []
    if losses > wins and bdtr(wins, wins + losses, 0.5) < SIGNIFICANCE:
        faults.append(f"It does worse on recent labels. {score}")
    if collapse := _collapse(candidate, served, readings):
        faults.append(collapse)
    return Verdict(not faults, tuple(faults) or (score,))


def _unseen_hits(model: Model, readings: Readings) -> set[int]:
    """The readings that `model` gets right, by its trial where it has learned from the label."""
    rows = zip(
        readings.ids.tolist(), readings.labels, model.predict(readings.features), strict=True
    )
    return {reading for reading, label, said in rows if model.trials.get(reading, said) == label}


def _collapse(candidate: Model, served: Model, readings: Readings) -> str | None:
    """One answer for readings that the served model tells apart, with no label to justify it.

    A nose may well smell one gas for days, so a uniform answer alone is no fault.
    """
    own = np.flatnonzero(~readings.borrowed)
    labelled = thin(np.flatnonzero(readings.labelled), CHECKED)
    for what, rows in (("recent", own[-CHECKED:]), ("labelled", labelled)):
        if len(rows) < FEWEST_FOR_COLLAPSE:
            continue
        part = readings[rows]
        ours, theirs = candidate.predict(part.features), served.predict(part.features)
        names, counts = np.unique(ours, return_counts=True)
        varied = np.unique(theirs, return_counts=True)[1].max() <= VARIED * len(rows)
        justified = (ours == part.labels).sum() > (theirs == part.labels).sum()
        if counts.max() >= COLLAPSED * len(rows) and varied and not justified:
            return (
                f"It collapses classes: it calls {counts.max()} of {len(rows)} {what} readings "
                f"{names[counts.argmax()]}, which the served model tells apart."
            )
    return None
