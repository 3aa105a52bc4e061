"""Taking back a file of judgments that was added by mistake."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from judging.counting import totals
from judging.counting.reconciling import (
    mark_many_topics_changed,
    reconcile_at_once,
    reconcile_campaign,
)
from judging.db.backlog import Backlog, deferrable, large_change
from judging.model_judges.calling.sessions import require_no_calls
from judging.model_judges.withdrawing import plan_withdrawing
from judging.models import Assessor, Batch, Campaign, EqualAnswer, Judgment, Request
from judging.refusals import WrongStateError
from judging.selection.reopening import reopen_requests

_REOPENING_COST = 50


@dataclass
class AddedFile:
    #: Files are numbered from 1 in the order in which they were added, withdrawn ones included.
    number: int
    batch: Batch
    judgments: int
    counted: int


@dataclass
class Withdrawal:
    judgments: int
    reopened_topics: int


def added_files(campaign: Campaign) -> list[AddedFile]:
    """Return the campaign's added files, oldest first. An import's own file is the first."""
    batches = campaign.batches.defer("lines").order_by("pk")
    counts = batches.annotate(
        stored=Count("judgments"), counted=Count("judgments", filter=Q(judgments__counted=True))
    )
    return [
        AddedFile(number, batch, batch.stored or _model_rows(batch), batch.counted)
        for number, batch in enumerate(counts, start=1)
    ]


def _model_rows(batch: Batch) -> int:
    return batch.model_judgments.count() + batch.model_grades.count() if batch.model_judge_id else 0


@large_change
def withdraw_files(*, campaign: Campaign, batches: Collection[Batch]) -> Withdrawal:
    """Remove the judgments of these files, and reopen every round that used one of them.

    Each file keeps its lines, so the operator can add it again.
    """
    backlog, ids = Backlog(campaign), sorted(batch.pk for batch in batches)
    files = campaign.batches.filter(pk__in=ids)
    for batch in files.defer("lines"):
        _require_withdrawable(campaign, batch)
    of_models = plan_withdrawing(backlog, campaign, files)
    judgments = campaign.judgments.filter(batch__in=ids).order_by("batch", "pk")
    rows = list(judgments.values_list("pk", "pair__topic"))
    judgment_ids, sizes = [pk for pk, _ in rows], Counter(topic_id for _, topic_id in rows)
    backlog.add_rows(_stop_counting, judgment_ids, files=ids)
    # A comparison has no rounds to reopen.
    topic_ids = [] if campaign.compares_systems else sorted(sizes)
    backlog.add_rows(_reopen, topic_ids, lambda pk: _REOPENING_COST + sizes[pk], files=ids)
    backlog.add_rows(_delete_judgments, judgment_ids)
    backlog.add(_finish_withdrawing, 0, files=ids, topic_ids=sorted(sizes))
    with backlog.deciding():
        judges = campaign.model_judges.filter(pk__in=files.values("model_judge"))
        require_no_calls(judges, "withdraw its judgments")
        files.update(withdrawn_at=timezone.now())
        reopened = _closed_requests(campaign, ids).values("topic").distinct().count()
    return Withdrawal(len(rows) + of_models, reopened)


@deferrable
def _stop_counting(campaign: Campaign, rows: list[int], files: list[int]) -> None:
    judgments = Judgment.objects.filter(pk__in=rows)
    for batch in campaign.batches.filter(pk__in=judgments.values("batch")).defer("lines"):
        _hand_over_requests(batch, judgments.filter(batch=batch), files)
    totals.set_counted(campaign, judgments, counted=False)
    # While they are pending, reopening a round cannot count them again.
    judgments.update(pending=True)


@deferrable
def _reopen(campaign: Campaign, rows: list[int], files: list[int]) -> None:
    for topic in campaign.topics.filter(pk__in=rows):
        reopen_requests(topic, _closed_requests(campaign, files))


def _closed_requests(campaign: Campaign, files: list[int]) -> QuerySet[Request]:
    return campaign.requests.filter(closed=True, judgment__batch__in=files)


@deferrable
def _delete_judgments(campaign: Campaign, rows: list[int]) -> None:
    judgments = Judgment.objects.filter(pk__in=rows)
    reconcile_at_once(campaign, set(judgments.values_list("pair", flat=True)))
    judgments.delete()


@deferrable
def _finish_withdrawing(campaign: Campaign, files: list[int], topic_ids: list[int]) -> None:
    EqualAnswer.objects.filter(batch__in=files).delete()
    _forget_unused_names(campaign, campaign.batches.filter(pk__in=files))
    mark_many_topics_changed(campaign, topic_ids)


def _require_withdrawable(campaign: Campaign, batch: Batch) -> None:
    if batch.withdrawn_at:
        raise WrongStateError(f"{batch.name} has already been withdrawn.")
    if campaign.imported and batch == campaign.batches.earliest("pk"):
        raise WrongStateError(
            f"{campaign.name} was imported from {batch.name}, so that file cannot be withdrawn. "
            "Import the right file as a new campaign."
        )


def _hand_over_requests(batch: Batch, withdrawn: QuerySet[Judgment], files: list[int]) -> None:
    """Let other files' lines count in place of these judgments of a file that is being withdrawn.

    The right file is often added before anyone thinks of withdrawing the wrong one, and its lines
    were then stored as unasked. The places that remain are kept for files that are added later.
    """
    places = Counter(withdrawn.filter(counted=True).values_list("pair", flat=True))
    displaced = Judgment.objects.filter(unasked=True, pair__in=places).exclude(batch__in=files)
    released = []
    for pk, pair_id in displaced.order_by("-pk").values_list("pk", "pair"):
        if places[pair_id]:
            places[pair_id] -= 1
            released.append(pk)
    Judgment.objects.filter(pk__in=released).update(unasked=False)
    if places.total():
        batch.pairs_to_replace += places.elements()
        batch.save(update_fields=["pairs_to_replace"])


def _forget_unused_names(campaign: Campaign, files: QuerySet[Batch]) -> None:
    """Remove the assessors whom only the withdrawn files named, and reconcile without them."""
    unused = campaign.assessors.filter(
        kind=Assessor.Kind.OUTSIDE, decision="", judgments=None, equal_answers=None
    )
    # Among several assessors, one who judges by file is still expected to send the right file.
    alone = campaign.assessors.count() == 1
    if alone and (judge := unused.filter(judges_by_file=True).first()):
        # The name may have been the mistake, so the wait resumes only if a later file has it too.
        files.update(awaited_judge=judge.label)
    ids = (unused if alone else unused.filter(judges_by_file=False)).values_list("pk", flat=True)
    backlog = Backlog(campaign)
    backlog.add_rows(_delete_assessors, list(ids))
    backlog.add(reconcile_campaign, 0)
    backlog.begin()


@deferrable
def _delete_assessors(campaign: Campaign, rows: list[int]) -> None:
    campaign.assessors.filter(pk__in=rows).delete()
