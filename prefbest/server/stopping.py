"""How the web processes stop. `serve` sends each one SIGTERM, and kills it if it takes too long."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from functools import partial
from multiprocessing.process import BaseProcess
from typing import Any, cast

import granian.log

logger = logging.getLogger(__name__)

_STOP_SECONDS = 5
#: Granian's own time limit, for when it stops without a signal because its processes keep crashing.
GRANIANS_LIMIT = 2 * _STOP_SECONDS


def limit_time_to_stop() -> None:
    """Make a signal to stop `serve` also start a timer. Call this after granian sets its handlers.

    The timer's warning replaces granian's, which is sometimes given for a process that has ended.
    """
    granian.log.logger.addFilter(lambda record: "gracefully stop" not in record.getMessage())
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, partial(_stop_in_time, signal.getsignal(number)))


def _stop_in_time(stop: Any, *arguments: object) -> None:
    timer = threading.Timer(_STOP_SECONDS, _kill_web_processes)
    timer.daemon = True
    timer.start()
    stop(*arguments)


def _kill_web_processes() -> None:
    for process in multiprocessing.active_children():
        logger.warning("A web process did not stop within %d seconds, and is killed", _STOP_SECONDS)
        process.kill()


def heed_only_first_sigterm() -> None:
    """Make this web process ignore all other signals to stop, since a second can freeze granian.

    A second signal is usual: Ctrl-C or a service manager signals every process, and then `serve`
    sends its own SIGTERM. Call this after granian has given its handlers to the event loop. The
    loop still learns of the first SIGTERM, through `signal.set_wakeup_fd`.
    """
    if sys.platform != "win32":  # there, `serve` ends a web process without a signal
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: signal.signal(signal.SIGTERM, signal.SIG_IGN))


def exit_with_parent() -> None:
    """End this web process when `serve` ends, even by SIGKILL."""
    cast(BaseProcess, multiprocessing.parent_process()).join()
    os._exit(0)
