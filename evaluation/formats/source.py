"""Turns the bytes of a file into numbered lines of text, within the limits on size."""

import codecs
import gzip
import io
import os
import re
import tempfile
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from itertools import chain, starmap
from pathlib import Path
from typing import IO, Any

from evaluation.errors import FileError
from evaluation.formats import limits
from evaluation.formats.tables import binary

#: Lines of text, each with its line number.
Lines = Iterator[tuple[int, str]]
#: A function that receives a warning about how a file was read.
Warn = Callable[[str], None]

#: What a spreadsheet writes for a formula that failed.
FAILED_FORMULA = re.compile(r"#(?:N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)")

_BLOCK_CHARACTERS = 1 << 16
_UNDECODED = re.compile("[\ud800-\udfff]")
# A first line such as `sep=;` is a note to Excel. The readers find the separator themselves.
_SEPARATOR_NOTE = re.compile(r'\A\ufeff?"?sep=[,;\t]"?[,;\t]*$', re.I | re.M)
_NOT_TEXT = {
    rb"\xd0\xcf\x11\xe0": "an .xls workbook, or a workbook with a password",
    rb"\xfd7zXZ": "an xz archive",
    rb"\x28\xb5\x2f\xfd": "a zstd archive",
    rb"BZh\d1AY&SY": "a bzip2 archive",
    rb"\x1f\x8b": "gzipped twice",
    rb"(?s).{256}\x00ustar": "a tar archive",
    rb"%PDF-": "a PDF document",
}


class _CountingReader(io.RawIOBase):
    """A file that counts the bytes read from it, since a pipe cannot tell its position."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.count = file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.file.read(len(buffer))
        buffer[: len(data)] = data
        self.count += len(data)
        return len(data)


@dataclass(frozen=True)
class Source:
    """A file to read, with the name that error messages call it by."""

    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    def error(self, line_number: int | None, message: str) -> FileError:
        """Return a refusal of this file, for the caller to raise."""
        return FileError(self.name, line_number, message)

    def raw_lines(self, *, streamed: bool = False, in_pieces: bool = False) -> Lines:
        """Yield every line without its ending. Only CR and LF end a line.

        A workbook or a Parquet file gives one line for each row, with tabs between the cells.
        A `streamed` file may be larger, because the caller does not keep it in memory. With
        `in_pieces`, a line of text that is over the limit comes as several lines, and the caller
        must join or refuse them.
        """
        most = limits.STREAMED_SIZE if streamed else limits.KEPT_SIZE
        try:
            with self.open() as file:
                # Peeking works on a pipe too, where seeking would not.
                stream: Any = io.BufferedReader(packed := _CountingReader(file))
                if stream.peek(2).startswith(b"\x1f\x8b"):
                    stream = gzip.GzipFile(fileobj=stream)
                form = binary.format_of(stream.peek(8))
                if form is None:
                    yield from self._text_lines(stream, packed, most, in_pieces)
                else:
                    yield from self._binary_lines(form, stream, packed, most)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self.error(None, "the gzip data is damaged or cut short.") from error
        except UnicodeError as error:
            raise self.error(None, "the UTF-16 text is damaged. Save it as UTF-8.") from error
        except OSError as error:
            raise self.error(None, f"cannot be read ({error.strerror}).") from error

    def lines(self, *, streamed: bool = False) -> Lines:
        """Return the lines that are neither blank nor comments."""
        return (line for line in self.raw_lines(streamed=streamed) if has_content(line[1]))

    def row_too_long(self, line_number: int) -> FileError:
        return self.error(
            line_number,
            f"this row is longer than the limit of {limits.ROW_LENGTH:,} characters. "
            "Are line ends missing, or is a quote left open? Give large JSON as JSON Lines.",
        )

    def too_deep(self, line_number: int) -> FileError:
        problem = f"the data is nested deeper than the limit of {limits.NESTING} levels."
        return self.error(line_number, f"{problem} Keep just the ids and the texts.")

    def _text_lines(
        self, stream: Any, packed: _CountingReader, most: int, in_pieces: bool
    ) -> Lines:
        start = stream.peek(512)
        for signature, kind in _NOT_TEXT.items():
            if re.match(signature, start):
                raise self.error(None, f"this is {kind}. Give plain or gzipped text, or .xlsx.")
        is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = io.TextIOWrapper(stream, "utf-16" if is_utf16 else "utf-8", "surrogateescape")
        first, size = 1, 0
        while block := text.read(_BLOCK_CHARACTERS) + text.readline(limits.ROW_LENGTH + 1):
            size += len(block)
            if first == 1:
                block = _SEPARATOR_NOTE.sub("", block)
            lines = block.removesuffix("\n").split("\n")
            if len(lines[-1]) > limits.ROW_LENGTH and not in_pieces:
                raise self.row_too_long(first + len(lines) - 1)
            self._check_size(size, packed.count, first, most)
            numbered = enumerate(lines, first)
            is_plain = block.isascii() and "\0" not in block
            yield from numbered if is_plain else starmap(self._checked, numbered)
            first += len(lines)

    def _binary_lines(
        self, form: binary.Format, stream: Any, packed: _CountingReader, most: int
    ) -> Lines:
        with ExitStack() as stack:
            # Both formats keep their index at the end, so a pipe or gzip data is copied first.
            if isinstance(stream, gzip.GzipFile) or not (file := packed.file).seekable():
                file = stack.enter_context(tempfile.TemporaryFile())
                while block := stream.read(_BLOCK_CHARACTERS):
                    file.write(block)
                    self._check_size(file.tell(), packed.count, 0, most)
            else:
                packed.count = file.seek(0, os.SEEK_END)
            size = 0
            try:
                self._check_size(form.unpacked_size(file, self.name), packed.count, 0, most)
                for number, line in enumerate(form.lines(file, self.name), 1):
                    size += len(line) + 1
                    if len(line) > limits.ROW_LENGTH:
                        raise self.row_too_long(number)
                    self._check_size(size, packed.count, number, most)
                    yield self._checked(number, line)
            except FileError:
                raise
            except Exception as error:  # the libraries raise errors of every type for damaged data
                raise self.error(None, form.message_if_damaged) from error

    def _check_size(self, size: int, packed_size: int, lines: int, most: int) -> None:
        if size > most:
            problem = f"the file is larger than the limit of {most:,} characters."
            raise self.error(None, f"{problem} Give only the rows that are needed.")
        is_small = size <= limits.GZIP_ALLOWANCE and lines <= limits.GZIP_ALLOWANCE_LINES
        if size > limits.GZIP_RATIO * packed_size and not is_small:
            problem = f"it unpacks to more than the limit of {limits.GZIP_RATIO} times its size."
            raise self.error(None, f"{problem} If it is real data, give it as plain text.")

    def _checked(self, number: int, line: str) -> tuple[int, str]:
        if "\0" in line:
            raise self.error(number, "the line has a NUL byte. Save the file as plain UTF-8 text.")
        if not line.isascii() and (undecoded := _UNDECODED.search(line)):
            before = line[: undecoded.start()][-20:]
            raise self.error(
                number,
                f"this is not UTF-8 text{f' after {before!r}' if before else ''}. It is damaged, "
                "or in an encoding such as Windows-1252. Save the file as UTF-8 "
                "(in Excel: CSV UTF-8).",
            )
        # Joining files with `cat` leaves byte-order marks in the middle.
        return number, line[1:] if line.startswith("\ufeff") else line


#: A file, given as a `Source` or as a path.
SourceLike = Source | str | os.PathLike[str]


def as_source(file: SourceLike) -> Source:
    if isinstance(file, Source):
        return file
    # A name that is not UTF-8 could be neither stored nor printed.
    name = os.fspath(file).encode(errors="replace").decode()
    return Source(name, lambda: Path(file).open("rb"))


def python_warning(message: str) -> None:
    """Issue a reader's warning as a `UserWarning`, which is what readers do by default."""
    warnings.warn(message, stacklevel=3)


def has_content(line: str) -> bool:
    """Return whether a line is neither blank nor a comment."""
    if line.startswith("#"):
        return FAILED_FORMULA.match(line) is not None
    return line != "" and not line.isspace()


def with_first_line(lines: Lines) -> tuple[tuple[int, str], Lines]:
    """Return the first line that has content, and all the lines from that line on."""
    first = next((line for line in lines if has_content(line[1])), (0, ""))
    return first, chain([first], lines)


def whole_text(source: Source, lines: Lines) -> str:
    """Return the remaining lines as one string, for a format that is parsed in one piece."""
    text = io.StringIO()
    for _, line in lines:
        text.write(line + "\n")
        if text.tell() > limits.DOCUMENT_SIZE:
            problem = f"the file is larger than the limit of {limits.DOCUMENT_SIZE:,} characters"
            raise source.error(None, f"{problem} for SGML, XML and JSON. Give CSV or JSON Lines.")
    return text.getvalue()
