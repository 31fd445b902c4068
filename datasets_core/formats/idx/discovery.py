"""Finding the images and labels of a split under a folder, however they were unpacked."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import IdxError
from ..listing import Affinity, Found, no_affinity, not_under, preferred, walk
from .read import open_idx

_COMPRESSED = r"(\.(gz|xz|bz2))*"
_NAME = re.compile(rf"(?P<stem>[^.].*)[-_.](?P<role>images|labels)[-_.]idx\d+[-_.][a-z]+{_COMPRESSED}", re.I)


class Meaning(NamedTuple):
    """What a file's name says, whatever its spelling. A name unlike MNIST's is all stem, and has no role."""

    stem: str
    role: str | None

    @classmethod
    def of(cls, name: str) -> Meaning:
        match = _NAME.fullmatch(name)
        stem = match["stem"].lower() if match else re.sub(f"{_COMPRESSED}$", "", name.lower())
        return cls(re.sub(r"[_.]", "-", stem).replace("t10k", "test"), match["role"].lower() if match else None)


class Listing:
    """The files under a root."""

    def __init__(self, root: Path, left_out: Collection[Path] = ()) -> None:
        self.root = root
        self._files = list(walk(root, left_out))
        self._standard = [each for each in self._files if is_idx_name(each.name)]
        #: What stands before "images" or "labels" in the names that are like MNIST's.
        self.stems = {Meaning.of(each.name).stem for each in self._standard}

    def find(self, names: tuple[str, str], affinity: Affinity = no_affinity) -> tuple[Path, Path]:
        """The files that stand for the published `names` of the images and the labels."""
        images, labels = (self._one(name, affinity, names) for name in names)
        return images, labels

    def _one(self, name: str, affinity: Affinity, sought: tuple[str, str]) -> Path:
        wanted = Meaning.of(name)
        # A folder with the file's own name is only its wrapping.
        unwrapped = {
            each: Found(tuple(folder for folder in each.folders if Meaning.of(folder) != wanted), each.name)
            for each in (self._standard if wanted.role else self._files)
            if Meaning.of(each.name) == wanted
        }
        best = preferred(unwrapped.values(), affinity)
        found = [self.root / str(each) for each, plain in unwrapped.items() if plain in best]
        if not found:
            # A name with a space is a file manager's copy, and so a near miss rather than another dataset's file.
            others = [each for each in self._standard if " " not in each.name]
            raise not_under(self.root, name, f"{' and '.join(sought)}, plain or compressed", self._files, others)
        # QMNIST has two label files, which differ in their rank.
        found = [path for path in found if _rank(path.name) == _rank(name)] or found
        first, *copies = sorted(found, key=lambda path: (len(path.name), path))
        for copy in copies:
            if not _same_content(first, copy):
                raise IdxError(
                    f"Two different files could be {name}: {first} and {copy}. "
                    "Move one away, or pass a root that holds only the right one."
                )
        return first


def is_idx_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def _rank(name: str) -> list[str]:
    return re.findall(r"idx\d+", name.lower())


def _same_content(first: Path, second: Path) -> bool:
    if first.exists() and second.exists() and first.samefile(second):
        return True
    one, other = open_idx(first), open_idx(second)
    if (one.dtype, one.shape) != (other.dtype, other.shape):
        return False
    left, right, step = one.reshape(-1).view(np.uint8), other.reshape(-1).view(np.uint8), 1 << 20
    return all(np.array_equal(left[at : at + step], right[at : at + step]) for at in range(0, len(left), step))
