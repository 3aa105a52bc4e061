"""Carrying out a write: once for each idempotency key, in a thread that can outlive its request.

The request waits a few seconds for that thread. If the write takes longer, the request is answered
with an address to poll, and a second thread stores the reply when it comes.
"""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import timedelta
from functools import partial, wraps
from typing import Any, cast

from django.contrib.auth.models import User
from django.core.handlers.exception import convert_exception_to_response
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.urls import set_urlconf

from judging.db.changes import after_changes, on_each_change
from judging.jobs.heartbeats import BEAT_SECONDS
from judging.models.access import ApiWrite
from judging.tasks import queue_advance
from judging.web.api import stored_writes, waiting
from judging.web.api.errors import ApiError
from judging.web.api.gate import READING_METHODS, ApiRequest
from judging.web.api.parsing import body_of, is_multipart
from judging.web.api.retries import fingerprint_of, key_of, key_reused
from judging.web.api.shortcuts import visible_campaigns

#: No write is begun while its account, or this process, has this many long writes running. Each
#: has a connection to the database, and competes with assessors' requests for the interpreter.
MOST_FOR_ACCOUNT, MOST_FOR_PROCESS = 3, 6

_Route = Callable[[HttpRequest], HttpResponse]
#: The ids of the writes that have outlived their requests in this process.
_long_writes: set[int] = set()

logger = logging.getLogger(__name__)


def carries_out_writes(run: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Decorate a route, so that a write is made once for each key, and a long one is polled."""

    @wraps(run)
    def view(request: ApiRequest, **ids: Any) -> HttpResponse:
        # `prefbest.local` has no account, and its pipe neither loses a reply nor times out.
        if request.method in READING_METHODS or (account := request.caller.account) is None:
            return run(request, **ids)
        try:
            return _reply_to(request, account, ids.get("campaign_id"), partial(run, **ids))
        except ApiError as error:
            return error.response()

    return view


def _reply_to(
    request: ApiRequest, account: User, campaign_id: int | None, route: _Route
) -> HttpResponse:
    if not is_multipart(request):  # a form has been read already
        body_of(request)  # this keeps the body, whose stream ends with the request
    key = key_of(request)
    fingerprint = fingerprint_of(request) if key else ""
    if campaign_id is not None and not visible_campaigns(request).filter(pk=campaign_id).exists():
        campaign_id = None  # the route will refuse it, and it may not fit the column
    while True:
        if key and (response := _reply_to_retry(account, key, fingerprint)):
            return response
        if not request.path_info.endswith("/stop"):  # nothing may delay an end to spending
            _require_room(account)
        if write := stored_writes.begin(account, key, fingerprint, campaign_id):
            return _carry_out(request, write, route)


def _reply_to_retry(account: User, key: str, fingerprint: str) -> HttpResponse | None:
    """Return the reply of the earlier write with this key, or None if the key is free."""
    deadline = time.monotonic() + waiting.WAIT_SECONDS
    while earlier := stored_writes.find(account, key=key):
        if earlier.fingerprint != fingerprint:
            raise key_reused()
        if earlier.alive_at is None or time.monotonic() >= deadline:
            return stored_writes.reply_of(earlier)
        time.sleep(0.1)
    return None


def _require_room(account: User) -> None:
    own = stored_writes.count_running(account, timedelta(seconds=waiting.WAIT_SECONDS))
    if own >= MOST_FOR_ACCOUNT:
        problem = f"Your account has {own} long writes running, and may begin no more."
    elif len(_long_writes) >= MOST_FOR_PROCESS:
        problem = "The server has as many long writes running as it can."
    else:
        return
    advice = "Nothing was changed. Send the request again when one of them has ended."
    raise ApiError("rate_limited", f"{problem} {advice}", retry_after=5)


def _carry_out(request: ApiRequest, write: ApiWrite, route: _Route) -> HttpResponse:
    if connection.in_atomic_block:  # another thread could not see what the transaction holds
        response = _run(request, write, route)
    else:
        # A process that is told to stop waits for these threads, for as long as `serve` lets it.
        threads = ThreadPoolExecutor(2, thread_name_prefix="write")
        work = threads.submit(_run_in_thread, request, write, route)
        try:
            if not wait([work], waiting.WAIT_SECONDS).done:
                _keep_uploads(request, until=work)
                _long_writes.add(write.pk)
                threads.submit(_see_through, write, work)
                return stored_writes.still_running(write)
        finally:
            threads.shutdown(wait=False)
        response = work.result()
    stored_writes.end(write, response, is_polled=False)
    return response


def _keep_uploads(request: HttpRequest, until: Future[HttpResponse]) -> None:
    """Put off closing the request, which deletes its uploaded files, until the work has ended."""
    close = request.close
    request.close = lambda: until.add_done_callback(lambda _: close())  # type: ignore[method-assign]


def _run(request: ApiRequest, write: ApiWrite, route: _Route) -> HttpResponse:
    """Return the route's reply. An unexpected error is logged and answered as in any request."""

    def recording_changes(request: HttpRequest) -> HttpResponse:
        with (
            after_changes(queue_advance),
            on_each_change(partial(stored_writes.note_change, write)),
        ):
            return route(request)

    return cast(HttpResponse, convert_exception_to_response(recording_changes)(request))


def _run_in_thread(request: ApiRequest, write: ApiWrite, route: _Route) -> HttpResponse:
    set_urlconf(request.urlconf)
    try:
        return _run(request, write, route)
    finally:
        connection.close()


def _see_through(write: ApiWrite, work: Future[HttpResponse]) -> None:
    """Show that the write is alive until it ends, and then store its reply."""
    try:
        while not work.done():
            stored_writes.note_alive(write)
            connection.close()
            wait([work], BEAT_SECONDS)
        response = work.result()
        stored_writes.end(write, response, is_polled=True)
        facts = {"user": write.account.username, "write": write.pk, "status": response.status_code}
        logger.info("Long write ended", extra={"facts": facts})
    finally:
        _long_writes.discard(write.pk)
        connection.close()
