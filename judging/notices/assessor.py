"""The reason for which an invited assessor has no task, in the words that their page shows."""

from dataclasses import dataclass
from functools import partial

from judging.assessing.offers import has_finished_their_topics, quota_left
from judging.counting import budget
from judging.models import Assessor, Request, Topic
from judging.notices.background import work_under_way
from judging.results.progress import Phase, phase_without_waiting
from judging.text.wording import count_of


@dataclass(frozen=True)
class Reason:
    """One reason for having no task, with the heading and the text of the page that gives it."""

    code: str
    title: str
    text: str
    #: The reason may pass by itself, so the page keeps checking for a task.
    temporary: bool = True
    #: The organiser may add work later, so an open page notices that, but invites nobody to wait.
    may_reopen: bool = False


def reason_for_waiting(assessor: Assessor) -> Reason:
    """Return the reason for which this assessor is offered no task."""
    current = phase_without_waiting(assessor.campaign)
    return _lasting_reason(assessor, current) or _temporary_reason(assessor, current)


def _lasting_reason(assessor: Assessor, current: Phase) -> Reason | None:
    campaign = assessor.campaign
    if assessor.status == Assessor.Status.EXCLUDED:
        cause = (
            "The organiser has ended your part in this study."
            if assessor.decision == Assessor.Decision.EXCLUDE
            else "Some pairs had a known right answer, and you missed too many of those."
        )
        text = f"{cause} If that seems wrong, please tell the organiser."
        return Reason("excluded", "No more tasks for you", text, temporary=False)
    if campaign.archived:
        text = "The organiser has closed this study, so there is nothing more to judge. Thank you!"
        return Reason("closed", "This study is closed", text, temporary=False)
    for_now = partial(Reason, temporary=False, may_reopen=True)
    if current == Phase.FINISHED and not campaign.topics.filter(stopped=Topic.Stop.BUDGET).exists():
        text = "This study has nothing left to judge. Thank you! You can close this page."
        return for_now("finished", "All done", text)
    if assessor.quota is not None and quota_left(assessor) == 0:
        text = (
            f"You have judged the {count_of(assessor.quota, 'pair')} that the organiser asked of "
            "you. Thank you! If the organiser asks for more, they will be at this link."
        )
        return for_now("quota", "You have done your share", text)
    if current.is_over:
        text = (
            "This study has used its budget of answers. Thank you! If the organiser raises the "
            "budget, there will be more pairs at this link."
        )
        return for_now("budget", "No more pairs for now", text)
    if has_finished_their_topics(assessor):
        text = (
            "The topics that the organiser gave you need no more answers. Thank you! If you are "
            "given more topics, they will be at this link."
        )
        return for_now("topics", "Your topics are finished", text)
    return None


def _temporary_reason(assessor: Assessor, current: Phase) -> Reason:
    campaign = assessor.campaign
    if current == Phase.PAUSED:
        text = "The organiser has paused judging. Come back to this link later."
        return Reason("paused", "Judging is paused", text)
    work = work_under_way(campaign)
    if work.is_overdue:
        text = "The server should have prepared new pairs by now. Please tell the organiser."
        return Reason("stuck", "The next pairs are late", text)
    if work.advancing_since or campaign.backlog:
        text = "The next pairs are being chosen from the answers so far. This takes a moment."
        return Reason("preparing", "Preparing the next pairs", text)
    if work.first_time_limit:
        text = "Other people are judging the remaining pairs. There may be more when they finish."
        return Reason("reserved", "Waiting for other people", text)
    if budget.left_to_offer(campaign) <= 0:
        text = (
            "The study has as many answers as it needs, but some are still being checked. "
            "If those cannot be used, there will be more pairs to judge."
        )
        return Reason("held", "Waiting for answers to be checked", text)
    if assessor.problems.about_pairs().filter(pair__requests__state__in=Request.UNFILLED).exists():
        text = (
            "The pairs that are left for you are ones that you reported. There may be more once "
            "someone else has judged them, or the organiser has looked at them."
        )
        return Reason("reported", "Waiting for the organiser", text)
    if assessor.has_topics:
        text = (
            "Your topics have no pair for you at present. There may be more once other people "
            "have judged, so please come back to this link later."
        )
        return Reason("own-topics", "Nothing to judge just now", text)
    text = (
        "You have judged every pair that is available now, and those pairs need a second opinion. "
        "There may be more once someone else has judged them. If nobody does, tell the organiser."
    )
    return Reason("others", "Waiting for a second opinion", text)
