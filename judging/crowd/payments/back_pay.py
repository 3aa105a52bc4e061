"""Back pay: the extra pay that Prolific requires when tasks turn out to pay too little an hour.

Prolific takes the median time of the submissions. If the reward for that time is under its
minimum hourly pay (the floor), the operator must pay everyone the difference on Prolific's site.
"""

from decimal import Decimal
from statistics import median

from judging.crowd.models import Assignment, Publication
from judging.crowd.money import ZERO, rounded, rounded_up
from judging.crowd.payments.amounts import locked_publication
from judging.crowd.platforms import PLATFORMS
from judging.db.changes import record_change

_FEWEST_FOR_A_MEDIAN = 5
_PAYABLE = (Assignment.Status.SUBMITTED, Assignment.Status.APPROVED)
#: One row for each payment, and one for each assignment that has none.
_TIMES_AND_PAYMENTS = Assignment.objects.order_by().values_list("pk", "seconds", "payments__amount")


def hourly(publication: Publication, seconds: float) -> Decimal:
    return rounded(publication.reward * 3600 / Decimal(max(seconds, 1)))


def missing_pay(publication: Publication, seconds: float) -> Decimal:
    """Return how much more a task of this length must pay to reach the platform's floor."""
    floor = PLATFORMS[publication.platform].floors.get(publication.currency, ZERO)
    return max(ZERO, rounded_up(floor * round(seconds) / 3600) - publication.reward)


def floor_warning(publication: Publication, seconds: float) -> str:
    """Say why a task of this length pays too little. Return "" if it pays enough."""
    missing, money = missing_pay(publication, seconds), publication.money
    if not missing:
        return ""
    floor = PLATFORMS[publication.platform].floors[publication.currency]
    return (
        f"A task that takes {seconds / 60:.1f} minutes pays {money(hourly(publication, seconds))} "
        f"an hour, which is under the platform's minimum of {money(floor)}. A task should pay at "
        f"least {money(publication.reward + missing)}."
    )


def submission_times(publication: Publication, *statuses: str) -> list[float]:
    """Return the seconds that each submission with one of these statuses took.

    A submission that came after its time limit counts as having taken the time allowed.
    """
    longest = publication.time_allowed.total_seconds()
    rows = list(_TIMES_AND_PAYMENTS.filter(publication=publication.pk, status__in=statuses))
    # A reward that the operator has raised on the platform includes the back pay.
    raised = {pk for pk, _, amount in rows if amount and amount > publication.reward}
    times = {pk: min(seconds or longest, longest) for pk, seconds, _ in rows if pk not in raised}
    return list(times.values())


def median_seconds(publication: Publication) -> float | None:
    """Return the median time of the submissions, or None if there are too few to tell."""
    times = submission_times(publication, *_PAYABLE)
    return median(times) if len(times) >= _FEWEST_FOR_A_MEDIAN else None


def back_pay_per_task(publication: Publication, times: list[float]) -> Decimal:
    """Return the back pay, with its fee, that each submission needs if these are their times."""
    missing = missing_pay(publication, median(times or [0]))
    return missing + rounded_up(missing * publication.fee / publication.reward)


def back_pay(publication: Publication) -> Decimal:
    """Return the back pay for the submissions so far, with its fees."""
    per_task = publication.back_pay_per_task
    return per_task and per_task * len(submission_times(publication, *_PAYABLE))


def record_back_pay(publication: Publication) -> None:
    per_task = back_pay_per_task(publication, submission_times(publication, *_PAYABLE))
    if per_task != publication.back_pay_per_task:
        with locked_publication(publication):
            publication.back_pay_per_task = per_task
            publication.save(update_fields=["back_pay_per_task"])
            record_change(publication.campaign)
