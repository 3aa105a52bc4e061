"""Making the changes of an edit to a campaign that finds the best passages."""

from collections import defaultdict
from dataclasses import dataclass, field

from evaluation.errors import examples
from evaluation.pooling import merge_duplicates
from judging.campaigns.changing_settings import require_workable_budget
from judging.campaigns.default_budget import grown_budget
from judging.campaigns.edits import following
from judging.campaigns.edits.reading import EditDraft
from judging.campaigns.edits.topics import TopicEdit
from judging.campaigns.storing import store_test_pairs
from judging.campaigns.test_pairs.for_imports import lacks_test_pairs
from judging.counting import budget
from judging.counting.reconciling import reconcile_campaign
from judging.counting.schedules import schedule_of
from judging.db import turns
from judging.db.backlog import finish_backlog
from judging.model_judges.scores import update_scores
from judging.models import Campaign, Change, Grade, Item, Topic
from judging.refusals import BadValueError, WrongStateError
from judging.results.inputs import stored_pools
from judging.selection import shelving, stages
from judging.selection.advancing import advance_campaign
from judging.selection.resizing import resize_pool
from judging.text.wording import count_of, setting

Kind = Change.Kind


@dataclass
class Editor:
    """Makes the changes of one draft, under the campaign's lock."""

    campaign: Campaign
    draft: EditDraft
    discard_answers: bool
    warnings: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    #: The ids of the topics and items that stay in the campaign with a corrected text.
    corrected_topics: set[int] = field(default_factory=set)
    corrected_items: set[int] = field(default_factory=set)
    #: By query id, the texts that an earlier edit corrected, and whose answers this one discards.
    kept: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def apply_to(self, query_ids: list[str]) -> None:
        """Change only these topics, which are all that the draft names, and nothing around them."""
        self._drop_and_restore_topics()
        for topic in self._topics(query_ids, dropped=False):
            kept = self.kept[topic.query_id]
            self._edit_topic(TopicEdit(topic, self.draft, self.discard_answers, kept))
        self._add_topics()
        self._store_grades()

    def apply(self) -> None:
        """Make the whole edit, with all that follows from it."""
        campaign, draft = self.campaign, self.draft
        new_budget = draft.budget not in (None, campaign.budget)
        if new_budget:
            campaign.budget, campaign.has_default_budget = draft.budget, False
            campaign.save(update_fields=["budget", "has_default_budget"])
        self._drop_and_restore_topics()
        if restored := restored_topics(self.changes):
            require_room_to_restore(restored, budget.committed(campaign), campaign.budget)
        items = Item.objects.filter(topic__campaign=campaign)
        items_before = items.count()
        self._edit_topics()
        self._add_topics()
        if draft.budget is None and campaign.has_default_budget:
            campaign.budget = grown_budget(campaign, items.count() - items_before)
            campaign.save(update_fields=["budget"])
        self._store_grades()
        if self.discard_answers and not self.changes:
            self.kept = _corrections_with_answers_kept(campaign)
            self._edit_topics()
        if not (self.changes or new_budget):
            return
        if not campaign.topics.exists():
            raise BadValueError(f"{campaign.name} would have no topic left. Delete it instead.")
        if lacks_test_pairs(campaign):
            store_test_pairs(campaign, draft.test_pairs)
        tests, warnings = following.update_test_pairs(campaign, self.changes)
        self.warnings += warnings
        for judge in campaign.model_judges.all():
            update_scores(judge)
        corrected = self.corrected_topics, self.corrected_items, tests
        following.close_problems(campaign, *corrected)
        self._reconcile()
        if following.update_open_tasks(campaign, *corrected):
            self._reconcile()  # a shorter task frees some of the budget
        require_workable_budget(campaign, campaign.budget)

    def _reconcile(self) -> None:
        """Reconcile, and play the rounds that stored judgments can fill, which shows the cost.

        The other selectors spend what the budget has left, and their steps are too slow for a lock.
        """
        campaign, schedule = self.campaign, schedule_of(self.campaign)
        reconcile_campaign(campaign)
        finish_backlog(campaign)
        if not schedule.spends_budget:
            if budget.is_spent(campaign):
                schedule.take_new_results(campaign.topics.all())
            advance_campaign(campaign)

    def _topics(self, query_ids: list[str], *, dropped: bool) -> list[Topic]:
        topics = Topic.all.filter(campaign=self.campaign, query_id__in=query_ids, dropped=dropped)
        return list(topics)

    def _drop_and_restore_topics(self) -> None:
        for topic in self._topics(self.draft.drop_topics, dropped=False):
            shelving.drop_topic(topic)
            change = Change(kind=Kind.TOPIC_DROPPED, query_id=topic.query_id, old_text=topic.text)
            self.changes.append(change)
        for topic in self._topics(self.draft.restore_topics, dropped=True):
            shelving.restore_topic(topic)
            change = Change(kind=Kind.TOPIC_RESTORED, query_id=topic.query_id, new_text=topic.text)
            self.changes.append(change)
            for discard, texts in _corrections_missed_by(topic).items():
                self._edit_topic(TopicEdit(topic, EditDraft(texts=texts), discard, set()))

    def _edit_topics(self) -> None:
        draft, kept = self.draft, self.kept
        named = {*draft.questions, *draft.add_passages, *draft.drop_passages}
        pools = stored_pools(self.campaign)
        for topic in self.campaign.topics.defer("selector_state"):
            if topic.query_id in named or not pools[topic.query_id].isdisjoint(draft.texts):
                self._edit_topic(
                    TopicEdit(topic, draft, self.discard_answers, kept[topic.query_id])
                )

    def _edit_topic(self, edit: TopicEdit) -> None:
        topic, question = edit.topic, edit.topic.text
        edit.apply()
        if edit.changes:
            _require_texts(topic)
        self.changes += edit.changes
        self.warnings += edit.warnings
        self.corrected_items |= edit.rewritten
        if topic.text != question:
            self.corrected_topics.add(topic.pk)

    def _add_topics(self) -> None:
        draft, texts = self.draft, self.draft.texts_for_additions()
        known = set(Topic.all.filter(campaign=self.campaign).values_list("query_id", flat=True))
        for query_id, question in draft.questions.items():
            if query_id not in known:
                groups = merge_duplicates(draft.add_passages[query_id], texts)
                items = {texts[group[0]]: group for group in groups}
                topic = self.campaign.topics.create(
                    query_id=query_id, text=question, passage_count=0, item_count=0
                )
                resize_pool(topic, removed={}, added=items)
                self.changes.append(
                    Change(kind=Kind.TOPIC_ADDED, query_id=query_id, new_text=question)
                )

    def _store_grades(self) -> None:
        for query_id, grades in self.draft.qrels.items():
            stored = {g.doc_id: g for g in self.campaign.grades.filter(query_id=query_id)}
            differing = [d for d in grades if d not in stored or stored[d].value != grades[d]]
            for doc_id in differing:
                new = Grade(campaign=self.campaign, query_id=query_id, doc_id=doc_id)
                stored.setdefault(doc_id, new).value = grades[doc_id]
            rows = [stored[doc_id] for doc_id in differing]
            turns.update([row for row in rows if row.pk], ["value"])
            Grade.objects.bulk_create([row for row in rows if not row.pk])
            if rows:
                summary = count_of(len(rows), "grade")
                self.changes.append(
                    Change(kind=Kind.GRADES_CHANGED, query_id=query_id, new_text=summary)
                )


def restored_topics(changes: list[Change]) -> list[str]:
    """Return the query ids of the topics that these changes restore."""
    return [change.query_id for change in changes if change.kind == Kind.TOPIC_RESTORED]


def require_room_to_restore(query_ids: list[str], needed: int, total: int | None) -> None:
    """Refuse to restore these topics if the campaign then needs more than its `total` budget."""
    if total is not None and needed > total:
        raise WrongStateError(
            f"The budget has no room for the earlier judgments of topic {examples(query_ids)}. "
            f"Use {setting('budget')} to give a budget of at least {needed:,}."
        )


def _corrections_missed_by(topic: Topic) -> dict[bool, dict[str, str]]:
    """Return the passages that were corrected in other topics while this one was dropped.

    The new texts are given by document id, under True if their answers were discarded.
    """
    changes = Change.objects.filter(edit__campaign=topic.campaign)
    dropping = changes.filter(kind=Kind.TOPIC_DROPPED, query_id=topic.query_id).latest("pk")
    later = list(changes.filter(kind=Kind.PASSAGE_CORRECTED, pk__gt=dropping.pk))
    discarded = {each.doc_id for each in later if each.answers == Change.Answers.DISCARDED}
    missed: dict[bool, dict[str, str]] = {}
    for each in later:
        missed.setdefault(each.doc_id in discarded, {})[each.doc_id] = each.new_text
    return missed


def _corrections_with_answers_kept(campaign: Campaign) -> defaultdict[str, set[str]]:
    """Return, by query id, the ids of the texts whose latest correction kept the earlier answers.

    A topic's question has the id "". Discarding its answers leaves none kept in the whole topic.
    """
    kept: defaultdict[str, set[str]] = defaultdict(set)
    changes = Change.objects.filter(edit__campaign=campaign)
    for query_id, doc_id, answers in changes.values_list("query_id", "doc_id", "answers"):
        if answers == Change.Answers.KEPT:
            kept[query_id].add(doc_id)
        elif doc_id:
            kept[query_id].discard(doc_id)
        elif answers == Change.Answers.DISCARDED:
            kept[query_id].clear()
    return kept


def _require_texts(topic: Topic) -> None:
    """Refuse if assessors would lack a question or a passage, as can happen in an import."""
    if topic.state == Topic.State.DONE:
        return
    if not topic.text:
        raise BadValueError(
            f"The campaign has no question for topic {topic.query_id}, which would need judging. "
            f"Use {setting('topics')} to give a file that has it."
        )
    shown = set(stages.shown_items(topic))
    if blank := [item.doc_ids[0] for item in topic.items.filter(text="") if item.index in shown]:
        raise BadValueError(
            f"The campaign has no text for {examples(blank)}, which topic {topic.query_id} would "
            f"need for judging. Use {setting('passages')} to give a file that has it."
        )
