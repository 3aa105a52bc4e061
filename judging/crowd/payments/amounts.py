"""Work out what an assignment has earned, what it can still cost, and how to pay it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from enum import Enum, auto

from django.utils import timezone

from judging.crowd.models import Assignment, Payment, Publication
from judging.crowd.money import ZERO, rounded_up
from judging.db.backlog import Backlog, deferrable
from judging.db.changes import record_change
from judging.db.locks import locked
from judging.models import Campaign, Slot

#: How long a bonus waits after a crowd worker leaves. They may still finish and submit in this
#: time, and an earlier bonus would then pay them twice.
GRACE = timedelta(days=1)
REVALUING_COST = 10

Status, Question, Decision = Assignment.Status, Assignment.Question, Assignment.Decision


class Step(Enum):
    """What prefbest can ask a platform to do about an assignment."""

    APPROVE = auto()
    REJECT = auto()
    BONUS = auto()


@contextmanager
def locked_publication(publication: Publication) -> Iterator[None]:
    """Lock the campaign, whose lock guards all its money, and reload the publication."""
    campaign = publication.campaign
    with locked(campaign):
        publication.refresh_from_db()
        publication.campaign = campaign
        yield


@contextmanager
def locked_assignment(assignment: Assignment) -> Iterator[None]:
    """Lock the campaign and reload the assignment, but not its publication."""
    publication = assignment.publication
    with locked(publication.campaign):
        assignment.refresh_from_db()
        assignment.publication = publication
        yield


@contextmanager
def revaluing(assignment: Assignment) -> Iterator[None]:
    """Lock and reload the assignment, and revalue and save it when the block ends."""
    with locked_assignment(assignment):
        yield
        revalue(assignment)


def revalue(assignment: Assignment) -> None:
    """Derive the assignment's amounts from what is stored, and save it. The caller locks."""
    publication, before = assignment.publication, _reported_amounts(assignment)
    if assignment.task_id:
        slots = Slot.objects.filter(task=assignment.task_id)
        answers = list(slots.values_list("outcome", flat=True))
        assignment.pairs, assignment.answered = len(answers), len(answers) - answers.count(None)
        earned = rounded_up(publication.reward * assignment.answered / assignment.pairs)
        assignment.accepted = ZERO if assignment.working_until else earned

    payments = list(assignment.payments.all())
    done = [payment for payment in payments if payment.state == Payment.State.DONE]
    assignment.paid = sum((payment.amount for payment in done), ZERO)
    assignment.fees = sum((payment.fee for payment in done), ZERO)
    closed = assignment.status == Status.APPROVED or assignment.decision == Decision.WAIVE
    assignment.owed = ZERO if closed else assignment.unpaid

    bonus = next((payment for payment in payments if payment.kind == Payment.Kind.BONUS), None)
    under_way = bonus is not None and bonus not in done
    assignment.reserved = bonus.amount + bonus.fee if bonus and under_way else ZERO
    if _may_cost_a_whole_task(assignment):
        assignment.reserved += publication.task_cost
    elif assignment.owed and not bonus:
        assignment.reserved = assignment.owed + publication.most_fee_on(assignment.owed)

    assignment.question = _question(assignment, bonus)
    assignment.settled = not (assignment.reserved or assignment.status == Status.ACTIVE)
    assignment.save()
    if _reported_amounts(assignment) != before:
        record_change(publication.campaign)


def revalue_many(campaign: Campaign, assignment_ids: list[int]) -> None:
    """Revalue these assignments, under the lock. If they are many, they go into the backlog."""
    backlog = Backlog(campaign)
    backlog.add_rows(_revalue_rows, assignment_ids, lambda pk: REVALUING_COST)
    backlog.begin()
    record_change(campaign)


@deferrable
def _revalue_rows(campaign: Campaign, rows: list[int]) -> None:
    for assignment in Assignment.objects.filter(pk__in=rows).select_related("publication"):
        assignment.publication.campaign = campaign
        revalue(assignment)


def _reported_amounts(assignment: Assignment) -> tuple[Decimal, ...]:
    return assignment.accepted, assignment.paid, assignment.fees, assignment.reserved


def _may_cost_a_whole_task(assignment: Assignment) -> bool:
    if assignment.working_until or assignment.status == Status.SUBMITTED:
        return True
    if assignment.status == Status.UNKNOWN:
        return not assignment.decision
    # An active place with no task is counted among the places on offer instead.
    return assignment.status == Status.ACTIVE and assignment.task_id is not None


def _question(assignment: Assignment, bonus: Payment | None) -> Assignment.Question:
    if bonus and bonus.state == Payment.State.DOUBTFUL:
        return Question.DOUBTFUL
    if _may_be_paid_off_the_record(assignment, bonus):
        return Question.MAYBE_PAID
    if assignment.decision or assignment.working_until:
        return Question.NONE
    if assignment.status == Status.SUBMITTED:
        if bonus:
            return Question.PAID_ALREADY
        return Question.NONE if assignment.complete else Question.UNFINISHED
    if assignment.status == Status.REJECTED and assignment.owed and not bonus:
        return Question.REJECTED
    return Question.UNKNOWN if assignment.status == Status.UNKNOWN else Question.NONE


def _may_be_paid_off_the_record(assignment: Assignment, bonus: Payment | None) -> bool:
    if not assignment.publication.incomplete or assignment.working_until:
        return False
    if bonus and bonus.state != Payment.State.UNSENT:
        return False
    if assignment.status == Status.SUBMITTED:
        return not assignment.decision
    # A rejection leads to a bonus, which the operator must confirm separately.
    undecided = assignment.decision in (Decision.NONE, Decision.REJECT)
    return undecided and assignment.owed > 0 and assignment.status != Status.ACTIVE


def next_step(assignment: Assignment) -> Step | None:
    """Return the step that is due for the assignment and needs no decision, if there is one."""
    if assignment.publication.held_since:
        return None
    if assignment.question or assignment.working_until or assignment.status == Status.ACTIVE:
        return None
    if assignment.status == Status.SUBMITTED:
        return Step.REJECT if assignment.decision == Decision.REJECT else Step.APPROVE
    gave_up = assignment.status == Status.RETURNED and assignment.handed_in_at
    waited = timezone.now() >= assignment.changed_at + GRACE
    final = assignment.decision or waited or (gave_up and not assignment.complete)
    return Step.BONUS if assignment.owed and final else None
