import os
import sys
import threading
import warnings
from argparse import SUPPRESS
from typing import Any

from celery.exceptions import SecurityWarning
from django.core.management.base import CommandParser

from prefbest.broker import tune_embedded_broker
from prefbest.celery import app
from prefbest.database import prepare_database
from prefbest.management import base


class Command(base.Command):
    help = "Run one more background worker. `serve` has its own."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--exit-with-stdin", action="store_true", help=SUPPRESS)

    def handle(self, *args: str, **options: Any) -> None:
        prepare_database()
        if options["exit_with_stdin"]:
            threading.Thread(target=_exit_with_stdin, daemon=True).start()
        tune_embedded_broker()
        # Its advice for root names an option that we lack, and the worker accepts only JSON.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        # The solo pool is the one that works on every system.
        flags = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.start(["--quiet", "worker", f"--hostname=prefbest-{os.getpid()}@%h", *flags])


def _exit_with_stdin() -> None:
    """The pipe closes however `serve` ends. A task cut short rolls back and is swept up."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
