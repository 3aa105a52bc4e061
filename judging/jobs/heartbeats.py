"""Heartbeats: the row that each background process updates every few seconds while it is alive.

A "part" is one job of a deployment: the background worker for a queue, or the process that runs
the periodic check, which commands call "schedule".
"""

import os
import socket
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from judging.jobs.claims import release_analysis_claims
from judging.jobs.names import ANALYSIS_QUEUE, CAMPAIGN_QUEUES, DATABASE_QUEUES
from judging.models import Heartbeat, QueuedTask

SCHEDULE, STARTING = "schedule", "starting"
PARTS = (*CAMPAIGN_QUEUES, SCHEDULE)
BEAT_SECONDS = 4
#: A process that has been silent for this long is considered dead.
LONGEST_SILENCE = timedelta(seconds=20)
# A message is considered lost if a background worker was free this long after it was sent.
_LONGEST_DELIVERY = timedelta(seconds=10)
_KEEP_FOR = timedelta(days=1)


def beat(
    parts: Iterable[str], *, busy_since: datetime | None = None, reaches_broker: bool = True
) -> None:
    """Record that this process is alive and runs these parts."""
    state = {"seen_at": Now(), "busy_since": busy_since, "reaches_broker": reaches_broker}
    for part in parts:
        identity = {"part": part, "host": socket.gethostname(), "pid": os.getpid()}
        if not Heartbeat.objects.filter(**identity).update(**state):
            Heartbeat.objects.filter(seen_at__lt=Now() - _KEEP_FOR).delete()
            Heartbeat.objects.create(**identity, **state)


def mark_stopped(pid: int) -> None:
    """Delete the heartbeats of a process on this machine, so that the pages know at once."""
    Heartbeat.objects.filter(host=socket.gethostname(), pid=pid).delete()


def alive() -> QuerySet[Heartbeat]:
    """Return the heartbeats of the processes that are alive."""
    return Heartbeat.objects.filter(seen_at__gt=Now() - LONGEST_SILENCE)


def release_lost_work() -> None:
    """Let work be queued again if its message was lost or its background worker gave it up.

    A wrong guess is harmless, because every job is safe to run twice.
    """
    workers = list(alive().filter(part__in=DATABASE_QUEUES))
    for worker in workers:
        last_free_at = worker.busy_since or worker.seen_at
        lost = QueuedTask.objects.filter(
            queue=worker.part, queued_at__lt=last_free_at - _LONGEST_DELIVERY
        )
        if worker.reaches_broker and lost.exists():
            lost.delete()
    # A claim is abandoned if it is older than the job of every living background worker. Its
    # holder was killed, or lost the database. A newer claim may not show in a heartbeat yet.
    starts = [each.busy_since for each in workers if each.part == ANALYSIS_QUEUE]
    oldest = min(filter(None, [timezone.now() - LONGEST_SILENCE, *starts]))
    release_analysis_claims(taken_before=oldest)
