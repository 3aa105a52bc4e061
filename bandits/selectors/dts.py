"""Double Thompson Sampling (Wu and Liu, 2016).

Each step takes two Thompson samples (see `base/thompson.py`):

1. The contenders are the arms with the fewest defeats under the confidence bounds. The champion is
   the contender that beats the most arms in the first sample.
2. Its rival is the arm most likely to beat it in the second sample, among the arms that are not
   already known to beat it.
"""

import math
from typing import NamedTuple

import numpy as np

from bandits.base.bounds import (
    PSEUDOCOUNT,
    Bounds,
    alpha_parameter,
    find_contenders,
    new_bounds,
    update_bounds,
)
from bandits.base.scoreboard import NOBODY, UNKNOWN, Scoreboard
from bandits.base.steps import StepSelector
from bandits.base.thompson import (
    Tournament,
    count_all_losses,
    expected_losses,
    loses,
    new_biases,
    new_tournament,
    sampled_lead,
    sampled_losses,
    update_biases,
    update_tournament,
)
from bandits.jit.arrays import Counters, Ints, counters
from bandits.jit.compiling import compiled
from bandits.jit.draws import Rng, random_argmax, random_bits

_MOST_ARMS_ONE_BY_ONE = 32


class State(NamedTuple):
    alpha: float
    bounds: Bounds
    biases: Ints
    tournament: Tournament
    #: Working space that marks the arms that beat the champion in a sample.
    ahead: Ints
    now: Counters


@compiled
def _is_quicker_to_count_all(state: State, contenders: int) -> bool:
    """Return whether tossing all coins is quicker than counting each contender's losses in turn.

    The answer must not depend on the sample, or the samples of each way would be biased.
    """
    size = len(state.biases)
    if size <= _MOST_ARMS_ONE_BY_ONE:
        return False
    # A contender's count takes one block of coins, and about two for each loss of the champion.
    # The right side is the measured time of `count_all_losses`, in such coins.
    coins = contenders * (2 * expected_losses(state.biases, state.now.last_champion) + 32)
    return coins > size * (size + 100) // 6


@compiled
def _champion(state: State, board: Scoreboard, rng: Rng) -> int:
    """Return the contender with the fewest losses in one sample, or NOBODY if none can duel."""
    bounds, last = state.bounds, state.now.last_champion
    contenders = bounds.contenders[: bounds.now.contenders]
    if len(contenders) == 1:
        return int(contenders[0]) if board.partners[contenders[0]] else NOBODY
    scores, sample, fewest = bounds.scratch[: len(contenders)], random_bits(rng), len(state.biases)
    counts_all, losses_of_last = _is_quicker_to_count_all(state, len(contenders)), 0
    if counts_all:
        count_all_losses(state.tournament, state.biases, rng)
    elif bounds.defeats[last] == bounds.now.fewest and board.partners[last]:
        # Start with the last champion. It probably has few losses again, and then the count for
        # most other arms can stop early.
        fewest = losses_of_last = sampled_losses(state.biases, sample, last, fewest)
    for place, arm in enumerate(contenders):
        scores[place] = -math.inf
        if board.partners[arm]:
            if counts_all:
                losses = int(state.tournament.losses[arm])
            elif arm == last:
                losses = losses_of_last
            else:
                losses = sampled_losses(state.biases, sample, arm, fewest)
            scores[place], fewest = -losses, min(fewest, losses)
    place = random_argmax(rng, scores)
    return NOBODY if place == NOBODY else int(contenders[place])


@compiled
def _rival(state: State, board: Scoreboard, rng: Rng, champion: int, level: float) -> int:
    """Return the arm most likely to beat the champion in a new sample.

    Arms that are known to beat the champion are passed over. Coin tosses say which arms have a
    sampled probability above 1/2. The probabilities themselves are drawn only if the tosses do not
    single out one arm.
    """
    scores, sample = state.bounds.scratch, random_bits(rng)
    biases, closed = state.biases[champion], board.closed[champion]
    deficit = state.bounds.deficit[champion]
    ahead, count, index_sum = state.ahead, 0, 0
    for rival in range(len(ahead)):
        allowed = (not closed[rival]) & (deficit[rival] <= level)
        ahead[rival] = allowed & loses(biases[rival], sample, champion, rival)
        count += ahead[rival]
        index_sum += ahead[rival] * rival
    if count == 1:
        return index_sum
    if count == 0 and not closed[champion]:
        return champion
    for rival in range(len(scores)):
        if count:
            scores[rival] = sampled_lead(board, rng, rival, champion) if ahead[rival] else 0.0
        elif closed[rival]:
            scores[rival] = -math.inf
        elif deficit[rival] > level:
            # This arm is known to beat the champion. Choose it only if no other pair is open.
            scores[rival] = -2.0
        else:
            scores[rival] = -sampled_lead(board, rng, champion, rival)
    return random_argmax(rng, scores)


@compiled
def _choose(state: State, board: Scoreboard, rng: Rng, t: int) -> tuple[int, int]:
    level = state.alpha * math.log(t)
    find_contenders(state.bounds, level)
    champion = _champion(state, board, rng)
    if champion == NOBODY:
        return NOBODY, NOBODY
    return champion, _rival(state, board, rng, champion, level)


@compiled
def _update(
    state: State, board: Scoreboard, rng: Rng, t: int, first: int, second: int, outcome: int
) -> None:
    state.now.last_champion = first
    if outcome != UNKNOWN and first != second:
        update_bounds(state.bounds, board, first, second, state.alpha * math.log(t))
        update_biases(state.biases, board, first, second, outcome)
        update_tournament(state.tournament, state.biases, first, second)


class Dts(StepSelector):
    name = "dts"
    summary = "Draws a likely best item and its strongest rival at random, by Thompson sampling."
    live = True
    fitness = "It copes with ties, but its cost grows with the square of the number of items."
    parameters = (alpha_parameter(0.51), PSEUDOCOUNT)
    choose, update = _choose, _update

    def _new_state(self) -> State:
        size = self.n_items
        bounds = new_bounds(size, self.params["pseudocount"])
        return State(
            self.params["alpha"],
            bounds,
            new_biases(size),
            new_tournament(size),
            np.zeros(size, np.int64),
            counters(last_champion=0),
        )
