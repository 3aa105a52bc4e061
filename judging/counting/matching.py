"""The rules for which judgment fills which request on one pair.

This module changes model objects in memory. `reconciling` reads and saves them.
"""

from collections import Counter
from dataclasses import dataclass

from judging.counting.panel import Panel
from judging.models import Assessor, Judgment, Request

#: A pair that this many assessors have reported as broken is held until the operator has looked.
REPORTS_TO_HOLD = 3


@dataclass
class Limits:
    """What the campaign allows. One instance serves all the pairs of a reconciliation."""

    max_per_pair: int
    #: If a pair can get no new judgment, the selector takes an earlier one again.
    repeats_at_cap: bool
    panel: Panel
    #: Each judgment that starts to count lowers this by one.
    budget_left: float


@dataclass
class PairMatcher:
    """All the requests and judgments of one pair, oldest first."""

    requests: list[Request]
    judgments: list[Judgment]
    #: How many open tasks have this pair.
    reserved: int
    limits: Limits

    def match(self) -> None:
        """Give each request its state, and its judgment if there is one.

        A closed request keeps both, because the selector has acted on it.
        """
        self._review_filled_requests()
        unfilled = [r for r in self.requests if not r.closed and r.judgment_id is None]
        for request in unfilled[: self.reserved]:
            request.state = Request.State.RESERVED
        free = unfilled[self.reserved :]
        while free and (judgment := self._take_stored_judgment()):
            _fill(free.pop(0), judgment)
        if not free:
            return
        if not self.reserved and self._is_at_limit():
            for request in free:
                self._repeat_or_skip(request)
            return
        may_yet_count = sum(not j.unasked and not _is_excluded(j) for j in self._unused())
        self._open_or_hold(free, may_yet_count)

    def _open_or_hold(self, free: list[Request], may_yet_count: int) -> None:
        for position, request in enumerate(free):
            reports = len(self.limits.panel.reporters.get(request.pair_id, ()))
            if position < self._places_left() and reports < REPORTS_TO_HOLD:
                request.provisional = position < may_yet_count
            else:
                request.state = Request.State.HELD

    def _review_filled_requests(self) -> None:
        """Review the requests that have a judgment.

        A closed request's judgment counts again if its assessor was reinstated. Any other request
        loses its judgment if that no longer counts, or is only a repeat.
        """
        by_id: dict[int | None, Judgment] = {j.pk: j for j in self.judgments}
        for request in self.requests:
            judgment = by_id.get(request.judgment_id)
            if request.closed:
                if judgment and not (judgment.counted or judgment.pending) and _may_count(judgment):
                    self._count(judgment)
            elif not judgment or not judgment.counted or request.repeat:
                # A repeated judgment is only a stand-in, which a new assessor can still replace.
                request.judgment_id = None
                request.state = Request.State.OPEN
                request.repeat = request.provisional = False

    def _latest_stage(self) -> list[Request]:
        """Return the latest stage's requests. Each stage may use every judgment once more."""
        return [request for request in self.requests if request.stage == self.requests[-1].stage]

    def _unused(self) -> list[Judgment]:
        used = {request.judgment_id for request in self._latest_stage() if not request.repeat}
        return [j for j in self.judgments if j.pk not in used and not j.pending]

    def _take_stored_judgment(self) -> Judgment | None:
        unused = self._unused()
        # When a round is reopened, the later rounds' judgments still count and cost nothing more.
        if paid_for := next((j for j in unused if j.counted), None):
            return paid_for
        spare = next((j for j in unused if _may_count(j) and not j.unasked), None)
        return spare if spare and self._count(spare) else None

    def _count(self, judgment: Judgment) -> bool:
        """Make the judgment count if the budget and the per-pair limit allow it."""
        if self.limits.budget_left > 0 and self._places_left() > 0:
            self.limits.budget_left -= 1
            judgment.counted = True
        return judgment.counted

    def _counted(self) -> list[Judgment]:
        return [judgment for judgment in self.judgments if judgment.counted]

    def _places_left(self) -> int:
        return self.limits.max_per_pair - len(self._counted()) - self.reserved

    def _is_at_limit(self) -> bool:
        """Return True if the pair has all the judgments that it may have, or that it can get."""
        count = len(self._counted())
        return count >= self.limits.max_per_pair or bool(count and self._has_heard_everyone())

    def _has_heard_everyone(self) -> bool:
        panel, request = self.limits.panel, self.requests[0]
        if not self.limits.repeats_at_cap and not panel.left_for(request.topic_id):
            # A skipped pair is never asked for again. If nobody is left for the whole topic,
            # skipping would not finish it, so its pairs wait for a new assessor or a higher quota.
            expected = panel.assigned_to(request.topic_id)
        else:
            expected = panel.left_for(request.topic_id)
        expected = expected - panel.reporters.get(request.pair_id, set())
        expected |= panel.members.intersection(j.assessor_id for j in self.judgments)
        # An assessor on probation has not been heard yet, since their answer may never count.
        heard = {j.assessor_id for j in self.judgments if j.counted or _may_count(j)}
        return bool(expected) and expected <= heard

    def _repeat_or_skip(self, request: Request) -> None:
        if not self.limits.repeats_at_cap:
            request.state = Request.State.SKIPPED
            return
        # The judgments take turns, so a final hears each person once before it hears anyone twice.
        uses = Counter(r.judgment_id for r in self._latest_stage() if r.round == request.round)
        _fill(request, min(self._counted(), key=lambda judgment: uses[judgment.pk]))
        request.repeat = True


class VoteMatcher(PairMatcher):
    """The rules for a comparison of systems, in which a judgment counts without a request too."""

    def match(self) -> None:
        """Count each judgment that may count, and let it fill a request for its systems."""
        counted = {judgment.pk for judgment in self._counted()}
        unfilled = [request for request in self.requests if request.judgment_id not in counted]
        # An answer in the browser belongs to the request that its task had reserved.
        unfilled.sort(key=lambda request: request.state != Request.State.RESERVED)
        for position, request in enumerate(unfilled):
            request.judgment_id, request.provisional = None, False
            reserved = position < self.reserved
            request.state = Request.State.RESERVED if reserved else Request.State.OPEN
        free, may_yet_count = unfilled[self.reserved :], 0
        for judgment in self.judgments:
            if judgment.counted or judgment.pending or _is_excluded(judgment):
                continue
            if not (_may_count(judgment) and self._count(judgment)):
                may_yet_count += 1
            elif own := next((r for r in free if judgment.systems in ("", r.systems)), None):
                free.remove(own)
                _fill(own, judgment)
        self._open_or_hold(free, may_yet_count)


def _fill(request: Request, judgment: Judgment) -> None:
    request.judgment_id = judgment.pk
    request.state = Request.State.FILLED


def _is_excluded(judgment: Judgment) -> bool:
    return judgment.assessor is not None and judgment.assessor.status == Assessor.Status.EXCLUDED


def _may_count(judgment: Judgment) -> bool:
    if judgment.assessor is None or judgment.batch_id is not None:
        return not _is_excluded(judgment)  # an added file has no test pairs to pass
    return judgment.assessor.status == Assessor.Status.GOOD
