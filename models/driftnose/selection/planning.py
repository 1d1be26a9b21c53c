"""Plan the requests of the paper's strategies."""

from dataclasses import asdict, dataclass, field

import numpy as np

from driftnose.arrays import Bools, Floats
from driftnose.bundle import Bundle
from driftnose.classifiers import Classifier
from driftnose.model import Model
from driftnose.readings import Readings
from driftnose.selection.first_set import first_set
from driftnose.selection.pace import Pace
from driftnose.selection.problem import Problem
from driftnose.selection.requests import LISTED, Request
from driftnose.selection.strategies import STRATEGIES, Answer
from driftnose.settings import Settings

MOST_CANDIDATES = 1000  # drawn afresh after every label; keeps a step's cost flat in the pool size


@dataclass(frozen=True)
class Ledger:
    """The picks of the current pool as (reading id, tag). AL-DC's flags follow from `answered`."""

    offered: list[tuple[int, str]] = field(default_factory=list)
    answered: list[tuple[int, str]] = field(default_factory=list)  # oldest first

    def settle(self, pool: Readings) -> "Ledger":
        """Move the picks that have a label to `answered`; forget those that left the pool."""
        labelled = dict(zip(pool.ids.tolist(), pool.labelled.tolist(), strict=True))
        picks = [(i, tag) for i, tag in [*self.answered, *self.offered] if i in labelled]
        return Ledger(
            offered=[pick for pick in picks if not labelled[pick[0]]],
            answered=[pick for pick in picks if labelled[pick[0]]],
        )

    def offering(self, tags: dict[int, str]) -> "Ledger":
        earlier = [pick for pick in self.offered if pick[0] not in tags]
        return Ledger([*tags.items(), *earlier], self.answered)

    def answers(self, readings: Readings) -> list[Answer]:
        rows = {i: row for row, i in enumerate(readings.ids[readings.labelled].tolist())}
        return [Answer(tag, rows[reading]) for reading, tag in self.answered]


@dataclass(frozen=True)
class Learned:
    """What the labels have taught."""

    model: Model
    classifier: Classifier  # fitted to the labelled readings, in order, in the space of the picks


def plan(
    readings: Readings,
    z: Floats,
    pool: Bools,
    learned: Learned | None,
    state: Bundle,
    settings: Settings,
) -> tuple[list[Request], Bundle]:
    """Rank the pool's unlabelled readings, which lie at z (n, d), and say which are wanted."""
    ledger = Ledger(**state.get("ledger", {})).settle(readings[pool])
    pace = Pace(**state.get("pace", {})).after_answers(readings)
    waiting = ~readings.labelled & (pace.unconfirmed(readings, pool) | pool & readings.claimed)
    guesses = {}
    if learned and waiting.any():
        ids, said = readings.ids[waiting], learned.model.predict(readings.features[waiting])
        confidence = learned.classifier.predict_proba(z[waiting]).max(1)
        pace = pace.after_predictions(ids, said, confidence)
        guesses = dict(zip(ids.tolist(), said.tolist(), strict=True))

    rng = np.random.default_rng([settings.seed, readings.labelled.sum()])
    free = np.flatnonzero(waiting & readings.askable & ~readings.claimed)
    at_lab = np.flatnonzero(waiting & readings.claimed)
    rows = np.union1d(rng.permutation(free)[:MOST_CANDIDATES], at_lab[-MOST_CANDIDATES:])
    classes, claimed = len(readings.classes), readings.claimed[rows]
    left = _wanted(settings.requests_per_pool, len(ledger.answered), classes, pace) - len(at_lab)
    if not len(free):
        picks = []
    elif not learned or classes < 2:
        picks = first_set(z[rows], z[readings.labelled], claimed, max(LISTED, left))
    else:
        strategy = STRATEGIES["al-dc-er" if settings.strategy == "auto" else settings.strategy]
        problem = Problem(learned.classifier, z[rows], rng, settings.loss)
        picks = strategy(problem, ledger.answers(readings), claimed, max(LISTED, left))

    requests, offered = [], {}
    for pick in picks:
        reading, is_wanted = int(readings.ids[rows[pick.row]]), bool(pick.useful and left > 0)
        requests.append(Request(reading, pick.reason, is_wanted, guesses.get(reading)))
        offered[reading], left = pick.tag, left - is_wanted
    return requests, {"ledger": asdict(ledger.offering(offered)), "pace": asdict(pace)}


def _wanted(quota: int, answered: int, classes: int, pace: Pace) -> int:
    """A new pool opens the whole quota. After one answer for each class, the pace alone decides."""
    if classes < 2:  # no answer can confirm a model that has nothing to tell apart
        return quota - answered
    return max(quota - answered if answered < classes else 0, min(pace.wanted, quota))
