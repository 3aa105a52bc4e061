"""The steps in which an operator creates a comparison: its files, its columns and its goal."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from judging.campaigns import attempts, kept_files, staging
from judging.campaigns.attempts import Attempt
from judging.campaigns.comparisons.preview import preview_comparison
from judging.campaigns.comparisons.reading import (
    AnswerFiles,
    FileDraft,
    SheetColumn,
    comparison_for,
    read_comparison,
    sheet_columns,
)
from judging.campaigns.comparisons.storing import create_comparison, preview_answers
from judging.models import Campaign
from judging.planning.comparison import ComparisonPlan
from judging.web.operator import upload
from judging.web.operator.comparisons.forms import (
    ROLE_LABELS,
    ROLE_PREFIX,
    FilesForm,
    GoalForm,
    roles_in,
)
from judging.web.operator.comparisons.plans import forecast_context
from judging.web.operator.shortcuts import (
    View,
    adding_refusals_to,
    operator_of,
    render_operator,
    showing_refusals,
)

#: A change to these values does not make it necessary to read the files again.
_UNUSED_IN_READING = ("name", *GoalForm.base_fields)


@upload.with_attempt(attempts.COMPARISON)
def files_step(request: HttpRequest, attempt: Attempt) -> HttpResponse:
    """Ask for the name and the files. A sheet goes on to its columns, and runs to the goal."""
    if attempt.campaign_id is not None:
        attempt = Attempt(attempt.operator_id, attempt.kind)
    form = FilesForm(attempt)
    if request.method == "POST":
        uploads = upload.uploads_in(request, FilesForm)
        if any(file.field == "answers" and file not in attempt.files for file in uploads):
            _set_roles(attempt, {})  # they were chosen for another sheet
        form = upload.receive(request, attempt, FilesForm, uploads)
    if form.is_valid() and form.has_free_name():
        with adding_refusals_to(form):
            if _columns(attempt, form):
                return upload.go_to("compare-columns", attempt)
            if not attempt.is_read(_UNUSED_IN_READING):
                _stage(attempt, _read(attempt, form))
            return upload.go_to("compare-goal", attempt)
    context = upload.attempt_context(attempt)
    return render_operator(request, "comparison/files", form=form, **context)


def _campaign(attempt: Attempt, form: FilesForm, **later: Any) -> Campaign:
    """Return the unsaved comparison of the valid first step, with any `later` settings."""
    settings = form.settings() | later
    settings["seed"] = attempt.seed if settings["seed"] is None else settings["seed"]
    return comparison_for(of_runs=bool(form.cleaned_data["runs"]), **settings)


def _columns(attempt: Attempt, form: FilesForm) -> list[SheetColumn]:
    with kept_files.reading(attempt.folder) as source_of:
        files = AnswerFiles(**form.sources(source_of))
        return sheet_columns(_campaign(attempt, form), files, roles_in(attempt.values))


def _read(attempt: Attempt, form: FilesForm) -> FileDraft:
    campaign, skip_missing = _campaign(attempt, form), form.cleaned_data["skip_missing"]
    with kept_files.reading(attempt.folder) as source_of:
        files = AnswerFiles(**form.sources(source_of))
        roles = roles_in(attempt.values) if files.answers else {}
        draft = read_comparison(campaign, files, roles=roles, skip_missing=skip_missing)
    preview_answers(campaign, draft)
    return draft


def _stage(attempt: Attempt, draft: FileDraft) -> None:
    key = staging.stage_answers(f"operator {attempt.operator_id}", draft)
    attempts.replace_draft(attempt, key, _UNUSED_IN_READING)


def _set_roles(attempt: Attempt, roles: Mapping[str, str]) -> None:
    others = {key: each for key, each in attempt.values.items() if not key.startswith(ROLE_PREFIX)}
    attempt.values = others | {ROLE_PREFIX + name: role for name, role in roles.items()}


def _with_files_form(view: Callable[[HttpRequest, Attempt, FilesForm], HttpResponse]) -> View:
    """Decorate a later step, which gets the valid form of the first."""

    @upload.after_files(attempts.COMPARISON)
    @wraps(view)
    def guarded(request: HttpRequest, attempt: Attempt) -> HttpResponse:
        if not (form := FilesForm(attempt, bound=True)).is_valid():
            return upload.back_to_changed_first_step(request, attempt)
        return view(request, attempt, form)

    return guarded


@_with_files_form
def columns_step(request: HttpRequest, attempt: Attempt, form: FilesForm) -> HttpResponse:
    """Show what each column of the sheet is taken for, and take the operator's corrections."""
    columns, warnings = _columns(attempt, form), []
    if not columns:
        return upload.go_to("compare", attempt)
    if request.method == "POST":
        posted = roles_in(request.POST)
        columns = [each._replace(role=posted.get(each.name, each.role)) for each in columns]
        _set_roles(attempt, {each.name: each.role for each in columns})
        attempts.save(attempt)
    with showing_refusals(request):
        draft = _read(attempt, form)
        if request.method == "POST":
            _stage(attempt, draft)
            return upload.go_to("compare-goal", attempt)
        warnings = draft.warnings
    context = {"attempt": attempt, "columns": columns, "roles": ROLE_LABELS, "notices": warnings}
    return render_operator(request, "comparison/columns", **context)


@_with_files_form
def goal_step(request: HttpRequest, attempt: Attempt, files_form: FilesForm) -> HttpResponse:
    """Show the preview and the forecast, ask for the goal, and create the comparison."""
    of_runs = bool(files_form.cleaned_data["runs"])
    if not attempt.is_read(_UNUSED_IN_READING):
        messages.warning(request, "An earlier step has changed. Finish it before you go on.")
        return upload.go_to("compare" if of_runs else "compare-columns", attempt)
    draft = staging.fetch_answers(f"operator {attempt.operator_id}", attempt.draft_key)
    if request.method == "POST":
        typed = GoalForm.typed_in(request.POST)
        attempt.values |= {k: v for k, v in typed.items() if not (of_runs and k == "markdown")}
        attempts.save(attempt)
    form = GoalForm(attempt, draft.systems, of_runs=of_runs)
    campaign = _campaign(attempt, files_form)
    if form.is_valid():
        with adding_refusals_to(form):
            campaign = _campaign(attempt, files_form, **form.settings())
    if request.method == "POST" and form.is_valid():
        if request.POST.get("action") == "back":
            return upload.go_to("compare" if of_runs else "compare-columns", attempt)
        if request.POST.get("action") == "create":
            if request.POST.get("checked") == attempt.draft_key:
                create_comparison(campaign=campaign, draft=draft, creator=operator_of(request))
                attempts.finish(attempt, campaign)
                return redirect("next-steps", campaign.pk)
            messages.warning(request, upload.CHANGED_IN_ANOTHER_TAB)
        return upload.go_to("compare-goal", attempt)
    preview = preview_comparison(campaign, draft)
    size = len(preview.systems), preview.questions
    return render_operator(
        request,
        "comparison/goal",
        attempt=attempt,
        form=form,
        draft=campaign,
        preview=preview,
        test_pairs=draft.test_pairs,
        **forecast_context(request, ComparisonPlan.about(campaign, size)),
    )
