"""Ask about a column that could mean two things, and show the rows that the answer depends on."""

import re

import numpy as np

from driftnose.files.cells import parse_label, roughly
from driftnose.files.faults import Fault, Preview, listed
from driftnose.files.names import hint_of, names_a_part
from driftnose.files.options import Role
from driftnose.files.parsing import Parser
from driftnose.files.patterns import MOST_CLASSES, has_few_whole_numbers, is_dosed
from driftnose.files.roles import Layout
from driftnose.files.sheet import Sheet

# Hints that do not say what a column of words is.
UNTOLD = (None, "sensor name", "value", "index", "state")
PREVIEWED_ROWS, PREVIEWED_COLUMNS = 5, 200
HIGHEST_PLACEHOLDER, FEWEST_TELLING_VALUES = -99, 50
_DOSE = re.compile(r"pp[mb]", re.I)
_WITH_UNIT = re.compile(r"-?[\d.,]+ (\D{1,12})")


def preview(sheet: Sheet, layout: Layout | None = None, in_doubt: int | None = None) -> Preview:
    shown = slice(PREVIEWED_COLUMNS)
    rows = [[cell[:40] for cell in cells[shown]] for cells in sheet.sample[:PREVIEWED_ROWS]]
    roles = [
        "" if n == in_doubt else r for n, r in enumerate(layout.roles[shown] if layout else ())
    ]
    return Preview([name[:200] for name in sheet.names[shown]], roles, rows)


def ask_about_sensors(parser: Parser, is_trace: bool) -> None:
    """Refuse a project's first sheet if what seems a sensor's value could be something else."""
    _ask_about_classes(parser.sheet, parser.layout, is_trace)
    _ask_about_units(parser.sheet, parser.layout)
    _ask_about_doses(parser.sheet, parser.layout, is_trace)
    _ask_about_placeholder(parser)


def ask_about_labels(parser: Parser, is_trace: bool, is_first: bool) -> None:
    """Refuse a sheet without labels if a column could hold them.

    A later sheet's other columns are metadata, so only a known class refuses it.
    """
    sheet, layout = parser.sheet, parser.layout
    for n in sorted(set(layout.having("metadata")) - layout.given):
        hint = hint_of(layout.names[n])
        if hint not in UNTOLD or (sheet.numeric[n] and (is_trace or hint != "state")):
            continue
        cells = [cell for cell in sheet.columns[n] if parse_label(cell)]
        found = dict.fromkeys(cells)
        repeated = 2 <= len(found) <= min(MOST_CLASSES, len(cells) / 2)
        known = not sheet.numeric[n] and not found.keys().isdisjoint(parser.project.classes)
        if known or (repeated and is_first):
            holds = "a few whole numbers" if sheet.numeric[n] else f"the words {listed(found, 3)}"
            raise _could_be_labels(sheet, layout, n, holds, "metadata")
        if repeated:
            name = _name(sheet, layout, n)
            layout.notes.append(f"{name} could be labels; if so, give --label-column {name}")


def ask_about_label_cells(parser: Parser) -> None:
    """Refuse a label column that was inferred, if some of its cells may be no classes."""
    sheet, layout = parser.sheet, parser.layout
    for n in set(layout.having("label")) - layout.given:
        name, cells = _name(sheet, layout, n), set(sheet.columns[n])
        if not sheet.named and any(cell.endswith((":", "=")) for cell in cells):
            cause = f"column {name} holds the names of values; print each scan on one line"
            raise _question(sheet, layout, n, f"{cause}, or give --label-column {name}")
        if "None" in cells and parser.class_of("None") and "None" not in parser.project.classes:
            cause = f"None in column {name} could be a class or no label; give --label-column"
            raise _question(sheet, layout, n, f"{cause} {name} to keep it, or --missing None")


def _ask_about_classes(sheet: Sheet, layout: Layout, is_trace: bool) -> None:
    sensors = layout.having("sensor")
    small = [n for n in sensors if not (sheet.values[:, n] > MOST_CLASSES).any()]
    few = [n for n in small if has_few_whole_numbers(sheet.values[:, n])]
    for n in set(few) - layout.given if 2 * len(few) <= len(sensors) else ():
        values = sheet.values[:, n]
        classes = len(np.unique(values[~np.isnan(values)]))
        at_edge = n in (sensors[0], sensors[-1]) and not is_trace and "label" not in layout.roles
        repeated = 2 <= classes <= len(values) / 2 and (at_edge or np.nanmin(values) <= 1)
        unnamed = at_edge and not sheet.named
        if hint_of(layout.names[n]) != "sensor" and (repeated or unnamed):
            raise _could_be_labels(sheet, layout, n, "a few whole numbers", "sensor")


def _ask_about_units(sheet: Sheet, layout: Layout) -> None:
    for n in set(layout.having("metadata", "label", "key")) - layout.given:
        if hint_of(layout.names[n]) in (None, "sensor") and (unit := _unknown_unit(sheet, n)):
            name = _name(sheet, layout, n)
            cause = f"column {name} holds numbers in the unknown unit {unit!r}"
            raise Fault(f"{cause}; remove that from its cells, or give --role {name}=metadata")


def _ask_about_doses(sheet: Sheet, layout: Layout, is_trace: bool) -> None:
    """A rig's set points are a few round concentrations, beside sensors in other units."""
    sensors = layout.having("sensor")
    doses = [n for n in sensors if _DOSE.search(f"{layout.names[n]} {sheet.columns[n][0]}")]
    if len(doses) < len(sensors) and all(is_dosed(sheet.values[:, n], is_trace) for n in doses):
        for n in doses:
            if n not in layout.given and not names_a_part(layout.names[n]):
                name = _name(sheet, layout, n)
                cause = f"column {name} holds a few concentrations, which could be set points"
                answers = f"--role {name}=amount, or --role {name}=sensor"
                raise _question(sheet, layout, n, f"{cause}; give {answers}")


def _ask_about_placeholder(parser: Parser) -> None:
    """A logger writes one number such as -999 for each value that it lacks."""
    sheet, layout = parser.sheet, parser.layout
    sensors = layout.having("sensor")
    values = sheet.values[:, sensors]
    negative = set(values[values < 0].tolist()) - set(map(roughly, parser.numbers.missing))
    if values.size < FEWEST_TELLING_VALUES or len(negative) != 1:
        return
    if (value := negative.pop()) <= HIGHEST_PLACEHOLDER and not value % 1:
        holding = [sensors[p] for p in np.flatnonzero((values == value).any(0))]
        if layout.given.isdisjoint(holding):
            name = _name(sheet, layout, holding[0])
            cause = f"{value:.0f} in column {name} could stand for a missing value"
            answers = f"--missing {value:.0f}, or --role {name}=sensor to keep it"
            raise _question(sheet, layout, holding[0], f"{cause}; give {answers}")


def _unknown_unit(sheet: Sheet, n: int) -> str | None:
    """What follows each of a column's many different numbers, if that is the same word."""
    cells = sheet.columns[n]
    if sheet.numeric[n] or len(set(cells)) <= max(3, len(cells) / 2):
        return None
    units = {match and match[1] for match in map(_WITH_UNIT.fullmatch, cells)}
    return units.pop() if len(units) == 1 else None


def _could_be_labels(sheet: Sheet, layout: Layout, n: int, holds: str, other: Role) -> Fault:
    name = _name(sheet, layout, n)
    cause = f"column {name} holds {holds}, which could be labels"
    answers = f"--label-column {name}, or --role {name}={other}"
    return _question(sheet, layout, n, f"{cause}; give {answers}")


def _question(sheet: Sheet, layout: Layout, n: int, text: str) -> Fault:
    fault = Fault(text)
    fault.preview = preview(sheet, layout, in_doubt=n)
    return fault


def _name(sheet: Sheet, layout: Layout, n: int) -> str:
    """As an option takes it."""
    return layout.names[n] if sheet.named else str(n + 1)
