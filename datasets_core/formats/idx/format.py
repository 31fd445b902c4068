"""IDX as a `Format`: one file, MNIST's pairs of files, or a file `SPLIT-COLUMN.idx` for each column."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from ...errors import ArgumentError, DatasetError
from ...pipeline.pipeline import Pipeline
from ...schema.spec import Spec
from ..columns import whole_columns
from ..format import Format, Precedence
from ..layout import Layout, named_file, relative_splits
from ..splits import ONLY_SPLIT, in_order
from .damages import DAMAGES
from .dataset import IdxDataset, find_pair
from .discovery import Listing, is_idx_name
from .inflate import inflated
from .read import check_idx, file_meant_by, open_file, open_idx
from .write import write_idx

_COLUMN_FILE = re.compile(r"(?P<split>[a-z]+)-(?P<column>[\w-]+)\.idx(\.(gz|xz|bz2))?")


class IdxLayout(Layout, frozen=True, kw_only=True, tag="idx"):
    #: The column that each file of a split holds.
    columns: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(len(files) != len(self.columns) for files in self.splits.values()):
            raise ArgumentError("Each split needs one IDX file for each column.")


class Idx(Format[IdxLayout]):
    layout_type = IdxLayout
    precedence = Precedence.DATASET
    damages = DAMAGES

    def claims(self, path: Path) -> bool:
        if _is_one_file(path):
            return bool(re.search(r"[-_.]idx\d*\b", path.name, re.I)) or _starts_as_idx(path)
        return bool(_column_files(path, self.left_out) or Listing(path, self.left_out).stems)

    def splits(self, path: Path) -> dict[str, tuple[Path, ...]]:
        return {split: self.files(path, split) for split in self.split_names(path)}

    def split_names(self, path: Path) -> list[str]:
        if _is_one_file(path):
            return [ONLY_SPLIT]
        return list(_column_files(path, self.left_out)) or in_order(Listing(path, self.left_out).stems) or [ONLY_SPLIT]

    def files(self, path: Path, split: str) -> tuple[Path, ...]:
        return (file_meant_by(path),) if _is_one_file(path) else tuple(_columns(path, split, self.left_out).values())

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        return IdxDataset(**_columns(path, split, self.left_out))

    def layout(self, path: Path, **options: object) -> IdxLayout:
        splits = self.splits(path)
        columns = tuple(_columns(path, next(iter(splits)), self.left_out))
        return IdxLayout(splits=relative_splits(path, splits), named_file=named_file(path), columns=columns)

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> IdxLayout:
        for name, column in spec.items():
            if column.dtype.kind not in "biuf" or column.variable or not re.fullmatch(r"[\w-]+", name):
                raise ArgumentError(
                    f"Column {name!r} ({column}) cannot become an IDX file, which needs numbers of a fixed shape "
                    "and a name of letters, digits, '-' and '_'. Record the contract from a projection without it."
                )
        files = {split: tuple(f"{split}-{name}.idx.gz" for name in spec) for split in splits}
        return IdxLayout(splits=files, columns=tuple(spec))

    def write(self, rows: Mapping[str, Pipeline], layout: IdxLayout, folder: Path) -> None:
        for split, files in layout.splits.items():
            columns = whole_columns(rows[split])
            for column, file in zip(layout.columns, files, strict=True):
                write_idx(folder / file, columns[column])

    def verify(self, path: Path, split: str, **options: object) -> None:
        for file in _columns(path, split, self.left_out).values():
            check_idx(file)
        self.open(path, split)


def _is_one_file(path: Path) -> bool:
    return not path.is_dir() or is_idx_name(path.name)


def _starts_as_idx(path: Path) -> bool:
    try:
        with open_file(path) as file, inflated(path, file):
            return True
    except DatasetError:
        return False


def _column_files(folder: Path, left_out: Collection[Path]) -> dict[str, dict[str, Path]]:
    found: dict[str, dict[str, Path]] = {}
    for file in sorted(set(folder.glob("*.idx*")).difference(left_out)):
        if match := _COLUMN_FILE.fullmatch(file.name):
            found.setdefault(match["split"], {})[match["column"]] = file
    return {split: found[split] for split in in_order(found)}


def _columns(path: Path, split: str, left_out: Collection[Path]) -> dict[str, Path]:
    if _is_one_file(path):
        array = open_idx(path)
        return {
            "image" if array.ndim > 2 else "label" if array.ndim == 1 and array.dtype.kind in "iu" else "value": path
        }
    found = _column_files(path, left_out).get(split)
    return found or dict(zip(("image", "label"), find_pair(path, split, left_out), strict=True))


FORMAT = Idx()
