"""The compiled Markov chain over every item's level and the campaign's hypothesis.

One sweep draws a new level for each item (Gibbs sampling), and then tries a few changes to the
noise (Metropolis sampling, in `noise_steps.py`). The items of all topics are numbered in one
sequence.

Probabilities are multiplied, instead of adding their logarithms, so that the 64 levels of an item
cost only a few vector instructions per judgment.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandits.adaptive.model import LEVELS, Hypotheses, Singles
from bandits.adaptive.noise_steps import Evidence, draw_noise, topic_spread
from bandits.jit.arrays import Ints
from bandits.jit.compiling import compiled, compiled_vectorised

Levels = NDArray[np.uint8]

_RESCALE_EVERY = np.uint64(4)
# Smaller numbers would become subnormal, which processors multiply very slowly.
_FLOOR = np.float32(1e-25)


class Opponents(NamedTuple):
    """Each item's judgments, four to a row, so that one pass over the levels handles four."""

    #: Item i has the rows from starts[i] up to starts[i + 1].
    starts: NDArray[np.uint64]
    rivals: NDArray[np.uint32]
    #: A judgment's probability is base + slope * p, where p is the probability that a careful
    #: assessor picks the rival. The unused places of a row have the base 1 and the slope 0.
    bases: Singles
    slopes: Singles
    earlier_same: Singles


class Ties(NamedTuple):
    """The ties of all topics, each listed once for either of its items.

    A tie is half a win for each item. If its assessor picks one item with probability p, the
    likelihood of a tie is therefore the square root of p (1 - p).
    """

    #: Item i has the entries from starts[i] up to starts[i + 1].
    starts: Ints
    rivals: Ints
    #: The reliability of the tie's assessor.
    weights: Singles


class Chain(NamedTuple):
    """The state of the chain, which it changes in place."""

    levels: Levels
    hypothesis: Ints
    #: For each topic, the position of its shift in `model.SHIFTS`.
    shifts: Ints


class Draws(NamedTuple):
    """The samples of one run of the chain.

    The first three arrays have a row for each item, and column s is the state after sweep s. Column
    0 is the state before the first sweep that counts. The two arrays of levels may instead have no
    rows, and then they are not filled.
    """

    levels: Levels
    #: The probability that the item is among the best, given the levels of all other items.
    best: Singles
    #: A level drawn for the item on the condition that it is among the best.
    levels_if_best: Levels
    #: Row s is the hypothesis that was in force during sweep s.
    hypotheses: Ints
    #: Row s has each topic's spread during sweep s, as a position in `model.SPREADS`.
    spreads: Ints


@compiled_vectorised
def run_chain(
    evidence: Evidence,
    opponents: Opponents,
    ties: Ties,
    priors: Singles,
    tables: Hypotheses,
    top: int,
    chain: Chain,
    burn_in: int,
    draws: Draws,
    rng: np.random.Generator,
) -> None:
    """Advance the `chain`, and fill `draws` after `burn_in` sweeps.

    `priors` has a row for each item, with the prior probability of each level.
    """
    levels, hypothesis, shifts = chain
    for sweep in range(-burn_in, len(draws.hypotheses)):
        column = max(sweep, 0)
        for axis in range(len(hypothesis)):
            draws.hypotheses[column, axis] = hypothesis[axis]
        for topic in range(len(shifts)):
            draws.spreads[column, topic] = topic_spread(tables, hypothesis[0], shifts[topic])
        _draw_levels(
            evidence.starts, opponents, ties, priors, tables, top, chain, draws, column, rng
        )
        draw_noise(evidence, tables, levels, hypothesis, shifts, rng)


@compiled_vectorised
def _draw_levels(
    starts: Ints,
    opponents: Opponents,
    ties: Ties,
    priors: Singles,
    tables: Hypotheses,
    top: int,
    chain: Chain,
    draws: Draws,
    column: int,
    rng: np.random.Generator,
) -> None:
    """Draw a new level for each item in turn, given the levels of its opponents."""
    rows = opponents.starts
    levels, hypothesis, _ = chain
    drawn, best, levels_if_best, _, spreads = draws
    pair_noise = np.float32(tables.pair_noises[hypothesis[3]])
    weights = np.empty(priors.shape[1], np.float32)
    level_counts = np.empty(LEVELS, np.int64)
    for topic in range(len(starts) - 1):
        win_rates = tables.win_rates[spreads[column, topic], hypothesis[1], hypothesis[2]]
        for level in range(len(weights)):
            level_counts[level] = 0
        for item in range(starts[topic], starts[topic + 1]):
            level_counts[levels[item]] += 1
        for item in range(starts[topic], starts[topic + 1]):
            for level in range(len(weights)):
                weights[level] = priors[item, level]
            for row in range(rows[item], rows[item + 1]):
                a, slope_a, base_a = _factor(opponents, levels, pair_noise, row, 0)
                b, slope_b, base_b = _factor(opponents, levels, pair_noise, row, 1)
                c, slope_c, base_c = _factor(opponents, levels, pair_noise, row, 2)
                d, slope_d, base_d = _factor(opponents, levels, pair_noise, row, 3)
                for level in range(len(weights)):
                    factor = (
                        (base_a + slope_a * win_rates[a, level])
                        * (base_b + slope_b * win_rates[b, level])
                        * (base_c + slope_c * win_rates[c, level])
                        * (base_d + slope_d * win_rates[d, level])
                    )
                    weights[level] = max(weights[level] * factor, _FLOOR)
                if row % _RESCALE_EVERY == 0:
                    scale = np.float32(1) / _total(weights)
                    for level in range(len(weights)):
                        weights[level] *= scale
            for tie in range(ties.starts[item], ties.starts[item + 1]):
                against, scale = levels[ties.rivals[tie]], np.float32(1) / _total(weights)
                half, weight = np.float32(0.5), ties.weights[tie]
                for level in range(len(weights)):
                    rate = half + weight * (win_rates[against, level] - half)
                    factor = scale * np.sqrt(rate * (np.float32(1) - rate))
                    weights[level] = max(weights[level] * factor, _FLOOR)
            total = _total(weights)
            level_counts[levels[item]] -= 1
            if column:
                mass = _mass_among_best(weights, level_counts, top)
                best[item, column] = mass / total
                mass *= rng.random()
                if len(levels_if_best):
                    levels_if_best[item, column] = _level_at(weights, mass)
            levels[item] = _level_at(weights, float(total) * rng.random())
            if len(drawn):
                drawn[item, column] = levels[item]
            level_counts[levels[item]] += 1


@compiled
def _factor(
    opponents: Opponents, levels: Levels, pair_noise: np.float32, row: int, place: int
) -> tuple[int, np.float32, np.float32]:
    """Return the opponent's level, a slope and a base for one judgment.

    The judgment's likelihood is proportional to base + slope * p, where p is the probability that
    the opponent wins.
    """
    boost = pair_noise * opponents.earlier_same[row, place]
    # The scale is the same for every level, so it changes no result. It prevents an overflow for a
    # pair with very many judgments.
    scale = np.float32(1) / (np.float32(1) + boost)
    return (
        levels[opponents.rivals[row, place]],
        opponents.slopes[row, place] * scale,
        (opponents.bases[row, place] + boost) * scale,
    )


@compiled_vectorised
def _total(weights: Singles) -> np.float32:
    total = np.float32(0)
    for level in range(len(weights)):
        total += weights[level]
    return total


@compiled
def _level_at(weights: Singles, mass: float) -> int:
    """Return the level at which the weights, summed from the top level down, pass `mass`."""
    level = LEVELS - 1
    while level > 3:
        four = (weights[level] + weights[level - 1]) + (weights[level - 2] + weights[level - 3])
        if mass < four:
            break
        mass -= four
        level -= 4
    while level > 0 and mass >= weights[level]:
        mass -= weights[level]
        level -= 1
    return level


@compiled
def _mass_among_best(weights: Singles, level_counts: Ints, top: int) -> float:
    """Return the total weight of the levels that would put an item among the best `top`.

    `level_counts` has the number of other items on each level. Items on one level share the places
    that are left equally.
    """
    mass = 0.0
    level, places = LEVELS - 1, top
    while level > 0 and level_counts[level] < places:
        mass += weights[level]
        places -= level_counts[level]
        level -= 1
    return float(mass + weights[level] * min(1.0, places / (level_counts[level] + 1)))
