"""The posterior: what a campaign's judgments say about its items and assessors."""

from itertools import pairwise

import numpy as np

from bandits.adaptive import model
from bandits.adaptive.answers import Answers
from bandits.adaptive.noise_steps import Evidence
from bandits.adaptive.sampler import Chain, Draws, Levels, Opponents, Ties, run_chain
from bandits.adaptive.trust import Weights
from bandits.jit.arrays import Floats, Ints


class Posterior:
    """A Markov chain over the levels of all topics' items, and over the noise.

    Without `weights`, all items start equal and all assessors are careful.
    """

    def __init__(
        self,
        answers: Answers,
        top: int,
        rng: np.random.Generator,
        hypotheses: model.Hypotheses | None = None,
        weights: Weights | None = None,
    ) -> None:
        self.starts = answers.starts
        items, count = self.starts[-1], len(answers.pairs)
        weights = weights or Weights(
            np.zeros(items), np.ones(items), np.zeros(count), np.ones(count)
        )
        self._tables = hypotheses or model.all_hypotheses()
        evidence = _evidence(answers, weights)
        self._given = (
            evidence,
            _opponents(evidence),
            _ties(answers, weights),
            model.level_priors(weights.means, weights.deviations),
        )
        self.top = top
        self.rng = rng
        self.levels = _first_levels(evidence, weights.means)
        self.hypothesis = self._tables.first_guess.copy()
        self.shifts = np.full(len(self.starts) - 1, model.NO_SHIFT, np.int64)

    def sample(self, sweeps: int, burn_in: int, *, with_levels: bool = True) -> Draws:
        """Advance the chain by `burn_in` sweeps, then return the draws of `sweeps` more.

        The draws are the same without their levels, but quicker.
        """
        of_levels = (len(self.levels) if with_levels else 0, sweeps + 1)
        draws = Draws(
            np.zeros(of_levels, np.uint8),
            np.zeros((len(self.levels), sweeps + 1), np.float32),
            np.zeros(of_levels, np.uint8),
            np.zeros((sweeps + 1, len(model.SHAPE)), np.int64),
            np.zeros((sweeps + 1, len(self.shifts)), np.int64),
        )
        chain = Chain(self.levels, self.hypothesis, self.shifts)
        run_chain(*self._given, self._tables, self.top, chain, burn_in, draws, self.rng)
        return draws

    def by_topic(self, best: Floats) -> list[Floats]:
        """Split the result of `mean_best` by topic, and make each topic's values sum to `top`."""
        return [_normalise(best[start:end], self.top) for start, end in pairwise(self.starts)]


def mean_best(draws: Draws) -> Floats:
    """Return each item's probability of being among the best, averaged over the sweeps."""
    return np.asarray(draws.best[:, 1:].mean(axis=1, dtype=np.float64))


def _normalise(probabilities: Floats, places: int) -> Floats:
    """Adjust estimated probabilities so that they sum to `places` and none exceeds 1.

    They are scaled if that cannot push any above 1. Otherwise the shortfall is shared out in
    proportion to p (1 - p).
    """
    if len(probabilities) <= places:
        return np.ones(len(probabilities))
    total = probabilities.sum()
    if total >= places or (places == 1 and total > 0):
        return np.asarray(probabilities * (places / total))
    weights = probabilities * (1 - probabilities) + 1e-12
    return np.asarray(np.minimum(1, probabilities + weights * ((places - total) / weights.sum())))


def _evidence(answers: Answers, weights: Weights) -> Evidence:
    """Arrange the judgments by topic, with the wins apart from the ties."""
    starts, won, tied = answers.starts, ~answers.tied, answers.tied
    winners, losers = answers.pairs[won].T
    pairs = np.minimum(winners, losers) * starts[-1] + np.maximum(winners, losers)
    topics = np.searchsorted(starts, answers.pairs[:, 0], side="right") - 1
    return Evidence(
        starts=starts,
        win_starts=np.searchsorted(topics[won], np.arange(len(starts))).astype(np.uint64),
        winners=winners.astype(np.uint32),
        losers=losers.astype(np.uint32),
        luck=weights.luck[won].astype(np.float32),
        weights=weights.weight[won].astype(np.float32),
        earlier_same=_earlier_equals(winners * starts[-1] + losers).astype(np.float32),
        repeats=np.bincount(_earlier_equals(pairs)).astype(np.int64),
        tie_starts=np.searchsorted(topics[tied], np.arange(len(starts))).astype(np.uint64),
        tied=answers.pairs[tied].astype(np.uint32),
        tie_weights=weights.weight[tied].astype(np.float32),
    )


def _ties(answers: Answers, weights: Weights) -> Ties:
    """Arrange the ties by item."""
    pairs = answers.pairs[answers.tied]
    order = np.argsort(pairs.ravel(), kind="stable")
    return Ties(
        np.searchsorted(pairs.ravel()[order], np.arange(answers.starts[-1] + 1)).astype(np.int64),
        pairs[:, ::-1].ravel()[order],
        np.repeat(weights.weight[answers.tied], 2)[order].astype(np.float32),
    )


def _opponents(evidence: Evidence) -> Opponents:
    """Arrange the wins by item."""
    pairs = np.column_stack([evidence.winners, evidence.losers]).astype(np.int64)
    items = pairs.ravel()
    rows = -(-np.bincount(items, minlength=evidence.starts[-1]) // 4)
    starts = np.concatenate([[0], np.cumsum(rows)]).astype(np.int64)
    places = 4 * starts[items] + _earlier_equals(items)
    rivals = np.zeros((starts[-1], 4), np.uint32)
    bases = np.ones(rivals.shape, np.float32)
    slopes, earlier_same = np.zeros((2, *rivals.shape), np.float32)
    rivals.flat[places] = pairs[:, ::-1].ravel()
    bases.flat[places] = (evidence.luck[:, None] + np.outer(evidence.weights, [1, 0])).ravel()
    slopes.flat[places] = np.outer(evidence.weights, [-1, 1]).ravel()
    earlier_same.flat[places] = np.repeat(evidence.earlier_same, 2)
    return Opponents(starts.astype(np.uint64), rivals, bases, slopes, earlier_same)


def _earlier_equals(keys: Ints) -> Ints:
    """Return, for each key, how many earlier keys are equal to it."""
    order = np.argsort(keys, kind="stable")
    counts = np.empty_like(keys)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts


def _first_levels(evidence: Evidence, means: Floats) -> Levels:
    """Guess each item's level from its share of wins, so that the chain starts near the truth."""
    wins = np.bincount(evidence.winners, minlength=evidence.starts[-1])
    losses = np.bincount(evidence.losers, minlength=evidence.starts[-1])
    z = means + np.log((wins + 2) / (losses + 2))
    return np.searchsorted(model.Z[:-1], z).astype(np.uint8)
