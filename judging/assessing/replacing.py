"""Taking a pair out of an open task, and putting another in its place."""

import random

from django.db import transaction
from django.db.models import Count, QuerySet

from judging.assessing.broken_tests import left_out_for
from judging.assessing.ending import close_task
from judging.assessing.offers import next_requests
from judging.assessing.renewing import new_token
from judging.counting.reconciling import pairs_short_of_budget, reconcile_pairs
from judging.db.backlog import Backlog, deferrable
from judging.db.locks import lock_open_task, require_lock
from judging.models import Assessor, Campaign, Judgment, Slot, Task

#: What it costs to replace one pair in an open task.
REPLACING_COST = 80


def plan_replacing(backlog: Backlog, slots: QuerySet[Slot]) -> None:
    """Add the work of `replace_slots` to a backlog, a few slots at a time."""
    waiting = slots.filter(task__ended_at=None, outcome=None).values_list("pk", flat=True)
    backlog.add_rows(_replace_later, list(waiting), lambda pk: REPLACING_COST)


@deferrable
def _replace_later(campaign: Campaign, rows: list[int]) -> None:
    replace_slots(campaign, Slot.objects.filter(pk__in=rows))


def replace_slots(campaign: Campaign, slots: QuerySet[Slot]) -> None:
    """Replace those of the slots that are unanswered and in an open task.

    The caller holds the campaign's lock, and has already removed the requests that nobody should
    get. A crowd worker's task keeps its last slot if nothing can replace it, so that they can still
    earn their pay.
    """
    require_lock(campaign)
    waiting = slots.filter(task__ended_at=None, outcome=None)
    for assessor in campaign.assessors.filter(pk__in=waiting.values("task__assessor")):
        # The slots are read after the lock is taken, since an answer may have been on its way.
        if task := lock_open_task(assessor):
            for slot in waiting.filter(task=task):
                is_last = task.slots.count() == 1
                may_shorten = not (is_last and assessor.kind == Assessor.Kind.CROWD)
                replace_slot(assessor, task, slot, may_shorten=may_shorten)


def replace_slot(assessor: Assessor, task: Task, slot: Slot, *, may_shorten: bool) -> bool:
    """Put another pair in the slot's place, or else shorten the task. The caller locks the task.

    Any answer in the slot goes with it. Return False, and change nothing, if there is no other
    pair and the task may not be shortened.
    """
    others = list(task.slots.exclude(pk=slot.pk))
    with transaction.atomic():
        Judgment.objects.filter(slot=slot).delete()
        Slot.objects.filter(pk=slot.pk).delete()
        new = _replacement(assessor, slot, others)
        if new is None and not may_shorten:
            transaction.set_rollback(True)
            return False
    if new:
        new.task, new.position, new.token = task, slot.position, new_token()
        new.save()
    elif not others:
        close_task(assessor, task)
    pair_ids = {each.pair_id for each in (slot, new) if each and each.pair_id}
    if slot.pair_id and not (new and new.pair_id):
        pair_ids |= pairs_short_of_budget(assessor.campaign, freed=1)
    reconcile_pairs(assessor.campaign, pair_ids)
    return True


def _replacement(assessor: Assessor, old: Slot, others: list[Slot]) -> Slot | None:
    """Return an unsaved slot of the same kind if there is one, or else of the other kind.

    Falling back on the other kind keeps a task's length from showing which pairs are test pairs.
    """
    rng = random.Random(f"{assessor.campaign.seed} {old.token}")
    test_pair_id = _spare_test_pair(assessor, [old, *others], rng)
    if not (old.test_pair_id and test_pair_id):
        in_task = [slot.pair_id for slot in others if slot.pair_id]
        if requests := next_requests(assessor, 1, in_task=in_task):
            return Slot(pair_id=requests[0].pair_id, first_on_left=rng.random() < 0.5)
    if test_pair_id is None:
        return None
    # A test pair keeps the side, because the sides of a task's test pairs take turns.
    return Slot(test_pair_id=test_pair_id, first_on_left=old.first_on_left)


def _spare_test_pair(assessor: Assessor, in_task: list[Slot], rng: random.Random) -> int | None:
    """Return the id of a test pair that is not in the task, and that the assessor has had least."""
    if not assessor.campaign.tests_per_task:
        return None
    taken = {slot.test_pair_id for slot in in_task}.union(left_out_for(assessor))
    usable = assessor.campaign.test_pairs.order_by("pk").values_list("pk", flat=True)
    spare = [pk for pk in usable if pk not in taken]
    rng.shuffle(spare)
    earlier = Slot.objects.filter(task__assessor=assessor).order_by()
    times = dict(earlier.values_list("test_pair").annotate(Count("pk")))
    return min(spare, key=lambda pk: times.get(pk, 0), default=None)
