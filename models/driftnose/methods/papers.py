"""The papers' ways of learning, which split a history into a training set and a pool."""

from dataclasses import dataclass
from pkgutil import resolve_name

import numpy as np

from driftnose.adaptation.rescale import rescale
from driftnose.arrays import Bools
from driftnose.bundle import Bundle
from driftnose.history import Needs
from driftnose.methods.base import Fit, Task
from driftnose.model import Model
from driftnose.monitoring.gate import recent_rows
from driftnose.monitoring.pool import POOL_SIZE, PoolBounds
from driftnose.monitoring.survey import Survey
from driftnose.readings import Readings
from driftnose.settings import CLASSIFIERS

# The kernel ELM's time grows with the cube of the labels.
NEEDS = Needs(recent=POOL_SIZE, labelled=3000, borrowed=600)


class PoolMethod:
    """Reads all labels and its whole pool in every fit, so it has nothing to hand on or rewind."""

    def needs(self, state: Bundle) -> Needs:
        return NEEDS

    def inherited(self, state: Bundle) -> Bundle:
        return {}

    def rewound(self, state: Bundle) -> Bundle:
        return state


@dataclass(frozen=True)
class Retraining(PoolMethod):
    """One of CLASSIFIERS, fitted to all labels, as in AL-DC."""

    classifier: str = "elm"

    def fit(self, task: Task) -> Fit:
        readings, bounds = task.readings, PoolBounds.load(task.state).advance(task.readings)
        pool, state = bounds.members(readings), bounds.save()
        scaling, z = rescale(readings, pool, bounds.is_batch(pool))
        if not len(known := np.flatnonzero(readings.labelled)):
            return Fit(None, z.view, pool, state)
        classifier = resolve_name(CLASSIFIERS[self.classifier])().fit(
            z[known], readings.labels[known]
        )
        tried = recent_rows(readings, pool)
        said = classifier.classes_[classifier.held_out(np.searchsorted(known, tried))]
        held_out = dict(zip(readings.ids[tried].tolist(), said.tolist(), strict=True))
        model = Model(tuple(classifier.classes_.tolist()), scaling, classifier.head_, held_out)
        survey = survey_of(readings, model, pool)
        return Fit(
            model, z.view, pool, state, survey, classifier, report={"method": self.classifier}
        )


def survey_of(readings: Readings, model: Model, pool: Bools) -> Survey:
    known = readings[readings.labelled]
    return Survey(known, model.scaling(known.features), pool[readings.labelled].astype(int))
