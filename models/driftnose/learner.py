"""The learning step. The service, the benchmark and notebooks all call this one object."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from driftnose.amounts.learning import fit_amounts
from driftnose.amounts.queue import merged
from driftnose.arrays import Floats, Ints
from driftnose.bundle import Bundle
from driftnose.classifiers import KernelELM
from driftnose.methods.alignment import Alignment
from driftnose.methods.base import Drift, Fit, Method, Task
from driftnose.methods.default import DefaultMethod, Parameters
from driftnose.methods.monitored import Monitored
from driftnose.methods.papers import Retraining
from driftnose.model import Model
from driftnose.monitoring.calibration import Calibration
from driftnose.monitoring.contradictions import contradicting
from driftnose.monitoring.fleet import admitted
from driftnose.monitoring.gate import Verdict, judge
from driftnose.monitoring.sensors import Fault, Rig, Watch
from driftnose.monitoring.steadiness import Usual
from driftnose.readings import Readings
from driftnose.selection.planning import Learned, plan
from driftnose.selection.requests import LISTED, NO_LABEL_YET, Request
from driftnose.settings import Settings


@dataclass(frozen=True)
class Health:
    """What a step found out about the device. Sensors are numbered from 0."""

    drift: Drift | None = None
    faults: dict[int, Fault] = field(default_factory=dict)
    moved: list[float] = field(default_factory=list)  # by sensor, in deviations of its features
    suspects: list[int] = field(default_factory=list)  # readings whose labels are doubted
    calibration: Calibration = field(default_factory=Calibration)
    contradicting: list[int] = field(default_factory=list)  # labels, against the earlier ones
    # By new or recovered sensor, the readings of each class that it must meet before it is used.
    unused: dict[int, dict[str, int]] = field(default_factory=dict)

    @property
    def drifting(self) -> bool:
        return self.drift is not None and self.drift.recent


@dataclass(frozen=True)
class Step:
    """The outcome of learning once. `model` and `verdict` are None while nothing has a label."""

    model: Model | None
    verdict: Verdict | None
    state: Bundle
    requests: list[Request] = field(default_factory=list)
    report: dict[str, Any] = field(default_factory=dict)  # what was learned from, as JSON
    ids: Ints | None = None  # of the readings that it looked at
    space: Callable[[], Floats] | None = None  # those readings as the model sees them
    health: Health = field(default_factory=Health)


@dataclass(frozen=True)
class Learner:
    """Holds no data: the same readings and state always give the same step."""

    settings: Settings = field(default_factory=Settings)
    network: Mapping[str, Any] = field(default_factory=dict)  # arguments of WDLFR
    rig: Rig = field(default_factory=Rig)
    parameters: Parameters = field(default_factory=Parameters)  # of the default method

    @property
    def method(self) -> Method:
        """The one that the settings name."""
        default, classifier = DefaultMethod(self.parameters), self.settings.classifier
        if self.settings.adaptation == "wdlfr":
            return Monitored(Alignment(self.network), default)
        if classifier != "auto":
            return Monitored(Retraining(classifier), default)
        return default if self.settings.adaptation == "auto" else Monitored(Retraining(), default)

    def step(self, readings: Readings, state: Bundle, served: Model | None = None) -> Step:
        """Watch the sensors, adapt, learn, judge the result against `served`, and plan requests."""
        if not len(readings):
            return Step(None, None, {})
        readings = readings[admitted(readings)]
        before = Watch.load(state.get("watch", {}), self.rig.blocks(readings.features.shape[1]))
        watch = before.advance(readings, self.rig, served)
        changed = watch.ignored != before.ignored
        task = Task(watch.repair(readings), state, self.settings.seed, changed)
        fit, amounts = self.method.fit(task), None
        model, verdict, calibration, disputed = fit.model, None, Calibration(), []
        if model and fit.survey:
            scaling = model.scaling.ignoring(watch.ignored)
            model = replace(model, scaling=scaling, familiarity=fit.survey.familiarity)
            if amounts := fit_amounts(task.readings, fit.pool, model):
                model = replace(model, gauge=amounts.gauge)
            verdict = judge(model, served, readings, fit.pool)
            calibration = fit.survey.calibration(watch.blocks)
            disputed = contradicting(fit.survey.readings, fit.survey.scaled)
        requests, state = self._plan(readings, replace(fit, model=model), state)
        if amounts:
            calibration = replace(calibration, amounts=amounts.scores)
            regression = len(readings.classes) == 1  # its class requests would go to outliers
            requests = [replace(r, wanted=False) for r in requests] if regression else requests
            requests = merged(requests, amounts.requests, readings.labelled.sum() % 3 > 0)
        names, counts = np.unique(readings.labels[readings.labelled], return_counts=True)
        report = {
            "labels": dict(zip(names.tolist(), counts.tolist(), strict=True)),
            "borrowed_labels": int((readings.borrowed & readings.labelled).sum()),
            "pool_size": int(fit.pool.sum()),
            **fit.report,
        }
        moved = [] if fit.moved is None else fit.moved[watch.blocks].mean(1).round(2).tolist()
        unused = watch.unused(readings, served or model)
        health = Health(fit.drift, watch.faults, moved, fit.suspects, calibration, disputed, unused)
        usual = None
        if model and verdict and verdict.passed:
            # Every reading counts for amounts, faults and the papers' picks.
            patient = self.settings.strategy == "auto" and not (amounts or watch.faults or unused)
            usual = vars(Usual.of(model, readings, self.rig, fit.pool, patient * fit.settled))
        state = {**state, "watch": watch.save(), "usual": usual}
        return Step(model, verdict, state, requests, report, readings.ids, fit.space, health)

    def _plan(self, readings: Readings, fit: Fit, state: Bundle) -> tuple[list[Request], Bundle]:
        if fit.requests is not None and self.settings.strategy == "auto":
            return fit.requests or _leftovers(readings), fit.state
        if not np.isfinite(space := fit.space()).all():  # the gate refuses such a model
            return [], state
        learned, known = None, readings.labelled
        if fit.model:
            classifier = fit.classifier or KernelELM().fit(space[known], readings.labels[known])
            learned = Learned(fit.model, classifier)
        requests, queue = plan(readings, space, fit.pool, learned, state, self.settings)
        return requests, {**fit.state, **queue}


def usual_in(state: Bundle) -> Usual | None:
    """What tells whether new readings need a step. None if the last one's model did not pass."""
    return Usual(**saved) if (saved := state.get("usual")) else None


def _leftovers(shown: Readings) -> list[Request]:
    """Where a method has no candidate, the latest readings can still be listed on demand."""
    ids = shown.ids[~shown.labelled & shown.askable & ~shown.claimed & ~shown.borrowed]
    return [Request(reading, NO_LABEL_YET, False) for reading in ids[::-1][:LISTED].tolist()]
