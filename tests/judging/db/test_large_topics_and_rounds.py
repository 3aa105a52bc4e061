"""One large topic, or one round of many topics, is changed in short transactions too."""

from collections import Counter
from contextlib import nullcontext
from datetime import timedelta
from itertools import pairwise

import pytest
from django.db import connection
from django.utils import timezone

from bandits import create_selector
from bandits.selectors import clarke
from evaluation import InputError, read_preferences
from judging.assessing.assessors import decide
from judging.assessing.assigning import start_task
from judging.assessing.ending import end_overdue_tasks
from judging.campaigns.edits import storing as edits
from judging.campaigns.edits.reading import EditDraft
from judging.counting import budget
from judging.counting.reconciling import mark_topics_changed
from judging.db import backlog, locks
from judging.model_judges import scores
from judging.model_judges.adding import add_preferences
from judging.models import (
    Assessor,
    Campaign,
    Change,
    ModelScore,
    Request,
    ShelvedRequest,
    Task,
    Topic,
)
from judging.selection.advancing import advance_campaign
from judging.selection.after_exclusion import Scope, reopen_topics
from tests.support.campaigns import add, invited, judge_by_files, make, requests
from tests.support.collection import source, truthful_answers
from tests.support.edits import draft_of, edit
from tests.support.large_changes import ROWS, stopped_after
from tests.support.routes import undone

NEW_PASSAGES = "".join(f"n{number}\tnew {number}\n" for number in range(16))
NEW_POOL = "".join(f"t1 n{number}\n" for number in range(16))


def state():
    pair = ("pair__first__text", "pair__second__text")
    asked = (*pair, "stage", "duel", "priority", "state", "closed", "judgment__counted")
    topic = ("dropped", "state", "stopped", "selector_state", "standings", "unasked_high")
    campaign = Campaign.objects.get()
    return (
        (campaign.budget, campaign.backlog, budget.counted(campaign)),
        list(Topic.all.values_list(*topic)),
        [Counter(table.objects.values_list(*asked)) for table in (Request, ShelvedRequest)],
        Counter(campaign.judgments.values_list(*pair, "counted")),
        list(Change.objects.values_list("kind", "query_id", "doc_id", "new_text")),
    )


def assert_short_and_as_at_once(in_pieces, change, most=5 * ROWS):
    with undone():
        change(Campaign.objects.get())
        at_once = state()
    totals = [connection.connection.total_changes]
    with in_pieces(lambda: totals.append(connection.connection.total_changes)):
        change(Campaign.objects.get())
    assert state() == at_once
    assert max(after - before for before, after in pairwise(totals)) <= most
    assert totals[-1] - totals[0] > 2 * most


def editing(discard=False, **changes):
    return lambda campaign: edits.edit_campaign(
        campaign=campaign, draft=draft_of(campaign, **changes), discard_answers=discard
    )


@pytest.mark.sqlite_only
def test_one_large_topic_is_dropped_restored_and_judged_again_in_pieces(in_pieces):
    campaign = make([16, 2], tests=0, budget=900)
    add(campaign, truthful_answers(requests(campaign)))
    assert_short_and_as_at_once(in_pieces, editing(drop_topics=["t0"]))
    assert_short_and_as_at_once(in_pieces, editing(restore=["t0"]))
    again = editing(topics="t0\tanother question\n", discard=True)
    assert_short_and_as_at_once(in_pieces, lambda c: (again(c), advance_campaign(c)), 6 * ROWS)


@pytest.mark.sqlite_only
def test_the_duels_of_a_large_topic_are_numbered_again_in_pieces(in_pieces):
    campaign = make([16], tests=0, selector="rucb", budget=2000)
    add(campaign, truthful_answers(requests(campaign)))
    assert_short_and_as_at_once(in_pieces, editing(drop=["t0d003"], passages="n\tn", pool="t0 n"))


def test_a_kill_leaves_no_topic_out_of_a_reopening(in_pieces):
    add(campaign := make([3] * 3, tests=0), truthful_answers(set(requests(campaign))), label="ann")
    judge_by_files(campaign)
    decide(assessor=campaign.assessors.get(), decision=Assessor.Decision.EXCLUDE)
    running = Topic.objects.filter(state=Topic.State.RUNNING)
    stopped_after(
        in_pieces, lambda: reopen_topics(campaign=campaign, scope=Scope.ALL), running.exists
    )
    assert running.count() == 1
    backlog.finish_backlog(Campaign.objects.get())
    assert running.count() == 3


@pytest.fixture
def before_a_round(db, monkeypatch):
    """Gives a campaign of many topics whose first round of `adaptive` has not been stored."""
    with monkeypatch.context() as patch:
        patch.setattr("tests.support.campaigns.advance_campaign", id)
        return make([3] * 70, tests=0, selector="adaptive", budget=500)


@pytest.mark.sqlite_only
def test_a_round_of_many_topics_is_stored_in_pieces(in_pieces, before_a_round):
    assert_short_and_as_at_once(in_pieces, advance_campaign)


def test_a_killed_round_is_finished_and_hears_what_came_meanwhile(in_pieces, before_a_round):
    campaign, last = before_a_round, before_a_round.topics.last()
    with undone():
        advance_campaign(campaign)
        at_once = state()
    decided = Campaign.objects.exclude(backlog="").exists
    stopped_after(in_pieces, lambda: advance_campaign(campaign), decided)
    with locks.locked(campaign):
        mark_topics_changed(campaign, [last.pk])
    backlog.finish_backlog(campaign)
    assert state() == at_once
    assert list(campaign.topics_to_advance()) == [last]


@pytest.mark.parametrize(("overtaken", "locked_fits"), [(False, [False]), (True, [False, True])])
def test_a_large_topic_is_scored_without_the_lock(in_pieces, monkeypatch, overtaken, locked_fits):
    campaign, fit, fits = make([8], tests=0), scores.fitted_scores, []

    def noting(shares):
        fits.append(locks.is_locked(campaign))
        if overtaken:  # as when a model's session ends just now
            Campaign.objects.update(material_revision=99)
        return fit(shares)

    monkeypatch.setattr(scores, "fitted_scores", noting)
    lines = read_preferences(source(truthful_answers(requests(campaign))))
    with in_pieces():
        add_preferences(campaign=campaign, label="model", name="file", preferences=lines)
    assert fits == locked_fits
    assert ModelScore.objects.order_by("-value")[0].item.index == 0


def test_an_edit_never_raises_the_budget_that_it_was_given(in_pieces, monkeypatch):
    campaign = make([4], tests=0, budget=100, task_size=6)
    ann, bob = invited(campaign, "ann", "bob")
    start_task(assessor=ann)
    edit(campaign, topics="t1\tnew\n", passages="a\ta\nb\tb\nc\tc\n", pool="t1 a\nt1 b\nt1 c\n")
    edit_in_pieces = edits.edit_in_pieces

    def after_the_task_has_expired(*arguments):
        Task.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
        end_overdue_tasks(campaign=ann.campaign)
        Request.objects.filter(topic__query_id="t1").update(priority=0)
        assert start_task(assessor=bob).slots.filter(pair__topic__query_id="t1").count() > 2
        edit_in_pieces(*arguments)

    monkeypatch.setattr(edits, "edit_in_pieces", after_the_task_has_expired)
    with in_pieces(), pytest.raises(InputError, match="budget cannot be below"):
        edits.edit_campaign(campaign=campaign, draft=EditDraft(drop_topics=["t0"], budget=2))
    assert (Campaign.objects.get().budget, Topic.objects.count()) == (100, 2)


@pytest.mark.parametrize("is_large", [False, True])
def test_a_restored_topic_gets_back_the_test_pairs_that_left_only_with_it(in_pieces, is_large):
    campaign = make([3, 3], tests=3)
    question, shared = campaign.topics.first().text, campaign.topics.last().items.first()
    back = campaign.test_pairs.create(question=question, better="good", worse="bad")
    campaign.test_pairs.create(question=question, better="retired", worse="bad", dropped=True)
    campaign.test_pairs.create(question=question, better=shared.text, worse="bad")
    own = campaign.test_pairs.filter(question=question)
    edit(campaign, drop_topics=["t0"])
    edit(campaign, passages=f"{shared.doc_ids[0]}\tanother text\n", discard=True)
    assert not own.exists()
    with in_pieces() if is_large else nullcontext():
        edit(campaign, restore=["t0"])
    assert list(own.all()) == [back]


@pytest.mark.parametrize(
    "change",
    [
        editing(topics="t0\tanother question\n", discard=True),
        editing(topics="t1\tnew\n", passages=NEW_PASSAGES, pool=NEW_POOL),
    ],
)
def test_the_first_round_of_a_large_topic_is_drawn_without_the_lock(in_pieces, monkeypatch, change):
    campaign, draws = make([16], tests=0), []
    draw, edit_in_pieces = clarke.random_pairing, edits.edit_in_pieces

    def noting(items, *others):
        draws.append((len(items), locks.is_locked(campaign)))
        return draw(items, *others)

    def as_if_in_another_process(*arguments):
        create_selector("clarke", 11, seed=0).ask()  # so the trial's draw is forgotten
        monkeypatch.setattr(clarke, "random_pairing", noting)
        edit_in_pieces(*arguments)

    monkeypatch.setattr(edits, "edit_in_pieces", as_if_in_another_process)
    with in_pieces():
        change(campaign)
    assert draws == [(16, False)]


def test_a_pool_is_numbered_again_in_its_order_and_no_other_pool_is(db):
    campaign = make([9, 3], tests=0)
    edit(campaign, drop=["t0d001", "t0d002", "t0d005", "t0d008"])
    pools = [list(topic.items.values_list("index", "doc_ids")) for topic in campaign.topics.all()]
    assert pools[0] == [(index, [f"t0d00{old}"]) for index, old in enumerate([0, 3, 4, 6, 7])]
    assert pools[1] == [(index, [f"t1d00{index}"]) for index in range(3)]
