"""Files and folders that are still being written, and clearing away those whose writer was killed.

A writer holds a lock on its file. The system drops that lock however the process ends. A folder cannot be locked on
Windows or across NFS, so it has such a file beside it, which is made before it and removed after it.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

_NAME = re.compile(r"\.[0-9a-f]{16}(\.d)?\.part")
_FOLDER_SUFFIX = ".d.part"
# Release 0.2 staged folders without a lock, so only their age tells that nobody is writing them.
_SECONDS_WITHOUT_A_LOCK = 24 * 3600
# A folder of more files is searched once in a process, or filling it would take quadratic time.
_CROWDED_FROM = 128
_crowded: set[Path] = set()


@contextmanager
def created(folder: Path, mode: int) -> Iterator[tuple[Path, BinaryIO]]:
    """A new hidden file and its path. It is removed when the block ends, unless the block has renamed it."""
    while True:
        path = folder / f".{os.urandom(8).hex()}.part"
        with ExitStack() as cleanup:
            cleanup.callback(path.unlink, missing_ok=True)
            file = cleanup.enter_context(open(path, "xb", opener=partial(os.open, mode=mode)))
            _lock(file, cleanup)
            # Until it was locked, another process could take it for abandoned.
            if path.exists():
                yield path, file
                return


@contextmanager
def created_folder(parent: Path) -> Iterator[Path]:
    """A new hidden folder. It is removed when the block ends, unless the block has renamed it."""
    with created(parent, 0o666) as (lock, _):
        folder = lock.with_suffix(_FOLDER_SUFFIX)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def is_partial(path: Path) -> bool:
    return _NAME.fullmatch(path.name) is not None


def clear_abandoned(folder: Path) -> None:
    """Remove the partial files and folders in `folder` that nobody is writing."""
    if folder in _crowded:
        return
    try:
        names = os.listdir(folder)  # noqa: PTH208 (a Path for each name costs more than the listing)
    except PermissionError:
        return
    if len(names) >= _CROWDED_FROM:
        _crowded.add(folder)
    # The shorter names first, so that a folder's lock has gone by the time that the folder is looked at.
    for name in sorted(filter(_NAME.fullmatch, names), key=len):
        with suppress(OSError):
            if not (path := folder / name).is_dir():
                _remove_unless_in_use(path)
            elif _is_abandoned_folder(path):
                shutil.rmtree(path, ignore_errors=True)


def _is_abandoned_folder(path: Path) -> bool:
    if path.name.endswith(_FOLDER_SUFFIX):
        return not path.with_name(path.name.replace(_FOLDER_SUFFIX, ".part")).exists()
    return all(time.time() - each.lstat().st_mtime > _SECONDS_WITHOUT_A_LOCK for each in (path, *path.rglob("*")))


if sys.platform == "win32":
    # Windows refuses to remove an open file, so only the moment between closing and renaming needs cover.
    _SECONDS_TO_RENAME = 60

    def _lock(file: BinaryIO, cleanup: ExitStack) -> None:
        """Being open is the lock."""

    def _remove_unless_in_use(path: Path) -> None:
        if time.time() - path.stat().st_mtime > _SECONDS_TO_RENAME:
            path.unlink()

else:
    import fcntl

    def _lock(file: BinaryIO, cleanup: ExitStack) -> None:
        # On a second descriptor, so that the lock lasts from closing the file to renaming it.
        descriptor = os.dup(file.fileno())
        cleanup.callback(os.close, descriptor)
        # Where the file system has no locks, nobody can take one to remove the file either.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)

    def _remove_unless_in_use(path: Path) -> None:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            path.unlink()
