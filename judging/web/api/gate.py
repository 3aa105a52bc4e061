"""The middleware that admits a request to the API: who sends it, how often, and how large it is.

It runs before any body is parsed. A session's cookie counts for nothing here, so another site
cannot make an operator's browser use the API.
"""

import math
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import cast

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest, HttpResponse
from django.urls import set_urlconf
from django.utils.cache import add_never_cache_headers

from judging.access.throttle import client_address
from judging.access.tokens import find_token, note_use
from judging.text.wording import count_of
from judging.web.api import PREFIX, is_for_api
from judging.web.api.errors import ApiError

#: `prefbest.local` sets this key of the WSGI environment. No HTTP header can, as it has a dot.
LOCAL_KEY = "prefbest.local"
READING_METHODS = ("GET", "HEAD", "OPTIONS")
_PUBLIC_PATHS = (PREFIX, f"{PREFIX}docs", f"{PREFIX}openapi.json")
_URLS = "judging.web.api.urls"


@dataclass(frozen=True)
class Caller:
    """Who has sent a request."""

    #: None for `prefbest.local`, which has the data folder and so may do what a command may.
    account: User | None
    read_only: bool = False

    @property
    def username(self) -> str:
        """The name for a campaign's records. It is empty if there is no account."""
        return self.account.username if self.account else ""


class ApiRequest(HttpRequest):
    """The type of a request that has been admitted."""

    caller: Caller
    #: Set only if the request has found a background worker busy with assessors' newest answers.
    leaves_work_to_worker: bool


class MinuteCounts:
    """Counts each sender's requests for a minute at a time.

    The counts are this process's own, because counting in the database would make each read wait
    for SQLite's write lock.
    """

    def __init__(self) -> None:
        self._lock, self._counts, self._ends_at = threading.Lock(), Counter[object](), 0.0

    def take(self, sender: object) -> None:
        """Count a request, and refuse it if the sender has passed the limit."""
        with self._lock:
            if (now := monotonic()) >= self._ends_at:
                self._counts, self._ends_at = Counter(), now + 60
            self._counts[sender] += 1
            count, seconds = self._counts[sender], math.ceil(self._ends_at - now)
        if count > (limit := settings.PREFBEST_API_RATE):
            raise ApiError(
                "rate_limited",
                f"The limit is {count_of(limit, 'request')} a minute. Nothing was changed. Send "
                f"the request again in {count_of(seconds, 'second')}.",
                retry_after=seconds,
            )


def admit_api_requests(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Return middleware that gives the API's requests their `caller`, or refuses them."""
    counts = MinuteCounts()

    def middleware(request: HttpRequest) -> HttpResponse:
        if not is_for_api(request.path_info):
            return get_response(request)
        request.urlconf, request.user = _URLS, AnonymousUser()
        set_urlconf(_URLS)  # so that an error in any middleware is answered in JSON
        try:
            _admit(cast(ApiRequest, request), counts)
            response = get_response(request)
        except ApiError as error:
            response = error.response()
        if response.status_code == 405:
            allowed = ", ".join(sorted(response["Allow"].split(", ")))
            response = ApiError("method_not_allowed", f"This address takes {allowed}.").response()
            response["Allow"] = allowed
        add_never_cache_headers(response)
        return response

    return middleware


def _admit(request: ApiRequest, counts: MinuteCounts) -> None:
    if request.META.get(LOCAL_KEY) is True:
        request.caller = Caller(account=None)
        return
    token = find_token(request.headers.get("Authorization", ""))
    counts.take(token.account_id if token else client_address(request))
    if request.path_info in _PUBLIC_PATHS and request.method in READING_METHODS:
        return
    if token is None:
        raise ApiError(
            "unauthenticated",
            "The request has no token that works. Make one on the page API tokens, and send it in "
            "the header “Authorization: Bearer TOKEN”.",
        )
    if token.read_only and request.method not in READING_METHODS:
        raise ApiError("read_only", "This token is read-only, so it cannot change anything.")
    note_use(token)
    request.user, request.caller = token.account, Caller(token.account, token.read_only)
