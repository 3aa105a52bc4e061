"""The routes that add a model's judgments, and that call the models which the site offers."""

from datetime import datetime
from typing import Annotated, Any

from ninja import Query
from pydantic import Field

from evaluation.errors import examples
from evaluation.formats.source import Source
from judging.db.changes import changing_without_revision
from judging.model_judges.calling import sessions
from judging.model_judges.calling.choosing import DEFAULT_OPPONENTS
from judging.model_judges.calling.endpoints import site_endpoints
from judging.model_judges.calling.quotes import (
    MOST_CALLS,
    MOST_OPPONENTS,
    Order,
    Quote,
    quote_for,
    unused_model_warnings,
)
from judging.model_judges.files import add_model_file
from judging.models import Campaign, ModelSession
from judging.refusals import BadValueError, WrongStateError
from judging.tasks import queue_model_calls
from judging.web.api import tables
from judging.web.api.gate import ApiRequest
from judging.web.api.schemas import Body, Json, Name, Page, Paging, QuoteRow, Reply, Warnings
from judging.web.api.shortcuts import (
    CAMPAIGN,
    campaign_of,
    current_campaign,
    name_value_rows,
    one_of,
    routes_about,
)
from judging.web.api.uploads import described, read_upload

router = routes_about("Model judges")

_CALLS = CAMPAIGN + "/model-calls/{int:calls_id}"
ModelLabel = Annotated[Name, Field(description="The campaign's name for the model.")]


class ModelJudgments(Body):
    """A model's recorded preferences, on any pairs of the pools."""

    model: ModelLabel
    judgments: tables.Judgments
    winner_first: bool = Field(
        False, description="Read a file of three columns with no header as: topic winner loser."
    )


class ModelScores(Body):
    """A model's scores or grades. They replace its earlier scores for the same passages."""

    model: ModelLabel
    scores: tables.Scores


class AddedForModel(Reply):
    """What became of a model's judgments or scores."""

    model: str
    stored: int
    warnings: Warnings


def _add(campaign: Campaign, label: str, source: Source, **how: bool) -> Json:
    added, warnings = add_model_file(campaign=campaign, label=label, source=source, **how)
    warnings += unused_model_warnings(campaign)
    return {"model": added.judge.label, "stored": added.stored, "warnings": warnings}


@router.post(
    f"{CAMPAIGN}/model-judgments",
    response={201: AddedForModel},
    openapi_extra=described(ModelJudgments),
)
def add_model_judgments(request: ApiRequest, campaign_id: int) -> Json:
    """Add a model's preferences. They are kept apart from people's, and use none of the budget."""
    campaign, body = current_campaign(request, campaign_id), read_upload(request, ModelJudgments)
    return _add(
        campaign, body.model, body.judgments, has_scores=False, winner_first=body.winner_first
    )


@router.post(
    f"{CAMPAIGN}/model-scores", response={201: AddedForModel}, openapi_extra=described(ModelScores)
)
def add_model_scores(request: ApiRequest, campaign_id: int) -> Json:
    """Add a model's score for each passage. Higher is better."""
    campaign, body = current_campaign(request, campaign_id), read_upload(request, ModelScores)
    return _add(campaign, body.model, body.scores, has_scores=True)


class EndpointRow(Reply):
    """A model that the site's administrator offers. Prices are for a million tokens."""

    name: str
    model: str
    input_price: float | None
    output_price: float | None


@router.get("/model-endpoints", response=Page[EndpointRow])
def list_model_endpoints(request: ApiRequest, paging: Query[Paging]) -> Json:
    """List the models that can be called. A request can give no address or key of its own."""
    shown = ("model", "input_price", "output_price")
    offered = site_endpoints().items()
    return paging.page([{"name": n} | {k: getattr(each, k) for k in shown} for n, each in offered])


class ModelOrder(Body):
    """What to ask of a model, and within which limits."""

    endpoint: str = Field(description="The name of one of the site's endpoints.")
    max_calls: int | None = Field(None, ge=0, le=MOST_CALLS, description="Retries included.")
    max_spend: float | None = Field(None, ge=0, description="By default, the quote's worst case.")
    opponents: int = Field(
        DEFAULT_OPPONENTS,
        ge=2,
        le=MOST_OPPONENTS,
        description="How many others each passage is compared with.",
    )
    prompt: str | None = Field(None, description="With {question}, {a} and {b} for the texts.")
    label: ModelLabel | None = None
    retry: bool = Field(False, description="Send again the prompts whose replies gave no answer.")


class ModelQuote(Reply):
    """What calling a model would cost."""

    accept: str = Field(description="Send this with the same order to make the calls.")
    calls: int
    max_spend: float | None = Field(description="The spending limit, if the site has prices.")
    rows: list[QuoteRow]
    warnings: Warnings


def _quote(campaign: Campaign, body: ModelOrder) -> Quote:
    offered = site_endpoints()
    if (endpoint := offered.get(body.endpoint)) is None:
        names = examples(list(offered), 10) or "none"
        raise BadValueError(f"endpoint: The site's administrator offers only these: {names}.")
    if body.max_spend is not None and not endpoint.has_prices:
        raise BadValueError(f"The site has no prices for {body.endpoint}, so limit the calls.")
    return quote_for(campaign, Order(endpoint, **body.model_dump(exclude={"endpoint", "accept"})))


@router.post(f"{CAMPAIGN}/model-quotes", response=ModelQuote)
def quote_model_calls(request: ApiRequest, campaign_id: int, body: ModelOrder) -> Json:
    """Say what a model's judgments would cost. Nothing is sent to the model."""
    quote = _quote(campaign_of(request, campaign_id), body)
    return {
        "accept": quote.fingerprint,
        **{name: getattr(quote, name) for name in ("calls", "max_spend", "warnings")},
        "rows": name_value_rows(quote.rows),
    }


class AcceptedModelOrder(ModelOrder):
    """An order whose quote you accept."""

    accept: str = Field(description="The value of the same name in the quote.")


class ModelCalls(Reply):
    """The calls of one order. Poll this until its state is no longer running."""

    id: int
    model: str
    state: ModelSession.State
    message: str = Field(description="Why the calls ended early.")
    started_at: datetime
    quoted_calls: int
    calls: int
    replies: int
    spent: float
    max_calls: int | None
    max_spend: float | None


def _calls_row(session: ModelSession) -> Json:
    own = {n: getattr(session, n) for n in ModelCalls.model_fields if n != "model"}
    return own | {"model": session.judge.label}


def _sessions_of(campaign: Campaign) -> Any:
    return ModelSession.objects.filter(judge__campaign=campaign).select_related("judge")


@router.post(f"{CAMPAIGN}/model-calls", response={202: ModelCalls})
def call_model(request: ApiRequest, campaign_id: int, body: AcceptedModelOrder) -> Json:
    """Start the calls of a quote. This spends money, within the quote's limits."""
    campaign = current_campaign(request, campaign_id)
    with changing_without_revision(campaign):
        quote = _quote(campaign, body)
        if body.accept != quote.fingerprint:
            raise WrongStateError("The quote has changed, so no call was made. Get a new quote.")
        session = sessions.start_session(quote=quote, endpoint_name=body.endpoint)
    queue_model_calls(session)
    session.refresh_from_db()
    return _calls_row(session)


@router.get(f"{CAMPAIGN}/model-calls", response=Page[ModelCalls])
def list_model_calls(request: ApiRequest, campaign_id: int, paging: Query[Paging]) -> Json:
    """List the orders so far, oldest first."""
    return paging.page(_sessions_of(campaign_of(request, campaign_id)), _calls_row)


@router.get(_CALLS, response=ModelCalls)
def get_model_calls(request: ApiRequest, campaign_id: int, calls_id: int) -> Json:
    """Say how far the calls of one order have come."""
    return _calls_row(one_of(_sessions_of(campaign_of(request, campaign_id)), calls_id, "order"))


@router.post(f"{_CALLS}/stop", response=ModelCalls)
def stop_model_calls(request: ApiRequest, campaign_id: int, calls_id: int) -> Json:
    """Send no more calls. The replies that are on their way are still stored."""
    campaign = campaign_of(request, campaign_id)
    session = one_of(_sessions_of(campaign), calls_id, "order")
    message = f"{request.caller.username or 'A program'} stopped the calls."
    with changing_without_revision(campaign):
        sessions.stop_sessions(sessions=_sessions_of(campaign).filter(pk=calls_id), message=message)
    session.refresh_from_db()
    return _calls_row(session)
