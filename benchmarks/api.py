"""Compare adding judgments over HTTP with adding them by `prefbest add`.

Each side gets its own copy of one campaign, and the same answers to its first round.
"""

import argparse
import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import httpx

from benchmarks.load.server import DATABASES, Server, cpu_seconds, new_server

_PASSAGES, _PAIRS_OF_A_TOPIC = 30, 105
_MOST_RATIO = 2
_COUNTED = "SELECT count(*) FROM judging_judgment WHERE counted"
_COLUMNS = ("topic", "left", "right", "winner")

#: CPU seconds, and seconds on the clock.
Cost = tuple[float, float]


def main() -> None:
    """Print the cost of each way, and fail if one over HTTP costs over twice what `add` does."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--judgments", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--database", choices=DATABASES, default="sqlite")
    options = parser.parse_args()

    costs: dict[str, list[Cost]] = {}
    with new_server(options.database) as original:
        token, answers = _prepare(original, options.judgments)
        for _ in range(options.repeats):
            for way, cost in _trial(original, token, answers).items():
                costs.setdefault(way, []).append(cost)
    medians = {way: [median(each) for each in zip(*own, strict=True)] for way, own in costs.items()}
    work = medians["add, without starting"][0]
    print(f"{'Way':<24}{'CPU seconds':>12}{'Seconds':>9}{'CPU ratio':>11}")
    for way, (cpu, wall) in medians.items():
        print(f"{way:<24}{cpu:>12.2f}{wall:>9.2f}{cpu / work:>11.2f}")
    if any(cpu > _MOST_RATIO * work for way, (cpu, _) in medians.items() if "HTTP" in way):
        sys.exit(f"HTTP cost more than {_MOST_RATIO} times the work of `add`.")


def _prepare(site: Server, judgments: int) -> tuple[str, Path]:
    """Create the campaign and an account. Return the account's token, and a file of answers."""
    topics = range(judgments // _PAIRS_OF_A_TOPIC + 1)
    docs = [(f"q{t}", f"passage_{t:04}_{d:02}") for t in topics for d in range(_PASSAGES)]
    contents = {
        "topics": "".join(f"q{t}\tQuestion {t}\n" for t in topics),
        "passages": "".join(f"{doc}\tThe text of {doc}\n" for _, doc in docs),
        "pool": "".join(f"{topic} {doc}\n" for topic, doc in docs),
    }
    folder, files = site.home.parent, []
    for name, content in contents.items():
        (folder / name).write_text(content)
        files += [f"--{name}", str(folder / name)]
    site.command("createsuperuser", "--noinput", "--username", "ann", "--email", "")
    site.command("create", "study", "--selector", "clarke", "--seed", 1, *files)
    lines = site.command("requests", "study").splitlines()[:judgments]
    (answers := folder / "answers").write_text(
        "".join(f"{line} {min(line.split()[1:])}\n" for line in lines)
    )
    return site.command("token", "ann").strip(), answers


def _trial(original: Server, token: str, answers: Path) -> dict[str, Cost]:
    rows = [line.split() for line in answers.read_text().splitlines()]
    site = original.copy()
    starting = _cost_of(lambda: site.command("added", "study"))
    whole = _cost_of(lambda: site.command("add", "study", answers))
    _require_counted(site, len(rows))
    costs = {
        "add": whole,
        "add, without starting": (whole[0] - starting[0], whole[1] - starting[1]),
    }

    def as_json(client: httpx.Client) -> httpx.Response:
        records = [dict(zip(_COLUMNS, row, strict=True)) for row in rows]
        return client.post("/campaigns/1/judgments", content=json.dumps({"judgments": records}))

    def as_file(client: httpx.Client) -> httpx.Response:
        return client.post("/campaigns/1/judgments", files={"judgments": answers.read_bytes()})

    for way, send in {"HTTP, as JSON": as_json, "HTTP, as a file": as_file}.items():
        costs[way] = _over_http(site := original.copy(), token, send)
        _require_counted(site, len(rows))
    return costs


def _over_http(site: Server, token: str, send: Callable[[httpx.Client], httpx.Response]) -> Cost:
    headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": "benchmark"}
    address = f"http://{site.bind}/api/v1"
    with (
        site.serving("--only", "web", "--processes", 1),
        httpx.Client(base_url=address, headers=headers, timeout=600, trust_env=False) as client,
    ):
        client.get("/me").raise_for_status()  # the first request loads the API
        return _cost_of(lambda: _poll(client, send(client)))


def _poll(client: httpx.Client, response: httpx.Response) -> None:
    while response.raise_for_status().status_code == httpx.codes.ACCEPTED:
        time.sleep(int(response.headers["Retry-After"]))
        response = client.get(response.url.join(response.json()["poll"]))


def _cost_of(work: Callable[[], object]) -> Cost:
    """Return what the work costs this process, the commands that it runs, and any server."""

    def used() -> Cost:
        ended = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = time.process_time() + ended.ru_utime + ended.ru_stime + sum(cpu_seconds())
        return cpu, time.perf_counter()

    before = used()
    work()
    after = used()
    return after[0] - before[0], after[1] - before[1]


def _require_counted(site: Server, judgments: int) -> None:
    if (found := site.select(_COUNTED)[0][0]) != judgments:
        sys.exit(f"{found:,} of {judgments:,} judgments were counted.")


if __name__ == "__main__":
    main()
