"""Compare the runs' scores on the real best passages with their scores on random ones.

A label marks a passage as the best of its topic. The method is from section 5.4 of Yan's thesis.
"""

from dataclasses import dataclass
from itertools import repeat

import numpy as np

from evaluation.agreement import Share
from evaluation.significance import Floats, kendall_tau
from judging.reports.analysis.measures import MRR, NDCG, PGC, Measure, reciprocal_ranks
from judging.reports.data import CampaignData

TRIALS = 1000


@dataclass
class LabelsCompared:
    """How the runs score on one set of real labels."""

    name: str
    best_run: str
    best_mrr: float
    #: Kendall's tau between MRR on these labels and `RandomLabels.reference`.
    tau: float | None
    #: The topics in which these labels include one of the campaign's best passages.
    shared: Share | None


@dataclass
class RandomLabels:
    """How the runs score on random labels. Each array has a value per trial."""

    #: The measure with which the order of the runs by MRR is compared.
    reference: str | None
    #: The highest MRR of any run, with one random label per topic.
    best_mrrs: Floats
    #: The same, with as many random labels in each topic as it has best passages.
    matched_mrrs: Floats
    taus: Floats
    #: The topics whose labels were drawn from their highest grade, and not from their pool.
    from_grades: Share
    #: The campaign's own best passages, followed by each label set.
    compared: list[LabelsCompared]

    @property
    def best_mrr_range(self) -> list[float]:
        return _middle_95(self.best_mrrs)

    @property
    def matched_mrr_range(self) -> list[float]:
        return _middle_95(self.matched_mrrs)

    @property
    def tau_range(self) -> list[float]:
        return _middle_95(self.taus) if len(self.taus) else []

    @property
    def beats_random(self) -> bool:
        return self.compared[0].best_mrr > self.matched_mrr_range[1] + 1e-12


def try_random_labels(data: CampaignData, measures: list[Measure]) -> RandomLabels | None:
    """Score the runs on random passages of each topic's highest grade, or else of its pool."""
    by_name = {measure.name: measure for measure in measures}
    if MRR not in by_name or not by_name[MRR].measured.any():
        return None
    rng = np.random.default_rng(0)
    trials, matched = np.zeros((2, len(data.runs), TRIALS))
    graded = 0
    for record in data.scored:
        grades = data.qrels.get(record.query_id, {})
        highest = max(grades.values(), default=0)
        candidates = [doc_id for doc_id, grade in grades.items() if grade == highest > 0]
        graded += bool(candidates)
        # A random label covers all copies of a passage, as a real best passage does.
        copies = {doc_id: item.doc_ids for item in record.items for doc_id in item.doc_ids}
        items = list(dict.fromkeys(tuple(copies.get(d, [d])) for d in candidates or copies))
        ranks = reciprocal_ranks(data, record.query_id, items) / len(data.scored)
        drawn = rng.random((TRIALS, len(items))).argsort()[:, : len(record.topic.best)]
        trials += ranks[:, drawn[:, 0]]
        matched += ranks[:, drawn].max(axis=2)
    trials[~by_name[MRR].measured] = matched[~by_name[MRR].measured] = np.nan
    reference = by_name.get(NDCG) or by_name.get(PGC)
    taus = list(map(kendall_tau, trials.T, repeat(reference.means))) if reference else []
    on_labels = [measure for measure in measures if measure.name == MRR or measure.other_labels]
    return RandomLabels(
        reference=reference.name if reference else None,
        best_mrrs=np.nanmax(trials, axis=0),
        matched_mrrs=np.nanmax(matched, axis=0),
        taus=np.array([tau for tau in taus if tau is not None]),
        from_grades=Share(graded, len(data.scored)),
        compared=[_compared(data, each, reference) for each in on_labels if each.measured.any()],
    )


def _compared(data: CampaignData, measure: Measure, reference: Measure | None) -> LabelsCompared:
    name, shared = "This campaign’s best passages", None
    if measure.other_labels:
        name = measure.name.removeprefix("MRR on ")
        labels = data.label_sets[name]
        own = {record.query_id: set(record.doc_ids(record.topic.best)) for record in data.scored}
        overlaps = [not own[q].isdisjoint(labels[q]) for q in measure.query_ids]
        shared = Share(sum(overlaps), len(overlaps))
    means = measure.means
    tau = kendall_tau(means, reference.means) if reference else None
    best = np.nanargmax(means)
    return LabelsCompared(name, list(data.runs)[best], float(means[best]), tau, shared)


def _middle_95(values: Floats) -> list[float]:
    return [float(value) for value in np.quantile(values, [0.025, 0.975])]
