"""What the operator can change in a running campaign."""

from collections.abc import Mapping
from typing import Any

from evaluation import InputError
from judging.models import Campaign
from judging.rules import budget
from judging.rules.counting import note_news, settle_everything
from judging.rules.locking import locked


def set_paused(*, campaign: Campaign, paused: bool) -> None:
    """While paused, no task starts. Those in progress can be finished."""
    with locked(campaign):
        campaign.paused = paused
        campaign.save(update_fields=["paused"])


def change_settings(*, campaign: Campaign, changes: Mapping[str, Any]) -> None:
    with locked(campaign):
        new_budget = changes.get("budget", campaign.budget)
        if new_budget is None and campaign.selector_class.needs_budget:
            raise InputError(f"{campaign.selector} never stops by itself, so it needs a budget.")
        if new_budget is not None and new_budget < (committed := budget.committed(campaign)):
            raise InputError(
                f"The budget cannot be below the {committed:,} judgments that are counted or "
                "in assessors' hands."
            )
        for field, value in changes.items():
            setattr(campaign, field, value)
        campaign.save(update_fields=list(changes))
        if "budget" in changes:
            settle_everything(campaign)
            note_news(campaign, campaign.topics.values_list("pk", flat=True))
