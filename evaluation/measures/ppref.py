"""Precision of preferences, or ppref, and its weighted form wpref (Carterette et al. 2008).

ppref is the share of the judgments in which the run ranks the winner above the loser. wpref gives
each judgment the weight 1 / log2(r + 1), where r is the rank of its lower document. A document that
the run lacks ranks after the run's last, and a judgment between two such documents is left out.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count
from math import fsum, log2


def ppref(ranking: Sequence[str], outcomes: Iterable[tuple[str, str]]) -> float | None:
    """Return the ppref for (winner, loser) pairs, or None if no judged document is ranked."""
    right, wrong = _lower_ranks(ranking, outcomes)
    return len(right) / (len(right) + len(wrong)) if right or wrong else None


def wpref(ranking: Sequence[str], outcomes: Iterable[tuple[str, str]]) -> float | None:
    """Return the wpref for (winner, loser) pairs, or None if no judged document is ranked."""
    right, wrong = (list(map(weight_at, ranks)) for ranks in _lower_ranks(ranking, outcomes))
    return fsum(right) / fsum(right + wrong) if right or wrong else None


@cache
def weight_at(rank: int) -> float:
    """Return wpref's weight for a judgment whose lower document has this rank, counted from 1."""
    return 1 / log2(rank + 1)


def _lower_ranks(
    ranking: Sequence[str], outcomes: Iterable[tuple[str, str]]
) -> tuple[list[int], list[int]]:
    """Return the lower document's rank for the judgments that are ordered rightly, and wrongly."""
    rank_of, unretrieved = dict(zip(ranking, count(1))).get, len(ranking) + 1
    right, wrong = [], []
    for winner, loser in outcomes:
        winner_rank, loser_rank = rank_of(winner, unretrieved), rank_of(loser, unretrieved)
        if winner_rank < loser_rank:
            right.append(loser_rank)
        elif loser_rank < winner_rank:
            wrong.append(winner_rank)
    return right, wrong
