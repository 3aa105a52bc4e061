"""Changes that concern many assessors or crowd workers are made in pieces, and survive a kill."""

from decimal import Decimal

import pytest
from django.utils import timezone

from judging.assessing.assessors import invite
from judging.crowd.emulators import LinkEmulator
from judging.crowd.models import Assignment, Payment, Publication
from judging.crowd.payments.lists import make_pay_list
from judging.crowd.publishing.restoring import hold_publications, resume, stop_after_restore
from judging.db.backlog import finish_backlog
from judging.models import Assessor, Campaign
from tests.support.campaigns import make
from tests.support.large_changes import ROWS, stopped_after
from tests.support.market import Market


@pytest.fixture
def publication(db):
    """Gives a publication that owes two crowd workers their pay."""
    market = Market("link", LinkEmulator()).publish()
    for worker in ("one", "other"):
        market.finished(worker)
    return market.publication


def test_many_people_are_invited_in_pieces(in_pieces):
    campaign, labels = make([2], tests=0), [f"p{n}" for n in range(3 * ROWS)]
    stopped_after(
        in_pieces, lambda: invite(campaign=campaign, labels=labels), Assessor.objects.exists
    )
    assert Assessor.objects.count() == ROWS
    finish_backlog(Campaign.objects.get())
    assert [each.label for each in Assessor.objects.with_working_link()] == labels


def test_a_long_pay_list_is_made_in_pieces(in_pieces, publication):
    stopped_after(in_pieces, lambda: make_pay_list(publication=publication), Payment.objects.exists)
    assert Payment.objects.count() == 1
    finish_backlog(Campaign.objects.get())
    assert list(Payment.objects.values_list("pay_list", flat=True)) == [1, 1]


def test_a_hold_ends_only_when_every_debt_waits_for_a_decision(in_pieces, publication):
    hold_publications(backed_up_at=timezone.now())
    publication.refresh_from_db()
    asked, seen = Assignment.objects.filter(question=Assignment.Question.MAYBE_PAID), set()
    with in_pieces(lambda: seen.add((asked.count(), bool(Publication.objects.get().held_since)))):
        stop_after_restore(publication=publication, charged=Decimal(0))
    assert seen - {(2, True)} == {(0, True), (1, True), (2, False)}


@pytest.mark.parametrize("cost", [ROWS // 2, ROWS], ids=["in a shared piece", "in its own"])
def test_a_hold_that_was_ending_in_a_backup_stays_after_the_restore(
    in_pieces, publication, monkeypatch, cost
):
    monkeypatch.setattr("judging.crowd.publishing.restoring.REVALUING_COST", cost)
    hold_publications(backed_up_at=timezone.now())
    publication.refresh_from_db()
    asked = Assignment.objects.filter(question=Assignment.Question.MAYBE_PAID)
    stopped_after(
        in_pieces,
        lambda: stop_after_restore(publication=publication, charged=Decimal(0)),
        asked.exists,
    )
    hold_publications(backed_up_at=timezone.now())
    finish_backlog(Campaign.objects.get())
    publication = Publication.objects.get()
    assert (asked.count(), bool(publication.held_since)) == (2, True)
    stop_after_restore(publication=publication, charged=Decimal(5))
    assert (publication.held_since, publication.unrecorded) == (None, 5)


def test_a_pay_list_that_was_half_made_in_a_backup_gains_nobody_during_the_hold(
    in_pieces, publication
):
    stopped_after(in_pieces, lambda: make_pay_list(publication=publication), Payment.objects.exists)
    hold_publications(backed_up_at=timezone.now())
    finish_backlog(Campaign.objects.get())
    assert Payment.objects.count() == 1
    resume(publication=publication)
    make_pay_list(publication=publication)
    assert sorted(Payment.objects.values_list("pay_list", flat=True)) == [1, 2]
