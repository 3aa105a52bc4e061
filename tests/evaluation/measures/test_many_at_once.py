"""The ways to score many rankings or graphs at once give what the plain ways give."""

from math import isnan
from random import Random

import numpy as np
import pytest

from evaluation.measures.compatibility import compatibilities
from evaluation.measures.pgc import PreferenceGraph, pgc_on_graphs, ranks_in
from evaluation.measures.ppref import ppref, wpref
from evaluation.measures.ppref_of_runs import ppref_and_wpref
from evaluation.measures.rbo import rank_biased_overlap

DOCS = [f"d{n:02}" for n in range(30)]


def rankings(random):
    return [[], ["other"], *(random.sample([*DOCS, "other"], size) for size in (1, 5, 20, 31))]


@pytest.mark.parametrize("judgments", [1, 10, 3000])
def test_ppref_and_wpref_are_the_same_to_the_last_bit(judgments):
    random = Random(judgments)
    runs, edges = rankings(random), [random.sample(DOCS, 2) for _ in range(judgments)]
    ranks = [np.array([ranks_in(run, side) for run in runs]) for side in zip(*edges, strict=True)]
    found = ppref_and_wpref(*ranks, np.array(list(map(len, runs))))
    for values, plain in zip(found, (ppref, wpref), strict=True):
        assert [None if isnan(v) else v for v in values] == [plain(run, edges) for run in runs]


@pytest.mark.parametrize(("setting", "value"), [("_BLOCK", 400), ("_MOST_NODES_FOR_ARRAYS", 1)])
def test_pgc_leaves_out_the_documents_that_a_graph_lacks(monkeypatch, setting, value):
    random = Random(0)
    runs = rankings(random)
    graphs = [[random.sample(range(30), 2) for _ in range(size)] for size in (1, 8, 40, 300)]
    graphs.append([[0, 1]] * 9000 + [[1, 0], [1, 2]])  # its keys need more than 32 bits
    expected = []
    for edges in graphs:
        graph = PreferenceGraph((DOCS[winner], DOCS[loser]) for winner, loser in edges)
        expected.append([rank_biased_overlap(run, graph.ideal_ranking(run), 0.9) for run in runs])
    monkeypatch.setattr(f"evaluation.measures.ideal_ranks.{setting}", value)
    ranks = np.array([ranks_in(run, DOCS) for run in runs])
    assert pgc_on_graphs(list(map(np.array, graphs)), ranks, 0.9) == pytest.approx(
        np.array(expected)
    )


@pytest.mark.parametrize("size", [12, 1200])
def test_compatibility_is_the_overlap_with_the_whole_ideal_ranking(size):
    random, docs = Random(size), list(map(str, range(size)))
    grades = {doc: random.choice([-1, *[0.5, 2] * 9]) for doc in docs[2:]}
    runs = [{doc: random.randrange(9) for doc in random.sample(docs, n)} for n in (0, 7, size)]
    expected = []
    for scores in runs:
        ranking = sorted(sorted(scores), key=scores.get, reverse=True)
        relevant = [doc for doc in dict.fromkeys([*ranking, *grades]) if grades.get(doc, 0) > 0]
        ideal = sorted(relevant, key=grades.get, reverse=True)
        most = rank_biased_overlap(ideal, ideal, 0.999)
        expected.append(rank_biased_overlap(ranking, ideal, 0.999) / most)
    assert list(compatibilities(runs, grades, 0.999)) == expected
