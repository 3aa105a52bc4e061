"""Read what `adaptive` and the report know besides the winners: who judged, and what models say."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from django.db.models.functions import Length

from bandits.adaptive.answers import Background, Record, Source
from judging.model_judges.scores import model_scores
from judging.models import Assessor, Campaign, Item

#: Sides look shuffled if the items lean to them by at most this many standard errors.
_MOST_ERRORS = 3


class _Line(NamedTuple):
    """A judgment from a file, with the ids of its items."""

    pk: int
    left: int
    right: int
    left_won: bool


def model_backgrounds(campaign: Campaign) -> dict[int, Background]:
    """Return the models' scores and the items' lengths, by topic id and then by item index.

    The result is empty if no model has scored anything.
    """
    scores = model_scores(campaign)
    if not scores:
        return {}
    lengths = defaultdict(list)
    items = Item.objects.filter(topic__in=campaign.topics.all())
    for topic_id, length in items.values_list("topic", Length("text")):
        lengths[topic_id].append(length)
    return {
        pk: Background({label: by_topic.get(pk, {}) for label, by_topic in scores.items()}, own)
        for pk, own in lengths.items()
    }


def read_sources(campaign: Campaign) -> dict[int, Source]:
    """Return who gave each submitted judgment and which side won, by the judgment's id.

    A file may list the winner first, or the passage with the higher rank or the lower id. That
    would look like a bias for a side, so a file's sides are used only if they look shuffled.
    """
    sources, files = {}, defaultdict(list)
    rows = campaign.judgments.filter(pending=False).values_list(
        "pk", "assessor", "batch", "outcome", "first_on_left", "pair__first", "pair__second"
    )
    for pk, who, batch, outcome, on_left, *items in rows:
        left_won = None if on_left is None or outcome.is_tie else outcome.choice(on_left) == "left"
        sources[pk] = Source(who, left_won if batch is None else None)
        if batch is not None and left_won is not None:
            left, right = items if on_left else items[::-1]
            files[batch].append(_Line(pk, left, right, left_won))
    # Small files show their order only when they are taken together.
    shuffled = [own for own in files.values() if _look_shuffled(own)]
    lines = [line for own in shuffled for line in own]
    if len(shuffled) == 1 or _look_shuffled(lines):
        for line in lines:
            sources[line.pk] = Source(sources[line.pk].assessor, line.left_won)
    return sources


def _look_shuffled(lines: list[_Line]) -> bool:
    """Return whether both sides have won, and each item is on the left about half of the time."""
    shown = {(line.left, line.right) for line in lines}
    left, right = Counter(item for item, _ in shown), Counter(item for _, item in shown)
    counts = left + right
    excess = sum((left[item] - right[item]) ** 2 - count for item, count in counts.items())
    error = math.sqrt(sum(2 * count * (count - 1) for count in counts.values()))
    return len({line.left_won for line in lines}) == 2 and excess <= _MOST_ERRORS * error


def read_records(campaign: Campaign) -> dict[Hashable, Record]:
    """Return each assessor's test results by their id, less the tests that the operator excused."""
    records: dict[Hashable, Record] = {}
    for each in campaign.assessors.order_by("pk"):
        right = each.tests_right - each.excused_tests_right
        wrong = each.tests_answered - each.excused_tests_answered - right
        if each.decision == Assessor.Decision.IGNORE_TESTS:
            right = wrong = 0
        is_excluded = each.status == Assessor.Status.EXCLUDED
        records[each.pk] = Record(max(right, 0), max(wrong, 0), is_excluded)
    return records
