"""Adding a model's recorded preferences, scores or grades."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import mean

from django.db.models import Count, QuerySet

from evaluation.errors import FileError
from evaluation.formats.ids import respelling_hint
from evaluation.formats.preferences import Preference, Preferences
from evaluation.formats.qrels import format_grade
from judging.db.backlog import Backlog, deferrable, large_change
from judging.model_judges.scores import plan_scoring
from judging.models import Batch, Campaign, Item, ModelGrade, ModelJudge, ModelJudgment
from judging.refusals import AlreadyAddedError, BadValueError
from judging.text.names import checked_name
from judging.text.wording import count_of

#: Sums of the squares of scores must fit a floating-point number.
_LARGEST_SCORE = 1e100


@dataclass
class AddedForModel:
    """What became of a model's file."""

    judge: ModelJudge
    stored: int
    #: "judgment" or "score".
    noun: str
    #: The topic and the document of each row that was left out, because the pools lack it.
    outside: list[tuple[str, str]]

    @property
    def summary(self) -> str:
        """A sentence that says what was stored."""
        return f"Stored {count_of(self.stored, self.noun)} of the model {self.judge.label}."

    @property
    def warnings(self) -> list[str]:
        """A sentence about the rows that were left out, if there were any."""
        what = "passages that are not in the pools"
        if self.judge.campaign.compares_systems:
            what = "answers that the campaign does not have"
        return [
            f"Left out {count_of(len(self.outside), 'row')} about {what}, such as {doc_id} for "
            f"topic {query_id}."
            for query_id, doc_id in self.outside[:1]
        ]


def model_called(campaign: Campaign, label: str) -> ModelJudge:
    """Return the campaign's model with this label, which is made if it is new. Hold the lock."""
    return campaign.model_judges.get_or_create(label=checked_name(label, "A model's label"))[0]


@large_change
def add_preferences(
    *,
    campaign: Campaign,
    label: str,
    name: str,
    preferences: Preferences,
    winner_first: bool = False,
) -> AddedForModel:
    """Store a model's preferences on any pairs of the pools, ties included, or store nothing.

    `name` says where they come from. `winner_first` confirms that three columns without a header
    mean `topic winner loser`. Rows about passages outside the pools are left out.
    """
    if preferences.winner_first_assumed and not winner_first:
        problem = "it has three columns and no header, so it does not say who won."
        advice = (
            "Add each line's winner as a fourth column, or start the file with the header "
            "“topic winner loser”. If the third column has scores, add the file as scores."
        )
        raise FileError(name, None, f"{problem} {advice}")
    rows = preferences.with_ties()
    _require_one_judge(name, rows)
    backlog = Backlog(campaign)
    campaign.refuse_if_simulated()
    pools = _item_ids(campaign)
    judgments, lines, outside, per_topic = [], [], [], Counter[str]()
    for row in rows:
        pool = pools.get(row.query_id, {})
        if absent := [doc_id for doc_id in (row.left, row.right) if doc_id not in pool]:
            outside.append((row.query_id, absent[0]))
        elif pool[row.left] != pool[row.right]:
            share = 0.5 if row.is_tie else float(row.winner == row.left)
            judgments.append((pool[row.left], pool[row.right], share))
            per_topic[row.query_id] += 1
            lines.append(row._replace(assessor=None).as_line())
    if not judgments:
        raise _nothing_to_add(campaign, name, "judgment of two different {}s", outside, pools)
    _require_new(campaign, label, name, judgments)
    backlog.add_rows(_store_judgments, judgments)
    judge = _store_file(backlog, campaign, label, name, lines, per_topic)
    return AddedForModel(judge, len(judgments), "judgment", outside)


@large_change
def add_scores(
    *, campaign: Campaign, label: str, name: str, scores: Mapping[str, Mapping[str, float]]
) -> AddedForModel:
    """Store a model's scores, given by topic and document id, or store nothing. Higher is better.

    They replace the model's earlier scores for the same passages. Passages outside the pools are
    left out, and passages with the same text get the mean of their scores.
    """
    backlog = Backlog(campaign)
    campaign.refuse_if_simulated()
    pools = _item_ids(campaign)
    values: defaultdict[int, list[float]] = defaultdict(list)
    lines, outside = [], []
    for query_id, own in scores.items():
        for doc_id, score in own.items():
            if math.isnan(score) or abs(score) > _LARGEST_SCORE:
                raise BadValueError(
                    f"{name}: the score of {doc_id} for topic {query_id} is {score:g}, but it "
                    f"must be between -{_LARGEST_SCORE:g} and {_LARGEST_SCORE:g}."
                )
            if (item_id := pools.get(query_id, {}).get(doc_id)) is None:
                outside.append((query_id, doc_id))
            else:
                values[item_id].append(score)
                lines.append(f"{query_id} {doc_id} {format_grade(score)}")
    if not values:
        raise _nothing_to_add(campaign, name, "score for any {}", outside, pools)
    backlog.add_rows(_store_grades, [(pk, mean(own)) for pk, own in values.items()])
    judge = _store_file(backlog, campaign, label, name, ["topic doc score", *lines], Counter())
    return AddedForModel(judge, len(values), "score", outside)


def _item_ids(campaign: Campaign) -> dict[str, dict[str, int]]:
    """Return the id of each passage's item, by topic and document id."""
    pools: dict[str, dict[str, int]] = {}
    items = Item.objects.filter(topic__campaign=campaign)
    for query_id, pk, doc_ids in items.values_list("topic__query_id", "pk", "doc_ids"):
        pools.setdefault(query_id, {}).update(dict.fromkeys(doc_ids, pk))
    return pools


def _require_one_judge(name: str, rows: list[Preference]) -> None:
    """Refuse a file that names several judges, since it may well be people's."""
    first = next((row.assessor for row in rows if row.assessor), None)
    for row in rows:
        if row.assessor not in (None, first):
            problem = f"this line is by {row.assessor}, but an earlier line is by {first}."
            raise FileError(name, row.line_number, f"{problem} Give one model's lines at a time.")


def _require_new(
    campaign: Campaign, label: str, name: str, judgments: list[tuple[int, int, float]]
) -> None:
    """Refuse a copy of any earlier file of the model. Unlike scores, its rows would count twice."""
    files = _files_of(campaign, label).annotate(size=Count("model_judgments"))
    for earlier in files.filter(size=len(judgments)).only("name", "campaign"):
        stored = earlier.model_judgments.values_list("left", "right", "left_wins")
        if Counter(stored) == Counter(judgments):
            raise _already_added(name, label, earlier)


def _files_of(campaign: Campaign, label: str) -> QuerySet[Batch]:
    files = campaign.batches.filter(withdrawn_at=None, from_endpoint=False)
    return files.filter(model_judge__label=checked_name(label, "A model's label")).order_by("pk")


def _already_added(name: str, label: str, earlier: Batch) -> AlreadyAddedError:
    problem = f"all its lines were already added for {label}, from {earlier.name}."
    return AlreadyAddedError(name, None, problem)


def _nothing_to_add(
    campaign: Campaign,
    name: str,
    what: str,
    outside: list[tuple[str, str]],
    pools: dict[str, dict[str, int]],
) -> FileError:
    problem = f"it has no {what.format('passage')} of the campaign's pools."
    lacking = "is not in the pool of topic"
    if campaign.compares_systems:
        problem, lacking = f"it has no {what.format('answer')}.", "has no answer to question"
    for query_id, doc_id in outside[:1]:
        if query_id in pools:
            hint = respelling_hint([doc_id], pools[query_id])
            problem += f" For example, {doc_id} {lacking} {query_id}.{hint}"
        else:
            hint = respelling_hint([query_id], pools)
            problem += f" For example, the campaign has no topic {query_id}.{hint}"
    return FileError(name, None, problem)


def _store_file(
    backlog: Backlog,
    campaign: Campaign,
    label: str,
    name: str,
    lines: list[str],
    per_topic: Counter[str],
) -> ModelJudge:
    """Store the file, unless its lines are the same as those of the model's latest file.

    The backlog has the work of storing its rows. `per_topic` counts its judgments by query id.
    """
    label, text = checked_name(label, "A model's label"), "".join(line + "\n" for line in lines)
    latest = _files_of(campaign, label).last()
    if latest and sorted(latest.lines.splitlines()) == sorted(text.splitlines()):
        raise _already_added(name, label, latest)
    topics = campaign.topics.values_list("pk", "query_id")
    plan_scoring(backlog, campaign, label, {pk: per_topic[query_id] for pk, query_id in topics})
    with backlog.deciding():
        judge = model_called(campaign, label)
        judge.batches.create(campaign=campaign, name=name, lines=text)
    return judge


@deferrable
def _store_judgments(campaign: Campaign, rows: list[tuple[int, int, float]]) -> None:
    batch_id = campaign.latest_file_id()
    ModelJudgment.objects.bulk_create(
        ModelJudgment(batch_id=batch_id, left_id=left, right_id=right, left_wins=share)
        for left, right, share in rows
    )


@deferrable
def _store_grades(campaign: Campaign, rows: list[tuple[int, float]]) -> None:
    batch_id = campaign.latest_file_id()
    ModelGrade.objects.bulk_create(
        ModelGrade(batch_id=batch_id, item_id=pk, value=value) for pk, value in rows
    )
