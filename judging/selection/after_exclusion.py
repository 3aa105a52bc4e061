"""What an exclusion costs, and which topics to reopen after it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, cast

from django.db import models
from django.db.models import F, Q, QuerySet

from bandits import restore_selector
from bandits.base.rounds import RoundSelector
from judging.counting import budget
from judging.counting.panel import read_panel
from judging.db.backlog import Backlog, deferrable, large_change
from judging.db.snapshots import snapshot
from judging.models import Assessor, Campaign, Extension, Request, Topic
from judging.selection.deciding_rounds import deciding_rounds, judgments_to_replay
from judging.selection.reopening import (
    reopen_requests,
    reopening_cost,
    require_reopenable,
    wanting_second_opinion,
)
from judging.text.wording import count_of

#: The number of a stage, and of a round within that stage.
_Place = tuple[int, int]


class Scope(models.TextChoices):
    """Which of the topics that use excluded answers are reopened, and from which round."""

    FINALS = "finals", "Only the finals whose winner could change"
    COULD_CHANGE = "could-change", "The topics whose result could change"
    ALL = "all", "Every topic that used an excluded answer"


#: In simulations this gives most of the accuracy that the others gain, for 5% of their cost.
RECOMMENDED_SCOPE = Scope.FINALS


@dataclass
class Option:
    """What reopening would ask for in one scope."""

    scope: Scope
    topics: list[Topic] = field(default_factory=list)
    #: An estimate, since new answers decide which pairs the later rounds have.
    judgments: int = 0

    def describe(self, campaign: Campaign) -> str:
        """Return the number of topics and the cost, as part of a sentence."""
        topics = count_of(len(self.topics), "topic")
        return f"{topics}, about {campaign.priced(self.judgments)}" if self.topics else "no topic"

    def as_json(self) -> dict[str, Any]:
        """Return the option as the commands print it."""
        return {"topics": [topic.query_id for topic in self.topics], "judgments": self.judgments}


@dataclass
class ExclusionCost:
    """What would follow from excluding one assessor."""

    #: How many of their judgments count now, and would stop counting.
    uncounted: int
    #: How many of those are requested again at once, because no closed round has used them.
    asked_again: int
    #: The ways to reopen topics afterwards. They also cover any earlier exclusion.
    options: dict[Scope, Option]
    #: The ids of the topics that nobody else is left to judge.
    nobody_left: list[str]
    budget_left: float

    def as_json(self) -> dict[str, Any]:
        """Return the cost as the command and the API give it."""
        return {
            "uncounted": self.uncounted,
            "asked_again": self.asked_again,
            "nobody_left": self.nobody_left,
            "reopen": {scope: option.as_json() for scope, option in self.options.items()},
        }


@dataclass
class _Affected:
    """A topic with closed requests whose answers do not count, which are its unknown duels."""

    topic: Topic
    #: The ids of the unknown duels, by their round.
    unknown: defaultdict[_Place, set[int]] = field(default_factory=lambda: defaultdict(set))
    #: The ids of the duels whose answers count, by their stage.
    paid: defaultdict[int, set[int]] = field(default_factory=lambda: defaultdict(set))


@snapshot()
def exclusion_cost(assessor: Assessor) -> ExclusionCost:
    """Work out what excluding the assessor would cost, without changing anything."""
    campaign = assessor.campaign
    counted = assessor.judgments.filter(counted=True)
    in_open_rounds = campaign.requests.filter(closed=False, judgment__in=counted, repeat=False)
    panel, uncounted = read_panel(campaign), counted.count()
    topics = campaign.topics.values_list("pk", "query_id")
    return ExclusionCost(
        uncounted=uncounted,
        asked_again=0 if campaign.compares_systems else in_open_rounds.count(),
        options=reopening_options(campaign, without=assessor),
        nobody_left=[query_id for pk, query_id in topics if panel.left_for(pk) == {assessor.pk}],
        budget_left=budget.left(campaign) + uncounted,
    )


@snapshot()
def reopening_options(
    campaign: Campaign,
    *,
    without: Assessor | None = None,
    only: Collection[Topic] | None = None,
) -> dict[Scope, Option]:
    """Return what each scope would reopen, as if `without` were excluded too."""
    options = {scope: Option(scope) for scope in Scope}
    begun = Extension.objects.filter(topic__campaign=campaign, stage__lte=F("topic__stage"))
    states = {(each.topic_id, each.stage - 1): each.before["selector_state"] for each in begun}
    for affected in _affected(campaign, _topics(campaign, only), without):
        topic, starts = affected.topic, _first_rounds(campaign, affected)
        states[topic.pk, topic.stage] = topic.selector_state
        costs = {
            start: _cost(campaign, affected, start, states[topic.pk, start[0]])
            for start in set(starts.values())
        }
        for scope, start in starts.items():
            options[scope].topics.append(topic)
            options[scope].judgments += costs[start]
    return options


@large_change
def reopen_topics(
    *, campaign: Campaign, scope: Scope, only: Collection[Topic] | None = None
) -> list[Topic]:
    """Reopen all the topics that the scope covers or none, and return them."""
    require_reopenable(campaign)
    campaign.refuse_if_simulated()
    backlog, reopened = Backlog(campaign), []
    with snapshot():
        for affected in _affected(campaign, _topics(campaign, only), None):
            if start := _first_rounds(campaign, affected).get(scope):
                topic, (stage, number) = affected.topic, start
                cost = reopening_cost(topic)
                backlog.add(_reopen_from, cost, topic_id=topic.pk, stage=stage, number=number)
                reopened.append(topic)
    if reopened:
        with backlog.deciding():
            pass
    return reopened


@deferrable
def _reopen_from(campaign: Campaign, topic_id: int, stage: int, number: int) -> None:
    """Take the topic back to the first round, from this one on, that uses an excluded answer."""
    since = Q(stage=stage, round__gte=number) | Q(stage__gt=stage)
    replaceable = campaign.requests.using_excluded_answers().filter(since)
    reopen_requests(campaign.topics.get(pk=topic_id), replaceable)


def second_opinion_cost(
    campaign: Campaign, only: Collection[Topic] | None = None
) -> tuple[list[Topic], int]:
    """Return the topics whose final could get a second opinion, and the most that this takes."""
    requests = wanting_second_opinion(campaign).filter(topic__in=_topics(campaign, only))
    return list(campaign.topics.filter(pk__in=requests.values("topic"))), requests.count()


def _topics(campaign: Campaign, only: Collection[Topic] | None) -> QuerySet[Topic]:
    topics = campaign.topics.all()
    return topics if only is None else topics.filter(pk__in=[topic.pk for topic in only])


def _affected(
    campaign: Campaign, topics: QuerySet[Topic], without: Assessor | None
) -> list[_Affected]:
    lost = campaign.requests.using_excluded_answers()
    if without:
        lost |= campaign.requests.filter(closed=True, judgment__assessor=without)
    lost, topics = lost.filter(topic__in=topics), topics.filter(pk__in=lost.values("topic"))
    found = {topic.pk: _Affected(topic) for topic in topics}
    for topic_id, stage, number, duel in lost.values_list("topic", "stage", "round", "duel"):
        found[topic_id].unknown[stage, number].add(duel)
    paid = Request.objects.filter(topic__in=topics, judgment__counted=True)
    if without:
        paid = paid.exclude(closed=True, judgment__assessor=without)
    for topic_id, stage, duel in paid.values_list("topic", "stage", "duel"):
        found[topic_id].paid[stage].add(duel)
    return list(found.values())


def _first_rounds(campaign: Campaign, affected: _Affected) -> dict[Scope, _Place]:
    """Return the round to which the topic goes back, for each scope that reopens it."""
    topic, places = affected.topic, sorted(affected.unknown)
    has_rounds, deciding = campaign.selector_class.has_rounds, places
    # An extension's result rests on all of the topic's judgments, so any of them could change it.
    if has_rounds and topic.stage == 1:
        selector = cast(RoundSelector, restore_selector(topic.saved_selector()))
        unknown = set().union(*affected.unknown.values())
        deciding = [(1, n) for n in deciding_rounds(selector, unknown, ties=campaign.ties)]
    starts = {Scope.ALL: places[0]}
    if deciding:
        starts[Scope.COULD_CHANGE] = deciding[0]
    if has_rounds and topic.state == Topic.State.DONE and (topic.stage, topic.round) in deciding:
        starts[Scope.FINALS] = topic.stage, topic.round
    return starts


def _cost(campaign: Campaign, affected: _Affected, start: _Place, state: dict[str, Any]) -> int:
    if not campaign.selector_class.has_rounds:
        return sum(map(len, affected.unknown.values()))
    stage, number = start
    in_later_stages = sum(len(own) for place, own in affected.unknown.items() if place[0] > stage)
    unknown, paid = affected.unknown[start], affected.paid[stage]
    return judgments_to_replay(state, number, unknown, paid) + in_later_stages
