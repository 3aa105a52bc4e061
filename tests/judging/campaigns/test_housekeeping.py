"""Listing, renaming, copying, archiving and deleting campaigns, and changing their runs."""

import json

import pytest
from django.apps import apps

from evaluation import InputError
from judging import tasks
from judging.assessing.assigning import start_task
from judging.campaigns.deleting import delete_campaign
from judging.campaigns.housekeeping import set_archived
from judging.crowd.emulators import LinkEmulator
from judging.crowd.payments.lists import make_pay_list, mark_paid
from judging.crowd.publishing.controls import stop
from judging.db.tables import rows_of
from judging.models import Campaign
from judging.refusals import NameTakenError, NotFoundError, WrongStateError
from judging.reports.data import read_campaign
from judging.reports.settings import save_settings
from tests.support.campaigns import (
    do_task,
    export,
    extend,
    invited,
    judge_by_files,
    make,
    requests,
    run_of,
)
from tests.support.market import Market
from tests.support.routes import stored

RUNS = {"one": run_of({"t0": ["t0d001", "t0d000"]}), "two": run_of({"t0": ["t0d000"]})}


def test_list_shows_every_campaign_with_its_progress(command):
    assert json.loads(command("list", "--format", "json")) == []
    judge_by_files(finished := make([3, 4], name="première"))
    make([3], name="old")
    command("archive", "old")

    first, second = json.loads(command("list", "--format", "json"))

    judgments = len(export(finished, "judgments"))
    assert (first["name"], first["topics_done"], first["judgments"]) == ("première", 2, judgments)
    assert (second["name"], second["archived"], second["judgments"]) == ("old", True, 0)
    assert [line.split("\t")[:3] for line in command("list").splitlines()[1:]] == [
        ["première", "finished", "2 of 2"],
        ["old", "archived", "0 of 1"],
    ]


def test_a_renamed_campaign_keeps_its_links_and_frees_its_name(command, client):
    link = invited(make([3]), "ann").get_absolute_url()
    make([3], name="taken")
    with pytest.raises(NameTakenError, match="already a campaign called taken"):
        command("rename", "study", "taken")
    with pytest.raises(InputError, match="1 to 100 characters"):
        command("rename", "study", "a\tb")

    command("rename", "study", " better ")

    make([3], name="study")
    assert {each.name for each in Campaign.objects.all()} == {"better", "taken", "study"}
    assert client.get(link).status_code == 200


def test_an_archived_campaign_offers_no_work_until_it_is_taken_out_and_resumed(command):
    ann = invited(make([4]), "ann")
    command("archive", "study")
    assert start_task(assessor=ann) is None
    with pytest.raises(WrongStateError, match="is archived"):
        command("resume", "study")
    assert "paused until you resume" in command("archive", "study", "--undo")
    assert start_task(assessor=ann) is None
    command("resume", "study")
    assert do_task(ann)
    command("pause", "study")
    assert start_task(assessor=ann) is None


def test_a_copy_asks_for_the_same_pairs_and_has_no_judgments(command):
    campaign = make([5, 12], runs=RUNS, task_size=4, instructions="Be careful.", ties=True)
    first_round = requests(campaign)
    do_task(invited(campaign, "ann"))
    judgments = export(campaign, "judgments")
    save_settings(campaign=campaign, measure="PGC", baseline="two")

    command("copy", "study", "again")

    copy = Campaign.objects.get(name="again")
    assert requests(copy) == first_round
    assert (copy.task_size, copy.instructions, copy.ties) == (4, "Be careful.", True)
    assert (copy.assessors.count(), copy.judgments.count()) == (0, 0)
    assert (copy.report_settings.measure, copy.report_settings.baseline) == ("PGC", "two")
    assert read_campaign(copy).runs == read_campaign(campaign).runs
    texts = ("question", "better", "worse")
    assert set(copy.test_pairs.values_list(*texts)) == set(campaign.test_pairs.values_list(*texts))
    assert export(campaign, "judgments") == judgments


def test_a_copy_can_have_other_settings_and_includes_later_passages(command):
    judge_by_files(campaign := make([4], params={"n": 3}, judgment_price=2))
    extend(campaign, {"t0": ["later"]})
    options = ("--selector", "adaptive", "--budget", 40, "--ties", "--judgment-price", "none")

    command("copy", "study", "again", *options)

    copy = Campaign.objects.get(name="again")
    assert (copy.selector, copy.budget, copy.ties) == ("adaptive", 40, True)
    assert copy.judgment_price is None
    assert copy.topics.get().item_count == 5
    with pytest.raises(InputError, match="needs a budget"):
        command("copy", "study", "third", "--selector", "dts")
    assert Campaign.objects.count() == 2


def test_an_import_without_texts_is_not_copied(command, write):
    command("import", "found", "--prefs", write("t a b a\nt a c a\n"))
    with pytest.raises(WrongStateError, match="without the text"):
        command("copy", "found", "again")


def test_every_table_belongs_to_a_campaign_or_is_known_not_to():
    """Deleting would fail on a table that it does not find, or leave its rows behind."""
    ours = {each for each in apps.get_models() if each.__module__.startswith("judging")}
    found = {rows.model for rows in rows_of(make([2]))}
    others = {"FailureCount", "Heartbeat", "Plan", "Preview", "QueuedTask"}
    others |= {"ApiToken", "ApiWrite"}  # these belong to an account
    assert {each.__name__ for each in ours - found} == others


def test_deleting_asks_first_and_then_leaves_only_the_other_campaigns(command, client):
    do_task(invited(make([5], name="kept", runs=RUNS), "ann"))
    before = stored()
    judge_by_files(campaign := make([4], runs=RUNS))
    extend(campaign, {"t0": ["later", "latest"]})
    start_task(assessor=(ann := invited(campaign, "ann")))
    count = campaign.judgments.count()
    with pytest.raises(InputError, match=rf"Nothing was deleted(.|\n)*{count} judgments"):
        command("delete", "study")
    assert campaign.judgments.count() == count

    assert "1 task that assessors are working on" in command("delete", "study", "--yes")

    assert stored() == before
    assert client.get(ann.get_absolute_url()).status_code == 404
    with pytest.raises(NotFoundError):
        delete_campaign(campaign=campaign)
    for task in (tasks.advance_campaign, tasks.expire_leases, tasks.refresh_report):
        task(campaign.pk)  # a job that was already queued


def test_a_campaign_is_neither_deleted_nor_archived_until_its_crowd_is_paid():
    before = stored()
    market = Market("link", LinkEmulator())
    market.publish().finished("ann")
    campaign, publication = market.campaign, market.publication

    def assert_refused(reason):
        with pytest.raises(WrongStateError, match=f"cannot be deleted while {reason}"):
            delete_campaign(campaign=campaign)
        with pytest.raises(WrongStateError, match=f"cannot be archived while {reason}"):
            set_archived(campaign=campaign, archived=True)

    assert_refused("it is on offer")
    stop(publication=publication, reason="Enough.")
    market.sync()
    assert_refused("crowd workers are owed")
    make_pay_list(publication=publication)
    market.sync()
    assert_refused("crowd workers are owed")
    mark_paid(publication=publication, number=1, paid=True, operator="")
    market.sync()
    delete_campaign(campaign=campaign)
    assert stored() == before


def test_runs_are_removed_or_replaced_whole_or_not_at_all(command, write):
    campaign = make([3], runs=RUNS)
    with pytest.raises(NotFoundError, match=r"no run called three\. It has one, two"):
        command("runs", "study", "--remove", "one", "three")
    with pytest.raises(InputError):
        command("runs", "study", "--replace", "one", write(run_of({"other": ["x"]})))
    assert command("runs", "study").split() == ["one", "two"]
    campaign.refresh_from_db()
    revision = campaign.revision

    command("runs", "study", "--replace", "one", write(run_of({"t0": ["t0d002"]})))
    command("runs", "study", "--remove", "two")

    runs = read_campaign(campaign).runs
    assert {name: run.ranking("t0") for name, run in runs.items()} == {"one": ["t0d002"]}
    campaign.refresh_from_db()
    assert campaign.revision > revision  # so the report is computed again


def test_instructions_consent_and_settings_change_by_command(command, write):
    campaign = make([3], markdown=True, judgment_price=1)
    saved_on_windows = write("\ufeff# Rules\r\n\r\nBe fair, café.\r\n".encode())

    command("instructions", "study", saved_on_windows)
    command("instructions", "study", write("I agree."), "--consent")
    printed = command("settings", "study", "--no-markdown", "--lease-minutes", 5)

    campaign.refresh_from_db()
    assert command("instructions", "study") == "# Rules\n\nBe fair, café.\n"
    assert (campaign.consent, campaign.markdown, campaign.lease_minutes) == ("I agree.", False, 5)
    assert campaign.judgment_price == 1
    assert {"lease-minutes\t5", "markdown\tfalse", "selector\tclarke"} < set(printed.splitlines())
    with pytest.raises(InputError, match="cannot be blank"):
        command("instructions", "study", write("\n"))
    command("instructions", "study", write(""), "--consent")
    assert Campaign.objects.get().consent == ""
