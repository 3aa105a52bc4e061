"""Waiting for background work. A request that would wait long gets an address to poll instead."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import wraps
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.utils import timezone
from pydantic import BaseModel, Field

from judging.jobs.heartbeats import alive
from judging.jobs.names import ANALYSIS_QUEUE, JUDGING_QUEUE
from judging.jobs.queues import needs_workers
from judging.models import Campaign, Report, Topic
from judging.reports import cache, drawn_figures
from judging.reports.render.figures import FIGURE_FORMATS
from judging.selection.advancing import watch_for_submitted_tasks
from judging.tasks import queue_advance, queue_figures, queue_report
from judging.text.wording import count_of
from judging.web.api.errors import ApiError
from judging.web.api.gate import READING_METHODS, ApiRequest
from judging.web.api.shortcuts import pending, visible_campaigns

#: How long a request waits for its write, or for work on its campaign.
WAIT_SECONDS = 5.0
#: After this many failures in a row, nobody is told to wait for a campaign's background job.
_MOST_FAILURES = 3
_HAS_BACKLOG = ~Q(backlog="")


def reads_after_backlog(run: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Decorate a route, so that a read does not wait long for the rest of a large change.

    If no background worker runs, the route finishes that change itself, in `campaign_of`.
    """

    @wraps(run)
    def view(request: ApiRequest, **ids: Any) -> HttpResponse:
        if request.method in READING_METHODS and "campaign_id" in ids:
            behind = visible_campaigns(request).filter(_HAS_BACKLOG, pk=ids["campaign_id"])
            if reply := _wait_for_worker(request, behind, "storing a large change"):
                return reply
        return run(request, **ids)

    return view


def once_advanced(route: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a route that reads results, so that it first lets a background worker catch up.

    Choosing a large campaign's pairs can take minutes, and the worker has usually begun already.
    If no worker runs, the route does that work itself, in `current_campaign`.
    """

    @wraps(route)
    def view(request: ApiRequest, campaign_id: int, **more: Any) -> Any:
        due = Topic.objects.filter(campaign=OuterRef("pk"), due_at__lte=timezone.now())
        behind = visible_campaigns(request).filter(_HAS_BACKLOG | Exists(due), pk=campaign_id)
        if reply := _wait_for_worker(request, behind, "working out its next pairs"):
            return reply
        return route(request, campaign_id=campaign_id, **more)

    return view


def _wait_for_worker(
    request: ApiRequest, behind: QuerySet[Campaign], work: str
) -> HttpResponse | None:
    """Return None once the query has no row, or if no background worker runs.

    After a wait, reply that the campaign is still at this `work`, or that the work keeps failing.
    A worker may never catch up with assessors who keep submitting tasks, so they end the wait too.
    """
    deadline = time.monotonic() + WAIT_SECONDS
    if (campaign := behind.first()) and _has_worker(JUDGING_QUEUE):
        queue_advance(campaign)
        is_busy = watch_for_submitted_tasks(campaign)
        while state := behind.values_list("failed_jobs", "backlog").first():
            failures, backlog = state
            if not backlog and is_busy():
                request.leaves_work_to_worker = True
                break
            if time.monotonic() < deadline:
                time.sleep(0.1)
            elif failures < _MOST_FAILURES:
                return pending(request, f"The campaign is {work}.")
            else:
                problem = f"The campaign keeps failing while {work}. The server's log says why."
                return ApiError("server_error", problem).response()
    return None


def _has_worker(queue: str) -> bool:
    return needs_workers() and alive().filter(part=queue, reaches_broker=True).exists()


class Since(BaseModel):
    """The query of a route that may have to wait for the report."""

    since: float | None = Field(
        None,
        ge=0,
        le=10**10,
        description="Accept a report with every change up to this Unix time. The address to poll "
        "has it. By default it is now.",
    )


def wait_for_report(request: ApiRequest, campaign: Campaign, query: Since) -> HttpResponse | None:
    """Return None if the stored report is recent enough. Otherwise queue it, and reply so."""
    since = timezone.now() if query.since is None else datetime.fromtimestamp(query.since, UTC)
    if cache.covers(campaign, since):
        return None
    report = Report.objects.filter(campaign=campaign).first() or Report()
    if report.failed and query.since is not None:
        raise ApiError("server_error", "The report could not be computed. The log says why.")
    cache.allow_refresh_now(campaign)
    queue_report(campaign)
    if cache.covers(campaign, since):  # where there is no background worker, it has just been made
        return None
    step = cache.current_step(report).label
    return pending(request, f"The report is being computed. {step}.", since=since.timestamp())


def wait_for_figures(
    request: ApiRequest, campaign: Campaign, *, only_svg: bool
) -> HttpResponse | None:
    """Return None if the stored report's figures are drawn. Otherwise queue them, and reply so.

    If no background worker runs, return None too. The route then draws them itself.
    """
    missing = drawn_figures.undrawn(campaign, ["svg"] if only_svg else FIGURE_FORMATS)
    if not (missing and _has_worker(ANALYSIS_QUEUE)):
        return None
    if drawn_figures.take_failure(campaign):
        raise ApiError("server_error", "The report's figures could not be drawn. The log says why.")
    queue_figures(campaign, only_svg=only_svg)
    message = f"The report's figures are being drawn, with {count_of(len(missing), 'figure')} left."
    return pending(request, message, since=0)  # a newer report would need new figures
