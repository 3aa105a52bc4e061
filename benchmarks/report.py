"""Measure the CPU time of a report, for Yan's study and for generated judgments.

Run it as `PREFBEST_TEST_DATA=FOLDER python -m benchmarks.report`, on Linux. Each time is that of a
whole process, including its start. To time another release as well, give the folder of its source.
"""

import gzip
import os
import random
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks import public_data

_SOURCE = Path(__file__).parents[1]
_LATEST = "from judging.models import Campaign; campaign = Campaign.objects.latest('pk'); "
_FOR_THE_LEADERBOARD = _LATEST + (
    "from judging.reports.analysis.findings import analyse; "
    "from judging.reports.render.pages import render_leaderboard; import sys; "
    "analyse(campaign, on_leaderboard=lambda *scores: sys.exit(not render_leaderboard(*scores)))"
)
_FOR_THE_TAB = (
    _LATEST + "from judging.reports import cache; cache.refresh_report(campaign=campaign)"
)
_QUICK_STUDIES = ("small", "yan-first-300", "yan-random-300", "yan")
_STUDIES = (*_QUICK_STUDIES, "pool-200", "pool-2000", "pool-5000", "yan-ten-times")
#: Release 0.1.0 would take a quarter of an hour for this study.
_LARGEST_POOL = "pool-5000"


class Cost(NamedTuple):
    """The CPU time and the peak memory of a process."""

    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--other", type=Path, help="the source of another release")
    parser.add_argument("--studies", nargs="+", choices=_STUDIES, default=_STUDIES)
    parser.add_argument("--turns", type=int, default=1, help="take the least of this many reports")
    given, data = parser.parse_args(), public_data()
    other = given.other
    with TemporaryDirectory() as name:
        folder = Path(name)
        small, yan = generated(folder / "small", topics=10, pool=10), yans_study(data, folder)
        studies = {"small": small, "yan": yan, **parts_of_yans_study(yan, folder)}
        for pool in (200, 2000, 5000):
            studies[f"pool-{pool}"] = generated(folder / str(pool), topics=1, pool=pool)
        studies["yan-ten-times"] = with_copied_topics(yan, folder / "copies", copies=10)
        for source in filter(None, (_SOURCE, other)):
            run(source, folder, "import", "first", *small)
            cost = run(source, folder, "report", "first", "--out", "out")
            print(f"the first small report of {source}, which compiles: {cost}", flush=True)
        for study in given.studies:
            files, report = studies[study], ("report", study, "--out", "out")
            run(_SOURCE, folder, "import", study, *files)
            costs = {
                "the leaderboard": run(_SOURCE, folder, "shell", "-c", _FOR_THE_LEADERBOARD),
                "the Report tab": run(_SOURCE, folder, "shell", "-c", _FOR_THE_TAB),
            }
            if study in _QUICK_STUDIES:
                costs["--svg-only"] = run(_SOURCE, folder, *report, "--svg-only")
            sources = {"all formats": _SOURCE}
            if other and study != _LARGEST_POOL:
                run(other, folder, "import", study, *files)
                sources["the other release"] = other
            # The releases take turns, because a shared machine's speed varies.
            for label, source in [*sources.items()] * given.turns:
                cost = run(source, folder, *report)
                costs[label] = min(cost, costs.get(label, cost))
            print(f"{study}:", "; ".join(f"{k} {cost}" for k, cost in costs.items()), flush=True)


def run(source: Path, folder: Path, *arguments: object) -> Cost:
    """Run a command of the prefbest in `source`, with its data and its caches in `folder`."""
    home = folder / ("data" if source == _SOURCE else "other-data")
    command = [sys.executable, str(source.resolve() / "manage.py"), *map(str, arguments)]
    env = os.environ | {"PREFBEST_HOME": str(home), "DATABASE_URL": ""}
    env |= {"NUMBA_CACHE_DIR": f"{home}-numba", "MPLCONFIGDIR": f"{home}-matplotlib"}
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "log").read_text())
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def with_copied_topics(options: list[object], folder: Path, *, copies: int) -> list[object]:
    """Return the options with files that have each topic several times, under new ids."""
    folder.mkdir()

    def copy(path: Path) -> Path:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
            lines = file.read().splitlines()
        new = folder / path.name.removesuffix(".gz")
        new.write_text("".join(f"{n}-{line}\n" for n in range(copies) for line in lines))
        return new

    return [copy(each) if isinstance(each, Path) else each for each in options]


def yans_study(data: Path, folder: Path) -> list[object]:
    """Return the options that import the judgments of Yan's thesis, with the 63 runs."""
    crowd, trec = data.resolve() / "dl21-preferences", data.resolve() / "dl21-passage"
    lines = gzip.decompress((crowd / "judgments.txt.gz").read_bytes()).splitlines(keepends=True)
    (folder / "thesis.prefs").write_bytes(b"".join(lines[:9713] + lines[10697:]))
    return [
        *("--prefs", folder / "thesis.prefs", "--best", crowd / "Combined-I+II.qrels"),
        *("--qrels", trec / "qrels.txt", "--runs", *sorted((trec / "runs").iterdir())),
    ]


def parts_of_yans_study(options: list[object], folder: Path) -> dict[str, list[object]]:
    """Return the options that import 300 of its judgments, with its qrels and runs, by name."""
    lines = (folder / "thesis.prefs").read_text().splitlines(keepends=True)
    parts = {"yan-first-300": lines[:300], "yan-random-300": random.Random(0).sample(lines, 300)}
    for name, part in parts.items():
        (folder / name).write_text("".join(part))
    qrels_and_runs = options[options.index("--qrels") :]
    return {name: ["--prefs", folder / name, *qrels_and_runs] for name in parts}


def generated(folder: Path, *, topics: int, pool: int) -> list[object]:
    """Return the options that import 3 random runs, and 3 judgments for each passage."""
    rng = random.Random(0)
    folder.mkdir()
    with (folder / "prefs.txt").open("w") as file:
        for topic in range(topics):
            for doc in [*range(pool)] * 3:
                opponent = (doc + rng.randrange(1, pool)) % pool
                winner = (min if rng.random() < 0.8 else max)(doc, opponent)
                print(f"t{topic} d{doc} d{opponent} d{winner}", file=file)
    runs = [folder / f"{name}.run" for name in "abc"]
    for path in runs:
        with path.open("w") as file:
            for topic in range(topics):
                for rank, doc in enumerate(rng.sample(range(pool), min(pool, 100)), 1):
                    print(f"t{topic} Q0 d{doc} {rank} {-rank} run", file=file)
    return ["--prefs", folder / "prefs.txt", "--runs", *runs]


if __name__ == "__main__":
    main()
