"""The API's routes, in the order of its reference. A route's docstring is its description there."""

from judging.web.api.routes import (
    account,
    assessors,
    campaigns,
    comparisons,
    creating,
    crowd,
    edits,
    exclusions,
    judgments,
    model_judges,
    payments,
    plans,
    report,
    results,
    runs,
    sharing,
    writes,
)

ROUTERS = [
    module.router
    for module in (
        *(account, creating, campaigns, comparisons, judgments, results, report, edits, runs),
        *(assessors, exclusions, plans, model_judges, crowd, payments, sharing, writes),
    )
]
