"""Dropping a topic from its campaign, and restoring it to where it was.

The caller holds the campaign's lock, and reconciles the campaign afterwards. A large edit first
moves the topic's pairs a few at a time, which leaves `drop_topic` and `restore_topic` little to do.
"""

from django.db.models import Q, QuerySet
from django.utils import timezone

from judging.counting import totals
from judging.models import Assessor, Campaign, Judgment, Pair, Request, ShelvedRequest, Topic
from judging.selection.reopening import reopen_requests

#: Pairs, or their ids.
Pairs = QuerySet[Pair] | list[int]
_FIELDS = (
    *("topic_id", "pair_id", "stage", "duel", "round", "priority"),
    *("state", "judgment_id", "repeat", "closed"),
)


def shelve_pairs(campaign: Campaign, pairs: Pairs) -> None:
    """Put the pairs' requests aside, and stop their judgments from counting."""
    requests = Request.objects.filter(pair__in=pairs).order_by("pk")
    ShelvedRequest.objects.bulk_create(
        ShelvedRequest(counted=bool(row.pop("judgment__counted")), **row)
        for row in requests.values("judgment__counted", *_FIELDS)
    )
    forget_pairs(campaign, pairs)


def forget_pairs(campaign: Campaign, pairs: Pairs) -> None:
    """Delete the pairs' requests, and stop their judgments from counting."""
    Request.objects.filter(pair__in=pairs).delete()
    totals.set_counted(campaign, Judgment.objects.filter(pair__in=pairs), counted=False)


def drop_topic(topic: Topic) -> None:
    """Hide the topic, stop its judgments from counting, and put its requests aside."""
    shelve_pairs(topic.campaign, topic.pairs.all())
    topic.dropped, topic.due_at = True, None
    topic.revision += 1
    topic.save()


def judgments_to_restore(campaign: Campaign, pairs: Pairs) -> QuerySet[Judgment]:
    """Return the judgments of dropped topics' pairs that count again when those are restored."""
    shelved = ShelvedRequest.objects.filter(pair__in=pairs, counted=True)
    counting = Q(pk__in=shelved.values("judgment"))
    if campaign.imported:
        counting |= Q(batch=campaign.batches.defer("lines").earliest("pk"))
    pooled = Q(pair__first__index__isnull=False, pair__second__index__isnull=False)
    judgments = Judgment.objects.filter(counting, pooled, pair__in=pairs)
    return judgments.exclude(assessor__status=Assessor.Status.EXCLUDED)


def unshelve_pairs(campaign: Campaign, pairs: Pairs) -> None:
    """Put the pairs' requests back, and count the judgments that filled them again."""
    shelved = ShelvedRequest.objects.filter(pair__in=pairs).order_by("pk")
    Request.objects.bulk_create(
        Request(campaign_id=campaign.pk, **row) for row in shelved.values(*_FIELDS)
    )
    totals.set_counted(campaign, judgments_to_restore(campaign, pairs), counted=True)
    shelved.delete()


def restore_topic(topic: Topic) -> None:
    """Put a dropped topic back, with its requests and the judgments that filled them.

    The caller checks that the budget has room for those judgments.
    """
    unshelve_pairs(topic.campaign, topic.pairs.all())
    topic.dropped = False
    topic.due_at = timezone.now() if topic.state == Topic.State.RUNNING else None
    topic.revision += 1
    topic.save()
    # A file of judgments may have been withdrawn since the topic was dropped.
    emptied = topic.requests.filter(closed=True, state=Request.State.FILLED, judgment=None)
    reopen_requests(topic, emptied)
