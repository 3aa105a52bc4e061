"""Adding items to a topic's pool and removing them, while its selectors keep what they have heard.

The caller holds the campaign's lock, and reconciles the campaign afterwards.
"""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from django.db import connection
from django.db.models import F, Q
from django.utils import timezone

from bandits import restore_selector
from bandits.base.rounds import RoundSelector
from bandits.base.steps import StepSelector
from bandits.selector import leading
from bandits.selectors.adaptive import Adaptive
from judging.counting.schedules import schedule_of
from judging.db.backlog import Backlog, deferrable
from judging.models import Campaign, Extension, Item, Judgment, Request, Slot, Topic
from judging.selection import forfeits, stages
from judging.selection.shelving import forget_pairs

#: Each remaining item's new index, by its old index.
_NewIndices = Mapping[int, int]
#: Numbers a pool's items from 0 in their present order. Django cannot update from a window.
_CLOSE_GAPS = """
    UPDATE judging_item SET "index" = pool.place
    FROM (
        SELECT id, ROW_NUMBER() OVER (ORDER BY "index") - 1 AS place
        FROM judging_item WHERE topic_id = %s AND "index" IS NOT NULL
    ) AS pool
    WHERE judging_item.id = pool.id AND "index" <> pool.place
"""


def resize_pool(
    topic: Topic,
    *,
    removed: Mapping[int, Item.Removal],
    added: Mapping[str, list[str]],
    runs: Sequence[str] = (),
) -> None:
    """Change the topic's items, and save the topic.

    `removed` gives a reason by the index of each item that leaves the pool. `added` has each new
    text with the ids of its passages, and `runs` names the runs that found them.
    """
    staying = [index for index in range(topic.item_count) if index not in removed]
    new_index = {old: new for new, old in enumerate(staying)}
    disturbed = bool(removed) or (bool(added) and topic.state != Topic.State.DONE)
    needs_new_selector = disturbed and _needs_new_selector(topic, staying)
    if removed:
        _take_out(topic, removed)
        if not needs_new_selector:
            _remove_from_stages(topic, new_index)
    new = Item.objects.bulk_create(
        Item(topic_id=topic.pk, index=index, text=text, doc_ids=doc_ids)
        for index, (text, doc_ids) in enumerate(added.items(), len(staying))
    )
    topic.item_count += len(new)
    topic.passage_count = sum(map(len, topic.items.values_list("doc_ids", flat=True)))
    if needs_new_selector:
        _start_again(topic)
    elif new:
        _enter(topic, [item.index for item in new], list(runs))
    topic.revision += 1
    topic.save()


def _needs_new_selector(topic: Topic, staying: list[int]) -> bool:
    """Return True if the topic's selectors know nothing that is worth keeping."""
    later = {index for each in topic.extensions.defer("before") for index in each.challengers}
    if later.issuperset(staying):
        return True
    if topic.selector_state is None or (topic.stage > 1 and topic.campaign.imported):
        return False  # an import's result stands even if it came without judgments
    schedule = schedule_of(topic.campaign)
    if schedule.keeps_selector and len(staying) <= schedule.largest_pool_without_judging():
        return True
    in_tasks = Slot.objects.filter(pair__topic=topic, task__ended_at=None)
    return not (Judgment.objects.filter(pair__topic=topic).exists() or in_tasks.exists())


def _start_again(topic: Topic) -> None:
    campaign = topic.campaign
    topic.requests.all().delete()
    topic.extensions.all().delete()
    topic.stage, topic.entrants = 1, None
    topic.state, topic.stopped, topic.due_at = Topic.State.WAITING, "", None
    topic.unasked_expected = topic.unasked_high = 0
    selector = stages.new_selector(campaign, topic.query_id, topic.item_count)
    stages.record(topic, selector, finished=False)
    if topic.item_count <= schedule_of(campaign).largest_pool_without_judging():
        _resume(topic)  # it needs no budget, so it does not wait for any


def _resume(topic: Topic) -> None:
    topic.state, topic.stopped, topic.due_at = Topic.State.RUNNING, "", timezone.now()


def _enter(topic: Topic, indices: list[int], runs: list[str]) -> None:
    """Have new items judged: as challengers in a later stage, or by the present selector."""
    campaign = topic.campaign
    if topic.state == Topic.State.DONE:
        topic.extensions.create(stage=topic.stage + 1, runs=runs, challengers=indices)
        stages.begin_next(campaign, topic)
        return
    selector = restore_selector(topic.saved_selector())
    if isinstance(selector, RoundSelector):
        # A tournament takes no new item, so the challengers wait for its end.
        waiting = topic.extensions.filter(stage__gt=topic.stage).last()
        _add_challengers(waiting or Extension(topic=topic, stage=topic.stage + 1), indices, runs)
        stages.record(topic, selector, finished=False)
        return
    if topic.entrants is not None or indices[0] != selector.n_items:
        present = topic.entrants or [[index] for index in range(selector.n_items)]
        topic.entrants = present + [[index] for index in indices]
    cast(Adaptive | StepSelector, selector).add_items(len(indices))
    topic.selector_state = selector.state()
    topic.standings = [*topic.standings, indices]
    if topic.stage > 1:
        _add_challengers(topic.extensions.get(stage=topic.stage), indices, runs)
    if topic.state == Topic.State.RUNNING:
        _resume(topic)


def _add_challengers(extension: Extension, indices: list[int], runs: list[str]) -> None:
    extension.challengers = [*(extension.challengers or ()), *indices]
    extension.runs = list(dict.fromkeys([*(extension.runs or ()), *runs]))
    extension.save()


def _take_out(topic: Topic, removed: Mapping[int, Item.Removal]) -> None:
    """Number the remaining items again, and stop asking for and counting the others' pairs."""
    moving = Item.all.filter(topic=topic, index__gte=min(removed))
    for reason in set(removed.values()):
        indices = [index for index, own in removed.items() if own == reason]
        moving.filter(index__in=indices).update(index=None, removal=reason)
    # Raising the indices past all the old ones first keeps any two items from sharing one.
    moving.update(index=F("index") + topic.item_count)
    with connection.cursor() as cursor:
        cursor.execute(_CLOSE_GAPS, [topic.pk])
    topic.item_count -= len(removed)
    forget_pairs(topic.campaign, topic.pairs.filter(Q(first__index=None) | Q(second__index=None)))


def _remove_from_stages(topic: Topic, new_index: _NewIndices) -> None:
    """Take the removed items out of each stage's selector and result."""
    extensions = list(topic.extensions.all())
    stored = {each.stage - 1: each.before for each in extensions if each.stage <= topic.stage}
    stored[topic.stage] = stages.stage_fields(topic)
    lost_best = set(topic.best) - new_index.keys()
    in_doubt = []
    for stage, fields in stored.items():
        is_current = stage == topic.stage
        # An earlier stage is in doubt only if a removed item won it and was still the topic's best.
        matters = is_current or not lost_best.isdisjoint(fields["best"])
        if is_current or not schedule_of(topic.campaign).keeps_selector:
            took_part = _remove_from_selector(topic, stage, fields, new_index)
            if took_part and matters:
                in_doubt.append(stage)
        _remove_from_result(fields, new_index, topic.campaign.top)
    for extension in extensions:
        [extension.challengers] = _renumbered([extension.challengers], new_index)
        extension.save()
    for name, value in stored[topic.stage].items():
        setattr(topic, name, value)

    if topic.campaign.selector_class.has_rounds:
        # An earlier stage must stay sound too, because its result returns if a later one falls.
        for stage, fields in stored.items():
            if not (dropped := stages.dropped_entrants(fields["entrants"])):
                continue
            selector = cast(RoundSelector, restore_selector(fields["selector_state"]))
            find = forfeits.round_to_repeat if stage in in_doubt else forfeits.first_unsound_round
            if number := find(selector, dropped):
                _repeat_round(topic, stage, number, selector)
                break
    elif topic.stage in in_doubt and topic.state != Topic.State.WAITING:
        _resume(topic)
    _tidy_later_stages(topic)


def _remove_from_selector(
    topic: Topic, stage: int, fields: dict[str, Any], new_index: _NewIndices
) -> bool:
    """Update a stage's selector and entrants. Return True if they had a removed item."""
    if fields["selector_state"] is None:
        return False
    selector = restore_selector(fields["selector_state"])
    entrants = fields["entrants"] or [[index] for index in range(selector.n_items)]
    gone = {number for number, group in enumerate(entrants) if group and group[0] not in new_index}
    entrants = [[] if n in gone else own for n, own in enumerate(_renumbered(entrants, new_index))]
    if gone and not selector.has_rounds:
        kept = cast(Adaptive | StepSelector, selector).remove_items(gone)
        _renumber_duels(topic, stage, {old: new for new, old in enumerate(kept)})
        fields["selector_state"] = selector.state()
        entrants = [group for group in entrants if group]
    if fields["entrants"] is not None or not all(entrants):
        fields["entrants"] = entrants
    return bool(gone)


def _renumber_duels(topic: Topic, stage: int, new_id: Mapping[int, int]) -> None:
    """Give the requests their duels' new ids. Only selectors read those, so a backlog may do it."""
    campaign = topic.campaign
    moves = sorted((old, new) for old, new in new_id.items() if old != new)
    # Such a selector takes all its requests along, if this edit goes on to begin a new stage.
    own_stage = None if schedule_of(campaign).keeps_selector else stage
    if not campaign.backlog:
        _move_duels(campaign, moves, topic.pk, own_stage)
        return
    backlog = Backlog(campaign)
    backlog.add_rows(_move_duels, moves, topic_id=topic.pk, stage=own_stage)
    backlog.queue()  # an earlier renumbering of the topic may still be waiting there


@deferrable
def _move_duels(
    campaign: Campaign, rows: list[tuple[int, int]], topic_id: int, stage: int | None
) -> None:
    """Store rows of a duel's old id and its lower new id, which are in rising order."""
    if not rows:
        return
    new_id = dict(rows)
    stage = stage or Topic.all.values_list("stage", flat=True).get(pk=topic_id)
    span = rows[0][0], rows[-1][0]
    stored = Request.objects.filter(topic=topic_id, stage=stage, duel__range=span)
    requests = list(stored)
    stored.delete()
    for request in requests:
        request.duel = new_id[request.duel]
    Request.objects.bulk_create(requests)


def _remove_from_result(fields: dict[str, Any], new_index: _NewIndices, top: int) -> None:
    standings, finalists = (
        [tier for tier in _renumbered(fields[name], new_index) if tier]
        for name in ("standings", "finalists")
    )
    [best] = _renumbered([fields["best"]], new_index)
    if len(best) < min(top, len(fields["best"])):
        leaders = leading(standings, top)
        best = [index for tier in leaders for index in tier]
        finalists = max(finalists, leaders, key=len)
    fields |= {"best": best, "finalists": finalists, "standings": standings}


def _renumbered(groups: list[list[int]], new_index: _NewIndices) -> list[list[int]]:
    return [[new_index[index] for index in group if index in new_index] for group in groups]


def _repeat_round(topic: Topic, stage: int, number: int, selector: RoundSelector) -> None:
    """Decide a round again with forfeits. Stored judgments fill the later rounds where they can."""
    if topic.state == Topic.State.WAITING and stage == topic.stage:
        return  # the selector has asked for nothing yet
    stages.go_back(topic, stage)
    forfeits.forfeit_round(selector, number, stages.dropped_entrants(topic.entrants))
    topic.requests.filter(stage=stage, round__gt=number).delete()
    topic.selector_state = selector.state()  # `_tidy_later_stages` records the rest
    _resume(topic)


def _tidy_later_stages(topic: Topic) -> None:
    """Leave out the last stages if they have lost all their challengers."""
    keeps_selector = schedule_of(topic.campaign).keeps_selector
    for extension in topic.extensions.reverse():
        if extension.challengers or (keeps_selector and extension.stage <= topic.stage):
            break
        if extension.stage == topic.stage:
            stages.go_back(topic, topic.stage - 1)
            topic.state, topic.stopped, topic.due_at = Topic.State.DONE, "", None
            topic.unasked_expected = topic.unasked_high = 0
        extension.delete()
    if topic.state != Topic.State.DONE and topic.campaign.selector_class.has_rounds:
        # The forecast includes the stages that are still to come.
        stages.record(topic, restore_selector(topic.saved_selector()), finished=False)
