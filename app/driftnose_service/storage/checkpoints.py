"""Take the checkpoint of a large SQLite commit out of that commit.

A commit is on disk once it is in the write-ahead log. Copying the log into the database takes as
long again, and can happen while the caller prepares its next request.
"""

import sqlite3

from sqlalchemy import Connection, text
from sqlalchemy.pool import ConnectionPoolEntry

LARGE = 2000  # changed rows
AUTOMATIC_PAGES = 1000  # SQLite's default
CHECKPOINT = text("PRAGMA wal_checkpoint(PASSIVE)")


def postpone_if_large(connection: Connection) -> bool:
    """Call before the commit. If true, the caller must run CHECKPOINT after it."""
    driver = connection.connection.driver_connection
    assert driver
    if large := driver.total_changes - connection.info.get("changes", 0) >= LARGE:
        driver.execute("PRAGMA wal_autocheckpoint = 0")
        connection.info["postponed"] = True
    return large


def resume(driver: sqlite3.Connection | None, entry: ConnectionPoolEntry) -> None:
    """For a connection that returns to the pool."""
    if driver:
        entry.info["changes"] = driver.total_changes
        if entry.info.pop("postponed", False):
            driver.execute(f"PRAGMA wal_autocheckpoint = {AUTOMATIC_PAGES}")
