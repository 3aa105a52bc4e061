"""The per-pair limit holds, and a pair that can get no new judgment does not stop the campaign."""

from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from judging.assessing.assessors import decide, revoke
from judging.assessing.assigning import start_task
from judging.campaigns.changing_settings import set_paused
from judging.counting.budget import counted
from judging.models import Assessor, Judgment
from judging.notices.assessor import reason_for_waiting
from judging.notices.operator import operator_notices
from judging.results.progress import Phase, phase
from judging.results.warnings import result_warnings
from judging.selection.advancing import advance_campaign
from judging.selection.reopening import reopen_finals, wanting_second_opinion
from prefbest.management.advice import reopening_advice
from tests.support.campaigns import (
    crowd_worker,
    do_task,
    export,
    invited,
    judge_by_files,
    make,
    requests,
    true_best,
    work_until_idle,
)

SIZES = [1, 2, 5, 9, 10, 23]


@pytest.mark.split
@pytest.mark.parametrize("people", [1, 2, 3])
def test_any_number_of_invited_assessors_can_finish(people):
    campaign = make(SIZES)
    work_until_idle(*[invited(campaign, f"p{number}") for number in range(people)])
    assert export(campaign, "best") == true_best(SIZES)
    assert len(export(campaign, "judgments")) == Judgment.objects.count()


def test_a_lone_assessors_answer_is_taken_twice_and_reported_once():
    campaign = make([4])
    do_task(invited(campaign, "ann"))
    assert (phase(campaign), campaign.requests.count(), counted(campaign)) == (
        Phase.FINISHED,
        12,
        6,
    )


def test_a_final_at_the_per_pair_limit_hears_each_person_equally():
    campaign = make([2], params={"finals": 4})
    ann, bob = invited(campaign, "ann", "bob")
    do_task(ann)
    do_task(bob, truthful=False)
    assert len(export(campaign, "best")) == 2


def test_a_newcomer_replaces_the_repeats_of_an_open_round():
    campaign = make([6])
    do_task(invited(campaign, "ann"))
    assert len(requests(campaign)) == 10
    invited(campaign, "bob")
    assert len(requests(campaign)) == 20


def test_a_final_waits_for_an_assessor_on_probation_to_prove_their_answers():
    campaign = make([5])
    ann, bob = invited(campaign, "ann", "bob")
    do_task(ann)
    do_task(bob, misses=1)
    assert phase(campaign) == Phase.JUDGING
    assert "Waiting for bob to pass the test pairs: 10 answers" in operator_notices(campaign)[0]
    do_task(bob)
    assert (phase(campaign), counted(campaign)) == (Phase.FINISHED, 20)


@pytest.mark.parametrize("cap", [10, 1])
def test_a_final_that_closed_on_one_opinion_can_be_reopened_for_a_second(cap):
    campaign = make([6], max_per_pair=cap)
    ann, bob = invited(campaign, "ann", "bob")
    work_until_idle(ann)
    do_task(bob)
    decide(assessor=bob, decision=Assessor.Decision.EXCLUDE)
    advance_campaign(campaign)
    assert "In 1 topic some pairs of the final (the last round" in result_warnings(campaign)[0]
    assert "`prefbest reopen study --second-opinion`" in reopening_advice(campaign)[0]
    assert not wanting_second_opinion(campaign)
    decide(assessor=bob, decision=Assessor.Decision.REINSTATE)
    assert wanting_second_opinion(campaign).count() == (15 if cap > 1 else 0)
    if cap > 1:
        reopen_finals(campaign=campaign, topics=campaign.topics.all())
        assert counted(campaign) == 25
        do_task(bob)
        assert (phase(campaign), counted(campaign), result_warnings(campaign)) == (
            Phase.FINISHED,
            30,
            [],
        )


def test_pairs_stay_open_while_more_crowd_workers_may_come():
    campaign = make([4])
    crowd_worker(campaign, "w")
    do_task(invited(campaign, "ann"))
    assert len(requests(campaign)) == 6


@pytest.mark.parametrize("cap", [1, 2])
def test_max_per_pair_is_never_passed(cap):
    campaign = make(SIZES, max_per_pair=cap)
    assert max(Counter(requests(campaign)).values()) == cap
    judge_by_files(campaign)
    assert max(Counter(Judgment.objects.values_list("pair", flat=True)).values()) == cap
    assert export(campaign, "best") == true_best(SIZES)


def test_both_pages_say_when_one_person_waits_for_another():
    campaign = make([4])
    ann, bob = invited(campaign, "ann", "bob")
    do_task(ann)
    assert reason_for_waiting(ann).code == "others"
    assert "Nothing is left for ann" in operator_notices(campaign)[0]
    assert "wait for bob" in operator_notices(campaign)[0]
    start_task(assessor=bob)
    assert reason_for_waiting(ann).code == "reserved"
    assert "in the tasks of bob" in operator_notices(campaign)[0]
    revoke(assessor=bob)
    assert reason_for_waiting(ann).code == "preparing"
    advance_campaign(campaign)
    assert (reason_for_waiting(ann).code, operator_notices(campaign)) == ("finished", [])


def test_both_pages_explain_other_stalls():
    campaign = make([20], tests=0)
    assert "Invite someone" in operator_notices(campaign)[0]
    assert "no test pairs" in operator_notices(campaign)[1]
    ann = invited(campaign, "ann")
    campaign.topics.update(due_at=timezone.now() - timedelta(minutes=1))
    assert reason_for_waiting(ann).code == "stuck"
    assert "no background worker seems to be running" in operator_notices(campaign)[0]
    set_paused(campaign=ann.campaign, paused=True)
    assert reason_for_waiting(ann).code == "paused"
    assert "Resume it" in operator_notices(ann.campaign)[0]
    decide(assessor=ann, decision=Assessor.Decision.EXCLUDE)
    assert reason_for_waiting(ann).code == "excluded"
