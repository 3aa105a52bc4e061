"""The routes that give a campaign's progress, its best passages and its exports."""

from typing import Annotated, Literal

from django.http import HttpResponse
from ninja import Query
from pydantic import Field

from judging.models import Campaign
from judging.notices.status import campaign_status
from judging.refusals import BadValueError
from judging.reports.downloads import stored_text
from judging.reports.exports import EXPORT_KINDS, export_called
from judging.reports.render.sections import SLOW_EXPORTS
from judging.reports.top_qrels import TopFields, top_qrels_lines
from judging.results.best import TopicResult, topic_results
from judging.results.progress import Phase, TopicProgress, progress
from judging.results.warnings import result_warnings
from judging.web.api.gate import ApiRequest
from judging.web.api.schemas import (
    Json,
    Page,
    Paging,
    Pending,
    Reply,
    Warnings,
    among,
    schema_of,
    unchanged,
)
from judging.web.api.shortcuts import (
    CAMPAIGN,
    campaign_of,
    current_campaign,
    gives_file,
    one_of,
    routes_about,
)
from judging.web.api.waiting import Since, once_advanced, wait_for_report
from judging.web.operator.shortcuts import attachment, file_stem

router = routes_about("Results")

ExportKind = Annotated[str, among(EXPORT_KINDS)]
_TopFields = schema_of(TopFields.base_fields, Since)


class Standing(Reply):
    """A system's row in a leaderboard."""

    system: str
    score: float = Field(description="Bradley-Terry's, in logits, with a mean of 0.")
    low: float = Field(description="The lower end of the score's 95% interval.")
    high: float
    wins: int
    ties: int
    losses: int
    rank: int
    best_rank: int = Field(description="The best place that it may truly have.")
    worst_rank: int
    group: int = Field(description="Scores compare only within a group. It is 0 with no votes.")


class Verdict(Reply):
    """What people's votes settle."""

    outcome: str
    settled: bool
    text: str
    sentences: list[str]
    winner: str | None
    more_votes: int | None = Field(description="About how many more votes are needed.")
    better: list[list[str]] = Field(description="Pairs in which the first is shown to be better.")
    equal: list[list[str]] = Field(
        description="Pairs that are shown to be equal within the margin."
    )
    against_baseline: dict[str, str]


class ModelStatus(Reply):
    """A model that has judged."""

    label: str
    judgments: int
    agreement: float | None = Field(description="The share of people's judgments it agrees with.")
    systems: list[Standing] = unchanged("In a comparison, the model's own leaderboard.")


class CampaignStatus(Reply):
    """How far a campaign has come, and what it is waiting for.

    Only a comparison of systems has the keys from `goal` on.
    """

    name: str
    kind: Campaign.Kind
    done: bool = Field(description="The campaign asks for no more judgments.")
    phase: Phase
    topics: int
    topics_done: int
    topics_flagged: int = Field(description="The topics that use excluded answers.")
    passages: int
    items: int = Field(description="The passages, after merging those with the same text.")
    judgments: int = Field(description="People's judgments that count.")
    judgments_leased: int = Field(description="Those that are reserved in open tasks.")
    judgments_left: int = Field(description="About how many more are needed.")
    finish_at: str | None = Field(description="When judging should end, in ISO 8601.")
    pool_source: str | None
    budget: int | None
    seed: int
    simulated: bool
    models: list[ModelStatus]
    notices: list[str]
    goal: Campaign.Goal = unchanged()
    baseline: str | None = unchanged()
    margin: float = unchanged()
    criterion: str = unchanged()
    winner: str | None = unchanged("The best system, once the votes have settled it.")
    verdict: Verdict = unchanged()
    systems: list[Standing] = unchanged("The leaderboard, best first.")
    leaderboard_notes: list[str] = unchanged()
    identical_ties: int = unchanged("The ties between identical answers, which nobody judged.")
    reused_votes: int = unchanged("The votes that reuse a judgment given for other systems.")


@router.get(f"{CAMPAIGN}/status", response={200: CampaignStatus, 202: Pending})
@once_advanced
def get_status(request: ApiRequest, campaign_id: int) -> Json:
    """Give the object that `prefbest status --format json` prints."""
    return campaign_status(current_campaign(request, campaign_id)).facts


class BestPassages(Reply):
    """One topic's result. Passages with the same text are all listed."""

    topic: str
    question: str
    best: list[str]
    finalists: list[list[str]] = Field(description="The last round, best first. Ties share a list.")
    unfinished: bool = Field(description="These are only the best so far.")
    uses_excluded_answers: bool
    model_alone: bool = Field(description="No person chose a winner, so a model has decided.")


class Results(Page[BestPassages]):
    """A part of the list of results."""

    warnings: Warnings


def _best_passages(result: TopicResult) -> Json:
    flags = ("unfinished", "uses_excluded_answers", "model_alone")
    return {
        "topic": result.topic.query_id,
        "question": result.topic.text,
        "best": [doc_id for item in result.best for doc_id in item.doc_ids],
        "finalists": [[d for item in tier for d in item.doc_ids] for tier in result.finalists],
        **{name: getattr(result, name) for name in flags},
    }


@router.get(f"{CAMPAIGN}/best", response={200: Results, 202: Pending})
@once_advanced
def list_best_passages(request: ApiRequest, campaign_id: int, paging: Query[Paging]) -> Json:
    """List the best passages of each topic that has a result."""
    campaign = current_campaign(request, campaign_id)
    page = paging.page(topic_results(campaign), _best_passages)
    return page | {"warnings": result_warnings(campaign)}


class TopicRow(Reply):
    """How far one topic has come."""

    id: int
    topic: str
    question: str
    state: Literal["waiting", "running", "done"]
    passages: int
    judgments: int
    judgments_left: float


def _topic_row(row: TopicProgress) -> Json:
    topic = row.topic
    return {
        "id": topic.pk,
        "topic": topic.query_id,
        "question": topic.text,
        "state": str(topic.state),
        "passages": topic.passage_count,
        "judgments": row.judgments,
        "judgments_left": row.judgments_left,
    }


@router.get(f"{CAMPAIGN}/topics", response={200: Page[TopicRow], 202: Pending})
@once_advanced
def list_topics(request: ApiRequest, campaign_id: int, paging: Query[Paging]) -> Json:
    """List the topics with their progress."""
    return paging.page(progress(current_campaign(request, campaign_id)).topics, _topic_row)


class PoolItem(Reply):
    """One text of a pool, with the id of each passage that has it."""

    docs: list[str]
    text: str


@router.get(CAMPAIGN + "/topics/{int:topic_id}/passages", response=Page[PoolItem])
def list_passages(
    request: ApiRequest, campaign_id: int, topic_id: int, paging: Query[Paging]
) -> Json:
    """List a topic's pool. The topic is named by its `id` in the list of topics."""
    topics = campaign_of(request, campaign_id).topics.defer("selector_state")
    items = one_of(topics, topic_id, "topic").items.all()
    return paging.page(items, lambda item: {"docs": item.doc_ids, "text": item.text})


class ExportQuery(_TopFields):  # type: ignore[misc, valid-type]
    """The choices of an export."""


@router.get(
    CAMPAIGN + "/exports/{kind}",
    response={200: None, 202: Pending},
    openapi_extra=gives_file("text/plain"),
)
@once_advanced
def get_export(
    request: ApiRequest, campaign_id: int, kind: ExportKind, query: Query[ExportQuery]
) -> HttpResponse:
    """Give what `prefbest export` prints. The scores and probabilities wait for the report."""
    campaign = current_campaign(request, campaign_id)
    export = export_called(campaign, kind)
    if query.top is not None:
        if kind != "qrels":
            raise BadValueError("“top” works only for the kind qrels.")
        text = "".join(line + "\n" for line in top_qrels_lines(campaign, query.top))
    elif kind not in SLOW_EXPORTS:
        text = export.text(campaign)
    elif waiting := wait_for_report(request, campaign, query):
        return waiting
    else:
        text = stored_text(campaign, SLOW_EXPORTS[kind])
    return attachment(text.encode(), f"{file_stem(campaign)}-{kind}.{export.extension}")
