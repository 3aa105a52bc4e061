"""Update assignments from what the platform reports, and from the time that has passed."""

from datetime import datetime
from itertools import count

from django.db.models import Q
from django.utils import timezone

from judging.assessing.ending import end_task
from judging.assessing.status import update_status
from judging.crowd.models import Assignment, Payment, Publication, Worker
from judging.crowd.money import to_cents
from judging.crowd.payments.amounts import locked_publication, revalue, revalue_many, revaluing
from judging.crowd.platforms.base import ApiPlatform, PlatformState, SeenSubmission
from judging.db.backlog import finish_backlog
from judging.models import Assessor

Status, Decision = Assignment.Status, Assignment.Decision


def set_status(assignment: Assignment, status: Assignment.Status) -> None:
    """Change the assignment's status. The caller locks first, and revalues afterwards."""
    if (assignment.decision, status) != (Decision.REJECT, Status.REJECTED):
        assignment.decision = Decision.NONE  # it answered a question that no longer stands
    assignment.status, assignment.changed_at = status, timezone.now()
    assignment.problem = ""
    if status == Status.SUBMITTED:
        assignment.submitted_at = assignment.changed_at
    if status != Status.ACTIVE:
        stop_work(assignment)
    # What was due under the old status may not be under the new one.
    assignment.payments.filter(state=Payment.State.UNSENT).delete()
    assignment.payments.filter(kind=Payment.Kind.APPROVAL, state=Payment.State.SENT).delete()


def stop_work(assignment: Assignment) -> None:
    """End the assignment's task, so that its answers count. The caller locks and revalues."""
    assignment.working_until = None
    if assignment.task_id:
        end_task(assessor=assignment.worker.assessor, task_id=assignment.task_id)


def note_approved(platform: ApiPlatform, assignment: Assignment) -> None:
    """Record the payment for an approval, whoever made it. The caller locks and revalues."""
    amount, fee = platform.approval_price()
    done = {"state": Payment.State.DONE, "amount": amount, "fee": fee}
    assignment.payments.update_or_create(kind=Payment.Kind.APPROVAL, defaults=done)
    set_status(assignment, Status.APPROVED)


def record_fee(platform: ApiPlatform) -> None:
    """Make the ledger use the fee that the platform really charges, if the quote had another."""
    publication = platform.publication
    if (fee := platform.task_fee()) == publication.fee:
        return
    with locked_publication(publication):
        publication.remote.setdefault("quoted_fee", to_cents(publication.fee))
        publication.fee = fee
        publication.save(update_fields=["fee", "remote"])
        unsettled = publication.assignments.filter(settled=False).values_list("pk", flat=True)
        revalue_many(publication.campaign, list(unsettled))
    finish_backlog(publication.campaign)  # or places could be bought with money that the fee takes


def record_state(platform: ApiPlatform, reading: PlatformState, begun_at: datetime) -> None:
    """Store what was read from the platform. The reading began at `begun_at`."""
    publication = platform.publication
    record_fee(platform)
    rows = publication.assignments.values_list("worker__platform_id", "platform_id", "status")
    known = set(rows)
    for submission in reading.submissions:
        if (submission.worker_id, submission.submission_id, submission.status) not in known:
            _record(platform, submission, begun_at)
    # This comes last, so that a submission is counted as a cost before its place is dropped.
    with locked_publication(publication):
        publication.places = reading.places
        publication.save(update_fields=["places"])
        timed_out = sum(each.status == Status.TIMED_OUT for each in reading.submissions)
        publication.remember(timed_out=timed_out, fewest_places=reading.fewest_places)


def _record(platform: ApiPlatform, submission: SeenSubmission, begun_at: datetime) -> None:
    publication = platform.publication
    costs_money = submission.status in (Status.SUBMITTED, Status.APPROVED)
    if not (costs_money or publication.assignments.filter(_same(submission)).exists()):
        return  # The crowd worker never opened prefbest's link.
    with locked_publication(publication):
        assignment = publication.assignments.filter(_same(submission)).first()
        if assignment is None:
            worker = find_or_create_worker(publication, submission.worker_id)
            assignment = publication.assignments.create(worker=worker, offer=submission.offer)
        elif assignment.status == Status.APPROVED:
            return
        elif assignment.changed_at > begun_at and not costs_money:
            return  # The crowd worker arrived after the platform was read.
        assignment.platform_id = submission.submission_id
        if submission.status == Status.APPROVED:
            note_approved(platform, assignment)
        else:
            set_status(assignment, submission.status)
        assignment.submitted_at = submission.submitted_at or assignment.submitted_at
        if submission.started_at and submission.submitted_at:
            assignment.seconds = (submission.submitted_at - submission.started_at).total_seconds()
        revalue(assignment)


def _same(submission: SeenSubmission) -> Q:
    # On Mechanical Turk the assignment id in a link cannot be checked, so the HIT is matched.
    place = (
        Q(offer=submission.offer) if submission.offer else Q(platform_id=submission.submission_id)
    )
    return place & Q(worker__platform_id=submission.worker_id)


def time_out(publication: Publication) -> None:
    """Stop reserving the price of a whole task for crowd workers whose time has run out."""
    now = timezone.now()
    gone = Q(working_until__lt=now) & ~Q(status=Status.ACTIVE)
    if not publication.has_api:
        idle = Q(task=None) | Q(task__ended_at__isnull=False)
        gone |= idle & Q(status=Status.ACTIVE, changed_at__lt=now - publication.time_allowed)
    overdue = publication.assignments.filter(gone, settled=False)
    for assignment in overdue:
        with revaluing(assignment):
            if not overdue.filter(pk=assignment.pk).exists():
                continue
            if assignment.status == Status.ACTIVE:
                set_status(assignment, Status.TIMED_OUT)
            else:
                assignment.working_until, assignment.changed_at = None, now


def find_or_create_worker(publication: Publication, platform_id: str) -> Worker:
    """Return the crowd worker with this id. A newcomer gets a pseudonym. The caller locks."""
    campaign = publication.campaign
    identity = {"platform": publication.platform, "platform_id": platform_id}
    if known := campaign.workers.filter(**identity).first():
        return known
    labels = (f"worker-{number}" for number in count(campaign.workers.count() + 1))
    label = next(each for each in labels if not campaign.assessors.filter(label=each).exists())
    assessor = campaign.assessors.create(label=label, kind=Assessor.Kind.CROWD)
    update_status(assessor)
    return campaign.workers.create(assessor=assessor, **identity)
