"""Reconciling: bringing a campaign's requests and judgments into line with each other.

A request is one judgment that a selector has asked for. Reconciling works from what is stored, not
from what has just happened, so it is safe to repeat. The end of a task, a late answer, an added
file, an exclusion, an invitation and a new budget all lead here.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from django.db.models import F

from judging.counting import budget, totals
from judging.counting.matching import Limits, PairMatcher, VoteMatcher
from judging.counting.panel import read_panel, update_quotas_met
from judging.counting.schedules import schedule_of
from judging.db import turns
from judging.db.backlog import Backlog, deferrable
from judging.db.locks import require_lock
from judging.models import Campaign, Judgment, Pair, Request, Slot

_IDS_PER_QUERY = 900  # SQLite limits the variables in a query, and old builds limit them to 999
_RECONCILED_FIELDS = ("state", "judgment_id", "repeat", "provisional")
#: The matchers read only these columns, and loading the others would take twice as long.
_JUDGMENTS = (
    Judgment.objects.select_related("assessor")
    .only("pair", "batch", "pending", "unasked", "counted", "systems", "assessor__status")
    .order_by("pk")
)
_IN_OPEN_TASKS = Slot.objects.order_by().filter(task__ended_at=None).values_list("pair", flat=True)
_PROVISIONAL_PAIRS = Request.objects.filter(
    state=Request.State.OPEN, provisional__in=[True]
).values_list("pair", flat=True)


def pairs_short_of_budget(campaign: Campaign, *, freed: int) -> set[int]:
    """Return the ids of the pairs to reconcile after this many pairs have left an open task.

    If those held the last of the budget, a waiting answer on another pair may count now. The
    requests that such an answer may fill are marked as provisional.
    """
    if budget.left(campaign) > freed:
        return set()
    return set(_PROVISIONAL_PAIRS.filter(campaign=campaign.pk))


def reconcile_pairs(campaign: Campaign, pair_ids: Collection[int]) -> None:
    """Decide which judgments of these pairs count, and which requests are still open.

    If they are too many for one short transaction, they go into the campaign's backlog.
    """
    if len(pair_ids) <= turns.ROWS:
        reconcile_at_once(campaign, pair_ids)
        return
    backlog = Backlog(campaign)
    backlog.add_rows(reconcile_at_once, sorted(pair_ids))
    backlog.begin()


@deferrable
def reconcile_at_once(campaign: Campaign, rows: Collection[int]) -> None:
    """Reconcile the pairs with these ids in the present transaction."""
    require_lock(campaign)
    panel = read_panel(campaign)
    if panel.has_quotas and update_quotas_met(campaign):
        # Someone has met their quota, or no longer has, so any pair may wait for other people now.
        reconcile_campaign(campaign)
        panel = read_panel(campaign)
    limits = Limits(
        max_per_pair=campaign.max_per_pair,
        repeats_at_cap=not campaign.compares_systems and campaign.selector_class.repeats_at_cap,
        panel=panel,
        budget_left=budget.left(campaign),
    )
    topic_ids: set[int] = set()
    for chunk in _chunks(rows):
        topic_ids |= _reconcile(campaign, chunk, limits)
    mark_topics_changed(campaign, topic_ids)
    schedule_of(campaign).start_topics()


@deferrable
def reconcile_campaign(campaign: Campaign) -> None:
    """Reconcile after a change that can affect any pair, such as a new assessor or budget."""
    requests = campaign.requests.filter(closed=False) | campaign.requests.using_excluded_answers()
    pair_ids = set(requests.values_list("pair_id", flat=True))
    if campaign.compares_systems:  # its judgments need no request
        pair_ids.update(campaign.judgments.filter(counted=False).values_list("pair", flat=True))
    reconcile_pairs(campaign, pair_ids)
    schedule_of(campaign).take_panel_change()


def mark_topics_changed(campaign: Campaign, topic_ids: Iterable[int]) -> None:
    """Record that these topics have new results, so that their selectors get to process them."""
    require_lock(campaign)
    for chunk in _chunks(topic_ids):
        topics = campaign.topics.filter(pk__in=chunk)
        topics.update(revision=F("revision") + 1)
        schedule_of(campaign).take_new_results(topics)


def mark_many_topics_changed(campaign: Campaign, topic_ids: Iterable[int]) -> None:
    """Do as `mark_topics_changed` does, through the campaign's backlog if the topics are many."""
    backlog = Backlog(campaign)
    backlog.add_rows(_mark_later, sorted(topic_ids))
    backlog.begin()


@deferrable
def _mark_later(campaign: Campaign, rows: list[int]) -> None:
    mark_topics_changed(campaign, rows)


def _reconcile(campaign: Campaign, pair_ids: list[int], limits: Limits) -> set[int]:
    """Reconcile some pairs, and return the ids of the topics in which something changed."""
    requests = list(Request.objects.filter(pair__in=pair_ids).order_by("pk"))
    judgments = list(_JUDGMENTS.filter(pair__in=pair_ids))
    reserved = Counter(_IN_OPEN_TASKS.filter(pair__in=pair_ids))
    uncounted = [judgment for judgment in judgments if not judgment.counted]
    before = {request.pk: _reconciled_values(request) for request in requests}

    requests_of: defaultdict[int, list[Request]] = defaultdict(list)
    for request in requests:
        requests_of[request.pair_id].append(request)
    judgments_of: defaultdict[int, list[Judgment]] = defaultdict(list)
    for judgment in judgments:
        judgments_of[judgment.pair_id].append(judgment)
    matcher, topic_of = PairMatcher, {request.pair_id: request.topic_id for request in requests}
    if campaign.compares_systems:
        pairs = Pair.objects.filter(pk__in=pair_ids, topic__dropped=False).order_by("pk")
        pooled = pairs.filter(first__index__isnull=False, second__index__isnull=False)
        matcher, topic_of = VoteMatcher, dict(pooled.values_list("pk", "topic"))
    for pair_id in topic_of:
        matcher(requests_of[pair_id], judgments_of[pair_id], reserved[pair_id], limits).match()

    changed = [each for each in requests if _reconciled_values(each) != before[each.pk]]
    turns.update(changed, _RECONCILED_FIELDS)
    newly_counted = [judgment for judgment in uncounted if judgment.counted]
    for chunk in _chunks(judgment.pk for judgment in newly_counted):
        totals.set_counted(campaign, Judgment.objects.filter(pk__in=chunk), counted=True)
    topic_ids = {request.topic_id for request in changed}
    return topic_ids | {topic_of[judgment.pair_id] for judgment in newly_counted}


def _chunks(ids: Iterable[int]) -> list[list[int]]:
    ordered = sorted(ids)
    starts = range(0, len(ordered), _IDS_PER_QUERY)
    return [ordered[start : start + _IDS_PER_QUERY] for start in starts]


def _reconciled_values(request: Request) -> tuple[object, ...]:
    return tuple(getattr(request, field) for field in _RECONCILED_FIELDS)
