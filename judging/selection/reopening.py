"""Reopening a topic: taking it back to an earlier round, so that some pairs are judged again."""

from collections.abc import Collection
from typing import cast

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils import timezone

from bandits import restore_selector
from bandits.base.rounds import RoundSelector
from judging.counting.panel import expected_for_request
from judging.counting.reconciling import reconcile_pairs
from judging.db.backlog import Backlog, deferrable, large_change
from judging.models import Campaign, Judgment, Request, Topic
from judging.selection import forfeits, stages

_TOPIC_COST, _DUELS_PER_ITEM = 50, 4


def require_reopenable(campaign: Campaign) -> None:
    """Refuse a comparison of systems, which has no closed rounds."""
    campaign.refuse_if_comparison("needs no reopening, and goes on by itself if it lacks votes")


def wanting_second_opinion(campaign: Campaign) -> QuerySet[Request]:
    """Return finished finals' requests that reused a judgment, and could now get a new one."""
    counted = Judgment.objects.filter(counted=True)
    heard = counted.filter(assessor=OuterRef("pk"), pair=OuterRef(OuterRef("pair")))
    unheard = expected_for_request(campaign).exclude(Exists(heard))
    on_pair = counted.filter(pair=OuterRef("pair")).values("pair").annotate(count=Count("pk"))
    at_limit = on_pair.filter(count__gte=campaign.max_per_pair)
    return campaign.requests.deciding_repeats().filter(Exists(unheard), ~Exists(at_limit))


@large_change
def reopen_finals(*, campaign: Campaign, topics: Collection[Topic]) -> None:
    """Reopen all of these topics' finals for a second opinion, or none."""
    if not topics:
        return
    require_reopenable(campaign)
    campaign.refuse_if_simulated()
    backlog = Backlog(campaign)
    for topic in topics:
        backlog.add(_reopen_final, reopening_cost(topic), topic_id=topic.pk)
    with backlog.deciding():
        pass


@deferrable
def _reopen_final(campaign: Campaign, topic_id: int) -> None:
    for topic in campaign.topics.filter(pk=topic_id):  # an edit may have dropped it
        reopen_requests(topic, wanting_second_opinion(campaign))


def reopening_cost(topic: Topic) -> int:
    """Return about what it costs to reopen the topic, in the unit of `db.turns`."""
    return _TOPIC_COST + _DUELS_PER_ITEM * topic.item_count


def reopen_requests(topic: Topic, requests: QuerySet[Request]) -> bool:
    """Take the topic back to the first round that has one of these closed requests.

    Return False if the topic has none of them. The caller holds the campaign's lock.
    """
    campaign = topic.campaign
    own = requests.filter(topic=topic).order_by("stage", "round", "duel")
    replaced = list(own.values_list("stage", "round", "duel"))
    if not replaced:
        return False
    stage, first_round, _ = replaced[0]
    stages.go_back(topic, stage)
    reopened = topic.requests.filter(stage=stage)
    if campaign.selector_class.has_rounds:
        selector = cast(RoundSelector, restore_selector(topic.saved_selector()))
        for its_stage, its_round, duel in replaced:
            if (its_stage, its_round) == (stage, first_round):
                selector.withdraw(duel)
        forfeits.forfeit_round(selector, first_round, stages.dropped_entrants(topic.entrants))
        stages.record(topic, selector, finished=False)
        reopened.filter(round__gt=first_round).delete()
        reopened = reopened.filter(round=first_round)
        topic.due_at = None
    else:
        # Withdrawing the answers from such a selector may be slow, so its next step does that.
        topic.due_at = timezone.now()
    topic.state, topic.stopped = Topic.State.RUNNING, ""
    topic.revision += 1
    topic.save()
    reopened = reopened.exclude(state=Request.State.SKIPPED)
    reopened.update(closed=False)
    reconcile_pairs(campaign, set(reopened.values_list("pair_id", flat=True)))
    return True
