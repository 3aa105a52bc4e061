"""The tables of crowd work: what was published, who came, and what they are owed."""

import secrets
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from django.core.validators import (
    MaxValueValidator,
    MinValueValidator,
    RegexValidator,
    URLValidator,
)
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from judging.access.links import public_url
from judging.crowd.money import CENT, ZERO, MoneyField, rounded_up, shown
from judging.models import Assessor, Campaign, Task

#: Prolific and Mechanical Turk pay for any submission that nobody has reviewed in this time.
AUTO_APPROVAL = timedelta(days=21)

_PARAMETER = RegexValidator(r"^[A-Za-z][\w.-]*\Z", "Use letters, digits, _, . and - only.")


def new_key() -> str:
    return secrets.token_hex(16)


class Publication(models.Model):
    """One campaign on offer on one platform, with its pay and other terms."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="publications")
    # The secret in the crowd workers' link. It also names the publication on the platform.
    key = models.CharField(max_length=32, unique=True, default=new_key)
    platform = models.CharField(max_length=10)
    endpoint = models.CharField(max_length=200, blank=True)
    # This site's address at the time of publishing.
    site_url = models.CharField(max_length=200)

    reward = MoneyField("pay per task", help_text="What a crowd worker is paid for one task.")
    fee = MoneyField(default=ZERO)
    max_spend = MoneyField(
        "spending limit",
        help_text="The most that this campaign may cost in all, including the platform's fees.",
    )
    currency = models.CharField(
        max_length=3,
        blank=True,
        validators=[RegexValidator(r"^[A-Z]{3}\Z", "Use a code such as USD or GBP.")],
        help_text="Such as USD or GBP. Publishing is refused if your account uses another.",
    )
    minutes = models.PositiveIntegerField(
        "minutes per task",
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(200)],
        help_text="How long you expect a task to take. The default allows 30 seconds a pair.",
    )
    at_once = models.PositiveIntegerField(
        "tasks on offer at once",
        default=50,
        validators=[MinValueValidator(1), MaxValueValidator(500)],
        help_text="The most tasks that may wait on the platform for a crowd worker to take them.",
    )
    title = models.CharField(
        max_length=128,
        default="Which passage answers the question better?",
        help_text="The name that crowd workers see in the platform's list of work.",
    )
    description = models.CharField(
        max_length=2000,
        default="Read a question and two short passages, and choose the one that answers it "
        "better. Some pairs have a known answer.",
        help_text="What crowd workers read before they accept a task, as plain text.",
    )

    countries = models.CharField(
        max_length=100,
        default="US",
        validators=[
            RegexValidator(r"^(any|[A-Z]{2}(,[A-Z]{2}){0,29})\Z", "Write it like US,CA or any.")
        ],
        help_text="Where crowd workers must live: country codes such as US,CA, or the word any.",
    )
    approval_above = models.PositiveIntegerField(
        default=95,
        validators=[MaxValueValidator(99)],
        help_text="More than this percentage of a crowd worker's past work must be approved.",
    )
    tasks_above = models.PositiveIntegerField(
        default=1000,
        validators=[MaxValueValidator(10**6)],
        help_text="Crowd workers must have more approved tasks than this.",
    )

    workspace = models.SlugField(
        db_index=False, blank=True, help_text="Your Prolific workspace's id, if you have several."
    )
    project = models.SlugField(
        db_index=False, blank=True, help_text="The Prolific project's id. The default is the first."
    )
    filters = models.JSONField(
        default=list,
        blank=True,
        help_text="Who may take part, as a JSON list of Prolific's filters.",
    )

    fee_percent = models.DecimalField(
        "fee in percent",
        max_digits=5,
        decimal_places=2,
        default=Decimal(40),
        validators=[MinValueValidator(0)],
        help_text="The platform's fee, as a percentage of the pay.",
    )
    participant_parameter = models.CharField(
        max_length=40,
        default="participantId",
        validators=[_PARAMETER],
        help_text="The URL parameter in which the platform passes the crowd worker's id.",
    )
    submission_parameter = models.CharField(
        max_length=40,
        default="assignmentId",
        validators=[_PARAMETER],
        help_text="The URL parameter with the submission's id. Without it, each person gets "
        "one task.",
    )
    code = models.CharField(
        "completion code",
        max_length=100,
        blank=True,
        help_text="The code that crowd workers enter on the platform when done. The default is "
        "random.",
    )
    finish_url = models.CharField(
        "completion address",
        max_length=500,
        blank=True,
        validators=[URLValidator(["https", "http"])],
        help_text="Where to send crowd workers who finish, if the platform gives an address.",
    )

    created_at = models.DateTimeField(auto_now_add=True)
    stopped_at = models.DateTimeField(null=True)
    stop_reason = models.TextField(default="")
    # Set while the publication is stopped, nothing is on offer, and everyone is fully paid.
    settled_at = models.DateTimeField(null=True)
    erased_at = models.DateTimeField(null=True)
    # The number of places that are free or taken, and so could still be submitted.
    places = models.PositiveIntegerField(default=0)
    # The platform's own ids and states. Each platform chooses its keys, except that shared code
    # uses adjusted, copies_of_ids_left, fewest_places, lists, quoted_fee and timed_out.
    remote = models.JSONField(default=dict)
    due_at = models.DateTimeField(null=True)
    claimed_until = models.DateTimeField(null=True)
    synced_at = models.DateTimeField(null=True)
    problem = models.TextField(default="")

    # After a restore, the time of the backup. While this is set, nothing is bought or paid.
    held_since = models.DateTimeField(null=True)
    # True if the original site went on working after that backup. `unrecorded` is what it spent
    # that no payment in this database shows.
    incomplete = models.BooleanField(default=False)
    unrecorded = MoneyField(default=ZERO)

    # The extra pay, with its fee, that each task needs to reach the platform's minimum hourly pay.
    back_pay_per_task = MoneyField(default=ZERO)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["campaign"], condition=Q(stopped_at=None), name="one_live_publication"
            )
        ]

    @property
    def has_api(self) -> bool:
        """True if prefbest hires and pays by itself, and False if the operator pays from lists."""
        return bool(self.endpoint)

    @property
    def task_cost(self) -> Decimal:
        return self.reward + self.fee

    @property
    def time_allowed(self) -> timedelta:
        return timedelta(minutes=max(60, 6 * self.minutes))

    @property
    def path(self) -> str:
        return reverse("crowd-arrival", args=[self.key])

    @property
    def link(self) -> str:
        """The crowd workers' link. A platform with an API keeps the one that it was first given."""
        return self.site_url + self.path if self.has_api else public_url(self.path)

    def most_fee_on(self, amount: Decimal) -> Decimal:
        """Return the highest possible fee on part of a reward. A platform may round it upwards."""
        return min(self.fee, rounded_up(amount * self.fee / self.reward) + 2 * CENT)

    def money(self, amount: Decimal) -> str:
        return shown(amount, self.currency)

    def remember(self, **facts: Any) -> None:
        """Store facts in `remote`. With an API, only the process that is syncing may do so."""
        if (remote := self.remote | facts) != self.remote:
            self.remote = remote
            self.save(update_fields=["remote"])


class Worker(models.Model):
    """A crowd worker in one campaign. Only this row links a platform id to a pseudonym."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="workers")
    assessor = models.OneToOneField(Assessor, models.PROTECT, related_name="worker")
    platform = models.CharField(max_length=10)
    platform_id = models.CharField(max_length=100, null=True)
    blocked_in = models.ForeignKey(Publication, models.PROTECT, null=True, related_name="blocked")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["campaign", "platform", "platform_id"], name="one_pseudonym_each"
            )
        ]


class Offer(models.Model):
    """One purchase of places, which is stored before it is sent to the platform.

    On Prolific it adds places to a study. On Mechanical Turk it is one HIT, as tasks are called
    there.
    """

    class State(models.TextChoices):
        SENT = "sent"  # it may or may not have arrived
        FAILED = "failed"
        OPEN = "open"
        WITHDRAWN = "withdrawn"  # someone may still be working on it
        CLOSED = "closed"
        DELETED = "deleted"

    publication = models.ForeignKey(Publication, models.PROTECT, related_name="offers")
    key = models.CharField(max_length=32, unique=True, default=new_key)
    places = models.PositiveIntegerField(default=1)
    state = models.CharField(max_length=10, choices=State, default=State.SENT)
    # The HIT's id, or the total number of places that the study should have after the purchase.
    reference = models.CharField(max_length=64, default="")
    # Set on a HIT with no work in it, which one crowd worker submits to collect this payment.
    pays = models.ForeignKey("Payment", models.SET_NULL, null=True, related_name="offers")
    sent_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def mark(self, state: str, reference: str = "") -> None:
        if (state, reference or self.reference) != (self.state, self.reference):
            self.state, self.reference = state, reference or self.reference
            self.save(update_fields=["state", "reference"])


class Assignment(models.Model):
    """One crowd worker in one place, with at most one task. The pages call it a ledger entry."""

    class Status(models.TextChoices):
        """The state of the place, as the platform last reported it."""

        ACTIVE = "active"
        SUBMITTED = "submitted"
        APPROVED = "approved"
        REJECTED = "rejected"
        RETURNED = "returned"
        TIMED_OUT = "timed out"
        UNKNOWN = "unknown"

    class Question(models.TextChoices):
        """Why the assignment waits for the operator's decision."""

        NONE = ""
        UNFINISHED = "unfinished", "The crowd worker asked for pay without a finished task."
        PAID_ALREADY = "paid already", "It was submitted late, after a bonus had paid for it."
        REJECTED = "rejected", "It was rejected on the platform, though work was done."
        UNKNOWN = "unknown", "The platform has lost the submission, or reports an unknown status."
        DOUBTFUL = "doubtful", "A payment was sent, but the platform does not show it."
        MAYBE_PAID = "maybe paid", "It may have been paid after the backup. Look on the platform."

    class Decision(models.TextChoices):
        NONE = ""
        APPROVE = "approve"
        REJECT = "reject"
        PAY = "pay"
        WAIVE = "waive"

    publication = models.ForeignKey(Publication, models.PROTECT, related_name="assignments")
    worker = models.ForeignKey(Worker, models.PROTECT, related_name="assignments")
    platform_id = models.CharField(max_length=100, null=True)
    offer = models.ForeignKey(Offer, models.PROTECT, null=True, related_name="assignments")
    submit_to = models.CharField(max_length=200, default="")
    token = models.CharField(max_length=32, null=True, unique=True, default=new_key)
    task = models.OneToOneField(Task, models.PROTECT, null=True, related_name="assignment")

    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    changed_at = models.DateTimeField(default=timezone.now)
    arrived_at = models.DateTimeField(default=timezone.now)
    # Set while the crowd worker may answer. The price of a whole task is reserved until then.
    working_until = models.DateTimeField(null=True)
    handed_in_at = models.DateTimeField(null=True)
    submitted_at = models.DateTimeField(null=True)
    return_requested_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)
    decision = models.CharField(max_length=10, choices=Decision, default=Decision.NONE)
    # When a call to the platform about this row last failed. Other rows are then tried first.
    failed_at = models.DateTimeField(null=True)
    problem = models.TextField(default="")

    # `payments.amounts.revalue` derives the remaining fields from the task, status and payments.
    answered = models.PositiveIntegerField(default=0)
    pairs = models.PositiveIntegerField(default=0)
    accepted = MoneyField(default=ZERO)
    paid = MoneyField(default=ZERO)
    fees = MoneyField(default=ZERO)
    owed = MoneyField(default=ZERO)
    # The most that this assignment can still cost, including fees.
    reserved = MoneyField(default=ZERO)
    question = models.CharField(max_length=20, choices=Question, default=Question.NONE)
    # True once the assignment has ended and can cost nothing more.
    settled = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        constraints = [
            # Mechanical Turk gives a returned assignment's id to the next crowd worker.
            models.UniqueConstraint(
                fields=["publication", "platform_id", "worker"], name="one_row_per_assignment"
            )
        ]
        indexes = [models.Index(fields=["publication", "settled"])]

    def get_absolute_url(self) -> str:
        return reverse("crowd-work", args=[self.token])

    @property
    def complete(self) -> bool:
        return 0 < self.pairs == self.answered

    @property
    def unpaid(self) -> Decimal:
        """The pay earned but not received. Unlike `owed`, it includes a debt that was closed."""
        return max(ZERO, self.accepted - self.paid)

    @property
    def approves_itself_at(self) -> datetime | None:
        if self.status != Assignment.Status.SUBMITTED or not self.publication.has_api:
            return None
        return self.submitted_at and self.submitted_at + AUTO_APPROVAL


class Payment(models.Model):
    """Money for a crowd worker. It is stored before it is sent, and done once it has arrived.

    An approval pays the whole reward for a submission. A bonus pays any other amount.
    """

    class Kind(models.TextChoices):
        APPROVAL = "approval"
        BONUS = "bonus"

    class State(models.TextChoices):
        UNSENT = "unsent"  # certainly not made, so it may be sent
        SENT = "sent"
        DOUBTFUL = "doubtful"
        DONE = "done"

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="payments")
    key = models.CharField(max_length=32, unique=True, default=new_key)
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.UNSENT)
    amount = MoneyField()
    fee = MoneyField()
    # The id that the platform needs to make the payment or to find it again.
    reference = models.CharField(max_length=100, default="")
    pay_list = models.PositiveIntegerField(null=True)
    sent_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["assignment", "kind"], name="one_payment_of_a_kind")
        ]


class LedgerEvent(models.Model):
    """One action of an operator on the ledger. Undoing an action adds another event."""

    class Action(models.TextChoices):
        APPROVE = "approve", "Approved the submission"
        REJECT = "reject", "Rejected the submission"
        PAY = "pay", "Decided to pay"
        WAIVE = "waive", "Closed the debt without paying"
        REOPEN = "reopen", "Reopened the debt"
        ARRIVED = "arrived", "Said that the payment had arrived"
        RESEND = "resend", "Had the payment sent again"
        PAID = "paid", "Marked the list as paid"
        UNPAID = "unpaid", "Marked the list as not paid"

    publication = models.ForeignKey(Publication, models.PROTECT, related_name="events")
    assignment = models.ForeignKey(Assignment, models.PROTECT, null=True, related_name="events")
    pay_list = models.PositiveIntegerField(null=True)
    action = models.CharField(max_length=10, choices=Action)
    amount = MoneyField()
    # This is a user name and not a foreign key, so that the record outlasts the account.
    operator = models.CharField(max_length=150)
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    @property
    def subject(self) -> str:
        if self.assignment:
            return f"{self.assignment.worker.assessor.label}, entry {self.assignment_id}"
        return f"pay list {self.pay_list}"
