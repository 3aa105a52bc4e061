"""Turn a comparison's findings into files: one page, tables, a README, and the site's sections."""

import json
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from importlib.resources import files
from itertools import chain
from typing import NamedTuple

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from evaluation.output.escaping import as_latex_text, csv_text
from evaluation.output.grids import Grid
from evaluation.systems.leaderboards import View
from judging.access.content_policy import standalone_policy
from judging.reports.render.figures import FIGURE_FORMATS, Plot
from judging.reports.render.sections import FIGURES, PAGE, section_file
from judging.reports.render.tables import assessor_rows
from judging.reports.systems.findings import Findings
from judging.reports.systems.losses import Loss, ShownLoss, loss_rows, with_texts
from judging.reports.systems.sections import LOSSES, SECTIONS

#: The page that stands alone shows only this many losses of each system.
_LOSSES_SHOWN = 3


class Exhibit(NamedTuple):
    """A table and its figure, if it has one. Their files have the same name."""

    title: str
    table: Grid
    plot: Plot | None


@dataclass
class ComparisonRendering:
    """The findings of a comparison, from which the report's files are written."""

    findings: Findings
    #: The formats in which the page and the README say that the figures come.
    figure_formats: tuple[str, ...] = FIGURE_FORMATS

    @property
    def figures(self) -> list[Plot]:
        """The figures, which are drawn only when they are asked for."""
        return [each.plot for each in self._exhibits if each.plot]

    def public_files(self) -> dict[str, str]:
        """Return the page, the README and the tables by name. `with_figures` completes them."""
        findings, tables = self.findings, [each.table for each in self._exhibits]
        latex = {f"{table.name}.tex": table.as_latex() for table in tables if table.rows}
        losses = loss_rows(findings.results, chain.from_iterable(findings.losses.values()))
        readme = render_to_string("report/systems/readme.txt", self._context | {"tables": tables})
        return {
            PAGE: self._page(),
            "README.txt": readme.rstrip() + "\n",
            "verdict.json": json.dumps(findings.results.verdict.as_dict(), indent=2) + "\n",
            **{f"{table.name}.csv": table.as_csv() for table in tables},
            "losses.csv": csv_text(losses),
            "quality.csv": csv_text(assessor_rows(findings.quality, ties=findings.campaign.ties)),
            **latex,
            "all-tables.tex": self._document(list(latex)),
        }

    def site_files(self) -> dict[str, str]:
        """Return the files from which the site's pages are served, by name."""
        context = self._context | {"on_site": True, "folder": "files/"}
        sections = {section_file(n): _section(n, context) for n in SECTIONS if n != LOSSES}
        return {**sections, FIGURES: json.dumps([vars(plot) for plot in self.figures])}

    @cached_property
    def _views(self) -> dict[str, Exhibit]:
        return {name: self._exhibit(name, view) for name, view in self.findings.views.items()}

    @cached_property
    def _splits(self) -> list[Exhibit]:
        return [self._exhibit(*each) for each in self.findings.splits]

    @cached_property
    def _models(self) -> list[Exhibit]:
        return [self._exhibit(*each) for each in self.findings.models]

    @property
    def _exhibits(self) -> list[Exhibit]:
        return [*self._views.values(), *self._splits, *self._models]

    def _exhibit(self, title: str, view: View) -> Exhibit:
        has_data = len(self.findings.board.votes) > 0 or view.table.name.startswith("model")
        plot = Plot(view.table.name, *view.chart) if view.chart and has_data else None
        return Exhibit(title, view.table, plot)

    @property
    def _context(self) -> dict[str, object]:
        results = self.findings.results
        return {
            **vars(self.findings),
            "analysis": self.findings,
            "verdict": results.verdict,
            "views": self._views,
            "splits": self._splits,
            "models": self._models,
            "identical": len(results.votes) - len(results.details),
            "reused": results.comparison.reused_votes,
            "figure_formats": self.figure_formats,
            "version": version("prefbest"),
        }

    def _page(self) -> str:
        static = files("judging") / "static" / "judging"
        styles = ("base.css", "operator.css", "report.css", "markdown.css")
        style = "".join((static / name).read_text("utf-8") for name in styles)
        script = (static / "report.js").read_text("utf-8")
        context = self._context | {"folder": "", "clearest_losses": self._clearest_losses()}
        titles = self.findings.sections
        context |= {
            "sections": [(name, title, _section(name, context)) for name, title in titles.items()],
            "style": style,
            "script": script,
            "policy": standalone_policy(script=script, style=style),
        }
        return render_to_string("report/standalone.html", context)

    def _clearest_losses(self) -> list[tuple[str, list[Loss], list[ShownLoss]]]:
        """Return each system with all its losses, and with the texts of the first few."""
        findings = self.findings
        return [
            (row.system, losses, with_texts(findings.results, losses[:_LOSSES_SHOWN]))
            for row in findings.board
            if (losses := findings.losses[row.system])
        ]

    def _document(self, names: list[str]) -> str:
        lines = [
            r"\documentclass{article}",
            r"\usepackage{booktabs,graphicx}",
            r"\begin{document}",
            rf"\noindent {as_latex_text(self.findings.results.verdict.text)}",
            *(rf"\input{{{name}}}\clearpage" for name in names),
            r"\end{document}",
        ]
        return "\n".join(lines) + "\n"


def _section(name: str, context: dict[str, object]) -> SafeString:
    folder = "report" if name == "quality" else "report/systems"
    return render_to_string(f"{folder}/{name}.html", context)
