"""The `create` command."""

import shlex
from typing import Any

from django.core.management.base import CommandParser

from bandits.parameters import split_assignments
from bandits.registry import DEFAULT_SELECTOR, LIVE_SELECTORS, default_selector
from bandits.selectors.clarke import Clarke
from bandits.simulation.results import as_table
from judging.access.ownership import account_called
from judging.campaigns.comparisons.inputs import AnswerFileFields
from judging.campaigns.comparisons.lists import DEFAULT_DEPTH
from judging.campaigns.comparisons.preview import preview_comparison
from judging.campaigns.comparisons.reading import AnswerFiles, comparison_for, read_comparison
from judging.campaigns.comparisons.settings import COMPARISON_SETTINGS, GOAL_SETTINGS
from judging.campaigns.comparisons.storing import create_comparison
from judging.campaigns.drafts import Files, read_draft
from judging.campaigns.inputs import CampaignFileFields, PoolFields
from judging.campaigns.preview import CampaignPreview, preview
from judging.campaigns.settings import OPTIONAL_SETTINGS, complete_settings
from judging.campaigns.storing import create_campaign, require_free_name
from judging.db.changes import after_changes
from judging.models import Campaign
from judging.selection.advancing import advance_campaign
from judging.text.wording import count_of
from prefbest.database.preparing import prepare_database
from prefbest.management import base, comparisons
from prefbest.management.datasets import add_options_with_dataset, values_with_dataset
from prefbest.management.options import add_field_options, add_owner_option, setting_fields

_FILES = CampaignFileFields.base_fields
_POOLS = PoolFields.base_fields
_SETTINGS = setting_fields(*OPTIONAL_SETTINGS)
_ANSWERS = {"answers": AnswerFileFields.base_fields["answers"]}
#: Any of these options makes the campaign a comparison of systems.
_MAKING_A_COMPARISON = ("answers", "compare_runs", "goal", "baseline")
_ONLY_FOR_COMPARISONS = ("column", "margin", "criterion", "no_ties", "no_markdown")
_ONLY_FOR_PASSAGES = ("qrels", "pool", "pools_from", "selector", "param", "top", "min_pool")
#: Their defaults depend on the kind of campaign, so the parser must leave them unset.
_WITHOUT_DEFAULTS = (*GOAL_SETTINGS, "top", "min_pool", "depth")


class Command(base.Command):
    help = "Create a campaign from topics and passages, or from systems' answers."
    help_details = (
        "A campaign finds the best passages for each topic (a question) by having people, its "
        "assessors, compare two passages at a time. They work in tasks of a few pairs, and each "
        "answer is a judgment. The passages to compare for a topic are its pool. Pools come from "
        "--pool if you give it, otherwise from --qrels, and otherwise from --runs, unless "
        "--pools-from says otherwise. With --answers or --compare-runs, the campaign is instead a "
        "comparison of systems: assessors see two systems' answers to a question, until it is "
        "settled which system is better."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", help="A name for the new campaign.")
        add_options_with_dataset(parser, _FILES)
        add_field_options(parser, _POOLS)
        parser.add_argument(
            "--selector",
            help="The algorithm that chooses which pairs are judged. It is one of "
            f"{', '.join(LIVE_SELECTORS)}. Default: {DEFAULT_SELECTOR}. The published tournament "
            f"is {Clarke.name}.",
        )
        parser.add_argument("--param", action="append", metavar="KEY=VALUE", help=_param_help())
        parser.add_argument(
            "--dry-run",
            action="store_true",
            help="Check the files and print a preview of the campaign, but store nothing.",
        )
        add_owner_option(parser)
        add_field_options(parser, _SETTINGS)
        _add_comparison_options(parser)

    def handle(self, *args: str, name: str, **options: Any) -> None:
        if any(options[each] for each in _MAKING_A_COMPARISON):
            reason = "is for finding the best passages, and not for a comparison of systems"
            comparisons.refuse_options(options, _ONLY_FOR_PASSAGES, reason)
            self._compare_systems(name, options)
        else:
            reason = "is for a comparison of systems, which needs --answers or --compare-runs"
            comparisons.refuse_options(options, _ONLY_FOR_COMPARISONS, reason)
            self._find_passages(name, options["selector"], options)
        if options["dry_run"]:
            self.stdout.write("Nothing was stored. To create the campaign, leave out --dry-run.")

    def _compare_systems(self, name: str, options: dict[str, Any]) -> None:
        settings = base.field_values(options, setting_fields(*COMPARISON_SETTINGS, "depth"))
        for each in ("ties", "markdown"):
            settings[each] = False if options[f"no_{each}"] else options[each] or None
        of_runs = bool(options["runs"])
        if not of_runs:
            comparisons.refuse_options(options, ("depth", "dataset"), "needs --runs")
        campaign = comparison_for(name, of_runs=of_runs, **settings)
        fields = AnswerFileFields.base_fields | {"test_pairs": _FILES["test_pairs"]}
        files = AnswerFiles(**values_with_dataset(options, fields, ("topics", "passages")))
        prepare_database()
        require_free_name(campaign.name)
        owner = None if options["owner"] is None else account_called(options["owner"])
        roles, skip_missing = comparisons.chosen_roles(options), options["skip_missing"]
        draft = read_comparison(campaign, files, roles=roles, skip_missing=skip_missing)
        summary = preview_comparison(campaign, draft)
        if options["dry_run"]:
            self.write_lines(comparisons.table_lines(draft, summary))
        else:
            with after_changes(advance_campaign):
                create_comparison(campaign=campaign, draft=draft, creator=owner)
        self.write_warnings(summary.warnings)
        self.stdout.write(
            f"{'Would create' if options['dry_run'] else 'Created'} {campaign.name}: "
            f"{summary.added.summary}, with {count_of(len(draft.test_pairs), 'test pair')}."
        )
        self.write_lines(comparisons.creation_lines(campaign, draft, summary))
        if not options["dry_run"]:
            command = f"prefbest plan {shlex.quote(campaign.name)}"
            self.stdout.write(f"To forecast how many judgments that takes, run: {command}")
        if files.test_pairs:
            self.show_test_pair(draft.test_pairs[0])

    def _find_passages(self, name: str, selector: str | None, options: dict[str, Any]) -> None:
        params = split_assignments(" ".join(options["param"] or []).split())
        selector = default_selector(params) if selector is None else selector
        values = base.field_values(options, _SETTINGS)
        settings = {key: value for key, value in values.items() if value is not None}
        campaign = Campaign(name=name, selector=selector, params=params, **settings)
        complete_settings(campaign)
        files = Files(**values_with_dataset(options, _FILES))
        pool_choices = base.field_values(options, _POOLS)
        prepare_database()
        require_free_name(campaign.name)
        owner = None if options["owner"] is None else account_called(options["owner"])
        draft = read_draft(campaign, files, **pool_choices)
        summary = preview(campaign, draft)
        if options["dry_run"]:
            self.stdout.write(f"{_topic_table(summary)}\n\n")
        else:
            with after_changes(advance_campaign):
                create_campaign(campaign=campaign, draft=draft, creator=owner)
        self.write_warnings(summary.warnings)
        budget = "" if campaign.budget is None else f"The budget is {campaign.budget:,}. "
        self.stdout.write(
            f"{'Would create' if options['dry_run'] else 'Created'} {campaign.name}: "
            f"{count_of(len(summary.topics), 'topic')}, "
            f"{count_of(summary.passages, 'pooled passage')}, "
            f"{count_of(summary.items, 'item')} after merging duplicates, "
            f"{count_of(summary.runs, 'run')}, {count_of(summary.test_pairs, 'test pair')}.\n"
            f"{summary.pool_source}\n"
            f"{_pool_sizes(min(draft.pool_sizes), max(draft.pool_sizes))}\n"
            f"The selector, which chooses the pairs, is {campaign.selector}. "
            "It cannot be changed once the campaign exists.\n"
            f"Expect about {campaign.priced(summary.judgments)}. {budget}"
            f"The seed is {campaign.seed}."
        )
        if files.test_pairs:
            self.show_test_pair(draft.test_pairs[0])


def _add_comparison_options(parser: CommandParser) -> None:
    add_field_options(parser, _ANSWERS)
    comparisons.add_column_option(parser)
    parser.add_argument(
        "--compare-runs",
        action="store_true",
        help="Compare the systems of --runs, by showing each one's top results as a list. A list "
        f"has {DEFAULT_DEPTH} results, unless you give --depth.",
    )
    add_field_options(parser, setting_fields(*GOAL_SETTINGS))
    parser.add_argument(
        "--no-ties", action="store_true", help="In a comparison, make assessors choose one answer."
    )
    parser.add_argument(
        "--no-markdown", action="store_true", help="In a comparison, show answers as plain text."
    )
    parser.set_defaults(**dict.fromkeys(_WITHOUT_DEFAULTS))


def _pool_sizes(smallest: int, largest: int) -> str:
    if smallest == largest:
        return f"Each pool has {count_of(largest, 'item')}."
    return f"The pools have {smallest:,} to {largest:,} items."


def _topic_table(summary: CampaignPreview) -> str:
    return as_table(
        [
            {
                "Topic": topic.query_id,
                "Passages": f"{topic.passages:,}",
                "Items": f"{topic.items:,}",
                "Expected judgments": f"{topic.judgments:,.0f}",
            }
            for topic in summary.topics
        ]
    )


def _param_help() -> str:
    described = (
        " ".join([f"{name}:", *(f"{each.name}={each.default}" for each in kind.parameters)])
        for name, kind in LIVE_SELECTORS.items()
        if kind.parameters
    )
    return (
        "Set one of the selector's own parameters. You can repeat this option. "
        f"The defaults are, for {'; '.join(described)}."
    )
