"""The operator's Crowd page: what is on offer, who is owed what, and what needs a decision."""

from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache

from judging.access.links import public_url
from judging.crowd.models import Assignment, Publication
from judging.crowd.money import CENT, ZERO
from judging.crowd.notices import crowd_notices
from judging.crowd.payments import decisions, history, lists
from judging.crowd.payments.back_pay import median_seconds
from judging.crowd.payments.explanations import explained_totals, what_happens_next
from judging.crowd.payments.ledger import ledgers, waiting_places
from judging.crowd.platforms import PLATFORMS
from judging.crowd.platforms.link import Link
from judging.crowd.publishing import restoring
from judging.crowd.publishing.controls import (
    can_erase,
    change_spending_limit,
    erase_ids,
    has_ids,
    stop,
)
from judging.crowd.publishing.rights import require_right_to_set_limit, require_right_to_spend
from judging.models import Campaign
from judging.refusals import BadValueError, WrongStateError
from judging.tasks import queue_platform_sync
from judging.text.wording import count_of
from judging.web.operator.shortcuts import (
    ask_to_confirm,
    attachment,
    file_stem,
    operator_of,
    receives_form_from,
    render_campaign,
    showing_refusals,
)

_ROWS = 50


@never_cache
def overview(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    publications = list(campaign.publications.order_by("-pk"))
    attention = lists.needing_attention(campaign).select_related("worker__assessor", "publication")
    attention = attention.prefetch_related("payments").order_by("-question", "pk")
    page = Paginator(attention, _ROWS).get_page(request.GET.get("page"))
    return render_campaign(
        request,
        campaign,
        "crowd",
        notices=crowd_notices(campaign),
        platforms=[(name, cls.title, cls.introduction) for name, cls in PLATFORMS.items()],
        live=any(not publication.stopped_at for publication in publications),
        on_hold=any(publication.held_since for publication in publications),
        ledgers=[(*each, explained_totals(each[1])) for each in ledgers(campaign).items()],
        publications=[_publication_context(request, publication) for publication in publications],
        rows=[(row, what_happens_next(row), decisions.choices(row)) for row in page],
        closed=[(row, decisions.choices(row)) for row in history.closed_debts(campaign)],
        events=history.events(campaign).reverse(),
        pages=page,
        has_ids=has_ids(campaign),
        can_erase=can_erase(campaign),
    )


def _publication_context(request: HttpRequest, publication: Publication) -> dict[str, Any]:
    seconds = median_seconds(publication)
    return {
        "working": publication.assignments.exclude(working_until=None).count(),
        "paid": publication.assignments.filter(paid__gt=0).count(),
        "terms": publication,
        "title": PLATFORMS[publication.platform].title,
        "waiting": waiting_places(publication),
        "minutes": seconds and seconds / 60,
        "unlisted": len(lists.unlisted(publication)),
        "pay_lists": history.pay_lists(publication),
        "link": public_url(publication.path, request),
        "link_advice": not publication.has_api and Link(publication).link_advice(),
    }


@receives_form_from("crowd")
def change(request: HttpRequest, campaign: Campaign, publication_id: int) -> HttpResponse:
    """Carry out one of the buttons that act on a publication."""
    publication = get_object_or_404(campaign.publications, pk=publication_id)
    action, number = request.POST.get("action"), request.POST.get("number", "")
    with showing_refusals(request):
        if action == "stop":
            if campaign.publications.filter(stopped_at=None).exclude(pk=publication.pk).exists():
                raise WrongStateError("The campaign was published again, and is still on offer.")
            if "confirmed" not in request.POST:
                return _confirm_stop(request, campaign)
            stop(publication=publication, reason="You stopped it.")
            messages.success(
                request, "Stopped. Anyone who has started a task can finish and is paid."
            )
        elif action == "cap":
            limit = _posted_amount(request, "cap", "The spending limit", CENT)
            require_right_to_set_limit(operator_of(request), publication, limit)
            change_spending_limit(publication=publication, limit=limit)
            messages.success(request, f"The spending limit is now {publication.money(limit)}.")
        elif action == "resume":
            require_right_to_spend(operator_of(request), publication.platform)
            restoring.resume(publication=publication)
            messages.success(request, "Hiring and paying go on as before the backup.")
        elif action == "wind-up":
            require_right_to_spend(operator_of(request), publication.platform)
            charged = _posted_amount(request, "charged", "The amount charged", ZERO)
            restoring.stop_after_restore(publication=publication, charged=charged)
            messages.success(request, "Stopped. Look up each debt on the platform, then decide.")
        elif action == "list":
            lists.make_pay_list(publication=publication)
        elif action in ("paid", "unpaid") and number.isdecimal() and len(number) < 10:
            paid = action == "paid"
            if "confirmed" not in request.POST:
                return _confirm_marking(request, publication, int(number), paid=paid)
            name = request.user.get_username()
            lists.mark_paid(publication=publication, number=int(number), paid=paid, operator=name)
            messages.success(request, f"List {number} is marked as {'' if paid else 'not '}paid.")
        else:
            return HttpResponseBadRequest("Unknown action.")
        queue_platform_sync(publication.pk)
    return redirect("crowd", campaign.pk)


@receives_form_from("crowd")
def decide(request: HttpRequest, campaign: Campaign, assignment_id: int) -> HttpResponse:
    """Ask the operator to confirm a decision on a ledger entry, and then carry it out."""
    rows = Assignment.objects.filter(publication__campaign=campaign)
    assignment = get_object_or_404(rows, pk=assignment_id)
    choice = request.POST.get("choice", "")
    with showing_refusals(request):
        if choice == decisions.RESEND:  # A second payment could pass the spending limit.
            require_right_to_spend(operator_of(request), assignment.publication.platform)
        if "confirmed" not in request.POST:
            return _confirm_decision(request, assignment, choice)
        decisions.decide(assignment=assignment, choice=choice, operator=request.user.get_username())
        messages.success(request, f"Your decision on entry {assignment.pk} is recorded.")
        queue_platform_sync(assignment.publication_id)
    return redirect("crowd", campaign.pk)


def _confirm_stop(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    text = (
        "No more crowd workers will be hired. Anyone who has started a task can finish it and is "
        "paid. To hire again, you would have to publish again. For a short break, pause the "
        "campaign instead."
    )
    question, button = "Stop publishing?", "Stop publishing"
    return ask_to_confirm(
        request, campaign, tab="crowd", question=question, text=text, button=button
    )


def _confirm_marking(
    request: HttpRequest, publication: Publication, number: int, *, paid: bool
) -> HttpResponse:
    listed = lists.list_to_mark(publication, number)
    contents = f"{count_of(listed.payments, 'payment')} of {publication.money(listed.total)} in all"
    if paid:
        question, button = f"Have you paid list {number} on the platform?", "Yes, mark it as paid"
        text = (
            f"The list has {contents}. prefbest pays nobody on it, and only records that you have. "
            "You can take this back until you erase the platform ids."
        )
    else:
        question, button = f"Was list {number} marked as paid by mistake?", "Yes, it is not paid"
        text = (
            f"The list has {contents}. Its workers will be owed that again, and you can download "
            "the list to pay it. Check on the platform that they were not paid."
        )
    campaign = publication.campaign
    return ask_to_confirm(
        request, campaign, tab="crowd", question=question, text=text, button=button
    )


def _confirm_decision(request: HttpRequest, assignment: Assignment, choice: str) -> HttpResponse:
    if not (label := decisions.choices(assignment).get(choice)):
        raise WrongStateError(decisions.CHANGED)
    question = f"Confirm your decision on {assignment.worker.assessor.label}, entry {assignment.pk}"
    text, campaign = decisions.consequence(assignment, choice), assignment.publication.campaign
    return ask_to_confirm(
        request, campaign, tab="crowd", question=question, text=text, button=label
    )


@receives_form_from("crowd")
def erase(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    with showing_refusals(request):
        if "sure" not in request.POST:
            raise BadValueError("Tick the box to erase the ids.")
        erase_ids(campaign=campaign)
        messages.success(request, "The platform's ids are erased.")
    return redirect("crowd", campaign.pk)


@never_cache
def pay_list(
    request: HttpRequest, campaign: Campaign, publication_id: int, number: int
) -> HttpResponse:
    publication = get_object_or_404(campaign.publications, pk=publication_id)
    return _file(campaign, f"pay-{publication.pk}-{number}", lists.pay_list(publication, number))


@never_cache
def paid_list(
    request: HttpRequest, campaign: Campaign, publication_id: int, number: int
) -> HttpResponse:
    publication = get_object_or_404(campaign.publications, pk=publication_id)
    return _file(campaign, f"paid-{publication.pk}-{number}", lists.paid_list(publication, number))


@never_cache
def block_list(request: HttpRequest, campaign: Campaign, publication_id: int) -> HttpResponse:
    publication = get_object_or_404(campaign.publications, pk=publication_id)
    return _file(campaign, "block", lists.block_list(publication))


@never_cache
def lookup_list(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    return _file(campaign, "look-up", lists.lookup_list(campaign))


def _file(campaign: Campaign, name: str, text: str) -> HttpResponse:
    return attachment(text.encode(), f"{file_stem(campaign)}-{name}.csv")


def _posted_amount(request: HttpRequest, name: str, label: str, least: Decimal) -> Decimal:
    field = forms.DecimalField(min_value=least, max_digits=10, decimal_places=2)
    try:
        return Decimal(field.clean(request.POST.get(name)))
    except forms.ValidationError as error:
        raise BadValueError(f"{label}: {error.messages[0]}") from error
