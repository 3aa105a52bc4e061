"""The embedded broker: a SQLite file that holds Celery's queues when there is no Redis."""

from django.conf import settings

from judging.jobs.names import DATABASE_QUEUES, JUDGING_QUEUE
from judging.models import QueuedTask
from prefbest.celery import app
from prefbest.config.home import setup_lock

#: How often an idle background worker looks for a task. Each look costs it about 2 ms.
_POLL_SECONDS_FOR_JUDGING, _POLL_SECONDS_OTHERWISE = 0.1, 0.5


def tune_embedded_broker(queue: str | None) -> None:
    """Make this background worker take tasks soon, and at once if an assessor may be waiting."""
    if settings.PREFBEST_BROKER_FILE:
        from kombu.transport.sqlalchemy import Transport

        # As a transport option, the interval would be passed to SQLAlchemy, which refuses it.
        urgent = queue in (None, JUDGING_QUEUE)
        Transport.polling_interval = (
            _POLL_SECONDS_FOR_JUDGING if urgent else _POLL_SECONDS_OTHERWISE
        )
        app.conf.worker_prefetch_multiplier = 0


def create_embedded_broker() -> None:
    """Create the broker's tables and queues, under a lock so that two processes do not race."""
    if settings.PREFBEST_BROKER_FILE:
        with setup_lock(settings.PREFBEST_HOME), app.connection_for_write() as connection:
            for name in DATABASE_QUEUES:
                app.amqp.queues[name](connection.default_channel).declare()


def empty_embedded_broker() -> None:
    """Delete every message, because this broker keeps delivered ones and would grow for ever.

    Tasks that were still waiting are deleted too, so run the periodic check afterwards.
    """
    if settings.PREFBEST_BROKER_FILE:
        app.control.purge()
        QueuedTask.objects.all().delete()
