"""Measure the CPU time of `prefbest plan`, just after installing and then again.

Run it as `PREFBEST_TEST_DATA=FOLDER python -m benchmarks.plan SOURCE ...`, on Linux, with the
folder of each release's source. Each time is that of a whole process, including its start.
"""

from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import public_data
from benchmarks.report import run


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, help="the source of each release")
    sources, trec = parser.parse_args().sources, public_data().resolve() / "dl21-passage"
    files = ("--topics", trec / "topics.tsv", "--passages", trec / "passages.tsv.gz")
    for source in sources:
        with TemporaryDirectory() as name:
            folder = Path(name)
            # With `clarke`, creating the campaign compiles nothing that the plan needs.
            create = ("create", "trec", "--selector", "clarke", "--qrels", trec / "qrels.txt")
            run(source, folder, *create, *files)
            first, second = (run(source, folder, "plan", "trec") for _ in range(2))
            print(f"{source}: the first plan {first}; the second {second}", flush=True)


if __name__ == "__main__":
    main()
