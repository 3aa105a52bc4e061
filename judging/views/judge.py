"""All that an assessor sees, at their secret link.

The link is the only credential. No cookie is involved, so there is no request to forge.
"""

import hashlib
import time
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from judging.models import Assessor, Slot, Task
from judging.presenting import shown_pairs
from judging.results.stalls import assessor_stall
from judging.rules.answers import Receipt, record_answer
from judging.rules.assessors import record_consent
from judging.rules.leases import end_task, start_task
from judging.rules.offers import offer
from judging.tasks import queue_advance

_NOTICES = {
    Receipt.LATE.value: "That task had ended. Your answer to it was kept.",
    Receipt.FINAL.value: "That task had ended, so your earlier answer to it stands.",
    "stopped": "Your answers are saved. Come back to this link whenever you like.",
}
_PATIENCE_SECONDS = 1.5
_LONGEST_SECONDS = 10**7


@login_not_required
@csrf_exempt
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def judge(request: HttpRequest, token: str) -> HttpResponse:
    assessor = Assessor.objects.select_related("campaign").filter(token=token).first()
    if assessor is None:
        text = (
            "It may have been revoked, or copied in part. Please ask the organiser for a new one."
        )
        return _refusal(request, "This link does not work", text, status=404)
    if request.method != "POST":
        return _show(request, assessor)
    return _answer(request, assessor) if "choice" in request.POST else _go_on(request, assessor)


def _show(request: HttpRequest, assessor: Assessor) -> HttpResponse:
    campaign = assessor.campaign
    context = {"campaign": campaign, "notice": _NOTICES.get(request.GET.get("notice", ""))}
    if "instructions" in request.GET:
        return render(request, "judge/instructions.html", context)
    if task := assessor.open_task():
        return _show_task(request, task, context)
    if "declined" in request.GET:
        text = "You will not be asked to judge. If you change your mind, open your link again."
        return _message(request, "You have declined", text)
    if assessor.owes_consent and assessor.may_judge:
        return render(
            request, "judge/consent.html", context | {"version": _digest(campaign.consent)}
        )
    if offer(assessor) is not None:
        answered = Slot.objects.filter(task__assessor=assessor, first_won__isnull=False).count()
        return render(request, "judge/start.html", context | {"answered": answered})
    return render(request, "judge/stalled.html", context | {"stall": assessor_stall(assessor)})


def _show_task(request: HttpRequest, task: Task, context: dict[str, Any]) -> HttpResponse:
    pairs = shown_pairs(task)
    unanswered = [pair for pair in pairs if pair["choice"] is None]
    chosen = [pair for pair in pairs if str(pair["position"]) == request.GET.get("pair")]
    context |= {"task": task, "pairs": pairs, "answered": len(pairs) - len(unanswered)}
    if "stop" in request.GET or not (chosen or unanswered):
        return render(request, "judge/review.html", context | {"complete": not unanswered})
    return render(request, "judge/pair.html", context | {"pair": (chosen or unanswered)[0]})


def _answer(request: HttpRequest, assessor: Assessor) -> HttpResponse:
    choice, token = request.POST["choice"], request.POST.get("pair", "")
    try:
        if choice not in ("left", "right") or not token.isalnum():
            raise Slot.DoesNotExist
        receipt = record_answer(
            assessor=assessor,
            token=token,
            left_won=choice == "left",
            seconds=_seconds(request),
            edition=_whole_number(request, "edition"),
        )
    except Slot.DoesNotExist:
        text = "It names no pair of yours, so nothing was changed. Please open your link again."
        return _refusal(request, "That answer could not be used", text, status=400)
    if receipt == Receipt.LATE:
        queue_advance(assessor.campaign)
    if _from_script(request):
        return JsonResponse({"receipt": receipt})
    return redirect(request.path + ("" if receipt == Receipt.SAVED else f"?notice={receipt}"))


def _go_on(request: HttpRequest, assessor: Assessor) -> HttpResponse:
    campaign = assessor.campaign
    if "consent" in request.POST:
        if request.POST.get("action") == "decline":
            return redirect(f"{request.path}?declined")
        # They agree to the text that they were shown, which may since have been edited.
        if request.POST["consent"] == _digest(campaign.consent):
            record_consent(assessor=assessor, text=campaign.consent)
        return redirect(request.path)
    if task_id := _whole_number(request, "task"):
        end_task(assessor=assessor, task_id=task_id)
        queue_advance(campaign)
    if request.POST.get("action") == "stop":
        return redirect(f"{request.path}?notice=stopped")
    _start_task_when_ready(assessor)
    return redirect(request.path)


def _start_task_when_ready(assessor: Assessor) -> None:
    """The worker usually opens the next round within a blink, which beats a waiting page."""
    due = assessor.campaign.due_topics()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        last_try = not due.exists() or time.monotonic() > deadline
        if start_task(assessor=assessor) or last_try:
            return
        time.sleep(0.05)


def _whole_number(request: HttpRequest, name: str) -> int | None:
    value = request.POST.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 10 else None


def _seconds(request: HttpRequest) -> float | None:
    try:
        seconds = float(request.POST.get("seconds", ""))
    except ValueError:
        return None
    return seconds if 0 <= seconds < _LONGEST_SECONDS else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _message(request: HttpRequest, title: str, text: str, status: int = 200) -> HttpResponse:
    return render(request, "message.html", {"title": title, "text": text}, status=status)


def _refusal(request: HttpRequest, title: str, text: str, status: int) -> HttpResponse:
    if _from_script(request):
        return JsonResponse({"receipt": "refused"}, status=status)
    return _message(request, title, text, status)


def _from_script(request: HttpRequest) -> bool:
    return request.headers.get("Accept") == "application/json"
