"""Made-up readings, and ways to write them as files."""

import io
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import PurePath

import numpy as np
import openpyxl

from driftnose.files.source import Source

START = datetime(2026, 2, 3, 8, tzinfo=UTC)
LABELS = ["tea", "cocoa"] * 4
TABLE = np.array([[700, 150, 260], [220, 610, 340]] * 4) + np.arange(24).reshape(8, 3) ** 2 % 17
_RESPONSE = np.r_[np.zeros(6), 1 - 0.75 ** np.arange(1, 17), 0.8 ** np.arange(1, 19)]
SNIFF = np.add([300, 410, 520], np.outer(_RESPONSE, [190, 120, 70])).astype(int)  # 40 steps


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def source(name, content):
    file = io.BytesIO(content if isinstance(content, bytes) else content.encode())
    return Source(PurePath(name), lambda: nullcontext(file))


def workbook(sheets):
    """Takes {name: rows}."""
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()
