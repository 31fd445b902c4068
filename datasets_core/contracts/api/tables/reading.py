"""Tables as users hold them, a dict of DataFrames or a folder, and their single values as whole columns."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from ....formats.opening import DataFiles
from ....formats.splits import ONLY_SPLIT
from ....forms.frame import FrameForm
from ....forms.registry import take_in
from ....forms.row_reader import all_rows
from ....pipeline.pipeline import Pipeline
from ...base.field import Field

#: A DataFrame, or the `DataFiles` of one table.
Source = Any


class ReadTable(NamedTuple):
    #: The rows of each split.
    splits: dict[str, int]
    columns: dict[str, Field]


def are_frames(data: object) -> TypeGuard[Mapping[str, Any]]:
    """Whether it is a dict of DataFrames."""
    if not isinstance(data, Mapping) or not data:
        return False
    return all(isinstance(name, str) and FrameForm.claims(each) for name, each in data.items())


def open_splits(source: Source) -> dict[str, Pipeline]:
    if isinstance(source, DataFiles):
        return {split: source.open(split) for split in source.splits}
    return {ONLY_SPLIT: take_in(without_categoricals(source, categoricals_of(source))).pipeline()}


def read_table(source: Source, names: Collection[str] | None = None) -> ReadTable:
    """All columns of single values, or only those among `names`. Call it under a guide, as recording and checks do."""
    splits = open_splits(source)
    fields = [_single_values(rows, names) for rows in splits.values()]
    lengths = {split: len(rows) for split, rows in splits.items()}
    columns = {}
    for name, first in fields[0].items():
        pieces = [each.get(name) for each in fields]
        columns[name] = Field.joined(
            [
                piece if piece is not None and piece.is_text == first.is_text else _all_missing(first, rows)
                for piece, rows in zip(pieces, lengths.values(), strict=True)
            ]
        )
    return ReadTable(lengths, columns)


def categoricals_of(source: Source) -> list[str]:
    if isinstance(source, DataFiles):
        return []
    return [name for name, dtype in source.dtypes.items() if dtype.name == "category"]


def without_categoricals(source: Source, names: Collection[str]) -> Source:
    """Keys are recorded by their values. A categorical's codes differ from table to table, and it lists every key."""
    plain = {name: np.asarray(source[name]) for name in categoricals_of(source) if name in names}
    if not plain:
        return source
    frame = source.copy(deep=False)
    for name, values in plain.items():
        frame[name] = values
    return frame


def _single_values(rows: Pipeline, names: Collection[str] | None) -> dict[str, Field]:
    singles = [name for name, column in rows.spec.items() if not column.shape and (names is None or name in names)]
    block = all_rows(rows.project(singles)) if singles else {}
    return {name: Field.of(name, rows.spec[name], values) for name, values in block.items()}


def _all_missing(like: Field, rows: int) -> Field:
    return Field(like.name, like.column, np.repeat(like.values[:1], rows), np.ones(rows, bool))
