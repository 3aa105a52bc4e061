"""A task's life: it is built and leased, and it ends by hand or by expiry."""

import random
import secrets
from collections import Counter
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from judging.models import Assessor, Campaign, Judgment, Request, Slot, Task
from judging.rules.counting import settle, settle_everything
from judging.rules.locking import locked, locked_assessor
from judging.rules.offers import offer
from judging.rules.standing import update_standing


def start_task(*, assessor: Assessor) -> Task | None:
    """The assessor's open task, or a new one, or None if there is nothing for them."""
    with locked_assessor(assessor) as campaign:
        if task := assessor.open_task():
            return task
        requests = offer(assessor)
        if requests is None:
            return None
        rng = random.Random(f"{campaign.seed} {assessor.label} {assessor.tasks.count()}")
        slots = [Slot(pair_id=request.pair_id) for request in requests]
        slots += [Slot(test_pair_id=pk) for pk in _least_seen_test_pairs(assessor, rng)]
        rng.shuffle(slots)
        now = timezone.now()
        task = Task.objects.create(
            assessor=assessor, started_at=now, active_at=now, expires_at=lease_end(campaign, now)
        )
        for position, slot in enumerate(slots, start=1):
            slot.task, slot.position = task, position
            slot.token = secrets.token_hex(12)
            slot.first_on_left = rng.random() < 0.5
        Slot.objects.bulk_create(slots)
        Request.objects.filter(pk__in=[request.pk for request in requests]).update(
            state=Request.State.LEASED, provisional=False
        )
        return task


def end_task(*, assessor: Assessor, task_id: int) -> None:
    """End this task if it is still open. Naming it keeps a stale tab from ending a later one."""
    with locked_assessor(assessor):
        task = assessor.open_task()
        if task and task.pk == task_id:
            close(assessor, task)


def expire_leases(*, campaign: Campaign) -> None:
    overdue = overdue_tasks().filter(assessor__campaign=campaign)
    while overdue.exists():
        with locked(campaign):
            if task := overdue.first():
                task.assessor.campaign = campaign
                close(task.assessor, task)


def overdue_tasks() -> QuerySet[Task]:
    return Task.objects.filter(ended_at=None, expires_at__lte=timezone.now())


def lease_end(campaign: Campaign, now: datetime) -> datetime:
    return now + timedelta(minutes=campaign.lease_minutes)


def close(assessor: Assessor, task: Task) -> None:
    """Free the task's unanswered pairs and count its answers if they may. Needs the lock."""
    task.ended_at = timezone.now()
    task.save(update_fields=["ended_at"])
    Judgment.objects.filter(slot__task=task).update(pending=False)
    account_for(assessor, task)


def account_for(assessor: Assessor, task: Task) -> None:
    """Take an ended task's answers into the standing and the count. Needs the lock."""
    campaign = assessor.campaign
    pairs = {slot.pair_id for slot in task.slots.all() if slot.pair_id}
    earlier = assessor.standing
    update_standing(assessor)
    if assessor.standing != earlier:
        if Assessor.Standing.EXCLUDED in (earlier, assessor.standing):
            apply_standing(assessor)
        else:
            # Who may judge is the same, so only their own uncounted answers are affected.
            pairs.update(assessor.judgments.filter(counted=False).values_list("pair_id", flat=True))
    # Freed budget may let a waiting answer count on some other pair.
    waiting = campaign.requests.filter(state=Request.State.OPEN, provisional__in=[True])
    settle(campaign, {*pairs, *waiting.values_list("pair_id", flat=True)})


def apply_standing(assessor: Assessor) -> None:
    """After a change in whether the assessor may judge, or in whose answers count."""
    if not assessor.may_judge and (task := assessor.open_task()):
        close(assessor, task)
    settle_everything(assessor.campaign)


def _least_seen_test_pairs(assessor: Assessor, rng: random.Random) -> list[int]:
    campaign = assessor.campaign
    dealt = Slot.objects.filter(task__assessor=assessor, test_pair__isnull=False)
    exposure: Counter[int] = Counter()
    for test_pair_id, first_won in dealt.values_list("test_pair_id", "first_won").order_by():
        # One that was dealt but not answered may have been seen, so it comes between.
        exposure[test_pair_id] += 1 if first_won is None else 1000
    candidates = list(campaign.test_pairs.order_by("pk").values_list("pk", flat=True))
    rng.shuffle(candidates)
    return sorted(candidates, key=exposure.__getitem__)[: campaign.tests_per_task]
