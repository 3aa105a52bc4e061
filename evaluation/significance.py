"""Confidence intervals for the scores of runs, and tests of the differences between runs.

An array of scores has a row for each run and a column for each topic. NaN marks a score that was
not measured.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluation.output.marks import ALPHA as ALPHA

Floats = NDArray[np.float64]
_Singles = NDArray[np.float32]

RESAMPLES = 10_000
_MOST_TOPICS_TO_ENUMERATE = 16
# Work is done in blocks that fit into the processor's cache.
_PAIRS_PER_BLOCK, _TILTED_PER_BLOCK, _TOPICS_PER_BLOCK, _RESAMPLES_PER_BLOCK = 128, 16, 64, 256
_ROUNDING = 5e-7  # sums that are this close count as equal
# A hit is a flip of signs that gives a sum at least as extreme as the observed sum. This many hits,
# or this many tilted flips, give a p-value a relative error of about 5%.
_ENOUGH_HITS = 400
_TILTED_FLIPS = 2_000
_LOWEST_EXPONENT = -80  # below this, 32-bit numbers become subnormal, which is slow
_GREATEST_TILT = 10_000  # a greater tilt would magnify the errors of rounding


class PairedTests(NamedTuple):
    """Two-sided p-values of every pair of runs, as symmetric matrices with 1 on the diagonal.

    A pair that was not tested, or that has scores on no common topic, has NaN.
    """

    raw: Floats
    #: The p-values after Holm's correction for all the pairs that were tested.
    corrected: Floats

    def against(self, baseline: int) -> Floats:
        """Return each run's p-value against a baseline, corrected for only those comparisons.

        That smaller correction holds if the baseline was chosen without regard to the scores. The
        baseline itself has NaN.
        """
        p_values: Floats = self.raw[baseline].copy()
        p_values[baseline] = np.nan
        tested = ~np.isnan(p_values)
        p_values[tested] = holm(p_values[tested])
        return p_values


def measured_means(scores: Floats) -> Floats:
    """Return the mean of the measured scores in each row, or NaN if the row has none."""
    return _ratio(np.nansum(scores, axis=1), (~np.isnan(scores)).sum(axis=1))


def mean_differences(scores: Floats, run: int) -> Floats:
    """Return how far each run is ahead of this run, on the topics that both have scores for."""
    return measured_means(scores - scores[run])


def bootstrap_intervals(scores: Floats, *, seed: int = 0) -> Floats:
    """Return a 95% interval for each run's mean, by the percentile bootstrap.

    The topics are drawn again with replacement many times. The interval holds the middle 95% of
    the means of those draws (Efron and Tibshirani 1993).
    """
    n_topics = scores.shape[1]
    weights, _ = _times_drawn(n_topics, seed)
    counts = ~np.isnan(scores) @ weights if np.isnan(scores).any() else np.array(float(n_topics))
    means = np.nan_to_num(scores) @ weights
    with np.errstate(invalid="ignore"):  # a draw with no measured score has no mean
        means /= counts
    return _central_intervals(means)


@lru_cache(maxsize=1)  # a report asks for the same draws for each measure
def _times_drawn(n_topics: int, seed: int) -> tuple[Floats, np.random.Generator]:
    """Return how often each topic (row) is drawn in each resample (column), and the generator."""
    rng, shares = np.random.default_rng(seed), np.full(n_topics, 1 / n_topics)
    return rng.multinomial(n_topics, shares, RESAMPLES).T.astype(float, order="C"), rng


def uncertain_intervals(topics: Sequence[tuple[Floats, Floats]], *, seed: int = 0) -> Floats:
    """Return intervals like `bootstrap_intervals` that also allow for doubt about the best item.

    Each topic is given as two arrays. The first has each item's probability of being the best. The
    second has, in a row for each run, the run's score if that item is the best. Every time that a
    topic is drawn, its best item is drawn too.
    """
    counts, rng = _times_drawn(len(topics), seed)
    rng = deepcopy(rng)  # the generator in the cache must stay as it is
    # The items of all topics are numbered in one sequence. Each resample (column) draws as many
    # items as there are topics.
    items = np.empty(counts.shape, np.int32)
    filled, first = np.zeros(RESAMPLES, np.int64), 0
    for times, (probabilities, _) in zip(counts, topics, strict=True):
        shares = probabilities / probabilities.sum()
        for earlier_draws in range(int(times.max())):
            resamples = np.flatnonzero(times > earlier_draws)
            best = rng.choice(len(shares), len(resamples), p=shares)
            items[filled[resamples], resamples] = first + best
            filled[resamples] += 1
        first += len(shares)
    by_item = np.ascontiguousarray(np.concatenate([scores.T for _, scores in topics]))
    totals = np.zeros((RESAMPLES, by_item.shape[1]))
    for start in range(0, RESAMPLES, _RESAMPLES_PER_BLOCK):
        block = slice(start, start + _RESAMPLES_PER_BLOCK)
        for drawn in items[:, block]:
            totals[block] += by_item.take(drawn, axis=0)
    return _central_intervals(np.divide(totals.T, len(topics), order="C"))


def paired_tests(scores: Floats, *, only: int | None = None, seed: int = 0) -> PairedTests:
    """Test every pair of runs for a difference in means, by randomisation (Fisher 1935).

    If two runs are equally good, each topic's difference could as well have the opposite sign. The
    p-value is the share of the ways to flip signs that give a mean as far from 0 as the real mean.

    With few topics every way is tried. Otherwise flips are sampled. Holm's correction for many
    pairs needs p-values too small for plain sampling, so those are found by importance sampling.

    If `only` is the row of a run, just the pairs with that run are tested. They get the same raw
    p-values as if all pairs were tested.
    """
    n_runs, n_topics = scores.shape
    measured = ~np.isnan(scores)
    first, second = np.nonzero(np.triu(measured @ measured.T, 1))
    if only is not None:
        wanted = (first == only) | (second == only)
        first, second = first[wanted], second[wanted]
    # A difference of 0 adds nothing under either sign, so the test leaves that topic out.
    differences = _scaled(np.nan_to_num(scores[first] - scores[second]))
    if n_topics <= _MOST_TOPICS_TO_ENUMERATE:
        bits = np.arange(2**n_topics)[:, None] >> np.arange(n_topics) & 1
        p_values = _hits(differences, 2 * bits.T.astype(np.float32) - 1) / 2**n_topics
    else:
        p_values = _sampled_p_values(differences, _draw_flips(n_topics, seed))
    tests = PairedTests(*np.where(np.eye(n_runs), 1.0, np.full((2, n_runs, n_runs), np.nan)))
    for matrix, values in zip(tests, (p_values, holm(p_values)), strict=True):
        matrix[first, second] = matrix[second, first] = values
    return tests


def can_find_differences(n_tests: int, n_topics: int) -> bool:
    """Return whether there are enough topics for any of these corrected tests to be significant."""
    return n_tests * 2.0 ** (1 - n_topics) <= ALPHA


def fair_coin_p_values(heads: Floats, tosses: Floats, *, repeated_looks: bool) -> Floats:
    """Return p-values for whether a two-way choice, such as left or right, is made evenly.

    One side was chosen `heads` times out of `tosses`. If the counts are tested only once, the test
    is the two-sided binomial test. With `repeated_looks`, the p-value stays valid however often
    growing counts are tested. It is then 1 over the likelihood ratio of a uniform prior on the
    bias against no bias. Without a bias, that value ever falls to ALPHA with a probability of at
    most ALPHA (Ville 1939).
    """
    from scipy.special import bdtr, betaln

    tails = tosses - heads
    if repeated_looks:
        p_values = np.exp(-tosses * np.log(2) - betaln(heads + 1, tails + 1))
    else:
        p_values = 2 * bdtr(np.minimum(heads, tails), tosses, 0.5)
    return np.asarray(np.minimum(1, p_values), dtype=np.float64)


def holm(p_values: Floats) -> Floats:
    """Correct p-values for multiple comparisons (Holm 1979).

    The probability that any corrected p-value is wrongly significant is then at most ALPHA.
    """
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def kendall_tau(one: Floats, other: Floats) -> float | None:
    """Return how alike two measures order the runs, as Kendall's (1945) tau-b of their means.

    Tau is 1 for the same order and -1 for the opposite order. The result is None if either measure
    gives all runs the same mean. A run that lacks either mean is left out.
    """
    # Equal means can differ in their last bits, by the order of summing.
    both = ~np.isnan(one + other)
    one, other = np.round(one[both], 12), np.round(other[both], 12)
    # SciPy has this too, but loading `scipy.stats` takes longer than the rest of a small report.
    first, second = (np.sign(means[:, None] - means).ravel() for means in (one, other))
    untied = (first @ first) * (second @ second)
    return float(first @ second / np.sqrt(untied)) if untied else None


def _central_intervals(means: Floats) -> Floats:
    """Return the ends of the middle 95% of each row, without its NaNs. This sorts the rows."""
    # Sorting is quicker than NumPy's own search for a quantile, and puts NaN last.
    means.sort()
    last = np.maximum([np.searchsorted(row, np.nan) - 1 for row in means], 0)
    places = np.outer(last, [ALPHA / 2, 1 - ALPHA / 2])
    below, above = (
        np.take_along_axis(means, rounded(places).astype(int), axis=1)
        for rounded in (np.floor, np.ceil)
    )
    intervals: Floats = above - (above - below) * (np.ceil(places) - places)
    return intervals


def _ratio(totals: Floats, counts: Floats) -> Floats:
    return totals / np.where(counts > 0, counts, np.nan)


def _scaled(differences: Floats) -> Floats:
    """Scale each row to a total size of 1, which keeps its p-value and suits 32-bit floats."""
    real = np.where(np.abs(differences) > 1e-12, differences, 0)
    sizes = np.abs(real).sum(axis=1, keepdims=True)
    return real / np.where(sizes > 0, sizes, 1)


class _Flips(NamedTuple):
    """The random numbers of the tests, with a row for each topic and a column for each flip."""

    #: 1 or -1, for the plain flips.
    signs: _Singles
    #: For the tilted flips: uniform numbers in rising order, and each flip's position among them.
    #: The positions compare as the numbers do, and are half as long.
    uniform: _Singles
    positions: NDArray[np.int16]


@lru_cache(maxsize=1)  # a report asks for the same flips for each measure
def _draw_flips(n_topics: int, seed: int) -> _Flips:
    rng = np.random.default_rng(seed)
    signs = 2 * rng.integers(0, 2, (n_topics, RESAMPLES), dtype=bool).astype(np.float32) - 1
    uniform = rng.random((n_topics, _TILTED_FLIPS), dtype=np.float32)
    return _Flips(signs, np.sort(uniform), uniform.argsort().argsort().astype(np.int16))


def _sampled_p_values(differences: Floats, flips: _Flips) -> Floats:
    # Hoeffding's (1963) bound shows at once that some pairs would get too few hits.
    squares = np.maximum((differences**2).sum(axis=1), _ROUNDING)
    bounds = 2 * np.exp(-(differences.sum(axis=1) ** 2) / squares / 2)
    may_hit, hits = bounds * RESAMPLES > 0.75 * _ENOUGH_HITS, np.zeros(len(differences))
    hits[may_hit] = _hits(differences[may_hit], flips.signs)
    p_values = (hits + 1) / (RESAMPLES + 1)
    p_values[hits < _ENOUGH_HITS] = _small_p_values(differences[hits < _ENOUGH_HITS], flips)
    return p_values


def _small_p_values(differences: Floats, flips: _Flips) -> Floats:
    """Estimate p-values by importance sampling with exponential tilting.

    The signs are drawn with a bias, the tilt, that makes the observed sum typical. About half of
    the flips are then hits, and each is weighted by how much less likely it is without the bias.
    The observed signs count as one more hit, so that no estimate is 0.
    """
    sizes, observed = np.abs(differences), np.abs(differences.sum(axis=1))
    # Newton's method approaches the tilt from below. Any tilt gives an unbiased estimate.
    tilts = np.zeros(len(sizes))
    for _ in range(10):
        mean_signs = np.tanh(tilts[:, None] * sizes)
        slopes = (sizes**2 * (1 - mean_signs**2)).sum(axis=1)
        tilts += (observed - (sizes * mean_signs).sum(axis=1)) / slopes
        tilts = np.minimum(tilts, _GREATEST_TILT)
    tilted = tilts[:, None] * sizes
    log_scales = (tilted + np.log1p(np.exp(-2 * tilted)) - np.log(2)).sum(axis=1) - tilts * observed
    chances_of_minus = ((1 - np.tanh(tilted)) / 2).astype(np.float32)
    weights = np.empty(len(sizes))
    for pairs, sums in _sums_of_minus(sizes.astype(np.float32), chances_of_minus, flips):
        excess = (1 - observed[pairs, None]).astype(np.float32) - 2 * sums
        is_hit = excess >= -_ROUNDING
        exponents = -tilts[pairs, None].astype(np.float32) * np.maximum(excess, -_ROUNDING)
        weights[pairs] = (np.exp(np.maximum(exponents, _LOWEST_EXPONENT)) * is_hit).sum(axis=1)
    p_values: Floats = 2 * np.exp(log_scales) * (weights + 1) / (_TILTED_FLIPS + 1)
    return p_values


def _sums_of_minus(
    sizes: _Singles, chances: _Singles, flips: _Flips
) -> Iterator[tuple[slice, _Singles]]:
    """Yield blocks of pairs, each with the total size that every flip gives a minus sign.

    A topic gets that sign in a flip if their uniform number is below the pair's chance.
    """
    limits = np.column_stack([*map(np.searchsorted, flips.uniform, chances.T)]).astype(np.int16)
    for start in range(0, len(sizes), _TILTED_PER_BLOCK):
        pairs = slice(start, start + _TILTED_PER_BLOCK)
        sums = np.zeros((len(sizes[pairs]), _TILTED_FLIPS), np.float32)
        for first in range(0, sizes.shape[1], _TOPICS_PER_BLOCK):
            topics = slice(first, first + _TOPICS_PER_BLOCK)
            for own, size, limit in zip(sums, sizes[pairs], limits[pairs], strict=True):
                minus = flips.positions[topics] < limit[topics, None]
                own += size[topics] @ minus.view(np.uint8).astype(np.float32)
        yield pairs, sums


def _hits(differences: Floats, signs: _Singles) -> Floats:
    """Count, for each pair, the flips of signs whose sum is as far from 0 as the real sum.

    `signs` has a column for each flip, with 1 for a topic that keeps its sign and otherwise -1.
    """
    hits = np.zeros(len(differences))
    for start in range(0, len(differences), _PAIRS_PER_BLOCK):
        block = differences[start : start + _PAIRS_PER_BLOCK].astype(np.float32)
        observed = np.abs(block.sum(axis=1, keepdims=True)) - np.float32(_ROUNDING)
        sums = block @ signs
        reached = np.abs(sums, out=sums) >= observed
        hits[start : start + len(block)] = list(map(np.count_nonzero, reached))
    return hits
