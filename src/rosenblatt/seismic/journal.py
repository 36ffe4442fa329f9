"""A scan's finished chunks, kept on disk so that an interrupted scan can go on."""

import hashlib
import os
from pathlib import Path
from typing import Any

import msgspec

from rosenblatt.core.errors import SettingError
from rosenblatt.core.paths import as_path
from rosenblatt.seismic.archive import TimeChunk
from rosenblatt.seismic.peaks import Peak

_FIRST_LINE = b"rosenblatt seismic journal 1\n"


class Journal:
    """A line for each chunk, under a hash of all that its peaks depend on. So a stale line is never used."""

    def __init__(self, path: str | os.PathLike[str], settings: Any) -> None:
        self._path = as_path(path)
        self._settings = msgspec.json.encode(settings)
        self._done: dict[str, list[Peak]] = {}
        self._stamps: dict[Path, str] = {}
        content = self._path.read_bytes() if self._path.exists() else b""
        if content and not content.startswith(_FIRST_LINE):
            raise SettingError(f"{path} exists and is not the journal of a scan, so it will not be written to.")
        for line in content.splitlines()[1:]:
            try:
                key, peaks = msgspec.json.decode(line, type=tuple[str, list[Peak]])
            except msgspec.DecodeError:  # The scan was stopped within this line.
                continue
            self._done[key] = peaks

    def recall(self, chunk: TimeChunk) -> list[Peak] | None:
        return self._done.get(self._key(chunk))

    def record(self, chunk: TimeChunk, peaks: list[Peak]) -> None:
        """Traces in memory may have changed by the next time, so only chunks from files are kept."""
        if all(isinstance(origin, Path) for origin in chunk.origins):
            with self._path.open("ab") as file:
                start = b"\n" if file.tell() else _FIRST_LINE
                file.write(start + msgspec.json.encode([self._key(chunk), peaks]))

    def _key(self, chunk: TimeChunk) -> str:
        """A file is stamped once, before it is read, so that one that grows meanwhile is read again next time."""
        for path in (origin for origin in chunk.origins if isinstance(origin, Path) and origin not in self._stamps):
            status = path.stat()
            self._stamps[path] = f"{path} {status.st_size} {status.st_mtime_ns}"
        files = [self._stamps[origin] if isinstance(origin, Path) else None for origin in chunk.origins]
        described = repr([chunk.instrument, chunk.start, chunk.end, chunk.selection.channels, files])
        return hashlib.sha256(self._settings + described.encode()).hexdigest()
