"""Reads a plain table in blocks of rows, which is several times as fast as reading it row by row.

A table is plain if each line is one whole row, and all rows have the same columns. `records` finds
those columns from the first row, and it reads any table that turns out not to be plain.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice, repeat
from operator import itemgetter

from evaluation.formats import limits
from evaluation.formats.source import Lines
from evaluation.formats.tables.json_records import DECODER, depth_of
from evaluation.formats.tables.layouts import is_known
from evaluation.formats.tables.records import Records

#: The line numbers of some rows, and those rows' cells in each of the columns of their `Records`.
Block = tuple[Sequence[int], list[list[object]]]

_ROWS_AT_ONCE = 500


class NotPlainError(Exception):
    """The table must be read row by row."""


def plain_blocks(records: Records, lines: Lines, first_row: int, width: int) -> Iterator[Block]:
    """Yield the rows from the line number `first_row` on, or raise `NotPlainError`.

    `records` has read that row, and found `width` fields in it. `lines` is the same file again.
    """
    rows = filter(itemgetter(1), dropwhile(lambda line: line[0] < first_row, lines))
    while block := list(islice(rows, _ROWS_AT_ONCE)):
        numbers, texts = zip(*block, strict=True)
        cells = _of_json(records, texts) if records.is_json else _of_text(records, texts, width)
        yield numbers, cells


def _of_text(records: Records, lines: Sequence[str], width: int) -> list[list[object]]:
    separator, width = records.table.separator, len(records.header) or width
    text, widths = separator.join(lines), set(map(str.count, lines, repeat(separator)))
    if separator == " " or '"' in text or "#" in text or widths != {width - 1}:
        raise NotPlainError
    cells: list[object] = [*text.split(separator)]
    return [cells[place::width] for place in records.places or range(width)]


def _of_json(records: Records, lines: Sequence[str]) -> list[list[object]]:
    text = ",".join(lines)
    try:
        rows = DECODER.decode(f"[{text}]")
    except (json.JSONDecodeError, KeyError, RecursionError):
        raise NotPlainError from None
    if len(rows) != len(lines) or set(map(type, rows)) != {dict}:
        raise NotPlainError
    inner_brackets = text.count("[") + text.count("{") - len(rows)
    if inner_brackets >= limits.NESTING and max(map(depth_of, rows)) > limits.NESTING:
        raise NotPlainError
    if any(map(is_known, set().union(*rows).difference(records.header))):
        raise NotPlainError
    keys = [records.header[place] for place in records.places]
    return [list(map(dict.get, rows, repeat(key))) for key in keys]
