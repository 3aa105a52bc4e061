"""Reports that a pair is broken: an assessor makes one, and the operator deals with it."""

from enum import StrEnum

from django.utils import timezone

from judging.assessing.assigning import time_limit_from
from judging.assessing.broken_tests import left_out_for
from judging.assessing.ending import close_task
from judging.assessing.replacing import plan_replacing, replace_slot
from judging.assessing.status import RATING_COST, update_status
from judging.counting.reconciling import reconcile_campaign, reconcile_pairs
from judging.db.backlog import Backlog, changing_in_full, deferrable
from judging.db.changes import changing_assessor
from judging.db.locks import lock_open_task
from judging.models import Assessor, Campaign, Problem, Slot, Task, TestPair
from judging.models.problems import ProblemQuerySet
from judging.refusals import NotFoundError, WrongStateError


class Reported(StrEnum):
    """What became of a reported pair. The report itself is stored in every case."""

    #: The pair has left the task, and another has taken its place if there was one.
    REPLACED = "replaced"
    #: The pair stays in the task, because the assessor has reported too many.
    KEPT = "kept"
    #: The task had ended, so the pair and any answer to it stay as they are.
    LATE = "late"


def report_problem(*, assessor: Assessor, token: str, comment: str) -> Reported:
    """Store a report on the slot that `token` names, or raise `Slot.DoesNotExist`.

    The report takes the place of any answer that the slot has. Sending it again changes nothing.
    """
    with changing_assessor(assessor) as task:
        slots = Slot.objects.filter(token=token, task__assessor=assessor)
        if assessor.problems.filter(token=token).exists():
            return _what_became_of(slots.first(), task)
        slot = slots.get()
        if assessor.has_declined:
            return Reported.LATE
        assessor.problems.create(
            task_id=slot.task_id,
            pair_id=slot.pair_id,
            test_pair_id=slot.test_pair_id,
            token=token,
            first_on_left=slot.first_on_left,
            comment=comment or slot.comment,
        )
        assessor.has_reported = True
        assessor.save(update_fields=["has_reported"])
        if task and slot.task_id == task.pk and _take_out(assessor, task, slot):
            return Reported.REPLACED
        if slot.pair_id:
            reconcile_pairs(assessor.campaign, [slot.pair_id])
        return _what_became_of(slot, task)


def find_problem(campaign: Campaign, number: str) -> Problem:
    """Return the campaign's report with this id, as a user has given it."""
    reports = Problem.objects.filter(assessor__campaign=campaign)
    is_number = number.isascii() and number.isdecimal() and len(number) < 19
    if not (is_number and (problem := reports.filter(pk=number).first())):
        raise NotFoundError(f"{campaign.name} has no report {number!r}.")
    return problem


def dismiss_problem(*, problem: Problem) -> None:
    """Close every open report on this report's pair, so that the pair is judged as usual."""
    campaign = problem.assessor.campaign
    with changing_in_full(campaign):
        _on_same_pair(problem).open().update(closed_at=timezone.now())
        reconcile_pairs(campaign, [problem.pair_id] if problem.pair_id else [])


def retire_test_pair(*, problem: Problem) -> None:
    """Stop using the reported test pair, and rate those who answered it again without it."""
    if problem.test_pair_id is None:
        raise WrongStateError("Only a test pair can be retired. Correct or drop a passage instead.")
    campaign = problem.assessor.campaign
    with changing_in_full(campaign):
        _on_same_pair(problem).open().update(closed_at=timezone.now())
        Problem.objects.filter(pk=problem.pk).update(retired=True)
        TestPair.all.filter(pk=problem.test_pair_id).update(dropped=True, shelved=False)
        slots = Slot.objects.filter(test_pair=problem.test_pair_id)
        answered = slots.filter(outcome__isnull=False).values("task__assessor")
        untested = campaign.assessors.filter(status=Assessor.Status.UNTESTED)
        rated = campaign.assessors.filter(pk__in=answered) | untested
        backlog = Backlog(campaign)
        backlog.add_rows(
            _rate_again, list(rated.values_list("pk", flat=True)), lambda pk: RATING_COST
        )
        plan_replacing(backlog, slots)
        backlog.add(reconcile_campaign, 0)
        backlog.begin()


@deferrable
def _rate_again(campaign: Campaign, rows: list[int]) -> None:
    for assessor in campaign.assessors.filter(pk__in=rows):
        task = lock_open_task(assessor)
        update_status(assessor)
        if task and not assessor.may_judge:
            close_task(assessor, task)


def _on_same_pair(problem: Problem) -> ProblemQuerySet:
    return Problem.objects.filter(pair=problem.pair_id, test_pair=problem.test_pair_id)


def _what_became_of(slot: Slot | None, open_task: Task | None) -> Reported:
    if slot is None:
        return Reported.REPLACED
    return Reported.KEPT if open_task and slot.task_id == open_task.pk else Reported.LATE


def _take_out(assessor: Assessor, task: Task, slot: Slot) -> bool:
    """Take the reported slot out of the open task, unless the assessor has reported too many."""
    campaign = assessor.campaign
    task.active_at = timezone.now()
    task.expires_at = time_limit_from(campaign.lease_minutes, task.active_at)
    task.save(update_fields=["active_at", "expires_at"])
    reports = task.problems.count()
    if reports > campaign.task_size + campaign.tests_per_task:
        return False
    if slot.test_pair_id and slot.test_pair_id not in left_out_for(assessor):
        return False
    # A crowd worker is paid by the task, so at least half of the task must remain to be answered.
    may_shorten = assessor.kind != Assessor.Kind.CROWD or reports < task.slots.count()
    return replace_slot(assessor, task, slot, may_shorten=may_shorten)
