"""The `worker` command."""

import logging
import os
import socket
import sys
import threading
import warnings
from argparse import SUPPRESS
from contextlib import nullcontext
from datetime import datetime
from importlib.metadata import version
from typing import Any

from celery import Task, signals
from celery.exceptions import SecurityWarning
from django.core.management.base import CommandParser
from django.utils import timezone

from judging.jobs.claims import release_analysis_claims
from judging.jobs.names import ANALYSIS_QUEUE, CAMPAIGN_QUEUES, DATABASE_QUEUES, MODELS_QUEUE
from judging.jobs.queues import mark_started
from prefbest.celery import SIMULATION_QUEUE, app
from prefbest.config.logs import log_as
from prefbest.database.preparing import prepare_database
from prefbest.distributed.board import connect
from prefbest.management import base
from prefbest.server.broker import create_embedded_broker, tune_embedded_broker
from prefbest.server.repeating import sending_heartbeats

logger = logging.getLogger(__name__)


class Command(base.Command):
    help = "Run an extra background worker. `serve` already starts one for each queue."
    _busy_since: datetime | None = None

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--supervised", action="store_true", help=SUPPRESS)
        only = parser.add_mutually_exclusive_group()
        only.add_argument(
            "--queue",
            choices=DATABASE_QUEUES,
            help="run only judging (rounds and payments), only analysis (reports and plans), or "
            "only models (calls to model judges). Default: judging and analysis",
        )
        only.add_argument(
            "--simulations",
            action="store_true",
            help="run only the trials of `simulate --distributed`, and use no database",
        )

    def handle(self, *args: str, **options: Any) -> None:
        queue = SIMULATION_QUEUE if options["simulations"] else options["queue"]
        log_as(queue or "worker")
        if options["supervised"]:
            threading.Thread(target=_exit_with_stdin, daemon=True).start()
        if queue == SIMULATION_QUEUE:
            connect()
        else:
            prepare_database()
            create_embedded_broker()
            signals.task_prerun.connect(self._begin)
            signals.task_postrun.connect(self._end)
        if queue == ANALYSIS_QUEUE:
            # This process probably replaces one that was killed while it held a claim.
            release_analysis_claims(taken_before=timezone.now())
            signals.worker_ready.connect(_compile_ahead)
            if sys.platform != "win32":
                os.nice(10)  # leave the processor to assessors' requests when both need it
        logger.info("Started", extra={"facts": {"release": version("prefbest")}})
        parts = (queue,) if queue else CAMPAIGN_QUEUES
        heartbeats = sending_heartbeats(parts, lambda: self._busy_since)
        with nullcontext() if options["simulations"] else heartbeats:
            _consume(queue)
        logger.info("Stopped")

    def _begin(self, task_id: str, **signal: Any) -> None:
        self._busy_since = timezone.now()
        mark_started(task_id)

    def _end(self, task: "Task[..., None]", args: list[Any], state: str, **signal: Any) -> None:
        seconds = (timezone.now() - (self._busy_since or timezone.now())).total_seconds()
        self._busy_since = None
        facts = {"task": task.name, "subject": args[0], "seconds": round(seconds, 3)}
        logger.info("Task done" if state == "SUCCESS" else "Task failed", extra={"facts": facts})


def _compile_ahead(**signal: Any) -> None:
    """Compile now what the first round, plan or report would wait for. Others find it on disk."""
    from bandits.simulation.compiling_ahead import compile_ahead

    compile_ahead()


def _consume(queue: str | None) -> None:
    tune_embedded_broker(queue)
    # Celery warns root to use an option that we lack. The worker accepts only JSON messages.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    # Celery prints a banner as it exits, which would be a stray line in a container's JSON log.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would import every page's code
    worker = app.Worker(
        hostname=f"prefbest-{os.getpid()}@{socket.gethostname()}",
        pool_cls="solo",  # the only pool that works on every system
        queues=queue,
        # Calls to a model would hold up the other queues for hours.
        exclude_queues=None if queue else MODELS_QUEUE,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    )
    worker.start()


def _exit_with_stdin() -> None:
    """End this process when `serve` ends, which closes the pipe even after a SIGKILL.

    An interrupted task rolls back, and the periodic check queues it again.
    """
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
