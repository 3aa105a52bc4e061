"""Storing all the answers to a task in one step, for simulated assessors."""

from collections.abc import Callable

from django.utils import timezone

from judging.assessing.assigning import time_limit_from
from judging.db.locks import lock_open_task, writing
from judging.models import Assessor, Judgment, Outcome, Slot
from judging.refusals import WrongStateError


def record_whole_task(*, assessor: Assessor, outcome_of: Callable[[Slot], Outcome]) -> None:
    """Answer every pair of the task that the assessor has just started.

    This stores the same as `record_answer` would for each slot in turn, with far fewer queries.
    """
    with writing():
        task = lock_open_task(assessor)
        slots = list(task.slots.all()) if task else []
        if task is None or any(slot.outcome is not None for slot in slots):
            raise WrongStateError("Only an open task with no answer can be answered as a whole.")
        now = timezone.now()
        outcomes = {slot: outcome_of(slot) for slot in slots}
        seconds = (now - task.active_at).total_seconds() / len(slots)
        for outcome in set(outcomes.values()):
            given = Slot.objects.filter(pk__in=[s.pk for s in slots if outcomes[s] is outcome])
            given.update(outcome=outcome, edition=1, answered_at=now, seconds=seconds)
        Judgment.objects.bulk_create(
            Judgment(
                campaign_id=assessor.campaign_id,
                pair_id=slot.pair_id,
                assessor_id=assessor.pk,
                slot_id=slot.pk,
                outcome=outcome,
                first_on_left=slot.first_on_left,
                pending=True,
            )
            for slot, outcome in outcomes.items()
            if slot.pair_id
        )
        task.active_at, task.expires_at = now, time_limit_from(assessor.campaign.lease_minutes, now)
        task.save(update_fields=["active_at", "expires_at"])
