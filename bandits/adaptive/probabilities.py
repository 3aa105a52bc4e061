"""Estimate each item's probability of being best, from judgments chosen by any selector."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bandits.adaptive.answers import Answers, Background, Record, gather
from bandits.adaptive.model import Noise, noise_of
from bandits.adaptive.posterior import Posterior, mean_best
from bandits.adaptive.trust import learn_trust
from bandits.jit.arrays import Floats
from bandits.parameters import check_whole
from evaluation import InputError
from evaluation.wins import WinOrTie, decided

_BURN_IN = 300
# The chain runs in blocks of `_SWEEPS` sweeps, so that a large campaign's draws need little memory.
_SWEEPS, _FEWEST_BLOCKS, _MOST_BLOCKS = 250, 8, 40
#: The target for (items + judgments) × blocks. A small campaign can afford more blocks, and needs
#: them to average over the many hypotheses that its few judgments leave open.
_EFFORT = 60_000


class Fit(NamedTuple):
    """What `best_probabilities` concludes from a campaign's judgments.

    Attributes:
        probabilities: By topic and then by item, the probability of being among the best.
        noise: How well careful assessors tell the items apart, averaged over the topics.
        trust: By model, the correlation of its scores with the quality that people see.
        reliability: By assessor, the share of their answers that they give with care.

    Example:
        >>> from bandits.adaptive.probabilities import best_probabilities
        >>> fit = best_probabilities([(1, []), (4, [])])
        >>> [[round(p, 2) for p in topic] for topic in fit.probabilities]
        [[1.0], [0.25, 0.25, 0.25, 0.25]]
    """

    probabilities: list[list[float]]
    noise: Noise
    trust: dict[str, float]
    reliability: dict[Hashable, float]


def best_probabilities(
    topics: Sequence[tuple[int, Sequence[WinOrTie]]],
    *,
    seed: int = 0,
    top: int = 1,
    backgrounds: Sequence[Background] = (),
    records: Mapping[Hashable, Record] | None = None,
) -> Fit:
    """Estimate, for each topic, each item's probability of being among its best.

    Pass all topics of a campaign in one call, because the assessors' noise is learned from them
    together. `bandits/adaptive/model.py` describes the model.

    Args:
        topics: For each topic, its number of items and its judgments, each as (winner, loser) or
            as an `evaluation.wins.Tie`. Items are numbered from 0 within a topic. The order of the
            judgments makes no difference.
        seed: The seed of the sampling.
        top: How many items of a topic count as its best.
        backgrounds: For each topic, any models' scores and who gave each judgment.
        records: By assessor, their results on test pairs.

    Returns:
        The probabilities and the estimated noise. A topic's probabilities sum to `top`, or to its
        number of items if that is smaller.

    Raises:
        InputError: If a judgment names an item that its topic lacks, or the same item twice, or
            if the backgrounds do not fit the topics.

    Example:
        >>> from bandits.adaptive.probabilities import best_probabilities
        >>> fit = best_probabilities([(3, [(0, 1), (0, 2), (1, 2)])])
        >>> first, second, third = fit.probabilities[0]
        >>> first > second > third
        True
    """
    seed, top = check_whole(seed, "seed", 0), check_whole(top, "number of top items", 1)
    for number, (size, outcomes) in enumerate(topics):
        for winner, loser in outcomes:
            if winner == loser or not (0 <= winner < size and 0 <= loser < size):
                raise InputError(
                    f"Topic {number} has {size} items, numbered from 0, "
                    f"so {winner} cannot have beaten {loser}."
                )
    rng = np.random.default_rng(seed)
    answers = _shuffled(gather(topics, backgrounds), rng)
    trust = learn_trust(answers, backgrounds, records)
    posterior = Posterior(answers, top, rng, weights=trust.weights)
    best = np.zeros(len(posterior.levels))
    hypotheses = []
    work = 1 + len(best) + len(answers.pairs)
    blocks = min(max(_EFFORT // work, _FEWEST_BLOCKS), _MOST_BLOCKS)
    for block in range(blocks):
        draws = posterior.sample(_SWEEPS, 0 if block else _BURN_IN, with_levels=False)
        best += mean_best(draws) / blocks
        hypotheses.append(draws.hypotheses)
        if topics:
            # Each sweep stands for one topic, in turn.
            sweeps = np.arange(_SWEEPS + 1)
            draws.hypotheses[:, 0] = draws.spreads[sweeps, (block * _SWEEPS + sweeps) % len(topics)]
    means = np.split(trust.weights.means, answers.starts[1:-1])
    probabilities = [
        _even_out_unjudged(own, outcomes, expected).tolist()
        for own, (_, outcomes), expected in zip(
            posterior.by_topic(best), topics, means, strict=False
        )
    ]
    reliability = dict(zip(trust.names, trust.care.reliability.tolist(), strict=True))
    reliability.pop(None, None)
    return Fit(probabilities, noise_of(np.concatenate(hypotheses)), trust.models, reliability)


def _even_out_unjudged(
    probabilities: Floats, outcomes: Sequence[WinOrTie], expected: Floats
) -> Floats:
    """Give the same probability to the unjudged items of which the models expect the same.

    Only sampling error sets those apart. If every judgment is a tie, no judgment favours any item,
    so all items count as unjudged.
    """
    unjudged = np.ones(len(probabilities), bool)
    if decided(outcomes):
        unjudged[[item for outcome in outcomes for item in outcome]] = False
    _, groups, counts = np.unique(expected[unjudged], return_inverse=True, return_counts=True)
    evened = probabilities.copy()
    evened[unjudged] = (np.bincount(groups, probabilities[unjudged]) / counts)[groups]
    return evened


def _shuffled(answers: Answers, rng: np.random.Generator) -> Answers:
    """Return each topic's judgments in an order that depends only on the seed.

    They are shuffled because a long run of wins before the losses would cause an underflow.
    """
    pairs = np.where(answers.tied[:, None], np.sort(answers.pairs), answers.pairs)
    order = rng.permutation(np.lexsort((answers.tied, *pairs.T)))
    topics = np.searchsorted(answers.starts, pairs[order, 0], side="right")
    order = order[np.argsort(topics, kind="stable")]
    return answers._replace(
        pairs=pairs[order],
        tied=answers.tied[order],
        assessors=answers.assessors[order],
        sides=answers.sides[order],
    )
