from django.db import IntegrityError, transaction

from evaluation import InputError
from evaluation.formats.runs import Run as RunScores
from evaluation.ordering import ranked
from judging.creation.drafts import Draft, TopicDraft
from judging.creation.preview import new_selector
from judging.models import Campaign, Grade, Item, Ranking, Run, TestPair, Topic
from judging.rules.budget import admit_topics


def require_free_name(name: str) -> None:
    if Campaign.objects.filter(name=name).exists():
        raise _name_taken(name)


def _name_taken(name: str) -> InputError:
    return InputError(f"There is already a campaign called {name}. Choose another name.")


@transaction.atomic
def create_campaign(*, campaign: Campaign, draft: Draft) -> None:
    """Store an unsaved campaign with its draft. Its first rounds open when it is advanced."""
    try:
        campaign.save()
    except IntegrityError as error:
        raise _name_taken(campaign.name) from error
    for topic in draft.topics:
        _store_topic(campaign, topic)
    for name, scores in draft.runs.items():
        _store_run(campaign, name, scores)
    TestPair.objects.bulk_create(
        TestPair(campaign=campaign, question=question, better=better, worse=worse)
        for question, better, worse in draft.test_pairs
    )
    Grade.objects.bulk_create(
        Grade(campaign=campaign, query_id=query_id, doc_id=doc_id, value=grade)
        for query_id, grades in draft.qrels.items()
        for doc_id, grade in grades.items()
    )
    admit_topics(campaign)


def _store_topic(campaign: Campaign, draft: TopicDraft) -> None:
    topic = Topic(
        campaign=campaign,
        query_id=draft.query_id,
        text=draft.text,
        passage_count=draft.passage_count,
        item_count=len(draft.items),
    )
    topic.copy_from(new_selector(campaign, draft))
    topic.save()
    Item.objects.bulk_create(
        Item(topic=topic, index=index, text=text, doc_ids=doc_ids)
        for index, (text, doc_ids) in enumerate(draft.items.items())
    )


def _store_run(campaign: Campaign, name: str, scores: RunScores) -> None:
    run = Run.objects.create(campaign=campaign, name=name)
    orders = {query_id: ranked(topic_scores) for query_id, topic_scores in scores.items()}
    Ranking.objects.bulk_create(
        Ranking(
            run=run,
            query_id=query_id,
            doc_ids=" ".join(order),
            scores=" ".join(repr(scores[query_id][doc_id]) for doc_id in order),
        )
        for query_id, order in orders.items()
    )
