"""Sending jobs, which Celery calls tasks, to the background workers. The broker may be unreachable.

A `QueuedTask` row records each job that has been sent and not yet started. A job with such a
row is not sent again, so the queues stay short while the background workers are down. If a
message is lost, the periodic check deletes its row (see `heartbeats.release_lost_work`).
"""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING, Any

from celery import current_app
from django.conf import settings
from django.db import close_old_connections

from judging.db.locks import writing
from judging.jobs.names import ANALYSIS_QUEUE, JUDGING_QUEUE, MODELS_QUEUE
from judging.models import QueuedTask

if TYPE_CHECKING:
    from celery import Task

#: The queue of each job that is not in the judging queue.
_QUEUES = {
    "judging.tasks.refresh_report": ANALYSIS_QUEUE,
    "judging.tasks.draw_for_archive": ANALYSIS_QUEUE,
    "judging.tasks.draw_for_page": ANALYSIS_QUEUE,
    "judging.tasks.answer_plan": ANALYSIS_QUEUE,
    "judging.tasks.call_model": MODELS_QUEUE,
}

_sender = ThreadPoolExecutor(max_workers=1)
_aside = ThreadPoolExecutor(max_workers=1)
_waiting_aside: set[tuple[Callable[[int], None], int]] = set()

logger = logging.getLogger(__name__)


def needs_workers() -> bool:
    """Return False in a rehearsal or a test, where each job runs in the process that sends it."""
    return not current_app.conf.task_always_eager


def send(task: "Task[..., None]", subject: int | str) -> None:
    """Queue the job with `subject` as its argument, unless it is already waiting in the queue.

    Another thread talks to the broker, so the caller neither waits for it nor sees it fail.
    """
    if not needs_workers():
        task.apply_async((subject,))
        return
    name = f"{task.name} {subject}"
    queue = _QUEUES.get(task.name, JUDGING_QUEUE)
    if QueuedTask.objects.filter(name=name).exists():
        return
    with writing():
        _, is_new = QueuedTask.objects.get_or_create(name=name, queue=queue)
    if is_new:
        _sender.submit(_publish, task, subject, task_id=name, queue=queue)


def others_are_waiting(task: "Task[..., None]", subject: int | str) -> bool:
    """Return True if this job's queue has another job, or the same for another subject."""
    queue = QueuedTask.objects.filter(queue=_QUEUES.get(task.name, JUDGING_QUEUE))
    return needs_workers() and queue.exclude(name=f"{task.name} {subject}").exists()


def run_aside(job: Callable[[int], None], subject: int) -> None:
    """Have a second thread of this process run the job, unless it is waiting already.

    This is for slow work, such as calls to other sites, that must not hold up what is behind it.
    """

    def run() -> None:
        _waiting_aside.discard((job, subject))
        try:
            close_old_connections()
            job(subject)
        except Exception:
            facts = {"task": job.__name__, "subject": subject}
            logger.exception("Task failed", extra={"facts": facts})

    if not needs_workers():
        job(subject)
    elif (job, subject) not in _waiting_aside:
        _waiting_aside.add((job, subject))
        _aside.submit(run)


def mark_started(task_id: str) -> None:
    """Allow the job to be queued again.

    Call this before the job reads anything, so that every change is seen by this run or the next.
    """
    with writing():
        QueuedTask.objects.filter(name=task_id).delete()


def check_broker() -> None:
    """Raise an error if the broker is Redis and it does not answer."""
    if settings.PREFBEST_BROKER_FILE is None:
        _redis().ping()


def _publish(task: "Task[..., None]", subject: int | str, **options: Any) -> None:
    try:
        task.apply_async((subject,), **options)
    except Exception:
        facts = {"task": task.name, "subject": subject}
        logger.warning("Task not queued", exc_info=True, extra={"facts": facts})


@cache
def _redis() -> Any:
    from redis import Redis

    return Redis.from_url(settings.CELERY_BROKER_URL, socket_connect_timeout=3, socket_timeout=3)
