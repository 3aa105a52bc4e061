"""Compatibility (Clarke, Vtyurina and Smucker 2021): how close a ranking is to the grades' order.

The ideal ranking lists the documents with a grade above 0, highest grade first, and puts documents
of equal grade in the run's order. Compatibility is the rank-biased overlap (see `rbo`) of the run
with that ideal ranking.
"""

from collections import Counter
from collections.abc import Mapping
from operator import neg

from evaluation.measures.rbo import DEFAULT_P, DEPTH, gain_from_depth


def compatibility(
    scores: Mapping[str, float],
    grades: Mapping[str, float],
    p: float = DEFAULT_P,
    normalize: bool = True,
) -> float:
    """Return the compatibility. With `normalize`, divide it by the ideal ranking's own score."""
    # The authors' script, unlike trec_eval, keeps full precision and breaks ties by ascending id.
    ranking = sorted(zip(map(neg, scores.values()), scores, strict=True))
    # Only the retrieved documents add to the overlap, so only they are given their ideal places.
    next_place, relevant = {}, 0
    for grade, count in sorted(Counter(grades.values()).items(), reverse=True):
        if grade > 0:
            next_place[grade] = relevant
            relevant += count
    gain, shared = gain_from_depth(p), []
    for rank, (_, doc_id) in enumerate(ranking[:DEPTH]):
        if (grade := grades.get(doc_id, 0)) > 0:
            place = next_place[grade]
            next_place[grade] = place + 1
            if place < DEPTH:
                shared.append(gain[rank if rank > place else place])
    overlap = sum(shared, 0.0)
    return overlap / sum(gain[:relevant]) if normalize and relevant else overlap
