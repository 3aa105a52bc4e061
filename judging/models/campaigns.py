"""The tables for a campaign, its settings, and the topics and passages that it judges."""

from collections.abc import Iterable
from typing import Any, ClassVar

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import BaseValidator, MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from bandits import Selector
from bandits.registry import DEFAULT_SELECTOR, selector_class
from bandits.systems.goals import DEFAULT_MARGIN
from judging.refusals import BadValueError, WrongStateError
from judging.text.languages import language_choices
from judging.text.wording import count_of, setting

DEFAULT_INSTRUCTIONS = """\
You will see a question and two passages. Choose the passage that answers the question better.

Prefer a passage that is correct, complete and to the point. If both are good, or both are poor, \
choose the one that you would rather be given, however small the difference."""


def _between(low: int, high: int) -> list[BaseValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class _NotHidden(models.Manager["Campaign"]):
    def get_queryset(self) -> "models.QuerySet[Campaign]":
        return super().get_queryset().filter(discard_at=None)


class Campaign(models.Model):
    """One study, in which people compare pairs to find the best passages, or the best system."""

    class Kind(models.TextChoices):
        """What a campaign finds out. One of the second kind is called a comparison."""

        PASSAGES = "passages", "Find the best passages"
        SYSTEMS = "systems", "Compare systems"

    class Goal(models.TextChoices):
        """When a comparison has its verdict."""

        BEST = "best", "Find the best system"
        RANKING = "ranking", "Rank all the systems"
        BASELINE = "baseline", "Test each system against a baseline"

    class ExclusionRule(models.TextChoices):
        """How test pairs decide whose answers count. `judging.assessing.rating` has both rules."""

        STANDARD = "standard", "standard"
        YAN = "yan", "yan"

    class PoolSource(models.TextChoices):
        """Which of the operator's files chose the passages that are judged."""

        POOL = "pool", "a pool file"
        QRELS = "qrels", "the highest grades in the qrels"
        RUNS = "runs", "the top of each run"
        PASSAGES = "passages", "the topics named in the passages file"

    name = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.PASSAGES)
    # A campaign that is made before any account exists has no owner. The first account gets it.
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="owned_campaigns"
    )
    # The other accounts that may see and run the campaign. The owner is not among them.
    operators = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="shared_campaigns")
    created_at = models.DateTimeField(auto_now_add=True)
    # Rises with each change, so that a stored report knows when it is out of date.
    revision = models.PositiveBigIntegerField(default=0)
    # Rises only when topics, texts, runs or files change, which can outdate a large change.
    material_revision = models.PositiveBigIntegerField(default=0)
    # The key of the pieces that are left of a large change. See `judging.db.backlog`.
    backlog = models.CharField(max_length=32, default="")
    # How often in a row a background worker has failed at the backlog or at a selector's step.
    failed_jobs = models.PositiveIntegerField(default=0)
    # This is set while the campaign is being stored or deleted. See `judging.db.hidden`.
    discard_at = models.DateTimeField(null=True)
    # Crowd work is published and has not been stopped, so new assessors may arrive at any time.
    has_crowd = models.BooleanField(default=False)
    # A larger budget or an edit restarted a finished campaign, so its report could be tested twice.
    resumed_after_finishing = models.BooleanField(default=False)
    paused = models.BooleanField(default=False)
    # An archived campaign stays paused, and is left out of the list of campaigns.
    archived = models.BooleanField(default=False)
    # The demo's simulated assessors gave the campaign's judgments.
    simulated = models.BooleanField(default=False)
    # The campaign's judgments were collected elsewhere, and no selector chose them.
    imported = models.BooleanField(default=False)
    instructions = models.TextField(
        default=DEFAULT_INSTRUCTIONS, help_text="Assessors read this plain text before they start."
    )
    consent = models.TextField(
        blank=True, help_text="If you give a text, assessors must agree to it before they start."
    )
    ties = models.BooleanField(
        default=False,
        help_text="Assessors may also answer that two passages are equally good, or that both are "
        "bad. Otherwise they must choose one.",
    )
    markdown = models.BooleanField(
        default=False,
        help_text="Questions and passages are shown as formatted Markdown. Otherwise they are "
        "shown exactly as they are written.",
    )
    language = models.CharField(
        max_length=20,
        choices=language_choices,
        default="en",
        help_text="The language of the questions and passages. It decides which words are "
        "highlighted.",
    )

    selector = models.CharField(
        max_length=40,
        default=DEFAULT_SELECTOR,
        help_text="The algorithm that chooses which pairs of passages are judged.",
    )
    # The values of the selector's own parameters, by name.
    params = models.JSONField(default=dict)
    seed = models.PositiveIntegerField(
        blank=True,
        validators=_between(0, 2**31 - 1),
        help_text="The number from which all random choices are made. The same seed and the same "
        "answers give the same pairs. If you give none, a random seed is used.",
    )
    top = models.PositiveIntegerField(
        default=1,
        validators=_between(1, 1000),
        help_text="How many best passages to find for each topic.",
    )
    budget = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=_between(1, 10**9),
        help_text="The most judgments to collect in the whole campaign, not counting test pairs. "
        "Without a budget, the selectors clarke, select and top run to their end, and adaptive "
        "takes half of what clarke would need. The other selectors need a budget.",
    )
    # The operator set no budget, so `budget` is a default. See `judging.campaigns.default_budget`.
    has_default_budget = models.BooleanField(default=False)
    # `prefbest requests` has printed pairs, so people may be at work on any open pair.
    has_handed_out_pairs = models.BooleanField(default=False)
    max_per_pair = models.PositiveIntegerField(
        default=10,
        validators=_between(1, 10**6),
        help_text="The most judgments that can count for any one pair of passages.",
    )
    # This is empty if the campaign was imported, or if its source was not recorded.
    pool_source = models.CharField(max_length=10, choices=PoolSource, default="")
    min_pool = models.PositiveIntegerField(
        default=5,
        validators=_between(1, 10**6),
        help_text="When pools are made from qrels, each topic takes its passages grade by grade, "
        "from the highest, until it has at least this many.",
    )
    depth = models.PositiveIntegerField(
        default=10,
        validators=_between(1, 10**6),
        help_text="When pools are made from runs, each topic takes this many passages from the top "
        "of every run.",
    )
    task_size = models.PositiveIntegerField(
        default=10,
        validators=_between(1, 200),
        help_text="How many pairs an assessor judges in one task, not counting test pairs.",
    )
    tests_per_task = models.PositiveIntegerField(
        default=3,
        validators=_between(0, 50),
        help_text="How many test pairs are mixed into each task. Their right answers are known, so "
        "they show whether the assessor reads the passages.",
    )
    pass_percent = models.PositiveIntegerField(
        default=75,
        validators=_between(0, 100),
        help_text="The pass mark: the percentage of test pairs that an assessor must get right for "
        "their answers to count.",
    )
    tests_to_exclude = models.PositiveIntegerField(
        default=9,
        validators=_between(1, 1000),
        help_text="How many test pairs an assessor must have answered before they can be excluded "
        "for staying below the pass mark.",
    )
    exclusion_rule = models.CharField(
        max_length=10,
        choices=ExclusionRule,
        default=ExclusionRule.STANDARD,
        help_text="How test pairs decide whose answers count. The standard rule waits for clear "
        "evidence before it trusts or excludes anyone. The rule yan, from Yan et al. (2022), "
        "excludes a crowd worker as soon as they are below the pass mark.",
    )
    lease_minutes = models.PositiveIntegerField(
        default=30,
        validators=_between(1, 60 * 24 * 30),
        help_text="A task ends after this many minutes without an answer, and its unanswered pairs "
        "go to other assessors.",
    )
    judgment_price = models.DecimalField(
        max_digits=10,
        decimal_places=4,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text="What one judgment costs you, in any currency. Plans and reports use it to show "
        "costs. It does not set what anyone is paid.",
    )

    # Only a comparison of systems uses the fields below. It has no selector.
    goal = models.CharField(
        max_length=10,
        choices=Goal,
        default=Goal.BEST,
        help_text="What to find out: which system is best, the ranking of all systems, or how each "
        "does against a baseline. Judging stops when that is settled.",
    )
    baseline = models.TextField(
        blank=True,
        default="",
        help_text="The system that each of the others is tested against, such as the version that "
        "is in use now.",
    )
    margin = models.FloatField(
        default=DEFAULT_MARGIN,
        help_text="Two systems count as equal if each one’s share of their votes is shown to be "
        "within this much of a half. For example, 0.05 means from 45 to 55 percent. A smaller "
        "margin needs many more questions.",
    )
    criterion = models.CharField(
        max_length=300,
        default="Which answer is better?",
        help_text="The question that assessors answer about each pair.",
    )
    # The roles that the operator has given to columns of sheets. Later sheets are read alike.
    column_roles = models.JSONField(default=dict)
    # About how many more judgments the verdict needs, as of the latest step.
    judgments_needed = models.PositiveIntegerField(default=0)

    objects: ClassVar["models.Manager[Campaign]"] = _NotHidden()
    all: ClassVar["models.Manager[Campaign]"] = models.Manager()

    def get_absolute_url(self) -> str:
        return reverse("campaign", args=[self.pk])

    def latest_file_id(self) -> int:
        """Return the id of the `Batch` of the file that was added last."""
        return self.batches.filter(from_endpoint=False).values_list("pk", flat=True).latest("pk")

    @property
    def compares_systems(self) -> bool:
        """Whether the campaign is a comparison of systems' answers."""
        return self.kind == Campaign.Kind.SYSTEMS

    @property
    def text_noun(self) -> str:
        """What pages call one of the texts that are compared."""
        return "answer" if self.compares_systems else "passage"

    @property
    def question_for_assessors(self) -> str:
        """What assessors are asked about each pair."""
        return self.criterion if self.compares_systems else "Which passage is better?"

    @property
    def chosen_budget(self) -> int | None:
        """The budget that the operator has set, if they have set one."""
        return None if self.has_default_budget else self.budget

    def cost_of(self, judgments: float) -> float | None:
        return None if self.judgment_price is None else judgments * float(self.judgment_price)

    def priced(self, judgments: int) -> str:
        """Return "1,200 judgments, costing 432.00", or only the count if there is no price."""
        cost = self.cost_of(judgments)
        return count_of(judgments, "judgment") + ("" if cost is None else f", costing {cost:,.2f}")

    def topics_to_advance(self) -> "models.QuerySet[Topic]":
        """Return the topics with judgments that their selector has not processed."""
        return self.topics.filter(due_at__isnull=False)

    @property
    def is_only_imported(self) -> bool:
        """Whether the campaign was imported, and no extension or edit has given it work since."""
        return self.imported and not self.topics.filter(selector_state__isnull=False).exists()

    @property
    def selector_class(self) -> type[Selector]:
        self.refuse_if_comparison("has no selector")
        return selector_class(self.selector)

    def check_settings(self, only: Iterable[str]) -> None:
        """Refuse the value of any of these fields if it is outside the field's limits."""
        others = {field.name for field in self._meta.fields}.difference(only)
        try:
            self.clean_fields(exclude=others)
        except ValidationError as error:
            name, problems = next(iter(error.message_dict.items()))
            raise BadValueError(f"{setting(name)}: {problems[0]}") from error

    def refuse_if_simulated(self) -> None:
        if self.simulated:
            raise WrongStateError(f"{self.name} is simulated, so it takes no further judgments.")

    def refuse_if_comparison(self, consequence: str) -> None:
        """Refuse what a comparison cannot do, in a sentence that ends "so it <consequence>."."""
        if self.compares_systems:
            raise WrongStateError(f"{self.name} compares systems, so it {consequence}.")

    def require_comparison(self, consequence: str) -> None:
        """Refuse what only a comparison can do, in a sentence that ends "so it <consequence>."."""
        if not self.compares_systems:
            raise WrongStateError(f"{self.name} does not compare systems, so it {consequence}.")


class System(models.Model):
    """A system of a comparison. Its name stands in `Item.doc_ids` where a passage's id would."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="systems")
    name = models.TextField()
    added_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["campaign", "name"], name="one_system_per_name")
        ]


class _NotDropped(models.Manager[Any]):
    """The default manager of a table in which an edit marks rows as dropped, and deletes none."""

    def get_queryset(self) -> models.QuerySet[Any]:
        return super().get_queryset().filter(dropped=False)


class _PooledItems(models.Manager["Item"]):
    def get_queryset(self) -> "models.QuerySet[Item]":
        return super().get_queryset().filter(index__isnull=False, topic__dropped=False)


class Topic(models.Model):
    """One question of a campaign, with the state of the search for its best passages."""

    class State(models.TextChoices):
        WAITING = "waiting"  # until the budget can cover the topic
        RUNNING = "running"
        DONE = "done"

    class Stop(models.TextChoices):
        """Why a selector with no fixed schedule stopped."""

        BUDGET = "budget", "The topic has spent its share of the budget"
        CAP = "cap", "Every useful pair has as many judgments as it can get"
        CONFIDENT = "confident", "The selector’s estimate reached the chosen confidence"
        CLOSE = "close", "The leading passages are too close for the choice to matter"

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="topics")
    query_id = models.TextField()
    text = models.TextField()
    # In a comparison, the question's other columns in the operator's sheet, such as a category.
    columns = models.JSONField(default=dict)
    # An edit has taken the topic out of the campaign. Its judgments are kept, but do not count.
    dropped = models.BooleanField(default=False)
    # The size of the pool, before and after passages with the same text are merged into items.
    passage_count = models.PositiveIntegerField()
    item_count = models.PositiveIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    stopped = models.CharField(max_length=10, choices=Stop, default="")
    # Each extension adds a stage, with a selector of its own.
    stage = models.PositiveIntegerField(default=1)
    # An imported topic has no selector in its first stage.
    selector_state = models.JSONField(null=True)
    # A later stage's selector sees only some items, and numbers them from 0. For each of its
    # numbers, this lists the indices of the topic's items that have that text. The list is empty
    # for an item that an edit dropped during a tournament, which can happen in the first stage too.
    entrants = models.JSONField(null=True)
    # Set while the topic has new results that its selector has not processed.
    due_at = models.DateTimeField(null=True, db_index=True)
    # Rises with each change, so that a selector step can tell when it is out of date.
    revision = models.PositiveIntegerField(default=1)

    # The fields below are copied from the selector, so that pages need not restore it. They name
    # items by index. `finalists` and `standings` are groups of tied items, best first.
    round = models.PositiveIntegerField(default=1)
    best = models.JSONField(default=list)
    finalists = models.JSONField(default=list)
    standings = models.JSONField(default=list)
    # How many more judgments the selector will request, on average and in the worst case.
    unasked_expected = models.FloatField(default=0)
    unasked_high = models.FloatField(default=0)

    objects: ClassVar["models.Manager[Topic]"] = _NotDropped()
    all: ClassVar["models.Manager[Topic]"] = models.Manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["campaign", "query_id"], name="one_topic_per_id")
        ]
        indexes = [
            models.Index(fields=["campaign", "state"]),
            models.Index(fields=["campaign", "due_at"]),
        ]

    def get_absolute_url(self) -> str:
        return reverse("topic", args=[self.campaign_id, self.pk])

    def saved_selector(self) -> dict[str, Any]:
        """Return the state from which this topic's selector can be restored."""
        state: dict[str, Any] | None = self.selector_state
        if state is None:
            raise ValueError(f"Topic {self.query_id} was imported, so it has no selector.")
        return state


class Extension(models.Model):
    """A later stage of a topic, in which new items challenge the best of the stage before."""

    topic = models.ForeignKey(Topic, models.PROTECT, related_name="extensions")
    stage = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    # The names of the runs that found the new items, which are none if an edit added the items,
    # and the indices of those items.
    runs = models.JSONField()
    challengers = models.JSONField()
    # The topic's fields at the end of the stage before. Reopening that stage restores them.
    before = models.JSONField(default=dict)
    judgments_before = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["topic_id", "stage"]
        constraints = [
            models.UniqueConstraint(fields=["topic", "stage"], name="one_extension_per_stage")
        ]


class Item(models.Model):
    """One text in a topic's pool, with the id of every passage that has that text."""

    class Removal(models.TextChoices):
        """Why an edit took an item out of its pool."""

        DROPPED = "dropped", "passage dropped"
        CORRECTED = "corrected", "text corrected"  # and the earlier answers were discarded
        MERGED = "merged", "passage merged"  # a correction gave it the text of another item

    topic = models.ForeignKey(Topic, models.PROTECT, related_name="items")
    # A pool's items are numbered from 0, in the order of their ids. An item that has left its pool
    # has no index. It is kept with the text that was judged, and its judgments do not count.
    # The default manager gives only items that have an index, so it is typed as an int.
    index: "models.Field[int | None, int]" = models.PositiveIntegerField(null=True)  # type: ignore[assignment]
    removal = models.CharField(max_length=10, choices=Removal, default="")
    doc_ids = models.JSONField()
    text = models.TextField()

    objects = _PooledItems()
    all: ClassVar["models.Manager[Item]"] = models.Manager()

    class Meta:
        ordering = ["topic_id", "index"]
        constraints = [
            models.UniqueConstraint(fields=["topic", "index"], name="one_item_per_index")
        ]


class Plan(models.Model):
    """The simulated cost and accuracy of judging some pools, which may have no campaign yet.

    A plan is only a cache, and can be computed again.
    """

    key = models.CharField(max_length=64, unique=True)
    question = models.JSONField()
    # Only these operators may see the plan, because it reveals a campaign's pools and prices.
    askers = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="plans")
    asked_at = models.DateTimeField()
    # See `judging.jobs.claims`.
    claimed_until = models.DateTimeField(null=True)
    # Empty until a background worker has run the simulations.
    options = models.JSONField(default=list)
    plot = models.BinaryField(default=b"")
    failed = models.BooleanField(default=False)

    def get_absolute_url(self) -> str:
        return reverse("plan", args=[self.key])


class Preview(models.Model):
    """What an operator has uploaded and previewed, kept until they confirm it."""

    key = models.CharField(max_length=32, unique=True)
    # Says what kind of preview this is, and for which operator or campaign.
    purpose = models.CharField(max_length=100)
    content = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)


class TestPair(models.Model):
    """A question with two texts, of which one is known to be better. It tests the assessors."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="test_pairs")
    question = models.TextField()
    better = models.TextField()
    worse = models.TextField()
    # It is given in no further task. The answers that it has had still rate their assessors.
    dropped = models.BooleanField(default=False)
    # It was dropped only because its question's topic was, and comes back with that topic.
    shelved = models.BooleanField(default=False)

    objects: ClassVar["models.Manager[TestPair]"] = _NotDropped()
    all: ClassVar["models.Manager[TestPair]"] = models.Manager()

    class Meta:
        indexes = [models.Index(fields=["campaign", "id"])]
