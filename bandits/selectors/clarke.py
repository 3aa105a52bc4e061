"""The pruning tournament of Clarke, Vtyurina and Smucker (2021), as in Yan et al. (2022).

1. While more than m items remain, play a pruning round: each item meets n random others, and the
   items that win at least half of their duels remain.
2. Play the final, in which every pair of the remaining items is judged `finals` times.
3. The items with the most wins in the final are the best. Ties are kept.

The published tournament has no tied duels. Here a tie is half a win for each item, and
`prune_with_ties` keeps a round with many ties from leaving nearly every item in.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain, combinations
from statistics import NormalDist

import numpy as np

from bandits.base.rounds import Pair, Round, RoundSelector
from bandits.parameters import Parameter
from bandits.selector import TIE, Forecast, leading, tiers, win_or_tie
from evaluation.wins import WinOrTie, count_by_item, decided

_SWAPS_PER_PAIR = 10


def prune(items: Sequence[int], outcomes: Iterable[Pair]) -> list[int]:
    """Return the items that won at least half of their duels. Each outcome is (winner, loser)."""
    margin = _margins(outcomes)
    return [item for item in items if margin[item] >= 0]


def prune_with_ties(
    items: Sequence[int], results: Sequence[WinOrTie], fewest: int, rng: random.Random
) -> list[int]:
    """Return the items that remain after a pruning round in which some duels were ties.

    An item with more wins than losses remains. Ties leave many items with as many wins as losses,
    and keeping them all would multiply the cost. Such an item remains if its opponents together
    won more than they lost, or if it is needed to keep `fewest` items.
    """
    margin, opposition = _margins(decided(results)), Counter[int]()
    for one, other in results:
        opposition[one] += margin[other]
        opposition[other] += margin[one]
    merit = {i: (margin[i], opposition[i], rng.random()) for i in items if margin[i] >= 0}
    ahead = sum(merit[item][:2] > (0, 0) for item in merit)
    return sorted(sorted(merit, key=merit.__getitem__, reverse=True)[: max(ahead, fewest)])


def rank_final(items: Sequence[int], results: Iterable[WinOrTie]) -> list[list[int]]:
    """Return the finalists in tiers by their number of wins, with the most wins first."""
    record = count_by_item(results)
    return tiers(items, {item: record.points(item) for item in items})


class Clarke(RoundSelector):
    name = "clarke"
    summary = "Drops the weaker items in rounds of random pairs, then compares all that remain."
    suits_people = True
    fitness = "It needs about 7 judgments per item and up to about 6 per pair, and it keeps ties."
    parameters = (
        Parameter("n", 7, 1, 100, "Opponents of each item in a round before the final"),
        Parameter("m", 9, 1, 1000, "Largest number of items in the final"),
        Parameter("finals", 2, 1, 100, "Judgments of each pair in the final"),
    )

    def _plan(self, closed: list[Round]) -> list[Pair]:
        items, final = self._stages(closed)[-1]
        if final:
            return list(combinations(items, 2)) * int(self.params["finals"])
        return list(_pairs_of_round(tuple(items), int(self.params["n"]), self.seed, len(closed)))

    def _stages(self, closed: list[Round]) -> list[tuple[list[int], bool]]:
        """Return the items of each closed round and of the next, and whether it is the final."""
        items = list(range(self.n_items))
        stages = [(items, len(items) <= self.params["m"])]
        for each in closed:
            items, final = stages[-1]
            survivors = [] if final else self._survivors(items, each)
            # With an even n, every item can win exactly half of its duels. Pruning again might
            # never end, so go to the final.
            stuck = len(survivors) == len(items)
            stages.append((survivors, stuck or len(survivors) <= self.params["m"]))
        return stages

    def _survivors(self, items: list[int], pruning: Round) -> list[int]:
        """Return the items that play on after a pruning round, or [] if the search ends there."""
        ties = pruning.winners.count(TIE)
        if not ties:
            return prune(items, pruning.outcomes())
        if ties == len(pruning.winners):
            return []  # the assessors cannot tell these items apart, so all of them are best
        fewest = max(math.ceil(len(items) / 2), int(self.params["m"]))
        rng = random.Random(f"{self.seed} {pruning.first_id}")
        return prune_with_ties(items, pruning.results(), fewest, rng)

    def _remaining_and_pruned(self) -> tuple[list[list[int]], list[list[int]]]:
        """Return the tiers of the remaining items, and the tiers of the pruned items."""
        stages = self._stages(self.rounds if self.finished else self.rounds[:-1])
        if len(stages) > 1 and not stages[-1][0]:
            stages.pop()
        pruned: list[list[int]] = []
        for each, (before, _), (after, _) in zip(self.rounds, stages, stages[1:], strict=False):
            dropped = sorted(set(before) - set(after))
            pruned = tiers(dropped, _margins(each.outcomes())) + pruned
        items = stages[-1][0]
        if self.finished and len(items) > 1:
            last = self.rounds[-1]
            return (rank_final(items, last.results()) if last.outcomes() else [items]), pruned
        remaining = set(items)
        results = [
            win_or_tie(*pair, winner)
            for each in self.rounds
            for pair, winner in zip(each.pairs, each.winners, strict=True)
            if winner is not None and not remaining.isdisjoint(pair)
        ]
        record = count_by_item(results)
        duels = Counter(chain.from_iterable(results))
        # The remaining items have had different numbers of duels. Smooth their win rates, so that
        # one lucky win does not take the lead.
        return tiers(items, {i: (record.points(i) + 1) / (duels[i] + 2) for i in items}), pruned

    def standings(self) -> list[list[int]]:
        survivors, pruned = self._remaining_and_pruned()
        return survivors + pruned

    def finalists(self) -> list[list[int]]:
        survivors, pruned = self._remaining_and_pruned()
        leaders = leading(survivors + pruned, self.top)
        return max(survivors if self.finished else [], leaders, key=len)

    def forecast(self) -> Forecast:
        if self.done:
            return Forecast(0, 0)
        items, final = self._stages(self.rounds[:-1])[-1]
        n, m, finals = (int(self.params[name]) for name in ("n", "m", "finals"))
        later = Forecast(0, 0) if final else _cost_after_pruning(len(items), n, m, finals)
        return Forecast(*(self._affordable(self.unasked + duels) for duels in later))


def _margins(outcomes: Iterable[Pair]) -> defaultdict[int, int]:
    """Return each item's wins minus its losses."""
    margin = defaultdict[int, int](int)
    for winner, loser in outcomes:
        margin[winner] += 1
        margin[loser] -= 1
    return margin


@cache
def _cost_after_pruning(size: int, n: int, m: int, finals: int) -> Forecast:
    """Forecast the duels of all the rounds that follow a pruning round of `size` items."""
    opponents = min(n, size - 1)
    p_even_score = 0 if opponents % 2 else math.comb(opponents, opponents // 2) / 2**opponents
    # The number of survivors is roughly normal. Because the total of wins is fixed, its variance is
    # only about 1 - 2/pi of what it would be if items survived independently.
    survivors = NormalDist(size * (1 + p_even_score) / 2, math.sqrt((1 - 2 / math.pi) * size / 4))
    most = min(size - 1, round(survivors.mean + 2.5 * survivors.stdev))
    fewest = max(1, min(most, round(survivors.mean - 2.5 * survivors.stdev)))
    expected = high = total = 0.0
    for count in range(fewest, most + 1):
        if count <= m:
            duels, later = math.comb(count, 2) * finals, Forecast(0, 0)
        else:
            duels = math.ceil(count * min(n, count - 1) / 2)
            later = _cost_after_pruning(count, n, m, finals)
        weight = survivors.pdf(count)
        total += weight
        expected += weight * (duels + later.expected)
        high = max(high, duels + later.high)
    return Forecast(expected / total, high)


@lru_cache(maxsize=1)
def _pairs_of_round(items: tuple[int, ...], opponents: int, seed: int, closed: int) -> list[Pair]:
    """Draw the pruning round that follows `closed` rounds.

    A large round is slow to draw. The latest is kept, so that a caller who must be quick later can
    have an equal selector draw it beforehand.
    """
    return random_pairing(items, opponents, np.random.default_rng([seed, closed]))


def random_pairing(
    items: Sequence[int], opponents: int, rng: np.random.Generator
) -> list[tuple[int, int]]:
    """Pair each item with `opponents` random others, with no pair twice.

    If both the number of items and `opponents` are odd, one item gets an extra opponent.

    Drawing pairs one by one can reach a dead end. So this starts from a ring of neighbours, which
    always exists, and swaps partners at random, which keeps every item's number of opponents.
    """
    pairs = _ring([int(item) for item in rng.permutation(items)], min(opponents, len(items) - 1))
    if not pairs:
        return []
    present = set(pairs)
    for i, j, flip in rng.integers(
        0, (len(pairs), len(pairs), 2), (_SWAPS_PER_PAIR * len(pairs), 3)
    ).tolist():
        (a, b), (c, d) = pairs[i], pairs[j]
        if flip:
            c, d = d, c
        # `_ordered` is written out here, because this loop takes most of a simulated tournament's
        # time.
        one, other = (a, c) if a < c else (c, a), (b, d) if b < d else (d, b)
        if a != c and b != d and one not in present and other not in present:
            present.discard(pairs[i])
            present.discard(pairs[j])
            present.add(one)
            present.add(other)
            pairs[i], pairs[j] = one, other
    return sorted(pairs)


def _ring(items: list[int], opponents: int) -> list[tuple[int, int]]:
    size = len(items)
    places = [(i, i + step) for step in range(1, opponents // 2 + 1) for i in range(size)]
    if opponents % 2:
        places += [(i, i + size // 2) for i in range((size + 1) // 2)]
    return [_ordered(items[i], items[j % size]) for i, j in places]


def _ordered(first: int, second: int) -> tuple[int, int]:
    return (first, second) if first < second else (second, first)
