"""Reads JSON and JSON Lines as records, each of which maps column names to values."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from evaluation.formats import limits
from evaluation.formats.fields import excerpt, has_digit
from evaluation.formats.source import Lines, Source, has_content, whole_text, with_first_line
from evaluation.formats.tables.layouts import Layout, is_called, is_header, is_known

Record = dict[str, Any]
#: A function that turns a nested record, such as a conversation, into plain records.
Flatten = Callable[[Source, Record], Iterator[Record]]

#: How JSON starts. An id may start with a bracket too, but then a tab or a text follows it.
JSON_START = re.compile(r'\s*+(\{\s*+("|\}?\Z)|\[\s*+([{\["\]]|\Z))')
_COMMENT = re.compile(r"^#.*", re.M)
_MOST_COLUMNS = 30
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    if len(record := dict(pairs)) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


# Numbers stay as written, because ids are text. Python writes NaN for a missing number.
DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeats,
    parse_int=str,
    parse_float=str,
    parse_constant=lambda name: None if name == "NaN" else name,
)


def json_records(
    source: Source, lines: Lines, layouts: Sequence[Layout]
) -> Iterator[tuple[int | None, Record]]:
    """Yield each record with its line number, which is None except in JSON Lines.

    With no `layouts`, the columns may have any names.
    """
    (number, line), lines = with_first_line(lines)
    if not (line.lstrip().startswith("{") and line.rstrip().endswith("}")):
        text = _COMMENT.sub("", whole_text(source, lines)).rstrip()
        value = _parsed(source, number, text, "a JSON array or object")
        yield from ((None, record) for record in _records_in(source, value, layouts))
        return
    # Once one line has proved to be a single record, every later line is taken for one too.
    is_record = False
    for number, line in lines:
        if has_content(line):
            value = _parsed(source, number, line, "one JSON object a line")
            is_record &= isinstance(value, dict)
            for record in (value,) if is_record else _records_in(source, value, layouts):
                is_record = record is value
                yield number, record


def _records_in(source: Source, value: Any, layouts: Sequence[Layout]) -> Iterator[Record]:
    """Yield the records of a list, of a data frame as pandas saves it, or of a mapping from ids."""
    if isinstance(value, dict) and isinstance(value.get("data"), list):
        names, value = value.get("columns"), value["data"]
        if isinstance(names, list) and all(type(r) is list and len(r) == len(names) for r in value):
            value = [dict(zip(map(str, names), row, strict=True)) for row in value]
    if not isinstance(value, dict):
        if not (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
            raise source.error(None, "expected JSON objects, whose keys name the columns.")
        yield from value
        return
    is_nested = all(isinstance(each, dict | list) for each in value.values())
    has_names = is_header(layouts, list(value)) or 2 * sum(map(is_known, value)) >= len(value)
    if not layouts and is_nested and all(map(has_digit, value)):
        for key, inner in value.items():
            yield from _records_in(source, _with_id(key, inner), layouts)
    elif layouts and not has_names and (is_nested or any(map(has_digit, value))):
        for key, inner in value.items():
            yield from _records_under(key, inner, layouts)
    elif is_nested:
        rows: dict[object, Record] = {}
        for name, column in value.items():
            for index, cell in column.items() if isinstance(column, dict) else enumerate(column):
                rows.setdefault(index, {})[name] = cell
        yield from rows.values()
    else:
        yield value


def _with_id(key: str, value: Record | list[Any]) -> Record | list[Any]:
    return {"id": key} | value if isinstance(value, dict) else value


def _records_under(key: str, value: Any, layouts: Sequence[Layout]) -> Iterator[Record]:
    """Yield the records of one entry of {id: text}, {topic: {doc: score}} or {topic: [doc]}."""
    first, *others = layouts[0].required

    def with_key(record: Record) -> Record:
        # If a record has an id of its own, the key is a row number or the name of the list.
        return record if any(is_called(first, name) for name in record) else {first: key} | record

    if isinstance(value, list):
        for rank, each in enumerate(value, 1):
            ranked = {"rank": str(rank)} if "rank" in others else {}
            yield with_key(each) if isinstance(each, dict) else {first: key, "doc": each} | ranked
    elif not isinstance(value, dict):
        yield {first: key, "text": value}
    elif "doc" in others and not is_header(layouts, list(islice(value, _MOST_COLUMNS))):
        yield from ({first: key, "doc": doc, "score": score} for doc, score in value.items())
    else:
        yield value if "winner" in others else with_key(value)


def _parsed(source: Source, first_line: int, text: str, expected: str) -> Any:
    try:
        value = DECODER.decode(text)
    except json.JSONDecodeError as error:
        problem = f"expected {expected} ({error.msg.removesuffix(' at')} at column {error.colno})."
        raise source.error(first_line + error.lineno - 1, problem) from error
    except KeyError as error:
        problem = f"an object has the key {excerpt(error.args[0])} twice. Keep one."
        raise source.error(None if "\n" in text else first_line, problem) from error
    except RecursionError:
        raise source.too_deep(first_line) from None
    if text.count("[") + text.count("{") > limits.NESTING and depth_of(value) > limits.NESTING:
        raise source.too_deep(first_line)
    return value


def depth_of(value: Any) -> int:
    """Return how many levels of lists and objects a value has."""
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, list | dict)]:
        depth += 1
        level = [x for each in level for x in (each.values() if isinstance(each, dict) else each)]
    return depth


def json_cell(source: Source, number: int | None, key: str, value: Any) -> str:
    """Return a record's value as the text that a CSV file would have in its place."""
    match value:
        case str():
            if ("\0" in value or not value.isascii()) and _UNSTORABLE.search(value):
                problem = f"a \\u escape in {value[:60]!a} is NUL or half a character. Remove it."
                raise source.error(number, problem)
            return value
        case [{"selected": "left" | "right" as side}]:  # Label Studio's answer to a pair
            return f"selected {side}"
        case list() | dict():
            raise source.error(number, f"the values of {excerpt(key)} must be strings or numbers.")
    return "" if value is None else str(value)
