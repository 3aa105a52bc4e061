"""The report scores all runs of a topic at once, and must agree with `evaluate`."""

from math import isnan
from random import Random

import pytest

from evaluation import evaluate
from judging.reports.analysis.measures import measure_runs
from judging.reports.data import read_campaign
from tests.support.reports import imported

MEASURES = ["PGC", "ppref", "wpref", "nDCG@10", "Compat"]


@pytest.mark.filterwarnings("ignore:two retrieves no judged passage")
def test_every_score_equals_that_of_evaluate():
    random, docs = Random(0), [f"d{n}" for n in range(16)]
    pairs = [(topic, *random.sample(docs[:12], 2)) for topic in "abc" for _ in range(25)]
    prefs = [(*pair, pair[1]) for pair in pairs]
    qrels = {topic: {doc: random.randrange(4) for doc in docs[2:]} for topic in "bcd"}
    # Some scores are equal, and the second run lacks two topics.
    runs = {
        name: {t: {doc: random.randrange(5) for doc in random.sample(docs, depth)} for t in topics}
        for name, topics, depth in [("one", "abcd", 14), ("two", "ab", 5)]
    }

    def lines(by_topic, form):
        return "".join(form.format(t, *each) for t, own in by_topic.items() for each in own.items())

    campaign, _ = imported(
        "".join(" ".join(row) + "\n" for row in prefs),
        {name: lines(run, "{} Q0 {} 1 {} tag\n") for name, run in runs.items()},
        qrels=lines(qrels, "{} 0 {} {}\n"),
    )

    expected = evaluate(runs, MEASURES, prefs=prefs, qrels=qrels).per_topic
    _, *measures = measure_runs(read_campaign(campaign))
    assert [measure.name for measure in measures] == MEASURES
    for measure in measures:
        for run, scores in zip(runs, measure.scores.tolist(), strict=True):
            found = {t: s for t, s in zip(measure.query_ids, scores, strict=True) if not isnan(s)}
            assert found == expected[run][measure.name]
