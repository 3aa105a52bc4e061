"""Editing a comparison: dropping, restoring and correcting questions, and dropping answers.

New questions and answers come through `comparisons.storing.add_answers` instead.
"""

from collections.abc import Iterable, Sequence

from django.db.models import OuterRef, Q, QuerySet, Subquery

from evaluation.errors import examples
from evaluation.formats.ids import system_name
from judging.campaigns.changing_settings import require_workable_budget
from judging.campaigns.comparisons.drafts import answer_text
from judging.campaigns.edits import following
from judging.campaigns.edits.effects import EditEffects
from judging.campaigns.edits.reading import EditDraft
from judging.counting import totals
from judging.counting.reconciling import reconcile_campaign
from judging.model_judges.scores import update_scores
from judging.models import Campaign, Change, Item, Judgment, Request, Topic
from judging.refusals import BadValueError, NotFoundError
from judging.results.inputs import stored_pools, topics_called
from judging.text.wording import count_of

Kind = Change.Kind


class ComparisonEffects(EditEffects):
    """What an edit of a comparison has done, or would do. Its cost is not known in advance."""

    def cost_in_words(self, campaign: Campaign) -> str:
        """Say how many judgments stop counting, and what follows."""
        text = "The verdict is worked out again, and judging goes on if it is not settled."
        lost = f"The edit leaves {count_of(self.uncounted, 'judgment')} stored but not counted. "
        return lost + text if self.uncounted else text


def answers_to_drop(
    campaign: Campaign, systems: Sequence[str], from_topics: Sequence[str] = ()
) -> dict[str, list[str]]:
    """Return the value of `EditDraft.drop_passages` that drops these systems' answers."""
    campaign.require_comparison("has no system to drop")
    names, known = list(map(system_name, systems)), _system_names(campaign)
    if unknown := [name for name in names if name not in known]:
        raise NotFoundError(
            f"{campaign.name} has no system {examples(unknown)}. It has {examples(known, 20)}."
        )
    topics = topics_called(campaign, list(from_topics)) or Topic.all.filter(campaign=campaign)
    return {topic.query_id: names for topic in topics}


def edit_comparison(campaign: Campaign, draft: EditDraft, discard_answers: bool) -> EditEffects:
    """Make the draft's changes, under the campaign's lock."""
    _check(campaign, draft, discard_answers)
    counted, topics = totals.counted(campaign), Topic.all.filter(campaign=campaign)
    new_budget = None if draft.budget == campaign.budget else draft.budget
    if new_budget:
        campaign.budget = new_budget
        campaign.save(update_fields=["budget"])
    changes, corrected = change_questions(draft, topics)
    uncounted, warnings = counted - totals.counted(campaign), list(draft.warnings)
    if changes or new_budget:
        _remove_systems_without_answers(campaign)
        tests, about_tests = following.update_test_pairs(campaign, changes)
        warnings += about_tests
        for judge in campaign.model_judges.all():
            update_scores(judge)
        following.close_problems(campaign, corrected, (), tests)
        following.update_open_tasks(campaign, corrected, (), tests)
        reconcile_campaign(campaign)
        require_workable_budget(campaign, campaign.budget)
    return ComparisonEffects(changes, warnings, uncounted, 0, 0, 0, new_budget)


def change_questions(draft: EditDraft, topics: Iterable[Topic]) -> tuple[list[Change], set[int]]:
    """Edit these questions. Return the changes, and the ids of those with a corrected text."""
    changes: list[Change] = []
    corrected = set()
    for topic in topics:
        before, query_id = len(changes), topic.query_id
        if query_id in (draft.restore_topics if topic.dropped else draft.drop_topics):
            changes.append(_drop_or_restore(topic))
        if (text := answer_text(draft.questions.get(query_id, topic.text))) != topic.text:
            change = Change(kind=Kind.TOPIC_CORRECTED, query_id=query_id, old_text=topic.text)
            change.new_text = topic.text = text
            changes.append(change)
            corrected.add(topic.pk)
        if names := draft.drop_passages.get(query_id):
            changes += _drop_answers(topic, names)
        if len(changes) > before:
            topic.save()
    return changes, corrected


def _check(campaign: Campaign, draft: EditDraft, discard_answers: bool) -> None:
    if draft.texts or draft.add_passages or draft.qrels:
        campaign.refuse_if_comparison("takes new answers only from a sheet of answers")
    if discard_answers:
        raise BadValueError(
            "A comparison keeps the votes on a corrected question. If they should not count, drop "
            "the question, and add the corrected one with a new id."
        )


def _drop_or_restore(topic: Topic) -> Change:
    topic.dropped, topic.due_at = not topic.dropped, None
    if not topic.dropped:
        return Change(kind=Kind.TOPIC_RESTORED, query_id=topic.query_id, new_text=topic.text)
    _stop_counting(topic, Q())
    return Change(kind=Kind.TOPIC_DROPPED, query_id=topic.query_id, old_text=topic.text)


def _stop_counting(topic: Topic, pairs: Q) -> None:
    """Stop counting these pairs' judgments, and delete their requests."""
    _delete_requests(topic.requests.filter(pairs))
    judgments = Judgment.objects.filter(pairs, pair__topic=topic)
    totals.set_counted(topic.campaign, judgments, counted=False)


def _delete_requests(requests: QuerySet[Request]) -> None:
    """Delete the requests. Their judgments keep the systems that they were given for."""
    own = Request.objects.filter(judgment=OuterRef("pk")).values("systems")
    judgments = Judgment.objects.filter(pk__in=requests.values("judgment"), systems="")
    judgments.update(systems=Subquery(own[:1]))
    requests.delete()


def _drop_answers(topic: Topic, names: list[str]) -> list[Change]:
    """Take these systems' answers out of a question. A text stays if another system gave it too."""
    items = list(Item.all.filter(topic=topic, index__isnull=False))
    changes = [
        Change(kind=Kind.ANSWER_DROPPED, query_id=topic.query_id, doc_id=name, old_text=item.text)
        for item in items
        for name in item.doc_ids
        if name in names
    ]
    if not changes:
        return []
    # The filled requests go too, because they would open again if their assessor were excluded.
    requests = topic.requests.values_list("pk", "systems")
    theirs = [pk for pk, systems in requests if not set(names).isdisjoint(systems.split(" "))]
    _delete_requests(topic.requests.filter(pk__in=theirs))
    topic.passage_count, topic.item_count = topic.passage_count - len(changes), 0
    for item in items:
        if staying := [name for name in item.doc_ids if name not in names]:
            item.doc_ids, item.index = staying, topic.item_count
            topic.item_count += 1
        else:
            item.index, item.removal = None, Item.Removal.DROPPED
            _stop_counting(topic, Q(pair__first=item) | Q(pair__second=item))
        item.save(update_fields=["doc_ids", "index", "removal"])
    return changes


def _remove_systems_without_answers(campaign: Campaign) -> None:
    """Remove the systems whose answers are all dropped, or refuse to leave nothing to compare."""
    items = Item.all.filter(topic__campaign=campaign, index__isnull=False)
    answering = set[str]().union(*items.values_list("doc_ids", flat=True))
    if not any(len(names) > 1 for names in stored_pools(campaign).values()):
        raise BadValueError(f"{campaign.name} would have no two answers left to compare.")
    if campaign.baseline and campaign.baseline not in answering:
        raise BadValueError(
            f"{campaign.baseline} is the baseline. Choose another baseline before you drop it."
        )
    campaign.systems.exclude(name__in=answering).delete()


def _system_names(campaign: Campaign) -> list[str]:
    return list(campaign.systems.values_list("name", flat=True))
