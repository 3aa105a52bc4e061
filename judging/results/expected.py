"""How many judgments a campaign is expected to need. Every page and command takes it from here.

A selector forecasts its duels. A duel on a pair that has reached the per-pair limit is answered by
an earlier judgment, so a low limit makes the number of judgments smaller than that forecast.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from bandits.selectors.clarke import Clarke
from bandits.selectors.matches import Select
from judging.counting.schedules import schedule_of
from judging.counting.shares import expected_shares
from judging.models import Campaign
from judging.selection.stages import new_selector


class _Round(NamedTuple):
    duels: float
    #: How many of the duels need a new judgment.
    judgments: float


def expected_judgments(campaign: Campaign, sizes: Sequence[int]) -> Sequence[float]:
    """Return the judgments that each pool of these sizes is expected to need, from the start."""
    if schedule_of(campaign).spends_budget:
        judged = sizes_to_judge(campaign, sizes)
        return expected_shares(campaign.budget or 0, judged, campaign.max_per_pair)
    duels = {size: new_selector(campaign, "", size).forecast().expected for size in set(sizes)}
    return [judgments_for_duels(campaign, size, duels[size], rounds_opened=0) for size in sizes]


def total(judgments: Iterable[float]) -> int:
    """Return the sum over topics as a whole number, whatever the order in which it was added up."""
    return round(round(math.fsum(judgments), 6))


def sizes_to_judge(campaign: Campaign, sizes: Iterable[int]) -> list[int]:
    """Return the sizes of the pools, with 1 for a pool so small that all its items are best."""
    whole = schedule_of(campaign).largest_pool_without_judging()
    return [size if size > whole else 1 for size in sizes]


def judgments_for_duels(campaign: Campaign, size: int, duels: float, rounds_opened: int) -> float:
    """Return how many judgments a topic needs for the duels of the rounds that are not yet open.

    `size` is the number of items with which the topic's tournament began.
    """
    if not duels:
        return 0
    rounds, first = _typical_rounds(campaign, size), _Round(0, 0)
    if not rounds_opened:
        first, rounds_opened = rounds[0], 1
    later = rounds[rounds_opened:] or rounds[-1:]
    share = sum(each.judgments for each in later) / sum(each.duels for each in later)
    return first.judgments + (duels - first.duels) * share


def _typical_rounds(campaign: Campaign, size: int) -> list[_Round]:
    params, limit = campaign.selector_class.parse_params(campaign.params), campaign.max_per_pair
    if issubclass(campaign.selector_class, Clarke):
        return _clarke_rounds(size, *(int(params[name]) for name in ("n", "m", "finals")), limit)
    # A knockout's match is m duels of one pair. If m is left open, it stays within the limit.
    # For any other selector, each duel is taken to need a judgment.
    match = (params["m"] or 1) if issubclass(campaign.selector_class, Select) else 1
    return [_Round(match, min(match, limit))]


@cache
def _clarke_rounds(size: int, n: int, m: int, finals: int, limit: int) -> list[_Round]:
    """Return the rounds of a tournament in which each round keeps the expected number of items."""
    rounds = []
    # Entry k is the probability that a pair of the remaining items has been asked for k times.
    asked = np.ones(1)
    while size > max(m, 2):
        opponents = min(n, size - 1)
        duels, drawn = math.ceil(size * opponents / 2), opponents / (size - 1)
        rounds.append(_Round(duels, duels * (1 - float(asked[limit:].sum()))))
        asked = np.convolve(asked, [1 - drawn, drawn])
        # An item stays if it wins at least half of its duels.
        staying = sum(math.comb(opponents, lost) for lost in range(opponents // 2 + 1))
        size = min(size - 1, math.ceil(size * staying / 2**opponents))
    repeats = np.clip(finals + np.arange(len(asked)) - limit, 0, finals)
    pairs = math.comb(size, 2)
    return [*rounds, _Round(pairs * finals, pairs * (finals - float(asked @ repeats)))]
