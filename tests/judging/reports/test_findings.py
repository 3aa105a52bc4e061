"""What a report says, on campaigns whose truth is known."""

from decimal import Decimal
from xml.etree import ElementTree

import pytest

from judging.reports.analysis.findings import analyse
from judging.reports.render.plots import interval_plots
from tests.support.campaigns import (
    add,
    create,
    do_task,
    extend,
    invited,
    judge_by_files,
    make,
    requests,
    run_of,
    sources,
    work_until_idle,
)
from tests.support.collection import collection, truthful_answers
from tests.support.reports import (
    imported,
    judge_by_named_people,
    report_files,
    section,
    table,
    words,
)

# Drawing figures is slow, so each test runs on one database. test_same_on_each_database.py checks
# that both databases give the same report.
pytestmark = pytest.mark.split

HOSTILE = "=a_b&<img>$x$"


def ranking(topics, order):
    return run_of({f"t{t}": [f"t{t}d{d:03}" for d in order] for t in range(topics)})


def test_an_empty_campaign_has_a_report_that_says_so():
    page = words(report_files(make([3], runs={"run": ranking(1, [0])}))["report.html"])
    assert "No result yet for 1 topic" in page
    assert "The runs are scored once a topic has a result" in page


@pytest.mark.parametrize(
    ("topics", "headline"),
    [
        (3, "good leads. With 2 runs and only 3 topics, no difference can be statistically"),
        (8, "good leads. Its lead is statistically significant (p ≤ 0.05)."),
    ],
)
def test_the_headline_is_in_plain_words(topics, headline):
    runs = {"good": ranking(topics, [0, 1]), "poor": ranking(topics, [1, 0])}
    campaign = make([2] * topics, runs=runs)
    judge_by_files(campaign)
    assert headline in words(report_files(campaign)["report.html"])


def test_a_leader_that_beats_no_run_significantly_is_said_not_to():
    runs = {name: ranking(8, [0, 1]) for name in ("one", "two", "three")}
    runs["three"] = ranking(7, [0, 1])
    campaign = make([2] * 8, runs=runs)
    judge_by_files(campaign)
    page = words(report_files(campaign)["report.html"])
    assert "It is not significantly better than any other run" in page
    assert "The results use all 16 judgments, which came from files" in page


def test_topics_show_rounds_survived_and_the_finals_wins():
    campaign = make([14])
    judge_by_named_people(campaign)
    analysis = analyse(campaign)
    (topic,) = analysis.topics
    rounds = len(topic.record.rounds)
    survived = {row.item.doc_ids[0]: row.rounds_survived for row in topic.rows}
    assert (rounds > 1, survived["t0d000"], survived["t0d013"]) == (True, rounds, 0)
    size = len(topic.win_table)
    assert [entry.wins for entry in topic.win_table] == [2 * n for n in reversed(range(size))]
    assert topic.win_table[0].against == [None, *[(2, 0, 0)] * (size - 1)]
    assert (analysis.finals.shared, analysis.finals.shared_at_random) == (
        1,
        pytest.approx(1 / size),
    )
    assert analysis.quality.agreement.percent == 100


def test_the_method_explains_the_selector_and_each_of_its_settings():
    campaign = make([4])
    selector = campaign.selector_class
    method = " ".join(analyse(campaign).method).lower()
    assert f"the selector clarke. it {selector.summary.lower()}" in method
    assert all(f"{p.name} = {p.default} ({p.help.lower()})" in method for p in selector.parameters)


def test_one_persons_answers_are_not_two_finals():
    campaign = make([4])
    work_until_idle(invited(campaign, "alone"))
    analysis = analyse(campaign)
    assert (analysis.finals, analysis.quality.agreement.whole) == (None, 0)
    assert campaign.requests.filter(repeat=True).count() == 6
    assert analysis.topics[0].win_table[0].against == [None, *[(1, 0, 0)] * 3]
    trust = section(campaign, "trust")
    assert "the passage that this assessor likes best is among those named" in trust


def test_quality_counts_what_an_exclusion_cost():
    campaign = make([9], judgment_price=Decimal("0.10"))
    careless, careful = invited(campaign, "careless", "careful")
    for _ in range(3):
        do_task(careless, misses=3, truthful=False)
    work_until_idle(careful)
    quality = analyse(campaign).quality
    good, bad = quality.assessors
    assert (good.name, good.tests.percent, good.activity.counted) == ("careful", 100, 36)
    assert (bad.status, bad.tests, bad.agreement) == ("excluded", (0, 9), (0, 30))
    assert (quality.lost_to_exclusions, quality.otherwise_uncounted) == (30, 0)
    assert [(m.total, m.on_excluded) for m in quality.money] == [(Decimal("6.60"), Decimal("3.00"))]


def test_an_assessor_is_shown_as_on_probation_but_the_csv_file_has_the_stored_status():
    campaign = make([9])
    do_task(invited(campaign, "ann"), misses=1)
    assert "ann on probation" in section(campaign, "quality")
    assert table(report_files(campaign)["quality.csv"])[0]["standing"] == "flagged"


def test_only_an_assessor_who_significantly_favours_a_side_is_marked():
    lines = [f"q a d{n} a lefty\nq a d{n} {'a' if n % 2 else f'd{n}'} fair\n" for n in range(20)]
    fair, lefty = analyse(imported("".join(lines))[0]).quality.assessors
    assert (lefty.activity.left, lefty.activity.favours_a_side) == ((20, 20), True)
    assert (fair.activity.left, fair.activity.favours_a_side) == ((10, 20), False)
    assert fair.agreement == lefty.agreement == (10, 20)


def test_unjudged_passages_are_counted_apart_from_those_graded_but_not_pooled():
    runs = {"run": "q a 1\nq graded 2\nq unseen 3\nq b 4\n"}
    campaign, _ = imported("q a b a\nr x y x\n", runs, qrels="q 0 graded 1\n")
    (row,) = analyse(campaign).run_table.rows
    assert (row.unjudged, row.unpooled, row.missing_topics) == ((1, 4), (2, 4), 1)


@pytest.mark.parametrize(("top", "expected"), [(1, 1 / 4), (2, 1 / 2)])
def test_random_labels_name_as_many_passages_as_the_campaign_does(top, expected):
    campaign = make([4], runs={"run": ranking(1, [0])}, top=top)
    judge_by_files(campaign)
    random = analyse(campaign).random_labels
    assert random.matched_mrrs.mean() == pytest.approx(expected, abs=0.05)
    assert random.best_mrrs.mean() == pytest.approx(1 / 4, abs=0.05)


def test_names_are_escaped_in_every_file():
    runs = {HOSTILE: ranking(1, [0, 1]), "[b]": ranking(1, [1, 0]), "c": ranking(1, [2, 1, 0])}
    campaign = make([3], name=HOSTILE, runs=runs)
    add(campaign, f"t0 t0d000 t0d001 t0d000 {HOSTILE}\n")
    judge_by_files(campaign)
    files = report_files(campaign, figures=True)
    assert "<img>" not in files["report.html"]
    assert f"{HOSTILE} leads" in words(files["report.html"])
    assert table(files["runs.csv"])[0]["run"] == "'" + HOSTILE
    assert table(files["quality.csv"])[0]["assessor"] == "'" + HOSTILE
    assert r"=a\_b\&\textless{}img\textgreater{}\$x\$ & \textbf{1.0000}" in files["runs.tex"]
    figure = ElementTree.fromstring(files["differences.svg"])
    assert f"{HOSTILE} minus [b]" in "".join(figure.itertext())


def test_the_interval_plot_names_the_runs_best_first():
    poor, good = (f"run.msmarco-v1-passage.bm25-{kind}.dl19" for kind in ("default", "tuned"))
    runs = {poor: "q b 1\nr b 1\n", good: "q a 1\nr a 1\n"}
    plot, _ = interval_plots(analyse(imported("q a b a\nr a b a\n", runs)[0]).run_table)
    texts = ElementTree.fromstring(plot.drawn("svg")["svg"]).iterfind(".//{*}text")
    height = {text.text: float(text.get("y")) for text in texts}
    assert height[good] < height[poor]


def test_the_same_judgments_give_the_same_files():
    campaign = make([4, 3], runs={"good": ranking(2, [0, 1]), "poor": ranking(2, [1, 2])})
    judge_by_files(campaign)
    first, second = report_files(campaign), report_files(campaign)
    assert {name for name in first if first[name] != second[name]} <= {"report.html"}  # its time


def test_adaptive_reports_its_leaders_while_judging_goes_on():
    campaign = make([12], selector="adaptive", budget=200)
    assert analyse(campaign).topics == []
    add(campaign, truthful_answers(requests(campaign)))
    analysis = analyse(campaign)
    assert [(topic.unfinished, len(topic.best)) for topic in analysis.topics] == [(True, 1)]
    assert analysis.warnings[0].startswith("Judging is still under way in 1 topic")


def test_ties_among_the_best_do_not_beat_random_labels():
    prefs = "".join(f"t{t} a b a\nt{t} a b b\n" for t in range(30))
    campaign, _ = imported(prefs, {"run": run_of({f"t{t}": "a" for t in range(30)})})
    random = analyse(campaign).random_labels
    assert random.best_mrr_range[1] < random.compared[0].best_mrr == 1
    assert not random.beats_random


def test_identical_runs_tie_and_one_topic_has_no_interval():
    files = report_files(imported("q a b a\n", dict.fromkeys("xyz", "q a 1\n"))[0])
    assert "best passage), the runs tie." in words(files["report.html"])
    assert {(row["low"], row["high"]) for row in table(files["runs.csv"])} == {("", "")}


def test_an_extension_does_not_change_the_first_final_or_its_rounds():
    campaign = make([14])
    judge_by_named_people(campaign)

    def history():
        analysis = analyse(campaign)
        (topic,) = analysis.topics
        survived = {row.item.doc_ids[0]: row.rounds_survived for row in topic.rows}
        return survived, topic.record.final, analysis.finals.shared

    survived, *final = history()
    extend(campaign, {"t0": ["a-new-best"]})
    assert history()[1:] == tuple(final)
    judge_by_files(campaign)
    assert history() == (survived | {"a-new-best": None}, *final)


@pytest.mark.django_db
def test_a_report_explains_finals_only_if_it_has_them_and_lists_tied_items_by_their_wins():
    tournament, adaptive = make([4], name="tournament"), make([4], selector="adaptive", budget=12)
    for campaign in (tournament, adaptive):
        judge_by_files(campaign)
    assert "Two finals" in section(tournament, "trust")
    assert "final" not in section(adaptive, "trust") + section(adaptive, "topics")
    [topic] = tournament.topics.all()
    best, *others = (index for [index] in topic.standings)
    tournament.topics.update(standings=[[best], others[::-1]])
    rows = analyse(tournament).topics[0].rows
    assert [(row.item.index, row.place) for row in rows] == [(best, 1), *((i, 2) for i in others)]


@pytest.mark.django_db
def test_a_report_says_why_it_does_not_open_with_mrr():
    files = collection([4]) | {"qrels": "t0 0 t0d000 1\n"}
    campaign = create(sources(files, {"one": ranking(1, range(4))}))
    notice = "The report opens with nDCG@10 until a topic has a best passage, and then with MRR."
    assert notice in analyse(campaign).score_warnings
    judge_by_files(campaign)
    assert notice not in analyse(campaign).score_warnings


@pytest.mark.django_db
def test_status_says_why_the_topics_stopped(command):
    judge_by_files(make([4], selector="adaptive", budget=3))
    printed = command("status", "study")
    assert "1 finished because the topic has spent its share of the budget" in printed
