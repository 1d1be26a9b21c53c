"""Parse a sheet's numbers, many rows at a time."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, filterfalse
from string import whitespace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftnose.arrays import Floats
from driftnose.files.blocks import Block
from driftnose.files.cells import (
    NOTHING,
    decimal_mark,
    looks_numeric,
    parse_number,
    roughly,
    split_unit,
)
from driftnose.files.faults import Fault
from driftnose.files.records import PassedOver
from driftnose.files.sheet import Sheet

_COMMAS_AS_POINTS = bytes.maketrans(b",.", b".?")


@dataclass
class Numbers:
    """How one sheet spells its numbers. Values that are declared `missing` become NaN."""

    names: Sequence[str]  # of all its columns, for messages
    mark: str = "."
    missing: Sequence[str] = ()
    optional: Sequence[int] = ()  # columns in which a blank or `nan` is missing too
    units: dict[int, str] = field(default_factory=dict)  # that each column's cells have shown

    def parse(self, block: Block, columns: Sequence[int]) -> Floats:
        """As (rows, columns)."""
        if (values := self._plain(block.pick(columns))) is not None:
            table = values.reshape(len(block), -1)
        else:
            table = np.column_stack([self._column(block, n) for n in columns])
        declared = [roughly(cell) for cell in self.missing]
        return np.where(np.isin(table, declared), np.nan, table) if declared else table

    def _plain(self, cells: pa.StringArray) -> Floats | None:
        """None unless all are finite numbers, without units or separators of thousands."""
        _, offsets, characters = cells.buffers()
        text = characters.to_pybytes()
        if self.mark == ",":
            pointed = pa.py_buffer(text.translate(_COMMAS_AS_POINTS))
            cells = pa.StringArray.from_buffers(len(cells), offsets, pointed)
        if any(space in text for space in whitespace.encode()):
            cells = pc.ascii_trim_whitespace(cells)
        with suppress(pa.ArrowInvalid):
            values = pc.cast(cells, pa.float64()).to_numpy()
            return values if np.isfinite(values).all() else None
        return None

    def _column(self, block: Block, n: int) -> Floats:
        if (values := self._plain(block.pick([n]))) is not None:
            return values
        cells = zip(block.column(n), block.lines, strict=True)
        return np.array([self._cell(cell.strip(), line, n, block.flaws) for cell, line in cells])

    def _cell(self, cell: str, line: int, n: int, flaws: dict[int, str]) -> float:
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
            if line in flaws:
                raise Fault(flaws[line], f"line {line}") from None
            hint = f"; --missing {shlex.quote(cell[:40] or 'nan')} skips such rows"
            raise self.fault(line, n, error if looks_numeric(cell) else f"{error}{hint}") from None

    def fault(self, line: int, n: int, cause: object) -> Fault:
        name = self.names[n].removeprefix("column ") if self.names else ""
        return Fault(cause, f"line {line}", *[f"column {name}"] * bool(name))


def mark_of(sheet: Sheet, columns: list[int]) -> str:
    """The decimal mark. The sheet is read only as far as is needed to settle it."""
    if sheet.separator == "," and not any("," in "".join(sheet.columns[n]) for n in columns):
        return "."
    first = (cells[n] for cells in sheet.sample for n in columns)
    picked = (block.pick(columns) for block in sheet.blocks(PassedOver()))
    marked = (
        cells.filter(pc.or_(pc.match_substring(cells, "."), pc.match_substring(cells, ",")))
        for cells in picked
    )
    later = (cell.strip() for cells in marked for cell in cells.to_pylist())
    return decimal_mark(chain(filterfalse(str.isdigit, first), later), sheet.separator)
