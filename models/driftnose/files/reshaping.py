"""Bring sheets of other shapes to one row a moment and one column a sensor."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

import numpy as np

from driftnose.files.cells import (
    CLOCK,
    is_day_first,
    looks_like_time,
    looks_numeric,
    parse_time,
    roughly,
)
from driftnose.files.faults import Fault, listed
from driftnose.files.names import hint_of, words
from driftnose.files.options import MOST_COLUMNS
from driftnose.files.pairs import Fields, json_values
from driftnose.files.records import PassedOver
from driftnose.files.rows import Row
from driftnose.files.sheet import Sheet

MOST_CELLS = 4_000_000  # such a sheet is held in memory as text
FEWEST_STEPS = 16
SMOOTHER = 0.25  # along time, a trace changes at most this much as from channel to channel
SAME_SCAN_SECONDS = 2.0  # a hub stamps the values of one scan as each arrives
CARRIED = ("label", "maybe label", "amount", "context", "sample", "device", "key")
OFFLINE = ("unavailable", "unknown")  # Home Assistant's states between two values
DATE_PARTS = ("year", "month", "day", "hour", "minute", "second")


def with_whole_dates(sheet: Sheet) -> Sheet:
    """Columns for the year, the month, the day and so on become one."""
    places = {words(name): n for n, name in enumerate(sheet.names)}
    parts = [places[part] for part in takewhile(places.__contains__, DATE_PARTS)]
    if len(parts) < 3 or "date" in places or len(sheet.columns[parts[0]][0]) != 4:
        return sheet
    others = [n for n in range(len(sheet.names)) if n not in parts]

    def rows(passed: PassedOver) -> Iterator[Row]:
        for row in sheet.rows(passed):
            said = [row.cells[n].strip().zfill(2) for n in parts] + ["00"] * 3
            date = "{}-{}-{} {}:{}:{}".format(*said)
            yield Row(row.line, [*(row.cells[n] for n in others), date])

    notes = [*sheet.notes, f"date: {listed([sheet.names[n] for n in parts])}"]
    return replace(sheet, names=[*(sheet.names[n] for n in others), "date"], read=rows, notes=notes)


def with_json_spread(sheet: Sheet) -> Sheet:
    """A column of JSON objects becomes a column for each value, if no other holds sensors."""
    hints = zip(map(hint_of, sheet.names), sheet.numeric, strict=True)
    if any(numeric and hint in (None, "sensor") for hint, numeric in hints):
        return sheet
    n = next((n for n, cells in enumerate(sheet.columns) if all(map(json_values, cells))), None)
    if n is None or hint_of(sheet.names[n]) == "metadata":
        return sheet
    fields = Fields.of(list(map(json_values, sheet.columns[n])))

    def rows(passed: PassedOver) -> Iterator[Row]:
        for line, cells, *_ in sheet.rows(passed):
            if (row := fields.row(line, json_values(cells[n]), "")).aside:
                raise Fault("its JSON holds no reading", f"line {line}")
            yield Row(line, [*cells[:n], *row.cells, *cells[n + 1 :]])

    return replace(sheet, names=[*sheet.names[:n], *fields.names, *sheet.names[n + 1 :]], read=rows)


def runs_across(sheet: Sheet) -> bool:
    """Whether each row is one channel: long, and far smoother than the columns."""
    rows, width = len(sheet.sample), len(sheet.names)
    if width <= max(FEWEST_STEPS, rows) or rows < 2 or not all(sheet.numeric[1:]):
        return False
    if sheet.named and not all(map(looks_numeric, sheet.names[1:])):
        return False
    values = np.abs(np.nan_to_num(sheet.values[:, 1:]))
    along, between = (np.median(np.abs(np.diff(values, axis=axis))) for axis in (1, 0))
    return bool(along < SMOOTHER * between)


def transposed(sheet: Sheet) -> Sheet:
    titled = not any(map(looks_numeric, sheet.columns[0]))
    timed = sheet.named and all(map(looks_numeric, sheet.names[1:]))

    def rows(passed: PassedOver) -> Iterator[Row]:
        channels = [sheet.names] * timed + [row.cells for row in _all_rows(sheet, passed)]
        steps = list(zip(*channels, strict=True))[titled:]
        return (Row(step, list(cells)) for step, cells in enumerate(steps, start=1))

    firsts = sheet.names[:1] * timed + [r.cells[0].strip() for r in _all_rows(sheet, PassedOver())]
    names = firsts if titled else [f"column {n}" for n in range(1, len(firsts) + 1)]
    notes = [*sheet.notes, "time runs across, so each row counts as a column, and each step a line"]
    return replace(sheet, names=names, named=titled, read=rows, is_log=True, notes=notes)


def stacked_columns(sheet: Sheet) -> tuple[int, int] | None:
    """The columns of the sensor's name and of its value, if each row holds just one value."""
    hints = [hint_of(name) if sheet.named else None for name in sheet.names]
    naming = [
        n
        for n, column in enumerate(sheet.columns)
        if hints[n] == "sensor name"
        or (hints[n] is None and all(_is_sensor(cell) for cell in column))
    ]
    kinds = (None, "value", "sensor")
    numbers = [n for n, hint in enumerate(hints) if sheet.numeric[n] and hint in kinds]
    values = [n for n, hint in enumerate(hints) if hint == "value"] or numbers[-1:]
    timed = not sheet.named or bool({"time", "maybe time", "value"}.intersection(hints))
    # Without a header, one more column of numbers may be the time.
    if not (naming and timed) or len(values) != 1 or len({*numbers, *values}) > 2 - sheet.named:
        return None
    name = max(naming, key=lambda n: len(set(sheet.columns[n])))
    repeats = len(set(sheet.columns[name])) < len(sheet.sample)
    return (name, values[0]) if repeats or hints[values[0]] == "value" else None


def _is_sensor(cell: str) -> bool:
    return hint_of(_as_name(cell)) in ("sensor", "context")


def _as_name(topic: str) -> str:
    """In a column's name, what follows a slash is its unit."""
    return topic.replace("/", ".")


def unstacked(sheet: Sheet, name: int, value: int, day_first: bool | None) -> Sheet:
    """One row for each scan, which is the values of one time, sample and device."""
    hints = [hint_of(title) if sheet.named else None for title in sheet.names]
    times = [
        n
        for n, hint in enumerate(hints)
        if hint in ("time", "maybe time")
        or (not sheet.named and n != value and looks_like_time(sheet.columns[n][0]))
        or (not sheet.named and n < name and sheet.numeric[n])
    ]
    carried = [n for n, hint in enumerate(hints) if hint in CARRIED and any(sheet.columns[n])]
    aside = PassedOver()
    stacked = []
    for row in map(Row.stripped, _all_rows(sheet, aside)):
        if row.cells[value] in OFFLINE:
            aside.add(row.line, f"its sensor is {row.cells[value]}")
        else:
            stacked.append(row)
    sensors = list(dict.fromkeys(row.cells[name] for row in stacked))
    if len(sensors) > MOST_COLUMNS:
        raise Fault(f"{sheet.names[name]} names over {MOST_COLUMNS:,} sensors")
    seconds = _seconds([" ".join(row.cells[n] for n in times[:2]) for row in stacked], day_first)
    owners = [n for n in carried if hints[n] in ("sample", "device")]
    order = sorted(
        (
            (when, [row.cells[n] for n in owners], row)
            for when, row in zip(seconds, stacked, strict=True)
        )
    )
    scans: list[tuple[float, list[str], dict[str, Row]]] = []
    for when, owner, row in order:
        began, whose, scan = scans[-1] if scans else (-np.inf, [], {})
        if when - began > SAME_SCAN_SECONDS or whose != owner or row.cells[name] in scan:
            scans.append((when, owner, scan := {}))
        scan[row.cells[name]] = row
    if 2 * sum(len(scan) for *_, scan in scans if len(scan) == len(sensors)) < len(stacked):
        cause = f"its sensors ({listed(sensors)}) seldom have values at the same time"
        raise Fault(f"{cause}; export them at one interval, or with a column for each")

    def rows(passed: PassedOver) -> Iterator[Row]:
        passed.count, passed.lines = aside.count, list(aside.lines)
        for *_, scan in scans:
            first = next(iter(scan.values()))
            if len(scan) == len(sensors):
                facts = [first.cells[n] for n in (*times, *carried)]
                yield Row(first.line, facts + [scan[sensor].cells[value] for sensor in sensors])
                continue
            for row in scan.values():
                passed.add(row.line, "not every sensor has a value at its time")

    names = [sheet.names[n] if sheet.named else "time" for n in (*times, *carried)]
    notes = [f"one value a row: {sheet.names[value]}, of the sensor in {sheet.names[name]}"]
    unused = [
        t for n, t in enumerate(sheet.names) if t and n not in (name, value, *times, *carried)
    ]
    notes += [f"not used: {listed(unused)}"] if unused else []
    return replace(
        sheet, names=[*names, *map(_as_name, sensors)], named=True, read=rows, notes=notes
    )


def _seconds(cells: list[str], day_first: bool | None) -> list[float]:
    """Times that order the rows. Those that are no dates only tell one scan from the next."""
    distinct = list(dict.fromkeys(cells))
    if not all(looks_like_time(cell) and not CLOCK.fullmatch(cell) for cell in distinct):
        numbers = all(map(looks_numeric, distinct))
        ranked = sorted(distinct, key=roughly) if numbers else distinct
        found = {cell: 2 * SAME_SCAN_SECONDS * rank for rank, cell in enumerate(ranked)}
    else:
        order = is_day_first(distinct, day_first)
        found = {cell: parse_time(cell, order).timestamp() for cell in distinct}
    return [found[cell] for cell in cells]


def _all_rows(sheet: Sheet, passed: PassedOver) -> Iterator[Row]:
    for count, row in enumerate(sheet.rows(passed), start=1):
        if count * len(row.cells) > MOST_CELLS:
            raise Fault(f"a sheet of this shape may hold {MOST_CELLS:,} cells; split it")
        yield row
