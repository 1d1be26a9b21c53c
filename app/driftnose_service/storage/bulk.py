"""Insert many rows at once, in the way that is fastest on each database."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, CursorResult, Dialect, LargeBinary, Table, cast, func, select
from sqlalchemy.dialects.postgresql import REGCLASS
from sqlalchemy.exc import DBAPIError

FEW = 16  # rows; up to here one INSERT is quicker than the round trips of a COPY
# Each statement hands the interpreter to other threads, so one a row would crawl under load.
# SQLite keeps each prepared, with its last values, so large ones come in only a few sizes.
STATEMENT_ROWS = (1024, 256, 64)

Rows = Sequence[Mapping[str, Any]]
Columns = dict[str, list[Any]]  # by name, as the driver takes them


def insert_numbered(connection: Connection, table: Table, rows: Rows) -> list[int]:
    """The new ids, which grow in the order of `rows`. Each row gives every other column."""
    columns = _bound(connection.dialect, table, rows, leaving="id")
    if connection.dialect.name == "sqlite":  # which numbers a statement's rows consecutively
        return [
            row_id
            for done in _insert(connection, table, columns)
            for row_id in range(done.lastrowid - done.rowcount + 1, done.lastrowid + 1)
        ]
    if len(rows) <= FEW:
        [done] = _insert(connection, table, columns, "RETURNING id")
        return sorted(done.scalars())
    sequence = select(cast(func.pg_get_serial_sequence(table.name, "id"), REGCLASS))
    next_id = func.nextval(sequence.scalar_subquery())  # which is looked up once, not for each row
    numbers = select(func.array_agg(next_id)).select_from(func.generate_series(1, len(rows)))
    ids = sorted(connection.execute(numbers).scalar_one())
    _copy(connection, table, columns | {"id": ids})
    return ids


def insert_whole(connection: Connection, table: Table, rows: Rows) -> None:
    """Each row gives every column."""
    columns = _bound(connection.dialect, table, rows)
    if connection.dialect.name == "sqlite":
        list(_insert(connection, table, columns))
    else:
        _copy(connection, table, columns)


@contextmanager
def copying(connection: Connection, statement: str, types: Iterable[str]) -> Iterator[Any]:
    """psycopg's `Copy` for this COPY statement, in binary form and with SQLAlchemy's errors."""
    failure = connection.dialect.loaded_dbapi.Error
    try:
        with connection.connection.cursor().copy(f"{statement} (FORMAT BINARY)") as copy:
            copy.set_types([name.lower() for name in types])
            yield copy
    except failure as error:
        raise DBAPIError.instance(None, None, error, failure) from error


def _bound(dialect: Dialect, table: Table, rows: Rows, leaving: str = "") -> Columns:
    """Converts a value that all rows share only once, and leaves out a column of nulls."""
    columns = {}
    for name, bind in _binders(dialect, table).items():
        if name != leaving:
            values = list(map(itemgetter(name), rows))
            if (first := values[0]) is None and values.count(None) == len(values):
                continue
            if bind:
                shared = bind(first)
                values = [shared if value is first else bind(value) for value in values]
            columns[name] = values
    return columns


@lru_cache
def _binders(dialect: Dialect, table: Table) -> dict[str, Callable[[Any], Any] | None]:
    """Both drivers take bytes as they are."""
    return {
        column.name: None
        if isinstance(column.type, LargeBinary)
        else column.type.dialect_impl(dialect).bind_processor(dialect)
        for column in table.c
    }


def _insert(
    connection: Connection, table: Table, columns: Columns, ending: str = ""
) -> Iterator[CursorResult[Any]]:
    mark = "?" if connection.dialect.name == "sqlite" else "%s"
    opening = f"INSERT INTO {_target(connection.dialect, table, columns)}"
    rows, done = list(zip(*columns.values(), strict=True)), 0
    while left := len(rows) - done:
        size = next((size for size in STATEMENT_ROWS if size <= left), left)
        some, done = rows[done : done + size], done + size
        marks = ", ".join([f"({', '.join([mark] * len(columns))})"] * size)
        statement = f"{opening} VALUES {marks} {ending}"
        yield connection.exec_driver_sql(statement, tuple(chain.from_iterable(some)))


def _copy(connection: Connection, table: Table, columns: Columns) -> None:
    """psycopg takes longer to parse a long INSERT than to COPY."""
    dialect = connection.dialect
    statement = f"COPY {_target(dialect, table, columns)} FROM STDIN"
    types = [table.c[name].type.compile(dialect) for name in columns]
    with copying(connection, statement, types) as copy:
        for row in zip(*columns.values(), strict=True):
            copy.write_row(row)


def _target(dialect: Dialect, table: Table, columns: Columns) -> str:
    return f"{table.name} ({', '.join(map(dialect.identifier_preparer.quote, columns))})"
