"""The checks that a model must pass before it is served. They use only given labels."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from driftnose.arrays import Bools, Ints, Names, thin
from driftnose.model import Model
from driftnose.readings import Readings

RECENT = 40  # the latest labels, on which a candidate meets the served model
CHECKED = 300  # earlier labels, and readings for a collapse
SIGNIFICANCE = 0.05  # of the sign test: five losses and no win are the least that refuses
FORGIVEN = 0.1  # the share of the earlier labels that a candidate may lose
FEWEST_FOR_COLLAPSE = 30  # readings
COLLAPSED = 0.95  # share of the answers that go to one class
VARIED = 0.6  # the most that one class may hold among answers that count as varied
NOT_COMPARED = (
    "Its weights are finite. It was not compared, since no model was served, or that model's "
    "labels or settings no longer hold."
)


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class Match:
    """Which of some labels the candidate and the served model each get right."""

    ours: Bools
    theirs: Bools

    @classmethod
    def play(cls, candidate: Model, served: Model, readings: Readings) -> "Match":
        return cls(_hits(candidate, readings), _hits(served, readings))

    @property
    def lead(self) -> int:
        return int(self.ours.sum() - self.theirs.sum())

    @property
    def clearly_lost(self) -> bool:
        wins, differing = (self.ours & ~self.theirs).sum(), (self.ours != self.theirs).sum()
        return self.lead < 0 and bdtr(wins, differing, 0.5) < SIGNIFICANCE

    def describe(self, which: str) -> str:
        count = len(self.ours)
        return (
            f"Of {count} {which} label{'s' * (count != 1)}, it gets {self.ours.sum()} right and "
            f"the served model {self.theirs.sum()}."
        )


def recent_rows(readings: Readings, pool: Bools) -> Ints:
    """The latest labels of the device as it is now."""
    return np.flatnonzero(readings.labelled & pool & ~readings.borrowed)[-RECENT:]


def judge(candidate: Model, served: Model | None, readings: Readings, pool: Bools) -> Verdict:
    """Refuse a candidate that is broken, collapses classes, or is clearly worse than `served`.

    Sensors do change, so a candidate may give up earlier labels, but only to win recent ones.
    """
    if not candidate.is_finite:
        return Verdict(False, ("Its weights are not all finite.",))
    if served is None:
        return Verdict(True, (NOT_COMPARED,))

    rows = recent_rows(readings, pool)
    others = np.setdiff1d(np.flatnonzero(readings.labelled & ~readings.borrowed), rows)
    recent = Match.play(candidate, served, readings[rows])
    earlier = Match.play(candidate, served, readings[thin(others, CHECKED)])
    faults = []
    if recent.clearly_lost:
        faults.append("It does worse on recent labels.")
    if earlier.clearly_lost and -earlier.lead > FORGIVEN * len(earlier.ours) and recent.lead <= 0:
        faults.append("It does worse on earlier labels, and no recent label speaks for it.")
    if served.gauge and _amounts(candidate, served, readings).clearly_lost:
        faults.append("It does worse on recent amounts.")
    if collapse := _collapse(candidate, served, readings):
        faults.append(collapse)
    matches = {"recent": recent, "earlier": earlier}
    scores = [match.describe(which) for which, match in matches.items() if len(match.ours)]
    unchecked = "The device has no label of its own, so its accuracy could not be checked."
    return Verdict(not faults, (*faults, *(scores or [unchecked])))


def _hits(model: Model, readings: Readings) -> Bools:
    rows = zip(readings.ids.tolist(), model.predict(readings.features).tolist(), strict=True)
    said = [model.held_out.get(reading, answer) for reading, answer in rows]
    return np.array(said, dtype=str) == readings.labels


def _amounts(candidate: Model, served: Model, readings: Readings) -> Match:
    """Which of the latest amounts each model gets far closer to than the other does.

    Only those count that no later unlabelled reading has followed, for the sensors may have moved.
    """
    own = readings[~readings.borrowed]
    latest = own.times >= own.times[~own.labelled].max(initial=-np.inf)
    known = own[~np.isnan(own.amounts) & latest][-RECENT:]
    ours, theirs = (
        np.abs(model.predict_amount(known.features)[:, 0] - known.amounts)
        for model in (candidate, served)
    )
    margin = FORGIVEN * known.amounts
    return Match(2 * ours + margin < theirs, 2 * theirs + margin < ours)


def _collapse(candidate: Model, served: Model, readings: Readings) -> str | None:
    """One answer for readings that the served model tells apart, with no label to justify it.

    A nose may well smell one gas for days, so a uniform answer alone is no fault.
    """
    own = np.flatnonzero(~readings.borrowed)
    labelled = thin(np.flatnonzero(readings.labelled), CHECKED)
    for what, rows in (("recent", own[-CHECKED:]), ("labelled", labelled)):
        if len(rows) < FEWEST_FOR_COLLAPSE:
            continue
        part, allowed = readings[rows], len(rows) - COLLAPSED * len(rows)
        sample = part.features[::5]  # which mostly holds too many other answers already
        if len(sample) - _commonest(candidate.predict(sample))[1] > allowed:
            continue
        ours, theirs = candidate.predict(part.features), served.predict(part.features)
        name, count = _commonest(ours)
        varied = _commonest(theirs)[1] <= VARIED * len(rows)
        justified = (ours == part.labels).sum() > (theirs == part.labels).sum()
        if len(rows) - count <= allowed and varied and not justified:
            return (
                f"It collapses classes: it calls {count} of {len(rows)} {what} readings {name}, "
                "which the served model tells apart."
            )
    return None


def _commonest(answers: Names) -> tuple[str, int]:
    return Counter(answers.tolist()).most_common(1)[0]
