"""Storing an assessor's answer to one pair of a task."""

from enum import StrEnum

from django.db.models import F
from django.utils import timezone

from judging.assessing.assigning import time_limit_from
from judging.assessing.ending import count_answers
from judging.assessing.first_answers import store_first_answer
from judging.db.changes import changing_assessor
from judging.db.locks import writing
from judging.models import Assessor, Judgment, Outcome, Slot
from judging.models.outcomes import Choice
from judging.refusals import BadValueError, WrongStateError

#: The most characters in a comment, or in the reason for reporting a pair as broken.
LONGEST_COMMENT = 1000

# Django takes longer to build a query than SQLite takes to run it, so these are built only once.
# The task is locked first, as everywhere. After waiting for a lock, PostgreSQL rereads only the
# rows that it locks, so the slot must be one of them.
_SLOTS_TO_LOCK = (
    Slot.objects.order_by()
    .select_related("task")
    .select_for_update(of=("task", "self"), no_key=True)
    .only(
        "pair",
        "first_on_left",
        "outcome",
        "comment",
        "edition",
        "answered_at",
        "seconds",
        "task__assessor",
        "task__ended_at",
        "task__active_at",
    )
)
_SLOT_AND_OUTCOME = Judgment.objects.values_list("slot", "outcome")


class Receipt(StrEnum):
    """What became of an answer."""

    SAVED = "saved"
    #: The answer was stored, although its task had ended.
    LATE = "late"
    #: The answer was not taken. If the pair has an earlier answer, that one cannot change.
    FINAL = "final"
    #: The answer was not taken, because its page had not shown the different one that is stored.
    STALE = "stale"


def record_answer(
    *,
    assessor: Assessor,
    token: str,
    choice: Choice,
    comment: str | None = None,
    seconds: float | None = None,
    edition: int | None = None,
    replaces: str = "",
) -> Receipt:
    """Store the answer to the slot that `token` names, or raise `Slot.DoesNotExist`.

    A page numbers its answer with an `edition` above that of the answer which it showed. If the
    stored edition is as high already, the page was out of date, and it changes nothing. A page that
    is offline can raise the edition several times, so it also lists in `replaces` the answers that
    it showed, as in "1:left 2:right". It cannot replace any other.

    A `comment` is part of the answer. None leaves the stored comment as it is.
    """
    comment = None if comment is None else checked_comment(comment)
    # An answer in an open task changes no count, so it locks only that task and its slot.
    if assessor.token and store_first_answer(
        assessor_kind=assessor.kind,
        assessor_token=assessor.token,
        token=token,
        choice=choice,
        comment=comment or "",
        seconds=seconds,
        edition=edition,
    ):
        return Receipt.SAVED
    with writing():
        slot = _locked_slot(assessor, token)
        outcome = Outcome.of_choice(choice, first_on_left=slot.first_on_left)
        if outcome.is_tie and not assessor.campaign.ties:
            raise WrongStateError("This study allows no ties. Choose one of the two passages.")
        if (task := slot.task).ended_at is None:
            behind = edition is not None and edition <= slot.edition
            unseen = replaces and f"{slot.edition}:{slot.choice}" not in replaces.split()
            if slot.outcome is not None and (behind or unseen):
                comment = comment or None
                other_comment = comment and slot.comment not in ("", comment)
                if slot.outcome is not outcome or other_comment:
                    return Receipt.STALE
            _store(assessor, slot, outcome, comment, seconds, edition)
            task.active_at = timezone.now()
            task.expires_at = time_limit_from(assessor.campaign.lease_minutes, task.active_at)
            task.save(update_fields=["active_at", "expires_at"])
            return Receipt.SAVED if slot.outcome is outcome else Receipt.FINAL
    # A late answer may count at once, so it changes the campaign.
    with changing_assessor(assessor):
        slot = _locked_slot(assessor, token)
        if slot.outcome is not None or assessor.has_declined:
            return Receipt.FINAL
        _store(assessor, slot, outcome, comment, seconds, edition)
        count_answers(assessor, slot.task)
        return Receipt.LATE if slot.outcome is outcome else Receipt.FINAL


def checked_comment(typed: str) -> str:
    """Return a comment as it is stored, or refuse it if it is too long."""
    # A browser sends each line break as two characters.
    comment = typed.replace("\r\n", "\n").strip()
    if len(comment) > LONGEST_COMMENT:
        raise BadValueError(
            f"A comment can have up to {LONGEST_COMMENT:,} characters, and this one has "
            f"{len(comment):,}. Please shorten it."
        )
    return comment


def _locked_slot(assessor: Assessor, token: str) -> Slot:
    for slot in _SLOTS_TO_LOCK.filter(token=token):
        if slot.task.assessor_id == assessor.pk:
            return slot
    raise Slot.DoesNotExist


def _store(
    assessor: Assessor,
    slot: Slot,
    outcome: Outcome,
    comment: str | None,
    seconds: float | None,
    edition: int | None,
) -> None:
    """Save the answer on the slot and, unless it is to a test pair, as a judgment.

    Nobody judges a pair twice. If the assessor has judged this pair in another task or in an added
    file, the slot takes that judgment's outcome, so that the page shows the answer that can count.
    """
    if slot.outcome is None:
        slot.answered_at = timezone.now()
        if seconds is None and slot.task.ended_at is None:
            seconds = (slot.answered_at - slot.task.active_at).total_seconds()
        slot.seconds = seconds
    theirs = {"assessor": assessor.pk, "pair": slot.pair_id}
    stored = _SLOT_AND_OUTCOME.filter(**theirs) if slot.pair_id else ()
    judged_in, judged = next(iter(stored), (slot.pk, None))
    slot.outcome = outcome if judged_in == slot.pk else judged
    slot.edition = max(slot.edition, edition) if edition else slot.edition + 1
    commented = ["comment"] if comment not in (None, slot.comment) else []
    slot.comment = slot.comment if comment is None else comment
    slot.save(update_fields=["outcome", "edition", "answered_at", "seconds", *commented])
    if slot.pair_id is None or judged_in != slot.pk:
        return
    if judged is not None:
        Judgment.objects.filter(**theirs).update(outcome=outcome, first_on_left=slot.first_on_left)
        return
    owner = slot if slot.task.ended_at is None else _copy_to_open_task(assessor, slot)
    Judgment.objects.create(
        campaign_id=assessor.campaign_id,
        pair_id=slot.pair_id,
        assessor_id=assessor.pk,
        slot_id=owner.pk,
        outcome=outcome,
        first_on_left=slot.first_on_left,
        pending=owner.task.ended_at is None,
    )


def _copy_to_open_task(assessor: Assessor, late: Slot) -> Slot:
    """Return the slot that a late answer belongs to.

    If the same pair has been assigned again in the assessor's open task, the late answer is copied
    to that slot and belongs there.
    """
    again = Slot.objects.filter(task__assessor=assessor, task__ended_at=None, pair=late.pair_id)
    again.update(
        outcome=late.outcome,
        comment=late.comment,
        edition=F("edition") + 1,
        answered_at=late.answered_at,
        seconds=late.seconds,
    )
    return again.first() or late
