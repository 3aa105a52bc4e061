"""Score every run on every topic, by each measure that the campaign's data allows."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from evaluation.formats.qrels import Qrels
from evaluation.measures.compatibility import compatibilities
from evaluation.measures.graded import GRADED
from evaluation.measures.pgc import UNRETRIEVED, PreferenceGraph
from evaluation.measures.ppref_of_runs import ppref_and_wpref
from evaluation.significance import Floats, measured_means
from evaluation.wins import decided
from judging.reports.data import CampaignData, TopicRecord

_Copy = TypeVar("_Copy")

MRR, EXPECTED_MRR, PGC, NDCG, COMPAT = "MRR", "Expected MRR", "PGC", "nDCG@10", "Compat"
_NDCG_DEPTH = 10
# These explanations are shown below the report's table of runs.
_MRR_MEANING = (
    "Mean reciprocal rank. A run scores 1 on a topic if it ranks a best passage first, 1/2 if "
    "second, and so on, and 0 if it retrieves none."
)
_ON_PREFERENCES = {
    PGC: "Preference graph compatibility: how similar the run is to a ranking that follows the "
    "judgments, with most weight on the top ranks (rank-biased overlap, persistence 0.95). It is "
    "not normalised, so with small pools even a perfect run scores well below 1.",
    "ppref": "Precision of preferences: of the judgments that involve a passage in the run, the "
    "share in which the run ranks the preferred passage higher. Topics with no such judgment are "
    "left out.",
    "wpref": "Weighted ppref, in which judgments near the top of the run count for more.",
}
_ON_GRADES = {
    NDCG: "Normalised discounted cumulative gain of the top 10. It uses the relevance grades in "
    "the qrels, and none of the side-by-side judgments.",
    COMPAT: "Compatibility: how similar the run is to an ideal ranking by the grades in the qrels "
    "(rank-biased overlap, persistence 0.95). An ideal run scores 1.",
}


@dataclass
class Measure:
    """The scores of all runs by one measure."""

    name: str
    meaning: str
    query_ids: list[str]
    #: A row for each of `CampaignData.runs` and a column per topic. NaN means not measured.
    scores: Floats
    #: Whether it is MRR on a label set, and not on the campaign's own best passages.
    other_labels: bool = False

    @property
    def means(self) -> Floats:
        return measured_means(self.scores)

    @property
    def measured(self) -> NDArray[np.bool_]:
        """For each run, whether it has a score on at least one topic."""
        return ~np.isnan(self.means)


def possible_measures(grades: Collection[float], label_sets: Sequence[str]) -> list[str]:
    """Return the names of the report's measures, given the qrels' grades and the label sets."""
    whole = all(grade == int(grade) for grade in grades)
    on_grades = [name for name in _ON_GRADES if whole or name != NDCG]
    on_labels = [f"MRR on {name}" for name in label_sets]
    return [MRR, EXPECTED_MRR, *_ON_PREFERENCES, *(on_grades if grades else []), *on_labels]


def measure_runs(
    data: CampaignData, on_measure: Callable[[Measure], object] = lambda measure: None
) -> list[Measure]:
    """Return the runs' scores by every measure that has at least one topic to score.

    `on_measure` is called with each of them as soon as it is ready.
    """
    measures = []
    for measure in _measures(data) if data.runs else ():
        if measure.query_ids:
            measures.append(measure)
            on_measure(measure)
    return measures


def _measures(data: CampaignData) -> Iterator[Measure]:
    best = {record.query_id: record.doc_ids(record.topic.best) for record in data.scored}
    judged = {r.query_id: r.pool.union(data.qrels.get(r.query_id, ())) for r in data.scored}
    yield _without_unjudged_runs(data, mrr_on(data, best, MRR, _MRR_MEANING), judged)
    pgc, *others = _on_preferences(data)
    yield _without_unjudged_runs(data, pgc, judged)
    yield from others
    qrels = {q: grades for q, grades in data.qrels.items() if q not in data.unranked}
    for measure in _on_grades(data, qrels) if qrels else ():
        if measure.name != NDCG or has_whole_grades(data.qrels):
            yield _without_unjudged_runs(data, measure, qrels)
    for name, labels in data.label_sets.items():
        # Only the topics with a result are scored, so that this can be compared with plain MRR.
        shared = {query_id: labels[query_id] for query_id in best if query_id in labels}
        meaning = f"MRR with the best passages taken from the label set {name}."
        measure = mrr_on(data, shared, f"MRR on {name}", meaning)
        measure.other_labels = True
        yield _without_unjudged_runs(data, measure, judged)


def _without_unjudged_runs(
    data: CampaignData, measure: Measure, judged: Mapping[str, Collection[str]]
) -> Measure:
    """Mark a run as not measured if it scores 0 throughout and none of its top ranks was judged."""
    for scores, run in zip(measure.scores, data.runs, strict=True):
        if not scores.any() and not any(
            doc_id in judged[q] for q in measure.query_ids for doc_id in data.top_ranks(run, q)
        ):
            scores[:] = np.nan
    return measure


def as_reported(value: float) -> float | None:
    """Return None for NaN, which pages and files then show as missing."""
    return None if math.isnan(value) else float(value)


def has_whole_grades(qrels: Qrels) -> bool:
    return all(grade == int(grade) for grades in qrels.values() for grade in grades.values())


def mrr_on(
    data: CampaignData, best: Mapping[str, Sequence[str]], name: str, meaning: str
) -> Measure:
    """Return the runs' reciprocal ranks, given the best documents by query id."""
    columns = [
        reciprocal_ranks(data, query_id, [doc_ids])[:, 0] for query_id, doc_ids in best.items()
    ]
    scores = np.array(columns).reshape(len(best), len(data.runs)).T
    return Measure(name, meaning, list(best), scores)


def reciprocal_ranks(
    data: CampaignData, query_id: str, candidates: Sequence[Sequence[str]]
) -> Floats:
    """Return the reciprocal rank that each run (row) gets if each candidate (column) is best.

    A candidate is a list of document ids, and the one that the run ranks highest decides.
    """
    ranks = data.ranks[query_id].of(doc_id for doc_ids in candidates for doc_id in doc_ids)
    reciprocals = np.where(ranks == UNRETRIEVED, 0, 1 / (ranks + 1))
    table = np.zeros((len(candidates), len(data.runs)))
    owners = np.repeat(np.arange(len(candidates)), list(map(len, candidates)))
    np.maximum.at(table, owners, reciprocals.T)
    return np.ascontiguousarray(table.T)


def item_ranks(data: CampaignData, record: TopicRecord) -> Floats:
    """Return the reciprocal rank that each run (row) gets if each item (column) is best."""
    return reciprocal_ranks(data, record.query_id, [item.doc_ids for item in record.items])


def between_copies(
    wins: Iterable[Sequence[int]], copies: Sequence[Sequence[_Copy]]
) -> list[tuple[_Copy, _Copy]]:
    """Repeat each (winner, loser) for every copy of either. `copies` lists them by item."""
    return [edge for won, lost in wins for edge in product(copies[won], copies[lost])]


def _on_preferences(data: CampaignData) -> list[Measure]:
    """Score the runs by PGC, ppref and wpref, on the topics in which a judgment has a winner."""
    by_topic = {}
    for record in data.scored:
        copies = [item.doc_ids for item in record.items]
        if edges := between_copies(decided(record.duels), copies):
            ranks, graph = data.ranks[record.query_id], PreferenceGraph(edges)
            winners, losers = map(ranks.of, zip(*edges, strict=True))
            pgc = graph.pgc(ranks.of(graph.doc_ids))
            by_topic[record.query_id] = pgc, *ppref_and_wpref(winners, losers, ranks.lengths)
    shape = len(by_topic), len(_ON_PREFERENCES), len(data.runs)
    scores = np.reshape(list(by_topic.values()), shape).transpose(1, 2, 0).copy()
    return _named(_ON_PREFERENCES, list(by_topic), scores)


def _on_grades(data: CampaignData, qrels: Qrels) -> list[Measure]:
    """Score the runs by nDCG@10 and by compatibility."""
    runs = data.runs.values()
    ndcg, compat = scores = np.zeros((len(_ON_GRADES), len(runs), len(qrels)))
    for column, (query_id, grades) in enumerate(qrels.items()):
        highest = sorted(grades.values())[-_NDCG_DEPTH:]
        for row, run in enumerate(runs):
            top = [grades.get(doc_id, 0) for doc_id in run.ranking(query_id, _NDCG_DEPTH)]
            ndcg[row, column] = GRADED["nDCG"](top, highest, _NDCG_DEPTH, 1)
        compat[:, column] = [*compatibilities((run.scores_on(query_id) for run in runs), grades)]
    return _named(_ON_GRADES, list(qrels), scores)


def _named(meanings: Mapping[str, str], query_ids: list[str], scores: Floats) -> list[Measure]:
    return [
        Measure(name, meaning, query_ids, own)
        for (name, meaning), own in zip(meanings.items(), scores, strict=True)
    ]
