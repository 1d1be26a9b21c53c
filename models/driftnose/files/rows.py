"""Lines of text as rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, tee
from operator import itemgetter
from typing import NamedTuple, Self

import pyarrow as pa
import pyarrow.compute as pc

from driftnose.files.cells import looks_numeric
from driftnose.files.faults import Fault

SEPARATORS = ("\t", ";", "|", ",", " ")  # in order of trust: a comma may be a decimal mark
MOST_CELLS, TELLING_CELLS = 100_000, 100  # of a row
SHORTEST_STRETCH, STRETCH_CHARACTERS = 16, 2**19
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
_NEEDLESSLY_QUOTED = {s: re.compile(f'"(?<![^{s}]")([^"{s}]*)"(?![^{s}])') for s in SEPARATORS}


class Row(NamedTuple):
    line: int
    cells: list[str]
    stamp: str = ""  # when a serial monitor received it
    unended: bool = False  # no line break follows, so it may be cut off
    aside: bool = False  # it is known to hold no reading
    flaw: str = ""  # to blame for a bad value, since its cells may be in the wrong columns

    @property
    def filled(self) -> int:
        """The number of cells up to the last one that is not blank."""
        count = len(self.cells)
        while count and not self.cells[count - 1].strip():
            count -= 1
        return count

    @property
    def lines(self) -> list[int]:
        """With `column`, this lets a row stand for a block of one."""
        return [self.line]

    def column(self, n: int) -> list[str]:
        return [self.cells[n]]

    def stripped(self) -> "Row":
        return self._replace(cells=list(map(str.strip, self.cells)))


@dataclass(frozen=True)
class Stretch:
    """Consecutive lines that need only to be cut at each separator.

    Arrow cuts them all at once, so that no Python object is made for a sensor's value.
    """

    lines: range
    texts: list[str]
    separator: str
    cells: pa.ListArray  # a list for each line

    @classmethod
    def of(cls, first: int, texts: list[str], separator: str) -> Self:
        whole = pa.array(texts, pa.string())
        if separator == " ":
            cells = pc.utf8_split_whitespace(whole)
        else:
            cells = pc.split_pattern(whole, separator)
        return cls(range(first, first + len(texts)), texts, separator, cells)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, some: slice) -> "Stretch":
        return Stretch(self.lines[some], self.texts[some], self.separator, self.cells[some])

    def column(self, n: int) -> list[str]:
        return pc.list_element(self.cells, n).to_pylist()


def rows_in(pieces: Iterable[Row | Stretch]) -> Iterator[Row]:
    for piece in pieces:
        if isinstance(piece, Row):
            yield piece
        else:
            yield from _rows(piece.lines.start, piece.texts, piece.separator)


def unstamped(line: str) -> tuple[str, str]:
    """A line's stamp, if it has one, and the rest."""
    match = _STAMP.match(line)
    return (match[1] or match[2], line[match.end() :]) if match else ("", line)


def unwrapped(lines: Iterable[str], opening: str) -> Iterable[str]:
    """Lines without this opening, and without what closes it."""

    def bare(line: str) -> str:
        if not (text := unstamped(line)[1]).startswith(opening):
            return line
        return line.removesuffix(text) + _CLOSING.sub("", text[len(opening) :])

    return map(bare, lines) if opening else lines


def opening_of(lines: list[str]) -> str:
    """What most lines have before their numbers."""
    found = Counter(
        match[0] for _, text in map(unstamped, lines) if (match := _OPENING.match(text))
    )
    return next((opening for opening, count in found.items() if 2 * count > len(lines)), "")


def split(lines: Iterable[str], separator: str, trial: bool = False) -> Iterator[Row | Stretch]:
    """A `trial` lets a quote stay open, since its separator may be wrong and its lines are few."""
    numbered, ending = enumerate(lines, start=1), "\n" if separator == ";" else ";\n"
    first, texts, size = 1, list[str](), 0
    for number, line in numbered:
        stamp, text = unstamped(line)
        if is_bare := '"' not in text:
            text = text.strip() if separator == " " else text.rstrip(ending)
        elif is_bare := bool(unquoted := _unquoted(text, separator)):
            text = unquoted
        if joins := is_bare and not stamp and line[-1:] == "\n" and len(text) < MOST_CELLS:
            first, size = first if texts else number, size + len(line)
            texts.append(text)
            if size < STRETCH_CHARACTERS:
                continue
        if texts:
            yield from _gathered(first, texts, separator)
            texts, size = [], 0
        if not joins:
            whole = chain([text], (line for _, line in numbered))  # a quoted cell may span lines
            cells = _cut(text, separator) if is_bare else _quoted(whole, separator, number, trial)
            if len(cells) > MOST_CELLS:
                raise Fault(f"it has over {MOST_CELLS:,} cells", f"line {number}")
            yield Row(number, cells, stamp, not line.endswith("\n"))
    yield from _gathered(first, texts, separator)


def _gathered(first: int, texts: list[str], separator: str) -> Iterable[Row | Stretch]:
    if len(texts) < SHORTEST_STRETCH:
        return _rows(first, texts, separator)
    return [Stretch.of(first, texts, separator)]


def _rows(first: int, texts: list[str], separator: str) -> Iterator[Row]:
    return (Row(line, _cut(text, separator)) for line, text in enumerate(texts, first))


def _cut(text: str, separator: str) -> list[str]:
    return text.split() if separator == " " else text.split(separator)


def _unquoted(text: str, separator: str) -> str:
    """The line without its quotes if it needs none, as when R quotes every word. Else blank."""
    if separator == " " or len(text) >= MOST_CELLS or f"{separator} " in separator + text:
        return ""
    bare = _NEEDLESSLY_QUOTED[separator].sub(itemgetter(1), text.rstrip("\n"))
    return "" if '"' in bare else bare


def _quoted(lines: Iterator[str], separator: str, line: int, trial: bool) -> list[str]:
    """A cell that spans lines must be closed properly, or a stray quote would swallow rows."""
    read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    lines, again = tee(lines)
    reader = read(lines)
    try:
        cells = next(reader)
        return cells if trial or reader.line_num == 1 else next(read(again, strict=True))
    except csv.Error as error:
        unclosed = "a quote opens a cell, and none closes it"
        raise Fault(unclosed if reader.line_num > 1 else error, f"line {line}") from None


def separator_of(lines: list[str]) -> str:
    """The first of SEPARATORS that splits most lines, unless only a later one finds numbers."""
    wordy = None
    for separator in SEPARATORS:
        if wordy and separator == " ":  # any sentence may hold numbers
            break
        rows = [row for row in rows_in(split(lines, separator, trial=True)) if row.filled]
        if 2 * sum(row.filled > 1 for row in rows) > len(rows):
            needed = 2 if wordy else 1
            if 2 * sum(_numbers_in(row) >= needed for row in rows) > len(rows):
                return separator
            wordy = wordy or separator
    return wordy or ";"  # one column; a comma in it is then a decimal mark


def _numbers_in(row: Row) -> int:
    return sum(looks_numeric(cell.strip()) for cell in row.cells[:TELLING_CELLS])
