"""The methods of a campaign by which a program gets pairs and adds judgments."""

import io
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from evaluation.formats.preferences import read_preferences
from prefbest.client import inputs
from prefbest.client.api import Reply
from prefbest.client.base import CampaignRoutes
from prefbest.client.errors import Error, reading_input
from prefbest.client.frames import frame
from prefbest.client.functions import (
    Answers,
    Judge,
    ModelsAnswer,
    PersonsAnswer,
    ask_as_model,
    ask_as_person,
    model_of,
)
from prefbest.client.inputs import Table
from prefbest.client.pairs import Pair

if TYPE_CHECKING:
    from pandas import DataFrame


class JudgingMethods(CampaignRoutes):
    """A part of `Campaign`."""

    def requests(self, assessor: str | None = None) -> list[Pair]:
        """Return the pairs that need judging now. Their answers decide the next pairs.

        Args:
            assessor: The person who will answer. The list then has each pair that they have not
                answered, once, and from now on the campaign waits for their opinion. Without it,
                a pair is listed once for each judgment that it needs.
        """
        if assessor is not None:
            self._send("POST", "/assessors", labels=[assessor], by_file=True)
        items = self._items("/requests", assessor=assessor)
        pairs = [Pair(*(item[field] for field in Pair._fields)) for item in items]
        if assessor is None:
            self._unanswered = Counter(_key(pair.topic, pair.left, pair.right) for pair in pairs)
        return pairs

    def add(
        self,
        judgments: Table,
        *,
        assessor: str | None = None,
        model: str | None = None,
        again: bool | None = None,
        winner_first: bool = False,
    ) -> Reply:
        """Add judgments: all of them, or none. They count as people's unless you give `model`.

        Args:
            judgments: Rows of `(topic, left, right, winner)`, each perhaps with its assessor, or a
                data frame or a file with such columns. The winner is one of the two ids, or
                `equal` or `both-bad` for a tie.
            assessor: The person who gave every answer.
            model: The name of the model that gave them. They may then be on any pairs. They are
                kept apart from people's, and they fill no request. The rows in the
                `details["unsaved"]` of an error from `judge` name their model themselves.
            again: Whether rows without an assessor are new even if the same were added before. By
                default that holds only for one answer to each pair that `requests` has just
                listed, and never for a file.
            winner_first: Read a file of three columns with no header as `topic winner loser`.

        Returns:
            The number `stored`. For people, also how many are `counted`, `uncounted` or
            `repeated`, the campaign's `total`, and the number of the `file` for `withdraw`.
        """
        if isinstance(judgments, Iterator) and not isinstance(judgments, io.IOBase):
            judgments = list(judgments)  # the rows are read twice
        named = model_of(judgments)
        if (model := named if model is None else model) is not None:
            if assessor is not None or again:
                raise Error("bad_value", "“assessor” and “again” are for people, not for a model.")
            tables = {"judgments": judgments}
            return self._upload("/model-judgments", tables, model=model, winner_first=winner_first)
        answered, is_file = Counter[tuple[str, ...]](), inputs.is_path(judgments)
        with reading_input():
            source = inputs.source_of("judgments", judgments)
            if is_file:  # it may answer any of them
                answered = self._unanswered
            elif self._unanswered:
                # The server refuses spaces in ids, unless the campaign compares systems.
                rows = read_preferences(source, of_systems=True).with_ties()
                answered.update(_key(row.query_id, row.left, row.right) for row in rows)
        if again is None:  # a file may be left over from an earlier round
            again = not is_file and bool(answered) and answered <= self._unanswered
        # This comes first, so that a second try after a lost reply is checked for repeats.
        before, self._unanswered = self._unanswered, self._unanswered - answered
        file = {"judgments": judgments if is_file else source}
        try:
            return self._upload(
                "/judgments", file, assessor=assessor, again=again, winner_first=winner_first
            )
        except Error as error:
            if error.code in ("bad_file", "bad_value", "invalid_input"):
                self._unanswered = before
            raise

    def add_scores(self, scores: Table, *, model: str) -> Reply:
        """Add a model's score for each passage or answer, and return the number `stored`.

        Args:
            scores: Scores or grades, in any form that a run may have. Higher is better.
            model: The model's name. The scores replace its earlier scores for the same passages.
        """
        return self._upload("/model-scores", {"scores": scores}, model=model)

    def judge(
        self,
        function: Judge,
        *,
        assessor: str | None = None,
        model: str | None = None,
        limit: int | None = None,
        opponents: int | None = None,
    ) -> int:
        """Call a function for each pair, store its answers, and return how many it gave.

        Give either `assessor` or `model`, to say whose answers they are. If the function raises an
        error or you interrupt it, its answers so far are stored, and a later call continues.

        Args:
            function: Takes a `Pair`, and returns `"left"`, `"right"`, the winner's id, `"equal"`
                or `"both-bad"`. It returns None to leave the pair unanswered.
            assessor: The person whose answers the function gives, for example by asking them.
                They get the open pairs, round after round, until none is left for them.
            model: The model that the function asks. As with `prefbest judge`, it gets pairs of its
                own from every pool, each in both orders. Its answers are kept apart from people's.
            limit: The most times to call the function.
            opponents: For a model, with how many others each text is compared. The default is 8.
        """
        if (assessor is None) == (model is None):
            raise Error(
                "bad_value",
                'Say whose answers the function gives: assessor="NAME" for a person, or '
                'model="NAME" for a model. Only people\'s answers count as judgments in results.',
            )
        as_row = (
            partial(PersonsAnswer, assessor=str(assessor))
            if model is None
            else partial(ModelsAnswer, model=model)
        )
        with Answers(function, as_row, partial(self.add, assessor=assessor), limit) as answers:
            if model is None:
                ask_as_person(answers, lambda: self.requests(assessor))
            else:
                ask_as_model(answers, self._api, self._path, model, opponents)
        return answers.given

    def judgments(self, *, uncounted: bool = False) -> "DataFrame":
        """Return people's judgments, oldest first, in a form that `evaluate` and `add` take.

        Args:
            uncounted: Also return those that do not count, such as an excluded assessor's.
        """
        rows = [row for row in self._judgment_rows() if uncounted or row["counted"]]
        columns = ("topic", "left", "right", "winner", "assessor", "counted")
        return frame(rows, *columns, "id").drop(columns="id")

    def files(self) -> "DataFrame":
        """Return a row for each file of judgments that was added. Each call of `add` makes one."""
        return frame(self._items("/files"), "number", "name", "judgments", "counted")

    def file_lines(self, number: int) -> str:
        """Return the lines of the added file with this number, even if it was withdrawn."""
        return self._file(f"/files/{number:d}").decode()

    def withdraw(self, number: int) -> Reply:
        """Take back the added file with this number, and reopen the rounds that used it."""
        return self._send("DELETE", f"/files/{number:d}")

    def _judgment_rows(self) -> list[Reply]:
        return self._api.items_by_id(f"{self._path}/judgments")


def _key(topic: str, left: str, right: str) -> tuple[str, ...]:
    return topic, *sorted((left, right))
