"""Parse numbers, dates and labels as people write them. Ambiguous ones are refused."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, tzinfo

from dateutil import parser as date_parser
from dateutil import tz

UNIT = (
    r"[kKMG]?(?:[Oo]hms?|OHMS?|[ΩΩ])|[kK]|[mµμun]?[VAS]|[Vv]olts?|pp[mbt]|PP[MB]|%\s?(?:RH|rh|rH)?|RH"
    r"|[°º*]\s?[CF]|(?:deg\s?)?[CF]|[hkK]?Pa|m?bar|[mµμu]?g/(?:m[3³]|[lL])|k?Hz|[mµμu]?s|sec|min|m"
    r"|mv|counts"
)
NOTHING = {"", "nan", "#n/a", "n/a", "na", "<na>", "null", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
NO_LABEL = {*NOTHING, "pending", "tbd", "?", "#value!", "#ref!", "#name?", "#div/0!"}
NO_LABEL |= {"unlabeled", "unlabelled"}
CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d(?:[.,:]\d+)?))?(?:\s?([AaPp])[Mm])?")
STOPWATCH = re.compile(r"(\d\d?):(\d\d[.,]\d+)")  # a spreadsheet shows fractions of a second so
COMPACT_DATE = re.compile(r"20\d\d[01]\d[0-3]\d([0-2]\d{5})?")

_NUMBER = r"[-+−]?(?:\d(?:[\d.,'\s]{0,60}[\d.,])?|[.,]\d+)(?:[eE][-+]?\d+)?"
_NUMERIC = re.compile(rf"({_NUMBER})\s?({UNIT})?")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'\s]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'\s]\d{3})+(,\d*)?"),
}
_EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 may mean 1234 or 1.234
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(\d{2,4})\b")
_TIME = re.compile(
    r"\d{1,4}([./-])\d\d?\1\d{1,4}|\d\d?:\d\d|(\d\d?[ -])?[A-Za-z]{3,9}[ -][\d, ]*\d{4}\b"
    r"|([A-Z][a-z]{2},? )?(\d\d?[ -])?[A-Z][a-z]{2}[ -][\d, ]+ \d\d?:\d\d|20\d{6}[T_-]\d{6}$"
)


def looks_numeric(cell: str) -> bool:
    """Whether it is a number, perhaps with a unit."""
    if cell.removeprefix("-").replace(",", ".").replace(".", "", 1).isdecimal():
        return True
    return bool(_NUMERIC.fullmatch(cell)) and not _DAY_AND_MONTH.fullmatch(cell)


def split_unit(cell: str) -> tuple[str, str]:
    """
    >>> split_unit("60.5 kOhm")
    ('60.5', 'kOhm')
    """
    match = _NUMERIC.fullmatch(cell)
    return (match[1], match[2] or "") if match else (cell, "")


def roughly(cell: str, likely_mark: str = ".") -> float:
    """Parse well enough to tell a layout, before the decimal mark is known. NaN if no number."""
    if len(cell) < 100 and cell.removeprefix("-").replace(likely_mark, "", 1).isdecimal():
        return float(cell.replace(",", "."))
    for mark in (likely_mark, ".", ","):
        with suppress(ValueError):
            value = parse_number(split_unit(cell)[0], mark)
            return value if abs(value) < 1e100 else math.nan
    return math.nan


def parse_label(cell: str) -> str | None:
    """
    >>> parse_label("1.0"), parse_label("#N/A"), parse_label("1.5")
    ('1', None, '1.5')
    """
    return None if cell.casefold() in NO_LABEL else re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", cell)


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The decimal mark of the first unambiguous cell."""
    doubtful = None
    for cell, _ in map(split_unit, filter(looks_numeric, cells)):
        marks = [character for character in cell if character in ".,"]
        if _EITHER.fullmatch(cell):
            doubtful = doubtful if marks == ["."] else cell
        elif marks:
            repeated = marks.count(marks[-1]) > 1  # 1,234,567
            return {".": ",", ",": "."}[marks[-1]] if repeated else marks[-1]
    if doubtful and separator != ";":
        raise ValueError(
            f"{doubtful!r} could hold a decimal comma or a thousands separator; save the file "
            "without thousands separators, or with semicolons"
        )
    return "," if doubtful else "."


def parse_number(cell: str, mark: str = ".") -> float:
    text = cell.replace("−", "-")
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(rf"[^-+\d{mark}]", "", text)
    try:
        if "_" in text or (mark == "," and "." in text):
            raise ValueError
        value = float(text.replace(mark, "."))
    except ValueError:
        if not cell:
            raise ValueError("a value is missing") from None
        name = "point" if mark == "." else "comma"
        hint = f"; write decimals with a {name}" if looks_numeric(cell) else ""
        raise ValueError(f"{cell[:40]!r} is not a number{hint}") from None
    if not math.isfinite(value):
        raise ValueError(f"{cell[:40]!r} is not a finite number")
    return value


def looks_like_time(cell: str) -> bool:
    return bool(_TIME.match(cell))


def seconds_of_day(cell: str) -> float:
    if match := STOPWATCH.fullmatch(cell):
        return 60 * int(match[1]) + roughly(match[2].replace(",", "."))
    if not (match := CLOCK.fullmatch(cell)):
        raise ValueError(f"{cell[:40]!r} is not a time of day")
    hour = int(match[1]) % 12 + 12 * (match[4] in "Pp") if match[4] else int(match[1])
    return 3600 * hour + 60 * int(match[2]) + float(re.sub("[,:]", ".", match[3] or "0"))


def has_day_and_month(cell: str) -> bool:
    """Whether it starts with a date whose order `is_day_first` must settle."""
    return bool(_DAY_AND_MONTH.match(cell))


def is_day_first(cells: Iterable[str], in_doubt: bool | None = None) -> bool:
    """Whether a column writes 01/02/2026 for the first of February. Dots always mean that."""
    doubtful = None
    for match in filter(None, map(_DAY_AND_MONTH.match, cells)):
        first, second = int(match[1]), int(match[3])
        if first > 12 or second > 12 or match[2] == ".":
            return second <= 12
        if first != second:
            doubtful = match[0]
    if doubtful and in_doubt is None:
        raise ValueError(
            f"{doubtful!r} could have the day or the month first; say which with --day-first or "
            "--month-first, or write dates as 2026-02-01"
        )
    return bool(in_doubt)


def parse_time(cell: str, day_first: bool) -> datetime:
    """A date or a time, with a zone only if the cell has one."""
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        pass
    if looks_numeric(cell) and not COMPACT_DATE.fullmatch(cell):
        raise ValueError(f"{cell[:40]!r} is a number, not a date; write dates as 2026-02-01")
    match = _DAY_AND_MONTH.match(cell)
    if match and int(match[3 if day_first else 1]) > 12:
        raise ValueError(f"{cell[:40]!r} has its day and month in another order than the rest")
    if match and len(match[4]) == 4:
        day, month = match.group(1, 3) if day_first else match.group(3, 1)
        with suppress(ValueError):  # far quicker than the parser below
            return datetime.fromisoformat(f"{match[4]}-{month:0>2}-{day:0>2}{cell[match.end() :]}")
    try:
        # The parser fills missing fields from a default, so two defaults reveal a partial date.
        one, other = (
            date_parser.parse(
                cell, default=default, dayfirst=day_first and bool(match), tzinfos=_zone
            )
            for default in (datetime(2001, 1, 1), datetime(2002, 3, 2))  # noqa: DTZ001
        )
    except (ValueError, OverflowError):
        raise ValueError(f"{cell[:40]!r} is not a date") from None
    if one != other:
        raise ValueError(f"{cell[:40]!r} is not a whole date")
    return one


def _zone(name: str | None, offset: int | None) -> tzinfo | int | None:
    """Left to itself, the parser drops a zone that it does not know."""
    if offset is not None or not name:
        return offset
    if not (zone := tz.gettz(name)):
        raise ValueError(name)
    return zone
