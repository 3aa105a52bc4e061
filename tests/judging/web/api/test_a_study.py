"""Whole studies through the API, compared with what the commands give."""

import gzip
import io
import json
import zipfile
from itertools import count

import pytest

from judging import tasks
from judging.jobs.heartbeats import beat
from judging.models import Campaign, Plan, Report, Request
from judging.reports.cache import refresh_report
from judging.reports.render.figures import Plot
from judging.selection.advancing import advance_campaign
from judging.web.api import waiting
from tests.support.api import Api, error_of, file, new_campaign, truthful
from tests.support.api_routes import operations
from tests.support.collection import collection, options
from tests.support.comparisons import make_comparison

pytestmark = pytest.mark.once_on("sqlite")


def judge(api, study, answer=truthful):
    keys = count()
    while pairs := api("get", f"{study}/requests")["items"]:
        body = {"judgments": answer(pairs), "again": True}
        assert api("post", f"{study}/judgments", body, key=f"{study}{next(keys)}")["counted"]


def test_records_files_and_the_command_make_the_same_campaign(api, command, tmp_path):
    files, sizes = collection([12, 3], tests=0), (12, 3)
    command("create", "command", "--selector", "clarke", "--seed", 1, *options(tmp_path, files))
    uploads = {name: file(gzip.compress(text.encode())) for name, text in files.items()}
    settings = {"name": "files", "seed": "1", "params": "{}", "selector": "clarke", "ties": "false"}
    by_files = api.upload("/campaigns", uploads | settings).json()
    by_records = api("post", "/campaigns", new_campaign(sizes))

    assert by_files | {"id": 0, "name": ""} == by_records | {"id": 0, "name": ""}
    printed = command("requests", "command", "--format", "jsonl").splitlines()
    for created in (by_files, by_records):
        listed = api("get", f"/campaigns/{created['id']}/requests")["items"]
        assert listed == list(map(json.loads, printed)) != []


def test_a_study_gives_the_results_of_the_commands(api, study, command):
    judge(api, study)

    assert api("get", f"{study}/status") == json.loads(command("status", "study", "--format=json"))
    assert api("get", f"{study}/status")["done"]
    best = {row["topic"]: row["best"] for row in api("get", f"{study}/best")["items"]}
    assert best == {"t0": ["t0d000"], "t1": ["t1d000"]}
    for kind in ("best", "judgments", "qrels"):
        assert api.send("get", f"{study}/exports/{kind}").text == command("export", "study", kind)
    top = api.send("get", f"{study}/exports/qrels?top=2").text
    assert top == command("export", "study", "qrels", "--top", 2)
    [row] = api("get", "/campaigns?name=study")["items"]
    assert [row] == [
        each | {"id": row["id"]} for each in json.loads(command("list", "--format=json"))
    ]
    release = zipfile.ZipFile(io.BytesIO(api.send("get", f"{study}/release.zip").content))
    assert any(name.startswith("study-release/judgments") for name in release.namelist())


def test_pages_of_a_list_fit_together(api, study):
    judge(api, study)
    whole, parts, offset = api("get", f"{study}/judgments"), [], 0
    while offset is not None:
        page = api("get", f"{study}/judgments?limit=4&offset={offset}")
        parts, offset = parts + page["items"], page["next_offset"]
    assert parts == whole["items"]
    assert len(parts) == whole["count"] == api("get", f"{study}/status")["judgments"] > 8
    assert api("get", f"{study}/judgments?offset=99")["items"] == []


def test_the_report_answers_at_once_with_an_address_to_poll(api, command):
    runs = {"a/v1.csv": [{"topic": "t0", "doc": "t0d000", "score": 1}]}
    study = f"/campaigns/{api('post', '/campaigns', new_campaign([3], runs=runs))['id']}"
    judge(api, study)

    waiting = api.send("get", f"{study}/report")
    assert (waiting.status_code, waiting["Location"]) == (202, waiting.json()["poll"])
    assert api.send("get", f"{study}/exports/scores").status_code == 202
    Report.objects.create(campaign=Campaign.objects.get(), failed=True)
    assert error_of(api.send("get", waiting["Location"])) == (500, "server_error")

    refresh_report(campaign=Campaign.objects.get())
    files = api("get", waiting["Location"])["files"]
    assert {"report.html", "runs.tex", "runs.csv"} <= set(files)
    table = api("get", f"{study}/report/tables/summary")
    assert table["rows"][0][table["columns"].index("run")] == "a/v1.csv"
    assert api.send("get", f"{study}/exports/scores").text == command("export", "study", "scores")
    figure = next(name for name in files if name.endswith(".svg"))
    assert api.send("get", f"{study}/report/files/{figure}")["Content-Type"] == "image/svg+xml"
    assert error_of(api.send("get", f"{study}/report/files/none.csv")) == (404, "not_found")


def test_a_background_worker_draws_the_figures_of_the_page_and_the_archive(api, monkeypatch):
    runs = {"v1": [{"topic": "t0", "doc": "t0d000", "score": 1}]}
    study = f"/campaigns/{api('post', '/campaigns', new_campaign([2], runs=runs))['id']}"
    judge(api, study)
    refresh_report(campaign=(campaign := Campaign.objects.get()))
    monkeypatch.setattr(waiting, "needs_workers", lambda: True)
    beat(["analysis"])
    page, archive = (
        api("get", f"{study}/{n}")["poll"] for n in ("report/files/report.html", "report.zip")
    )

    def drawing(function):
        monkeypatch.setattr(Plot, "drawn", function)

    drawing(lambda plot, *formats: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        tasks.draw_for_archive(campaign.pk)
    assert error_of(api.send("get", archive)) == (500, "server_error")

    drawing(lambda plot, *formats: {each: f"\0{plot.kind} {each}".encode() for each in formats})
    tasks.draw_for_page(campaign.pk)
    assert [api.send("get", poll).status_code for poll in (page, archive)] == [200, 202]
    tasks.draw_for_archive(campaign.pk)
    drawing(lambda plot, *formats: pytest.fail("The web process has drawn a figure."))
    response = api.send("get", archive)
    assert response.streaming
    files = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    names = [name.removeprefix("study-report/") for name in files.namelist()]
    assert sorted(names) == sorted(api("get", f"{study}/report")["files"])
    assert files.read("study-report/summary.png") == b"\0intervals png"
    assert files.read("study-report/report.html") == api.send("get", page).content


def test_a_comparison_is_judged_to_its_verdict_and_takes_another_system(api, command):
    def sheet(*systems):
        return [
            {"topic": n, "question": f"What is {n}?", "system": name, "text": f"{name} on {n}"}
            for n in range(40)
            for name in systems
        ]

    body = {"name": "versions", "answers": sheet("a new", "b old"), "seed": 1}
    assert api("post", "/comparisons", body | {"dry_run": True})["id"] is None
    created = api("post", "/comparisons", body)
    study = f"/campaigns/{created['id']}"
    assert (created["systems"], api("get", study)["ties"]) == (["a_new", "b_old"], True)
    judge(api, study)

    status = api("get", f"{study}/status")
    assert status == json.loads(command("status", "versions", "--format=json"))
    assert (status["winner"], status["systems"][0]["system"]) == ("a_new", "a_new")
    assert api("post", f"{study}/answers", {"answers": sheet("c")})["systems"] == ["c"]
    assert api("patch", study, {"baseline": "c"})["goal"] == "baseline"
    assert not api("get", f"{study}/status")["done"]
    assert api.send("get", f"{study}/exports/votes").text == command("export", "versions", "votes")
    assert error_of(api.send("get", f"{study}/exports/best")) == (404, "not_found")
    api("post", f"{study}/edits", {"drop_systems": ["b old"]})
    assert {row["system"] for row in api("get", f"{study}/status")["systems"]} == {"a_new", "c"}


def test_only_the_passages_that_are_needed_have_to_be_sent(api):
    body = new_campaign([2], passages=None, list_passages=True)
    response = api.send("post", "/campaigns", body)
    assert error_of(response) == (422, "passages_needed")
    assert response.json()["ids"] == ["t0d000", "t0d001"]
    assert not Campaign.objects.exists()


def test_a_local_program_needs_no_account_and_sees_every_campaign(study):
    local = Api(None, **{"prefbest.local": True})
    assert local("get", "/me")["username"] is None
    judge(local, study)
    assert local("get", f"{study}/status")["done"]
    forged = Api(None).client.get("/api/v1/me", headers={"prefbest.local": "True"})
    assert error_of(forged) == (401, "unauthenticated")


def test_a_reader_is_told_to_poll_while_a_background_worker_chooses_the_pairs(
    api, study, monkeypatch
):
    monkeypatch.setattr(waiting, "needs_workers", lambda: True)
    monkeypatch.setattr(waiting, "WAIT_SECONDS", 0)
    beat(["judging"])
    for path in ("requests?limit=2", "status", "best", "exports/best"):
        response = api.send("get", f"{study}/{path}")
        assert (response.status_code, response.json()["poll"]) == (202, f"/api/v1{study}/{path}")
    assert not Request.objects.exists()
    advance_campaign(Campaign.objects.get())
    assert api("get", f"{study}/requests")["count"] == Request.objects.count() > 0


def test_a_reader_is_told_to_poll_while_a_large_change_is_stored(api, study, monkeypatch):
    monkeypatch.setattr(waiting, "needs_workers", lambda: True)
    monkeypatch.setattr(waiting, "WAIT_SECONDS", 0)
    beat(["judging"])
    Campaign.objects.update(backlog="unfinished")
    response = api.send("get", f"{study}/judgments?limit=2")
    assert (response.status_code, response["Location"]) == (
        202,
        f"/api/v1{study}/judgments?limit=2",
    )
    assert "202" in operations()["list_judgments"][2]["responses"]
    assert error_of(Api.of("ben").send("get", response["Location"])) == (404, "not_found")
    advance_campaign(Campaign.objects.get())
    assert api("get", response["Location"])["count"] == 0


@pytest.mark.parametrize(
    ("backlog", "step", "path"),
    [
        ("unfinished", "judging.db.backlog._carry_out_first", "judgments"),
        ("", "judging.selection.advancing.store_steps", "requests"),
    ],
)
def test_polling_ends_in_an_error_while_the_background_work_keeps_failing(
    api, study, monkeypatch, backlog, step, path
):
    monkeypatch.setattr(waiting, "needs_workers", lambda: True)
    monkeypatch.setattr(waiting, "WAIT_SECONDS", 0)
    beat(["judging"])
    Campaign.objects.update(backlog=backlog)
    with monkeypatch.context() as patch:
        patch.setattr(step, lambda *given: 1 / 0)
        for _ in range(3):
            assert api.send("get", f"{study}/{path}").status_code == 202
            with pytest.raises(ZeroDivisionError):
                tasks.advance_campaign(Campaign.objects.get().pk)
        response = api.send("get", f"{study}/{path}")
    assert error_of(response) == (500, "server_error")
    assert "keeps failing" in response.json()["message"]

    advance_campaign(Campaign.objects.get())  # as a command does
    assert api.send("get", f"{study}/{path}").status_code == 200
    tasks.run_periodic_check()
    Campaign.objects.update(backlog="later")
    assert api.send("get", f"{study}/{path}").status_code == 202


def test_a_plan_is_polled_until_it_is_ready_or_has_failed(api):
    study = f"/campaigns/{make_comparison(questions=3).pk}"
    poll = api("get", f"{study}/plan?win_rate=0.58")["poll"]
    assert Plan.objects.get().question["win_rate"] == 0.58
    row = {"win_rate": 0.5, "judgments": 9, "judgments_high": 9, "settled": 0.0, "cost": None}
    Plan.objects.update(options=[row] * 6)
    assert api("get", poll)["options"] == [row] * 6

    Plan.objects.update(options=[], failed=True)
    assert error_of(api.send("get", poll)) == (500, "server_error")
    assert api.send("get", f"{study}/plan?win_rate=0.58").status_code == 202
    assert error_of(api.send("get", f"{study}/plan?sigma=1")) == (422, "bad_value")


def test_the_examples_in_the_description_work_and_a_pair_can_be_sent_back(api):
    for name in ("create_campaign", "create_comparison"):
        method, path, route = operations()[name]
        example = route["requestBody"]["content"]["application/json"]["example"]
        study = f"/campaigns/{api(method, path, example)['id']}"
        pair = api("get", f"{study}/requests")["items"][0]
        api("post", f"{study}/judgments", {"judgments": [pair | {"winner": "left"}]})
        [stored] = api("get", f"{study}/judgments")["items"]
        assert (stored["topic"], stored["winner"]) == (pair["topic"], pair["left"])
