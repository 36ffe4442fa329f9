"""Writing a file so that it appears whole or not at all."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rosenblatt.core.paths import as_path


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, durable: bool = True) -> Iterator[BinaryIO]:
    """Give a binary file that replaces `path` once the block ends without an error.

    A `durable` one is whole even after a power cut, for which it waits on the disk.
    """
    path = as_path(path)
    older = status_of(path)
    descriptor = open_descriptor(path)
    if descriptor is not None:
        # Whoever opened it chose between appending and starting afresh.
        with os.fdopen(os.dup(descriptor), "wb") as stream:
            yield stream
        return
    if older and not stat.S_ISREG(older.st_mode):
        # Renaming over a device or a pipe, such as /dev/null, would destroy it.
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    draft = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        if older and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(draft))
        with draft.open("xb") as file:
            if older:
                _copy_permissions(draft, older)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename != os.fspath(draft):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def status_of(path: str | os.PathLike[str]) -> os.stat_result | None:
    """The file's status, or None if there is no such file.

    Any other trouble, such as a loop of links, is an error.
    """
    try:
        return Path(path).stat()
    except FileNotFoundError:
        return None


def open_descriptor(path: Path) -> int | None:
    """The number of the open file that a name such as /dev/stdout or /dev/fd/3 stands for."""
    while not (path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve()):
        if not (path.is_symlink() and path.exists()):
            return None
        path = path.parent / path.readlink()
    return int(path.name)


def _copy_permissions(draft: Path, older: os.stat_result) -> None:
    """Give the draft the older file's group, owner and mode, as far as we are allowed to."""
    if hasattr(os, "chown"):  # Windows has none.
        with suppress(OSError):
            os.chown(draft, -1, older.st_gid)
        with suppress(OSError):
            os.chown(draft, older.st_uid, -1)
    draft.chmod(stat.S_IMODE(older.st_mode))
