"""Gives the same values as `ppref`, for many rankings of one topic at once."""

import numpy as np
from numpy.typing import NDArray

from evaluation.measures.ideal_ranks import Integers
from evaluation.measures.ppref import weight_at

_Floats = NDArray[np.float64]


def ppref_and_wpref(
    winners: Integers, losers: Integers, lengths: Integers
) -> tuple[_Floats, _Floats]:
    """Return each ranking's ppref and wpref, which are NaN if it has no judged document.

    `winners` and `losers` have a row for each ranking and a column for each judgment. They hold
    ranks as `pgc.ranks_in` gives them. `lengths` has the number of documents in each ranking.
    """
    right, either = winners < losers, winners != losers
    lower = np.minimum(np.maximum(winners, losers), lengths[:, None])
    weights = np.array([weight_at(rank + 1) for rank in range(lower.max() + 1)])
    # The first 24 bits of the weights add up without rounding, and so do the others. The totals
    # therefore equal those of `math.fsum` to the last bit.
    coarse = weights.astype(np.float32).astype(np.float64)
    parts = coarse[lower], (weights - coarse)[lower]
    gained, possible = (
        sum(np.einsum("ij,ij->i", p, each) for p in parts) for each in (right, either)
    )
    with np.errstate(invalid="ignore"):
        return right.sum(axis=1) / either.sum(axis=1), np.divide(gained, possible)
