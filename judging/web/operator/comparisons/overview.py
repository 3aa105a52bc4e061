"""A comparison's first page, with its verdict and its leaderboard."""

from typing import TYPE_CHECKING, NamedTuple

from django.http import HttpRequest, HttpResponse

from judging.models import Campaign
from judging.notices.operator import operator_notices
from judging.results.comparison import leaderboard_of
from judging.results.finish_time import finish_time
from judging.results.progress import progress
from judging.selection.comparison import Comparison
from judging.web.operator.shortcuts import render_campaign

if TYPE_CHECKING:
    from evaluation.systems.leaderboards import Standing


class _Row(NamedTuple):
    standing: "Standing"
    #: The share of its votes that the system won, with a tie as half a win.
    share: str
    #: Where the interval starts, where the score is and where the interval ends, in a picture.
    places: list[str]


def verdict_page(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    """Show what the votes say so far, and how far the judging has come."""
    comparison, current = Comparison(campaign), progress(campaign)
    board = leaderboard_of(comparison)
    reach = max((max(-row.low, row.high) for row in board if row.group), default=1) or 1
    return render_campaign(
        request,
        campaign,
        "comparison/verdict",
        verdict=comparison.verdict,
        rows=[_row(standing, reach) for standing in board],
        board=board,
        identical_ties=len(board.votes) - len(comparison.votes),
        reused_votes=comparison.reused_votes,
        totals=current.totals(),
        finish=finish_time(campaign, current),
        reasons=operator_notices(campaign),
    )


def _row(standing: "Standing", reach: float) -> _Row:
    votes = standing.wins + standing.ties + standing.losses
    share = f"{(standing.wins + standing.ties / 2) / votes:.0%}" if votes else ""
    values = (standing.low, standing.score, standing.high)
    return _Row(standing, share, [f"{50 + 47 * value / reach:.1f}%" for value in values])
