"""Advancing a campaign: each selector that has new results takes a step, and the step is stored."""

from collections.abc import Callable

from judging.counting.schedules import BudgetShares, CampaignWideRounds, FixedRounds, schedule_of
from judging.db.backlog import finish_backlog
from judging.db.locks import reload
from judging.models import Campaign, Task, Topic
from judging.selection import adaptive_steps, forfeits, stages, steps
from judging.selection.steps import Step
from judging.selection.storing_steps import store_steps

#: For each kind of schedule, the function that works out the next steps.
_NEXT_STEPS = {
    FixedRounds: steps.next_steps,
    BudgetShares: steps.next_steps,
    CampaignWideRounds: adaptive_steps.next_steps,
}
#: Advancing ends once assessors have submitted tasks during this many of its steps.
_MOST_BUSY_STEPS = 3


def advance_campaign(campaign: Campaign, unless: Callable[[], bool] = bool) -> None:
    """Finish the campaign's backlog, and advance topics until none needs it.

    Two processes may run this at the same time. `unless` is asked after each transaction, and can
    end the work early.

    Assessors who keep submitting tasks could keep a command here for as long as they work. Each
    submitted task also queues the background worker, so after a few steps the rest is left to it.
    """
    reload(campaign)
    is_busy = watch_for_submitted_tasks(campaign)
    while campaign.backlog or campaign.topics_to_advance().exists():
        if campaign.backlog:
            finish_backlog(campaign, unless)
        elif is_busy():
            return
        elif campaign.compares_systems:
            from judging.selection import system_steps  # it loads SciPy, which is slow

            system_steps.take_step(campaign)
        elif worked_out := _NEXT_STEPS[type(schedule_of(campaign))](campaign):
            for step in worked_out:
                _forfeit_dropped_items(step)
            store_steps(campaign, worked_out)
        if unless():
            return


def watch_for_submitted_tasks(campaign: Campaign) -> Callable[[], bool]:
    """Return a function that says whether assessors keep the campaign from catching up.

    It says so once several of its calls have found that more tasks have ended since the last.
    """
    ended = Task.objects.filter(assessor__campaign=campaign, ended_at__isnull=False)
    unfinished = campaign.topics.exclude(state=Topic.State.DONE)
    counts_seen: set[int] = set()

    def is_busy() -> bool:
        if isinstance(schedule_of(campaign), FixedRounds):
            return False  # only a whole round of answers causes a step, so this always catches up
        counts_seen.add(ended.count())
        # If all topics are done, the newest answers may undo that, and every caller must know.
        return len(counts_seen) > _MOST_BUSY_STEPS and unfinished.exists()

    return is_busy


def _forfeit_dropped_items(step: Step) -> None:
    """Decide the step's duels that have a dropped item. That can complete whole rounds."""
    if dropped := stages.dropped_entrants(step.topic.entrants):
        asked, step.duels = step.duels, []
        while asked:
            step.duels += forfeits.forfeit(step.selector, asked, dropped)
            asked = step.selector.ask()
        step.finished = step.selector.done
