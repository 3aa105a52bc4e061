"""Makes a leaderboard, which lists systems by their scores, with intervals and ranges of ranks."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluation.errors import InputError, examples
from evaluation.formats.votes import VotesLike, read_votes
from evaluation.output.grids import Grid
from evaluation.systems import figures, tables
from evaluation.systems.effects import length_effect, side_effect
from evaluation.systems.fitting import Fit, Floats, Indices, fit_scores
from evaluation.systems.head_to_head import count_votes, find_cycles
from evaluation.systems.model_help import ModelHelp, find_help
from evaluation.systems.uncertainty import (
    WIDEST_MARGIN,
    Uncertainty,
    bias_of_the_mean,
    find_surprises,
    margins_around_range,
    measure_uncertainty,
    rank_ranges,
)
from evaluation.systems.votes import Votes

_FEW_QUESTIONS = 10
_POINTS_IN_COURSE = 25
_MOST_CATEGORIES = 200


class Standing(NamedTuple):
    """One system's row in a leaderboard.

    Attributes:
        system: The system's name.
        score: Its Bradley-Terry score, in logits. The mean of the scores is 0.
        low: The lower end of the score's 95% interval.
        high: The upper end.
        wins: The number of votes that it won.
        ties: The number of its votes that were ties.
        losses: The number of votes that it lost.
        rank: Its place by score, counted from 1. Equal scores share a place, and a system with no
            vote takes no place from the others.
        best_rank: The best place that it may truly have, with 95% confidence.
        worst_rank: The worst such place.
        group: Its group, counted from 1, or 0 if it has no vote. Systems are in one group if a
            chain of votes links them. Scores can be compared only within a group.

    Example:
        >>> first = leaderboard([("new", "old", "new")] * 3 + [("new", "old", "old")]).rows[0]
        >>> first.system, round(first.score, 2), first.wins
        ('new', 0.55, 3)
    """

    system: str
    score: float
    low: float
    high: float
    wins: int
    ties: int
    losses: int
    rank: int
    best_rank: int
    worst_rank: int
    group: int


@dataclass(frozen=True, repr=False)
class View:
    """One side of a leaderboard, as a table and perhaps a figure. A notebook shows the table.

    Attributes:
        table: The table, with `records`, `as_text()`, `as_csv()`, `as_json()` and `as_latex()`.
        chart: The data of the figure, or None if there is no figure.

    Example:
        >>> view = leaderboard([("new", "old", "new"), ("new", "old", "tie")]).view("matrix")
        >>> view.table.records[0]
        {'system': 'new', 'opponent': 'old', 'wins': 1, 'ties': 1, 'losses': 0, 'share': 0.75}
    """

    table: Grid
    chart: figures.Chart | None = None

    def plot(self, file: str | os.PathLike[str]) -> None:
        """Save the figure.

        Args:
            file: The path to write, which ends in `.png`, `.pdf` or `.svg`.

        Returns:
            Nothing.

        Raises:
            InputError: If there is no figure, or the file cannot be written.

        Example:
            >>> leaderboard([("new", "old", "new")]).view().plot("scores.svg")
        """
        if self.chart is None:
            raise InputError(f"There is no plot of the {self.table.name}.")
        self.chart.save(file)

    def __repr__(self) -> str:
        return self.table.as_text().rstrip()

    def _repr_html_(self) -> str:
        return self.table.for_notebook()


@dataclass(frozen=True, repr=False)
class Leaderboard:
    """Systems in the order of their scores. Iterating over it gives its `rows`.

    Printing it gives a table, and a notebook shows one.

    Attributes:
        rows: A `Standing` for each system, best first.
        votes: The votes from which it was made.
        notes: Sentences that a reader needs, such as that a system has no vote.
        model: The leaderboard of a model judge's votes alone, if some were given.
        model_weight: How far the model's votes were used to narrow the intervals, from 0 to 1.

    Example:
        >>> board = leaderboard([("new", "old", "new")] * 3 + [("new", "old", "tie")])
        >>> [row.system for row in board]
        ['new', 'old']
    """

    rows: tuple[Standing, ...]
    votes: Votes
    notes: tuple[str, ...] = ()
    model: "Leaderboard | None" = None
    model_weight: float = 0.0

    def __iter__(self) -> Iterator[Standing]:
        return iter(self.rows)

    def records(self) -> list[dict[str, object]]:
        """List the rows as dictionaries, for JSON or for a data frame.

        Returns:
            The fields of each `Standing`, best first. If there is a `model`, each also has
            `model_score`, `model_low`, `model_high` and `model_rank`, which are None for a system
            that the model has not judged.

        Example:
            >>> leaderboard([("new", "old", "new")]).records()[0]["wins"]
            1
        """
        records: list[dict[str, object]] = [row._asdict() for row in self.rows]
        if self.model is not None:
            by_model = {row.system: row._asdict() for row in self.model if row.group}
            for record, row in zip(records, self.rows, strict=True):
                for key in ("score", "low", "high", "rank"):
                    record[f"model_{key}"] = by_model.get(row.system, {}).get(key)
        return records

    def view(
        self, show: str = "scores", lengths: Mapping[tuple[str, str], int] | None = None
    ) -> View:
        """Give a table and a figure of the scores, or of what lies behind them.

        Args:
            show: One of `scores`, `ranks`, `matrix`, `course`, `cycles` and `effects`.
            lengths: For `effects`, each answer's length by its question's id and its system.
                Without them, only the effect of side is measured.

        Returns:
            The table, and a figure unless `show` is `cycles` or `effects`.

        Example:
            >>> board = leaderboard([("a", "b", "a"), ("b", "c", "b"), ("c", "a", "c")])
            >>> [link["system"] for link in board.view("cycles").table.records]
            ['a', 'b', 'c']
        """
        match show:
            case "scores":
                return View(tables.leaderboard_table(self), figures.scores_chart(self))
            case "ranks":
                return View(tables.ranks_table(self), figures.ranks_chart(self))
            case "matrix":
                matrix = count_votes(self.votes).in_order(tuple(row.system for row in self))
                return View(tables.matrix_table(matrix), figures.matrix_chart(matrix))
            case "course":
                return course_view(self.votes)
            case "cycles":
                return View(tables.cycles_table(find_cycles(self.votes)))
            case "effects":
                return effects_view(self.votes, lengths)
        raise InputError(
            f"There is no view {show!r}. Give scores, ranks, matrix, course, cycles or effects."
        )

    def split(self, title: str = "category") -> View:
        """Score the systems in each category of votes that were read with `read_votes(by=...)`.

        Args:
            title: What the caption calls the categories.

        Returns:
            A table and a figure of each category's scores, from people's votes alone.

        Raises:
            InputError: If the votes have no categories, or more than 200.

        Example:
            >>> row = {"left": "new", "right": "old", "winner": "new", "language": "fr"}
            >>> view = leaderboard(read_votes([row], by="language")).split()
            >>> view.table.records[0]["category"]
            'fr'
        """
        votes = self.votes
        if votes.category is None:
            raise InputError("The votes have no categories. Read them with `read_votes(by=...)`.")
        if len(used := np.unique(votes.category)) > _MOST_CATEGORIES:
            found = f"The votes have {len(used):,} values of {title}"
            raise InputError(f"{found}, but a split can have at most {_MOST_CATEGORIES}.")
        parts = {votes.categories[n]: leaderboard(votes.take(votes.category == n)) for n in used}
        chart = figures.split_chart(self, parts, title) if parts else None
        return View(tables.split_table(self, parts, title), chart)

    def as_text(self) -> str:
        """Write the scores for a terminal.

        Returns:
            The table in aligned columns, with its caption and notes.

        Example:
            >>> leaderboard([("new", "old", "new")]).as_text().split()[:2]
            ['System', 'Score']
        """
        return tables.leaderboard_table(self).as_text()

    def __repr__(self) -> str:
        return self.as_text().rstrip()

    def _repr_html_(self) -> str:
        return tables.leaderboard_table(self).for_notebook()


def leaderboard(votes: VotesLike, model_votes: VotesLike | None = None) -> Leaderboard:
    """Score systems from side-by-side votes.

    The scores are Bradley-Terry's, with a tie as half a win. Their intervals allow for the choice
    of questions, so many votes on a few questions do not make them narrow.

    Args:
        votes: People's votes, in any form that `read_votes` takes.
        model_votes: A model judge's votes. They get a leaderboard of their own. They also narrow
            the intervals where they can, by a method that the model's bias does not affect. They
            never change people's scores or their order.

    Returns:
        The leaderboard.

    Raises:
        InputError: If the votes cannot be read.

    Example:
        >>> votes = [("new", "old", "new")] * 30 + [("new", "old", "old")] * 10
        >>> best = leaderboard(votes).rows[0]
        >>> best.system, round(best.low, 2), round(best.high, 2)
        ('new', 0.18, 0.92)
    """
    votes = read_votes(votes)
    matrix = count_votes(votes)
    fit = fit_scores(matrix.wins + matrix.ties / 2)
    surprises = find_surprises(votes, fit)
    uncertainty, group = measure_uncertainty(votes, fit, surprises), _numbered_groups(fit)
    # Rounding lets equal scores share a rank, and adding 0 turns -0.0 into 0.0.
    scores = middle = fit.scores.round(9) + 0.0
    low, high = _intervals(fit, middle, uncertainty, group)
    notes, model, weight = list(_notes(votes, fit, group)), None, 0.0
    if model_votes is not None:
        model = leaderboard(model_votes)
        helped = find_help(votes, model.votes, fit, surprises)
        if isinstance(helped, ModelHelp):
            width, weight = (high - low)[group > 0].sum(), helped.weight
            middle, uncertainty = scores + helped.shift, uncertainty.reduced_by(helped.saved)
            low, high = _intervals(fit, middle, uncertainty, group)
            narrowing = 1 - (high - low)[group > 0].sum() / width
            notes.append(
                "The model's votes show which systems were lucky in the questions that people saw. "
                "That moves the intervals"
                + (f", and makes them {narrowing:.0%} narrower." if narrowing > 0.005 else ".")
            )
        else:
            notes.append(helped)
    # A model can confirm the order in which people put two systems, and can never reverse it.
    confirmed = (scores[:, None] - scores) * (middle[:, None] - middle) > 0
    p_values = np.where(confirmed, uncertainty.p_values(middle), 1)
    columns = (
        *(scores, low, high),
        *(counts.sum(axis=1) for counts in (matrix.wins, matrix.ties, matrix.wins.T)),
        1 + (scores[group > 0] > scores[:, None]).sum(axis=1),
        *rank_ranges(scores, p_values, fit.group),
        group,
    )
    rows = map(Standing, votes.systems, *(column.tolist() for column in columns))
    ordered = sorted(rows, key=lambda row: (-row.score, not row.group, row.system))
    return Leaderboard(tuple(ordered), votes, tuple(notes), model, weight)


def course_view(votes: Votes, complete: Callable[[Votes], Votes] = lambda votes: votes) -> View:
    """Return the scores after more and more of the votes.

    `complete` may add to the first votes whatever else had come to count by then.
    """
    ends = np.unique(np.ceil(np.linspace(0, len(votes), _POINTS_IN_COURSE + 1)[1:]).astype(int))
    boards = [leaderboard(complete(votes.take(slice(end)))) for end in ends]
    return View(tables.course_table(boards), figures.course_chart(boards))


def effects_view(votes: Votes, lengths: Mapping[tuple[str, str], int] | None) -> View:
    """Return the effect of side, and that of length if the answers' lengths are given."""
    effects = {"side": side_effect(votes)}
    if lengths is not None:
        effects["length"] = length_effect(votes, lengths)
    return View(tables.effects_table(effects))


def _intervals(
    fit: Fit, middle: Floats, uncertainty: Uncertainty, group: Indices
) -> tuple[Floats, Floats]:
    """Return the ends of the intervals around `middle`. Each keeps its score well inside."""
    margins = np.where(group > 0, uncertainty.margins(), WIDEST_MARGIN)
    # The votes do not say whether a bandit chose them, so an interval allows for both cases.
    corrected = middle - bias_of_the_mean(fit)
    margins = margins_around_range(margins, np.abs(corrected - middle))
    return (
        np.minimum(np.minimum(middle, corrected) - margins, fit.scores - margins / 4),
        np.maximum(np.maximum(middle, corrected) + margins, fit.scores + margins / 4),
    )


def _numbered_groups(fit: Fit) -> Indices:
    """Number the groups from 1, largest first. A system with no vote gets 0."""
    sizes = np.bincount(fit.group)
    numbers = np.argsort(np.argsort(-sizes, kind="stable")) + 1
    return np.where(sizes > 1, numbers, 0)[fit.group]


def _notes(votes: Votes, fit: Fit, group: Indices) -> Iterator[str]:
    def names(chosen: NDArray[np.bool_]) -> str:
        return examples([votes.systems[system] for system in np.flatnonzero(chosen)], 5)

    if not len(votes):
        yield "There are no votes yet."
        return
    if (count := group.max()) > 1:
        groups = examples([f"({names(group == number)})" for number in range(1, count + 1)], 5)
        yield (
            f"The systems form {count} groups that no vote connects: {groups}. Each group's scores "
            "have their own mean of 0, so scores in different groups cannot be compared."
        )
    if not group.all():
        yield f"There are no votes on {names(group == 0)}, so a score of 0 there means nothing."
    if fit.added_ties.any():
        yield (
            "Some systems have only won or only lost against the others, so the votes set no limit "
            "to the gap. One tie was added across each such gap, to keep the scores finite."
        )
    questions = votes.count_questions()
    if questions == 1 and len(votes) > 1:
        yield "All votes are on one question, so the intervals say nothing about other questions."
    elif questions < _FEW_QUESTIONS and len(votes) > questions:
        yield (
            f"The votes are on only {questions} questions. More questions would narrow the "
            "intervals more than further votes on these."
        )
