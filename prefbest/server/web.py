"""The web server: granian, with several web processes that each run the site in several threads."""

import asyncio
import atexit
import gc
import json
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from copy import deepcopy
from functools import partial
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.http import HTTP1Settings
from granian.log import LogLevels

from evaluation import InputError
from judging.access.links import serving_at
from judging.web.bodies import IDLE_SECONDS, Message, Send, receive_whole_request
from prefbest.config.home import make_home
from prefbest.config.logs import Formatter, log_as
from prefbest.server import stopping
from prefbest.server.open_files import make_room_for
from prefbest.server.threads import Threads

#: One for each core, up to four, because each takes memory. Granian runs only one on Windows.
DEFAULT_PROCESSES = 1 if sys.platform == "win32" else min(os.cpu_count() or 1, 4)
#: For each process, besides its assessors' thread. Each keeps a connection to the database.
DEFAULT_THREADS = 3

# For each process. A browser keeps several open.
_CONNECTIONS = 900
# A garbage collection then pauses a web process for a few milliseconds. With 50,000 it takes 40.
_OBJECTS_BETWEEN_COLLECTIONS = 5000
# While one thread computes, another waits this long for the interpreter after each query and each
# row. With Python's usual 5 ms, an operator's upload would make submitting a task take seconds.
_SWITCH_SECONDS = 0.0003
# The addresses that mean "listen everywhere", each with the address to use from this machine.
_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
# The environment variable in which `Server.run` passes arguments to the web processes.
_ARGUMENTS = "_PREFBEST_WEB_ARGUMENTS"


class Server:
    """A web server for one address, given as HOST:PORT. Port 0 means any free port."""

    def __init__(self, bind: str) -> None:
        """Take the port at once, so that a busy port is refused before anything else happens."""
        self._host, port = _parse_bind(bind)
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        try:
            self._socket = socket.create_server((self._host, port), family=family)
        except OSError as error:
            cause = str(error.strerror).partition(" (while")[0]  # the rest repeats the address
            raise InputError(
                f"Cannot listen on {bind} ({cause}). If prefbest or its demo is running there, "
                "stop it; or choose another address with --bind."
            ) from error
        self._address, self._port = self._socket.getsockname()[:2]
        host = _EVERY_ADDRESS.get(self._host, self._host)
        self._host_in_url = f"[{host}]" if ":" in host else host
        own_url = f"http://{self._host_in_url}:{self._port}"
        self.url: str = settings.PREFBEST_URL if settings.PREFBEST_URL_IS_SET else own_url

    def advice(self) -> str | None:
        """Return a warning if the settings do not suit this server's address."""
        if self._host in _EVERY_ADDRESS and not settings.PREFBEST_URL_IS_SET:
            return (
                "Requests from other machines will be refused. To allow them, set PREFBEST_URL to "
                "the address that those machines use."
            )
        if self.url.startswith("https:") and not settings.PREFBEST_PROXY:
            return (
                "All visitors will share one rate limit. To separate them, set PREFBEST_PROXY to "
                "the address that your HTTPS proxy connects from, such as 127.0.0.1."
            )
        return None

    def run(self, *, processes: int, threads: int) -> None:
        """Answer requests until SIGINT or SIGTERM, and replace any web process that dies."""
        scheme = urlsplit(self.url).scheme
        os.environ[_ARGUMENTS] = json.dumps([Formatter.part, self._host_in_url, scheme, threads])
        # A forked process would share this one's database connections, locks and pipes.
        multiprocessing.set_start_method("spawn", force=True)
        # These three keep the current folder off the web processes' import path, where a user's
        # own evaluation.py would hide our package.
        os.environ["PYTHONSAFEPATH"] = "1"
        target, working_dir = f"{__file__}:start_web_process", Path(__file__).parents[2]
        granian = Granian(
            target,
            factory=True,
            working_dir=working_dir,
            address=self._address,
            port=self._port,
            # With granian's own WSGI interface, a client that sends slowly would occupy a thread.
            interface=Interfaces.ASGI,
            http=HTTPModes.http1,
            http1_settings=HTTP1Settings(header_read_timeout=IDLE_SECONDS * 1000),
            websockets=False,
            workers=processes,
            backpressure=make_room_for(_CONNECTIONS, threads=threads + 1),
            respawn_failed_workers=True,
            respawn_interval=0,
            workers_kill_timeout=stopping.GRANIANS_LIMIT,
            log_level=LogLevels.warning,
            log_dictconfig=deepcopy(settings.LOGGING),
        )
        granian.on_startup(stopping.limit_time_to_stop)
        if sys.platform != "win32":
            # Granian reloads on SIGHUP, so closing the terminal would leave the server running.
            hangup = signal.getsignal(signal.SIGHUP)
            granian.on_startup(partial(signal.signal, signal.SIGHUP, hangup))
        self._leave_port_to_granian()
        make_home(settings.PREFBEST_HOME)
        with self._socket, serving_at(self.url):
            granian.serve()

    def wait_until_listening(self) -> None:
        """Return when a web process accepts connections. Call this from another thread."""
        address = (_EVERY_ADDRESS.get(self._address, self._address), self._port)
        while True:
            time.sleep(0.1)
            with suppress(OSError):
                if _ARGUMENTS in os.environ:  # before `run`, our own socket would accept
                    return socket.create_connection(address).close()

    def _leave_port_to_granian(self) -> None:
        """Stop listening, because granian opens sockets of its own.

        On Linux it opens them only once a web process has started, and with SO_REUSEPORT. A second
        `serve` that began in that interval would share the port and get half of the requests. So
        a socket that does not listen keeps the port from everyone who lacks that option.
        """
        self._socket.close()
        if sys.platform == "linux":
            self._socket = socket.socket(self._socket.family)
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
            self._socket.bind((self._address, self._port))
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, False)
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, True)


def start_web_process() -> Callable[..., Awaitable[None]]:
    """Set up a new web process and return its ASGI application. Granian calls this."""
    threading.Thread(target=stopping.exit_with_parent, daemon=True).start()
    # Skip Python's teardown, during which granian's native threads sometimes crash noisily.
    atexit.register(os._exit, 0)
    part, host, scheme, threads = json.loads(os.environ[_ARGUMENTS])
    log_as(part)
    settings.ALLOWED_HOSTS.append(host)
    gc.set_threshold(50_000)  # as in `prefbest.cli`, which makes loading the site faster
    from prefbest.wsgi import application

    import_module(settings.ROOT_URLCONF)  # so that the first visitor does not wait for the views
    gc.freeze()  # or each full garbage collection would pause requests to examine every library
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(_SWITCH_SECONDS)
    return partial(asgi_application, Threads(application, for_others=threads), scheme)


async def asgi_application(
    site: Threads,
    scheme: str,
    scope: Message,
    receive: Callable[[], Awaitable[Message]],
    send: Send,
) -> None:
    """Answer one request, or follow the web process's lifespan, which is its start and its end."""
    if scope["type"] != "lifespan":
        await receive_whole_request(site, scheme, scope, receive, send)
        return
    await receive()
    stopping.heed_only_first_sigterm()
    await send({"type": "lifespan.startup.complete"})
    await receive()
    # A thread needs the event loop to finish its response, even if the client has all of it.
    await asyncio.to_thread(site.shutdown)
    await send({"type": "lifespan.shutdown.complete"})


def _parse_bind(bind: str) -> tuple[str, int]:
    host, _, port = bind.rpartition(":")
    if not (port.isdecimal() and int(port) <= 65535):
        raise InputError(f"--bind must be HOST:PORT, such as 127.0.0.1:8000, not {bind!r}.")
    return host.strip("[]") or "127.0.0.1", int(port)
