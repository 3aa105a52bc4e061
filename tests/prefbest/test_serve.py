"""A real `serve`, with its Celery worker and broker."""

import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.collection import better_side, collection, options
from tests.site import need, wait_until


def workers(site):
    need("pgrep", "ps")
    found = subprocess.run(["pgrep", "-P", str(site.server.pid)], capture_output=True, text=True)
    return [int(pid) for pid in found.stdout.split()]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def step(client, link):
    """Do what the page offers, as a browser without JavaScript would. True when all is done."""
    page = client.get(link).raise_for_status().text
    form = dict(re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', page))
    if sides := re.findall(r"data-side=.*?>(.*?)</div>", page):
        form["choice"] = better_side(*sides)
    if "<form" in page:
        assert client.post(link, data=form).status_code == 302
    return "All done" in page


def judge_to_the_end(link):
    with httpx.Client(trust_env=False, timeout=30) as client:
        wait_until(lambda: any(step(client, link) for _ in range(15)), 120)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_worker_ends_with_the_server(site, number):
    site.serve()
    [worker] = wait_until(lambda: workers(site))
    assert site.stop(number) == (-number if number == signal.SIGKILL else 0)
    wait_until(lambda: not is_running(worker), 15)
    assert site.errors == ""


def test_a_busy_port_is_refused_clearly(site):
    site.serve()
    result = site.attempt("serve", "--bind", site.bind)
    assert result.returncode == 1
    assert result.stderr.startswith(f"Error: Cannot listen on {site.bind}")


def test_people_judge_at_once_and_the_worker_does_the_rest(site):
    (site.folder / "evaluation.py").write_text("raise SystemExit('a file of the same name')")
    files = collection([14, 12, 4]) | {"runs": "t0 t0d001 1\nt0 t0d000 2\n"}
    site.run("create", "study", *options(site.folder, files))
    links = site.invite("study", "ann", "bob", "cy", "di")
    site.serve()
    with ThreadPoolExecutor(len(links)) as people:
        list(people.map(judge_to_the_end, links.values()))
    wait_until(lambda: site.shell("print(Ranking.objects.get().mrr)") == "0.5")
    assert site.run("export", "study", "best").split()[2::4] == ["t0d000", "t1d000", "t2d000"]
    assert site.shell("print(Judgment.objects.filter(counted=False).count())") == "0"
    assert site.errors == ""


def test_answers_survive_a_killed_server_and_worker_and_their_lease_expires(site):
    site.run("create", "study", *options(site.folder, collection([4], tests=0)))
    link = site.invite("study", "ann")["ann"]
    site.serve()
    with httpx.Client(trust_env=False) as client:
        for _ in range(1 + 4):
            step(client, link)
    site.stop(signal.SIGKILL)
    site.serve()
    os.kill(wait_until(lambda: workers(site))[0], signal.SIGKILL)
    site.shell("Task.objects.update(expires_at=timezone.now())")
    wait_until(lambda: site.shell("print(Judgment.objects.filter(counted=True).count())") == "4")
    judge_to_the_end(link)
    assert site.status("study")["judgments"] == 6
    assert "Starting another" in site.errors
