"""A comparison of systems asks for votes until it has its verdict, and wastes few."""

from collections import Counter

import pytest

from bandits.systems.questions import QuestionOrder
from evaluation import InputError
from judging.assessing.assessors import decide
from judging.assessing.assigning import start_task
from judging.assessing.files.withdrawing import withdraw_files
from judging.assessing.problems import dismiss_problem, report_problem
from judging.assessing.workloads import assign_topics
from judging.campaigns.changing_settings import change_settings
from judging.campaigns.comparisons.drafts import ComparisonDraft, QuestionDraft
from judging.campaigns.comparisons.storing import add_answers
from judging.models import Assessor, Campaign, Item, Outcome
from judging.notices.status import campaign_status
from judging.results.comparison import comparison_results
from judging.results.progress import Phase, phase
from judging.selection import system_steps
from judging.selection.advancing import advance_campaign
from judging.selection.comparison import Comparison
from tests.support.campaigns import add, invited, requests, set_budget, work_until_idle
from tests.support.comparisons import (
    add_systems,
    make_comparison,
    vote_task,
    votes_for,
)

TWO = {"new": 2, "old": 1}


def state(campaign):
    return phase(campaign), Comparison(campaign).verdict.winner


def test_a_lone_assessor_finds_the_best_system_and_then_a_better_one():
    campaign = make_comparison(questions=60)
    ann = invited(campaign, "ann")
    work_until_idle(ann, work=vote_task)
    before = comparison_results(campaign).details
    assert state(campaign) == (Phase.FINISHED, "alpha")
    assert len(before) == campaign.judgments.count() < 2 * 60
    assert not campaign.requests.unfilled().exists()

    added = add_systems(campaign, {"delta": 4}, questions=60)
    assert added.summary == "1 system (delta) and 60 answers"
    assert state(campaign) == (Phase.JUDGING, None)
    work_until_idle(ann, work=vote_task)
    assert state(campaign) == (Phase.FINISHED, "delta")
    assert comparison_results(campaign).details[: len(before)] == before


def test_everyone_has_a_task_at_once_and_those_who_never_come_hold_up_nobody():
    campaign = make_comparison(TWO, questions=80, task_size=5)
    people = invited(campaign, *"abcdef")
    advance_campaign(campaign)
    tasks = [start_task(assessor=person) for person in people[1:]]
    pairs = [pair for task in tasks for pair in task.slots.values_list("pair", flat=True)]
    assert len(set(pairs)) == 25
    work_until_idle(people[0], work=vote_task)
    assert state(campaign) == (Phase.FINISHED, "new")


def test_an_assessor_with_few_topics_gets_a_full_task():
    campaign = make_comparison(questions=200, task_size=6)
    ann, _ = invited(campaign, "ann", "bob")
    own = list(campaign.topics.all()[:3])
    assign_topics(assessor=ann, topics=own)
    advance_campaign(campaign)
    shown = [slot.pair.topic for slot in start_task(assessor=ann).slots.all()]
    assert len(shown) >= 3
    assert set(shown) <= set(own)


def test_it_says_when_only_more_questions_would_help_and_goes_on_with_them():
    campaign = make_comparison(TWO, questions=3)
    ann = invited(campaign, "ann")
    work_until_idle(ann, work=vote_task)
    facts = campaign_status(campaign).facts
    assert (facts["done"], facts["winner"]) == (True, None)
    assert "add questions" in " ".join(facts["notices"])

    add_systems(campaign, TWO, questions=40, start=4)
    work_until_idle(ann, work=vote_task)
    assert state(campaign) == (Phase.FINISHED, "new")


def test_it_names_a_system_whose_few_answers_keep_the_verdict_open():
    campaign = make_comparison(TWO | {"rare": lambda n: 0 if n < 3 else None}, questions=30)
    while lines := requests(campaign):
        add(campaign, votes_for(campaign, lines), label="ann")
    assert state(campaign) == (Phase.FINISHED, None)
    assert "part of the 30 questions: rare (2)." in campaign_status(campaign).facts["notices"][1]


def test_it_goes_on_after_an_exclusion_a_withdrawal_a_larger_budget_and_a_wider_goal():
    campaign = make_comparison(questions=60, budget=5)
    ann, bob = invited(campaign, "ann", "bob")
    work_until_idle(ann, work=vote_task)
    assert (phase(campaign), campaign.judgments.count()) == (Phase.OUT_OF_BUDGET, 5)
    set_budget(campaign, None)
    work_until_idle(ann, work=vote_task)
    assert state(campaign) == (Phase.FINISHED, "alpha")

    decide(assessor=ann, decision=Assessor.Decision.EXCLUDE)
    advance_campaign(campaign)
    assert state(campaign) == (Phase.JUDGING, None)
    lines = [f"q{n} alpha {other}" for n in range(1, 61) for other in ("beta", "gamma")]
    added = add(campaign, votes_for(campaign, lines))
    assert (added.counted, *state(campaign)) == (120, Phase.FINISHED, "alpha")

    change_settings(campaign=campaign, changes={"goal": "ranking"})
    advance_campaign(campaign)
    assert phase(campaign) == Phase.JUDGING
    change_settings(campaign=campaign, changes={"baseline": "alpha"})
    advance_campaign(campaign)
    assert (campaign.goal, phase(campaign)) == ("baseline", Phase.FINISHED)

    withdraw_files(campaign=campaign, batches=[added.batch])
    advance_campaign(campaign)
    assert state(campaign) == (Phase.JUDGING, None)
    assert all("alpha" in line for line in requests(campaign))
    assert vote_task(bob)


def test_identical_answers_are_ties_that_nobody_is_asked_for():
    # On odd questions the systems agree. On the others, each wins half of the time.
    campaign = make_comparison({"a": lambda n: 1 if n % 2 else n % 4, "b": 1}, questions=20)
    work_until_idle(invited(campaign, "ann"), work=vote_task)
    asked = campaign.judgments.values_list("pair__topic__columns__category", flat=True)
    assert set(asked) == {"even"}
    facts = campaign_status(campaign).facts
    assert facts["judgments"] == len(asked)
    assert [row["ties"] for row in facts["systems"]] == [facts["identical_ties"]] * 2
    assert facts["identical_ties"] > 0


def test_systems_that_never_differ_need_nobody():
    facts = campaign_status(make_comparison({"a": 1, "b": 1}, questions=5)).facts
    assert (facts["done"], facts["winner"], facts["systems"][0]["ties"]) == (True, None, 5)


def test_a_judgment_of_a_shared_text_is_one_vote_for_the_systems_that_it_names():
    campaign = make_comparison({"a": 2, "copy": 2, "c": 1})
    add(campaign, "q1 copy c copy\nq1 c a c\nq2 a c equal\n")
    assert [row[:4] for row in Comparison(campaign).rows] == [
        ("q1", "copy", "c", 1),
        ("q1", "c", "a", 1),
        ("q2", "a", "c", 0.5),
    ]


def test_a_lone_assessor_is_not_asked_twice_and_a_shared_text_biases_no_system():
    # "copy" has the answers of "a" where they beat "c", so skipping those would make it look weak.
    systems = {"a": 3, "copy": lambda n: 3 if n % 2 else 1, "c": 2}
    campaign = make_comparison(systems, questions=40, goal="ranking", task_size=5)
    ann = invited(campaign, "ann")
    add(campaign, votes_for(campaign, [f"q{n} a c" for n in range(1, 41)]), label="ann")
    while vote_task(ann):
        # At every moment, their votes are on the first questions of their random order.
        now = Comparison(campaign)
        rows = [row for row in now.rows if {row.left, row.right} == {"copy", "c"}]
        order = QuestionOrder(now.votes, now.answers, now.seed).of(1, 2)
        first = [now.votes.questions[question] for question in order[: len(rows)]]
        assert sorted(row.question for row in rows) == sorted(first)
    wins = [row for row in rows if (row.left == "copy") == row.score]
    assert (len(rows), len(wins)) == (40, 20)
    assert [row for row in rows if row.stands_in] == wins
    facts = campaign_status(campaign).facts
    kinds = [facts[kind] for kind in ("judgments", "identical_ties", "reused_votes")]
    votes = sum(row["wins"] + row["ties"] + row["losses"] for row in facts["systems"]) / 2
    assert (sum(kinds), kinds[-1]) == (votes, 20)


def test_a_reported_pair_is_passed_over_until_the_report_is_dismissed():
    campaign = make_comparison(TWO, questions=12, task_size=3)
    ann = invited(campaign, "ann")
    slot = start_task(assessor=ann).slots.first()
    report_problem(assessor=ann, token=slot.token, comment="Cut off")
    advance_campaign(campaign)
    assert not campaign.requests.filter(pair=slot.pair).exists()
    dismiss_problem(problem=ann.problems.get())
    advance_campaign(campaign)
    assert campaign.requests.unfilled().filter(pair=slot.pair).count() == 1


def test_a_step_that_is_overtaken_stops_nothing_and_asks_for_nothing_twice(monkeypatch):
    campaign = make_comparison(TWO)
    ann = invited(campaign, "ann")
    store = system_steps._store

    def overtaken(campaign, step):
        monkeypatch.setattr(system_steps, "_store", store)
        vote_task(ann, lambda slot: Outcome.EQUAL)
        store(campaign, step)

    monkeypatch.setattr(system_steps, "_store", overtaken)
    advance_campaign(campaign)
    assert campaign.judgments.count() == 10
    assert max(Counter(campaign.requests.values_list("pair")).values()) == 1
    assert phase(campaign) == Phase.JUDGING


def test_a_later_sheet_may_repeat_what_is_stored_and_fill_its_gaps():
    campaign = make_comparison({"a": 1, "b": lambda n: None if n == 2 else 2}, questions=2)
    assert add_systems(campaign, {"a": 1}, questions=2).summary == "nothing new"
    added = add_systems(campaign, {"a": 1, "b": 2, "Version 3": 1}, questions=3)
    assert (added.summary, added.identical) == ("1 system (Version_3), 1 question and 6 answers", 3)
    shared = Item.objects.filter(index=0).values_list("doc_ids", flat=True)
    assert list(shared) == [["a", "Version_3"]] * 3


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (QuestionDraft("q1", "", {"new": "Other"}), "new has a different answer to question q1"),
        (QuestionDraft("q1", "Why?", {"x": "A"}), "Question q1 is 'What is 1\\?' in study"),
        (QuestionDraft("q9", "", {"x": "A"}), "Question q9 is new, but has no text"),
        (QuestionDraft("q9", "Why?", {"x": "A"}), "No other system has answered any of the"),
        (QuestionDraft("#9", "Why?", {"new": "A"}), "A question's id cannot start with #"),
        (QuestionDraft("q 9", "Why?", {"new": "A"}), "A question's id must be one word"),
        (QuestionDraft("q1", "", {"x y": "A", "x_y": "B"}), "name x_y is given more than once"),
    ],
)
def test_a_bad_later_sheet_is_refused_whole(question, message):
    campaign = make_comparison(TWO, questions=2)
    draft = ComparisonDraft([QuestionDraft("q2", "", {"fine": "An answer"}), question])
    with pytest.raises(InputError, match=message):
        add_answers(campaign=campaign, draft=draft)
    assert (campaign.systems.count(), Item.all.count()) == (2, 4)


@pytest.mark.parametrize(
    ("systems", "settings", "message"),
    [
        ({"only": 1}, {}, "needs the answers of 2 to 100 systems"),
        (TWO, {"baseline": "older"}, "names older, but the systems are new, old"),
        (TWO, {"goal": "baseline"}, "Name the baseline"),
        (TWO, {"margin": float("nan")}, "margin must be above 0"),
        (TWO, {"criterion": " "}, "cannot be blank"),
        (TWO, {"top": 2}, "is not a setting of a comparison"),
    ],
)
def test_a_bad_comparison_is_not_stored(systems, settings, message):
    with pytest.raises(InputError, match=message):
        make_comparison(systems, **settings)
    assert not Campaign.objects.exists()
