"""Ask about a column that could hold labels, and show the rows that the answer depends on."""

import re

import numpy as np

from driftnose.files.cells import parse_label
from driftnose.files.faults import Fault, Preview, listed
from driftnose.files.names import hint_of
from driftnose.files.options import Role
from driftnose.files.patterns import MOST_CLASSES, has_few_whole_numbers
from driftnose.files.roles import Layout
from driftnose.files.sheet import Sheet

# Hints that do not say what a column of words is.
UNTOLD = (None, "sensor name", "value", "index", "state")
PREVIEWED_ROWS, PREVIEWED_COLUMNS = 5, 200
_WITH_UNIT = re.compile(r"-?[\d.,]+ (\D{1,12})")


def preview(sheet: Sheet, layout: Layout | None = None, in_doubt: int | None = None) -> Preview:
    shown = slice(PREVIEWED_COLUMNS)
    rows = [[cell[:40] for cell in cells[shown]] for cells in sheet.sample[:PREVIEWED_ROWS]]
    roles = [
        "" if n == in_doubt else r for n, r in enumerate(layout.roles[shown] if layout else ())
    ]
    return Preview([name[:200] for name in sheet.names[shown]], roles, rows)


def ask_about_labels(sheet: Sheet, layout: Layout, is_trace: bool, labelled: bool) -> None:
    """Refuse a sheet in which a column could hold labels, or a state, as well as what it seems."""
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
            raise _question(sheet, layout, n, "a few whole numbers", "sensor")
    for n in set(layout.having("metadata", "label", "key")) - layout.given:
        if hint_of(layout.names[n]) in (None, "sensor") and (unit := _unknown_unit(sheet, n)):
            name = layout.names[n] if sheet.named else n + 1
            cause = f"column {name} holds numbers in the unknown unit {unit!r}"
            raise Fault(f"{cause}; remove that from its cells, or give --role {name}=metadata")
    if not labelled and "label" not in layout.roles:
        for n in set(layout.having("metadata")) - layout.given:
            cells = [cell for cell in sheet.columns[n] if parse_label(cell)]
            few_words = 2 <= len(set(cells)) <= min(MOST_CLASSES, len(cells) / 2)
            hint = hint_of(layout.names[n])
            if few_words and sheet.numeric[n] and hint == "state" and not is_trace:
                raise _question(sheet, layout, n, "a few whole numbers", "metadata")
            if few_words and not sheet.numeric[n] and hint in UNTOLD:
                raise _question(sheet, layout, n, f"the words {listed(set(cells), 3)}", "metadata")


def _unknown_unit(sheet: Sheet, n: int) -> str | None:
    """What follows each of a column's many different numbers, if that is the same word."""
    cells = sheet.columns[n]
    if sheet.numeric[n] or len(set(cells)) <= max(3, len(cells) / 2):
        return None
    units = {match and match[1] for match in map(_WITH_UNIT.fullmatch, cells)}
    return units.pop() if len(units) == 1 else None


def _question(sheet: Sheet, layout: Layout, n: int, holds: str, other: Role) -> Fault:
    name = layout.names[n] if sheet.named else n + 1
    fault = Fault(
        f"column {name} holds {holds}, which could be labels; give --label-column {name}, or "
        f"--role {name}={other}"
    )
    fault.preview = preview(sheet, layout, in_doubt=n)
    return fault
