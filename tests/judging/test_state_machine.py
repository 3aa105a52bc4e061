"""Whatever people and servers do, in whatever order, the rules hold."""

from collections import Counter
from itertools import combinations

from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from judging import tasks
from judging.models import Assessor, Campaign, Judgment, Request, Slot, Task
from judging.results.best import flagged_topic_ids
from judging.results.progress import Phase, phase
from judging.results.stalls import operator_notices
from judging.rules.answers import Receipt
from judging.rules.assessors import decide, revoke
from judging.rules.controls import change_settings
from judging.rules.leases import end_task, start_task
from judging.rules.rounds import reopen_topic, wanting_second_opinion
from tests import campaigns
from tests.collection import truthful_answers

people = st.integers(0, 3)
picks = st.integers(0, 200)


class Judging(RuleBasedStateMachine):
    """Rounds advance only in `work` and `restart`, as if messages were lost in between."""

    def __init__(self):
        super().__init__()
        self.atomic = transaction.atomic()
        self.atomic.__enter__()
        self.ready = False

    @initialize(
        sizes=st.lists(st.sampled_from([6, 3, 7, 4, 2, 1]), min_size=1, max_size=3),
        budget=st.sampled_from([6, None, 11, 3, 20]),
        max_per_pair=st.sampled_from([10, 2, 1]),
        tests=st.sampled_from([4, 0]),
        invitees=st.integers(1, 4),
        with_crowd=st.booleans(),
    )
    def create(self, sizes, budget, max_per_pair, tests, invitees, with_crowd):
        campaign = campaigns.make(
            sizes,
            tests,
            budget=budget,
            max_per_pair=max_per_pair,
            params={"n": 3, "m": 3},
            task_size=4,
            tests_per_task=2,
            tests_to_exclude=4,
        )
        for number in range(invitees):
            campaigns.invited(campaign, f"p{number}")
        if with_crowd:
            campaigns.crowd_worker(campaign, "worker")
        self.acknowledged = {}  # slot id -> whether the first side won
        self.added = 0
        self.judgment_ids = set()
        self.ready = True

    @property
    def campaign(self):
        return Campaign.objects.get()

    def person(self, number):
        everyone = list(Assessor.objects.all())
        return everyone[number % len(everyone)]

    def submit(self, slot, first_won):
        if campaigns.answer(slot.task.assessor, slot, first_won) != Receipt.FINAL:
            self.acknowledged[slot.pk] = first_won

    @rule(who=people)
    def arrive(self, who):
        start_task(assessor=self.person(who))

    @rule(who=people, careful=st.booleans(), share=st.sampled_from([6, 3, 1]), end=st.booleans())
    def answer(self, who, careful, share, end):
        if task := start_task(assessor=self.person(who)):
            for slot in task.slots.filter(first_won=None)[:share]:
                self.submit(slot, careful)
            if end:
                end_task(assessor=task.assessor, task_id=task.pk)

    @precondition(lambda self: self.ready and Slot.objects.exists())
    @rule(pick=picks, first_won=st.booleans(), twice=st.booleans())
    def repeat_from_any_old_tab(self, pick, first_won, twice):
        slot = Slot.objects.all()[pick % Slot.objects.count()]
        for _ in range(1 + twice):
            self.submit(slot, first_won)

    @rule(who=people)
    def abandon(self, who):
        if task := self.person(who).open_task():
            end_task(assessor=task.assessor, task_id=task.pk)

    @rule(who=people)
    def expire(self, who):
        if task := self.person(who).open_task():
            campaigns.expire(task)

    @rule(who=people)
    def exclude(self, who):
        decide(assessor=self.person(who), decision=Assessor.Decision.EXCLUDE)

    @rule(who=people, decision=st.sampled_from(["reinstate", ""]))
    def reinstate(self, who, decision):
        decide(assessor=self.person(who), decision=decision)

    @rule(who=people)
    def revoke_or_invite_again(self, who):
        person = self.person(who)
        if person.token:
            revoke(assessor=person)
        else:
            campaigns.invited(person.campaign, person.label)

    @rule(count=st.integers(1, 8), copies=st.integers(1, 2))
    def add_a_file(self, count, copies):
        lines = campaigns.requests(self.campaign)[:count] * copies
        campaigns.add(self.campaign, truthful_answers(lines))
        self.added += len(lines)

    @rule()
    def add_every_pair_whether_wanted_or_not(self):
        docs = [item.doc_ids[0] for item in self.campaign.topics.first().items.all()]
        lines = [f"t0 {one} {other}" for one, other in combinations(docs, 2)]
        campaigns.add(self.campaign, truthful_answers(lines))
        self.added += len(lines)

    @rule(who=people, other=people)
    def exclude_replace_and_reinstate(self, who, other):
        self.exclude(who)
        self.work(other, misses=0)
        self.reinstate(who, "reinstate")

    @rule()
    def reopen(self):
        for topic in self.campaign.topics.filter(pk__in=flagged_topic_ids(self.campaign)):
            reopen_topic(topic=topic)

    @rule()
    def ask_for_a_second_opinion(self):
        if request := wanting_second_opinion(self.campaign).first():
            reopen_topic(topic=request.topic, second_opinion=True)

    @rule(who=people, misses=st.integers(0, 1))
    def work(self, who, misses):
        if task := start_task(assessor=self.person(who)):
            for slot in task.slots.all():
                self.submit(slot, not (misses and slot.test_pair_id))
            end_task(assessor=task.assessor, task_id=task.pk)
        tasks.advance_campaign(self.campaign.pk)

    @rule()
    def restart(self):
        """No object outlives a step, so all that a restart adds is the sweep."""
        tasks.sweep()
        assert not self.campaign.topics.filter(due_at__isnull=False).exists()

    @invariant()
    def no_answer_is_lost(self):
        slots = Slot.objects.select_related("task").in_bulk(self.acknowledged)
        judgments = list(Judgment.objects.all())
        stored = {(j.assessor_id, j.pair_id): j for j in judgments}
        for slot_id, first_won in self.acknowledged.items():
            slot = slots[slot_id]
            assert slot.first_won == first_won
            if slot.pair_id:
                judgment = stored[slot.task.assessor_id, slot.pair_id]
                assert judgment.slot_id != slot_id or judgment.first_won == first_won
        assert sum(j.batch_id is not None for j in judgments) == self.added
        earlier, self.judgment_ids = self.judgment_ids, {j.pk for j in judgments}
        assert earlier <= self.judgment_ids

    @invariant()
    def nobody_judges_a_pair_twice(self):
        rows = Judgment.objects.exclude(assessor=None).values_list(
            "assessor", "pair__first", "pair__second"
        )
        assert len({(who, frozenset(items)) for who, *items in rows}) == len(rows)
        for slot in Slot.objects.filter(task__ended_at=None, pair__isnull=False, first_won=None):
            assert not slot.task.assessor.judgments.filter(pair=slot.pair_id).exists()

    @invariant()
    def no_cap_is_passed(self):
        campaign = self.campaign
        leased = Slot.objects.filter(task__ended_at=None, pair__isnull=False)
        spent = Counter(Judgment.objects.filter(counted=True).values_list("pair", flat=True))
        spent.update(leased.values_list("pair", flat=True))
        assert max(spent.values(), default=0) <= campaign.max_per_pair
        if campaign.budget is not None:
            assert spent.total() <= campaign.budget
            if offered := len(campaigns.requests(campaign)):
                waiting = Judgment.objects.waiting().filter(assessor__standing="flagged").count()
                assert spent.total() + waiting + offered <= campaign.budget

    @invariant()
    def only_the_right_answers_count(self):
        counted = Judgment.objects.filter(counted=True)
        assert not counted.filter(assessor__standing="excluded").exists()
        assert not counted.filter(slot__task__in=Task.objects.filter(ended_at=None)).exists()
        assert not Request.objects.filter(closed=False, judgment__counted=False).exists()
        uses = Request.objects.filter(repeat=False, judgment__isnull=False)
        assert uses.count() == uses.values("judgment").distinct().count()

    def teardown(self):
        try:
            if self.ready:
                self.fresh_honest_assessors_finish()
        finally:
            transaction.set_rollback(True)
            self.atomic.__exit__(None, None, None)

    def fresh_honest_assessors_finish(self):
        for task in Task.objects.filter(ended_at=None):
            campaigns.expire(task)
        fresh = campaigns.invited(self.campaign, "fresh 1", "fresh 2", "fresh 3", "fresh 4")
        tasks.sweep()
        campaigns.work_until_idle(*fresh)
        notices = " ".join(operator_notices(self.campaign))
        assert phase(self.campaign).is_over or "hold the rest of the budget" in notices
        self.no_cap_is_passed()
        change_settings(campaign=self.campaign, changes={"budget": 1000})
        tasks.sweep()
        campaigns.work_until_idle(*fresh)
        assert phase(self.campaign) == Phase.FINISHED
        self.no_answer_is_lost()
        self.only_the_right_answers_count()


def test_the_rules_hold_and_the_campaign_finishes():
    run_state_machine_as_test(
        Judging,
        settings=settings(
            stateful_step_count=40, deadline=None, suppress_health_check=list(HealthCheck)
        ),
    )
