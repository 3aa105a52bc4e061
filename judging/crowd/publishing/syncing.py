"""Sync a publication with its platform: read its state, pay, block, and adjust the places."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from judging.crowd.models import AUTO_APPROVAL, Assignment, Offer, Publication, Worker
from judging.crowd.payments.amounts import locked_publication
from judging.crowd.payments.back_pay import floor_warning, median_seconds, record_back_pay
from judging.crowd.payments.sending import pay_everyone
from judging.crowd.payments.unearned import unreturned
from judging.crowd.platforms import platform_of
from judging.crowd.platforms.base import ApiPlatform
from judging.crowd.platforms.errors import PlatformError
from judging.crowd.platforms.retrying import do_each
from judging.crowd.publishing import supply
from judging.crowd.publishing.controls import stop
from judging.crowd.work.statuses import record_state, time_out
from judging.jobs.claims import Claim, ClaimLostError
from judging.models import Assessor
from judging.results.progress import phase_without_waiting
from judging.selection.advancing import advance_campaign

_PAUSE_WHILE_HIRING = timedelta(seconds=15)
_PAUSE_AFTER_STOP_OR_FAILURE = timedelta(minutes=1)
_PAUSE_WHEN_FULLY_PAID = timedelta(hours=6)
_PATIENCE_SECONDS = 30
_UNEXPECTED = "Hiring and paying met an unexpected error, which is in the server's log."


def due_publications() -> QuerySet[Publication]:
    """Return the publications that need a sync, and that no process is syncing."""
    now = timezone.now()
    return Publication.objects.filter(due_at__lte=now).exclude(claimed_until__gte=now)


def sync_publication(publication: Publication) -> list[PlatformError] | None:
    """Sync once, and return the calls that failed. Return None if another process is syncing.

    This is safe to run at any time, and to run twice.
    """
    claim = Claim(publication)
    if not claim.take():
        return None
    row = Publication.objects.filter(pk=publication.pk)
    # This is set first, so that a stop during this sync makes the next one due at once.
    row.update(due_at=(next_time := timezone.now() + _PAUSE_WHILE_HIRING))
    failures: list[PlatformError] = []
    try:
        with suppress(ClaimLostError):
            publication.refresh_from_db()
            if not publication.erased_at:
                _sync(publication, claim, failures)
            problem = " ".join(dict.fromkeys(map(str, failures)))
            row.update(problem=problem, synced_at=timezone.now())
            pause = _pause(publication, failed=bool(failures))
            row.filter(due_at=next_time).update(due_at=pause and timezone.now() + pause)
    except Exception:
        row.update(problem=_UNEXPECTED)  # The operator must learn that nobody is being paid.
        raise
    finally:
        claim.release()
    publication.refresh_from_db()
    return failures


def sync_and_wait(publication: Publication) -> list[PlatformError]:
    """Sync for a caller who needs the result, after any sync that is under way has ended."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (failures := sync_publication(publication)) is None:
        if time.monotonic() > deadline:
            return [PlatformError("Another process is busy with the platform.")]
        time.sleep(0.2)
    return failures


def _sync(publication: Publication, claim: Claim, failures: list[PlatformError]) -> None:
    @contextmanager
    def step() -> Iterator[None]:
        claim.renew()
        try:
            yield
        except PlatformError as error:
            failures.append(error)

    platform = platform_of(publication)
    api = platform if isinstance(platform, ApiPlatform) else None
    time_out(publication)
    was_read = False
    if api:
        with step():
            failures += _read_platform(api, claim)
            was_read = True
    if publication.held_since:
        # The site from which the backup came may still be running, so only a stop is sent.
        if api and publication.stopped_at:
            with step():
                supply.withdraw_surplus(api)
        return
    advance_campaign(publication.campaign)
    _stop_if_over(publication)
    if platform.enforces_floor:
        record_back_pay(publication)
        _stop_if_underpaying(publication)
    if api:
        with step():
            # If the platform could not be read, nothing is bought or paid, but a stop is sent.
            halted = publication.stopped_at or publication.campaign.paused
            if (was_read or halted) and supply.withdraw_surplus(api):
                failures += _read_platform(api, claim)
    if api and was_read:
        with step():
            pay_everyone(api, claim)
        with step():
            _update_blocks(api)
        with step():
            supply.top_up(api, claim)
        with step():
            api.clean_up(finished=_nothing_left(publication))
    _note_if_fully_paid(publication, sure=not failures)


def _read_platform(platform: ApiPlatform, claim: Claim) -> list[PlatformError]:
    """Read and store the platform's state. Return a partial failure, and raise a total one."""
    begun_at = timezone.now()
    reading = platform.read_state()
    claim.renew()
    record_state(platform, reading, begun_at)
    if reading.ended:
        stop(publication=platform.publication, reason=reading.ended)
    return reading.failures[:1]


def _stop_if_over(publication: Publication) -> None:
    """Stop when the campaign ends, so that a later extension spends nothing unasked."""
    with locked_publication(publication):
        working = publication.assignments.filter(status=Assignment.Status.ACTIVE, settled=False)
        current = phase_without_waiting(publication.campaign)
        # An open task may still get its crowd worker excluded, whose pairs then need judging again.
        if current.is_over and not working.filter(task__ended_at=None).exclude(task=None).exists():
            stop(publication=publication, reason=f"The campaign is {current}.")


def _stop_if_underpaying(publication: Publication) -> None:
    if warning := floor_warning(publication, median_seconds(publication) or 0):
        advice = "Publish again with higher pay per task."
        stop(
            publication=publication, reason=f"Tasks take too long for their pay. {warning} {advice}"
        )


def _update_blocks(platform: ApiPlatform) -> None:
    publication = platform.publication
    if publication.stopped_at:
        return
    workers = publication.campaign.workers.filter(platform=publication.platform)
    unwanted = Q(assessor__status=Assessor.Status.EXCLUDED)
    unwanted |= Q(pk__in=unreturned(publication).values("worker"))
    blocked = Q(blocked_in=publication)

    def update(worker: Worker) -> None:
        block = worker.blocked_in_id != publication.pk
        platform.set_blocked(str(worker.platform_id), blocked=block)
        worker.blocked_in = publication if block else None
        worker.save(update_fields=["blocked_in"])

    changed = workers.filter(unwanted & ~blocked | blocked & ~unwanted)
    do_each(changed.exclude(platform_id=None).order_by("pk"), update)


def _nothing_left(publication: Publication) -> bool:
    out = (Offer.State.SENT, Offer.State.WITHDRAWN)
    return bool(publication.stopped_at) and not (
        publication.places
        or publication.assignments.filter(settled=False).exists()
        or publication.offers.filter(state__in=out).exists()
    )


def _note_if_fully_paid(publication: Publication, *, sure: bool) -> None:
    with locked_publication(publication):
        if not _nothing_left(publication):
            publication.settled_at = None
        elif sure:
            publication.settled_at = publication.settled_at or timezone.now()
        publication.save(update_fields=["settled_at"])


def _pause(publication: Publication, *, failed: bool) -> timedelta | None:
    """Return the time until the next sync, or None if no further sync is needed."""
    if publication.settled_at:
        # Someone who timed out may still submit, and the platform would approve that.
        watched = timezone.now() < publication.settled_at + AUTO_APPROVAL
        return _PAUSE_WHEN_FULLY_PAID if watched and not publication.erased_at else None
    return _PAUSE_AFTER_STOP_OR_FAILURE if failed or publication.stopped_at else _PAUSE_WHILE_HIRING
