"""A bounded look at the folders below a root, from which to tell what sort of dataset they are."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ...errors import DamagedFileError
from ..codecs.image import is_picture
from ..splits import is_hidden
from .tree import entries

#: The starts of the names of files that are for people, or that a system leaves behind.
NOTES = re.compile(r"licen|readme|notice|attribution|credits|thumbs\.db|desktop\.ini", re.I)
_MOST_FOLDERS, _MOST_NAMES = 300, 200_000
#: Where a folder has more subfolders, they are classes or cases, and these stand for the rest.
_MOST_SUBFOLDERS = 16


class Folder(NamedTuple):
    """What one folder holds, by name and without hidden files."""

    #: From the root, with "/" after each name. Empty for the root.
    path: str
    folders: list[str]
    pictures: list[str]
    others: list[str]

    @property
    def name(self) -> str:
        return self.path[:-1].rpartition("/")[2]

    @property
    def parent(self) -> str:
        return self.path.removesuffix(f"{self.name}/")

    def __str__(self) -> str:
        return self.path or "the folder itself"


def inventory(root: Path, left_out: Collection[Path] = ()) -> list[Folder]:
    """Some of the folders in and below `root`, shallow ones first. Each is listed whole, to match names."""
    found: list[Folder] = []
    pending, names = deque([""]), 0
    while pending and len(found) < _MOST_FOLDERS and names < _MOST_NAMES:
        path = pending.popleft()
        try:
            folders, files = ([name for name in each if not is_hidden(name)] for each in entries(root / path, left_out))
        except DamagedFileError:  # It is named when its split is opened.
            continue
        folder = Folder(path, folders, [], [])
        for name in files:
            (folder.pictures if is_picture(name) else folder.others).append(name)
        found.append(folder)
        names += len(files)
        # Half from each end, since `masks/` may follow many folders with numbers.
        half = _MOST_SUBFOLDERS // 2
        pending.extend(f"{path}{name}/" for name in dict.fromkeys([*folders[:half], *folders[-half:]]))
    return found


def stem_of(name: str) -> str:
    return name.rpartition(".")[0] or name
