"""The files of a stored report, as the site gives them for download."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from django.db.models import Q

from evaluation.output.escaping import as_text_cell
from judging.models import Campaign, ReportFile
from judging.refusals import NotFoundError
from judging.reports.drawn_figures import plots_in
from judging.reports.render.figures import FIGURE_FORMATS, Plot, each_file, page_with_figures
from judging.reports.render.sections import COMPARISON, FIGURES, PAGE, SITE


def has_file(campaign: Campaign, name: str) -> bool:
    """Return whether the stored report offers a file of this name, up to date or not."""
    stored = ReportFile.objects.filter(report__campaign=campaign, name=name)
    return stored.exists() or _figure(campaign, name) is not None


def file_names(campaign: Campaign) -> list[str]:
    """Return the name of each file that the stored report offers, with the figures last."""
    stored = ReportFile.objects.filter(report__campaign=campaign).exclude(name__startswith=SITE)
    plots = _texts_and_figures(campaign, Q(name=FIGURES))[1]
    figures = [f"{plot.stem}.{ending}" for plot in plots for ending in FIGURE_FORMATS]
    return [*stored.order_by("pk").values_list("name", flat=True), *figures]


def stored_text(campaign: Campaign, name: str) -> str:
    file = ReportFile.objects.filter(report__campaign=campaign, name=name).first()
    if file is None:
        raise NotFoundError(f"The report no longer has the file {name}.")
    return file.content


def one_file(campaign: Campaign, name: str, choices: Mapping[str, str]) -> bytes:
    """Return one of the report's files.

    `choices` may name two runs, `a` and `b`, and a `measure` for the files of their differences, or
    the `topic` to which a table of all topics is cut down.
    """
    stem, ending = _split(name)
    if stem == "differences" and "measure" in choices and has_file(campaign, name):
        return _differences(campaign, ending, choices)
    if plot := _figure(campaign, name):
        return plot.drawn(ending)[ending]
    if name == PAGE:
        texts, plots = _texts_and_figures(campaign, Q(name=PAGE))
        svgs = {plot.address: plot.drawn("svg")["svg"] for plot in plots}
        return page_with_figures(texts[PAGE], svgs).encode()
    text = stored_text(campaign, name)
    if ending == "csv" and "topic" in choices:
        text = _rows_of_topic(text, choices["topic"])
    return text.encode()


def files_as_drawn(campaign: Campaign) -> Iterator[tuple[str, str | bytes]]:
    """Read the report now, and return its files with their names. Each is made when it is due."""
    return each_file(*_texts_and_figures(campaign, ~Q(name__startswith=SITE)))


def _texts_and_figures(campaign: Campaign, wanted: Q) -> tuple[dict[str, str], Sequence[Plot]]:
    # One query reads them all, so that they come from one computation.
    stored = ReportFile.objects.filter(wanted | Q(name=FIGURES), report__campaign=campaign)
    texts = dict(stored.order_by("pk").values_list("name", "content"))
    plots = plots_in(campaign, texts.pop(FIGURES, "[]"))
    return texts, plots


def _figure(campaign: Campaign, name: str) -> Plot | None:
    stem, ending = _split(name)
    plots = _texts_and_figures(campaign, Q(name=FIGURES))[1] if ending in FIGURE_FORMATS else []
    return next((plot for plot in plots if plot.stem == stem), None)


def _split(name: str) -> tuple[str, str]:
    path = PurePosixPath(name)
    return path.stem, path.suffix.removeprefix(".")


def _differences(campaign: Campaign, ending: str, choices: Mapping[str, str]) -> bytes:
    from judging.reports.render.comparison import difference_table, plot_differences

    data = json.loads(stored_text(campaign, COMPARISON))
    chosen = [choices.get(key, "") for key in ("a", "b", "measure")]
    if ending == "csv":
        return difference_table(data, *chosen).encode()
    return plot_differences(data, *chosen).drawn(ending)[ending]


def _rows_of_topic(text: str, query_id: str) -> str:
    header, *rows = csv.reader(io.StringIO(text, newline=""))
    if not (wanted := [row for row in rows if row[0] == as_text_cell(query_id)]):
        raise NotFoundError(f"The report no longer has the topic {query_id}.")
    csv.writer(table := io.StringIO(), lineterminator="\n").writerows([header, *wanted])
    return table.getvalue()
