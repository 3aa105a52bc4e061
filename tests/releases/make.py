"""`python -m tests.releases.make` keeps a half-judged study as this release stores it.

Run it once for each release, and never change an earlier release's folder. The judges are
simulated, the texts are model-written, and the links and the password open nothing else.
"""

import json
import os
import sqlite3
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import django


def main():
    folder = Path(__file__).parent / version("prefbest")
    if folder.exists():
        sys.exit(f"Release {folder.name} has its study. Raise the version, and install again.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.conf import global_settings, settings
    from django.test.utils import setup_test_environment

    from prefbest.backups.writing import write_backup
    from prefbest.database.preparing import prepare_database
    from tests.releases import study

    setup_test_environment()
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    prepare_database()
    known = study.build()

    folder.mkdir()
    database, backup = folder / study.DATABASE, folder / study.BACKUP
    write_backup(backup)
    backup.chmod(0o644)
    with closing(sqlite3.connect(settings.DATABASES["default"]["NAME"])) as live:
        live.execute("VACUUM INTO ?", [str(database)])
    (folder / study.KNOWN).write_text(json.dumps(known, indent=1) + "\n", encoding="utf-8")
    for private in (Path.cwd(), settings.PREFBEST_HOME, sys.prefix, settings.SECRET_KEY):
        assert str(private).encode() not in database.read_bytes()
    print(folder)


if __name__ == "__main__":
    main()
