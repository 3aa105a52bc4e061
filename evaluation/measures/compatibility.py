"""Compatibility (Clarke, Vtyurina and Smucker 2021): how close a ranking is to the grades' order.

The ideal ranking lists the documents with a grade above 0, highest grade first, and puts documents
of equal grade in the run's order. Compatibility is the rank-biased overlap (see `rbo`) of the run
with that ideal ranking.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from operator import neg

from evaluation.measures.rbo import DEFAULT_P, DEPTH, gain_from_depth


def compatibility(
    scores: Mapping[str, float],
    grades: Mapping[str, float],
    p: float = DEFAULT_P,
    normalize: bool = True,
) -> float:
    """Return the compatibility. With `normalize`, divide it by the ideal ranking's own score."""
    return next(compatibilities([scores], grades, p, normalize))


def compatibilities(
    runs: Iterable[Mapping[str, float]],
    grades: Mapping[str, float],
    p: float = DEFAULT_P,
    normalize: bool = True,
) -> Iterator[float]:
    """Yield the same as `compatibility` for each of several runs' scores on one topic."""
    first_places, relevant = {}, 0
    for grade, count in sorted(Counter(grades.values()).items(), reverse=True):
        if grade > 0:
            first_places[grade] = relevant
            relevant += count
    gain = gain_from_depth(p)
    most = sum(gain[:relevant]) if normalize and relevant else 1.0
    for scores in runs:
        # The authors' script, unlike trec_eval, keeps full precision and breaks ties by lowest id.
        ranking = sorted(zip(map(neg, scores.values()), scores, strict=True))
        # Only the retrieved documents add to the overlap, so only they get their ideal places.
        next_place, shared = first_places.copy(), []
        for rank, (_, doc_id) in enumerate(ranking[:DEPTH]):
            if (grade := grades.get(doc_id, 0)) > 0:
                place = next_place[grade]
                next_place[grade] = place + 1
                if place < DEPTH:
                    shared.append(gain[rank if rank > place else place])
        yield sum(shared, 0.0) / most
