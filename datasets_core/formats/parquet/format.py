"""Parquet as a `Format`: one file, a folder of parts, or a folder of partitions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ...errors import ArgumentError
from ...pipeline.pipeline import Pipeline
from ...schema.spec import Spec
from ..copying import CopyingFormat
from ..damages import ANY_FILE, rewriting
from ..layout import Layout, named_file, relative_splits
from ..one_reading import read_once, reads_alike
from ..parts import OpenedSource, parse_options, shared_out
from .classes import Classes, shared_classes
from .columns import Field
from .partitions import USUAL_FILE, partition_values
from .reading import Options, opened_file
from .stored import StoredTable, stored_tables
from .table import Table, byte_arrays, held_alike, read_table


class ParquetLayout(Layout, frozen=True, kw_only=True, tag="parquet"):
    """A split in partitions lists one file, beside which its folders are made: their names are values of rows."""

    tables: dict[str, Table]
    columns: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tables.keys() != self.splits.keys():
            raise ArgumentError("Each split needs a table.")


def _with_a_huge_footer(path: Path) -> bytes:
    """A file ends with the length of its footer, and four letters."""
    content = path.read_bytes()
    return content[:-8] + b"\xff\xff\xff\x7f" + content[-4:]


def _with_a_bad_page(path: Path) -> bytes:
    """The first page's header follows the four letters at the start."""
    content = path.read_bytes()
    return content[:4] + b"\xff" * 8 + content[12:]


class Parquet(CopyingFormat[ParquetLayout]):
    layout_type = ParquetLayout
    options = Options.__struct_fields__
    files_called = ".parquet"
    reads_subfolders = True
    damages = {  # noqa: RUF012
        **ANY_FILE,
        "huge-header": rewriting(_with_a_huge_footer),
        "bad-page": rewriting(_with_a_bad_page),
    }

    def is_data(self, file: Path) -> bool:
        return file.suffix.lower() in (".parquet", ".pq", ".parq")

    def may_be_data(self, file: Path) -> bool:
        """Hive's parts have no suffix."""
        with suppress(OSError), file.open("rb") as stream:
            return not file.suffix and stream.read(4) == b"PAR1"
        return False

    def is_skipped(self, name: str) -> bool:
        """As by pyarrow and Spark, whose own files and unfinished work have such names."""
        return name.startswith((".", "_"))

    def column_names(self, file: Path) -> list[str]:
        with opened_file(file) as parquet:
            return [name for name in parquet.schema_arrow.names if not name.startswith("__index_level_")]

    def unread_files(self, path: Path) -> list[Path]:
        """`_metadata` lists the row groups of the parts, and would be wrong for any other rows."""
        return [file for file in super().unread_files(path) if file.name != "_metadata"]

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        asked, splits = parse_options(options, Options), self.splits(path.absolute())
        classes = shared_classes(splits, split, asked.columns)
        return Pipeline(OpenedSource(_rows, splits[split], _root(path.absolute()), asked, classes))

    def stored_parts(self, path: Path, split: str, **options: object) -> list[list[StoredTable]]:
        return [stored_tables(self.files(path, split), _root(path), parse_options(options, Options).nrows)]

    def layout(self, path: Path, **options: object) -> ParquetLayout:
        asked, splits, root = parse_options(options, Options), self.splits(path), _root(path)
        classes = shared_classes(splits, next(iter(splits)), asked.columns)
        tables = held_alike(
            lambda split, how: read_once(read_table, splits[split], root, how, classes)[0], splits, asked
        )
        found = replace(asked, byte_arrays=byte_arrays(*tables.values()))
        for files in splits.values():
            reads_alike(read_table, files, [root, asked, classes], [root, found, classes])
        for split, (first, *_) in splits.items():
            if depth := len(partition_values(first, root)):
                splits[split] = (first.parents[depth] / USUAL_FILE,)
        return ParquetLayout(
            splits=relative_splits(path, splits), named_file=named_file(path), tables=tables, columns=asked.columns
        )

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> ParquetLayout:
        table = Table(tuple(Field.usual(name, column) for name, column in spec.items()))
        files: dict[str, tuple[str, ...]] = {split: (f"{split}.parquet",) for split in splits}
        return ParquetLayout(splits=files, tables=dict.fromkeys(splits, table))

    def write(self, rows: Mapping[str, Pipeline], layout: ParquetLayout, folder: Path) -> None:
        for split, files in layout.splits.items():
            first_row = 0
            for file, part in zip(files, shared_out(rows[split], len(files)), strict=False):
                layout.tables[split].write(part, folder / file, first_row)
                first_row += len(part)

    def reading_options(self, layout: ParquetLayout) -> dict[str, object]:
        return {"columns": layout.columns, "byte_arrays": byte_arrays(*layout.tables.values())}


def _root(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _rows(files: Sequence[Path], root: Path, options: Options, classes: Mapping[str, Classes]) -> Pipeline:
    return read_once(read_table, files, root, options, classes)[1]


FORMAT = Parquet()
