"""Check whether the results would come out the same again.

Each check splits a topic's judgments into two sets, lets each set name its best items, and compares
the two. One check uses the earlier and the later answers to each pair of the final. The other uses
random halves of all the judgments.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from statistics import fmean

import numpy as np

from evaluation.aggregation import SAME_SCORE, linked_groups
from evaluation.agreement import most_wins, twin_finals
from evaluation.bradley_terry import fit_each
from evaluation.measures.ideal_ranks import Integers
from evaluation.measures.pgc import pgc_on_graphs
from evaluation.significance import Floats, kendall_tau, measured_means
from evaluation.wins import Tie, WinOrTie, decided
from judging.reports.analysis.measures import between_copies, item_ranks
from judging.reports.data import CampaignData, TopicRecord

SPLITS = 10
_SPLITS_FOR_PGC = 3  # PGC is slow to compute, and varies little from split to split
# This check scores every run 12 times by PGC, so a larger pool leaves PGC out of it.
_LARGEST_POOL_FOR_PGC = 500

#: A topic, and the best items by each of two separate sets of its judgments.
BestByTwoSets = list[tuple[TopicRecord, set[int], set[int]]]


@dataclass
class Replication:
    """How well two separate sets of judgments agree, over all topics."""

    topics: int
    #: The number of topics in which the two sets share a best item. For halves, this is a mean.
    shared: float
    #: The number to expect if each set named its best items at random.
    shared_at_random: float
    #: Kendall's tau between the orders of the runs by the two sets.
    mrr_tau: float | None = None
    pgc_tau: float | None = None
    #: The same with random answers. It can be well above 0, because the sets share their pools.
    random_mrr_tau: float | None = None
    random_pgc_tau: float | None = None
    #: The median difference between a run's MRR by one set and by the other.
    mrr_shift: float | None = None


def compare_finals(data: CampaignData) -> Replication | None:
    """Compare the earlier with the later answers in finals that judged every pair twice."""
    twins = [(r, twin_finals(r.distinct_final)) for r in data.reported if decided(r.distinct_final)]
    bests = [(record, most_wins(two[0]), most_wins(two[1])) for record, two in twins if two]
    sizes = [len({i for duel in record.final for i in duel}) for record, _, _ in bests]
    return _replication(data, bests, sizes, _item_ranks(data)) if bests else None


def compare_halves(data: CampaignData) -> Replication | None:
    """Compare random halves of the judgments, and return the means over several splits.

    Each half names its best items by a Bradley-Terry model.
    """
    records = [record for record in data.reported if _can_be_halved(record.distinct_duels)]
    if not records:
        return None
    rng, ranks = random.Random(0), _item_ranks(data)
    duels = [_as_array(record.distinct_duels) for record in records]
    splits = [[_halve(own, rng) for own in duels] for _ in range(SPLITS)]
    for _ in range(SPLITS if len(data.runs) > 1 else 0):
        splits.append([_halve(own, rng) for own in [_at_random(own, rng) for own in duels]])
    # By topic: the two halves of the first split, then those of the second, and so on.
    halves = [[half for split in own for half in split] for own in zip(*splits, strict=True)]
    bests = [_strongest(record, own) for record, own in zip(records, halves, strict=True)]
    sizes = [len(record.items) for record in records]
    results = [
        _replication(
            data,
            [(r, own[2 * n], own[2 * n + 1]) for r, own in zip(records, bests, strict=True)],
            sizes,
            ranks,
        )
        for n in range(len(splits))
    ]
    if len(data.runs) > 1 and max(sizes) <= _LARGEST_POOL_FOR_PGC:
        chosen = [n for n in range(len(splits)) if n % SPLITS < _SPLITS_FOR_PGC]
        by_topic = [
            _pgc(data, record, [own[2 * n + half] for n in chosen for half in (0, 1)])
            for record, own in zip(records, halves, strict=True)
        ]
        means = [measured_means(scores) for scores in np.stack(by_topic, axis=-1)]
        for n, first, second in zip(chosen, means[::2], means[1::2], strict=True):
            results[n].pgc_tau = kendall_tau(first, second)
    real, at_random = results[:SPLITS], results[SPLITS:]
    return Replication(
        topics=len(records),
        shared=fmean(split.shared for split in real),
        shared_at_random=fmean(split.shared_at_random for split in real),
        mrr_tau=_mean([split.mrr_tau for split in real]),
        pgc_tau=_mean([split.pgc_tau for split in real]),
        random_mrr_tau=_mean([split.mrr_tau for split in at_random]),
        random_pgc_tau=_mean([split.pgc_tau for split in at_random]),
        mrr_shift=_mean([split.mrr_shift for split in real]),
    )


def _can_be_halved(duels: list[WinOrTie]) -> bool:
    """Return whether each half has enough judgments to link all the judged items.

    With fewer, the halves are about different passages, so they disagree however good the
    assessors are. If all the judgments are ties, the halves could not disagree.
    """
    groups = linked_groups(duels)
    return bool(decided(duels)) and len(groups) == 1 and len(duels) // 2 >= len(groups[0]) - 1


def _pgc(data: CampaignData, record: TopicRecord, sets: list[Integers]) -> Floats:
    """Return the PGC by each set of a topic's judgments (row) of each run (column).

    A set that has only ties gives NaN, and so does a topic on which the runs are not scored.
    """
    doc_ids = sorted(record.pool)
    node_of = {doc_id: node for node, doc_id in enumerate(doc_ids)}
    copies = [[node_of[doc_id] for doc_id in item.doc_ids] for item in record.items]
    graphs = [
        np.array(between_copies(duels[duels[:, 2] == 0, :2].tolist(), copies), np.int64).reshape(
            -1, 2
        )
        for duels in sets
    ]
    scores = pgc_on_graphs(graphs, data.ranks[record.query_id].of(doc_ids))
    scores[[not len(edges) or record.query_id in data.unranked for edges in graphs]] = np.nan
    return scores


def _as_array(duels: list[WinOrTie]) -> Integers:
    """Return a row for each judgment, with its winner, its loser, and 1 if it is really a tie."""
    return np.array([(*duel, isinstance(duel, Tie)) for duel in duels], np.int64)


def _at_random(duels: Integers, rng: random.Random) -> Integers:
    """Give each judgment that has a winner a random one. Ties stay ties."""
    turned = np.array([not is_tie and rng.random() >= 0.5 for is_tie in duels[:, 2].tolist()])
    return np.where(turned[:, None], duels[:, [1, 0, 2]], duels)


def _replication(
    data: CampaignData, bests: BestByTwoSets, sizes: list[int], ranks: dict[str, Floats]
) -> Replication:
    shared = sum(not one.isdisjoint(other) for _, one, other in bests)
    sized = zip(sizes, bests, strict=True)
    at_random = sum(_probability_of_overlap(size, len(a), len(b)) for size, (_, a, b) in sized)
    result = Replication(len(bests), shared, at_random)
    if data.runs and (scored := [each for each in bests if each[0].query_id in ranks]):
        by_topic = [[ranks[r.query_id][:, list(b)].max(axis=1) for b in two] for r, *two in scored]
        first, second = np.mean(by_topic, axis=0)
        result.mrr_tau = kendall_tau(first, second)
        result.mrr_shift = float(np.median(np.abs(first - second)))
    return result


def _probability_of_overlap(size: int, one: int, other: int) -> float:
    """Return the probability that random sets of `one` and `other` of `size` items overlap."""
    return 1.0 - prod(max(0, size - one - k) / (size - k) for k in range(other))


def _item_ranks(data: CampaignData) -> dict[str, Floats]:
    return {record.query_id: item_ranks(data, record) for record in data.scored}


def _halve(duels: Integers, rng: random.Random) -> tuple[Integers, Integers]:
    shuffled = duels[rng.sample(range(len(duels)), len(duels))]
    return shuffled[::2], shuffled[1::2]


def _strongest(record: TopicRecord, halves: list[Integers]) -> list[set[int]]:
    """Return the strongest items by each of these sets of judgments. A tie is half a win each."""
    sets = []
    for duels in halves:
        rows = np.concatenate([duels, duels[duels[:, 2] == 1][:, [1, 0, 2]]])
        sets.append((rows[:, :2], 1 - rows[:, 2] / 2))
    return [
        set(np.flatnonzero(strengths.max() - strengths <= SAME_SCORE).tolist())
        for strengths in fit_each(len(record.items), sets)
    ]


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
