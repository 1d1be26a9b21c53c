"""A sheet whose columns have their roles, and the values and facts of its rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from driftnose.arrays import Floats
from driftnose.files.cells import looks_numeric, parse_label, parse_number, roughly, split_unit
from driftnose.files.decimals import Numbers, blocks, mark_of
from driftnose.files.faults import Fault
from driftnose.files.options import Options, Project, Role
from driftnose.files.records import Facts, PassedOver
from driftnose.files.roles import Layout
from driftnose.files.rows import Row
from driftnose.files.sheet import Sheet
from driftnose.files.times import Times

_PARTS_PER = re.compile("pp[mbt]")
_WHOLE = re.compile(r"0|-?[1-9]\d{0,14}")
_FRACTION = re.compile(r"-?\d{1,15}([.,])\d+")
_label = lru_cache(maxsize=1024)(parse_label)


@dataclass
class Parser:
    sheet: Sheet
    layout: Layout
    times: Times
    options: Options
    project: Project

    @cached_property
    def numbers(self) -> Numbers:
        sheet, layout = self.sheet, self.layout
        columns = [n for n in layout.having("sensor", "context", "time") if sheet.numeric[n]]
        columns = columns or layout.having("amount")
        mark = mark_of(sheet.sample, lambda: sheet.rows(PassedOver()), columns, sheet.separator)
        return Numbers(layout.names, mark, [*self.options.missing, *self.project.answers.missing])

    def values(
        self, columns: Sequence[int], passed: PassedOver
    ) -> Iterator[tuple[list[Row], Floats]]:
        """Blocks of rows with these columns' values, less the rows that miss a needed one."""
        needed = [p for p, n in enumerate(columns) if n not in self.numbers.optional]
        for rows in blocks(self.sheet.rows(passed)):
            values = self.numbers.parse(rows, columns)
            if (gaps := np.isnan(values[:, needed]).sum(1) > 0).any():
                for position in np.flatnonzero(gaps):
                    passed.add(rows[position].line, "a sensor's value is missing")
                rows, values = (
                    [r for r, gap in zip(rows, gaps, strict=True) if not gap],
                    values[~gaps],
                )
            if rows:
                yield rows, values

    def facts(self, row: Row, metadata: Sequence[int] = ()) -> Facts:
        """Its time is left as it is written, and so may lack a zone."""
        said = {role: row.cells[n].strip() or None for role, n in self._described.items()}
        label, amount = said.get("label"), said.get("amount")
        return Facts(
            row.line,
            label and self.class_of(label),
            self._amount(amount, row.line) if amount else None,
            said.get("sample"),
            said.get("device"),
            self.times.moment(row),
            {
                self.layout.names[n]: self._detail(cell)
                for n in metadata
                if (cell := row.cells[n].strip()) and self.layout.names[n]
            },
            said.get("key"),
            file=said.get("file"),
        )

    @cached_property
    def _described(self) -> dict[Role, int]:
        roles: tuple[Role, ...] = ("label", "amount", "sample", "device", "key", "file")
        return {role: n for role in roles if (n := self.layout.column(role)) is not None}

    @cached_property
    def _numbered_classes(self) -> bool:
        columns = (self.sheet.columns[n] for n in self.layout.having("label"))
        classes = {cell for cells in columns for cell in cells if _label(cell)} - {"None"}
        return bool(classes) and all(map(looks_numeric, classes))

    def class_of(self, cell: str) -> str | None:
        """A class that the project already spells as `1.0` or `None` keeps that name."""
        if cell == "None" and self._numbered_classes and cell not in self.project.classes:
            return None
        if cell in self.numbers.missing or not (label := _label(cell)):
            return None
        return cell if label != cell and cell in self.project.classes else label

    def _amount(self, cell: str, line: int) -> float | None:
        """A cell such as `<0.5` or `n/a` gives no amount."""
        column = self.layout.names[self._described["amount"]]
        if cell.lower().lstrip("+-") in ("inf", "infinity") and cell not in self.numbers.missing:
            raise Fault(f"{cell!r} is not a finite number", f"line {line}", f"column {column}")
        if not looks_numeric(cell) or roughly(cell) in map(roughly, self.numbers.missing):
            return None
        units = {*_PARTS_PER.findall(f"{column} {cell} {self.project.amount_unit}".lower())}
        if len(units) > 1:
            cause = (
                f"amounts come in {' and in '.join(sorted(units))}; give all in the project's unit"
            )
            raise Fault(cause, f"line {line}", f"column {column}")
        try:
            return parse_number(split_unit(cell)[0], self.numbers.mark)
        except ValueError:  # it may be the sheet's only number with a decimal mark
            return None if np.isnan(value := roughly(cell)) else value

    def _detail(self, cell: str) -> str | float:
        if _WHOLE.fullmatch(cell):
            return int(cell)
        match = _FRACTION.fullmatch(cell)
        if match and (match[1] == self.numbers.mark or len(cell) - match.end(1) != 3):
            return float(cell.replace(",", "."))
        return cell
