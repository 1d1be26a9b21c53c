"""The interface of every way of learning: what it is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from driftnose.arrays import Bools, Floats
from driftnose.bundle import Bundle
from driftnose.classifiers import Classifier
from driftnose.history import Needs
from driftnose.model import Model
from driftnose.monitoring.survey import Survey
from driftnose.readings import Readings
from driftnose.selection.requests import Request


@dataclass(frozen=True)
class Task:
    readings: Readings  # in order
    state: Bundle  # as the last fit left it; another method's state is ignored
    seed: int = 0
    sensors_changed: bool = False  # a sensor has been dropped or taken up since the last fit


@dataclass(frozen=True)
class Drift:
    began: int  # the id of the first reading that showed it
    recent: bool


@dataclass(frozen=True)
class Fit:
    model: Model | None  # None while no reading has a label
    space: Callable[[], Floats]  # (n, k): every reading as the model sees it, for the strategies
    pool: Bools  # the readings that describe the device as it is now
    state: Bundle
    survey: Survey | None = None  # of the labels that the model learned from
    classifier: Classifier | None = None  # one that is already fitted in `space`
    requests: list[Request] | None = None  # from a method that can plan its own
    settled: float = 0  # 1 if a few more readings of the usual kind would change nothing
    report: dict[str, Any] = field(default_factory=dict)
    drift: Drift | None = None  # the latest
    moved: Floats | None = None  # (features,): how far each has drifted, in deviations
    suspects: list[int] = field(default_factory=list)  # readings whose labels are doubted


class Method(Protocol):
    """Holds parameters and no data, so the same task always gives the same fit."""

    def needs(self, state: Bundle) -> Needs:
        """Which readings the next fit must be shown."""

    def fit(self, task: Task) -> Fit: ...

    def inherited(self, state: Bundle) -> Bundle:
        """What a new device takes over from another device's state."""

    def rewound(self, state: Bundle) -> Bundle:
        """A state that looks at the latest readings again, since some that were hidden are back."""
