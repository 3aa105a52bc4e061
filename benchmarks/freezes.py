"""Measures the longest wait of an assessor during each kind of large change, and during reports.

Run it as `python -m benchmarks.freezes`. It fails if anyone waits for over a second, a request
fails, or an answer is lost. Each part makes one campaign, and changes it again and again:

- `campaign` has 50 pools of 300 passages, and gets every kind of change.
- `pool` has one pool of 5,000 passages, which is the limit.
- `rounds` has 1,000 topics, for which `adaptive` plans its rounds together.
- `comparison` compares systems on 10,000 questions.
- `crowd` pays 1,000 crowd workers, and erases their ids.
"""

import argparse
import random
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from benchmarks.load.assessors import Thinker
from benchmarks.load.server import DATABASES, Server, new_server
from benchmarks.load.trial import misstored
from prefbest import connect
from prefbest.client.campaign import Campaign
from tests.support.form_assessor import Assessor

LONGEST_WAIT_SECONDS = 1
#: The first round of a pool of this size has 1,050 pairs, so 50 topics ask for 52,500 judgments.
POOL = 300
_RUNS, _RUN_DEPTH = 20, 1000
_THINK_SECONDS = 0.1
_ASSESSORS = ("a", "b")

Change = tuple[str, Callable[[], object]]


@dataclass
class Operator:
    """Someone who runs commands and calls the API of a site."""

    site: Server
    #: The campaigns have this share of their full size.
    scale: float

    def scaled(self, size: int) -> int:
        return max(2, round(size * self.scale))

    def run(self, *arguments: object) -> Callable[[], object]:
        return partial(self.site.command, *arguments)

    def file(self, name: str, lines: Iterable[str]) -> Path:
        path = self.site.home.parent / name
        path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
        return path

    def answers(self, campaign: str) -> Path:
        """Return a file that answers each open pair once. The lower id wins."""
        lines = dict.fromkeys(self.site.command("requests", campaign).splitlines())
        return self.file("judgments", (f"{line} {min(line.split()[1:])}" for line in lines))

    def by_api(self, campaign: str) -> Campaign:
        return connect(f"http://{self.site.bind}", self._token, timeout=3600).campaign(campaign)

    @cached_property
    def _token(self) -> str:
        account = ("--username", "owner", "--email", "a@example.org")
        self.site.command("createsuperuser", "--noinput", *account)
        return self.site.command("token", "owner").strip()


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.freezes",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--database", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--part", nargs="+", choices=_PARTS, default=list(_PARTS))
    parser.add_argument("--scale", type=float, default=1, help="the share of the full sizes")
    parser.add_argument(
        "--until", metavar="CHANGE", help="end a part after the change of this name"
    )
    chosen = parser.parse_args()
    print("Database | Part | Change | Seconds | Longest wait, ms: other campaign | same campaign")
    # The client warns that the campaigns are unfinished, and that assessors have taken some pairs.
    warnings.simplefilter("ignore", UserWarning)
    failures = []
    for database in chosen.database:
        with new_server(database) as site:
            failures += _measure(Operator(site, chosen.scale), database, chosen.part, chosen.until)
    sys.exit("\n".join(failures) or None)


@contextmanager
def _judging(site: Server, campaign: str) -> Iterator[list[Assessor]]:
    """Have two assessors judge the campaign until the block ends."""
    links = [
        line.split("\t")[1] for line in site.command("invite", campaign, *_ASSESSORS).splitlines()
    ]
    team: list[Assessor] = [Thinker(link, lambda *texts: True, _THINK_SECONDS, 0) for link in links]
    stop = threading.Event()
    threads = [threading.Thread(target=each.work, args=[stop]) for each in team]
    for thread in threads:
        thread.start()
    try:
        yield team
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def _measure(operator: Operator, database: str, parts: list[str], until: str | None) -> list[str]:
    """Print a row for each change, and return what went wrong."""
    site, failures = operator.site, []
    site.command("create", "other", *_create_options(operator, [100] * 50))
    with site.serving(), _judging(site, "other") as others:
        everyone = list(others)
        for part in parts:
            own: list[Assessor] = []
            with ExitStack() as stack:
                for name, change in _PARTS[part](operator):
                    seconds, waits = _timed(change, [others, own])
                    cells = (f"{1000 * wait:,.0f}" if wait else "" for wait in waits)
                    print(database, part, name, f"{seconds:.0f}", *cells, sep=" | ", flush=True)
                    if max(waits) > LONGEST_WAIT_SECONDS:
                        failures.append(f"{database}, {part}: {name} held up an assessor.")
                    if name == until:
                        break
                    if name == "create":
                        own = stack.enter_context(_judging(site, part))
            everyone += own
    errors = [error for assessor in everyone for error in assessor.errors]
    return failures + errors + site.complaints() + misstored(site, everyone)


def _timed(change: Callable[[], object], teams: list[list[Assessor]]) -> tuple[float, list[float]]:
    """Make the change, and return its seconds and each team's longest wait."""
    began = time.monotonic()
    change()
    ended = time.monotonic()
    time.sleep(_THINK_SECONDS)
    return ended - began, [_longest_wait(team, began, ended) for team in teams]


def _campaign(operator: Operator) -> Iterator[Change]:
    """Yield each change's name, and the function that makes it. Each builds on those before."""
    run, file, folder = operator.run, operator.file, operator.site.home.parent
    ids = [f"t{number}" for number in range(operator.scaled(50))]
    runs = [file(f"run{number}", _run(ids, number)) for number in range(_RUNS)]
    yield "create", run("create", "campaign", *_create_options(operator, [POOL] * len(ids)))
    yield "requests", partial(operator.answers, "campaign")
    judgments = folder / "judgments"
    yield "add", run("add", "campaign", judgments, "--assessor", "ann")
    yield "add --model", run("add", "campaign", judgments, "--model", "model")
    yield "add-runs", run("add-runs", "campaign", *runs)
    corrections = file("corrections", (f"{each}d001\tcorrected" for each in ids))
    edit = ("edit", "campaign", "--passages", corrections, "--drop-topic", "t0", "--keep-answers")
    yield from _reports(operator, "campaign")
    yield "edit --dry-run", run(*edit, "--dry-run")
    yield "edit", run(*edit)
    yield "assessors --exclude", run("assessors", "campaign", "--exclude", "ann")
    yield "reopen", run("reopen", "campaign", "--scope", "all")
    yield "withdraw", run("withdraw", "campaign", 1)
    yield "add by the API", partial(operator.by_api("campaign").add, judgments)
    yield "invite", run("invite", "campaign", *(f"person{number}" for number in range(1000)))
    yield "backup", run("backup", folder / "backup")
    yield "copy", run("copy", "campaign", "copy")
    yield "delete", run("delete", "copy", "--yes")
    texts = ("--topics", folder / "topics", "--passages", folder / "passages")
    yield "import", run("import", "imported", "--prefs", judgments, *texts, "--runs", *runs[:3])
    yield from _reports(operator, "imported")  # it has results, so its report has figures
    more = (f"{topic}d{number:03}" for topic in ids for number in range(POOL, _RUN_DEPTH))
    passages = file("more", (f"{doc_id}\ttext of {doc_id}" for doc_id in more))
    challenge = ("--runs", "run0", "run1", "run2", "--depth", 100, "--passages", passages)
    yield "extend", run("extend", "imported", *challenge)


def _pool(operator: Operator) -> Iterator[Change]:
    run, sizes = operator.run, [operator.scaled(5000), 100]
    yield "create", run("create", "pool", *_create_options(operator, sizes))
    judgments = operator.answers("pool")
    yield "add", run("add", "pool", judgments, "--assessor", "ann")
    yield "add --model", run("add", "pool", judgments, "--model", "model")
    yield from _reports(operator, "pool")
    yield "edit --drop-passage", run("edit", "pool", "--drop-passage", "t0d000")
    yield "edit --drop-topic", run("edit", "pool", "--drop-topic", "t0")
    yield "edit --restore-topic", run("edit", "pool", "--restore-topic", "t0")
    for answers in ("keep", "discard"):
        lines = (f"t0d{number:03}\t{answers} text {number}" for number in range(1, sizes[0]))
        edit = ("edit", "pool", "--passages", operator.file("corrections", lines))
        yield f"edit --passages --{answers}-answers", run(*edit, f"--{answers}-answers")
    question = operator.file("question", ["t0\tanother question"])
    yield "edit --discard-answers", run("edit", "pool", "--topics", question, "--discard-answers")


def _rounds(operator: Operator) -> Iterator[Change]:
    options = _create_options(operator, [20] * operator.scaled(1000), "adaptive")
    yield "create", operator.run("create", "rounds", *options)
    yield "add", operator.run("add", "rounds", operator.answers("rounds"), "--assessor", "ann")
    yield "budget", operator.run("budget", "rounds", 10**6)
    yield from _reports(operator, "rounds")


def _comparison(operator: Operator) -> Iterator[Change]:
    run, ids = operator.run, [f"q{number}" for number in range(operator.scaled(10_000))]

    def sheet(*systems: str) -> Path:
        rows = ([q, f"What is {q}?", *(f"{name} answers {q}" for name in systems)] for q in ids)
        return operator.file("sheet.csv", map(",".join, [["id", "question", *systems], *rows]))

    # With so small a margin, the comparison has no verdict. Its assessors go on judging the tenth
    # of the questions that the file leaves out. They always choose left, and would fail test pairs.
    endless = ("--margin", 0.01, "--tests-per-task", 0)
    yield "create", run("create", "comparison", "--answers", sheet("x", "y"), *endless)
    voted = ids[: len(ids) * 9 // 10]
    votes = operator.file("votes", (f"{q} x y {'xy'[n % 2]}" for n, q in enumerate(voted)))
    yield "add", run("add", "comparison", votes, "--assessor", "ann")
    yield from _reports(operator, "comparison")
    yield "edit --answers", run("edit", "comparison", "--answers", sheet("z"))
    yield "assessors --exclude", run("assessors", "comparison", "--exclude", "ann")


def _crowd(operator: Operator) -> Iterator[Change]:
    yield "create", operator.run("create", "crowd", *_create_options(operator, [100] * 20))
    script = f"from benchmarks.freezes import owe; owe({operator.scaled(1000)})"
    operator.site.command("shell", "--no-imports", "--command", script)
    campaign = operator.by_api("crowd")
    [publication] = (each["id"] for each in campaign.crowd()["publications"])
    yield "make a pay list", partial(campaign.make_pay_list, publication)
    yield "mark it as paid", partial(campaign.mark_paid, publication, 1)
    while operator.site.select(
        "SELECT 1 FROM crowd_publication WHERE settled_at IS NULL OR claimed_until IS NOT NULL"
    ):
        time.sleep(0.5)  # a background worker has yet to see that everyone is paid
    yield "erase the ids", partial(campaign.erase_worker_ids, confirm=True)


def _reports(operator: Operator, name: str) -> Iterator[Change]:
    """Yield the ways to get a report. The API gives the same stored one as the Report tab."""
    campaign, folder = operator.by_api(name), operator.site.home.parent / f"{name}-results"
    yield "report", operator.run("report", name, "--out", folder / "by-command")
    yield "report by the API", lambda: campaign.report().save(folder / "by-api")
    yield "release by the API", partial(campaign.release, folder / "release")


def owe(workers: int) -> None:
    """Give the campaign `crowd` a debt to each of this many made-up crowd workers.

    This runs in `prefbest shell`, since hiring them through the pages would take minutes.
    """
    from django.utils import timezone

    from judging.crowd.models import Assignment, Publication, Worker
    from judging.db import turns
    from judging.models import Assessor, Campaign

    campaign = Campaign.objects.get(name="crowd")
    terms = {"platform": "link", "currency": "USD", "reward": 1, "minutes": 5, "max_spend": workers}
    publication = Publication(campaign=campaign, stopped_at=timezone.now(), **terms)
    people = [Assessor(campaign=campaign, label=f"w{n}", kind="crowd") for n in range(workers)]
    hired = [Worker(campaign=campaign, assessor=each, platform_id=each.label) for each in people]
    debt = {"status": "returned", "decision": "pay", "accepted": 1, "owed": 1, "reserved": 1}
    entries = [Assignment(publication=publication, worker=each, **debt) for each in hired]
    for rows in ([publication], people, hired, entries):
        turns.insert(rows)


_PARTS = {
    "campaign": _campaign,
    "pool": _pool,
    "rounds": _rounds,
    "comparison": _comparison,
    "crowd": _crowd,
}


def _create_options(operator: Operator, sizes: list[int], selector: str = "clarke") -> list[object]:
    """Write the files of a campaign with pools of these sizes, and return options for `create`."""
    pools = [(f"t{t}", f"t{t}d{d:03}") for t, size in enumerate(sizes) for d in range(size)]
    files = {
        "topics": [f"t{t}\tquestion {t}" for t in range(len(sizes))],
        "passages": [f"{doc_id}\ttext of {doc_id}" for _, doc_id in pools],
        "pool": [f"{topic} {doc_id}" for topic, doc_id in pools],
    }
    arguments: list[object] = ["--selector", selector, "--seed", 1]
    for name, lines in files.items():
        arguments += [f"--{name}", operator.file(name, lines)]
    return arguments


def _run(topic_ids: list[str], seed: int) -> Iterator[str]:
    rng = random.Random(seed)
    return (
        f"{topic} Q0 {topic}d{number:03} {rank} {-rank} run"
        for topic in topic_ids
        for rank, number in enumerate(rng.sample(range(_RUN_DEPTH), _RUN_DEPTH), start=1)
    )


def _longest_wait(team: list[Assessor], began: float, ended: float) -> float:
    """Return the seconds of the longest wait for a page that overlapped this time, or 0."""
    steps = (step for assessor in team for step in list(assessor.steps))
    spans = ((step.began, step.ended or time.monotonic()) for step in steps)
    return max((end - start for start, end in spans if start < ended and end > began), default=0)


if __name__ == "__main__":
    main()
