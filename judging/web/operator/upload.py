"""Receiving the forms that upload a campaign's files, and keeping them as an attempt."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse

from evaluation import InputError
from judging.access.ownership import campaigns_of
from judging.campaigns import attempts, kept_files
from judging.campaigns.attempts import Attempt
from judging.campaigns.inputs import ManyFilesField
from judging.campaigns.kept_files import KeptFile
from judging.models import Campaign
from judging.refusals import NameTakenError
from judging.web.operator.forms import AttemptForm
from judging.web.operator.shortcuts import View, operator_of, receives_form_from

FormType = TypeVar("FormType", bound=AttemptForm)

#: The name of the page on which each kind of attempt begins.
FIRST_PAGES = {attempts.NEW: "upload", attempts.COMPARISON: "compare", attempts.IMPORT: "import"}
_EXPIRED = (
    "Nothing was changed, because that unfinished campaign has expired or was discarded. "
    "Choose its files again."
)
_KEPT = " Your files and settings are kept."
CHANGED_IN_ANOTHER_TAB = (
    "The campaign was changed in another tab, so nothing was created. Check it again."
)


def with_attempt(kind: str) -> Callable[[View], View]:
    """Give the view the `attempt` that the request names, or an unsaved one if there is none.

    An operator's forms take turns, so the second request of a double click sees what the first did.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest) -> HttpResponseBase:
            if request.method != "POST":
                return view(request, _named_attempt(request, kind))
            with kept_files.operator_lock(operator_of(request).pk):
                return view(request, _named_attempt(request, kind))

        return guarded

    return decorate


def after_files(kind: str) -> Callable[[View], View]:
    """Do as `with_attempt` does, for a later step, which needs an attempt that still has its files.

    If the attempt has already made its campaign, as after a double click, lead to that campaign. A
    refusal leads back to the first step.
    """

    def decorate(view: View) -> View:
        @with_attempt(kind)
        @wraps(view)
        def guarded(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
            if campaign := campaign_made_by(request, attempt):
                return redirect("next-steps", campaign.pk)
            if attempt.campaign_id is not None or not attempt.files:
                messages.warning(request, _EXPIRED)
                return redirect(FIRST_PAGES[kind])
            try:
                return view(request, attempt)
            except InputError as error:
                kept = _KEPT if isinstance(error, NameTakenError) else ""
                messages.error(request, f"{error}{kept}")
                return go_to(FIRST_PAGES[kind], attempt)

        return guarded

    return decorate


def back_to_changed_first_step(request: HttpRequest, attempt: Attempt) -> HttpResponse:
    """Lead to the attempt's first step, and say that it has changed."""
    messages.warning(request, "The first step has changed. Finish it before you go on.")
    return go_to(FIRST_PAGES[attempt.kind], attempt)


def _named_attempt(request: HttpRequest, kind: str) -> Attempt:
    operator_id, key = operator_of(request).pk, request.POST.get("key", request.GET.get("key", ""))
    if not re.fullmatch("[0-9a-f]{32}", key):
        return Attempt(operator_id, kind)
    return attempts.find(operator_id, kind, key) or Attempt(operator_id, kind, key)


def go_to(page: str, attempt: Attempt) -> HttpResponse:
    """Lead to one of the attempt's steps."""
    return redirect(reverse(page, query={"key": attempt.key}))


def campaign_made_by(request: HttpRequest, attempt: Attempt) -> Campaign | None:
    """Return the campaign that the attempt has made, if the operator can still see it."""
    return campaigns_of(operator_of(request)).filter(pk=attempt.campaign_id or 0).first()


def uploads_in(request: HttpRequest, form: type[AttemptForm]) -> attempts.Uploads:
    """Return the files that the request sends for the form's fields."""
    return {
        KeptFile.describing(name, upload): upload
        for name in form.file_names()
        for upload in request.FILES.getlist(name)
    }


def receive(
    request: HttpRequest, attempt: Attempt, form_type: type[FormType], uploads: attempts.Uploads
) -> FormType:
    """Keep a posted form's values and files, valid or not, and return the form with all of them."""
    kept_files.discard_expired()  # the periodic check may run on a machine without these files
    had_files, refusal = bool(attempt.files), ""
    attempt.values |= form_type.typed_in(request.POST)
    fields = form_type.base_fields
    many = [name for name in fields if isinstance(fields[name], ManyFilesField)]
    try:
        attempts.change_files(attempt, uploads, removed=request.POST.getlist("remove"), many=many)
    except InputError as error:
        refusal = str(error)
    if had_files or attempt.files:
        attempts.save(attempt)
    for old in attempts.discard_oldest_beyond_limits(attempt.operator_id):
        messages.warning(request, f"To make room, the files sent for {old.name} were discarded.")
    form = form_type(attempt, bound=True)
    if refusal:
        form.add_error(None, refusal)
    return form


def attempt_context(attempt: Attempt) -> dict[str, Any]:
    """Return what a first page needs to name its attempt and to offer the operator's others."""
    own = attempts.unfinished(attempt.operator_id)
    others = [each for each in own if each.kind == attempt.kind and each.key != attempt.key]
    return {"attempt": attempt, "other_attempts": others, "first_page": FIRST_PAGES[attempt.kind]}


@receives_form_from("upload")
def discard(request: HttpRequest) -> HttpResponse:
    """Discard an unfinished campaign or import, with its files."""
    operator_id = operator_of(request).pk
    with kept_files.operator_lock(operator_id):
        for attempt in attempts.unfinished(operator_id):
            if attempt.key == request.POST.get("key"):
                attempts.discard(attempt)
                messages.success(request, f"The files sent for {attempt.name} are discarded.")
                return redirect(FIRST_PAGES[attempt.kind])
    return redirect("upload")


def reading_progress(request: HttpRequest) -> HttpResponse:
    """Say which of the operator's files is being read, for the progress bar."""
    return JsonResponse(kept_files.reading_progress(operator_of(request).pk))
