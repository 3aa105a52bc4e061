"""Whatever people and servers do, in whatever order, the rules hold.

Each case plays one random history, which its seed decides. A failing case prints its steps. To look
for faults, set PREFBEST_HISTORIES to more cases than the usual number.
"""

import os
import random
from collections import Counter
from contextlib import contextmanager
from itertools import combinations

import pytest
from django.apps import apps
from django.db import connection, transaction

from bandits.registry import LIVE_SELECTORS
from evaluation import InputError
from judging import tasks
from judging.assessing.answers import Receipt, record_answer
from judging.assessing.assessors import decide, revoke
from judging.assessing.assigning import start_task
from judging.assessing.ending import end_task
from judging.assessing.files.withdrawing import withdraw_files
from judging.assessing.problems import Reported, dismiss_problem, retire_test_pair
from judging.campaigns.changing_settings import change_settings
from judging.campaigns.deleting import delete_campaign
from judging.campaigns.edits.reading import EditDraft
from judging.campaigns.edits.storing import edit_campaign
from judging.counting.schedules import schedule_of
from judging.models import Assessor, Campaign, Outcome, Problem, Slot, Task
from judging.notices.operator import operator_notices
from judging.reports import cache
from judging.results.progress import Phase, phase
from judging.selection.after_exclusion import Scope, reopen_topics
from judging.selection.reopening import reopen_finals, wanting_second_opinion
from tests.support import campaigns, invariants
from tests.support.collection import truthful_answers
from tests.support.problems import report

STEPS = 50
SHORT_ROUNDS = {"clarke": {"n": 3, "m": 3}, "select": {"m": 3}, "top": {"m": 2}}
#: The cases take these in turn, and alternate between the two databases.
SELECTORS = [*["clarke"] * 9, "adaptive", "select", "top", *sorted(LIVE_SELECTORS)]
HISTORIES = int(os.environ.get("PREFBEST_HISTORIES", len(SELECTORS)))
#: How often each step is taken, relative to the others.
WEIGHTS = {}


def step(weight):
    def register(method):
        WEIGHTS[method.__name__] = weight
        return method

    return register


class History:
    """One campaign's life. Rounds advance only in some steps, as if messages were lost between."""

    def __init__(self, selector, rng):
        self.rng, pick = rng, rng.choice
        kind = LIVE_SELECTORS[selector]
        max_per_pair = pick([10, 2, 1])
        settings = {
            "sizes": rng.choices([6, 3, 7, 4, 2, 1], k=rng.randint(1, 3)),
            "tests": pick([4, 0]),
            "budget": pick([6, None, None, 11, 3, 20]) or (30 if kind.needs_budget else None),
            # These would wait for more people than the four who finish the campaign.
            "max_per_pair": max_per_pair if kind.repeats_at_cap else min(max_per_pair, 4),
            "exclusion_rule": pick(Campaign.ExclusionRule.values),
            "ties": pick([False, True]),
        }
        print(selector, settings)
        campaign = campaigns.make(
            selector=selector,
            params=SHORT_ROUNDS.get(selector, {}),
            task_size=4,
            tests_per_task=2,
            tests_to_exclude=4,
            **settings,
        )
        campaigns.invited(campaign, *(f"p{number}" for number in range(rng.randint(1, 4))))
        if pick([False, True]):
            campaigns.crowd_worker(campaign, "worker")
        self.ties = campaign.ties
        #: What should be stored: each slot's outcome, how many added lines, and which judgments.
        self.acknowledged, self.added, self.judgment_ids = {}, 0, set()
        #: Each topic's texts by passage id, and the topics that are dropped.
        self.pools, self.dropped = invariants.Tables().pools(), set()
        self.texts_made = 0

    @property
    def campaign(self):
        return Campaign.objects.get()

    def someone(self):
        return self.rng.choice(Assessor.objects.order_by("pk"))

    def one_of(self, rows):
        """Return one of the rows, or None if there are none."""
        return self.rng.choice(list(rows.order_by("pk")) or [None])

    def submit(self, person, slot, first_won):
        outcome = Outcome.of(first_won=first_won)
        if self.ties and self.rng.random() < (0.35 if slot.pair_id else 0.05):
            outcome = self.rng.choice([Outcome.EQUAL, Outcome.BOTH_BAD])
        choice = outcome.choice(slot.first_on_left)
        if record_answer(assessor=person, token=slot.token, choice=choice) != Receipt.FINAL:
            self.acknowledged[slot.pk] = outcome

    # What assessors do

    @step(2)
    def arrive(self):
        start_task(assessor=self.someone())

    @step(5)
    def answer(self):
        person, careful = self.someone(), self.rng.random() < 0.6
        if task := start_task(assessor=person):
            for slot in task.slots.filter(outcome=None)[: self.rng.choice([6, 3, 1])]:
                self.submit(person, slot, careful)
            if self.rng.random() < 0.5:
                end_task(assessor=person, task_id=task.pk)

    @step(7)
    def work(self):
        person, misses = self.someone(), self.rng.random() < 0.2
        if task := start_task(assessor=person):
            for slot in task.slots.all():
                self.submit(person, slot, not (misses and slot.test_pair_id))
            end_task(assessor=person, task_id=task.pk)
        tasks.advance_campaign(person.campaign_id)

    @step(4)
    def answer_from_an_old_tab(self):
        slots = self.rng.choice([Slot.objects.all(), Slot.objects.filter(outcome=None)])
        if slot := self.one_of(slots):
            for _ in range(self.rng.randint(1, 2)):
                self.submit(slot.task.assessor, slot, self.rng.random() < 0.5)

    @step(3)
    def report_broken_pairs(self):
        person = self.someone()
        start_task(assessor=person)
        slots = Slot.objects.filter(task__assessor=person)
        for _ in range(self.rng.randint(1, 3)):
            in_reach = slots.filter(task__ended_at=None) if self.rng.random() < 0.8 else slots
            if not (slot := self.one_of(in_reach)):
                return
            own = set(person.judgments.filter(slot=slot).values_list("pk", flat=True))
            if report(person, slot) == Reported.REPLACED:  # the report replaces the answer
                self.acknowledged.pop(slot.pk, None)
                self.judgment_ids -= own
            assert person.problems.filter(token=slot.token).count() == 1

    @step(3)
    def abandon_or_run_out_of_time(self):
        if task := self.one_of(Task.objects.filter(ended_at=None)):
            if self.rng.random() < 0.5:
                campaigns.expire(task)
            else:
                end_task(assessor=task.assessor, task_id=task.pk)

    # What the operator does about people and files

    @step(1)
    def exclude(self):
        decide(assessor=self.someone(), decision=Assessor.Decision.EXCLUDE)

    @step(2)
    def reinstate(self):
        if person := self.one_of(Assessor.objects.exclude(status="good", decision="")):
            decide(assessor=person, decision=self.rng.choice(["reinstate", "", "ignore"]))

    @step(1)
    def exclude_replace_and_reinstate(self):
        person = self.someone()
        decide(assessor=person, decision=Assessor.Decision.EXCLUDE)
        self.work()
        decide(assessor=person, decision="reinstate")

    @step(1)
    def revoke_or_invite_again(self):
        person = self.one_of(Assessor.objects.filter(token=None, kind="invited")) or self.someone()
        if person.token:
            revoke(assessor=person)
        elif person.kind != Assessor.Kind.CROWD:
            campaigns.invited(person.campaign, person.label)

    @step(1)
    def deal_with_a_report(self):
        if problem := self.one_of(Problem.objects.open()):
            if problem.test_pair_id:
                retire_test_pair(problem=problem)
            else:
                dismiss_problem(problem=problem)

    @step(3)
    def add_a_file(self):
        lines = campaigns.requests(self.campaign)[: self.rng.randint(1, 8)]
        self.add(lines * self.rng.randint(1, 2))

    @step(1)
    def add_every_pair_whether_wanted_or_not(self):
        topic = self.one_of(self.campaign.topics)
        docs = [item.doc_ids[0] for item in topic.items.all()]
        self.add([f"{topic.query_id} {one} {other}" for one, other in combinations(docs, 2)])

    def add(self, lines):
        if lines:
            tie = self.ties and self.rng.random() < 0.3
            answers = "".join(f"{x} equal\n" for x in lines) if tie else truthful_answers(lines)
            campaigns.add(self.campaign, answers)
        self.added += len(lines)

    @step(1)
    def withdraw_a_file(self):
        if batch := self.one_of(self.campaign.batches.filter(withdrawn_at=None)):
            self.judgment_ids -= set(batch.judgments.values_list("pk", flat=True))
            self.added -= withdraw_files(campaign=self.campaign, batches=[batch]).judgments

    @step(2)
    def reopen(self):
        reopen_topics(campaign=self.campaign, scope=Scope.ALL)

    @step(1)
    def ask_for_a_second_opinion(self):
        if request := self.one_of(wanting_second_opinion(self.campaign)):
            reopen_finals(campaign=self.campaign, topics=[request.topic])

    # Edits

    def a_topic(self):
        return self.rng.choice(sorted(self.pools.keys() - self.dropped))

    def a_text(self, query_id=None):
        """Return a new text or, at times, a copy of one in this topic's pool."""
        if query_id and self.rng.random() < 0.25:
            return self.rng.choice(sorted(self.pools[query_id].values()))
        self.texts_made += 1
        return f"text {self.texts_made}"

    def new_passages(self, count, query_id=None):
        prefix = f"{self.rng.choice('az')}{self.a_text().split()[1]}"
        return {f"{prefix}-{number}": self.a_text(query_id) for number in range(count)}

    def edit(self, **changes):
        draft, discard = EditDraft(**changes), self.rng.random() < 0.5
        if (total := self.campaign.budget) and not draft.budget and self.rng.random() < 0.3:
            draft.budget = total + 6
        print("   ", changes, draft.budget, "discarding" * discard)
        edit_campaign(campaign=self.campaign, draft=draft, discard_answers=discard)

    @step(1)
    def add_a_topic(self):
        if len(self.pools) < 4:
            query_id, texts = f"t{len(self.pools)}", self.new_passages(self.rng.randint(1, 4))
            pool = {query_id: list(texts)}
            self.edit(questions={query_id: self.a_text()}, texts=texts, add_passages=pool)
            self.pools[query_id] = texts

    @step(2)
    def add_passages(self):
        query_id = self.a_topic()
        texts = self.new_passages(self.rng.randint(1, 2), query_id)
        self.edit(texts=texts, add_passages={query_id: list(texts)})
        self.pools[query_id] |= texts

    @step(2)
    def drop_a_passage(self):
        query_id = self.a_topic()
        if len(pool := self.pools[query_id]) > 1:
            doc_id = self.rng.choice([min(pool), self.rng.choice(sorted(pool))])
            self.edit(drop_passages={query_id: [doc_id]})
            del pool[doc_id]

    @step(2)
    def correct_a_passage(self):
        query_id = self.a_topic()
        texts = {self.rng.choice(sorted(self.pools[query_id])): self.a_text(query_id)}
        self.edit(texts=texts)
        self.pools[query_id] |= texts

    @step(1)
    def correct_a_question(self):
        self.edit(questions={self.a_topic(): self.a_text()})

    @step(2)
    def drop_or_restore_a_topic(self):
        if self.dropped:
            query_id = self.dropped.pop()
            try:
                self.edit(restore_topics=[query_id])
            except InputError as refusal:  # it names the budget that is enough
                least = int(str(refusal).partition("at least ")[2].rstrip("."))
                self.edit(restore_topics=[query_id], budget=least)
        elif len(self.pools) > 1:
            self.dropped.add(query_id := self.a_topic())
            self.edit(drop_topics=[query_id])

    # What the server does

    @step(2)
    def restart(self):
        """No object outlives a step, so all that a restart adds is the periodic check."""
        tasks.run_periodic_check()
        assert not self.campaign.topics.filter(due_at__isnull=False).exists()

    # Checks

    def the_rules_hold(self):
        tables = invariants.Tables()
        self.no_answer_is_lost(tables)
        assert tables.pools() == self.pools
        assert {t.query_id for t in tables.topics.values() if t.dropped} == self.dropped
        invariants.check(tables, self.campaign)

    def no_answer_is_lost(self, tables):
        stored = {(j.assessor_id, j.pair_id): j for j in tables.judgments.values()}
        for slot_id, outcome in self.acknowledged.items():
            slot = tables.slots[slot_id]
            assert slot.outcome == outcome
            if slot.pair_id:
                judgment = stored[slot.task__assessor, slot.pair_id]
                assert judgment.slot_id != slot_id or judgment.outcome == outcome
        assert sum(j.batch_id is not None for j in tables.judgments.values()) == self.added
        earlier, self.judgment_ids = self.judgment_ids, set(tables.judgments)
        assert earlier <= self.judgment_ids

    def fresh_honest_assessors_finish(self):
        for task in Task.objects.filter(ended_at=None):
            campaigns.expire(task)
        fresh = campaigns.invited(self.campaign, "fresh 1", "fresh 2", "fresh 3", "fresh 4")
        tasks.run_periodic_check()
        campaigns.work_until_idle(*fresh, work=campaigns.do_task_at_once)
        campaign = self.campaign
        if "Deal with the reports" in " ".join(operator_notices(campaign)):
            self.the_rules_hold()
            for problem in Problem.objects.open():
                dismiss_problem(problem=problem)
            tasks.run_periodic_check()
            campaigns.work_until_idle(*fresh, work=campaigns.do_task_at_once)
        if not phase(campaign).is_over:
            assert "hold the rest of the budget" in " ".join(operator_notices(campaign))
        self.the_rules_hold()
        if schedule_of(campaign).spends_budget:
            # It asks for all of any budget, so waiting answers always hold the last of it.
            for person in campaign.assessors.filter(status="flagged"):
                decide(assessor=person, decision=Assessor.Decision.EXCLUDE)
        total = campaign.budget + 8 if schedule_of(campaign).spends_budget else 1000
        change_settings(campaign=campaign, changes={"budget": total})
        tasks.run_periodic_check()
        campaigns.work_until_idle(*fresh, work=campaigns.do_task_at_once)
        assert phase(self.campaign) == Phase.FINISHED
        self.the_rules_hold()
        invariants.selectors_have_heard_what_was_answered(campaign)

    def deleting_leaves_nothing(self):
        """Delete the campaign as it stands, and then undo that, so that its history can go on."""
        with transaction.atomic():
            delete_campaign(campaign=self.campaign)
            of_the_site = ("Heartbeat", "QueuedTask")
            models = apps.get_app_config("judging").get_models()
            left = [model.__name__ for model in models if model._base_manager.exists()]
            assert set(left) <= set(of_the_site)
            transaction.set_rollback(True)


@contextmanager
def counting_writes():
    verbs = Counter()

    def count(execute, sql, *arguments):
        verbs[sql.split(maxsplit=1)[0]] += 1
        return execute(sql, *arguments)

    with connection.execute_wrapper(count):
        yield lambda: verbs["INSERT"] + verbs["UPDATE"] + verbs["DELETE"]


@pytest.mark.split
@pytest.mark.parametrize("seed", range(HISTORIES))
def test_the_rules_hold_and_the_campaign_finishes(seed, monkeypatch):
    monkeypatch.setattr(cache, "needs_computing", lambda campaign: False)  # reports change no rule
    rng = random.Random(seed)
    history = History(SELECTORS[seed % len(SELECTORS)], rng)
    # Some faults show only if a few kinds of step follow each other, so each case favours its own.
    weights = [weight * rng.choice([0.2, 1, 1, 3]) for weight in WEIGHTS.values()]
    for name in rng.choices(list(WEIGHTS), weights, k=STEPS):
        print(name)
        with counting_writes() as writes:
            getattr(history, name)()
        if writes():
            history.the_rules_hold()
    history.deleting_leaves_nothing()
    history.fresh_honest_assessors_finish()
