"""Celery's entry points, and the functions that queue them.

Celery calls these background jobs tasks, but they have nothing to do with an assessor's tasks.
Each job takes ids and is safe to run twice. The periodic check finds the outstanding
work in the database, so a lost message only delays the work. Plans and figures are queued again by
whoever waits for them.
"""

import logging
from contextlib import suppress

from celery import shared_task
from django.db import transaction
from django.db.models import F, Q

from judging.assessing import ending, offers
from judging.campaigns import kept_files, staging
from judging.crowd.publishing import controls, syncing
from judging.db import hidden
from judging.db.backlog import discard_abandoned_pieces, finish_backlog
from judging.db.changes import after_changes
from judging.db.locks import writing
from judging.jobs import heartbeats
from judging.jobs.queues import others_are_waiting, run_aside, send
from judging.model_judges.calling import running, sessions
from judging.models import Campaign, ModelSession, Plan, Topic
from judging.planning import stored
from judging.refusals import NotFoundError
from judging.reports import cache, drawn_figures
from judging.reports.render.figures import FIGURE_FORMATS
from judging.selection import advancing

logger = logging.getLogger(__name__)

#: A campaign can be deleted while a job for it is queued or running. The job then just ends.
_unless_deleted = suppress(Campaign.DoesNotExist, NotFoundError)


@shared_task
def advance_campaign(campaign_id: int) -> None:
    """Finish the campaign's backlog, and run the selectors of its topics that need advancing.

    If other jobs are waiting, this one goes to the end of the queue after each transaction.
    Failures in a row are counted, so that the API can stop telling its callers to wait.
    """

    def after_transaction() -> bool:
        _forget_failures(campaign)
        return others_are_waiting(advance_campaign, campaign_id)

    with _unless_deleted:
        campaign = Campaign.objects.get(pk=campaign_id)
        try:
            advancing.advance_campaign(campaign, unless=after_transaction)
        except Exception:
            with writing():
                Campaign.objects.filter(pk=campaign_id).update(failed_jobs=F("failed_jobs") + 1)
            raise
        _forget_failures(campaign)
        queue_advance(campaign)


def _forget_failures(campaign: Campaign) -> None:
    if campaign.failed_jobs:
        with writing():
            Campaign.objects.filter(pk=campaign.pk).update(failed_jobs=0)


@shared_task
def expire_leases(campaign_id: int) -> None:
    """End the assessors' tasks that have passed their time limit."""
    with _unless_deleted, after_changes(queue_advance):
        ending.end_overdue_tasks(campaign=Campaign.objects.get(pk=campaign_id))


@shared_task
def refresh_report(campaign_id: int) -> None:
    """Compute the campaign's report again if it is out of date."""
    with _unless_deleted:
        campaign = Campaign.objects.get(pk=campaign_id)
        finish_backlog(campaign)
        cache.refresh_report(campaign=campaign)


@shared_task
def draw_for_archive(campaign_id: int) -> None:
    """Draw the figures of the campaign's stored report in every format."""
    with _unless_deleted:
        campaign = Campaign.objects.get(pk=campaign_id)
        drawn_figures.draw_figures(campaign=campaign, formats=FIGURE_FORMATS)


@shared_task
def draw_for_page(campaign_id: int) -> None:
    """Draw the figures of the campaign's stored report as SVG, which its page holds."""
    with _unless_deleted:
        drawn_figures.draw_figures(campaign=Campaign.objects.get(pk=campaign_id), formats=["svg"])


@shared_task
def answer_plan(key: str) -> None:
    """Run the simulations of a stored plan."""
    stored.answer_plan(key=key)


@shared_task
def keep_up_crowd(publication_id: int) -> None:
    """Sync a publication with its crowd platform, without holding up the jobs behind this one."""
    run_aside(_sync_publication, publication_id)


def _sync_publication(publication_id: int) -> None:
    # The periodic check may have queued this job again just as the previous sync began.
    for publication in syncing.due_publications().filter(pk=publication_id):
        for failure in syncing.sync_publication(publication) or []:
            facts = {"publication": publication_id, "error": failure}
            logger.warning("Platform call failed", extra={"facts": facts})


@shared_task
def call_model(session_id: int) -> None:
    """Make the calls to a model that an operator has ordered on a page."""
    with _unless_deleted, after_changes(queue_advance):
        running.run_waiting_session(session_id=session_id)


def run_periodic_check() -> None:
    """Run the periodic check: queue all the work that the database shows to be outstanding."""
    heartbeats.release_lost_work()
    for campaign_id in set(ending.overdue_tasks().values_list("assessor__campaign", flat=True)):
        send(expire_leases, campaign_id)
    to_advance = Topic.objects.filter(due_at__isnull=False)
    # A command may have done the work at which jobs had failed. One more job then records that.
    unfinished = Campaign.objects.filter(
        Q(pk__in=to_advance.values("campaign")) | ~Q(backlog="") | Q(failed_jobs__gt=0)
    )
    for campaign_id in unfinished.values_list("pk", flat=True):
        send(advance_campaign, campaign_id)
    for publication_id in syncing.due_publications().values_list("pk", flat=True):
        send(keep_up_crowd, publication_id)
    for session_id in sessions.waiting_sessions().values_list("pk", flat=True):
        send(call_model, session_id)
    sessions.end_abandoned_sessions()
    for campaign in cache.out_of_date_campaigns():
        if not (campaign.backlog or cache.can_wait(campaign)) and cache.needs_computing(campaign):
            send(refresh_report, campaign.pk)
    for campaign_id in hidden.abandoned_campaigns():
        run_aside(hidden.discard, campaign_id)
    for campaign_id in set(controls.with_copies_of_ids().values_list("campaign", flat=True)):
        run_aside(controls.finish_erasing, campaign_id)
    discard_abandoned_pieces()
    staging.discard_expired()
    kept_files.discard_expired()


def queue_advance(campaign: Campaign) -> None:
    """Queue the campaign's selectors if a topic needs advancing."""
    if offers.needs_advancing(campaign):
        transaction.on_commit(lambda: send(advance_campaign, campaign.pk), robust=True)


def queue_figures(campaign: Campaign, *, only_svg: bool) -> None:
    """Queue the drawing of the stored report's figures. The periodic check never does."""
    task = draw_for_page if only_svg else draw_for_archive
    transaction.on_commit(lambda: send(task, campaign.pk), robust=True)


def queue_model_calls(session: ModelSession) -> None:
    """Queue the calls of a session that was started on a page."""
    transaction.on_commit(lambda: send(call_model, session.pk), robust=True)


def queue_plan(plan: Plan) -> None:
    """Queue the plan if it needs simulating.

    Call this whenever someone waits for the plan, because the periodic check queues no plans.
    """
    if stored.needs_simulating(plan):
        transaction.on_commit(lambda: send(answer_plan, plan.key), robust=True)


def queue_platform_sync(publication_id: int) -> None:
    """Queue a sync of the publication with its crowd platform."""
    transaction.on_commit(lambda: send(keep_up_crowd, publication_id), robust=True)


def queue_report(campaign: Campaign) -> None:
    """Queue the campaign's report if it is out of date, even while people are judging."""
    if cache.needs_computing(campaign):
        transaction.on_commit(lambda: send(refresh_report, campaign.pk), robust=True)
