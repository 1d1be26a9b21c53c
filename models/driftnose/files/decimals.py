"""Parse a sheet's numbers, many rows at a time."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftnose.arrays import Floats
from driftnose.files.cells import (
    NOTHING,
    decimal_mark,
    looks_numeric,
    parse_number,
    roughly,
    split_unit,
)
from driftnose.files.faults import Fault
from driftnose.files.rows import Row

BLOCK_ROWS, BLOCK_CELLS = 5000, 200_000


@dataclass
class Numbers:
    """How one sheet spells its numbers. Values that are declared `missing` become NaN."""

    names: Sequence[str]  # of all its columns, for messages
    mark: str = "."
    missing: Sequence[str] = ()
    optional: Sequence[int] = ()  # columns in which a blank or `nan` is missing too
    units: dict[int, str] = field(default_factory=dict)  # that each column's cells have shown

    def parse(self, rows: list[Row], columns: Sequence[int]) -> Floats:
        """As (rows, columns)."""
        pick = itemgetter(*columns) if len(columns) > 1 else lambda cells: (cells[columns[0]],)
        flat = pa.array(list(chain.from_iterable(pick(row.cells) for row in rows)), pa.string())
        if (values := self._plain(flat)) is not None:
            table = values.reshape(len(rows), -1)
        else:
            table = np.column_stack(
                [
                    self._column(rows, n, flat[position :: len(columns)])
                    for position, n in enumerate(columns)
                ]
            )
        declared = [roughly(cell) for cell in self.missing]
        return np.where(np.isin(table, declared), np.nan, table) if declared else table

    def _plain(self, cells: pa.Array) -> Floats | None:
        """None unless all are finite numbers, without units or separators of thousands."""
        if self.mark == ",":
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
        with suppress(pa.ArrowInvalid):
            values = pc.cast(pc.ascii_trim_whitespace(cells), pa.float64()).to_numpy()
            return values if np.isfinite(values).all() else None
        return None

    def _column(self, rows: list[Row], n: int, cells: pa.Array) -> Floats:
        if (values := self._plain(cells)) is not None:
            return values
        return np.array([self._cell(row, n) for row in rows])

    def _cell(self, row: Row, n: int) -> float:
        cell = row.cells[n].strip()
        if cell in self.missing or (n in self.optional and cell.casefold() in NOTHING):
            return np.nan
        if cell.casefold() in NOTHING and NOTHING.intersection(map(str.casefold, self.missing)):
            return np.nan
        number, unit = split_unit(cell)
        try:
            if unit and self.units.setdefault(n, unit) != unit:
                raise ValueError(f"{cell!r} is not in {self.units[n]}, as the cells above it are")
            return parse_number(number, self.mark)
        except ValueError as error:
            hint = f"; --missing {shlex.quote(cell[:40] or 'nan')} skips such rows"
            raise self.fault(row, n, error if looks_numeric(cell) else f"{error}{hint}") from None

    def fault(self, row: Row, n: int, cause: object) -> Fault:
        name = self.names[n].removeprefix("column ") if self.names else ""
        return Fault(cause, f"line {row.line}", *[f"column {name}"] * bool(name))


def mark_of(
    sample: list[list[str]], rows: Callable[[], Iterable[Row]], columns: list[int], separator: str
) -> str:
    """The decimal mark. The sheet is read only as far as is needed to settle it."""
    if separator == "," and not any("," in cells[n] for cells in sample for n in columns):
        return "."
    cells = (
        cell for row in rows() for n in columns if not (cell := row.cells[n].strip()).isdigit()
    )
    return decimal_mark(cells, separator)


def blocks(rows: Iterator[Row]) -> Iterator[list[Row]]:
    for first in rows:
        yield [first, *islice(rows, min(BLOCK_ROWS, BLOCK_CELLS // len(first.cells)))]
