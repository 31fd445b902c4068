"""The rows of a Parquet file as an Arrow table, with the file's own schema and metadata."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...host.lazy_arrow import pa, pq
from ...schema.blocks import Array
from ..allowance import Allowance
from ..copying import StoredPart
from .metadata import Metadata, with_index_values
from .partitions import partition_values, rows_of
from .reading import codec_of, opened_file, read_file


class _Rows(NamedTuple):
    table: Any
    #: Their values in pandas' range index, if it has a name.
    index_values: Sequence[int]


class StoredTable(StoredPart[_Rows]):
    def __init__(self, file: Path, root: Path, is_one_of_several: bool) -> None:
        self.file, self._is_one_of_several = file, is_one_of_several
        with opened_file(file) as parquet:
            self._schema, self._codec = parquet.schema_arrow, codec_of(parquet)
            self.count: int = parquet.metadata.num_rows
        self.range_index = Metadata.of(self._schema.metadata or {}, self._schema.names).range_index
        #: The range index's value for each row, if it has a name and fits the rows.
        self.index_values: Sequence[int] = ()
        if self.range_index and self.range_index.name is not None and len(self.range_index.values) == self.count:
            self.index_values = self.range_index.values
        self.dialect = self._schema, partition_values(file, root), self.range_index and self.range_index.name

    def __len__(self) -> int:
        return self.count

    def take(self, numbers: Array) -> _Rows:
        pieces, start = [], 0
        for table in read_file(self.file, None, int(numbers[-1]) + 1, Allowance(), None):
            if len(own := numbers[(start <= numbers) & (numbers < start + len(table))] - start):
                pieces.append(rows_of(table, own.tolist()))
            start += len(table)
        index = [self.index_values[number] for number in numbers] if self.index_values else []
        return _Rows(pa.concat_tables(pieces), index)

    def write(self, pieces: Sequence[_Rows], copy: Path) -> None:
        table = pa.concat_tables([piece.table for piece in pieces])
        table = table.replace_schema_metadata(self._schema.metadata)
        if index := self.range_index:
            values = [value for piece in pieces for value in piece.index_values]
            # A named index identifies the rows. One without a name only counts them.
            if len(values) == len(table):
                table = with_index_values(table, index, values, as_column=self._is_one_of_several)
            elif index.name is None:
                table = with_index_values(table, index, index.for_rows(0, len(table)).values, as_column=False)
        pq.write_table(table, copy, compression=self._codec)


def stored_tables(files: Sequence[Path], root: Path, most_rows: int | None) -> list[StoredTable]:
    """Those that hold the first `most_rows` rows."""
    parts = [StoredTable(file, root, len(files) > 1) for file in files]
    total, start = sum(map(len, parts)), 0
    for part in parts:
        index = part.range_index
        # Each file of a partitioned frame has the range of the whole.
        if index and index.name is not None and len(index.values) == total:
            part.index_values = index.values[start : start + part.count]
        start += part.count
        if most_rows is not None:
            part.count = max(0, min(part.count, most_rows - (start - part.count)))
    return parts
