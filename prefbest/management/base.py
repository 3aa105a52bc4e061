"""The base classes of prefbest's commands, and how a command opens the files that it is given."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django import forms
from django.core.management.base import BaseCommand, CommandParser

from evaluation import InputError
from evaluation.errors import examples
from evaluation.formats.fields import excerpt
from evaluation.formats.known_pairs import KnownPair
from evaluation.formats.preferences import Preferences, read_preferences
from evaluation.formats.source import Source, as_source
from judging.campaigns.catching_up import catch_up
from judging.campaigns.inputs import ManyFilesField
from judging.campaigns.kept_files import WatchedFile
from judging.crowd.publishing.controls import finish_erasing
from judging.db.changes import after_changes
from judging.models import Campaign
from judging.refusals import BadValueError, NotFoundError
from judging.selection.advancing import advance_campaign
from judging.text.wording import count_of, setting
from prefbest.database.preparing import prepare_database
from prefbest.management.options import flag
from prefbest.management.progress import showing_progress

_LARGE_FILE_BYTES = 20_000_000


class Command(BaseCommand):
    """A command of prefbest. Its `help` is the one sentence that `prefbest --help` shows."""

    #: Further sentences for the command's own `--help`.
    help_details = ""
    requires_system_checks = ()
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.description = f"{self.help} {self.help_details}".strip()
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        """Run the command. Where a refusal names a setting, show this command's option for it."""
        try:
            return super().execute(*args, **options)
        except InputError as error:
            message = str(error)
            for name in options:
                message = message.replace(setting(name), flag(name))
            if message == str(error):
                raise
            raise InputError(message) from error

    def warn(self, message: str) -> None:
        self.stderr.write(f"Warning: {message}", self.style.WARNING)

    def write_warnings(self, messages: Iterable[str]) -> None:
        for message in messages:
            self.warn(message)

    def write_lines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.stdout.write(line)

    def show_test_pair(self, pair: KnownPair) -> None:
        """Print a test pair, so that the user sees if the file has the worse text first.

        Such a file reads without an error, and every careful assessor would fail its pairs.
        """
        question, better, worse = map(excerpt, pair)
        self.stdout.write(f"In the first test pair, for {question}, {better} beats {worse}.")


class CampaignCommand(Command):
    """A command whose first argument is a campaign's name.

    There may be no background worker, so the command itself ends overdue tasks and advances the
    campaign. It does so before `run`, and advances it again if `run` has changed it.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", help="The campaign's name.")
        self.add_options(parser)

    def add_options(self, parser: ArgumentParser) -> None:
        """Add the arguments that follow the campaign's name."""

    def handle(self, *args: str, name: str, **options: Any) -> None:
        prepare_database()
        campaign = _campaign_called(name)
        self.prepare(campaign)
        with after_changes(advance_campaign):
            self.run(campaign, options)

    def prepare(self, campaign: Campaign) -> None:
        """Do the campaign's outstanding work."""
        catch_up(campaign=campaign)
        finish_erasing(campaign.pk, wait=False)

    def run(self, campaign: Campaign, options: dict[str, Any]) -> None:
        raise NotImplementedError


def _campaign_called(name: str) -> Campaign:
    campaigns = {campaign.name: campaign for campaign in Campaign.objects.order_by("pk")}
    if name in campaigns:
        return campaigns[name]
    if not campaigns:
        raise NotFoundError(
            f"There is no campaign {name!r}, nor any other. Check that PREFBEST_HOME names your "
            "data folder."
        )
    raise NotFoundError(
        f"There is no campaign {name!r}. There are: {examples(list(campaigns), 10)}."
    )


def field_values(options: Mapping[str, Any], fields: Mapping[str, forms.Field]) -> dict[str, Any]:
    """Return the values of the options made from these fields, with each file as a `Source`."""
    values: dict[str, Any] = {}
    for name, field in fields.items():
        if isinstance(field, ManyFilesField):
            values[name] = list(map(file_source, options[name] or []))
        elif options[name] is None:
            values[name] = None
        elif isinstance(field, forms.FileField):
            values[name] = file_source(options[name])
        else:
            try:
                values[name] = field.clean(options[name])
            except forms.ValidationError as error:
                raise BadValueError(f"{flag(name)}: {error.messages[0]}") from error
    return values


def file_source(name: str) -> Source:
    """Return a file named on the command line. Reading a large file shows its progress."""

    @contextmanager
    def open_with_progress() -> Iterator[IO[bytes]]:
        with (
            showing_progress(f"Reading {source.name}", path.stat().st_size) as advance_to,
            WatchedFile(path, advance_to) as file,
        ):
            yield file

    path, source = Path(name), as_source(name)
    if path.is_file() and path.stat().st_size > _LARGE_FILE_BYTES:
        return Source(source.name, open_with_progress)
    return source


def read_judgments(name: str, warn: Callable[[str], None], *, ties: bool = False) -> Preferences:
    """Return the preferences in a file named on the command line. Refuse a file that has none.

    With `ties`, the caller uses the file's ties too.
    """
    source = file_source(name)
    prefs = read_preferences(source)
    if not (prefs.rows or (ties and prefs.ties)):
        other = " other than ties" if prefs.ties_skipped else ""
        raise source.error(None, f"the file has no judgments{other}.")
    for message in prefs.doubts:
        warn(message)
    if prefs.ties_skipped and not ties:
        warn(f"Skipped {count_of(prefs.ties_skipped, 'tie')}, where neither passage won.")
    return prefs
