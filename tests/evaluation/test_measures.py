import csv
from collections import defaultdict
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.formats.preferences import read_preferences
from evaluation.formats.qrels import read_qrels
from evaluation.formats.runs import read_run
from evaluation.measures.mrr import reciprocal_rank
from evaluation.measures.pgc import PreferenceGraph
from evaluation.measures.rbo import rank_biased_overlap
from evaluation.ordering import ranked

rankings = st.lists(st.sampled_from("abcdefgh"), unique=True)


def test_reciprocal_rank():
    assert reciprocal_rank(list("abc"), {"c", "b"}) == 0.5
    assert reciprocal_rank(list("abc"), {"z"}) == 0


@given(rankings, rankings, st.sampled_from([0.8, 0.95]))
def test_rbo_equals_its_definition(first, second, p):
    depths = range(1, 1001)
    total = sum(p ** (d - 1) * len(set(first[:d]) & set(second[:d])) / d for d in depths)
    expected = total / sum(p ** (d - 1) for d in depths)
    assert rank_biased_overlap(first, second, p) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("edges", "run", "ideal"),
    [
        ("ab bc", "cba", "abc"),
        ("ac bc", "ba", "bac"),  # the run orders what the judgments leave open
        ("ac bc", "z", "abc"),  # and then ids do
        ("ab bc ca", "bac", "bca"),  # a cycle is cut at the run's favourite
        ("ab ba ba", "ab", "ba"),  # repeats count
    ],
)
def test_the_ideal_ranking_of_pgc(edges, run, ideal):
    graph = PreferenceGraph(tuple(edge) for edge in edges.split())
    assert "".join(graph.ideal_ranking(list(run))) == ideal


def test_the_published_scores_of_trec_2021(data):
    rows = read_preferences(data / "dl21-preferences/judgments.txt.gz").rows
    edges = defaultdict(list)
    for row in rows[:9713] + rows[10697:]:
        edges[row.query_id].append((row.winner, row.loser))
    graphs = {query_id: PreferenceGraph(own) for query_id, own in edges.items()}
    best = read_qrels(data / "dl21-preferences/Combined-I+II.qrels")
    table = (data / "dl21-passage/expected/preference-measures.csv").read_text().splitlines()
    assert len(table) == 1 + 63
    for expected in csv.DictReader(table):
        run = read_run(data / f"dl21-passage/runs/{expected['run']}.run.gz")
        orders = {query_id: ranked(run.get(query_id, {})) for query_id in graphs}
        mrr = fmean(reciprocal_rank(orders[q], best[q]) for q in graphs)
        pgc = fmean(graph.pgc(orders[q]) for q, graph in graphs.items())
        assert mrr == pytest.approx(float(expected["mrr"]), abs=1e-6)
        assert pgc == pytest.approx(float(expected["pgc_p0.95"]), abs=0.003)
