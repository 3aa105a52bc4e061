"""The pages that show what an exclusion costs, and that reopen topics after one."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from judging.assessing.assessors import decide, refuse_if_imported
from judging.counting import budget
from judging.models import Assessor, Campaign, Topic
from judging.notices.exclusion import SCOPE_HELP, budget_warning, describe_exclusion
from judging.results.best import topics_using_excluded_answers
from judging.selection.after_exclusion import (
    RECOMMENDED_SCOPE,
    Option,
    Scope,
    exclusion_cost,
    reopen_topics,
    reopening_options,
    second_opinion_cost,
)
from judging.selection.reopening import reopen_finals
from judging.text.wording import count_of
from judging.web.operator.shortcuts import ask_to_confirm, render_campaign, showing_refusals


def exclude(request: HttpRequest, campaign: Campaign, assessor_id: int) -> HttpResponse:
    """Show what excluding the assessor would cost, and exclude them once that is confirmed."""
    assessor = get_object_or_404(campaign.assessors, pk=assessor_id)
    with showing_refusals(request):
        refuse_if_imported(assessor)
        if request.method != "POST":
            return _show_cost(request, campaign, assessor)
        decide(assessor=assessor, decision=Assessor.Decision.EXCLUDE)
        messages.success(
            request,
            f"{assessor.label} is now excluded. None of their answers counts, and they get no "
            "more tasks.",
        )
        if topics_using_excluded_answers(campaign):
            return redirect("reopening", campaign.pk)
    return redirect("assessors", campaign.pk)


def _show_cost(request: HttpRequest, campaign: Campaign, assessor: Assessor) -> HttpResponse:
    cost = exclusion_cost(assessor)
    return render_campaign(
        request,
        campaign,
        "exclude",
        tab="assessors",
        assessor=assessor,
        effects=describe_exclusion(assessor, cost),
        options=_rows(campaign, cost.options, cost.budget_left - cost.asked_again),
    )


def reopening(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    """Offer the ways to reopen the topics that use excluded answers, and take the chosen one.

    The address may name one `topic` by its id, to which everything is then limited.
    """
    query_id = request.GET.get("topic")
    only = [get_object_or_404(campaign.topics, query_id=query_id)] if query_id else None
    if (scope := request.POST.get("scope")) in Scope.values:
        with showing_refusals(request):
            _say_reopened(request, reopen_topics(campaign=campaign, scope=Scope(scope), only=only))
        return redirect(campaign)
    options = reopening_options(campaign, only=only)
    return render_campaign(
        request,
        campaign,
        "reopening",
        tab="campaign",
        query_id=query_id,
        affected=len(options[Scope.ALL].topics),
        could_change=len(options[Scope.COULD_CHANGE].topics),
        options=_rows(campaign, options, budget.left(campaign)),
    )


def second_opinion(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    """Show the cost of a second opinion on the finals, and reopen them if that is confirmed."""
    topics, judgments = second_opinion_cost(campaign)
    if topics and "confirmed" not in request.POST:
        return ask_to_confirm(
            request,
            campaign,
            tab="campaign",
            question=f"Reopen the final of {count_of(len(topics), 'topic')} for a second opinion?",
            text=f"That takes up to {campaign.priced(judgments)}, and cannot be undone. Those "
            "topics are unfinished until the new answers are in, and their results may change.",
            button="Reopen",
        )
    with showing_refusals(request):
        reopen_finals(campaign=campaign, topics=topics)
        _say_reopened(request, topics)
    return redirect(campaign)


def _say_reopened(request: HttpRequest, topics: list[Topic]) -> None:
    if topics:
        messages.success(request, f"Reopened {count_of(len(topics), 'topic')}.")
    else:  # as after a double click
        messages.info(request, "Those topics have been reopened already, or no longer need it.")


def _rows(
    campaign: Campaign, options: dict[Scope, Option], budget_left: float
) -> list[dict[str, object]]:
    return [
        {
            "option": option,
            "is_recommended": scope == RECOMMENDED_SCOPE,
            "help": SCOPE_HELP[scope],
            "cost": campaign.cost_of(option.judgments),
            "warning": budget_warning(option, budget_left),
        }
        for scope, option in options.items()
        if option.topics
    ]
