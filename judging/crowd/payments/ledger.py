"""The ledger: a campaign's account of money, and what its spending limit still allows.

All of a campaign's publications in one currency share one ledger and one spending limit.
"""

from bisect import bisect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from django.db.models import Sum

from judging.crowd.models import Assignment, Publication
from judging.crowd.money import ZERO, total
from judging.crowd.payments.back_pay import back_pay
from judging.crowd.payments.worst_case import WorstCase
from judging.models import Assessor, Campaign

_WORKING = Assignment.objects.filter(
    status=Assignment.Status.ACTIVE, settled=False, task__isnull=False
)
_PUBLICATIONS = Publication.objects.only(
    *("platform", "currency", "reward", "fee", "minutes", "max_spend"),
    *("places", "remote", "unrecorded", "back_pay_per_task"),
)


@dataclass(frozen=True)
class Ledger:
    """The totals in one currency. The field names are the keys of the `ledger` command's JSON."""

    currency: str
    #: The spending limit.
    cap: Decimal
    #: What the work that has ended is worth.
    accepted: Decimal
    paid: Decimal
    fees: Decimal
    owed: Decimal
    #: The most that debts, tasks in progress and open questions can still cost, with fees.
    reserved: Decimal
    #: What the places that wait for a crowd worker would cost.
    on_offer: Decimal
    #: What was spent after a backup was made, and is missing since that backup was restored.
    unrecorded: Decimal
    #: The debts that an operator has closed without paying.
    closed: Decimal
    #: What Prolific makes the operator add, with fees, if the pay for an hour is under its floor.
    back_pay: Decimal
    #: What is set aside for rejections that Prolific may refuse, and for further back pay.
    worst_case: Decimal

    @property
    def spent(self) -> Decimal:
        return self.paid + self.fees + self.unrecorded

    @property
    def left(self) -> Decimal:
        set_aside = self.reserved + self.on_offer + self.back_pay + self.worst_case
        return self.cap - self.spent - set_aside


def ledgers(campaign: Campaign) -> dict[Publication, Ledger]:
    """Return a ledger for each currency, keyed by the latest publication in that currency."""
    latest = {publication.currency: publication for publication in campaign.publications.all()}
    return {publication: ledger(publication) for publication in latest.values()}


def ledger(publication: Publication) -> Ledger:
    names = ("accepted", "paid", "fees", "owed", "reserved")
    sharing = _sharing_the_limit(publication)
    assignments = Assignment.objects.filter(publication__in=sharing)
    sums = assignments.aggregate(*(Sum(name) for name in names))
    closed = assignments.filter(decision=Assignment.Decision.WAIVE)
    worst_case = sum((WorstCase(each).cost(each.places) for each in sharing), ZERO)
    return Ledger(
        publication.currency,
        _latest_limit(publication, sharing),
        # Places beyond the limit are left out, because whoever takes one gets no task.
        on_offer=max(ZERO, min(_on_offer(sharing), money_left(publication))),
        unrecorded=sum((each.unrecorded for each in sharing), ZERO),
        closed=sum((each.unpaid for each in closed), ZERO),
        back_pay=(due := sum(map(back_pay, sharing), ZERO)),
        worst_case=worst_case - due,
        **{name: sums[f"{name}__sum"] or ZERO for name in names},
    )


def spending_limit(publication: Publication) -> Decimal:
    """Return the latest publication's limit, which applies to the earlier publications too."""
    return _latest_limit(publication, _sharing_the_limit(publication))


def promised(publication: Publication) -> Decimal:
    """Return the money that is spent, reserved for work, or set aside for the worst case."""
    return _promised_by(_sharing_the_limit(publication))


def money_left(publication: Publication) -> Decimal:
    """Return the part of the spending limit that is neither spent nor promised."""
    sharing = _sharing_the_limit(publication)
    return _latest_limit(publication, sharing) - _promised_by(sharing)


def can_pay_for_a_task(publication: Publication) -> bool:
    return money_left(publication) >= money_needed(publication, 1)


def money_needed(publication: Publication, tasks: int) -> Decimal:
    """Return how much money must be left to keep places for this many more tasks on offer."""
    return _pricing(publication)(tasks)


def waiting_places(publication: Publication) -> int:
    """Count the places that are free, or taken by someone who has not started a task."""
    if not publication.places:
        return 0
    return max(0, publication.places - _WORKING.filter(publication=publication.pk).count())


def affordable_places(publication: Publication, wanted: int, money: Decimal) -> int:
    """Return how many of the wanted places the money covers, after other publications' places."""
    if wanted <= 0:
        return 0
    money -= _on_offer(each for each in _sharing_the_limit(publication) if each != publication)
    needed = _pricing(publication)
    return wanted if needed(wanted) <= money else bisect(range(1, wanted), money, key=needed)


def _pricing(publication: Publication) -> Callable[[int], Decimal]:
    """Return `money_needed` as a function of the tasks, which reads the database only once."""
    waiting, worst_case = waiting_places(publication), cache(lambda: WorstCase(publication))

    def needed(tasks: int) -> Decimal:
        lacking = max(0, tasks - waiting)
        places = max(publication.places + lacking, publication.remote.get("fewest_places", 0))
        if places == publication.places:
            return tasks * publication.task_cost
        more = worst_case().cost(places) - worst_case().cost(publication.places)
        return tasks * publication.task_cost + more

    return needed


def _latest_limit(publication: Publication, sharing: list[Publication]) -> Decimal:
    return (sharing[-1] if sharing else publication).max_spend


def _promised_by(sharing: list[Publication]) -> Decimal:
    spent = total(Assignment.objects.filter(publication__in=sharing), "paid", "fees", "reserved")
    return spent + sum(each.unrecorded + WorstCase(each).cost(each.places) for each in sharing)


def _on_offer(publications: Iterable[Publication]) -> Decimal:
    return sum((waiting_places(each) * each.task_cost for each in publications), ZERO)


def _sharing_the_limit(publication: Publication) -> list[Publication]:
    """Return the stored publications of the same campaign and currency, the earliest first."""
    of_campaign = _PUBLICATIONS.filter(campaign=publication.campaign_id)
    return [each for each in of_campaign if each.currency == publication.currency]


@dataclass(frozen=True)
class Spending:
    """What judgments have cost in one currency."""

    currency: str
    #: What is paid or still to be paid, including fees. Tasks in progress are left out.
    total: Decimal
    #: The part of the total that went to crowd workers who are now excluded.
    on_excluded: Decimal


def spending(campaign: Campaign) -> list[Spending]:
    """Return the cost in each currency. The list is empty if nothing was published."""
    ended = Assignment.objects.filter(publication__campaign=campaign).exclude(
        status=Assignment.Status.ACTIVE, accepted=0
    )
    result = []
    for currency in sorted(set(campaign.publications.values_list("currency", flat=True))):
        rows = ended.filter(publication__currency=currency)
        excluded = rows.filter(worker__assessor__status=Assessor.Status.EXCLUDED)
        cost, wasted = (total(each, "paid", "fees", "reserved") for each in (rows, excluded))
        for publication in campaign.publications.filter(currency=currency):
            cost += publication.unrecorded + back_pay(publication)
        result.append(Spending(currency, cost, wasted))
    return result
