"""Notices about reported pairs, invitations, and topics that nobody is left to judge."""

from collections.abc import Iterator

from django.db.models import Count, Exists, Q

from evaluation.errors import examples
from judging.assessing.offers import has_finished_their_topics, quota_left
from judging.counting.matching import REPORTS_TO_HOLD
from judging.counting.panel import expected_for_request, read_panel
from judging.models import Assessor, Campaign, Problem, Topic
from judging.text.wording import count_of


def problem_notices(campaign: Campaign) -> Iterator[str]:
    """Say how many pairs are reported as broken, and whether any topic waits because of that."""
    if reported := count_reported_pairs(campaign):
        text = f"Assessors have reported {count_of(reported, 'pair')} as broken. "
        if stuck := len(pairs_waiting_for_operator(campaign)):
            text += f"Nobody else can be given {stuck:,} of them, so the campaign waits for you. "
        yield text + "Deal with the reports under Assessors, on the page Reported pairs."


def count_reported_pairs(campaign: Campaign) -> int:
    """Return how many pairs and test pairs have an open report."""
    reports = Problem.objects.open().filter(assessor__campaign=campaign)
    return reports.values("pair", "test_pair").distinct().count()


def pairs_waiting_for_operator(campaign: Campaign) -> set[int]:
    """Return the ids of the reported pairs that a selector needs, and that nobody can be given."""
    reports = Problem.objects.about_pairs().filter(assessor__campaign=campaign)
    by_pair = reports.values("pair").annotate(people=Count("assessor", distinct=True))
    stuck = Q(pair__in=by_pair.filter(people__gte=REPORTS_TO_HOLD).values("pair"))
    if not campaign.has_crowd:
        stuck |= ~Q(Exists(expected_for_request(campaign)))
    requests = campaign.requests.unfilled().filter(stuck, pair__in=reports.values("pair"))
    return set(requests.values_list("pair", flat=True))


def topics_with_nobody_left(campaign: Campaign) -> list[str]:
    """Return the ids of the unfinished topics that quotas and assigned topics leave to nobody."""
    panel = read_panel(campaign)
    if not (panel.topics or panel.quota_met):
        return []
    unfinished = campaign.topics.exclude(state=Topic.State.DONE).values_list("pk", "query_id")
    return [query_id for pk, query_id in unfinished if not panel.left_for(pk)]


def nobody_left_notices(campaign: Campaign) -> Iterator[str]:
    """Name the topics that nobody is left to judge, if there are any."""
    if topics := topics_with_nobody_left(campaign):
        yield (
            f"Nobody is left to judge {count_of(len(topics), 'topic')}: {examples(topics)}. Every "
            "assessor has other topics or has met their quota. Under Assessors, assign topics, "
            "raise a quota, or invite someone."
        )


def invitation_warnings(invited: list[Assessor], had_link: set[str]) -> Iterator[str]:
    """Say who got no new link, given the labels that had one before, and who cannot use theirs."""
    if kept := [assessor.label for assessor in invited if assessor.label in had_link]:
        yield (
            f"No new link was made for {examples(kept, 10)}, because that name has a link which "
            "still works. That link is shown. To invite another person, choose another name."
        )
    for assessor in invited:
        if not assessor.may_judge:
            yield f"{assessor.label} is excluded, and gets no tasks until you reinstate them."


def reason_for_no_pairs(assessor: Assessor) -> str | None:
    """Tell the operator that an assessor gets no pairs because of their quota or their topics."""
    if not quota_left(assessor):
        return f"{assessor.label} has met their quota, so they are asked for no more."
    if has_finished_their_topics(assessor):
        return f"The topics that are assigned to {assessor.label} are finished."
    return None
