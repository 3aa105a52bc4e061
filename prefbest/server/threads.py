"""The threads in which a web process runs the site. Assessors have a thread of their own."""

import asyncio
import io
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any

from a2wsgi import WSGIMiddleware
from a2wsgi.wsgi import build_environ

from judging.web.bodies import SMALL_BYTES, Message, Send
from prefbest.database.statements import prepare_repeated_queries

#: The paths of the pages on which people judge, and of the files that those pages load.
_ASSESSORS_PATHS = ("/judge/", "/work/", "/static/")
#: A page whose assessor is waiting for a task sends this header each time that it checks for one.
_LOWEST_PRIORITY = (b"priority", b"u=7")


class Threads:
    """An ASGI application that runs a WSGI application in threads, one of them for assessors.

    An operator's upload or API call can take minutes, so it must not use the assessors' thread.
    """

    def __init__(self, application: Any, *, for_others: int) -> None:
        self._application = application
        # A second thread would compete for the interpreter with the one that holds a lock in the
        # database, and so delay all who wait for that lock. More processes serve more assessors.
        self._assessors = ThreadPoolExecutor(1, initializer=prepare_repeated_queries)
        # Only one check at a time joins that thread's queue, so a waiting crowd delays no answer.
        self._turn_to_check = asyncio.Lock()
        # The queue of a response has no limit, so a client that reads slowly occupies no thread.
        self._others = WSGIMiddleware(application, workers=for_others, send_queue_size=0)

    async def __call__(
        self, scope: Any, receive: Callable[[], Awaitable[Any]], send: Callable[..., Any]
    ) -> None:
        """Answer a request that `receive_whole_request` has received."""
        is_small = int(dict(scope["headers"])[b"content-length"]) <= SMALL_BYTES
        if is_small and scope["path"].startswith(_ASSESSORS_PATHS):
            body = (await receive())["body"]
            async with (
                self._turn_to_check if _LOWEST_PRIORITY in scope["headers"] else nullcontext()
            ):
                await self._answer_at_once(scope, body, send)
        else:
            await self._others(scope, receive, send)

    def shutdown(self) -> None:
        """Wait for the requests that are under way."""
        self._assessors.shutdown()
        self._others.executor.shutdown()

    async def _answer_at_once(self, scope: Any, body: bytes, send: Send) -> None:
        """Give a thread the whole request, and take the whole response from it.

        `WSGIMiddleware` streams both, for which the thread waits for the event loop five times.
        """
        start: Message = {"type": "http.response.start"}
        stream: Any = io.BytesIO(body)

        def start_response(status: str, headers: list[tuple[str, str]], *error: object) -> None:
            start["status"] = int(status[:3])
            start["headers"] = [
                (name.lower().encode("latin-1"), value.strip().encode("latin-1"))
                for name, value in headers
            ]

        def respond() -> bytes:
            response = self._application(build_environ(scope, stream), start_response)
            try:
                return b"".join(response)
            finally:
                response.close()

        content = await asyncio.get_running_loop().run_in_executor(self._assessors, respond)
        await send(start)
        await send({"type": "http.response.body", "body": content})
