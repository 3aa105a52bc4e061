"""The compiled Metropolis steps that draw the campaign's hypothesis and each topic's shift."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandits.adaptive.model import LEVELS, Hypotheses, Singles
from bandits.jit.arrays import Floats, Ints
from bandits.jit.compiling import compiled, compiled_vectorised

#: The changes to the hypothesis that one sweep tries.
_PROPOSALS = 3
#: This many probabilities can be multiplied without underflow before taking a logarithm.
_PER_LOGARITHM = np.uint64(48)
#: With more judgments than this, the levels would pin the chain to whichever hypothesis it started
#: near. So when a hypothesis is chosen, all judgments together weigh at most as much as this many.
_MOST_WEIGHT = 2500


class Evidence(NamedTuple):
    """The judgments of all topics, in order of topic."""

    #: Topic t has the items from starts[t] up to starts[t + 1], and likewise its wins and its ties.
    starts: Ints
    win_starts: NDArray[np.uint64]
    winners: NDArray[np.uint32]
    losers: NDArray[np.uint32]
    #: A win's probability is luck + weight * p, where p is that of a careful assessor.
    luck: Singles
    weights: Singles
    #: For each win, the number of earlier judgments of its pair that had the same winner.
    earlier_same: Singles
    #: Entry k is the number of wins whose pair had been decided k times before.
    repeats: Ints
    tie_starts: NDArray[np.uint64]
    #: A row with the two items of each tie.
    tied: NDArray[np.uint32]
    tie_weights: Singles


class _Cells(NamedTuple):
    """The two levels of each win and of each tie, as a position in a table of win rates."""

    wins: NDArray[np.uint16]
    ties: NDArray[np.uint16]


@compiled
def topic_spread(tables: Hypotheses, spread: int, shift: int) -> int:
    """Return the position of a topic's spread, given those of the campaign's and of its shift."""
    return int(min(max(spread + tables.shifts[shift], 0), len(tables.win_rates) - 1))


@compiled_vectorised
def draw_noise(
    evidence: Evidence,
    tables: Hypotheses,
    levels: NDArray[np.uint8],
    hypothesis: Ints,
    shifts: Ints,
    rng: np.random.Generator,
) -> None:
    """Try steps to nearby hypotheses and shifts, given the level of every item."""
    if tables.log_prior.size == 1:
        return
    cells = _Cells(
        np.empty(len(evidence.winners), np.uint16), np.empty(len(evidence.tied), np.uint16)
    )
    for win in range(len(cells.wins)):
        cells.wins[win] = levels[evidence.winners[win]] * LEVELS + levels[evidence.losers[win]]
    for tie in range(len(cells.ties)):
        cells.ties[tie] = levels[evidence.tied[tie, 0]] * LEVELS + levels[evidence.tied[tie, 1]]
    fits, proposed_fits = np.empty(len(shifts)), np.empty(len(shifts))
    current = _log_posterior(evidence, tables, cells, hypothesis, shifts, fits)
    proposal = np.empty(len(hypothesis), np.int64)
    for _ in range(_PROPOSALS):
        # A change in the spread can make up for a change in any other part, so the spread moves
        # together with one of them.
        moved = int(rng.random() * len(hypothesis))
        inside = True
        for axis in range(len(hypothesis)):
            step = 0
            if axis == moved:
                step = 1 if rng.random() < 0.5 else -1
            elif axis == 0:
                step = int(rng.random() * 5) - 2
            proposal[axis] = hypothesis[axis] + step
            inside &= 0 <= proposal[axis] < tables.log_prior.shape[axis]
        if inside:
            proposed = _log_posterior(evidence, tables, cells, proposal, shifts, proposed_fits)
            if np.log(1 - rng.random()) < proposed - current:
                current, fits, proposed_fits = proposed, proposed_fits, fits
                for axis in range(len(hypothesis)):
                    hypothesis[axis] = proposal[axis]
    # A single topic's noise is the campaign's.
    if len(shifts) > 1:
        _draw_shifts(evidence, tables, cells, hypothesis, shifts, fits, rng)


@compiled_vectorised
def _draw_shifts(
    evidence: Evidence,
    tables: Hypotheses,
    cells: _Cells,
    hypothesis: Ints,
    shifts: Ints,
    fits: Floats,
    rng: np.random.Generator,
) -> None:
    """Try another shift for each topic. `fits` has each topic's present log likelihood.

    A shift is the more probable, the more of the other topics have it.
    """
    common = np.empty(len(tables.shifts))
    for shift in range(len(common)):
        common[shift] = tables.shift_prior[shift]
    for shift in shifts:
        common[shift] += 1
    for topic in range(len(shifts)):
        common[shifts[topic]] -= 1
        shift = shifts[topic] + (1 + int(rng.random() * 3)) * (1 if rng.random() < 0.5 else -1)
        if 0 <= shift < len(common):
            gain = _log_likelihood(evidence, tables, cells, hypothesis, topic, shift) - fits[topic]
            if np.log((1 - rng.random()) * common[shifts[topic]] / common[shift]) < gain:
                shifts[topic] = shift
        common[shifts[topic]] += 1


@compiled_vectorised
def _log_posterior(
    evidence: Evidence,
    tables: Hypotheses,
    cells: _Cells,
    hypothesis: Ints,
    shifts: Ints,
    fits: Floats,
) -> float:
    """Return the log of a hypothesis's posterior probability given the levels, up to a constant.

    Each topic's log likelihood is left in `fits`.
    """
    total = 0.0
    for topic in range(len(shifts)):
        fits[topic] = _log_likelihood(evidence, tables, cells, hypothesis, topic, shifts[topic])
        total += fits[topic]
    for earlier in range(1, len(evidence.repeats)):
        total -= evidence.repeats[earlier] * np.log(1 + tables.pair_noises[hypothesis[3]] * earlier)
    weight = _MOST_WEIGHT / max(len(cells.wins) + len(cells.ties), _MOST_WEIGHT)
    prior = tables.log_prior[hypothesis[0], hypothesis[1], hypothesis[2], hypothesis[3]]
    return float(prior + weight * total)


@compiled
def _log_likelihood(
    evidence: Evidence, tables: Hypotheses, cells: _Cells, hypothesis: Ints, topic: int, shift: int
) -> float:
    """Return the log likelihood of one topic's judgments, without the denominators below.

    The judgments of a pair are beta-binomial. Each has the probability (p + q s) / (1 + q n), where
    p is its probability without pair noise, q is the pair noise, n is the number of earlier
    judgments of the pair, and s is how many of those had the same winner.
    """
    spread = topic_spread(tables, hypothesis[0], shift)
    win_rates = tables.win_rates[spread, hypothesis[1], hypothesis[2]].flat
    pair_noise = np.float32(tables.pair_noises[hypothesis[3]])
    total, end = 0.0, evidence.win_starts[topic + 1]
    for first in range(evidence.win_starts[topic], end, _PER_LOGARITHM):
        product = 1.0
        for win in range(first, min(first + _PER_LOGARITHM, end)):
            rate = evidence.luck[win] + evidence.weights[win] * win_rates[cells.wins[win]]
            product *= rate + pair_noise * evidence.earlier_same[win]
        total += np.log(product)
    for tie in range(evidence.tie_starts[topic], evidence.tie_starts[topic + 1]):
        lead = evidence.tie_weights[tie] * (win_rates[cells.ties[tie]] - 0.5)
        total += np.log(0.25 - lead * lead) / 2
    return total
