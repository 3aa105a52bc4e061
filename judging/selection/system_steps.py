"""The steps of a comparison of systems: reach the verdict, and draw the next pairs if it needs any.

Each step draws the open pairs again, unless someone may already be at work on them. Enough pairs
can therefore be kept ready for everyone, and they still follow the latest votes. A step is worked
out without the campaign's lock.
"""

import math
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from django.db.models import Max
from django.utils import timezone

from bandits.systems.choosing import choose_meetings
from bandits.systems.questions import Meeting
from evaluation.systems.votes import Votes
from judging.counting import budget
from judging.counting.reconciling import reconcile_at_once
from judging.db import turns
from judging.db.changes import changing
from judging.db.locks import reload
from judging.db.snapshots import snapshot
from judging.models import Campaign, Item, Pair, Request, Topic
from judging.selection.comparison import Comparison, Texts

#: Each assessor should have one task in progress and the next one ready.
_TASKS_EACH = 2
#: This many crowd workers can start at once. More can as the votes grow.
_CROWD_TASKS = 5
#: The pairs that await an answer may grow to this share of the votes, which bounds the waste.
_SHARE_OF_VOTES = 0.1
#: The most pairs that one step draws for everyone together.
_MOST_PAIRS = 500
#: An estimate of the votes needed must fit its column.
_MOST_NEEDED = 10**9


@dataclass
class _Step:
    """A step that has been worked out, but not stored."""

    comparison: Comparison
    #: The revision of each topic that was marked for advancing when the step began.
    marks: dict[int, int]
    #: The number of the step.
    round: int
    #: The requests that were unfilled then.
    unfilled: dict[Meeting, Request]
    #: The meetings to ask about, the most useful first, besides those that are kept as they are.
    drawn: list[Meeting] = field(default_factory=list)
    kept: list[Meeting] = field(default_factory=list)
    finished: bool = False


def take_step(campaign: Campaign) -> None:
    """Work out a comparison's next step, and store it. Two processes may do so at once."""
    with snapshot():
        reload(campaign)
        if campaign.backlog:
            return
        comparison = Comparison(campaign)
        step = _Step(comparison, _marks(campaign), _highest(campaign, "round") + 1, {})
        for request in campaign.requests.unfilled().order_by("pk"):
            question = comparison.questions[request.topic_id]
            step.unfilled[Meeting(question, *request.systems.split(" "))] = request
        models, is_spent = list(comparison.model_votes().values()), budget.is_spent(campaign)
    if comparison.verdict.outcome != "more_votes":
        step.finished = True
    elif not is_spent:
        _draw(step, _joined(models))
        step.finished = not (step.drawn or step.kept)
    with changing(campaign):
        _store(campaign, step)


def _marks(campaign: Campaign) -> dict[int, int]:
    return dict(campaign.topics_to_advance().values_list("pk", "revision"))


def _highest(campaign: Campaign, column: str) -> int:
    return campaign.requests.aggregate(highest=Max(column))["highest"] or 0


def _joined(models: list[Votes]) -> Votes | None:
    """Return the votes of all the models together."""
    if not models:
        return None
    columns = ("question", "left", "right", "score")
    joined = {name: np.concatenate([getattr(each, name) for each in models]) for name in columns}
    return replace(models[0], **joined)  # type: ignore[arg-type]


def _draw(step: _Step, model_votes: Votes | None) -> None:
    """Choose the meetings, so that everyone who judges has a task of pairs that are new to them."""
    comparison = step.comparison

    def choose(count: int, also_closed: list[Meeting]) -> int:
        meetings = choose_meetings(
            comparison.votes,
            comparison.goal,
            count,
            answers=comparison.answers,
            pending=[*step.kept, *step.drawn],
            closed=[*comparison.closed, *comparison.standing_in_later, *also_closed],
            model_votes=model_votes,
            seed=comparison.seed,
        )
        step.drawn += [_in_stored_order(comparison, meeting) for meeting in meetings]
        return len(meetings)

    for meeting, request in step.unfilled.items():
        is_awaited = request.handed_out or request.provisional
        if request.state == Request.State.RESERVED or (
            is_awaited and not comparison.is_exhausted(comparison.texts_of(meeting))
        ):
            step.kept.append(meeting)
    awaited = sum(not step.unfilled[meeting].provisional for meeting in step.kept)
    wanted = _pairs_wanted(comparison, awaited)
    if wanted and choose(wanted, []) < wanted:
        return
    task_size = comparison.campaign.task_size
    for person in sorted(comparison.panel.members - comparison.panel.quota_met):
        free = [m for m in step.kept if step.unfilled[m].state == Request.State.OPEN] + step.drawn
        if (lacking := task_size - sum(_suits(comparison, person, each) for each in free)) > 0:
            choose(lacking, _unsuitable(comparison, person))


def _in_stored_order(comparison: Comparison, meeting: Meeting) -> Meeting:
    question, one, other = meeting
    is_first = comparison.item_of[question, one] < comparison.item_of[question, other]
    return meeting if is_first else Meeting(question, other, one)


def _pairs_wanted(comparison: Comparison, awaited: int) -> int:
    """Return how many pairs to draw, in whole tasks, if this many already await an answer."""
    campaign, panel = comparison.campaign, comparison.panel
    people = max(1, len(panel.members - panel.quota_met))
    if campaign.has_crowd:
        tasks = _CROWD_TASKS + campaign.assessors.expected().count()
    else:
        tasks = _TASKS_EACH * people
    grown = min(_SHARE_OF_VOTES * len(comparison.votes), comparison.verdict.more_votes or math.inf)
    total = max(tasks * campaign.task_size, 2 * len(comparison.systems), grown)
    wanted = min(max(0, total - awaited), _MOST_PAIRS)
    return math.ceil(wanted / campaign.task_size) * campaign.task_size


def _suits(comparison: Comparison, person: int, meeting: Meeting) -> bool:
    """Return True if this assessor could be given the meeting's pair."""
    texts = comparison.texts_of(meeting)
    own_topics, record = comparison.panel.topics.get(person), comparison.pairs.get(texts)
    is_theirs = own_topics is None or comparison.items[texts[0]].topic_id in own_topics
    return is_theirs and not (record and person in record.seen_by)


def _unsuitable(comparison: Comparison, person: int) -> list[Meeting]:
    """Return the meetings whose pairs this assessor has had, or that are not in their topics."""
    seen = (texts for texts, record in comparison.pairs.items() if person in record.seen_by)
    meetings = [meeting for texts in seen for meeting in comparison.meetings_of(texts)]
    if (own_topics := comparison.panel.topics.get(person)) is not None:
        others = [name for pk, name in comparison.questions.items() if pk not in own_topics]
        pairs = list(combinations(comparison.systems, 2))
        meetings += [Meeting(question, *names) for question in others for names in pairs]
    return meetings


def _store(campaign: Campaign, step: _Step) -> None:
    """Store the step. If results came in meanwhile, it ends nothing, and another step follows."""
    is_current, counted = _marks(campaign) == step.marks, budget.counted(campaign)
    if step.finished and not is_current:
        return
    pair_ids = _replace_requests(campaign, step)
    reconcile_at_once(campaign, pair_ids)
    if not is_current:
        campaign.topics_to_advance().update(due_at=timezone.now())  # so that it is not overdue
        return
    verdict = step.comparison.verdict
    state = Topic.State.DONE if step.finished else Topic.State.RUNNING
    stopped = Topic.Stop.CONFIDENT if verdict.settled else Topic.Stop.CAP if step.finished else ""
    campaign.topics.exclude(state=state, stopped=stopped).update(state=state, stopped=stopped)
    campaign.judgments_needed = 0 if step.finished else min(verdict.more_votes or 0, _MOST_NEEDED)
    campaign.save(update_fields=["judgments_needed"])
    if budget.counted(campaign) == counted:
        campaign.topics_to_advance().update(due_at=None)


def _replace_requests(campaign: Campaign, step: _Step) -> set[int]:
    """Make the open requests those that the step has drawn, and return the new ones' pair ids."""
    comparison = step.comparison
    now = {(r.topic_id, r.systems): r for r in campaign.requests.unfilled()}
    unchanged = {
        meeting: request
        for meeting, old in step.unfilled.items()
        if (request := now.get((old.topic_id, old.systems))) and request.pk == old.pk
        if request.state != Request.State.RESERVED and request.handed_out == old.handed_out
    }
    wanted = {*step.drawn, *step.kept}
    unwanted = [request.pk for meeting, request in unchanged.items() if meeting not in wanted]
    campaign.requests.filter(pk__in=unwanted).delete()

    pairs = _pairs_of({comparison.texts_of(meeting) for meeting in step.drawn})
    duel, moved, new = _highest(campaign, "duel"), [], []
    for place, meeting in enumerate(step.drawn):
        priority, names = step.round + place / len(step.drawn), " ".join(meeting[1:])
        pair = pairs.get(comparison.texts_of(meeting))
        if meeting in unchanged:
            unchanged[meeting].priority = priority
            moved.append(unchanged[meeting])
        elif pair and meeting not in step.unfilled and (pair.topic_id, names) not in now:
            request = Request(campaign=campaign, topic_id=pair.topic_id, pair=pair, systems=names)
            request.duel, request.round, request.priority = duel + place + 1, step.round, priority
            new.append(request)
    turns.update(moved, ["priority"])
    Request.objects.bulk_create(new)
    return {request.pair_id for request in new}


def _pairs_of(wanted: set[Texts]) -> dict[Texts, Pair]:
    """Return a row for each of these pairs, unless an edit has just removed one of its texts."""
    items = Item.objects.filter(pk__in={pk for texts in wanted for pk in texts})
    topic_of = dict(items.values_list("pk", "topic"))
    pooled = {texts for texts in wanted if texts[0] in topic_of and texts[1] in topic_of}
    stored = Pair.objects.filter(first__in={first for first, _ in pooled})
    pairs = {(pair.first_id, pair.second_id): pair for pair in stored}
    missing = sorted(pooled - pairs.keys())
    made = Pair.objects.bulk_create(
        Pair(topic_id=topic_of[first], first_id=first, second_id=second)
        for first, second in missing
    )
    pairs |= zip(missing, made, strict=True)
    return {texts: pairs[texts] for texts in pooled}
