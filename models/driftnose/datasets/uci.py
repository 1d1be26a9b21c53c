"""Files in the layout of the UCI Gas Sensor Array Drift sets (ids 224 and 270)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from driftnose.arrays import Floats, Names
from driftnose.datasets.cells import parse_number
from driftnose.datasets.sheets import text_lines
from driftnose.readings import NO_LABEL

# The classes of the UCI files. The count tables of both papers list them in another order.
GASES = {
    "1": "ethanol",
    "2": "ethylene",
    "3": "ammonia",
    "4": "acetaldehyde",
    "5": "acetone",
    "6": "toluene",
}


@dataclass(frozen=True)
class DatFile:
    features: Floats  # (n, d)
    labels: Names  # NO_LABEL where a line has none
    concentrations: list[float | None]


def read_dat(path: Path) -> DatFile:
    """Read lines of `[label[;concentration]] 1:value 2:value ...`, gzipped if named *.gz.

    Blank lines, `#` comments and a title above the first reading are passed over. Anything else
    that is not a whole reading raises a ValueError that names the file and the line.
    """
    rows: list[Floats] = []
    labels, concentrations = [], []
    for number, line in enumerate(text_lines(path), start=1):
        cells = line.partition("#")[0].split()
        if not cells or (not rows and not any(_is_cell(cell) for cell in cells)):
            continue
        try:
            label, _, amount = (NO_LABEL if ":" in cells[0] else cells.pop(0)).partition(";")
            values = [_value(cell, position) for position, cell in enumerate(cells, start=1)]
            if rows and len(values) != len(rows[0]):
                raise ValueError(f"it has {len(values)} values, the first reading {len(rows[0])}")
            concentrations.append(parse_number(amount) if amount else None)
        except ValueError as error:
            raise ValueError(f"{path.name}, line {number}: {error}") from None
        rows.append(np.array(values))
        labels.append(label)
    if not rows:
        raise ValueError(f"{path.name}: no line has the form 'label 1:value 2:value ...'")
    return DatFile(np.array(rows), np.array(labels), concentrations)


def _is_cell(cell: str) -> bool:
    """Whether this is feature 1 or 2, and so no time of day such as 10:30 in a title."""
    return cell.startswith(("1:", "2:"))


def _value(cell: str, position: int) -> float:
    index, colon, value = cell.partition(":")
    if not colon or index != str(position):
        raise ValueError(f"expected '{position}:value', found {cell[:40]!r}")
    return parse_number(value)
