"""The three steps in which an operator creates a campaign: files, how much to spend, and check."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from judging.campaigns import attempts, kept_files, staging
from judging.campaigns.attempts import Attempt
from judging.campaigns.drafts import Files, read_draft
from judging.campaigns.inputs import PoolFields
from judging.campaigns.preview import preview
from judging.campaigns.settings import complete_settings
from judging.campaigns.storing import create_campaign
from judging.models import Campaign
from judging.planning import selectors
from judging.planning.question import Question, row_for
from judging.web.operator import upload
from judging.web.operator.forms import CampaignForm, SpendForm, field_values
from judging.web.operator.plans import plan_context
from judging.web.operator.shortcuts import (
    View,
    adding_refusals_to,
    operator_of,
    render_campaign,
    render_operator,
)

#: A change to these values does not make it necessary to read the files again.
_UNUSED_IN_READING = ("name", "markdown", *SpendForm.base_fields)


@upload.with_attempt(attempts.NEW)
def files_step(request: HttpRequest, attempt: Attempt) -> HttpResponse:
    """Ask for the name and the files, and read the files once they are sent."""
    if attempt.campaign_id is not None:
        attempt = Attempt(attempt.operator_id, attempt.kind)
    form = CampaignForm(attempt)
    if request.method == "POST":
        uploads = upload.uploads_in(request, CampaignForm)
        form = upload.receive(request, attempt, CampaignForm, uploads)
    if form.is_valid() and form.has_free_name():
        with adding_refusals_to(form):
            campaign = Campaign(**_file_settings(attempt, form))
            complete_settings(campaign)
            if not attempt.is_read(_UNUSED_IN_READING):
                _read_files(attempt, form, campaign)
            return upload.go_to("spend", attempt)
    return render_operator(request, "upload", form=form, **upload.attempt_context(attempt))


def _file_settings(attempt: Attempt, form: CampaignForm) -> dict[str, Any]:
    seed = form.cleaned_data["seed"]
    return form.settings() | {"seed": attempt.seed if seed is None else seed}


def _read_files(attempt: Attempt, form: CampaignForm, campaign: Campaign) -> None:
    with kept_files.reading(attempt.folder) as source_of:
        files = Files(**form.sources(source_of))
        draft = read_draft(campaign, files, **field_values(form, PoolFields))
    attempt.pool_sizes = draft.pool_sizes
    attempts.replace_draft(attempt, staging.stage(attempt.operator_id, draft), _UNUSED_IN_READING)


def _with_file_settings(
    view: Callable[[HttpRequest, Attempt, dict[str, Any]], HttpResponse],
) -> View:
    """Decorate a later step, which needs files that were read. It gets the first's settings."""

    @upload.after_files(attempts.NEW)
    @wraps(view)
    def guarded(request: HttpRequest, attempt: Attempt) -> HttpResponse:
        form = CampaignForm(attempt, bound=True)
        if not (form.is_valid() and attempt.is_read(_UNUSED_IN_READING)):
            return upload.back_to_changed_first_step(request, attempt)
        return view(request, attempt, _file_settings(attempt, form))

    return guarded


@_with_file_settings
def spend_step(request: HttpRequest, attempt: Attempt, settings: dict[str, Any]) -> HttpResponse:
    """Ask for the selector and the budget, beside a forecast of what each costs and finds."""
    action = request.POST.get("action")
    if request.method == "POST":
        _keep_spending(request, attempt)
        if action == "back":
            return upload.go_to("upload", attempt)
    form = SpendForm(attempt, bound=True)
    campaign = _campaign(settings, form)
    if campaign and request.method == "POST":
        return upload.go_to("spend" if action == "forecast" else "check", attempt)
    # If the form has a mistake, the forecast uses the recommended selector and valid settings.
    shown = campaign or selectors.with_defaults(Campaign(**form.settings()), selectors.RECOMMENDED)
    context = _forecast(request, attempt, shown, form)
    return render_operator(
        request,
        "spend",
        form=form,
        attempt=attempt,
        offers=selectors.offers(shown, attempt.pool_sizes, context["plan_rows"]),
        other_selectors=selectors.other_selectors(shown.top),
        **context,
    )


def _keep_spending(request: HttpRequest, attempt: Attempt) -> None:
    typed, before = SpendForm.typed_in(request.POST), attempt.values
    if row := request.POST.get("row"):
        typed |= selectors.values_in(row)
    elif typed["selector"] != before.get("selector") and typed["param"] == before.get("param"):
        typed["param"] = ""  # the parameters belonged to the selector that was chosen before
    attempt.values |= typed
    attempts.save(attempt)


def _campaign(file_settings: dict[str, Any], form: SpendForm) -> Campaign | None:
    """Return the unsaved campaign of both steps. If there is a mistake, the form says which."""
    if form.is_valid():
        with adding_refusals_to(form):
            complete_settings(campaign := Campaign(**file_settings, **form.settings()))
            return campaign
    return None


def _forecast(
    request: HttpRequest, attempt: Attempt, campaign: Campaign, form: SpendForm
) -> dict[str, Any]:
    question = Question.about(campaign, attempt.pool_sizes)
    sigma = form.cleaned_data.get("sigma", question.sigma)
    return plan_context(request, replace(question, sigma=sigma))


@_with_file_settings
def check_step(request: HttpRequest, attempt: Attempt, settings: dict[str, Any]) -> HttpResponse:
    """Show the campaign as it will be, and create it when the operator confirms."""
    form = SpendForm(attempt, bound=True)
    if not (campaign := _campaign(settings, form)):
        return upload.go_to("spend", attempt)
    draft = staging.fetch(attempt.operator_id, attempt.draft_key)
    if request.POST.get("checked") == attempt.fingerprint():
        create_campaign(campaign=campaign, draft=draft, creator=operator_of(request))
        attempts.finish(attempt, campaign)
        return redirect("next-steps", campaign.pk)
    if request.method == "POST":
        messages.warning(request, upload.CHANGED_IN_ANOTHER_TAB)
        return upload.go_to("check", attempt)
    context = _forecast(request, attempt, campaign, form)
    summary = preview(campaign, draft)
    return render_operator(
        request,
        "check",
        attempt=attempt,
        draft=campaign,
        preview=summary,
        selector_title=selectors.title_of(campaign.selector),
        cost=campaign.cost_of(summary.judgments),
        row=row_for(context["plan_rows"], campaign, summary.judgments),
        **context,
    )


def next_steps(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    """Say what to do now that the campaign exists."""
    return render_campaign(request, campaign, "next_steps")
