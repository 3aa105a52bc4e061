"""The columns and cells of a table that a Python program holds, such as a data frame."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evaluation.errors import InputError
from evaluation.formats.source import Source

# Above this, a float no longer holds every digit of a whole number.
_LARGEST_EXACT_FLOAT = 2**53


def is_data_frame(given: object) -> bool:
    """Recognise a frame by its columns, so that pandas need not be installed."""
    return hasattr(given, "columns")


def plain(value: Any) -> Any:
    """Undo the habits of pandas and NumPy: the id 7 as 7.0, NaN or NA for nothing, own types."""
    if type(value) in (str, int):
        return value
    if hasattr(value, "item") and getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, float):
        is_exact_whole = value.is_integer() and abs(value) < _LARGEST_EXACT_FLOAT
        return None if math.isnan(value) else int(value) if is_exact_whole else value
    return None if type(value).__name__ == "NAType" else value


def columns_of_frame(frame: Any, name: str) -> list[Any]:
    """Return the labels of a data frame's columns. Error messages call the frame `name`."""
    columns = list(frame.columns)
    if len(set(texts := list(map(str, columns)))) < len(columns):
        raise InputError(f"{name} has two columns with the same name: {', '.join(texts)}.")
    return _named(columns, name)


def columns_of_rows(rows: Sequence[Mapping[Any, Any]], name: str) -> list[Any]:
    """Return every key that one of the rows has. Error messages call the rows `name`."""
    if not rows:
        raise InputError(f"{name} has no rows.")
    return _named(list(dict.fromkeys(key for row in rows for key in row)), name)


def as_csv(name: str, columns: Sequence[Any], rows: Iterable[Iterable[Any]]) -> Source:
    """Return the table as a CSV file of this name, in which True and False are 1 and 0."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows(
        [int(cell) if type(cell) is bool else cell for cell in map(plain, row)] for row in rows
    )
    content = text.getvalue().encode(errors="replace")
    return Source(name, lambda: io.BytesIO(content))


def _named(columns: list[Any], name: str) -> list[Any]:
    if all(str(column).isdigit() for column in columns):
        raise InputError(f"{name} has no column names, so nothing says what each column holds.")
    return columns
