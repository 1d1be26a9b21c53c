"""Backups are SQLite files, whichever database they come from or go to."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, Text, cast, func, select, text, update
from sqlalchemy.exc import DBAPIError

from driftnose_service.storage import tables
from driftnose_service.storage.bulk import insert_whole
from driftnose_service.storage.database import Database
from driftnose_service.storage.tables import ProjectTable, TokenTable, new_stamp

ROWS = 2000  # copied at a time
BULKY_ROWS = {"traces": 10, "model_versions": 20, "learner_states": 50}
_INDEXES = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL"


def back_up(database: Database, path: Path) -> None:
    """Write one consistent snapshot while the service runs. The file appears only when whole."""
    if path.exists():
        raise ValueError(f"{path} exists already; choose another name")
    with _scratch(path.parent) as partial:
        if database.is_sqlite:
            _snapshot(Path(database.engine.url.database or ""), partial)
        else:
            _dump(database, partial)
        partial.chmod(0o600)
        with partial.open("rb+") as file:
            if sys.platform == "darwin":  # where fsync leaves the data in the drive's cache
                import fcntl

                fcntl.fcntl(file, fcntl.F_FULLFSYNC)
            else:
                os.fsync(file.fileno())
        partial.rename(path)


def restore(path: Path, database: Database, replace: bool) -> None:
    """Load a backup, or any driftnose SQLite file, in one transaction.

    A database that has tokens keeps its own, so that a revoked one cannot come back.
    """
    with _scratch(None) as working:
        _snapshot(path, working)
        with closing(Database(str(working))) as backup:
            backup.migrate()
            database.migrate()
            with backup.read() as source, database.set_up() as target:
                _load(source.connection(), target.connection(), replace)


def _dump(database: Database, path: Path) -> None:
    """From PostgreSQL to a new file. It needs no journal, since it counts only once it is whole."""
    with closing(Database(str(path))) as empty:
        empty.migrate()
    with closing(sqlite3.connect(path)) as file:
        file.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        indexes = file.execute(_INDEXES).fetchall()
        for name, _ in indexes:  # to build one from sorted rows is quicker than to keep it up
            file.execute(f"DROP INDEX {name}")
        with database.read() as source:
            for table in tables.Table.metadata.sorted_tables:
                names = ", ".join(f'"{column.name}"' for column in table.c)
                marks = ", ".join("?" * len(table.c))
                with _streamed(table, source.connection()) as rows:
                    file.executemany(f"INSERT INTO {table.name} ({names}) VALUES ({marks})", rows)
        for _, statement in indexes:
            file.execute(statement)
        file.commit()


@contextmanager
def _streamed(table: Table, source: Connection) -> Iterator[Iterator[tuple[Any, ...]]]:
    """A table of PostgreSQL, with its times and JSON as the text that SQLite holds."""
    dialect, columns = source.dialect, list[ColumnElement[Any]]()
    for column in table.c:
        kind = column.type.compile(dialect)
        if kind.startswith("TIMESTAMP"):
            columns.append(func.to_char(column, "YYYY-MM-DD HH24:MI:SS.US", type_=Text))
        else:
            columns.append(cast(column, Text) if kind == "JSON" else column)
    query = select(*columns).order_by(*table.primary_key)
    whole = query.compile(dialect=dialect, compile_kwargs={"literal_binds": True})
    failure = dialect.loaded_dbapi.Error
    try:
        with source.connection.cursor().copy(f"COPY ({whole}) TO STDOUT (FORMAT BINARY)") as copy:
            copy.set_types([column.type.compile(dialect).lower() for column in columns])
            yield copy.rows()
    except failure as error:
        raise DBAPIError.instance(None, None, error, failure) from error


def _load(source: Connection, target: Connection, replace: bool) -> None:
    loaded, is_postgresql = tables.Table.metadata.sorted_tables, target.dialect.name != "sqlite"
    if is_postgresql:  # writers wait, and readers see the old contents until the commit
        target.execute(text("LOCK TABLE projects, tokens IN EXCLUSIVE MODE"))
    if target.scalar(select(ProjectTable.id).limit(1)) and not replace:
        raise ValueError("the database holds projects; add --replace to delete them")
    if target.scalar(select(TokenTable.id).limit(1)):
        loaded = [table for table in loaded if table.name != TokenTable.__tablename__]
    for table in reversed(loaded):
        target.execute(table.delete())
    for table in loaded:
        _copy(table, source, target)
        if is_postgresql and "id" in table.c:  # ids go on after the highest that either has used
            sequence = func.pg_get_serial_sequence(table.name, "id")
            highest = func.greatest(func.max(table.c.id), func.nextval(sequence))
            target.execute(select(func.setval(sequence, highest)).select_from(table))
    target.execute(update(ProjectTable).values(stamp=new_stamp()))


def _copy(table: Table, source: Connection, target: Connection) -> None:
    # A merged class may come before the class that it refers to, so those go last.
    order = [table.c.merged_into.is_not(None)] if "merged_into" in table.c else []
    query = table.select().order_by(*order, *table.primary_key)
    rows = source.execute(query.execution_options(yield_per=BULKY_ROWS.get(table.name, ROWS)))
    for part in rows.mappings().partitions():
        insert_whole(target, table, [dict(row) for row in part])


def _snapshot(source: Path, target: Path) -> None:
    if not source.is_file():
        raise ValueError(f"{source} does not exist")
    try:
        with closing(sqlite3.connect(source)) as file:
            if not file.execute(
                "SELECT 1 FROM sqlite_master WHERE name = 'model_versions'"
            ).fetchone():
                raise ValueError(f"{source} is no database of driftnose")
            file.execute("VACUUM INTO ?", [str(target)])
    except sqlite3.DatabaseError as error:
        raise ValueError(f"{source} cannot be copied: {error}") from None


@contextmanager
def _scratch(within: Path | None) -> Iterator[Path]:
    with TemporaryDirectory(prefix=".driftnose-", dir=within) as folder:
        yield Path(folder) / "copy.db"
