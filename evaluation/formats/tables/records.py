"""Reads the rows of any table, whose columns are known by their names or else by their position."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from evaluation.formats.fields import column_key, excerpt
from evaluation.formats.source import Lines, Source, Warn, has_content, with_first_line
from evaluation.formats.tables import misreads
from evaluation.formats.tables.delimited import (
    Rows,
    all_cells,
    open_table,
    sample_cells,
    tab_cells,
    trimmed,
)
from evaluation.formats.tables.json_records import JSON_START, Flatten, json_cell, json_records
from evaluation.formats.tables.layouts import NUMERIC, Layout, is_called, is_header, is_known

#: Each row's line number and fields. A row of a JSON document has no line number.
Fields = Iterator[tuple[int | None, list[str]]]

# Where several separators fit a file equally well, the earliest is taken.
_SEPARATORS = "\t;, "
_OTHER_HEADER = "this header does not match the rows above it. Give all rows the same columns."
_ROW_WIDTH_ADVICE = (
    "Fill in its cells, name every column, and quote a text that holds the separator or a line "
    "break. A text that holds both needs CSV."
)
_NUMBER_ADVICE = "Save the numbers with a decimal point and no thousands separator."
_DECIMAL_COMMA = re.compile(r"[+-]?\d*+,\d++(e[+-]?\d+)?", re.I)
_PERHAPS_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")

#: The columns that can mark a row as rejected, written as in a `Layout`.
REJECTION_COLUMNS = "status? rejected? accepted?"

_LEFT_OUT = ("rejected", "returned", "timedout", "expired", "skipped", "cancelled", "excluded")
_KEPT = (
    *("", "approved", "accepted", "submitted", "awaitingreview", "pending"),
    *("complete", "completed", "done", "ok", "valid", "final", "judged", "rated"),
)
_NO = ("false", "f", "0", "00", "no", "n")


class Records:
    """The rows of one file. Iterating gives each row's fields, in the order of `columns`.

    The header or the first row picks one of the layouts, and the other rows must keep to it.
    Otherwise a row that has lost a field could be taken for a row of a shorter layout.
    """

    def __init__(
        self,
        source: Source,
        layouts: Sequence[Layout],
        *,
        lines: Lines | None = None,
        prose: bool = False,
        flatten: Flatten | None = None,
    ) -> None:
        """Open the file. `prose` means that cells hold texts, so spaces are never separators."""
        self.source, self.layouts, self._prose, self._flatten = source, layouts, prose, flatten
        self.layout = layouts[0]
        #: The layout's columns that the file has, and the place of each in the file's `header`.
        self.columns: list[str] = []
        self.places: list[int] = []
        self.header: list[str] = []
        self._decimal_marks: set[str] = set()
        (_, first), self._lines = with_first_line(lines or source.raw_lines())
        self.is_json = JSON_START.match(first) is not None
        separators = _SEPARATORS.strip(" " * prose)
        text = iter(()) if self.is_json else self._lines
        self.table = open_table(source, text, partial(is_header, layouts), separators)
        #: Whether the file names its columns.
        self.is_named = self.is_json or bool(self.table.header)

    def name_of(self, column: str) -> str:
        """Return the column's name as the file spells it, quoted for a message."""
        return excerpt(self.header[self.places[self.columns.index(column)]])

    def __iter__(self) -> Fields:
        if self.is_named:
            return self._from_json() if self.is_json else self._by_name()
        return self._by_position() if self.table.sample else iter(())

    def take_header(self, number: int | None, header: list[str]) -> None:
        """Choose the layout that a header fits, and find its columns."""
        layout = next((each for each in self.layouts if not each.missing_from(header)), None)
        if layout is None:
            raise misreads.missing_column(self.source, number, header, self.layouts)
        for column, reason in layout.refused:
            for name in filter(partial(is_called, column), header):
                raise self.source.error(number, f"it has the column {excerpt(name)}. {reason}")
        places = layout.places_in(header)
        for column, found in places.items():
            if len(found) > 1:
                names = " and ".join(excerpt(header[place]) for place in found[:2])
                problem = f"both {names} could be the {misreads.user_name(column)}. Keep one."
                raise self.source.error(number, problem)
        self.layout, self.header = layout, header
        self.columns, self.places = list(places), [found[0] for found in places.values()]

    def _from_json(self) -> Fields:
        source, seen = self.source, set[str]()
        for number, whole in json_records(source, self._lines, self.layouts):
            for record in self._flatten(source, whole) if self._flatten else (whole,):
                if not seen or not seen.issuperset(record):
                    new, before = [key for key in record if key not in seen], self.layout
                    if not seen or any(map(is_known, new)):
                        self.take_header(number, self.header + new)
                        keys = [self.header[place] for place in self.places]
                    # Only topics and passages may change their layout from record to record.
                    if seen and self.layout != before and not self._prose:
                        raise source.error(number, _OTHER_HEADER)
                    seen.update(new)
                yield number, [json_cell(source, number, key, record.get(key)) for key in keys]

    def _by_name(self) -> Fields:
        table, width = self.table, len(self.table.header)
        self.take_header(table.header_line[0], table.header)
        misreads.refuse_row_numbers(table, self._sample(), width + 1)
        places, layout = self.places, self.layout
        # A text may start with #, but an id may not. In test pairs such a line is a comment.
        id_first = places[0] == 0 if self._prose else 0 in places
        table.hash_may_be_text = not id_first and self.columns[0] != "asked"
        ends_optional = places[-1] == width - 1 and self.columns[-1] == layout.optional
        if self._prose or table.separator == " ":
            least = width - ends_optional  # an empty cell between spaces would shift the others
        else:
            least = 1 + max(
                places[self.columns.index(c)] for c in {*self.columns} & {*layout.required}
            )
        may_be_wider = ends_optional and layout.open_ended and table.separator in " \t"
        numeric = self._numeric_places()
        for number, cells in self._text_rows() if self._prose else self._rows():
            if not any(map(str.strip, cells)):
                continue
            if len(cells) != width:
                if len(cells) < least or (not may_be_wider and any(map(str.strip, cells[width:]))):
                    problem = f"the header has {width} columns but this row has {len(cells)}."
                    raise self.source.error(number, f"{problem} {_ROW_WIDTH_ADVICE}")
                cells += [""] * (width - len(cells))
            fields = [cells[place] for place in places]
            if self._is_data(number, fields[0], cells):
                yield number, self._with_decimal_points(number, fields, numeric)

    def _by_position(self) -> Fields:
        table = self.table
        table.separator = max(_SEPARATORS, key=self._rows_that_fit)
        self.layout = misreads.layout_by_position(table, self._sample(), self.layouts)
        self.columns = [*self.layout.required, *self.layout.optional.split()]
        numeric, width = self._numeric_places(), 0
        if table.separator in ",;":
            rows = ((number, self._placed(number, row, numeric)) for number, row in self._rows())
            yield from (row for row in rows if row[1])
            return
        for number, line in table.lines:
            # This shortcut makes large runs fast to read. Nearly every row is as wide as the one
            # before it, with single tabs or single spaces throughout.
            spaced = " " in line
            fields = line.split(" " if spaced else "\t")
            is_odd = '"' in line or "," in line or "#" in line or (spaced and "\t" in line)
            if len(fields) == width and all(fields) and not is_odd:
                yield number, fields
            elif has_content(line) and (fields := self._placed(number, self._split(line), numeric)):
                # The shortcut needs a numeric column, where a later header fails to be a number.
                width = len(fields) if numeric and "," not in self._decimal_marks else 0
                yield number, fields

    def _placed(self, number: int, cells: list[str], numeric: list[int]) -> list[str]:
        """Return the fields of a row in a file with no header, or [] for a row to skip."""
        cells = trimmed(cells)
        if not "".join(cells).strip(",;") or not self._is_data(number, cells[0], cells):
            return []
        if not self.layout.fits(len(cells)):
            found = excerpt(self.table.separator.join(cells))
            problem = f"expected {self.layout}, as on the lines above, but found {found}."
            raise self.source.error(number, problem)
        return self._with_decimal_points(number, cells, numeric)

    def _rows_that_fit(self, separator: str) -> float:
        """Count up to half of the sample, so that one faulty row cannot change the separator."""
        fitting = [self._fits(sample_cells(line, separator)) for _, line in self.table.sample]
        return min(sum(fitting), len(fitting) / 2)

    def _fits(self, cells: list[str]) -> bool:
        # Spaces in the first cell, or in several cells, show that the separator is the wrong one.
        fits = any(layout.fits(len(cells)) for layout in self.layouts)
        return fits and len(cells[0].split()) < 2 and sum(" " in cell for cell in cells) < 2

    def _sample(self) -> list[list[str]]:
        if self._prose or self.table.separator in ",;":
            return [sample_cells(line, self.table.separator) for _, line in self.table.sample]
        return [trimmed(self._split(line)) for _, line in self.table.sample]

    def _rows(self) -> Rows:
        """Return the rows of a file of ids and numbers, without spaces around the cells."""
        table = self.table
        if table.separator in ",;":
            rows = table.csv_rows(table.separator, spaced=True)
            return ((number, [cell.strip(" ") for cell in cells]) for number, cells in rows)
        lines = table.tab_lines() if table.separator == "\t" else table.lines
        return ((n, self._split(line)) for n, line in lines if table.is_row(n, line))

    def _text_rows(self) -> Rows:
        """Return the rows of a file of texts, with each text exactly as the file has it."""
        table, header = self.table, self.table.header_line[1]
        if table.separator != "\t":
            return table.csv_rows(table.separator, spaced=f"{table.separator} " in header)
        width, padded = len(table.header), table.is_padded()
        # A tab at the end of the header stands for a column with no name, perhaps of notes.
        is_last = self.places[-1] == width - 1 and not header.endswith(("\t", '\t""'))
        takes_tabs = is_last and self.layout.open_ended
        return ((n, tab_cells(line, width, takes_tabs, padded)) for n, line in table.tab_lines())

    def _split(self, line: str) -> list[str]:
        """Split at tabs alone if that gives a row, so that an empty cell or a spaced id is seen."""
        cells = [cell.strip(" ") for cell in line.split("\t")]
        if "\t" not in line or not (self.table.separator == "\t" or self._fits(trimmed(cells))):
            return all_cells(line, " ")
        return [cell.strip(" ") for cell in tab_cells("\t".join(cells))] if '"' in line else cells

    def _is_data(self, number: int, first_field: str, cells: list[str]) -> bool:
        """Return False for a repeat of the header, which joining several files leaves behind."""
        if first_field[-1:].isdigit() or len(first_field) > 30 or not is_known(first_field):
            return True
        if list(map(column_key, trimmed(cells))) == list(map(column_key, self.header)):
            return False
        if is_header(self.layouts, cells):
            raise self.source.error(number, _OTHER_HEADER)
        return True

    def _numeric_places(self) -> list[int]:
        return [place for place, column in enumerate(self.columns) if column in NUMERIC]

    def _with_decimal_points(self, number: int, fields: list[str], numeric: list[int]) -> list[str]:
        """Turn decimal commas into points, unless a comma or a point might mark thousands."""
        marks, separator = self._decimal_marks, self.table.separator
        for place in numeric:
            if "." in (value := fields[place]):
                marks.add(".")
            elif "," in value and separator != " " and _DECIMAL_COMMA.fullmatch(value):
                if separator != ";" and "," not in marks and _PERHAPS_THOUSANDS.fullmatch(value):
                    problem = f"the comma in {value} may mark decimals or thousands."
                    raise self.source.error(number, f"{problem} {_NUMBER_ADVICE}")
                marks.add(",")
                fields[place] = value.replace(",", ".")
        if len(marks) > 1:
            problem = "the numbers up to here have both points and commas."
            raise self.source.error(number, f"{problem} {_NUMBER_ADVICE}")
        return fields


def without_rejected(records: Records, warn: Warn) -> Fields:
    """Yield the rows that no crowd platform or annotation tool has marked as rejected.

    Afterwards, tell `warn` how many rows were left out.
    """
    if not records.is_named:
        yield from records
        return
    left_out = 0
    for number, fields in records:
        if is_rejected(records, number, dict(zip(records.columns, fields, strict=True))):
            left_out += 1
        else:
            yield number, fields
    if left_out:
        warn(rejection_warning(records.source, left_out))


def is_rejected(records: Records, number: int | None, row: Mapping[str, str]) -> bool:
    """Return whether any of the `REJECTION_COLUMNS` that a row has marks it as rejected."""
    status = column_key(row["status"]) if "status" in row else ""
    if status not in _KEPT and status not in _LEFT_OUT:
        found = f"the column {records.name_of('status')} has {excerpt(row['status'])}"
        problem = f"{found}, which does not say whether the row counts."
        raise records.source.error(number, f"{problem} Write “approved” or “rejected”.")
    is_marked = "rejected" in row and column_key(row["rejected"]) not in ("", *_NO)
    is_unaccepted = "accepted" in row and column_key(row["accepted"]) in _NO
    return status in _LEFT_OUT or is_marked or is_unaccepted


def rejection_warning(source: Source, left_out: int) -> str:
    """Return the warning that so many rows were left out because they are marked as rejected."""
    return f"{source.name}: {left_out:,} rejected row{'s' * (left_out > 1)} left out."
