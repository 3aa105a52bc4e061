"""What the selectors ask for, and the judgments that answer them."""

from django.db import models
from django.db.models import Exists, F, OuterRef, Q

from evaluation.wins import WinOrTie
from judging.models.campaigns import Campaign, Item, Topic
from judging.models.model_judges import ModelJudge
from judging.models.outcomes import OutcomeField
from judging.models.people import Assessor, Slot


class Pair(models.Model):
    """Two items of a topic. The item with the lower id is the first."""

    topic = models.ForeignKey(Topic, models.PROTECT, related_name="pairs")
    first = models.ForeignKey(Item, models.PROTECT, related_name="+")
    second = models.ForeignKey(Item, models.PROTECT, related_name="+")

    class Meta:
        # One row serves both orders. The constraint `nobody_judges_twice` relies on that.
        constraints = [
            models.UniqueConstraint(fields=["first", "second"], name="one_row_per_pair"),
            models.CheckConstraint(condition=Q(first__lt=F("second")), name="pair_in_order"),
        ]


class Batch(models.Model):
    """An added or imported file of judgments that were made outside the browser."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="batches")
    name = models.TextField()
    lines = models.TextField()
    added_at = models.DateTimeField(auto_now_add=True)
    # A withdrawn file keeps its lines, but has no judgments.
    withdrawn_at = models.DateTimeField(null=True)
    # The label of the campaign's only judge, if withdrawing this file ended the wait for them.
    awaited_judge = models.TextField(default="")
    # The pair ids of its judgments that counted, less those that later files have replaced.
    pairs_to_replace = models.JSONField(default=list)
    # If this is set, the batch holds that model's judgments or grades, and no `Judgment`.
    model_judge = models.ForeignKey(ModelJudge, models.PROTECT, null=True, related_name="batches")
    # The batch is no file, but the answers that the model's endpoint gave.
    from_endpoint = models.BooleanField(default=False)


class EqualAnswer(models.Model):
    """A named assessor's tie in a file, in a campaign that allows no ties.

    It is no judgment, but the assessor is not asked about the pair again.
    """

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="equal_answers")
    assessor = models.ForeignKey(Assessor, models.PROTECT, related_name="equal_answers")
    pair = models.ForeignKey(Pair, models.PROTECT, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assessor", "pair"], name="one_equal_answer_each")
        ]


class JudgmentQuerySet(models.QuerySet["Judgment"]):
    def waiting(self) -> "JudgmentQuerySet":
        """Return the judgments that would fill a request if their assessor's status were good."""
        wanted = Request.objects.filter(pair=OuterRef("pair")).unfilled()
        return self.filter(
            Exists(wanted),
            counted__in=[False],  # unlike `counted=False`, this lets SQLite use an index
            pending=False,
            batch=None,
            assessor__token__isnull=False,
            assessor__status__in=[Assessor.Status.ON_PROBATION, Assessor.Status.UNTESTED],
        )

    def wins_and_ties(self) -> list[WinOrTie]:
        """Return each judgment's (winner, loser) or `Tie`, with items given by their index."""
        rows = self.values_list("outcome", "pair__first__index", "pair__second__index")
        return [outcome.win_or_tie(first, second) for outcome, first, second in rows]


class Judgment(models.Model):
    """One answer to a pair. It is kept whether it counts or not, unless its file is withdrawn."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="judgments")
    pair = models.ForeignKey(Pair, models.PROTECT, related_name="judgments")
    assessor = models.ForeignKey(Assessor, models.PROTECT, null=True, related_name="judgments")
    # A judgment comes from a slot of a task, or from a file.
    slot = models.OneToOneField(Slot, models.PROTECT, null=True, related_name="judgment")
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="judgments")
    outcome = OutcomeField(db_column="first_won")
    # This is NULL if the judgment's file does not say on which sides the items were shown.
    first_on_left = models.BooleanField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    # The judgment's task is still open, so the assessor may change it.
    pending = models.BooleanField(default=False)
    # It came from a file, without an assessor's name, when no request wanted it. Such a line may
    # be a mere copy of another, so it never counts.
    unasked = models.BooleanField(default=False)
    # The selectors, the exports and the report use only the judgments that count.
    counted = models.BooleanField(default=False)
    # In a comparison, the systems that the judgment's line in a file named. See `Request.systems`.
    systems = models.TextField(default="")

    objects = JudgmentQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assessor", "pair"], name="nobody_judges_twice"),
            models.CheckConstraint(
                condition=Q(pending=False) | Q(counted=False), name="pending_is_not_counted"
            ),
        ]
        indexes = [models.Index(fields=["campaign", "counted"])]


class Tally(models.Model):
    """How many of a campaign's judgments count. `judging.counting.totals` keeps it up to date."""

    campaign = models.OneToOneField(Campaign, models.CASCADE, related_name="+")
    counted = models.PositiveIntegerField()


class RequestQuerySet(models.QuerySet["Request"]):
    def unfilled(self) -> "RequestQuerySet":
        """Return the requests that are still waiting for a judgment."""
        return self.filter(state__in=Request.UNFILLED)

    def untaken(self) -> "RequestQuerySet":
        """Return the open requests that no task holds, and that no waiting answer may fill."""
        return self.filter(state=Request.State.OPEN, provisional=False, closed=False)

    def deciding_repeats(self) -> "RequestQuerySet":
        """Return the requests in finished topics' last rounds that used a judgment once more."""
        last = Q(stage=F("topic__stage"), round=F("topic__round"))
        return self.filter(last, repeat=True, topic__state=Topic.State.DONE)

    def using_excluded_answers(self) -> "RequestQuerySet":
        """Return the requests in closed rounds whose judgment no longer counts."""
        return self.filter(closed=True, judgment__counted=False)


class Request(models.Model):
    """One duel that a topic's selector has asked for. One judgment fills it."""

    class State(models.TextChoices):
        OPEN = "open"
        RESERVED = "leased"  # its pair is in an open task
        # One more answer would take its pair past the per-pair limit, or several assessors have
        # reported the pair as broken.
        HELD = "held"
        FILLED = "filled"
        SKIPPED = "skipped"  # its pair can get no new judgment, so the selector goes without

    UNFILLED = (State.OPEN, State.RESERVED, State.HELD)

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="requests")
    topic = models.ForeignKey(Topic, models.PROTECT, related_name="requests")
    pair = models.ForeignKey(Pair, models.PROTECT, related_name="requests")
    # The numbers of duels and rounds start again in each stage.
    stage = models.PositiveIntegerField(default=1)
    duel = models.PositiveIntegerField()
    round = models.PositiveIntegerField()
    # The lowest is offered first. It is the round plus a random fraction, which mixes the topics
    # within a task.
    priority = models.FloatField()
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    judgment = models.ForeignKey(Judgment, models.PROTECT, null=True, related_name="requests")
    # The pair could get no new judgment, so this request uses another request's judgment again.
    repeat = models.BooleanField(default=False)
    # A waiting answer may still fill this request, so it is offered last.
    provisional = models.BooleanField(default=False)
    # The selector has acted on this request. Only the operator can undo that, by reopening.
    closed = models.BooleanField(default=False)
    # In a comparison, the two systems for which the question was drawn, with a space between them:
    # a system of the pair's first item, then one of its second. Several systems can share an item.
    systems = models.TextField(default="")
    # In a comparison, the request has been listed for someone who judges by file, so it stays open.
    handed_out = models.BooleanField(default=False)

    objects = RequestQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["topic", "stage", "duel"], name="one_request_per_duel")
        ]
        indexes = [
            models.Index(fields=["campaign", "state", "provisional", "priority"]),
            models.Index(fields=["topic", "state"]),
            models.Index(fields=["campaign", "round", "state"]),
        ]
