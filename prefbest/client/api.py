"""Calls to the REST API, with retries, paging and waiting for long work."""

import time
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

import httpx

from prefbest.client.errors import Error, warn
from prefbest.client.inputs import as_json

PREFIX = "/api/v1"
#: A JSON object, as the API's description defines it for each route.
Reply = dict[str, Any]
#: A field of a multipart form: its name, and then its file name if it has one, and its content.
Part = tuple[str, tuple[str | None, bytes]]

_PAGE_SIZE = 10_000
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8.0
#: For this long a failed request is sent again, which is enough for a server to restart.
_RETRY_SECONDS = 60.0
#: An address that has never answered is probably wrong, so it is given up sooner.
_FIRST_CONTACT_SECONDS = 1.0
_PASSING_FAILURES = (408, 502, 503, 504)
#: How often a write that the server has dropped is sent again. The write may be what stops it.
_MOST_RESTARTS = 2
_FAILED_POLLS = (
    "unreachable",
    "unexpected_reply",
    "unavailable",
    "unauthenticated",
    "rate_limited",
)
_MAY_BE_MADE = "The change may have been made, so check before you ask for it again."


class Api:
    """The API of one site, reached through an HTTP client that knows its address and the token."""

    def __init__(
        self, http: httpx.Client, place: str, timeout: float, *, resends: bool = True
    ) -> None:
        """`place` names the site in messages, and `timeout` is the longest wait in seconds.

        Turn `resends` off for a site that ignores idempotency keys.
        """
        self.place, self._http, self._timeout, self._resends = place, http, timeout, resends
        self._has_answered = False

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, **query: object) -> Reply:
        return self.call("GET", path, query=query)

    def call(self, method: str, path: str, **request: Any) -> Reply:
        """Return the JSON of `send`, and issue its warnings."""
        response = self.send(method, path, **request)
        if (reply := _json_object(response)) is None:
            raise self._unexpected(response)
        warn(reply.get("warnings", ()))
        return reply

    def items(self, path: str, **query: object) -> list[Reply]:
        """Return the items of every page of a list."""
        items, offset = [], 0
        while offset is not None:
            page = self.get(path, **query, offset=offset, limit=_PAGE_SIZE)
            items += page["items"]
            offset = page["next_offset"]
        return items

    def items_by_id(self, path: str) -> list[Reply]:
        """Do as `items` does, for a list whose changes would make offsets repeat or skip items."""
        page = self.get(path, limit=_PAGE_SIZE)
        items: list[Reply] = page["items"]
        while page["next_offset"] is not None:
            page = self.get(path, after=items[-1]["id"], limit=_PAGE_SIZE)
            items += page["items"]
        return items

    def send(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: Mapping[str, object] | None = None,
        parts: Sequence[Part] | None = None,
    ) -> httpx.Response:
        """Return the successful reply to a request, once any long work behind it has ended.

        `path` follows `PREFIX`. A `body` is sent as JSON, and `parts` as a multipart form.
        """
        if self._http.is_closed:
            raise Error("wrong_state", f"The connection to {self.place} has been closed.")
        # Every retry has this key too, so the server makes the change only once.
        headers = {} if method == "GET" else {"Idempotency-Key": uuid.uuid4().hex}
        params = {name: value for name, value in (query or {}).items() if value is not None}
        deadline = time.monotonic() + self._timeout
        content: dict[str, Any] = {"files": parts}
        if body is not None:
            content, headers["Content-Type"] = {"content": as_json(body)}, "application/json"
        content |= {"params": params or None, "headers": headers}
        restarts = 0
        while True:
            try:
                response = self._with_retries(method, PREFIX + path, deadline, **content)
                return self._once_ended(method, response, deadline)
            except Error as error:
                if error.code != "interrupted" or (restarts := restarts + 1) > _MOST_RESTARTS:
                    raise

    def _once_ended(self, method: str, response: httpx.Response, deadline: float) -> httpx.Response:
        """Poll for as long as the reply to a request with this method says to."""
        while response.status_code == httpx.codes.ACCEPTED and "poll" in response.json():
            waiting = response.json()
            if not _pause(_retry_after(response) or 1.0, deadline):
                problem = f"{self.place} has not finished within {self._timeout:g} seconds."
                raise Error("timeout", f"{problem} {waiting['message']}")
            # Only the path is followed, so that the token goes to no other host.
            poll = httpx.URL(waiting["poll"]).raw_path.decode()
            try:
                response = self._with_retries("GET", poll, deadline)
            except Error as error:
                # These say nothing about a write, which goes on without the poll.
                if method == "GET" or error.code not in _FAILED_POLLS:
                    raise
                raise Error(error.code, f"{error} {_MAY_BE_MADE}", error.status) from None
        return response

    def _with_retries(self, method: str, url: str, deadline: float, **more: Any) -> httpx.Response:
        pause, failing_since = _FIRST_PAUSE, None
        while True:
            patience = _RETRY_SECONDS
            try:
                response = self._http.request(method, url, **more)
            except httpx.RequestError as failure:
                error, wait = self._unreachable(method, failure), pause
                if isinstance(failure, httpx.ConnectError) and not self._has_answered:
                    patience = _FIRST_CONTACT_SECONDS
            else:
                self._has_answered = True
                if response.is_success:
                    return response
                error, wait = self._refusal(response), _retry_after(response) or pause
                if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
                    patience = self._timeout
                elif response.status_code not in _PASSING_FAILURES:
                    raise error
            failing_since = failing_since or time.monotonic()
            if not (self._resends and _pause(wait, min(deadline, failing_since + patience))):
                raise error
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _refusal(self, response: httpx.Response) -> Error:
        details = _json_object(response) or {}
        code, message = details.pop("code", None), details.pop("message", None)
        if isinstance(code, str) and isinstance(message, str):
            return Error(code, message, response.status_code, details)
        return self._unexpected(response)

    def _unexpected(self, response: httpx.Response) -> Error:
        advice = "Check that this is the address of a prefbest server, and that it is running."
        if response.has_redirect_location:
            advice = f"It redirects to {response.headers['Location'].partition('?')[0]}. {advice}"
        status = f"{response.status_code} {response.reason_phrase}".strip()
        problem = f"{self.place} gave a reply that is not the API's (HTTP {status})."
        return Error("unexpected_reply", f"{problem} {advice}", response.status_code)

    def _unreachable(self, method: str, failure: httpx.RequestError) -> Error:
        cause = str(failure).rstrip(".") or type(failure).__name__
        message = f"{self.place} does not answer ({cause})."
        if method != "GET" and self._has_answered:
            message += f" {_MAY_BE_MADE}"
        return Error("unreachable", message)


def _json_object(response: httpx.Response) -> Reply | None:
    try:
        value = response.json()
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _retry_after(response: httpx.Response) -> float | None:
    seconds = response.headers.get("Retry-After", "")
    return float(seconds) if seconds.isdecimal() else None


def _pause(seconds: float, deadline: float) -> bool:
    """Sleep and return True, or return False at once if the sleep would pass the deadline."""
    if time.monotonic() + seconds > deadline:
        return False
    time.sleep(seconds)
    return True
