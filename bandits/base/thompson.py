"""Thompson sampling of which arm beats which.

The algorithms draw theta[i, j], a plausible probability that arm i beats arm j, from Beta(W[i, j] +
1, W[j, i] + 1). Mostly they ask only whether it exceeds 1/2. That is the toss of a biased coin,
which is far cheaper than a draw from a beta distribution. The coin's bias changes only when the
pair has a duel.
"""

import math
from typing import NamedTuple

import numpy as np

from bandits.base.scoreboard import FIRST_WON, TIED, Scoreboard
from bandits.jit.arrays import Ints, Shorts
from bandits.jit.compiling import compiled
from bandits.jit.draws import Rng, beta, beta_above_half, bits_at, random_bits

_CERTAIN = 2**53
_COINS_AT_ONCE = 32
#: The 53 bits of a bias are its first, coarse bits and the remaining, fine bits.
_COARSE_BITS, _FINE_BITS = 16, 37
_COARSE_AT_ONCE = 16


def new_biases(size: int) -> Ints:
    """Return each pair's P(theta[i, j] > 1/2) before any duel, in units of 2^-53.

    Rows are padded to a multiple of `_COINS_AT_ONCE`. An arm never loses to itself or to the
    padding.
    """
    biases = np.full((size, size + -size % _COINS_AT_ONCE), _CERTAIN, np.int64)
    biases[:, :size] = (np.eye(size, dtype=np.int64) + 1) * (_CERTAIN // 2)
    return biases


@compiled
def _gain(a: float, b: float) -> int:
    """Return P(Beta(a + 1, b) > 1/2) - P(Beta(a, b) > 1/2), which is 2^-(a + b) / (a B(a, b))."""
    gain = math.exp(
        math.lgamma(a + b) - math.lgamma(a + 1) - math.lgamma(b) - (a + b) * math.log(2.0)
    )
    return int(gain * _CERTAIN)


@compiled
def update_biases(biases: Ints, board: Scoreboard, first: int, second: int, outcome: int) -> None:
    """Update one pair's biases for a duel that the scoreboard already includes."""
    if outcome == TIED:
        # Half a win has no such simple step. But the leader is ahead by a whole number of wins, so
        # its bias can be built up from that of a level record, which is one half.
        ahead = board.wins[first, second] > board.wins[second, first]
        winner, loser = (first, second) if ahead else (second, first)
        level, gain = board.wins[loser, winner] + 1, _CERTAIN // 2 - biases[winner, loser]
        for lead in range(int(board.wins[winner, loser] - board.wins[loser, winner])):
            gain += _gain(level + lead, level)
    else:
        winner, loser = (first, second) if outcome == FIRST_WON else (second, first)
        gain = _gain(board.wins[winner, loser], board.wins[loser, winner] + 1)
    biases[winner, loser] += gain
    biases[loser, winner] -= gain


@compiled
def loses(bias: int, sample: np.uint64, arm: int, rival: int) -> bool:
    """Return whether theta[arm, rival] < 1/2 in one sample, given the bias of that pair.

    `sample` is a random key that fixes the coins of all pairs. Both arms of a pair see the same
    coin, however often and in whichever order they look.
    """
    coin = (min(arm, rival) << 32) + max(arm, rival)
    draw = np.int64(bits_at(sample, coin) >> np.uint64(11))
    return bool((draw if arm < rival else _CERTAIN - 1 - draw) >= bias)


@compiled
def sampled_losses(biases: Ints, sample: np.uint64, arm: int, most: int) -> int:
    """Count the arms that beat this arm in a sample. Counting may stop once it exceeds `most`."""
    row, count, start = biases[arm], 0, 0
    while count <= most and start < len(row):
        for place in range(_COINS_AT_ONCE):
            # An unsigned index needs no check for being negative, which lets the loop be
            # vectorised.
            count += loses(row[np.uint64(start + place)], sample, arm, start + place)
        start += _COINS_AT_ONCE
    return count


@compiled
def expected_losses(biases: Ints, arm: int) -> int:
    """Return about how many arms beat this arm in an average sample."""
    total = 0
    for rival in range(biases.shape[1]):
        total += (_CERTAIN - biases[arm, rival]) >> _FINE_BITS
    return total >> _COARSE_BITS


class Tournament(NamedTuple):
    """The arrays with which `count_all_losses` tosses the coins of all pairs.

    A coin's toss compares a random number of 53 bits with its bias. The first 16 bits nearly always
    decide that, so one random word serves four coins, and the processor compares many at once.
    """

    #: The first 16 bits of each bias above the diagonal. All other cells are 0.
    coarse_biases: Shorts
    #: Working space for the first 16 bits of one arm's tosses.
    draws: Shorts
    #: Each arm's number of losses in the latest sample.
    losses: Shorts


def new_tournament(size: int) -> Tournament:
    """Return the arrays as they are before any duel. Rows are padded to whole blocks."""
    width = size + -size % _COARSE_AT_ONCE
    coarse = np.zeros((size, width), np.uint16)
    coarse[:, :size] = np.triu(np.full((size, size), 2 ** (_COARSE_BITS - 1), np.uint16), 1)
    return Tournament(coarse, np.zeros(width, np.uint16), np.zeros(width, np.uint16))


@compiled
def update_tournament(tournament: Tournament, biases: Ints, first: int, second: int) -> None:
    """Copy the first 16 bits of a pair's bias, after `update_biases` has changed it."""
    arm, rival = min(first, second), max(first, second)
    bias = min(max(biases[arm, rival], 0), _CERTAIN - 1)
    tournament.coarse_biases[arm, rival] = bias >> _FINE_BITS


@compiled
def count_all_losses(tournament: Tournament, biases: Ints, rng: Rng) -> None:
    """Draw a new sample, and count each arm's losses in it. Each coin is tossed once."""
    coarse_biases, draws, losses = tournament
    size, width, words = len(biases), np.uint64(len(draws)), draws.view(np.uint64)
    for arm in range(len(losses)):
        losses[arm] = 0
    for arm in range(size):
        coarse, key, start = coarse_biases[arm], random_bits(rng), arm - arm % _COARSE_AT_ONCE
        for word in range(np.uint64(start // 4), np.uint64(len(words))):
            words[word] = bits_at(key, word)
        # Sums of 16 bits let the processor work on more coins at once.
        wins = undecided = np.uint16(0)
        for place in range(np.uint64(start), width):
            won = np.uint16(draws[place] < coarse[place])
            losses[place] += won
            wins = np.uint16(wins + won)
            undecided = np.uint16(undecided + (draws[place] == coarse[place]))
        # Where the first 16 bits equal those of the bias, the other bits are drawn too.
        for rival in range(arm + 1, size if undecided else 0):
            if draws[rival] == coarse[rival]:
                rest = np.int64(random_bits(rng) >> np.uint64(64 - _FINE_BITS))
                won = np.uint16((np.int64(draws[rival]) << _FINE_BITS) + rest < biases[arm, rival])
                losses[rival] += won
                wins = np.uint16(wins + won)
        losses[arm] += size - 1 - arm - wins


@compiled
def sampled_threat(board: Scoreboard, rng: Rng, rival: int, arm: int) -> float:
    """Draw a new theta[rival, arm]."""
    return beta(rng, board.wins[rival, arm] + 1, board.wins[arm, rival] + 1)


@compiled
def sampled_lead(board: Scoreboard, rng: Rng, leader: int, other: int) -> float:
    """Draw theta[leader, other], given that the coin has shown it to exceed 1/2."""
    return beta_above_half(rng, board.wins[leader, other] + 1, board.wins[other, leader] + 1)
