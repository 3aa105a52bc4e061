"""Scores, intervals and ranks. `benchmarks.leaderboards.coverage` is a larger test of coverage."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, stdtrit

from evaluation import leaderboard, read_votes
from evaluation.systems.effects import length_effect, side_effect
from evaluation.systems.fitting import fit_scores, win_matrix
from evaluation.systems.head_to_head import find_cycles
from evaluation.systems.votes import Votes

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def beats(winner, loser, times, losses=0):
    return [(winner, loser, winner)] * times + [(winner, loser, loser)] * losses


class World:
    """Systems whose quality varies from question to question, and voters with logistic noise."""

    def __init__(self, seed, systems=4, questions=10, deviation=1.0):
        self.rng, self.deviation = np.random.default_rng(seed), deviation
        self.quality = np.linspace(-0.8, 0.8, systems)
        self.answers = self.quality + self.rng.normal(0, deviation, (questions, systems))

    def votes(self, count, draws=None, extra=lambda question, left, right: 0):
        """Return votes on random questions, between the two systems with the highest `draws`."""
        questions, systems = self.answers.shape
        draws = self.rng.random((count, systems)) if draws is None else draws
        chosen = self.rng.integers(questions, size=count), *np.argsort(draws)[:, -2:].T
        return self._votes(*chosen, extra(*chosen) + self.rng.logistic(size=count))

    def biased_model(self):
        """Return votes on everything that tell good answers, but put the systems in reverse."""
        pairs = list(combinations(range(len(self.quality)), 2))
        question, left, right = np.array(
            [(q, *p) for q in range(len(self.answers)) for p in pairs]
        ).T
        return self._votes(question, left, right, 2 * (self.quality[right] - self.quality[left]))

    def _votes(self, question, left, right, noise):
        seen = self.answers[question, left] - self.answers[question, right] + noise
        questions, systems = (tuple(map(str, range(size))) for size in self.answers.shape)
        return Votes(systems, questions, question, left, right, (seen > 0).astype(float))

    def coverage(self, board):
        points, weights = np.polynomial.hermite_e.hermegauss(31)
        gaps = np.subtract.outer(self.quality, self.quality)[..., None]
        shares = expit(gaps + 2**0.5 * self.deviation * points) @ weights / weights.sum()
        truth = fit_scores(shares - np.eye(len(shares)) / 2).scores
        return np.mean([row.low <= truth[int(row.system)] <= row.high for row in board])


def width(board):
    return sum(row.high - row.low for row in board)


def test_scores_maximise_the_likelihood_with_a_tie_as_half_a_win():
    votes = World(0, systems=5).votes(200)
    votes.score[::5] = 0.5

    def loss(scores):
        gap = scores[votes.left] - scores[votes.right]
        return np.sum(np.logaddexp(0, gap) - votes.score * gap) + scores.sum() ** 2

    board = leaderboard(votes)
    best = minimize(loss, np.zeros(5)).x
    assert [row.score for row in board] == pytest.approx(sorted(best, reverse=True), abs=1e-4)
    assert [row.rank for row in board] == [1, 2, 3, 4, 5]
    assert np.sum([(row.wins, row.ties, row.losses) for row in board], axis=0).tolist() == [
        *(160, 80, 160)
    ]


def test_the_interval_of_two_systems_is_students_on_the_shares_of_the_questions():
    shares = np.array([0.9, 0.2, 0.7, 0.8, 0.4])
    rows = [
        (q, *vote)
        for q, s in enumerate(shares)
        for vote in beats("x", "y", *np.rint([500 * s, 500 - 500 * s]).astype(int))
    ]
    best = leaderboard(rows).rows[0]
    margin = stdtrit(4, 0.975) * shares.std(ddof=1) / 5**0.5 / (0.6 * 0.4) / 2
    assert best.high - best.score == pytest.approx(margin, rel=0.005)
    assert (best.best_rank, best.worst_rank) == (1, 2)
    # The same votes on 2,500 questions do settle the order.
    assert leaderboard([row[1:] for row in rows]).rows[0].worst_rank == 1


def test_questions_that_happen_to_agree_do_not_make_an_interval_narrower_than_its_votes_allow():
    votes = beats("x", "y", 6, 4)
    on_three = leaderboard([(q, *vote) for q in "abc" for vote in votes])
    assert width(on_three) >= width(leaderboard(votes * 3)) * 0.97


@pytest.mark.parametrize(("questions", "count"), [(8, 600), (400, 200)])
def test_intervals_hold_the_truth(questions, count):
    worlds = [World(seed, questions=questions) for seed in range(150)]
    assert 0.93 <= np.mean([x.coverage(leaderboard(x.votes(count))) for x in worlds]) <= 0.98


def test_intervals_hold_the_truth_when_a_bandit_drops_weak_systems_early():
    held = []
    for world in (World(seed, systems=20, questions=500) for seed in range(40)):
        parts, wins = [], (1 - np.eye(20)) / 20
        for _ in range(15):
            fit = fit_scores(wins)
            draws = world.rng.multivariate_normal(fit.scores, fit.sensitivity, 100)
            parts.append(world.votes(100, draws))
            wins = wins + win_matrix(parts[-1])
        names = ("question", "left", "right", "score")
        joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        held.append(world.coverage(leaderboard(replace(parts[0], **joined))))
    assert 0.93 <= np.mean(held) <= 0.98


def test_intervals_hold_the_truth_when_one_weak_system_has_few_votes():
    pairs = np.repeat(list(combinations(range(4), 2)), 200, axis=0)
    left, right = np.vstack([pairs, [(number % 4, 4) for number in range(15)]]).T
    truth, held = np.array([0.55, 0.45, 0.35, 0.25, -1.6]), []
    for rng in np.random.default_rng(0).spawn(150):
        won = (truth[left] - truth[right] > rng.logistic(size=len(left))).astype(float)
        votes = Votes(tuple("01234"), ("",) * len(won), np.arange(len(won)), left, right, won)
        held += [row.low <= truth[int(row.system)] <= row.high for row in leaderboard(votes)]
    assert 0.93 <= np.mean(held) <= 0.98


def test_a_model_changes_neither_peoples_scores_nor_whom_they_put_first():
    rng = np.random.default_rng(5)
    gaps = rng.normal(0, 2, 1000)
    model = [(f"q{n}", "a", "b", "ab"[int(gap < 0)]) for n, gap in enumerate(gaps)]
    people = [(f"q{n}", "a", "b", "ab"[int(gaps[n] + rng.normal() < 0)]) for n in range(100)]
    board, alone = leaderboard(people, model), leaderboard(people)
    assert [(x.system, x.score, x.rank) for x in board] == [
        (x.system, x.score, x.rank) for x in alone
    ]
    assert board.rows[0].low < 0 < board.rows[0].score < board.rows[0].high < alone.rows[0].high
    table = board.view().table
    assert table.notes[0] == "The model puts a first, but people put b first."
    assert "The model's votes changed only the intervals" in table.caption


def test_a_biased_model_narrows_intervals_that_still_hold_the_truth():
    held, ratios = [], []
    for world in (World(seed, questions=400, deviation=2) for seed in range(120)):
        votes = world.votes(300)
        board = leaderboard(votes, world.biased_model())
        held.append(world.coverage(board))
        ratios.append(width(board) / width(leaderboard(votes)))
    assert 0.93 <= np.mean(held) <= 0.98
    assert np.mean(ratios) < 0.9
    assert board.model.rows[0].system == board.rows[-1].system == "0"
    assert board.records()[-1]["model_rank"] == 1


def test_a_model_is_not_used_where_it_could_mislead():
    world = World(0, systems=2, questions=1000, deviation=2)
    votes, model = world.votes(600), world.biased_model()
    picked = votes.take(model.score[votes.question] == 1)
    for people, given, reason in [
        (picked, model, "do not look like a random sample"),
        (votes.take(slice(20)), model, "at least 30 questions"),
        (replace(votes, questions=("",) * 1000), replace(model, questions=("",) * 1000), "ids"),
        (votes, replace(model, systems=("other", "0")), "at least 30 questions"),
        (votes, replace(model, score=np.ones(1000)), "would hardly narrow"),
    ]:
        board = leaderboard(people, given)
        assert board.rows == leaderboard(people).rows
        assert reason in board.notes[-1]


def test_a_system_that_never_lost_leads_by_a_finite_gap_that_grows_with_its_wins():
    boards = [leaderboard(beats("top", "x", wins) + beats("x", "y", 6, 4)) for wins in (1, 10, 99)]
    gaps = [board.rows[0].score - board.rows[1].score for board in boards]
    assert gaps == pytest.approx(np.log([3, 21, 199]))
    assert boards[0].rows[1].score - boards[0].rows[2].score == pytest.approx(np.log(6 / 4))
    assert [board.rows[0].worst_rank for board in boards] == [3, 3, 1]
    assert "only won or only lost" in boards[0].notes[0]


def test_unconnected_groups_and_systems_without_votes_are_never_ranked_against_others():
    votes = read_votes(beats("p", "q", 90, 10) + beats("x", "y", 30, 10) + beats("y", "z", 5, 5))
    board = leaderboard(replace(votes, systems=(*votes.systems, "new")))
    rows = {row.system: row for row in board}
    assert rows["new"][1:] == (0, -10, 10, 0, 0, 0, 3, 1, 6, 0)
    assert (rows["p"].group, rows["p"].best_rank, rows["p"].worst_rank) == (2, 1, 5)
    assert rows["p"].score == pytest.approx(np.log(9) / 2)
    assert "2 groups that no vote connects: (x, y, z), (p, q)" in board.notes[0]
    assert "no votes on new" in board.notes[1]
    assert "Group" in board.as_text()


def test_any_few_votes_give_finite_numbers_in_every_view():
    rng = np.random.default_rng(0)
    for seed in range(60):
        world = World(seed, systems=rng.integers(2, 7), questions=rng.integers(1, 4), deviation=3)
        votes = world.votes(seed // 3)
        votes.score[: rng.integers(3)] = 0.5
        board = leaderboard(votes, world.biased_model())
        for row in board:
            assert row.low < row.score < row.high
            assert row.best_rank <= row.rank <= row.worst_rank
        assert sum(row.score for row in board) == pytest.approx(0, abs=1e-6)
        for show in ("scores", "matrix", "cycles", "effects"):
            json.dumps(board.view(show, lengths={}).table.records, allow_nan=False)


def test_a_long_chain_of_lopsided_results_converges():
    wins = np.diag(np.full(59, 1e5), 1)
    # A system in the middle shares its added tie between its two neighbours.
    assert -np.diff(fit_scores(wins).scores) == pytest.approx(np.log([2e5, *[4e5] * 57, 2e5]))


def test_a_cycle_of_any_length_is_found_and_is_significant_only_with_enough_questions():
    def ring(wins, losses):
        return [x for pair in ("pq", "qr", "rs", "sp") for x in beats(*pair, wins, losses)]

    [cycle] = find_cycles(read_votes(ring(30, 5)))
    assert ([link.system for link in cycle.links], cycle.significant) == ([*"pqrs"], True)
    assert not find_cycles(read_votes(ring(6, 5)))[0].significant
    on_two_questions = [(n % 2, *vote) for n, vote in enumerate(ring(30, 5))]
    assert not find_cycles(read_votes(on_two_questions))[0].significant
    assert find_cycles(read_votes(ring(30, 5)[:-35])) == []


def test_the_intervals_of_the_effects_of_side_and_length_hold_the_truth():
    held = []
    for world in (World(seed, questions=100, deviation=0) for seed in range(100)):
        # The better systems write longer answers, which must not be taken for an effect of length.
        logs = 8 + 2 * world.quality + world.rng.normal(size=(100, 4))
        lengths = {(str(q), str(s)): 2**value for (q, s), value in np.ndenumerate(logs)}
        side = side_effect(world.votes(400, extra=lambda *_: 0.4))
        votes = world.votes(400, extra=lambda q, a, b, x=logs: 0.4 * (x[q, a] - x[q, b]))
        held += [
            each.low < expit(0.4) < each.high for each in (side, length_effect(votes, lengths))
        ]
    assert 0.92 <= np.mean(held) <= 0.98
    assert side.significant


def test_an_effect_that_cannot_be_told_from_the_systems_is_not_measured():
    votes = read_votes([(q, *vote) for q, vote in enumerate(beats("new", "old", 30, 10))])
    lengths = {
        (q, s): len(q) * {"new": 30, "old": 10}[s] for q in votes.questions for s in votes.systems
    }
    assert side_effect(votes) is None
    assert length_effect(votes, lengths) is None


def test_a_system_that_has_no_vote_yet_lowers_no_rank():
    board = leaderboard([("a", "b", "a")] * 3 + [("a", "b", "b"), ("a", "late", "tie")])
    early = [each for each in board.view("course").table.records if each["votes"] == 4]
    assert [(each["system"], each["rank"]) for each in early] == [("a", 1), ("b", 2)]


def test_the_course_ends_at_the_leaderboard_and_a_split_scores_each_category():
    rows = [{"left": "x", "right": "y", "winner": w, "kind": k} for w, k in ["xa"] * 9 + ["yb"] * 3]
    board = leaderboard(read_votes(rows, by="kind"))
    course = board.view("course").table.records
    assert [record["votes"] for record in course[::2]] == list(range(1, 13))
    assert course[-2]["score"] == board.rows[0].score
    firsts = [(x["category"], x["system"]) for x in board.split().table.records if x["rank"] == 1]
    assert firsts == [("a", "x"), ("b", "y")]


def test_names_stay_text_in_a_notebook_a_spreadsheet_and_latex():
    board = leaderboard(beats("<b>&", "=1+\\x", 3, 1))
    assert "<b>" not in board._repr_html_()
    assert "&lt;b&gt;&amp;" in board.view("matrix")._repr_html_()
    assert "\n'=1+" in board.view().table.as_csv()
    assert r"=1+\textbackslash{}x" in board.view().table.as_latex()


def test_people_and_the_model_crown_different_systems_on_crowdrag25(data):
    folder = data / "crowdrag25"
    board = leaderboard(folder / "votes-overall.tsv.gz", folder / "gpt-4o-overall.tsv.gz")
    assert (board.rows[0].system, board.rows[0].worst_rank) == ("llm-bullet", 1)
    assert "The model puts llm-essay first, but people put llm-bullet first." in board.as_text()


def test_arenas_scores_are_those_of_evalica(data):
    scores = {row.system: row.score for row in leaderboard(data / "arena/human.jsonl.gz")}
    # These are the logarithms of evalica 0.4.2's scores, less their mean.
    expected = {"gpt-4": 1.3668, "guanaco-33b": 0.4544, "llama-13b": -1.0115}
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-3)
