"""Working out a selector's next step: tell it the new results, and take the duels that it asks for.

A step can take seconds, so it is worked out without the campaign's lock. `advancing` stores it.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Count

from bandits import Duel, Selector, restore_selector
from bandits.selector import TIE
from judging.counting.schedules import Allowance, schedule_of
from judging.db import turns
from judging.db.locks import reload
from judging.db.snapshots import snapshot
from judging.models import Campaign, Outcome, Request, Topic
from judging.selection import stages

#: Storing a step costs this, in the unit of `db.turns`, and one more for each duel.
_STEP_COST = 10
#: About how many duels a round of a tournament has for each item.
_DUELS_PER_ITEM = 5
_RESULTS = (
    Request.objects.filter(closed=False)
    .order_by("duel")
    .values_list("duel", "state", "judgment__outcome", "pair__first__index", "pair__second__index")
)


class DuelResult(NamedTuple):
    """What has become of a duel whose request is not closed. Items are given by their index."""

    duel: int
    state: str
    outcome: Outcome | None
    first: int
    second: int

    def winner(self, position: dict[int, int]) -> int | None:
        """Return what the selector is told, given its number for each item's index."""
        if self.outcome is None:
            return None
        if self.outcome.is_tie:
            return TIE
        return position[self.first if self.outcome is Outcome.FIRST_WON else self.second]


@dataclass
class Step:
    """A step that has been worked out, but not stored."""

    #: The topic as it was when the step began, to tell later whether it has changed since.
    topic: Topic
    selector: Selector
    #: The ids of the duels that the selector was told to give up in this step.
    skipped: list[int] = field(default_factory=list)
    #: The ids of the duels whose open requests the selector no longer wants.
    cancelled: list[int] = field(default_factory=list)
    duels: list[Duel] = field(default_factory=list)
    #: How many more duels the budget has for the topic, if the selector spends what it is given.
    allowance: int | None = None
    finished: bool = False
    #: A `Topic.Stop`, if the selector finished for another reason than reaching its own end.
    stop: str = ""
    #: New results or more budget can start the topic again, so its requests are not closed.
    resumable: bool = False

    def still_applies(self, current: Topic) -> bool:
        """Return True if the step can be stored, although its topic has a new revision.

        Results that came meanwhile are told next time.
        """
        if self.selector.has_rounds or self.finished:
            return False  # the step would close requests that may have changed
        names = ("selector_state", "stage", "entrants", "item_count")
        return all(getattr(current, name) == getattr(self.topic, name) for name in names)


def next_steps(campaign: Campaign) -> list[Step]:
    """Return the next steps of the first few topics that need advancing, if any does."""
    with snapshot():
        reload(campaign)
        if campaign.backlog:
            return []
        inputs = []
        for topic in _next_topics(campaign):
            allowance = schedule_of(campaign).allowance(topic)
            out_of_budget = allowance.total == 0 and not topic.requests.unfilled().exists()
            inputs.append((topic, read_results(topic), allowance, out_of_budget))
    return [_next_step(campaign, *each) for each in inputs]


def _next_topics(campaign: Campaign) -> list[Topic]:
    """Return as many topics to advance as one short transaction can store the steps of.

    Topics that share the budget go one at a time, because each step changes the others' shares. So
    do tournaments if the budget may not cover them all, so that it finishes some of them.
    """
    due, schedule = campaign.topics_to_advance(), schedule_of(campaign)
    if schedule.spends_budget or schedule.left_in_worst_case() < 0:
        return list(due[:1])
    sizes = due.values_list("pk", "item_count")[: turns.ROWS]
    portions = turns.in_portions(sizes, lambda row: _STEP_COST + _DUELS_PER_ITEM * row[1])
    return list(due.filter(pk__in=[pk for pk, _ in next(portions, [])]))


def _next_step(
    campaign: Campaign,
    topic: Topic,
    results: list[DuelResult],
    allowance: Allowance,
    out_of_budget: bool,
) -> Step:
    step = tell_results(topic, results)
    selector = step.selector
    step.duels = selector.ask(allowance.now)
    if allowance.total is not None:
        step.allowance = 0 if selector.done else allowance.total - len(step.duels)
    if selector.done:
        step.finished = True
        if not selector.repeats_at_cap and _reached_per_pair_limit(campaign, topic):
            step.stop = Topic.Stop.CAP
    elif out_of_budget:
        step.finished, step.stop, step.resumable = True, Topic.Stop.BUDGET, True
    selector.standings()  # Numba may compile now, which must not happen under the lock
    return step


def read_results(topic: Topic) -> list[DuelResult]:
    """Return the state of the topic's unclosed requests.

    Call this in the same snapshot in which `topic` was read. Otherwise the list could have duels
    that the topic's saved selector has not asked for yet.
    """
    return [DuelResult(*row) for row in _RESULTS.filter(topic=topic.pk)]


def tell_results(topic: Topic, results: list[DuelResult]) -> Step:
    """Restore the topic's selector, and make what it knows match `results`."""
    selector = restore_selector(topic.saved_selector())
    position = {index: place for place, index in enumerate(stages.shown_items(topic))}
    winners = {result.duel: result.winner(position) for result in results}
    changed = {duel: winner for duel, winner in winners.items() if selector.outcome(duel) != winner}
    # Old outcomes are withdrawn first, or one of them could help to close the round.
    for duel in changed:
        if selector.outcome(duel) is not None:
            selector.withdraw(duel)
    for duel, winner in changed.items():
        if winner is not None:
            selector.tell(duel, winner)
    skipped = [result.duel for result in results if result.state == Request.State.SKIPPED]
    for duel in skipped:
        selector.skip(duel)
    return Step(topic, selector, skipped)


def _reached_per_pair_limit(campaign: Campaign, topic: Topic) -> bool:
    requests = topic.requests.filter(stage=topic.stage)
    full = requests.values("pair").annotate(n=Count("pk")).filter(n__gte=campaign.max_per_pair)
    return requests.filter(state=Request.State.SKIPPED).exists() or full.exists()
