"""A campaign's status, as `prefbest status` and the API give it."""

from typing import Any, NamedTuple

from judging.models import Campaign
from judging.notices.background import server_notices
from judging.notices.operator import operator_notices
from judging.results.comparison import leaderboard_of
from judging.results.finish_time import finish_time
from judging.results.models import model_summaries
from judging.results.progress import progress
from judging.selection.comparison import Comparison


class Status(NamedTuple):
    """How far a campaign has come, and what it is waiting for."""

    #: The object that `prefbest status` prints as JSON.
    facts: dict[str, Any]
    #: A sentence that says when the campaign should finish. It is empty if that is not known.
    forecast: str


def campaign_status(campaign: Campaign) -> Status:
    """Return the campaign's status."""
    current = progress(campaign)
    notices = operator_notices(campaign)
    # Judging by files needs no background worker, because commands and the API do that work.
    invited = not current.phase.is_over and campaign.assessors.with_working_link().exists()
    if invited or campaign.publications.filter(settled_at=None).exists():
        notices = server_notices() + notices
    finish = finish_time(campaign, current)
    facts = {
        "name": campaign.name,
        "kind": campaign.kind,
        "done": current.phase.is_over,
        "phase": current.phase,
        **current.totals(),
        "finish_at": finish.at and finish.at.isoformat(timespec="seconds"),
        "pool_source": campaign.pool_source or None,
        "budget": campaign.budget,
        "seed": campaign.seed,
        "simulated": campaign.simulated,
        "models": [model._asdict() for model in model_summaries(campaign)],
        "notices": notices,
    }
    if campaign.compares_systems:
        _add_verdict(campaign, facts)
    return Status(facts, finish.text if finish.at else "")


def _add_verdict(campaign: Campaign, facts: dict[str, Any]) -> None:
    """Add a comparison's goal, verdict and leaderboards. No model's vote is in people's."""
    comparison = Comparison(campaign)
    board, by_models = leaderboard_of(comparison), comparison.model_votes()
    facts.update(
        goal=campaign.goal,
        baseline=campaign.baseline or None,
        margin=campaign.margin,
        criterion=campaign.criterion,
        winner=comparison.verdict.winner,
        verdict=comparison.verdict.as_dict(),
        systems=board.records(),
        leaderboard_notes=list(board.notes),
        identical_ties=len(board.votes) - len(comparison.votes),
        reused_votes=comparison.reused_votes,
    )
    for model in facts["models"]:
        own = by_models.get(model["label"])
        model["systems"] = [] if own is None else leaderboard_of(comparison, own).records()
