"""Backups are SQLite files, whichever database they come from or go to."""

import os
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic_core import from_json
from sqlalchemy import (
    ColumnElement,
    Connection,
    String,
    Table,
    Text,
    cast,
    func,
    select,
    text,
    update,
)

from driftnose_service.storage import tables
from driftnose_service.storage.bulk import copying
from driftnose_service.storage.database import Database
from driftnose_service.storage.tables import ProjectTable, TokenTable, new_stamp

_INDEXES = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL"
# By PostgreSQL's type, what turns SQLite's value into it.
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "TIMESTAMP WITHOUT TIME ZONE": datetime.fromisoformat,
    "BOOLEAN": bool,
}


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
        _check(working, path)
        database.migrate()
        try:
            with database.set_up() as target:
                _load(working, target.connection(), replace)
        finally:
            database.close()  # SQLite's connection has the file attached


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
                marks = ", ".join("?" * len(table.c))
                with _streamed(table, source.connection()) as rows:
                    file.executemany(
                        f"INSERT INTO {table.name} ({_names(table)}) VALUES ({marks})", rows
                    )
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
    types = [column.type.compile(dialect) for column in columns]
    with copying(source, f"COPY ({whole}) TO STDOUT", types) as copy:
        yield copy.rows()


def _load(path: Path, target: Connection, replace: bool) -> None:
    loaded, is_postgresql = tables.Table.metadata.sorted_tables, target.dialect.name != "sqlite"
    if is_postgresql:  # writers wait, and readers see the old contents until the commit
        target.execute(text("LOCK TABLE projects, tokens IN EXCLUSIVE MODE"))
    else:
        target.exec_driver_sql("ATTACH ? AS backup", (str(path),))
    if target.scalar(select(ProjectTable.id).limit(1)) and not replace:
        raise ValueError("the database holds projects; add --replace to delete them")
    if target.scalar(select(TokenTable.id).limit(1)):
        loaded = [table for table in loaded if table.name != TokenTable.__tablename__]
    for table in reversed(loaded):
        target.execute(table.delete())
    for table in loaded:
        if not is_postgresql:
            into = f"INSERT INTO main.{table.name} ({_names(table)})"
            target.exec_driver_sql(f"{into} {_all_rows(table, 'backup')}")
            continue
        _copy(table, path, target)
        if "id" in table.c:  # ids go on after the highest that either has used
            sequence = func.pg_get_serial_sequence(table.name, "id")
            highest = func.greatest(func.max(table.c.id), func.nextval(sequence))
            target.execute(select(func.setval(sequence, highest)).select_from(table))
    target.execute(update(ProjectTable).values(stamp=new_stamp()))


def _copy(table: Table, path: Path, target: Connection) -> None:
    """To PostgreSQL, which stores rows while the next are read. JSON goes as the text it is."""
    types = [column.type.compile(target.dialect).replace("JSON", "TEXT") for column in table.c]
    converters = [(n, _CONVERTERS[kind]) for n, kind in enumerate(types) if kind in _CONVERTERS]
    statement = f"COPY {table.name} ({_names(table)}) FROM STDIN"
    with closing(sqlite3.connect(path)) as file, copying(target, statement, types) as copy:
        for row in map(list, file.execute(_all_rows(table, "main"))):
            for n, convert in converters:
                row[n] = None if row[n] is None else convert(row[n])
            copy.write_row(row)


def _all_rows(table: Table, schema: str) -> str:
    """A merged class may precede its target, since references are checked as a statement ends."""
    return f"SELECT {_names(table)} FROM {schema}.{table.name} ORDER BY rowid"


def _names(table: Table) -> str:
    return ", ".join(f'"{column.name}"' for column in table.c)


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


def _check(copy: Path, origin: Path) -> None:
    """Find the damage that SQLite copies without a word, since rows are loaded undecoded."""
    with closing(sqlite3.connect(copy)) as file:
        [page_bytes] = file.execute("PRAGMA page_size").fetchone()
        if origin.stat().st_size % page_bytes:  # the rest of the page was read as zeros
            raise ValueError(f"{origin} is cut short")
        for table in tables.Table.metadata.sorted_tables:
            texts = [c.name for c in table.c if isinstance(c.type, String)]
            documents = [c.name for c in table.c if c.type.compile() == "JSON"]
            if not (cells := ", ".join(f'"{name}"' for name in (*documents, *texts))):
                continue
            try:
                for row in file.execute(f"SELECT {cells} FROM {table.name}"):
                    for document in filter(None, row[: len(documents)]):
                        from_json(document)
            except (sqlite3.DatabaseError, ValueError):
                raise ValueError(f"{origin} is damaged, in its table {table.name}") from None


@contextmanager
def _scratch(within: Path | None) -> Iterator[Path]:
    with TemporaryDirectory(prefix=".driftnose-", dir=within) as folder:
        yield Path(folder) / "copy.db"
