"""Storing the usual answer, which is the first to its pair in an open task, with few queries."""

from django.db import IntegrityError
from django.utils import timezone

from judging.assessing.assigning import time_limit_from
from judging.db.locks import writing
from judging.models import Judgment, Outcome, Slot, Task
from judging.models.outcomes import Choice

# Django takes longer to build a query than SQLite takes to run it, so these are built only once.
_UNANSWERED = (
    Slot.objects.order_by()
    .filter(outcome=None, edition=0)
    .values_list(
        *("pk", "pair", "first_on_left", "task", "task__active_at"),
        *("task__assessor", "task__assessor__kind", "task__assessor__token"),
        "task__assessor__campaign",
        *("task__assessor__campaign__ties", "task__assessor__campaign__lease_minutes"),
    )
)
_WITHOUT_ANSWER = Slot.objects.filter(outcome=None)
_OPEN_TASKS = Task.objects.filter(ended_at=None)


def store_first_answer(
    *,
    assessor_kind: str,
    assessor_token: str,
    token: str,
    choice: Choice,
    comment: str = "",
    seconds: float | None,
    edition: int | None,
) -> bool:
    """Store the answer to the slot that `token` names, and return whether it was stored.

    The slot must be unanswered, and in the open task of the assessor with this kind and token. Any
    other answer is left to `answers.record_answer`, which also says what is wrong with it.

    On SQLite every other writer waits for this one, so the slot is read before the lock is taken.
    Each write then checks that what was read is still true.
    """
    found = list(_UNANSWERED.filter(token=token))
    if not found:
        return False
    slot_id, pair_id, first_on_left, task_id, active_at = found[0][:5]
    assessor_id, kind, own_token, campaign_id, allows_ties, minutes = found[0][5:]
    outcome, now = Outcome.of_choice(choice, first_on_left=first_on_left), timezone.now()
    if (kind, own_token) != (assessor_kind, assessor_token) or (outcome.is_tie and not allows_ties):
        return False
    task, slot = _OPEN_TASKS.filter(pk=task_id), _WITHOUT_ANSWER.filter(token=token)
    answer = {"outcome": outcome, "edition": edition or 1, "comment": comment}
    seconds = (now - active_at).total_seconds() if seconds is None else seconds
    judgment = Judgment(
        campaign_id=campaign_id,
        pair_id=pair_id,
        assessor_id=assessor_id,
        slot_id=slot_id,
        outcome=outcome,
        first_on_left=first_on_left,
        pending=True,
    )
    try:
        with writing():
            if not task.update(active_at=now, expires_at=time_limit_from(minutes, now)):
                return False
            if not slot.update(**answer, answered_at=now, seconds=seconds):
                return False
            if pair_id is not None:  # a test pair yields no judgment
                judgment.save()
    except IntegrityError:  # the assessor has judged the pair in another task, or in a file
        return False
    return True
