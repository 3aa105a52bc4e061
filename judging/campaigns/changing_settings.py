"""Changing the settings of a campaign that already exists."""

from collections.abc import Mapping
from typing import Any

from judging.campaigns.comparisons.settings import GOAL_SETTINGS, changed_goal
from judging.campaigns.default_budget import default_budget_now
from judging.counting import budget
from judging.counting.reconciling import mark_many_topics_changed, reconcile_campaign
from judging.counting.schedules import schedule_of
from judging.db.backlog import changing_in_full, record_new_material
from judging.db.changes import changing
from judging.models import Campaign, Topic
from judging.refusals import BadValueError, WrongStateError
from judging.results.progress import Phase, phase
from judging.text.wording import setting

#: The settings that can change after a campaign is created. Stored judgments depend on the others.
EDITABLE_SETTINGS = (
    *("instructions", "consent", "markdown", "language"),
    *("budget", "judgment_price", "lease_minutes"),
)


def set_paused(*, campaign: Campaign, paused: bool) -> None:
    """Pause or resume the campaign. A pause starts no task, but open tasks can be finished."""
    change_settings(campaign=campaign, changes={"paused": paused})


def set_has_crowd(*, campaign: Campaign, has_crowd: bool) -> None:
    """Record whether a crowd is hired. While it is, every final waits for a second opinion."""
    with changing(campaign):
        campaign.has_crowd = has_crowd
        campaign.save(update_fields=["has_crowd"])
        reconcile_campaign(campaign)


def change_settings(*, campaign: Campaign, changes: Mapping[str, Any]) -> None:
    """Check and store new values, which `changes` gives by the name of the campaign's field."""
    of_goal = changes.keys() & set(GOAL_SETTINGS)
    if of_goal:
        campaign.require_comparison(f"has no {setting(min(of_goal))}")
    if fixed := sorted(changes.keys() - {"paused", *EDITABLE_SETTINGS, *of_goal}):
        raise BadValueError(f"{setting(fixed[0])} cannot be changed once a campaign exists.")
    # The values are checked on a spare instance, so that a refusal leaves `campaign` as it was.
    checked = Campaign(**changes)
    checked.check_settings(only=changes)
    # Browsers end lines with CRLF. Assessors would be asked again for a consent that differed so.
    checked.consent = checked.consent.replace("\r\n", "\n")
    checked.instructions = checked.instructions.replace("\r\n", "\n")
    with changing_in_full(campaign):
        if campaign.archived and changes.get("paused") is False:
            raise WrongStateError(
                f"{campaign.name} is archived. Take it out of the archive before you resume it."
            )
        if "budget" in changes:
            default = default_budget_now(campaign) if checked.budget is None else None
            checked.budget, checked.has_default_budget = checked.budget or default, bool(default)
            changes = {**changes, "has_default_budget": bool(default)}
            require_workable_budget(campaign, checked.budget)
            _note_if_resumed(campaign, checked.budget)
        if of_goal:
            changes = {**changes, **changed_goal(campaign, changes)}
            for name in GOAL_SETTINGS:
                setattr(checked, name, changes[name])
            schedule_of(campaign).start_topics()
        for name in changes:
            setattr(campaign, name, getattr(checked, name))
        campaign.save(update_fields=list(changes))
        if of_goal or "budget" in changes:
            record_new_material(campaign)
        if "budget" in changes:
            reconcile_campaign(campaign)
            mark_many_topics_changed(campaign, campaign.topics.values_list("pk", flat=True))


def _note_if_resumed(campaign: Campaign, total: int | None) -> None:
    """Record that a finished campaign gets more budget, since its report has then had its test."""
    raised = (total or 0) > (campaign.budget or 0)
    stopped_by_budget = campaign.topics.filter(stopped=Topic.Stop.BUDGET).exists()
    if raised and stopped_by_budget and phase(campaign) == Phase.FINISHED:
        campaign.resumed_after_finishing = True
        campaign.save(update_fields=["resumed_after_finishing"])


def require_workable_budget(campaign: Campaign, total: int | None, *, freed: int = 0) -> None:
    """Refuse a budget that the campaign has passed, and a missing budget that it needs.

    `freed` is how much of the budget a change is about to free.
    """
    if total is None and schedule_of(campaign).spends_budget:
        raise BadValueError(
            f"{campaign.selector} might never stop by itself, so it needs a budget."
        )
    if total is not None and total < (committed := budget.committed(campaign) - freed):
        raise BadValueError(
            f"The budget cannot be below the {committed:,} judgments that are counted or "
            "reserved in open tasks."
        )
