"""From what a user typed to the files that it names."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from rosenblatt.errors import DataError, SettingError


def expand(patterns: Iterable[str | os.PathLike[str]]) -> dict[Path, bool]:
    """Each file once, and whether it was asked for, not just found in a folder.

    A name that exists is never a pattern. Folders are searched in sorted order, bar their hidden files.
    """
    found: dict[Path, tuple[Path, bool]] = {}
    for pattern in (os.fspath(given) for given in patterns):
        if "://" in pattern:
            raise DataError(f"{pattern} is a URL. Download it first: only files are read.")
        exists = pattern == "-" or os.path.exists(pattern)  # noqa: PTH110
        matches = [pattern] if exists else sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
        if not matches:
            raise DataError(f"There is no file {pattern}.")
        for match in map(Path, matches):
            for path in _files_under(match) if match.is_dir() else [match]:
                found.setdefault(path.resolve(), (path, path == match))
    return dict(found.values())


def _files_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if not path.name.startswith((".", "_")):
            yield from _files_under(path) if path.is_dir() else [path]


def format_suffix(path: Path) -> str:
    """The suffix that names a file's format, zipped or not.

    >>> format_suffix(Path("Picks.CSV.gz"))
    '.csv'
    """
    return Path(path.name.lower().removesuffix(".gz")).suffix


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Raise, before any work is done, if an output cannot be written or would replace an input."""
    wanted = [path for path in outputs if path]
    sources = [Path("/dev/stdin") if str(path) == "-" else path for path in inputs]
    for place, path in enumerate(wanted):
        if path.is_dir():
            raise SettingError(f"{path} is a folder. Name a file to write.")
        if not path.parent.is_dir():
            raise SettingError(f"{path} cannot be written, since there is no folder {path.parent}.")
        if path.is_file() and any(source.exists() and path.samefile(source) for source in sources):
            raise SettingError(f"{path} is an input, so it will not be overwritten. Choose another name.")
        if any(path.resolve() == other.resolve() for other in wanted[:place]):
            raise SettingError(f"{path} is named for two outputs. Choose another name for one.")
