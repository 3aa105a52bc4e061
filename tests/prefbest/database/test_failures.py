"""A database that is damaged, full or another user's gets one message, and is left as it was."""

import sqlite3
from contextlib import closing

import pytest
from django.core.management import call_command
from django.db import ProgrammingError, connection

from evaluation import InputError
from prefbest.database.failures import explaining_failure
from tests.releases.study import BACKUP, DATABASE, RELEASES

RESTORE = ("restore", RELEASES[0] / BACKUP)


@pytest.mark.parametrize("sound_bytes", [0, 8192])
def test_a_damaged_database_is_refused_with_advice(new_database, write, tmp_path, sound_bytes):
    sound = (RELEASES[0] / DATABASE).read_bytes()
    damaged = write(sound[:sound_bytes].ljust(len(sound), b"\xff"))
    for command in (("backup", tmp_path / "backup"), RESTORE, ("status", "clarke")):
        with new_database(copy_of=damaged), pytest.raises(InputError, match="your latest backup"):
            call_command(*command)
    assert not (tmp_path / "backup").exists()


@pytest.mark.parametrize("pages", [20, 160], ids=["making tables", "filling them"])
def test_a_restore_that_fills_the_disk_leaves_nothing(new_database, pages):
    with new_database():
        connection.cursor().execute(f"PRAGMA max_page_count = {pages}")
        with pytest.raises(InputError, match=r"disk is full\. Check that its disk has room"):
            call_command(*RESTORE)
        path = connection.settings_dict["NAME"]
    with closing(sqlite3.connect(path)) as afterwards:
        assert afterwards.execute("SELECT name FROM sqlite_master").fetchall() == []


def test_a_postgresql_user_who_may_create_no_table_is_told_what_to_change(postgres, new_database):
    with new_database("postgresql"):
        # Before PostgreSQL 15, everybody could.
        connection.cursor().execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        connection.cursor().execute("SET ROLE pg_monitor")
        for command in (RESTORE, ("status", "clarke")):
            with pytest.raises(InputError, match=r"denied for schema public\. DATABASE_URL must"):
                call_command(*command)


def test_a_bug_keeps_its_traceback():
    with pytest.raises(ProgrammingError), explaining_failure():
        raise ProgrammingError("syntax error")
