"""Celery tasks. Each takes ids and is safe to run twice; the sweep makes up for lost messages."""

from celery import shared_task
from django.db import transaction

from judging.creation import staging
from judging.models import Campaign, Topic
from judging.results import scores
from judging.rules import leases, rounds


@shared_task
def advance_campaign(campaign_id: int) -> None:
    campaign = Campaign.objects.get(pk=campaign_id)
    rounds.advance_campaign(campaign=campaign)
    _queue_scoring(campaign)


@shared_task
def expire_leases(campaign_id: int) -> None:
    campaign = Campaign.objects.get(pk=campaign_id)
    leases.expire_leases(campaign=campaign)
    queue_advance(campaign)


@shared_task
def score_topic(topic_id: int) -> None:
    scores.score_topic(topic_id=topic_id)


@shared_task
def sweep() -> None:
    """Queue whatever the database says is due."""
    for campaign_id in set(leases.overdue_tasks().values_list("assessor__campaign", flat=True)):
        expire_leases.delay(campaign_id)
    due = Topic.objects.filter(due_at__isnull=False)
    for campaign_id in set(due.values_list("campaign", flat=True)):
        advance_campaign.delay(campaign_id)
    for campaign in Campaign.objects.all():
        _queue_scoring(campaign)
    staging.discard_expired()


def queue_advance(campaign: Campaign) -> None:
    """Call after a change. If the broker is down, the change stands and the sweep catches up."""
    if campaign.due_topics().exists():
        transaction.on_commit(lambda: advance_campaign.delay(campaign.pk), robust=True)


def _queue_scoring(campaign: Campaign) -> None:
    for topic_id in list(scores.unscored_topics(campaign).values_list("pk", flat=True)):
        score_topic.delay(topic_id)
