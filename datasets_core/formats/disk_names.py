"""Whether a disk can hold some names, and keep them apart.

That depends on the disk and not only on the system, so the names are tried on it.
"""

from __future__ import annotations

import errno
import os
import tempfile
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from ..errors import ArgumentError

_FIX = "Write to a disk that takes these names, such as one of Linux, or rename the real data and record it again."
#: These are faults of the disk, whatever the name.
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def check_disk_takes(paths: Iterable[str], folder: Path) -> None:
    """Raise `ArgumentError` if the disk of `folder` would refuse, change or merge any of these paths.

    Args:
        paths: Of files or folders, with "/" between names.
        folder: It exists, and is left as it was.
    """
    siblings: dict[str, dict[str, None]] = {}
    for path in paths:
        names = path.split("/")
        for depth, name in enumerate(names):
            siblings.setdefault("".join(f"{each}/" for each in names[:depth]), {})[name] = None
    # The splits have the same class folders, and the classes the same subfolders, so one try does for all.
    for names_in_one, parent in {tuple(names): parent for parent, names in siblings.items()}.items():
        with tempfile.TemporaryDirectory(dir=folder) as trial:
            _try_names(names_in_one, parent, Path(trial))


def _try_names(names: tuple[str, ...], parent: str, trial: Path) -> None:
    for number, name in enumerate(names):
        try:
            (trial / name).mkdir()
        except OSError as error:
            if error.errno in _NO_ROOM:
                raise
            if same := [each for each in names[:number] if _folded(each) == _folded(name)]:
                fault = f"takes {parent + same[0]!r} and {parent + name!r} for one name, so they would be merged"
            else:
                fault = f"refuses the name {parent + name!r} ({error.strerror})"
            raise ArgumentError(f"This disk {fault}. {_FIX}") from error
    # Some disks of macOS store an accent apart from its letter, and still find the name as it was given.
    stored = {unicodedata.normalize("NFC", name) for name in os.listdir(trial)}  # noqa: PTH208
    for name in names:
        if unicodedata.normalize("NFC", name) not in stored:
            raise ArgumentError(f"This disk does not keep the name {parent + name!r} as it is. {_FIX}")


def _folded(name: str) -> str:
    """Without what some disks ignore: case, how accents are composed, and dots and spaces at the end."""
    return unicodedata.normalize("NFC", name).casefold().rstrip(". ")
