"""The pages that an invited assessor sees at their secret link.

The link is the only credential. The pages use no cookie, so they need no protection against
requests that are forged by another site.
"""

from functools import partial

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from judging.assessing.answers import record_answer
from judging.assessing.assigning import end_task_and_start_next, start_task
from judging.assessing.consent import digest, withdraw_consent
from judging.assessing.ending import end_task
from judging.assessing.offers import offer, quota_left
from judging.assessing.problems import report_problem
from judging.models import Assessor, Slot
from judging.notices.assessor import reason_for_waiting
from judging.web.assessor import answering
from judging.web.assessor.posted_answers import is_about_a_pair, take_answer, take_usual_answer
from judging.web.assessor.presenting import shown_open_task

_invited = Assessor.objects.filter(kind=Assessor.Kind.INVITED).select_related("campaign")
# The page of a pair loads only these columns, which is much faster.
_invited_for_a_pair = _invited.only(
    *("kind", "consented_to"),
    *("campaign__consent", "campaign__instructions", "campaign__lease_minutes"),
    *("campaign__ties", "campaign__markdown", "campaign__language"),
    *("campaign__kind", "campaign__criterion"),
)


@login_not_required
@csrf_exempt
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def judge(request: HttpRequest, token: str) -> HttpResponse:
    """Show the assessor's current page, or take an answer or another form from them."""
    if request.method == "POST" and (reply := take_usual_answer(request, token)):
        return reply
    invited = _invited if request.method == "POST" else _invited_for_a_pair
    try:
        assessor = invited.get(token=token)
    except Assessor.DoesNotExist:
        if answering.from_script(request):
            return JsonResponse({"receipt": "refused"}, status=404)
        return render(request, "judge/dead_link.html", status=404)
    if request.method != "POST":
        return _show(request, assessor)
    if not is_about_a_pair(request):
        return _take_form(request, assessor)
    record = partial(record_answer, assessor=assessor)
    return take_answer(request, assessor, record, partial(report_problem, assessor=assessor))


def _show(request: HttpRequest, assessor: Assessor) -> HttpResponse:
    task = shown_open_task(assessor)
    if answering.from_script(request):
        return answering.stored_answers(task)
    if not task:
        assessor = _invited.get(pk=assessor.pk)
    context = answering.page_context(request, assessor)
    if "instructions" in request.GET:
        return render(request, "judge/instructions.html", context)
    if "consent" in request.GET and assessor.campaign.consent:
        return answering.show_consent(request, context)
    if task:
        return answering.show_task(request, context, task, "judge/review.html")
    if "declined" in request.GET and assessor.has_declined:
        context["has_answered"] = answering.has_answered(assessor)
        return render(request, "judge/declined.html", context)
    if assessor.owes_consent and assessor.may_judge and not assessor.campaign.archived:
        return answering.show_consent(request, context)
    # The page's script asks again for a task that was not ready, unless there is something to read.
    knows_instructions = assessor.instructions_seen == digest(assessor.campaign.instructions)
    context["wants_task"] = "next" in request.GET and knows_instructions and not context["notices"]
    if offer(assessor) is not None:
        answered = Slot.objects.filter(task__assessor=assessor, outcome__isnull=False).count()
        context |= {"answered": answered, "quota_left": quota_left(assessor)}
        return answering.show_start(request, context, "judge/start.html")
    return render(request, "judge/waiting.html", context | {"reason": reason_for_waiting(assessor)})


def _take_form(request: HttpRequest, assessor: Assessor) -> HttpResponse:
    """Take a decision on consent, or submit the open task and start the next one."""
    if "consent" in request.POST:
        withdraw = partial(withdraw_consent, assessor=assessor)
        return answering.take_consent(request, assessor, withdraw)
    task_id, stops = answering.whole_number(request, "task"), request.POST.get("action") == "stop"
    if stops or not answering.knows_instructions(request, assessor):
        if task_id:
            end_task(assessor=assessor, task_id=task_id)
        return answering.redirect_back(request, "?notice=stopped" if stops else "")
    if task_id:
        task = end_task_and_start_next(assessor=assessor, task_id=task_id)
    else:
        task = start_task(assessor=assessor)
    return answering.redirect_back(request, "" if task else "?next")
