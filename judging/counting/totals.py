"""A campaign's numbers of counted judgments and of unfilled requests.

Every task needs both. The first grows with the campaign, so it is kept in a `Tally` row instead of
being counted each time.
"""

from django.db.models import F, QuerySet

from judging.models import Campaign, Judgment, Tally

_KEPT = Tally.objects.values_list("counted", flat=True)
_COUNTED = Judgment.objects.filter(counted=True)


def counted(campaign: Campaign) -> int:
    """Return how many of the campaign's judgments count."""
    kept = list(_KEPT.filter(campaign=campaign.pk))
    return kept[0] if kept else _COUNTED.filter(campaign=campaign.pk).count()


def unfilled(campaign: Campaign) -> int:
    """Return how many of the campaign's requests are still waiting for a judgment."""
    return campaign.requests.unfilled().count()


def set_counted(campaign: Campaign, judgments: QuerySet[Judgment], *, counted: bool) -> None:
    """Make these judgments count or stop counting, and update the tally, under the lock."""
    changed = judgments.exclude(counted=counted).update(counted=counted)
    tally = Tally.objects.filter(campaign=campaign)
    if changed and not tally.update(counted=F("counted") + (changed if counted else -changed)):
        total = campaign.judgments.filter(counted=True).count()
        Tally.objects.create(campaign=campaign, counted=total)
