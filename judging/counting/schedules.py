"""A campaign's schedule: when its topics start, when their selectors step, and how they share.

The selector decides which pairs to ask for. The schedule decides everything around that, and each
kind of selector needs its own. `schedule_of` picks the one for a campaign.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from bandits.selectors.adaptive import Adaptive, default_budget
from judging.counting import budget, pace, shares, totals
from judging.models import Campaign, Request, Topic
from judging.text.wording import count_of

_STOPPED_BY_BUDGET = Q(state=Topic.State.DONE, stopped=Topic.Stop.BUDGET)
_HAS_NO_UNFILLED_REQUEST = ~Exists(Request.objects.filter(topic=OuterRef("pk")).unfilled())
_COSTS_OF_WAITING = Topic.objects.filter(state=Topic.State.WAITING).values_list(
    "pk", "unasked_high"
)


class Allowance(NamedTuple):
    """What a topic's selector may ask for in its next step. None means that there is no limit."""

    #: How many more duels the budget has for the topic.
    total: int | None = None
    #: How many of those duels it should ask for in this step.
    now: int | None = None


class Schedule(ABC):
    """The interface of all schedules. Methods that write need the campaign's lock."""

    #: The selector has no end of its own, so it needs a budget and asks for all of it.
    spends_budget: ClassVar[bool] = True
    #: One selector weighs all of a topic's judgments, so an extension only enlarges its pool.
    keeps_selector: ClassVar[bool] = False
    #: The selector takes model judges' scores as evidence. The others use only people's judgments.
    uses_models: ClassVar[bool] = False

    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign

    @abstractmethod
    def start_topics(self) -> None:
        """Start the topics that are waiting for budget, as far as there is budget for them."""

    @abstractmethod
    def take_new_results(self, topics: QuerySet[Topic]) -> None:
        """Mark for advancing the topics whose selectors can step now that `topics` have changed."""

    def take_panel_change(self) -> None:
        """React to a change in who judges, which affects how many pairs should be open."""
        _mark_for_advancing(self.campaign.topics.all())

    def take_new_scores(self) -> None:
        """React to new scores by a model, if the schedule `uses_models`.

        Unlike new answers, they wait neither for the end of a round nor for budget.
        """
        _start(self.campaign.topics.filter(state=Topic.State.WAITING))
        _mark_for_advancing(self.campaign.topics.all())

    def allowance(self, topic: Topic) -> Allowance:
        return Allowance()

    def can_afford(self, duels: int) -> bool:
        """Return True if the budget still has room for steps that ask for this many duels."""
        return duels <= shares.unrequested(self.campaign)

    def left_in_worst_case(self) -> float:
        """Return what would be left of the budget if every running topic had bad luck."""
        campaign = self.campaign
        if campaign.budget is None:
            return math.inf
        return campaign.budget - totals.counted(campaign) - totals.unfilled(campaign)

    def default_budget(self, pool_sizes: Sequence[int]) -> int | None:
        """Return the budget of a new campaign for which the operator has given none."""
        return None

    def largest_pool_without_judging(self) -> int:
        """Return the size up to which a pool is taken whole, without any judgment."""
        return 1

    def early_results(self) -> Q:
        """Return a filter for the running topics whose leader is already worth reporting."""
        return Q(pk__in=[])

    def describe_round(self, number: int, requested: int, unfilled: int) -> str:
        """Say how far a topic's present round has come, for the operator's page."""
        return f"{count_of(unfilled, 'pair')} awaiting an answer"


class FixedRounds(Schedule):
    """Each topic plays the rounds of its own tournament to the end, as `clarke` does."""

    spends_budget = False

    def start_topics(self) -> None:
        """Start a topic only if the budget covers the worst case for it and the running topics."""
        costs = dict(_COSTS_OF_WAITING.filter(campaign=self.campaign.pk))
        if not costs:
            return
        topics, free = self.campaign.topics, self.left_in_worst_case()
        starting = []
        for topic_id, cost in costs.items():
            if cost <= max(free, 0):
                starting.append(topic_id)
                free -= cost
        idle = not starting and not topics.filter(state=Topic.State.RUNNING).exists()
        if idle and not budget.is_spent(self.campaign):
            starting.append(min(costs, key=costs.__getitem__))
        topics.filter(pk__in=starting).update(state=Topic.State.RUNNING, due_at=timezone.now())

    def take_new_results(self, topics: QuerySet[Topic]) -> None:
        if budget.is_spent(self.campaign):
            # No round can be completed now, so each selector names its best from what it has.
            _mark_for_advancing(self.campaign.topics.all())
        else:
            _mark_for_advancing(topics.filter(_HAS_NO_UNFILLED_REQUEST))

    def take_panel_change(self) -> None:
        """Do nothing, because a round has the same pairs whoever judges them."""

    def can_afford(self, duels: int) -> bool:
        """Return True, because a round is requested whole even if the budget ends within it."""
        return True

    def left_in_worst_case(self) -> float:
        if (left := super().left_in_worst_case()) == math.inf:
            return left
        running = self.campaign.topics.filter(state=Topic.State.RUNNING)
        return left - sum(running.values_list("unasked_high", flat=True))

    def describe_round(self, number: int, requested: int, unfilled: int) -> str:
        return f"Round {number}: {requested - unfilled:,} of {requested:,} answered"


class BudgetShares(Schedule):
    """Each topic gets a share of the budget, and its selector asks for a few pairs at a time."""

    def start_topics(self) -> None:
        waiting = self.campaign.topics.filter(Q(state=Topic.State.WAITING) | _STOPPED_BY_BUDGET)
        if waiting.exists():
            spent = [pk for pk, duels in shares.allowances(self.campaign).items() if not duels]
            _start(waiting.exclude(pk__in=spent))

    def take_new_results(self, topics: QuerySet[Topic]) -> None:
        _resume(topics.filter(_STOPPED_BY_BUDGET))
        _mark_for_advancing(topics)

    def allowance(self, topic: Topic) -> Allowance:
        total = shares.allowances(self.campaign).get(topic.pk, 0)
        return Allowance(total, now=shares.duels_to_ask_now(self.campaign, topic, total))


class CampaignWideRounds(Schedule):
    """Rounds are planned for all topics together, so the budget goes where it helps most.

    This is the schedule of `adaptive`.
    """

    keeps_selector = True
    uses_models = True

    def start_topics(self) -> None:
        waiting = self.campaign.topics.filter(Q(state=Topic.State.WAITING) | _STOPPED_BY_BUDGET)
        if waiting.exists() and shares.unrequested(self.campaign):
            _start(waiting)

    def take_new_results(self, topics: QuerySet[Topic]) -> None:
        finished = list(topics.filter(state=Topic.State.DONE).values_list("pk", flat=True))
        resumed = self.campaign.topics.filter(pk__in=finished)
        _resume(resumed)
        _mark_for_advancing(resumed if pace.round_must_wait(self.campaign) else topics)

    def take_panel_change(self) -> None:
        # A new assessor may be able to judge pairs that everyone else has judged already.
        _resume(self.campaign.topics.filter(stopped=Topic.Stop.CAP))
        super().take_panel_change()

    def default_budget(self, pool_sizes: Sequence[int]) -> int:
        return max(1, default_budget(pool_sizes))

    def largest_pool_without_judging(self) -> int:
        return self.campaign.top

    def early_results(self) -> Q:
        """Report leaders from the second round on, since nearly all topics finish together."""
        return Q(round__gt=1)

    def describe_round(self, number: int, requested: int, unfilled: int) -> str:
        if not unfilled:
            return "Waiting for the next round"
        return f"Round {number}: {super().describe_round(number, requested, unfilled)}"


class UntilVerdict(Schedule):
    """A comparison of systems draws questions until it has its verdict.

    One step serves the whole campaign, so all topics start and finish together, and any topic that
    is marked for advancing stands for all. A finished comparison steps too, since a change may have
    unsettled its verdict.
    """

    spends_budget = False
    uses_models = True

    def start_topics(self) -> None:
        first = self.campaign.topics.values_list("pk", flat=True).first()
        topics = self.campaign.topics.filter(pk=first or 0)
        topics.update(due_at=Coalesce("due_at", Value(timezone.now())), revision=F("revision") + 1)

    def take_new_results(self, topics: QuerySet[Topic]) -> None:
        self.start_topics()

    def take_panel_change(self) -> None:
        self.start_topics()

    def take_new_scores(self) -> None:
        self.start_topics()

    def left_in_worst_case(self) -> float:
        """Return infinity, because no topic has to be finished before the budget ends."""
        return math.inf


def schedule_of(campaign: Campaign) -> Schedule:
    """Return the schedule that suits the campaign's kind and selector."""
    if campaign.compares_systems:
        return UntilVerdict(campaign)
    selector = campaign.selector_class
    if issubclass(selector, Adaptive):
        return CampaignWideRounds(campaign)
    return FixedRounds(campaign) if selector.has_rounds else BudgetShares(campaign)


def _start(topics: QuerySet[Topic]) -> None:
    topics.update(state=Topic.State.RUNNING, stopped="", due_at=timezone.now())


def _resume(topics: QuerySet[Topic]) -> None:
    topics.update(state=Topic.State.RUNNING, stopped="", revision=F("revision") + 1)


def _mark_for_advancing(topics: QuerySet[Topic]) -> None:
    topics.filter(state=Topic.State.RUNNING, due_at=None).update(due_at=timezone.now())
