"""Storing selectors' steps: the topics' new states, and the requests for the new duels.

A round of `adaptive` has a step for every topic, and one step can ask for many thousands of duels.
So the rows are worked out without the lock, and go into the campaign's backlog if they are many.
"""

import copy
import logging
import random
from collections import Counter, defaultdict
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from judging.counting.pairs import pair_ids
from judging.counting.reconciling import reconcile_at_once
from judging.counting.schedules import schedule_of
from judging.db import turns
from judging.db.backlog import Backlog, deferrable
from judging.db.changes import changing
from judging.db.snapshots import snapshot
from judging.models import Campaign, Item, Request, Topic
from judging.models.judgments import RequestQuerySet
from judging.selection import stages
from judging.selection.steps import Step

logger = logging.getLogger(__name__)

#: The fields of a topic that a step can change, besides `due_at` and `revision`.
_STEP_FIELDS = (
    *("state", "stopped", "stage", "selector_state", "entrants"),
    *("round", "best", "finalists", "standings", "unasked_expected", "unasked_high"),
)
_TOPIC_COST, _FINISHING_COST, _ITEMS_PER_ROW = 2, 4, 50


def store_steps(campaign: Campaign, steps: list[Step]) -> None:
    """Store all the steps, or none if one is out of date. They are then worked out again."""
    with snapshot():
        if not _still_apply(campaign, steps):
            return
        skipped = [pk for step in steps for pk in _request_ids(step, step.skipped)]
        cancelled = [pk for step in steps for pk in _request_ids(step, step.cancelled)]
        backlog = Backlog(campaign)
        backlog.add_rows(_store_topics, list(map(_topic_row, steps)), _cost_of_topic)
    if requests := [row for step in steps for row in _request_rows(step)]:
        backlog.add_rows(_open_requests, requests)
    else:
        backlog.add(reconcile_at_once, 0, rows=[])  # a topic that ends may let another start
    with turns.giving_way(), changing(campaign):
        if campaign.backlog or not _still_apply(campaign, steps):
            return
        if cancelled and campaign.has_handed_out_pairs:
            return  # the command `prefbest requests` has printed the pairs meanwhile
        still_skipped = Request.objects.filter(closed=False, state=Request.State.SKIPPED)
        to_close = _among(still_skipped, skipped)
        to_delete = _among(Request.objects.untaken(), cancelled)
        unchanged = sum(some.count() for some in to_close + to_delete)
        if unchanged < sum(len(step.skipped) + len(step.cancelled) for step in steps):
            return
        if not schedule_of(campaign).can_afford(len(requests) - len(cancelled)):
            return
        for some in to_close:
            some.update(closed=True)
        for some in to_delete:
            some.delete()
        for step in steps:
            _close_rounds(step)
        backlog.begin()


def _still_apply(campaign: Campaign, steps: list[Step]) -> bool:
    topics = campaign.topics.all()
    own = topics.filter(pk__in=[s.topic.pk for s in steps]) if len(steps) <= turns.ROWS else topics
    revisions = dict(own.values_list("pk", "revision"))
    changed = [step for step in steps if revisions.get(step.topic.pk) != step.topic.revision]
    current = topics.in_bulk([step.topic.pk for step in changed])
    if len(current) < len(changed):
        return False  # an edit has dropped a topic
    return all(step.still_applies(current[step.topic.pk]) for step in changed)


def _requests_of(step: Step) -> RequestQuerySet:
    return Request.objects.filter(topic=step.topic, stage=step.topic.stage)


def _request_ids(step: Step, duels: list[int]) -> list[int]:
    if not duels:
        return []
    return list(_requests_of(step).filter(duel__in=duels).values_list("pk", flat=True))


def _among(requests: QuerySet[Request], ids: list[int]) -> list[QuerySet[Request]]:
    """Return queries for the requests with these ids. SQLite limits the variables in one query."""
    return [requests.filter(pk__in=some) for some in turns.in_portions(ids)]


def _close_rounds(step: Step) -> None:
    """Close the requests that the selector has acted on for good."""
    if step.finished and not step.resumable:
        _requests_of(step).unfilled().delete()
        _requests_of(step).filter(closed=False).update(closed=True)
    elif step.selector.has_rounds:
        _requests_of(step).filter(closed=False, round__lt=step.selector.round).update(closed=True)


def _topic_row(step: Step) -> dict[str, Any]:
    """Return the topic's fields after the step, with its id and its revision before the step."""
    topic = copy.copy(step.topic)
    state, stopped, finished = Topic.State.RUNNING, "", step.finished
    if finished:
        state, stopped = Topic.State.DONE, step.stop
        answered = _requests_of(step).filter(judgment__isnull=False)
        if step.stop == Topic.Stop.BUDGET and not answered.exists():
            state, stopped, finished = Topic.State.WAITING, "", False
    stages.record(topic, step.selector, finished=finished)
    topic.state, topic.stopped = state, stopped
    if step.allowance is not None:
        topic.unasked_expected = step.allowance
    # Until the requests are stored, they are added to the most that their topic may still ask for,
    # so that no other topic is started with their budget.
    topic.unasked_high += len(step.duels)
    return {name: getattr(topic, name) for name in ("pk", "revision", "item_count", *_STEP_FIELDS)}


def _cost_of_topic(row: dict[str, Any]) -> int:
    finishing = _FINISHING_COST if row["state"] == Topic.State.DONE else 0
    return _TOPIC_COST + finishing + int(row["item_count"]) // _ITEMS_PER_ROW


@deferrable
def _store_topics(campaign: Campaign, rows: list[dict[str, Any]]) -> None:
    """Store rows from `_topic_row`. Results that came since the step are told in the next one."""
    topics, to_resume = campaign.topics.in_bulk([row["pk"] for row in rows]), []
    for row in rows:
        topic = topics[row["pk"]]
        was_done = topic.state == Topic.State.DONE
        for name in _STEP_FIELDS:
            setattr(topic, name, row[name])
        if topic.state == Topic.State.DONE:
            stages.begin_next(campaign, topic)
        if topic.state == Topic.State.DONE and not was_done:
            facts = {"campaign": campaign.pk, "topic": topic.query_id}
            transaction.on_commit(partial(logger.info, "Topic finished", extra={"facts": facts}))
        if topic.revision == row["revision"]:
            topic.due_at = None
        elif topic.state != Topic.State.RUNNING:
            topic.due_at = None
            to_resume.append(topic.pk)
        topic.revision += 1
    turns.update(list(topics.values()), [*_STEP_FIELDS, "due_at", "revision"])
    if to_resume:
        schedule_of(campaign).take_new_results(campaign.topics.filter(pk__in=to_resume))


def _request_rows(step: Step) -> list[list[Any]]:
    """Return each new duel's topic, the indices of its items, its stage, id, round and priority."""
    topic, shown = step.topic, stages.shown_items(step.topic)
    rng = random.Random(f"{step.selector.seed} {step.duels[:1]}")
    rows = []
    for duel in step.duels:
        pair = topic.pk, shown[duel.first], shown[duel.second]
        rows.append([*pair, topic.stage, duel.id, duel.round, duel.round + rng.random()])
    return rows


@deferrable
def _open_requests(campaign: Campaign, rows: list[list[Any]]) -> None:
    """Store rows from `_request_rows`, and fill them from stored judgments where possible."""
    counts, indices = Counter(row[0] for row in rows), {each for row in rows for each in row[1:3]}
    items = Item.all.filter(topic__in=counts, index__in=indices).order_by()
    item_id = {(topic, index): pk for topic, index, pk in items.values_list("topic", "index", "pk")}
    pairs = pair_ids([(topic, item_id[topic, a], item_id[topic, b]) for topic, a, b, *_ in rows])
    Request.objects.bulk_create(
        Request(
            campaign_id=campaign.pk,
            topic_id=topic_id,
            pair_id=pair_id,
            stage=stage,
            duel=duel,
            round=number,
            priority=priority,
        )
        for pair_id, (topic_id, _, _, stage, duel, number, priority) in zip(
            pairs, rows, strict=True
        )
    )
    with_count = defaultdict(list)
    for topic_id, count in counts.items():
        with_count[count].append(topic_id)
    for count, topic_ids in with_count.items():
        Topic.all.filter(pk__in=topic_ids).update(unasked_high=F("unasked_high") - count)
    reconcile_at_once(campaign, set(pairs))
