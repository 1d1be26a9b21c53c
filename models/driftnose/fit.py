"""What a way of learning is given, and what it hands back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from driftnose.arrays import Bools, Floats
from driftnose.bundle import Bundle
from driftnose.classifiers import Classifier
from driftnose.model import Model
from driftnose.readings import Readings
from driftnose.selection.requests import Request
from driftnose.settings import Settings


@dataclass(frozen=True)
class Task:
    readings: Readings
    state: Bundle
    settings: Settings
    network: Mapping[str, Any]  # arguments of WDLFR, such as its device
    sensors_changed: bool = False  # a sensor has been dropped or taken up since the last step


@dataclass(frozen=True)
class Fit:
    model: Model | None  # None while no reading has a label
    space: Floats  # (n, k): every reading as the model sees it; strategies pick in this space
    pool: Bools  # the readings that describe the device as it is now
    state: Bundle
    classifier: Classifier | None = None  # one that is already fitted in `space`
    requests: list[Request] | None = None  # from a method that can plan its own
    report: dict[str, Any] = field(default_factory=dict)
    drifting: bool = False
    moved: Floats | None = None  # (features,): how far each has drifted, in deviations
    suspects: list[int] = field(default_factory=list)  # readings whose labels are doubted


Method = Callable[[Task], Fit]
