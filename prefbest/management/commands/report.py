"""`prefbest report`: compute a campaign's report and write it to a folder."""

import gc
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from judging.models import Assessor, Campaign
from judging.reports import settings
from judging.reports.render.figures import FIGURE_FORMATS, Plot, with_figures
from judging.reports.render.folders import write_folder
from judging.reports.render.sections import PAGE
from judging.reports.steps import Step
from prefbest.management.advice import reopening_advice
from prefbest.management.base import CampaignCommand
from prefbest.management.options import add_folder_option, flag
from prefbest.management.progress import showing_progress

#: A function that gives the name under which an assessor appears.
NameOf = Callable[[Assessor], str]


class Command(CampaignCommand):
    help = "Write a campaign's report as one HTML file, with its tables and figures beside it."

    def add_options(self, parser: ArgumentParser) -> None:
        add_folder_option(parser)
        parser.add_argument(
            "--measure",
            help="The measure with which the report opens, such as PGC or nDCG@10. Default: the "
            "campaign's setting, which is MRR at first.",
        )
        parser.add_argument(
            "--baseline",
            metavar="RUN",
            help="The run with which the others are compared, or '' for none. Default: the "
            "campaign's setting, which is none at first.",
        )
        parser.add_argument(
            "--save-settings",
            action="store_true",
            help="Keep this measure and baseline for later reports, and for the Report tab.",
        )
        parser.add_argument(
            "--compare",
            nargs=2,
            metavar="RUN",
            help="The runs that the figure of differences compares. Default: the best other run "
            "and the baseline, or else the two best runs.",
        )
        parser.add_argument(
            "--svg-only", action="store_true", help="Save time by drawing no PDF or PNG figures."
        )
        parser.add_argument(
            "--pseudonyms",
            action="store_true",
            help="Show assessors under the release's pseudonyms.",
        )
        parser.add_argument(
            "--judging-ended",
            action="store_true",
            help="Test the differences between runs, although some topics are unfinished or were "
            "stopped by the budget. Give this only if the campaign will get no more judgments.",
        )

    def run_from_argv(self, argv: list[str]) -> None:
        gc.disable()  # Nearly every object of a report is needed until the process ends.
        super().run_from_argv(argv)

    def run(self, campaign: Campaign, options: dict[str, Any]) -> None:
        def name_of(assessor: Assessor) -> str:
            if not options["pseudonyms"]:
                return assessor.label
            from judging.reports.release import pseudonym  # it loads SciPy

            return pseudonym(campaign, assessor.pk)

        report = self._report_systems if campaign.compares_systems else self._report_passages
        report(campaign, options, name_of)

    def _report_systems(self, campaign: Campaign, options: dict[str, Any], name_of: NameOf) -> None:
        from judging.reports.systems.findings import analyse_comparison
        from judging.reports.systems.rendering import ComparisonRendering

        for name in ("measure", "baseline", "save_settings", "compare", "judging_ended"):
            if options[name]:
                campaign.refuse_if_comparison(f"has a report that takes no {flag(name)}")
        write_folder(options["out"], {})
        formats = ("svg",) if options["svg_only"] else FIGURE_FORMATS
        rendering = ComparisonRendering(analyse_comparison(campaign, name_of), formats)
        self._write(options["out"], rendering.public_files(), rendering.figures, formats)
        self.write_warnings(rendering.findings.warnings)

    def _report_passages(
        self, campaign: Campaign, options: dict[str, Any], name_of: NameOf
    ) -> None:
        from judging.reports.analysis.findings import analyse
        from judging.reports.render.pages import render_report

        compare = [settings.checked_run(campaign, name) for name in options["compare"] or []]
        measure, baseline = options["measure"], options["baseline"]
        measure = measure and settings.checked_measure(campaign, measure)
        baseline = baseline and settings.checked_run(campaign, baseline)
        write_folder(options["out"], {})  # so that a bad folder is refused before the long work
        if options["save_settings"]:
            settings.save_settings(campaign=campaign, measure=measure, baseline=baseline)
        with showing_progress("Computing the report", Step.WRITING) as advance_to:
            analysis = analyse(
                campaign,
                name_of=name_of,
                declared_ended=options["judging_ended"],
                measure=measure,
                baseline=baseline,
                begin=lambda step: advance_to(step - 1),
            )
            advance_to(Step.WRITING - 1)
            rendering = render_report(analysis, compare)
            if options["svg_only"]:
                rendering.figure_formats = ("svg",)
            texts = rendering.public_files()
        self._write(options["out"], texts, rendering.figures, rendering.figure_formats)
        self.write_warnings([*analysis.warnings, *analysis.score_warnings])
        self.write_warnings(reopening_advice(campaign))
        if not analysis.ended and len(analysis.data.runs) > 1:
            self.warn(
                "Judging could still go on, so the report does not test the differences between "
                "runs. If the campaign will get no more judgments, give --judging-ended."
            )

    def _write(
        self, folder: Path, texts: dict[str, str], figures: list[Plot], formats: Sequence[str]
    ) -> None:
        with showing_progress("Drawing the figures", len(figures)) as advance_to:
            files = with_figures(texts, figures, formats, advance_to)
        write_folder(folder, files)
        self.stdout.write(str(folder / PAGE))
