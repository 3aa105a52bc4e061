"""`prefbest status`: show a campaign's progress."""

import json
import sys
import textwrap
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from typing import Any

from bandits.simulation.results import as_table
from evaluation.formats.ids import system_name
from judging.models import Campaign, Topic
from judging.notices.status import campaign_status
from judging.refusals import BadValueError
from judging.results.pools import describe_pools
from judging.text.wording import count_of
from prefbest.management.base import CampaignCommand
from prefbest.management.exit_codes import ExitCode, exit_code

_TEXT = """\
{name}: {phase}
Topics     {topics_done:,} of {topics:,} finished{reasons}
Pools      {passages:,} passages, {items:,} after merging those with identical text
Judgments  {judgments:,} counted, {judgments_leased:,} reserved in open tasks, \
about {judgments_left:,} still needed"""


class Command(CampaignCommand):
    help = "Show how far a campaign has come, what it is waiting for, and any verdict."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--format", choices=["text", "json"], default="text", help="Default: text."
        )
        parser.add_argument(
            "--exit-code",
            action="store_true",
            help=f"For a comparison of systems, exit with {ExitCode.LOST} if a system is worse "
            f"than the baseline, with {ExitCode.NOT_SETTLED} if the verdict is not settled, and "
            "otherwise with 0.",
        )
        parser.add_argument(
            "--system",
            help="With --exit-code, consider only this system. If there is no baseline, exit with "
            f"{ExitCode.LOST} if any other system is better.",
        )

    def run(self, campaign: Campaign, options: dict[str, Any]) -> None:
        system = options["system"] and system_name(options["system"])
        if options["exit_code"]:
            campaign.require_comparison("has no verdict to set the exit code by")
        elif system is not None:
            raise BadValueError("--system works only with --exit-code.")
        status, forecast = campaign_status(campaign)
        code = exit_code(status, system) if options["exit_code"] else ExitCode.PASSED
        if options["format"] == "json":
            self.stdout.write(json.dumps(status, indent=2))
        elif campaign.compares_systems:
            self.write_lines([*_comparison_lines(status), *_shared_lines(status)])
            self.write_lines(filter(None, [forecast, *status["notices"]]))
        else:
            self.stdout.write(_TEXT.format(**status, reasons="".join(_reasons(campaign))))
            if affected := status["topics_flagged"]:
                self.stdout.write(f"Warning    Topics that use excluded answers: {affected:,}")
            self.write_lines(_shared_lines(status))
            self.write_lines(filter(None, [describe_pools(campaign), forecast, *status["notices"]]))
        if code:
            self.stdout.flush()
            sys.exit(code)


def _reasons(campaign: Campaign) -> Iterator[str]:
    """Yield a line for each reason why topics have stopped. A tournament simply ends."""
    stopped = Counter(campaign.topics.exclude(stopped="").values_list("stopped", flat=True))
    for reason, count in stopped.most_common():
        cause = Topic.Stop(reason).label
        yield f"\n           {count:,} finished because {cause[0].lower()}{cause[1:]}"


def _comparison_lines(status: dict[str, Any]) -> Iterator[str]:
    """Yield the verdict, the leaderboard, and how far the judging has come."""
    yield f"{status['name']}: {status['phase']}"
    yield textwrap.fill(status["verdict"]["text"], 100, break_on_hyphens=False) + "\n\n"
    if status["judgments"] or status["identical_ties"]:
        yield as_table([dict(_cells(row)) for row in status["systems"]]) + "\n"
        yield from (note + "\n\n" for note in status["leaderboard_notes"])
    else:
        yield f"Systems    {', '.join(row['system'] for row in status['systems'])}"
    baseline = f" ({status['baseline']})" if status["baseline"] else ""
    yield f"Goal       {Campaign.Goal(status['goal']).label}{baseline}"
    yield f"Questions  {status['topics']:,}"
    yield (
        f"Judgments  {status['judgments']:,} counted, "
        f"{status['judgments_leased']:,} reserved in open tasks"
    )
    if ties := status["identical_ties"]:
        yield f"Identical  {count_of(ties, 'tie')} between identical answers, which nobody judged"
    if reused := status["reused_votes"]:
        yield f"Reused     {count_of(reused, 'vote')} from other systems that gave the same answers"
    if status["budget"] is None:
        yield "Budget     none, because judging stops by itself"


def _cells(row: dict[str, Any]) -> dict[str, str]:
    has_votes = bool(row["group"])
    return {
        "System": row["system"],
        "Score": f"{row['score']:.2f}" if has_votes else "",
        "95% interval": f"{row['low']:.2f} to {row['high']:.2f}" if has_votes else "",
        **{key.capitalize(): f"{row[key]:,}" for key in ("wins", "ties", "losses")},
    }


def _shared_lines(status: dict[str, Any]) -> Iterator[str]:
    """Yield the lines that both kinds of campaign have."""
    if status["budget"] is not None:
        yield f"Budget     {status['budget']:,} judgments"
    for model in status["models"]:
        line = f"Model      {model['label']}: {count_of(model['judgments'], 'judgment')}"
        if model["agreement"] is not None:
            line += f", agreeing with {model['agreement']:.0%} of people's"
        if model.get("systems"):
            line += f". Its own leaderboard puts {model['systems'][0]['system']} first"
        yield line
    if status["simulated"]:
        yield "Assessors  simulated"
