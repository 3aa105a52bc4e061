"""The routes that give a campaign's report and its release."""

import csv
import io
import mimetypes
from datetime import datetime
from typing import Literal

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from ninja import Query
from pydantic import Field

from judging.db.changes import changing
from judging.models import Campaign, Report
from judging.refusals import NotFoundError
from judging.reports import downloads, settings
from judging.reports.release import release_files
from judging.reports.render.figures import FIGURE_FORMATS
from judging.reports.render.folders import zip_in_parts, zipped
from judging.reports.render.sections import PAGE
from judging.results.warnings import result_warnings
from judging.web.api.gate import ApiRequest
from judging.web.api.schemas import (
    Body,
    Json,
    Pending,
    Reply,
    Warnings,
    unchanged,
)
from judging.web.api.shortcuts import (
    CAMPAIGN,
    campaign_of,
    current_campaign,
    gives_file,
    routes_about,
)
from judging.web.api.waiting import Since, once_advanced, wait_for_figures, wait_for_report
from judging.web.operator.shortcuts import attachment, file_stem

router = routes_about("Report")

_FILE_OR_PENDING = {200: None, 202: Pending}


class ReportContents(Reply):
    """What the report covers, and the files that it has."""

    as_of: datetime
    judgments: int
    files: list[str]
    warnings: Warnings


@router.get(f"{CAMPAIGN}/report", response={200: ReportContents, 202: Pending})
@once_advanced
def get_report(request: ApiRequest, campaign_id: int, query: Query[Since]) -> Json | HttpResponse:
    """List the report's files, once it has every change so far."""
    campaign = current_campaign(request, campaign_id)
    if waiting := wait_for_report(request, campaign, query):
        return waiting
    report = Report.objects.values("as_of", "judgments").get(campaign=campaign)
    files = downloads.file_names(campaign)
    return {**report, "files": files, "warnings": result_warnings(campaign)}


class FileQuery(Since):
    """The choices that some of the report's files have."""

    topic: str | None = Field(None, description="Cut a table of all topics down to this topic.")
    measure: str | None = Field(None, description="For the differences: the measure.")
    a: str | None = Field(None, description="For the differences: one run.")
    b: str | None = Field(None, description="For the differences: the other run.")


def _require_file(campaign: Campaign, name: str) -> None:
    if not downloads.has_file(campaign, name):
        raise NotFoundError(f"The report has no file {name[:100]!r}. The report lists its files.")


@router.get(
    CAMPAIGN + "/report/files/{name}",
    response=_FILE_OR_PENDING,
    openapi_extra=gives_file("text/plain", "image/svg+xml", "image/png", "application/pdf"),
)
@once_advanced
def get_report_file(
    request: ApiRequest, campaign_id: int, name: str, query: Query[FileQuery]
) -> HttpResponse:
    """Give one file, such as `report.html`, a table as CSV or LaTeX, or a figure."""
    campaign = current_campaign(request, campaign_id)
    if waiting := wait_for_report(request, campaign, query):
        return waiting
    _require_file(campaign, name)
    if name == PAGE and (waiting := wait_for_figures(request, campaign, only_svg=True)):
        return waiting
    choices = query.model_dump(exclude={"since"}, exclude_none=True)
    content = downloads.one_file(campaign, name, choices)
    response = attachment(content, f"{file_stem(campaign)}-{name}")
    if (ending := name.rpartition(".")[2]) in FIGURE_FORMATS:
        response["Content-Type"] = mimetypes.types_map[f".{ending}"]
    return response


class ReportTable(Reply):
    """The cells of a CSV file, as text."""

    columns: list[str]
    rows: list[list[str]]


@router.get(CAMPAIGN + "/report/tables/{name}", response={200: ReportTable, 202: Pending})
@once_advanced
def get_report_table(
    request: ApiRequest, campaign_id: int, name: str, query: Query[Since]
) -> Json | HttpResponse:
    """Give one of the report's CSV files as JSON. Its name, such as `runs`, has no ending."""
    campaign = current_campaign(request, campaign_id)
    if waiting := wait_for_report(request, campaign, query):
        return waiting
    _require_file(campaign, f"{name}.csv")
    text = downloads.stored_text(campaign, f"{name}.csv")
    columns, *rows = csv.reader(io.StringIO(text, newline=""))
    return {"columns": columns, "rows": rows}


@router.get(
    f"{CAMPAIGN}/report.zip", response=_FILE_OR_PENDING, openapi_extra=gives_file("application/zip")
)
@once_advanced
def get_report_archive(
    request: ApiRequest, campaign_id: int, query: Query[Since]
) -> HttpResponseBase:
    """Give all the report's files, once each figure has been drawn in every format."""
    campaign = current_campaign(request, campaign_id)
    if waiting := wait_for_report(request, campaign, query):
        return waiting
    if waiting := wait_for_figures(request, campaign, only_svg=False):
        return waiting
    folder = f"{file_stem(campaign)}-report"
    parts = zip_in_parts(folder, downloads.files_as_drawn(campaign))
    return StreamingHttpResponse(parts, headers=attachment(b"", f"{folder}.zip").headers)


@router.get(
    f"{CAMPAIGN}/release.zip",
    response={200: None, 202: Pending},
    openapi_extra=gives_file("application/zip"),
)
@once_advanced
def get_release(request: ApiRequest, campaign_id: int) -> HttpResponse:
    """Give the files to publish: the judgments under pseudonyms, the settings and the method."""
    campaign = current_campaign(request, campaign_id)
    folder = f"{file_stem(campaign)}-release"
    return attachment(zipped(folder, release_files(campaign)), f"{folder}.zip")


class ReportSettings(Reply):
    """What has been chosen for the report."""

    measure: str = Field(description="The measure with which it opens. Empty for the default.")
    baseline: str = Field(description="The run with which the others are compared, or empty.")
    judging_ended: bool
    measures: list[str] = Field(description="The measures to choose from.")


class ReportChanges(Body):
    """What to change. Whatever is left out stays as it is, and an empty text clears a setting."""

    measure: str = unchanged()
    baseline: str = unchanged()
    judging_ended: Literal[True] = unchanged(
        "Test the differences between runs although some topics are unfinished. Give this only "
        "if the campaign will get no more judgments."
    )


def _settings_of(campaign: Campaign) -> Json:
    chosen = settings.stored_settings(campaign)
    return {
        "measure": chosen.measure,
        "baseline": chosen.baseline,
        "judging_ended": settings.is_declared_ended(campaign),
        "measures": settings.measure_names(campaign),
    }


@router.get(f"{CAMPAIGN}/report/settings", response=ReportSettings)
def get_report_settings(request: ApiRequest, campaign_id: int) -> Json:
    """Give the report's main measure and baseline."""
    return _settings_of(campaign_of(request, campaign_id))


@router.patch(f"{CAMPAIGN}/report/settings", response=ReportSettings)
def change_report_settings(request: ApiRequest, campaign_id: int, body: ReportChanges) -> Json:
    """Choose the main measure or the baseline, or declare that judging has ended."""
    campaign = campaign_of(request, campaign_id)
    if body.measure:  # the first check loads large libraries, which must not be done under the lock
        settings.checked_measure(campaign, body.measure)
    with changing(campaign):
        settings.save_settings(campaign=campaign, measure=body.measure, baseline=body.baseline)
        if body.judging_ended:
            settings.declare_judging_ended(campaign=campaign)
    return _settings_of(campaign)
