"""A long write answers with an address to poll, which ends in the write's reply or its fate."""

import threading
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.db import OperationalError
from django.utils import timezone

import prefbest
from judging.jobs.heartbeats import LONGEST_SILENCE
from judging.models import Judgment
from judging.models.access import ApiToken, ApiWrite
from judging.web.api import waiting, writes
from judging.web.api.routes import judgments
from tests.support.api import Api, error_of, file, new_campaign, truthful
from tests.support.client import Network, site_on
from tests.support.site import wait_until

pytestmark = pytest.mark.split
BEFORE_THE_CHANGE, AFTER_THE_CHANGE = "read_upload", "advance_campaign"


@pytest.fixture(autouse=True)
def _database(new_database, vendor):
    """A write's thread cannot see an uncommitted transaction."""
    with new_database(vendor, migrated=True):
        yield


class Hold:
    """Stops each write that adds judgments at one of its steps, and so makes it long."""

    def __init__(self, monkeypatch):
        self._patch, self._free, self.reached = monkeypatch, threading.Event(), threading.Event()
        self.error = None

    def at(self, name):
        step = getattr(judgments, name)
        self._free.clear()

        def held(*arguments):
            self.reached.set()
            assert self._free.wait(60)
            if self.error:
                raise self.error
            return step(*arguments)

        self._patch.setattr(judgments, name, held)
        self._patch.setattr(waiting, "WAIT_SECONDS", 0)

    def release(self):
        """Let the writes go on, and return when they have ended."""
        self._free.set()
        for thread in threading.enumerate():
            if thread.name.startswith("write"):
                thread.join()
        self._patch.setattr(waiting, "WAIT_SECONDS", 60)


@pytest.fixture
def hold(_database, monkeypatch):
    monkeypatch.setattr(waiting, "WAIT_SECONDS", 60)  # so that a busy machine makes no write long
    yield (hold := Hold(monkeypatch))
    hold.release()


@pytest.fixture
def adding(hold, api, study):
    """Return the path and the body of a write that adds two judgments."""
    pairs = api("get", f"{study}/requests")["items"][:2]
    return f"{study}/judgments", {"judgments": truthful(pairs)}


def fall_silent(hold):
    """Make the held write look as if its process had been killed."""
    assert hold.reached.wait(60)
    running = ApiWrite.objects.exclude(alive_at=None)
    running.update(alive_at=timezone.now() - LONGEST_SILENCE - timedelta(seconds=1))


@pytest.fixture
def _without_signs_of_life(monkeypatch):
    monkeypatch.setattr("judging.web.api.stored_writes.note_alive", lambda write: None)


def test_polling_ends_in_the_reply_that_a_quick_write_gives(api, hold, adding):
    path, body = adding
    twin = f"/campaigns/{api('post', '/campaigns', new_campaign(name='twin'))['id']}/judgments"
    wrong = {"judgments": [body["judgments"][0] | {"topic": "none"}]}
    quick = [api.send("post", twin, each) for each in (body, wrong)]
    assert [each.status_code for each in quick] == [201, 422]
    assert not ApiWrite.objects.exists()

    hold.at(BEFORE_THE_CHANGE)
    begun = [api.send("post", path, each) for each in (body, wrong)]
    for each in begun:
        assert (each.status_code, each["Location"]) == (202, each.json()["poll"])
        assert api("get", each["Location"]) == each.json()
    hold.release()
    for each, direct in zip(begun, quick, strict=True):
        ended = api.send("get", each["Location"])
        expected = direct.text.replace("twin", "study")
        assert (ended.status_code, ended.text) == (direct.status_code, expected)


def test_a_retry_joins_the_running_write_whose_upload_outlives_its_request(
    api, hold, adding, settings
):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0
    lines = "".join(" ".join(row.values()) + "\n" for row in adding[1]["judgments"])
    hold.at(BEFORE_THE_CHANGE)
    first, retry = (
        api.upload(adding[0], {"judgments": file(lines), "again": "true"}, key="k") for _ in "12"
    )
    assert (retry.status_code, retry.json()) == (202, first.json())
    upload = first.wsgi_request.FILES["judgments"]
    assert isinstance(upload, TemporaryUploadedFile)
    assert Path(upload.temporary_file_path()).exists()
    hold.release()
    assert api("get", first["Location"])["counted"] == Judgment.objects.count() == 2
    assert not Path(upload.temporary_file_path()).exists()


def test_only_a_token_that_could_make_the_write_can_poll_it(api, hold, adding):
    hold.at(BEFORE_THE_CHANGE)
    poll = api("post", *adding)["poll"]
    ApiToken.objects.all().delete()
    hold.release()
    assert error_of(api.send("get", poll)) == (401, "unauthenticated")
    assert error_of(Api.of("ann", read_only=True).send("get", poll)) == (403, "read_only")
    assert error_of(Api.of("ben").send("get", poll)) == (404, "not_found")
    assert Api.of("ann")("get", poll)["counted"] == 2


def test_long_writes_are_limited_for_an_account_and_for_a_process(
    api, study, hold, adding, monkeypatch
):
    hold.at(BEFORE_THE_CHANGE)
    polls = [api("post", *adding, key=f"k{n}")["poll"] for n in range(writes.MOST_FOR_ACCOUNT)]
    refused = api.send("post", *adding, key="more")
    assert (error_of(refused), refused["Retry-After"]) == ((429, "rate_limited"), "5")
    assert api("post", *adding, key="k0")["poll"] == polls[0]
    assert api("get", study)["name"] == "study"
    ben = Api.of("ben")
    assert ben.send("patch", study, {}).status_code in (202, 404)
    monkeypatch.setattr(writes, "MOST_FOR_PROCESS", len(polls))
    assert error_of(ben.send("patch", study, {})) == (429, "rate_limited")
    assert api.send("post", f"{study}/model-calls/1/stop").status_code in (202, 404)

    hold.release()
    assert sorted(api.send("get", poll).status_code for poll in polls) == [201, 409, 409]
    assert api("patch", study, {"paused": True}, key="more")["paused"]


@pytest.mark.usefixtures("_without_signs_of_life")
def test_a_write_that_is_said_to_be_interrupted_can_never_make_its_change(api, hold, adding):
    hold.at(BEFORE_THE_CHANGE)
    poll = api("post", *adding, key="k")["poll"]
    fall_silent(hold)
    assert error_of(api.send("get", poll)) == (409, "interrupted")
    hold.release()  # as if its process had only been suspended
    assert error_of(api.send("get", poll)) == (409, "interrupted")
    assert not Judgment.objects.exists()
    assert api("post", *adding, key="k")["counted"] == 2


@pytest.mark.usefixtures("_without_signs_of_life")
def test_a_write_that_falls_silent_after_its_change_is_said_to_be_made(api, hold, adding):
    hold.at(AFTER_THE_CHANGE)
    poll = api("post", *adding, key="k")["poll"]
    fall_silent(hold)
    assert error_of(api.send("get", poll)) == (409, "already_done")
    assert error_of(api.send("post", *adding, key="k")) == (409, "already_done")
    assert Judgment.objects.count() == 2


def test_a_running_write_keeps_showing_that_it_is_alive(api, hold, adding, monkeypatch):
    monkeypatch.setattr(writes, "BEAT_SECONDS", 0.02)
    hold.at(BEFORE_THE_CHANGE)
    api("post", *adding)
    for _ in range(2):
        fall_silent(hold)
        wait_until(ApiWrite.objects.filter(alive_at__gt=timezone.now() - LONGEST_SILENCE).exists)


@pytest.mark.parametrize(
    ("step", "error", "reply"),
    [
        (BEFORE_THE_CHANGE, ValueError(), (500, "server_error")),
        (BEFORE_THE_CHANGE, OperationalError(), (409, "interrupted")),
        (AFTER_THE_CHANGE, ValueError(), (409, "already_done")),
    ],
)
def test_after_a_failure_the_poll_says_whether_the_change_was_made(
    api, hold, adding, step, error, reply
):
    hold.at(step)
    poll, hold.error = api("post", *adding)["poll"], error
    hold.release()
    assert error_of(api.send("get", poll)) == reply
    assert Judgment.objects.exists() == (step == AFTER_THE_CHANGE)


@pytest.mark.usefixtures("_without_signs_of_life")
def test_the_client_polls_and_sends_an_interrupted_write_again(hold, adding, monkeypatch):
    study, rows = site_on(network := Network()).campaign("study"), adding[1]["judgments"]
    monkeypatch.setattr("prefbest.client.api._pause", lambda *_: True)

    def interrupted(deliver):
        fall_silent(hold)
        reply = deliver()
        hold.release()
        return reply

    hold.at(BEFORE_THE_CHANGE)
    network.faults, network.requests = [lambda deliver: deliver()] * 2 + [interrupted], []
    assert study.add(rows, again=True)["counted"] == Judgment.objects.count() == 2
    assert [each.method for each in network.requests] == ["POST", "GET", "GET", "POST"]

    def ended(deliver):
        hold.release()
        return deliver()

    hold.at(BEFORE_THE_CHANGE)
    network.faults = [lambda deliver: deliver(), ended]
    with pytest.raises(prefbest.Error, match="already added") as refusal:
        study.add(rows)
    assert (refusal.value.code, network.requests[-1].method) == ("already_added", "GET")
