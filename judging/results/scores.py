"""MRR and PGC of the runs, kept per topic so that only changed topics are scored again."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from statistics import fmean

from django.db import transaction
from django.db.models import F, QuerySet

from evaluation.measures.mrr import reciprocal_rank
from evaluation.measures.pgc import PreferenceGraph
from judging.models import Campaign, Judgment, Ranking, Topic
from judging.results.best import reported_topics


@dataclass
class RunScores:
    name: str
    #: By query id. PGC leaves out topics without a judgment, such as a pool of one.
    mrr_by_topic: dict[str, float]
    pgc_by_topic: dict[str, float]
    missing_topics: list[str]

    @property
    def mrr(self) -> float | None:
        return fmean(self.mrr_by_topic.values()) if self.mrr_by_topic else None

    @property
    def pgc(self) -> float | None:
        return fmean(self.pgc_by_topic.values()) if self.pgc_by_topic else None


def unscored_topics(campaign: Campaign) -> QuerySet[Topic]:
    return reported_topics(campaign).exclude(scored_revision=F("revision"))


def score_topic(*, topic_id: int) -> None:
    """Score every run on one topic. The result is dropped if the topic changed meanwhile."""
    topic = Topic.objects.defer("selector_state").get(pk=topic_id)
    if topic.scored_revision == topic.revision:
        return
    best = {doc_id for item in topic.items.filter(index__in=topic.best) for doc_id in item.doc_ids}
    graph = PreferenceGraph(_edges(topic))
    rankings = Ranking.objects.filter(run__campaign=topic.campaign_id, query_id=topic.query_id)
    scored = list(rankings.defer("scores"))
    for ranking in scored:
        order = ranking.doc_ids.split(" ")
        ranking.mrr, ranking.pgc = reciprocal_rank(order, best), graph.pgc(order)
    with transaction.atomic():
        unchanged = Topic.objects.filter(pk=topic_id, revision=topic.revision)
        if unchanged.update(scored_revision=topic.revision):
            Ranking.objects.bulk_update(scored, ["mrr", "pgc"])


def score_campaign(*, campaign: Campaign) -> None:
    for topic_id in list(unscored_topics(campaign).values_list("pk", flat=True)):
        score_topic(topic_id=topic_id)


def run_scores(campaign: Campaign) -> list[RunScores]:
    """The runs by mean MRR, on the topics whose scores are fresh. A missing topic scores 0."""
    fresh = reported_topics(campaign).filter(scored_revision=F("revision"))
    query_ids = list(fresh.values_list("query_id", flat=True))
    counted = campaign.judgments.filter(counted=True)
    judged = set(counted.values_list("pair__topic__query_id", flat=True).distinct())
    stored: defaultdict[int, dict[str, tuple[float, float]]] = defaultdict(dict)
    rankings = Ranking.objects.filter(run__campaign=campaign, query_id__in=query_ids)
    for run_id, query_id, mrr, pgc in rankings.values_list("run_id", "query_id", "mrr", "pgc"):
        stored[run_id][query_id] = (mrr or 0.0, pgc or 0.0)

    runs = []
    for run in campaign.runs.all():
        values = {query_id: stored[run.pk].get(query_id, (0.0, 0.0)) for query_id in query_ids}
        runs.append(
            RunScores(
                name=run.name,
                mrr_by_topic={query_id: mrr for query_id, (mrr, _) in values.items()},
                pgc_by_topic={k: pgc for k, (_, pgc) in values.items() if k in judged},
                missing_topics=[k for k in query_ids if k not in stored[run.pk]],
            )
        )
    return sorted(runs, key=lambda run: (-(run.mrr or 0), -(run.pgc or 0), run.name))


def _edges(topic: Topic) -> list[tuple[str, str]]:
    """An edge from every copy of each judgment's winner to every copy of its loser."""
    doc_ids = dict(topic.items.values_list("pk", "doc_ids"))
    counted = Judgment.objects.filter(pair__topic=topic, counted=True)
    return [
        edge
        for winner, loser in counted.outcomes()
        for edge in product(doc_ids[winner], doc_ids[loser])
    ]
