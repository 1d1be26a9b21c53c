"""Rows of one width below a header, whatever else a spreadsheet or a logger put around them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, groupby, islice
from operator import itemgetter

import numpy as np

from driftnose.arrays import Floats
from driftnose.files.blocks import Block, in_blocks
from driftnose.files.cells import decimal_mark, looks_numeric, roughly
from driftnose.files.faults import Fault
from driftnose.files.header import Shape, find_header, is_numeric, is_value, is_word, names_beside
from driftnose.files.records import PassedOver
from driftnose.files.rows import Row, Stretch, rows_in

SAMPLED_ROWS, FEWEST_SAMPLED_ROWS, SAMPLED_CELLS = 1000, 3, 60_000
NEIGHBOURS = 16  # rows that show whether a number at the file's edge has lost digits
SUMMARIES = {"mean", "average", "avg", "median", "total", "sum", "std", "sd", "stdev", "min", "max"}
SUMMARIES |= {"summary", "statistics", "stats", "means", "averages"}
STAMP = "monitor time"  # the name of the column that a serial monitor's stamps make


@dataclass
class Sheet:
    names: list[str]
    named: bool  # the names are the file's own
    read: Callable[[PassedOver], Iterator[Row | Stretch]]  # from the start, at full width
    separator: str = ","
    is_log: bool = False  # it is known to be one recording
    is_serial: bool = False  # a board printed it, so it is likely to be one
    rate_hz: float | None = None
    notes: list[str] = field(default_factory=list)

    def rows(self, passed: PassedOver) -> Iterator[Row]:
        return rows_in(self.read(passed))

    def blocks(self, passed: PassedOver) -> Iterator[Block]:
        return in_blocks(self.read(passed), len(self.names))

    @cached_property
    def head(self) -> list[Row]:
        return first_rows(self.rows(PassedOver()))

    @cached_property
    def sample(self) -> list[list[str]]:
        """The cells of the first rows, from which the layout is inferred."""
        return [row.cells for row in self.head]

    @cached_property
    def columns(self) -> list[list[str]]:
        """The sample, column by column."""
        return [list(map(itemgetter(n), self.sample)) for n in range(len(self.names))]

    @cached_property
    def numeric(self) -> list[bool]:
        return [is_numeric(column) for column in self.columns]

    @cached_property
    def values(self) -> Floats:
        """The sample as (rows, columns), with NaN for all that is no number."""
        blank, mark = [np.nan] * len(self.sample), "."
        with suppress(ValueError):
            mark = decimal_mark(chain.from_iterable(self.sample[:NEIGHBOURS]), self.separator)
        pairs = zip(self.columns, self.numeric, strict=True)
        return np.array(
            [[roughly(c, mark) for c in cells] if numeric else blank for cells, numeric in pairs]
        ).T


def first_rows(rows: Iterable[Row]) -> list[Row]:
    sample, cells = list[Row](), 0
    for row in islice(rows, SAMPLED_ROWS):
        sample.append(row.stripped())
        if (cells := cells + len(row.cells)) > SAMPLED_CELLS and len(sample) >= FEWEST_SAMPLED_ROWS:
            break
    return sample


def sheet_of(
    read: Callable[[], Iterable[Row | Stretch]],
    separator: str = ",",
    names: list[str] | None = None,
) -> Sheet | None:
    """None if it is empty. Without `names`, they are looked for in the rows."""
    if not (sample := first_rows(r for r in rows_in(read()) if r.filled and not r.aside)):
        return None
    shape = Shape.of(sample)
    header, last = (names, 0) if names else find_header(sample, shape)
    below = [row for row in sample if row.line > last]
    if header and not names and below:
        shape = Shape.of(below)
    readings = [row for row in below if shape.is_reading(row)]
    width = len(header) if header else max(shape.width, *(row.filled for row in readings[:1]), 1)
    stamped = 2 * sum(bool(row.stamp) for row in readings) > len(readings)
    cut = None if header else _cut_first(below, readings, shape)

    def rows(passed: PassedOver) -> Iterator[Row | Stretch]:
        pieces = rows_in(read()) if stamped else _sorted_out(read(), shape, width, cut or last)
        for row in _readings(pieces, shape, header, last, cut, passed):
            if isinstance(row, Row) and (len(row.cells) != width or stamped):
                yield _fitted(row, shape, width, stamped)
            else:
                yield row

    own = header or names_beside(readings, shape, width)
    columns = own or [f"column {n}" for n in range(1, width + 1)]
    return Sheet([*columns, *[STAMP] * stamped], bool(own), rows, separator)


def _fitted(row: Row, shape: Shape, width: int, stamped: bool) -> Row:
    """With blank cells added to its end or cut from it, and then its stamp."""
    count = len(row.cells) if len(row.cells) <= width else max(row.filled, width)
    flaw = f"it has {count} cells, not {width}"
    if count > width or len(row.cells) < shape.cells:
        raise Fault(flaw, f"line {row.line}")
    cells = row.cells[:width] + [""] * (width - count) + [row.stamp] * stamped
    return Row(row.line, cells, flaw=flaw if count < min(width, shape.usual_cells) else "")


def _sorted_out(
    pieces: Iterable[Row | Stretch], shape: Shape, width: int, last_odd_line: int
) -> Iterator[Row | Stretch]:
    """Only plain readings of this width stay in a stretch. All other lines come one by one."""
    for piece in pieces:
        if isinstance(piece, Row) or width < shape.width:
            yield from rows_in([piece])
            continue
        fitting = piece.cells.value_lengths().to_numpy() == width
        fitting[: max(0, last_odd_line + 1 - piece.lines.start)] = False
        for fits, some in _divided(piece, fitting.tolist()):
            for is_plain, lines in _divided(some, _plain(some, shape)) if fits else [(False, some)]:
                yield from [lines] if is_plain else rows_in([lines])


def _divided(stretch: Stretch, marks: Iterable[bool]) -> Iterator[tuple[bool, Stretch]]:
    """Cut where its lines' marks change."""
    start = 0
    for mark, alike in groupby(marks):
        yield mark, stretch[start : (start := start + len(list(alike)))]


def _readings(
    rows: Iterable[Row | Stretch],
    shape: Shape,
    header: list[str] | None,
    header_line: int,
    cut_line: int | None,
    passed: PassedOver,
) -> Iterator[Row | Stretch]:
    """Leave out titles, comments, status lines and a cut first or last line, and list them."""
    before, last = deque[Row | Stretch](maxlen=NEIGHBOURS), list[Row]()
    for row in rows:
        if isinstance(row, Stretch):  # its lines are whole, so none of them is cut off
            yield from last
            yield row
            before.extend((*last, row))
            last = []
            continue
        if row.line <= header_line or not _is_plain(row, shape):
            if not row.filled or (
                row.line <= header_line and _is_heading(row, header, header_line)
            ):
                continue
            if row.line <= header_line or row.aside or _is_remark(row.stripped(), shape, header):
                passed.add(row.line, _quoted(row))
                continue
        if row.line == cut_line:
            passed.add(row.line, f"cut off: {_quoted(row)}")
            continue
        yield from last
        before.extend(last)
        last = [row]
    for row in last:
        tails = (piece if isinstance(piece, Row) else piece[-NEIGHBOURS:] for piece in before)
        above = [neighbour.stripped() for neighbour in deque(rows_in(tails), NEIGHBOURS)]
        if _is_cut_last(row.stripped(), above, shape):
            passed.add(row.line, f"cut off: {_quoted(row)}")
        else:
            yield row


def _is_plain(row: Row, shape: Shape) -> bool:
    return not row.aside and len(row.cells) >= shape.width and all(_plain(row, shape))


def _plain(rows: Row | Stretch, shape: Shape) -> list[bool]:
    """A quick test that most readings pass, and no remark does."""
    if not shape.numeric:
        return [False] * len(rows.lines)
    columns = (map(str.strip, rows.column(n)) for n in (0, shape.numeric[0], shape.numeric[-1]))
    return [
        not (first.startswith("#") or first.casefold().rstrip(":") in SUMMARIES)
        and looks_numeric(left)
        and looks_numeric(right)
        for first, left, right in zip(*columns, strict=True)
    ]


def _is_heading(row: Row, header: list[str] | None, header_line: int) -> bool:
    """Whether it is the header or its row of units."""
    names = [name.partition(" (")[0] for name in header or ()]
    cells = [cell.partition(" (")[0] for cell in row.stripped().cells[: row.filled]]
    return row.line == header_line or cells == names


def _is_remark(row: Row, shape: Shape, header: list[str] | None) -> bool:
    """Whether a row is no reading at all, as against a reading with a bad value."""
    first, *others = cells = row.cells[: row.filled]
    if cells == header or first == "#" or first.startswith("# "):
        return True  # a logger repeats its header when it restarts
    if not shape.numeric or any("\n" in cell for cell in cells):
        return False
    if first.casefold().rstrip(":") in SUMMARIES and len(shape.numeric) > 1:
        return True
    misfit = len(row.cells) < shape.cells or row.filled > max(shape.width, len(header or ()))
    if shape.opens_with_value and is_word(first):
        wordy = len(shape.words_for_numbers(row)) > max(1, len(shape.numeric) / 2)
        return (misfit and not _mostly_numbers(cells)) or wordy or not (others or first.isalnum())
    return misfit and is_word(cells[-1]) and not any(map(looks_numeric, others))


def _mostly_numbers(cells: list[str]) -> bool:
    return 2 * sum(map(looks_numeric, cells)) > len(cells)


def _cut_first(rows: list[Row], readings: list[Row], shape: Shape) -> int | None:
    """The first line, if a monitor was opened while it was being sent."""
    first = next((row for row in rows if any(map(looks_numeric, row.cells))), None)
    after = [row for row in readings if row is not first][:NEIGHBOURS]
    if not first or len(after) < 2 or not shape.numeric:
        return None
    short = first.filled <= shape.numeric[-1] or (shape.opens_with_value and not first.cells[0])
    return first.line if short or _has_lost_digits(first, after, 0) else None


def _is_cut_last(row: Row, before: list[Row], shape: Shape) -> bool:
    if not before or not shape.numeric or not (row.unended or len(before) == NEIGHBOURS):
        return False
    if row.filled > shape.numeric[-1]:
        return row.unended and _has_lost_digits(row, before, row.filled - 1)
    seen = {cell for above in before for cell in above.cells}
    cut = len(row.cells) < shape.cells or row.unended
    return cut and all(is_value(cell) or cell in seen for cell in row.cells[: row.filled - 1])


def _has_lost_digits(row: Row, neighbours: list[Row], column: int) -> bool:
    """Whether a number is shorter than its neighbours, and far below them."""
    cell, others = row.cells[column], [c for r in neighbours for c in r.cells[column : column + 1]]
    if len(others) < NEIGHBOURS or len(cell) >= min(map(len, others)):
        return False
    values = np.array([roughly(other) for other in others])
    return bool(values.min() - roughly(cell) > max(np.ptp(values), values.min() / 2))


def _quoted(row: Row) -> str:
    return repr(", ".join(row.stripped().cells[: min(row.filled, 12)])[:60])
