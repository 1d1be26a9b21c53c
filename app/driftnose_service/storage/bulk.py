"""Insert many rows at once, in the way that is fastest on each database."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Table, func, select
from sqlalchemy.exc import DBAPIError

FEW = 16  # rows; up to here one INSERT is quicker than the round trips of a COPY

Rows = Sequence[Mapping[str, Any]]


def insert_numbered(connection: Connection, table: Table, rows: Rows) -> list[int]:
    """The new ids, which grow in the order of `rows`. Each row gives every other column."""
    if connection.dialect.name == "sqlite" or len(rows) <= FEW:
        return sorted(connection.scalars(table.insert().returning(table.c.id), rows))
    next_id = func.nextval(func.pg_get_serial_sequence(table.name, "id"))
    ids = sorted(
        connection.scalars(select(next_id).select_from(func.generate_series(1, len(rows))))
    )
    insert_whole(connection, table, [{**row, "id": i} for row, i in zip(rows, ids, strict=True)])
    return ids


def insert_whole(connection: Connection, table: Table, rows: Rows) -> None:
    """Each row gives every column. psycopg takes longer to parse a long INSERT than to COPY."""
    dialect = connection.dialect
    if dialect.name == "sqlite":
        connection.execute(table.insert(), rows)
        return
    names = ", ".join(map(dialect.identifier_preparer.format_column, table.c))
    binders = [(c.name, c.type.dialect_impl(dialect).bind_processor(dialect)) for c in table.c]
    failure = dialect.loaded_dbapi.Error
    try:
        cursor = connection.connection.cursor()
        with cursor.copy(f"COPY {table.name} ({names}) FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types([column.type.compile(dialect).lower() for column in table.c])
            for row in rows:
                copy.write_row([bind(row[n]) if bind else row[n] for n, bind in binders])
    except failure as error:
        raise DBAPIError.instance(None, None, error, failure) from error
