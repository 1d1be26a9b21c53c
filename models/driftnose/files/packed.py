"""A program that turns a workbook, Parquet, NumPy or MATLAB file into a zip of CSV sheets.

These formats can inflate a few kilobytes to any size, and their libraries may abort when memory
runs out. So `unpacking` runs them here, in a process with a limit on its memory and its output.
"""

import csv
import io
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from typing import IO, Any
from urllib.parse import quote
from zipfile import ZipFile

Rows = Iterable[Iterable[Any] | str]  # a string is some rows that are CSV already
Sheets = Iterator[tuple[str, Rows]]  # each one's name and rows
MOST_SHEETS = 2000
ROW_VECTORS = ("y", "Y", "label", "labels", "t", "time")  # these have a value for each row
BATCH_CELLS = 200_000


def workbook(file: IO[bytes]) -> Sheets:
    """Formulas give their last saved value. A hidden sheet gives no rows."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(file)
    for about in book.sheets_metadata:
        shown = about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
        rows = book.get_sheet_by_name(about.name).to_python(skip_empty_area=False) if shown else []
        yield about.name, (map(_whole, row) for row in rows)


def parquet(file: IO[bytes]) -> Sheets:
    import numpy as np
    from pyarrow import types
    from pyarrow.parquet import ParquetFile

    from driftnose.spreadsheet import Cells, csv_text

    table = ParquetFile(file)
    names = table.schema_arrow.names

    def number_type(column: Any) -> object:
        is_number = types.is_floating(column.type) or types.is_integer(column.type)
        return column.type if is_number and not column.null_count else None

    def alike(batch: Any) -> Iterator[Cells]:
        for kind, columns in groupby(batch.columns, number_type):
            if kind is None:
                yield zip(*(column.to_pylist() for column in columns), strict=True)
            else:
                yield np.column_stack([np.from_dlpack(column) for column in columns])

    def rows() -> Rows:
        yield names
        for batch in table.iter_batches(1 + BATCH_CELLS // len(names), use_threads=False):
            yield csv_text(*alike(batch))

    yield "", rows()


def numpy(file: IO[bytes]) -> Sheets:
    import numpy as np

    loaded = np.load(file, allow_pickle=False)
    return _arrays(loaded if isinstance(loaded, Mapping) else {"": loaded})


def matlab(file: IO[bytes]) -> Sheets:
    from scipy.io import loadmat

    try:
        variables = loadmat(file)
    except NotImplementedError:
        raise ValueError("it is in MATLAB's format 7.3; save it with -v7") from None
    arrays: dict[str, Any] = {}
    for name, array in variables.items():
        if name[:2] != "__":
            fields = array.dtype.names if array.size == 1 else None  # of a struct
            arrays |= {field: array[field].item() for field in fields} if fields else {name: array}
    return _arrays(arrays)


def _arrays(arrays: Mapping[str, Any]) -> Sheets:
    """Each matrix is a sheet, with the vectors that belong to it. Else vectors are the columns."""
    import numpy as np

    from driftnose.spreadsheet import csv_text

    arrays = {name: np.squeeze(a) if len(arrays) > 1 else a for name, a in arrays.items()}
    matrices = {name: array for name, array in arrays.items() if array.ndim == 2}
    vectors = {name: len(array) for name, array in arrays.items() if array.ndim == 1}
    if not matrices and len(vectors) > 1:
        longest = max(vectors.values())
        matrices = {"": np.empty((longest, 0))}
    for name, matrix in matrices.items():
        # Among several matrices, `y_train` belongs to `X_train`.
        ending = "_" + name.rpartition("_")[2] if len(matrices) > 1 else ""
        own = {n: length for n, length in vectors.items() if n.endswith(ending) and n in arrays}
        if len(matrix) not in own.values() and matrix.shape[1] in map(own.get, ROW_VECTORS):
            matrix = matrix.T
        if beside := [n for n, length in own.items() if length == len(matrix)]:
            header = [f"{name.removesuffix(ending)}{n + 1}" for n in range(matrix.shape[1])]
            arrays.pop(name, None)
            rows = zip(matrix, *map(arrays.pop, beside), strict=True)
            joined = ([*row.tolist(), *(np.squeeze(v) for v in more)] for row, *more in rows)
            yield name, [header + [n.removesuffix(ending) for n in beside], *joined]
    for name, array in arrays.items():
        if array.ndim > 2:
            raise ValueError(f"{name or 'its array'} has the shape {array.shape}; save matrices")
        if array.dtype.names and array.ndim == 1:
            yield name, [array.dtype.names, *array.tolist()]
        elif array.ndim == 2 and array.size and array.dtype.char in "fdbBhHiIlLqQ":
            parts = np.array_split(array, 1 + array.size // BATCH_CELLS)
            yield name, map(csv_text, parts)
        elif array.ndim == 2 and array.dtype.kind in "biufU":
            yield name, (row.tolist() for row in array)
        else:
            yield name, []


def _whole(cell: object) -> object:
    """A workbook holds 7 as 7.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


READERS: dict[str, Callable[[IO[bytes]], Sheets]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), workbook),
    **dict.fromkeys((".npy", ".npz"), numpy),
    ".parquet": parquet,
    ".mat": matlab,
}


def main(suffix: str, memory: str, size: str) -> None:
    """Read standard input and write standard output, both of which are files."""
    with suppress(ImportError, ValueError):  # not every system has these limits
        from resource import RLIMIT_CORE, RLIMIT_DATA, RLIMIT_FSIZE, setrlimit

        for limit, most in ((RLIMIT_CORE, 0), (RLIMIT_FSIZE, size), (RLIMIT_DATA, memory)):
            setrlimit(limit, (int(most), int(most)))
    with ZipFile(sys.stdout.buffer, "w") as archive:
        for number, (name, rows) in enumerate(READERS[suffix](sys.stdin.buffer)):
            if number == MOST_SHEETS:
                raise ValueError(f"it has over {MOST_SHEETS} sheets")
            member = archive.open(f"{number}/{quote(name, safe='')}.csv", "w", force_zip64=True)
            with io.TextIOWrapper(member, "utf-8", newline="") as text:
                writer = csv.writer(text)
                for row in rows:
                    if isinstance(row, str):
                        text.write(row)
                    else:
                        writer.writerow(row)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:  # each library has errors of its own
        sys.exit(str(error) or "it needs too much memory")
