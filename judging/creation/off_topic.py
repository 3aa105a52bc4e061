"""Test pairs from qrels: a top-graded passage against one from an unrelated topic."""

import random
from collections.abc import Mapping, Set

from evaluation.formats.known_pairs import KnownPair
from evaluation.formats.qrels import Qrels
from judging.terms import terms

_PAIRS_PER_TOPIC = 10
_CANDIDATES = 40


def top_graded(qrels: Qrels) -> dict[str, list[str]]:
    """Per topic, the passages that have its highest grade, if that is above 0."""
    tops = {query_id: max(grades.values()) for query_id, grades in qrels.items()}
    return {
        query_id: sorted(doc_id for doc_id, grade in qrels[query_id].items() if grade == top)
        for query_id, top in tops.items()
        if top > 0
    }


def pairs_from_qrels(
    qrels: Qrels,
    questions: Mapping[str, str],
    texts: Mapping[str, str],
    pooled_topics: Set[str],
    rng: random.Random,
) -> list[KnownPair]:
    answers = {
        query_id: distinct
        for query_id, doc_ids in top_graded(qrels).items()
        if query_id in questions
        and (distinct := list(dict.fromkeys(texts[d] for d in doc_ids if d in texts)))
    }
    query_ids = list(answers)
    pairs = []
    # A question that is never asked otherwise would give the test away.
    for query_id in [each for each in query_ids if each in pooled_topics] or query_ids:
        question, own = questions[query_id], answers[query_id]
        relevant = {texts.get(doc_id) for doc_id, grade in qrels[query_id].items() if grade > 0}
        others = [
            (questions[other], text)
            for other in rng.sample(query_ids, min(_CANDIDATES, len(query_ids)))
            if questions[other] != question and (text := rng.choice(answers[other])) not in relevant
        ]
        unrelated = _least_related(question, others)
        betters = rng.sample(own, min(_PAIRS_PER_TOPIC, len(own)))
        pairs += [
            KnownPair(question, betters[index % len(betters)], worse)
            for index, worse in enumerate(unrelated[:_PAIRS_PER_TOPIC])
        ]
    return list(dict.fromkeys(pairs))


def _least_related(question: str, others: list[tuple[str, str]]) -> list[str]:
    """Of other topics' (question, passage), the passages with fewest of this question's terms."""
    wanted = terms(question)
    shared = {text: len(wanted & (terms(other) | terms(text))) for other, text in others}
    fewest = min(shared.values(), default=0)
    return [text for text, count in shared.items() if count == fewest]
