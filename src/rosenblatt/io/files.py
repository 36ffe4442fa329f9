"""From paths to open tables."""

import codecs
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import pyarrow as pa
import webencodings

from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.paths import expand, format_suffix
from rosenblatt.core.wording import counted, listed, option
from rosenblatt.io.arrow import strings
from rosenblatt.io.blocks import Block, Source
from rosenblatt.io.options import Reading
from rosenblatt.io.streams import ByteStream
from rosenblatt.io.text import TextSource

_SUFFIXES = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], "text"),
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".libsvm", ".svm", ".svmlight"], "libsvm"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".feather", ".arrow"], "feather"),
    **dict.fromkeys([".sqlite", ".sqlite3"], "sqlite"),
    **dict.fromkeys([".sav", ".zsav", ".por"], "spss"),
    **dict.fromkeys([".sas7bdat", ".xpt"], "sas"),
    ".dta": "stata",
    ".arff": "arff",
}
"""The format that a file's name shows."""
_SIGNATURES = {
    "parquet": rb"PAR1",
    "excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "feather": rb"ARROW1\0|FEA1\0",
    "sqlite": rb"SQLite format 3\0",
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0",
    "spss": rb"\$FL[23]@",
    "sas": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
}
"""How a file of each binary format begins."""
_STARTS = {
    "libsvm": rb"(\s*(#.*|[-+\d.eE]+[ \t]*)?[\r\n])*\s*[-+\d.eE]+[ \t]+(qid|\d+):[-+\d.eE]+\s",
    "jsonl": rb'\s*(\[\s*)?\{\s*"',
    "arff": rb"(?i)(\s*%.*\n)*\s*@relation",
}
"""How a file of each other format begins. Any text that begins otherwise is read as CSV."""
_PLAIN_NAME = r"(?i)(?!read.?me|licen[cs]e|index|notes|changes)([^.]+|.+\.(data?|txt|json))"
"""Where no file is named as a table is, those that might hold one, such as UCI's iris.data beside iris.names."""
_MOST_NOTES = 5
"""How many notes on single files are given in full."""


class Files:
    """The files that a command names. Standard input and pipes are copied, and archives are unpacked."""

    def __init__(self, patterns: Sequence[str], reading: Reading, cleanup: ExitStack) -> None:
        self.reading = reading
        self._cleanup = cleanup
        self.notes = list[str]()
        self.usual_sheet: str | None = None
        """The sheet to try first, where none is named."""
        self.usual_kinds = dict[str, str]()
        """Whether to take a column as "number" or "text", where its values have labels."""
        self.paths = self._tables_among(expand(patterns), listed(patterns))
        self._stored = [stream for path in self.paths for stream in self._unpacked(self._stream(path))]
        self.read_as(reading)
        self.sparse = "libsvm" in self.formats
        if self.sparse and len(set(self.formats)) > 1:
            raise DataError("LIBSVM files have no column names, so they cannot be read together with tables.")
        if reading.sheet and not {"excel", "sqlite"} & set(self.formats):
            raise SettingError(f"{option('sheet')} is for Excel files and SQLite databases, and none was given.")
        if reading.skip_rows and not {"excel", "text"} & set(self.formats):
            raise SettingError(f"{option('skip_rows')} is for text and Excel files, and none was given.")
        self.label = self.streams[0].label if len(self.streams) == 1 else listed(patterns, 3)

    def read_as(self, reading: Reading) -> None:
        """Settle each file's encoding and format, and the values that stand for an empty cell."""
        self.reading = replace(reading, missing=_split_at_commas(reading.missing))
        self.streams = [replace(stream, encoding=_encoding(stream, reading.encoding)) for stream in self._stored]
        pairs = zip(self._stored, self.streams, strict=True)
        self.formats = [reading.format or _format(stored, decoded) for stored, decoded in pairs]

    @cached_property
    def scratch(self) -> Path:
        """A private folder that goes when the files are closed."""
        return Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="rosenblatt-")))

    def sources(self, wanted: Sequence[str], target: str | None = None) -> list[Source]:
        """Each table, with the header that holds the `wanted` columns. Of those, the `target` must have values."""
        return [
            _InFolders.around(self._source(stream, kind, wanted, target), stream)
            for stream, kind in zip(self.streams, self.formats, strict=True)
        ]

    def notes_with(self, sources: Sequence[Source]) -> list[str]:
        """What the user must be told of the files, and the first few notes of their sources."""
        notes = [note for source in sources for note in source.notes]
        if len(notes) > _MOST_NOTES + 1:
            notes[_MOST_NOTES:] = [f"There are {len(notes) - _MOST_NOTES:,} more such notes on the files."]
        return self.notes + notes

    def check_shared(self) -> None:
        """Raise unless a cluster's workers could open the files for themselves."""
        if "scratch" in vars(self):
            advice = f"With {option('scheduler')}, name files."
            raise SettingError(f"Workers cannot read standard input, a pipe or an archive. {advice}")

    def _tables_among(self, found: dict[Path, bool], label: str) -> list[Path]:
        """The files to read. `found` says of each whether the user named it, and not just its folder."""
        paths = [path for path, named in found.items() if named or _format_by_name(path) or len(found) == 1]
        if not paths:
            paths = [path for path in found if re.fullmatch(_PLAIN_NAME, path.name)]
        if not paths:
            raise DataError(f"{label} holds no file that is named as a table is, such as .csv, .xlsx or .parquet.")
        if passed := sorted(path.name for path in found.keys() - paths):
            self.notes.append(f"Passed over {counted(len(passed), 'file')}: {listed(passed, 3)}.")
        return paths

    def _unpacked(self, stream: ByteStream) -> list[ByteStream]:
        """The tables in a zip or tar archive, which is read as a folder is, or else the file itself."""
        start = stream.start()
        is_tar = start[257:262] == b"ustar"
        if not is_tar and (not start.startswith(b"PK\x03\x04") or _format_by_name(Path(stream.label)) == "excel"):
            return [stream]
        import tarfile
        import zipfile
        import zlib

        options: dict[str, Any] = {"format": "tar", "filter": "data"} if is_tar else {"format": "zip"}
        try:
            if not is_tar and {"[Content_Types].xml", "mimetype"} & set(zipfile.ZipFile(stream.path).namelist()):
                return [stream]  # A workbook is a zip archive too.
            folder = tempfile.mkdtemp(dir=self.scratch)
            shutil.unpack_archive(stream.path, folder, **options)
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, tarfile.TarError, zlib.error) as error:
            raise DataError(f"{stream.label} cannot be unpacked: {error}.") from None
        paths = self._tables_among(expand([folder]), stream.label)
        if len(paths) > 1:
            self.notes.append(f"Read {listed((path.name for path in paths), 4)} from {stream.label}, as one table.")
        return [ByteStream(path, f"{stream.label}/{path.relative_to(folder)}") for path in paths]

    def _source(self, stream: ByteStream, kind: str, wanted: Sequence[str], target: str | None) -> Source:
        """Each format's library is imported only when it is needed."""
        if kind == "text":
            return TextSource(stream, wanted, self.reading)
        if kind == "excel":
            from rosenblatt.io.excel import ExcelSource

            return ExcelSource(stream, wanted, self.reading, self.usual_sheet, target)
        if kind == "parquet":
            from rosenblatt.io.parquet import ParquetSource

            return ParquetSource(stream.path, stream.label, self.reading)
        if kind == "feather":
            from rosenblatt.io.feather import FeatherSource

            return FeatherSource(stream.path, stream.label, self.reading)
        if kind == "sqlite":
            from rosenblatt.io.sqlite import SqliteSource

            return SqliteSource(stream.path, stream.label, wanted, self.reading, self.usual_sheet)
        if kind == "arff":
            from rosenblatt.io.arff import ArffSource

            return ArffSource(stream, self.reading)
        if kind == "jsonl":
            from rosenblatt.io.records import JsonSource

            return JsonSource(stream, self.reading)
        from rosenblatt.io.statistical import StatisticalSource

        return StatisticalSource(replace(stream, encoding="utf-8"), kind, self.reading, self.usual_kinds)

    def _stream(self, path: Path) -> ByteStream:
        if str(path) == "-":
            return ByteStream(self._copy(sys.stdin.buffer), "standard input")
        if path.is_file():
            return ByteStream(path.absolute(), str(path))
        with path.open("rb") as pipe:
            return ByteStream(self._copy(pipe), str(path))

    def _copy(self, content: BinaryIO) -> Path:
        with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as copy:
            shutil.copyfileobj(content, copy)
        return Path(copy.name)


@contextmanager
def open_files(patterns: Sequence[str], reading: Reading) -> Iterator[Files]:
    """Files, folders and globs, or - for standard input."""
    with ExitStack() as cleanup:
        yield Files(patterns, reading, cleanup)


class _InFolders(Source):
    """A source with a column more for each folder above it that is named like year=2020."""

    def __init__(self, source: Source, values: dict[str, str]) -> None:
        vars(self).update(vars(source), names=[*source.names, *values], pieces=source.pieces)
        self._source = source
        self._values = values

    @classmethod
    def around(cls, source: Source, stream: ByteStream) -> Source:
        folders = (unquote(part).partition("=") for part in Path(stream.label).parts[:-1])
        values = {key: value for key, equals, value in folders if key and equals and key not in source.names}
        return cls(source, values) if values else source

    def read(self, piece: Any, wanted: Sequence[int] | None = None) -> Block:
        if wanted:
            in_file = [place for place in wanted if place < len(self._source.names)]
            wanted = in_file or [0]  # One column must be read, to count the rows.
        block = self._source.read(piece, wanted)
        values = strings([value.replace("__HIVE_DEFAULT_PARTITION__", "") for value in self._values.values()])
        return block._replace(columns=[*block.columns, *(pa.repeat(value, len(block.lines)) for value in values)])


def _split_at_commas(missing: Sequence[str]) -> tuple[str, ...]:
    """Each value whole, and also its parts. A comma parts two values, unless it is the decimal mark of one."""
    parts = [part for text in missing if not re.fullmatch(r"-?\d+,\d+", text) for part in text.split(",")]
    values = (text.strip() for text in [*missing, *parts])
    return tuple(dict.fromkeys(value for value in values if value))


def _encoding(stream: ByteStream, named: str | None) -> str:
    """A file's encoding. A byte-order mark has the last word, unless the name is UTF-16 or UTF-32."""
    try:
        "".encode(named or "utf-8")
    except LookupError:
        raise SettingError(f"{option('encoding', named)} names no known encoding.") from None
    codec = codecs.lookup(named or "utf-8")
    if codec.name not in ("utf-16", "utf-32"):
        codec = webencodings.decode(stream.start(3), webencodings.Encoding(codec.name, codec), "ignore")[1].codec_info
    return codec.name.removesuffix("-sig")


def _format_by_name(path: Path) -> str | None:
    # Excel keeps a lock file, ~$name, beside an open workbook.
    return None if path.name.startswith("~$") else _SUFFIXES.get(format_suffix(path))


def _format(stored: ByteStream, decoded: ByteStream) -> str:
    first_bytes = stored.start(32)
    signed = next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, first_bytes)), None)
    if kind := signed or _format_by_name(Path(stored.label)):
        return kind
    start = decoded.start(2**14).removeprefix(codecs.BOM_UTF8) + b"\n"
    return next((kind for kind, pattern in _STARTS.items() if re.match(pattern, start)), "text")
