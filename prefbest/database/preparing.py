"""Creating and migrating the database, in one process at a time."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from judging.db.disk import is_disk_full
from judging.refusals import BadValueError, WrongStateError
from prefbest.config.home import DATABASE_FILE, create_private, setup_lock
from prefbest.database.creating import create_tables
from prefbest.database.failures import explaining_failure

_SETUP_LOCK = int.from_bytes(b"prefbest")

logger = logging.getLogger(__name__)


def prepare_database() -> None:
    """Create the data folder and the database if need be, and bring the tables up to date."""
    with explaining_failure(), _folder_lock():
        if not _pending_migrations():
            return
    with setting_up():
        if pending := _pending_migrations():
            if not MigrationRecorder(connection).applied_migrations():
                create_tables()
            elif connection.vendor == "sqlite":
                # Release 0.1.0 could leave old copies of crowd workers' ids anywhere in the file,
                # where erasing the ids would not find them.
                with connection.cursor() as cursor:
                    cursor.execute("VACUUM")
            # Even with no migration left, this adds Django's permissions and content types.
            call_command("migrate", verbosity=0, interactive=False)
            logger.info("Database migrated", extra={"facts": {"migrations": pending}})


@contextmanager
def setting_up() -> Iterator[None]:
    """Keep every other process from setting up this database while the block runs."""
    with explaining_failure(), _folder_lock(), _server_wide_lock():
        yield


def _pending_migrations() -> int:
    """Return how many migrations the database lacks. Refuse it if it has unknown migrations."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    replaced = {key for each in loader.disk_migrations.values() for key in each.replaces}
    if loader.applied_migrations.keys() - loader.disk_migrations.keys() - replaced:
        raise WrongStateError(
            "A later release of prefbest has used this database. "
            "Upgrade, or restore an earlier backup into a new database."
        )
    return len(executor.migration_plan(loader.graph.leaf_nodes()))


@contextmanager
def _folder_lock() -> Iterator[None]:
    try:
        with setup_lock(settings.PREFBEST_HOME):
            if connection.settings_dict["NAME"] == (own := settings.PREFBEST_HOME / DATABASE_FILE):
                create_private(own)  # a folder that the user made may be open to other users
            yield
    except OSError as error:
        if is_disk_full(error):
            raise
        raise BadValueError(
            f"The data folder {settings.PREFBEST_HOME} cannot be used ({error.strerror}). "
            "Set PREFBEST_HOME to a folder that you can write to."
        ) from error


@contextmanager
def _server_wide_lock() -> Iterator[None]:
    """Lock out processes that share this PostgreSQL database but not the data folder.

    PostgreSQL releases the lock if the process that holds it is killed.
    """
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_SETUP_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_SETUP_LOCK])
