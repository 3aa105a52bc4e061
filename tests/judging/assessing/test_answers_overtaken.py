"""A first answer reads its slot before it takes the lock, so another change can come between."""

import pytest

from judging.assessing import answers, first_answers
from judging.assessing.answers import Receipt
from judging.assessing.assigning import start_task
from judging.assessing.ending import end_task
from judging.assessing.renewing import renew_tokens
from judging.assessing.replacing import replace_slots
from judging.db.locks import locked, writing
from judging.models import Outcome, Slot
from tests.support.campaigns import answer, invited, make, targets

pytestmark = pytest.mark.django_db


@pytest.fixture
def ann():
    return invited(make([4], tests_per_task=0), "ann")


@pytest.fixture
def slot(ann):
    return targets(start_task(assessor=ann))[0]


@pytest.fixture
def meanwhile(monkeypatch):
    def before_the_lock(change):
        def overtaken():
            monkeypatch.setattr(first_answers, "writing", writing)
            change()
            return writing()

        monkeypatch.setattr(first_answers, "writing", overtaken)

    return before_the_lock


def test_an_answer_is_late_if_its_task_has_just_ended(ann, slot, meanwhile):
    meanwhile(lambda: end_task(assessor=ann, task_id=slot.task_id))
    assert answer(ann, slot) == Receipt.LATE
    assert list(ann.judgments.values_list("slot", "pending", "counted")) == [(slot.pk, False, True)]


def test_an_answer_does_not_replace_one_that_another_tab_has_just_sent(ann, slot, meanwhile):
    meanwhile(lambda: answer(ann, slot, first_won=False))
    choice = Outcome.FIRST_WON.choice(slot.first_on_left)
    receipt = answers.record_answer(assessor=ann, token=slot.token, choice=choice, edition=1)
    slot.refresh_from_db()
    assert receipt == Receipt.STALE
    assert slot.outcome == ann.judgments.get().outcome == Outcome.SECOND_WON


@pytest.mark.parametrize("change", [replace_slots, lambda campaign, slots: renew_tokens(slots)])
def test_an_answer_is_not_stored_under_a_token_that_has_just_gone(ann, slot, meanwhile, change):
    def edit():
        with locked(ann.campaign):
            change(ann.campaign, Slot.objects.filter(pk=slot.pk))

    meanwhile(edit)
    with pytest.raises(Slot.DoesNotExist):
        answer(ann, slot)
    assert not ann.judgments.exists()
    assert not Slot.objects.exclude(outcome=None).exists()
