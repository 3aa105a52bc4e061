"""The `serve` command."""

import logging
import time
from contextlib import ExitStack, suppress
from importlib.metadata import version
from typing import Any

from django.core.management.base import CommandParser
from django.db import OperationalError

from evaluation import InputError
from judging.jobs import heartbeats
from judging.model_judges.calling.endpoints import site_endpoints
from judging.web.accounts import setup_path
from prefbest.config.logs import log_as
from prefbest.database.preparing import prepare_database
from prefbest.management import base
from prefbest.server.broker import create_embedded_broker
from prefbest.server.supervisor import schedule, until_stopped, workers
from prefbest.server.web import DEFAULT_PROCESSES, DEFAULT_THREADS, Server

logger = logging.getLogger(__name__)


class Command(base.Command):
    help = "Run the web server, background workers and periodic check until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--bind",
            default="127.0.0.1:8000",
            metavar="HOST:PORT",
            help="the address to listen on (default: %(default)s)",
        )
        parser.add_argument(
            "--processes",
            type=int,
            default=DEFAULT_PROCESSES,
            metavar="N",
            help="how many web processes to run (default here: %(default)s)",
        )
        parser.add_argument(
            "--threads",
            type=int,
            default=DEFAULT_THREADS,
            metavar="N",
            help="how many operators' requests each web process handles at once "
            "(default: %(default)s)",
        )
        self.add_options(parser)

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--only",
            choices=["web", "schedule"],
            help="run only the web server, or only the periodic check (schedule)",
        )

    def handle(self, *args: str, only: str | None = None, **options: Any) -> None:
        if min(options["processes"], options["threads"]) < 1:
            raise InputError("--processes and --threads must each be at least 1.")
        log_as(only or "serve")
        with until_stopped():
            if only == "schedule":
                _run_schedule()
            else:
                self._run_server(options, web_only=only == "web")
        logger.info("Stopped")

    def announce(self, server: Server, options: dict[str, Any]) -> None:
        """Print the links that the user needs to begin."""
        self.stdout.write(f"prefbest is at {server.url}/")
        if path := setup_path():
            self.stdout.write(f"Create your account at this one-time link: {server.url}{path}")

    def _run_server(self, options: dict[str, Any], *, web_only: bool) -> None:
        server = Server(options["bind"])
        _prepare()
        if advice := server.advice():
            logger.warning(advice)
        if not web_only:
            self.announce(server, options)
            self.stdout.write("Press Ctrl-C to stop.")
            self.stdout.flush()
        elif setup_path():
            # A container's output is kept as a log, so the secret one-time link is not printed.
            logger.info("No account exists yet. Make one with `prefbest createsuperuser`")
        # This keeps the pages from reporting missing background processes while those are starting.
        with suppress(OperationalError):
            heartbeats.beat([heartbeats.STARTING])
        with ExitStack() as background:
            if not web_only:
                background.enter_context(workers())
                background.enter_context(schedule())
            server.run(processes=options["processes"], threads=options["threads"])


def _run_schedule() -> None:
    _prepare()
    with schedule():
        while True:
            time.sleep(3600)


def _prepare() -> None:
    site_endpoints()  # a mistake in that setting is refused now, and not on an operator's page
    prepare_database()
    create_embedded_broker()
    logger.info("Started", extra={"facts": {"release": version("prefbest")}})
