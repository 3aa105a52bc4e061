"""A real `serve`, with its background workers and broker."""

import asyncio
import os
import re
import signal
import socket
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from ipaddress import ip_network

import httpx
import psutil
import pytest

from prefbest.config.home import setup_lock
from prefbest.server.threads import Threads
from prefbest.server.web import Server, asgi_application
from tests.support.collection import better_side, collection, options
from tests.support.faults import Team, creations, finish, get_going
from tests.support.site import need, wait_until


@pytest.fixture
def site(migrated_site):
    return migrated_site


def worker(site, queue):
    need("pgrep", "ps")
    command = ["pgrep", "-P", str(site.server.pid), "-f", f"queue {queue}"]
    return int(wait_until(lambda: subprocess.run(command, capture_output=True, text=True).stdout))


def state_of(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1]


def is_running(pid):
    return state_of(pid) not in ("", "Z")


def freeze(site, pid):
    """Suspend the process while we hold every lock, so that it holds none itself."""
    with setup_lock(site.home), ExitStack() as held:
        for name in ("prefbest.sqlite3", "broker.sqlite3"):
            database = held.enter_context(closing(sqlite3.connect(site.home / name, timeout=30)))
            database.execute("BEGIN EXCLUSIVE")
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: state_of(pid) == "T")


def rows(site, query):
    with closing(sqlite3.connect(site.home / "prefbest.sqlite3")) as database:
        return database.execute(query).fetchall()


def step(client, link):
    """Do what the page offers, as a browser without JavaScript would. Return True at the end."""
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


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGHUP])
def test_every_child_process_ends_with_the_server(site, number):
    killed = number in (signal.SIGKILL, signal.SIGHUP)
    site.serve("serve")
    workers = [worker(site, queue) for queue in ("judging", "analysis")]
    children = {child.pid for child in psutil.Process(site.server.pid).children(recursive=True)}
    assert children > set(workers)
    assert site.stop(number) == (-number if killed else 0)
    wait_until(lambda: not any(map(is_running, children)), 15)
    assert site.errors == ""
    if not killed:
        assert site.select("SELECT part FROM judging_heartbeat") == []


def test_a_web_process_keeps_its_event_loop_until_its_threads_have_finished(monkeypatch):
    """Otherwise a thread waits for ever to end its response, and the process has to be killed."""
    events, threads = [], Threads(None, for_others=1)
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # pytest keeps its own handlers

    async def record(message):
        events.append(message["type"])

    def respond(loop):
        time.sleep(0.05)
        asyncio.run_coroutine_threadsafe(record({"type": "response"}), loop).result(5)

    async def live():
        threads._others.executor.submit(respond, asyncio.get_running_loop())
        at_once = partial(asyncio.sleep, 0)
        await asgi_application(threads, "http", {"type": "lifespan"}, at_once, record)

    with ThreadPoolExecutor() as own_thread:  # Playwright may be running a loop in this one
        own_thread.submit(asyncio.run, live()).result()
    assert events[-1] == "lifespan.shutdown.complete"
    assert "response" in events


def test_a_busy_port_is_refused_clearly(site):
    with socket.create_server(("127.0.0.1", int(site.bind.split(":")[1]))):
        result = site.attempt("serve", "--bind", site.bind)
    assert result.returncode == 1
    assert result.stderr.startswith(f"Error: Cannot listen on {site.bind} (Address already in use)")


def test_https_without_a_named_proxy_gets_a_warning(settings):
    settings.PREFBEST_URL, settings.PREFBEST_URL_IS_SET = "https://judging.example.org", True
    settings.ALLOWED_HOSTS = []
    server = Server("127.0.0.1:0")
    with server._socket:
        assert "PREFBEST_PROXY" in server.advice()
        settings.PREFBEST_PROXY = [ip_network("127.0.0.1")]
        assert server.advice() is None


def test_people_judge_at_once_and_the_background_workers_do_the_rest(site):
    (site.folder / "evaluation.py").write_text("raise SystemExit('a file of the same name')")
    files = collection([14, 12, 4]) | {"runs": "t0 t0d001 1\nt0 t0d000 2\n"}
    site.run("create", "study", "--selector=clarke", *options(site.folder, files))
    links = site.invite("study", "ann", "bob", "cy", "di")
    site.serve("serve")
    with ThreadPoolExecutor(len(links)) as people:
        list(people.map(judge_to_the_end, links.values()))
    stored = "SELECT content FROM judging_reportfile WHERE name = 'runs.csv'"
    wait_until(lambda: "runs,MRR,3,0.1666" in "".join(site.select(stored)), 180)
    assert site.run("export", "study", "best").split()[2::4] == ["t0d000", "t1d000", "t2d000"]
    assert site.shell("print(Judgment.objects.filter(counted=False).count())") == "0"
    assert site.errors == ""


@pytest.mark.sqlite_only  # test_faults.py does this on PostgreSQL
def test_answers_survive_a_killed_server_and_worker_and_an_abandoned_task_expires(site):
    site.run(
        "create", "study", "--selector=clarke", *options(site.folder, collection([4], tests=0))
    )
    link = site.invite("study", "ann")["ann"]
    with ExitStack() as stack:
        teams = []
        for name, creation in creations(site.folder).items():
            site.run(*creation)
            teams.append(Team(name, site.run("invite", name, "ann", "bob"), partial(rows, site)))
        site.serve("serve")
        with httpx.Client(trust_env=False) as client:
            for _ in range(1 + 4):
                step(client, link)
        get_going([stack.enter_context(team) for team in teams], 15)
        site.stop(signal.SIGKILL)
        assert all(team.is_in_mid_campaign() for team in teams)

        site.serve("serve")
        doomed = worker(site, "judging")
        wait_until(lambda: site.select(f"SELECT 1 FROM judging_heartbeat WHERE pid = {doomed}"))
        get_going(teams, 15)
        os.kill(doomed, signal.SIGKILL)
        assert all(team.is_in_mid_campaign() for team in teams)
        site.shell("Task.objects.filter(assessor__campaign=1).update(expires_at=timezone.now())")
        counted = "SELECT count(*) FROM judging_judgment WHERE counted AND campaign_id = 1"
        wait_until(lambda: site.select(counted) == [4])
        judge_to_the_end(link)
        finish(teams)
    status = site.status("study")
    assert (status["judgments"], status["notices"]) == (6, [])
    assert "Starting another" in site.errors


@pytest.mark.sqlite_only
def test_a_stuck_report_delays_no_round_and_a_new_background_worker_takes_it_over(site):
    site.run(
        "create", "study", "--selector=clarke", *options(site.folder, collection([11], tests=0))
    )
    link = site.invite("study", "ann")["ann"]
    site.serve()
    stuck = worker(site, "analysis")
    freeze(site, stuck)
    try:
        judge_to_the_end(link)
        site.shell(
            "Report.objects.update_or_create("
            "campaign=Campaign.objects.get(), defaults={'claimed_until': timezone.now() + "
            "timezone.timedelta(minutes=10)})"
        )
    finally:
        os.kill(stuck, signal.SIGKILL)
    counted = site.status("study")["judgments"]
    wait_until(lambda: site.select("SELECT judgments FROM judging_report") == [counted], 180)
