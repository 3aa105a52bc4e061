"""What all emulators share: a server, a clock, injected faults, and a record of charges."""

import html
import json
import random
import re
import threading
import time
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal
from enum import Enum, auto
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

DAY = 86400

Message = dict[str, Any]


class Fault(Enum):
    """A way in which an emulator can make an API call fail."""

    DROPPED = auto()  # the request never arrives
    LOST_REPLY = auto()  # it takes effect, and the connection closes
    NOT_JSON = auto()  # it takes effect, and a proxy answers with a page
    SERVER_ERROR = auto()
    THROTTLED = auto()


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    query: dict[str, str]
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True)
class Answer:
    status: int = 200
    #: Text is sent as a page, and anything else as JSON.
    content: Any = None
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Charge:
    worker_id: str
    submission_id: str
    amount: Decimal
    fee: Decimal


@dataclass(frozen=True)
class Place:
    """A place that a crowd worker has accepted, with the link to which the platform sends them."""

    worker_id: str
    submission_id: str
    url: str


class Emulator(ABC):
    """The side of a platform that crowd workers use, and its record of what it has charged."""

    def __init__(self, seed: int = 0) -> None:
        self.funds = Decimal(10**6)
        self.charges: list[Charge] = []
        self.lock = threading.RLock()
        self._rng = random.Random(seed)
        self._skipped = 0.0

    @property
    def spent(self) -> Decimal:
        return sum((charge.amount + charge.fee for charge in self.charges), Decimal(0))

    def now(self) -> float:
        return time.time() + self._skipped

    def wall_time(self, moment: float) -> float:
        """Convert the emulator's time to real time, in which skipping makes events older."""
        return moment - self._skipped

    def skip(self, span: timedelta) -> None:
        with self.lock:
            self._skipped += span.total_seconds()
            self.tick()

    def charge(self, worker_id: str, submission_id: str, amount: Decimal) -> None:
        self.charges.append(Charge(worker_id, submission_id, amount, self.fee_on(amount)))

    def new_id(self) -> str:
        return f"{self._rng.getrandbits(96):024x}"

    def new_worker(self) -> str:
        return self.new_id()

    @abstractmethod
    def fee_on(self, amount: Decimal) -> Decimal: ...

    @abstractmethod
    def tick(self) -> None:
        """Do what the platform does by itself as time passes."""

    @abstractmethod
    def accept(self, worker_id: str) -> Place | None:
        """Give the crowd worker a place, or return None if there is none for them."""

    @abstractmethod
    def submit(self, place: Place, code: str = "") -> None: ...

    @abstractmethod
    def give_back(self, place: Place) -> None:
        """Return the place as a crowd worker does, with the platform's own button."""

    def leave(self, place: Place, page: str) -> None:
        """Do what this page of prefbest tells a crowd worker with no finished task to do."""
        link = re.search(r'<a class="button[^"]*" href="(http[^"]*)"', page)
        if link:
            self.follow(place, html.unescape(link[1]))
        elif re.search("return|give your place back", page):
            self.give_back(place)

    def follow(self, place: Place, url: str) -> None:
        """Open an address on the platform as a crowd worker. Unknown addresses do nothing."""
        return


class ApiEmulator(Emulator):
    """An emulator with an HTTP API, which is served on loopback inside a `with` block.

    Besides providing the abstract methods, a subclass must:

    - call `charge` for each approval and each bonus, since `rehearse` checks the ledger by those;
    - refuse to spend more than `funds`, with the word "funds" in its message;
    - refuse every call while `revoked` is set, with the word "invalid" in its message;
    - list at most `page_size` submissions in one reply;
    - override `follow`, if the platform's `exit` sends a crowd worker with no finished task to an
      address, so that opening it gives the place back. Without such an address, prefbest's page
      must say "return" or "give your place back", which is what `leave` looks for.
    """

    def __init__(self, seed: int = 0) -> None:
        super().__init__(seed)
        #: The name of each API call that arrived.
        self.calls: list[str] = []
        self.revoked, self.page_size = False, 100
        #: The probability that a call meets a random fault.
        self.fault_rate = 0.0
        self.faults_met = 0
        self._planned: defaultdict[str, deque[Fault | Callable[[], object]]] = defaultdict(deque)
        self._fault_rng = random.Random(seed)

    def __enter__(self) -> Self:
        handler = type("Handler", (_Handler,), {"emulator": self})
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def plan(self, operation: str, *events: Fault | Callable[[], object]) -> None:
        """Queue a fault, or a function to run first, for each of the operation's next calls."""
        self._planned[operation].extend(events)

    def respond(self, call: Call) -> Answer | None:
        """Return the answer to a request, or None to close the connection without one."""
        with self.lock:
            operation = self.operation(call)
            if operation is None:
                self.tick()
                return self.page(call)
            self.calls.append(operation)
            fault = self._next_fault(operation)
            if fault == Fault.DROPPED:
                return None
            if fault in (Fault.SERVER_ERROR, Fault.THROTTLED):
                return self.failure(fault)
            answer = self.api(operation, call)
        if fault == Fault.NOT_JSON:
            return Answer(502, "<h1>Bad Gateway</h1>")
        return None if fault == Fault.LOST_REPLY else answer

    def _next_fault(self, operation: str) -> Fault | None:
        event = self._planned[operation].popleft() if self._planned[operation] else None
        if event is None and self._fault_rng.random() < self.fault_rate:
            event = self._fault_rng.choice(list(Fault))
        if isinstance(event, Fault):
            self.faults_met += 1
            return event
        if event:
            event()
        return None

    @property
    @abstractmethod
    def outstanding(self) -> Decimal:
        """What the open places and the submissions in review would cost."""

    @abstractmethod
    def approve(self, submission_id: str, /) -> None:
        """Approve a submission, as someone does on the platform's own site."""

    @abstractmethod
    def operation(self, call: Call) -> str | None:
        """Return the name of the API operation, or None if a browser is asking for a page."""

    @abstractmethod
    def api(self, operation: str, call: Call) -> Answer:
        """Carry out an operation, and return the reply that the platform's API would give."""

    @abstractmethod
    def page(self, call: Call) -> Answer:
        """Return one of the platform's pages for crowd workers.

        Only the tests with a real browser open these, so without such a test a 404 is enough.
        """

    @abstractmethod
    def failure(self, fault: Fault) -> Answer:
        """Return the platform's reply for `Fault.SERVER_ERROR` or `Fault.THROTTLED`."""


def to_the_cent(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


class _Handler(BaseHTTPRequestHandler):
    emulator: ApiEmulator
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self) -> None:
        target = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.command, target.path, dict(parse_qsl(target.query)), headers, body)
        answer = self.emulator.respond(call)
        if answer is None:
            self.close_connection = True
            return
        is_page = isinstance(answer.content, str)
        text = answer.content if is_page else json.dumps(answer.content)
        content = b"" if answer.content is None else text.encode()
        kind = "text/html; charset=utf-8" if is_page else "application/json"
        self.send_response(answer.status)
        for name, value in ({"Content-Type": kind} | answer.headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve  # noqa: N815

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, because the addresses hold ids."""
