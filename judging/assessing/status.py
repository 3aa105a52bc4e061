"""Keeping an assessor's status up to date. The status decides whether their answers count."""

import logging

from django.db import transaction
from django.db.models import Count

from judging.assessing.broken_tests import retired_ids
from judging.assessing.rating import Record, failed_status, rate
from judging.counting import totals
from judging.counting.reconciling import mark_topics_changed, reconcile_at_once, reconcile_campaign
from judging.db.backlog import Backlog, deferrable
from judging.models import Assessor, Campaign, Judgment, Outcome, Slot, TestPair

logger = logging.getLogger(__name__)

Status = Assessor.Status
#: What `update_status` costs, in the unit of `db.turns`.
RATING_COST = 20
_TEST_ANSWERS = (
    Slot.objects.order_by()
    .filter(task__ended_at__isnull=False, test_pair__isnull=False, outcome__isnull=False)
    .exclude(test_pair__in=retired_ids())
    .values_list("first_on_left", "outcome")
    .annotate(n=Count("*"))
)
_TEST_PAIRS = TestPair.objects.values_list("pk")


def update_status(assessor: Assessor) -> None:
    """Rate the assessor again. The caller holds the campaign's lock, and reconciles afterwards."""
    record = record_of(assessor)
    assessor.tests_answered, assessor.tests_right = record.answered, record.right
    earlier, assessor.status = assessor.status, _status(assessor, record)
    assessor.save(update_fields=["tests_answered", "tests_right", "status"])
    if assessor.status != earlier:
        facts = {"campaign": assessor.campaign_id, "assessor": assessor.pk, "to": assessor.status}
        transaction.on_commit(lambda: logger.info("Status changed", extra={"facts": facts}))
    if assessor.status == Status.EXCLUDED:
        counted = assessor.judgments.filter(counted=True)
        backlog = Backlog(assessor.campaign)
        backlog.add_rows(_stop_counting, sorted(counted.values_list("pk", flat=True)))
        if not backlog.fits_one_piece:
            # The backlog stops counting these judgments only after the caller has reconciled. So
            # reconcile again then, to give the freed budget to other pairs' stored judgments.
            backlog.add(reconcile_campaign, 0)
        backlog.begin()


@deferrable
def _stop_counting(campaign: Campaign, rows: list[int]) -> None:
    """Stop counting the judgments with these ids, unless their assessor has been reinstated."""
    judgments = Judgment.objects.filter(pk__in=rows, assessor__status=Status.EXCLUDED)
    topic_of = dict(judgments.values_list("pair", "pair__topic"))
    totals.set_counted(campaign, judgments, counted=False)
    mark_topics_changed(campaign, set(topic_of.values()))
    if campaign.backlog:  # the exclusion's own reconciling may have come before this
        reconcile_at_once(campaign, topic_of)


def record_of(assessor: Assessor) -> Record:
    """Return how the assessor has done on the test pairs of their ended tasks.

    A test pair has a better text, so a tie on it is a miss.
    """
    groups = _TEST_ANSWERS.filter(task__assessor=assessor.pk)
    campaign = assessor.campaign
    right_by_side = [count for _, outcome, count in groups if outcome is Outcome.FIRST_WON]
    return Record(
        answered=sum(count for _, _, count in groups),
        right=sum(right_by_side),
        right_on_both_sides=len(right_by_side) == 2,
        per_task=len(_TEST_PAIRS.filter(campaign=campaign.pk)[: campaign.tests_per_task]),
    )


def first_status(campaign: Campaign) -> Status:
    """Return the status of someone who judges in the browser, and has answered no test pair."""
    tested = campaign.tests_per_task and campaign.test_pairs.exists()
    return Status.UNTESTED if tested else Status.GOOD


def _status(assessor: Assessor, record: Record) -> Status:
    campaign = assessor.campaign
    if assessor.decision == Assessor.Decision.EXCLUDE:
        return Status.EXCLUDED
    if assessor.decision == Assessor.Decision.IGNORE_TESTS:
        return Status.GOOD
    if assessor.decision == Assessor.Decision.REINSTATE:
        since = record._replace(
            answered=record.answered - assessor.excused_tests_answered,
            right=record.right - assessor.excused_tests_right,
        )
        # The operator has vouched for them, so they need not show again that they are not guessing.
        return failed_status(campaign, assessor.kind, since) or Status.GOOD
    if not record.answered:
        return Status.GOOD if assessor.kind == Assessor.Kind.OUTSIDE else first_status(campaign)
    return rate(campaign, assessor.kind, record)
