"""The worst case: what Prolific can charge beyond the pay for work that prefbest has agreed to.

Prolific may refuse a rejection, and then pays the submission in full. Every submission that can
still arrive may therefore cost a whole task, on top of a bonus for its answers. It may also take
all the time allowed, and so lead to back pay.
"""

from decimal import Decimal

from judging.crowd.models import Assignment, Publication
from judging.crowd.money import ZERO
from judging.crowd.payments.back_pay import back_pay_per_task, submission_times
from judging.crowd.platforms import PLATFORMS

_IN_REVIEW = (
    Assignment.objects.filter(status=Assignment.Status.SUBMITTED)
    .order_by()
    .values_list("owed", flat=True)
)


class WorstCase:
    """One publication's worst case, from its assignments as they are when this object is made."""

    def __init__(self, publication: Publication) -> None:
        self._publication = publication
        platform = PLATFORMS[publication.platform]
        self._applies = platform.limits_rejections or platform.enforces_floor
        if self._applies:
            self._owed_in_review = list(_IN_REVIEW.filter(publication=publication.pk))
            self._approved_times = submission_times(publication, Assignment.Status.APPROVED)

    def cost(self, places: int) -> Decimal:
        """Return the most that submissions and back pay can cost while `places` are free or taken.

        What the assignments have reserved for themselves is not included.
        """
        if not self._applies:
            return ZERO
        publication = self._publication
        to_come: int = places + publication.remote.get("timed_out", 0)
        # If one of these is returned, its answers are still owed, and its place is on offer again.
        with_answers = sum(owed > 0 for owed in self._owed_in_review)
        longest = publication.time_allowed.total_seconds()
        times = self._approved_times + [longest] * (to_come + len(self._owed_in_review))
        back_pay = len(times) * back_pay_per_task(publication, times)
        return (to_come + with_answers) * publication.task_cost + back_pay
