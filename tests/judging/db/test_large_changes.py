"""Large changes are made in short transactions, and a kill after any of them leaves all or nothing.

The tests make the pieces small, so that small campaigns count as large.
"""

import threading
from collections import Counter
from datetime import timedelta
from itertools import pairwise

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from evaluation import InputError
from judging import tasks
from judging.assessing.assessors import decide
from judging.assessing.assigning import start_task
from judging.assessing.ending import end_task
from judging.assessing.whole_tasks import record_whole_task
from judging.campaigns.edits.storing import preview_edit
from judging.counting.reconciling import reconcile_campaign
from judging.db import backlog, locks, turns
from judging.db.changes import on_each_change
from judging.jobs import queues
from judging.models import (
    Assessor,
    BacklogPiece,
    Campaign,
    Item,
    Judgment,
    ModelScore,
    Outcome,
    QueuedTask,
    Topic,
)
from judging.selection.advancing import advance_campaign
from judging.selection.after_exclusion import Scope, reopen_topics
from prefbest.backups.restoring import restore_backup
from prefbest.backups.writing import write_backup
from tests.support.campaigns import add, answer, invited, make, requests, targets
from tests.support.collection import truthful_answers
from tests.support.large_changes import CHANGES, ROWS, Changes, stopped_after
from tests.support.routes import undone


def after_a_restart():
    """Return what the database holds once the periodic check has dealt with whatever is left."""
    long_ago = timezone.now() - timedelta(days=1)
    with undone():
        Campaign.all.exclude(discard_at=None).update(discard_at=long_ago)
        BacklogPiece.objects.update(created_at=long_ago)
        tasks.run_periodic_check()
        models = apps.get_app_config("judging").get_models()
        judged = ("pair__first__text", "pair__second__text", "outcome", "counted")
        with connection.cursor() as cursor:
            counts = (f"(SELECT count(*) FROM {model._meta.db_table})" for model in models)
            cursor.execute(f"SELECT {', '.join(counts)}")
            return (
                cursor.fetchone(),
                list(Campaign.all.order_by("pk").values_list("name", "budget", "backlog")),
                list(Topic.all.values_list("query_id", "dropped", "state", "best", "unasked_high")),
                Counter(Item.all.values_list("text", "index")),
                Counter(Judgment.objects.values_list(*judged)),
                Counter(ModelScore.objects.values_list("item__text", "value")),
            )


@pytest.mark.parametrize("name", CHANGES)
def test_a_kill_leaves_all_or_nothing_and_all_is_what_one_transaction_gives(in_pieces, name):
    with undone():
        getattr(Changes(3), name)()()
        at_once = after_a_restart()
    change = getattr(Changes(3), name)()
    before, states, keys = after_a_restart(), [], []

    def note_what_a_kill_leaves():
        with on_each_change(None), pytest.MonkeyPatch.context() as patch:
            patch.setattr(turns, "ROWS", 400)
            states.append((after_a_restart(), bool(keys)))

    with in_pieces(note_what_a_kill_leaves), on_each_change(keys.append):
        change()
    states.append((after_a_restart(), True))
    assert before != at_once
    assert len(states) > 2
    # An API call's idempotency key is stored exactly when its change will be finished.
    assert states == [(at_once, True) if has_key else (before, False) for _, has_key in states]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("name", CHANGES)
def test_no_transaction_writes_many_rows(in_pieces, name):
    change = getattr(Changes(8), name)()
    totals = [connection.connection.total_changes]
    with in_pieces(lambda: totals.append(connection.connection.total_changes)):
        change()
        for campaign in Campaign.objects.all():
            advance_campaign(campaign)
    rows = [after - before for before, after in pairwise(totals)]
    assert totals[-1] == connection.connection.total_changes
    assert max(rows) <= 5 * ROWS < sum(rows)


def test_the_preview_of_a_large_edit_takes_no_lock_and_foretells_it(in_pieces):
    edit = Changes(3).edit()
    at_once, before = preview_edit(**edit.keywords), after_a_restart()
    with in_pieces(lambda: pytest.fail("The preview has used the real database's lock.")):
        previewed = preview_edit(**edit.keywords)
    assert after_a_restart() == before
    with in_pieces():
        done = edit()
    facts = [(each.summary, each.uncounted, each.to_come) for each in (at_once, previewed, done)]
    assert facts == [facts[0]] * 3
    assert done.uncounted > 0


def test_a_file_that_another_overtakes_is_checked_again(in_pieces):
    add_file, added = Changes(3).add(), []

    def overtake():
        if not added:
            added.append("first")
            add_file(campaign=Campaign.objects.get())

    with in_pieces(overtake), pytest.raises(InputError, match="already added"):
        add_file()
    assert (Judgment.objects.count(), BacklogPiece.objects.count()) == (36, 0)


def test_an_answer_between_the_pieces_stands_against_the_same_persons_line(in_pieces):
    campaign = make([4] * 3, tests=0)
    ann, lines = invited(campaign, "ann"), truthful_answers(set(requests(campaign)))
    slot = targets(start_task(assessor=ann))[0]
    with in_pieces(lambda: answer(ann, slot, first_won=False)):
        add(campaign, lines, label="ann")
    assert Judgment.objects.filter(slot=None).count() == 17
    assert Judgment.objects.get(pair=slot.pair).slot == slot


def test_a_submitted_task_counts_at_once_however_much_else_must_be_reconciled(in_pieces):
    campaign = make([6], tests=0, task_size=ROWS + 1, budget=ROWS + 1)
    ann, bob = invited(campaign, "ann", "bob")
    task = start_task(assessor=ann)
    record_whole_task(assessor=ann, outcome_of=lambda slot: Outcome.FIRST_WON)
    with in_pieces():
        end_task(assessor=ann, task_id=task.pk)
        assert start_task(assessor=bob) is None
    assert Judgment.objects.filter(counted=True).count() == ROWS + 1


def test_pages_and_commands_finish_a_change_whose_process_was_killed(
    in_pieces, admin_client, command
):
    stopped_after(in_pieces, Changes(3).add(), Judgment.objects.exists)
    campaign = Campaign.objects.get()
    assert 0 < Judgment.objects.count() < 36
    with undone():
        admin_client.get(campaign.get_absolute_url())
        assert Judgment.objects.count() == 36
    for arguments in (["list"], ["status", "study"]):
        with undone():
            command(*arguments)
            assert Judgment.objects.count() == 36


def test_more_work_joins_a_backlog_that_its_own_instance_has_not_seen(in_pieces):
    add_file, stale = Changes(3).add(), Campaign.objects.get()
    stopped_after(in_pieces, add_file, Judgment.objects.exists)
    with in_pieces(), locks.locked(Campaign.objects.get()):
        reconcile_campaign(stale)
    backlog.finish_backlog(stale)
    assert (Judgment.objects.count(), BacklogPiece.objects.count()) == (36, 0)


def test_reopening_a_large_topic_opens_its_pairs_before_it_returns(in_pieces):
    add(campaign := make([6], tests=0), truthful_answers(set(requests(campaign))), label="ann")
    add(campaign, truthful_answers(requests(campaign)), label="bob")
    decide(assessor=campaign.assessors.get(label="ann"), decision=Assessor.Decision.EXCLUDE)
    with in_pieces():
        reopen_topics(campaign=campaign, scope=Scope.ALL)
    assert len(requests(campaign)) == 15


def test_a_process_stands_by_while_another_works_on_the_backlog(in_pieces, monkeypatch):
    stopped_after(in_pieces, Changes(5).add(), Judgment.objects.exists)
    pauses, others = [], [lambda: backlog.finish_backlog(Campaign.objects.get(), lambda: True)]
    monkeypatch.setattr(backlog.time, "sleep", pauses.append)
    backlog.finish_backlog(Campaign.objects.get(), lambda: bool(others and others.pop()()))
    assert (len(pauses), Judgment.objects.count()) == (1, 60)


def test_a_process_takes_no_piece_that_it_has_had_no_time_to_prepare(in_pieces, monkeypatch):
    stopped_after(in_pieces, Changes(5).add(), Judgment.objects.exists)
    left, locked = BacklogPiece.objects.count(), backlog.locked

    def after_another_process(campaign):
        monkeypatch.setattr(backlog, "locked", locked)
        backlog.finish_backlog(Campaign.objects.get(), lambda: True)
        return locked(campaign)

    monkeypatch.setattr(backlog, "locked", after_another_process)
    backlog.finish_backlog(Campaign.objects.get(), lambda: True)
    assert BacklogPiece.objects.count() == left - 1 > 0


def test_the_background_worker_lets_other_campaigns_go_first(in_pieces, monkeypatch):
    stopped_after(in_pieces, Changes(5).add(), Judgment.objects.exists)
    monkeypatch.setattr(queues, "needs_workers", lambda: True)
    monkeypatch.setattr(tasks, "queue_advance", (queued := []).append)
    QueuedTask.objects.create(name="judging.tasks.advance_campaign 0", queue="judging")
    tasks.advance_campaign(Campaign.objects.get().pk)
    assert (Judgment.objects.count(), queued) == (2 * ROWS, [Campaign.objects.get()])


@pytest.mark.sqlite_only
def test_a_backup_has_decided_changes_and_nothing_of_the_others(in_pieces, new_database, tmp_path):
    with new_database(migrated=True):
        add_file = Changes(3).add()
        stopped_after(in_pieces, add_file, BacklogPiece.objects.exists)
        stopped_after(in_pieces, add_file, Judgment.objects.exists)
        stopped_after(in_pieces, lambda: make([5], name="other"), lambda: Item.all.count() > 12)
        assert (Campaign.all.count(), backlog.undecided_pieces().count()) == (2, 1)
        expected = after_a_restart()
        write_backup(tmp_path / "backup")
    with new_database():
        restore_backup(tmp_path / "backup")
        assert (Campaign.all.count(), backlog.undecided_pieces().count()) == (1, 0)
        assert after_a_restart() == expected
        assert sum(expected[4].values()) == 36


def test_a_waiting_writer_gets_its_turn_between_two_transactions(new_database, vendor, monkeypatch):
    with new_database(vendor, migrated=True):
        campaign, order = make([2], tests=0), []

        def assessor():
            with locks.locked(Campaign(pk=campaign.pk)):
                order.append("assessor")
            connection.close()

        waiting = threading.Thread(target=assessor)
        monkeypatch.setattr(turns.time, "sleep", lambda seconds: waiting.join(30))
        for _ in range(2):
            with turns.giving_way(), locks.locked(campaign):
                if not order:
                    waiting.start()
                order.append("change")
        assert order == ["change", "assessor", "change"]
