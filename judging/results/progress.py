"""How many judgments a campaign and each of its topics have, and how many they still need."""

import math
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from django.db.models import Count, Q

from judging.counting import budget
from judging.counting.schedules import schedule_of
from judging.db.snapshots import snapshot
from judging.models import Campaign, Request, Topic
from judging.results import expected
from judging.results.best import topics_using_excluded_answers


class Phase(StrEnum):
    """The state of a whole campaign."""

    JUDGING = "judging"
    PAUSED = "paused"
    FINISHED = "finished"
    OUT_OF_BUDGET = "out of budget"

    @property
    def is_over(self) -> bool:
        """Whether the campaign will ask for no more judgments, unless the operator changes it."""
        return self in (Phase.FINISHED, Phase.OUT_OF_BUDGET)


@dataclass
class TopicProgress:
    """How far the judging of one topic has come."""

    topic: Topic
    judgments: int
    #: How many judgments the present round has requested, and how many of them it still needs.
    round_size: int
    round_left: int
    uses_excluded_answers: bool
    #: How far the present round has come, in words.
    round_text: str
    #: An estimate, which includes the rounds that have not begun.
    judgments_left: float

    @property
    def percent(self) -> int:
        total = self.judgments + self.judgments_left
        return int(100 * self.judgments / total) if total else 100


@dataclass
class Progress:
    """How far the judging of a whole campaign has come."""

    phase: Phase
    topics: list[TopicProgress]
    #: How many judgments are reserved in open tasks.
    reserved: int
    #: An estimate. Before anyone has judged, it is the figure of the campaign's preview and plan.
    judgments_left: int

    def totals(self) -> dict[str, int]:
        """Return the sums over all topics, under the keys of `prefbest status --format json`."""
        rows = self.topics
        return {
            "topics": len(rows),
            "topics_done": sum(row.topic.state == Topic.State.DONE for row in rows),
            "topics_flagged": sum(row.uses_excluded_answers for row in rows),
            "passages": sum(row.topic.passage_count for row in rows),
            "items": sum(row.topic.item_count for row in rows),
            "judgments": sum(row.judgments for row in rows),
            "judgments_leased": self.reserved,
            "judgments_left": self.judgments_left,
        }


def phase(campaign: Campaign) -> Phase:
    """Return the state that the campaign is in."""
    unfinished = campaign.topics.exclude(state=Topic.State.DONE)
    if not unfinished.exists():
        return Phase.FINISHED
    if budget.is_spent(campaign) and not unfinished.filter(due_at__isnull=False).exists():
        return Phase.OUT_OF_BUDGET
    return Phase.PAUSED if campaign.paused else Phase.JUDGING


def phase_without_waiting(campaign: Campaign) -> Phase:
    """Do as `phase` does, for a caller who does not finish the campaign's backlog first.

    A change that is half made can make a campaign seem over, as when it drops one topic before it
    adds another.
    """
    if campaign.backlog:
        return Phase.PAUSED if campaign.paused else Phase.JUDGING
    return phase(campaign)


@snapshot()
def progress(campaign: Campaign) -> Progress:
    """Return how far the campaign and each of its topics have come."""
    counted = campaign.judgments.filter(counted=True)
    judgments = dict(counted.values_list("pair__topic").annotate(Count("pk")))
    if campaign.compares_systems:
        return _comparison_progress(campaign, judgments)
    open_rounds = (
        campaign.requests.filter(closed=False)
        .values_list("topic")
        .annotate(size=Count("pk"), left=Count("pk", filter=Q(state__in=Request.UNFILLED)))
    )
    rounds = {topic_id: (size, left) for topic_id, size, left in open_rounds}
    using_excluded = topics_using_excluded_answers(campaign)
    repeats = _requests_beyond_limit(campaign)
    schedule, topics = schedule_of(campaign), []
    for topic in campaign.topics.defer("selector_state"):
        size, left = rounds.get(topic.pk, (0, 0))
        text = schedule.describe_round(topic.round, size, left)
        made = judgments.get(topic.pk, 0)
        later = topic.unasked_expected
        if not schedule.spends_budget:
            items = topic.item_count if topic.entrants is None else len(topic.entrants)
            later = expected.judgments_for_duels(campaign, items, later, topic.round if size else 0)
        excluded, needed = topic.pk in using_excluded, left - repeats[topic.pk] + later
        topics.append(TopicProgress(topic, made, size, left, excluded, text, needed))
    if schedule.spends_budget:
        judgments_left = _budget_to_be_spent(campaign, topics)
    else:
        judgments_left = expected.total(row.judgments_left for row in topics)
    return Progress(phase(campaign), topics, budget.reserved(campaign), judgments_left)


def _comparison_progress(campaign: Campaign, judgments: dict[int, int]) -> Progress:
    """Return the progress of a comparison, whose questions have no rounds of their own."""
    needed = Campaign.objects.values_list("judgments_needed", flat=True).get(pk=campaign.pk)
    if campaign.budget is not None:
        needed = min(needed, max(0, campaign.budget - sum(judgments.values())))
    topics = list(campaign.topics.all())
    rows = [
        TopicProgress(topic, judgments.get(topic.pk, 0), 0, 0, False, "", needed / len(topics))
        for topic in topics
    ]
    return Progress(phase(campaign), rows, budget.reserved(campaign), needed)


def _requests_beyond_limit(campaign: Campaign) -> Counter[int]:
    """Return, by topic id, how many open requests will get another request's judgment again."""
    by_pair = campaign.requests.unfilled().values_list("topic", "pair").annotate(open=Count("pk"))
    beyond: Counter[int] = Counter()
    for topic_id, _, requests in by_pair.filter(open__gt=campaign.max_per_pair):
        beyond[topic_id] += requests - campaign.max_per_pair
    return beyond


def _budget_to_be_spent(campaign: Campaign, rows: list[TopicProgress]) -> int:
    """Return the budget left, or as much of it as the unfinished topics' pairs can still take."""
    unfinished = [row for row in rows if row.topic.state != Topic.State.DONE]
    sizes = expected.sizes_to_judge(campaign, (row.topic.item_count for row in unfinished))
    places = sum(math.comb(size, 2) * campaign.max_per_pair for size in sizes)
    places -= sum(row.judgments for row in unfinished)
    return max(0, min(places, (campaign.budget or 0) - sum(row.judgments for row in rows)))
