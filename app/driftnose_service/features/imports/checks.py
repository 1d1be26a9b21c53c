"""Refuse, before anything is stored, the records that the service would refuse."""

from collections.abc import Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from driftnose.features.recipe import Recipe
from driftnose.files.faults import Fault, within
from driftnose.files.options import Project
from driftnose.files.records import Facts, Readings, Trace, facts_in
from driftnose.readings import fold
from driftnose_service.core import limits
from driftnose_service.core.errors import invalid
from driftnose_service.core.fields import CLOCK_SKEW, Amount, DeviceName, Metadata, Moment, Name

_COLUMNS: dict[str, TypeAdapter[Any]] = {
    "key": TypeAdapter(list[Name | None]),
    "label": TypeAdapter(list[Name | None]),
    "amount": TypeAdapter(list[Amount | None]),
    "sample": TypeAdapter(list[Name | None]),
    "device": TypeAdapter(list[DeviceName | None]),
    "measured_at": TypeAdapter(list[Moment | None]),
    "metadata": TypeAdapter(list[Metadata | None]),
}


class Checker:
    """Follows the dimension and the classes that the project would have after each record."""

    def __init__(self, project: Project) -> None:
        self.dimension, self.new_classes = project.dimension, list[str]()
        self._known = {fold(name) for name in (*project.classes, *project.aliases)}
        self._room = limits.CLASSES - len(project.classes)

    def check(self, record: Readings | Trace, project: Project) -> None:
        self.check_facts(facts := facts_in(record))
        with within(f"line {facts[0].line}"):
            width = _width(record) if isinstance(record, Readings) else _derived(record, project)
            if self.dimension not in (None, width):
                raise Fault(f"it gives {width} features, and the project has {self.dimension}")
        self.dimension = width
        self.add_classes(facts)

    def check_facts(self, facts: Sequence[Facts]) -> None:
        for name, column in _COLUMNS.items():
            if not any(values := list(map(attrgetter(name), facts))):
                continue
            try:
                column.validate_python([value or None for value in values])
            except ValidationError as error:
                refusal = invalid(error.errors()[:1])
                line = facts[int(refusal.location[0])].line
                raise Fault(f"{name}: {refusal.cause}", f"line {line}") from None
        latest = datetime.now(UTC) + CLOCK_SKEW
        for one in facts:
            if one.measured_at and one.measured_at > latest:
                cause = f"{one.measured_at.isoformat()} is over a day in the future"
                raise Fault(cause, f"line {one.line}")

    def add_classes(self, facts: Sequence[Facts]) -> None:
        for label, line in {one.label: one.line for one in facts}.items():
            if label and fold(label) not in self._known:
                if len(self.new_classes) >= self._room:
                    cause = f"{label!r} would pass the limit of {limits.CLASSES} classes"
                    raise Fault(cause, f"line {line}")
                self._known.add(fold(label))
                self.new_classes.append(label)


def _width(readings: Readings) -> int:
    if (width := readings.values.shape[1]) > limits.FEATURES:
        raise Fault(f"it has {width:,} features, and the limit is {limits.FEATURES:,}")
    if not np.isfinite(readings.values).all():
        raise Fault("a value here or below is not a finite number")
    return width


def _derived(trace: Trace, project: Project) -> int:
    """The number of features that it gives."""
    if (channels := trace.samples.shape[1]) > limits.CHANNELS:
        raise Fault(f"{channels} channels make no trace; see --time-runs and --as")
    if trace.samples.size > limits.TRACE_VALUES:
        cause = f"a trace may hold {limits.TRACE_VALUES:,} values; give --cut or --window-seconds"
        raise Fault(cause)
    recipe = Recipe(project.extractor, project.channels or ())
    return len(recipe(trace.samples, trace.rate_hz, trace.times).values)
