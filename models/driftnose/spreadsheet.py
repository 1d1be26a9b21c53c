"""Write CSV that a spreadsheet shows as it is."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
Cells = NDArray[Any] | Iterable[Iterable[object]]  # a matrix of numbers, or any rows


def escaped(value: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would run as a formula.

    >>> escaped("=1+1"), escaped(-1.5)
    ("'=1+1", -1.5)
    """
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def unescaped(text: str) -> str:
    return text[1:] if text[:1] == "'" and text[1:].startswith(FORMULA_STARTS) else text


def csv_text(*side_by_side: Cells) -> str:
    r"""What `csv.writer` would write, but several times as fast for a matrix of numbers.

    >>> csv_text([["a,b"], [None]], np.array([[1, 2.5], [1e-7, np.nan]]))
    '"a,b",1.0,2.5\r\n,1e-07,nan\r\n'
    """
    parts = (_numbers(p) if isinstance(p, np.ndarray) else _words(p) for p in side_by_side)
    return "".join([f"{','.join(row)}\r\n" for row in zip(*parts, strict=True)])


def _words(rows: Iterable[Iterable[object]]) -> list[str]:
    lines = list[str]()
    # The spare cell keeps a lone blank one from being quoted.
    csv.writer(SimpleNamespace(write=lines.append)).writerows([*row, 0] for row in rows)
    return [line.removesuffix(",0\r\n") for line in lines]


def _numbers(matrix: NDArray[Any]) -> list[str]:
    """JSON spells a number as Python does, unless that has an exponent or is not finite."""
    rows, sizes = matrix.tolist(), np.abs(matrix, dtype=float)
    lines = to_json(rows).decode()[2:-2].split("],[") if rows else []
    is_usual = (sizes == 0) | ((sizes >= 1e-4) & (sizes < 1e16))
    for n in np.flatnonzero(~is_usual.all(1)):
        lines[n] = ",".join(map(repr, rows[n]))
    return lines


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(map(escaped, row) for row in rows)
