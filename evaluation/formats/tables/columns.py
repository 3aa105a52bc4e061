"""Reads a long table whose cells repeat, such as votes, as whole columns of numbered values.

A reader can then check each distinct value once, instead of once in every row.
"""

import io
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from itertools import count, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluation.errors import FileError, examples
from evaluation.formats.fields import column_key, excerpt
from evaluation.formats.source import Lines, Source, SourceLike, as_source
from evaluation.formats.tables.arrow import parquet_columns
from evaluation.formats.tables.json_arrays import streamed_lines
from evaluation.formats.tables.json_records import json_cell
from evaluation.formats.tables.layouts import Layout, is_known
from evaluation.formats.tables.plain_blocks import NotPlainError, plain_blocks
from evaluation.formats.tables.records import Records

#: What `Columns` calls the column that the caller asked for by its own name.
EXTRA = "extra"
#: The most rows of such a table.
MOST_ROWS = 20_000_000

_ROWS_AT_ONCE = 2000


class Column(NamedTuple):
    """A column's distinct values, and each row's value as an index into them."""

    values: list[str]
    codes: NDArray[np.intp]

    def at(self, row: int) -> str:
        """Return one row's value."""
        return self.values[int(self.codes[row])]

    def where(self, matches: Iterable[object]) -> NDArray[np.bool_]:
        """Return for each row whether its value matches, given whether each value does."""
        return np.array(list(map(bool, matches)), dtype=bool)[self.codes]


class _RecordsWithExtra(Records):
    """Rows that also have one column that no layout knows."""

    extra: str | None = None

    def take_header(self, number: int | None, header: list[str]) -> None:
        super().take_header(number, header)
        if self.extra is not None:
            keys = list(map(column_key, header))
            if self.extra not in header and column_key(self.extra) not in keys:
                found = examples(list(map(excerpt, header)), 50)
                problem = f"it has no column called {excerpt(self.extra)}. Its columns are {found}."
                raise self.source.error(number, problem)
            is_exact = self.extra in header
            place = header.index(self.extra) if is_exact else keys.index(column_key(self.extra))
            self.columns, self.places = [*self.columns, EXTRA], [*self.places, place]


@dataclass
class Columns:
    """The columns of one table, by the names that its layout gives them."""

    records: Records
    found: dict[str, Column] = field(default_factory=dict)
    #: Each row's line number, or None where rows are not lines.
    line_numbers: NDArray[np.intp] | None = None

    def __len__(self) -> int:
        return max((len(column.codes) for column in self.found.values()), default=0)

    def error(self, row: int, problem: str) -> FileError:
        """Return a refusal of a row, for the caller to raise."""
        if self.line_numbers is None or not self.line_numbers[row]:
            return self.records.source.error(None, f"in row {row + 1:,}, {problem}")
        return self.records.source.error(int(self.line_numbers[row]), problem)


def read_columns(file: SourceLike, layouts: Sequence[Layout], extra: str | None = None) -> Columns:
    """Read a file. The column called `extra` is read too, although no layout has it."""
    source = as_source(file)
    if not isinstance(file, Source) and Path(file).is_file():  # so it can be read a second time
        with suppress(FileError, NotPlainError):  # reading row by row finds the first fault
            if table := parquet_columns(Path(file), MOST_ROWS, extra):
                return given_columns(source.name, table, layouts, extra)
            return _read_blocks(source, layouts, extra)
    return _read_rows(source, layouts, extra)


def _read_blocks(source: Source, layouts: Sequence[Layout], extra: str | None) -> Columns:
    lines, is_array = streamed_lines(source)
    records = _open(source, layouts, lines, extra)
    first_row, fields = next(iter(records), (None, []))
    if first_row is None or (extra is not None and not records.is_named):
        raise NotPlainError
    numberings = [defaultdict[object, int](count().__next__) for _ in fields]
    codes: list[list[int]] = [[] for _ in fields]
    numbers: list[int] = []
    for rows, block in plain_blocks(records, streamed_lines(source)[0], first_row, len(fields)):
        try:
            for number_of, own, cells in zip(numberings, codes, block, strict=True):
                own += map(number_of.__getitem__, cells)
        except TypeError:  # a cell of JSON holds a list or an object
            raise NotPlainError from None
        numbers += rows
        _check_length(source, len(numbers))
    found = {
        name: _cleaned([json_cell(source, None, name, cell) for cell in cells], np.array(own))
        for name, cells, own in zip(records.columns, numberings, codes, strict=False)
    }
    # An empty row and a repeated header must be left out. Both show in the first column.
    first = found[records.columns[0]].values
    if any(not value[-1:].isdigit() and (not value or is_known(value)) for value in first):
        raise NotPlainError
    if not records.is_named and any("" in column.values for column in found.values()):
        raise NotPlainError  # with no header, a row that ends in an empty cell is a shorter row
    return Columns(records, found, None if is_array else np.array(numbers, np.intp))


def _read_rows(source: Source, layouts: Sequence[Layout], extra: str | None) -> Columns:
    lines, is_array = streamed_lines(source)
    records = _open(source, layouts, lines, extra)
    numberings: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(count().__next__))
    codes: dict[str, list[int]] = defaultdict(list)
    numbers: list[int] = []
    # A later JSON record may bring a column that the earlier ones lacked.
    for names, rows in groupby(records, lambda _: records.columns):
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            for place, name in enumerate(names):
                number_of = numberings[name]
                if lacking := len(numbers) - len(codes[name]):
                    codes[name] += [number_of[""]] * lacking
                codes[name] += [
                    number_of[row[place] if place < len(row) else ""] for _, row in batch
                ]
            numbers += [number or 0 for number, _ in batch]
            _check_length(source, len(numbers))
    if extra is not None and not records.is_named:
        raise source.error(None, f"it has no header, and so no column called {excerpt(extra)}.")
    found = {name: _cleaned(numberings[name], np.array(codes[name], np.intp)) for name in codes}
    return Columns(records, found, None if is_array else np.array(numbers, np.intp))


def given_columns(
    name: str, table: Mapping[str, Any], layouts: Sequence[Layout], extra: str | None = None
) -> Columns:
    """Read a table that a program holds, as each column's cells by the column's name."""
    source = Source(name, lambda: nullcontext(io.BytesIO()))
    records = _open(source, layouts, source.raw_lines(), extra)
    records.take_header(None, list(table))
    records.is_named = True
    columns = Columns(records)
    for column, place in zip(records.columns, records.places, strict=True):
        cells = table[records.header[place]]
        _check_length(source, len(cells))
        try:
            columns.found[column] = _numbered(cells)
        except (TypeError, NotImplementedError):  # pandas and Arrow, for a column of lists
            problem = f"the values of {records.name_of(column)} must be strings or numbers."
            raise source.error(None, problem) from None
    return columns


def _open(source: Source, layouts: Sequence[Layout], lines: Lines, extra: str | None) -> Records:
    records = _RecordsWithExtra(source, layouts, lines=lines)
    records.extra = extra
    return records


def _check_length(source: Source, rows: int) -> None:
    if rows > MOST_ROWS:
        raise source.error(None, f"it has more than the limit of {MOST_ROWS:,} rows.")


def _numbered(cells: Any) -> Column:
    if hasattr(cells, "dictionary_encode"):  # a column of Arrow
        whole = cells.dictionary_encode().combine_chunks()
        values = [*whole.dictionary.to_pylist(), None]
        return _cleaned(
            values, np.from_dlpack(whole.indices.fill_null(len(values) - 1)).astype(np.intp)
        )
    if hasattr(cells, "factorize"):  # a column of pandas, which gives -1 for a missing value
        codes, values = cells.factorize()
        return _cleaned([*values.tolist(), None], codes)
    number_of: dict[object, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(number_of.__getitem__, cells), np.intp, len(cells))
    return _cleaned(number_of, codes)


def _cleaned(values: Iterable[object], codes: NDArray[np.intp]) -> Column:
    """Return a column whose values are text without outer spaces, and are still distinct."""
    texts = [each.strip() if type(each) is str else _text(each) for each in values]
    if len(set(texts)) == len(texts):
        return Column(texts, np.arange(len(texts))[codes])
    number_of: dict[str, int] = defaultdict(count().__next__)
    renumbered = np.array([number_of[text] for text in texts], np.intp)
    return Column(list(number_of), renumbered[codes])


def _text(value: object) -> str:
    """Undo two habits of pandas: it turns the id 7 into 7.0, and an empty cell into NaN."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return "" if value is None or value != value else str(value).strip()
