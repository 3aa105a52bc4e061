"""The tables that a report has as files, and what its README says about each."""

from evaluation.output.escaping import csv_text
from judging.reports.analysis.findings import Analysis
from judging.reports.render import latex, tables
from judging.reports.render.comparison import Comparison, difference_table

#: What each table holds, by the name of its files without their endings.
DESCRIPTIONS = {
    "summary": "The runs by the main measure. The CSV has the same columns as runs.csv.",
    "runs": "Each run's mean by each measure. The columns `low` and `high` are the ends of its 95% "
    "confidence interval. The column `difference` says how far the run is ahead of the run named "
    "in `compared_with`, and `p_holm` is the corrected p-value of that difference. If it is "
    'significant, `mark` says "higher" or "lower". The column `level_with_leader` is 0 if the run '
    "is significantly worse than the run with the highest mean, and otherwise 1.",
    "runs-with-intervals": "The table of runs, with the confidence intervals.",
    "scores": "Each run's score on each topic, by each measure. The rows whose `topic` is "
    '"all" hold the means.',
    "coverage": "How many of each run's top passages are unjudged or not pooled, and how many "
    "topics the run lacks.",
    "differences": "The scores of the two runs in the figure named `differences`, topic by topic.",
    "significance": "For every pair of runs: the difference of their means, and its p-value. The "
    "column `p` is uncorrected, and `p_holm` has Holm's correction for comparing all pairs.",
    "significance-by-measure": "How many differences between runs are significant by each measure.",
    "correlations": "Kendall's tau between the orders in which two measures put the runs.",
    "random-labels": "The highest MRR on the real best passages, and its range on random ones.",
    "passages": "Each pooled passage's place, wins and losses. The column `chance_of_best` is "
    "its probability of being the best, which is empty if only a language model has judged "
    "the topic.",
    "wins": "The judgments between each topic's leading passages, or those of its final.",
    "quality": "Each assessor's figures. The column `standing` is their status, where "
    '"flagged" means on probation. The column `shared` counts the times that another assessor '
    "judged one of their pairs, and `agreed` counts how often the two answers were the same.",
    "all-tables": "A whole LaTeX document that shows all the tables.",
}


def table_files(analysis: Analysis, comparison: Comparison) -> dict[str, str]:
    """Return the text of each CSV and LaTeX file, by name, in the order of `DESCRIPTIONS`."""
    ties = analysis.data.campaign.ties
    files = _run_files(analysis, comparison) if analysis.run_table.columns else {}
    files |= {
        "passages.csv": csv_text(tables.passage_rows(analysis.topics, ties=ties)),
        "wins.csv": csv_text(tables.win_rows(analysis.topics)),
        "quality.csv": csv_text(tables.assessor_rows(analysis.quality, ties=ties)),
    }
    if inputs := [rf"\input{{{name}}}\clearpage" for name in files if name.endswith(".tex")]:
        start = [r"\documentclass{article}", r"\usepackage{booktabs,graphicx}", r"\begin{document}"]
        files["all-tables.tex"] = "\n".join([*start, *inputs, r"\end{document}", ""])
    return files


def _run_files(analysis: Analysis, comparison: Comparison) -> dict[str, str]:
    run_table = analysis.run_table
    measures = [column.measure for column in run_table.columns]
    files = {
        "summary.csv": csv_text(tables.run_rows(run_table, measures=1)),
        "summary.tex": latex.summary_latex(run_table),
        "runs.csv": csv_text(tables.run_rows(run_table, measures=len(measures))),
        "runs.tex": latex.runs_latex(run_table, intervals=False),
        "runs-with-intervals.tex": latex.runs_latex(run_table, intervals=True),
        "scores.csv": csv_text(tables.score_rows(list(analysis.data.runs), measures)),
        "coverage.csv": csv_text(tables.coverage_rows(run_table)),
    }
    if pair := comparison["pair"]:
        files["differences.csv"] = difference_table(comparison, pair[0], pair[1], measures[0].name)
    files["significance.csv"] = csv_text(tables.significance_rows(run_table))
    if run_table.tested_columns:
        files["significance-by-measure.csv"] = csv_text(tables.significant_count_rows(run_table))
        files["significance-by-measure.tex"] = latex.significance_latex(run_table)
    files["correlations.csv"] = csv_text(tables.correlation_rows(run_table))
    files["correlations.tex"] = latex.correlations_latex(run_table)
    if analysis.random_labels:
        files["random-labels.csv"] = csv_text(tables.random_label_rows(analysis.random_labels))
        files["random-labels.tex"] = latex.random_labels_latex(analysis.random_labels)
    return files
