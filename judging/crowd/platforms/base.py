"""The interface that every crowd platform implements, and the records that pass through it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import ClassVar

from django.http import QueryDict

from judging.crowd.models import Assignment, Offer, Payment, Publication
from judging.crowd.platforms.errors import PlatformError, TurnedAwayError

NOT_A_PLACE = (
    "This link does not match a place that you hold in this study. Please open the study from "
    "the platform. A preview has no real pairs."
)


@dataclass(frozen=True)
class Account:
    """The operator's account on the platform."""

    currency: str
    #: The platform's fee on one task, with any tax.
    fee: Decimal
    balance: Decimal | None = None
    currency_assumed: bool = False


@dataclass(frozen=True)
class Visit:
    """The ids in a crowd worker's link. They are only a claim until `Platform.confirm` agrees."""

    worker_id: str
    submission_id: str
    place_id: str = ""
    submit_to: str = ""


@dataclass(frozen=True)
class Exit:
    """The text, completion code and button with which a crowd worker goes back to the platform."""

    text: str
    code: str = ""
    url: str = ""
    button: str = ""
    #: Form fields to post to `url`. Without any, `url` is shown as a link.
    fields: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SeenSubmission:
    """One crowd worker's place, as the platform reports it."""

    worker_id: str
    submission_id: str
    status: Assignment.Status
    #: Set this only if the platform has one offer for each place, which `confirm` returns. The
    #: submission is then matched by this offer, and not by its id.
    offer: Offer | None = None
    started_at: datetime | None = None
    submitted_at: datetime | None = None
    #: True if it was submitted at some time, even if it has since been returned or rejected.
    was_submitted: bool = False


@dataclass
class PlatformState:
    """What one reading of the platform found out about a publication."""

    submissions: list[SeenSubmission] = field(default_factory=list)
    #: The number of places that are free or taken, and not yet submitted.
    places: int = 0
    #: Why the publication must stop, if someone has stopped or edited it on the platform.
    ended: str = ""
    #: The fewest places that hiring any further would have free or taken, if the platform cannot
    #: take places back.
    fewest_places: int = 0
    #: The calls that failed. The places that they would have read count as still on offer.
    failures: list[PlatformError] = field(default_factory=list)


class Platform(ABC):
    """A site that sends crowd workers to prefbest and takes them back when they are done.

    One instance serves one publication. A subclass must set `title`, `introduction` and `options`,
    and implement `usual_account`, `audience`, `visit` and `exit`.
    """

    title: ClassVar[str]
    #: What the operator should know before publishing there.
    introduction: ClassVar[str]
    #: The fields of a publication that the operator sets here, besides those of every platform.
    #: A platform with an API normally has at least `at_once`, `title` and `description`.
    options: ClassVar[tuple[str, ...]]
    #: The platform's minimum hourly pay, by currency.
    floors: ClassVar[Mapping[str, Decimal]] = {}
    #: Whether it refuses pay under its hourly minimum, and requires back pay for slow tasks.
    enforces_floor: ClassVar[bool] = False
    #: Whether it may refuse a rejection, and then pay the submission in full.
    limits_rejections: ClassVar[bool] = False

    def __init__(self, publication: Publication) -> None:
        self.publication = publication

    @abstractmethod
    def usual_account(self) -> Account:
        """Return the usual currency and fee, without asking the platform."""

    def account(self) -> Account:
        """Return the operator's real currency, fee and balance, if the platform can report them."""
        return self.usual_account()

    @abstractmethod
    def audience(self) -> str:
        """Say who may take part, for the quote."""

    def notices(self) -> list[str]:
        """Return anything that the operator should know about this publication."""
        return []

    def is_preview(self, query: QueryDict) -> bool:
        """Return True if the link should show an example, and no real task."""
        return False

    @abstractmethod
    def visit(self, query: QueryDict) -> Visit:
        """Read the ids from a link's parameters. Raise TurnedAwayError if they are not valid."""

    def confirm(self, visit: Visit) -> Offer | None:
        """Admit the visitor. A platform without an API cannot be asked who holds a place."""
        return None

    @abstractmethod
    def exit(self, assignment: Assignment, *, finished: bool) -> Exit:
        """Return the way to submit a finished task, or else to give the place back."""

    def framing_sites(self) -> list[str]:
        """Return the sites that may show crowd workers' pages in a frame and receive forms."""
        return []

    def collection(self, query: QueryDict) -> Exit | None:
        """Return the way to collect a payment, if that is what the link is for."""
        return None


class ApiPlatform(Platform):
    """A platform on which prefbest offers places and pays by itself, through an API.

    A subclass must also set `default_endpoint` and `offer_size`, and implement the abstract methods
    below. Each sync (see `publishing.syncing`) calls `read_state` first. It then withdraws places,
    pays, blocks people, offers places and cleans up, as needed.

    A failed call must raise `RefusedError` if it certainly had no effect, and `PlatformError`
    otherwise. prefbest relies on that difference to pay nobody twice.
    """

    default_endpoint: ClassVar[str]
    #: The most places that one offer may buy.
    offer_size: ClassVar[int]
    #: Whether a worker can take back a submission that is in review.
    takes_returns: ClassVar[bool] = False

    @abstractmethod
    def confirm(self, visit: Visit) -> Offer | None:
        """Ask the platform, and raise TurnedAwayError unless the visitor holds the place.

        Return the offer that bought the place, if the platform has one offer for each place.
        """

    @abstractmethod
    def read_state(self) -> PlatformState:
        """Read the submissions and the places, and record what became of each offer.

        Read each later page of a list with `retrying.retried`, since a sync does not read twice.

        Call `offer.mark` to move each offer that is `SENT` to `OPEN` or `FAILED`, and each that is
        `WITHDRAWN` to `CLOSED` once nobody can be working on it.
        """

    def has_read(self, assignment: Assignment) -> bool:
        """Return False if the last `read_state` could not read this assignment's place."""
        return True

    def task_fee(self) -> Decimal:
        """Return the fee on one task, as the last `read_state` or `prepare` found it to be."""
        return self.publication.fee

    def approval_price(self) -> tuple[Decimal, Decimal]:
        """Return the reward and the fee that approving one submission costs."""
        return self.publication.reward, self.publication.fee

    @abstractmethod
    def prepare(self, places: int) -> None:
        """Create what `open` needs and costs nothing, such as a draft study, unless it exists."""

    @abstractmethod
    def open(self, offer: Offer) -> None:
        """Buy the offer's places, and mark the offer as open."""

    @abstractmethod
    def withdraw(self, keep: int, waiting: int) -> bool:
        """Reduce the `waiting` places to `keep`, and return True if any were taken back.

        Every sync calls this, even before `prepare`, and even if no place is surplus. It never adds
        a place. If `keep` is 0, a place that someone gives back must not be offered again.
        """

    @abstractmethod
    def set_blocked(self, worker_id: str, *, blocked: bool) -> None:
        """Prevent a crowd worker from taking further places, or allow it again."""

    @abstractmethod
    def approve(self, assignment: Assignment) -> bool:
        """Pay the reward, and return True if the platform shows that. A repeat must not pay."""

    def request_return(self, assignment: Assignment, reason: str) -> None:
        """Ask the worker to return the submission, unless somebody has asked already."""
        raise NotImplementedError

    @abstractmethod
    def reject(self, assignment: Assignment, reason: str) -> None:
        """Refuse to pay for a submission, and tell the crowd worker the reason."""

    @abstractmethod
    def prepare_bonus(self, payment: Payment) -> None:
        """Set the payment's fee and reference, without moving any money."""

    @abstractmethod
    def send_bonus(self, payment: Payment) -> None:
        """Pay a prepared bonus. prefbest retries this by itself only after a `RefusedError`."""

    @abstractmethod
    def bonus_state(self, payment: Payment) -> Payment.State | None:
        """Return DONE if the bonus has arrived, SENT if it is on its way, and None if unseen."""

    @abstractmethod
    def clean_up(self, *, finished: bool) -> None:
        """Remove what is no longer needed. `finished` means stopped, with everyone paid."""


def parameter(query: QueryDict, name: str, pattern: str) -> str:
    """Return a link's parameter. Turn the visitor away unless it has one value that matches."""
    values = set(query.getlist(name))
    if len(values) != 1 or not re.fullmatch(pattern, value := values.pop(), re.ASCII):
        raise TurnedAwayError(NOT_A_PLACE)
    return value
