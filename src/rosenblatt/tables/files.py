"""From paths to open tables."""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from rosenblatt.errors import DataError, SettingError
from rosenblatt.system.paths import expand, format_suffix
from rosenblatt.tables.blocks import Source
from rosenblatt.tables.libsvm import FIRST_ROW
from rosenblatt.tables.options import Reading
from rosenblatt.tables.streams import Stream
from rosenblatt.tables.text import TextSource
from rosenblatt.wording import counted, listed

_SUFFIXES = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], "text"),
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".libsvm", ".svm", ".svmlight"], "libsvm"),
}
_MOST_NOTES = 5
_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}


class Files:
    """The files that a command names. Standard input and pipes are copied, so that they can be read twice."""

    def __init__(self, patterns: Sequence[str], reading: Reading, cleanup: ExitStack) -> None:
        self.reading, self._cleanup = reading, cleanup
        found = expand(patterns)
        self.paths = [path for path, named in found.items() if named or _format_by_name(path)]
        passed = sorted(path.name for path in found.keys() - self.paths)
        self.notes = [f"Passed over {counted(len(passed), 'file')}: {listed(passed, 3)}."] * bool(passed)
        if keys := {part.partition("=")[0] for path in self.paths for part in path.parts[:-1] if "=" in part}:
            self.notes.append(f"Folders' names are not read, so {listed(sorted(keys))} is no column.")
        if not self.paths:
            raise DataError(f"{listed(patterns)} holds no CSV, TSV, Parquet, Excel or LIBSVM file.")
        self.streams = [self._stream(path) for path in self.paths]
        self.formats = [reading.format or _format(stream) for stream in self.streams]
        self.sparse = "libsvm" in self.formats
        if self.sparse and len(set(self.formats)) > 1:
            raise DataError("LIBSVM files have no column names, so they cannot be read together with tables.")
        if reading.sheet and "excel" not in self.formats:
            raise SettingError("--sheet is for Excel files, and none was given.")
        self.label = self.streams[0].label if len(self.streams) == 1 else listed(patterns, 3)

    @cached_property
    def scratch(self) -> Path:
        """A private folder that goes when the files are closed."""
        return Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="rosenblatt-")))

    def sources(self, wanted: Sequence[str]) -> list[Source]:
        """Each table, with the header that holds the `wanted` columns."""
        return [self._source(*file, wanted) for file in zip(self.streams, self.formats, strict=True)]

    def notes_with(self, sources: Sequence[Source]) -> list[str]:
        """What the user must be told of the files, and the first few notes of their sources."""
        own = [note for source in sources for note in source.notes]
        if len(own) > _MOST_NOTES + 1:
            own[_MOST_NOTES:] = [f"There are {len(own) - _MOST_NOTES:,} more such notes on the files."]
        return self.notes + own

    def check_shared(self) -> None:
        """Raise unless a cluster's workers could open the files for themselves."""
        if not all(path.is_file() and str(path) != "-" for path in self.paths):
            raise SettingError("Workers cannot read standard input or a pipe. With --scheduler, name files.")

    def unpack(self) -> bool:
        """Copy zipped and recoded text to plain files, in which a piece can be found at once. True if any was."""
        before = list(self.streams)
        for place, stream in enumerate(self.streams):
            if self.formats[place] == "text" and (stream.zipped or stream.transcoded):
                with stream.open() as content:
                    self.streams[place] = replace(stream, path=self._copy(content), encoding="utf-8")
        return self.streams != before

    def _source(self, stream: Stream, kind: str, wanted: Sequence[str]) -> Source:
        if kind == "excel":
            from rosenblatt.tables.excel import ExcelSource

            return ExcelSource(stream.path, stream.label, wanted, self.reading)
        if kind == "parquet":
            from rosenblatt.tables.parquet import ParquetSource

            return ParquetSource(stream.path, stream.label, self.reading)
        return TextSource(stream, wanted, self.reading)

    def _stream(self, path: Path) -> Stream:
        if str(path) == "-":
            return Stream(self._copy(sys.stdin.buffer), "standard input", self.reading.encoding)
        if path.is_file():
            return Stream(path.absolute(), str(path), self.reading.encoding)
        with path.open("rb") as pipe:
            return Stream(self._copy(pipe), str(path), self.reading.encoding)

    def _copy(self, content: BinaryIO) -> Path:
        with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as copy:
            shutil.copyfileobj(content, copy)
        return Path(copy.name)


@contextmanager
def open_files(patterns: Sequence[str], reading: Reading) -> Iterator[Files]:
    """Files, folders and globs, or - for standard input."""
    with ExitStack() as cleanup:
        yield Files(patterns, reading, cleanup)


def _format_by_name(path: Path) -> str | None:
    # Excel keeps a lock file, ~$name, beside an open workbook.
    return None if path.name.startswith("~$") else _SUFFIXES.get(format_suffix(path))


def _format(stream: Stream) -> str:
    with replace(stream, encoding="utf-8").open() as file:
        start = file.read(4096)
    by_name = _format_by_name(Path(stream.label))
    return _SIGNATURES.get(start[:4]) or by_name or ("libsvm" if FIRST_ROW.match(start + b"\n") else "text")
