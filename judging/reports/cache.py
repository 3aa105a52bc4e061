"""Store each campaign's latest report, and decide when to compute it again.

A report can take many seconds, so a background worker computes it and the pages show the stored
copy. While people judge, there is a pause between two computations, which ends at once if an
operator changes the runs, the topics, whose answers count or the report's settings.
"""

from datetime import datetime, timedelta
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from typing import TYPE_CHECKING

from django.db import InterfaceError, OperationalError
from django.db.models import Count, F, Max
from django.utils import timezone

from judging.db.locks import locked, writing
from judging.jobs.claims import ANALYSIS_TIME, Claim, is_claimed
from judging.models import Assessor, Campaign, ModelScore, Report, ReportFile, Task
from judging.reports.render.sections import LEADERBOARD
from judging.reports.settings import stored_settings
from judging.reports.steps import Step
from judging.results.progress import phase

if TYPE_CHECKING:
    from judging.reports.analysis.measures import Measure
    from judging.reports.render.pages import Rendering
    from judging.reports.systems.rendering import ComparisonRendering

# Raise this when the same judgments give another report, so that stored ones are computed again.
_METHOD_VERSION = 11
_SHORTEST_PAUSE = timedelta(seconds=30)
# This limits a report to about a twentieth of a processor core while people judge.
_PAUSE_PER_SECOND_OF_WORK = 20
# An assessor who has answered within this time is taken to be still at work.
_RECENT = timedelta(seconds=10)
_PAUSE_AFTER_FAILURE = timedelta(minutes=5)


def fingerprint(campaign: Campaign) -> str:
    """Return what a stored report must have been computed from, to be up to date."""
    revision = Campaign.objects.values_list("revision", flat=True).get(pk=campaign.pk)
    return _fingerprint(revision)


def out_of_date_campaigns() -> list[Campaign]:
    """Return the campaigns that have changed since their reports were computed."""
    campaigns = Campaign.objects.annotate(reported=F("report__fingerprint"))
    return [each for each in campaigns if each.reported != _fingerprint(each.revision)]


def _fingerprint(revision: int) -> str:
    return f"{_version()} {_METHOD_VERSION} {revision}"


def _inputs(campaign: Campaign) -> str:
    """Return a digest of what operators change and then expect to see in the report at once."""
    settings = stored_settings(campaign)
    decided = campaign.assessors.exclude(decision=Assessor.Decision.NONE)
    inputs = (
        list(
            campaign.runs.order_by("pk").annotate(last=Max("rankings")).values_list("name", "last")
        ),
        campaign.name,
        list(decided.order_by("pk").values_list("pk", "decision")),
        campaign.batches.exclude(withdrawn_at=None).count(),
        list(campaign.label_sets.values_list("pk")),
        campaign.edits.aggregate(Max("pk")),
        ModelScore.objects.filter(judge__campaign=campaign).aggregate(Max("pk"), Count("pk")),
        (settings.measure, settings.baseline, settings.ended_with),
        campaign.compares_systems and _comparison_inputs(campaign),
    )
    return sha256(repr(inputs).encode()).hexdigest()


def _comparison_inputs(campaign: Campaign) -> tuple[object, ...]:
    return (
        (str(campaign.goal), campaign.baseline, campaign.margin),
        campaign.systems.count(),
        campaign.topics.aggregate(Count("items")),
        campaign.batches.exclude(model_judge=None).count(),
    )


def needs_computing(campaign: Campaign) -> bool:
    """Return whether the report is out of date, is not being computed, and need not pause."""
    report = Report.objects.filter(campaign=campaign).first() or Report()
    now = timezone.now()
    if is_claimed(report):
        return False
    pausing = report.not_before is not None and report.not_before > now
    if pausing and report.failed:
        return False
    if pausing and not phase(campaign).is_over and report.inputs == _inputs(campaign):
        return False
    return report.fingerprint != fingerprint(campaign)


def can_wait(campaign: Campaign) -> bool:
    """Return whether assessors are at work or about to start.

    The periodic check then leaves the processor to them, and computes no report that nobody has
    asked for.
    """
    lately = timezone.now() - _RECENT
    open_tasks = Task.objects.filter(assessor__campaign=campaign, ended_at=None)
    if open_tasks.filter(active_at__gt=lately).exists():
        return True
    return not campaign.judgments.exists() and campaign.assessors.with_working_link().exists()


def is_under_way(campaign: Campaign, report: Report) -> bool:
    """Return whether the report is being computed, or is waiting for a background worker."""
    return is_claimed(report) or needs_computing(campaign)


def current_step(report: Report) -> Step:
    """Return how far the computation of the report has come."""
    return Step(report.step) if is_claimed(report) else Step.WAITING


def covers(campaign: Campaign, since: datetime) -> bool:
    """Return whether the stored report has every change that was made up to `since`."""
    report = Report.objects.filter(campaign=campaign).first()
    if report is None or report.as_of is None:
        return False
    return report.as_of >= since or report.fingerprint == fingerprint(campaign)


def allow_refresh_now(campaign: Campaign) -> None:
    """End the pause before the report's next computation, and forget any failure."""
    Report.objects.filter(campaign=campaign).update(not_before=None, failed=False)


def refresh_report(*, campaign: Campaign) -> None:
    """Compute and store the report if necessary. This is safe to run twice, even at once."""
    from judging.reports.analysis.findings import analyse
    from judging.reports.render.pages import render_leaderboard, render_report

    report = Report.objects.get_or_create(campaign=campaign)[0]
    started = timezone.now()
    claim = Claim(report, ANALYSIS_TIME)
    if not needs_computing(campaign) or not claim.take():
        return

    def begin(step: Step) -> None:
        Report.objects.filter(pk=report.pk).update(step=step)

    def store_leaderboard(measure: "Measure", run_names: list[str]) -> None:
        content = {"content": render_leaderboard(measure, run_names)}
        with locked(Campaign(pk=campaign.pk)):  # which notices if the campaign has been deleted
            report.files.update_or_create(name=LEADERBOARD, defaults=content)

    try:
        with writing():  # an attempt that failed may have left its leaderboard
            report.files.filter(name=LEADERBOARD).delete()
        # These are read first, so that a change during the work leaves the report out of date.
        seen, inputs = fingerprint(campaign), _inputs(campaign)
        campaign.refresh_from_db()
        if campaign.compares_systems:
            from judging.reports.systems.findings import analyse_comparison
            from judging.reports.systems.rendering import ComparisonRendering

            findings = analyse_comparison(campaign)
            begin(Step.WRITING)
            files, quality = _files_of(ComparisonRendering(findings)), findings.quality
        else:
            analysis = analyse(campaign, begin=begin, on_leaderboard=store_leaderboard)
            begin(Step.WRITING)
            files, quality = _files_of(render_report(analysis)), analysis.quality
        now = timezone.now()
        with writing():
            if claim.release(
                fingerprint=seen,
                inputs=inputs,
                as_of=started,
                judgments=quality.overall.counted,
                not_before=now + max(_SHORTEST_PAUSE, (now - started) * _PAUSE_PER_SECOND_OF_WORK),
                failed=False,
            ):
                report.files.all().delete()
                ReportFile.objects.bulk_create(
                    ReportFile(report=report, name=name, content=content)
                    for name, content in files.items()
                )
    except (OperationalError, InterfaceError):
        raise  # The database was unavailable, so the report itself has not failed.
    except Exception:
        claim.release(failed=True, not_before=started + _PAUSE_AFTER_FAILURE)
        raise
    finally:
        # If this background worker is being stopped, another can take over at once.
        claim.release()


def _files_of(rendering: "Rendering | ComparisonRendering") -> dict[str, str]:
    return rendering.public_files() | rendering.site_files()


@cache
def _version() -> str:
    return version("prefbest")
