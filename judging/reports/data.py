"""Read a campaign as plain data, once, so that every part of a report sees the same state.

An item is one distinct passage text in a topic's pool, and is given here by its index in the topic.
A duel is a counted judgment, written as the indices of its winner and its loser, or as a `Tie`.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import comb
from typing import NamedTuple

import numpy as np

from bandits.adaptive.answers import Background, Record, Source
from evaluation.agreement import closing_round_robin
from evaluation.formats.qrels import Qrels
from evaluation.measures.ideal_ranks import Integers
from evaluation.measures.pgc import ranks_in
from evaluation.wins import WinOrTie
from judging.counting.schedules import schedule_of
from judging.db.backlog import reads_without_backlog
from judging.models import Batch, Campaign, Change, Item, Outcome, Ranking, Topic
from judging.results.best import model_alone_topics, reported_topics
from judging.results.edits import dropped_pairs
from judging.results.inputs import stored_qrels
from judging.results.repeats import suspected_repeats
from judging.selection.evidence import model_backgrounds, read_records, read_sources


class JudgmentRecord(NamedTuple):
    """One submitted judgment, whether it counts or not."""

    topic_id: int
    duel: WinOrTie
    both_bad: bool
    assessor_id: int | None
    #: None for a tie, or if it is not known on which sides the passages were shown.
    left_won: bool | None
    seconds: float | None
    counted: bool
    #: Whether an edit has dropped its topic or a passage, or has discarded the answers to a text.
    dropped: bool
    #: The file from which it came, if any.
    batch_id: int | None
    #: The id of the judgment that this one may merely repeat. See `judging.results.repeats`.
    repeat_of: int | None


@dataclass
class TopicRecord:
    """One topic, with its items and its counted judgments."""

    topic: Topic
    #: Whether the topic has a result.
    reported: bool
    #: Whether that result comes from models, with no judgment by people.
    model_alone: bool = False
    items: list[Item] = field(default_factory=list)
    #: The counted judgments, oldest first.
    duels: list[WinOrTie] = field(default_factory=list)
    #: The duels of each round that had any. The rounds of extensions are left out.
    rounds: list[list[WinOrTie]] = field(default_factory=list)
    #: The duels of the last round, if every item in that round met every other.
    final: list[WinOrTie] = field(default_factory=list)
    #: The same as `duels` and `final`, without the suspected repeats.
    distinct_duels: list[WinOrTie] = field(default_factory=list)
    distinct_final: list[WinOrTie] = field(default_factory=list)
    #: Who gave each of the `distinct_duels`.
    sources: list[Source] = field(default_factory=list)
    #: The scores of the models that the campaign's selector uses.
    models: Background = field(default_factory=Background)
    #: The test results of all the campaign's assessors.
    tests: Mapping[Hashable, Record] = field(default_factory=dict)

    @property
    def query_id(self) -> str:
        return self.topic.query_id

    @property
    def pool(self) -> set[str]:
        return {doc_id for item in self.items for doc_id in item.doc_ids}

    @property
    def first_stage_is_over(self) -> bool:
        """Whether the judging that came before any extension has finished."""
        return self.topic.state == Topic.State.DONE or self.topic.stage > 1

    def doc_ids(self, indices: list[int] | set[int]) -> list[str]:
        return [doc_id for index in indices for doc_id in self.items[index].doc_ids]


@dataclass
class StoredRun:
    """A run as the database holds it, which takes a quarter of the memory of its dictionaries."""

    #: By query id: the document ids in order of rank, and their scores, separated by spaces.
    texts: dict[str, tuple[str, str]] = field(default_factory=dict)

    def ranking(self, query_id: str, depth: int | None = None) -> list[str]:
        """Return a topic's document ids, best first, or an empty list if the run lacks it."""
        if query_id not in self.texts:
            return []
        return self.texts[query_id][0].split(" ", depth or -1)[:depth]

    def scores_on(self, query_id: str) -> dict[str, float]:
        """Return the run's score for each document of a topic."""
        _, scores = self.texts.get(query_id, ("", ""))
        return dict(zip(self.ranking(query_id), map(float, scores.split()), strict=True))


class TopicRanks:
    """Where the runs rank some documents of one topic."""

    def __init__(self, rankings: Iterable[list[str]], doc_ids: Iterable[str]) -> None:
        self._columns = {doc_id: column for column, doc_id in enumerate(dict.fromkeys(doc_ids))}
        rows = [(ranks_in(ranking, self._columns), len(ranking)) for ranking in rankings]
        self._table = np.array([ranks for ranks, _ in rows], np.int64)
        self._table = self._table.reshape(len(rows), len(self._columns))
        #: How many documents each run retrieves.
        self.lengths = np.array([length for _, length in rows], np.int64)

    def of(self, doc_ids: Iterable[str]) -> Integers:
        """Return the rank, from 0, that each run (row) gives each document, or UNRETRIEVED."""
        return self._table.take([self._columns[doc_id] for doc_id in doc_ids], axis=1)


@dataclass
class CampaignData:
    """Everything about a campaign from which its report is computed."""

    campaign: Campaign
    topics: list[TopicRecord]
    judgments: list[JudgmentRecord]
    #: By name.
    runs: dict[str, StoredRun]
    qrels: Qrels
    #: Other people's best passages, by the name of the label set and then by query id.
    label_sets: dict[str, dict[str, list[str]]]
    #: The topics that an edit has brought in, and that a run lacks, with the names of those runs.
    #: A run is stored with only the topics known at the time, so a score of 0 could be false.
    unranked: dict[str, list[str]]

    @property
    def reported(self) -> list[TopicRecord]:
        """The topics that have a result."""
        return [record for record in self.topics if record.reported]

    @property
    def scored(self) -> list[TopicRecord]:
        """The topics on whose results the runs are scored."""
        return [record for record in self.reported if record.query_id not in self.unranked]

    @property
    def unfinished_topics(self) -> int:
        return sum(record.topic.state != Topic.State.DONE for record in self.topics)

    @property
    def could_go_on(self) -> bool:
        """Whether a topic is unfinished, or the campaign has been resumed after finishing."""
        return self.unfinished_topics > 0 or self.campaign.resumed_after_finishing

    @cached_property
    def has_suspected_repeats(self) -> bool:
        return any(judgment.repeat_of for judgment in self.judgments)

    @cached_property
    def may_have_one_judge(self) -> bool:
        """Whether one person or program may have given all the counted judgments."""
        distinct = [j for j in self.judgments if j.counted and j.repeat_of is None]
        pairs = {(j.topic_id, frozenset(j.duel)) for j in distinct}
        return len({j.assessor_id for j in distinct}) == 1 and len(pairs) == len(distinct)

    @cached_property
    def ranks(self) -> dict[str, TopicRanks]:
        """By query id, the ranks of the documents that are pooled, relevant or in a label set."""
        ranks = {}
        for record in self.reported:
            query_id = record.query_id
            relevant = [doc for doc, grade in self.qrels.get(query_id, {}).items() if grade > 0]
            labelled = [doc for each in self.label_sets.values() for doc in each.get(query_id, ())]
            rankings = (run.ranking(query_id) for run in self.runs.values())
            ranks[query_id] = TopicRanks(rankings, [*record.pool, *relevant, *labelled])
        return ranks

    def top_ranks(self, run: str, query_id: str) -> list[str]:
        """Return the run's first documents for a topic, down to the campaign's pool depth."""
        return self.runs[run].ranking(query_id, self.campaign.depth)


@reads_without_backlog
def read_campaign(campaign: Campaign) -> CampaignData:
    """Read everything that a report needs."""
    labels = {label_set.name: label_set.labels for label_set in campaign.label_sets.all()}
    judgments = _judgments(campaign)
    topics, qrels = _topics(campaign, judgments), stored_qrels(campaign)
    runs = _runs(campaign)
    unranked = _unranked(campaign, runs)
    return CampaignData(campaign, topics, list(judgments.values()), runs, qrels, labels, unranked)


@reads_without_backlog
def read_topics(campaign: Campaign) -> list[TopicRecord]:
    """Read only the topics and their judgments, which is quicker if there are many runs."""
    return _topics(campaign, _judgments(campaign))


@reads_without_backlog
def read_assessors_work(campaign: Campaign) -> CampaignData:
    """Read only what the section on quality needs, which a comparison of systems has too."""
    judgments = list(_judgments(campaign).values())
    records = {t.pk: TopicRecord(t, False) for t in campaign.topics.defer("selector_state")}
    for judgment in judgments:
        if judgment.counted and judgment.repeat_of is None:
            records[judgment.topic_id].distinct_duels.append(judgment.duel)
    return CampaignData(campaign, list(records.values()), judgments, {}, {}, {}, {})


def _judgments(campaign: Campaign) -> dict[int, JudgmentRecord]:
    submitted = campaign.judgments.filter(pending=False).order_by("pk")
    rows = submitted.values_list(
        *("pk", "pair__topic_id", "pair__first__index", "pair__second__index", "outcome"),
        *("first_on_left", "assessor_id", "slot__seconds", "counted", "batch_id", "pair"),
    )
    original_of, dropped = suspected_repeats(campaign), dropped_pairs(campaign)
    return {
        pk: JudgmentRecord(
            topic,
            outcome.win_or_tie(first, second),
            outcome is Outcome.BOTH_BAD,
            person,
            None if on_left is None or outcome.is_tie else outcome.choice(on_left) == "left",
            time,
            counted,
            pair in dropped,
            batch,
            original_of.get(pk),
        )
        for pk, topic, first, second, outcome, on_left, person, time, counted, batch, pair in rows
    }


def _topics(campaign: Campaign, judgments: dict[int, JudgmentRecord]) -> list[TopicRecord]:
    reported = set(reported_topics(campaign).values_list("pk", flat=True))
    model_alone = model_alone_topics(campaign)
    records = {
        topic.pk: TopicRecord(topic, topic.pk in reported, topic.pk in model_alone)
        for topic in campaign.topics.defer("selector_state")
    }
    for item in Item.objects.filter(topic__campaign=campaign):
        records[item.topic_id].items.append(item)
    sources, tests = read_sources(campaign), read_records(campaign)
    models = model_backgrounds(campaign) if schedule_of(campaign).uses_models else {}
    for pk, record in records.items():
        record.models, record.tests = models.get(pk, Background()), tests
    for pk, judgment in judgments.items():
        if judgment.counted:
            records[judgment.topic_id].duels.append(judgment.duel)
            if judgment.repeat_of is None:
                records[judgment.topic_id].distinct_duels.append(judgment.duel)
                records[judgment.topic_id].sources.append(sources[pk])
    if campaign.imported:
        _find_finals(campaign, records, judgments)
    elif campaign.selector_class.has_rounds:
        _add_rounds(campaign, records, judgments)
    return list(records.values())


def _add_rounds(
    campaign: Campaign, records: dict[int, TopicRecord], judgments: dict[int, JudgmentRecord]
) -> None:
    """Sort the duels into the selector's rounds, and take a closing round robin as the final."""
    # Keyed by judgment, because at the per-pair limit one judgment can fill two requests.
    rounds: defaultdict[tuple[int, int], dict[int, WinOrTie]] = defaultdict(dict)
    filled = campaign.requests.filter(stage=1, judgment__isnull=False).order_by("round", "duel")
    for topic_id, number, pk in filled.values_list("topic", "round", "judgment"):
        if pk in judgments and judgments[pk].counted:
            rounds[topic_id, number][pk] = judgments[pk].duel
    last_round: dict[int, Iterable[int]] = {}
    for (topic_id, _), duels in rounds.items():
        records[topic_id].rounds.append(list(duels.values()))
        last_round[topic_id] = duels.keys()
    for topic_id, record in records.items():
        if record.rounds and record.first_stage_is_over and campaign.selector_class.repeats_at_cap:
            pairs = set(map(frozenset, record.rounds[-1]))
            if len(pairs) == comb(len(frozenset[int]().union(*pairs)), 2):
                _set_final(record, list(last_round[topic_id]), judgments)


def _set_final(record: TopicRecord, ids: list[int], judgments: dict[int, JudgmentRecord]) -> None:
    record.final = [judgments[pk].duel for pk in ids]
    originals = dict.fromkeys(judgments[pk].repeat_of or pk for pk in ids)
    record.distinct_final = [judgments[pk].duel for pk in originals]


def _find_finals(
    campaign: Campaign, records: dict[int, TopicRecord], judgments: dict[int, JudgmentRecord]
) -> None:
    """Find the finals of an imported campaign, whose file does not say where its rounds end.

    A final shows as a round robin at the end of a topic's lines: every passage meets every other.
    """
    imported = Batch.objects.filter(campaign=campaign).earliest("pk")
    ids: defaultdict[int, list[int]] = defaultdict(list)
    for pk, judgment in judgments.items():
        if judgment.batch_id == imported.pk and judgment.counted:
            ids[judgment.topic_id].append(pk)
    # The round robin was between the file's passages, some of which may since have been merged.
    pairs: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for query_id, left, right, *_ in map(str.split, imported.lines.split("\n")[:-1]):
        pairs[query_id].append((left, right))
    endings = {pk: closing_round_robin(pairs[record.query_id]) for pk, record in records.items()}
    # If no more than half of the topics end that way, it is probably an accident.
    if 2 * sum(map(bool, endings.values())) <= len(endings):
        return
    for topic_id, record in records.items():
        index_of = {doc_id: item.index for item in record.items for doc_id in item.doc_ids}
        lines, length = (
            sum(a in index_of and b in index_of and index_of[a] != index_of[b] for a, b in rows)
            for rows in (pairs[record.query_id], endings[topic_id])
        )
        # An edit may have discarded some answers, and then the lines do not match the judgments.
        if length and lines == len(ids[topic_id]):
            _set_final(record, ids[topic_id][-length:], judgments)


def _runs(campaign: Campaign) -> dict[str, StoredRun]:
    names = dict(campaign.runs.values_list("pk", "name"))
    # Sorted in Python, because each database sorts text differently.
    runs = {name: StoredRun() for name in sorted(names.values())}
    rankings = Ranking.objects.filter(run__campaign=campaign).order_by("pk")
    rows = rankings.values_list("run", "query_id", "doc_ids", "scores")
    for run_id, query_id, doc_ids, scores in rows.iterator():
        runs[names[run_id]].texts[query_id] = doc_ids, scores
    return runs


def _unranked(campaign: Campaign, runs: dict[str, StoredRun]) -> dict[str, list[str]]:
    kinds = Change.Kind.TOPIC_ADDED, Change.Kind.TOPIC_RESTORED
    changes = Change.objects.filter(edit__campaign=campaign, kind__in=kinds)
    new = campaign.topics.filter(query_id__in=changes.values("query_id"))
    return {
        query_id: names
        for query_id in new.values_list("query_id", flat=True)
        if (names := [name for name, run in runs.items() if query_id not in run.texts])
    }
