"""What operators, assessors and background jobs do while a large change is under way."""

import inspect
import re
from contextlib import contextmanager
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

import judging
from evaluation import InputError
from judging import tasks
from judging.assessing.assessors import decide
from judging.assessing.assigning import start_task
from judging.assessing.workloads import share_topics
from judging.campaigns.changing_settings import change_settings
from judging.campaigns.edits import storing as edits
from judging.campaigns.edits.reading import EditDraft
from judging.campaigns.extending.storing import extend_campaign
from judging.campaigns.housekeeping import copy_campaign
from judging.counting import budget
from judging.db import backlog, hidden, turns
from judging.model_judges.calling import sessions
from judging.models import (
    Assessor,
    BacklogPiece,
    Campaign,
    Item,
    Judgment,
    ModelJudgment,
    ModelScore,
    Topic,
)
from judging.models.people import AssignedTopic
from judging.reports.data import read_topics
from judging.results.progress import phase_without_waiting
from tests.support.api import Api
from tests.support.campaigns import add, challenge, export, invited, make, requests, set_budget
from tests.support.collection import truthful_answers
from tests.support.edits import draft_of
from tests.support.large_changes import Changes, stopped_after
from tests.support.routes import undone

LONG_AGO = timezone.now() - timedelta(days=1)


def once(action, when=lambda: True):
    """Return a function that calls `action` the first time that `when` is true."""
    waiting = [action]
    return lambda: waiting and when() and waiting.pop()()


def set_elsewhere(**changes):
    change_settings(campaign=Campaign.objects.get(), changes=changes)


@pytest.fixture
def after_the_trial(monkeypatch):
    """Gives a function that has an action taken once, between an edit's trial and its decision."""

    def arrange(action):
        private_copy, act = edits.private_copy, once(action)

        @contextmanager
        def and_then(campaign):
            with private_copy(campaign) as copy:
                yield copy
            act()

        monkeypatch.setattr(edits, "private_copy", and_then)

    return arrange


def test_an_edit_keeps_a_budget_that_was_set_during_its_trial(in_pieces, after_the_trial):
    campaign = make([4] * 2, tests=0, selector="adaptive")
    draft = draft_of(campaign, passages="new\tnew\n", pool="t0 new\n")
    after_the_trial(lambda: set_elsewhere(budget=5))
    with in_pieces():
        edits.edit_campaign(campaign=campaign, draft=draft)
    assert (Campaign.objects.get().budget, Item.objects.count()) == (5, 9)


def test_an_extension_keeps_a_budget_that_was_set_meanwhile(in_pieces):
    campaign = make([1] * 2, tests=0, selector="adaptive")
    new = challenge(campaign, {t: [f"{t}d001", f"{t}d002"] for t in ("t0", "t1")})
    with in_pieces(
        once(lambda: set_budget(Campaign.objects.get(), 77), BacklogPiece.objects.exists)
    ):
        extend_campaign(campaign=campaign, challenge=new)
    assert (Campaign.objects.get().budget, Item.objects.count()) == (77, 6)


def test_a_system_that_has_just_become_the_baseline_is_not_dropped(in_pieces, after_the_trial):
    drop = Changes(3).drop_a_system()
    after_the_trial(lambda: set_elsewhere(baseline="beta"))
    with in_pieces(), pytest.raises(InputError, match="beta is the baseline"):
        drop()
    assert not Campaign.objects.get().edits.exists()


def test_a_system_that_is_being_dropped_cannot_become_the_baseline(in_pieces):
    drop, stale = Changes(3).drop_a_system(), Campaign.objects.get()
    stopped_after(in_pieces, drop, stale.edits.exists)
    with pytest.raises(InputError, match="names beta, but the systems are"):
        change_settings(campaign=stale, changes={"baseline": "beta"})


def test_a_lower_budget_is_refused_if_new_tasks_have_passed_it(in_pieces, after_the_trial):
    campaign = make([4] * 3, tests=0, budget=100)
    ann = invited(campaign, "ann")
    after_the_trial(lambda: start_task(assessor=ann))
    with in_pieces(), pytest.raises(InputError, match="cannot be below the 10 judgments"):
        edits.edit_campaign(campaign=campaign, draft=EditDraft(budget=9))
    assert (Campaign.objects.get().budget, BacklogPiece.objects.count()) == (100, 0)


def test_a_lower_budget_may_rely_on_what_its_edit_frees(in_pieces):
    add(campaign := make([4] * 3, tests=0), truthful_answers(set(requests(campaign))))
    with in_pieces():
        edits.edit_campaign(campaign=campaign, draft=EditDraft(drop_topics=["t0"], budget=12))
    assert (Campaign.objects.get().budget, budget.counted(campaign)) == (12, 12)


@pytest.fixture
def two_dropped(db):
    """Gives an assessor whose campaign needs 12 of its budget of 15 to restore two topics."""
    campaign = make([4] * 3, tests=0)
    add(campaign, truthful_answers({line for line in requests(campaign) if line[:2] != "t2"}))
    edits.edit_campaign(campaign=campaign, draft=EditDraft(drop_topics=["t0", "t1"], budget=15))
    return invited(campaign, "ann")


def restore_two():
    draft = EditDraft(restore_topics=["t0", "t1"])
    edits.edit_campaign(campaign=Campaign.objects.get(), draft=draft)


def test_no_task_takes_the_budget_of_topics_that_are_being_restored(in_pieces, two_dropped):
    campaign = two_dropped.campaign
    stopped_after(in_pieces, restore_two, Campaign.objects.exclude(backlog="").exists)
    assert start_task(assessor=two_dropped).slots.count() == 3
    backlog.finish_backlog(campaign)
    assert (campaign.topics.count(), campaign.budget, budget.committed(campaign)) == (3, 15, 15)


def test_a_campaign_is_not_over_between_dropping_its_last_topic_and_adding_one(in_pieces):
    """An assessor would be sent home, and a crowd's publication would be stopped for good."""
    campaign = make([1, 4], tests=0)
    ann = invited(campaign, "ann")
    new = {"topics": "t2\tnew\n", "passages": "a\ta\nb\tb\n", "pool": "t2 a\nt2 b\n"}
    draft = draft_of(campaign, drop_topics=["t1"], **new)
    stopped_after(
        in_pieces,
        lambda: edits.edit_campaign(campaign=campaign, draft=draft),
        lambda: Topic.objects.count() == 1,
    )
    assert not phase_without_waiting(Campaign.objects.get()).is_over
    assert "Preparing the next pairs" in Client().get(ann.get_absolute_url(), follow=True).text


def test_restoring_is_refused_if_new_tasks_have_its_budget(in_pieces, two_dropped, after_the_trial):
    after_the_trial(lambda: start_task(assessor=two_dropped))
    with in_pieces(), pytest.raises(InputError, match=r"no room .* at least 18"):
        restore_two()
    assert (two_dropped.campaign.topics.count(), Campaign.objects.get().budget) == (1, 15)


def test_the_budget_that_a_large_exclusion_frees_goes_to_stored_judgments(in_pieces, monkeypatch):
    campaign = make([4] * 4, tests=0)
    pairs = sorted(set(requests(campaign)))
    add(campaign, truthful_answers(pairs[:18]), label="ann")
    set_elsewhere(budget=18)
    add(campaign, truthful_answers(pairs[18:]), label="bob")
    assert not campaign.judgments.filter(assessor__label="bob", counted=True).exists()
    # Only the exclusion is large: the pairs are few enough to be reconciled at once.
    usual = SimpleNamespace(ROWS=turns.ROWS, update=turns.update)
    monkeypatch.setattr("judging.counting.reconciling.turns", usual)
    with in_pieces():
        decide(assessor=campaign.assessors.get(label="ann"), decision=Assessor.Decision.EXCLUDE)
    counted = campaign.judgments.filter(counted=True).values_list("assessor__label", flat=True)
    assert list(counted) == ["bob"] * 6


def test_the_reply_to_a_large_exclusion_shows_all_of_it(in_pieces, admin_client):
    campaign = make([4] * 3, tests=0)
    while lines := requests(campaign):
        add(campaign, truthful_answers(lines), label=f"p{campaign.assessors.count()}")
    first = campaign.assessors.get(label="p0")
    with undone(), in_pieces():
        response = admin_client.post(reverse("exclude", args=[campaign.pk, first.pk]))
    assert response.url == reverse("reopening", args=[campaign.pk])
    with in_pieces():
        path = f"/campaigns/{campaign.pk}/assessors/{first.pk}/decisions"
        assert Api.of("admin")("post", path, {"action": "exclude"})["counted"] == 0


def test_topics_are_shared_among_many_people_before_the_call_returns(in_pieces):
    invited(campaign := make([2] * 2, tests=0), *(f"p{n}" for n in range(14)))
    with in_pieces():
        share_topics(campaign=campaign, people_per_topic=7)
    assert AssignedTopic.objects.count() == 14


@pytest.mark.sqlite_only
def test_copies_exports_and_reports_never_have_half_a_change(in_pieces, new_database):
    with new_database(migrated=True):
        add_for_a_model, stale = Changes(3).add_for_a_model(), Campaign.objects.get()
        stopped_after(in_pieces, add_for_a_model, ModelJudgment.objects.exists)
        copy = copy_campaign(campaign=stale, name="copy", changes={})
        assert ModelJudgment.objects.filter(batch__campaign=copy).count() == 18
    for read in (
        lambda c: export(c, "judgments"),
        lambda c: [t.distinct_duels for t in read_topics(c)],
    ):
        with new_database(migrated=True):
            add_file, stale = Changes(3).add(), Campaign.objects.get()
            stopped_after(in_pieces, add_file, Judgment.objects.exists)
            first = read(stale)
            assert stale.judgments.count() == 36
            assert first == read(stale)


def test_a_change_whose_pieces_were_discarded_starts_again(in_pieces):
    def clean_up():
        BacklogPiece.objects.update(created_at=LONG_AGO)
        backlog.discard_abandoned_pieces()

    add_file = Changes(3).add()
    with in_pieces(once(clean_up, BacklogPiece.objects.exists)):
        add_file()
    assert (Judgment.objects.count(), BacklogPiece.objects.count()) == (36, 0)


def test_the_cleanup_spares_pieces_that_are_decided_after_it_has_found_them(in_pieces, monkeypatch):
    stopped_after(in_pieces, Changes(3).add(), BacklogPiece.objects.exists)
    BacklogPiece.objects.update(created_at=LONG_AGO)
    giving_way = turns.giving_way

    def decide_first():
        Campaign.objects.update(backlog=BacklogPiece.objects.get().key)
        return giving_way()

    monkeypatch.setattr(turns, "giving_way", decide_first)
    backlog.discard_abandoned_pieces()
    assert BacklogPiece.objects.exists()


def test_a_campaign_that_the_cleanup_has_begun_to_remove_never_appears(in_pieces):
    def begin_to_discard():
        Campaign.all.update(discard_at=timezone.now() + hidden.TIME_TO_DELETE)

    with in_pieces(once(begin_to_discard)), pytest.raises(InputError, match="took so long"):
        make([2], tests=0)
    assert not Campaign.all.exists()


def test_ending_a_models_session_waits_for_no_backlog(in_pieces):
    add_file, campaign = Changes(3).add(), Campaign.objects.get()
    judge = campaign.model_judges.create(label="model", claimed_until=LONG_AGO)
    left, right = campaign.topics.first().items.all()[:2]
    for one, other, wins in ((left, right, 1), (right, left, 0)):
        judge.replies.create(left=one, right=other, left_wins=wins, kind="answered", max_tokens=1)
    session = judge.sessions.create(opponents=1, quoted_calls=1)
    stopped_after(in_pieces, add_file, Judgment.objects.exists)
    stored = Judgment.objects.count()
    with in_pieces():
        sessions.end_abandoned_sessions()
        sessions.end_session(session=session, state="finished")
    assert (session.state, Judgment.objects.count()) == ("stopped", stored)
    tasks.advance_campaign(campaign.pk)
    assert [rows.objects.count() for rows in (Judgment, ModelJudgment, ModelScore)] == [36, 2, 2]


def test_a_piece_that_always_fails_blocks_neither_lists_nor_deleting(
    in_pieces, admin_client, command
):
    stopped_after(in_pieces, Changes(3).add(), Judgment.objects.exists)
    BacklogPiece.objects.update(calls='[["judging.tasks.renamed", {}]]')
    campaign, api = Campaign.objects.get(), Api.of("admin")
    assert "study" in command("list")
    assert "study" in admin_client.get(reverse("campaigns")).text
    for delete in (
        lambda: command("delete", "study", "--yes"),
        lambda: admin_client.post(reverse("delete", args=[campaign.pk]), {"name": "study"}),
        lambda: api("delete", f"/campaigns/{campaign.pk}?confirm=study"),
    ):
        with undone():
            delete()
            assert (Campaign.all.count(), BacklogPiece.objects.count()) == (0, 0)


def test_the_functions_that_stored_pieces_name_keep_their_names_and_arguments():
    """Add a line for each new function. Change none that a release has had."""
    root, found = Path(judging.__file__).parent, set()
    for path in root.rglob("*.py"):
        module = ".".join(path.relative_to(root).with_suffix("").parts)
        for name in re.findall(r"^@deferrable\ndef (\w+)", path.read_text("utf-8"), re.MULTILINE):
            function = getattr(import_module(f"judging.{module}"), name)
            _, *arguments = inspect.signature(function).parameters
            found.add(f"{module}.{name}({', '.join(arguments)})")
    assert sorted(found) == Path(__file__).with_name("deferrable.txt").read_text().splitlines()
