"""The routes that invite assessors, and decide what they judge and whose answers count."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from ninja import Query
from pydantic import Field

from judging.assessing import assessors, labels, workloads
from judging.db.backlog import changing_in_full
from judging.models import Assessor
from judging.notices.people import invitation_warnings, nobody_left_notices
from judging.refusals import NotFoundError
from judging.results.assessors import AssessorSummary, assessor_summaries
from judging.results.inputs import topics_called
from judging.text.wording import count_of
from judging.web.api.gate import ApiRequest
from judging.web.api.schemas import (
    Body,
    Count,
    Done,
    Json,
    Name,
    Page,
    Paging,
    Reply,
    Warnings,
    among,
    done,
    unchanged,
)
from judging.web.api.shortcuts import (
    CAMPAIGN,
    campaign_of,
    current_campaign,
    one_of,
    routes_about,
    secret_link,
)

router = routes_about("Assessors")

ASSESSOR = CAMPAIGN + "/assessors/{int:assessor_id}"
_ACTIONS: dict[str, Callable[..., None]] = {
    "exclude": partial(assessors.decide, decision=Assessor.Decision.EXCLUDE),
    "reinstate": assessors.reinstate,
    "trust": partial(assessors.decide, decision=Assessor.Decision.REINSTATE),
    "ignore_tests": partial(assessors.decide, decision=Assessor.Decision.IGNORE_TESTS),
    "follow_tests": partial(assessors.decide, decision=Assessor.Decision.NONE),
    "revoke": assessors.revoke,
    "replace_link": assessors.replace_link,
}


class AssessorLink(Reply):
    """An assessor, and the link with which they judge."""

    id: int
    label: str
    link: str | None = Field(description="Null if they have none, or if the token is read-only.")


class AssessorRow(AssessorLink):
    """What an assessor has done, and what they have been given to do."""

    judgments: int
    counted: int
    reliability: float | None = Field(description="From 0, for answers at random, to 1.")
    left_bias: float | None = Field(description="From -1, for always the right side, to 1.")
    kind: Literal["invited", "crowd", "outside"]
    status: Literal["untested", "good", "on probation", "excluded"]
    tests_answered: int
    tests_right: int
    quota: int | None
    topics: list[str] | None = Field(description="Null if they judge every topic.")
    last_active: str | None = Field(description="In ISO 8601.")


class ChangedAssessor(AssessorRow):
    """An assessor after a change."""

    warnings: Warnings


def assessor_of(request: ApiRequest, campaign_id: int, assessor_id: int) -> Assessor:
    """Return the assessor, in a campaign whose outstanding work is done."""
    return one_of(current_campaign(request, campaign_id).assessors.all(), assessor_id, "assessor")


def _link_row(request: ApiRequest, assessor: Assessor) -> Json:
    has_link = assessor.kind == Assessor.Kind.INVITED and assessor.token
    link = secret_link(request, assessor.get_absolute_url()) if has_link else None
    return {"id": assessor.pk, "label": assessor.label, "link": link}


def _row(request: ApiRequest, summary: AssessorSummary) -> Json:
    return _link_row(request, summary.assessor) | summary.as_json()


def _changed(request: ApiRequest, assessor: Assessor) -> Json:
    campaign = assessor.campaign
    for summary in assessor_summaries(campaign):
        if summary.assessor == assessor:
            return _row(request, summary) | {"warnings": list(nobody_left_notices(campaign))}
    raise NotFoundError(f"{assessor.label} has just been removed.")


@router.get(f"{CAMPAIGN}/assessors", response=Page[AssessorRow])
def list_assessors(request: ApiRequest, campaign_id: int, paging: Query[Paging]) -> Json:
    """List the assessors, in the order in which they joined."""
    summaries = assessor_summaries(campaign_of(request, campaign_id))
    return paging.page(summaries, partial(_row, request))


class Invitation(Body):
    """The people to invite."""

    labels: list[Name] = Field(min_length=1, max_length=1000)
    by_file: bool = Field(
        False,
        description="Make no links, because their answers will be added through the API. The "
        "campaign still waits for their opinion.",
    )


class Invited(Reply):
    """The people who have been invited."""

    assessors: list[AssessorLink]
    warnings: Warnings


@router.post(f"{CAMPAIGN}/assessors", response=Invited)
def invite_assessors(request: ApiRequest, campaign_id: int, body: Invitation) -> Json:
    """Give each person a secret link. Someone who has a working link keeps it."""
    campaign = campaign_of(request, campaign_id)
    names, warnings = list(dict.fromkeys(map(str.strip, body.labels))), []
    if body.by_file:
        invited = assessors.expect_files_from_all(campaign=campaign, labels=names)
    else:
        had_link = labels.labels_with_a_link(campaign)
        invited = assessors.invite(campaign=campaign, labels=names)
        warnings = list(invitation_warnings(invited, had_link))
    return {"assessors": [_link_row(request, each) for each in invited], "warnings": warnings}


class AssessorChanges(Body):
    """What to change. Whatever is left out stays as it is."""

    label: Name = unchanged("Only someone who has not judged can be renamed.")
    quota: Count | None = unchanged("The most judgments to ask them for, or null for no limit.")
    topics: list[str] | None = unchanged("The topics that they judge, or null for all.")


@router.patch(ASSESSOR, response=ChangedAssessor)
def change_assessor(
    request: ApiRequest, campaign_id: int, assessor_id: int, body: AssessorChanges
) -> Json:
    """Rename an assessor, or give them topics or a quota. All the changes are made, or none."""
    assessor = assessor_of(request, campaign_id, assessor_id)
    with changing_in_full(assessor.campaign):
        if body.label is not None and body.label != assessor.label:
            labels.rename_assessor(assessor=assessor, label=body.label)
        if body.given(["quota"]):
            workloads.set_quota(assessor=assessor, quota=body.quota)
        if body.given(["topics"]):
            topics = None if body.topics is None else topics_called(assessor.campaign, body.topics)
            workloads.assign_topics(assessor=assessor, topics=topics)
    return _changed(request, assessor)


@router.delete(ASSESSOR, response=Done)
def remove_assessor(request: ApiRequest, campaign_id: int, assessor_id: int) -> Json:
    """Remove an assessor who has not judged."""
    assessor = assessor_of(request, campaign_id, assessor_id)
    labels.remove_assessor(assessor=assessor)
    return done(f"{assessor.label} is removed.", nobody_left_notices(assessor.campaign))


class Decision(Body):
    """What to do with an assessor."""

    action: Annotated[str, among(_ACTIONS)]


@router.post(f"{ASSESSOR}/decisions", response=ChangedAssessor)
def decide_on_assessor(
    request: ApiRequest, campaign_id: int, assessor_id: int, body: Decision
) -> Json:
    """Decide whether an assessor's answers count, or revoke or replace their link.

    - `exclude` stops counting their answers, and `reinstate` ends an exclusion.
    - `trust` excuses their test pairs so far. `ignore_tests` counts their answers however many
      they miss, and `follow_tests` lets all their test pairs decide again.
    - `revoke` stops their link from working and stops waiting for them. Their answers stay.
    - `replace_link` gives them a new link in place of the old one.
    """
    assessor = assessor_of(request, campaign_id, assessor_id)
    if body.action == "revoke":
        assessors.require_revocable(assessor)
    elif body.action == "replace_link":
        assessors.require_link(assessor)
    _ACTIONS[body.action](assessor=assessor)
    return _changed(request, assessor)


class TopicSharing(Body):
    """How to share out the topics."""

    people_per_topic: Count


@router.post(f"{CAMPAIGN}/topic-shares", response=Done)
def share_topics(request: ApiRequest, campaign_id: int, body: TopicSharing) -> Json:
    """Share the topics evenly among the assessors, in place of the topics that they have now."""
    campaign = campaign_of(request, campaign_id)
    workloads.share_topics(campaign=campaign, people_per_topic=body.people_per_topic)
    return done(f"Each topic now has {count_of(body.people_per_topic, 'assessor')}.")
