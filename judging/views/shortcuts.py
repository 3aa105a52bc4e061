from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from judging.models import Campaign
from judging.results.progress import phase

_TABS = {
    "campaign": "Progress",
    "assessors": "Assessors",
    "best": "Best passages",
    "runs": "Runs",
    "downloads": "Downloads",
    "settings": "Settings",
}


def get_campaign(campaign_id: int) -> Campaign:
    """The one way in which operator pages reach a campaign."""
    return get_object_or_404(Campaign, pk=campaign_id)


def render_campaign(
    request: HttpRequest, campaign: Campaign, page: str, **context: object
) -> HttpResponse:
    context |= {"campaign": campaign, "phase": phase(campaign), "tabs": _TABS}
    return render(request, f"operator/{page}.html", context)
