"""Read a sheet's columns of dates, times of day and elapsed time."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from itertools import chain, repeat
from typing import Self

import numpy as np
from dateutil import tz

from driftnose.arrays import Floats
from driftnose.files.blocks import Block
from driftnose.files.cells import (
    CLOCK,
    COMPACT_DATE,
    NOTHING,
    STOPWATCH,
    has_day_and_month,
    is_day_first,
    looks_numeric,
    parse_time,
    roughly,
    seconds_of_day,
    split_unit,
)
from driftnose.files.faults import Fault
from driftnose.files.names import SECONDS, time_unit_of, words
from driftnose.files.options import Options, Project
from driftnose.files.records import PassedOver
from driftnose.files.roles import EARLIEST_UNIX_TIME, Layout, preference
from driftnose.files.rows import Row
from driftnose.files.sheet import Sheet

DAY = SECONDS["d"]
_DOTTED_CLOCK = re.compile(r"(\d\d?)\.(\d\d)\.(\d\d)")  # beside a column of dates
_DAY_NUMBER = re.compile(r"4\d{4}([.,]\d+)?")  # 2009 to 2036


@dataclass(frozen=True)
class Times:
    """Each of the three columns is None if the sheet has no such one."""

    names: list[str]
    date: int | None  # a date, perhaps with its time
    clock: int | None  # a time of day
    elapsed: int | None  # a number that grows, such as an uptime
    unit: str | None  # of `elapsed`, if the sheet states it
    day_first: bool
    zone: tzinfo

    @classmethod
    def of(cls, sheet: Sheet, layout: Layout, options: Options, project: Project) -> Self:
        """Columns of time that it does not use become metadata in `layout`."""
        candidates = layout.having("time")
        asked = [n for n in candidates if n in layout.given]
        found: dict[str, int] = {}
        for n in asked + sorted(candidates, key=lambda n: preference(layout.names[n])):
            found.setdefault(_form(sheet, layout, n), n)
        date, clock, elapsed = map(found.get, ("date", "clock", "elapsed"))
        if date is not None and any(map(_has_time_of_day, sheet.columns[date])):
            clock = None
        for n in set(candidates) - {date, clock, elapsed}:
            layout.roles[n] = "metadata"
        unit, day_first = None, options.day_first
        if elapsed is not None:
            unit = time_unit_of(
                f"{layout.names[elapsed]} {split_unit(sheet.columns[elapsed][0])[1]}"
            )
        if day_first is None and date is not None:
            is_open = any(map(has_day_and_month, sheet.columns[date]))
            blocks = sheet.blocks(PassedOver()) if is_open else ()
            later = (cell.strip() for block in blocks for cell in block.column(date))
            day_first = is_day_first(chain(sheet.columns[date], later), project.answers.day_first)
        zone = tz.gettz(options.timezone) or UTC
        return cls(layout.names, date, clock, elapsed, unit, bool(day_first), zone)

    @property
    def undated(self) -> list[int]:
        """The columns that say nothing of when a reading was measured."""
        columns = (self.clock if self.date is None else None, self.elapsed)
        return [n for n in columns if n is not None]

    def moments(self, rows: Row | Block) -> Iterable[datetime | None]:
        """Each row's time as it is written, and so perhaps without a zone."""
        if self.date is None:
            return [None] * len(rows.lines)
        clocks = repeat(None) if self.clock is None else rows.column(self.clock)
        return map(self._moment, rows.column(self.date), clocks, rows.lines, repeat(self.date))

    def _moment(self, date: str, clock: str | None, line: int, n: int) -> datetime | None:
        if (text := date.strip()).casefold() in NOTHING:
            return None
        if clock is not None:  # a spreadsheet gives a date with the time 00:00:00
            clock = _DOTTED_CLOCK.sub(r"\1:\2:\3", clock.strip())
            text = f"{text.removesuffix(' 00:00:00')} {clock}".strip()
        try:
            if text[:9].isdigit() and (seconds := _unix_seconds(roughly(text))):
                return datetime.fromtimestamp(seconds, UTC)
            return parse_time(text, self.day_first)
        except ValueError as error:
            raise self._fault(line, n, error) from None

    def zoned(self, moment: datetime) -> datetime:
        return moment if moment.tzinfo else moment.replace(tzinfo=self.zone)

    def seconds(self, rows: Block) -> Floats | None:
        """Each row's date or time of day in seconds, with NaN where it is blank."""
        if self.date is not None:
            moments = self.moments(rows)
            return np.array([self.zoned(m).timestamp() if m else np.nan for m in moments])
        if (n := self.clock) is None:
            return None
        return np.array(list(map(self._seconds_of_day, rows.column(n), rows.lines, repeat(n))))

    def _seconds_of_day(self, cell: str, line: int, n: int) -> float:
        try:
            return seconds_of_day(cell) if (cell := cell.strip()) else np.nan
        except ValueError as error:
            raise self._fault(line, n, error) from None

    def _fault(self, line: int, n: int, cause: object) -> Fault:
        return Fault(cause, f"line {line}", f"column {self.names[n].removeprefix('column ')}")


def past_midnight(seconds: Floats) -> Floats:
    """Times of day that go on growing when the day changes."""
    return seconds + DAY * np.cumsum(np.diff(seconds, prepend=seconds[0]) < -DAY / 2)


def _form(sheet: Sheet, layout: Layout, n: int) -> str:
    cell = next((cell for cell in sheet.columns[n] if cell.casefold() not in NOTHING), "")
    name = words(layout.names[n])
    dotted = name == "time" and _DOTTED_CLOCK.fullmatch(cell) and len(layout.having("time")) > 1
    alone = STOPWATCH.fullmatch(cell) and len(layout.having("time")) == 1
    if dotted or alone or CLOCK.fullmatch(cell):
        return "clock"
    if not looks_numeric(cell) or COMPACT_DATE.fullmatch(cell):
        return "date"
    if _DAY_NUMBER.fullmatch(cell) and not time_unit_of(name.removesuffix("day")):
        fractions = (
            np.abs(np.diff(sheet.values[:, n])).max(initial=0) < 100 and not cell.isdecimal()
        )
        if fractions or name in ("date", "day", "datetime", "measured at"):
            cause = f"{cell} looks like a spreadsheet's day number; format the column as dates"
            raise Fault(f"{cause}, or name it with --metadata", f"column {layout.names[n]}")
    seconds = roughly(cell) * SECONDS[time_unit_of(layout.names[n]) or "s"]
    return "date" if seconds >= EARLIEST_UNIX_TIME and _unix_seconds(roughly(cell)) else "elapsed"


def _unix_seconds(value: float) -> float | None:
    """From seconds, or from their thousandths, millionths or billionths."""
    return next((s for p in (0, 3, 6, 9) if EARLIEST_UNIX_TIME <= (s := value / 10**p) < 4e9), None)


def _has_time_of_day(cell: str) -> bool:
    return cell[:9].isdigit() or bool(CLOCK.search(cell.removesuffix(" 00:00:00")))
