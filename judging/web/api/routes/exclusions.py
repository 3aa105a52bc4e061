"""The routes for what goes wrong in judging: excluded answers, and pairs reported as broken."""

from typing import Annotated, Literal

from ninja import Query
from pydantic import Field

from judging.assessing import problems
from judging.assessing.assessors import refuse_if_imported
from judging.counting import budget
from judging.notices.exclusion import budget_warning
from judging.notices.people import pairs_waiting_for_operator
from judging.results.inputs import topics_called
from judging.results.problems import reported_pairs
from judging.selection import after_exclusion
from judging.selection.after_exclusion import RECOMMENDED_SCOPE, Scope
from judging.selection.reopening import reopen_finals
from judging.web.api.gate import ApiRequest
from judging.web.api.routes.assessors import ASSESSOR, assessor_of
from judging.web.api.schemas import (
    Body,
    Done,
    DryRun,
    Json,
    Page,
    Paging,
    Pending,
    Reply,
    Warnings,
    among,
    done,
)
from judging.web.api.shortcuts import CAMPAIGN, campaign_of, current_campaign, routes_about
from judging.web.api.waiting import once_advanced

router = routes_about("Assessors")

_SECOND_OPINION = "second-opinion"


class ReopenedTopics(Reply):
    """Some topics to reopen, and about how many judgments that takes."""

    topics: list[str]
    judgments: int


class ExclusionCost(Reply):
    """What would follow from excluding an assessor."""

    label: str
    uncounted: int = Field(description="How many of their judgments would stop counting.")
    asked_again: int = Field(description="How many of those would be requested again at once.")
    nobody_left: list[str] = Field(description="The topics that nobody else can judge.")
    reopen: dict[str, ReopenedTopics] = Field(description="The ways to reopen topics, by scope.")


@router.get(f"{ASSESSOR}/exclusion-cost", response={200: ExclusionCost, 202: Pending})
@once_advanced
def get_exclusion_cost(request: ApiRequest, campaign_id: int, assessor_id: int) -> Json:
    """Say what excluding the assessor would cost."""
    assessor = assessor_of(request, campaign_id, assessor_id)
    refuse_if_imported(assessor)
    return {"label": assessor.label, **after_exclusion.exclusion_cost(assessor).as_json()}


class Reopening(Body):
    """Which topics to reopen."""

    scope: Annotated[str, among([*Scope.values, _SECOND_OPINION])] = Field(
        RECOMMENDED_SCOPE.value,
        description=" ".join(f"{scope.value}: {scope.label}." for scope in Scope)
        + f" {_SECOND_OPINION}: The finals that reused one person's answer.",
    )
    topics: list[str] | None = Field(None, min_length=1, description="Consider only these topics.")
    dry_run: DryRun = False


class Reopened(ReopenedTopics):
    """The topics that were reopened, or would be."""

    warnings: Warnings


@router.post(f"{CAMPAIGN}/reopenings", response=Reopened)
def reopen_topics(request: ApiRequest, campaign_id: int, body: Reopening) -> Json:
    """Reopen topics after an exclusion, or for a second opinion. This cannot be undone."""
    campaign, warning = current_campaign(request, campaign_id), None
    only = None if body.topics is None else topics_called(campaign, body.topics)
    if body.scope == _SECOND_OPINION:
        topics, judgments = after_exclusion.second_opinion_cost(campaign, only)
        if not body.dry_run:
            reopen_finals(campaign=campaign, topics=topics)
    else:
        way = after_exclusion.reopening_options(campaign, only=only)[Scope(body.scope)]
        topics, judgments = way.topics, way.judgments
        warning = budget_warning(way, budget.left(campaign))
        if not body.dry_run:
            topics = after_exclusion.reopen_topics(campaign=campaign, scope=way.scope, only=only)
    query_ids = [topic.query_id for topic in topics]
    return {"topics": query_ids, "judgments": judgments, "warnings": [warning] if warning else []}


class ReportedSide(Reply):
    """One text of a reported pair. A test pair's texts have no ids."""

    docs: list[str]
    text: str


class ProblemReport(Reply):
    """What one assessor has reported."""

    assessor: str
    comment: str
    sides_swapped: bool
    at: str = Field(description="In ISO 8601.")


class Problem(Reply):
    """A pair that assessors have reported as broken."""

    id: int
    topic: str | None = Field(description="Null for a test pair.")
    question: str
    left: ReportedSide
    right: ReportedSide
    reports: list[ProblemReport]
    blocks_topic: bool = Field(description="Nobody else can be given the pair, so its topic waits.")


@router.get(f"{CAMPAIGN}/problems", response=Page[Problem])
def list_problems(request: ApiRequest, campaign_id: int, paging: Query[Paging]) -> Json:
    """List the pairs that assessors have reported as broken."""
    campaign = campaign_of(request, campaign_id)
    waiting = pairs_waiting_for_operator(campaign)
    return paging.page(
        reported_pairs(campaign),
        lambda pair: pair.as_json() | {"blocks_topic": pair.reports[0].pair_id in waiting},
    )


class ProblemDecision(Body):
    """What to do with a reported pair."""

    action: Literal["dismiss", "retire"]


@router.post(CAMPAIGN + "/problems/{int:problem_id}/decisions", response=Done)
def decide_on_problem(
    request: ApiRequest, campaign_id: int, problem_id: int, body: ProblemDecision
) -> Json:
    """Dismiss the reports on a pair, or retire a test pair for good, so that it rates nobody."""
    problem = problems.find_problem(campaign_of(request, campaign_id), str(problem_id))
    if body.action == "retire":
        problems.retire_test_pair(problem=problem)
        return done("The test pair is retired. It no longer rates anyone.")
    problems.dismiss_problem(problem=problem)
    return done("The report is dismissed, so the pair is judged as usual.")
