"""Storing an extension, after which the campaign asks for judgments again."""

from judging.campaigns.changing_settings import require_workable_budget
from judging.campaigns.extending.preview import ExtensionPreview, preview_extension
from judging.campaigns.extending.reading import Challenge, require_extendable
from judging.campaigns.storing import store_test_pairs
from judging.campaigns.test_pairs.for_imports import lacks_test_pairs
from judging.counting.reconciling import reconcile_campaign
from judging.db import turns
from judging.db.backlog import Backlog, deferrable, large_change
from judging.db.snapshots import snapshot
from judging.models import Campaign, Item
from judging.selection.resizing import resize_pool

_TOPIC_COST = 50


@large_change
def extend_campaign(*, campaign: Campaign, challenge: Challenge) -> ExtensionPreview:
    """Store the new passages, and have each topic's challengers judged."""
    backlog = Backlog(campaign)
    with snapshot():
        preview = preview_extension(campaign, challenge)
    for change in preview.topics:
        backlog.add(
            _extend_topic,
            _TOPIC_COST + len(change.items) + len(change.challengers),
            topic_id=change.topic.pk,
            question=change.question,
            items=[(item.pk, item.text, item.doc_ids) for item in change.items],
            challengers=change.challengers,
            runs=challenge.runs,
        )
    backlog.add(reconcile_campaign, 0)
    budget_before = campaign.budget
    with backlog.deciding():
        require_extendable(campaign)
        if challenge.budget is not None or preview.budget != budget_before:
            require_workable_budget(campaign, preview.budget)
            campaign.budget = preview.budget
            campaign.has_default_budget &= challenge.budget is None
            campaign.save(update_fields=["budget", "has_default_budget"])
        if lacks_test_pairs(campaign):
            store_test_pairs(campaign, challenge.test_pairs)
    return preview


@deferrable
def _extend_topic(
    campaign: Campaign,
    topic_id: int,
    question: str,
    items: list[tuple[int, str, list[str]]],
    challengers: dict[str, list[str]],
    runs: list[str],
) -> None:
    """Store a `TopicChange`, whose items are given by their id, text and passages."""
    topic = campaign.topics.get(pk=topic_id)
    # This updates the existing rows, and is many times faster than bulk_update.
    turns.update(
        [Item(pk=pk, topic=topic, text=text, doc_ids=doc_ids) for pk, text, doc_ids in items],
        ["text", "doc_ids"],
    )
    topic.text = question
    resize_pool(topic, removed={}, added=challengers, runs=runs)
