"""Erased ids leave SQLite's files, and no writer waits long for that."""

import random
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection

from evaluation import InputError
from judging.crowd.emulators import LinkEmulator
from judging.crowd.models import Assignment, Worker
from judging.crowd.publishing.controls import erase_ids, has_ids, stop
from judging.db import scrubbing
from judging.models import Assessor
from judging.tasks import run_periodic_check
from prefbest.database.preparing import prepare_database
from tests.releases.study import DATABASE, RELEASES
from tests.support.market import Market

pytestmark = pytest.mark.sqlite_only


def ids_in_the_files():
    database = Path(connection.settings_dict["NAME"])
    files = database.parent.glob(f"{database.name}*")
    return {found for file in files for found in re.findall(rb"PERSON\d{18}", file.read_bytes())}


@pytest.fixture
def campaign(new_database):
    """Gives a campaign whose crowd workers' rows have grown, and so have moved between pages."""
    with new_database(migrated=True):
        market, rng = Market("link", LinkEmulator()).publish(), random.Random(1)
        stop(publication=market.publication, reason="")
        market.sync()
        campaign, ids = market.campaign, [f"PERSON{rng.randrange(10**18):018}" for _ in range(400)]
        people = Assessor.objects.bulk_create(
            Assessor(campaign=campaign, label=f"worker-{number}") for number in range(len(ids))
        )
        workers = Worker.objects.bulk_create(
            Worker(campaign=campaign, assessor=person, platform_id=each)
            for person, each in zip(people, ids, strict=True)
        )
        Assignment.objects.bulk_create(
            Assignment(publication=market.publication, worker=w, platform_id=w.platform_id)
            for w in workers
        )
        with connection.cursor() as cursor:
            cursor.execute(
                "UPDATE crowd_assignment SET settled = 1, problem = hex(zeroblob(id * 37 % 200))"
            )
        yield campaign


def test_no_copy_of_an_id_is_left_and_the_other_values_stay(campaign):
    before = list(Assignment.objects.values_list("pk", "worker__assessor__label", "problem"))
    assert len(ids_in_the_files()) >= 400
    erase_ids(campaign=campaign)
    assert (ids_in_the_files(), has_ids(campaign)) == (set(), False)
    assert (
        list(Assignment.objects.values_list("pk", "worker__assessor__label", "problem")) == before
    )


def test_a_long_read_holds_up_the_erasure_but_no_writer(campaign, monkeypatch):
    monkeypatch.setattr(scrubbing, "_PATIENCE_SECONDS", 0)
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as report:
        report.execute("BEGIN")
        report.execute("SELECT count(*) FROM crowd_worker").fetchall()
        with pytest.raises(InputError, match="keep old copies"):
            erase_ids(campaign=campaign)
    assert has_ids(campaign)
    erase_ids(campaign=campaign)
    assert (ids_in_the_files(), has_ids(campaign)) == (set(), False)


@pytest.mark.parametrize("finish", [run_periodic_check, lambda: call_command("status", "study")])
def test_an_erasure_that_was_killed_is_finished(campaign, monkeypatch, finish):
    with monkeypatch.context() as patch:
        patch.setattr(scrubbing, "_rewrite", lambda table: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            erase_ids(campaign=campaign)
    assert ids_in_the_files()
    finish()
    assert (ids_in_the_files(), has_ids(campaign)) == (set(), False)


def test_upgrading_removes_the_copies_that_the_first_release_left(
    new_database, tmp_path, monkeypatch
):
    old = shutil.copy(RELEASES[0] / DATABASE, tmp_path / "old")
    with closing(sqlite3.connect(old)) as database:
        database.executescript(
            f"PRAGMA secure_delete = OFF; CREATE TABLE t AS SELECT 'PERSON{1:018}'; DROP TABLE t"
        )
    monkeypatch.setattr("prefbest.database.preparing.call_command", lambda *args, **kwargs: None)
    with new_database(copy_of=old):
        assert ids_in_the_files()
        prepare_database()
        assert scrubbing.scrub([])
        assert not ids_in_the_files()
