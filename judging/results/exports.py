"""The files that `export` prints and the download links serve."""

import csv
import io
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from evaluation.errors import examples
from evaluation.formats.preferences import Preference
from evaluation.formats.qrels import Qrels, qrels_lines
from evaluation.formats.spreadsheet import as_text_cell
from judging.models import Campaign, Topic
from judging.results.best import flagged_topic_ids, reported_topics, topic_results
from judging.results.scores import run_scores, score_campaign
from judging.wording import count_of


@dataclass(frozen=True)
class Export:
    title: str
    description: str
    extension: str
    lines: Callable[[Campaign], Iterator[str]]


def _best(campaign: Campaign) -> Iterator[str]:
    return qrels_lines(
        {
            result.topic.query_id: {doc_id: 1 for item in result.best for doc_id in item.doc_ids}
            for result in topic_results(campaign)
        }
    )


def _preferences(campaign: Campaign) -> Iterator[Preference]:
    counted = campaign.judgments.filter(counted=True).order_by("pair__topic_id", "pk")
    for query_id, first, second, first_won, first_on_left, label in counted.values_list(
        "pair__topic__query_id",
        "pair__first__doc_ids",
        "pair__second__doc_ids",
        "first_won",
        "first_on_left",
        "assessor__label",
    ):
        left, right = (second, first) if first_on_left is False else (first, second)
        yield Preference(query_id, left[0], right[0], (first if first_won else second)[0], label)


def _judgments(campaign: Campaign) -> Iterator[str]:
    return (row._replace(assessor=None).as_line() for row in _preferences(campaign))


def _judgments_with_assessors(campaign: Campaign) -> Iterator[str]:
    return (row.as_line() for row in _preferences(campaign))


def _qrels(campaign: Campaign) -> Iterator[str]:
    qrels: Qrels = {}
    grades = campaign.grades.order_by("pk").values_list("query_id", "doc_id", "value")
    for query_id, doc_id, grade in grades:
        qrels.setdefault(query_id, {})[doc_id] = grade
    highest = math.floor(max([0, *(max(topic.values()) for topic in qrels.values())]))
    for result in topic_results(campaign):
        lifted = qrels.setdefault(result.topic.query_id, {})
        for grade, tier in enumerate(reversed(result.finalists), start=highest + 1):
            lifted.update((doc_id, grade) for item in tier for doc_id in item.doc_ids)
    return qrels_lines(qrels)


def _scores(campaign: Campaign) -> Iterator[str]:
    score_campaign(campaign=campaign)
    yield "run,topic,measure,value"
    for run in run_scores(campaign):
        for measure, by_topic, mean in (
            ("MRR", run.mrr_by_topic, run.mrr),
            ("PGC", run.pgc_by_topic, run.pgc),
        ):
            for topic, value in [*by_topic.items(), ("all", mean)] if by_topic else []:
                line = io.StringIO()
                csv.writer(line).writerow([*map(as_text_cell, (run.name, topic)), measure, value])
                yield line.getvalue().removesuffix("\r\n")


EXPORTS = {
    "best": Export("Best passages", "topic Q0 doc 1", "qrels", _best),
    "judgments": Export("Judgments", "topic docA docB winner", "txt", _judgments),
    "attributed": Export(
        "Judgments with assessors",
        "topic docA docB winner assessor",
        "txt",
        _judgments_with_assessors,
    ),
    "qrels": Export("Qrels", "your grades, with the finalists above them", "qrels", _qrels),
    "scores": Export("Scores of runs", "MRR and PGC per topic, as CSV", "csv", _scores),
}


def caveats(campaign: Campaign) -> list[str]:
    """What to know before using the results. The TREC formats have no place to say it."""
    topics = list(reported_topics(campaign))
    flagged_ids = flagged_topic_ids(campaign)
    notes = []
    if campaign.simulated:
        notes.append("These results come from simulated assessors, not from people.")
    if absent := campaign.topics.count() - len(topics):
        notes.append(f"No result yet for {count_of(absent, 'topic')}; means leave them out.")
    if unfinished := [topic.query_id for topic in topics if topic.state != Topic.State.DONE]:
        notes.append(
            f"The budget ran out in {count_of(len(unfinished), 'unfinished topic')}, where the "
            f"best survivor is given: {examples(unfinished, 20)}."
        )
    if flagged := [topic.query_id for topic in topics if topic.pk in flagged_ids]:
        notes.append(
            f"Answers that no longer count are behind {count_of(len(flagged), 'flagged topic')}: "
            f"{examples(flagged, 20)}."
        )
    if repeated := campaign.requests.deciding_repeats().values("topic").distinct().count():
        notes.append(
            f"In {count_of(repeated, 'topic')} the final took some answers twice, because those "
            "pairs were at their cap or had no further assessor."
        )
    return notes
