"""Each compiled selector does what its paper says, duel by duel.

If a step is random only in how it breaks ties, every duel must be one that the paper's definition
allows. If a step draws samples, each duel must be chosen as often as the definition chooses it.
"""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from bandits import create_selector
from bandits.base.engine import Replay
from bandits.base.scoreboard import NOBODY
from bandits.base.thompson import count_all_losses, new_biases, new_tournament
from bandits.jit.draws import new_rng
from bandits.simulation.problem_files import logistic_matrix
from tests.support import selector_definitions as definitions
from tests.support.selector_definitions import largest

ORDERED = logistic_matrix(np.array([0.3, 2.2, -1.5, 1.2, -0.6, 0.0, -2.5]))
CYCLIC = 0.5 + 0.3 * np.sign(np.sin(np.subtract.outer(range(5), range(5)) * 2 * np.pi / 5))
CLOSE = logistic_matrix(np.linspace(0, 1, 5))
WIDE = logistic_matrix(np.random.default_rng(0).normal(0, 2, 35))
seeds = pytest.mark.parametrize("seed", range(3))


class Run:
    """One selector's compiled steps, played one duel at a time against a matrix."""

    def __init__(self, name, matrix, budget, seed=0, self_duels=True, **settings):
        self.selector = create_selector(
            name, len(matrix), seed=seed, budget=budget, self_duels=self_duels, **settings
        )
        self.replay = Replay(self.selector.new_engine(), self.selector.steps())
        self.state, self.wins = self.replay.engine.state, self.replay.engine.board.wins
        self.matrix, self.rng, self.duels = matrix, np.random.default_rng(seed), []

    def choice(self):
        return self.replay.catch_up(self.duels, len(self.duels))

    def duel(self):
        first, second = self.choice()
        assert first != NOBODY
        won = bool(self.rng.random() < self.matrix[first, second])
        self.duels.append([first, second, int(won)])
        self.choice()
        return first, second, won

    def frequencies(self, count):
        """Count which duel would come next under `count` other seeds."""
        origin, seen = self.replay.engine.origin, Counter()
        for origin[0] in np.random.default_rng(1).integers(2**63, size=count):
            seen[self.choice()] += 1
        return seen

    def assert_finished_with(self, arms):
        assert self.choice() == (NOBODY, NOBODY)
        assert self.selector.standings_of(self.replay.engine)[0] == list(arms)


def assert_same_distribution(ours, theirs):
    common = [key for key in ours | theirs if ours[key] + theirs[key] >= 10]
    table = np.array([[each[key] for key in common] for each in (ours, theirs)])
    rare = [[ours.total() - table[0].sum()], [theirs.total() - table[1].sum()]]
    assert stats.chi2_contingency(np.hstack([table, np.add(rare, 1)])).pvalue > 1e-4


@seeds
@pytest.mark.parametrize("matrix", [ORDERED, CYCLIC, CLOSE, WIDE[:12, :12]])
def test_rucb_chooses_a_possible_champion_and_its_strongest_rival(matrix, seed):
    run, plain = Run("rucb", matrix, 1500, seed), definitions.Rucb(len(matrix), seed)
    for _ in range(1500):
        first, second, won = run.duel()
        upper = plain.upper_bounds(0.51)
        assert first in plain.champions(upper)
        assert second in largest(upper[:, first])
        plain.update(first, second, won)


@seeds
@pytest.mark.parametrize("matrix", [ORDERED, CYCLIC, CLOSE, WIDE])
def test_rmed1_chooses_the_arm_and_rival_of_the_definition(matrix, seed):
    run, plain = Run("rmed1", matrix, 1500, seed), definitions.Rmed1(len(matrix), seed)
    for _ in range(1500):
        first, second, won = run.duel()
        arm, rivals = plain.options()
        assert (first, second in rivals) == (arm, True)
        plain.update(first, second, won)
    assert run.selector.standings_of(run.replay.engine)[0] == largest(-plain.divergences).tolist()


@pytest.mark.parametrize("name", ["rucb", "rcs", "dts", "dts without self-duels"])
@pytest.mark.parametrize(
    ("matrix", "steps"), [(ORDERED, 12), (ORDERED, 400), (CYCLIC, 600), (CLOSE, 150), (WIDE, 900)]
)
def test_random_choices_have_the_distribution_of_the_definition(name, matrix, steps):
    name, _, restricted = name.partition(" ")
    run = Run(name, matrix, 10**4, self_duels=not restricted)
    plain = definitions.DEFINITIONS[name](len(matrix), 0)
    plain.self_duels = not restricted
    for _ in range(steps):
        plain.update(*run.duel())
    assert_same_distribution(run.frequencies(6000), Counter(plain.choose() for _ in range(2000)))


def all_losses(tournament, biases, samples):
    rng, losses = new_rng(0), []
    for _ in range(samples):
        count_all_losses(tournament, biases, rng)
        losses.append(tournament.losses[: len(biases)].astype(int))
    return np.array(losses)


def test_tossing_all_coins_gives_losses_with_the_means_and_covariances_of_the_posterior():
    run, samples = Run("dts", WIDE, 1000), 5000
    for _ in range(900):
        run.duel()
    losses = all_losses(run.state.tournament, run.state.biases, samples)
    chances = stats.beta.cdf(0.5, run.wins + 1, run.wins.T + 1) * (1 - np.eye(len(WIDE)))
    variances = (chances * chances.T).sum(axis=1)
    assert set(losses.sum(axis=1)) == {math.comb(len(WIDE), 2)}
    errors = (losses.mean(axis=0) - chances.sum(axis=1)) / np.sqrt(variances / samples)
    assert np.abs(errors).max() < 4
    gaps = np.cov(losses.T) - (np.diag(variances) - chances * chances.T)
    assert np.abs(gaps / np.sqrt(np.outer(variances, variances) / samples)).max() < 5


def test_a_coin_whose_bias_is_too_small_for_16_bits_still_wins_as_often_as_it_should():
    size, samples, chance = 200, 4000, 2.0**-18
    tournament, biases = new_tournament(size), new_biases(size)
    tournament.coarse_biases[:], biases[np.triu_indices(size, 1)] = 0, chance * 2**53
    # Without an upset, each arm loses to all later arms. An upset moves one loss to a later arm.
    moved = all_losses(tournament, biases, samples) - np.arange(size)[::-1]
    expected = chance * samples * math.comb(size, 2)
    assert np.abs(moved).sum() / 2 == pytest.approx(expected, abs=4 * math.sqrt(expected))


@seeds
@pytest.mark.parametrize("name", ["if1", "if2"])
def test_interleaved_filter_drops_and_replaces_arms_as_defined(name, seed):
    run = Run(name, ORDERED, 10**4, seed, params={"width": 0.5})
    current_best = run.choice()[0]
    others, wins, passes = set(range(7)) - {current_best}, Counter(), 0
    while others:
        duels = [run.duel() for _ in others]
        assert {duel[:2] for duel in duels} == {(current_best, other) for other in others}
        wins.update(second for _, second, won in duels if won)
        passes += 1
        radius = math.sqrt(0.5 * math.log(10**4 * 7**2) / passes)
        others = {other for other in others if wins[other] / passes - radius <= 0.5}
        if any(wins[other] / passes + radius < 0.5 for other in others):
            current_best = run.state.now.current_best
            assert wins[current_best] == min(wins[other] for other in others)
            others = {j for j in others if name == "if1" or wins[j] / passes <= 0.5} - {
                current_best
            }
            wins, passes = Counter(), 0
    run.assert_finished_with([current_best])


@seeds
def test_beat_the_mean_plays_the_least_played_arm_and_drops_the_worst(seed):
    run = Run("btm", ORDERED, 10**4, seed, params={"gamma": 0.35})
    active, duels, wins = list(range(7)), np.zeros((7, 7)), np.zeros((7, 7))
    while len(active) > 1:
        first, second, won = run.duel()
        counts = duels[:, active].sum(axis=1)
        assert (counts[first], second in active) == (counts[active].min(), True)
        duels[first, second] += 1
        wins[first, second] += won
        wins[first, first] = run.state.wins_over[first, first]  # the selector draws these itself
        counts, won = (each[np.ix_(active, active)].sum(axis=1) for each in (duels, wins))
        rates = np.where(counts > 0, won / np.maximum(counts, 1), 0.5)
        radius = 3 * 0.35**2 * math.sqrt(math.log(14e4) / counts.min()) if counts.min() else 1
        dropped = set(active) - set(run.state.arms[: run.state.now.alive])
        assert len(dropped) == (rates.min() + radius <= rates.max() - radius)
        for arm in dropped:
            assert rates[active.index(arm)] == rates.min()
            active.remove(arm)
    assert 0.4 < np.trace(wins) / np.trace(duels) < 0.6
    run.assert_finished_with(active)


@seeds
def test_savage_plays_the_least_played_pair_and_drops_beaten_arms(seed):
    run, active = Run("savage", ORDERED, 10**4, seed), set(range(7))
    while len(active) > 1:
        duels = run.wins + run.wins.T
        least = min(duels[pair] for pair in combinations(active, 2))
        first, second, _ = run.duel()
        assert ({first, second} <= active, duels[first, second]) == (True, least)
        duels = np.maximum(run.wins + run.wins.T, 1)
        upper = run.wins / duels + np.sqrt(math.log(7 * 6 * 10**8) / (2 * duels))
        active -= set(np.flatnonzero((upper < 0.5).any(axis=1)))
    run.assert_finished_with(active)


@seeds
def test_knockout_plays_each_match_until_the_papers_stopping_rule(seed):
    run = Run("knockout", ORDERED, None, seed, params={"epsilon": 0.3})
    remaining, number = set(range(7)), 0
    while len(remaining) > 1:
        number += 1
        epsilon, delta = (2 ** (1 / 3) - 1) * 0.3 / 2 ** (number / 3), 0.1 / 2**number
        unmatched = set(remaining)
        while len(unmatched) > 1:
            pair, duels, wins, rate, radius = run.choice(), 0, 0, 0.5, 0.5
            assert len(unmatched & set(pair)) == 2
            while abs(rate - 0.5) <= radius - epsilon and duels <= math.log(2 / delta) / (
                2 * epsilon**2
            ):
                *played, won = run.duel()
                assert tuple(played) == pair
                duels, wins = duels + 1, wins + won
                rate, radius = wins / duels, math.sqrt(math.log(4 * duels**2 / delta) / (2 * duels))
            unmatched -= set(pair)
            remaining.remove(pair[rate > 0.5])
    run.assert_finished_with(remaining)


@seeds
def test_round_efficient_pairs_all_active_arms_and_drops_those_far_behind(seed):
    run = Run("round-efficient", ORDERED.round(), 10**5, seed)
    active, scores, number = set(range(7)), np.zeros(7), 0
    while (size := len(active)) > 1:
        number += 1
        duels = [run.duel() for _ in range(size // 2)]
        assert len(active & {arm for duel in duels for arm in duel[:2]}) == size // 2 * 2
        for first, second, won in duels:
            scores[first if won else second] += 2 if size % 2 else 2 * (size - 1) / size
        margin = number * math.sqrt(18 * math.log(2 * 7 * number**2 / 0.2) / number)
        active = {arm for arm in active if scores[arm] >= scores[list(active)].max() - margin}
    run.assert_finished_with(active)


@seeds
@pytest.mark.parametrize(("top", "delta"), [(1, 0), (2, 0), (2, 0.1)])
def test_active_ranking_probes_the_two_arms_at_the_boundary_until_they_separate(top, delta, seed):
    run = Run("active-ranking", ORDERED, 10**5, seed, top=top, params={"delta": delta})
    probes, wins = np.zeros(7), np.zeros(7)

    def probe():
        first, second, won = run.duel()
        assert first != second
        probes[first] += 1
        wins[first] += won
        return first

    order = [probe() for _ in range(7)]
    assert sorted(order) == list(range(7))
    while True:
        rates, beta = wins / probes, 3
        if delta:
            level = math.log(7 / delta)
            beta = level + 0.75 * math.log(level) + 1.5 * np.log(1 + np.log(probes / 2))
        radii = np.sqrt(beta / (2 * probes))
        order.sort(key=lambda arm: -rates[arm])
        low, high = (rates - radii)[order[:top]].min(), (rates + radii)[order[top:]].max()
        if low > high:
            break
        first, second = probe(), probe()
        assert (first in order[:top], (rates - radii)[first]) == (True, pytest.approx(low))
        assert (second in order[top:], (rates + radii)[second]) == (True, pytest.approx(high))
    run.assert_finished_with(order[:1])


def stationary(wins):
    rates = np.pad(wins.T / np.maximum(wins + wins.T, 1), (0, 1), constant_values=0.5)
    np.fill_diagonal(rates, 0)
    return np.linalg.solve((np.diag(rates.sum(axis=1)) - rates + 1).T, np.ones(len(rates)))


@seeds
def test_parwis_chooses_the_rival_that_would_change_the_scores_most(seed):
    run = Run("parwis", ORDERED, 10**5, seed)
    current_best = run.choice()[0]
    met = {current_best}
    while len(met) < 7:
        first, second, won = run.duel()
        assert (first, second in met) == (current_best, False)
        met.add(second)
        current_best = first if won else second
    for _ in range(120):
        wins, scores = run.wins.copy(), stationary(run.wins)
        leader, rival, _ = run.duel()
        assert leader in largest(scores[:-1])
        upsets = np.zeros(7)
        for other in set(range(7)) - {leader}:
            for pair in ((leader, other), (other, leader)):
                after = wins.copy()
                after[pair] += 1
                moved = np.linalg.norm(stationary(after) - scores)
                upsets[other] += scores[pair[0]] * moved / (scores[leader] + scores[other])
        assert rival in largest(upsets)
    for _ in range(5000):
        run.duel()
    assert run.state.scores == pytest.approx(stationary(run.wins), abs=1e-11)


def batches_of(run):
    rows = zip(run.state.members, run.state.sizes, strict=True)
    return [set(row[:size].tolist()) for row, size in rows if size]


@seeds
@pytest.mark.parametrize("name", ["merge-rucb", "merge-dts"])
def test_merging_drops_only_beaten_arms_and_ends_with_the_best(name, seed):
    matrix = logistic_matrix(np.arange(18.0))
    run = Run(name, matrix, 10**5, seed, params={"alpha": 0.6, "c": 100})
    batches = batches_of(run)
    assert sorted(map(len, batches)) == [2, 4, 4, 4, 4]
    plain = definitions.Rucb(18, 0)
    plain.t += 100
    while run.choice()[0] != NOBODY:
        upper = plain.upper_bounds(0.6)
        first, second, won = run.duel()
        [batch] = [sorted(each) for each in batches if {first, second} <= each]
        assert first != second
        assert upper[np.ix_(batch, batch)].min() >= 0.5
        if name == "merge-rucb":
            assert upper[second, first] == pytest.approx(
                max(upper[arm, first] for arm in batch if arm != first)
            )
        plain.update(first, second, won)
        count, before, batches = len(batches), set().union(*batches), batches_of(run)
        if name == "merge-rucb" and count == 5:
            assert (len(batches) < 5) == (len(before) <= 18 // 2 + 1)
        for arm in before - set().union(*batches):
            assert plain.upper_bounds(0.6)[arm].min() < 0.5
        assert name == "merge-dts" or max(map(len, batches)) <= 6
    run.assert_finished_with([17])


def test_merge_dts_compares_the_sampled_best_with_the_sampled_weakest():
    run = Run("merge-dts", ORDERED, 1000, params={"batch": 7})
    plain = definitions.Dts(7, 0)
    for _ in range(25):
        plain.update(*run.duel())

    def choose():
        first = plain.any_of(largest(plain.sampled_wins()))
        threats = plain.rng.beta(plain.wins[:, first] + 1, plain.wins[first] + 1)
        threats[first] = 2
        return first, int(threats.argmin())

    assert_same_distribution(run.frequencies(6000), Counter(choose() for _ in range(3000)))


def test_random_pairs_are_uniform():
    seen = Run("random", CLOSE, 10).frequencies(4000)
    assert len(seen) == 5 * 4
    assert stats.chisquare(list(seen.values())).pvalue > 1e-4
