"""Tell whether a few new readings are like those before them, so that no fit need follow."""

from dataclasses import dataclass

import numpy as np

from driftnose.arrays import Bools, Floats, Ints, margins
from driftnose.model import Model
from driftnose.monitoring.sensors import WINDOW, Rig, faint_levels, suspect_sensors
from driftnose.readings import Readings

REFERENCE = 300  # latest readings, which show what is usual
RARE, UNCOMMON = 0.99, 0.9  # quantiles among those
DOUBTFUL = 0.5  # 1 less the margin between the two likeliest classes
DRIFTED = 0.5  # the median strangeness of readings that have drifted; 1 is unfamiliar
FEWEST_FOR_SHIFT = 5  # new readings

# New readings that can wait for a fit: a share of their class's pool, and so many in all.
POOL_SHARE, MOST_WAITING = 0.2, 40
# While a worker is behind, more can wait, and a few of them may be odd.
MOST_POSTPONED, ODD_SHARE, FEWEST_ODD = 400, 0.1, 3


@dataclass(frozen=True)
class Usual:
    """How the latest readings of a fit looked to the model that it made."""

    strangeness: float  # beyond this, one reading is odd
    doubt: float  # likewise
    median_strangeness: float  # beyond this, the readings have shifted
    faint: Floats  # (features,): under this a feature seems dead
    sensors: int
    patience: tuple[int, ...] | int = 0  # new readings of each class that can wait
    seen: int = -1  # the highest id of the device's own that the fit was shown
    window: int = 0  # the id from which on the readings must be shown again
    suspects: tuple[int, ...] = ()  # sensors that showed a sign of a fault

    @classmethod
    def of(cls, model: Model, readings: Readings, rig: Rig, pool: Bools, settled: float) -> "Usual":
        """`pool` and `settled` are the fit's. If the latter is 0, no reading is steady."""
        strangeness, doubt, answers = _signs(model, readings.features[-REFERENCE:])
        counts = np.bincount(answers, pool[-REFERENCE:], len(model.classes))
        patience = POOL_SHARE * settled * pool.sum() * counts / max(1, counts.sum())
        own = np.flatnonzero(~readings.borrowed)
        latest = readings[own[np.argsort(readings.ids[own])][-WINDOW:]]
        faint = faint_levels(readings.features[own] if len(own) else readings.features)
        blocks = rig.blocks(len(faint))
        rare, uncommon = np.quantile(strangeness, (RARE, UNCOMMON)).tolist()
        return cls(
            strangeness=max(rare, 1),
            doubt=max(float(np.quantile(doubt, RARE)), DOUBTFUL),
            median_strangeness=max(uncommon, DRIFTED),
            faint=faint,
            sensors=len(blocks),
            patience=tuple(patience.round().astype(int).tolist()),
            seen=int(latest.ids.max(initial=-1)),
            window=int(latest.ids[0]) if len(latest) else 0,
            suspects=tuple(suspect_sensors(latest.features, faint, blocks)),
        )

    def inherited(self) -> "Usual":
        """For a new device, which answers with this model until it has one of its own."""
        return Usual(
            self.strangeness, self.doubt, self.median_strangeness, self.faint, self.sensors
        )

    def compare(self, model: Model, ids: Ints, features: Floats) -> "Change":
        """Takes the device's readings from the id `window` on, in the order of their arrival."""
        strangeness, doubt, answers = _signs(model, features[ids > self.seen])
        odd = int(((strangeness > self.strangeness) | (doubt > self.doubt)).sum())
        count, blocks = len(doubt), Rig(self.sensors).blocks(len(self.faint))
        suspects = set(suspect_sensors(features, self.faint, blocks))
        shifted = count >= FEWEST_FOR_SHIFT and (
            np.median(strangeness[-WINDOW:]) > self.median_strangeness
        )
        if suspects.difference(self.suspects) or shifted or odd >= FEWEST_ODD + ODD_SHARE * count:
            return Change(steady=False, need=1)
        few = (np.bincount(answers, minlength=len(model.classes)) <= self.patience).all()
        steady = 0 < count <= MOST_WAITING and bool(few) and not (odd or suspects)
        return Change(steady, need=count / MOST_POSTPONED)


@dataclass(frozen=True)
class Change:
    """What new readings show."""

    steady: bool  # the last fit's model, findings and requests still hold
    need: float  # for a fit, from 0. Below 1 it can give way to other devices' fits


def _signs(model: Model, features: Floats) -> tuple[Floats, Floats, Ints]:
    """Each reading's strangeness, the doubt about its class, and that class's number."""
    odds = model.head(z := model.scaling(features))
    return model.strangeness(z), 1 - margins(odds), odds.argmax(1)
