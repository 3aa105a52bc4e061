"""The requests that every assessor makes all the time stay cheap."""

from unittest import mock

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from judging.assessing.assigning import start_task
from judging.assessing.ending import end_task
from judging.models import Assessor, Request
from tests.support.campaigns import answer, do_task, invited, make, targets

pytestmark = pytest.mark.django_db


def queries(send, *arguments):
    with CaptureQueriesContext(connection) as captured:
        assert send(*arguments).status_code in (200, 302)
    return sum("SAVEPOINT" not in query["sql"] for query in captured)


def test_answering_submitting_and_waiting_take_few_queries(client):
    ann, bob = invited(make([4], task_size=12), "ann", "bob")
    link, others = ann.get_absolute_url(), invited(make([4], name="other"), "cy")
    client.post(link, follow=True)
    task = ann.open_task()
    given = {"pair": targets(task)[0].token, "choice": "left"}
    assert client.post(others.get_absolute_url(), given).status_code == 400
    assert queries(client.post, link, given) <= 4
    assert queries(client.get, link) <= 2
    client.post(bob.get_absolute_url())
    cy = invited(ann.campaign, "cy")
    assert "Waiting for other people" in client.get(cy.get_absolute_url()).text
    assert queries(client.get, cy.get_absolute_url()) <= 7
    for slot in task.slots.all():
        answer(ann, slot)
    assert queries(client.post, link, {"task": task.pk, "action": "next"}) <= 26


def test_submitting_reads_no_other_persons_waiting_answers_while_budget_is_left():
    campaign = make([12] * 3, budget=1000)
    ann, *others = invited(campaign, "ann", "bob", "cy", "di")
    task = start_task(assessor=ann)
    for other in others:
        do_task(other, misses=1)
    assert campaign.requests.filter(provisional=True).count() == 30
    with mock.patch.object(Request, "from_db", wraps=Request.from_db) as loading:
        end_task(assessor=ann, task_id=task.pk)
    assert loading.call_count == len(targets(task))


def test_a_first_answer_is_taken_only_at_its_own_invited_assessors_link(client):
    ann, bob = invited(make([4], task_size=12), "ann", "bob")
    link = ann.get_absolute_url()
    client.post(link, follow=True)
    given = {"pair": targets(ann.open_task())[0].token, "choice": "left"}
    assert client.post(bob.get_absolute_url(), given).status_code == 400
    for change in ({"kind": Assessor.Kind.CROWD}, {"kind": Assessor.Kind.INVITED, "token": None}):
        Assessor.objects.filter(pk=ann.pk).update(**change)
        assert client.post(link, given).status_code == 404
    assert not ann.judgments.exists()
