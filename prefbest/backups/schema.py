"""The tables of a database or a backup, which may have been made by an earlier release.

The models are therefore rebuilt from the applied migrations, and not imported.
"""

from collections.abc import Iterable
from typing import Any

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import AutoField, Field, Model

Migration = tuple[str, str]

#: Backups leave out these models, whose rows expire within days or work only with the secret key.
#: The API's tokens are left out too, so that restoring cannot bring back a revoked one.
SHORT_LIVED = frozenset(
    {
        "judging.apitoken",
        "judging.failurecount",
        "judging.heartbeat",
        "judging.preview",
        "judging.queuedtask",
        "sessions.session",
    }
)


def applied_migrations() -> list[Migration]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def are_known(migrations: Iterable[Migration]) -> bool:
    """Return whether this release has all of these migrations."""
    return set(migrations) <= set(MigrationLoader(None).graph.nodes)


def models_after(migrations: list[Migration]) -> dict[str, type[Model]]:
    """Return the models as these migrations leave them, by label."""
    apps = MigrationLoader(None).project_state(migrations).apps
    models = {each._meta.label_lower: each for each in apps.get_models(include_auto_created=True)}
    return dict(sorted(models.items()))


def fields_of(model: type[Model]) -> "list[Field[Any, Any]]":
    """Return the fields that have a column in the model's own table."""
    fields = model._meta.get_fields()
    return [each for each in fields if isinstance(each, Field) and not each.many_to_many]


def table_of(model: type[Model]) -> str:
    """Return the name of the model's table, quoted for SQL."""
    return connection.ops.quote_name(model._meta.db_table)


def last_id(model: type[Model]) -> int:
    """Return the highest id that the database has given to a row, even a deleted row."""
    if not isinstance(model._meta.pk, AutoField):
        return 0
    table, column = model._meta.db_table, model._meta.pk.column
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        else:
            sql = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(sql, [table, column])
        return int(cursor.fetchone()[0] or 0)


def set_last_id(model: type[Model], value: int) -> None:
    table, column = model._meta.db_table, model._meta.pk.column
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, value])
        else:
            sql = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            cursor.execute(sql, [table, column, value])
