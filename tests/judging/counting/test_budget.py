"""The budget of judgments is never passed."""

import pytest

from evaluation import InputError
from judging.assessing.assessors import decide
from judging.assessing.assigning import start_task
from judging.assessing.ending import end_task
from judging.assessing.problems import report_problem
from judging.campaigns.changing_settings import change_settings
from judging.counting.budget import counted
from judging.models import Assessor, Judgment
from judging.notices.assessor import reason_for_waiting
from judging.notices.operator import operator_notices
from judging.results.best import topic_results
from judging.results.progress import Phase, phase
from judging.results.warnings import result_warnings
from judging.selection.advancing import advance_campaign
from tests.support.campaigns import (
    add,
    answer,
    do_task,
    expire,
    export,
    invited,
    judge_by_files,
    make,
    requests,
    targets,
    true_best,
    work_until_idle,
)
from tests.support.collection import truthful_answers


def test_reserved_pairs_count_against_the_budget():
    campaign = make([20], budget=14)
    ann, bob, cy = invited(campaign, "ann", "bob", "cy")
    start_task(assessor=ann)
    assert len(requests(campaign)) == 4
    assert len(targets(start_task(assessor=bob))) == 4
    assert (start_task(assessor=cy), requests(campaign)) == (None, [])


def test_added_lines_beyond_the_budget_wait_for_it_to_rise():
    wanted = requests(make([20], name="uncapped"))
    campaign = make([20], budget=14)
    added = add(campaign, truthful_answers(wanted))
    assert (added.counted, added.uncounted, phase(campaign)) == (14, 56, Phase.OUT_OF_BUDGET)
    change_settings(campaign=campaign, changes={"budget": 100})
    assert counted(campaign) == 70


def test_a_low_budget_finishes_the_started_topics_first():
    campaign = make([20] * 6, budget=350)
    judge_by_files(campaign)
    assert (counted(campaign), phase(campaign)) == (350, Phase.OUT_OF_BUDGET)
    assert [result.unfinished for result in topic_results(campaign)] == [False, False, True]
    assert export(campaign, "best")[:2] == true_best([20] * 2)
    assert "No result yet for 3 topics" in result_warnings(campaign)[0]
    assert "best passage so far is given: t2" in result_warnings(campaign)[1]
    assert "Raise it" in operator_notices(campaign)[0]

    change_settings(campaign=campaign, changes={"budget": None})
    advance_campaign(campaign)
    judge_by_files(campaign)
    assert export(campaign, "best") == true_best([20] * 6)


def test_the_best_survivor_uses_the_half_finished_round():
    campaign = make([4], budget=1)
    [line] = requests(campaign)
    winner = max(line.split()[1:])
    add(campaign, f"{line} {winner}")
    assert export(campaign, "best") == [f"t0 Q0 {winner} 1"]


def test_a_budget_that_just_suffices_finishes_everything():
    uncapped = make([12, 20, 1, 7], name="uncapped")
    judge_by_files(uncapped)
    campaign = make([12, 20, 1, 7], budget=counted(uncapped))
    judge_by_files(campaign)
    assert phase(campaign) == Phase.FINISHED


def test_an_exclusion_gives_judgments_back_and_a_reinstatement_cannot_overspend():
    campaign = make([3, 20], budget=20, params={"finals": 1})
    ann, bob = invited(campaign, "ann", "bob")
    work_until_idle(ann)
    decide(assessor=ann, decision=Assessor.Decision.EXCLUDE)
    work_until_idle(bob)
    assert bob.judgments.count() == 20
    decide(assessor=ann, decision=Assessor.Decision.REINSTATE)
    assert counted(campaign) == 20


def test_the_waiting_answers_of_an_assessor_on_probation_keep_their_share():
    campaign = make([20], budget=10)
    ann = invited(campaign, "ann")
    do_task(ann, misses=1)
    work_until_idle(ann)
    assert counted(campaign) == Judgment.objects.count() == 10


def test_others_cannot_spend_that_share_until_that_assessor_is_excluded():
    campaign = make([20], budget=10)
    ann, bob = invited(campaign, "ann", "bob")
    do_task(ann, misses=1)
    assert (start_task(assessor=bob), requests(campaign)) == (None, [])
    assert reason_for_waiting(bob).code == "held"
    assert "hold the rest of the budget" in operator_notices(campaign)[0]
    decide(assessor=ann, decision=Assessor.Decision.EXCLUDE)
    assert len(targets(start_task(assessor=bob))) == 10


def test_the_budget_cannot_drop_below_the_reserved_pairs():
    campaign = make([20])
    start_task(assessor=invited(campaign, "ann"))
    with pytest.raises(InputError, match="below the 10 judgments"):
        change_settings(campaign=campaign, changes={"budget": 9})


@pytest.mark.parametrize("freed_by", ["submitting", "reporting"])
def test_a_late_answer_counts_once_an_open_task_frees_the_last_of_the_budget(freed_by):
    campaign = make([2, 2], tests=0, task_size=1, budget=2, params={"finals": 1})
    ann, bob = invited(campaign, "ann", "bob")
    bobs, expired = start_task(assessor=bob), start_task(assessor=ann)
    expire(bobs)
    expire(expired)
    task = start_task(assessor=ann)
    change_settings(campaign=campaign, changes={"budget": 1})
    answer(ann, expired.slots.get())
    assert (Judgment.objects.count(), counted(campaign)) == (1, 0)
    if freed_by == "submitting":
        end_task(assessor=ann, task_id=task.pk)
    else:
        report_problem(assessor=ann, token=task.slots.get().token, comment="It is garbled.")
    assert counted(campaign) == 1
