"""Labelled data in batches, oldest first: what the benchmark runs on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np

from driftnose.arrays import Floats, Ints, Names
from driftnose.datasets.cells import (
    column_key,
    decimal_mark,
    is_day_first,
    looks_numeric,
    parse_number,
    parse_time,
)
from driftnose.datasets.sheets import Row, open_sheet
from driftnose.datasets.uci import read_dat
from driftnose.readings import fold

# Columns that are found without being named, and are never features.
USUAL_NAMES = {
    "label": ("label", "class", "gas", "target"),
    "batch": ("batch", "visit"),
    "date": ("date", "measuredat", "timestamp", "datetime", "time", "day"),
    "group": ("group", "sample"),
    "device": ("device",),
}
NEVER_FEATURES = ("", "id", "index", "key", "row", "unnamed:0", "concentration", "amount")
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
        data = read_dat(found[0])
        if not all(data.labels):
            raise ValueError(f"{found[0].name}: a benchmark needs every reading's label")
        rows = np.arange(len(data.labels))
        name, devices = str(len(batches) + 1), np.full(len(rows), "")
        batches.append(Batch(name, data.features, data.labels, rows, rows + 1, devices))
    if not batches:
        raise ValueError(f"{folder} holds no batch1.dat; 'driftnose download' fetches the UCI set")
    return Dataset(folder.resolve().name, batches)


def read_table(path: Path, columns: Columns | None = None) -> Dataset:
    """One reading a row, with a label, and a batch or a date. Numeric columns are features."""
    columns, sheet = columns or Columns(), open_sheet(path)
    if sheet.header is None:
        raise ValueError(f"{path.name} has no header to name its label and batch columns")
    header, rows = sheet.header, list(sheet.rows)
    roles = _roles(path, header, columns)
    skipped = {*NEVER_FEATURES, *(n for names in USUAL_NAMES.values() for n in names)}
    skipped |= {column_key(header[_find(path, header, name)]) for name in columns.ignore}
    used = [
        n
        for n, name in enumerate(header)
        if n not in roles.values()
        and column_key(name) not in skipped
        and 2 * sum(looks_numeric(cells[n]) for _, cells in rows) > sum(bool(c[n]) for _, c in rows)
    ]
    if not used:
        raise ValueError(f"{path.name} has no column of numbers to use as a feature")

    def read(n: int, parse: Callable[[str], object]) -> list[object]:
        return [_parse(path, header, row, n, parse) for row in rows]

    mark = decimal_mark((cells[n] for _, cells in rows for n in used), sheet.separator)
    features = np.array([read(n, lambda cell: parse_number(cell, mark)) for n in used], float).T
    labels = np.array(read(roles["label"], _first_spelling()), dtype=str)
    lines = np.array([line for line, _ in rows])
    groups = np.arange(len(rows))
    if "group" in roles:
        names = [fold(cells[roles["group"]]) or f"\0{line}" for line, cells in rows]
        groups = np.unique(names, return_inverse=True)[1]
    if "batch" in roles:
        keys = np.array(read(roles["batch"], _first_spelling()), dtype=str)
        order = _batch_order(list(dict.fromkeys(keys.tolist())), columns.day_first)
    else:
        day_first = columns.day_first
        if day_first is None:
            day_first = is_day_first(cells[roles["date"]] for _, cells in rows)
        times = read(roles["date"], lambda cell: parse_time(cell, day_first))
        keys = _periods([time for time in times if isinstance(time, datetime)], columns.period)
        order = np.unique(keys).tolist()

    others = [name for n, name in enumerate(header) if n not in (*used, *roles.values()) and name]
    notes = [f"{role}: {header[n]}" for role, n in roles.items()]
    notes += [f"features: {', '.join(header[n] for n in used)}"]
    notes += [f"ignored: {', '.join(others)}"] if others else []
    parts = [(name, keys == name) for name in order]
    devices = np.array([cells[roles["device"]] if "device" in roles else "" for _, cells in rows])
    batches = [Batch(n, features[r], labels[r], groups[r], lines[r], devices[r]) for n, r in parts]
    return Dataset(path.name, batches, notes)


def _roles(path: Path, header: list[str], columns: Columns) -> dict[str, int]:
    keys, roles = [column_key(name) for name in header], {}
    for role, usual in USUAL_NAMES.items():
        if named := getattr(columns, role, None):
            roles[role] = _find(path, header, named)
        elif found := [keys.index(name) for name in usual if name in keys]:
            roles[role] = found[0]
    if "label" not in roles or not roles.keys() & {"batch", "date"}:
        need = "label" if "label" not in roles else "batch or date"
        raise ValueError(f"{path.name}: name the {need} column; it has {', '.join(header[:30])}")
    roles.pop("batch" if columns.date or "batch" not in roles else "date", None)
    return roles


def _find(path: Path, header: list[str], name: str) -> int:
    keys = [column_key(cell) for cell in header]
    if column_key(name) not in keys:
        raise ValueError(f"{path.name} has no column {name!r}; it has {', '.join(header[:30])}")
    return keys.index(column_key(name))


def _parse(
    path: Path, header: list[str], row: Row, n: int, parse: Callable[[str], object]
) -> object:
    try:
        return parse(row[1][n])
    except ValueError as error:
        raise ValueError(f"{path.name}, line {row[0]}, column {header[n]}: {error}") from None


def _first_spelling() -> Callable[[str], str]:
    seen: dict[str, str] = {}

    def spell(cell: str) -> str:
        if not cell:
            raise ValueError("a value is missing")
        return seen.setdefault(fold(cell), cell)

    return spell


def _batch_order(names: list[str], day_first: bool | None) -> list[str]:
    """By number or by date if the names are such, and otherwise as they first appear."""
    numbers = [name.casefold().removeprefix("batch").strip(" _-") for name in names]
    if all(map(looks_numeric, numbers)):
        values = [parse_number(number.replace(",", ".")) for number in numbers]
        return [name for _, name in sorted(zip(values, names, strict=True))]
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
