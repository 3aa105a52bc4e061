"""Best passages, the runs' scores, and downloads."""

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from judging.results.best import topic_results
from judging.results.exports import EXPORTS, caveats
from judging.results.scores import run_scores, unscored_topics
from judging.views.shortcuts import get_campaign, render_campaign


def best_passages(request: HttpRequest, campaign_id: int) -> HttpResponse:
    campaign = get_campaign(campaign_id)
    return render_campaign(
        request, campaign, "best", results=topic_results(campaign), notices=caveats(campaign)
    )


def run_list(request: HttpRequest, campaign_id: int) -> HttpResponse:
    campaign = get_campaign(campaign_id)
    return render_campaign(
        request,
        campaign,
        "runs",
        unscored=unscored_topics(campaign).count(),
        runs=run_scores(campaign),
        notices=caveats(campaign),
    )


def download_list(request: HttpRequest, campaign_id: int) -> HttpResponse:
    campaign = get_campaign(campaign_id)
    return render_campaign(
        request, campaign, "downloads", exports=EXPORTS, notices=caveats(campaign)
    )


def download(request: HttpRequest, campaign_id: int, kind: str) -> HttpResponse:
    campaign = get_campaign(campaign_id)
    if kind not in EXPORTS:
        raise Http404
    export = EXPORTS[kind]
    content = "".join(line + "\n" for line in export.lines(campaign))
    name = f"{slugify(campaign.name, allow_unicode=True) or 'campaign'}-{kind}.{export.extension}"
    response = HttpResponse(content, content_type="text/plain; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, name) or "attachment"
    return response
