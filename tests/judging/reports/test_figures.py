"""The figures' fonts, and the places of their text."""

import re
import warnings

from judging.reports.render.drawing import draw


def differences(run, heights):
    topics = [f"q{n}" for n in range(len(heights))]
    return {"measure": "MRR", "runs": [run, "b"], "topics": topics, "heights": heights}


def test_a_pdf_holds_the_letters_of_its_names_in_any_alphabet_of_the_font():
    with warnings.catch_warnings(action="error"):
        pdf = draw("differences", differences("ж", [0.5, -0.5]), ["pdf"])["pdf"]
    assert b"/FontFile2" in pdf


def test_the_names_of_runs_are_in_order_and_inside_the_figure():
    runs = ["first", "W" * 30, "third"]
    data = {"measure": "MRR", "runs": runs, "means": [0.3, 0.2, 0.1], "intervals": None}
    data |= {"kinds": ["reference", "", ""], "legend": {}, "notes": []}
    svg = draw("intervals", data, ["svg"])["svg"].decode()
    ends = [re.search(rf'x="([\d.]+)" y="([\d.]+)"[^>]*>{run}<', svg).groups() for run in runs]
    across, down = ([float(each) for each in values] for values in zip(*ends, strict=True))
    assert down == sorted(down)
    assert min(across) > 30 * 0.98 * 8  # a W is nearly as wide as the font's size of 8 points


def test_differences_are_drawn_even_if_no_topic_has_both_scores():
    assert b"No topic has a score" in draw("differences", differences("a", []), ["svg"])["svg"]


def test_the_names_of_topics_stand_between_the_bars_and_the_label():
    data = differences("a", [0.5]) | {"topics": ["W" * 20]}
    svg = draw("differences", data, ["svg"])["svg"].decode()
    name_ends = float(re.search(r'translate\([\d.]+ ([\d.]+)\) rotate\(-90\)">W+<', svg)[1])
    label = float(re.search(r'y="([\d.]+)"[^>]*>Topic<', svg)[1])
    assert name_ends + 7 < label < float(re.search(r'height="([\d.]+)pt"', svg)[1])
