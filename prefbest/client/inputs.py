"""Turns what a program holds, such as data frames and mappings, into files for the API.

The server reads those files with the same readers as the commands use, so a column may have any
name that it may have in a file, and the same mistakes are refused.
"""

import io
import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from evaluation import InputError
from evaluation.errors import examples
from evaluation.formats.cells import as_csv, columns_of_frame, columns_of_rows, is_data_frame, plain
from evaluation.formats.preferences import Preferences
from evaluation.formats.runs import named_runs
from evaluation.formats.source import Source, as_source
from evaluation.formats.tables.layouts import is_called
from evaluation.formats.texts import PassageLookup, read_passages


class _RanxTable(Protocol):
    def to_dict(self) -> Any: ...


#: A path, a data frame, a mapping, a `Run` or `Qrels` of ranx, or rows.
Table = str | os.PathLike[str] | Mapping[Any, Any] | Iterable[Any] | _RanxTable
#: Tables by name, or one or more paths or named runs of ranx.
Runs = Mapping[str, Table] | Table

_GRADES = ("topic", "doc", "grade")
_SCORES = ("topic", "doc", "score")
_JUDGMENTS = ("topic", "left", "right", "winner", "assessor")
#: What the fields of a plain tuple mean, in each argument that takes a table.
_COLUMNS = {
    "topics": ("qid", "text"),
    "passages": ("pid", "text"),
    "test_pairs": ("question", "better", "worse"),
    "answers": ("topic", "system", "text"),
    "pool": ("topic", "doc"),
    **dict.fromkeys(("qrels", "best", "labels"), _GRADES),
    **dict.fromkeys(("run", "scores"), _SCORES),
    **dict.fromkeys(("judgments", "prefs"), _JUDGMENTS),
}
#: These can be long, and CSV is quick to read. The others go as JSON Lines, which keeps every
#: character of a text, and in which a fault's line is the number of its row.
_AS_CSV = ("run", "scores", "qrels")


def source_of(kind: str, given: Any, name: str | None = None) -> Source:
    """Return a table as a file. `kind` is its argument, and messages call it `name` or that."""
    if is_path(given):
        return as_source(Path(given).expanduser())
    if isinstance(given, Source):
        return Source(_file_name(given.name), given.open)
    name = _file_name(name or kind)
    if kind == "run" and _has_ranked_lists(given):
        rankings = {str(plain(topic)): list(map(plain, docs)) for topic, docs in given.items()}
        return _json_lines(name, [rankings])
    rows = list(rows_of(kind, given, name))
    columns = columns_of_rows(rows, name)
    if kind not in _AS_CSV:
        return _json_lines(name, rows)
    return as_csv(name, columns, (map(row.get, columns) for row in rows))


def named_sources(kind: str, given: Any) -> dict[str, Source]:
    """Return several tables of the kind "run" or "labels" as files, by their names."""
    noun = "run" if kind == "run" else "label set"
    if isinstance(given, Mapping):
        return {str(k): source_of(kind, each, f"the {noun} {k}") for k, each in given.items()}
    is_one = is_path(given) or hasattr(given, "to_dict") or not isinstance(given, Iterable)
    tables = [given] if is_one else list(given)
    if all(map(is_path, tables)):
        return named_runs([source_of(kind, each) for each in tables])
    names = [each.name if _is_ranx(each) else None for each in tables]
    if not all(names) or len(set(names)) < len(names):
        raise InputError(f"Give each {noun} a name of its own, in a mapping from names to tables.")
    return named_sources(kind, dict(zip(names, tables, strict=True)))


def needed_passages(given: Any, doc_ids: Collection[str]) -> Source:
    """Return a file with only these passages of a collection, which is read once and not kept."""
    wanted = set(doc_ids)
    if not (isinstance(given, PassageLookup) or is_path(given)):
        given = _json_lines("passages", _rows_with_ids(given, wanted))
    source = source_of("passages", given)
    texts = read_passages(given if isinstance(given, PassageLookup) else source, wanted)
    if not texts:
        problem = f"it has none of the passages that are needed: {examples(sorted(wanted))}."
        raise source.error(None, f"{problem} Check that the ids are those of this collection.")
    return _json_lines(source.name, ({"pid": k, "text": texts[k]} for k in sorted(texts)))


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def rows_of(kind: str, given: Any, name: str) -> Iterator[Mapping[Any, Any]]:
    """Yield the rows of a table that is held in memory, each by its columns' names."""
    if isinstance(given, Preferences):
        given = given.with_ties()
    if is_data_frame(given):
        yield from _frame_rows(kind, given, name)
    elif hasattr(given, "items") or _is_ranx(given):  # a Series of pandas has `items` too
        yield from _mapping_rows(kind, given.to_dict() if _is_ranx(given) else given, name)
    elif isinstance(given, Iterable) and not isinstance(given, bytes | io.IOBase):
        yield from (_named(row, _COLUMNS[kind], name) for row in given)
    else:
        raise InputError(
            f"{name} cannot be of type {type(given).__name__}. Give a path, a data frame, a "
            "mapping or a list of rows."
        )


def as_json(value: object) -> str:
    """Return JSON, in which NumPy's numbers are numbers, and a `Decimal` is text."""

    def convert(each: object) -> object:
        if isinstance(each, Mapping):
            return dict(each)
        return str(each) if plain(each) is each else plain(each)

    return json.dumps(value, default=convert)


def id_list(given: Any) -> list[str]:
    """Return one id or several as a list of texts."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return [str(plain(each)) for each in (given if is_several else [given])]


def _file_name(name: str) -> str:
    """Return a name that the server keeps whole. It would take a slash for the end of a folder."""
    return name.replace("/", "-").replace("\\", "-")


def _is_ranx(given: object) -> bool:
    return hasattr(given, "get_query_ids")


def _frame_rows(kind: str, frame: Any, name: str) -> Iterator[dict[str, Any]]:
    # `set_index` and a pivot move the ids out of the columns.
    if index := [each for each in getattr(getattr(frame, "index", None), "names", ()) if each]:
        frame = frame.reset_index(drop=all(each in frame.columns for each in index))
    columns = columns_of_frame(frame, name)
    if kind == "run":
        # PyTerrier's results may carry every passage's text, which the server has no use for.
        used = [c for c in columns if any(is_called(each, str(c)) for each in (*_SCORES, "rank"))]
        columns = used if len(used) >= len(_SCORES) else columns
    keys = list(map(str, columns))
    for values in zip(*(frame[column] for column in columns), strict=True):
        yield dict(zip(keys, map(plain, values), strict=True))


def _mapping_rows(kind: str, given: Any, name: str) -> Iterator[Mapping[Any, Any]]:
    columns = _COLUMNS[kind]
    if kind == "answers" and not all(hasattr(own, "items") for _, own in given.items()):
        yield from _column_rows(given, name)
        return
    for key, value in given.items():
        if kind in ("topics", "passages"):
            parts = value if isinstance(value, Mapping) else {"text": plain(value)}
            yield {**parts, columns[0]: plain(key)}
        elif kind == "answers":
            yield from (_named((topic, key, text), columns, name) for topic, text in value.items())
        elif kind in ("pool", "best", "labels") and _is_list(value):
            yield from (_named((key, doc_id, 1)[: len(columns)], columns, name) for doc_id in value)
        elif columns in (_GRADES, _SCORES) and isinstance(value, Mapping):
            yield from (_named((key, *each), columns, name) for each in value.items())
        else:
            forms: dict[tuple[str, ...], str]
            forms = {_GRADES: "{topic: {document: grade}}", _SCORES: "{topic: {document: score}}"}
            form = "{topic: [document, …]}" if kind == "pool" else forms.get(columns, "of rows")
            raise InputError(f"{name} must be a data frame, a path, or have the form {form}.")


def _column_rows(given: Mapping[Any, Any], name: str) -> Iterator[dict[Any, Any]]:
    if not all(map(_is_list, given.values())) or len(set(map(len, given.values()))) > 1:
        raise InputError(
            f"{name} must have the form {{system: {{topic: answer}}}}, or {{column: [cell, …]}} "
            "with equally many cells in each column."
        )
    for cells in zip(*given.values(), strict=True):
        yield dict(zip(given, map(plain, cells), strict=True))


def _is_list(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping)


def _has_ranked_lists(run: object) -> bool:
    rankings = run.values() if isinstance(run, Mapping) else ()
    return bool(rankings) and all(isinstance(each, list | tuple) for each in rankings)


def _named(row: Any, columns: Sequence[str], name: str) -> Mapping[Any, Any]:
    if hasattr(row, "_asdict"):
        row = row._asdict()
    if isinstance(row, Mapping):
        return {key: plain(value) for key, value in row.items()}
    required = [column for column in columns if column != "assessor"]
    if not (_is_list(row) and len(required) <= len(row) <= len(columns)):
        raise InputError(f"{name} has the row {row!r:.200}, which is not ({', '.join(required)}).")
    return dict(zip(columns, map(plain, row), strict=False))


def _rows_with_ids(given: Any, wanted: set[str]) -> Iterator[Mapping[Any, Any]]:
    """Yield the passages that may be wanted, and the first, by which the reader checks columns."""
    id_columns: dict[Any, bool] = {}
    for number, row in enumerate(rows_of("passages", given, "passages")):
        for column in row.keys() - id_columns.keys():
            id_columns[column] = is_called("pid", str(column))
        if not number or any(id_columns[k] and str(row[k]).strip() in wanted for k in row):
            yield row


def _json_lines(name: str, rows: Iterable[Mapping[Any, Any]]) -> Source:
    content = "".join(as_json(row) + "\n" for row in rows).encode()
    return Source(name, lambda: io.BytesIO(content))
