"""Assigning a task to an assessor, which reserves its pairs until the task ends."""

import random
import secrets
from datetime import datetime, timedelta

from django.utils import timezone

from judging.assessing.ending import close_task
from judging.assessing.offers import offer
from judging.assessing.test_pairs import better_sides, least_seen_test_pairs
from judging.db.changes import changing_assessor
from judging.db.locks import locked_assessor
from judging.models import Assessor, Request, Slot, Task


def start_task(*, assessor: Assessor) -> Task | None:
    """Return the assessor's open task or a new one, or None if there is nothing for them."""
    with locked_assessor(assessor) as task:
        return task or _assign(assessor)


def end_task_and_start_next(*, assessor: Assessor, task_id: int) -> Task | None:
    """Do what `end_task` and then `start_task` would, in one transaction."""
    with changing_assessor(assessor) as task:
        if task and task.pk != task_id:
            return task
        if task:
            close_task(assessor, task)
        return _assign(assessor)


def _assign(assessor: Assessor) -> Task | None:
    requests = offer(assessor)
    if requests is None:
        return None
    now = timezone.now()
    slots = _shuffled_slots(assessor, requests)
    task = Task.objects.create(
        assessor=assessor,
        started_at=now,
        active_at=now,
        expires_at=time_limit_from(assessor.campaign.lease_minutes, now),
    )
    for position, slot in enumerate(slots, start=1):
        slot.task_id, slot.position, slot.token = task.pk, position, secrets.token_hex(12)
    Slot.objects.bulk_create(slots)
    taken = Request.objects.filter(pk__in=[request.pk for request in requests])
    taken.update(state=Request.State.RESERVED, provisional=False)
    return task


def time_limit_from(lease_minutes: int, now: datetime) -> datetime:
    """Return when a task ends by itself, if its assessor was last active at `now`."""
    return now + timedelta(minutes=lease_minutes)


def _shuffled_slots(assessor: Assessor, requests: list[Request]) -> list[Slot]:
    """Return unsaved slots for the requested pairs, with test pairs mixed in."""
    earlier_tasks = assessor.tasks.count()
    rng = random.Random(f"{assessor.campaign.seed} {assessor.label} {earlier_tasks}")
    slots = [Slot(pair_id=each.pair_id, first_on_left=rng.random() < 0.5) for each in requests]
    tests = least_seen_test_pairs(assessor, rng)
    sides = better_sides(assessor, earlier_tasks)
    slots += [Slot(test_pair_id=pk, first_on_left=next(sides)) for pk in tests]
    rng.shuffle(slots)
    return slots
