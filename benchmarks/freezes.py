"""Measures the longest wait of an assessor while an operator makes each kind of large change.

Run it as `python -m benchmarks.freezes`. It fails if anyone waits for over a second, a request
fails, or an answer is lost.
"""

import argparse
import random
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx

from benchmarks.load.assessors import Thinker
from benchmarks.load.server import DATABASES, Server, new_server
from benchmarks.load.trial import misstored
from tests.support.form_assessor import Assessor

LONGEST_WAIT_SECONDS = 1
#: The first round of a pool of this size has 1,050 pairs, so 50 topics ask for 52,500 judgments.
POOL = 300
_RUNS, _RUN_DEPTH = 20, 1000
_THINK_SECONDS = 0.1
_ASSESSORS = ("a", "b")

Command = Callable[..., str]
Change = tuple[str, Callable[[], object]]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.freezes", description=__doc__)
    parser.add_argument("--database", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--topics", type=int, default=50)
    parser.add_argument("--until", metavar="CHANGE", help="stop after the change of this name")
    chosen = parser.parse_args()
    print("Database | Change | Seconds | Longest wait, ms: other campaign | same campaign")
    failures = []
    for database in chosen.database:
        with new_server(database) as site:
            failures += _measure(site, database, chosen.topics, chosen.until)
    sys.exit("\n".join(failures) or None)


def _measure(site: Server, database: str, topics: int, until: str | None) -> list[str]:
    """Print a row for each change, and return what went wrong."""
    folder, stop, failures = site.home.parent, threading.Event(), []
    site.command("create", "other", *_create_options(folder, [100] * 20))
    teams: list[list[Assessor]] = [[], []]
    threads = []

    def invite(team: list[Assessor], campaign: str) -> None:
        for line in site.command("invite", campaign, *_ASSESSORS).splitlines():
            team.append(Thinker(line.split("\t")[1], lambda *texts: True, _THINK_SECONDS, 0))
            threads.append(threading.Thread(target=team[-1].work, args=[stop]))
            threads[-1].start()

    with site.serving():
        try:
            invite(teams[0], "other")
            for name, change in changes(site.command, folder, topics, partial(_post_file, site)):
                began = time.monotonic()
                change()
                ended = time.monotonic()
                time.sleep(_THINK_SECONDS)
                waits = [_longest_wait(team, began, ended) for team in teams]
                cells = (f"{1000 * wait:,.0f}" if wait else "" for wait in waits)
                print(database, name, f"{ended - began:.0f}", *cells, sep=" | ", flush=True)
                if max(waits) > LONGEST_WAIT_SECONDS:
                    failures.append(f"{database}: an assessor waited too long during {name}.")
                if name == "create":
                    invite(teams[1], "large")
                if name == until:
                    break
        finally:
            stop.set()
            for thread in threads:
                thread.join()
    everyone = teams[0] + teams[1]
    errors = [error for assessor in everyone for error in assessor.errors]
    return failures + errors + site.complaints() + misstored(site, everyone)


def changes(
    command: Command, folder: Path, topics: int, post_file: Callable[[Path], object]
) -> Iterator[Change]:
    """Yield each change's name, and the function that makes it. Each builds on those before."""

    def run(*arguments: object) -> Callable[[], object]:
        return partial(command, *arguments)

    def file(name: str, text: str) -> Path:
        (folder / name).write_text(text, encoding="utf-8")
        return folder / name

    ids, printed = [f"t{number}" for number in range(topics)], list[str]()
    runs = [file(f"run{number}", _run(ids, number)) for number in range(_RUNS)]
    yield "create", run("create", "large", *_create_options(folder, [POOL] * topics))
    yield "requests", lambda: printed.extend(command("requests", "large").splitlines())
    judgments = file("judgments", "".join(map(_answered, dict.fromkeys(printed))))
    yield "add", run("add", "large", judgments, "--assessor", "ann")
    yield "add --model", run("add", "large", judgments, "--model", "model")
    yield "add-runs", run("add-runs", "large", *runs)
    corrections = file("corrections", "".join(f"{each}d001\tcorrected\n" for each in ids))
    edit = ("edit", "large", "--passages", corrections, "--drop-topic", "t0", "--keep-answers")
    yield "edit --dry-run", run(*edit, "--dry-run")
    yield "edit", run(*edit)
    yield "assessors --exclude", run("assessors", "large", "--exclude", "ann")
    yield "reopen", run("reopen", "large", "--scope", "all")
    yield "withdraw", run("withdraw", "large", 1)
    yield "add by the API", partial(post_file, judgments)
    yield "invite", run("invite", "large", *(f"person{number}" for number in range(1000)))
    yield "backup", run("backup", folder / "backup")
    yield "copy", run("copy", "large", "copy")
    yield "delete", run("delete", "copy", "--yes")
    texts = ("--topics", folder / "topics", "--passages", folder / "passages")
    yield "import", run("import", "imported", "--prefs", judgments, *texts, "--runs", *runs[:3])
    more = (f"{topic}d{number:03}" for topic in ids for number in range(POOL, _RUN_DEPTH))
    passages = file("more", "".join(f"{doc_id}\ttext of {doc_id}\n" for doc_id in more))
    challenge = ("--runs", "run0", "run1", "run2", "--depth", 100, "--passages", passages)
    yield "extend", run("extend", "imported", *challenge)


def _create_options(folder: Path, sizes: list[int]) -> list[object]:
    """Write the files of a campaign with pools of these sizes, and return options for `create`."""
    pools = [(f"t{t}", f"t{t}d{d:03}") for t, size in enumerate(sizes) for d in range(size)]
    files = {
        "topics": [f"t{t}\tquestion {t}" for t in range(len(sizes))],
        "passages": [f"{doc_id}\ttext of {doc_id}" for _, doc_id in pools],
        "pool": [f"{topic} {doc_id}" for topic, doc_id in pools],
    }
    arguments: list[object] = ["--selector", "clarke", "--seed", 1]
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines), encoding="utf-8")
        arguments += [f"--{name}", folder / name]
    return arguments


def _answered(request: str) -> str:
    """Return a line of `requests` with its winner, which is the lower id."""
    return f"{request} {min(request.split()[1:])}\n"


def _run(topic_ids: list[str], seed: int) -> str:
    rng = random.Random(seed)
    return "".join(
        f"{topic} Q0 {topic}d{number:03} {rank} {-rank} run\n"
        for topic in topic_ids
        for rank, number in enumerate(rng.sample(range(_RUN_DEPTH), _RUN_DEPTH), start=1)
    )


def _post_file(site: Server, path: Path) -> None:
    site.command("createsuperuser", "--noinput", "--username", "owner", "--email", "a@example.org")
    [(campaign_id,)] = site.select("SELECT id FROM judging_campaign WHERE name = 'large'")
    httpx.post(
        f"http://{site.bind}/api/v1/campaigns/{campaign_id}/judgments",
        headers={"Authorization": f"Bearer {site.command('token', 'owner').strip()}"},
        files={"judgments": path.read_bytes()},
        timeout=None,
        trust_env=False,
    ).raise_for_status()


def _longest_wait(team: list[Assessor], began: float, ended: float) -> float:
    """Return the seconds of the longest wait for a page that overlapped this time, or 0."""
    steps = (step for assessor in team for step in list(assessor.steps))
    spans = ((step.began, step.ended or time.monotonic()) for step in steps)
    return max((end - start for start, end in spans if start < ended and end > began), default=0)


if __name__ == "__main__":
    main()
