"""Reads a large Parquet file as whole columns, which is much faster than reading it row by row."""

from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from evaluation.formats import limits
from evaluation.formats.tables.layouts import is_known

#: A smaller file is read row by row, which takes little time and checks more.
SMALLEST_BYTES = 1_000_000


def parquet_columns(path: Path, most_rows: int, extra: str | None) -> dict[str, Any] | None:
    """Return Arrow's columns by name, or None if this is not a large, sound Parquet file."""
    if not SMALLEST_BYTES <= path.stat().st_size <= limits.KEPT_SIZE or not find_spec("pyarrow"):
        return None
    try:
        with path.open("rb") as file:
            table = _read(file, most_rows, extra) if file.peek(4).startswith(b"PAR1") else None
    except OSError:
        return None  # Reading row by row names the fault.
    if table is None or len(set(table.column_names)) < table.num_columns:
        return None
    if all(column.null_count for column in table.columns):
        return None  # It may have an empty row, which reading row by row leaves out.
    return {name: table[name] for name in table.column_names}


def _read(file: IO[bytes], most_rows: int, extra: str | None) -> Any:
    from pyarrow import ArrowException, parquet, types

    try:
        index = parquet.read_metadata(file)
        size = sum(index.row_group(n).total_byte_size for n in range(index.num_row_groups))
        if index.num_rows > most_rows or size > limits.KEPT_SIZE:
            return None
        names = [each.name for each in parquet.read_schema(file) if not types.is_nested(each.type)]
        wanted = [name for name in names if is_known(name) or extra is not None]
        return parquet.ParquetFile(file, read_dictionary=wanted).read(wanted, use_threads=False)
    except (ArrowException, UnicodeError):
        return None
