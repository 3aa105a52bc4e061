"""A backup is restored exactly, on either database, or not at all."""

import gzip
import io
import random
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import JSONField, Value

from evaluation import InputError
from judging.crowd.models import Publication
from judging.models import Campaign, Grade, ModelJudge, ModelSession, Plan, Slot, Topic
from prefbest.backups import schema
from prefbest.backups.format import TableHeader, checked_header, read_records, write_records
from prefbest.backups.restoring import restore_backup
from prefbest.backups.writing import write_backup
from tests.releases.study import BACKUP, RELEASES

SOUND = RELEASES[0] / BACKUP
AWKWARD = "Zoë \U0001f600 \u2028 \\ \\u0000 %s ' \" \r\n\t"


def everything():
    models = apps.get_models(include_auto_created=True)
    kept = [model for model in models if model._meta.label_lower not in schema.SHORT_LIVED]
    return {model: list(model.objects.order_by("pk").values()) for model in kept}


def command(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()), stderr=out)
    return out.getvalue()


def rewritten(path, header, body):
    """A changed backup, with a checksum to match."""
    with path.open("wb") as file:
        write_records(file, header, body)
    return path


@pytest.mark.slow
def test_a_study_goes_to_postgresql_and_back_exactly(study, new_database, tmp_path):
    moment = datetime(2026, 3, 29, 1, 2, 3, 4, UTC)
    values = {AWKWARD: [2**70, 0.1 + 0.2, 5e-324, None, True, AWKWARD], "": {}}
    plan = Plan.objects.create(key="k", question=values, asked_at=moment, plot=bytes(range(256)))
    plan.askers.add(User.objects.get())
    Campaign.objects.update(consent=AWKWARD, judgment_price=Decimal("999999.9999"))
    Publication.objects.update(max_spend=Decimal("99999999.99"), held_since=moment)
    Slot.objects.update(seconds=1 / 3)
    Topic.objects.filter(pk=1).update(entrants=Value(None, JSONField()))
    grade = {"campaign_id": 1, "value": -1.7976931348623157e308}
    Grade.objects.bulk_create(Grade(**grade) for _ in range(1200))
    last_id = Grade.objects.latest("pk").pk
    Grade.objects.filter(pk=last_id).delete()
    judge = ModelJudge.objects.create(campaign_id=1, label="m", prompt=AWKWARD)
    items = {"left_id": 1, "right_id": 2, "left_wins": 1 / 3}
    judge.replies.create(kind="answered", text=AWKWARD, max_tokens=9, **items)
    judge.batches.create(campaign_id=1, from_endpoint=True).model_judgments.create(**items)
    judge.sessions.create(endpoint_name="offered", opponents=8, quoted_calls=2)
    original = everything()
    # Calls that were under way must not go on by themselves.
    original[ModelSession][0] |= {"state": "stopped", "message": "A backup was restored."}

    backup = tmp_path / "first"
    assert "Backed up 4 campaigns with " in command("backup", backup)
    for target in ("postgresql", "sqlite"):
        with new_database(target):
            said = command("restore", backup)
            assert "Restored 4 campaigns" in said
            assert "Nobody is hired or paid in crowd until" in said
            assert everything() == original
            assert Topic.objects.get(entrants=Value(None, JSONField())).pk == 1
            command("backup", backup := tmp_path / target)
            assert Grade.objects.create(**grade).pk == last_id + 1


def test_an_old_backup_is_upgraded_whole_or_not_at_all_and_replaces_no_data(
    vendor, new_database, tmp_path
):
    old, first = tmp_path / "old", [("judging", "0001_initial")]
    with new_database():
        models = MigrationExecutor(connection).migrate(first).apps
        campaign = models.get_model("judging.Campaign").objects.create(name="old", seed=7)
        sizes = {"passage_count": 2, "item_count": 2}
        campaign.topics.create(query_id="q", text="why?", selector_state={}, **sizes)
        write_backup(old)
        assert schema.applied_migrations() == first
    orphaned = (
        row for row in read_records(old) if isinstance(row, TableHeader) or "old" not in row
    )
    broken = rewritten(tmp_path / "broken", checked_header(old), orphaned)

    with new_database(vendor):
        started = MigrationExecutor(connection).migrate([("auth", "0001_initial")]).apps
        before = connection.introspection.table_names(), schema.applied_migrations()
        with pytest.raises(InputError, match="so nothing was restored"):
            restore_backup(broken)
        assert (connection.introspection.table_names(), schema.applied_migrations()) == before

        accounts = started.get_model("auth.User").objects
        accounts.create(username="early")
        with pytest.raises(InputError, match="in use"):
            restore_backup(old)
        assert accounts.all().delete()[0] == 1

        restore_backup(old)
        executor = MigrationExecutor(connection)
        assert executor.migration_plan(executor.loader.graph.leaf_nodes()) == []
        with pytest.raises(InputError, match="in use"):
            restore_backup(SOUND)
        topic = Topic.objects.get()
        assert (topic.text, topic.stage) == ("why?", 1)
        assert topic.campaign.created_at == campaign.created_at


def test_a_bad_file_is_refused_before_the_database_is_touched(write, tmp_path):
    """This test may not use the database, so any query would fail it."""

    def refused(content, cause):
        with pytest.raises(InputError, match=cause):
            restore_backup(write(content) if isinstance(content, bytes) else content)

    packed, rng = SOUND.read_bytes(), random.Random(1)
    plain = gzip.decompress(packed)
    for end in (2, 20, *rng.sample(range(len(packed)), 10), len(packed) - 1):
        refused(packed[:end], "cut short or damaged")
    for at in rng.sample(range(1000, len(packed)), 10):
        refused(packed[:at] + bytes([packed[at] ^ 4]) + packed[at + 1 :], "cut short or damaged")
    lines = plain.splitlines(keepends=True)
    for kept in (lines[:1], lines[:-1], lines[:200] + lines[201:], lines * 2):
        refused(b"".join(kept), "cut short or damaged")
    refused(plain.replace(b'"careless"', b'"careful!"'), "cut short or damaged")
    for other in (b"", b"SQLite format 3\0", gzip.compress(b"q1 Q0 d1 1\n")):
        refused(other, "not a file that `prefbest backup` wrote")
    refused(tmp_path, "not an ordinary file")
    refused(tmp_path / "missing", "cannot be read: No such file")

    refused(plain.replace(b'"version":1', b'"version":2', 1), "A later prefbest wrote")
    header = checked_header(write(plain))  # one that was unpacked on its way is sound
    later = replace(header, release="9.0", migrations=header.migrations | {"new": ["0001"]})
    refused(rewritten(tmp_path / "later", later, []), r"A later prefbest, 9\.0, wrote")
