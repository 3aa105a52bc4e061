"""Say in plain words which run is best by the report's main measure, and how sure that is."""

from collections import Counter
from typing import NamedTuple

from evaluation.significance import ALPHA
from judging.reports.analysis.measures import MRR
from judging.reports.analysis.runs import Column
from judging.reports.data import CampaignData
from judging.text.wording import count_of


class Headline(NamedTuple):
    """The finding in one sentence, and the sentences that say how sure it is."""

    finding: str
    evidence: str = ""


def write_headline(column: Column, data: CampaignData) -> Headline | None:
    """Return the headline by one measure, or None if no run has a score."""
    if not column.measured_runs:
        return None
    name = column.measure.name
    by = f"By {name}{' (mean reciprocal rank of the best passage)' if name == MRR else ''},"
    if column.measured_runs == 1:
        score = f"{column.cells[column.leader].mean:.4f}"
        return Headline(f"{by} {column.leader_name} scores {score}.", "No other run has a score.")
    if column.tests is None:
        return Headline(f"{by} {_highest_so_far(column)}.", _why_untested(data))
    if column.baseline is not None:
        finding, evidence = _against_baseline(column, column.baseline)
        return Headline(f"{by} {finding}", evidence)
    if column.all_runs_tie:
        return Headline(f"{by} the runs tie.")
    return Headline(f"{by} {_lead(column)}.", _too_few_topics(column) or _size_of_lead(column))


def _highest_so_far(column: Column) -> str:
    if column.all_runs_tie:
        return "the runs have the same mean so far"
    verb = "shares" if column.tied_with_leader else "has"
    return f"{column.leader_name} {verb} the highest mean so far"


def _why_untested(data: CampaignData) -> str:
    cause = "judging went on after the campaign had finished and been tested"
    if unfinished := data.unfinished_topics:
        cause = f"{count_of(unfinished, 'topic')} {'is' if unfinished == 1 else 'are'} unfinished"
    return (
        f"The differences between runs are not tested, because {cause}. Testing again and again "
        "as judgments arrive would too often find a difference between equally good runs."
    )


def _lead(column: Column) -> str:
    if tied := column.tied_with_leader:
        return f"{column.leader_name} shares the lead with {count_of(tied, 'other run')}"
    return f"{column.leader_name} leads"


def _too_few_topics(column: Column) -> str:
    if not column.too_few_topics:
        return ""
    topics = count_of(len(column.measure.query_ids), "topic")
    return (
        f"With {column.measured_runs} runs and only {topics}, no difference can be statistically "
        f"significant by {column.measure.name}, however large it is. The test needs more topics."
    )


def _size_of_lead(column: Column) -> str:
    behind, tested = column.behind_leader
    if not tested:
        return "No other run has a score on the same topics, so its lead cannot be tested."
    if tested == 1 and column.significant_pairs.whole == 1:
        if behind:
            return f"Its lead is statistically significant (p ≤ {ALPHA})."
        return "Its lead is not statistically significant, so other topics could reverse it."
    claim = "It is not significantly better than any other run"
    if behind:
        others = "the other run" if tested == 1 else f"{_share(behind, tested)} other runs"
        claim = f"It is significantly better than {others}"
    text = (
        f"{claim} (the test requires p ≤ {ALPHA}, corrected for comparing all "
        f"{column.significant_pairs.whole:,} pairs of runs)."
    )
    if (uncorrected := column.behind_uncorrected) > behind:
        runs = count_of(uncorrected, "run")
        text += f" Without that correction, it would be significantly better than {runs}."
    return text


def _against_baseline(column: Column, baseline: int) -> Headline:
    name, cells = f"the baseline, {column.run_names[baseline]}", column.cells
    tested = [run for run, cell in enumerate(cells) if cell.p_value is not None]
    if not tested:
        return Headline(f"{_lead(column)}.", f"No run has a score on the same topics as {name}.")
    own = f"{cells[baseline].mean:.4f}"
    if len(tested) == 1:
        other, cell = column.run_names[tested[0]], cells[tested[0]]
        words = {"higher": "significantly better than", "lower": "significantly worse than"}
        relation = words.get(cell.mark, "not significantly different from")
        p = "p < 0.001" if (cell.p_value or 0) < 0.001 else f"p = {cell.p_value:.3f}"
        scores = f"It scores {cell.mean:.4f}, and the baseline scores {own}"
        evidence = f"{scores}. {few}" if (few := _too_few_topics(column)) else f"{scores} ({p})."
        return Headline(f"{other} is {relation} {name}.", evidence)
    marks = Counter(cells[run].mark for run in tested)
    highest = f"The baseline has the highest mean, {own}."
    if not cells[baseline].leads:
        best = f"{cells[column.leader].mean:.4f}"
        highest = f"{_lead(column)}, scoring {best}, and the baseline scores {own}."
    lower = count_of(marks["lower"], "run") if marks["lower"] else "No run"
    worse = (
        f"{lower} {_is(marks['lower'])} significantly worse than the baseline (p ≤ {ALPHA}, "
        f"corrected for {len(tested)} comparisons)."
    )
    return Headline(
        f"{_share(marks['higher'], len(tested))} other runs {_is(marks['higher'])} significantly "
        f"better than {name}.",
        f"{highest} {_too_few_topics(column) or worse}",
    )


def _share(part: int, whole: int) -> str:
    if part == whole:
        return "both" if whole == 2 else f"all {whole}"
    return f"{part or 'none'} of the {whole}"


def _is(count: int) -> str:
    return "is" if count <= 1 else "are"
