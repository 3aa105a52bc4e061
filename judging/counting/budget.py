"""How much of a campaign's budget of judgments is left."""

import math

from judging.counting.totals import counted
from judging.models import Assessor, Campaign, Slot

__all__ = ["committed", "counted", "is_spent", "left", "left_to_offer", "reserved"]

_RESERVED = Slot.objects.filter(task__ended_at=None, pair__isnull=False)


def reserved(campaign: Campaign) -> int:
    """Return the number of pairs in open tasks, whether they are answered yet or not."""
    return _RESERVED.filter(task__assessor__campaign=campaign.pk).count()


def committed(campaign: Campaign) -> int:
    """Return the number of judgments that count or are reserved. It never passes the budget."""
    return counted(campaign) + reserved(campaign)


def left(campaign: Campaign) -> float:
    """Return how many more judgments may be counted. Without a budget, that is infinite."""
    return math.inf if campaign.budget is None else campaign.budget - committed(campaign)


def left_to_offer(campaign: Campaign) -> float:
    """Return how many more pairs may be offered to assessors.

    The waiting answers of an invited assessor on probation keep their share of the budget until
    that assessor is trusted or excluded. A crowd worker's answers do not, because a crowd worker
    may never come back.
    """
    if campaign.budget is None:
        return math.inf
    on_probation = campaign.assessors.filter(
        kind=Assessor.Kind.INVITED, status=Assessor.Status.ON_PROBATION
    )
    ids = list(on_probation.values_list("pk", flat=True))
    return left(campaign) - (
        campaign.judgments.filter(assessor__in=ids).waiting().count() if ids else 0
    )


def is_spent(campaign: Campaign) -> bool:
    return campaign.budget is not None and counted(campaign) >= campaign.budget
