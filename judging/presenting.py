"""A task's pairs as the judging page gets them. Test and target pairs have the same shape."""

from typing import TypedDict

from judging.models import Slot, Task
from judging.terms import split_at_terms, terms


class ShownPair(TypedDict):
    token: str
    position: int
    query: str
    #: Pieces of text, of which every second one is a query term.
    left: list[str]
    right: list[str]
    choice: str | None
    edition: int


def shown_pairs(task: Task) -> list[ShownPair]:
    slots = task.slots.select_related("pair__topic", "pair__first", "pair__second", "test_pair")
    return [_shown(slot) for slot in slots.defer("pair__topic__selector_state")]


def _shown(slot: Slot) -> ShownPair:
    if slot.pair:
        query, first, second = slot.pair.topic.text, slot.pair.first.text, slot.pair.second.text
    else:
        assert slot.test_pair, "a constraint gives every slot one kind of pair"
        query, first, second = slot.test_pair.question, slot.test_pair.better, slot.test_pair.worse
    left, right = (first, second) if slot.first_on_left else (second, first)
    wanted = terms(query)
    return ShownPair(
        token=slot.token,
        position=slot.position,
        query=query,
        left=split_at_terms(left, wanted),
        right=split_at_terms(right, wanted),
        choice=slot.choice,
        edition=slot.edition,
    )
