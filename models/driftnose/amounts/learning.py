"""One fit of a device's amounts: its gauge, its report, and the amounts worth asking for."""

from dataclasses import dataclass, replace

import numpy as np

from driftnose.amounts.design import Design, steps_between
from driftnose.amounts.gauging import as_gauge
from driftnose.amounts.process import Process
from driftnose.amounts.queue import pick
from driftnose.arrays import Bools, Floats, Ints, Names, thin
from driftnose.gauge import Gauge
from driftnose.model import Model
from driftnose.monitoring.calibration import AmountScore
from driftnose.monitoring.folds import FOLDS, blocked_folds, sample_numbers
from driftnose.readings import Readings
from driftnose.selection.requests import Request

MOST_LABELS, LABELS_A_CLASS = 360, 6  # the time of a fit grows with the cube of the labels
LATEST = 0.3  # of those are the latest, and the rest a sample of the older ones
FEWEST_CURRENT, CURRENT = 15, 200  # readings among which amounts are asked for


@dataclass(frozen=True)
class AmountFit:
    gauge: Gauge
    scores: dict[str, AmountScore]
    requests: list[Request]


def fit_amounts(readings: Readings, pool: Bools, model: Model) -> AmountFit | None:
    """`pool` marks the readings that describe the device now. None if no label has an amount."""
    given = np.flatnonzero(~np.isnan(readings.amounts))
    if not len(given := given[np.isin(readings.labels[given], model.classes)]):
        return None
    occasions = np.r_[0, np.cumsum(steps_between(readings[given]))]
    chosen = _bounded(readings.labels[given])
    known, occasions = readings[given[chosen]], occasions[chosen]
    numbers = {name: number for number, name in enumerate(model.classes)}
    classes = np.array([numbers[name] for name in known.labels.tolist()])
    z = model.scaling(known.features)
    first = _first_of_each_class(classes, occasions)
    design = Design.fit(z[first], classes[first], known.amounts[first], len(numbers))
    points = design.points(z, classes, occasions, known.sources)
    process = Process.fit(points, design.targets(known.amounts, classes))

    # The readings of now, each under the class that it is taken for.
    own = np.flatnonzero(~readings.borrowed)
    recent = readings[_current(readings, pool, given[-1])]
    guesses = model.head(scaled := model.scaling(recent.features)).argmax(1)
    recent, guesses = recent[gauged := design.knee[guesses] > 0], guesses[gauged]
    ends = readings[np.array([given[-1], max([given[-1], *own[-1:]])])]
    later = float(steps_between(ends)[0]) if len(own) else 1.0
    now = occasions[-1] + later
    current = design.points(scaled[gauged], guesses, np.full(len(recent), now), recent.sources)
    covariance = process.covariance(current)
    # Whether to ask goes by the calendar, or else each answer would open an occasion to ask about.
    calendar = np.r_[0, np.cumsum(steps_between(known, by_calendar=True))]
    today = calendar[-1] + steps_between(ends, by_calendar=True)[0]
    unmoved = process.by_clock(calendar).covariance(
        replace(current, occasions=np.full(len(recent), today))
    )
    picks = pick(recent, guesses, covariance, unmoved, process.noise, design.spread)
    return AmountFit(
        as_gauge(design, process, now, current, covariance.diagonal()),
        _scores(known, design, process),
        [
            Request(int(recent.ids[row]), _reason(name), wanted, name)
            for row, wanted in picks
            if (name := model.classes[guesses[row]])
        ],
    )


def _current(readings: Readings, pool: Bools, last_label: int) -> Ints:
    """The pool's readings that are later than the last amount, or else of its own time."""
    rows = np.flatnonzero(pool & ~readings.borrowed)[-5 * CURRENT :]
    if not readings.borrowed[last_label]:
        since = readings.times[rows] - readings.times[last_label]
        rows = rows[-max(FEWEST_CURRENT, (since > 0).sum() or (since == 0).sum()) :]
    return thin(rows, CURRENT)


def _bounded(labels: Names) -> Ints:
    names, rows = np.unique(labels), []
    share = max(LABELS_A_CLASS, MOST_LABELS // len(names))
    for name in names:
        own, latest = np.flatnonzero(labels == name), int(LATEST * share)
        rows += [thin(own[:-latest], share - latest), own[-latest:]]
    return np.sort(np.concatenate(rows))


def _first_of_each_class(classes: Ints, occasions: Floats) -> Bools:
    """A class's first occasion, or its first half if that has more labels."""
    first = np.zeros(len(classes), dtype=bool)
    for number in np.unique(classes):
        own = np.flatnonzero(classes == number)
        first[own] = occasions[own] < occasions[own[0]] + 1
        first[own[: max(LABELS_A_CLASS, len(own) // 2)]] = True
    return first


def _scores(known: Readings, design: Design, process: Process) -> dict[str, AmountScore]:
    """The device's own amounts, each against an estimate that has not seen its sample."""
    classes, estimates = process.points.classes, np.full(len(known), np.nan)
    folds = blocked_folds(sample_numbers(known), classes, process.points.occasions.astype(int))
    for fold in range(FOLDS):
        rows = np.flatnonzero(folds == fold)
        estimates[rows] = process.targets[rows] - process.held_out(rows)
    y = (design.mean[classes] + design.spread * estimates).clip(0, 50)
    estimates = design.knee[classes] * np.sinh(y)
    return {
        name: AmountScore.of(known.amounts[rows], estimates[rows])
        for name in known.classes.tolist()
        if (rows := (known.labels == name) & ~known.borrowed).any()
    }


def _reason(name: str) -> str:
    return f"It looks like {name}. Its amount would show how far the amounts have drifted."
