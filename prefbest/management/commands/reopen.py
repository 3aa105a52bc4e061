"""`prefbest reopen` has pairs of closed rounds judged again."""

import json
from argparse import ArgumentParser
from typing import Any

from judging.counting import budget
from judging.models import Campaign
from judging.notices.exclusion import budget_warning
from judging.results.inputs import topics_called
from judging.selection.after_exclusion import (
    RECOMMENDED_SCOPE,
    Scope,
    reopen_topics,
    reopening_options,
    second_opinion_cost,
)
from judging.selection.reopening import reopen_finals, require_reopenable
from judging.text.wording import count_of
from prefbest.management.base import CampaignCommand
from prefbest.management.people import add_format_option, option_lines


class Command(CampaignCommand):
    help = "After an exclusion, reopen the finals or the topics whose result could change."
    help_details = "Reopening asks for more judgments, and cannot be undone."

    def add_options(self, parser: ArgumentParser) -> None:
        which = parser.add_mutually_exclusive_group()
        which.add_argument(
            "--scope",
            choices=Scope.values,
            default=RECOMMENDED_SCOPE,
            help=" ".join(f"{scope.value}: {scope.label}." for scope in Scope)
            + f" Default: {RECOMMENDED_SCOPE}.",
        )
        which.add_argument(
            "--second-opinion",
            action="store_true",
            help="Reopen the finals that reused one person's answer, now that another can judge.",
        )
        parser.add_argument(
            "--topics", nargs="+", metavar="ID", help="Consider only the topics with these ids."
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="Show what it would cost, and change nothing."
        )
        add_format_option(parser)

    def run(self, campaign: Campaign, options: dict[str, Any]) -> None:
        require_reopenable(campaign)
        only = options["topics"] and topics_called(campaign, options["topics"])
        if options["second_opinion"]:
            topics, judgments = second_opinion_cost(campaign, only)
            if not options["dry_run"]:
                reopen_finals(campaign=campaign, topics=topics)
            others = []
        else:
            scope, ways = Scope(options["scope"]), reopening_options(campaign, only=only)
            topics, judgments = ways[scope].topics, ways[scope].judgments
            if warning := budget_warning(ways[scope], budget.left(campaign)):
                self.warn(warning)
            if not options["dry_run"]:
                topics = reopen_topics(campaign=campaign, scope=scope, only=only)
            shows_ways = ways[Scope.ALL].topics and (options["dry_run"] or not topics)
            others = option_lines(campaign, ways) if shows_ways else []
        if options["format"] == "json":
            facts = {"topics": [topic.query_id for topic in topics], "judgments": judgments}
            self.stdout.write(json.dumps(facts, indent=2))
            return
        done = "This would reopen" if options["dry_run"] else "Reopened"
        cost = f"which will take about {campaign.priced(judgments)}"
        summary = f"{done} {count_of(len(topics), 'topic')}, {cost}."
        nothing = "This scope reopens no topic." if others else "No topic needs reopening."
        self.write_lines([summary if topics else nothing, *others])
