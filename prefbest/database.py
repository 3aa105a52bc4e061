from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from evaluation import InputError
from prefbest.home import setup_lock


def prepare_database() -> None:
    """Create the data folder and the database if need be, and bring the tables up to date."""
    try:
        with setup_lock(settings.PREFBEST_HOME):
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, interactive=False)
    except OSError as error:
        raise InputError(
            f"The data folder {settings.PREFBEST_HOME} cannot be used ({error.strerror}). "
            "Set PREFBEST_HOME to a folder that you can write to."
        ) from error
    except OperationalError as error:
        raise InputError(
            f"The database cannot be opened: {error}. Check DATABASE_URL and PREFBEST_HOME."
        ) from error
