"""The web server: how it receives requests, keeps its port and manages its processes."""

import asyncio
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing, suppress
from functools import partial

import httpx
import psutil
import pytest
from a2wsgi import WSGIMiddleware
from django.http import HttpResponse

import prefbest
from evaluation import InputError
from judging.web import bodies
from judging.web.bodies import SMALL_BYTES, TOO_LARGE, receive_whole_request
from judging.web.browsers import remember_browser
from prefbest.server.web import Server
from tests.releases.study import DATABASE
from tests.support.collection import collection, options
from tests.support.site import Site, wait_until


@pytest.fixture(scope="module")
def web(tmp_path_factory, migrated_home):
    """A real web server with two processes of one thread each."""
    with Site(tmp_path_factory.mktemp("web")) as site:
        shutil.copytree(migrated_home, site.home)
        site.env["PREFBEST_HOME"] = site.home.name  # relative, like the default
        site.run(
            "create", "study", "--selector=clarke", *options(site.folder, collection([4], tests=0))
        )
        site.link = site.invite("study", "ann")["ann"]
        site.serve("serve", "--only", "web", "--processes", "2", "--threads", "1")
        yield site


def connect(site):
    return socket.create_connection(("127.0.0.1", httpx.URL(site.url).port), timeout=30)


def listening_processes(site):
    return [
        child
        for child in psutil.Process(site.server.pid).children()
        if any(each.status == psutil.CONN_LISTEN for each in child.net_connections())
    ]


def echo(environ, start_response):
    body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
    seen = ("HTTP_X_FORWARDED_FOR", "wsgi.url_scheme")
    start_response("200 OK", [(name, environ.get(name, "")) for name in seen])
    return [body] * int(environ["QUERY_STRING"] or 1)


def post_to_echo(path="/", **arguments):
    """Send a request to an application that answers with what reached it."""
    transport = httpx.ASGITransport(partial(receive_whole_request, WSGIMiddleware(echo), "https"))
    client = httpx.AsyncClient(transport=transport, base_url="http://localhost")
    return asyncio.run(client.post(path, **arguments))


@pytest.mark.parametrize("framing", ["length", "expect", "chunked"])
def test_a_strangers_large_body_is_refused_before_all_of_it_has_arrived(web, framing):
    size = SMALL_BYTES + 1
    rest = {
        "length": b"Content-Length: %d\r\n\r\n" % size,
        "expect": b"Content-Length: %d\r\nExpect: 100-continue\r\n\r\n" % size,
        "chunked": b"Transfer-Encoding: chunked\r\n\r\n200000\r\n" + b"x" * size,
    }[framing]
    with connect(web) as connection:
        connection.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\n" + rest)
        response = connection.makefile().read()
    assert response.startswith("HTTP/1.1 413")
    assert TOO_LARGE in response


def test_an_operators_large_body_and_a_long_response_pass_whole():
    assert len(post_to_echo(content=b"x" * SMALL_BYTES).content) == SMALL_BYTES
    (cookie,) = remember_browser(HttpResponse(), "operator").cookies.values()
    body = bytes(range(256)) * 8192
    response = post_to_echo(
        "/?20", content=body, headers={"Cookie": f"{cookie.key}={cookie.value}"}
    )
    assert response.content == body * 20


def test_the_site_sees_the_public_scheme_and_the_proxys_header_but_no_lookalike():
    headers = {"X-Forwarded-For": "192.0.2.1, ::1", "X_Forwarded_For": "192.0.2.2"}
    seen = post_to_echo(headers=headers).headers
    assert (seen["HTTP_X_FORWARDED_FOR"], seen["wsgi.url_scheme"]) == ("192.0.2.1, ::1", "https")


def test_a_chunked_body_passes_whole_unless_it_stops_arriving(monkeypatch):
    async def chunks(pause):
        yield b"choice="
        await asyncio.sleep(pause)
        yield b"left"

    assert post_to_echo(content=chunks(0)).content == b"choice=left"
    monkeypatch.setattr(bodies, "IDLE_SECONDS", 0.05)
    assert post_to_echo(content=chunks(60)).status_code == 408


def test_an_assessor_answers_while_many_connections_are_idle_or_slow(web):
    start = f"POST {httpx.URL(web.link).path} HTTP/1.1\r\nHost: localhost\r\n".encode()
    with ExitStack() as stack:
        for sent in [b"", start, start + b"Content-Length: 100\r\n\r\nchoice="] * 40:
            stack.enter_context(connect(web)).sendall(sent)
        client = stack.enter_context(httpx.Client(trust_env=False, timeout=30))
        page = client.post(web.link, follow_redirects=True).text
        form = dict(re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', page))
        assert client.post(web.link, data=form | {"choice": "left"}).status_code == 302
    assert web.select("SELECT count(*) FROM judging_slot WHERE first_won IS NOT NULL") == [1]


def test_a_query_string_that_is_not_ascii_is_no_server_error(web):
    with connect(web) as connection:
        connection.sendall("GET /healthz?é HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 200"


def test_the_client_polls_a_long_write_until_it_has_the_reply(web, monkeypatch):
    web.run("createsuperuser", "--no-input", "--username", "operator", "--email", "")
    token, pauses = web.run("token", "operator"), []
    database = sqlite3.connect(web.home / DATABASE)
    with closing(database), prefbest.connect(web.url, token) as site:

        def pause(seconds, deadline):
            pauses.append(seconds)
            database.rollback()
            time.sleep(0.2)
            return len(pauses) < 100

        monkeypatch.setattr("prefbest.client.api._pause", pause)
        study = site.campaign("study")
        database.execute("BEGIN")  # erasing ids waits for every reader
        database.execute("SELECT count(*) FROM crowd_worker").fetchall()
        study.erase_worker_ids(confirm=True)
        stored = database.execute("SELECT status, reply FROM judging_apiwrite").fetchall()
    assert pauses
    assert [(status, "ids are erased" in reply) for status, reply in stored] == [(200, True)]
    wait_until(lambda: "Long write ended" in web.log)


def test_a_killed_web_process_is_replaced(web):
    wait_until(lambda: len(listening_processes(web)) == 2)
    doomed = listening_processes(web)[0]
    doomed.kill()
    doomed.wait(30)
    wait_until(lambda: len(listening_processes(web)) == 2)
    assert httpx.get(f"{web.url}/healthz", trust_env=False).status_code == 200


def test_a_second_server_cannot_share_the_port_while_the_first_starts_or_runs(web):
    starting = Server("127.0.0.1:0")
    starting._leave_port_to_granian()
    with starting._socket:
        for bind in (starting.url.removeprefix("http://"), web.bind):
            with pytest.raises(InputError, match="Address already in use"):
                Server(bind)


@pytest.mark.parametrize("host", ["127.0.0.2", "[::1]"])
def test_port_0_serves_on_the_address_that_is_printed(migrated_site, tmp_path, host):
    site = migrated_site
    del site.env["PREFBEST_URL"]
    command = [*site.program, "serve", "--bind", f"{host}:0", "--processes", "1"]
    with (tmp_path / "err.log").open("w") as log:
        site.server = subprocess.Popen(command, env=site.env, stdout=subprocess.PIPE, stderr=log)
    with site.server, site:
        site.url = site.server.stdout.readline().split()[-1].decode().rstrip("/")
        assert site.url.startswith(f"http://{host}:")
        wait_until(site.is_ready)


def test_an_idle_connection_does_not_delay_a_stop(migrated_site):
    with migrated_site as site, httpx.Client(trust_env=False) as client:
        site.serve("serve", "--only", "web", "--processes", "1")
        client.get(f"{site.url}/healthz")
        with connect(site):
            for process in [*listening_processes(site), site.server]:  # as Ctrl-C reaches them all
                os.kill(process.pid, signal.SIGINT)
            assert (site.server.wait(30), site.errors) == (0, "")


def test_serve_ends_if_its_web_processes_keep_crashing_although_one_is_frozen(migrated_site):
    with migrated_site as site:
        site.serve("serve", "--only", "web", "--processes", "2")
        wait_until(lambda: len(listening_processes(site)) == 2)
        frozen = listening_processes(site)[0]
        frozen.suspend()

        def crash_the_other():
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(site.server.pid).children():
                    if child != frozen and "--multiprocessing-fork" in child.cmdline():
                        child.kill()
            return site.server.poll() is not None

        wait_until(crash_the_other)
        assert (site.server.returncode, frozen.is_running()) == (1, False)


def test_a_web_process_leaves_ctrl_c_to_serve_and_is_killed_if_it_does_not_stop(migrated_site):
    with migrated_site as site:
        site.serve("serve", "--only", "web", "--processes", "1")
        [process] = listening_processes(site)
        process.send_signal(signal.SIGINT)
        assert httpx.get(f"{site.url}/healthz", trust_env=False).status_code == 200
        assert listening_processes(site) == [process]
        process.suspend()
        assert site.stop() == 0
        assert not process.is_running()
        [warning] = site.errors.splitlines()
        assert "A web process did not stop within 5 seconds, and is killed" in warning
