"""Whose answers count."""

from django.db.models import Count, Q

from judging.models import Assessor, Slot
from judging.rules.counting import note_news

Standing = Assessor.Standing


def update_standing(assessor: Assessor) -> None:
    """Rate an assessor on their ended tasks' test pairs. The caller locks, and then settles."""
    tests = Slot.objects.filter(
        task__assessor=assessor, task__ended_at__isnull=False, test_pair__isnull=False
    ).aggregate(answered=Count("first_won"), right=Count("pk", filter=Q(first_won=True)))
    assessor.tests_answered, assessor.tests_right = tests["answered"], tests["right"]
    assessor.standing = _standing(assessor)
    assessor.save(update_fields=["tests_answered", "tests_right", "standing"])
    if assessor.standing == Standing.EXCLUDED:
        withdrawn = assessor.judgments.filter(counted=True)
        topic_ids = set(withdrawn.values_list("pair__topic_id", flat=True))
        withdrawn.update(counted=False)
        note_news(assessor.campaign, topic_ids)


def _standing(assessor: Assessor) -> Standing:
    campaign = assessor.campaign
    if assessor.decision:
        excluded = assessor.decision == Assessor.Decision.EXCLUDE
        return Standing.EXCLUDED if excluded else Standing.GOOD
    if not assessor.tests_answered:
        tested = campaign.tests_per_task and assessor.kind != Assessor.Kind.OUTSIDE
        return Standing.UNTESTED if tested and campaign.test_pairs.exists() else Standing.GOOD
    if 100 * assessor.tests_right >= campaign.pass_percent * assessor.tests_answered:
        return Standing.GOOD
    too_early = assessor.tests_answered < campaign.tests_to_exclude
    invited = assessor.kind == Assessor.Kind.INVITED
    return Standing.FLAGGED if invited and too_early else Standing.EXCLUDED
