"""Keeping PostgreSQL's statistics up to date. It plans each query from those.

If the statistics are older than a campaign, PostgreSQL takes that campaign to have one row in each
table. It then joins two tables by comparing every row with every other, which can take minutes. By
default it renews a table's statistics only once a minute, and only if a tenth of the rows are new.
"""

import time

from django.db import connection

#: Comparing this many rows with each other takes less than a second.
_MOST_UNKNOWN_ROWS = 2000
_SECONDS_BETWEEN_LOOKS = 1  # PostgreSQL's counts of changed rows are up to a second old anyway
#: This limits the work on one table's statistics to a small share of the time.
_PAUSE_PER_SECOND_OF_WORK = 30
#: The background process of PostgreSQL renews a table's statistics after this share has changed.
_SHARE_SETTING = "autovacuum_analyze_scale_factor=0.002"

_EVERY_TABLE = "*"
#: By table, the time before which this process leaves it alone.
_not_before: dict[str, float] = {}


def renew_statistics() -> None:
    """Renew the statistics of tables that have changed much. Call this between transactions."""
    if connection.vendor != "postgresql" or connection.in_atomic_block or not _is_due(_EVERY_TABLE):
        return
    _not_before[_EVERY_TABLE] = time.monotonic() + _SECONDS_BETWEEN_LOOKS
    changed = f"n_mod_since_analyze > {_MOST_UNKNOWN_ROWS}"
    for table in filter(_is_due, _tables(changed)):
        began = time.monotonic()
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")
        _not_before[table] = began + (time.monotonic() - began) * _PAUSE_PER_SECOND_OF_WORK


def have_statistics_renewed_often(**signal: object) -> None:
    """Have PostgreSQL itself notice a campaign that grows slowly beside much larger ones.

    A table for which the database's administrator has chosen any settings keeps those.
    """
    if connection.vendor == "postgresql":
        for table in _tables("reloptions IS NULL"):
            with connection.cursor() as cursor:
                cursor.execute(f"ALTER TABLE {table} SET ({_SHARE_SETTING})")


def _is_due(table: str) -> bool:
    return time.monotonic() >= _not_before.get(table, 0)


def _tables(condition: str) -> list[str]:
    """Return the names of prefbest's tables that meet this SQL condition, ready for use in SQL.

    Only a table's owner may tune it or renew its statistics, so other roles' tables are left out.
    """
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT oid::regclass::text FROM pg_class c JOIN pg_stat_user_tables ON relid = oid "
            "WHERE starts_with(c.relname, 'judging_') AND pg_table_is_visible(oid) "
            f"AND pg_has_role(relowner, 'USAGE') AND {condition}"
        )
        return [name for (name,) in cursor.fetchall()]
