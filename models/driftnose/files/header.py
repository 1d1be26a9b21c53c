"""Find where a sheet's readings begin, and the header above them."""

import re
from collections import Counter
from dataclasses import dataclass

from driftnose.files.cells import NOTHING, UNIT, looks_like_time, looks_numeric
from driftnose.files.names import CLIMATE_UNIT, hint_of
from driftnose.files.rows import Row

TELLING_ROWS = 60  # of the sample's last rows; they show what a reading looks like
OVERFLOWS = {"nan", "inf", "-inf", "ovf"}  # what a board prints for a number that it cannot
FAILED = {*NOTHING, *OVERFLOWS, "err", "error", "none"}  # in place of a number
LABVIEW_HEADER_END = "***End_of_Header***"
_MESSAGE = re.compile(r"\w:(0x|\(\d)|0x[0-9a-f]{8}|\.\.\.$")  # a boot loader's, or `Heating...`
_UNIT = re.compile(rf"[(\[].*[)\]]|{UNIT}|raw|adc|counts?|a\.?u\.?|seconds|hh:mm:ss|-|", re.I)


@dataclass(frozen=True)
class Shape:
    """What the rows that hold readings look like."""

    width: int  # up to the last cell that is filled
    cells: int  # the fewest that such a row has
    usual_cells: int  # with the blank ones at its end
    numeric: list[int]  # the columns of numbers
    opens_with_value: bool  # the first column holds numbers or times

    @classmethod
    def of(cls, sample: list[Row]) -> "Shape":
        valued = [row for row in sample if any(map(is_value, row.cells))]
        rows = (valued if 4 * len(valued) > len(sample) else sample)[-TELLING_ROWS:]
        widths = Counter(row.filled for row in rows)
        width = max(widths, key=lambda width: (widths[width], width))
        cells = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
        full = [row.cells for row in rows if row.filled >= width]
        columns = [[row[n] for row in full] for n in range(width)]
        numeric = [n for n, column in enumerate(columns) if is_numeric(column)]
        opens = 2 * sum(map(is_value, columns[0])) > len(full)
        return cls(width, min(width, cells), cells, numeric, opens)

    def is_reading(self, row: Row) -> bool:
        cells = row.cells
        return len(cells) >= self.cells and all(looks_numeric(_at(cells, n)) for n in self.numeric)

    def words_for_numbers(self, row: Row) -> list[int]:
        return [n for n in self.numeric if is_word(_at(row.cells, n))]


def is_value(cell: str) -> bool:
    return looks_numeric(cell) or looks_like_time(cell)


def is_word(cell: str) -> bool:
    return cell.casefold() not in FAILED and not is_value(cell)


def is_numeric(column: list[str]) -> bool:
    """Whether half of the cells that hold anything hold a number."""
    present = [cell for cell in column if cell.casefold() not in NOTHING]
    return 2 * sum(map(looks_numeric, present)) >= len(present) > 0


def find_header(sample: list[Row], shape: Shape) -> tuple[list[str] | None, int]:
    """The columns' names if there are any, and the line that the last row of them is in."""
    if _numbers_its_columns(sample):
        return sample[0].cells[: sample[0].filled], sample[0].line
    ends = [n for n, row in enumerate(sample[:-1]) if row.cells[0] == LABVIEW_HEADER_END]
    sample = sample[ends[-1] + 1 :] if ends else sample
    if shape.numeric:
        first = next((n for n, row in enumerate(sample) if shape.is_reading(row)), 1)
    else:
        first = next(n for n, row in enumerate(sample) if row.filled >= shape.width) + 1
        if sample[first - 1].cells[-1] in {row.cells[-1] for row in sample[first:]} - {""}:
            return None, 0  # such as `V-1,ethanol` above more samples of ethanol
    above = [_uncommented(row, shape) for row in sample[:first]]
    headers = [row for row in above if _may_be_header(row, shape)]
    if not headers:
        return None, 0
    named = [row for row in headers if not _holds_units(row)] or headers
    comments = {row.line for row in sample[:first] if row.cells[0].startswith("#")}

    def merit(row: Row) -> tuple[bool, int, int]:
        return (
            row.line not in comments,
            min(len(set(row.cells[: row.filled])), shape.width),
            row.line,
        )

    header = max(named, key=merit)
    names = header.cells[: header.filled]
    if header.line in comments and len(names) != shape.width:
        return None, 0
    if len(names) == shape.width - 1 and [r.cells[0] for r in sample[first:][:3]] == list("123"):
        names = ["", *names]  # R gives no name to its rows' numbers
    units = next((row for row in above if row.line > header.line), None)
    if not units or not _holds_units(units):
        return names, header.line
    for n, name in enumerate(names):  # a sensor needs no unit
        unit, hint = _at(units.cells, n).strip("()[]"), hint_of(name)
        if unit and (hint in ("time", "maybe time") or (not hint and CLIMATE_UNIT.search(unit))):
            names[n] = f"{name} ({unit})"
    return names, units.line


def names_beside(readings: list[Row], shape: Shape, width: int) -> list[str] | None:
    """The columns' names, if each row repeats them before its numbers: `MQ2 300 MQ3 410`."""
    before = {n: {row.cells[n - 1] for row in readings} for n in shape.numeric if n}
    names = {
        n: name for n, cells in before.items() if len(cells) == 1 and is_word(name := min(cells))
    }
    if len(set(names.values())) < max(2, len(before)) or not any(map(hint_of, names.values())):
        return None
    return [names.get(n, "" if n else "time" * shape.opens_with_value) for n in range(width)]


def _may_be_header(row: Row, shape: Shape) -> bool:
    """Whether it is wide enough, and has words where the readings have numbers."""
    filled = [cell for cell in row.cells if cell]
    if len(filled) < min(shape.width, max(2, 0.6 * shape.width)) or row.filled < shape.width - 1:
        return False
    if looks_like_time(row.cells[0]) or any(_MESSAGE.search(cell) for cell in filled):
        return False
    if row.filled != shape.width and not _names_something(filled):
        return False
    if all(re.search(r"\w: ?\w", cell) for cell in filled):  # as in `mode:DIO, clock div:1`
        return False
    worded = shape.words_for_numbers(row)
    if not any(map(looks_numeric, filled)):
        return bool(worded) or not shape.numeric
    # One word among numbers is more likely a bad value, unless it names something.
    return len(worded) > 1 or any(hint_of(row.cells[n]) for n in worded)


def _names_something(cells: list[str]) -> bool:
    """Whether these could be names, and are not just the words of a title or a message."""
    return any(hint_of(cell) not in (None, "sensor name") for cell in cells) or all(
        len(cell) <= 2 or cell[-1].isdigit() for cell in cells
    )


def _holds_units(row: Row) -> bool:
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in row.cells)
    repeats = len(set(row.cells)) < len(row.cells) or any(len(cell) > 1 for cell in row.cells)
    return 3 * units >= 2 * len(row.cells) and repeats


def _numbers_its_columns(sample: list[Row]) -> bool:
    """Whether the first row is like `0,1,2,label`, as pandas names a matrix's columns."""
    cells = sample[0].cells[: sample[0].filled]
    numbers, others = [c for c in cells if is_value(c)], [c for c in cells if not is_value(c)]
    counts = [list(map(str, range(start, start + len(numbers)))) for start in (0, 1)]
    if len(numbers) < 3 or numbers not in counts or len(sample) < 2:
        return False
    if others:
        return all(hint_of(cell) not in (None, "maybe label", "sensor") for cell in others)
    return numbers == counts[0] and all(len(cell) > 1 for cell in sample[1].cells[1:])


def _uncommented(row: Row, shape: Shape) -> Row:
    """NumPy writes a header as a comment."""
    first, *others = row.cells
    spare = first == "#" and row.filled > shape.width
    return row._replace(cells=others if spare else [first.removeprefix("# "), *others])


def _at(cells: list[str], n: int) -> str:
    return cells[n] if n < len(cells) else ""
