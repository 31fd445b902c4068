"""`from_path`: files of any format as a pipeline."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from ..errors import ArgumentError, ArgumentTypeError, DatasetNotFoundError
from ..host.paths import PathLike
from ..pipeline.pipeline import Pipeline
from ..schema import arguments
from .format import Inspected
from .image_folder.recognition import refuse_unless_understood
from .kept import checked_patterns, named_files
from .layout import Layout
from .listing import no_such_file
from .parts import PartsFormat
from .registry import AnyFormat, format_named, format_of
from .splits import ONLY_SPLIT, plain_spelling, split_named_in
from .table_folder import TableFiles, differ_in_columns, tables_in


def from_path(
    path: PathLike, split: str | None = None, *, format: str | None = None, table: str | None = None, **options: object
) -> Pipeline:
    """The rows in a file or folder. Nothing is written there, and nothing is unpickled.

    Args:
        path: A file or a folder, in any of the formats that docs/files.md lists.
        split: One of the splits that the names of its files or folders tell. By default the one for training.
        format: The format's name, where the files do not tell it or several formats share a folder. With
            "image_folder", folders are read as classes even if they seem to hold masks or annotations.
        table: In a folder of several tables, the name of one: "orders" for orders.csv or train/orders.csv.
        options: The format's own, such as `decode=False` for an image folder.
    """
    files = DataFiles(path, format, options, table=table)
    return files.open(files.split_meant_by(split))


class DataFiles:
    """A path that exists, with its format and the options that it is read with.

    The files that the patterns of `keep` match are no data. Only `self.format` knows that, and not the registry's.
    With `table`, nor are the files of the folder's other tables. A `path` that is such an object passes its table on.
    """

    def __init__(
        self,
        path: PathLike,
        format: str | None = None,
        options: Mapping[str, object] | None = None,
        keep: Sequence[str] | None = None,
        table: str | None = None,
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise ArgumentTypeError(f"Pass the path of a file or folder, but got {type(path).__name__}.")
        self.path = Path(path).expanduser().absolute()
        if not self.path.exists():
            raise no_such_file(self.path, "file or folder")
        named = named_files(self.path, checked_patterns(keep))
        left_out = frozenset(named)
        #: Those of the named files that a twin and a subset have as they are.
        self.kept = [file for file, is_kept in named.items() if is_kept]
        if options and "files" in options:
            format = format or "folder"
        self.format = format_of(self.path, left_out) if format is None else format_named(format)
        if format is None and self.format.name == "image_folder":
            refuse_unless_understood(self.path, left_out)
        self.options = dict(options or {})
        for option in self.options:
            if not self.format.options:
                raise ArgumentError(f"The format {self.format.name!r} takes no options, but got {option!r}.")
            arguments.one_of(f"{self.format.name} option", option, self.format.options)
        self.format = self.format.without(left_out).with_options(self.options)
        self._keep = keep
        self.table: str | None = table or (path.table if isinstance(path, DataFiles) else None)
        if self.table is not None:
            self.format = self._format_of_table(self.table)

    @cached_property
    def named_tables(self) -> dict[str, TableFiles]:
        """The folder's files as tables, by their names alone."""
        return tables_in(self.path, self.format)

    @property
    def tables(self) -> list[str]:
        """The names of the folder's tables, if it has several. Only their values can tell whether keys link them."""
        is_several = self.table is None and differ_in_columns(self.named_tables, self.format)
        return list(self.named_tables) if is_several else []

    def of_table(self, table: str, keep: Sequence[str] | None = None) -> DataFiles:
        return DataFiles(self.path, self.format.name, self.options, keep or self._keep, table)

    def _format_of_table(self, table: str) -> AnyFormat:
        if not self.named_tables or not isinstance(self.format, PartsFormat):
            raise ArgumentError(f"{self.path} is no folder of CSV, Parquet or JSON Lines tables. Leave out table=.")
        if table not in self.named_tables:
            raise DatasetNotFoundError(f"{self.path}: {arguments.unknown('table', table, self.named_tables)}")
        others = [splits.values() for name, splits in self.named_tables.items() if name != table]
        left_out = self.format.left_out.union(*(files for splits in others for files in splits))
        return self.format.with_splits(self.named_tables[table]).without(left_out)

    def with_options(self, options: Mapping[str, object]) -> DataFiles:
        """The same files, read with other options."""
        other = copy.copy(self)
        other.options, other.format = dict(options), self.format.with_options(options)
        return other

    def __fspath__(self) -> str:
        return str(self.path)

    @cached_property
    def splits(self) -> list[str]:
        """Their names, the one for training first."""
        if found := self.format.split_names(self.path):
            return found
        raise DatasetNotFoundError(f"Found no {self.format.name} files in {self.path}. Check the path and the format.")

    def split_meant_by(self, split: str | None) -> str:
        """The one of `splits` that a user asked for, such as "emnist-digits-test" for "test"."""
        if split is None or split in self.splits:
            return split or self.splits[0]
        word = plain_spelling(str(split))
        alike = [name for name in self.splits if f"-{plain_spelling(name)}".endswith(f"-{word}")]
        # A file such as test.csv is one split, which is called "train" for want of others.
        if self.splits == [ONLY_SPLIT] and plain_spelling(split_named_in(self.path.name) or "") == word:
            return ONLY_SPLIT
        if len(alike) != 1:
            raise DatasetNotFoundError(f"{self.path}: {arguments.unknown('split', split, self.splits)}")
        return alike[0]

    def files(self, split: str) -> tuple[Path, ...]:
        return self.format.files(self.path, split)

    def open(self, split: str) -> Pipeline:
        return self.format.open(self.path, split, **self.options)

    def inspect(self, split: str) -> Inspected:
        return self.format.rows_to_inspect(self.path, split, **self.options)

    def verify(self, split: str) -> None:
        self.format.verify(self.path, split, **self.options)

    def layout(self) -> Layout:
        layout: Layout = self.format.layout(self.path, **self.options)
        return layout
