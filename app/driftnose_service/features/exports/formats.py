"""Write an export as a stream of bytes."""

import io
from collections.abc import Iterator
from datetime import datetime
from typing import Literal

import numpy as np

from driftnose.spreadsheet import csv_text, escaped
from driftnose_service.features.exports.tables import Export, Page

FormatName = Literal["csv", "parquet"]
# A Parquet writer holds about 1 KB for each column of each row group, so groups must be few.
GROUP_VALUES, GROUP_ROWS = 8_000_000, 5000


def as_csv(export: Export) -> Iterator[bytes]:
    """UTF-8, with times in ISO 8601, and an apostrophe before text that a spreadsheet would run."""
    worded = [n for n, kind in enumerate(export.columns.values()) if kind in (str, datetime)]
    yield csv_text([map(escaped, (*export.columns, *export.features))]).encode()
    for rows, features in export.pages:
        for row in rows:
            for n in worded:
                row[n] = cell.isoformat() if isinstance(cell := row[n], datetime) else escaped(cell)
        yield (csv_text(rows, features) if export.features else csv_text(rows)).encode()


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


def _row_groups(pages: Iterator[Page]) -> Iterator[Page]:
    for rows, first in pages:
        blocks, most = [first], min(GROUP_ROWS, GROUP_VALUES // max(1, first.shape[1]))
        while len(rows) < most and (page := next(pages, None)):
            rows += page.rows
            blocks.append(page.features)
        yield Page(rows, np.concatenate(blocks))


FORMATS = {"csv": (as_csv, "text/csv"), "parquet": (as_parquet, "application/vnd.apache.parquet")}
