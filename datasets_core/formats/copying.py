"""Subsets that are the real bytes: each chosen row is copied as its file stores it, and is never spelt again."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from ..engine.corners import Corner
from ..schema.blocks import Array
from . import subsets
from .format import L
from .parts import PartsFormat
from .subsets import Choice

Rows = TypeVar("Rows")


class StoredPart(ABC, Generic[Rows]):
    """The rows of one file. `Rows` holds some of them as they are stored, such as lines or an Arrow table."""

    file: Path
    #: Equal for files that can take each other's rows.
    dialect: object

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, numbers: Array) -> Rows:
        """The rows of these ascending numbers."""

    @abstractmethod
    def write(self, pieces: Sequence[Rows], copy: Path) -> None:
        """Write a file that is like this one, but holds these rows."""

    def unusual_rows(self) -> Array:
        """Rows of which a subset needs one, since a loader may trip over how they are stored."""
        return np.empty(0, np.int64)


class CopyingFormat(PartsFormat[L]):
    """A format whose values lose something when they are read, so that its subsets are copied from the files."""

    @abstractmethod
    def stored_parts(self, path: Path, split: str, **options: object) -> Sequence[Sequence[StoredPart[Any]]]:
        """The parts that hold the rows of `open`, in order. Where each column has its own files, a list for each."""

    def spelling_corners(self, path: Path, split: str, **options: object) -> dict[Corner, Array]:
        """Ways of writing a value that the rows of `open` no longer show, each with some rows that have it."""
        return {}

    def write_subset(self, path: Path, choice: Choice, size: int, folder: Path, **options: object) -> Path:
        path = path.absolute()
        root = path if path.is_dir() else path.parent
        for split in self.split_names(path):
            rows = self.open(path, split, **options)
            stored = self.stored_parts(path, split, **options)
            numbers = choice.numbers(rows, size, _corners(stored, size) | self.spelling_corners(path, split, **options))
            for parts in stored:
                starts = _starts(parts)
                for part, share in zip(parts, _shares(parts, numbers, choice.ordered), strict=True):
                    if len(share):
                        copy = folder / part.file.relative_to(root)
                        copy.parent.mkdir(parents=True, exist_ok=True)
                        part.write(_taken(parts, starts, share), copy)
        return folder / path.relative_to(root)


def _starts(parts: Sequence[StoredPart[Any]]) -> Array:
    """The number of each part's first row, and then the count of all rows."""
    return np.cumsum([0, *map(len, parts)])


def _corners(stored: Sequence[Sequence[StoredPart[Any]]], size: int) -> dict[Corner, Array]:
    found = {}
    for column, parts in enumerate(stored):
        starts = _starts(parts)
        unusual = np.concatenate([start + part.unusual_rows() for start, part in zip(starts, parts, strict=False)])
        found[subsets.stored("a row that is stored unlike the others", column)] = unusual
        found |= subsets.of_parts(starts[1:]) if len(parts) <= size else {}
    return found


def _shares(parts: Sequence[StoredPart[Any]], numbers: Array, ordered: bool) -> list[Array]:
    """The rows for each file. They stay in their own, but the start of a series is spread over all, as a twin's is."""
    shares = np.split(numbers, np.searchsorted(numbers, _starts(parts)[1:-1]))
    if ordered and not all(map(len, shares)) and all(part.dialect == parts[0].dialect for part in parts):
        return np.array_split(numbers, len(parts))
    return shares


def _taken(parts: Sequence[StoredPart[Rows]], starts: Array, numbers: Array) -> list[Rows]:
    owners = np.searchsorted(starts, numbers, side="right") - 1
    return [parts[owner].take(numbers[owners == owner] - starts[owner]) for owner in np.unique(owners)]
