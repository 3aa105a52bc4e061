"""Whose answers count, and what happens when they stop counting."""

import pytest

from judging.assessing.assessors import decide, reinstate, revoke
from judging.assessing.assigning import start_task
from judging.counting.budget import counted
from judging.models import Assessor, Judgment
from judging.results.best import topics_using_excluded_answers
from judging.results.progress import Phase, phase
from judging.selection.after_exclusion import Scope, reopen_topics
from tests.support.campaigns import (
    answer,
    checks,
    crowd_worker,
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

EXCLUDE, REINSTATE = Assessor.Decision.EXCLUDE, Assessor.Decision.REINSTATE


@pytest.mark.parametrize(
    ("misses", "statuses", "count"),
    [
        ([0], ["good"], 10),
        ([1, 0], ["flagged", "good"], 20),
        ([0, 2], ["good", "flagged"], 10),
        ([1, 1, 0], ["flagged", "flagged", "good"], 30),
        ([1, 1, 1], ["flagged", "flagged", "flagged"], 0),
        ([3, 3, 0], ["flagged", "flagged", "excluded"], 0),
        ([0, 0, 2, 1, 1, 3], ["good", "good", "good", "good", "flagged", "excluded"], 0),
    ],
)
@pytest.mark.parametrize("arrive", [invited, crowd_worker])
def test_exclusion_takes_nine_test_pairs_and_a_clear_failure(arrive, misses, statuses, count):
    campaign = make([30])
    ann = arrive(campaign, "ann")
    assert [do_task(ann, each) and ann.status for each in misses] == statuses
    assert counted(campaign) == count
    assert len(requests(campaign)) == 105 - count
    assert Judgment.objects.count() == 10 * len(misses)
    assert (start_task(assessor=ann) is None) == (statuses[-1] == "excluded")


def test_yans_rule_excludes_a_crowd_worker_at_once_and_others_at_the_ninth_test_pair():
    campaign = make([30], exclusion_rule="yan")
    worker, ann = crowd_worker(campaign, "w"), invited(campaign, "ann")
    do_task(worker, misses=1)
    assert (worker.status, start_task(assessor=worker)) == ("excluded", None)
    assert [do_task(ann, 1) and ann.status for _ in range(3)] == ["flagged"] * 2 + ["excluded"]
    assert counted(campaign) == 0


def test_a_crowd_worker_on_probation_who_never_returns_holds_none_of_the_budget():
    campaign = make([30], budget=20)
    do_task(crowd_worker(campaign, "gone"), misses=1)
    work_until_idle(crowd_worker(campaign, "careful"))
    assert counted(campaign) == 20


def test_someone_who_left_before_any_test_pair_counts_only_after_passing_one():
    campaign = make([30])
    ann = invited(campaign, "ann")
    task = start_task(assessor=ann)
    answer(ann, targets(task)[0])
    expire(task)
    assert (counted(campaign), len(requests(campaign))) == (0, 105)
    do_task(ann)
    assert counted(campaign) == 11


def test_the_pairs_of_an_assessor_on_probation_are_offered_to_others_last():
    campaign = make([10])
    ann, bob = invited(campaign, "ann", "bob")
    doubtful = {slot.pair_id for slot in targets(do_task(ann, misses=1))}
    shared = [len(doubtful & {slot.pair_id for slot in targets(do_task(bob))}) for _ in range(3)]
    assert shared == [0, 0, 5]


def test_a_lone_assessor_on_probation_with_nothing_left_gets_test_pairs_and_finishes():
    campaign = make([4])
    ann = invited(campaign, "ann")
    do_task(ann, misses=1)
    task = do_task(ann)
    assert (len(targets(task)), len(checks(task))) == (0, 3)
    assert export(campaign, "best") == true_best([4])


@pytest.mark.parametrize("misses_before", [[], [0], [3, 3, 3]])
def test_test_pairs_still_rate_someone_who_was_excluded_and_reinstated(misses_before):
    campaign = make([30])
    ann = invited(campaign, "ann")
    for misses in misses_before:
        do_task(ann, misses)
    decide(assessor=ann, decision=EXCLUDE)
    decide(assessor=ann, decision=REINSTATE)
    assert counted(campaign) == 10 * len(misses_before)
    do_task(ann, misses=3)
    assert (ann.status, counted(campaign)) == ("flagged", 10 * len(misses_before))
    do_task(ann, misses=3)
    do_task(ann, misses=3)
    assert (ann.status, counted(campaign)) == ("excluded", 0)


def test_trusting_someone_excuses_their_misses_so_far():
    campaign = make([30])
    ann = invited(campaign, "ann")
    do_task(ann, misses=3)
    decide(assessor=ann, decision=REINSTATE)
    do_task(ann)
    assert (ann.status, counted(campaign)) == ("good", 20)


def test_the_operator_can_ignore_someones_test_pairs_until_they_lift_that():
    campaign = make([30])
    ann = invited(campaign, "ann")
    for _ in range(3):
        do_task(ann, misses=3)
    decide(assessor=ann, decision=Assessor.Decision.IGNORE_TESTS)
    do_task(ann, misses=3)
    assert (ann.status, counted(campaign)) == ("good", 40)
    decide(assessor=ann, decision=Assessor.Decision.NONE)
    assert (ann.status, counted(campaign)) == ("excluded", 0)


def test_exclusion_ends_the_open_task_and_asks_again():
    campaign = make([30])
    ann = invited(campaign, "ann")
    before = requests(campaign)
    do_task(ann)
    answer(ann, targets(start_task(assessor=ann))[0])
    decide(assessor=ann, decision=EXCLUDE)
    assert (requests(campaign), ann.open_task(), Judgment.objects.count()) == (before, None, 11)


def test_revoking_a_link_keeps_the_answers():
    campaign = make([30])
    ann = invited(campaign, "ann")
    do_task(ann)
    answer(ann, targets(start_task(assessor=ann))[0])
    revoke(assessor=ann)
    assert (counted(campaign), len(requests(campaign))) == (11, 94)


def test_after_a_reinstatement_the_surplus_stays_uncounted():
    campaign = make([4], params={"finals": 1})
    ann, bob = invited(campaign, "ann", "bob")
    do_task(ann, misses=3)
    decide(assessor=ann, decision=EXCLUDE)
    do_task(bob)
    decide(assessor=ann, decision=REINSTATE)
    assert (counted(campaign), Judgment.objects.count()) == (6, 12)


def test_a_finished_topic_keeps_its_result_after_an_exclusion_until_it_is_reopened():
    campaign = make([4])
    ann = invited(campaign, "ann")
    do_task(ann, truthful=False)
    decide(assessor=ann, decision=EXCLUDE)
    topic = campaign.topics.get()
    assert export(campaign, "best") == ["t0 Q0 t0d003 1"]
    assert (export(campaign, "judgments"), requests(campaign)) == ([], [])
    assert topics_using_excluded_answers(campaign) == {topic.pk}

    reopen_topics(campaign=campaign, scope=Scope.ALL)
    assert (phase(campaign), export(campaign, "best")) == (Phase.JUDGING, [])
    work_until_idle(invited(campaign, "bob"))
    assert (export(campaign, "best"), topics_using_excluded_answers(campaign)) == (
        true_best([4]),
        set(),
    )
    assert reopen_topics(campaign=campaign, scope=Scope.ALL) == []


def test_after_a_reinstatement_no_topic_uses_excluded_answers():
    campaign = make([4])
    ann = invited(campaign, "ann")
    do_task(ann)
    decide(assessor=ann, decision=EXCLUDE)
    decide(assessor=ann, decision=REINSTATE)
    assert (topics_using_excluded_answers(campaign), counted(campaign)) == (set(), 6)


def test_reopening_pays_only_for_the_withdrawn_pairs_if_the_outcome_holds():
    campaign = make([30])
    ann = invited(campaign, "ann")
    do_task(ann)
    revoke(assessor=ann)
    judge_by_files(campaign)
    paid = Judgment.objects.count()
    decide(assessor=ann, decision=EXCLUDE)
    reopen_topics(campaign=campaign, scope=Scope.ALL)
    judge_by_files(campaign)
    assert (Judgment.objects.count(), counted(campaign)) == (paid + 10, paid)
    assert export(campaign, "best") == true_best([30])


def test_reinstating_twice_does_not_trust_someone_on_probation():
    campaign = make([30])
    ann = invited(campaign, "ann")
    do_task(ann, misses=3)
    decide(assessor=ann, decision=EXCLUDE)
    reinstate(assessor=ann)
    reinstate(assessor=ann)
    assert (ann.status, counted(campaign)) == (Assessor.Status.ON_PROBATION, 0)
