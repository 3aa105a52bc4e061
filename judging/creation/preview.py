"""What a draft will cost."""

import zlib
from dataclasses import dataclass

from bandits import Selector
from judging.creation.drafts import Draft, TopicDraft
from judging.models import Campaign
from judging.wording import NO_TEST_PAIRS


@dataclass
class TopicPreview:
    query_id: str
    text: str
    passages: int
    items: int
    judgments: float

    @property
    def merged(self) -> int:
        return self.passages - self.items


@dataclass
class Preview:
    topics: list[TopicPreview]
    passages: int
    items: int
    judgments: int
    runs: int
    test_pairs: int
    warnings: list[str]

    @property
    def merged(self) -> int:
        return self.passages - self.items


def new_selector(campaign: Campaign, topic: TopicDraft) -> Selector:
    # The seed comes from the id, so that a topic's pairs do not depend on the other topics.
    seed = zlib.crc32(f"{campaign.seed} {topic.query_id}".encode())
    return campaign.selector_class(
        len(topic.items), seed=seed, top=campaign.top, params=campaign.params
    )


def preview(campaign: Campaign, draft: Draft) -> Preview:
    topics = [
        TopicPreview(
            topic.query_id,
            topic.text,
            topic.passage_count,
            len(topic.items),
            new_selector(campaign, topic).forecast().expected,
        )
        for topic in draft.topics
    ]
    judgments = round(sum(topic.judgments for topic in topics))
    warnings = list(draft.warnings)
    if campaign.budget is not None and campaign.budget < judgments:
        warnings.append(
            f"The budget of {campaign.budget:,} is too low for the schedule, which needs about "
            f"{judgments:,} judgments. Started topics are finished first; others may not start."
        )
    if not draft.test_pairs and campaign.tests_per_task:
        warnings.append(NO_TEST_PAIRS)
    return Preview(
        topics=topics,
        passages=sum(topic.passages for topic in topics),
        items=sum(topic.items for topic in topics),
        judgments=judgments,
        runs=len(draft.runs),
        test_pairs=len(draft.test_pairs),
        warnings=warnings,
    )
