"""Creating the tables of a new database.

Applying the migrations one by one gives the same tables but takes several seconds, because Django
rebuilds every model after each step.
"""

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder


def create_tables(migrations: list[tuple[str, str]] | None = None) -> None:
    """Create the tables as these migrations leave them, and record the migrations as applied.

    The default is every migration. The database must have no applied migration. It gets all of the
    tables or none.
    """
    loader, recorder = MigrationLoader(None), MigrationRecorder(connection)
    recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in loader.project_state(migrations).apps.get_models():
            editor.create_model(model)
        for app, name in loader.graph.nodes if migrations is None else migrations:
            recorder.record_applied(app, name)
