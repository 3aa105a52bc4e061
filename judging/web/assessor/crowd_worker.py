"""The pages that a crowd worker sees. As for invited assessors, the address is the credential.

No cookie is used, so the pages work in another site's frame when the browser blocks cookies there.
"""

from functools import partial
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from judging.access.content_policy import framed_by
from judging.access.throttle import arrival_limit, dead_link_limit, too_many, try_again
from judging.assessing.consent import withdraw_consent
from judging.crowd.models import Assignment, Payment, Publication
from judging.crowd.platforms import platform_of
from judging.crowd.platforms.base import NOT_A_PLACE, Platform
from judging.crowd.platforms.errors import PlatformError, TurnedAwayError
from judging.crowd.work import task as rules
from judging.crowd.work.arrivals import TooManyArrivalsError, arrive
from judging.db.locks import locked
from judging.web.assessor import answering
from judging.web.assessor.posted_answers import is_about_a_pair, take_answer
from judging.web.assessor.presenting import shown_task

Status = Assignment.Status

_DEAD_LINK = ("This link does not work", "Please open the study from the platform again.")
_PUBLICATIONS = Publication.objects.filter(campaign__discard_at=None).select_related("campaign")
_ASSIGNMENTS = Assignment.objects.filter(publication__campaign__discard_at=None).select_related(
    "publication__campaign", "worker__assessor", "task"
)


@login_not_required
@never_cache
@require_safe
def arrival(request: HttpRequest, key: str) -> HttpResponse:
    """Take a crowd worker from the platform's link to the page of their own assignment."""
    try:
        publication = _PUBLICATIONS.get(key=key)
    except Publication.DoesNotExist:
        return answering.refusal(request, *_DEAD_LINK, status=404)
    platform = platform_of(publication)
    return framed_by(platform.framing_sites(), _arrive(request, platform))


@login_not_required
@csrf_exempt
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def work(request: HttpRequest, token: str) -> HttpResponse:
    """Show the present step of an assignment, or take an answer, consent, start or submission."""
    try:
        assignment = _ASSIGNMENTS.get(token=token)
    except Assignment.DoesNotExist:
        return answering.refusal(request, *_DEAD_LINK, status=404)
    assignment.worker.assessor.campaign = assignment.publication.campaign
    platform = platform_of(assignment.publication)
    if request.method != "POST":
        response = _show(request, platform, assignment)
    elif is_about_a_pair(request):
        record, report = partial(rules.answer, assignment), partial(rules.report, assignment)
        response = take_answer(request, assignment.worker.assessor, record, report)
    else:
        response = _go_on(request, assignment)
    return framed_by(platform.framing_sites(), response)


def _arrive(request: HttpRequest, platform: Platform) -> HttpResponse:
    publication = platform.publication
    try:
        if way_out := platform.collection(request.GET):
            context: dict[str, Any] = {"title": "Collect your pay", "exit": way_out}
            return render(request, "crowd/exit.html", context)
        if platform.is_preview(request.GET):
            context = {"publication": publication, "campaign": publication.campaign}
            return render(request, "crowd/preview.html", context)
        return redirect(arrive(platform, platform.visit(request.GET), arrival_limit(request)))
    except TooManyArrivalsError as error:
        text = f"{error} {try_again(error.seconds)}"
        return too_many(answering.message(request, "Please try again", text), error.seconds)
    except TurnedAwayError as error:
        return _turn_away(request, str(error))
    except PlatformError:
        return render(request, "crowd/unconfirmed.html", status=503)


def _turn_away(request: HttpRequest, reason: str) -> HttpResponse:
    title = "There is no task here"
    if reason == NOT_A_PLACE and (seconds := dead_link_limit(request).take()):
        text = f"{reason} Too many such links were tried from your network. {try_again(seconds)}"
        return too_many(answering.message(request, title, text), seconds)
    return answering.message(request, title, reason, status=403)


def _show(request: HttpRequest, platform: Platform, assignment: Assignment) -> HttpResponse:
    publication, assessor = assignment.publication, assignment.worker.assessor
    may_answer = assignment.task and not assessor.has_declined and rules.can_answer(assignment)
    task = shown_task(assignment.task) if assignment.task and may_answer else None
    if answering.from_script(request):
        return answering.stored_answers(task)
    context = answering.page_context(request, assessor) | {"publication": publication}
    if "instructions" in request.GET:
        return render(request, "judge/instructions.html", context)
    if "consent" in request.GET and publication.campaign.consent:
        return answering.show_consent(request, context)
    if task:
        return answering.show_task(request, context, task, "crowd/review.html")
    if assignment.task:
        return _show_exit(request, context | _ending(platform, assignment))
    obstacle = rules.obstacle(assignment)
    if obstacle or ("declined" in request.GET and assessor.has_declined):
        passing = obstacle in (rules.Obstacle.BUSY, rules.Obstacle.NO_PAIRS)
        holds_place = assignment.status == Status.ACTIVE
        context |= {
            "title": "No task for you" if obstacle else "You have declined",
            "text": obstacle and obstacle.value,
            "exit": holds_place and platform.exit(assignment, finished=False),
            "watch": obstacle and passing and obstacle.name,
        }
        return _show_exit(request, context)
    if assessor.owes_consent:
        return answering.show_consent(request, context)
    return answering.show_start(request, context, "crowd/start.html")


def _show_exit(request: HttpRequest, context: dict[str, Any]) -> HttpResponse:
    assessor = context["assessor"]
    has_answered = assessor.has_declined and answering.has_answered(assessor)
    return render(request, "judge/crowd_exit.html", context | {"has_answered": has_answered})


def _ending(platform: Platform, assignment: Assignment) -> dict[str, object]:
    """Return the title, text and way out for the page that follows a task."""
    pay = assignment.publication.money(assignment.accepted)
    if assignment.status == Status.APPROVED:
        return {"title": "Thank you", "text": "Your work is approved and paid."}
    by_bonus = assignment.payments.filter(kind=Payment.Kind.BONUS).exists()
    if finished := assignment.complete and not by_bonus:
        text = f"Your answers are saved, and have earned {pay}."
        if assignment.status in (Status.RETURNED, Status.TIMED_OUT):
            text += " If it is too late to submit, you are paid that as a bonus."
    else:
        text = f"You answered {assignment.answered} of {assignment.pairs} pairs."
        if assignment.accepted:
            text += f" That has earned {pay}, which is paid to you separately, as a bonus."
    title = "Thank you" if finished else "Your task has ended"
    return {"title": title, "text": text, "exit": platform.exit(assignment, finished=finished)}


def _go_on(request: HttpRequest, assignment: Assignment) -> HttpResponse:
    assessor = assignment.worker.assessor
    if "consent" in request.POST:
        return answering.take_consent(request, assessor, partial(_withdraw_consent, assignment))
    if "task" in request.POST:
        rules.submit_task(assignment)
    elif answering.knows_instructions(request, assessor) and rules.start(assignment):
        arrival_limit(request).give_back()
    return answering.redirect_back(request)


def _withdraw_consent(assignment: Assignment) -> None:
    """Submit the task that they are working on, so that they are paid for what they answered.

    That task may belong to another of their places than the one whose page they used.
    """
    worker = assignment.worker
    with locked(assignment.publication.campaign):
        withdraw_consent(assessor=worker.assessor)
        at_work = Q(pk=assignment.pk) | Q(working_until__isnull=False)
        for place in worker.assignments.filter(at_work):
            rules.submit_task(place)
