"""One run, in which simulated assessors judge a campaign, and its figures."""

import threading
import time
from dataclasses import dataclass

import numpy as np

from benchmarks.load.server import Server, cpu_seconds
from tests.support.form_assessor import Assessor, Step

_SAMPLE_SECONDS = 2  # a sample reads every process, which takes time from them
#: An edit that corrects a pair's text keeps only this many characters of its token.
_LASTING = 24


@dataclass
class Figures:
    """What a run has measured."""

    answers: int
    per_second: float
    targets_per_second: float
    #: The 50th, 95th and 99th percentiles of the wait from sending any form to the next page.
    waits_ms: list[float]
    #: The 95th percentile of the wait from submitting a task to the next page.
    submitting_ms: float
    #: For each answer, in the servers and in the simulated assessors.
    cpu_ms: float
    client_cpu_ms: float
    errors: list[str]


def run_trial(
    server: Server,
    assessors: list[Assessor],
    *,
    at_work: bool,
    warm_up: float,
    seconds: float,
    processes: int,
) -> Figures:
    """Serve the site until its campaign ends, or for `seconds` after the `warm_up`.

    If they are `at_work`, the assessors first start their tasks, one after another. With
    `processes` of 0, `serve` runs its default number.
    """
    with server.serving(*(["--processes", processes] if processes else [])):
        for assessor in assessors if at_work else ():
            assessor.request("GET", assessor.path)
            assessor.request("POST", assessor.path)
            assessor.request("GET", assessor.path)
        arrived = time.monotonic() + warm_up
        samples = _judge(assessors, until=arrived + seconds)
    complaints = server.complaints()
    steps = [step for each in assessors for step in each.steps if step.began >= arrived]
    answers = [step for step in steps if step.pair]
    span = np.quantile([step.began for step in answers], [0, 1])
    times, *totals = zip(*samples, strict=True)
    cpu, client_cpu = (np.ptp(np.interp(span, times, total)) for total in totals)
    targets = set(server.select("SELECT token FROM judging_slot WHERE pair_id IS NOT NULL"))
    errors = [error for assessor in assessors for error in assessor.errors]
    return Figures(
        answers=len(answers),
        per_second=float(len(answers) / np.ptp(span)),
        targets_per_second=float(sum((step.pair,) in targets for step in answers) / np.ptp(span)),
        waits_ms=np.percentile(_waits_ms(steps), [50, 95, 99]).tolist(),
        submitting_ms=float(np.percentile(_waits_ms([s for s in steps if not s.pair]), 95)),
        cpu_ms=float(1000 * cpu / len(answers)),
        client_cpu_ms=float(1000 * client_cpu / len(answers)),
        errors=errors + complaints + misstored(server, assessors),
    )


def _waits_ms(steps: list[Step]) -> list[float]:
    return [1000 * (step.ended - step.began) for step in steps if step.ended] or [np.nan]


def _judge(assessors: list[Assessor], until: float) -> list[tuple[float, float, float]]:
    """Return rows of the time, and the CPU seconds of the servers and of this process."""
    stop = threading.Event()
    threads = [threading.Thread(target=assessor.work, args=[stop]) for assessor in assessors]
    samples = [(time.monotonic(), cpu_seconds()[0], time.process_time())]
    try:
        for thread in threads:
            thread.start()
        while any(map(threading.Thread.is_alive, threads)):
            time.sleep(0.2 if stop.is_set() else _SAMPLE_SECONDS)
            samples.append((time.monotonic(), cpu_seconds()[0], time.process_time()))
            if time.monotonic() > until:
                stop.set()
    finally:
        stop.set()
    return samples


def misstored(server: Server, assessors: list[Assessor]) -> list[str]:
    """Return an error for each acknowledged answer that is not stored exactly once."""
    given = {token[:_LASTING]: side for each in assessors for token, side in each.answers.items()}
    # Release 0.1.0 has a boolean in the column `first_won`, and later releases have a number.
    rows = server.select(
        """SELECT s.token, s.first_won, s.first_on_left, s.pair_id IS NOT NULL,
            (SELECT count(*) FROM judging_judgment j
            WHERE j.slot_id = s.id AND j.first_won = s.first_won)
        FROM judging_slot s WHERE s.first_won IS NOT NULL"""
    )
    stored = {
        token[:_LASTING]: "left" if first_won == first_on_left else "right"
        for token, first_won, first_on_left, is_target, judgments in rows
        if judgments == is_target
    }
    wrong = {token for token, _ in given.items() ^ stored.items()}
    return [f"The answer to {token} is not stored as it was given." for token in wrong]
