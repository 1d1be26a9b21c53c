"""Backups are SQLite files, whichever database they come from or go to."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, func, select, text, update

from driftnose_service.storage import tables
from driftnose_service.storage.bulk import insert_whole
from driftnose_service.storage.database import Database
from driftnose_service.storage.tables import ProjectTable, TokenTable, new_stamp

ROWS = 2000  # copied at a time
BULKY_ROWS = {"traces": 10, "model_versions": 20, "learner_states": 50}


def back_up(database: Database, path: Path) -> None:
    """Write one consistent snapshot while the service runs. The file appears only when whole."""
    if path.exists():
        raise ValueError(f"{path} exists already; choose another name")
    with _scratch(path.parent) as partial:
        if database.is_sqlite:
            _snapshot(Path(database.engine.url.database or ""), partial)
        else:
            with closing(Database(str(partial))) as copy:
                copy.migrate()
                with database.read() as source, copy.write() as target:
                    for table in tables.Table.metadata.sorted_tables:
                        _copy(table, source.connection(), target.connection())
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
