"""Prepared statements, with which PostgreSQL plans a query once and then runs it many times."""

from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

#: A query is prepared once a connection has sent it this many times.
_PREPARE_AFTER = 2
#: Marks the settings of a connection whose statements `prepare_repeated_queries` has prepared.
_KEEPS_PLANS = "PREFBEST_KEEPS_PLANS"


def prepare_repeated_queries() -> None:
    """Have this thread's connection use prepared statements. Call this before it connects.

    That halves PostgreSQL's work for an answer. Only assessors' threads do it, because a prepared
    statement takes at most 65,535 values, and its plan may not suit a table that an operator's
    upload is filling. SQLite prepares every query anyway.
    """
    if connection.vendor == "postgresql":
        settings = connection.settings_dict
        wanted = {"server_side_binding": True, "prepare_threshold": _PREPARE_AFTER}
        options = wanted | settings["OPTIONS"]
        keeps_plans = bool(options["server_side_binding"])
        connection.settings_dict = settings | {"OPTIONS": options, _KEEPS_PLANS: keeps_plans}


@receiver(connection_created)
def _plan_for_large_tables(connection: BaseDatabaseWrapper, **others: object) -> None:
    """Have a connection that keeps its plans find rows by index, even in a small table.

    When a study begins, its tables are nearly empty, so the quickest plan reads them whole.
    PostgreSQL would keep that plan while they fill, until it next gathers statistics.
    """
    if connection.settings_dict.get(_KEEPS_PLANS):
        with connection.cursor() as cursor:
            cursor.execute("SET enable_seqscan = off")
            # A plan that still reads a whole table then seems so slow that it would be compiled.
            cursor.execute("SET jit = off")
