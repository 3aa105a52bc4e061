"""Making a large edit in pieces, after it has been tried on a private copy of the campaign.

The first pieces move the requests and judgments of the pairs that the edit drops or restores. The
next edit the topics, and the last make the test pairs and the open tasks follow.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import Count

from evaluation.formats.known_pairs import KnownPair
from judging.assessing.replacing import plan_replacing
from judging.campaigns.changing_settings import require_workable_budget
from judging.campaigns.edits import comparisons, following
from judging.campaigns.edits.editor import Editor, require_room_to_restore, restored_topics
from judging.campaigns.edits.reading import EditDraft
from judging.campaigns.storing import store_test_pairs
from judging.campaigns.test_pairs.for_imports import lacks_test_pairs
from judging.counting import budget
from judging.counting.reconciling import reconcile_campaign, reconcile_pairs
from judging.counting.schedules import schedule_of
from judging.db import turns
from judging.db.backlog import Backlog, deferrable, prepared_by
from judging.model_judges.scores import plan_scoring
from judging.models import Campaign, Change, Item, Pair, Request, ShelvedRequest, TestPair, Topic
from judging.results.edits import dropped_pairs
from judging.selection import shelving, stages

#: What it costs to edit one topic or question.
TOPIC_COST, _QUESTION_COST = 40, 15
#: The campaign's fields that an edit can change.
_FIELDS = ("budget", "has_default_budget", "resumed_after_finishing")
_CHANGE_FIELDS = ("kind", "query_id", "doc_id", "old_text", "new_text", "answers")


@dataclass
class Trial:
    """What an edit has done to the private copy, whose rows have the ids of the real ones."""

    editor: Editor
    changes: list[Change]
    #: The ids of the pairs that no longer count.
    dropped_pairs: set[int]
    #: The ids of the items that have left their pools. Merged items are not among them, because
    #: which of two items stays depends on the standings, and those may yet change.
    removed_items: set[int]
    #: The names of the systems that a comparison has left.
    systems: list[str]
    #: By query id, the stage of each topic that plays a tournament, and the number of its entrants.
    tournaments: dict[str, tuple[int, int]]

    @classmethod
    def of(cls, editor: Editor, changes: list[Change]) -> "Trial":
        """Read the trial's results, while the copy is still open."""
        copy = editor.campaign
        removed = Item.all.filter(topic__campaign=copy, index=None)
        item_ids = removed.exclude(removal=Item.Removal.MERGED).values_list("pk", flat=True)
        systems = copy.systems.values_list("name", flat=True)
        tournaments = {}
        if not copy.compares_systems and copy.selector_class.has_rounds:
            topics = copy.topics.only("campaign", "query_id", "stage", "entrants", "item_count")
            tournaments = {t.query_id: (t.stage, len(stages.shown_items(t))) for t in topics}
        pairs = set(dropped_pairs(copy))
        return cls(editor, changes, pairs, set(item_ids), list(systems), tournaments)


def edit_in_pieces(backlog: Backlog, campaign: Campaign, trial: Trial) -> None:
    """Do to the campaign what the trial has done to its copy."""
    draft, edited_copy, changes = trial.editor.draft, trial.editor.campaign, trial.changes
    restored = [] if campaign.compares_systems else restored_topics(changes)
    if not campaign.compares_systems:
        _plan_pairs(backlog, campaign, trial, set(restored))
    total = edited_copy.budget
    if restored and total is not None:
        backlog.add(_set_budget, 0, total=total)
    _plan_topics(backlog, campaign, trial)
    backlog.add_rows(_store_changes, list(map(_as_data, changes)), _cost_of_change)
    for judge in campaign.model_judges.all():
        plan_scoring(backlog, campaign, judge.label)
    test_pairs = draft.test_pairs if lacks_test_pairs(campaign) else []
    stored = TestPair.all.filter(campaign=campaign).values_list("question", "better", "worse")
    tested = following.concerning_test_pairs(set[str]().union(*stored, *test_pairs), changes)
    backlog.add(
        _follow_edit,
        turns.ROWS,
        test_pairs=test_pairs,
        changes=list(map(_as_data, tested)),
        systems=trial.systems,
    )

    differing = [name for name in _FIELDS if getattr(campaign, name) != getattr(edited_copy, name)]
    with backlog.deciding():
        held = 0 if total is None else _check_budget(campaign, trial, restored, total)
        for name in differing:
            setattr(campaign, name, getattr(edited_copy, name))
        campaign.save(update_fields=differing)
        _add_to_budget(campaign, -held)
        if changes:
            edit = changes[0].edit
            figures = {"counted_before": edit.counted_before, "uncounted": edit.uncounted}
            campaign.edits.create(operator=edit.operator, **figures)


def _plan_pairs(backlog: Backlog, campaign: Campaign, trial: Trial, restored: set[str]) -> None:
    """Add the work on the pairs that the edit drops or restores.

    Editing a topic deals with any pair that is missed here, such as one that is asked for later.
    """
    dropped = {each.query_id for each in trial.changes if each.kind == Change.Kind.TOPIC_DROPPED}
    changed = {change.query_id for change in trial.changes}
    pairs = Pair.objects.filter(topic__campaign=campaign).order_by("pk")
    to_shelve, to_forget, to_unshelve = [], [], []
    for pk, query_id, *items in pairs.values_list("pk", "topic__query_id", "first", "second"):
        if query_id in dropped:
            to_shelve.append(pk)
        elif query_id in restored:
            to_unshelve.append(pk)
        elif query_id in changed and not trial.removed_items.isdisjoint(items):
            to_forget.append(pk)
    costs = Counter[int]()
    for rows in (campaign.requests, ShelvedRequest.objects.filter(topic__campaign=campaign)):
        costs.update(rows.values_list("pair", flat=True))

    def cost(pair_id: int) -> int:
        return max(1, costs[pair_id])

    backlog.add_rows(_shelve_pairs, to_shelve, cost)
    backlog.add_rows(_forget_pairs, to_forget, cost)
    backlog.add_rows(_unshelve_pairs, to_unshelve, cost)


def _plan_topics(backlog: Backlog, campaign: Campaign, trial: Trial) -> None:
    editor, pools = trial.editor, defaultdict[str, set[str]](set)
    items = Item.all.filter(topic__campaign=campaign, index__isnull=False)
    for query_id, doc_ids in items.values_list("topic__query_id", "doc_ids"):
        pools[query_id].update(doc_ids)
    changed = list(dict.fromkeys(change.query_id for change in trial.changes))
    costs = _costs(campaign, editor.draft, changed, pools)
    for query_ids in turns.in_portions(changed, costs.__getitem__):
        backlog.add(
            _edit_topics,
            sum(costs[each] for each in query_ids),
            query_ids=query_ids,
            draft=asdict(_part_of(editor.draft, query_ids, pools)),
            discard_answers=editor.discard_answers,
            kept={query_id: sorted(editor.kept[query_id]) for query_id in query_ids},
            tournament=trial.tournaments.get(query_ids[0]) if len(query_ids) == 1 else None,
        )


def _check_budget(campaign: Campaign, trial: Trial, restored: list[str], total: int) -> int:
    """Refuse a `total` that the edit could pass, and return how many judgments it restores.

    Assessors have gone on since the trial. They may also still answer the dropped pairs in their
    open tasks, so the edit cannot rely on those to free any budget.

    The decision takes the restored judgments out of the budget, so that no assessor is given their
    share. Each piece that restores some of them puts their share back.
    """
    if not restored and campaign.budget is not None and total >= campaign.budget:
        return 0
    pairs = Pair.objects.filter(topic__campaign=campaign, topic__query_id__in=restored)
    held = shelving.judgments_to_restore(campaign, pairs).count() if restored else 0
    needed, freed = budget.committed(campaign) + held, 0
    if needed > total:
        counted = campaign.judgments.filter(counted=True).values_list("pair", flat=True)
        freed = sum(pair_id in trial.dropped_pairs for pair_id in counted)
    if restored:
        require_room_to_restore(restored, needed - freed, total)
    else:
        require_workable_budget(campaign, total, freed=freed)
    return held


def _add_to_budget(campaign: Campaign, judgments: int) -> None:
    if judgments and campaign.budget is not None:
        campaign.budget += judgments
        campaign.save(update_fields=["budget"])


def _part_of(draft: EditDraft, query_ids: list[str], pools: Mapping[str, set[str]]) -> EditDraft:
    """Return what the draft says about these topics."""

    def own(by_topic: Mapping[str, Any]) -> dict[str, Any]:
        return {query_id: by_topic[query_id] for query_id in query_ids if query_id in by_topic}

    doc_ids = set[str]().union(*own(pools).values(), *own(draft.add_passages).values())
    return EditDraft(
        questions=own(draft.questions),
        texts={each: draft.texts[each] for each in doc_ids if each in draft.texts},
        known_texts={each: draft.known_texts[each] for each in doc_ids & draft.known_texts.keys()},
        add_passages=own(draft.add_passages),
        drop_passages=own(draft.drop_passages),
        drop_topics=[each for each in query_ids if each in draft.drop_topics],
        restore_topics=[each for each in query_ids if each in draft.restore_topics],
        qrels=own(draft.qrels),
    )


def _costs(
    campaign: Campaign, draft: EditDraft, query_ids: list[str], pools: Mapping[str, set[str]]
) -> dict[str, int]:
    """Return the cost of editing each of these topics."""
    requests = Counter[str]()
    for rows in (campaign.requests, ShelvedRequest.objects.filter(topic__campaign=campaign)):
        requests.update(dict(rows.values_list("topic__query_id").annotate(Count("pk"))))
    return {
        each: (_QUESTION_COST if campaign.compares_systems else TOPIC_COST)
        + sum(len(rows.get(each, ())) for rows in (pools, draft.add_passages, draft.qrels))
        + requests[each] // 2
        for each in query_ids
    }


def _as_data(change: Change) -> dict[str, str]:
    return {name: getattr(change, name) for name in _CHANGE_FIELDS}


def _cost_of_change(fields: dict[str, str]) -> int:
    return turns.cost_of_text(*fields.values())


@deferrable
def _shelve_pairs(campaign: Campaign, rows: list[int]) -> None:
    shelving.shelve_pairs(campaign, rows)


@deferrable
def _forget_pairs(campaign: Campaign, rows: list[int]) -> None:
    shelving.forget_pairs(campaign, rows)


@deferrable
def _unshelve_pairs(campaign: Campaign, rows: list[int]) -> None:
    before = budget.counted(campaign)
    shelving.unshelve_pairs(campaign, rows)
    _add_to_budget(campaign, budget.counted(campaign) - before)


def _draw_first_round(
    campaign: Campaign, query_ids: list[str], tournament: list[int] | None, **others: object
) -> bool:
    """Draw the first round of a tournament that the edit may start, which `clarke` then remembers.

    That is slow only for a large pool, which has its call to itself.
    """
    if tournament:
        stage, entrants = tournament
        stages.new_selector(campaign, query_ids[0], entrants, stage).state()
    return True


@prepared_by(_draw_first_round)
@deferrable
def _edit_topics(
    campaign: Campaign,
    query_ids: list[str],
    draft: dict[str, Any],
    discard_answers: bool,
    kept: dict[str, list[str]],
    tournament: list[int] | None,
    prepared: bool,
) -> None:
    topics = Topic.all.filter(campaign=campaign, query_id__in=query_ids)
    if campaign.compares_systems:
        _, questions = comparisons.change_questions(EditDraft(**draft), topics)
        items = set[int]()
    else:
        editor = Editor(campaign, EditDraft(**draft), discard_answers)
        editor.kept.update({query_id: set(own) for query_id, own in kept.items()})
        editor.apply_to(query_ids)
        questions, items = editor.corrected_topics, editor.corrected_items
    following.close_problems(campaign, questions, items, ())
    following.show_corrections(campaign, questions, items, ())
    requests = Request.objects.filter(topic__in=topics, closed=False)
    reconcile_pairs(campaign, set(requests.values_list("pair", flat=True)))


@deferrable
def _store_changes(campaign: Campaign, rows: list[dict[str, str]]) -> None:
    edit = campaign.edits.latest("pk")
    Change.objects.bulk_create(Change(edit=edit, **fields) for fields in rows)


@deferrable
def _follow_edit(
    campaign: Campaign, test_pairs: list[Any], changes: list[dict[str, str]], systems: list[str]
) -> None:
    """Make the systems, the test pairs and the open tasks follow the edited topics."""
    store_test_pairs(campaign, [KnownPair(*texts) for texts in test_pairs])
    campaign.systems.exclude(name__in=systems).delete()
    tests, _ = following.update_test_pairs(campaign, [Change(**fields) for fields in changes])
    following.close_problems(campaign, (), (), tests)
    following.show_corrections(campaign, (), (), tests)
    rest = Backlog(campaign)
    plan_replacing(rest, following.dropped_slots(campaign))
    rest.add(_end_edit, 0)
    rest.begin()


@deferrable
def _set_budget(campaign: Campaign, total: int) -> None:
    """Give back what is still held, which is the share of anyone who was excluded meanwhile."""
    campaign.budget = total
    campaign.save(update_fields=["budget"])


@deferrable
def _end_edit(campaign: Campaign) -> None:
    reconcile_campaign(campaign)
    if budget.is_spent(campaign):
        schedule_of(campaign).take_new_results(campaign.topics.all())
