"""Reads Excel workbooks and Parquet files as the tab-separated lines that a spreadsheet saves."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from importlib.util import find_spec
from typing import IO, Any, NamedTuple

from evaluation.errors import FileError, examples

_NEEDS_QUOTES = re.compile(r'[\t\n\r"]')
_LINE_BREAK = re.compile(r"\r\n?")
# Excel keeps 15 digits of a number, so a longer id has lost its last digits.
_EXACT_BELOW = 1e15
_WIDEST_PADDING = 100
_ROWS_SEARCHED = 1000
_BATCH_ROWS = 64


class WholeRow(str):
    """A line that is known to be one whole row, though its quoted cells may have line breaks."""


class ColumnNames(str):
    """A line that the file's format marks as the header, so that it cannot be taken for data."""


class Format(NamedTuple):
    """A binary format of tables, and the functions that read it."""

    #: The bytes with which every file of this format starts.
    signature: bytes
    #: Returns the size that the file declares for its contents, given the file and its name.
    unpacked_size: Callable[[IO[bytes], str], int]
    #: Yields the lines, given the same.
    lines: Callable[[IO[bytes], str], Iterator[str]]
    message_if_damaged: str


def format_of(start: bytes) -> Format | None:
    """Return the binary format of a file that starts with these bytes, or None for text."""
    return next((form for form in (_WORKBOOK, _PARQUET) if start.startswith(form.signature)), None)


def _workbook_size(file: IO[bytes], name: str) -> int:
    with zipfile.ZipFile(file) as archive:
        return sum(member.file_size for member in archive.infolist())


def _workbook_lines(file: IO[bytes], name: str) -> Iterator[str]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    # openpyxl warns about styles and extensions, which do not affect the cells.
    warnings.filterwarnings("ignore", module="openpyxl")
    with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
        widths: dict[Any, int] = {sheet: sheet.max_column or 0 for sheet in book.worksheets}
        sheets = list(filter(_has_table, widths))
        if not sheets:
            raise FileError(name, None, "no sheet of the workbook has two or more columns.")
        if len(sheets) > 1:
            problem = f"the workbook has several sheets: {examples([s.title for s in sheets])}."
            raise FileError(name, None, f"{problem} Save the sheet to read as a file of its own.")
        width = min(max(widths[sheets[0]], 2), _WIDEST_PADDING)
        for row in sheets[0].values:
            cells = [
                unescape(x) if type(x) is str else float(x) if type(x) is int else x for x in row
            ]
            yield _line(cells + [None] * (width - len(cells)))


def _has_table(sheet: Any) -> bool:
    """Return whether a sheet is visible and has a row of several cells, unlike a sheet of notes."""
    sheet.reset_dimensions()  # some programs declare too few rows, which would then be lost
    rows = sheet.iter_rows(max_row=_ROWS_SEARCHED, values_only=True)
    return sheet.sheet_state == "visible" and any(len(row) - row.count(None) > 1 for row in rows)


def _parquet_size(file: IO[bytes], name: str) -> int:
    if not find_spec("pyarrow"):
        advice = "Save the table as CSV, or install that library with: pip install pyarrow"
        raise FileError(name, None, f"a Parquet file needs the library PyArrow. {advice}")
    from pyarrow import parquet

    index = parquet.read_metadata(file)
    return sum(index.row_group(n).total_byte_size for n in range(index.num_row_groups))


def _parquet_lines(file: IO[bytes], name: str) -> Iterator[str]:
    from pyarrow import parquet, types

    table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    # A column of lists, such as embeddings, holds no ids or texts, and would be slow to convert.
    names = [field.name for field in table.schema_arrow if not types.is_nested(field.type)]
    yield ColumnNames(_line(names))
    for batch in table.iter_batches(_BATCH_ROWS, columns=names, use_threads=False):
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            # Parquet has no comments, so a first cell that starts with # is quoted.
            yield WholeRow(re.sub(r"\A#[^\t]*", r'"\g<0>"', _line(row)))


def _line(row: Iterable[object]) -> str:
    return WholeRow("\t".join(map(_cell, row)))


def _cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) < _EXACT_BELOW else f"{value:.16E}"
    if value is None or value != value:  # pandas writes NaN for a missing number
        return ""
    text = value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)
    if _NEEDS_QUOTES.search(text):
        return '"' + _LINE_BREAK.sub("\n", text).replace('"', '""') + '"'
    return text


_WORKBOOK = Format(
    b"PK\x03\x04",
    _workbook_size,
    _workbook_lines,
    "this is a zip archive, or a spreadsheet workbook that is damaged or not .xlsx. "
    "Unpack it, or save it as .xlsx or CSV.",
)
_PARQUET = Format(b"PAR1\x15", _parquet_size, _parquet_lines, "this Parquet file is damaged.")
