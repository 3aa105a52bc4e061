"""Prepared statements, with which PostgreSQL plans a query once and then runs it many times."""

from django.db import connection

#: A query is prepared once a connection has sent it this many times.
_PREPARE_AFTER = 2


def prepare_repeated_queries() -> None:
    """Have this thread's connection use prepared statements. Call this before it connects.

    That halves PostgreSQL's work for an answer. Only assessors' threads do it, because a prepared
    statement takes at most 65,535 values, and its plan may not suit a table that an operator's
    upload is filling. SQLite prepares every query anyway.
    """
    if connection.vendor == "postgresql":
        wanted = {"server_side_binding": True, "prepare_threshold": _PREPARE_AFTER}
        settings = connection.settings_dict
        connection.settings_dict = settings | {"OPTIONS": wanted | settings["OPTIONS"]}
