"""Reads votes, each of which says which of two systems gave the better answer to a question."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluation.errors import InputError, examples
from evaluation.formats import limits
from evaluation.formats.cells import is_data_frame
from evaluation.formats.fields import column_key, excerpt, is_number
from evaluation.formats.preferences import LAYOUTS, SIDE, TIE, Preference, Preferences
from evaluation.formats.source import (
    FAILED_FORMULA,
    Source,
    SourceLike,
    Warn,
    python_warning,
)
from evaluation.formats.tables.columns import EXTRA, Column, Columns, given_columns, read_columns
from evaluation.formats.tables.records import REJECTION_COLUMNS, is_rejected, rejection_warning
from evaluation.systems.votes import MOST_SYSTEMS, Votes

#: A file, a data frame, rows that are tuples or dictionaries, or votes that have been read.
VotesLike = Votes | SourceLike | Iterable[Any]

_TUPLE_COLUMNS = {
    3: ("left", "right", "winner"),
    4: ("topic", "left", "right", "winner"),
    5: ("topic", "left", "right", "winner", "assessor"),
}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TRUTH = {"true": 1.0, "false": 0.0}


class _Tally(NamedTuple):
    """How many votes of one outcome each row stands for."""

    #: The left system's score in those votes.
    score: NDArray[np.float64]
    times: NDArray[np.intp]


def read_votes(given: VotesLike, *, by: str | None = None, warn: Warn = python_warning) -> Votes:
    """Read side-by-side votes on systems.

    The columns are `topic left right winner`, or Chatbot Arena's `question_id model_a model_b
    winner`. A winner is a system's name, a side such as `left` or `model_b`, or a word for a tie
    such as `tie` or `both-bad`. Without a column for the question, each vote is taken to be on a
    question of its own.

    Args:
        given: A path, a data frame, or a list of dictionaries or of tuples. A file may be text,
            CSV, JSON, a workbook or Parquet, and may be gzipped. A tuple is (left, right, winner)
            or (topic, left, right, winner).
        by: The name of a further column, which gives each vote's category.
        warn: A function that receives each warning, such as that rows were left out.

    Returns:
        The votes in the order of the rows, with the systems in the order of their names.

    Raises:
        InputError: If the votes cannot be read, or could be read in more than one way.

    Example:
        >>> votes = read_votes([("q1", "new", "old", "new"), ("q2", "old", "new", "tie")])
        >>> votes.systems, votes.score.tolist()
        (('new', 'old'), [1.0, 0.5])
    """
    if isinstance(given, Votes):
        return given
    if isinstance(given, Source | str | os.PathLike):
        table = read_columns(given, LAYOUTS, by)
    else:
        table = given_columns("The given votes", _by_column(given), LAYOUTS, by)
    source, found = table.records.source, table.found
    if not len(table):
        raise source.error(None, "it has no votes.")
    for name in found.keys() & {"docA", "docB", "winner", "loser"}:
        found[name] = found[name]._replace(values=list(map(_tidied, found[name].values)))
    if "loser" in found and not table.records.is_named:
        _tell_three_columns_apart(table, warn)
    kept = _not_rejected(table, warn)
    sides_known = "docA" in found
    pair = ("docA", "docB") if sides_known else ("winner", "loser")
    names, (left, right) = _in_common(*(found[name] for name in pair))
    _check_names(table, names, (left, right), kept)
    if alone := int(np.count_nonzero(kept & (left == right))):
        rows = f"{alone:,} row{'s' * (alone > 1)}"
        warn(f"{source.name}: {rows} left out, in which a system is compared with itself.")
        kept &= left != right
    tallies = _tallies(table, names, left, right, kept)
    times = np.column_stack([each.times * kept for each in tallies])
    if times.sum() > max(limits.COUNTED_VOTES, len(table)):
        raise source.error(None, f"the counts pass the limit of {limits.COUNTED_VOTES:,} votes.")
    if not times.any():
        raise source.error(None, "none of its rows is a vote that counts.")
    rows_of = np.repeat(np.arange(len(table)), times.sum(axis=1))
    questions, question = _questions(found.get("topic"), rows_of)
    systems, (left, right) = _in_use(names, left[rows_of], right[rows_of], sort=True)
    if len(systems) > MOST_SYSTEMS:
        problem = f"it has {len(systems):,} systems, but the limit is {MOST_SYSTEMS:,}."
        raise source.error(None, f"{problem} Are these votes on passages, and not on systems?")
    _warn_of_look_alikes(source, systems, warn)
    score = np.repeat(np.column_stack([each.score for each in tallies]).ravel(), times.ravel())
    # A row that sums up several votes does not say on which side each system stood in them.
    sides_known &= bool(times.sum(axis=1).max() == 1)
    votes = Votes(systems, questions, question, left, right, score, sides_known)
    if EXTRA not in found:
        return votes
    categories, (category,) = _in_use(found[EXTRA].values, found[EXTRA].codes[rows_of])
    return votes.with_categories(categories, category)


def _by_column(given: Any) -> Mapping[str, Any]:
    if is_data_frame(given):
        if len(columns := {str(name): given[name] for name in given.columns}) < len(given.columns):
            raise InputError("The votes have two columns with the same name.")
        return columns
    if isinstance(given, bytes | Mapping) or not isinstance(given, Iterable):
        kind = type(given).__name__
        raise InputError(f"Votes cannot be of type {kind}. Give a path, a data frame or a list.")
    rows: list[Any] = given.with_ties() if isinstance(given, Preferences) else list(given)
    if not rows:
        raise InputError("The list of votes is empty.")
    if all(isinstance(row, Preference) for row in rows):
        rows = [row[:4] for row in rows]
    if all(isinstance(row, Mapping) or hasattr(row, "_asdict") for row in rows):
        rows = [row if isinstance(row, Mapping) else row._asdict() for row in rows]
        keys = dict.fromkeys(key for row in rows for key in row)
        return {str(key): [row.get(key) for row in rows] for key in keys}
    widths = {len(row) if isinstance(row, tuple | list) else 0 for row in rows}
    if widths != {3} and not widths <= {4, 5}:
        raise InputError(
            "Every vote must be (left, right, winner), or else every vote must be "
            "(topic, left, right, winner)."
        )
    return dict(zip(_TUPLE_COLUMNS[max(widths)], zip_longest(*rows), strict=True))


def _tidied(name: str) -> str:
    """Return a name with single plain spaces, and with one spelling of each accented letter."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def _warn_of_look_alikes(source: Source, systems: Sequence[str], warn: Warn) -> None:
    keys = [unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in systems]
    counts = Counter(keys)
    if alike := [excerpt(name) for name, key in zip(systems, keys, strict=True) if counts[key] > 1]:
        advice = "If some are the same system, spell them in one way."
        warn(f"{source.name}: {examples(alike, 6)} count as different systems. {advice}")


def _tell_three_columns_apart(table: Columns, warn: Warn) -> None:
    """Decide whether a file with no header is `topic winner loser` or `left right winner`."""
    found = table.found
    first, second, third = found["topic"], found["winner"], found["loser"]
    names = {*first.values, *second.values}
    is_word = [value not in names and _score_of_word(value) is not None for value in third.values]
    _, (one, other, last) = _in_common(first, second, third)
    if np.mean(third.where(is_word) | (last == one) | (last == other)) > 0.5:
        found.clear()
        found.update(docA=first, docB=second, winner=third)
    else:
        warn(
            f"{table.records.source.name} has three columns, so the first system of each line is "
            "taken to have won. If so, the header “topic winner loser” ends this warning."
        )


def _not_rejected(table: Columns, warn: Warn) -> NDArray[np.bool_]:
    rejected = np.zeros(len(table), dtype=bool)
    for name in REJECTION_COLUMNS.replace("?", "").split():
        if column := table.found.get(name):
            rows = ({name: value} for value in column.values)
            rejected |= column.where(is_rejected(table.records, None, row) for row in rows)
    if rejected.any():
        warn(rejection_warning(table.records.source, int(rejected.sum())))
    return ~rejected


def _in_common(*columns: Column) -> tuple[list[str], list[NDArray[np.intp]]]:
    """Return the values of all these columns, and each column as indices into them."""
    names = list(dict.fromkeys(value for column in columns for value in column.values))
    number_of = {name: number for number, name in enumerate(names)}
    return names, [np.array([number_of[v] for v in each.values])[each.codes] for each in columns]


def _check_names(
    table: Columns, names: list[str], sides: Iterable[NDArray[np.intp]], kept: NDArray[np.bool_]
) -> None:
    faults = list(map(_fault_of_name, names))
    for side in sides:
        for row in np.flatnonzero(Column(names, side).where(faults) & kept)[:1]:
            raise table.error(int(row), faults[side[row]])


def _fault_of_name(name: str) -> str:
    if not name:
        return "a system's name is blank."
    if len(name) > limits.ID_LENGTH or _CONTROL_CHARACTER.search(name):
        limit = f"one line of at most {limits.ID_LENGTH} characters"
        return f"{excerpt(name)} cannot be a system's name, which is {limit}."
    if FAILED_FORMULA.fullmatch(name):
        return f"{excerpt(name)} is a spreadsheet's error. Fix the formula."
    return ""


def _tallies(
    table: Columns,
    names: list[str],
    left: NDArray[np.intp],
    right: NDArray[np.intp],
    kept: NDArray[np.bool_],
) -> list[_Tally]:
    found, size = table.found, len(table)
    if "winsA" in found:
        scores = {"winsA": 1.0, "winsB": 0.0, "ties": 0.5}
        return [
            _Tally(np.full(size, score), _counts(table, name, kept))
            for name, score in scores.items()
            if name in found
        ]
    score = np.ones(size) if "loser" in found else _scores(table, names, left, right, kept)
    times = _counts(table, "count", kept) if "count" in found else np.ones(size, np.intp)
    return [_Tally(score, times)]


def _score_of_word(winner: str) -> float | None:
    """Return the left system's score if the winner is a word for a side or a tie."""
    if side := SIDE.fullmatch(column_key(winner)):
        return float(bool(side["docA"]))
    return 0.5 if TIE.fullmatch(column_key(winner)) else None


def _scores(
    table: Columns,
    names: list[str],
    left: NDArray[np.intp],
    right: NDArray[np.intp],
    kept: NDArray[np.bool_],
) -> NDArray[np.float64]:
    winner = table.found["winner"]
    number_of = {name: number for number, name in enumerate(names)}
    named = np.array([number_of.get(value, -1) for value in winner.values])[winner.codes]
    by_word = np.array(list(map(_score_of_word, winner.values)), dtype=float)[winner.codes]
    is_name = (named == left) | (named == right)
    score = np.where(is_name, named == left, by_word)
    for row in map(int, np.flatnonzero(np.isnan(score) & kept)[:1]):
        value, pair = winner.at(row), f"{names[left[row]]} nor {names[right[row]]}"
        fault = f"{excerpt(value)} is neither {pair}" if value else "is blank"
        advice = "Write the winner's name, “left”, “right” or “tie”."
        raise table.error(row, f"the winner {fault}. {advice}")
    # Where systems are called `a` and `b`, the winner `a` could mean the side or the system.
    is_side = kept & ((by_word == 0) | (by_word == 1))
    unclear = is_side & (named >= 0)
    if (is_side & ~is_name).any() and unclear.any():
        row = int(unclear.argmax())
        problem = f"the winner {excerpt(winner.at(row))} may be a side or the system so named."
        raise table.error(row, f"{problem} Write each winner's name, or rename that system.")
    return score


def _counts(table: Columns, name: str, kept: NDArray[np.bool_]) -> NDArray[np.intp]:
    column = table.found[name]
    numbers = np.array(
        [float(each) if is_number(each) else _TRUTH.get(each.lower(), -1) for each in column.values]
    )
    is_wrong = ~np.isfinite(numbers) | (numbers < 0) | (numbers != np.floor(numbers))
    for row in map(int, np.flatnonzero(is_wrong[column.codes] & kept)[:1]):
        found = f"the column {table.records.name_of(name)} has {excerpt(column.at(row))}"
        raise table.error(row, f"{found}, but it must be a whole number of votes.")
    # The caller refuses a count over the limit, which must not overflow before then.
    return np.asarray(np.clip(numbers, 0, limits.STREAMED_SIZE), np.intp)[column.codes]


def _questions(
    column: Column | None, rows: NDArray[np.intp]
) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    """Return the questions and each vote's question. A vote with no id gets one of its own."""
    if column is None:
        return ("",) * len(rows), np.arange(len(rows))
    ids, codes = column.values, column.codes[rows]
    if "" in ids:
        unknown = codes == ids.index("")
        codes[unknown] = len(ids) + np.arange(unknown.sum())
        ids = ids + [""] * int(unknown.sum())
    questions, (question,) = _in_use(ids, codes)
    return questions, question


def _in_use(
    names: list[str], *indices: NDArray[np.intp], sort: bool = False
) -> tuple[tuple[str, ...], list[NDArray[np.intp]]]:
    """Drop the names to which no index points, and return the others with the new indices."""
    is_used = np.zeros(len(names), dtype=bool)
    for each in indices:
        is_used[each] = True
    used = np.flatnonzero(is_used).tolist()
    if sort:
        used.sort(key=names.__getitem__)
    new = np.zeros(len(names), np.intp)
    new[used] = np.arange(len(used))
    return tuple(map(names.__getitem__, used)), [new[each] for each in indices]
