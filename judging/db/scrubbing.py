"""Removing the last copies of erased values from SQLite's files, without holding up any writer.

`VACUUM` would do that, but it holds the lock while it rewrites the whole file. Instead, the
settings turn on `secure_delete`, so SQLite overwrites whatever it frees. Two kinds of copy are then
left. When a page fills up, its rows move, and their old bytes can stay in the page's unused space.
And the write-ahead log keeps earlier versions of pages.
"""

import time
from collections.abc import Iterable

from django.db import connection
from django.db.models import Model

from judging.db import turns

_PATIENCE_SECONDS = 60
#: Writers wait while the log is being emptied, so each try waits for readers only this long.
_TRY_MILLISECONDS = 100
_PAUSE_SECONDS = 0.5


def scrub(models: Iterable[type[Model]], *, wait: bool = True) -> bool:
    """Remove old values of these tables from the files. Return False if a reader prevented that.

    With `wait`, readers get a minute. This does nothing on PostgreSQL, or inside a transaction.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return True
    # Only without foreign keys does SQLite empty a table by freeing all its pages.
    with connection.constraint_checks_disabled():
        for model in models:
            _rewrite(connection.ops.quote_name(model._meta.db_table))
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not _empty_the_log():
        if not wait or time.monotonic() > deadline:
            return False
        time.sleep(_PAUSE_SECONDS)
    return True


def _rewrite(table: str) -> None:
    """Write the table and its indexes on clean pages."""
    with turns.one_turn(), connection.cursor() as cursor:
        cursor.execute(f"CREATE TEMPORARY TABLE kept AS SELECT * FROM {table}")
        cursor.execute(f"DELETE FROM {table}")
        cursor.execute(f"INSERT INTO {table} SELECT * FROM kept")
        cursor.execute("DROP TABLE kept")


def _empty_the_log() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")  # this does most of it, and takes no lock
        [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {_TRY_MILLISECONDS}")
        try:
            is_busy, _, _ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
    return not is_busy
