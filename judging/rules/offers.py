"""Which open requests can be offered, and to whom. Nothing here writes."""

import math

from django.db.models import Exists, OuterRef

from judging.models import Assessor, Campaign, Judgment, Request, Task
from judging.rules import budget


def open_requests(campaign: Campaign, assessor: Assessor | None = None) -> list[Request]:
    """All that the budget allows; for an assessor, a task's worth of pairs that are new to them."""
    candidates = campaign.requests.filter(state=Request.State.OPEN)
    room = budget.room(campaign)
    size = math.inf if assessor is None else campaign.task_size
    # An answer that may yet count keeps its share of the budget, unless it is being replaced.
    promised = candidates.filter(provisional=True).count() if math.isfinite(room) else 0
    if assessor is not None:
        judged = Judgment.objects.filter(assessor=assessor, pair=OuterRef("pair"))
        candidates = candidates.exclude(Exists(judged))
    if budget.margin(campaign) < 0:
        candidates = candidates.order_by("topic__unasked_expected", "topic_id", "priority")
    else:
        candidates = candidates.order_by("priority")

    chosen: list[Request] = []
    for provisional, most in ((False, min(size, room - promised)), (True, min(size, room))):
        # "IN" lets SQLite use the index, which Django's bare "NOT provisional" does not.
        for request in candidates.filter(provisional__in=[provisional]).iterator(chunk_size=50):
            if len(chosen) >= most:
                break
            if assessor is None or all(other.pair_id != request.pair_id for other in chosen):
                chosen.append(request)
    return chosen


def offer(assessor: Assessor) -> list[Request] | None:
    """The target pairs of the assessor's next task, or None if there is no task for them.

    The list is empty for a task of test pairs alone. That lets someone whose answers wait on
    their standing prove themselves when nothing else is left for them.
    """
    campaign = assessor.campaign
    if not assessor.may_judge or campaign.paused or assessor.owes_consent:
        return None
    requests = open_requests(campaign, assessor)
    if assessor.kind == Assessor.Kind.CROWD:
        # A short task costs as much as a full one.
        short = len(requests) < campaign.task_size
        return None if not requests or (short and _more_may_open(campaign)) else requests
    return requests if requests or _has_answers_to_prove(assessor) else None


def _more_may_open(campaign: Campaign) -> bool:
    return (
        Task.objects.filter(assessor__campaign=campaign, ended_at=None).exists()
        or campaign.topics.filter(due_at__isnull=False).exists()
    )


def _has_answers_to_prove(assessor: Assessor) -> bool:
    return (
        assessor.standing != Assessor.Standing.GOOD
        and not budget.is_spent(assessor.campaign)
        and assessor.judgments.filter(
            counted=False, pair__requests__state__in=Request.UNFILLED
        ).exists()
    )
