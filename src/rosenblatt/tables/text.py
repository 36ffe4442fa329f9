"""CSV and its kin. Arrow reads the chunks that are a plain grid, and Python's csv module reads the rest."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rosenblatt.errors import DataError
from rosenblatt.tables.blocks import Block, Record, Source, as_numpy, block_of
from rosenblatt.tables.header import ROWS_SEARCHED, check_header, find_header
from rosenblatt.tables.options import Reading
from rosenblatt.tables.streams import Chunk, Stream, line_ends
from rosenblatt.tables.words import decimal_mark

CHUNK_BYTES = 2**22
_SEPARATORS = ",;\t|"
_CELLS_SEARCHED = 2000


class TextSource(Source):
    """A `Source` whose separator is the one that best brings out the `wanted` columns."""

    quick_to_reread = False

    def __init__(self, stream: Stream, wanted: Sequence[str], reading: Reading) -> None:
        self.stream, self.label = stream, stream.label
        head = bytes(next(stream.chunks(CHUNK_BYTES), Chunk(0, 0, 1, b"")).content or b"")
        lines = head.splitlines(keepends=True)
        text = stream.decode(b"".join(lines[: 10 * ROWS_SEARCHED])).removeprefix("\ufeff")
        if "\0" in text[:1000]:
            raise DataError(f"{self.label} is not UTF-8 text. If it is UTF-16, pass --encoding utf-16.")
        headers = {
            separator: find_header(_first_records(text, separator), wanted, numbered=reading.no_header)
            for separator in _SEPARATORS
            if separator in text or separator == ","
        }
        self.separator = max(headers, key=lambda separator: headers[separator].fit)
        header = headers[self.separator]
        check_header(header, self.label, numbered=reading.no_header)
        self.names, self.notes = header.names, header.notes(self.label)
        # Whole numbers may come first, so where commas are no separator, look on for one.
        rows = _records(text if self.separator == "," else head.decode(errors="replace"), self.separator, strict=False)
        marked = (cell for _, row in rows for cell in row if "," in cell or "." in cell)
        self.decimal = reading.decimal or decimal_mark(islice(marked, _CELLS_SEARCHED * (b"," in head)))
        if self.decimal == "," and not reading.decimal:
            self.notes.append(f"Read the commas in the numbers of {self.label} as decimal marks.")
        self._first_line = (
            header.body[0][0] if header.body else header.line + 1 + line_ends("".join(header.names).encode())
        )
        self._offset = sum(map(len, lines[: self._first_line - 1])) or 3 * head.startswith(b"\xef\xbb\xbf")
        self._width = len(header.body[0][1]) if header.body else len(self.names)
        self._bytes_a_line = len(head) / len(lines)

    def pieces(self, *, bookmarks: bool = False) -> Iterator[Chunk]:
        # Each column of a chunk has a cost of its own, so wide tables take larger ones.
        size = min(16 * CHUNK_BYTES, max(CHUNK_BYTES, CHUNK_BYTES // 256 * len(self.names)))
        chunks = self.stream.chunks(size, self._offset, self._first_line)
        return map(self.bookmark, chunks) if bookmarks else chunks

    def bookmark(self, piece: Chunk) -> Chunk:
        return piece._replace(content=None)

    def cell_count(self) -> float:
        return self.stream.size() / self._bytes_a_line * len(self.names)

    def read(self, piece: Chunk, wanted: Sequence[int] | None = None) -> Block:
        content, where = self.stream.content(piece), f"{self.label}, line"
        with suppress(pa.ArrowInvalid):
            if block := self._read_grid(content, piece.line, where):
                return block
        text = self.stream.decode(content, piece.line)
        records: list[Record] = []
        try:
            records.extend(_records(text, self.separator, piece.line))
        except csv.Error as error:
            line = records[-1][0] + 1 if records else piece.line
            raise DataError(
                f'{where} {line} has a broken quote ({error}). Close it, and write a quote inside a cell as "".'
            ) from None
        return block_of(records, self.names, where)

    def _read_grid(self, content: bytes, first_line: int, where: str) -> Block | None:
        """None unless each line is one row, and all are equally long."""
        if self._width < len(self.names) or not self._quotes_are_plain(content):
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
        if b'"' in content and len(table) != line_ends(content) + (content[-1] not in b"\r\n"):
            return None
        columns = [pa.concat_arrays(c.chunks) if c.num_chunks > 1 else c.chunk(0) for c in table.columns]
        if any(_is_filled(column).any() for column in columns[len(self.names) :]):
            return None
        columns, lines = columns[: len(self.names)], np.arange(len(table)) + first_line
        filled = np.zeros(len(table), dtype=bool)
        for column in columns:
            filled |= _is_filled(column)
            if filled.all():
                return Block(columns, lines, where)
        return Block([column.filter(filled) for column in columns], lines[filled], where)

    def _quotes_are_plain(self, content: bytes) -> bool:
        """Arrow would take an unclosed quote in silence, and one after a space for text."""
        if b'"' not in content:
            return True
        return content.count(b'"') % 2 == 0 and f'{self.separator} "'.encode() not in content


def _is_filled(column: object) -> np.ndarray:
    return as_numpy(pc.binary_length(pc.utf8_trim_whitespace(column))) > 0


def _records(text: str, separator: str, line: int = 1, *, strict: bool = True) -> Iterator[Record]:
    """Strictly, a quote must close. Spaces after a closing quote are allowed all the same."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
    # An unclosed quote swallows this last line, which shows it.
    lines = io.StringIO(text + "\n\0", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace='"' in text and f'{separator} "' in text)
    start = line
    for cells in reader:
        if cells[-1:] and cells[-1].endswith("\n\0") and strict:
            raise csv.Error("it is never closed")
        if cells != ["\0"]:
            yield start, cells
        start = line + reader.line_num


def _first_records(text: str, separator: str) -> list[Record]:
    return list(islice(_records(text, separator, strict=False), ROWS_SEARCHED))
