"""Every selector that can run a campaign, under its budget and its per-pair limit."""

import json
from collections import Counter
from itertools import combinations

import pytest
from django.db import connection
from django.db.models import F

from bandits.registry import LIVE_SELECTORS, SELECTORS
from bandits.selectors.rucb import Rucb
from evaluation import InputError
from judging.assessing.answers import Receipt
from judging.assessing.assessors import decide
from judging.assessing.assigning import start_task
from judging.campaigns.changing_settings import change_settings
from judging.campaigns.drafts import read_draft
from judging.campaigns.preview import preview
from judging.campaigns.settings import complete_settings
from judging.counting.budget import counted
from judging.counting.schedules import BudgetShares
from judging.counting.shares import apportion, expected_shares
from judging.models import Assessor, Campaign, Judgment, Slot, Topic
from judging.results.progress import Phase, phase, progress
from judging.selection import advancing, steps
from judging.selection.advancing import advance_campaign
from judging.selection.after_exclusion import Scope, reopen_topics
from tests.support.campaigns import (
    add,
    answer,
    do_task,
    expire,
    export,
    extend,
    invited,
    judge_by_files,
    make,
    most_on_a_pair,
    requests,
    set_budget,
    sources,
    spent_by_topic,
    targets,
    true_best,
    work_until_idle,
)
from tests.support.collection import collection, options, truthful_answers

every_selector = pytest.mark.parametrize("selector", LIVE_SELECTORS)


@pytest.mark.split
@every_selector
def test_files_take_it_to_its_end(selector, command, tmp_path, write):
    sizes = [1, 2, 5]
    settings = f"--selector {selector} --budget 40 --max-per-pair 3 --seed 1".split()
    command("create", "study", *options(tmp_path, collection(sizes)), *settings)
    while lines := command("requests", "study").splitlines():
        assert all(len(set(line.split())) == 3 for line in lines)
        command("add", "study", write(truthful_answers(lines)), "--again")
    status = json.loads(command("status", "study", "--format", "json"))
    assert (status["done"], status["topics_done"], status["judgments_left"]) == (True, 3, 0)
    assert status["judgments"] == Judgment.objects.count() <= 40
    assert most_on_a_pair() <= 3
    assert export(Campaign.objects.get(), "best") == true_best(sizes)


@pytest.mark.split
@every_selector
def test_assessors_finish_through_expiry_a_late_answer_an_exclusion_and_a_raised_budget(selector):
    campaign = make([7, 9], selector=selector, budget=24, task_size=4, tests_per_task=1)
    slow, careless, *careful = invited(campaign, "slow", "careless", "ann", "bob")
    advance_campaign(campaign)
    held = start_task(assessor=slow)
    do_task(careless, truthful=False)
    expire(held)
    work_until_idle(*careful)
    assert answer(slow, targets(held)[0]) == Receipt.LATE
    for person in (slow, careless):
        decide(assessor=person, decision=Assessor.Decision.EXCLUDE)
    reopen_topics(campaign=campaign, scope=Scope.ALL)
    advance_campaign(campaign)
    work_until_idle(*careful)
    assert phase(campaign).is_over
    before = set(campaign.judgments.filter(counted=True))
    assert 0 < len(before) <= 24

    campaign.task_size = 16  # which spends the rest in fewer tasks
    campaign.save(update_fields=["task_size"])
    set_budget(campaign, 200)
    work_until_idle(*careful)
    assert phase(campaign) == Phase.FINISHED
    assert before <= set(campaign.judgments.filter(counted=True))
    assert not campaign.judgments.filter(assessor__in=careful, counted=False).exists()
    assert not Slot.objects.filter(pair__first=F("pair__second")).exists()
    assert export(campaign, "best") == true_best([7, 9])


@pytest.mark.split
@every_selector
def test_one_person_can_finish_it(selector):
    campaign = make([4, 3], selector=selector, budget=100, tests=0)
    ann = invited(campaign, "ann")
    advance_campaign(campaign)
    work_until_idle(ann)
    assert phase(campaign) == Phase.FINISHED
    assert counted(campaign) == Judgment.objects.count() <= 6 + 3
    assert export(campaign, "best") == true_best([4, 3])


def test_topics_share_the_budget_by_size_and_pass_on_what_they_cannot_use():
    settings = {"selector": "random", "budget": 62, "max_per_pair": 2}
    draft = read_draft(Campaign(), sources(collection([2, 11, 21])))
    expected = [topic.judgments for topic in preview(Campaign(**settings), draft).topics]
    campaign = make([2, 11, 21], **settings)
    assert progress(campaign).totals()["judgments_left"] == 62
    judge_by_files(campaign)
    assert spent_by_topic(campaign) == expected == [2, 20, 40]
    set_budget(campaign, 92)
    judge_by_files(campaign)
    assert spent_by_topic(campaign) == [2, 30, 60]
    assert [topic.stopped for topic in campaign.topics.all()] == ["cap", "budget", "budget"]


def test_shares_add_up_and_favour_whoever_has_had_least():
    assert apportion(10, {1: 1, 2: 1, 3: 2}, {1: 9, 2: 1, 3: 1}) == {1: 0, 2: 3, 3: 7}
    assert expected_shares(1000, [1, 2, 3], max_per_pair=10) == [0, 10, 30]


def test_a_selector_hears_answers_before_most_of_its_share_goes_out():
    campaign = make([30], selector="rucb", budget=400)
    assert len(requests(campaign)) == 20
    invited(campaign, "ann", "bob", "cy")
    advance_campaign(campaign)
    assert len(requests(campaign)) == 60


def test_topics_that_the_budget_does_not_reach_report_nothing():
    campaign = make([3, 3, 3], selector="random", budget=2)
    judge_by_files(campaign)
    assert (phase(campaign), spent_by_topic(campaign)) == (Phase.OUT_OF_BUDGET, [1, 1, 0])
    assert {line.split()[0] for line in export(campaign, "best")} == {"t0", "t1"}


def test_an_excluded_persons_answers_are_forgotten():
    campaign = make([3], selector="rucb", budget=100)
    ann, _ = invited(campaign, "ann", "bob")
    do_task(ann, truthful=False)
    assert campaign.topics.get().best == [2]
    decide(assessor=ann, decision=Assessor.Decision.EXCLUDE)
    advance_campaign(campaign)
    assert campaign.topics.get().best == [0, 1, 2]


@pytest.mark.parametrize("selector", ["rucb", "adaptive"])
def test_a_budget_that_is_lowered_under_the_pairs_out_still_gives_a_result(selector):
    campaign = make([4], selector=selector, budget=100)
    set_budget(campaign, 1)
    [line] = requests(campaign)
    add(campaign, truthful_answers([line]))
    assert (phase(campaign), counted(campaign)) == (Phase.OUT_OF_BUDGET, 1)
    assert export(campaign, "best") == [f"t0 Q0 {min(line.split()[1:])} 1"]


@pytest.mark.parametrize(
    ("budget", "cap", "length"), [(None, 10, 10), (None, 3, 3), (55, 10, 5), (500, 7, 7)]
)
def test_select_fits_its_matches_to_the_budget_and_the_per_pair_limit(budget, cap, length):
    campaign = make([4, 8], selector="select", budget=budget, max_per_pair=cap)
    assert set(Counter(requests(campaign)).values()) == {length}
    judge_by_files(campaign)
    assert (phase(campaign), counted(campaign)) == (Phase.FINISHED, 10 * length)


def test_an_extension_spends_only_the_budget_that_it_is_given():
    campaign = make([4], selector="rucb", budget=12)
    judge_by_files(campaign)
    with pytest.raises(InputError, match="a budget of at least 14"):
        extend(campaign, {"t0": ["a", "z"]})
    assert extend(campaign, {"t0": ["a", "z"]}, budget=18).judgments == 6
    judge_by_files(campaign)
    assert (counted(campaign), export(campaign, "best")) == (18, ["t0 Q0 a 1"])


def test_pairs_are_chosen_outside_the_lock(monkeypatch):
    depths, ask = [], Rucb.ask
    monkeypatch.setattr(
        Rucb, "ask", lambda *given: depths.append(len(connection.atomic_blocks)) or ask(*given)
    )
    make([4], selector="rucb", budget=12)
    assert depths == [len(connection.atomic_blocks)]


def test_a_step_that_another_process_has_stored_meanwhile_is_dropped(monkeypatch):
    campaign = make([30], selector="rucb", budget=400)
    invited(campaign, "ann", "bob")

    def overtaken(campaign):
        ours = steps.next_steps(campaign)
        monkeypatch.undo()
        advance_campaign(campaign)
        return ours

    monkeypatch.setitem(advancing._NEXT_STEPS, BudgetShares, overtaken)
    advance_campaign(campaign)
    assert (campaign.requests.count(), campaign.topics.get().state) == (40, Topic.State.RUNNING)


def refusal_of(**settings):
    with pytest.raises(InputError) as refusal:
        complete_settings(Campaign(name="study", **settings))
    return str(refusal.value)


@pytest.mark.parametrize("selector", [*sorted(SELECTORS.keys() - LIVE_SELECTORS.keys()), "mdb"])
def test_the_other_selectors_are_refused_with_the_reason(selector):
    message = refusal_of(selector=selector, budget=100)
    assert message.startswith(f"{selector} runs only in simulations. It ")
    assert "can use: clarke, select" in message


def test_a_selector_that_might_never_stop_needs_a_budget():
    assert "rucb might never stop by itself, so it needs a budget" in refusal_of(selector="rucb")
    campaign = make([3], selector="rucb", budget=5)
    with pytest.raises(InputError, match="needs a budget"):
        change_settings(campaign=campaign, changes={"budget": None})


def test_the_budget_command_lets_a_finished_campaign_go_on(command):
    campaign = make([5], selector="random", budget=3)
    judge_by_files(campaign)
    assert command("budget", "study", 5) == "study has a budget of 5 judgments, with 3 counted.\n"
    assert command("requests", "study")
    for total, message in (("none", "needs a budget"), (2, "below the 3"), ("x", "whole number")):
        with pytest.raises(InputError, match=message):
            command("budget", "study", total)


def test_the_preview_warns_of_a_poor_selector_and_a_hopeless_budget():
    draft = read_draft(Campaign(), sources(collection([10, 10])))
    warnings = preview(Campaign(selector="random", budget=17), draft).warnings
    assert "would need 18 judgments" in warnings[0]
    assert "random is a poor choice for human judges" in warnings[1]


def test_small_tournaments_step_together_and_ask_for_the_same_pairs_as_one_by_one(monkeypatch):
    together = make([4, 12, 7, 5])
    monkeypatch.setattr(steps, "_DUELS_PER_ITEM", 10**6)
    apart = make([4, 12, 7, 5], name="apart")
    assert requests(together) == requests(apart)
    for campaign in (together, apart):
        campaign.refresh_from_db()
    assert apart.revision - together.revision == 3


def test_a_short_budget_finishes_one_tournament_before_it_goes_on_with_another():
    docs = [[f"t{topic}d{number:03}" for number in range(20)] for topic in (0, 1)]
    lines = "".join(f"{a[:2]} {a} {b} {a} ann\n" for own in docs for a, b in combinations(own, 2))
    whole, short = (make([20, 20], params={"finals": 1}, name=name) for name in ("whole", "short"))
    first_round = len(requests(whole)) // 2
    add(whole, lines)
    expected = [spent_by_topic(whole)[0], first_round]
    set_budget(short, sum(expected))
    add(short, lines)
    assert spent_by_topic(short) == expected
