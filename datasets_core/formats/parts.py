"""What the formats share whose split is one file of rows, or several files that each hold a part of them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

import msgspec

from ..engine.request import Request
from ..errors import ArgumentError, DatasetNotFoundError
from ..pipeline.dataset import node_of
from ..pipeline.pipeline import Pipeline
from ..schema.blocks import Array, Block
from .columns import whole_columns
from .format import Format, L
from .source import FileSource
from .split_files import SplitFiles
from .splits import ONLY_SPLIT

Count = Annotated[int, msgspec.Meta(ge=0)]
S = TypeVar("S", bound=msgspec.Struct)


class RowOptions(msgspec.Struct, frozen=True):
    #: Only so many rows of each split are read, from its start.
    nrows: Annotated[int, msgspec.Meta(ge=1)] | None = None


class PartsFormat(SplitFiles, Format[L]):
    """A format whose files are told by their names. One file is read as this format, whatever it is called."""

    #: For a message: "x holds no .csv files".
    files_called: ClassVar[str]
    _given_splits: dict[str, tuple[Path, ...]] | None = None

    def with_splits(self, splits: dict[str, tuple[Path, ...]]) -> PartsFormat[L]:
        """This format for a folder in which something else than their names tells the files of each split."""
        other = copy.copy(self)
        other._given_splits = splits
        return other

    def claims(self, path: Path) -> bool:
        return self.has_data(path) if path.is_dir() else self.is_data(path)

    def splits(self, path: Path) -> dict[str, tuple[Path, ...]]:
        if self._given_splits:
            return dict(self._given_splits)
        if not path.is_dir():
            return {ONLY_SPLIT: (path,)}
        if not (found := self.files_by_split(path)):
            raise DatasetNotFoundError(f"{path} holds no {self.files_called} files, nor split folders that do.")
        return found

    def files(self, path: Path, split: str) -> tuple[Path, ...]:
        return self.splits(path.absolute())[split]


class OpenedSource(FileSource):
    """The rows that `opener(files, *arguments)` gives. `opener` is a module's function, so that it can be pickled."""

    def __init__(self, opener: Callable[..., Pipeline], files: Sequence[Path], *arguments: object) -> None:
        super().__init__(files, opener, files, *arguments)
        self._node = node_of(opener(files, *arguments))
        self.spec = self._node.spec

    def __len__(self) -> int:
        return self._node.finite("A file")

    def read(self, indices: Array) -> Block:
        return self._node.read(Request.of(indices))

    def __str__(self) -> str:
        return f"files[{len(self)} rows]"


def parse_options(options: Mapping[str, Any], struct: type[S]) -> S:
    try:
        return msgspec.convert(options, struct)
    except msgspec.ValidationError as error:
        problem = str(error).replace(" - at `$.", ", for the option `")
        raise ArgumentError(f"{problem}. The options were {dict(options)}.") from error


def shared_out(rows: Pipeline, count: int) -> list[Pipeline]:
    """The rows in `count` runs of about equal length, or in fewer, since some readers refuse an empty file."""
    count = max(1, min(count, len(rows)))
    starts = [len(rows) * number // count for number in range(count + 1)]
    return [rows.skip(start).take(end - start) if count > 1 else rows for start, end in pairwise(starts)]


def columns_of(rows: Pipeline, names: Sequence[str], file: str) -> Block:
    """The columns that a file holds, whole."""
    if absent := [name for name in names if name not in rows.spec]:
        raise ArgumentError(f"{file} needs the column {absent[0]!r}, but the rows have only {list(rows.spec)}.")
    return whole_columns(rows.project(list(names)))


@contextmanager
def naming_file(file: Path, advice: str) -> Iterator[None]:
    """Add the file to an error about values that no column can hold."""
    try:
        yield
    except ArgumentError as error:
        raise type(error)(f"{file}: {error} {advice}") from error


def not_one_dataset(first: Path, other: Path, difference: str) -> ArgumentError:
    return ArgumentError(
        f"{other} and {first.name} cannot be parts of one dataset: {difference}. Name one file, and not the folder."
        " If they are tables that keys link, from_path takes table=, and recording takes references=."
    )
