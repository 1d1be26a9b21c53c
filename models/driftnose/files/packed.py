"""A program that turns a workbook, Parquet, NumPy or MATLAB file into a zip of CSV sheets.

These formats can inflate a few kilobytes to any size, and their libraries may abort when memory
runs out. So `unpacking` runs them here, in a process with a limit on its memory and its output.
"""

import csv
import io
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import IO, Any
from urllib.parse import quote
from zipfile import ZipFile

Sheets = Iterator[tuple[str, Iterable[Iterable[Any]]]]  # each one's name and rows
MOST_SHEETS = 2000
PARQUET_BATCH_CELLS = 200_000


def workbook(file: IO[bytes]) -> Sheets:
    """Formulas give their last saved value. A hidden sheet gives no rows."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(file)
    for about in book.sheets_metadata:
        shown = about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
        rows = book.get_sheet_by_name(about.name).to_python(skip_empty_area=False) if shown else []
        yield about.name, (map(_whole, row) for row in rows)


def parquet(file: IO[bytes]) -> Sheets:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(file)
    names = table.schema_arrow.names

    def rows() -> Iterator[Iterable[Any]]:
        yield names
        for batch in table.iter_batches(1 + PARQUET_BATCH_CELLS // len(names), use_threads=False):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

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
    return _arrays({name: array for name, array in variables.items() if name[:2] != "__"})


def _arrays(arrays: Mapping[str, Any]) -> Sheets:
    """Each matrix is a sheet. Vectors as long as a lone matrix, such as labels, join it."""
    import numpy as np

    arrays = {name: np.squeeze(a) if len(arrays) > 1 else a for name, a in arrays.items()}
    matrices = [name for name, array in arrays.items() if array.ndim == 2]
    if len(matrices) == 1:
        matrix = arrays[name := matrices[0]]
        beside = [n for n, a in arrays.items() if a.shape == matrix.shape[:1]]
        if beside:
            header = [f"{name}{n + 1}" for n in range(matrix.shape[1])] + beside
            rows = zip(arrays.pop(name), *map(arrays.pop, beside), strict=True)
            joined = ([*row.tolist(), *(np.squeeze(v) for v in more)] for row, *more in rows)
            yield name, [header, *joined]
    for name, array in arrays.items():
        if array.ndim > 2:
            raise ValueError(f"{name or 'its array'} has the shape {array.shape}; save matrices")
        if array.dtype.names and array.ndim == 1:
            yield name, [array.dtype.names, *array.tolist()]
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
                csv.writer(text).writerows(rows)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:  # each library has errors of its own
        sys.exit(str(error) or "it needs too much memory")
