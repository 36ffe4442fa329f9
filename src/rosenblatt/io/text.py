"""CSV and its kin. Arrow reads the chunks that are a plain grid, and Python's csv module reads the rest."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from rosenblatt.core.errors import DataError
from rosenblatt.io.arrow import in_one_chunk
from rosenblatt.io.blocks import Block, Record, Source, block_of, is_filled, notation_of
from rosenblatt.io.header import ROWS_SEARCHED, Header, find_header
from rosenblatt.io.numbers import NUMBER, Notation, bare_number
from rosenblatt.io.options import Reading
from rosenblatt.io.streams import ByteStream, Chunk, count_lines, count_of, line_ends

_SEPARATORS = ",;\t|"
_LINE = rb"[^\r\n]*(\r\n?|\n)|[^\r\n]+"
_LINES_SEARCHED = 10 * ROWS_SEARCHED
"""A row may take several lines."""
_LINES_COMPARED = 5
"""This many lines after a quote show whether they are rows, or the rest of its cell."""


class TextSource(Source):
    """A `Source` whose separator is the one that best brings out the `wanted` columns. " " is any run of spaces."""

    def __init__(self, stream: ByteStream, wanted: Sequence[str], reading: Reading) -> None:
        self.stream = stream
        self.label = stream.label
        head = bytes(next(stream.chunks(), Chunk(0, 0, 1, b"")).content or b"")
        line_stops = [line.end() for line in islice(re.finditer(_LINE, head), _LINES_SEARCHED + reading.skip_rows)]
        text = stream.decode(head[: max(line_stops, default=0)]).removeprefix("\ufeff")
        if 10 * text[:1000].count("\0") > len(text[:1000]):
            raise DataError(f"{self.label} is not {stream.encoding.upper()} text. {stream.advice()}")
        self.separator, header = _separator_and_header(text, wanted, reading)
        header.describe(self, numbered=reading.no_header)
        if header.body:
            self._first_line = header.body[0][0]
        else:
            self._first_line = header.end[0] + 1 + line_ends("".join(header.end[1]).encode())
        if self._first_line > 1:
            self._offset = line_stops[: self._first_line - 1][-1]
        else:
            self._offset = len(BOM_UTF8) if head.startswith(BOM_UTF8) else 0
        widths = (len(row) for _, row in header.body if "\n" not in "".join(row))
        self._width = max(Counter(widths).most_common(1), default=[len(self.names)])[0]
        self._start = text
        self._body = header.body
        self.notation = self._notation_in(head, reading.decimal)
        if self.notation.mark == "," and not reading.decimal:
            self.notes.append(f"Read the commas in the numbers of {self.label} as decimal marks.")

    def _notation_in(self, head: bytes, decimal: str | None) -> Notation:
        """The notation that the first rows show. Whole numbers may come first, so it looks on through `head`."""
        notation = notation_of(self._body, decimal, self.separator)
        if notation.mark or self.separator == "," or not re.search(rb"\d[.,]\d", head):
            return notation
        marked = re.findall(r"(?m)^.*\d[.,]\d.*$", _tidied(head.decode(errors="replace"), self.separator))
        rows = [(0, line.split(self.separator)) for line in marked[:_LINES_SEARCHED]]
        return notation_of(rows, None, self.separator)

    def pieces(self, *, bookmarks: bool = False) -> Iterator[Chunk]:
        # Each column of a chunk has a cost of its own, so wide tables take larger ones.
        chunks = self.stream.chunks(self._offset, self._first_line, min(16, len(self.names) // 256 + 1), quotes=True)
        return map(self.bookmark, chunks) if bookmarks else chunks

    def read(self, piece: Chunk, wanted: Sequence[int] | None = None) -> Block:
        content = self.stream.content(piece)
        where = f"{self.label}, line"
        if self.separator == " " or count_of(f'{self.separator} "'.encode(), content):
            content = _tidied(self.stream.decode(content, piece.line), self.separator).encode()
        with suppress(pa.ArrowInvalid):
            if block := self._read_grid(content, piece.line, where):
                return block
        records = list(self._records(self.stream.decode(content, piece.line), piece.line))
        # Where spaces part the cells, a short row may lack any of them.
        return block_of(records, self.names, where, whole_rows=self.separator == " ")

    def _read_grid(self, content: bytes, first_line: int, where: str) -> Block | None:
        """The rows, by Arrow, or None unless each line is one full row. Arrow takes an unclosed quote in silence."""
        n_quotes = count_of(b'"', content)
        if self._width < len(self.names) or n_quotes % 2:
            return None
        names = [str(place) for place in range(self._width)]
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content),
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=len(content) + 1),
            pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=not content.isascii()
            ),
        )
        if n_quotes and len(table) != count_lines(content):
            return None
        columns = list(map(in_one_chunk, table.columns))
        if any(is_filled(column).any() for column in columns[len(self.names) :]):
            return None
        return Block(columns[: len(self.names)], np.arange(len(table)) + first_line, where).without_blank_rows()

    def _records(self, text: str, first_line: int) -> Iterator[Record]:
        """The rows, by the csv module. A quote that would swallow whole rows is kept as text. Any other must close."""
        csv.field_size_limit(2**31 - 1)
        lines = [*io.StringIO(text, newline=""), "\n\0"]  # Only an unclosed quote takes in this last line.
        start = 0
        while start < len(lines) - 1:
            reader = csv.reader(map(lines.__getitem__, range(start, len(lines))), delimiter=self.separator)
            before = start
            for cells in reader:
                end = min(before + reader.line_num, len(lines) - 1)
                unclosed = bool(cells) and cells[-1].endswith("\n\0")
                if (unclosed or end > start + 1) and self._are_rows(lines[start : min(end, start + _LINES_COMPARED)]):
                    yield first_line + start, _one_row(lines[start], self.separator)
                    start += 1
                    break
                if unclosed:
                    raise DataError(
                        f"{self.label}, line {first_line + start} has a broken quote, which is never closed. "
                        'Close it, and write a quote inside a cell as "".'
                    )
                yield first_line + start, cells
                start = end
                if start == len(lines) - 1:
                    break

    @cached_property
    def _usual_shapes(self) -> dict[int, set[str]]:
        """The shapes of the first rows' cells, in each column where they repeat."""
        rows = [row for _, row in self._body if len(row) == self._width and "\n" not in "".join(row)]
        if len(rows) < _LINES_COMPARED * 2:  # An early stray quote leaves only lines to go by.
            lines = _tidied(self._start, self.separator).splitlines()[self._first_line - 1 :]
            rows += [_one_row(line, self.separator) for line in lines[:ROWS_SEARCHED] if '"' not in line]
        rows = [row for row in rows if len(row) == self._width][: 2 + 2000 // self._width]
        by_column = (set(map(_shape, cells)) for cells in zip(*rows, strict=True))
        return {place: shapes for place, shapes in enumerate(by_column) if len(shapes) <= max(2, len(rows) / 2)}

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether these lines each have a row's cells, and in most columns look like the first rows."""
        rows = [_one_row(line, self.separator) for line in lines if line.strip()]
        alike = (all(_shape(row[place]) in usual for row in rows) for place, usual in self._usual_shapes.items())
        return all(len(row) == self._width for row in rows) and 2 * sum(alike) > len(self._usual_shapes)


def _shape(cell: str) -> str:
    """The cell itself, or "0" for any number."""
    return cell.strip() if bare_number(cell.strip()) is None else "0"


def _one_row(line: str, separator: str) -> list[str]:
    """The cells of a line on its own. Only quotes around a whole cell count."""
    s = re.escape(separator)
    found = re.findall(rf'{s}(?:"((?:[^"]|"")*)"(?= *(?:{s}|$))|([^{s}]*))', separator + line.rstrip("\r\n"))
    return [within.replace('""', '"') or bare for within, bare in found]


def _tidied(text: str, separator: str) -> str:
    """With no spaces before an opening quote, or with one space between cells where spaces part them."""
    if separator != " ":
        cell = rf'(?:(?<=[{separator}\r\n])|^) *("[^"]*(?:""[^"]*)*")(?= *(?:[{separator}\r\n]|$))'
        return re.sub(cell, r"\1", text) if f'{separator} "' in text else text
    parts = text.replace('\\"', '""').split('"')  # R sets off a quote within quotes by a backslash.
    outside = re.sub(r"  +", " ", '"'.join(parts[::2]).replace("\t", " "))
    for end in "\r\n":
        outside = outside.replace(f" {end}", end).replace(f"{end} ", end)
    parts[::2] = outside.split('"')
    return '"'.join(parts).strip(" ")


def _header(text: str, separator: str, wanted: Sequence[str], reading: Reading) -> Header:
    csv.field_size_limit(2**31 - 1)
    if separator == " " and not reading.no_header:  # NumPy writes the header as a comment.
        text = re.sub(r"(?m)^# ", "", text)
    reader = csv.reader(io.StringIO(_tidied(text, separator), newline=""), delimiter=separator)
    records = []
    line = 1
    for cells in islice(reader, ROWS_SEARCHED + reading.skip_rows):
        records.append((line, cells))
        line = reader.line_num + 1
    row_names = separator in " \t" or text.startswith('"')
    return find_header(records, wanted, reading, row_names=row_names)


def _separator_and_header(text: str, wanted: Sequence[str], reading: Reading) -> tuple[str, Header]:
    """The separator under which the header fits best, and that header."""
    candidates = [separator for separator in _SEPARATORS if separator in text or separator == ","]
    headers = {separator: _header(text, separator, wanted, reading) for separator in candidates}
    best = max(headers, key=lambda separator: headers[separator].fit)
    if " " in text or "\t\t" in text:
        spaced = _header(text, " ", wanted, reading)
        if _is_spaced(spaced, headers[best], reading):
            return " ", spaced
    return best, headers[best]


def _are_numbers_lined_up(spaced: Header, other: Header, is_number: list[bool]) -> bool:
    """Tabs that line numbers up may be doubled here and there, which makes the `other` reading ragged."""
    ragged = len({len(row) for _, row in other.body}) > 1
    return ragged and spaced.fit.share_of_usual_length == 1 and sum(is_number) >= max(2, len(is_number) - 1)


def _could_be_spaced(spaced: Header) -> bool:
    """Whether spaces give a regular grid, under names that hold no other separator."""
    if not (spaced.body and spaced.fit.several_columns) or spaced.fit.share_of_usual_length < 0.7:
        return False
    return not any(re.search(r"[;|]|\D,|,(\D|$)", name) for name in spaced.names)


def _is_spaced(spaced: Header, other: Header, reading: Reading) -> bool:
    """Whether spaces part the cells. That is the last resort, since cells of any table may hold spaces."""
    if not _could_be_spaced(spaced):
        return False
    is_number = [bare_number(cell) is not None for cell in spaced.body[-1][1]]
    spaces_part_numbers = _are_numbers_lined_up(spaced, other, is_number) or _has_several_numbers_in_a_cell(other)
    if spaced.fit.has_wanted_names or other.fit.has_wanted_names:
        tied = spaced.fit.by_names == other.fit.by_names
        wins = spaces_part_numbers if tied else spaced.fit.by_names > other.fit.by_names
        return spaced.fit.as_wide_as_the_table and wins
    simpler = len(other.names) == 1 or (spaced.title_rows < other.title_rows and not reading.no_header)
    return spaces_part_numbers or (simpler and any(is_number))


def _has_several_numbers_in_a_cell(header: Header) -> bool:
    """Whether the last searched row has a cell such as "1.5 2.5". "1 250" may be one number."""
    cells = [cell.strip() for cell in header.body[-1][1]] if header.body else []
    return any(
        re.fullmatch(r"[-+\d.,eE]+( +[-+\d.,eE]+)+", cell) and not re.fullmatch(NUMBER["."], cell) for cell in cells
    )
