"""From what a user typed to the files that it names."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from rosenblatt.core.errors import DataError

COMPRESSED = ".gz", ".bz2", ".xz", ".zst", ".zip"


def as_path(name: str | os.PathLike[str]) -> Path:
    """The path, with a leading ~ as the home folder. Unlike `Path.expanduser`, it accepts ~$book.xlsx."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def expand(patterns: Iterable[str | os.PathLike[str]], *, hidden_files: bool = False) -> dict[Path, bool]:
    """Each file once, and whether it was asked for, not just found in a folder.

    A name that exists is never a pattern. Folders are searched in sorted order, bar their hidden folders, and bar their
    hidden files unless those are asked for.
    """
    files: dict[str, tuple[Path, bool]] = {}
    for pattern in map(os.path.expanduser, patterns):
        if "://" in pattern:
            raise DataError(f"{pattern} is a URL. Download it first: only files are read.")
        exists = pattern == "-" or os.path.exists(pattern)  # noqa: PTH110
        matches = [pattern] if exists else _matches(pattern, hidden_files)
        if not matches:
            raise DataError(f"There is no file {pattern}.")
        for match in map(Path, matches):
            for path in _files_under(match, set(), hidden_files) if match.is_dir() else [match]:
                files.setdefault(os.path.realpath(path), (path, path == match))
    return dict(files.values())


def is_hidden(path: Path) -> bool:
    return path.name.startswith((".", "_"))


def _matches(pattern: str, hidden_files: bool) -> list[str]:
    matches = set(glob.glob(pattern, recursive=True))  # noqa: PTH207
    if hidden_files:
        parent, name = os.path.split(pattern)
        for folder in glob.glob(parent, recursive=True) if parent else [""]:  # noqa: PTH207
            names = glob.glob(name, root_dir=folder or None, include_hidden=True)  # noqa: PTH207
            matches |= {str(path) for path in (Path(folder, name) for name in names) if path.is_file()}
    return sorted(matches)


def _files_under(folder: Path, seen: set[Path], hidden_files: bool) -> Iterator[Path]:
    if folder.resolve() in seen:  # A link may lead back to a folder above it.
        return
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if not is_hidden(path):
            yield from _files_under(path, seen, hidden_files) if path.is_dir() else [path]
        elif hidden_files and path.is_file():
            yield path


def format_suffix(path: Path) -> str:
    """The suffix that names a file's format, zipped or not.

    >>> format_suffix(Path("Picks.CSV.gz"))
    '.csv'
    """
    return (Path(path.stem) if path.suffix.lower() in COMPRESSED else path).suffix.lower()
