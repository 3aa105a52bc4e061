"""The routes that settle what crowd workers are owed, and that give or erase their ids."""

from decimal import Decimal
from typing import Literal

from django.http import HttpResponse
from ninja import Query
from pydantic import BaseModel, Field

from judging.crowd.models import Assignment
from judging.crowd.payments import decisions, history, lists
from judging.crowd.payments.explanations import what_happens_next
from judging.crowd.publishing import controls
from judging.crowd.publishing.rights import require_right_to_spend
from judging.db.changes import changing_without_revision
from judging.models import Campaign
from judging.refusals import NotFoundError, WrongStateError
from judging.tasks import queue_platform_sync
from judging.web.api.errors import ApiError
from judging.web.api.gate import ApiRequest
from judging.web.api.routes.crowd import CROWD, PUBLICATION, publication_of
from judging.web.api.schemas import (
    Body,
    Done,
    Json,
    Page,
    Paging,
    Reply,
    done,
)
from judging.web.api.shortcuts import (
    campaign_of,
    gives_file,
    one_of,
    routes_about,
)
from judging.web.operator.shortcuts import attachment, file_stem

router = routes_about("Crowd")

_PAY_LIST = PUBLICATION + "/pay-lists/{int:number}"


class NewPayList(Reply):
    """A pay list that has been made."""

    number: int


@router.post(f"{PUBLICATION}/pay-lists", response={201: NewPayList})
def make_pay_list(request: ApiRequest, campaign_id: int, publication_id: int) -> Json:
    """Put all pay that is due on a new list, for a platform with no API."""
    publication = publication_of(request, campaign_id, publication_id)
    number = lists.make_pay_list(publication=publication)
    queue_platform_sync(publication.pk)
    return {"number": number}


def _list_of_ids(request: ApiRequest, campaign: Campaign, name: str, text: str) -> HttpResponse:
    if request.caller.read_only:
        raise ApiError("read_only", "A read-only token cannot see crowd workers' ids.")
    return attachment(text.encode(), f"{file_stem(campaign)}-{name}.csv")


class PayListQuery(BaseModel):
    """Which rows of a pay list to give."""

    paid: bool = Field(False, description="Give the paid rows, which have no column to pay from.")


@router.get(_PAY_LIST, response=None, openapi_extra=gives_file("text/plain"))
def get_pay_list(
    request: ApiRequest,
    campaign_id: int,
    publication_id: int,
    number: int,
    query: Query[PayListQuery],
) -> HttpResponse:
    """Give a list's unpaid rows as CSV. A read-only token is refused, as they have workers' ids."""
    publication = publication_of(request, campaign_id, publication_id)
    if all(each.number != number for each in history.pay_lists(publication)):
        raise NotFoundError("The publication has no pay list with that number.")
    kind, rows = ("paid", lists.paid_list) if query.paid else ("pay", lists.pay_list)
    name = f"{kind}-{publication.pk}-{number}"
    return _list_of_ids(request, publication.campaign, name, rows(publication, number))


@router.get(f"{PUBLICATION}/block-list", response=None, openapi_extra=gives_file("text/plain"))
def get_block_list(request: ApiRequest, campaign_id: int, publication_id: int) -> HttpResponse:
    """Give the platform's ids of the excluded workers as CSV. A read-only token is refused."""
    publication = publication_of(request, campaign_id, publication_id)
    return _list_of_ids(request, publication.campaign, "block", lists.block_list(publication))


@router.get(f"{CROWD}/look-up-list", response=None, openapi_extra=gives_file("text/plain"))
def get_lookup_list(request: ApiRequest, campaign_id: int) -> HttpResponse:
    """Give the platform's ids behind debts and decisions as CSV. A read-only token is refused."""
    campaign = campaign_of(request, campaign_id)
    return _list_of_ids(request, campaign, "look-up", lists.lookup_list(campaign))


class Payment(Body):
    """Whether you have paid a list on the platform."""

    paid: bool


@router.patch(_PAY_LIST, response=Done)
def mark_pay_list(
    request: ApiRequest, campaign_id: int, publication_id: int, number: int, body: Payment
) -> Json:
    """Record that you have paid a list, or take that back. prefbest pays nobody on it."""
    publication, name = (
        publication_of(request, campaign_id, publication_id),
        request.caller.username,
    )
    lists.mark_paid(publication=publication, number=number, paid=body.paid, operator=name)
    queue_platform_sync(publication.pk)
    return done(f"List {number} is marked as {'' if body.paid else 'not '}paid.")


class Entry(Reply):
    """One crowd worker's place in the ledger, which is unpaid or needs a decision."""

    id: int
    worker: str
    owed: Decimal
    next: str = Field(description="What will happen, or what you are asked.")
    choices: dict[str, str] = Field(description="Each possible decision, with what it would do.")


def _entry(assignment: Assignment) -> Json:
    choices = {
        str(choice): f"{label}. {decisions.consequence(assignment, choice)}"
        for choice, label in decisions.choices(assignment).items()
    }
    return {
        "id": assignment.pk,
        "worker": assignment.worker.assessor.label,
        "owed": assignment.owed,
        "next": what_happens_next(assignment),
        "choices": choices,
    }


@router.get(f"{CROWD}/entries", response=Page[Entry])
def list_entries(request: ApiRequest, campaign_id: int, paging: Query[Paging]) -> Json:
    """List the ledger's entries that are unpaid or need a decision."""
    entries = lists.needing_attention(campaign_of(request, campaign_id)).order_by("pk")
    return paging.page(entries.select_related("worker__assessor", "publication"), _entry)


class EntryDecision(Body):
    """One of an entry's choices."""

    choice: str


@router.post(CROWD + "/entries/{int:entry_id}/decisions", response=Done)
def decide_on_entry(
    request: ApiRequest, campaign_id: int, entry_id: int, body: EntryDecision
) -> Json:
    """Pay, reject or close an entry. Most of these decisions cannot be undone."""
    campaign, caller = campaign_of(request, campaign_id), request.caller
    entry = one_of(Assignment.objects.filter(publication__campaign=campaign), entry_id, "entry")
    if body.choice == decisions.RESEND and caller.account:  # it could pass the spending limit
        require_right_to_spend(caller.account, entry.publication.platform)
    if body.choice not in (choices := decisions.choices(entry)):
        raise WrongStateError(f"The entry's choices now are: {', '.join(choices) or 'none'}.")
    with changing_without_revision(campaign):
        decisions.decide(assignment=entry, choice=body.choice, operator=caller.username)
    queue_platform_sync(entry.publication_id)
    return done(f"Your decision on entry {entry.pk} is recorded.")


class Erasure(Body):
    """The confirmation that ids are to be erased."""

    confirm: Literal[True]


@router.post(f"{CROWD}/erase-ids", response=Done)
def erase_worker_ids(request: ApiRequest, campaign_id: int, body: Erasure) -> Json:
    """Erase the workers' platform ids for good, once all are paid. Judgments and amounts stay."""
    controls.erase_ids(campaign=campaign_of(request, campaign_id))
    return done("The platform's ids are erased.")
