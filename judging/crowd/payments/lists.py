"""Make the CSV files that the operator takes to the platform: whom to pay, block or look up.

These files are the only way in which crowd workers' platform ids leave the database.
"""

import csv
import io
from collections.abc import Iterable, Sequence

from django.db.models import Q, QuerySet
from django.utils import timezone

from evaluation.output.escaping import as_text_cell
from judging.crowd.models import Assignment, LedgerEvent, Payment, Publication
from judging.crowd.notices import ON_HOLD
from judging.crowd.payments.amounts import (
    REVALUING_COST,
    Step,
    locked_publication,
    next_step,
    revalue,
    revalue_many,
)
from judging.crowd.payments.history import PayList, closed_debts, listed_payments, pay_lists
from judging.crowd.platforms.link import Link
from judging.db import turns
from judging.db.backlog import Backlog, changing_in_full, deferrable
from judging.models import Assessor, Campaign
from judging.refusals import NotFoundError, WrongStateError


def unlisted(publication: Publication) -> list[Assignment]:
    """Return the assignments that the operator must pay by hand, and that are on no list yet."""
    return list(filter(next_step, _without_payment(publication)))


def _without_payment(publication: Publication) -> QuerySet[Assignment]:
    waiting = publication.assignments.filter(settled=False, payments=None)
    return waiting.none() if publication.has_api else waiting


def make_pay_list(*, publication: Publication) -> int:
    """Put all pay that is due on a new list, and return its number. No pay is on two lists."""
    with changing_in_full(publication.campaign), locked_publication(publication):
        if publication.held_since:
            raise WrongStateError(ON_HOLD)
        waiting = _without_payment(publication)
        ids = list(waiting.values_list("pk", flat=True))
        portions = (waiting.filter(pk__in=some) for some in turns.in_portions(ids))
        if not any(next_step(assignment) for some in portions for assignment in some):
            raise WrongStateError("All pay that is due is on a list already.")
        number: int = publication.remote.get("lists", 0) + 1
        publication.remember(lists=number)
        backlog, listing = Backlog(publication.campaign), {"publication_id": publication.pk}
        backlog.add_rows(_list_payments, ids, lambda pk: REVALUING_COST, number=number, **listing)
        backlog.begin()
    return number


@deferrable
def _list_payments(campaign: Campaign, rows: list[int], publication_id: int, number: int) -> None:
    """Put the pay of these assignments on the list, where it is due."""
    publication = campaign.publications.get(pk=publication_id)
    due = list(filter(next_step, _without_payment(publication).filter(pk__in=rows)))
    kinds, link = Payment.Kind, Link(publication)
    Payment.objects.bulk_create(
        Payment(
            assignment=assignment,
            kind=kinds.APPROVAL if next_step(assignment) == Step.APPROVE else kinds.BONUS,
            state=Payment.State.SENT,
            amount=assignment.owed,
            fee=link.fee_on(assignment.owed),
            pay_list=number,
            sent_at=timezone.now(),
        )
        for assignment in due
    )
    for assignment in due:
        revalue(assignment)


def list_to_mark(publication: Publication, number: int) -> PayList:
    """Return the pay list, or refuse if it does not exist or may not be marked now."""
    if publication.held_since:
        raise WrongStateError(ON_HOLD)
    if publication.erased_at:
        raise WrongStateError(
            "The platform ids have been erased, so pay lists can no longer change."
        )
    for listed in pay_lists(publication):
        if listed.number == number:
            return listed
    raise NotFoundError(f"There is no pay list {number}, or all the debts on it have been closed.")


def mark_paid(
    *, publication: Publication, number: int, paid: bool = True, operator: str = ""
) -> None:
    """Record that the list was paid on the platform or, with `paid=False`, take that back."""
    status, actions = Assignment.Status, LedgerEvent.Action
    with changing_in_full(publication.campaign), locked_publication(publication):
        listed = list_to_mark(publication, number)
        if listed.is_paid == paid:
            return
        payments = listed_payments(publication).filter(pay_list=number)
        payments.update(state=Payment.State.DONE if paid else Payment.State.SENT)
        approvals = payments.filter(kind=Payment.Kind.APPROVAL).values("assignment")
        approved = Assignment.objects.filter(pk__in=approvals)
        approved.update(status=status.APPROVED if paid else status.SUBMITTED)
        revalue_many(publication.campaign, list(payments.values_list("assignment", flat=True)))
        action = actions.PAID if paid else actions.UNPAID
        publication.events.create(
            action=action, pay_list=number, amount=listed.total, operator=operator
        )
        publication.due_at, publication.settled_at = timezone.now(), None
        publication.save(update_fields=["due_at", "settled_at"])


def pay_list(publication: Publication, number: int) -> str:
    """Return a list's unpaid rows as CSV. Paid rows are left out, so nobody is paid twice."""
    sent = listed_payments(publication).filter(pay_list=number, state=Payment.State.SENT)
    payable = sent.filter(assignment__publication__held_since=None)
    return _payments_csv(publication, payable, "amount")


def paid_list(publication: Publication, number: int) -> str:
    """Return a list's paid rows as CSV. It has no `amount` column, so nobody pays from it."""
    done = listed_payments(publication).filter(pay_list=number, state=Payment.State.DONE)
    return _payments_csv(publication, done, "already_paid")


def _payments_csv(publication: Publication, payments: QuerySet[Payment], amount_name: str) -> str:
    rows = payments.values_list(
        "assignment__worker__platform_id", "assignment__platform_id", "kind", "amount"
    )
    header = ("participant", "submission", "kind", amount_name, "currency")
    return _csv([header, *((*row, publication.currency) for row in rows)])


def block_list(publication: Publication) -> str:
    """Return the platform ids of the excluded crowd workers as CSV."""
    excluded = publication.campaign.workers.filter(
        platform=publication.platform,
        platform_id__isnull=False,
        assessor__status=Assessor.Status.EXCLUDED,
    )
    return _csv([("participant",), *excluded.order_by("pk").values_list("platform_id")])


def needing_attention(campaign: Campaign) -> QuerySet[Assignment]:
    rows = Assignment.objects.filter(publication__campaign=campaign, settled=False)
    return rows.filter(Q(owed__gt=0) | ~Q(question="") | ~Q(problem=""))


def lookup_list(campaign: Campaign) -> str:
    """Return as CSV the platform ids behind open debts, closed debts and open decisions."""
    rows = (needing_attention(campaign) | closed_debts(campaign)).values_list(
        "pk", "worker__assessor__label", "worker__platform_id", "platform_id", "status", "owed"
    )
    return _csv([("entry", "worker", "participant", "submission", "status", "owed"), *rows])


def _csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [as_text_cell("" if cell is None else str(cell)) for cell in row] for row in rows
    )
    return text.getvalue()
