"""Describe each topic: its items in order, their probabilities of being best, and their wins."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bandits.adaptive.probabilities import best_probabilities
from evaluation.aggregation import linked_groups
from evaluation.significance import Floats
from evaluation.wins import Tie, WinOrTie, count_by_item
from judging.models import Item, Topic
from judging.reports.data import TopicRecord

# A topic without a final shows this many items in its table of wins.
_LEADERS = 6


@dataclass
class ItemRow:
    """One item's row in its topic's table."""

    item: Item
    #: The row's number, from 1.
    position: int
    #: The same as `position`, except that items that tie share a place.
    place: int
    best: bool
    #: None if the topic's result is only predicted from models.
    probability: float | None
    rounds_survived: int | None
    wins: int
    losses: int
    ties: int


class Meetings(NamedTuple):
    """One item's results against another."""

    wins: int
    losses: int
    ties: int


@dataclass
class WinRow:
    """One item's row in the table of wins between the leading items."""

    row: ItemRow
    #: The results against each item of the table in turn; None where they never met.
    against: list[Meetings | None]

    @property
    def wins(self) -> float:
        """The item's wins in the table, with a tie as half a win."""
        return sum(score.wins + score.ties / 2 for score in self.against if score)


@dataclass
class TopicReport:
    """What the report says about one topic."""

    record: TopicRecord
    rows: list[ItemRow]
    #: The wins in the final or, if there was none, all the wins among the leading items.
    win_table: list[WinRow]

    @property
    def best(self) -> list[ItemRow]:
        return [row for row in self.rows if row.best]

    @property
    def passage_count(self) -> int:
        return sum(len(row.item.doc_ids) for row in self.rows)

    @property
    def confidence(self) -> float:
        """The probability that the truly best item is one of the items that are named best."""
        return sum(row.probability or 0 for row in self.best)

    @property
    def groups_with_a_best(self) -> int:
        """How many groups of items, never compared with each other, each have a best item."""
        groups = linked_groups(self.record.duels)
        return sum(not group.isdisjoint(self.record.topic.best) for group in groups)

    @property
    def unfinished(self) -> bool:
        return self.record.topic.state != Topic.State.DONE


def probabilities_of_being_best(records: list[TopicRecord]) -> dict[str, Floats]:
    """Return each item's probability of being best, by query id and then by the item's index.

    The model is that of the selector `adaptive`, whichever selector chose the pairs. Topics with
    neither a judgment nor a result are left out, and so are those predicted from models.
    """
    started = [r for r in records if (r.reported or r.duels) and not r.model_alone]
    if not started:
        return {}
    fit = best_probabilities(
        [(len(r.items), r.distinct_duels) for r in started],
        backgrounds=[r.models._replace(sources=dict(enumerate(r.sources))) for r in started],
        records=started[0].tests,
    )
    return {r.query_id: np.array(p) for r, p in zip(started, fit.probabilities, strict=True)}


def probability_lines(records: list[TopicRecord], by_topic: dict[str, Floats]) -> Iterator[str]:
    """Yield `topic doc probability` for every passage, with a topic's most probable first."""
    for record in records:
        rows = zip(by_topic.get(record.query_id, ()), record.items, strict=False)
        for probability, item in sorted(rows, key=lambda row: -row[0]):
            yield from (f"{record.query_id} {doc_id} {probability:.6f}" for doc_id in item.doc_ids)


def describe_topic(record: TopicRecord, probabilities: Floats | None) -> TopicReport:
    wins, losses, ties = count_by_item(record.duels)
    survived = _rounds_survived(record)
    rows: list[ItemRow] = []
    for tier in record.topic.standings:
        place = len(rows) + 1
        for index in sorted(tier, key=lambda i: losses[i] - wins[i]):
            item, best = record.items[index], index in record.topic.best
            counts = survived.get(index), wins[index], losses[index], ties[index]
            probability = None if probabilities is None else float(probabilities[index])
            rows.append(ItemRow(item, len(rows) + 1, place, best, probability, *counts))
    finalists = {index for duel in record.final for index in duel}
    leaders = [row for row in rows if row.item.index in finalists] or rows[:_LEADERS]
    table = _win_table(leaders, record.final or record.duels) if record.duels else []
    return TopicReport(record, rows, table)


def _rounds_survived(record: TopicRecord) -> dict[int, int]:
    """Return how many rounds each item got through. A best item got through all of them."""
    rounds = enumerate(record.rounds)
    survived = {index: before for before, duels in rounds for duel in duels for index in duel}
    if record.rounds and record.first_stage_is_over:
        extension = record.topic.extensions.filter(stage=2).first()
        best = extension.before["best"] if extension else record.topic.best
        survived.update(dict.fromkeys(best, len(record.rounds)))
    return survived


def _win_table(leaders: list[ItemRow], duels: list[WinOrTie]) -> list[WinRow]:
    counts = Counter(duels)

    def score(one: int, other: int) -> Meetings | None:
        pair = Meetings(counts[one, other], counts[other, one], counts[Tie((one, other))])
        return pair if any(pair) else None

    return [
        WinRow(row, [score(row.item.index, other.item.index) for other in leaders])
        for row in leaders
    ]
