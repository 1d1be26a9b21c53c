"""Connections and transactions that behave alike on SQLite and PostgreSQL."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from alembic import command
from alembic.config import Config as AlembicConfig
from sqlalchemy import Connection, Engine, create_engine, event, make_url
from sqlalchemy.orm import Session

LOCK_WAIT_SECONDS = 60


class Database:
    def __init__(self, url: str) -> None:
        address = make_url(url if "://" in url else f"sqlite:///{url}")
        self.is_sqlite = address.get_backend_name() == "sqlite"
        self._one_writer: AbstractContextManager[object] = nullcontext()
        self._reader: Engine
        if not self.is_sqlite:
            self.engine = self._writer = create_engine(address)
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")
            return
        if address.database in (None, "", ":memory:"):
            raise ValueError("the database must be a file, because a second process learns from it")
        address = address.set(database=str(Path(address.database or "").expanduser().resolve()))
        options = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
        self.engine = self._reader = create_engine(address, connect_args=options, max_overflow=-1)
        # A deferred transaction that reads and then writes can lose an update or fail to lock.
        self._writer = self.engine.execution_options(begin="BEGIN IMMEDIATE")
        # Threads queue here, in turn; SQLite's own wait is a sleep that can starve one of them.
        self._one_writer = threading.Lock()
        event.listen(self.engine, "connect", _configure_sqlite)
        event.listen(self.engine, "begin", _begin_sqlite)

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent snapshot."""
        with Session(self._reader) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, which is on disk when the block ends and undone if it raises."""
        with (
            self._one_writer,
            Session(self._writer, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    def migrate(self) -> None:
        with self.write() as session:
            command.upgrade(alembic_config(session.connection()), "head")

    def close(self) -> None:
        self.engine.dispose()


def alembic_config(connection: Connection) -> AlembicConfig:
    config = AlembicConfig(attributes={"connection": connection})
    config.set_main_option("script_location", "driftnose_migrations:")
    return config


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))
