"""A stored report's figures as files, which a background worker draws ahead of a large download.

They are kept among the report's files, and so are deleted when it is computed again. Each is named
by a hash of its data, so a late one can never stand in for a figure of a newer report.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from django.db import InterfaceError, OperationalError
from django.db.models import QuerySet

from judging.db.locks import locked, writing
from judging.models import Campaign, Report, ReportFile
from judging.reports.render.figures import Plot
from judging.reports.render.sections import FIGURES, SITE

_FOLDER = SITE + "drawn/"
_FAILURE = _FOLDER + "failure"


@dataclass
class StoredPlot(Plot):
    """A figure of a campaign's stored report, which is drawn only if its files are not stored."""

    campaign: Campaign

    def file_name(self, ending: str) -> str:
        """Return the name under which the figure is stored in this format."""
        digest = sha256(json.dumps([self.kind, self.data]).encode()).hexdigest()
        return f"{_FOLDER}{digest}.{ending}"

    def drawn(self, *formats: str) -> dict[str, bytes]:
        """Return the figure's file in each of these formats, by format."""
        names = {ending: self.file_name(ending) for ending in formats}
        files = _files_of(self.campaign).filter(name__in=names.values())
        stored = dict(files.values_list("name", "content"))
        if len(stored) < len(names):
            return super().drawn(*formats)
        return {ending: b64decode(stored[name]) for ending, name in names.items()}


def plots_in(campaign: Campaign, figures: str) -> list[StoredPlot]:
    """Return the figures that the text of the campaign's file `FIGURES` describes."""
    return [StoredPlot(**figure, campaign=campaign) for figure in json.loads(figures)]


def undrawn(campaign: Campaign, formats: Sequence[str]) -> list[StoredPlot]:
    """Return the figures of the stored report that lack a file in one of these formats."""
    files = _files_of(campaign)
    figures = files.filter(name=FIGURES).values_list("content", flat=True).first()
    names = set(files.filter(name__startswith=_FOLDER).values_list("name", flat=True))
    plots = plots_in(campaign, figures or "[]")
    return [plot for plot in plots if not names.issuperset(map(plot.file_name, formats))]


def draw_figures(*, campaign: Campaign, formats: Sequence[str]) -> None:
    """Draw and store the figures that are missing. This is safe to run twice, even at once."""
    try:
        for plot in undrawn(campaign, formats):
            drawn = plot.drawn(*formats).items()
            _store(campaign, {plot.file_name(e): b64encode(file).decode() for e, file in drawn})
    except (OperationalError, InterfaceError):
        raise  # The database was unavailable, so the drawing itself has not failed.
    except Exception:
        _store(campaign, {_FAILURE: ""})
        raise


def take_failure(campaign: Campaign) -> bool:
    """Return whether drawing has failed, and forget that, so that it can be tried again."""
    failure = _files_of(campaign).filter(name=_FAILURE)
    if has_failed := failure.exists():
        with writing():
            failure.delete()
    return has_failed


def _files_of(campaign: Campaign) -> QuerySet[ReportFile]:
    return ReportFile.objects.filter(report__campaign=campaign)


def _store(campaign: Campaign, files: dict[str, str]) -> None:
    with locked(campaign):  # which notices if the campaign has been deleted
        report = Report.objects.get(campaign=campaign)
        rows = [ReportFile(report=report, name=name, content=text) for name, text in files.items()]
        ReportFile.objects.bulk_create(rows, ignore_conflicts=True)
