"""The learning step. The service, the benchmark and notebooks all call this one object."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from driftnose.adaptation.rescale import rescale
from driftnose.bundle import Bundle
from driftnose.classifiers import CLASSIFIERS
from driftnose.model import Model
from driftnose.monitoring.gate import Verdict, judge, trial_rows
from driftnose.monitoring.pool import POOL_SIZE, PoolBounds
from driftnose.readings import Needs, Readings
from driftnose.selection.quota import Ledger, plan
from driftnose.selection.requests import Request
from driftnose.settings import Settings

MOST_LABELLED = 3000  # the kernel ELM's time grows with the cube of this


@dataclass(frozen=True)
class Step:
    """The outcome of learning once. `model` and `verdict` are None while nothing has a label."""

    model: Model | None
    verdict: Verdict | None
    state: Bundle
    requests: list[Request] = field(default_factory=list)
    report: dict[str, Any] = field(default_factory=dict)  # what was learned from, as JSON


@dataclass(frozen=True)
class Learner:
    """Holds no data: the same readings and state always give the same step."""

    settings: Settings = field(default_factory=Settings)

    def needs(self, state: Bundle) -> Needs:
        """Which readings the next step must be shown."""
        return Needs(recent=POOL_SIZE, labelled=MOST_LABELLED)

    def step(self, readings: Readings, state: Bundle, served: Model | None = None) -> Step:
        """Watch for drift, learn, judge the result against `served`, and plan requests."""
        if not len(readings):
            return Step(None, None, {})
        bounds = PoolBounds(**state.get("pool", {})).advance(readings)
        pool = bounds.members(readings)
        scaling, z = rescale(readings, pool)

        model = classifier = None
        name = "elm" if self.settings.classifier == "auto" else self.settings.classifier
        if len(known := np.flatnonzero(readings.labelled)):
            classifier = CLASSIFIERS[name]().fit(z[known], readings.labels[known])
            tried = trial_rows(readings)
            said = classifier.classes_[classifier.held_out(np.searchsorted(known, tried))]
            trials = dict(zip(readings.ids[tried].tolist(), said.tolist(), strict=True))
            model = Model(tuple(classifier.classes_.tolist()), scaling, classifier.head_, trials)

        ledger = Ledger(**state.get("ledger", {}))
        requests, ledger = plan(readings, z, pool, classifier, ledger, self.settings)
        names, counts = np.unique(readings.labels[known], return_counts=True)
        report = {
            "method": name,
            "labels": dict(zip(names.tolist(), counts.tolist(), strict=True)),
            "borrowed_labels": int(readings.borrowed.sum()),
            "pool_size": int(pool.sum()),
        }
        verdict = judge(model, served, readings) if model else None
        state = {"pool": asdict(bounds), "ledger": asdict(ledger)}
        return Step(model, verdict, state, requests, report)
