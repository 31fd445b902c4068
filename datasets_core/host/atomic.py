"""Writing a file so that readers see the old one or the whole new one."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import DiskFullError, OverwriteError
from . import partial_files

_NO_ROOM = {errno.ENOSPC: "is full", errno.EDQUOT: "is full as far as your quota goes"}
# The largest contract, whose keys a formatter may have put in any order.
_BYTES_TO_TELL_BY = 64 * 2**20


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` if the block ends without an error.

    A new file follows the umask, and one that replaces another keeps that one's mode and group.
    """
    path = path.resolve()
    _refuse_what_is_no_file(path)
    with naming_a_full_disk(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial_files.clear_abandoned(path.parent)
        old = _status(path)
        # Private from the start, or someone could open it before it gets the old file's mode.
        with partial_files.created(path.parent, 0o600 if old else 0o666) as (partial, file):
            with file:
                yield file
            if old:
                _copy_access(old, partial)
            partial.replace(path)


def refuse_another_file(path: Path, sort: str, is_of_the_sort: Callable[[bytes], bool]) -> None:
    """Raise `OverwriteError` unless `path` is free, an empty file, or an earlier output of the same sort.

    Args:
        path: A path that a user gave, which by a slip may be that of their data.
        sort: What is about to be written, as in "a contract".
        is_of_the_sort: Tells that from the start of a file's content.
    """
    _refuse_what_is_no_file(path)
    if path.exists():
        with path.open("rb") as file:
            start = file.read(_BYTES_TO_TELL_BY)
        if start and not is_of_the_sort(start):
            raise OverwriteError(f"{path} exists and is not {sort}, so it is left alone. Name another file to write.")


def _refuse_what_is_no_file(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise OverwriteError(
            f"{path} is {'a folder' if path.is_dir() else 'a device or a pipe'}. Name a file to write."
        )


@contextmanager
def naming_a_full_disk(path: Path) -> Iterator[None]:
    """Raise `DiskFullError` if the block runs out of room while it writes `path`."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM or isinstance(error, DiskFullError):
            raise
        problem = f"Cannot write {path}: the disk {_NO_ROOM[error.errno]}. Free some space, or use another disk."
        raise DiskFullError(error.errno, problem) from error


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def _copy_access(old: os.stat_result, path: Path) -> None:
    # Windows has no groups, only a member may give a file to one, and some file systems have no modes.
    with suppress(AttributeError, OSError):
        os.chown(path, -1, old.st_gid)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(old.st_mode))
