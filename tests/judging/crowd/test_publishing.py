"""Quoting, publishing, and keeping places on offer."""

import re

import pytest

from evaluation import InputError
from judging import tasks
from judging.campaigns.changing_settings import set_paused
from judging.crowd.emulators.base import Fault
from judging.crowd.models import Publication
from judging.crowd.payments.ledger import spending
from judging.crowd.platforms import PLATFORMS
from judging.crowd.publishing.controls import change_spending_limit, stop
from judging.crowd.publishing.supply import assignable_tasks
from judging.crowd.publishing.syncing import due_publications, sync_publication
from judging.jobs.claims import Claim
from judging.notices.operator import operator_notices
from judging.results.progress import phase
from tests.support.campaigns import do_task, export, invited, true_best
from tests.support.market import READS, D

BUYS = {"mturk": "CreateHITWithHITType", "prolific": "transition_study"}


def test_a_quote_has_the_fee_and_short_tasks_and_changes_nothing_anywhere(market):
    market.create([4])  # a final of 12 judgments
    quote = market.quote()
    cost = {"mturk": D("2.40"), "prolific": D("2.67")}[market.platform]
    assert (quote.terms.task_cost, quote.obstacles) == (cost, [])
    assert dict(quote.rows)["Expected total"].startswith(f"4 tasks for {4 * cost} USD")
    assert not Publication.objects.exists()
    harmless = {
        "mturk": {"GetAccountBalance"},
        "prolific": {"list_workspaces", "get_balance", "calculate_cost"},
    }
    assert set(market.emulator.calls) <= harmless[market.platform]


@pytest.mark.slow
def test_a_campaign_runs_to_its_end_and_then_nothing_is_on_offer(market):
    market.publish()
    assert market.on_offer == 7
    workers = []
    while not market.publication.stopped_at:
        workers.append(market.finished())
        assert market.sync() == []
    assert export(market.campaign, "best") == true_best([10])
    assert all(worker.paid == [D("2.00")] for worker in workers)
    market.assert_books_agree()
    assert (market.on_offer, market.ledger.owed, market.ledger.reserved) == (0, 0, 0)
    assert market.publication.settled_at
    assert spending(market.campaign)[0].total == len(workers) * market.cost
    if market.platform == "mturk":
        assert market.emulator.hits == market.emulator.qualification_names == {}
    else:
        assert [study["status"] for study in market.emulator.studies.values()] == ["COMPLETED"]


def test_the_limit_counts_fees_and_all_that_is_outstanding(mturk):
    market = mturk.publish(max_spend="9.59")  # a cent short of 4
    assert market.on_offer == 3
    market.finished()
    market.started()
    market.sync()
    assert market.emulator.spent + market.emulator.outstanding == 3 * market.cost
    assert market.ledger.left == market.cost - D("0.01")
    change_spending_limit(publication=market.publication, limit=4 * market.cost)
    market.sync()
    assert market.emulator.spent + market.emulator.outstanding == 4 * market.cost
    with pytest.raises(InputError, match="spent or promised"):
        change_spending_limit(publication=market.publication, limit=2 * market.cost - D("0.01"))


def test_part_pay_takes_from_the_limit_so_the_freed_place_gets_no_task(market):
    market.publish(max_spend=market.first_cost + D("0.50"))
    quitter = market.started().answer(3)
    quitter.hand_in()
    quitter.give_back()
    late = market.accept().arrive()
    assert "takes no more work" in late.post().text
    late.give_back()
    market.wait_for_bonuses()
    assert (quitter.paid, market.accept()) == ([D("1.00")], None)
    assert "cannot cover another task" in market.notices
    market.assert_books_agree()


def test_the_limit_covers_earlier_publications(market):
    market.publish(max_spend=2 * market.first_cost).finished()
    stop(publication=market.publication, reason="")
    market.sync()
    assert market.publish(max_spend=2 * market.first_cost).on_offer == 1


def test_publishing_twice_buys_once_and_other_terms_are_refused(market):
    market.publish(at_once=2).publish(at_once=2, max_spend="50")
    assert (market.on_offer, Publication.objects.get().max_spend) == (2, 50)
    with pytest.raises(InputError, match="other terms"):
        market.publish(at_once=2, reward="3")


def test_places_are_only_for_full_tasks_that_the_budget_allows(link):
    assert assignable_tasks(link.create([10], name="a", budget=12)) == 2
    # 3 pairs, each wanted twice, fill no task of 5.
    campaign = link.create([3], name="b")
    assert assignable_tasks(campaign) == 1
    link.publish().started()
    assert assignable_tasks(campaign) == 0


@pytest.mark.parametrize("halt", ["pause", "stop"])
def test_a_pause_or_stop_withdraws_the_offer_while_those_in_mid_task_finish_and_are_paid(
    market, halt
):
    worker = market.publish().started().answer(2)
    idle = market.accept().arrive()
    if halt == "pause":
        set_paused(campaign=market.campaign, paused=True)
    else:
        stop(publication=market.publication, reason="")
    assert "takes no more work" in idle.post().text
    market.sync()
    idle.give_back()
    assert (market.accept(), market.on_offer) == (None, 1)
    worker.submit(worker.answer().hand_in())
    market.sync()
    assert (worker.paid, market.counted()) == ([D("2.00")], 5)
    set_paused(campaign=market.campaign, paused=False)
    market.sync()
    assert market.on_offer == (6 if halt == "pause" else 0)


def test_places_are_taken_back_when_others_judge_the_pairs(market):
    market.publish()
    ann = invited(market.campaign, "ann")
    for _ in range(5):
        do_task(ann)
    market.sync()
    assert [bool(market.accept()) for _ in range(3)] == [True, True, False]


def test_invited_assessors_alone_close_no_final_while_a_crowd_is_expected(link):
    ann = invited(link.create([3]), "ann")
    link.publish()
    do_task(ann)
    assert not phase(link.campaign).is_over
    link.started().answer(1).hand_in()
    stop(publication=link.publication, reason="")
    link.sync()
    assert phase(link.campaign).is_over


def test_a_second_process_buys_nothing_while_the_first_is_at_it(market, monkeypatch):
    cls = PLATFORMS[market.platform]
    real, meanwhile = cls.open, []

    def racing(platform, offer):
        meanwhile.append(sync_publication(Publication.objects.get()))
        real(platform, offer)

    monkeypatch.setattr(cls, "open", racing)
    assert market.publish().on_offer == 7
    assert set(meanwhile) == {None}


@pytest.mark.parametrize("event", ["stop", "lost claim"])
def test_a_top_up_that_is_overtaken_is_not_sent(market, monkeypatch, event):
    market.publish(max_spend=market.first_cost)
    change_spending_limit(publication=market.publication, limit=D(100))

    def overtaken(platform, places):
        if event == "stop":
            stop(publication=Publication.objects.get(), reason="")
        else:
            Publication.objects.update(claimed_until=None)
            assert Claim(market.publication).take()

    monkeypatch.setattr(PLATFORMS[market.platform], "prepare", overtaken)
    market.sync()
    assert market.on_offer == 1


def test_a_stop_gets_through_though_the_submissions_cannot_be_read(market):
    market.publish()
    stop(publication=market.publication, reason="")
    market.emulator.plan(READS[market.platform], Fault.SERVER_ERROR, Fault.SERVER_ERROR)
    assert market.sync()
    assert market.on_offer == 0


def test_no_funds_at_publishing_changes_nothing(market):
    market.emulator.funds = D(2)
    with pytest.raises(InputError, match="pays for no task"):
        market.publish()
    assert not Publication.objects.exists()


def test_a_refused_first_batch_does_not_go_on_offer_later(market):
    market.emulator.plan(BUYS[market.platform], lambda: setattr(market.emulator, "funds", D(0)))
    with pytest.raises(InputError, match=r"Nothing was published.*funds"):
        market.publish()
    market.emulator.funds = D(100)
    market.sync()
    assert (market.on_offer, getattr(market.emulator, "studies", {})) == (0, {})
    assert market.publish().on_offer == 7


def test_no_funds_at_a_top_up_is_reported_and_tried_again(market):
    market.publish(at_once=1)
    market.emulator.funds = market.cost
    worker = market.finished()
    market.sync()
    assert (worker.paid, market.on_offer) == ([D("2.00")], 0)
    assert "funds" in " ".join(operator_notices(market.campaign))
    market.emulator.funds = D(100)
    market.sync()
    assert (market.on_offer, market.notices) == (1, "")


@pytest.mark.split
def test_pay_under_the_floor_is_warned_of(prolific):
    assert "minimum of 8.00 USD" in " ".join(prolific.quote(minutes=16).obstacles)
    prolific.publish()
    for minutes in (3, 19, 20, 21, 22):
        assert "median time" not in prolific.notices
        worker = prolific.started().answer()
        prolific.wait(minutes=minutes)
        worker.submit(worker.hand_in())
        prolific.sync()
    # The test's own seconds come on top of the 20 minutes.
    assert re.search(r"takes 20\.\d minutes pays [56]\.\d\d USD .* least 2\.[67]", prolific.notices)


def test_the_periodic_check_pays_and_tops_up_when_it_is_due(market):
    worker = market.publish(at_once=1).finished()
    assert not due_publications().exists()
    Publication.objects.update(due_at=market.publication.created_at)
    tasks.run_periodic_check()
    assert (worker.paid, market.on_offer) == ([D("2.00")], 1)


def test_the_periodic_check_pays_once_a_killed_background_workers_claim_has_lapsed(market):
    worker = market.publish(at_once=1).finished()
    Publication.objects.update(due_at=market.publication.created_at)
    assert Claim(market.publication).take()
    tasks.run_periodic_check()
    assert worker.paid == []
    market.wait(minutes=4)
    tasks.run_periodic_check()
    assert worker.paid == [D("2.00")]


def test_a_simulated_or_finished_campaign_is_not_published(link):
    do_task(invited(link.create([2]), "ann"))
    with pytest.raises(InputError, match="finished"):
        link.publish()
    link.create(name="other", simulated=True)
    with pytest.raises(InputError, match="simulated"):
        link.publish()
