"""Checks that a command's outputs will destroy nothing, made before any work is done."""

import csv
import errno
import mmap
import os
import re
import stat
import sys
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rosenblatt.core.atomic import open_descriptor, status_of
from rosenblatt.core.errors import RosenblattError, SettingError
from rosenblatt.core.paths import as_path, format_suffix
from rosenblatt.core.wording import option


class TableKind(NamedTuple):
    """A table that a command writes: what to call it, and whether some column names are those that it would write."""

    name: str
    has_columns: Callable[[list[str]], bool]


Kind = str | TableKind
"""A key of `_KINDS`, or a table."""

_LONGEST_HEADER = 2**24

PICTURE_MARK = "Rosenblatt seismic plot"
SQL_MARK = "Made by Rosenblatt"
QUAKEML_MARK = "smi:local/rosenblatt"

# Each pattern has a mark that only our own files bear.
_KINDS = {
    "model": ("a Rosenblatt model file", r'(\xef\xbb\xbf)?\s*\{\s*"format"\s*:\s*"rosenblatt-model"'),
    "html": (
        "a Rosenblatt report",
        r"<!doctype html>.*<p>Made by Rosenblatt \S+</p>\s*</footer>\s*</body>\s*</html>\s*$",
    ),
    "lesson": ("a page from explore", r'<!doctype html>.{,80}<meta name="generator" content="Rosenblatt explore">'),
    "onnx": ("an ONNX model from Rosenblatt", r"\x08.\x12\x0arosenblatt"),
    "sql": ("a query from Rosenblatt", rf"WITH /\* {SQL_MARK} \*/"),
    "image": ("a picture of a scan", rf"(\x89PNG|\xff\xd8\xff|%PDF|<\?xml).*{PICTURE_MARK}"),
    # A catalogue that somebody has reviewed is their work, whoever began it.
    "quakeml": ("QuakeML from a scan", rf'<\?xml(?!.*<evaluationMode>manual).*publicID="{QUAKEML_MARK}/'),
}


def check_outputs(
    outputs: Sequence[tuple[str | os.PathLike[str] | None, Kind]], inputs: Iterable[Path], *, force: bool = False
) -> None:
    """Raise if an output cannot be written, is an input, or would replace anything but our own output of its kind.

    Standard output counts as an output. `force` waives only the last of these checks.
    """
    input_files = {_identity(status_of("/dev/stdin" if str(path) == "-" else path)): path for path in inputs}
    input_files.pop(None, None)
    with suppress(OSError):  # Standard output need not be a real file.
        source = input_files.get(_identity(os.fstat(sys.stdout.fileno())))
        if source:
            raise SettingError(f"Standard output goes to {source}, which is an input. Send it to another file.")
    earlier: set[Path] = set()
    for name, kind in outputs:
        if not name:
            continue
        path = as_path(name)
        _check_name(path, input_files, earlier)
        earlier.add(path.resolve())
        if path.is_file() and open_descriptor(path) is None:
            _check_writable(path)
            if path.stat().st_size and not force:
                _check_kind(path, kind)


def _check_name(path: Path, input_files: Container[tuple[int, int] | None], earlier_outputs: set[Path]) -> None:
    if not path.parent.is_dir():
        raise SettingError(f"{path} cannot be written, since there is no folder {path.parent}.")
    identity = _identity(status_of(path))
    if path.is_dir():
        raise SettingError(f"{path} is a folder. Name a file to write.")
    if identity in input_files:
        raise SettingError(f"{path} is an input, so it will not be overwritten. Choose another name.")
    if path.resolve() in earlier_outputs:
        raise SettingError(f"{path} is named for two outputs. Choose another name for one.")


def _identity(status: os.stat_result | None) -> tuple[int, int] | None:
    """The device and inode, which all the names of a regular file share. Anything else has None."""
    return (status.st_dev, status.st_ino) if status and stat.S_ISREG(status.st_mode) else None


def _check_writable(path: Path) -> None:
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    try:
        path.open("r+b").close()
    except PermissionError:  # Windows refuses while another program holds the file.
        raise RosenblattError(
            f"{path} cannot be written. If it is open in another program, such as Excel, close it and try again."
        ) from None


def _check_kind(path: Path, kind: Kind) -> None:
    if isinstance(kind, TableKind):
        wanted = kind.name
        is_ours = kind.has_columns(_column_names(path))
    else:
        wanted, pattern = _KINDS[kind]
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            is_ours = bool(re.match(pattern.encode(), content, re.DOTALL | re.IGNORECASE))
    if not is_ours:
        raise SettingError(
            f"{path} exists and is not {wanted}, so it will not be replaced. "
            f"Choose another name, or pass {option('force', True)}."
        )


def _column_names(path: Path) -> list[str]:
    from xopen import xopen

    with suppress(Exception):  # Whatever cannot be read is not our table.
        if path.suffix.lower() == ".parquet":
            from pyarrow.parquet import read_schema

            return list(read_schema(path).names)
        with xopen(path, "rb", threads=0) as file:
            lines = (line.decode() for line in iter(lambda: file.readline(_LONGEST_HEADER), b""))
            return next(csv.reader(lines, delimiter="\t" if format_suffix(path) == ".tsv" else ","))
    return []
