"""A file's bytes: unzipped, in UTF-8, and cut into chunks of whole rows."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.core.errors import DataError, RosenblattError
from rosenblatt.io.encodings import encoding_advice

CHUNK_BYTES = 2**22
_BYTES_IN_CACHE = 2**17
_LONGEST_ROW = 2**27
_LONGEST_QUOTED_CELL = 2**20
_COMPRESSED = b"\x1f\x8b", b"BZh", b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd"
"""How gzip, bzip2, xz and Zstandard begin."""


class Chunk(NamedTuple):
    """`size` bytes from `offset`, which begin on `line`. Without `content`, they are read again when needed."""

    offset: int
    size: int
    line: int
    content: bytes | None


@dataclass(frozen=True)
class ByteStream:
    """A file's content, unzipped and in UTF-8. `label` is its name in messages."""

    path: Path
    label: str
    encoding: str = "utf-8"

    @contextmanager
    def open(self, offset: int = 0) -> Iterator[Any]:
        with ExitStack() as stack:
            # Opened by number, it has no name that could belie its content.
            stored = stack.enter_context(os.fdopen(os.open(self.path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb"))
            try:
                file: Any = stored
                if stored.peek(1).startswith(_COMPRESSED):
                    from xopen import xopen  # It imports a library for every kind of compression.

                    file = stack.enter_context(xopen(stored, "rb", threads=0))
                if self.encoding != "utf-8":
                    recoded = pa.transcoding_input_stream(pa.PythonFile(file, "r"), self.encoding, "utf-8")
                    file = io.BufferedReader(recoded)
                if file is stored:
                    file.seek(offset)
                else:  # What is unzipped or recoded as it is read cannot seek.
                    for done in range(0, offset, CHUNK_BYTES):
                        file.read(min(CHUNK_BYTES, offset - done))
                yield file
            except UnicodeError as error:
                raise DataError(f"{self.label} is not {self.encoding} text ({error}). {self.advice()}") from None
            except (RosenblattError, MemoryError):
                raise
            except Exception as error:  # Each kind of compression has errors of its own.
                raise DataError(f"{self.label} is cut off or damaged: {error}.") from None

    def start(self, size: int = 4096) -> bytes:
        return self.content(Chunk(0, size, 1, None))

    def chunks(self, offset: int = 0, line: int = 1, scale: int = 1, *, quotes: bool = False) -> Iterator[Chunk]:
        """The content in chunks, each cut at a line's end and, where `quotes` count, outside of them."""
        with self.open(offset) as file:
            rest = b""
            while rest or file.peek(1):
                if len(rest) > _LONGEST_ROW:
                    raise DataError(f"{self.label}, line {line} is over {_LONGEST_ROW >> 20} MiB long.")
                content: Any = bytearray(rest)  # It is cut in place, which spares a copy.
                content += file.read(max(len(rest), scale * CHUNK_BYTES))
                end = _last_row_end(content, quotes) if file.peek(1) else len(content)
                rest = bytes(content[end:])
                del content[end:]
                if content:
                    yield Chunk(offset, end, line, content)
                    offset = offset + end
                    line = line + line_ends(content)

    def content(self, chunk: Chunk) -> bytes:
        if chunk.content is not None:
            return chunk.content
        with self.open(chunk.offset) as file:
            return bytes(file.read(chunk.size))

    def decode(self, content: bytes, line: int = 1) -> str:
        """Bytes that begin on `line`, as text."""
        try:
            return content.decode()
        except UnicodeDecodeError as error:
            raise DataError(
                f"{self.label}, line {line + line_ends(content[: error.start])} is not UTF-8 text "
                f"(it holds the byte {content[error.start]:#x}). {self.advice()}"
            ) from None

    def advice(self) -> str:
        """What to do if the file is not in its encoding."""
        stored = replace(self, encoding="utf-8")  # That leaves its bytes as they are.
        return encoding_advice(bytes(stored.content(chunk)) for chunk in stored.chunks())


def line_ends(content: bytes) -> int:
    """How many lines end here, in the way of any system."""
    return count_of(b"\n", content) + count_of(b"\r", content) - count_of(b"\r\n", content)


def count_lines(content: bytes) -> int:
    """How many lines there are, whether or not the last one is ended."""
    return line_ends(content) if content.endswith((b"\r", b"\n")) else line_ends(content) + 1


def count_of(part: bytes, content: bytes) -> int:
    """`content.count(part)`, but several times as fast."""
    if not all(byte in content for byte in part):
        return 0
    codes = np.frombuffer(content, np.uint8)
    count = 0
    n_places = len(codes) + 1 - len(part)
    for start in range(0, n_places, _BYTES_IN_CACHE):
        stop = min(start + _BYTES_IN_CACHE, n_places)
        matches = codes[start:stop] == part[0]
        for shift in range(1, len(part)):
            matches &= codes[start + shift : stop + shift] == part[shift]
        count += int(np.count_nonzero(matches))
    return count


def _last_row_end(content: bytes, quoted: bool) -> int:
    """Where the last whole row ends. If cells may be `quoted`, an even number of quotes comes before that."""
    end = last = _line_end_before(content, len(content) - 1)  # The last byte may be half of a line's end.
    quotes = count_of(b'"', content) - content.count(b'"', end) if quoted else 0
    while quotes % 2:
        earlier = _line_end_before(content, content.rfind(b'"', 0, end))
        if last - earlier > _LONGEST_QUOTED_CELL:  # A stray quote, as in 5" disk.
            return last
        quotes -= content.count(b'"', earlier, end)
        end = earlier
    return end


def _line_end_before(content: bytes, stop: int) -> int:
    feed = content.rfind(b"\n", 0, stop)
    end = max(feed, content.rfind(b"\r", feed + 1, stop)) + 1
    return end + 1 if content[end - 1 : end + 1] == b"\r\n" else end
