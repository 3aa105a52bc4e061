"""Taking what an assessor sends about one pair: an answer, or a report that the pair is broken."""

from collections.abc import Callable
from typing import Any, get_args

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from judging.assessing.answers import Receipt, checked_comment
from judging.assessing.first_answers import store_first_answer
from judging.assessing.problems import Reported
from judging.assessing.renewing import present_token
from judging.models import Assessor, Slot
from judging.models.outcomes import Choice
from judging.refusals import BadValueError, WrongStateError
from judging.web.assessor.answer_notices import notice_code
from judging.web.assessor.answering import from_script, redirect_back, task_as_data, whole_number
from judging.web.assessor.presenting import shown_task_with

_CHOICES: tuple[Choice, ...] = get_args(Choice)
_LONGEST_SECONDS = 10**7
_NOT_THEIRS = "It belongs to none of your pairs."


def is_about_a_pair(request: HttpRequest) -> bool:
    """Return whether the posted form is an answer or a report."""
    return "choice" in request.POST or "broken" in request.POST


def take_usual_answer(request: HttpRequest, assessor_token: str) -> HttpResponse | None:
    """Store an invited assessor's first answer to a pair, if it has no comment, and reply.

    That needs no query for the assessor. For any other request, store nothing and return None.
    """
    token, choice = request.POST.get("pair", ""), request.POST.get("choice")
    if choice not in _CHOICES or request.POST.get("comment") or "broken" in request.POST:
        return None
    is_stored = store_first_answer(
        assessor_kind=Assessor.Kind.INVITED,
        assessor_token=assessor_token,
        token=token,
        choice=choice,
        seconds=_seconds(request),
        edition=whole_number(request, "edition"),
    )
    return _acknowledge(request, token, Receipt.SAVED) if is_stored else None


def take_answer(
    request: HttpRequest,
    assessor: Assessor,
    record: Callable[..., Receipt],
    report: Callable[..., Reported | None],
) -> HttpResponse:
    """Store the posted answer or report, and reply with what became of it.

    `record` and `report` take the arguments of `record_answer` and `report_problem`, except for
    the assessor. `report` returns None if it took nothing.
    """
    token = request.POST.get("pair", "")
    if not token.isalnum():
        return _refuse(request, _NOT_THEIRS)
    try:
        if "broken" in request.POST:
            return _take_report(request, token, report)
        try:
            return _take_choice(request, token, record)
        except Slot.DoesNotExist:
            return _take_choice(request, present_token(assessor, token), record)
    except Slot.DoesNotExist:
        if assessor.tasks.filter(pk=whole_number(request, "in_task") or 0).exists():
            return _reply(request, receipt=Receipt.FINAL, notice="replaced")
        return _refuse(request, _NOT_THEIRS)
    except BadValueError as error:
        return _refuse(request, str(error))
    except WrongStateError as error:
        return _refuse(request, str(error), notice="no-ties")


def _take_choice(request: HttpRequest, token: str, record: Callable[..., Receipt]) -> HttpResponse:
    if (choice := request.POST["choice"]) not in _CHOICES:
        return _refuse(request, "It is not one of the answers that the page offers.")
    receipt = record(
        token=token,
        choice=choice,
        comment=request.POST.get("comment"),
        seconds=_seconds(request),
        edition=whole_number(request, "edition"),
        replaces=request.POST.get("replaces", ""),
    )
    return _acknowledge(request, token, receipt)


def _acknowledge(request: HttpRequest, token: str, receipt: Receipt) -> HttpResponse:
    if receipt == Receipt.SAVED and not from_script(request):
        return redirect_back(request)
    task = shown_task_with(token)
    if task is None:  # the pair has been corrected or replaced in the moment since
        return _reply(request, receipt=receipt, notice="changed")
    [stored] = [pair for pair in task.pairs if pair["token"] == token]
    notice = notice_code(receipt, request.POST["choice"], request.POST.get("comment"), stored)
    return _reply(request, receipt=receipt, notice=notice, **task_as_data(task))


def _take_report(
    request: HttpRequest, token: str, report: Callable[..., Reported | None]
) -> HttpResponse:
    # The page has a box for a comment and a box for the reason, and neither text may be lost.
    typed = (checked_comment(request.POST.get(name, "")) for name in ("reason", "comment"))
    result = report(token=token, comment="\n".join(filter(None, typed)))
    if result is None:
        return _reply(request, receipt=Receipt.FINAL, notice="unreported")
    return _reply(request, receipt=Receipt.SAVED, notice=f"reported-{result}")


def _reply(request: HttpRequest, *, notice: str | None, **for_script: Any) -> HttpResponse:
    if from_script(request):
        return JsonResponse({"notice": notice, **for_script})
    return redirect_back(request, f"?notice={notice}")


def _refuse(request: HttpRequest, cause: str, notice: str = "refused") -> HttpResponse:
    if from_script(request):
        return JsonResponse({"receipt": "refused", "notice": notice}, status=400)
    return render(request, "judge/refused.html", {"cause": cause}, status=400)


def _seconds(request: HttpRequest) -> float | None:
    try:
        seconds = float(request.POST.get("seconds", ""))
    except ValueError:
        return None
    return seconds if 0 <= seconds < _LONGEST_SECONDS else None
