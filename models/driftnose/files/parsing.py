"""A sheet whose columns have their roles, and the values and facts of its rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import starmap
from typing import Any

import numpy as np

from driftnose.arrays import Floats
from driftnose.files.blocks import Block
from driftnose.files.cells import looks_numeric, parse_label, parse_number, roughly, split_unit
from driftnose.files.decimals import Numbers, mark_of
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
        mark = mark_of(sheet, columns)
        return Numbers(layout.names, mark, [*self.options.missing, *self.project.answers.missing])

    def values(self, columns: Sequence[int], passed: PassedOver) -> Iterator[tuple[Block, Floats]]:
        """Blocks of rows with these columns' values, less the rows that miss a needed one."""
        needed = np.isin(columns, self.numbers.optional, invert=True)
        for block in self.sheet.blocks(passed):
            values = self.numbers.parse(block, columns)
            if (gaps := (np.isnan(values) & needed).any(1)).any():
                for position in np.flatnonzero(gaps):
                    passed.add(block.lines[position], "a sensor's value is missing")
                block, values = block.only(np.flatnonzero(~gaps)), values[~gaps]
            if len(block):
                yield block, values

    def facts(self, rows: Row | Block, metadata: Sequence[int] = ()) -> list[Facts]:
        """Times are left as they are written, and so may lack a zone."""

        def said(role: Role) -> list[str | None]:
            if (n := self._described.get(role)) is None:
                return [None] * len(rows.lines)
            return [cell.strip() or None for cell in rows.column(n)]

        labels, amounts = said("label"), zip(said("amount"), rows.lines, strict=True)
        classes = {cell: cell and self.class_of(cell) for cell in set(labels)}
        fields = zip(  # lazily, so that the fault in the earliest row is the one raised
            rows.lines,
            map(classes.get, labels),
            (self._amount(cell, line) if cell else None for cell, line in amounts),
            said("sample"),
            said("device"),
            self.times.moments(rows),
            self._details(rows, metadata),
            said("key"),
            strict=True,
        )
        facts = list(starmap(Facts, fields))
        for one, file in zip(facts, said("file"), strict=True):
            one.file = file
        return facts

    def _details(self, rows: Row | Block, columns: Sequence[int]) -> list[dict[str, Any]]:
        details: list[dict[str, Any]] = [{} for _ in rows.lines]
        for n in columns:
            if name := self.layout.names[n]:
                for own, cell in zip(details, map(str.strip, rows.column(n)), strict=True):
                    if cell:
                        own[name] = self._detail(cell)
        return details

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
