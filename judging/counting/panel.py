"""The panel of a campaign: who can judge in it, and what that means for a pair's limit."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from judging.models import Assessor, Campaign, Judgment, Problem, Request
from judging.models.people import AssignedTopic

_JUDGES = Q(kind=Assessor.Kind.INVITED, token__isnull=False) | Q(judges_by_file=True)
_JUDGING = Assessor.objects.order_by().filter(_JUDGES)
_HAS_LIMITS = Q(quota__isnull=False) | Q(quota_met=True) | Q(has_topics=True)
_WITH_LIMITS = (
    Assessor.objects.order_by()
    .filter((_JUDGES & _HAS_LIMITS) | Q(has_reported=True))
    .values_list("pk", "quota", "quota_met", "has_topics", "has_reported", named=True)
)


@dataclass
class Panel:
    """The assessors whose opinions a campaign's pairs wait for, by id.

    Once all who could judge a pair have judged it, the pair can get no further opinion. There are
    no members if a crowd is hired, because a new crowd worker may arrive at any time.
    """

    campaign: Campaign
    #: For each member who judges only some topics, the ids of those topics.
    topics: dict[int, set[int]] = field(default_factory=dict)
    has_quotas: bool = False
    quota_met: set[int] = field(default_factory=set)
    #: By pair id, the assessors who have an open report that the pair is broken.
    reporters: dict[int, set[int]] = field(default_factory=dict)

    @cached_property
    def members(self) -> set[int]:
        """Everyone who judges in the browser or by file, and is neither revoked nor excluded.

        They are read when first needed, because there can be thousands and most tasks need none.
        """
        if self.campaign.has_crowd:
            return set()
        present = _JUDGING.filter(campaign=self.campaign).exclude(status=Assessor.Status.EXCLUDED)
        return set(present.values_list("pk", flat=True))

    def assigned_to(self, topic_id: int) -> set[int]:
        """Return the members who judge this topic, whatever their quotas."""
        return self.members - {pk for pk, own in self.topics.items() if topic_id not in own}

    def left_for(self, topic_id: int) -> set[int]:
        """Return the members who judge this topic, and have not met their quota."""
        return self.assigned_to(topic_id) - self.quota_met


def read_panel(campaign: Campaign) -> Panel:
    """Return the campaign's panel. That is one query, unless topics or reports must be read."""
    rows = list(_WITH_LIMITS.filter(campaign=campaign))
    panel = Panel(campaign, has_quotas=any(row.quota is not None or row.quota_met for row in rows))
    panel.topics = {row.pk: set() for row in rows if row.has_topics and row.pk in panel.members}
    panel.quota_met = {row.pk for row in rows if row.quota_met and row.pk in panel.members}
    if panel.topics:
        assigned = AssignedTopic.objects.filter(assessor__in=panel.topics)
        for assessor_id, topic_id in assigned.values_list("assessor", "topic"):
            panel.topics[assessor_id].add(topic_id)
    if any(row.has_reported for row in rows):
        reports = Problem.objects.about_pairs().filter(assessor__campaign=campaign)
        panel.reporters = defaultdict(set)
        for pair_id, assessor_id in reports.values_list("pair", "assessor"):
            panel.reporters[pair_id].add(assessor_id)
    return panel


def update_quotas_met(campaign: Campaign) -> bool:
    """Record who has met their quota, under the lock. Return True if that changed for anyone."""
    limited = campaign.assessors.filter(Q(quota__isnull=False) | Q(quota_met=True))
    given = Count("judgments", filter=Q(judgments__pending=False))
    rows = limited.annotate(given=given).values_list("pk", "quota", "given", "quota_met")
    changed = {
        pk: not met
        for pk, quota, count, met in rows
        if met != (quota is not None and count >= quota)
    }
    for pk, met in changed.items():
        Assessor.objects.filter(pk=pk).update(quota_met=met)
    return bool(changed)


def invited_ids(campaign: Campaign) -> set[int]:
    """Return the ids of the invited assessors who can judge in the browser."""
    invited = campaign.assessors.with_working_link().filter(quota_met=False)
    return set(invited.values_list("pk", flat=True))


def expected_for_request(campaign: Campaign) -> QuerySet[Assessor]:
    """Return the assessors who may judge a request's pair, as a subquery of a query of requests."""
    own = {"assessor": OuterRef("pk")}
    assigned = AssignedTopic.objects.filter(**own, topic=OuterRef(OuterRef("topic")))
    reported = Problem.objects.open().filter(**own, pair=OuterRef(OuterRef("pair")))
    has_topic = Q(has_topics=False) | Q(Exists(assigned))
    return campaign.assessors.expected().filter(has_topic, ~Exists(reported))


def most_answers_per_pair(campaign: Campaign) -> int:
    """Return the per-pair limit, or the number of people if lower: nobody judges a pair twice."""
    panel = read_panel(campaign)
    counted = campaign.judgments.filter(counted=True)
    if not panel.members or counted.filter(assessor=None).exists():
        return campaign.max_per_pair
    if not panel.topics:
        people = panel.members.union(counted.values_list("assessor", flat=True).distinct())
        return min(campaign.max_per_pair, len(people))
    by_topic = {pk: panel.assigned_to(pk) for pk in campaign.topics.values_list("pk", flat=True)}
    for topic_id, assessor_id in counted.values_list("pair__topic", "assessor").distinct():
        by_topic.setdefault(topic_id, set()).add(assessor_id)
    most = max(map(len, by_topic.values()), default=0)
    return min(campaign.max_per_pair, max(1, most))


def fewest_new_pairs(requests: QuerySet[Request], people: set[int]) -> int:
    """Return how many of these requests' pairs are new to the person who has judged the most."""
    pairs = requests.values("pair").distinct()
    judged = Judgment.objects.filter(pair__in=pairs, assessor__in=people, pending=False)
    seen = judged.values_list("assessor").annotate(Count("pk"))
    return pairs.count() - max((count for _, count in seen), default=0)
