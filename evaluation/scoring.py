"""Scores runs on named measures, over the topics that each measure's labels cover."""

import math
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from evaluation.errors import InputError, examples
from evaluation.formats import in_memory
from evaluation.formats.cells import is_data_frame
from evaluation.formats.in_memory import ByDocument, Given
from evaluation.formats.preferences import outcomes_by_topic
from evaluation.formats.runs import ranked
from evaluation.measures.graded import GRADED
from evaluation.measures.names import FAMILIES, Labels, Measure, RankedTopic, parse_measure

#: A function from a run, and its rankings by topic, to its values by topic.
_Scorer = Callable[[ByDocument, Mapping[str, list[str]]], Mapping[str, float]]

_LABEL_NOUNS = {"prefs": "preferences", "best": "best passages", "qrels": "qrels"}


@dataclass(frozen=True)
class Scores:
    """The scores of several runs on several measures, as `evaluate` returns them.

    Attributes:
        per_topic: The scores by run, then by measure, then by topic id. A topic that a run lacks
            scores 0, except that ppref and wpref have no entry for a topic in which the run
            retrieves no judged document.
        missing_topics: For each run, the labelled topics that the run lacks.
        topics: For each measure, the topics that its labels cover.
        counts: The measures that count something, such as NumRet.
        warnings: Reasons to doubt a score, as sentences that can be shown to a user.

    Example:
        >>> run = {"q1": {"d1": 1}}
        >>> scores = evaluate({"bm25": run}, ["MRR"], best={"q1": ["d1"], "q2": ["d7"]})
        >>> scores.per_topic["bm25"]["MRR"]
        {'q1': 1.0, 'q2': 0.0}
        >>> scores.missing_topics
        {'bm25': ['q2']}
    """

    per_topic: dict[str, dict[str, dict[str, float]]]
    missing_topics: dict[str, list[str]]
    topics: dict[str, list[str]]
    counts: frozenset[str] = frozenset()
    warnings: list[str] = field(default_factory=list)

    def mean(self, run: str, measure: str) -> float:
        """Return a run's overall score on one measure.

        Args:
            run: The run's name.
            measure: The measure's name, as it was given to `evaluate`.

        Returns:
            The mean over the topics that have a value, or NaN if none has. For a count, such as
            NumRet, the result is the total instead, as in trec_eval.

        Example:
            >>> run = {"q1": {"d1": 2, "d2": 1}, "q2": {"d7": 1}}
            >>> scores = evaluate({"bm25": run}, ["MRR"], best={"q1": ["d2"], "q2": ["d7"]})
            >>> scores.mean("bm25", "MRR")
            0.75
        """
        values = self.per_topic[run][measure].values()
        if not values:
            return math.nan
        return math.fsum(values) if measure in self.counts else fmean(values)


def evaluate(
    runs: Given,
    measures: Sequence[str],
    *,
    prefs: Given | None = None,
    best: Given | None = None,
    qrels: Given | None = None,
) -> Scores:
    """Score runs against best passages, preferences or qrels.

    The measures are:

    - `MRR` or `MRR@10`: the mean of 1 over the rank of the first best passage.
    - `PGC` or `PGC(p=0.8)`: preference graph compatibility (Luo, Clarke and Smucker 2021), which is
      how similar the run is to an ideal ranking that is built from the preferences.
    - `ppref` and `wpref` (Carterette et al. 2008): the share of the preferences that the run orders
      correctly. wpref gives more weight to the top ranks.
    - `Compat` or `Compat(p=0.9)`: compatibility (Clarke, Vtyurina and Smucker 2021), which is how
      similar the run is to an ideal ranking by grade.
    - The measures of ir-measures, such as `nDCG@10`, `AP` and `RR`.

    Each run and each kind of label may also be a data frame, or a list of named tuples or
    dictionaries, with columns named as in a file. An id that is a whole number is read as its text.
    A doubtful result, such as a run that shares no document with the labels, brings a
    `UserWarning`.

    Args:
        runs: The runs by name, each as `{topic: {document: score}}`, which `read_run` returns. A
            single data frame is taken as one run, called "run".
        measures: The names of the measures.
        prefs: The judgments, as `read_preferences` returns them. PGC, ppref and wpref need them.
        best: Each topic's best documents, as `best_items` returns them, or qrels in which a grade
            above 0 marks a best document. MRR needs them.
        qrels: The grades, as `read_qrels` returns them. All other measures need them.

    Returns:
        The score of every run on every measure and topic.

    Raises:
        InputError: If a measure is unknown or lacks its labels, or if an argument cannot be read.

    Example:
        >>> run = {"q1": {"d1": 3.0, "d2": 2.0, "d3": 1.0}}
        >>> prefs = [("q1", "d1", "d2", "d2"), ("q1", "d2", "d3", "d2")]
        >>> scores = evaluate({"bm25": run}, ["MRR", "ppref"], prefs=prefs, best={"q1": ["d2"]})
        >>> scores.mean("bm25", "MRR"), scores.mean("bm25", "ppref")
        (0.5, 0.5)
    """
    if is_data_frame(runs):
        runs = {"run": runs}
    if not isinstance(runs, Mapping):
        raise InputError("Give each run a name, as in evaluate({'bm25': run}, ...).")
    scores = evaluate_each(runs.items(), measures, prefs=prefs, best=best, qrels=qrels)
    for message in scores.warnings:
        warnings.warn(message, stacklevel=2)
    return scores


def evaluate_each(
    runs: Iterable[tuple[str, Given]],
    measures: Sequence[str],
    *,
    prefs: Given | None = None,
    best: Given | None = None,
    qrels: Given | None = None,
) -> Scores:
    """Score (name, run) pairs as `evaluate` does, without holding all the runs in memory together.

    This function issues no warnings, so the caller must show the result's `warnings`.
    """
    if isinstance(measures, str):
        raise InputError(f"The measures must be a list, such as [{measures!r}].")
    parsed = [parse_measure(name) for name in dict.fromkeys(measures)]
    given = {"prefs": prefs, "best": best, "qrels": qrels}
    for measure in parsed:
        if given[measure.needs] is None:
            raise InputError(f"{measure.name} needs `{measure.needs}`.")
    labels: dict[Labels, Mapping[str, Any]] = {
        "prefs": {} if prefs is None else outcomes_by_topic(in_memory.as_preferences(prefs)),
        "best": {} if best is None else in_memory.as_best(best),
        "qrels": {} if qrels is None else in_memory.as_qrels(qrels),
    }
    scorers = {measure.name: _scorer(measure, labels[measure.needs]) for measure in parsed}
    pgcs = [measure for measure in parsed if measure.family == "PGC"]
    if pgcs:
        from evaluation.measures.pgc import PgcScorer  # NumPy is slow to load

        pgc_scorer = PgcScorer(labels["prefs"])
    documents = {m.needs: _labelled_documents(m.needs, labels[m.needs]) for m in parsed}
    judged = dict.fromkeys(query_id for own in documents.values() for query_id in own)

    scores = Scores(
        per_topic={},
        missing_topics={},
        topics={measure.name: list(documents[measure.needs]) for measure in parsed},
        counts=frozenset(measure.name for measure in parsed if measure.is_count),
    )
    for run_name, given_run in runs:
        run = in_memory.as_run(given_run, f"The run {run_name}")
        rankings = {query_id: ranked(run[query_id]) for query_id in judged if run.get(query_id)}
        scores.missing_topics[run_name] = [q for q in judged if q not in rankings]
        scores.warnings.extend(_mismatches(run_name, run, documents))
        values = scores.per_topic[run_name] = {}
        for measure in parsed:
            topics = scores.topics[measure.name]
            own = values[measure.name] = {} if measure.skips_topics else dict.fromkeys(topics, 0.0)
            if scorer := scorers[measure.name]:
                own.update(scorer(run, {q: rankings[q] for q in topics if q in rankings}))
            if len(own) < len(topics):
                scores.warnings.append(
                    f"{run_name} retrieves no judged passage in {len(topics) - len(own):,} of "
                    f"{len(topics):,} topics. {measure.name} has no value there, so its mean "
                    "leaves them out."
                )
        if pgcs:
            pgc_scorer.add(run_name, rankings)
    for measure in pgcs:
        for run_name, query_id, value in pgc_scorer.score(measure.p):
            scores.per_topic[run_name][measure.name][query_id] = value
    return scores


def _labelled_documents(kind: Labels, labels: Mapping[str, Any]) -> Mapping[str, Collection[str]]:
    if kind == "prefs":
        return {q: {doc_id for pair in pairs for doc_id in pair} for q, pairs in labels.items()}
    return labels


def _scorer(measure: Measure, labels: Mapping[str, Any]) -> _Scorer | None:
    """Return the function that scores one run on a measure, or None for PGC."""
    if measure.max_grade is not None:
        for q, grades in labels.items():
            for doc_id, grade in grades.items():
                if reason := measure.check_grade(grade):
                    raise InputError(f"{doc_id} has grade {grade} for topic {q}, but {reason}")
    if measure.is_standard:
        from evaluation.measures.standard import StandardMeasure  # ir-measures is slow to load

        standard = StandardMeasure(measure.name, labels)
        return lambda _, rankings: standard.score(rankings)
    if graded := GRADED.get(measure.family):
        in_order = {q: sorted(grades.values()) for q, grades in labels.items()}
        cutoff, rel = measure.cutoff, measure.rel
        return lambda _, rankings: {
            q: float(graded([labels[q].get(d, 0) for d in ids[:cutoff]], in_order[q], cutoff, rel))
            for q, ids in rankings.items()
        }
    if (score := FAMILIES[measure.family].score) is None:
        return None
    return lambda run, rankings: {
        q: value
        for q, ids in rankings.items()
        if (value := score(RankedTopic(ids[: measure.cutoff], run[q], labels[q]), measure))
        is not None
    }


def _mismatches(
    name: str, run: ByDocument, documents: Mapping[Labels, Mapping[str, Collection[str]]]
) -> Iterator[str]:
    """Yield warnings where a run and the labels share nothing, usually because their ids differ."""
    for kind, labelled in documents.items():
        noun = _LABEL_NOUNS[kind]
        shared = [query_id for query_id in labelled if labelled[query_id] and run.get(query_id)]
        if run and labelled and run.keys().isdisjoint(labelled):
            yield (
                f"{name} has no topic in common with the {noun}. The run has "
                f"{examples(list(run))}; the {noun} have {examples(list(labelled))}."
            )
        elif shared and not any(doc_id in run[q] for q in shared for doc_id in labelled[q]):
            topic = shared[0]
            yield (
                f"{name} has no document in common with the {noun}. Check that both use the same "
                f"ids: for topic {topic}, the run has {ranked(run[topic])[0]} and the {noun} have "
                f"{min(labelled[topic])}."
            )
