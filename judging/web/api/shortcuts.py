"""Helpers that the routes use to find a campaign, to check rights and to reply."""

from collections.abc import Sequence
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from django.db.models import Model, QuerySet
from django.http import HttpResponse, JsonResponse
from ninja import Router

from judging.access.links import public_url
from judging.access.ownership import campaigns_of, owner_of
from judging.campaigns.catching_up import catch_up
from judging.db.backlog import finish_backlog
from judging.db.changes import after_changes, on_each_change
from judging.models import Campaign
from judging.refusals import ForbiddenError, NotFoundError
from judging.web.api.gate import ApiRequest
from judging.web.api.schemas import Json

ModelType = TypeVar("ModelType", bound=Model)

#: The start of the path of every route about one campaign.
CAMPAIGN = "/campaigns/{int:campaign_id}"


def routes_about(title: str) -> Router:
    """Return a router for routes that the reference lists under this title."""
    return Router(tags=[title], exclude_unset=True)


def visible_campaigns(request: ApiRequest) -> QuerySet[Campaign]:
    """Return the campaigns that the caller may see and run."""
    account = request.caller.account
    return campaigns_of(account) if account else Campaign.objects.all()


def campaign_of(request: ApiRequest, campaign_id: int) -> Campaign:
    """Return the campaign. Someone else's is not found, so that nobody can tell that it exists."""
    campaign = one_of(visible_campaigns(request), campaign_id, "campaign")
    finish_backlog(campaign)
    return campaign


def current_campaign(request: ApiRequest, campaign_id: int) -> Campaign:
    """Return the campaign with its outstanding work done, as a command would find it.

    A program can then ask for pairs straight after adding answers. For a read-only token the work
    is left to the background workers, as it is while assessors keep one of those busy.
    """
    campaign = campaign_of(request, campaign_id)
    if not (request.caller.read_only or hasattr(request, "leaves_work_to_worker")):
        # This work is not the request's own change, so the write must not count as made.
        with on_each_change(None), after_changes(lambda campaign: None):
            catch_up(campaign=campaign)
    return campaign


def one_of(rows: QuerySet[ModelType], pk: int, noun: str) -> ModelType:
    """Return the row with this id, or refuse with a sentence about a missing `noun`."""
    for row in rows.order_by().filter(pk=pk):
        return row
    raise NotFoundError(f"There is no {noun} with that id, or it is not yours to see.")


def require_owner(request: ApiRequest, campaign: Campaign, action: str) -> None:
    """Refuse an operator who does not own the campaign. `action` is like "delete it"."""
    if request.caller.account not in (None, owner_of(campaign)):
        raise ForbiddenError(f"Only the owner of {campaign.name} can {action}.")


def secret_link(request: ApiRequest, path: str) -> str | None:
    """Return the full address of a link with which one can write, unless the token cannot."""
    if request.caller.read_only:
        return None
    return public_url(path, request if request.caller.account else None)


def pending(request: ApiRequest, message: str, **more: object) -> HttpResponse:
    """Reply that long work has begun. `more` is added to the query of the address to poll."""
    query = urlencode(request.GET.dict() | more)
    return pending_at(f"{quote(request.path)}?{query}".removesuffix("?"), message)


def pending_at(poll: str, message: str) -> HttpResponse:
    """Reply that long work has begun, and that `poll` is the address to poll."""
    headers = {"Location": poll, "Retry-After": "1"}
    return JsonResponse({"poll": poll, "message": message}, status=202, headers=headers)


def gives_file(*media_types: str) -> Json:
    """Return the part of a route's OpenAPI description which says that its reply is a file."""
    content: dict[str, Any] = {each: {"schema": {"type": "string"}} for each in media_types}
    return {"responses": {200: {"content": content}}}


def name_value_rows(rows: Sequence[tuple[str, str]]) -> list[Json]:
    """Return the rows of a quote as objects."""
    return [{"name": name, "value": value} for name, value in rows]
