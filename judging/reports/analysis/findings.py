"""Compute all the findings of a report, ready to be written in any format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress
from operator import attrgetter

from django.utils import timezone

from evaluation.errors import examples
from evaluation.output.escaping import csv_text
from judging.counting.schedules import schedule_of
from judging.db.backlog import snapshot_without_backlog
from judging.models import Assessor, Campaign
from judging.reports.analysis import trust
from judging.reports.analysis.headline import Headline, write_headline
from judging.reports.analysis.measures import MRR, NDCG, Measure, has_whole_grades, measure_runs
from judging.reports.analysis.method import describe_copies, method_paragraphs
from judging.reports.analysis.models import ModelReport, assess_models
from judging.reports.analysis.quality import Quality, assess_quality
from judging.reports.analysis.random_labels import RandomLabels, try_random_labels
from judging.reports.analysis.runs import RunTable, tabulate_runs
from judging.reports.analysis.topics import (
    TopicReport,
    describe_topic,
    probabilities_of_being_best,
    probability_lines,
)
from judging.reports.data import CampaignData, read_campaign
from judging.reports.render.tables import score_rows
from judging.reports.settings import is_declared_ended, stored_settings
from judging.reports.steps import Step
from judging.results.model_trust import judgments_saved
from judging.results.warnings import result_warnings
from judging.text.wording import count_of


@dataclass
class Analysis:
    """Everything that one report says."""

    data: CampaignData
    as_of: datetime
    #: No more judgments are expected, so the report tests whether differences are significant.
    ended: bool
    #: The warnings about the best passages, and those about the runs' scores.
    warnings: list[str]
    score_warnings: list[str]
    headline: Headline | None
    #: The paragraphs that say how the judgments were made.
    method: list[str]
    #: For an imported campaign, how it treats exact copies of a passage. Otherwise empty.
    copies_note: str
    run_table: RunTable
    topics: list[TopicReport]
    quality: Quality
    models: list[ModelReport]
    #: Whether the selector takes the models' scores as evidence.
    uses_models: bool
    #: About how many of people's judgments the models saved, if that is known.
    judgments_saved: int | None
    finals: trust.Replication | None
    halves: trust.Replication | None
    random_labels: RandomLabels | None
    #: The text of the export with this name.
    probabilities: str
    #: The measures that `prefbest evaluate` has too, and those on label sets.
    measures: list[Measure]

    @property
    def scores(self) -> str:
        """The text of the export with this name."""
        return csv_text(score_rows(list(self.data.runs), self.measures))

    @property
    def has_finals(self) -> bool:
        """Whether any topic's selector has played a final."""
        return any(topic.record.final for topic in self.topics)

    @property
    def expected_right(self) -> float:
        """The expected number of topics whose truly best passage is among those named best."""
        return sum(topic.confidence for topic in self.topics)

    @property
    def money_saved(self) -> float | None:
        """What the saved judgments would have cost, if the campaign has a price."""
        return self.data.campaign.cost_of(self.judgments_saved or 0)

    @property
    def topics_with_probabilities(self) -> int:
        """The number of topics whose result is not a model's alone."""
        return sum(not topic.record.model_alone for topic in self.topics)


def analyse(
    campaign: Campaign,
    *,
    name_of: Callable[[Assessor], str] = attrgetter("label"),
    declared_ended: bool = False,
    measure: str | None = None,
    baseline: str | None = None,
    begin: Callable[[Step], object] = lambda step: None,
    on_leaderboard: Callable[[Measure, list[str]], object] = lambda measure, run_names: None,
) -> Analysis:
    """Compute a campaign's report. `name_of` gives the name under which an assessor appears.

    Differences between runs are tested only when judging has ended, because each further test is
    another opportunity for a false lead. Judging has ended the first time that every topic is
    finished, or when the operator has `declared_ended`.

    A `measure` or a `baseline` replaces the campaign's stored setting. `begin` is called with each
    step as it begins. `on_leaderboard` is given the scores by MRR as soon as they are ready, and
    later those by the main measure.
    """
    begin(Step.READING)
    as_of = timezone.now()
    with snapshot_without_backlog(campaign):
        warnings, method = result_warnings(campaign), method_paragraphs(campaign)
        copies_note = describe_copies(campaign) if campaign.imported else ""
        data = read_campaign(campaign)
        settings = stored_settings(campaign)
        still_declared = is_declared_ended(campaign)
        ended = declared_ended or not data.could_go_on or still_declared
        tested_before = settings.ended_with is not None and not still_declared
        quality = assess_quality(data, name_of, ended=ended)
        models = assess_models(data)
        saved = judgments_saved(campaign) if models and not campaign.is_only_imported else None
    begin(Step.SCORING)
    measure = settings.measure if measure is None else measure

    def on_measure(scored: Measure) -> None:
        if scored.name in (MRR, measure):
            on_leaderboard(scored, list(data.runs))

    measures = measure_runs(data, on_measure)
    probabilities = probabilities_of_being_best(data.topics)
    begin(Step.COMPARING)
    baseline = settings.baseline if baseline is None else baseline
    run_table = tabulate_runs(
        data, measures, probabilities, ended=ended, main_measure=measure, baseline=baseline
    )
    begin(Step.CHECKING)
    mrr = next((each for each in measures if each.name == MRR), None)
    runs = dict(compress(data.runs.items(), mrr.measured)) if mrr else {}
    # A copy would have to work out the runs' ranks again.
    measured = data if len(runs) == len(data.runs) else replace(data, runs=runs)
    return Analysis(
        data=data,
        as_of=as_of,
        ended=ended,
        warnings=warnings,
        score_warnings=[
            *_setting_warnings(run_table, measure, baseline),
            *_score_warnings(data, ended=ended, tested_before=tested_before),
        ],
        headline=write_headline(run_table.columns[0], data) if run_table.columns else None,
        method=method,
        copies_note=copies_note,
        run_table=run_table,
        topics=[
            describe_topic(record, probabilities.get(record.query_id)) for record in data.reported
        ],
        quality=quality,
        models=models,
        judgments_saved=saved,
        uses_models=schedule_of(campaign).uses_models and not campaign.is_only_imported,
        finals=trust.compare_finals(measured),
        halves=trust.compare_halves(measured),
        random_labels=try_random_labels(data, measures),
        probabilities="".join(
            f"{line}\n" for line in probability_lines(data.topics, probabilities)
        ),
        measures=measures,
    )


def _score_warnings(data: CampaignData, *, ended: bool, tested_before: bool) -> Iterator[str]:
    if data.unranked:
        runs = sorted({name for names in data.unranked.values() for name in names})
        yield (
            f"The scores leave out {count_of(len(data.unranked), 'topic')} that an edit added "
            f"({examples(list(data.unranked))}), because the campaign has no ranking there by "
            f"{examples(runs)}. To have every topic scored, replace each such run by giving its "
            "file again."
        )
    if ended and data.could_go_on:
        yield (
            "The operator declared that judging has ended, although it could have gone on. The "
            "significance tests hold only if the runs' scores played no part in that decision."
        )
    if ended and (tested_before or data.campaign.resumed_after_finishing):
        yield (
            "Judging went on after the differences between runs had been tested. The p-values do "
            "not allow for that earlier test, so a false difference is more likely than they say."
        )
    if data.runs and not has_whole_grades(data.qrels):
        yield f"{NDCG} is left out, because some grades are not whole numbers."
    if data.campaign.top > 1:
        yield (
            f"MRR accepts any of a topic's best {data.campaign.top} passages. The probabilities, "
            "Expected MRR and the checks on finals and halves are about the single best passage."
        )


def _setting_warnings(run_table: RunTable, measure: str, baseline: str) -> list[str]:
    if not run_table.columns:
        return []
    main, warnings = run_table.columns[0].measure.name, []
    if measure and measure != main:
        warnings.append(f"No run has a score by {measure}, so the report opens with {main}.")
    elif not measure and main != MRR:
        warnings.append(
            f"The report opens with {main} until a topic has a best passage, and then with MRR."
        )
    if baseline and run_table.baseline is None:
        is_stored = any(row.name == baseline for row in run_table.rows)
        cause = f"has no score by {main}" if is_stored else "is no longer one of the runs"
        warnings.append(f"The baseline, {baseline}, {cause}, so the report has no baseline.")
    return warnings
