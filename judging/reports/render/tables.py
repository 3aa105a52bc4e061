"""Write the report's numbers as CSV rows, at full precision."""

from collections.abc import Iterator, Sequence
from itertools import combinations, zip_longest

import numpy as np

from judging.reports.analysis.measures import Measure, as_reported
from judging.reports.analysis.quality import Quality
from judging.reports.analysis.random_labels import RandomLabels
from judging.reports.analysis.runs import RunTable
from judging.reports.analysis.topics import TopicReport

CsvRow = Sequence[object]


def score_rows(run_names: Sequence[str], measures: Sequence[Measure]) -> Iterator[CsvRow]:
    """Yield the same rows as `prefbest evaluate --per-topic --format csv`."""
    yield "run", "topic", "measure", "value"
    means = [measure.means.tolist() for measure in measures]
    for position, run in enumerate(run_names):
        for measure, mean in zip(measures, means, strict=True):
            values = [*measure.scores[position].tolist(), mean[position]]
            for topic, value in zip([*measure.query_ids, "all"], values, strict=True):
                yield run, topic, measure.name, as_reported(value)


def run_rows(run_table: RunTable, *, measures: int) -> Iterator[CsvRow]:
    """Yield each run's results by this many of the table's measures, from the first."""
    yield (
        *("run", "measure", "topics", "mean", "low", "high", "level_with_leader"),
        *("compared_with", "difference", "p_holm", "mark"),
    )
    references = [column.run_names[column.reference] for column in run_table.columns[:measures]]
    for row in run_table.rows:
        for column, cell, reference in zip(run_table.columns, row.cells, references, strict=False):
            level = None if cell.level_with_leader is None else int(cell.level_with_leader)
            yield (
                *(row.name, column.measure.name, cell.topics),
                *(cell.mean, cell.low, cell.high, level),
                None if cell.difference is None else reference,
                *(cell.difference, cell.p_value, cell.mark),
            )


def coverage_rows(run_table: RunTable) -> Iterator[CsvRow]:
    yield "run", "top_passages", "unjudged", "not_pooled", "missing_topics"
    for row in run_table.rows:
        yield row.name, row.unjudged.whole, row.unjudged.part, row.unpooled.part, row.missing_topics


def significance_rows(run_table: RunTable) -> Iterator[CsvRow]:
    yield "measure", "run_a", "run_b", "difference", "p", "p_holm"
    for column in run_table.columns:
        names = column.run_names
        first, second = np.triu_indices(len(names), 1)
        differences = np.array([column.differences_from(run) for run in range(len(names))])
        p_values = column.tests or [np.full_like(differences, np.nan)] * 2
        values = (
            map(as_reported, table[first, second].tolist()) for table in (differences, *p_values)
        )
        for pair, *numbers in zip(combinations(names, 2), *values, strict=True):
            yield column.measure.name, *pair, *numbers


def correlation_rows(run_table: RunTable) -> Iterator[CsvRow]:
    yield "measure_a", "measure_b", "kendall_tau"
    names = [column.measure.name for column in run_table.columns]
    for a, b in combinations(range(len(names)), 2):
        yield names[a], names[b], run_table.correlations[a][b]


def significant_count_rows(run_table: RunTable) -> Iterator[CsvRow]:
    yield "measure", "highest_run", "runs_worse", "runs_tested", "pairs_different", "pairs_tested"
    for each in run_table.tested_columns:
        yield each.measure.name, each.leader_name, *each.behind_leader, *each.significant_pairs


def random_label_rows(random: RandomLabels) -> Iterator[CsvRow]:
    """Yield a row for each set of real labels, and one for each end of a range on random labels."""
    yield "best_passages", "highest_run", "highest_mrr", "kendall_tau", "topics_shared", "topics"
    for each in random.compared:
        yield each.name, each.best_run, each.best_mrr, each.tau, *(each.shared or (None, None))
    for name, mrrs, taus in (
        ("Random, one per topic", random.best_mrr_range, random.tau_range),
        ("Random, as many as are best", random.matched_mrr_range, []),
    ):
        for end, mrr, tau in zip_longest(("2.5th", "97.5th"), mrrs, taus):
            yield f"{name} ({end} percentile)", None, mrr, tau, None, None


def passage_rows(topics: Sequence[TopicReport], *, ties: bool) -> Iterator[CsvRow]:
    header = "topic", "doc", "place", "best", "chance_of_best", "rounds_survived", "wins", "losses"
    yield *header, *["ties"] * ties
    for topic in topics:
        for row in topic.rows:
            result = row.place, int(row.best), row.probability
            counts = row.rounds_survived, row.wins, row.losses, *[row.ties] * ties
            for doc_id in row.item.doc_ids:
                yield topic.record.query_id, doc_id, *result, *counts


def win_rows(topics: Sequence[TopicReport]) -> Iterator[CsvRow]:
    yield "topic", "doc", "opponent", "wins", "losses", "ties"
    for topic in topics:
        doc_ids = [entry.row.item.doc_ids[0] for entry in topic.win_table]
        for doc_id, entry in zip(doc_ids, topic.win_table, strict=True):
            for opponent, score in zip(doc_ids, entry.against, strict=True):
                if score:
                    yield topic.record.query_id, doc_id, opponent, *score


def assessor_rows(quality: Quality, *, ties: bool) -> Iterator[CsvRow]:
    yield (
        *("assessor", "standing", "judgments", "counted", "tests_right", "tests"),
        *("median_seconds", "chose_left", "sides_known", "agreed", "shared"),
        *("ties", "both_bad") * ties,
    )
    for row in quality.assessors:
        work = row.activity
        yield (
            *(row.name, row.status.value, work.judgments, work.counted, *row.tests),
            *(work.median_seconds, *work.left, *row.agreement),
            *(work.ties.part, work.both_bad) * ties,
        )
