"""What Prolific really charges, which its cost calculator does not always say."""

import pytest

from evaluation import InputError
from judging.crowd.payments.amounts import REVALUING_COST
from judging.crowd.payments.ledger import spending
from judging.crowd.platforms import platform_of
from judging.crowd.work.statuses import record_fee
from judging.db import turns
from tests.support.market import D

pytestmark = pytest.mark.split


def finish_in(prolific, minutes, workers=1):
    started = [prolific.started().answer() for _ in range(workers)]
    prolific.wait(minutes=minutes)
    for worker in started:
        worker.submit(worker.hand_in())
        worker.submission.started_at = worker.submission.completed_at - 60 * minutes
    prolific.sync()


def test_the_limit_uses_the_workspaces_fee_where_the_accounts_is_lower(prolific):
    prolific.emulator.workspace_vat = D("0.2")
    # The limit covers three places by the calculator, and two with the tax.
    prolific.publish(max_spend=3 * prolific.first_cost)
    assert prolific.emulator.outstanding == D("5.60")
    assert "fee of 0.80 USD" in prolific.notices
    prolific.finished()
    quitter = prolific.started().answer(3)
    quitter.give_back()
    prolific.sync()
    prolific.wait_for_bonuses()
    assert quitter.paid == [D("1.00")]
    prolific.assert_books_agree()


def test_a_new_fee_is_in_the_whole_ledger_before_anything_more_is_bought(prolific, monkeypatch):
    prolific.publish()
    prolific.started()
    prolific.started()
    platform = platform_of(prolific.publication)
    monkeypatch.setattr(platform, "task_fee", lambda: D("1.50"))
    monkeypatch.setattr(turns, "ROWS", REVALUING_COST)  # so each assignment is a piece
    record_fee(platform)
    assert [each.reserved for each in prolific.publication.assignments.all()] == [D("3.50")] * 2


def test_a_study_in_another_currency_than_the_quote_is_not_published(prolific, monkeypatch):
    emulator = prolific.emulator
    emulator.currency, emulator.account_currency = "GBP", "USD"
    monkeypatch.setattr(emulator, "_get_balance", emulator._not_found)
    with pytest.raises(InputError, match=r"Nothing was published.*in GBP, not USD"):
        prolific.publish()
    assert emulator.studies == {}
    assert prolific.publish(currency="GBP").on_offer == 7


def test_pay_that_is_under_the_floor_by_the_estimate_is_refused(prolific):
    with pytest.raises(InputError, match=r"minimum of 8\.00 USD.*at least 2\.14 USD"):
        prolific.publish(minutes=16)


def test_back_pay_counts_against_the_limit_from_the_first_slow_task(prolific):
    prolific.publish(max_spend="25", at_once=1)
    while prolific.on_offer:
        finish_in(prolific, 29.99)
    # Half an hour must pay 4.00. The 2.00 that each task lacks has a fee of 0.67.
    assert (prolific.emulator.spent, prolific.ledger.back_pay) == (D("10.68"), D("10.68"))
    assert (prolific.ledger.left, spending(prolific.campaign)[0].total) == (D("3.64"), D("21.36"))


def test_the_limit_covers_back_pay_for_tasks_that_start_before_any_is_known_to_be_slow(prolific):
    prolific.publish(max_spend="40.05")  # enough for all 7 tasks, if there were no back pay
    finish_in(prolific, 59.99, workers=int(prolific.on_offer))
    # An hour must pay 8.00. The 6.00 that each task lacks has a fee of 2.01.
    assert (prolific.emulator.spent, prolific.ledger.back_pay) == (D("8.01"), D("24.03"))
    assert (prolific.accept(), prolific.ledger.left) == (None, D("8.01"))


def test_what_is_set_aside_is_released_so_that_quick_tasks_spend_all_but_one_tasks_price(prolific):
    prolific.publish(max_spend="26.70")  # the price of 10 tasks
    assert (prolific.on_offer, prolific.ledger.left) == (2, 0)
    while prolific.on_offer:
        finish_in(prolific, 3, workers=int(prolific.on_offer))
    books = prolific.ledger
    assert (books.spent, books.worst_case, books.left) == (9 * prolific.cost, 0, prolific.cost)
    assert "Raise it by at least 2.67 USD" in prolific.notices


def test_a_limit_that_cannot_cover_one_task_at_its_worst_is_refused(prolific):
    with pytest.raises(InputError, match=r"must be at least 13\.35 USD"):
        prolific.publish(max_spend="13.34")


def test_hiring_stops_when_five_tasks_put_the_pay_under_the_floor(prolific):
    finish_in(prolific.publish(), 20, workers=5)
    assert "at least 2.67 USD" in prolific.publication.stop_reason
    prolific.sync()
    assert (prolific.accept(), "adjustment payment" in prolific.notices) == (None, True)
    held = prolific.ledger.back_pay
    prolific.emulator.study["has_had_adjustment"] = True
    prolific.sync()
    assert (prolific.notices, prolific.ledger.back_pay) == ("", held)
