"""Preference graph compatibility, or PGC (Luo, Clarke and Smucker 2021).

PGC is the rank-biased overlap (see `rbo`) of a run with an ideal ranking that is built from the
judgments. The judgments form a graph, with a node for each document and an edge from each winner to
its loser. Nodes are removed from the graph into the ideal ranking by repeating three steps:

1. While there is a sink (a node with no wins left), the sink that the run ranks lowest takes the
   last free place.
2. While there is a source (a node with no losses left), the source that the run ranks highest takes
   the first free place.
3. The node with the most wins minus losses takes the first free place. Among equals, the node that
   the run ranks highest is taken.

Each run therefore has its own ideal ranking. `ideal_ranks` builds those of many runs at once.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray

from evaluation.measures.ideal_ranks import Integers, ideal_ranks
from evaluation.measures.rbo import DEFAULT_P, DEPTH, gain_from_depth

UNRETRIEVED = 2**40


def ranks_in(ranking: Iterable[str], doc_ids: Iterable[str]) -> Integers:
    """Return each document's rank, counted from 0, or UNRETRIEVED if the ranking lacks it."""
    rank = dict(zip(ranking, count()))
    return np.fromiter(map(rank.get, doc_ids, repeat(UNRETRIEVED)), np.int64)


class PreferenceGraph:
    """One topic's judgments as edges from winner to loser, repeats included."""

    def __init__(self, edges: Iterable[tuple[str, str]]) -> None:
        ends = [doc_id for edge in edges for doc_id in edge]
        #: The document of each node.
        self.doc_ids = sorted(set(ends))
        nodes = {doc_id: node for node, doc_id in enumerate(self.doc_ids)}
        self._edges = np.array([nodes[doc_id] for doc_id in ends], dtype=np.int64).reshape(-1, 2)

    def ranks(self, ranking: Sequence[str]) -> Integers:
        """Return each node's rank, counted from 0, which is all that PGC needs of a ranking."""
        return ranks_in(ranking, self.doc_ids)

    def pgc(self, ranks: Sequence[Integers] | Integers, p: float = DEFAULT_P) -> list[float]:
        """Return the PGC of several rankings, each given as the result of `ranks`."""
        scores: list[float] = pgc_on_graphs([self._edges], np.array(ranks), p)[0].tolist()
        return scores

    def ideal_ranking(self, ranking: Sequence[str]) -> list[str]:
        """Return the ideal ranking for one run's ranking."""
        ideal = ideal_ranks([self._edges], _places(np.array([self.ranks(ranking)])))
        return [self.doc_ids[node] for node in ideal.ravel().argsort()]


def pgc_on_graphs(
    graphs: Sequence[Integers], ranks: Integers, p: float = DEFAULT_P
) -> NDArray[np.float64]:
    """Return the PGC by each of several graphs of one topic (row) of each ranking (column).

    The nodes are the documents in the order of their ids. A graph is given as rows of (winner,
    loser), and `ranks` has a row from `ranks_in` for each ranking.
    """
    ideal = ideal_ranks(graphs, _places(ranks))
    judged = np.array([len(np.unique(edges)) for edges in graphs])[:, None, None]
    in_both_from = np.where(ideal < judged, np.maximum(ideal, ranks), DEPTH)
    scores: NDArray[np.float64] = _gains(p).take(in_both_from, mode="clip").sum(axis=-1)
    return scores


def _places(ranks: Integers) -> Integers:
    """Number the nodes in the order of each ranking. Unretrieved nodes go by their ids."""
    return ranks.argsort(kind="stable").argsort()


@lru_cache(maxsize=16)
def _gains(p: float) -> NDArray[np.float64]:
    return np.array([*gain_from_depth(p), 0])


class PgcScorer:
    """The runs that await their PGC, since a topic's rankings are scored much faster together."""

    def __init__(self, prefs: Mapping[str, list[tuple[str, str]]]) -> None:
        self._graphs = {q: PreferenceGraph(edges) for q, edges in prefs.items()}
        self._ranks: dict[str, dict[str, Integers]] = {}

    def add(self, run_name: str, rankings: Mapping[str, Sequence[str]]) -> None:
        for query_id, graph in self._graphs.items():
            if query_id in rankings:
                self._ranks.setdefault(query_id, {})[run_name] = graph.ranks(rankings[query_id])

    def score(self, p: float) -> Iterator[tuple[str, str, float]]:
        """Yield the run's name, the topic's id and the PGC, for every ranking that was added."""
        for query_id, by_run in self._ranks.items():
            values = self._graphs[query_id].pgc(list(by_run.values()), p)
            yield from zip(by_run, repeat(query_id), values)
