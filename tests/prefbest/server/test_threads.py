"""Assessors' requests have threads of their own in a web process."""

import asyncio
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx

from judging.web.bodies import receive_whole_request
from prefbest.server.threads import Threads


def test_an_assessor_is_answered_while_operators_occupy_all_their_threads():
    uploaded = threading.Event()

    def site(environ, start_response):
        if environ["PATH_INFO"].startswith("/api/"):
            assert uploaded.wait(30)
        start_response("302 Found", [("Location", environ["PATH_INFO"]), ("Set-Cookie", " a=b")])
        return io.BytesIO(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))

    async def visit():
        threads = Threads(site, for_others=1)
        transport = httpx.ASGITransport(partial(receive_whole_request, threads, "http"))
        client = httpx.AsyncClient(transport=transport, base_url="http://localhost")
        uploads = [asyncio.create_task(client.post("/api/v1/", content="file")) for _ in range(2)]
        await asyncio.sleep(0.01)
        for path in ("/judge/secret/", "/work/secret/", "/static/judge.js"):
            response = await client.post(path, content="choice=left\n&comment=é")
            assert (response.status_code, response.text) == (302, "choice=left\n&comment=é")
            assert dict(response.headers) == {"location": path, "set-cookie": "a=b"}
        assert not any(upload.done() for upload in uploads)
        uploaded.set()
        assert [response.text for response in await asyncio.gather(*uploads)] == ["file"] * 2

    with ThreadPoolExecutor() as own_thread:  # Playwright may be running a loop in this one
        own_thread.submit(asyncio.run, visit()).result()


def test_an_answer_goes_before_the_checks_of_people_who_are_waiting_for_a_task():
    all_have_come, served = threading.Event(), []

    def site(environ, start_response):
        assert all_have_come.wait(30)
        served.append(environ["REQUEST_METHOD"])
        start_response("200 OK", [])
        return io.BytesIO()

    async def visit():
        threads = Threads(site, for_others=1)
        transport = httpx.ASGITransport(partial(receive_whole_request, threads, "http"))
        client = httpx.AsyncClient(transport=transport, base_url="http://localhost")
        checks = [client.get("/judge/a/", headers={"Priority": "u=7"}) for _ in range(20)]
        responses = asyncio.gather(*checks, client.post("/judge/b/", content="choice=left"))
        await asyncio.sleep(0.1)
        all_have_come.set()
        assert {response.status_code for response in await responses} == {200}

    with ThreadPoolExecutor() as own_thread:
        own_thread.submit(asyncio.run, visit()).result()
    assert served == ["GET", "POST", *["GET"] * 19]
