"""Retries, waiting, paging and errors."""

import pickle
import socket
import traceback
from types import SimpleNamespace

import httpx
import pytest

import prefbest
from tests.support.client import material, site_on, truthful

TOKEN = "a-secret-token"


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The client's pauses, which take no real time."""
    slept = []
    clock = SimpleNamespace(sleep=slept.append, monotonic=lambda: 1 + sum(slept))
    monkeypatch.setattr("prefbest.client.api.time", clock)
    return slept


def reply(status, retry_after=None, **content):
    headers = {"Retry-After": str(retry_after)} if retry_after else {}
    return lambda deliver: httpx.Response(status, headers=headers, json=content or None)


def lose_the_reply(deliver):
    deliver()
    raise httpx.ReadError("Connection reset")


def test_a_write_whose_reply_is_lost_is_made_once(connected, network):
    network.faults = [lambda deliver: deliver(), lose_the_reply]
    study = connected.create("study", **material([2]))
    answer = truthful(study.requests()[:1])
    network.faults = [lose_the_reply, reply(502), lose_the_reply]
    assert study.add(answer, again=True)["total"] == 1
    assert len(study.judgments(uncounted=True)) == len(connected.campaigns()) == 1


def test_it_waits_as_long_as_a_rate_limit_says_but_not_beyond_the_timeout(db, network, pauses):
    limited = reply(429, 50, code="rate_limited", message="Too many.")
    site = site_on(network, timeout=120)
    network.faults = [limited] * 2
    assert site.account()["username"] == "ann"
    assert pauses == [50, 50]
    network.faults = [limited] * 3
    with pytest.raises(prefbest.Error, match="Too many") as refusal:
        site.account()
    assert (refusal.value.code, refusal.value.status) == ("rate_limited", 429)


def test_long_work_is_polled_on_the_same_host_until_the_timeout(db, network, pauses):
    site = site_on(network, timeout=5)
    pending = reply(202, 2, poll="http://elsewhere.invalid/api/v1/me?since=1", message="Working.")
    network.faults = [pending] * 2
    assert site.account()["username"] == "ann"
    assert (str(network.requests[-1].url), pauses) == ("http://localhost/api/v1/me?since=1", [2, 2])
    network.faults = [pending] * 3
    with pytest.raises(prefbest.Error, match=r"not finished within 5 seconds\. Working"):
        site.account()


def test_a_write_is_not_restarted_for_ever_and_a_failed_poll_leaves_its_fate_open(study, network):
    pending = reply(202, poll="/api/v1/writes/1", message="Working.")
    network.faults = [pending, reply(409, code="interrupted", message="Nothing was changed.")] * 3
    with pytest.raises(prefbest.Error, match="Nothing was changed"):
        study.change(budget=3)
    assert network.faults == []
    network.faults = [pending, reply(401, code="unauthenticated", message="No token.")]
    with pytest.raises(prefbest.Error, match=r"No token\. The change may have been made"):
        study.change(budget=3)


def test_an_outage_is_given_up_after_a_minute_and_a_refusal_at_once(study, network, pauses):
    network.faults = [lose_the_reply] * 50
    with pytest.raises(prefbest.Error, match="may have been made") as failure:
        study.change(budget=3)
    assert failure.value.code == "unreachable"
    assert 50 < sum(pauses) <= 60

    network.faults, pauses[:] = [], []
    with pytest.raises(prefbest.Error) as refusal:
        study.change(budget=-1)
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert (copy.code, copy.status, str(copy), pauses) == ("bad_value", 422, copy.message, [])


def test_a_local_folder_gets_no_change_twice_since_it_ignores_the_keys(
    network, monkeypatch, tmp_path
):
    monkeypatch.setattr("prefbest.client.site.ChildTransport", lambda *_, **__: network)
    network.faults = [reply(200, username=None), reply(503, 5, code="unavailable", message="Full.")]
    with pytest.raises(prefbest.Error, match="Full"):
        prefbest.local(tmp_path).import_campaign("study", [("q", "a", "b", "a")])
    assert len(network.requests) == 2


def test_a_reply_that_is_not_the_apis_is_explained(connected, network):
    moved = httpx.Response(301, headers={"Location": "https://localhost/api/v1/me"})
    for response, words in [(moved, "redirects to https://"), (httpx.Response(200), "HTTP 200")]:
        network.faults = [lambda deliver, response=response: response]
        with pytest.raises(prefbest.Error, match=words):
            connected.account()


def test_every_page_of_a_list_is_fetched(study, monkeypatch):
    whole = study.requests()
    monkeypatch.setattr("prefbest.client.api._PAGE_SIZE", 5)
    assert study.requests() == whole
    assert len(whole) > 10


def test_a_warning_points_at_the_users_line(study):
    study.change(paused=True)
    with pytest.warns(UserWarning, match="paused") as warned:
        assert study.requests() == []
    assert warned[0].filename == __file__


def test_no_error_or_repr_shows_the_token(pauses):
    with socket.socket() as unused:  # this holds a port on which nothing listens
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        site = prefbest.connect(f"{url}/api/v1/", f"{TOKEN}\n")
        assert repr(site) == f"<Site at {url}>"
        for attempt, code in [
            (site.campaigns, "unreachable"),
            (lambda: prefbest.connect(TOKEN, url), "bad_value"),
            (lambda: prefbest.connect(f"{url}?token={TOKEN}", TOKEN), "bad_value"),
            (lambda: prefbest.connect(url, f"{TOKEN}\nmore"), "unauthenticated"),
        ]:
            with pytest.raises(prefbest.Error) as caught:
                attempt()
            assert caught.value.code == code
            assert TOKEN not in "".join(
                [*traceback.format_exception(caught.value), repr(caught.value)]
            )
    assert sum(pauses) < 1


def test_plain_http_to_another_machine_brings_a_warning_before_anything_is_sent():
    with pytest.warns(UserWarning, match="can read the token"):
        prefbest.connect("http://judging.invalid", TOKEN).close()
