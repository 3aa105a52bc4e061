"""Ties, comments, broken pairs and corrected texts, on the pages of both kinds of assessor.

These tests use no JavaScript.
"""

import csv
import io

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from judging.assessing.answers import LONGEST_COMMENT, record_answer
from judging.assessing.assigning import start_task
from judging.campaigns.edits.reading import EditDraft
from judging.campaigns.edits.storing import edit_campaign
from judging.models import Campaign, Item, Judgment, Outcome, Problem, Slot, Task
from judging.reports.release import release_files
from tests.judging.web.test_truthful_pages import person_of_kind, stored
from tests.support.campaigns import checks, expire, export, invited, make
from tests.support.form_page import Page

SCRIPT = {"Accept": "application/json"}


@pytest.fixture(params=["invited", "crowd worker"])
def person(request):
    return person_of_kind(request.param)


def report(person, page, **fields):
    form = {name: value for name, value in Page(page).form.items() if name != "choice"}
    return Client().post(person.link, form | {"broken": "broken", **fields}, follow=True).text


def correct_passages(**choices):
    texts = {item.doc_ids[0]: f"Corrected: {item.text}" for item in Item.objects.all()}
    edit_campaign(campaign=Campaign.objects.get(), draft=EditDraft(texts=texts), **choices)


def test_ties_are_offered_and_stored_only_if_the_campaign_allows_them(person):
    page = person.start()
    assert 'value="equal"' not in page
    assert "allows no ties" in person.send(page, choice="equal")
    reply = Client(headers=SCRIPT).post(person.link, Page(page).form | {"choice": "bad"})
    assert reply.json() == {"receipt": "refused", "notice": "no-ties"}
    assert stored() == [None, None]

    Campaign.objects.update(ties=True)
    person.send(person.send(person.open(), choice="equal"), choice="bad")
    outcomes = Judgment.objects.order_by("slot__position").values_list("outcome", flat=True)
    assert list(outcomes) == [Outcome.EQUAL, Outcome.BOTH_BAD]
    assert 'id="bad" class="chosen" name="choice" value="bad"' in person.open("?pair=2")


def test_a_comment_is_stored_with_its_answer_and_no_stale_tab_changes_it(person):
    def comment():
        return Slot.objects.first().comment

    stale = person.start()
    person.send(stale, comment=" Both </textarea>\r\ncut off ")
    assert comment() == "Both </textarea>\ncut off"
    assert "already answered" not in person.send(stale, comment="")
    assert "already answered pair 1" in person.send(stale, comment="another")
    page = person.open("?pair=1")
    assert ">Both &lt;/textarea&gt;\ncut off</textarea>" in page

    refused = person.send(page, choice="right", comment="z" * (LONGEST_COMMENT + 1))
    assert ("up to 1,000 characters" in refused, "z" * LONGEST_COMMENT in refused) == (True, True)
    assert (stored()[0], comment()) == ("left", "Both </textarea>\ncut off")
    person.send(page, comment="")
    assert comment() == ""


def test_a_comment_that_comes_too_late_is_not_called_kept():
    person = person_of_kind("invited")
    person.send(person.start())
    page = person.open("?pair=1")
    expire(Task.objects.get())
    assert "came too late" in person.send(page, comment="An afterthought")


def test_a_broken_pair_is_replaced_once_and_its_old_page_answers_nothing(person):
    old = person.start()
    for _ in range(2):
        new = report(person, old, reason="B is garbled", comment="A is fine")
        assert "The pair has left your task" in new
    assert Problem.objects.get().comment == "B is garbled\nA is fine"
    assert "Pair 1 of 2" in new
    assert Page(new).texts != Page(old).texts
    assert "was not saved" in person.send(old)
    assert stored() == [None, None]


def test_a_page_shows_a_corrected_text_and_an_answer_that_was_on_its_way_is_kept(person):
    old = person.start()
    correct_passages()
    correct_passages()
    assert Page(person.open()).texts["left"] == f"Corrected: Corrected: {Page(old).texts['left']}"
    assert "corrected or replaced after this page had shown it" in report(person, old)
    assert "Pair 2 of 2" in person.send(old)
    assert (stored(), Problem.objects.exists()) == (["left", None], False)


def test_an_answer_on_its_way_is_not_stored_if_the_earlier_answers_are_discarded(person):
    old = person.start()
    correct_passages(discard_answers=True)
    assert "corrected or replaced after this page had shown it" in person.send(old)
    assert (stored(), Judgment.objects.exists()) == ([None, None], False)


@pytest.mark.parametrize("discard", [False, True])
def test_a_late_answer_to_a_corrected_text_counts_like_the_earlier_answers(discard):
    person = person_of_kind("invited")
    old = person.start()
    expire(Task.objects.get())
    correct_passages(discard_answers=discard)
    assert "Your answer to pair 1 was kept" in person.send(old)
    assert Judgment.objects.get().counted is not discard


def test_the_operator_reads_and_exports_comments(operator, person, command):
    person.send(person.start(), choice="right", comment="=A is <b>cut</b>,\r\nsadly")
    slot = Slot.objects.exclude(comment="").get()
    sides = [item.doc_ids[0] for item in (slot.pair.first, slot.pair.second)]
    [row] = csv.DictReader(io.StringIO(command("export", "study", "comments")))
    assert [row["doc_a"], row["doc_b"]] == (sides if slot.first_on_left else sides[::-1])
    assert (row["answer"], row["comment"]) == ("B", "'=A is <b>cut</b>,\nsadly")
    assert "=A is &lt;b&gt;cut" in operator.get(slot.pair.topic.get_absolute_url()).text
    assert "sadly" not in str(release_files(Campaign.objects.get()))


def test_a_comment_on_a_test_pair_is_exported_with_its_texts():
    campaign = make([2], tests=1, tests_per_task=1)
    ann = invited(campaign, "ann")
    [slot] = checks(start_task(assessor=ann))
    record_answer(assessor=ann, token=slot.token, choice="left", comment="Too easy")
    [row] = csv.DictReader(export(campaign, "comments"))
    assert (row["topic"], row["test_pair"], row["assessor"]) == ("question k0", "1", "ann")
    assert row["doc_a" if slot.first_on_left else "doc_b"] == slot.test_pair.better


def test_pairs_are_numbered_without_gaps_and_can_be_stepped_through(person):
    person.start()
    Slot.objects.filter(position=2).update(position=7)
    second = person.send(person.open())
    assert "Pair 2 of 2" in second
    assert 'id="keep" class="button" href="?pair=2"' in person.open("?pair=1")


def test_an_open_task_follows_the_settings_for_markdown_and_language(person):
    Item.objects.update(text="**bold**")
    assert Page(person.start()).texts["left"] == "**bold**"
    Campaign.objects.update(markdown=True, language="de")
    assert 'lang="de" dir="ltr" tabindex="0"><p><strong>bold</strong>' in person.open()


@pytest.mark.parametrize("kind", Campaign.Kind.values)
def test_ties_comments_and_markdown_add_no_query(kind):
    person = person_of_kind("invited")
    Campaign.objects.update(ties=True, markdown=True)
    form = Page(person.start()).form | {"choice": "equal", "comment": "Alike"}
    Campaign.objects.update(kind=kind)
    with CaptureQueriesContext(connection) as queries:
        assert "Pair 2 of 2" in Client().post(person.link, form, follow=True).text
    verbs = [query["sql"].split()[0] for query in queries]
    assert (verbs.count("SELECT"), verbs.count("UPDATE"), verbs.count("INSERT")) == (4, 2, 1)
