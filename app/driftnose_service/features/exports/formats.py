"""Write an export as a stream of bytes."""

import csv
import io
from collections.abc import Iterator
from datetime import datetime
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np
from pydantic_core import to_json

from driftnose.spreadsheet import escaped
from driftnose_service.features.exports.tables import Export, Page

FormatName = Literal["csv", "parquet"]
# A Parquet writer holds about 1 KB for each column of each row group, so groups must be few.
GROUP_VALUES, GROUP_ROWS = 8_000_000, 5000


def as_csv(export: Export) -> Iterator[bytes]:
    """UTF-8, with times in ISO 8601, and an apostrophe before text that a spreadsheet would run."""
    worded = [n for n, kind in enumerate(export.columns.values()) if kind in (str, datetime)]
    yield _lines([[escaped(name) for name in (*export.columns, *export.features)]])[0].encode()
    for rows, features in export.pages:
        for row in rows:
            for n in worded:
                row[n] = cell.isoformat() if isinstance(cell := row[n], datetime) else escaped(cell)
        lines = _lines(rows)
        if export.features:  # JSON's numbers are as exact as Python's, and far quicker to write
            numbers = to_json(features.tolist()).decode()[2:-2].split("],[")
            lines = [f"{a[:-2]},{b}\r\n" for a, b in zip(lines, numbers, strict=True)]
        yield "".join(lines).encode()


def as_parquet(export: Export) -> Iterator[bytes]:
    """Its columns are typed, so text is left as it is."""
    import pyarrow as pa  # large, and rarely needed
    import pyarrow.parquet as pq

    types = {int: pa.int64(), float: pa.float64(), str: pa.string(), bool: pa.bool_()}
    kinds = export.columns | dict.fromkeys(export.features, float)
    schema = pa.schema((n, types.get(kind, pa.timestamp("us", "UTC"))) for n, kind in kinds.items())
    facts, sink = list(export.columns), io.BytesIO()
    with pq.ParquetWriter(sink, schema, use_dictionary=facts, write_statistics=facts) as writer:
        for rows, features in _row_groups(export.pages):
            writer.write_table(pa.table([*zip(*rows, strict=True), *features.T], schema=schema))
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()


def _lines(rows: list[list[Any]]) -> list[str]:
    lines = list[str]()
    csv.writer(SimpleNamespace(write=lines.append)).writerows(rows)
    return lines


def _row_groups(pages: Iterator[Page]) -> Iterator[Page]:
    for rows, first in pages:
        blocks, most = [first], min(GROUP_ROWS, GROUP_VALUES // max(1, first.shape[1]))
        while len(rows) < most and (page := next(pages, None)):
            rows += page.rows
            blocks.append(page.features)
        yield Page(rows, np.concatenate(blocks))


FORMATS = {"csv": (as_csv, "text/csv"), "parquet": (as_parquet, "application/vnd.apache.parquet")}
