"""Restoring a backup into an unused database.

One transaction creates the tables as the backup had them, inserts its rows, and then applies any
later migrations.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import JSONField, Model

from evaluation import InputError
from judging.crowd.publishing.restoring import hold_publications
from judging.model_judges.calling.sessions import stop_sessions
from judging.models import ModelSession
from judging.refusals import BadValueError, WrongStateError
from prefbest.backups import schema
from prefbest.backups.format import Row, TableHeader, checked_header, read_records
from prefbest.database.creating import create_tables
from prefbest.database.preparing import setting_up

_ROWS_AT_ONCE = 500
_FILLED_BY_MIGRATING = frozenset({"auth.permission", "contenttypes.contenttype"})


@dataclass(frozen=True)
class Restored:
    """What a restored backup held."""

    made_at: datetime
    #: The number of rows of each model.
    counts: Counter[str]
    #: The names of the campaigns whose crowd work is on hold until the operator has checked it.
    on_hold: list[str]


def restore_backup(path: Path) -> Restored:
    """Restore the whole backup or nothing. A database that holds any data is refused."""
    if path.exists() and not path.is_file():
        raise BadValueError(f"{path} is not an ordinary file. Name the backup itself.")
    header = checked_header(path)
    migrations = [(app, name) for app, names in header.migrations.items() for name in names]
    if not schema.are_known(migrations):
        raise BadValueError(
            f"A later prefbest, {header.release}, wrote {path}. Upgrade to restore it."
        )
    made_at = datetime.fromisoformat(header.made_at)
    with setting_up(), _all_or_nothing():
        _drop_unused_tables()
        create_tables(migrations)
        counts = _load(path, schema.models_after(migrations))
        _migrate()
        # No migration is left, but the command also adds any new permissions and content types.
        call_command("migrate", verbosity=0, interactive=False)
        on_hold = hold_publications(backed_up_at=made_at)
        # The calls may have gone on after the backup, and must not use their limits again.
        stop_sessions(sessions=ModelSession.objects.all(), message="A backup was restored.")
        if connection.vendor == "postgresql":
            _execute("ANALYZE")  # otherwise its first queries are planned for empty tables
    return Restored(made_at, counts, on_hold)


@contextmanager
def _all_or_nothing() -> Iterator[None]:
    # SQLite can alter tables in a transaction only if foreign key checks were turned off before it.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield
        connection.check_constraints()


def _drop_unused_tables() -> None:
    """Drop the tables of a site that was started but never used, and refuse any other site.

    Those tables may be from another release than the backup's.
    """
    applied = schema.applied_migrations()
    if not applied:
        return
    in_use = WrongStateError(
        "This database is in use, and restoring never replaces data. Set PREFBEST_HOME to a new "
        "folder, or DATABASE_URL to a new, empty database."
    )
    if not schema.are_known(applied):
        raise in_use
    models = schema.models_after(applied)

    def require_unused() -> None:
        for label in models.keys() - schema.SHORT_LIVED - _FILLED_BY_MIGRATING:
            if models[label]._base_manager.exists():
                raise in_use

    require_unused()  # check before locking too, because the lock would hold up a live site
    if connection.vendor == "postgresql":
        _execute(f"LOCK TABLE {', '.join(map(schema.table_of, models.values()))}")
        require_unused()
    cascade = "CASCADE" if connection.vendor == "postgresql" else ""
    for model in models.values():
        _execute(f"DROP TABLE {schema.table_of(model)} {cascade}")
    MigrationRecorder(connection).flush()


def _migrate() -> None:
    """Apply the migrations that the database lacks."""

    def after_each(action: str, *details: object) -> None:
        # Do what a commit between migrations would do. PostgreSQL cannot alter a table while checks
        # of its foreign keys are pending, and a migration may have turned off their deferral.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, after_each)
    targets = executor.loader.graph.leaf_nodes()
    if plan := executor.migration_plan(targets):
        executor.migrate(targets, plan)


def _load(path: Path, models: dict[str, type[Model]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    last_ids = {}
    try:
        for table, rows in _row_groups(path):
            model = models[table.model]
            if table.model not in last_ids:
                last_ids[table.model] = table.last_id
                _execute(f"DELETE FROM {schema.table_of(model)}")  # a migration may have added rows
            _insert(model, table.fields, rows)
            counts[table.model] += len(rows)
        connection.check_constraints()
    except (DataError, IntegrityError) as error:
        cause = str(error).splitlines()[0]
        raise BadValueError(
            f"This database refuses a row of {path}, so nothing was restored: {cause}. If the "
            "backup came from SQLite, which checks less, restore it into SQLite."
        ) from error
    except InputError:
        raise
    except (KeyError, ValueError, ValidationError) as error:
        raise BadValueError(
            f"{path} has a row that does not fit its table, so nothing was restored. "
            "Use another backup."
        ) from error
    for label, last_id in last_ids.items():
        if last_id:
            schema.set_last_id(models[label], last_id)
    return counts


def _row_groups(path: Path) -> Iterator[tuple[TableHeader, list[Row]]]:
    table = None
    rows: list[Row] = []
    for record in read_records(path):
        if table and (isinstance(record, TableHeader) or len(rows) == _ROWS_AT_ONCE):
            yield table, rows
            rows = []
        if isinstance(record, TableHeader):
            table = record
        else:
            rows.append(record)
    if table:
        yield table, rows


def _insert(model: type[Model], names: list[str], rows: list[Row]) -> None:
    """Insert the rows with SQL, because `bulk_create` would set every `created_at` to now."""
    by_name = {field.attname: field for field in schema.fields_of(model)}
    fields = [by_name[name] for name in names]
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    places = ", ".join(["%s"] * len(fields))
    database = connections[connection.alias]  # faster than going through the proxy for each value
    values = [
        [
            value
            if value is None or isinstance(field, JSONField)
            else field.get_db_prep_save(field.to_python(value), database)
            for field, value in zip(fields, row, strict=True)
        ]
        for row in rows
    ]
    with connection.cursor() as cursor:
        sql = f"INSERT INTO {schema.table_of(model)} ({columns}) VALUES ({places})"
        cursor.executemany(sql, values)


def _execute(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)
