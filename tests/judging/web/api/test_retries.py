"""A write that is sent again counts once: with a key or without, at once or after a crash."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from judging.models import Batch, Campaign, Judgment
from judging.models.access import ApiWrite
from judging.web.api import stored_writes, waiting
from tests.support.api import Api, error_of, file, new_campaign, truthful


@pytest.fixture(autouse=True)
def _database():
    """One test opens a database of its own, so the others ask for `db` themselves."""


class Killed(BaseException):
    pass


def kill(*arguments, **options):
    raise Killed


def answers(api, study, **more):
    return {"judgments": truthful(api("get", f"{study}/requests")["items"][:2]), **more}


def test_a_key_serves_one_request_of_one_account(db, api, study):
    body, path = answers(api, study, again=True), f"{study}/judgments"
    # A refusal does not use up the key.
    assert error_of(api.send("post", path, {"judgments": []}, key="k")) == (422, "bad_file")
    first = api("post", path, body, key="k")
    again = Api.of("ann").send("post", path, body, key="k")
    assert (again.json(), again["Idempotency-Replayed"]) == (first, "true")
    assert Judgment.objects.count() == 2

    other = api.send("post", path, body | {"assessor": "ben"}, key="k")
    assert error_of(other) == (422, "key_reused")
    assert error_of(Api.of("ben").send("post", path, body, key="k")) == (404, "not_found")
    assert error_of(api.send("post", path, body, key="a b")) == (422, "bad_value")

    ApiWrite.objects.update(created_at=timezone.now() - timedelta(days=8))
    api("patch", study, {"paused": True}, key="later")
    assert [row.key for row in ApiWrite.objects.all()] == ["later"]


def test_a_retry_without_a_key_is_refused_and_cannot_ask_to_count_again(db, api, study):
    body, path = answers(api, study), f"{study}/judgments"
    api("post", path, body)
    retry = api.send("post", path, body)
    assert error_of(retry) == (409, "already_added")
    assert "“again”" in retry.json()["message"]
    assert error_of(api.send("post", path, body | {"again": True})) == (422, "bad_value")
    assert error_of(api.send("post", "/campaigns", new_campaign())) == (409, "name_taken")
    assert Judgment.objects.count() == 2


def test_an_upload_is_known_again_by_its_content(db, api, study):
    def send(winner):
        fields = {"judgments": file(f"t0 t0d000 t0d001 {winner}\n"), "again": "true"}
        return api.upload(f"{study}/judgments", fields, key="k")

    assert send("t0d000").json() == send("t0d000").json()
    assert error_of(send("t0d001")) == (422, "key_reused")
    assert Judgment.objects.count() == 1


def test_a_write_is_marked_as_made_if_and_only_if_it_is(db, api, study, monkeypatch):
    body, path = answers(api, study, again=True), f"{study}/judgments"
    note_change = stored_writes.note_change

    def killed_in(name, function):
        with monkeypatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
            patch.setattr(name, function)
            api.send("post", path, body, key="k")
        ApiWrite.objects.update(alive_at=timezone.now() - timedelta(minutes=1))
        return ApiWrite.objects.get(key="k").changed, Judgment.objects.count()

    in_the_change = "judging.web.api.stored_writes.note_change"
    assert killed_in(in_the_change, lambda *given: kill(note_change(*given))) == (False, 0)
    assert killed_in("judging.web.api.routes.judgments.advance_campaign", kill) == (True, 2)
    assert error_of(api.send("post", path, body, key="k")) == (409, "already_done")
    assert Judgment.objects.count() == 2


@pytest.mark.parametrize("reply", [(422, "bad_file"), (409, "interrupted")])
def test_a_retry_can_poll_a_write_that_then_changes_nothing(db, api, study, monkeypatch, reply):
    path, end, polls = f"{study}/judgments", stored_writes.end, []
    body = answers(api, study) if reply[1] == "interrupted" else {"judgments": []}

    def end_after_a_retry(*given, **options):
        polls.append(api("post", path, body, key="k")["poll"])
        end(*given, **options)

    def lose_the_database(*given):
        raise OperationalError

    monkeypatch.setattr(waiting, "WAIT_SECONDS", 0)
    monkeypatch.setattr(stored_writes, "end", end_after_a_retry)
    monkeypatch.setattr(stored_writes, "note_change", lose_the_database)
    api.client.raise_request_exception = False
    api.send("post", path, body, key="k")
    assert error_of(api.send("get", polls[0])) == reply


def test_a_deleted_campaign_takes_its_replies_with_it_but_not_their_keys(db, api):
    create = ("post", "/campaigns", new_campaign(instructions="Private words"), "create")
    study = f"/campaigns/{api(*create)['id']}"
    copy = ("post", f"{study}/copies", {"name": "copy"}, "copy")
    copied = api(*copy)
    invited = api("post", f"{study}/invitations", key="invite")
    deleted = api("delete", f"{study}?confirm=study", key="delete")
    assert api("delete", f"{study}?confirm=study", key="delete") == deleted
    assert error_of(api.send(*create)) == (404, "not_found")
    assert (api(*copy), Campaign.objects.get().name) == (copied, "copy")
    assert not ApiWrite.objects.filter(reply__contains=invited["link"]).exists()
    api("delete", f"/campaigns/{copied['id']}?confirm=copy")
    assert [row.key for row in ApiWrite.objects.exclude(reply="")] == ["delete"]


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_retries_that_arrive_together_count_once(database, new_database, monkeypatch):
    with new_database(database, migrated=True):
        api, together, begin = Api.of("ann"), Barrier(4, timeout=30), stored_writes.begin

        def at_once(path, body):
            def send(_):
                try:
                    return Api(api.token)("post", path, body, key=path)
                finally:
                    connection.close()

            with ThreadPoolExecutor(together.parties) as threads:
                first, *others = threads.map(send, range(together.parties))
            assert others == [first] * 3
            return first

        def begin_together(*arguments):
            together.wait()  # so each of them has already found the key free
            return begin(*arguments)

        monkeypatch.setattr(waiting, "WAIT_SECONDS", 30)
        monkeypatch.setattr(stored_writes, "begin", begin_together)
        study = f"/campaigns/{at_once('/campaigns', new_campaign())['id']}"
        assert at_once(f"{study}/judgments", answers(api, study, again=True))["counted"] == 2
        assert [table.objects.count() for table in (Campaign, Batch, Judgment)] == [1, 1, 2]
