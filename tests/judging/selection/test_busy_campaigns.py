"""Commands and API reads come to an end, even while assessors submit one task after another."""

import time
from types import SimpleNamespace

import pytest

from judging.assessing.assigning import start_task
from judging.assessing.ending import end_task
from judging.assessing.whole_tasks import record_whole_task
from judging.jobs.heartbeats import beat
from judging.models import Topic
from judging.models.outcomes import Outcome
from judging.selection.advancing import advance_campaign, watch_for_submitted_tasks
from judging.tasks import run_periodic_check
from judging.web.api import waiting
from tests.support.api import Api
from tests.support.campaigns import invited, make
from tests.support.comparisons import make_comparison

pytestmark = pytest.mark.django_db


def submitter(campaign):
    """Return a function that submits a task, up to 12 times, and the list of those tasks."""
    people, submitted = invited(campaign, "ann", "bob", "cy"), []
    advance_campaign(campaign)

    def submit():
        person = people[len(submitted) % len(people)]
        if len(submitted) < 12 and (task := start_task(assessor=person)):
            record_whole_task(
                assessor=person,
                outcome_of=lambda slot: Outcome.of(first_won=not slot.pair or slot.pk % 2 == 0),
            )
            end_task(assessor=person, task_id=task.pk)
            submitted.append(task)

    return submit, submitted


def advance_while_people_submit(campaign):
    """Have a task be submitted after each step, as long as there is one, and return how many."""
    submit, submitted = submitter(campaign)
    submit()
    advance_campaign(campaign, unless=submit)
    return len(submitted)


@pytest.mark.parametrize(
    "create",
    [
        lambda: make_comparison({"alpha": 2, "beta": 1}, questions=400, margin=0.01),
        lambda: make([12] * 6, selector="rucb", budget=1000),
    ],
    ids=["comparison", "rucb"],
)
def test_the_background_worker_takes_over_if_every_step_meets_new_answers(create):
    campaign = create()
    assert advance_while_people_submit(campaign) == 4
    assert campaign.topics_to_advance().exists()
    run_periodic_check()
    assert not campaign.topics_to_advance().exists()


def test_a_tournament_is_advanced_as_far_as_its_answers_go():
    campaign = make([120], task_size=200, params={"n": 3, "m": 4})
    assert advance_while_people_submit(campaign) > 4
    assert not campaign.topics_to_advance().exists()


def test_a_campaign_that_seems_finished_is_never_left_behind_its_answers():
    campaign = make_comparison({"alpha": 2, "beta": 1}, questions=400, margin=0.01)
    (submit, _), is_busy = submitter(campaign), watch_for_submitted_tasks(campaign)
    for _ in range(3):
        assert not is_busy()
        submit()
    assert is_busy()
    campaign.topics.update(state=Topic.State.DONE)
    assert not is_busy()


def test_an_api_read_stops_waiting_for_a_background_worker_that_cannot_catch_up(monkeypatch):
    campaign = make([12] * 6, selector="rucb", budget=1000)
    submit, submitted = submitter(campaign)
    submit()
    monkeypatch.setattr(waiting, "needs_workers", lambda: True)
    clock = SimpleNamespace(monotonic=time.monotonic, sleep=lambda seconds: submit())
    monkeypatch.setattr(waiting, "time", clock)
    beat(["judging"])
    api = Api(None, **{"prefbest.local": True})
    assert api.send("get", f"/campaigns/{campaign.pk}/status").status_code == 200
    assert len(submitted) == 4
    assert campaign.topics_to_advance().count() == 6  # the request has taken no step itself
