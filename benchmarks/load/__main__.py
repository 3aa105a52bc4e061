"""Measures how many answers a second the server takes, and how long assessors wait for it.

Run it as `PREFBEST_TEST_DATA=FOLDER python -m benchmarks.load`. It fails if an answer is lost or a
request fails.
"""

import argparse
import itertools
import os
import resource
import sys
from collections import Counter
from pathlib import Path

from benchmarks.load.assessors import Scripted, ScriptedThinker, Thinker
from benchmarks.load.server import DATABASES, THIS_RELEASE, new_server
from benchmarks.load.study import file_options, graded_taste
from benchmarks.load.trial import Figures, run_trial
from tests.support.form_assessor import Assessor, Taste

_COLUMNS = (
    "Release | Database | Selector | Assessors | Page | Processes | Answers | A second | "
    "Without test pairs | p50 / p95 / p99 | Submitting p95 | CPU ms each | Client's CPU ms | Errors"
)


def main() -> None:
    options = _options()
    folder = os.environ.get("PREFBEST_TEST_DATA")
    if not folder:
        print("Skipped: PREFBEST_TEST_DATA does not name the public data.")
        return
    data = Path(folder, "dl21-passage")
    taste, errors = graded_taste(data), Counter[str]()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 10_000), most_files))

    print(_COLUMNS)
    # People who are at work begin to think within one thinking time, and all have answered after
    # the longest thinking time more.
    arrival = options.think if options.at_work or not options.think else options.arrival
    warm_up = 2.5 * arrival if options.at_work else arrival
    limits = {"at_work": options.at_work, "warm_up": warm_up, "seconds": options.seconds}
    releases = [THIS_RELEASE, *filter(None, [options.other])]
    for database, selector, source in itertools.product(
        options.database, options.selector, releases
    ):
        with new_server(database, source) as site:
            files = file_options(data, options.size, site.home.parent)
            budget = ["--budget", options.budget] if options.budget else []
            site.command("create", "load", *files, *budget, "--selector", selector, "--seed", "1")
            invited = site.command("invite", "load", *(f"a{n}" for n in range(options.assessors)))
            links = [line.split("\t")[1] for line in invited.splitlines()]
            release = "this" if source == THIS_RELEASE else "other"
            for processes in options.processes if release == "this" else [0]:
                for page in options.page if release == "this" else ["form"]:
                    people = _assessors(links, taste, page, options.think, arrival)
                    figures = run_trial(site.copy(), people, processes=processes, **limits)
                    setting = (release, database, selector, len(people), page, processes or "usual")
                    print(*setting, *_cells(figures), sep=" | ", flush=True)
                    errors.update(figures.errors)
    sys.exit("\n".join(f"{n} times: {error}" for error, n in errors.most_common(3)) or None)


def _assessors(
    links: list[str], taste: Taste, page: str, think: float, arrival: float
) -> list[Assessor]:
    if not think:
        return [(Scripted if page == "script" else Assessor)(link, taste) for link in links]
    kind = ScriptedThinker if page == "script" else Thinker
    return [kind(link, taste, think, seed, arrival) for seed, link in enumerate(links)]


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("--database", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--selector", nargs="+", default=["clarke"])
    parser.add_argument("--budget", type=int, help="the campaign's budget of judgments")
    parser.add_argument("--assessors", type=int, default=16)
    parser.add_argument("--think", type=float, default=0, help="the mean seconds for a pair")
    parser.add_argument("--arrival", type=float, default=60, help="seconds for thinkers to arrive")
    parser.add_argument("--at-work", action="store_true", help="everyone already has a task")
    parser.add_argument("--page", nargs="+", choices=("form", "script"), default=["form"])
    parser.add_argument("--processes", nargs="+", type=int, default=[0], help="web processes")
    parser.add_argument("--size", type=int, default=1, help="copies of each topic")
    parser.add_argument("--seconds", type=float, default=20, help="stop a run after this")
    parser.add_argument("--other", type=Path, help="the source of another release")
    return parser.parse_args()


def _cells(figures: Figures) -> list[str]:
    rates = (figures.answers, figures.per_second, figures.targets_per_second)
    return [
        *(f"{value:,.0f}" for value in rates),
        " / ".join(f"{value:,.0f}" for value in figures.waits_ms),
        f"{figures.submitting_ms:,.0f}",
        *(f"{value:.1f}" for value in (figures.cpu_ms, figures.client_cpu_ms)),
        str(len(figures.errors)),
    ]


if __name__ == "__main__":
    main()
