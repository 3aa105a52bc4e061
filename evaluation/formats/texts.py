"""Topics and passages: `id<TAB>text`, a table with a header, or JSON Lines."""

import csv
import json
import re
from collections.abc import Collection, Container, Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile

from evaluation.formats.fields import checked_id, column_key, excerpt, unquote
from evaluation.formats.source import Source, SourceLike, as_source, has_content

Lines = Iterator[tuple[int, str]]
Records = Iterator[tuple[int, str, str]]

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_LONGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class _Names:
    """What files call the id and the text, as `column_key` spells it, the likeliest first."""

    ids: tuple[str, ...]
    texts: tuple[str, ...]
    joins_title: bool

    def find(self, keys: Collection[str]) -> tuple[str, str] | None:
        id_key = next((name for name in self.ids if name in keys), None)
        text_key = next((name for name in self.texts if name in keys), None)
        return (id_key, text_key) if id_key and text_key else None

    def text_of(self, title: object, text: str) -> str:
        if self.joins_title and isinstance(title, str) and title:
            return f"{title}\n{text}" if text else title
        return text


_TOPIC = _Names(
    ids=("id", "qid", "queryid", "topicid", "topic", "number"),
    texts=("text", "query", "question", "contents", "title"),
    joins_title=False,
)
_PASSAGE = _Names(
    # MS MARCO v2 passages carry both: "pid" is their own id, "docid" their document's.
    ids=("pid", "passageid", "id", "docid", "docno", "corpusid"),
    texts=("passage", "text", "contents", "segment", "body"),
    joins_title=True,
)


def read_topics(file: SourceLike) -> dict[str, str]:
    """Query text by query id, in the file's order."""
    return _read(as_source(file), _TOPIC, None)


def read_passages(file: SourceLike, wanted: Container[str] | None = None) -> dict[str, str]:
    """Passage text by document id. The file is streamed, and only `wanted` ids are kept."""
    return _read(as_source(file), _PASSAGE, wanted)


def _read(source: Source, names: _Names, wanted: Container[str] | None) -> dict[str, str]:
    texts: dict[str, str] = {}
    number = None
    for number, text_id, text in _records(source, names):
        checked_id(source, number, text_id)
        if (wanted is None or text_id in wanted) and texts.setdefault(text_id, text) != text:
            raise source.error(number, f"{text_id} came earlier with another text. Keep one.")
    if number is None:
        raise source.error(None, "the file has no rows.")
    return texts


def _records(source: Source, names: _Names) -> Records:
    lines = dropwhile(lambda line: not has_content(line[1]), source.raw_lines())
    first = next(lines, None)
    if first is None:
        return iter(())
    number, line = first
    if line.lstrip().startswith("{") and not re.match(r'\{[^"\s]+\t', line):
        return _json_lines(source, chain([first], lines), names)
    for delimiter in "\t,;":
        header = [column_key(cell) for cell in line.split(delimiter)]
        if names.find(header):
            return _table(source, lines, names, header, delimiter)
    if "\t" not in line and line.lstrip().startswith(("<", "[")):
        raise source.error(
            number, "SGML, XML and JSON arrays are not read. Give id<TAB>text or JSON Lines."
        )
    return _tab_separated(source, chain([first], lines), names)


def _content(lines: Lines) -> Lines:
    return (line for line in lines if has_content(line[1]))


def _tab_separated(source: Source, lines: Lines, names: _Names) -> Records:
    for number, line in _content(lines):
        text_id, tab, text = line.partition("\t")
        if not tab:
            raise source.error(
                number,
                f"expected id<TAB>text but found no tab in {excerpt(line)}. "
                "A CSV file needs a header, such as id,text, on its first line.",
            )
        if len(text) < 20 and names.find([column_key(text_id), column_key(text)]):
            raise source.error(number, "this header is not the first row. Remove what is above it.")
        # Spreadsheets end rows with a tab for each empty column.
        trimmed = text.rstrip("\t")
        cell = unquote(trimmed)
        yield number, unquote(text_id.strip(" ")), text if cell == trimmed else cell


def _json_lines(source: Source, lines: Lines, names: _Names) -> Records:
    for number, line in _content(lines):
        try:
            # Numbers stay as written, because ids are text.
            parsed = json.loads(line, parse_int=str, parse_float=str)
        except (ValueError, RecursionError) as error:
            raise source.error(number, f"expected one JSON object a line ({error}).") from error
        record = {column_key(k): v for k, v in parsed.items()} if isinstance(parsed, dict) else {}
        keys = names.find(record)
        if keys is None:
            raise source.error(number, 'expected a JSON object with keys such as "id" and "text".')
        text_id, text = record[keys[0]], record[keys[1]]
        if not isinstance(text_id, str) or not isinstance(text, str | None):
            raise source.error(number, f'"{keys[0]}" and "{keys[1]}" must be strings.')
        text = names.text_of(record.get("title"), text or "")
        if "\\u" in line and _UNSTORABLE.search(text_id + text):
            raise source.error(number, "a \\u escape here is NUL or half a character. Remove it.")
        yield number, text_id, text


def _table(
    source: Source, lines: Lines, names: _Names, header: list[str], delimiter: str
) -> Records:
    id_key, text_key = names.find(header) or ("", "")
    if delimiter == "\t":
        table = _tab_rows(lines, len(header) if header[-1] == text_key else 0)
    else:
        table = _csv_rows(source, lines, delimiter)
    while not header[-1]:
        header = header[:-1]
    for number, cells in table:
        if not any(cell.strip() for cell in cells):
            continue
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise source.error(
                number,
                f"the header has {len(header)} columns but this row has {len(cells)}. "
                "Quote a text that holds the separator, and keep a TSV row on one line.",
            )
        row = dict(zip(header, cells, strict=False))
        yield number, row[id_key].strip(" "), names.text_of(row.get("title"), row[text_key])


def _tab_rows(lines: Lines, most_cells: int) -> Iterator[tuple[int, list[str]]]:
    """With `most_cells` above 0, later tabs belong to the last cell."""
    for number, line in _content(lines):
        yield number, [unquote(cell) for cell in line.split("\t", most_cells - 1)]


def _csv_rows(source: Source, lines: Lines, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(_LONGEST_CELL)
    for number, line in _content(lines):
        # A quoted cell may go on over the next lines, blank or not, so the parser pulls them.
        record = chain([line + "\n"], (later + "\n" for _, later in lines))
        try:
            yield number, next(csv.reader(record, delimiter=delimiter, strict=True))
        except csv.Error as error:
            raise source.error(number, f"the quoting is broken ({error}).") from error
