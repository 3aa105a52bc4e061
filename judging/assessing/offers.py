"""Which open requests can be offered, and to whom. Nothing here writes to the database."""

import math
from collections.abc import Collection, Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet

from judging.counting import budget
from judging.counting.schedules import schedule_of
from judging.models import Assessor, Campaign, Judgment, Request, Task, Topic

_OPEN = Request.objects.filter(state=Request.State.OPEN)
#: Without this order, a prepared statement could read the whole table to find that none is open.
_OPEN_BY_INDEX = _OPEN.order_by("provisional", "priority").values_list("pk")


def offer(assessor: Assessor) -> list[Request] | None:
    """Return the requests for the assessor's next task, or None if there is no task for them.

    The list is empty for a task of test pairs alone. Such a task lets an assessor whose answers
    are waiting earn a good status, when no other pair is left for them.
    """
    campaign = assessor.campaign
    if not assessor.may_judge or campaign.paused or assessor.owes_consent:
        return None
    requests = next_requests(assessor, campaign.task_size)
    if assessor.kind == Assessor.Kind.CROWD:
        # A short task costs as much as a full one, so it is offered only as a last resort.
        short = len(requests) < campaign.task_size
        return None if not requests or (short and more_may_open(campaign)) else requests
    if requests or (_has_waiting_answers(assessor) and not budget.is_spent(campaign)):
        return requests
    return None


def open_requests(campaign: Campaign, assessor: Assessor | None = None) -> list[Request]:
    """Return the open requests that the budget allows.

    For an assessor, return one request for each pair that they may judge, within their quota.
    """
    most = None if campaign.budget is None else max(0, int(budget.left_to_offer(campaign)))
    if assessor is None:
        return list(_open_in_order(campaign)[:most])
    new = _new_to(assessor, campaign).exclude(pair__in=assessor.equal_answers.values("pair"))
    if assessor.quota is not None:
        task = assessor.open_task()
        in_task = task.slots.exclude(pair=None).count() if task else 0
        return _one_per_pair(new)[:most][: max(0, int(quota_left(assessor)) - in_task)]
    return _one_per_pair(new)[:most]


def next_requests(
    assessor: Assessor, count: int, *, in_task: Collection[int] = ()
) -> list[Request]:
    """Return up to `count` requests for the assessor, as far as the budget and their quota allow.

    `in_task` has the ids of the pairs that are in their open task already.
    """
    campaign = assessor.campaign
    if not _OPEN_BY_INDEX.filter(campaign=campaign.pk)[:1]:
        return []  # a crowd that is waiting asks often, so this saves it the other queries
    allowed = min(count, budget.left_to_offer(campaign), quota_left(assessor) - len(in_task))
    new = _new_to(assessor, campaign)
    if in_task:
        new = new.exclude(pair__in=in_task)
    limit = most = int(max(0, allowed))
    while True:
        candidates = list(new[:limit])
        distinct = _one_per_pair(candidates)
        if len(distinct) >= most or len(candidates) < limit:
            return distinct[:most]
        limit *= 4


def quota_left(assessor: Assessor) -> float:
    """Return the part of the assessor's quota that their ended tasks and files have not used."""
    if assessor.quota is None:
        return math.inf
    return max(0, assessor.quota - assessor.judgments.filter(pending=False).count())


def has_finished_their_topics(assessor: Assessor) -> bool:
    """Return True if the assessor judges only some topics, and all of those are finished."""
    unfinished = assessor.assigned_topics.filter(
        ~Q(topic__state=Topic.State.DONE), topic__dropped=False
    )
    return assessor.has_topics and not unfinished.exists()


def more_may_open(campaign: Campaign) -> bool:
    """Return True if a task in progress or a selector's next step may open more pairs."""
    return has_open_tasks(campaign) or needs_advancing(campaign)


def has_open_tasks(campaign: Campaign) -> bool:
    return Task.objects.filter(assessor__campaign=campaign, ended_at=None).exists()


def needs_advancing(campaign: Campaign) -> bool:
    """Return True if a selector has results that it has not processed, or there is a backlog."""
    return bool(campaign.backlog) or campaign.topics_to_advance().exists()


def _open_in_order(campaign: Campaign) -> QuerySet[Request]:
    requests = _OPEN.filter(campaign=campaign.pk)
    if schedule_of(campaign).left_in_worst_case() < 0:
        # The budget may not cover everything, so the topics that are nearest their end go first.
        return requests.order_by("provisional", "topic__unasked_expected", "topic_id", "priority")
    return requests.order_by("provisional", "priority")


def _new_to(assessor: Assessor, campaign: Campaign) -> QuerySet[Request]:
    judged = Judgment.objects.filter(assessor=assessor, pair=OuterRef("pair"))
    requests = _open_in_order(campaign).filter(~Exists(judged))
    if assessor.has_topics:
        requests = requests.filter(topic__in=assessor.assigned_topics.values("topic"))
    if assessor.has_reported:
        requests = requests.exclude(pair__in=assessor.problems.about_pairs().values("pair"))
    return requests


def _one_per_pair(requests: Iterable[Request]) -> list[Request]:
    """Keep each pair's first request, because a pair that is wanted twice goes to two people."""
    by_pair: dict[int, Request] = {}
    for request in requests:
        by_pair.setdefault(request.pair_id, request)
    return list(by_pair.values())


def _has_waiting_answers(assessor: Assessor) -> bool:
    if assessor.status == Assessor.Status.GOOD or not assessor.judgments.exists():
        return False
    return assessor.judgments.waiting().exists()
