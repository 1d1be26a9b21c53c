"""The learning step. The service, the benchmark and notebooks all call this one object."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from driftnose.adaptation.pooled import align, retrain
from driftnose.arrays import Floats
from driftnose.bundle import Bundle
from driftnose.classifiers import KernelELM
from driftnose.fit import Fit, Method, Task
from driftnose.model import Model
from driftnose.monitoring.gate import Verdict, judge
from driftnose.monitoring.pool import POOL_SIZE
from driftnose.monitoring.sensors import Fault, Rig, Watch
from driftnose.readings import Needs, Readings
from driftnose.selection.quota import Ledger, plan
from driftnose.selection.requests import Request
from driftnose.settings import Settings
from driftnose.tracking import tracker

MOST_LABELLED = 3000  # the kernel ELM's time grows with the cube of this


@dataclass(frozen=True)
class Health:
    """What a step found out about the device. Sensors are numbered from 0."""

    drifting: bool = False
    faults: dict[int, Fault] = field(default_factory=dict)
    moved: list[float] = field(default_factory=list)  # by sensor, in deviations of its features
    suspects: list[int] = field(default_factory=list)  # readings whose labels are doubted


@dataclass(frozen=True)
class Step:
    """The outcome of learning once. `model` and `verdict` are None while nothing has a label."""

    model: Model | None
    verdict: Verdict | None
    state: Bundle
    requests: list[Request] = field(default_factory=list)
    report: dict[str, Any] = field(default_factory=dict)  # what was learned from, as JSON
    space: Floats | None = None  # the readings that it was shown, as the model sees them
    health: Health = field(default_factory=Health)


@dataclass(frozen=True)
class Learner:
    """Holds no data: the same readings and state always give the same step."""

    settings: Settings = field(default_factory=Settings)
    network: Mapping[str, Any] = field(default_factory=dict)  # arguments of WDLFR
    rig: Rig = field(default_factory=Rig)

    @property
    def method(self) -> Method:
        if self.settings.adaptation == self.settings.classifier == "auto":
            return tracker.track
        return align if self.settings.adaptation == "wdlfr" else retrain

    def needs(self, state: Bundle) -> Needs:
        """Which readings the next step must be shown."""
        if self.method is tracker.track:
            return tracker.needs(state)
        return Needs(recent=POOL_SIZE, labelled=MOST_LABELLED)

    def step(self, readings: Readings, state: Bundle, served: Model | None = None) -> Step:
        """Watch for drift, adapt, learn, judge the result against `served`, and plan requests."""
        if not len(readings):
            return Step(None, None, {})
        before = Watch.load(state.get("watch", {}), self.rig.blocks(readings.features.shape[1]))
        watch = before.advance(readings, self.rig, served)
        changed = watch.ignored != before.ignored
        fit = self.method(Task(watch.repair(readings), state, self.settings, self.network, changed))
        model = fit.model and replace(fit.model, scaling=fit.model.scaling.ignoring(watch.ignored))
        requests, state = self._plan(readings, fit, state)
        names, counts = np.unique(readings.labels[readings.labelled], return_counts=True)
        report = {
            "labels": dict(zip(names.tolist(), counts.tolist(), strict=True)),
            "borrowed_labels": int(readings.borrowed.sum()),
            "pool_size": int(fit.pool.sum()),
            **fit.report,
        }
        moved = [] if fit.moved is None else fit.moved[watch.blocks].mean(1).round(2).tolist()
        health = Health(fit.drifting, watch.faults, moved, fit.suspects)
        verdict = judge(model, served, readings) if model else None
        state = {**state, "watch": watch.save()}
        return Step(model, verdict, state, requests, report, fit.space, health)

    def _plan(self, readings: Readings, fit: Fit, state: Bundle) -> tuple[list[Request], Bundle]:
        if fit.requests is not None and self.settings.strategy == "auto":
            return fit.requests, fit.state
        if not np.isfinite(fit.space).all():  # the gate refuses such a model
            return [], state
        classifier, known = fit.classifier, readings.labelled
        if classifier is None and known.any():
            classifier = KernelELM().fit(fit.space[known], readings.labels[known])
        ledger = Ledger(**state.get("ledger", {}))
        requests, ledger = plan(readings, fit.space, fit.pool, classifier, ledger, self.settings)
        return requests, {**fit.state, "ledger": asdict(ledger)}
