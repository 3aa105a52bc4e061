"""Stop a publication, change its spending limit, or erase its crowd workers' platform ids."""

from decimal import Decimal

from django.db.models import QuerySet
from django.utils import timezone

from judging.campaigns.changing_settings import set_has_crowd
from judging.crowd.models import Assignment, Offer, Payment, Publication, Worker
from judging.crowd.payments.amounts import locked_publication
from judging.crowd.payments.ledger import promised
from judging.db.changes import changing
from judging.db.locks import writing
from judging.db.scrubbing import scrub
from judging.models import Campaign
from judging.refusals import BadValueError, WrongStateError

#: What a publication remembers from the erasure of its ids until their last copies are gone.
_COPIES_LEFT = "copies_of_ids_left"


def stop(*, publication: Publication, reason: str) -> None:
    """Start no further task. Later syncs withdraw the places, and still pay everyone."""
    with locked_publication(publication):
        if publication.stopped_at:
            return
        publication.stopped_at = publication.due_at = timezone.now()
        publication.stop_reason = reason
        publication.save(update_fields=["stopped_at", "due_at", "stop_reason"])
        # Without their tokens, crowd workers no longer count among the people who may judge.
        workers = publication.campaign.assessors.filter(worker__isnull=False)
        workers.update(token=None)
        set_has_crowd(campaign=publication.campaign, has_crowd=False)


def change_spending_limit(*, publication: Publication, limit: Decimal) -> None:
    with locked_publication(publication):
        if limit < (least := promised(publication)):
            raise BadValueError(
                f"The limit cannot be below the {publication.money(least)} spent or promised."
            )
        # The latest publication's limit counts, and the operator's page may show an earlier one.
        sharing = publication.campaign.publications.filter(currency=publication.currency)
        sharing.filter(pk__gte=publication.pk).update(max_spend=limit, due_at=timezone.now())
        publication.refresh_from_db(fields=["max_spend", "due_at"])


def has_ids(campaign: Campaign) -> bool:
    """Return True if the database's files may have platform ids of the campaign's crowd workers."""
    if campaign.workers.filter(platform_id__isnull=False).exists():
        return True
    return with_copies_of_ids().filter(campaign=campaign).exists()


def with_copies_of_ids() -> QuerySet[Publication]:
    """Return the publications whose erased ids may still have copies in the database's files."""
    return Publication.objects.filter(erased_at__isnull=False, remote__has_key=_COPIES_LEFT)


def can_erase(campaign: Campaign) -> bool:
    unsettled = Assignment.objects.filter(publication__campaign=campaign, settled=False)
    return not (campaign.publications.filter(settled_at=None).exists() or unsettled.exists())


def erase_ids(*, campaign: Campaign) -> None:
    """Erase the crowd workers' platform ids. Pseudonyms, judgments and amounts stay."""
    with changing(campaign):
        publications = campaign.publications.all()
        if not can_erase(campaign):
            raise WrongStateError("Erase the ids once publishing has stopped and everyone is paid.")
        # A sync starts without the campaign's lock, and one that began now would restore the ids.
        claims = publications.select_for_update().values_list("claimed_until", flat=True)
        if any(until and until > timezone.now() for until in claims):
            raise WrongStateError("The platform is being read just now. Try again in a moment.")
        campaign.workers.update(platform_id=None)
        Assignment.objects.filter(publication__in=publications).update(platform_id=None, token=None)
        Payment.objects.filter(assignment__publication__in=publications).update(reference="")
        Offer.objects.filter(publication__in=publications).update(reference="")
        publications.filter(erased_at=None).update(erased_at=timezone.now(), due_at=None)
        publications.update(remote={_COPIES_LEFT: True})
        erased = [each.pk for each in publications]
    if not _remove_copies(erased, wait=True):
        raise WrongStateError(
            "The ids are erased, but the database's files keep old copies of them while a long "
            "report or backup is reading. The server removes the copies when that has ended."
        )


def finish_erasing(campaign_id: int, *, wait: bool = True) -> None:
    """Remove any copies of ids that an erasure has left, because it was killed or held up."""
    left = with_copies_of_ids().filter(campaign=campaign_id)
    if erased := list(left.values_list("pk", flat=True)):
        _remove_copies(erased, wait=wait)


def _remove_copies(publication_ids: list[int], *, wait: bool) -> bool:
    if is_clean := scrub([Worker, Assignment, Payment, Offer, Publication], wait=wait):
        with writing():
            Publication.objects.filter(pk__in=publication_ids).update(remote={})
    return is_clean
