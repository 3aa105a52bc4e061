"""Checks the runs, grades and judgments that a Python program passes in, and makes ids text.

A table, such as a data frame, is written as CSV and handed to the reader of that kind of file. So
its columns may have the same names as a file's, and the same mistakes are refused.
"""

import math
import warnings
from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from evaluation.errors import InputError
from evaluation.formats.cells import as_csv, columns_of_frame, columns_of_rows, is_data_frame, plain
from evaluation.formats.pools import read_pools
from evaluation.formats.preferences import Preference, Preferences, read_preferences
from evaluation.formats.qrels import read_qrels
from evaluation.formats.runs import read_run
from evaluation.formats.source import Source

#: A run's scores or the grades of qrels, by topic id and then by document id.
ByDocument = Mapping[str, Mapping[str, float]]
#: A mapping by topic id, a data frame, or rows that are named tuples or dictionaries.
Given = Mapping[Any, Any] | Iterable[Any]


def as_run(given: Given, name: str) -> ByDocument:
    """Return a run's scores. Error messages call the run `name`."""
    if isinstance(given, Mapping):
        return _by_document(given, name, "score")
    return read_run(_as_csv(name, *_columns_and_rows(given, name)))


def as_qrels(given: Given) -> ByDocument:
    """Return the grades of qrels."""
    if isinstance(given, Mapping):
        return _by_document(given, "`qrels`", "grade")
    return read_qrels(_as_csv("`qrels`", *_columns_and_rows(given, "`qrels`")))


def as_best(given: Given) -> Mapping[str, Collection[str]]:
    """Return each topic's best documents. Where there are grades, those above 0 are the best."""
    name = "`best`"
    if not isinstance(given, Mapping):
        columns, rows = _columns_and_rows(given, name)
        given = (read_pools if len(columns) == 2 else read_qrels)(_as_csv(name, columns, rows))
    best = {}
    for query_id, items in _with_text_ids(given, name).items():
        if isinstance(items, str) or not isinstance(items, Iterable) or is_data_frame(items):
            raise InputError(f"The best items of topic {query_id} must be a list of document ids.")
        if isinstance(items, Mapping):
            grades = _numbers(items, name, query_id, "grade")
            best[query_id] = {doc_id for doc_id, grade in grades.items() if grade > 0}
        else:
            best[query_id] = {_text_id(doc_id, name) for doc_id in items}
    return best


def as_preferences(given: Given) -> list[Preference]:
    """Return judgments from a table, or from tuples of topic, two documents and the winner.

    Ties are included.
    """
    name = "`prefs`"
    if isinstance(given, Preferences):
        given = given.with_ties()
    if not is_data_frame(given):
        given = _listed(given, name)
        if all(isinstance(row, Preference) or type(row) in (tuple, list) for row in given):
            return [_preference(row, name) for row in given]
    preferences = read_preferences(_as_csv(name, *_columns_and_rows(given, name)))
    for message in preferences.doubts:
        warnings.warn(message, stacklevel=2)
    return preferences.with_ties()


def _preference(row: Sequence[Any], name: str) -> Preference:
    if not 4 <= len(row) <= len(Preference._fields):
        raise InputError(f"{name} has the row {row!r}, which is not (topic, docA, docB, winner).")
    query_id, left, right, winner = (_text_id(value, name) for value in row[:4])
    return Preference(query_id, left, right, winner, *row[4:])


def _by_document(given: Mapping[Any, Any], name: str, noun: str) -> ByDocument:
    return {
        query_id: _numbers(values, name, query_id, noun)
        for query_id, values in _with_text_ids(given, name).items()
    }


def _numbers(values: object, name: str, query_id: str, noun: str) -> Mapping[str, float]:
    if not isinstance(values, Mapping):
        raise InputError(
            f"{name} has a value of type {type(values).__name__} for topic {query_id}. "
            f"It must have the form {{topic: {{document: {noun}}}}}."
        )
    try:
        numbers = array("d", values.values())
    except (TypeError, OverflowError):
        raise InputError(
            f"{name} has a {noun} that is not a number for topic {query_id}."
        ) from None
    if any(map(math.isnan, numbers)):
        raise InputError(f"{name} has a {noun} that is NaN for topic {query_id}.")
    return _with_text_ids(values, name)


def _with_text_ids(given: Mapping[Any, Any], name: str) -> Mapping[str, Any]:
    if set(map(type, given)) <= {str}:
        return given
    renamed = {}
    for key, value in given.items():
        if (text := _text_id(key, name)) in renamed:
            raise InputError(f"{name} has the id {text} twice, as a number and as text.")
        renamed[text] = value
    return renamed


def _text_id(value: object, name: str) -> str:
    if isinstance(cell := plain(value), str) or type(cell) is int:
        return str(cell)
    raise InputError(f"{name} has the id {value!r}, but an id must be text or a whole number.")


def _listed(given: object, name: str) -> list[Any]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise InputError(
            f"{name} cannot be of type {type(given).__name__}. Give a data frame, or read a file "
            "with `read_run`, `read_qrels` or `read_preferences`."
        )
    return list(given)


def _columns_and_rows(given: Any, name: str) -> tuple[list[Any], Iterable[Iterable[object]]]:
    if is_data_frame(given):
        columns = columns_of_frame(given, name)
        return columns, zip(*(given[column] for column in columns), strict=True)
    rows = [row._asdict() if hasattr(row, "_asdict") else row for row in _listed(given, name)]
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError(f"{name} has rows with no column names. Use named tuples or dictionaries.")
    columns = columns_of_rows(rows, name)
    return columns, (map(row.get, columns) for row in rows)


def _as_csv(name: str, columns: list[Any], rows: Iterable[Iterable[object]]) -> Source:
    return as_csv(f"{name} (read as CSV)", columns, rows)
