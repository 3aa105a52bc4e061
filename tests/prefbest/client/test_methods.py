"""The client's methods cover the API, and each does what it says."""

import inspect
import json
import re
import sys
from pathlib import Path
from typing import get_type_hints

import ir_measures
import pytest
from selectolax.lexbor import LexborHTMLParser

import prefbest
from judging.crowd.emulators import LinkEmulator
from judging.models import Campaign
from judging.reports.analysis.measures import measure_runs
from judging.reports.data import read_campaign
from prefbest.client import settings
from tests.support.api import Api
from tests.support.api_routes import description, operations
from tests.support.client import lowest_id, material
from tests.support.market import Market
from tests.support.plans import answer_plans_briefly

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

REFERENCE = Path(__file__).parents[3] / "docs/reference/client.md"
RUNS = {
    "007": {"t0": {"t0d0": 2, "t0d1": 1}, "t1": {"t1d0": 2, "t1d1": 1}},
    "=bad": {"t0": {"t0d1": 2, "t0d0": 1}, "t1": {"t1d1": 2, "t1d0": 1}},
}


def refused(code, method, *arguments, **options):
    with pytest.raises(prefbest.Error) as caught:
        method(*arguments, **options)
    return caught.value.code == code


def use_material(site, folder, monkeypatch):
    assert site.preview("study", **material())["passages"] == 7
    study = site.create("study", **material(), runs=RUNS)
    study.edit(topics={"t0": "Corrected?"}, drop_passages="t0d3")
    assert list(study.topics()["question"]) == ["Corrected?", "question t1"]
    assert len(study.edits()) == 1
    study.add_scores({"t0": {"t0d0": 1.5}}, model="m")
    study.add([("t0", "t0d0", "t0d1", "t0d0")], model="m")
    assert study.file_lines(2) == "t0 t0d0 t0d1 t0d0\n"
    study.withdraw(2)
    assert list(study.files()["withdrawn"]) == [False, True]
    study.judge(lowest_id, assessor="ada")
    assert study.status()["done"]

    study.add_runs({"late": {"t0": {"t0d0": 1}}})
    study.replace_run("late", {"t0": {"new": 1}})
    assert study.extend("late", passages={"new": "text"}, dry_run=True)["challengers"] == 1
    study.remove_run("late")
    assert study.runs() == list(RUNS)
    assert refused("not_found", study.remove_run, "late")
    study.add_labels("other", {"t0": ["t0d1"]})
    assert study.label_sets() == ["other"]
    study.remove_labels("other")

    assert study.change_report(baseline="007") == study.report_settings()
    assert study.scores()["MRR"].to_dict() == {"007": 1.0, "=bad": 0.5}
    report = study.report()
    assert set(report.table("runs")["run"]) == set(RUNS)
    assert refused("not_found", report.figure, "absent")
    assert refused("bad_value", report.figure, "differences", a="007", b="=bad")
    assert b"t0d0" not in report.file("passages.csv", topic="t1")
    monkeypatch.setattr(
        "judging.reports.render.figures.Plot.drawn", lambda _, *f: dict.fromkeys(f, b"")
    )
    report.save(folder / "report")
    assert sorted(path.name for path in (folder / "report").iterdir()) == sorted(report.files)
    study.release(folder / "release")
    assert (folder / "release/judgments.csv").exists()

    labels = {"other": {"t0": ["t0d1"]}}
    imported = site.import_campaign("imported", study.judgments(), labels=labels)
    assert (imported.best(), imported.label_sets()) == (study.best(), ["other"])
    assert list(imported.results()["topic"]) == ["t0", "t1"]
    assert refused("bad_value", imported.delete)
    imported.delete(confirm="imported")
    assert refused("not_found", site.campaign, "imported")

    tables = {name: material()[name] for name in ("topics", "passages")}
    systems = site.create(
        "systems", runs={"a": RUNS["007"], "b": RUNS["=bad"]}, compare_runs=True, **tables
    )
    added = systems.add_answers(runs={"c": {"t0": {"t0d2": 1}}}, passages=tables["passages"])
    assert added["systems"] == ["c"]
    assert list(systems.passages("t0")["doc"]) == ["a", "b", "c"]
    return study


def use_people(study):
    links = study.invite("bo", "cy", "di")
    assert list(links) == ["bo", "cy", "di"]
    assert study.change_assessor("bo", quota=5, topics="t1")["topics"] == ["t1"]
    study.remove_assessor("di")
    study.share_topics(1)
    assert study.decide_on_assessor("cy", "replace_link")["link"] != links["cy"]
    assert list(study.assessors()["label"]) == ["bo", "cy"]
    assert study.exclusion_cost("bo")["uncounted"] == 0
    assert study.reopen(dry_run=True)["topics"] == []
    assert study.problems().empty
    assert refused("not_found", study.decide_on_problem, 1, "dismiss")

    Api.of("b.e+n")
    study.add_operator("b.e+n")
    study.remove_operator("b.e+n")
    invitation = study.invite_colleague()
    assert list(study.invitations()["link"]) == [invitation["link"]]
    study.withdraw_invitation(study.invitations()["id"][0])
    study.transfer("b.e+n")
    assert (study.operators()["owner"], study.operators()["operators"]) == ("b.e+n", ["ann"])


def use_money(site, study, market):
    [endpoint] = site.model_endpoints()["name"]
    accept = study.quote_model(endpoint, max_calls=2)["accept"]
    order = study.call_model(endpoint, accept=accept, max_calls=2, wait=False)
    assert study.stop_model_calls(order["id"])["state"] == "stopped"
    assert list(study.model_calls()["id"]) == [order["id"]]

    terms = {"max_spend": 20, "reward": 1.5}
    accept = study.quote_crowd("link", **terms)["accept"]
    publication = study.publish("link", accept=accept, **terms)["id"]
    assert study.change_spending_limit(publication, 10.5)["max_spend"] == "10.50"
    assert study.stop_publishing(publication)["stopped"]

    market.publish().finished("worker-1")
    hired, publication = site.campaign(market.campaign.name), market.publication.pk
    [entry] = hired.ledger_entries()["id"]
    assert refused("wrong_state", hired.decide_on_entry, entry, "no such choice")
    number = hired.make_pay_list(publication)
    assert "worker-1" in hired.pay_list(publication, number)
    hired.mark_paid(publication, number)
    assert hired.crowd()["ledgers"][0]["paid"] == "2.00"
    assert "worker-1" in hired.pay_list(publication, number, paid=True)
    assert "worker-1" not in hired.block_list(publication) + hired.lookup_list()
    assert refused("wrong_state", lambda: hired.end_hold(publication, original_went_on=False))
    assert refused("wrong_state", lambda: hired.erase_worker_ids(confirm=True))


@pytest.mark.slow
def test_every_route_of_the_api_has_a_method_that_works(
    connected, network, tmp_path, monkeypatch, chat_endpoint
):
    offered = {"offered": {"url": chat_endpoint.url, "model": "m"}}
    monkeypatch.setenv("PREFBEST_MODEL_ENDPOINTS", json.dumps(offered))
    # In a test's transaction, Django would never run the work that a request queues.
    monkeypatch.setattr("judging.tasks.transaction.on_commit", lambda work, **_: work())
    monkeypatch.setattr("judging.web.api.routes.model_judges.queue_model_calls", lambda _: None)
    monkeypatch.setattr("judging.web.api.routes.plans.queue_plan", lambda _: answer_plans_briefly())
    assert connected.account()["username"] == "ann"
    study = use_material(connected, tmp_path, monkeypatch)
    copy = study.copy("copy", budget=50)
    study.change(name="renamed")
    assert (study.name, copy.settings()["budget"]) == ("renamed", 50)
    assert "clarke" in set(copy.plan(sigma=2)["selector"])
    use_money(connected, copy, Market("link", LinkEmulator()))
    use_people(connected.create("people", **material()))

    def shape(method, path):
        return method.upper(), re.sub(r"<.*?>|\{.*?\}", "*", path).strip("/")

    used = {shape(*each) for each in network.routes}
    unused = [name for name, (*route, _) in operations().items() if shape(*route) not in used]
    # The client reads a table's CSV file, and polls calls and writes only while they run.
    assert sorted(unused) == ["get_model_calls", "get_report_table", "get_write"]


def test_a_campaigns_pgc_is_the_reports_even_with_copies_and_ties(connected):
    given = material()
    given["passages"]["t0d3"] = given["passages"]["t0d0"]
    run = {"t0": {"t0d3": 3, "t0d2": 2, "t0d1": 1}, "t1": {"t1d2": 2, "t1d0": 1}}
    study = connected.create("study", **given, runs={"run": run}, ties=True)
    study.judge(lambda pair: "equal" if "t1d1" in pair else lowest_id(pair), assessor="ada")
    [pgc] = [m for m in measure_runs(read_campaign(Campaign.objects.get())) if m.name == "PGC"]
    values = ir_measures.iter_calc([study.pgc_measure()], {"t0": {"x": 1}, "t1": {"x": 1}}, run)
    assert [each.value for each in values] == pytest.approx(list(pgc.scores[0]))


def test_the_typed_settings_are_the_apis(db):
    def fields(operation):
        schema = operations()[operation][2]["requestBody"]["content"]["application/json"]["schema"]
        named = description()["components"]["schemas"].get(schema.get("$ref", "").split("/")[-1])
        return set((named or schema)["properties"])

    def keys(typed):
        return set(get_type_hints(typed))

    arguments = set(inspect.signature(prefbest.Site.create).parameters)
    new = fields("create_campaign") | fields("create_comparison")
    assert keys(settings.Settings) == new - arguments - {"dry_run", "list_passages", "run_names"}
    changes = fields("change_campaign") - {"name", "paused", "archived"}
    assert keys(settings.ChangeableSettings) == changes
    assert keys(settings.ModelOrder) == fields("quote_model_calls") - {"endpoint"}
    assert keys(settings.CrowdTerms) == fields("quote_crowd") - {"platform", "max_spend"}


@pytest.mark.parametrize("kind", ["Site", "Campaign", "Report", "Figure"])
def test_every_method_has_a_docstring_and_is_in_the_reference(kind):
    methods = inspect.getmembers(getattr(prefbest, kind), inspect.isfunction)
    public = {name: method for name, method in methods if not name.startswith("_")}
    assert [name for name, method in public.items() if not method.__doc__] == []
    assert [name for name in public if f"`{name}(" not in REFERENCE.read_text("utf-8")] == []


def test_a_notebook_shows_texts_as_text_and_hides_the_systems_of_a_pair(connected):
    markup = "<img/src=x>"
    answers = {markup: {"q": f"{markup} one"}, "baseline": {"q": "two"}}
    study = connected.create(markup, topics={"q": markup}, answers=answers)
    [pair] = set(study.requests())
    for shown, times in [(pair, 2), (study, 2)]:
        page = LexborHTMLParser(shown._repr_html_())
        assert (page.css("img"), page.text().count(markup)) == ([], times)
    assert "baseline" not in pair._repr_html_()


def test_without_pandas_a_frame_says_what_to_install(study, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(prefbest.Error, match="pip install pandas"):
        study.judgments()
