"""The address of every page about campaigns, for operators and for assessors."""

from django.urls import URLPattern, URLResolver, include, path

from judging.db.backlog import try_to_finish_backlog
from judging.web.assessor import crowd_worker, invited
from judging.web.operator import campaigns, housekeeping, operators, plans, results, runs, topics
from judging.web.operator.comparisons.overview import verdict_page
from judging.web.operator.comparisons.plans import comparison_plan
from judging.web.operator.comparisons.questions import question_detail
from judging.web.operator.shortcuts import by_kind, campaign_page, with_campaign
from judging.web.urls import creating, crowds, edits, model_judges, people, reports

_OVERVIEW = by_kind(passages=campaigns.overview, systems=verdict_page)
_TOPIC = by_kind(passages=topics.topic_detail, systems=question_detail)
_PLAN = by_kind(passages=plans.campaign_plan, systems=comparison_plan)

_campaign_patterns: list[URLPattern | URLResolver] = [
    campaign_page("", _OVERVIEW, "campaign"),
    campaign_page("pause/", campaigns.pause, "pause"),
    campaign_page("settings/", campaigns.edit_settings, "settings"),
    campaign_page("rename/", housekeeping.rename, "rename"),
    campaign_page("copy/", housekeeping.copy, "copy"),
    campaign_page("archive/", housekeeping.archive, "archive"),
    path("delete/", with_campaign(housekeeping.delete, try_to_finish_backlog), name="delete"),
    campaign_page("runs/", by_kind(passages=runs.run_list), "runs"),
    campaign_page("runs/<int:run_id>/replace/", by_kind(passages=runs.replace), "replace-run"),
    campaign_page("runs/<int:run_id>/remove/", by_kind(passages=runs.remove), "remove-run"),
    campaign_page("operators/", operators.operator_list, "operators"),
    campaign_page("topics/<int:topic_id>/", _TOPIC, "topic"),
    campaign_page("plan/", _PLAN, "campaign-plan"),
    campaign_page("best/", by_kind(passages=results.best_passages), "best"),
    campaign_page("downloads/", results.download_list, "downloads"),
    campaign_page("downloads/<slug:kind>/", results.download, "download"),
    path("report/", include(reports.patterns)),
    path("crowd/", include(crowds.patterns)),
    *people.patterns,
    *edits.patterns,
    *model_judges.patterns,
]

urlpatterns = [
    path("judge/<slug:token>/", invited.judge, name="judge"),
    path("work/<slug:token>/", crowd_worker.work, name="crowd-work"),
    path("crowd/<slug:key>/", crowd_worker.arrival, name="crowd-arrival"),
    path("", campaigns.campaign_list, name="campaigns"),
    path("campaigns/", include(creating.patterns)),
    path("campaigns/<int:campaign_id>/", include(_campaign_patterns)),
    path("plans/<slug:key>/", plans.plan_page, name="plan"),
    path("plans/<slug:key>/plot.png", plans.plan_plot, name="plan-plot"),
]
