"""Put crowd work on hold after a restore, until the operator says what has happened since.

A backup does not know what was paid after it was made, so carrying on could pay people twice.
"""

import json
from datetime import datetime
from decimal import Decimal

from django.utils import timezone

from judging.crowd.models import Assignment, Payment, Publication
from judging.crowd.money import CENT, total
from judging.crowd.payments.amounts import REVALUING_COST, locked_publication, revalue
from judging.crowd.publishing.controls import stop
from judging.crowd.publishing.syncing import sync_and_wait
from judging.db.backlog import Backlog, changing_in_full, deferrable
from judging.models import BacklogPiece, Campaign
from judging.refusals import BadValueError, WrongStateError

Decision = Assignment.Decision


def hold_publications(*, backed_up_at: datetime) -> list[str]:
    """Put all real publications on hold, and return the names of their campaigns.

    Fully paid publications are held too, because the campaign may have been published again since.
    """
    real = Publication.objects.filter(erased_at=None, campaign__simulated=False)
    real.filter(held_since=None).update(held_since=backed_up_at)
    _keep_backlogs_from_lifting_holds()
    return sorted(set(real.values_list("campaign__name", flat=True)))


def _keep_backlogs_from_lifting_holds() -> None:
    """Cancel the end of an earlier hold, if the backup was made while that was under way."""
    name = f"{__name__}.{_lift_hold.__name__}"
    for piece in BacklogPiece.objects.filter(calls__contains=name):
        if others := [call for call in json.loads(piece.calls) if call[0] != name]:
            piece.calls = json.dumps(others)
            piece.save(update_fields=["calls"])
        else:
            piece.delete()


def resume(*, publication: Publication) -> None:
    """Lift the hold, because the original site did nothing after the backup."""
    with locked_publication(publication):
        _require_held(publication)
        _lift_hold(publication.campaign, publication.pk)
        publication.refresh_from_db(fields=["held_since", "due_at"])


def stop_after_restore(*, publication: Publication, charged: Decimal) -> None:
    """Stop the publication, because the original site went on after the backup.

    `charged` is all that the platform has charged for it. The part that is missing from the records
    counts against the spending limit, and each debt is paid only when the operator says so.
    """
    _require_held(publication)
    _require_plausible(publication, charged)
    stop(publication=publication, reason="It was restored from a backup that lacks later work.")
    # Record first what the platform can report, or that would be counted twice.
    if failures := sync_and_wait(publication):
        raise WrongStateError(f"{failures[0]} The platform must be read first, so try again.")
    with changing_in_full(publication.campaign), locked_publication(publication):
        _require_held(publication)
        publication.incomplete = True
        publication.unrecorded = charged - _require_plausible(publication, charged)
        publication.save(update_fields=["incomplete", "unrecorded"])
        ids = list(publication.assignments.filter(settled=False).values_list("pk", flat=True))
        backlog = Backlog(publication.campaign)
        backlog.add_rows(_ask_again, ids, lambda pk: 2 * REVALUING_COST)
        # The hold ends last, so that no debt is paid before the operator has been asked about it.
        backlog.add(_lift_hold, 0, publication_id=publication.pk)
        backlog.begin()
    publication.refresh_from_db(fields=["held_since", "due_at"])


@deferrable
def _ask_again(campaign: Campaign, rows: list[int]) -> None:
    """Forget the decisions and pay lists of these assignments, which may have been paid since."""
    for assignment in Assignment.objects.filter(pk__in=rows).select_related("publication"):
        assignment.publication.campaign = campaign
        assignment.payments.filter(state=Payment.State.SENT, pay_list__isnull=False).delete()
        if assignment.decision != Decision.WAIVE:
            assignment.decision = Decision.NONE
        revalue(assignment)


def _require_held(publication: Publication) -> None:
    if not publication.held_since:
        raise WrongStateError(
            "That has been answered since you opened the page, so nothing was done."
        )


def _require_plausible(publication: Publication, charged: Decimal) -> Decimal:
    """Return the part of `charged` that the records explain. Refuse a total that is too low."""
    recorded = total(publication.assignments.all(), "paid", "fees")
    # Prolific's bill can be up to a cent a payment below the ledger.
    rounding = CENT * Payment.objects.filter(assignment__publication=publication).count()
    if charged < recorded - rounding:
        raise BadValueError(
            f"At least {publication.money(recorded)} was spent. Give the platform's total since "
            "this was published, with fees."
        )
    return min(recorded, charged)


@deferrable
def _lift_hold(campaign: Campaign, publication_id: int) -> None:
    campaign.publications.filter(pk=publication_id).update(held_since=None, due_at=timezone.now())
