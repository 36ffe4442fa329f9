"""Checks that a command's outputs will destroy nothing, made before any work is done."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rosenblatt.errors import SettingError
from rosenblatt.system.atomic import open_descriptor, status_of
from rosenblatt.wording import listed, option, quoted

Kind = str | Sequence[str]
"""A key of `_KINDS` or, for a table, the names of some columns that mark it as this command's output."""

_KINDS = {
    "model": ("a model file", rb'(?s)\s*\{.*"format"\s*:\s*"rosenblatt-model"'),
    "html": ("an HTML page", rb"(?i)\s*<(!doctype )?html"),
    "onnx": ("an ONNX model", rb"(?s)\x08.\x12"),
    "image": ("a picture", rb"(?s)\x89PNG|\xff\xd8\xff|GIF8|%PDF|\s*<.*<svg"),
    "quakeml": ("QuakeML", rb"(?s)\s*<.*quakeml"),
}


def check_outputs(outputs: Sequence[tuple[Any, Kind]], inputs: Iterable[Path], *, force: bool = False) -> None:
    """Raise if an output cannot be written, is an input, or would replace a file of another kind.

    Standard output counts as an output. `force` waives only the last of these checks.
    """
    sources = {_identity(status_of("/dev/stdin" if str(path) == "-" else path)): path for path in inputs}
    sources.pop(None, None)
    with suppress(OSError):  # It need not be a real file.
        if source := sources.get(_identity(os.fstat(sys.stdout.fileno()))):
            raise SettingError(f"Standard output goes to {source}, which is an input. Send it to another file.")
    wanted = [(Path(path), kind) for path, kind in outputs if path]
    for place, (path, kind) in enumerate(wanted):
        if not path.parent.is_dir():
            raise SettingError(f"{path} cannot be written, since there is no folder {path.parent}.")
        older = status_of(path)
        if path.is_dir():
            raise SettingError(f"{path} is a folder. Name a file to write.")
        if _identity(older) in sources:
            raise SettingError(f"{path} is an input, so it will not be overwritten. Choose another name.")
        if any(path.resolve() == other.resolve() for other, _ in wanted[:place]):
            raise SettingError(f"{path} is named for two outputs. Choose another name for one.")
        if older and older.st_size and path.is_file() and open_descriptor(path) is None and not force:
            _check_kind(path, kind)


def _identity(status: os.stat_result | None) -> tuple[int, int] | None:
    """What all the names of a regular file share."""
    return (status.st_dev, status.st_ino) if status and stat.S_ISREG(status.st_mode) else None


def _check_kind(path: Path, kind: Kind) -> None:
    with path.open("rb") as file:
        start = file.read(4096)
    if isinstance(kind, str):
        wanted, alike = _KINDS[kind][0], bool(re.match(_KINDS[kind][1], start))
    else:
        wanted, alike = f"a table with {listed(map(quoted, kind), 3)}", set(kind) <= set(_column_names(path, start))
    if not alike:
        raise SettingError(
            f"{path} exists and is not {wanted}, so it will not be replaced. "
            f"Choose another name, or pass {option('force', True)}."
        )


def _column_names(path: Path, start: bytes) -> list[str]:
    with suppress(Exception):  # Whatever cannot be read is not our table.
        if start.startswith(b"PAR1"):
            from pyarrow.parquet import read_schema

            return list(read_schema(path).names)
        from xopen import xopen

        with xopen(path, "rb", threads=0) as file:
            return re.split(r"[,\t]", file.readline(2**24).decode().strip())
    return []
