"""Making test pairs, open tasks and reports of broken pairs follow an edit.

The caller holds the campaign's lock.
"""

from collections.abc import Collection, Iterable, Set

from django.db.models import Q, QuerySet
from django.utils import timezone

from judging.assessing.renewing import renew_tokens
from judging.assessing.replacing import replace_slots
from judging.db import turns
from judging.models import Campaign, Change, Item, Problem, Slot, TestPair, Topic

Kind, Answers = Change.Kind, Change.Answers


def update_test_pairs(campaign: Campaign, changes: Iterable[Change]) -> tuple[set[int], list[str]]:
    """Correct, drop or restore test pairs as their texts were. Return their ids, and warnings.

    A test pair with an old text or a dropped question would stand out. If the answers to a text
    are discarded, the right answer to its test pairs is no longer known either.
    """
    pairs = list(TestPair.all.filter(campaign=campaign))
    questions = dict(Topic.all.filter(campaign=campaign).values_list("query_id", "text"))
    before = {pair.pk: (pair.question, pair.better, pair.worse) for pair in pairs}
    by_text: dict[str, list[TestPair]] = {}
    for pair in pairs:
        for text in set(before[pair.pk]):
            by_text.setdefault(text.strip(), []).append(pair)
    changed: dict[int, TestPair] = {}
    to_drop: set[int] = set()
    for_good: set[int] = set()
    for change in changes:
        old = _text_before(change)
        for pair in by_text.get(old, ()):
            question, better, worse = (text.strip() for text in before[pair.pk])
            asks_it = not change.doc_id and question == old
            shows_it = bool(change.doc_id) and old in (better, worse)
            if change.kind == Kind.TOPIC_CORRECTED and asks_it:
                pair.question = change.new_text
            elif change.kind == Kind.PASSAGE_CORRECTED and shows_it and change.answers:
                setattr(pair, "better" if better == old else "worse", change.new_text)
            elif change.kind == Kind.TOPIC_DROPPED and asks_it:
                to_drop.add(pair.pk)
            elif change.kind == Kind.TOPIC_RESTORED and asks_it and pair.shelved:
                pair.dropped = pair.shelved = False
            elif change.kind == Kind.PASSAGE_DROPPED and shows_it:
                if pair.question.strip() != questions[change.query_id].strip():
                    continue
                for_good.add(pair.pk)
            else:
                continue
            changed[pair.pk] = pair
            if change.answers == Answers.DISCARDED:
                for_good.add(pair.pk)
            if pair.better.strip() == pair.worse.strip():
                pair.dropped = True  # it has no right answer, however few others are left
                for_good.add(pair.pk)

    to_drop = {pk for pk in to_drop | for_good if not changed[pk].dropped}
    warnings = []
    remaining = sum(not pair.dropped and pair.pk not in to_drop for pair in pairs)
    if to_drop and remaining < max(1, campaign.tests_per_task):
        to_drop = set()
        warnings.append(
            "The test pairs that show a changed text stay in use, because too few would be left "
            "without them."
        )
    for pk in to_drop:
        changed[pk].dropped = changed[pk].shelved = True
    for pk in for_good:
        changed[pk].shelved = False
    turns.update(list(changed.values()), ["question", "better", "worse", "dropped", "shelved"])
    return set(changed), warnings


def concerning_test_pairs(texts: Set[str], changes: Iterable[Change]) -> list[Change]:
    """Return the changes that can matter to test pairs with these texts."""
    stripped = {text.strip() for text in texts}
    return [change for change in changes if _text_before(change) in stripped]


def _text_before(change: Change) -> str:
    return (change.new_text if change.kind == Kind.TOPIC_RESTORED else change.old_text).strip()


def update_open_tasks(
    campaign: Campaign, topics: Collection[int], items: Collection[int], tests: Collection[int]
) -> bool:
    """Replace the unanswered pairs that have been dropped, and show these corrected texts.

    The corrected topics, items and test pairs are given by id. Return True if a pair was replaced.
    """
    dropped = dropped_slots(campaign)
    replaces_any = dropped.exists()
    replace_slots(campaign, dropped)
    show_corrections(campaign, topics, items, tests)
    return replaces_any


def dropped_slots(campaign: Campaign) -> QuerySet[Slot]:
    """Return the open tasks' unanswered slots whose pair or test pair has been dropped."""
    slots = Slot.objects.filter(task__assessor__campaign=campaign)
    return slots.filter(_is_dropped(campaign), task__ended_at=None, outcome=None)


def show_corrections(
    campaign: Campaign, topics: Collection[int], items: Collection[int], tests: Collection[int]
) -> None:
    """Have the pages load these corrected topics, items and test pairs again."""
    slots = Slot.objects.filter(task__assessor__campaign=campaign)
    renew_tokens(slots.filter(_shows(topics, items, tests)))


def close_problems(
    campaign: Campaign, topics: Collection[int], items: Collection[int], tests: Collection[int]
) -> None:
    """Close the reports of broken pairs that have been dropped, or have a corrected text."""
    problems = Problem.objects.filter(assessor__campaign=campaign, closed_at=None)
    resolved = problems.filter(_is_dropped(campaign) | _shows(topics, items, tests))
    resolved.update(closed_at=timezone.now())


def _is_dropped(campaign: Campaign) -> Q:
    """Return a filter for the slots or problems whose pair or test pair has been dropped."""
    topics = Topic.all.filter(campaign=campaign, dropped=True).values("pk")
    items = Item.all.filter(topic__campaign=campaign, index=None).values("pk")
    tests = TestPair.all.filter(campaign=campaign, dropped=True).values("pk")
    return _shows(topics, items, tests)


def _shows(topics: object, items: object, tests: object) -> Q:
    """Return a filter for slots or problems. Each argument has ids, or is a query for ids."""
    in_pair = Q(pair__topic__in=topics) | Q(pair__first__in=items) | Q(pair__second__in=items)
    return in_pair | Q(test_pair__in=tests)
