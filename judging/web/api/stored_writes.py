"""The row that each write has in the database, from which any web process can say how it went.

The row is marked as changed in the transaction of the write's change. If the write's process falls
silent, whoever asks about the write ends the row, and an ended row refuses that transaction. So the
answer "nothing was changed" is true even if the process was only suspended.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django import db
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.http import HttpResponse

from judging.db.locks import writing
from judging.jobs.heartbeats import LONGEST_SILENCE
from judging.models import Campaign
from judging.models.access import ApiWrite
from judging.web.api import PREFIX
from judging.web.api.errors import ApiError
from judging.web.api.shortcuts import pending_at

_KEPT_FOR = timedelta(days=7)

logger = logging.getLogger(__name__)


def begin(
    account: User, key: str | None, fingerprint: str, campaign_id: int | None
) -> ApiWrite | None:
    """Store a write as running. Return None if another write has taken the key meanwhile."""
    own = {"account": account, "key": key, "fingerprint": fingerprint, "campaign_id": campaign_id}
    try:
        with writing():
            ApiWrite.objects.filter(created_at__lt=Now() - _KEPT_FOR).delete()
            return ApiWrite.objects.create(**own, created_at=Now(), alive_at=Now())
    except db.IntegrityError:
        if key is None:
            raise
        return None


def note_change(write: ApiWrite, campaign: Campaign) -> None:
    """Record the write's change inside that change's transaction, or undo it if it is too late."""
    allowed = _row_of(write).filter(Q(changed=True) | Q(alive_at__isnull=False))
    # The write that deletes a campaign has just marked its own row too, but keeps its reply.
    about = {"campaign_id": campaign.pk, "campaign_deleted": False}
    if not allowed.update(changed=True, alive_at=Now(), **about):
        raise _interrupted()


def note_alive(write: ApiWrite) -> None:
    """Record that the write's process is still at work on it."""
    with _if_possible(write):
        _row_of(write).exclude(alive_at=None).update(alive_at=Now())


def end(write: ApiWrite, response: HttpResponse, *, is_polled: bool) -> None:
    """Record that the write has ended, and keep its reply if a poll or a retry may ask for it."""
    row = _row_of(write)
    with _if_possible(write):
        row.update(alive_at=None)
        if response.status_code >= 400:
            row.filter(changed=False).update(key=None)
        # A retry with the same key may have been given the address to poll, whatever the reply is.
        if not is_polled and write.key is None:
            row.delete()
        row.filter(campaign_deleted=False).update(status=response.status_code, reply=response.text)


def count_running(account: User, longer_than: timedelta) -> int:
    """Return how many of the account's writes have been running for this long, on any machine."""
    running = ApiWrite.objects.filter(account=account, alive_at__gt=Now() - LONGEST_SILENCE)
    return running.filter(created_at__lte=Now() - longer_than).count()


def find(account: User, **identity: object) -> ApiWrite | None:
    """Return the account's write with this `pk` or `key`, after ending it if it has gone silent."""
    rows = ApiWrite.objects.filter(account=account, **identity)
    silent = rows.filter(alive_at__lte=Now() - LONGEST_SILENCE)
    if silent.exists():  # even an update of no rows would wait for SQLite's write lock
        with writing():
            silent.filter(changed=False).update(alive_at=None, key=None)
            silent.update(alive_at=None)
    return rows.first()


def still_running(write: ApiWrite) -> HttpResponse:
    """Return the reply that gives the write's address to poll."""
    message = "The write is being carried out, whether or not you wait for it."
    return pending_at(f"{PREFIX}writes/{write.pk}", message)


def reply_of(write: ApiWrite) -> HttpResponse:
    """Return the write's own reply, or else say whether it is running or has made its change."""
    if write.alive_at is not None:
        return still_running(write)
    if write.campaign_deleted:
        text = "The write's campaign has been deleted since, and the write's reply with it."
        return ApiError("not_found", text).response()
    # A failure's reply does not say that the change was made, and a 503 would be taken to be about
    # the poll itself.
    if write.status is None or write.status == 503 or (write.status == 500 and write.changed):
        return (_already_done() if write.changed else _interrupted()).response()
    headers = {"Content-Type": "application/json", "Idempotency-Replayed": "true"}
    return HttpResponse(write.reply, status=write.status, headers=headers)


def _row_of(write: ApiWrite) -> QuerySet[ApiWrite]:
    return ApiWrite.objects.filter(pk=write.pk)


@contextmanager
def _if_possible(write: ApiWrite) -> Iterator[None]:
    """Begin a transaction whose failure is only logged. At worst, the row then goes silent."""
    try:
        with writing():
            yield
    except db.Error:
        logger.exception("A write's state was not stored", extra={"facts": {"write": write.pk}})


def _already_done() -> ApiError:
    return ApiError(
        "already_done",
        "The write has made its change, but the server stopped or failed before it could reply. "
        "Do not send the write again as a new one.",
    )


def _interrupted() -> ApiError:
    return ApiError(
        "interrupted",
        "The server stopped, or could not use its database or its disk, before the write made its "
        "change. Nothing was changed. Send the write again.",
    )
