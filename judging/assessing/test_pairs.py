"""Which test pairs go into an assessor's next task, and on which side the better passage is."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import count

from judging.assessing.broken_tests import left_out_for
from judging.models import Assessor, Slot, TestPair

_ASSIGNED = (
    Slot.objects.order_by().filter(test_pair__isnull=False).values_list("test_pair", "outcome")
)
_USABLE = TestPair.objects.order_by("pk").values_list("pk", flat=True)


def least_seen_test_pairs(assessor: Assessor, rng: random.Random) -> list[int]:
    """Return the ids of a task's worth of test pairs, preferring unseen ones."""
    exposure: Counter[int] = Counter()
    for test_pair_id, outcome in _ASSIGNED.filter(task__assessor=assessor.pk):
        # A test pair that was assigned but not answered may have been seen, so it ranks between.
        exposure[test_pair_id] += 1 if outcome is None else 1000
    wanted, left_out = assessor.campaign.tests_per_task, left_out_for(assessor)
    usable = [pk for pk in _USABLE.filter(campaign=assessor.campaign_id) if pk not in left_out]
    # A sample of this size has enough unseen test pairs, or else it has all the usable ones.
    candidates = rng.sample(usable, min(len(usable), wanted + len(exposure)))
    return sorted(candidates, key=exposure.__getitem__)[:wanted]


def better_sides(assessor: Assessor, earlier_tasks: int) -> Iterator[bool]:
    """Yield whether the better passage goes on the left, for each test pair of the next task.

    The sides take turns, so that someone who always picks one side cannot pass by luck. The task is
    shuffled afterwards, so the turns do not show.
    """
    start = random.Random(f"{assessor.campaign.seed} {assessor.label}").randrange(2)
    return (turn % 2 == 0 for turn in count(start + earlier_tasks))
