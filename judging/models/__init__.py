from judging.models.campaigns import Campaign, Item, TestPair, Topic
from judging.models.judgments import Batch, Judgment, Pair, Request
from judging.models.people import Assessor, Slot, Task
from judging.models.runs import Grade, Ranking, Run

__all__ = [
    "Assessor",
    "Batch",
    "Campaign",
    "Grade",
    "Item",
    "Judgment",
    "Pair",
    "Ranking",
    "Request",
    "Run",
    "Slot",
    "Task",
    "TestPair",
    "Topic",
]
