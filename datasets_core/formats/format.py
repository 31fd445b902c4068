"""`Format`: what the library needs to know about one way of keeping data in files.

A new format is one module in this package, or a package with a module `format`, that holds an instance
as `FORMAT`. The registry finds it there, and the conformance suite then runs over it. The registry imports
every such module, so each imports pandas, Pillow and the like only inside its functions.
"""

from __future__ import annotations

import copy
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import ClassVar, Generic, NamedTuple, TypeVar

from ..engine.node import scan
from ..pipeline.dataset import node_of
from ..pipeline.pipeline import Pipeline
from ..schema.spec import Spec
from .damages import Damage
from .layout import Layout, changed_files
from .listing import all_files
from .subsets import Choice, picked

L = TypeVar("L", bound=Layout)


def note_rounding(split: str, asked: int, written: int) -> None:
    if written > asked:
        logging.getLogger("datasets_core").warning(
            f"The {split} split has {written:,} rows and not {asked:,}, since its readers take only whole files."
        )


class Inspected(NamedTuple):
    """Some or all rows of a split."""

    rows: Pipeline
    #: The rows of the whole split.
    total: int
    #: Given a column, the files that hold it, or given a row too, the one file. None if the format cannot tell.
    file_of: Callable[[str | None, int | None], str] | None = None


class Precedence(IntEnum):
    """Which format a folder is taken for when several claim it. Of two equals, the user must name one."""

    #: Its files are never anything but the dataset.
    DATASET = 0
    #: A file for each sample, with others that refer to them.
    LINKED = 1
    #: They may lie beside a dataset's own files, as previews.
    PICTURES = 2
    #: They may lie beside any dataset, as notes on it.
    TABLES = 3
    #: They may lie beside tables, as settings or as another copy.
    DOCUMENTS = 4
    #: Only their content says that they are tables.
    TEXT_TABLES = 5
    #: Any text is lines.
    LINES = 6


class Format(ABC, Generic[L]):
    """One file format. A `path` is a file or folder that exists, and a `split` is a key of `splits(path)`.

    A file that is unsound raises `DamagedFileError`, with its path, the fault and the fix.
    """

    #: A frozen struct whose tag is the format's name.
    layout_type: type[L]
    precedence: ClassVar[Precedence] = Precedence.TABLES
    #: Whether a split's rows are stored in an order. Those that are a file each are only listed in one.
    has_order: ClassVar[bool] = True
    #: The optional packages without which it can neither read nor write.
    requires: ClassVar[tuple[str, ...]] = ()
    #: The keyword arguments that `open`, `layout` and `verify` take. The registry refuses others.
    options: ClassVar[tuple[str, ...]] = ()
    #: The ways in which its files break, by name. `verify` must notice each.
    damages: ClassVar[Mapping[str, Damage]]
    #: The files that `keep=` names, as absolute paths. Whatever lists a folder passes over them, `claims` too.
    left_out: frozenset[Path] = frozenset()

    @property
    def name(self) -> str:
        return str(self.layout_type.__struct_config__.tag)

    @abstractmethod
    def claims(self, path: Path) -> bool:
        """Whether this is the path's format. Quick, never raises, and true of damaged files with fitting names."""

    @abstractmethod
    def splits(self, path: Path) -> dict[str, tuple[Path, ...]]:
        """The files of each split, the one for training first. Data that has no splits is one, named "train".

        It raises for no damaged file, so that one damaged split hides no other.
        """

    @abstractmethod
    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        """The rows of a split, over a `FileSource`. Nothing is written beside the files."""

    @abstractmethod
    def layout(self, path: Path, **options: object) -> L:
        """How the files are named and spelt: all that `write` needs, and no value of any row."""

    @abstractmethod
    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> L:
        """A layout for rows that came from no files. Raises `ArgumentError` if the format cannot hold them."""

    @abstractmethod
    def write(self, rows: Mapping[str, Pipeline], layout: L, folder: Path) -> None:
        """Write unbatched rows, as `open` gives them, for each split of `layout` into an empty folder.

        Call it through `writing.write_splits`, which makes it atomic and keeps it off existing files.
        """

    def claims_at(self, precedence: Precedence, path: Path) -> bool:
        """`claims`, at one rank. Override it if some of the format's files tell less than others."""
        return precedence == self.precedence and self.claims(path)

    def without(self, files: frozenset[Path]) -> Format[L]:
        """This format with `left_out` set. `with_options` is called on the result, and must keep that."""
        if not files:
            return self
        other = copy.copy(self)
        other.left_out = files
        return other

    def with_options(self, options: Mapping[str, object]) -> Format[L]:
        """The format for one reading of a path. It may remember what it has listed and parsed, as this one may not."""
        return self

    def rows_to_inspect(self, path: Path, split: str, **options: object) -> Inspected:
        """What a recording or a check looks at: all rows, unless that would cost too much."""
        rows = self.open(path, split, **options)
        return Inspected(rows, len(rows))

    def unread_files(self, path: Path) -> list[Path]:
        """The files in a folder that its layout does not stand for, however many and deep.

        Recording warns of them, and a subset gets copies. Override it if `write` makes more than the splits' files.
        """
        read = {file for split in self.split_names(path) for file in self.files(path, split)}
        return [file for file in all_files(path) if file not in read]

    def split_names(self, path: Path) -> list[str]:
        """The keys of `splits`. Override this and `files` if listing every split's files is slow or can fail."""
        return list(self.splits(path))

    def files(self, path: Path, split: str) -> tuple[Path, ...]:
        return self.splits(path)[split]

    def rows_to_write(self, rows: Callable[[int], Pipeline], size: int, split: str, layout: L) -> Pipeline:
        """What a split of `size` rows holds in this layout. `rows(n)` gives n rows, or all if there are fewer."""
        return rows(size)

    def write_subset(self, path: Path, choice: Choice, size: int, folder: Path, **options: object) -> Path:
        """Write some rows of each split into an empty folder, in the layout of `path`. Returns what stands for it.

        A subset is the real bytes: any reader gets from it just what it gets for those rows from the real files.
        Writing the rows again, as this does, keeps that promise only if `open` gives each value as it is stored.
        Any other format copies its files or records, as `CopyingFormat` does.
        """

        def chosen(rows: Pipeline, count: int) -> Pipeline:
            return picked(rows, choice.numbers(rows, count))

        layout = self.layout(path, **options)
        subsets = {
            split: self.rows_to_write(partial(chosen, self.open(path, split, **options)), size, split, layout)
            for split in layout.splits
        }
        for split, rows in subsets.items():
            note_rounding(split, size, len(rows))
        self.write(subsets, layout, folder)
        return layout.path_in(folder)

    def verify(self, path: Path, split: str, **options: object) -> None:
        """Read all of a split, and raise if any of it is unsound."""
        for _ in scan(node_of(self.open(path, split, **options)), "verify"):
            pass

    def reading_options(self, layout: L) -> dict[str, object]:
        """The options with which `open` reads files of this layout as the recorded ones were read."""
        return {}

    def explanation(self, path: Path) -> Iterator[str]:
        """Lines that say how a path was understood, where its names do not."""
        return iter(())

    def cautions(self, rows: Pipeline, layout: L, rare_below: int) -> Iterator[str]:
        """A sentence for each way in which a reader may take the files otherwise, once they lack their rare values."""
        return iter(())

    def changes(self, path: Path, recorded: L) -> Iterator[str]:
        """A sentence for each way in which the splits that `recorded` has too now lie otherwise. It reads little."""
        first_row = {"nrows": 1} if "nrows" in self.options else {}
        return changed_files(recorded, self.layout(path, **self.reading_options(recorded), **first_row))
