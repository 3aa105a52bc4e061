"""The end of a task, when the assessor submits it or its time limit passes.

Only then is the assessor rated, and only then can the task's answers count.
"""

from django.db.models import QuerySet
from django.utils import timezone

from judging.assessing.status import update_status
from judging.counting.reconciling import (
    pairs_short_of_budget,
    reconcile_at_once,
    reconcile_campaign,
    reconcile_pairs,
)
from judging.db import turns
from judging.db.changes import changing, changing_assessor
from judging.models import Assessor, Campaign, Judgment, Slot, Task

_PAIRS_OF_SLOTS = Slot.objects.order_by().filter(pair__isnull=False).values_list("pair", flat=True)


def end_task(*, assessor: Assessor, task_id: int) -> None:
    """End this task if it is still open. The id keeps an old tab from ending a later task."""
    with changing_assessor(assessor) as task:
        if task and task.pk == task_id:
            close_task(assessor, task)


def overdue_tasks() -> QuerySet[Task]:
    """Return the open tasks of all campaigns whose time limit has passed."""
    return Task.objects.filter(ended_at=None, expires_at__lte=timezone.now())


def end_overdue_tasks(*, campaign: Campaign) -> None:
    overdue = overdue_tasks().filter(assessor__campaign=campaign)
    while overdue.exists():
        with turns.giving_way(), changing(campaign):
            # An answer that is being stored may still extend the time limit, so wait for it.
            if task := overdue.select_for_update(of=("self",), no_key=True).first():
                task.assessor.campaign = campaign
                close_task(task.assessor, task)


def close_task(assessor: Assessor, task: Task) -> None:
    """End the task, which frees its unanswered pairs. The caller locks it and its campaign."""
    task.ended_at = timezone.now()
    task.save(update_fields=["ended_at"])
    Judgment.objects.filter(slot__task=task).update(pending=False)
    count_answers(assessor, task)


def count_answers(assessor: Assessor, task: Task) -> None:
    """Rate the assessor again, and count the ended task's answers if their status allows it."""
    campaign = assessor.campaign
    pairs: set[int] = set()
    earlier = assessor.status
    update_status(assessor)
    if assessor.status != earlier:
        if Assessor.Status.EXCLUDED in (earlier, assessor.status):
            apply_status(assessor)
        else:
            # The same people may judge as before, so only this one's waiting answers are affected.
            pairs.update(assessor.judgments.filter(counted=False).values_list("pair", flat=True))
    own = set(_PAIRS_OF_SLOTS.filter(task=task.pk))
    pairs |= pairs_short_of_budget(campaign, freed=len(own))
    if len(own | pairs) <= turns.ROWS:
        reconcile_at_once(campaign, own | pairs)
        return
    # The task's own answers cannot wait in the backlog, or their budget would be offered again.
    reconcile_at_once(campaign, own)
    reconcile_pairs(campaign, pairs - own)


def apply_status(assessor: Assessor) -> None:
    """Follow up a change in whether the assessor may judge, or in whether their answers count."""
    if not assessor.may_judge and (task := assessor.open_task()):
        close_task(assessor, task)
    reconcile_campaign(assessor.campaign)
