"""Storing an edit, and previewing it. A preview makes the edit and then takes it back.

A large edit, or any edit of a large campaign, would hold the lock for too long. It is made on a
private copy of the campaign instead, and if it is no preview, it is then repeated in pieces.
"""

from django.db import transaction

from evaluation.errors import examples
from evaluation.formats.ids import respelling_hint
from judging.campaigns.edits.comparisons import edit_comparison
from judging.campaigns.edits.editor import Editor
from judging.campaigns.edits.effects import EditEffects, Figures, effects_of, is_finished
from judging.campaigns.edits.in_pieces import TOPIC_COST, Trial, edit_in_pieces
from judging.campaigns.edits.reading import EditDraft
from judging.campaigns.limits import require_workable_pools
from judging.counting import budget
from judging.db import turns
from judging.db.backlog import Backlog, large_change, locked_without_backlog, record_new_material
from judging.db.private_copy import private_copy
from judging.models import Campaign, Change, Edit, Item, ModelJudgment, ShelvedRequest, Topic
from judging.refusals import BadValueError, NotFoundError
from judging.results.inputs import stored_pools

#: An edit is made in one transaction if it costs no more than this many pieces of a backlog.
_SMALL_PIECES = 3
_DUELS_PER_PASSAGE = 4
#: A pair in an open task may have to be replaced.
_RESERVED_PAIR_COST = 25


@large_change
def edit_campaign(
    *, campaign: Campaign, draft: EditDraft, discard_answers: bool = False, operator: str = ""
) -> EditEffects:
    """Make all the draft's changes or none, add them to the history, and return what they did.

    If `discard_answers` is true, the answers to the corrected texts no longer count. If the draft
    changes nothing else, that applies to those of its texts which an earlier edit has corrected.
    """
    if _is_small(campaign, draft):
        return _edit_at_once(Editor(campaign, draft, discard_answers), operator)
    backlog = Backlog(campaign)
    with private_copy(campaign) as copy:
        editor = Editor(copy, draft, discard_answers)
        effects = _edit_at_once(editor, operator)
        trial = Trial.of(editor, effects.changes)
    if not effects.changes_nothing:
        edit_in_pieces(backlog, campaign, trial)
    return effects


def preview_edit(
    campaign: Campaign, draft: EditDraft, *, discard_answers: bool = False
) -> EditEffects:
    """Return what `edit_campaign` would do now, and change nothing."""
    if not _is_small(campaign, draft):
        with private_copy(campaign) as copy:
            return _edit_at_once(Editor(copy, draft, discard_answers))
    try:
        with locked_without_backlog(campaign):
            effects = _edit_at_once(Editor(campaign, draft, discard_answers))
            transaction.set_rollback(True)
    finally:
        campaign.refresh_from_db()
    return effects


def _is_small(campaign: Campaign, draft: EditDraft) -> bool:
    """Return True if the edit is quick even if it affects the whole campaign."""
    tables = (
        *(campaign.requests, campaign.judgments, Item.all.filter(topic__campaign=campaign)),
        ShelvedRequest.objects.filter(topic__campaign=campaign),
        ModelJudgment.objects.filter(batch__campaign=campaign),
    )
    topics = Topic.all.filter(campaign=campaign).count() + len(draft.questions)
    cost = TOPIC_COST * topics + sum(rows.count() for rows in tables)
    cost += _RESERVED_PAIR_COST * budget.reserved(campaign)
    cost += _DUELS_PER_PASSAGE * sum(map(len, draft.add_passages.values()))
    return cost + sum(map(len, draft.qrels.values())) <= _SMALL_PIECES * turns.ROWS


def _edit_at_once(editor: Editor, operator: str = "") -> EditEffects:
    campaign, draft = editor.campaign, editor.draft
    with locked_without_backlog(campaign):
        campaign.refuse_if_simulated()
        _check_draft(campaign, draft)
        before = Figures.of(campaign)
        if campaign.compares_systems:
            effects = edit_comparison(campaign, draft, editor.discard_answers)
        else:
            editor.apply()
            warnings = [*draft.warnings, *editor.warnings]
            effects = effects_of(campaign, before, editor.changes, warnings)
        if effects.changes:
            edit = Edit.objects.create(
                campaign=campaign,
                operator=operator,
                counted_before=before.counted,
                uncounted=effects.uncounted,
            )
            for change in effects.changes:
                change.edit = edit
            Change.objects.bulk_create(effects.changes)
        if before.is_finished and not is_finished(campaign):
            campaign.resumed_after_finishing = True
            campaign.save(update_fields=["resumed_after_finishing"])
        if effects.changes or campaign.budget != before.budget:
            record_new_material(campaign)
    return effects


def preview_discarding(campaign: Campaign, draft: EditDraft) -> EditEffects | None:
    """Preview the edit with the earlier answers discarded, or return None if that is no choice."""
    if not (draft.questions or draft.texts):
        return None
    try:
        effects = preview_edit(campaign, draft, discard_answers=True)
    except BadValueError:
        return None  # an import may lack the texts with which the topic could be judged again
    return effects if effects.has_answers(Change.Answers.DISCARDED) else None


def _check_draft(campaign: Campaign, draft: EditDraft) -> None:
    known = set(Topic.all.filter(campaign=campaign).values_list("query_id", flat=True))
    named = [*draft.drop_topics, *draft.restore_topics, *draft.drop_passages]
    named += draft.add_passages.keys() - draft.questions.keys()
    if unknown := [query_id for query_id in named if query_id not in known]:
        hint = respelling_hint(unknown, known)
        raise NotFoundError(f"{campaign.name} has no topic {examples(unknown)}.{hint}")
    wanted = {*draft.restore_topics, *draft.questions}
    if both := sorted(wanted.intersection(draft.drop_topics)):
        raise BadValueError(f"Topic {examples(both)} cannot be both dropped and kept. Choose one.")
    texts = [*draft.questions.items(), *draft.texts.items()]
    if blank := [key for key, text in texts if not text.strip()]:
        raise BadValueError(f"The text of {examples(blank)} is empty.")
    added = set[str]().union(*draft.add_passages.values())
    if missing := sorted(added - draft.texts_for_additions().keys()):
        raise BadValueError(f"There is no text for the new passage {examples(missing)}.")
    if empty := [q for q in draft.questions if q not in known and not draft.add_passages.get(q)]:
        raise BadValueError(f"The new topic {examples(empty)} has no passages to compare.")
    pools = stored_pools(campaign)
    sizes = {q: len(pools.get(q, set()).union(ids)) for q, ids in draft.add_passages.items()}
    require_workable_pools(sizes, "Add fewer passages.")
    if draft.budget is not None:
        Campaign(budget=draft.budget).check_settings(only=["budget"])
