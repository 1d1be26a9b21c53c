"""Connections and transactions that behave alike on SQLite and PostgreSQL."""

import sqlite3
import stat
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from alembic import command
from alembic.config import Config as AlembicConfig
from pydantic_core import from_json, to_json
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.exc import InterfaceError, InternalError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm import Session

from driftnose_service.storage import checkpoints

OLDEST_SQLITE = (3, 35)  # the first with RETURNING
LOCK_WAIT_SECONDS = 60
STALL_SECONDS = 30  # then PostgreSQL frees the locks of a writer whose machine froze or vanished
SETUP_LOCK = 0x6472_6966_746E  # any number that other programs are unlikely to lock
PSYCOPG_BINARY = 1  # psycopg.pq.Format.BINARY; the package is optional

# Make PostgreSQL use an index even when a large import has left its statistics stale.
PLANNER = {"enable_bitmapscan": "off", "random_page_cost": "1.1", "jit": "off"}

# A full disk, a lost connection, a lock that is never given up: none is the caller's fault.
OUTAGES = (OperationalError, InterfaceError, InternalError, PoolTimeout)

_EITHER = {
    "hide_parameters": True,
    "json_serializer": lambda value: to_json(value).decode(),
    "json_deserializer": from_json,
}


class Database:
    def __init__(self, url: str) -> None:
        address = make_url(url) if "://" in url else URL.create("sqlite", database=url)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        self._turns: WeakValueDictionary[str | None, threading.Lock] = WeakValueDictionary()
        self._checkpointer = ThreadPoolExecutor(1)
        self._reader: Engine
        if not self.is_sqlite:
            self.engine = self._writer = _postgresql(address)
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")
            self._glancer = self.engine.execution_options(isolation_level="AUTOCOMMIT")
            event.listen(self._reader, "before_cursor_execute", _fetch_in_binary)
            self._for_reading = _setting(**PLANNER)
            self._for_writing = _setting(
                **PLANNER,
                lock_timeout=f"{LOCK_WAIT_SECONDS}s",
                idle_in_transaction_session_timeout=f"{STALL_SECONDS}s",
            )
            return
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise ValueError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and driftnose needs 3.35 or "
                "later; use a newer Python, or PostgreSQL"
            )
        if address.database in (None, "", ":memory:"):
            raise ValueError("the database must be a file, because a second process learns from it")
        path = Path(address.database or "").expanduser().resolve()
        address = address.set(database=str(path))
        options = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
        # A connection drops its cache when another has written, so the last one used comes first.
        self.engine = self._reader = create_engine(
            address, connect_args=options, max_overflow=-1, pool_use_lifo=True, **_EITHER
        )
        self._glancer = self.engine.execution_options(begin=None)
        # A deferred transaction that reads and then writes can lose an update or fail to lock.
        self._writer = self.engine.execution_options(begin="BEGIN IMMEDIATE")
        event.listen(self.engine, "do_connect", lambda *_: _make_private(path))
        event.listen(self.engine, "connect", _configure_sqlite)
        event.listen(self.engine, "begin", _begin_sqlite)
        event.listen(self.engine, "checkin", checkpoints.resume)

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent snapshot."""
        with Session(self._reader) as session:
            if not self.is_sqlite:
                session.connection().exec_driver_sql(self._for_reading)
            yield session

    @contextmanager
    def write(self, project: str | None = None) -> Iterator[Session]:
        """One transaction, which is on disk when the block ends and undone if it raises.

        Threads that would wait for the same lock queue here first, holding no connection. Else they
        would use up PostgreSQL's, and SQLite's own wait is a sleep that can starve one of them.
        """
        turn = self._turns.setdefault(None if self.is_sqlite else project, threading.Lock())
        if not turn.acquire(timeout=LOCK_WAIT_SECONDS):
            raise PoolTimeout(f"other writes took over {LOCK_WAIT_SECONDS} s")
        with ExitStack() as holding:
            holding.callback(turn.release)
            with self._transaction() as session:
                if not self.is_sqlite:
                    session.connection().exec_driver_sql(self._for_writing)
                yield session
                postponed = self.is_sqlite and checkpoints.postpone_if_large(session.connection())
            if postponed:  # the caller goes on, and the next writer waits
                self._checkpointer.submit(self._checkpoint, holding.pop_all())

    def _checkpoint(self, holding: ExitStack) -> None:
        """If it fails, all is still in the log, and a later commit tries again."""
        with holding:
            self.glance(checkpoints.CHECKPOINT)

    @contextmanager
    def _transaction(self) -> Iterator[Session]:
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def glance(self, query: Executable, **parameters: object) -> Any:
        """The first row of one query or None, without the cost of a session and a transaction."""
        with self._glancer.connect() as connection:
            return connection.execute(query, parameters).first()

    @contextmanager
    def set_up(self) -> Iterator[Session]:
        """A transaction for work that replicas starting together must do one at a time."""
        with self._transaction() as session:
            if not self.is_sqlite:
                session.execute(select(func.pg_advisory_xact_lock(SETUP_LOCK)))
            yield session

    def migrate(self) -> None:
        with self.set_up() as session:
            command.upgrade(alembic_config(session.connection()), "head")

    def close(self) -> None:
        self._checkpointer.shutdown()
        self._checkpointer = ThreadPoolExecutor(1)  # like the engine, it can be used again
        self.engine.dispose()


def alembic_config(connection: Connection) -> AlembicConfig:
    config = AlembicConfig(attributes={"connection": connection})
    config.set_main_option("script_location", "driftnose_migrations:")
    return config


def outage_cause(error: BaseException) -> str:
    """The driver's error message, for the operator. It holds no password or stored value."""
    return " ".join(str(getattr(error, "orig", error)).split())


def _postgresql(address: URL) -> Engine:
    if address.get_backend_name() not in ("postgresql", "postgres"):
        raise ValueError(f"it must be SQLite or PostgreSQL, not {address.get_backend_name()}")
    if not find_spec("psycopg"):
        raise ValueError("PostgreSQL needs psycopg; install driftnose with its extra 'cluster'")
    return create_engine(
        address.set(drivername="postgresql+psycopg"),
        # Detect a dead server quickly, and prepare no statement, which a pooler would lose.
        connect_args={"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 20_000}
        | {"prepare_threshold": None},
        pool_pre_ping=True,
        pool_size=10,
        **_EITHER,
    )


def _setting(**values: str) -> str:
    """For one transaction, since a pooler such as PgBouncer keeps no session."""
    calls = (f"set_config('{name}', '{value}', true)" for name, value in values.items())
    return f"SELECT {', '.join(calls)}"


def _fetch_in_binary(_: Connection, cursor: Any, *_statement: object) -> None:
    """As text, features and models would come as hexadecimal digits."""
    cursor.format = PSYCOPG_BINARY


def _make_private(path: Path) -> None:
    """SQLite gives its WAL the database's mode. A mode that shuts others out is left as it is."""
    with suppress(OSError):  # it exists, or else SQLite says what is wrong
        path.touch(0o600, exist_ok=False)
    for file in (Path(f"{path}{ending}") for ending in ("", "-wal", "-shm")):
        with suppress(OSError):
            if file.is_file() and file.stat().st_mode & stat.S_IRWXO:
                file.chmod(0o600)


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in (
        "journal_mode = WAL",
        "synchronous = FULL",
        "fullfsync = ON",  # on macOS, fsync alone leaves the data in the drive's cache
        "foreign_keys = ON",
        "cache_size = -24000",  # KiB; a large commit that overflows it writes pages twice
        f"journal_size_limit = {2**26}",
    ):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    if statement := connection.get_execution_options().get("begin", "BEGIN"):
        connection.exec_driver_sql(statement)
