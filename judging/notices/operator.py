"""Notices that tell the operator why a campaign is waiting, and what to do about it.

The Progress page and `prefbest status` show the same notices.
"""

from collections import Counter
from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q

from evaluation.errors import examples
from judging.counting import budget
from judging.counting.panel import expected_for_request
from judging.crowd.notices import crowd_notices
from judging.models import Assessor, Campaign, Item, Judgment, Problem, Request, Task, Topic
from judging.models.people import AssignedTopic
from judging.notices.background import delay_is_explained, work_is_overdue
from judging.notices.people import nobody_left_notices, problem_notices
from judging.results.progress import Phase, phase
from judging.text.wording import NO_TEST_PAIRS, NO_TEST_PAIRS_OF_ANSWERS, count_of

#: A system that has answered this share of the questions is not said to lack answers.
_MOST_ANSWERS = 0.9


def operator_notices(campaign: Campaign) -> list[str]:
    """Return all the notices about this campaign, the most pressing first."""
    current = phase(campaign)
    notices = []
    if current == Phase.OUT_OF_BUDGET:
        aim = "reach a verdict" if campaign.compares_systems else "finish the remaining topics"
        notices.append(
            f"The budget of {count_of(budget.counted(campaign), 'judgment')} is spent. "
            f"Raise it under Settings, or with “prefbest budget”, to {aim}."
        )
    if campaign.compares_systems and campaign.topics.filter(stopped=Topic.Stop.CAP).exists():
        notices.append(
            "Judging has stopped before the verdict was settled, because no pair is left that "
            "would help and that the present assessors can judge. It goes on if you add questions. "
            "A new assessor would help too if the verdict asks for more votes, but not if it says "
            "that only more questions would help."
        )
        notices += _missing_answers(campaign)
    if current == Phase.PAUSED:
        notices.append("The campaign is paused, so nobody can start a task. Resume it to continue.")
    if work_is_overdue(campaign) and not delay_is_explained():
        notices.append(
            "Background work is overdue, so no background worker seems to be running. On the "
            "server, run “prefbest serve”, or “prefbest worker” if you run the parts separately."
        )
    notices += problem_notices(campaign)
    if current == Phase.JUDGING:
        notices += nobody_left_notices(campaign)
        excluded = campaign.assessors.filter(status=Assessor.Status.EXCLUDED)
        by_tests = excluded.exclude(decision=Assessor.Decision.EXCLUDE)
        if labels := list(by_tests.values_list("label", flat=True)):
            notices.append(
                "These assessors missed too many test pairs, whose right answer is known, and are "
                f"excluded: {examples(labels)}. To undo that, press Reinstate on the Assessors "
                "tab, or reinstate them with “prefbest assessors”."
            )
        if campaign.has_crowd:
            notices += _waiting_for_test_pairs(campaign)
        else:
            notices += _waiting_for_assessors(campaign)
    notices += crowd_notices(campaign)
    if not current.is_over and not (campaign.tests_per_task and campaign.test_pairs.exists()):
        notices.append(NO_TEST_PAIRS_OF_ANSWERS if campaign.compares_systems else NO_TEST_PAIRS)
    return notices


def file_judge_notices(campaign: Campaign) -> Iterator[str]:
    """Say how many open pairs are waiting for each assessor who answers by file."""
    for judge in campaign.assessors.expected().filter(judges_by_file=True):
        theirs = Exists(expected_for_request(campaign).filter(pk=judge.pk))
        requests = campaign.requests.filter(theirs, state=Request.State.OPEN)
        open_pairs = requests.values("pair").distinct()
        unjudged = open_pairs.exclude(pair__in=judge.judgments.values("pair"))
        if equal := unjudged.filter(pair__in=judge.equal_answers.values("pair")).count():
            yield (
                f"{judge.label} answered “equal” on {count_of(equal, 'pair')}, and the campaign "
                "cannot finish until each has a winner. Have this assessor choose one, or ask "
                "someone else. To list those pairs, run “prefbest requests” without an assessor."
            )
        if unanswered := unjudged.count() - equal:
            yield (
                f"Waiting for {judge.label} to answer {count_of(unanswered, 'pair')} by file. If "
                "those answers will not come, press Stop waiting on the Assessors tab, or run "
                "“prefbest revoke”."
            )


def _missing_answers(campaign: Campaign) -> Iterator[str]:
    """Name the systems that lack many answers, since they may need those, not new questions."""
    items = Item.objects.filter(topic__campaign=campaign).values_list("doc_ids", flat=True)
    answers, questions = Counter(name for names in items for name in names), campaign.topics.count()
    few = [f"{name} ({n:,})" for name, n in answers.items() if n < _MOST_ANSWERS * questions]
    if few:
        yield (
            f"Some systems have answered only part of the {count_of(questions, 'question')}: "
            f"{examples(few, 10)}. If one of them keeps the verdict open, add its missing answers, "
            "or drop it."
        )


def _waiting_for_assessors(campaign: Campaign) -> Iterator[str]:
    yield from (by_file := list(file_judge_notices(campaign)))
    invited = campaign.assessors.with_working_link()
    if not invited:
        if not by_file:
            yield (
                "Nobody can judge this campaign at present. Invite someone under Assessors, hire "
                "people under Crowd, or judge by file with “prefbest requests” and “prefbest add”."
            )
        return
    if declined := [assessor.label for assessor in invited if assessor.has_declined]:
        yield (
            f"Consent was declined or withdrawn by {examples(declined)}. A topic’s last round "
            "can wait for any invited assessor, so revoke the links of those who will not return."
        )
    yield from _waiting_for_test_pairs(campaign)
    needed = _needed_labels(campaign)
    idle = [each.label for each in invited if each.label not in needed and not each.quota_met]
    open_tasks = Task.objects.filter(assessor__campaign=campaign, ended_at=None)
    working = list(open_tasks.values_list("assessor__label", flat=True))
    if working and (not needed or budget.left(campaign) <= 0):
        yield (
            f"Every pair that can be judged now is reserved in the tasks of {examples(working)}. "
            f"A task ends after {count_of(campaign.lease_minutes, 'minute')} without an answer, "
            "and its unanswered pairs then go to someone else."
        )
    elif working and campaign.assessors.filter(judges_by_file=True).exists() and not by_file:
        yield (
            f"The remaining pairs wait for the open tasks of {examples(working)}. Wait until those "
            "tasks end, or revoke those links."
        )
    elif idle and needed:
        yield (
            f"Nothing is left for {examples(idle)} to judge at present. The open pairs wait for "
            f"{examples(needed)}. Send a reminder, or revoke the links of those who will not come."
        )


def _waiting_for_test_pairs(campaign: Campaign) -> Iterator[str]:
    answers = campaign.judgments.waiting()
    holds_budget = budget.left_to_offer(campaign) <= 0 < budget.left(campaign)
    if campaign.has_crowd:
        if not holds_budget:
            return  # crowd workers can answer those pairs instead
        answers = answers.filter(assessor__kind=Assessor.Kind.INVITED)
    if waiting := list(answers.values_list("assessor__label", flat=True)):
        yield (
            f"Waiting for {examples(sorted(set(waiting)))} to pass the test pairs: "
            f"{count_of(len(waiting), 'answer')} cannot count until then. "
            + ("Those answers hold the rest of the budget. " if holds_budget else "")
            + "Ask them to do another task, or trust or exclude them under Assessors."
        )


def _needed_labels(campaign: Campaign) -> list[str]:
    """Return the labels of the invited assessors who could be given an open pair now."""
    own = {"assessor": OuterRef(OuterRef("pk"))}
    judged = Judgment.objects.filter(**own, pair=OuterRef("pair"))
    reported = Problem.objects.open().filter(**own, pair=OuterRef("pair"))
    assigned = AssignedTopic.objects.filter(**own, topic=OuterRef("topic"))
    new = campaign.requests.filter(~Exists(judged), ~Exists(reported), state=Request.State.OPEN)
    has_work = Q(Exists(new), has_topics=False) | Q(Exists(new.filter(Exists(assigned))))
    invited = campaign.assessors.with_working_link().filter(has_work, quota_met=False)
    return list(invited.values_list("label", flat=True))
