"""Which files of a folder hold the rows of which split. No file with the dataset's columns is left out."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from ..errors import ArgumentError, DatasetError
from .listing import listed, walk
from .splits import ONLY_SPLIT, in_order, is_hidden, plain_spelling, split_named_in

#: The split of files that have the columns of the named splits, and name none themselves.
OTHER_SPLIT = "other"
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")

# A link may lead in a circle.
_DEEPEST = 8

#: Files by the split that they name, or None.
_Placed = dict[str | None, list[Path]]


class SplitFiles(ABC):
    """Finds the splits of a folder. A format says which files are its own, and what columns one has."""

    #: Whether the format's usual readers take a folder with all its subfolders, and `key=value` ones for columns.
    reads_subfolders: ClassVar[bool] = False
    #: As `Format.left_out`.
    left_out: frozenset[Path] = frozenset()

    @abstractmethod
    def is_data(self, file: Path) -> bool: ...

    def may_be_data(self, file: Path) -> bool:
        """Whether a file that `is_data` refuses is a part all the same, if it has the columns of the others."""
        return False

    def is_skipped(self, name: str) -> bool:
        """Whether readers pass over a file or folder of this name."""
        return is_hidden(name)

    def column_names(self, file: Path) -> Iterable[str] | None:
        """Those of one file, from little reading. None, or a `DatasetError`, if they are not known."""
        return None

    def has_data(self, folder: Path) -> bool:
        return any(map(self.is_data, self._plain_files(folder)))

    def data_files(self, folder: Path) -> list[Path]:
        """Those in the folder itself and in its split folders."""
        return list(filter(self.is_data, self._plain_files(folder)))

    def files_by_split(self, folder: Path) -> dict[str, tuple[Path, ...]]:
        """`Format.splits` for a folder of parts, of files named for their splits, or of folders that are."""
        placed: _Placed = {}
        doubtful = []
        for file in self._plain_files(folder):
            if self.is_data(file):
                placed.setdefault(_split_of(file, folder), []).append(file)
            elif self.may_be_data(file):
                doubtful.append(file)
        if not placed:
            return {}
        if len(placed) > 1 and None in placed:
            self._place_unnamed(folder, placed)
        for file in self._with_the_columns(doubtful, placed, if_unknown=False):
            placed.setdefault(_split_of(file, folder) or _unnamed_split(placed), []).append(file)
        self._place_subfolders(folder, placed)
        found = {split or ONLY_SPLIT: files for split, files in placed.items()}
        for files in found.values():
            _refuse_copies(files)
        return {split: tuple(sorted(found[split])) for split in in_order(found)}

    def _place_unnamed(self, folder: Path, placed: _Placed) -> None:
        """Files that name no split, beside some that do. Those with other columns are other tables."""
        # A competition's sample answer has the identifiers and the label, which may be all that train.csv has.
        unnamed = [file for file in placed.pop(None) if "submission" not in file.name.lower()]
        alike = self._with_the_columns(unnamed, placed)
        if _has_training_split(placed):
            if alike:
                placed[OTHER_SPLIT] = alike
        elif alike:
            placed[ONLY_SPLIT] = unnamed
        elif unnamed and len(placed) == 1:
            [(split, named)] = placed.items()
            raise ArgumentError(
                f"In {folder}, {named[0].name} names the split {split!r}. The other files name none and have other "
                f"columns: {listed([file.name for file in unnamed])}. Name one file, and not the folder."
            )

    def _place_subfolders(self, folder: Path, placed: _Placed) -> None:
        known = {file for files in placed.values() for file in files}
        # A folder of a million images is only glanced at.
        glanced = (folder / str(each) for each in walk(folder, self.left_out) if each.folders)
        holding = {file.relative_to(folder).parts[0] for file in glanced if file not in known and self.is_data(file)}
        subfolders = [folder / name for name in sorted(holding) if not self.is_skipped(name)]
        for files in (files for subfolder in subfolders for files in self._deeper_files(subfolder, known)):
            if not self._with_the_columns(files[:1], placed):
                continue
            for file in files:
                split = _split_of(file, folder)
                if not split and (told := split_named_in(file.relative_to(folder).as_posix())):
                    if told in placed or None in placed:
                        # As in raw/train.csv beside train.csv: a dataset of its own.
                        continue
                    split = told
                if not split and None in placed and not self.reads_subfolders:
                    raise ArgumentError(
                        f"{file} has the columns of the files in {folder}, and could be a part of them or a copy. "
                        "Move it up beside them or out of that folder, or name one file."
                    )
                placed.setdefault(split or _unnamed_split(placed), []).append(file)

    def _with_the_columns(self, files: Sequence[Path], placed: _Placed, if_unknown: bool = True) -> list[Path]:
        """Those of `files` that have all the columns of a placed file."""
        if not files:
            return []
        # One file stands for all that differ from it only in their numbers.
        examples = {re.sub(r"\d+", "", file.name): file for each in placed.values() for file in each}
        wanted = {self.columns_in(file) for file in examples.values()}

        def has_them(file: Path) -> bool:
            columns = self.columns_in(file)
            return any(if_unknown if columns is None or each is None else columns >= each for each in wanted)

        return list(filter(has_them, files))

    def columns_in(self, file: Path) -> frozenset[str] | None:
        try:
            names = self.column_names(file)
        except DatasetError:
            return None
        return None if names is None else frozenset(names)

    def _plain_files(self, folder: Path, depth: int = 0) -> Iterator[Path]:
        """The files in the folder itself, in its split folders and in partitions."""
        for entry in self.entries(folder):
            if not entry.is_dir():
                yield entry
            elif depth < _DEEPEST and (self._is_partition(entry) or (not depth and split_named_in(entry.name))):
                yield from self._plain_files(entry, depth + 1)

    def _deeper_files(self, folder: Path, known: set[Path], depth: int = 0) -> Iterator[list[Path]]:
        """The data files that are not `known`, for this folder and each below it that has any."""
        entries = self.entries(folder)
        subfolders = {entry: None for entry in entries if entry.is_dir()}
        further = [entry for entry in entries if entry not in subfolders and entry not in known]
        if files := list(filter(self.is_data, further)):
            yield files
        for subfolder in subfolders if depth < _DEEPEST else ():
            yield from self._deeper_files(subfolder, known, depth + 1)

    def _is_partition(self, folder: Path) -> bool:
        return self.reads_subfolders and "=" in folder.name

    def entries(self, folder: Path) -> list[Path]:
        try:
            return sorted(
                each for each in folder.iterdir() if not (self.is_skipped(each.name) or each in self.left_out)
            )
        except OSError:
            return []


def _split_of(file: Path, folder: Path) -> str | None:
    """The outermost name decides. A partition such as `split=test` is a value of a column."""
    name, *below = file.relative_to(folder).parts
    return None if below and "=" in name else split_named_in(name)


def _has_training_split(placed: Mapping[str | None, object]) -> bool:
    return any(plain_spelling(split or "") == ONLY_SPLIT for split in placed)


def _unnamed_split(placed: _Placed) -> str | None:
    if None in placed:
        return None
    return OTHER_SPLIT if _has_training_split(placed) else ONLY_SPLIT


def _refuse_copies(files: Sequence[Path]) -> None:
    plain = set(files)
    for file in files:
        if file.suffix.lower() in COMPRESSION_SUFFIXES and file.with_suffix("") in plain:
            raise ArgumentError(
                f"{file} lies beside {file.stem}, so each row would be read twice. Name one, or move the other away."
            )
