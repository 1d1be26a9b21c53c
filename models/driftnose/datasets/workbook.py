"""The first sheet of an xlsx file, as rows of text."""

import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path

MOST_UNZIPPED_BYTES = 2**30
MOST_ROWS = 1_048_576  # Excel's own limit


def workbook_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Formulas give their last saved value, and dates ISO text."""
    from openpyxl import load_workbook  # slow to import, and rarely needed

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNZIPPED_BYTES:
                raise ValueError("it unzips to over 1 GiB; save it as CSV")
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = load_workbook(path, read_only=True, data_only=True)
        try:
            sheet = next(sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            sheet.reset_dimensions()  # some writers state a wrong size
            for line, values in enumerate(sheet.iter_rows(values_only=True), start=1):
                if line > MOST_ROWS:
                    raise ValueError(f"it has over {MOST_ROWS:,} rows")
                yield line, ["" if value is None else str(value) for value in values]
        finally:
            book.close()
    except (OSError, ValueError, KeyError, SyntaxError, StopIteration, zipfile.BadZipFile) as error:
        raise ValueError(f"{path.name} cannot be read as a workbook: {error}") from None
