"""Lines of text as rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from driftnose.files.cells import looks_numeric
from driftnose.files.faults import Fault

SEPARATORS = ("\t", ";", "|", ",", " ")  # in order of trust: a comma may be a decimal mark
MOST_CELLS, TELLING_CELLS = 100_000, 100  # of a row
# What a serial monitor puts before each line: `12:01:00.123 -> `, or `[2026-02-03 12:01:00] `.
_MOMENT = r"(?:\d{1,4}[./-]\d\d?[./-]\d{1,4}[ T])?\d\d?:\d\d:\d\d(?:[.:]\d+|,\d{3}(?=[ \]]))?"
_AFTER_MOMENT = (
    r"[ -]+\[?(?:INFO|DEBUG)\b[\] :-]+| ?-?> ?| - |: | (?=-?[\d.]+[,;])"
    r'|\t(?=[^\t,]*,[^\t,]*,[^\t]*$)|,(?="[^",]*,[^",]*,[^"]*"$)'  # the line is one cell beside it
)
_STAMP = re.compile(rf"\[({_MOMENT})\] ?|({_MOMENT})(?:{_AFTER_MOMENT})")
# What stands before each line's numbers: `Data: `, `$NOSE,`, a list's bracket or a quote.
_OPENING = re.compile(
    r"(?:[^\W\d][\w ]{0,30}[:>=] *|\$\w+,|[\[(<]|b'"
    r'|"(?=[^",]*,[^",]*,[^"]*"$))(?=-?[\d.]+ ?[,;\t ] ?-?\d)'
)
_CLOSING = re.compile(r"""(?:[\])>],?|"|(?:\\r)?(?:\\n)?')(?=\s*$)""")


class Row(NamedTuple):
    line: int
    cells: list[str]
    stamp: str = ""  # when a serial monitor received it
    unended: bool = False  # no line break follows, so it may be cut off
    aside: bool = False  # it is known to hold no reading

    @property
    def filled(self) -> int:
        """The number of cells up to the last one that is not blank."""
        count = len(self.cells)
        while count and not self.cells[count - 1].strip():
            count -= 1
        return count

    def stripped(self) -> "Row":
        return self._replace(cells=[cell.strip() for cell in self.cells])


def unstamped(line: str) -> tuple[str, str]:
    """A line's stamp, if it has one, and the rest."""
    match = _STAMP.match(line)
    return (match[1] or match[2], line[match.end() :]) if match else ("", line)


def unwrapped(lines: Iterable[str], opening: str) -> Iterator[str]:
    """Lines without this opening, and without what closes it."""
    for line in lines:
        if opening and (text := unstamped(line)[1]).startswith(opening):
            yield line.removesuffix(text) + _CLOSING.sub("", text[len(opening) :])
        else:
            yield line


def opening_of(lines: list[str]) -> str:
    """What most lines have before their numbers."""
    found = Counter(
        match[0] for _, text in map(unstamped, lines) if (match := _OPENING.match(text))
    )
    return next((opening for opening, count in found.items() if 2 * count > len(lines)), "")


def split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    numbered, ending = enumerate(lines, start=1), "\n" if separator == ";" else ";\n"
    for number, line in numbered:
        stamp, text = unstamped(line)
        if '"' not in text:
            cells = text.split() if separator == " " else text.rstrip(ending).split(separator)
        else:  # a quoted cell may go on in the next lines
            quoted = chain([text], (line for _, line in numbered))
            try:
                cells = next(csv.reader(quoted, delimiter=separator, skipinitialspace=True))
            except csv.Error as error:
                raise Fault(error, f"line {number}") from None
        if len(cells) > MOST_CELLS:
            raise Fault(f"it has over {MOST_CELLS:,} cells", f"line {number}")
        yield Row(number, cells, stamp, not line.endswith("\n"))


def separator_of(lines: list[str]) -> str:
    """The first of SEPARATORS that splits most lines, unless only a later one finds numbers."""
    wordy = None
    for separator in SEPARATORS:
        if wordy and separator == " ":  # any sentence may hold numbers
            break
        rows = [row for row in split(lines, separator) if row.filled]
        if 2 * sum(row.filled > 1 for row in rows) > len(rows):
            needed = 2 if wordy else 1
            if 2 * sum(_numbers_in(row) >= needed for row in rows) > len(rows):
                return separator
            wordy = wordy or separator
    return wordy or ";"  # one column; a comma in it is then a decimal mark


def _numbers_in(row: Row) -> int:
    return sum(looks_numeric(cell.strip()) for cell in row.cells[:TELLING_CELLS])
