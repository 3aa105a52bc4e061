"""Receiving a request's body, within a size limit that is large only for operators' uploads.

A web process imports this module before it sets up Django, so whatever needs the tables is imported
where it is used.
"""

import asyncio
import string
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any
from urllib.parse import quote

from django.db import InterfaceError, OperationalError, connection
from django.http import parse_cookie

from judging.campaigns.limits import UPLOAD_ADVICE, UPLOAD_BYTES
from judging.db.disk import is_disk_full
from judging.web.api import is_for_api
from judging.web.browsers import known_browser

#: The largest body that is accepted without a login.
SMALL_BYTES = 2**20
#: A connection is closed when its client has sent nothing for this long.
IDLE_SECONDS = 120
NEEDS_LOGIN = (
    f"Anything over {SMALL_BYTES // 2**20} MiB needs an operator's login. If you have one, log in "
    "and send it again."
)
TOO_LARGE = f"{UPLOAD_ADVICE} {NEEDS_LOGIN}"
_TOO_LARGE_FOR_API = (
    f"{UPLOAD_ADVICE} Anything over {SMALL_BYTES // 2**20} MiB needs a token that works and is not "
    "read-only."
)
_DISK_FULL = "The server’s disk for temporary files is full. Free some space, and send it again."

Message = dict[str, Any]
Send = Callable[[Message], Awaitable[None]]


def largest_body(cookie_header: str) -> int:
    """Return the size limit in bytes for a request with these cookies, without a query."""
    return UPLOAD_BYTES if known_browser(parse_cookie(cookie_header)) else SMALL_BYTES


async def receive_whole_request(
    site: Callable[..., Awaitable[None]],
    scheme: str,
    scope: Message,
    receive: Callable[[], Awaitable[Message]],
    send: Send,
) -> None:
    """Store an ASGI request's body, and only then pass the request to `site`.

    Waiting for the body here occupies none of the site's threads, so slow clients delay nobody.
    A body that is too large is refused as soon as that is known. `scheme` is "https" if visitors
    reach the site through an HTTPS proxy, and otherwise "http".
    """
    headers = dict(scope["headers"])
    limit = largest_body(headers.get(b"cookie", b"").decode("latin-1"))
    size, too_large = int(headers.get(b"content-length", 0)), TOO_LARGE
    is_chunked = b"transfer-encoding" in headers
    refuse = partial(_refuse, send, as_json=is_for_api(scope["path"]))
    if is_for_api(scope["path"]):
        limit, too_large = SMALL_BYTES, _TOO_LARGE_FOR_API
        if size > limit or is_chunked:
            try:
                limit = await asyncio.to_thread(
                    _limit_for_token, headers.get(b"authorization", b"")
                )
            except (InterfaceError, OperationalError):
                return await refuse(503, "The server cannot use its database. Send it again.")
    if size > limit:
        return await refuse(413, too_large)
    with SpooledTemporaryFile(SMALL_BYTES) as body:
        message: Message = {"more_body": size > 0 or is_chunked}
        while message.get("more_body"):
            try:
                async with asyncio.timeout(IDLE_SECONDS):
                    message = await receive()
            except TimeoutError:
                return await refuse(408, "The request stopped arriving. Send it again.")
            if message["type"] == "http.disconnect":
                return None
            if body.tell() + len(message["body"]) > limit:
                return await refuse(413, too_large)
            try:
                body.write(message["body"])
                body.flush()
            except OSError as error:
                if not is_disk_full(error):
                    raise
                with suppress(OSError):
                    body.close()  # which tries the write again
                return await refuse(507, _DISK_FULL)

        async def receive_stored() -> Message:
            chunk = body.read(SMALL_BYTES)
            return {"type": "http.request", "body": chunk, "more_body": bool(chunk)}

        scope = _for_wsgi(scope, body.tell()) | {"scheme": scheme}
        body.seek(0)
        return await site(scope, receive_stored, send)


def _for_wsgi(scope: Message, body_bytes: int) -> Message:
    # WSGI spells "-" as "_", so X_Forwarded_For could pass for the proxy's X-Forwarded-For.
    headers = [
        (name, value)
        for name, value in scope["headers"]
        if b"_" not in name and name != b"content-length"
    ]
    headers.append((b"content-length", b"%d" % body_bytes))  # a chunked request states no length
    ascii_query = quote(scope["query_string"], safe=string.punctuation).encode()
    return scope | {"headers": headers, "query_string": ascii_query}


def _limit_for_token(authorization: bytes) -> int:
    """Return the size limit for a request to the API. It closes the thread's connection."""
    from judging.access.tokens import find_token

    try:
        token = find_token(authorization.decode("latin-1"))
    finally:
        connection.close()
    return UPLOAD_BYTES if token and not token.read_only else SMALL_BYTES


async def _refuse(send: Send, status: int, text: str, *, as_json: bool) -> None:
    kind, body = b"text/plain; charset=utf-8", text.encode()
    if as_json:
        from judging.web.api.errors import ApiError

        code = {408: "timeout", 413: "too_large"}.get(status, "unavailable")
        response = ApiError(code, text).response()
        status, kind, body = response.status_code, b"application/json", response.content
    headers = [(b"content-type", kind), (b"connection", b"close")]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
