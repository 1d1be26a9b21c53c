"""Labelled data in batches, oldest first: what the benchmark runs on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np

from driftnose.arrays import Floats, Ints, Names
from driftnose.files.cells import is_day_first, looks_numeric, parse_time, roughly
from driftnose.files.faults import Fault, within
from driftnose.files.names import column_key
from driftnose.files.options import Options, Role
from driftnose.files.reader import read_readings
from driftnose.files.records import Facts
from driftnose.readings import fold

BATCH_NAMES, GROUP_NAMES = ("batch", "visit"), ("group",)
PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}
MOST_BATCHES = 40  # dates are cut by the shortest period that gives no more


@dataclass(frozen=True)
class Batch:
    name: str
    features: Floats
    labels: Names
    groups: Ints  # readings of one physical sample share a number
    lines: Ints  # where each reading stands in its source, counted from 1
    devices: Names  # "" where the source names none
    amounts: Floats  # NaN where it gives none


@dataclass(frozen=True)
class Dataset:
    name: str
    batches: list[Batch]
    notes: list[str] = field(default_factory=list)  # how the source was understood

    def __post_init__(self) -> None:
        if len(self.batches) < 2:
            raise ValueError(f"{self.name} has {len(self.batches)} batches; drift needs two")
        if len({batch.features.shape[1] for batch in self.batches}) > 1:
            raise ValueError(f"the batches of {self.name} differ in their number of features")


@dataclass(frozen=True)
class Columns:
    """Which columns of a table are what. Those left out are looked for by their usual names."""

    label: str | None = None
    batch: str | None = None
    date: str | None = None
    group: str | None = None
    ignore: Sequence[str] = ()
    period: str | None = None
    day_first: bool | None = None


def read_folder(folder: Path) -> Dataset:
    """batch1.dat, batch2.dat, ... in the UCI layout, plain or gzipped."""
    batches: list[Batch] = []
    while found := sorted(folder.glob(f"batch{len(batches) + 1}.dat*")):
        readings, _ = read_readings(found[0])
        with within(found[0].name):
            labels = _labels(readings.facts)
        name, rows = str(len(batches) + 1), np.arange(len(labels))
        rest = np.full(len(rows), ""), _amounts(readings.facts)
        batches.append(Batch(name, readings.values, labels, rows, rows + 1, *rest))
    if not batches:
        raise ValueError(f"{folder} holds no batch1.dat; 'driftnose download' fetches the UCI set")
    return Dataset(folder.resolve().name, batches)


def read_table(path: Path, columns: Columns | None = None) -> Dataset:
    """One reading a row, with a label, and a batch or a date. It is read as an import reads it."""
    columns = columns or Columns()
    roles: dict[str | None, Role] = dict.fromkeys([*columns.ignore, columns.batch], "metadata")
    roles |= {columns.group: "sample", columns.date: "time", columns.label: "label"}
    given = {name: role for name, role in roles.items() if name}
    options = Options(kind="table", roles=given, day_first=columns.day_first, timezone="UTC")
    readings, notes = read_readings(path, options)
    facts = readings.facts
    with within(path.name):
        labels, (keys, order) = _labels(facts), _batches(facts, columns)
    samples = (not columns.group and _metadata(facts, GROUP_NAMES)) or [f.sample for f in facts]
    groups = np.arange(len(facts))
    if any(samples):
        names = [fold(sample) if sample else f"\0{n}" for n, sample in enumerate(samples)]
        groups = np.unique(names, return_inverse=True)[1]
    lines, devices = np.array([f.line for f in facts]), np.array([f.device or "" for f in facts])
    table = (readings.values, labels, groups, lines, devices, _amounts(facts))
    batches = [Batch(name, *(column[keys == name] for column in table)) for name in order]
    return Dataset(path.name, batches, notes)


def _labels(facts: list[Facts]) -> Names:
    if not any(one.label for one in facts):
        raise Fault("name the label column; a benchmark needs every reading's label")
    return _filled([one.label for one in facts], facts, "label")


def _amounts(facts: list[Facts]) -> Floats:
    if negative := next((one for one in facts if (one.amount or 0) < 0), None):
        raise Fault(f"the amount {negative.amount:g} is negative", f"line {negative.line}")
    return np.array([one.amount for one in facts], dtype=float)


def _batches(facts: list[Facts], columns: Columns) -> tuple[Names, list[str]]:
    """Each reading's batch, and the batches in their order."""
    names = [columns.batch] if columns.batch else BATCH_NAMES
    if not columns.date and (given := _metadata(facts, names)):
        keys = _filled(given, facts, "batch")
        return keys, _batch_order(list(dict.fromkeys(keys.tolist())), columns.day_first)
    if not any(one.measured_at for one in facts):
        raise Fault("name the batch or date column")
    _filled([str(one.measured_at or "") for one in facts], facts, "date")
    keys = _periods([one.measured_at for one in facts if one.measured_at], columns.period)
    return keys, np.unique(keys).tolist()


def _metadata(facts: list[Facts], names: Sequence[str]) -> list[str | None]:
    """The first of these columns that the table has, as text. Empty if it has none."""
    present = {column_key(name): name for name in {n for one in facts for n in one.metadata}}
    for name in filter(None, (present.get(column_key(name)) for name in names)):
        return [str(one.metadata.get(name, "")) for one in facts]
    return []


def _filled(cells: Sequence[str | None], facts: list[Facts], column: str) -> Names:
    """Names that differ only in case take their first spelling."""
    spellings: dict[str, str] = {}
    for cell, one in zip(cells, facts, strict=True):
        if not cell:
            raise Fault("a value is missing", f"line {one.line}", f"column {column}")
    return np.array([spellings.setdefault(fold(cell), cell) for cell in cells if cell])


def _batch_order(names: list[str], day_first: bool | None) -> list[str]:
    """By number or by date if the names are such, and otherwise as they first appear."""
    numbers = {name: name.casefold().removeprefix("batch").strip(" _-") for name in names}
    if all(map(looks_numeric, numbers.values())):
        return sorted(names, key=lambda name: roughly(numbers[name]))
    day_first = is_day_first(names) if day_first is None else day_first
    try:
        return sorted(names, key=lambda name: parse_time(name, day_first).isoformat())
    except ValueError:
        return names


def _periods(times: list[datetime], period: str | None) -> Names:
    if period not in (None, *PERIODS):
        raise ValueError(f"the period {period!r} is not one of {', '.join(PERIODS)}")
    for form in [PERIODS[period]] if period else PERIODS.values():
        keys = np.array([time.strftime(form) for time in times])
        if len(set(keys)) <= MOST_BATCHES:
            break
    return keys
