"""A file's bytes: unzipped, in UTF-8, and cut into chunks of whole rows."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.errors import DataError, SettingError

_LONGEST_QUOTED_CELL = 2**20


class Chunk(NamedTuple):
    """`size` bytes from `offset`, which begin on `line`. Without `content`, they are read again when needed."""

    offset: int
    size: int
    line: int
    content: bytes | None


@dataclass(frozen=True)
class Stream:
    """`label` is the file's name in messages."""

    path: Path
    label: str
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError:
            raise SettingError(f"--encoding {self.encoding} is no known encoding.") from None

    @property
    def zipped(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(2) == b"\x1f\x8b"

    @property
    def transcoded(self) -> bool:
        return codecs.lookup(self.encoding).name not in ("utf-8", "utf-8-sig")

    @contextmanager
    def open(self, offset: int = 0) -> Iterator[Any]:
        try:
            with ExitStack() as stack:
                file: Any = stack.enter_context((gzip.open if self.zipped else open)(self.path, "rb"))
                if self.transcoded:
                    file = io.BufferedReader(
                        pa.transcoding_input_stream(pa.PythonFile(file, "r"), self.encoding, "utf-8")
                    )
                    for done in range(0, offset, 2**22):
                        file.read(min(2**22, offset - done))
                else:
                    file.seek(offset)
                yield file
        except UnicodeError as error:
            raise DataError(f"{self.label} is not {self.encoding} text ({error}). Check --encoding.") from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise DataError(f"{self.label} is a cut-off or damaged gzip file: {error}.") from None

    def chunks(self, size: int, offset: int = 0, line: int = 1) -> Iterator[Chunk]:
        """Each ends at a line's end and, where the quotes pair up, outside of them."""
        with self.open(offset) as file:
            rest = b""
            while rest or file.peek(1):
                content: Any = bytearray(len(rest) + size)  # Filled and cut in place, to copy it only once.
                content[: len(rest)] = rest
                del content[len(rest) + file.readinto(memoryview(content)[len(rest) :]) :]
                end = _last_row_end(content) if file.peek(1) else len(content)
                rest = bytes(content[end:])
                del content[end:]
                if content:
                    yield Chunk(offset, end, line, content)
                    offset, line = offset + end, line + line_ends(content)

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
                f"(it holds the byte {content[error.start]:#x}). Save the file as UTF-8, or name its encoding: "
                "--encoding cp1252 and --encoding utf-16 suit most files from Windows."
            ) from None

    def size(self) -> int:
        """About how many bytes `open` gives."""
        return self.path.stat().st_size * (3 if self.zipped else 1)


def line_ends(content: bytes) -> int:
    """How many lines end here, in the way of any system."""
    codes = np.frombuffer(content, np.uint8)
    feeds = codes == ord("\n")
    if b"\r" not in content:
        return int(np.count_nonzero(feeds))
    returns = codes == ord("\r")
    return int(np.count_nonzero(feeds | returns) - np.count_nonzero(returns[:-1] & feeds[1:]))


def _last_row_end(content: bytes) -> int:
    end = last = _line_end_before(content, len(content) - 1)  # The last byte may be half of a line's end.
    quotes = content.count(b'"', 0, end) if b'"' in content else 0
    while quotes % 2:
        earlier = _line_end_before(content, content.rfind(b'"', 0, end))
        if last - earlier > _LONGEST_QUOTED_CELL:  # A stray quote, as in 5" disk.
            return last
        end, quotes = earlier, quotes - content.count(b'"', earlier, end)
    return end


def _line_end_before(content: bytes, stop: int) -> int:
    feed = content.rfind(b"\n", 0, stop)
    end = max(feed, content.rfind(b"\r", feed + 1, stop)) + 1
    return end + (content[end - 1 : end + 1] == b"\r\n")
