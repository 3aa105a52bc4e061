"""Fits the model of Bradley and Terry (1952) to pairwise judgments.

In this model each item i has a log-strength s_i, and beats item j with probability
1 / (1 + exp(s_j - s_i)). A win over a strong opponent therefore counts for more than a win over a
weak opponent.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

# Without a prior, an unbeaten item has no finite strength. The prior is normal with variance 10.
PRIOR_PRECISION = 0.1
_MAX_STEPS = 200
_WIDEST_GAP = 700  # the exponential of a much wider gap between two strengths would overflow
# The time of a dense solution grows with the cube of the number of items.
_MOST_ITEMS_FOR_DENSE = 40


def log_strengths(n_items: int, wins: Mapping[tuple[int, int], float]) -> list[float]:
    """Return the most probable log-strengths, given the count of each (winner, loser)."""
    if not wins:
        return [0.0] * n_items
    counts = np.array(list(wins.values()), dtype=float)
    strengths: list[float] = fit_each(n_items, [(np.array(list(wins)), counts)])[0].tolist()
    return strengths


def fit_each(n_items: int, sets: Sequence[tuple[NDArray[np.int64], _Floats]]) -> _Floats:
    """Return a row of log-strengths for each of several separate sets of judgments.

    A set is given as rows of (winner, loser), and the count of each row. Newton's method fits all
    the sets at once, which is much quicker than fitting small sets one by one.
    """
    size = n_items * len(sets)
    numbered = np.concatenate([pairs + n * n_items for n, (pairs, _) in enumerate(sets)])
    winners, losers = np.ascontiguousarray(numbered.T)
    counts, strengths = np.concatenate([counts for _, counts in sets]), np.zeros(size)

    def upsets_and_slope(at: _Floats) -> tuple[_Floats, _Floats]:
        """Return each loser's probability of winning, and the gradient of the log-posterior."""
        upsets = 1 / (1 + np.exp(np.minimum(at[winners] - at[losers], _WIDEST_GAP)))
        surprise = counts * upsets
        pull = np.bincount(winners, surprise, size) - np.bincount(losers, surprise, size)
        return upsets, pull - PRIOR_PRECISION * at

    upsets, slope = upsets_and_slope(strengths)
    for _ in range(_MAX_STEPS):
        step = _solve(n_items, winners, losers, counts * upsets * (1 - upsets), slope)
        # Convergence is quadratic, so the error after a step this small is that of rounding.
        if np.abs(step).max() < 1e-7:
            return (strengths + step).reshape(len(sets), n_items)
        steepness = slope @ slope
        upsets, slope = upsets_and_slope(strengths + step)
        # A full step can overshoot when the judgments are lopsided.
        while slope @ slope > steepness:
            step /= 2
            upsets, slope = upsets_and_slope(strengths + step)
        strengths += step
    raise ArithmeticError("The Bradley-Terry strengths did not converge.")


def _solve(
    n_items: int,
    winners: NDArray[np.int64],
    losers: NDArray[np.int64],
    weights: _Floats,
    slope: _Floats,
) -> _Floats:
    """Return Newton's step, given how much each judged pair adds to the curvature."""
    size = len(slope)
    totals = np.bincount(winners, weights, size) + np.bincount(losers, weights, size)
    diagonal = totals + PRIOR_PRECISION
    if n_items <= _MOST_ITEMS_FOR_DENSE:
        rows, columns = np.r_[winners, losers, :size], np.r_[losers, winners, :size]
        cells = np.bincount(rows * n_items + columns % n_items, np.r_[-weights, -weights, diagonal])
        steps = np.linalg.solve(cells.reshape(-1, n_items, n_items), slope.reshape(-1, n_items, 1))
        return np.asarray(steps, np.float64).ravel()

    def curvature_times(change: _Floats) -> _Floats:
        pull = weights * (change.take(winners) - change.take(losers))
        of_judgments = np.bincount(winners, pull, size) - np.bincount(losers, pull, size)
        return of_judgments + PRIOR_PRECISION * change

    return _conjugate_gradients(curvature_times, diagonal, slope)


def _conjugate_gradients(
    times: Callable[[_Floats], _Floats], diagonal: _Floats, slope: _Floats
) -> _Floats:
    """Return Newton's step, the more exactly the smaller the slope is (Dembo et al. 1982).

    `times` multiplies by the curvature. SciPy has this method too, but loading it takes longer than
    a report's fits.
    """
    steepness = float(slope @ slope)
    allowed = steepness * min(1e-3, steepness**0.75)
    step, direction, missing, before = np.zeros_like(slope), np.zeros_like(slope), slope, 1.0
    for _ in range(10 * len(slope)):
        if missing @ missing <= allowed:
            break
        scaled = missing / diagonal
        now = float(missing @ scaled)
        direction = scaled + now / before * direction
        effect = times(direction)
        length = now / (direction @ effect)
        step, missing, before = step + length * direction, missing - length * effect, now
    return step
