"""Each model's score for each item, which is all that the selectors learn of its judgments."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from statistics import fmean, pstdev

from django.db.models import Count

from evaluation.bradley_terry import log_strengths
from judging.counting.reconciling import mark_topics_changed
from judging.counting.schedules import schedule_of
from judging.db import turns
from judging.db.backlog import Backlog, deferrable, prepared_by
from judging.db.locks import require_lock
from judging.model_judges.votes import PairShares, in_topics, pair_shares, pooled_votes
from judging.models import Campaign, ModelGrade, ModelJudge, ModelJudgment, ModelScore, Topic

#: Scores by an item's id or index.
Scores = dict[int, float]
#: Fitted scores are rounded to this many places, so that rounding errors do not break ties.
_PLACES = 6
_FITTING_COST, _VOTES_READ_PER_ROW = 10, 10


def model_scores(campaign: Campaign) -> dict[str, dict[int, Scores]]:
    """Return the scores by the model's label, the topic's id and the item's index.

    A higher score is better, and each model has a scale of its own. An item of which a model has
    said nothing is left out, and so is a model that has no score at all.
    """
    rows = ModelScore.objects.filter(
        judge__campaign=campaign, item__index__isnull=False, item__topic__dropped=False
    ).order_by("judge", "item__topic", "item__index")
    scores: dict[str, dict[int, Scores]] = {}
    for label, topic_id, index, value in rows.values_list(
        "judge__label", "item__topic", "item__index", "value"
    ):
        scores.setdefault(label, {}).setdefault(topic_id, {})[index] = value
    return scores


def plan_scoring(
    backlog: Backlog, campaign: Campaign, label: str, new_rows: Mapping[int, int] | None = None
) -> None:
    """Add the work of deriving a model's scores again, a few topics at a time.

    `new_rows` says how many judgments each topic will have gained by then.
    """
    sizes = dict(Topic.all.filter(campaign=campaign).values_list("pk", "item_count"))
    own = ModelJudgment.objects.filter(batch__campaign=campaign, batch__model_judge__label=label)
    votes = Counter(dict(own.values_list("left__topic").annotate(Count("pk"))))
    votes.update(new_rows)

    def cost(topic_id: int) -> int:
        return _FITTING_COST + sizes[topic_id] + votes[topic_id] // _VOTES_READ_PER_ROW

    backlog.add_rows(_score_topics, sorted(sizes), cost, label=label)


def _changed_for_label(campaign: Campaign, rows: list[int], label: str) -> dict[int, Scores]:
    return _changed_scores(campaign.model_judges.get(label=label), rows)


@prepared_by(_changed_for_label)
@deferrable
def _score_topics(
    campaign: Campaign, rows: list[int], label: str, prepared: dict[int, Scores]
) -> None:
    _store_scores(campaign.model_judges.get(label=label), prepared)


def update_scores(judge: ModelJudge) -> None:
    """Derive the model's scores again, and tell the selector of the topics where they changed."""
    _store_scores(judge, _changed_scores(judge, None))


def _changed_scores(judge: ModelJudge, topic_ids: Collection[int] | None) -> dict[int, Scores]:
    """Derive the scores, and return those of the topics where they differ from the stored ones."""
    stored: defaultdict[int, Scores] = defaultdict(dict)
    scores = judge.scores.filter(in_topics("item", topic_ids))
    for topic_id, item_id, value in scores.values_list("item__topic", "item", "value"):
        stored[topic_id][item_id] = value
    derived = _derived_scores(judge, topic_ids)
    scored = sorted(stored.keys() | derived.keys())
    return {pk: derived[pk] for pk in scored if stored[pk] != derived[pk]}


def _store_scores(judge: ModelJudge, changed: dict[int, Scores]) -> None:
    campaign = judge.campaign
    require_lock(campaign)
    for some in turns.in_portions(changed):
        judge.scores.filter(item__topic__in=some).delete()
    ModelScore.objects.bulk_create(
        ModelScore(judge_id=judge.pk, item_id=item_id, value=value)
        for scores in changed.values()
        for item_id, value in scores.items()
    )
    if schedule_of(campaign).uses_models:
        mark_topics_changed(campaign, changed)
        if changed:
            schedule_of(campaign).take_new_scores()


def fitted_scores(shares: PairShares) -> Scores:
    """Return the Bradley-Terry scores of one topic's items. Each pair weighs as one judgment."""
    items = sorted({item for pair in shares for item in pair})
    place = {item: number for number, item in enumerate(items)}
    wins = {}
    for (first, second), share in sorted(shares.items()):
        wins[place[first], place[second]] = share
        wins[place[second], place[first]] = 1 - share
    strengths = log_strengths(len(items), wins)
    return {item: round(strengths[place[item]], _PLACES) for item in items}


def standardised(scores: Mapping[int, float]) -> Scores:
    """Return the scores with a mean of 0 and, unless all are equal, a standard deviation of 1."""
    if len(set(scores.values())) < 2:
        return dict.fromkeys(scores, 0.0)
    mean, spread = fmean(scores.values()), pstdev(scores.values())
    return {item: (score - mean) / spread for item, score in scores.items()}


def _derived_scores(
    judge: ModelJudge, topic_ids: Collection[int] | None
) -> defaultdict[int, Scores]:
    """Return the scores by topic id and item id."""
    votes = pooled_votes(judge, topic_ids)
    fitted = {pk: fitted_scores(pair_shares(own)) for pk, own in votes.items()}
    fitted = {topic_id: scores for topic_id, scores in fitted.items() if scores}
    graded: defaultdict[int, Scores] = defaultdict(dict)
    grades = ModelGrade.objects.filter(batch__model_judge=judge, item__index__isnull=False)
    # A later file's grade replaces an earlier file's.
    own = grades.filter(in_topics("item", topic_ids)).order_by("batch")
    for topic, item, value in own.values_list("item__topic", "item", "value"):
        graded[topic][item] = value
    if not _has_two_scales(judge):
        return defaultdict(dict, fitted or graded)
    scored = fitted.keys() | graded.keys()
    return defaultdict(dict, {pk: _averaged([fitted.get(pk, {}), graded[pk]]) for pk in scored})


def _has_two_scales(judge: ModelJudge) -> bool:
    """Return True if the model has both judgments and grades, in whichever topics."""
    tables = (ModelGrade.objects, ModelJudgment.objects)
    return all(rows.filter(batch__model_judge=judge).exists() for rows in tables)


def _averaged(scales: Iterable[Scores]) -> Scores:
    """Combine scores that are on different scales."""
    values: defaultdict[int, list[float]] = defaultdict(list)
    for scores in scales:
        for item, score in standardised(scores).items():
            values[item].append(score)
    return {item: round(fmean(own), _PLACES) for item, own in values.items()}
