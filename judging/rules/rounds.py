"""Between the database and the selectors: tell outcomes, ask for more, reopen."""

import random

from django.db.models import Count, Exists, OuterRef, QuerySet

from bandits import Selector, restore_selector
from evaluation import InputError
from judging.models import Campaign, Judgment, Request, Topic
from judging.rules.assessors import refuse_if_simulated
from judging.rules.counting import settle
from judging.rules.locking import locked
from judging.rules.pairs import pair_ids


def advance_campaign(*, campaign: Campaign) -> None:
    """Advance topics until none is due, each in its own transaction. Safe to run twice."""
    due = campaign.due_topics()
    while due.exists():
        with locked(campaign):
            if topic := due.first():
                _advance(campaign, topic)


def wanting_second_opinion(campaign: Campaign) -> QuerySet[Request]:
    """Repeats in finished topics' last rounds that an invitee's own answer could now replace."""
    counted = Judgment.objects.filter(counted=True)
    heard = counted.filter(assessor=OuterRef("pk"), pair=OuterRef(OuterRef("pair")))
    unheard = campaign.assessors.active_invitees().exclude(Exists(heard))
    on_pair = counted.filter(pair=OuterRef("pair")).values("pair").annotate(count=Count("pk"))
    at_cap = on_pair.filter(count__gte=campaign.max_per_pair)
    return campaign.requests.deciding_repeats().filter(Exists(unheard), ~Exists(at_cap))


def replaceable_requests(campaign: Campaign, *, second_opinion: bool) -> QuerySet[Request]:
    """The closed requests that reopening would ask again."""
    return wanting_second_opinion(campaign) if second_opinion else campaign.requests.tainted()


def reopen_topic(*, topic: Topic, second_opinion: bool = False) -> None:
    """Go back to the first round that rests on an uncounted answer, or wants a second opinion."""
    campaign = topic.campaign
    with locked(campaign):
        refuse_if_simulated(campaign)
        topic.refresh_from_db()
        requests = replaceable_requests(campaign, second_opinion=second_opinion)
        doubtful = list(requests.filter(topic=topic).order_by("round"))
        if not doubtful:
            raise InputError(f"Topic {topic.query_id} has no answer to replace, so it stands.")
        first_round = doubtful[0].round
        selector = restore_selector(topic.selector_state)
        for request in doubtful:
            if request.round == first_round:
                selector.withdraw(request.duel)
        topic.requests.filter(round__gt=first_round).delete()
        reopened = topic.requests.filter(round=first_round)
        reopened.exclude(state=Request.State.SKIPPED).update(closed=False)
        _store(topic, selector)
        settle(campaign, set(reopened.values_list("pair_id", flat=True)))


def _advance(campaign: Campaign, topic: Topic) -> None:
    selector = restore_selector(topic.selector_state)
    _tell(topic, selector)
    if selector.done:
        topic.requests.unfilled().delete()
    closing = topic.requests.filter(closed=False)
    (closing if selector.done else closing.filter(round__lt=selector.round)).update(closed=True)

    duels = selector.ask()
    pairs = pair_ids(topic, [(duel.first, duel.second) for duel in duels]) if duels else []
    rng = random.Random(f"{selector.seed} {duels[:1]}")
    Request.objects.bulk_create(
        Request(
            campaign=campaign,
            topic=topic,
            pair_id=pair_id,
            duel=duel.id,
            round=duel.round,
            priority=duel.round + rng.random(),
        )
        for duel, pair_id in zip(duels, pairs, strict=True)
    )
    _store(topic, selector)
    settle(campaign, set(pairs))


def _tell(topic: Topic, selector: Selector) -> None:
    """Make the selector's outcomes match the requests of its open round."""
    requests = topic.requests.filter(closed=False).order_by("duel")
    winners = {
        duel: None if first_won is None else first if first_won else second
        for duel, first_won, first, second in requests.values_list(
            "duel", "judgment__first_won", "pair__first__index", "pair__second__index"
        )
    }
    news = {duel: winner for duel, winner in winners.items() if selector.outcome(duel) != winner}
    # Withdrawals go first, or a stale outcome could help to close the round.
    for duel in news:
        if selector.outcome(duel) is not None:
            selector.withdraw(duel)
    for duel, winner in news.items():
        if winner is not None:
            selector.tell(duel, winner)
    skipped = requests.filter(state=Request.State.SKIPPED)
    for duel in skipped.values_list("duel", flat=True):
        selector.skip(duel)
    skipped.update(closed=True)


def _store(topic: Topic, selector: Selector) -> None:
    topic.copy_from(selector)
    topic.state = Topic.State.DONE if selector.done else Topic.State.RUNNING
    topic.due_at = None
    topic.revision += 1
    topic.save()
