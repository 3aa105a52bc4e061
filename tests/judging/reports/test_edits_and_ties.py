"""The report of a campaign that has been edited, or whose assessors gave ties."""

import pytest

from judging.campaigns.later_runs import replace_run
from judging.reports.analysis import random_labels, trust
from judging.reports.analysis.findings import analyse
from judging.reports.analysis.method import method_paragraphs
from tests.support.campaigns import add, judge_by_files, make, requests, run_of
from tests.support.edits import edit
from tests.support.reports import imported, mean_scores, report_files, table, words

pytestmark = pytest.mark.once_on("sqlite")

RUNS = {
    "good": run_of({"t0": ["t0d000", "t0d001"], "t1": ["t1d000", "t1d001"]}),
    "poor": run_of({"t0": ["t0d001", "t0d000"], "t1": ["t1d002", "t1d001"]}),
}


@pytest.fixture(autouse=True)
def _few_random_trials(monkeypatch):
    monkeypatch.setattr(random_labels, "TRIALS", 2)
    monkeypatch.setattr(trust, "SPLITS", 1)


def finished():
    """Return a campaign in which each of the 6 pairs of each topic has been judged twice."""
    campaign = make([4, 4], runs=RUNS)
    judge_by_files(campaign)
    return campaign


def mrrs(campaign):
    return {run: means["MRR"] for run, means in mean_scores(campaign).items()}


def test_a_dropped_topic_and_a_dropped_passage_leave_every_file_and_are_accounted_for():
    campaign = finished()
    edit(campaign, drop_topics=["t1"], drop=["t0d000"])
    judge_by_files(campaign)
    assert mrrs(campaign) == {"good": 1 / 2, "poor": 1}
    files = report_files(campaign)
    assert {row["topic"] for row in table(files["scores.csv"])} == {"t0", "all"}
    assert [row["doc"] for row in table(files["passages.csv"])] == ["t0d001", "t0d002", "t0d003"]
    assert "t0d000" not in files["wins.csv"]
    page = words(files["report.html"])
    assert "Counted6 " in page
    assert "Of dropped or replaced texts18 Not counted for other reasons0" in page
    assert "The results leave out 18 judgments of dropped or replaced texts." in page


def test_discarded_answers_are_in_no_score():
    campaign = finished()
    edit(campaign, topics="t0\tAnother question?\n", discard=True)
    assert not analyse(campaign).ended
    while lines := requests(campaign):
        add(campaign, "".join(f"{line} {max(line.split()[1:])}\n" for line in lines))
    analysis = analyse(campaign)
    assert [(row.item.doc_ids, row.wins) for row in analysis.topics[0].rows] == [
        ([f"t0d00{number}"], 2 * number) for number in (3, 2, 1, 0)
    ]
    assert analysis.quality.lost_to_edits == 12
    assert "judging went on after the campaign had finished" in analysis.headline.evidence


def test_a_run_does_not_score_0_on_a_topic_that_was_added_after_it_was_stored():
    campaign = finished()
    edit(campaign, topics="new\tWhy?\n", passages="a\tone\nb\ttwo\n", pool="new a\nnew b\n")
    judge_by_files(campaign)
    good = {"t0": {"t0d000": 1.0}, "t1": {"t1d000": 1.0}, "new": {"b": 2.0, "a": 1.0}}
    replace_run(campaign=campaign, name="good", run=good)
    assert mrrs(campaign) == {"good": 1, "poor": 1 / 4}
    analysis = analyse(campaign)
    assert (len(analysis.topics), analysis.random_labels.from_grades.whole) == (3, 2)
    assert {len(column.measure.query_ids) for column in analysis.run_table.columns} == {2}
    assert "added (new), because the campaign has no ranking there by poor." in "".join(
        analysis.score_warnings
    )

    replace_run(campaign=campaign, name="poor", run={"new": {"a": 1.0}})
    assert mrrs(campaign) == pytest.approx({"good": 2.5 / 3, "poor": 1 / 3})


def test_an_imported_final_loses_a_dropped_passage():
    final = "q a b a\nq a c a\nq a d a\nq b c b\nq b d b\nq c d c\n"
    campaign, _ = imported("q a e a\n" + final)
    edit(campaign, drop=["d"])
    (topic,) = analyse(campaign).topics
    assert topic.record.final == [(0, 1), (0, 2), (1, 2)]


def test_the_method_of_an_import_tells_of_a_topic_that_was_judged_here():
    campaign, _ = imported("q a b a\n")
    assert "judged in prefbest" not in " ".join(method_paragraphs(campaign))
    edit(campaign, topics="new\tWhy?\n", passages="x\tone\ny\ttwo\n", pool="new x\nnew y\n")
    assert "for 1 topic, judged in prefbest after an edit" in " ".join(method_paragraphs(campaign))


def test_ties_are_counted_and_give_no_run_an_advantage():
    runs = {name: f"t0 t0d00{number} 1\n" for number, name in enumerate(["one", "two"])}
    campaign = make([2], runs=runs, ties=True)
    add(campaign, "t0 t0d000 t0d001 equal ann\nt0 t0d000 t0d001 equal bob\n")
    files = report_files(campaign, declared_ended=True)
    page = words(files["report.html"])
    assert "the runs tie." in page
    assert "Ties100%" in page
    assert {row["measure"] for row in table(files["runs.csv"])} == {"MRR", "Expected MRR"}
    means = {float(row["mean"]) for row in table(files["runs.csv"])}
    assert sorted(means) == [pytest.approx(0.5, abs=1e-15), 1]  # processors round sums differently
    assert [row["ties"] for row in table(files["quality.csv"])] == ["1", "1"]
