"""Give each column a role: by the options, else by the project, else by its name and its values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from driftnose.files.cells import CLOCK, NOTHING, looks_like_time, looks_numeric
from driftnose.files.faults import Fault, listed
from driftnose.files.header import OVERFLOWS, is_word
from driftnose.files.names import CLIMATE_UNIT, Hint, column_key, distinct, hint_of, words
from driftnose.files.options import MOST_COLUMNS, Options, Project, Role
from driftnose.files.patterns import (
    MOST_CLASSES,
    climbs,
    counts,
    has_few_whole_numbers,
    is_clock,
    ticks,
)
from driftnose.files.sheet import STAMP, Sheet

Said = TypeVar("Said", bound=str)
SINGLE: tuple[Role, ...] = ("label", "amount", "sample", "key", "device", "file")
# Where several columns could have one role, the first of these names has it.
PREFERRED = ("label", "class", "gas", "measured at", "timestamp", "datetime", "time", "date")
KEYWORDS = {"DATA", "TIME", "TIMER", "DATE", "_result"}  # in each line of PLX-DAQ or InfluxDB
EARLIEST_UNIX_TIME = 1e9  # 2001


@dataclass
class Layout:
    names: list[str]
    roles: list[Role]
    given: set[int]  # the columns whose role was not inferred
    notes: list[str] = field(default_factory=list)
    counter: int | None = None  # a column that counts the rows, in a sheet without a clock

    def having(self, *roles: Role) -> list[int]:
        return [n for n, role in enumerate(self.roles) if role in roles]

    def column(self, role: Role) -> int | None:
        return self.roles.index(role) if role in self.roles else None

    def named(self, columns: list[int]) -> list[str]:
        return [self.names[n] for n in columns]

    def positions(self, wanted: list[str]) -> list[int]:
        """Where each of the project's columns stands."""
        found = {column_key(name): n for n, name in enumerate(self.names)}
        if missing := [name for name in wanted if column_key(name) not in found]:
            cause = (
                f"it lacks the project's {listed(missing)}; its columns are {listed(self.names)}"
            )
            raise Fault(f"{cause}. If one has another name here, give --rename OLD=NEW")
        return [found[column_key(name)] for name in wanted]

    def describe(self, *roles: Role) -> list[str]:
        lines = [f"{r}: {listed(self.named(self.having(r)))}" for r in roles if r in self.roles]
        return lines + self.notes


def lay_out(sheet: Sheet, options: Options, project: Project) -> Layout:
    if len(sheet.names) > MOST_COLUMNS:
        raise Fault(f"it has over {MOST_COLUMNS:,} columns; if time runs across, give --time-runs")
    renamed = _remembered(sheet, project.answers.rename) | _located(sheet, options.rename)
    names = distinct([renamed.get(n, name) for n, name in enumerate(sheet.names)])
    known = {column_key(name) for name in project.names}
    given: dict[int, Role] = {n: "sensor" for n, s in enumerate(names) if column_key(s) in known}
    given |= _remembered(sheet, project.answers.roles)
    asked = _located(sheet, options.column_roles, names)
    claimed = set(asked.values()).intersection(SINGLE)
    given = {n: role for n, role in given.items() if role not in claimed} | asked

    hints = [
        hint_of(name) if sheet.named or n in renamed or name == STAMP else None
        for n, name in enumerate(names)
    ]
    roles = [given.get(n) or _inferred(sheet, n, hint) for n, hint in enumerate(hints)]
    layout = Layout(names, roles, set(given))
    if options.features or (known and sheet.named):
        others = [n for n in layout.having("sensor") if n not in given]
        roles[:] = ["metadata" if n in others else role for n, role in enumerate(roles)]
    elif len(layout.having("sensor")) != (len(project.channels or ()) or project.dimension):
        _find_clocks(sheet, layout, hints)
    if not sheet.named:
        _find_words(sheet, layout)
    _keep_one_of_each(sheet, layout, hints)
    return layout


def answer_keys(sheet: Sheet, said: Mapping[str, Said], names: list[str]) -> dict[str, Said]:
    """What was said of columns, under the keys by which a project remembers it."""
    return {_answer_key(sheet, n): one for n, one in _located(sheet, said, names).items()}


def _inferred(sheet: Sheet, n: int, hint: Hint | None) -> Role:
    cells = [cell for cell in sheet.columns[n] if cell.casefold() not in NOTHING]
    numeric, values, name = sheet.numeric[n], sheet.values[:, n], words(sheet.names[n])
    dated = not numeric and 2 * sum(map(looks_like_time, cells)) > len(cells)
    match hint:
        case _ if cells and KEYWORDS.issuperset(cells):
            return "metadata"
        case "label" | "amount" | "sample" | "key" | "device" | "file" | "metadata":
            return hint
        case "state":
            return "metadata"
        case "index":
            return "time" if dated else "metadata"
        case "maybe label" if not numeric or has_few_whole_numbers(values):
            return "label"
        case "maybe label" if name not in ("gas", "y"):
            return "amount"
        case "time" if dated or numeric:
            return "time"
        case "maybe time" if dated or (numeric and is_clock(values, name)):
            return "time"
        case None if dated and (n == 0 or not sheet.named or CLOCK.search(cells[0])):
            return "time"
        case "sensor" if any(
            looks_numeric(c) or c.casefold() in OVERFLOWS for c in sheet.columns[n]
        ):
            return "sensor"
        case None | "maybe time" if numeric and _is_climate_initial(name, sheet.names):
            return "context"
        case None if numeric and CLIMATE_UNIT.search(cells[0]):
            return "context"
        case None if any(map(looks_numeric, cells)) and not any(map(is_word, cells)):
            return "sensor"  # however many of its values have failed
    if not numeric:
        return "metadata"
    return "context" if hint == "context" else "sensor"


def _is_climate_initial(name: str, names: list[str]) -> bool:
    """H and P stand for humidity and pressure beside a T, unless the sensors are lettered.

    T1 is a temperature beside columns that are named as sensors, such as R1.
    """
    if re.fullmatch(r"t ?\d", name):
        return "sensor" in map(hint_of, names)
    if name not in ("h", "p"):
        return name == "t"
    others = set(map(words, names))
    return "t" in others and "g" not in others


def _find_clocks(sheet: Sheet, layout: Layout, hints: list[Hint | None]) -> None:
    """A column that counts or ticks is no sensor, unless it is named as one."""
    sensors = layout.having("sensor")
    climbing = [n for n in sensors[:2] if climbs(sheet.values[:, n])]
    for n in [n for n in sensors if n not in layout.given and hints[n] != "sensor"]:
        values, leads = sheet.values[:, n], n == sensors[0] and "time" not in layout.roles
        dated = values.min() >= EARLIEST_UNIX_TIME and (np.diff(values) > 0).all()
        if len(layout.having("sensor")) == 1:
            return
        if counts(values) and not dated:
            layout.roles[n], layout.counter = "metadata", n if leads else layout.counter
            layout.notes.append(f"{layout.names[n]} counts the rows, so it is no sensor")
        elif ticks(values) or (leads and ((dated and len(values) > 2) or climbing == [n])):
            layout.roles[n] = "metadata" if "time" in layout.roles else "time"
            layout.notes.append(f"{layout.names[n]} ticks like a clock, so it is no sensor")


def _find_words(sheet: Sheet, layout: Layout) -> None:
    """Without a header, repeated words are the label, and unique words the key."""
    free = [n for n in layout.having("metadata") if n not in layout.given and not sheet.numeric[n]]
    cells = {n: found for n in free if (found := [cell for cell in sheet.columns[n] if cell])}
    unique = [n for n in cells if len(set(cells[n])) == len(cells[n])]
    repeated = [n for n in cells if n not in unique and not set(cells[n]) <= KEYWORDS]
    if not repeated and len(unique) == 1 and len(cells[unique[0]]) <= MOST_CLASSES:
        unique, repeated = [], unique
    for n in repeated if "label" not in layout.roles else ():
        layout.roles[n] = "label"
    for n in unique[:1] if "key" not in layout.roles else ():
        layout.roles[n] = "key"


def _keep_one_of_each(sheet: Sheet, layout: Layout, hints: list[Hint | None]) -> None:
    def rank(n: int) -> tuple[bool, bool, bool, bool, int]:
        doubtful = hints[n] == "maybe label"
        blank, numbered = not any(sheet.columns[n]), doubtful and sheet.numeric[n]
        return n not in layout.given, blank, doubtful, numbered, preference(layout.names[n])

    for role in SINGLE:
        best, *others = sorted(layout.having(role), key=rank) or [0]
        if role == "label" and others and rank(others[0]) == rank(best) and not rank(best)[1]:
            choices = [layout.names[n].removeprefix("column ") for n in (best, *others)]
            raise Fault(f"say with --label-column whether {' or '.join(choices)} is the label")
        for n in others:
            is_amount = words(layout.names[n]) == "result" and sheet.numeric[n]
            layout.roles[n] = "amount" if role == "label" and is_amount else "metadata"


def preference(name: str) -> int:
    said = words(name)
    return (*PREFERRED, said).index(said) + said.startswith("received")


def _located(
    sheet: Sheet, said: Mapping[str, Said], names: list[str] | None = None
) -> dict[int, Said]:
    """Find columns by their old or new name, or by their number from 1."""
    spellings = [*enumerate(names or ()), *enumerate(sheet.names)][::-1]
    places = {str(n + 1): n for n in range(len(sheet.names))}
    places |= {column_key(name): n for n, name in spellings} | {name: n for n, name in spellings}
    found = {}
    for name, one in said.items():
        if (n := places.get(name, places.get(column_key(name)))) is None:
            raise Fault(f"it has no column {name!r}; its columns are {listed(sheet.names)}")
        found[n] = one
    return found


def _remembered(sheet: Sheet, answers: Mapping[str, Said]) -> dict[int, Said]:
    keyed = {column_key(name): one for name, one in answers.items()}
    keys = (column_key(_answer_key(sheet, n)) for n in range(len(sheet.names)))
    return {n: keyed[key] for n, key in enumerate(keys) if key in keyed}


def _answer_key(sheet: Sheet, n: int) -> str:
    """A column without a name is the same only in a sheet of the same width."""
    return (sheet.named and sheet.names[n][:200]) or f"column {n + 1} of {len(sheet.names)}"
