"""The settings of a campaign's report: its main measure, its baseline, and the end of judging.

The report opens with the main measure. The baseline is the run with which the others are compared.
"""

from evaluation.errors import examples
from evaluation.formats.runs import find_run
from judging.db.changes import changing
from judging.models import Campaign
from judging.models.reports import ReportSettings
from judging.refusals import NotFoundError


def stored_settings(campaign: Campaign) -> ReportSettings:
    """Return the campaign's settings, or the defaults if nobody has chosen any."""
    return ReportSettings.objects.filter(campaign=campaign).first() or ReportSettings()


def measure_names(campaign: Campaign) -> list[str]:
    """Return the measures that the campaign's report can have, once topics have results."""
    from judging.reports.analysis.measures import possible_measures  # NumPy is slow to load

    grades = campaign.grades.values_list("value", flat=True).distinct()
    return possible_measures(list(grades), list(campaign.label_sets.values_list("name", flat=True)))


def checked_measure(campaign: Campaign, given: str) -> str:
    """Return the report's spelling of a measure's name, or refuse an unknown measure."""
    names = measure_names(campaign)
    if given in names:
        return given
    for name in names:
        if name.casefold() == given.casefold():
            return name
    raise NotFoundError(f"The report has no measure {given!r}. It has {examples(names, 20)}.")


def checked_run(campaign: Campaign, given: str) -> str:
    """Return the stored name of the run that the user means, or refuse an unknown run."""
    names = sorted(campaign.runs.values_list("name", flat=True))
    if (name := find_run(given, names)) is None:
        raise NotFoundError(f"There is no run {given!r}. Runs: {examples(names, 10) or 'none'}.")
    return name


def save_settings(*, campaign: Campaign, measure: str | None, baseline: str | None) -> None:
    """Store the main measure and the baseline. None keeps a setting, and "" clears it."""
    chosen = {}
    if measure is not None:  # checking it loads large libraries, so that is done without the lock
        chosen["measure"] = measure and checked_measure(campaign, measure)
    with changing(campaign):
        if baseline is not None:
            chosen["baseline"] = baseline and checked_run(campaign, baseline)
        ReportSettings.objects.update_or_create(campaign=campaign, defaults=chosen)


def declare_judging_ended(*, campaign: Campaign) -> None:
    """Have the report test the differences between runs, for as long as no judgment is added."""
    with changing(campaign):
        ended_with = {"ended_with": _submitted(campaign)}
        ReportSettings.objects.update_or_create(campaign=campaign, defaults=ended_with)


def is_declared_ended(campaign: Campaign) -> bool:
    """Return whether the operator has declared the end, and no judgment has come since."""
    ended_with = stored_settings(campaign).ended_with
    return ended_with is not None and ended_with == _submitted(campaign)


def _submitted(campaign: Campaign) -> int:
    return campaign.judgments.filter(pending=False).count()
