"""Preference graph compatibility (Luo, Clarke and Smucker 2021)."""

from collections import Counter
from collections.abc import Iterable, Sequence

from evaluation.measures.rbo import rank_biased_overlap

DEFAULT_P = 0.95


class PreferenceGraph:
    """One topic's judgments as edges from winner to loser, repeats included."""

    def __init__(self, edges: Iterable[tuple[str, str]]) -> None:
        counts = Counter(edges)
        self._doc_ids = sorted({doc_id for edge in counts for doc_id in edge})
        self._beaten: dict[str, dict[str, int]] = {doc_id: {} for doc_id in self._doc_ids}
        self._beaten_by: dict[str, dict[str, int]] = {doc_id: {} for doc_id in self._doc_ids}
        for (winner, loser), count in counts.items():
            self._beaten[winner][loser] = self._beaten_by[loser][winner] = count

    def pgc(self, ranking: Sequence[str], p: float = DEFAULT_P) -> float:
        return rank_biased_overlap(ranking, self.ideal_ranking(ranking), p)

    def ideal_ranking(self, ranking: Sequence[str]) -> list[str]:
        """The greedy order of the graph, with every free choice made in the run's favour."""
        retrieved = [doc_id for doc_id in ranking if doc_id in self._beaten]
        order = list(dict.fromkeys(retrieved + self._doc_ids))
        wins = {doc_id: sum(self._beaten[doc_id].values()) for doc_id in order}
        losses = {doc_id: sum(self._beaten_by[doc_id].values()) for doc_id in order}

        def remove(doc_id: str) -> str:
            order.remove(doc_id)
            for loser, count in self._beaten[doc_id].items():
                losses[loser] -= count
            for winner, count in self._beaten_by[doc_id].items():
                wins[winner] -= count
            return doc_id

        head: list[str] = []
        tail: list[str] = []
        while order:
            while (sink := next((d for d in reversed(order) if not wins[d]), None)) is not None:
                tail.append(remove(sink))
            while (source := next((d for d in order if not losses[d]), None)) is not None:
                head.append(remove(source))
            if order:
                head.append(remove(max(order, key=lambda d: wins[d] - losses[d])))
        return head + tail[::-1]
