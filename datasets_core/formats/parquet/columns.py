"""One Arrow column as flat columns, and back."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from operator import methodcaller
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from ...errors import ArgumentError
from ...forms.nested.flattener import Flattener
from ...forms.nested.leaf import Leaf
from ...forms.nested.structure import Structure, walk
from ...forms.tables.arrow import ArrowType, describe_arrow, describe_field
from ...host.extras import require
from ...schema import blocks
from ...schema.blocks import Block
from ...schema.missing import NO_CLASS, missing_in, with_gaps
from ...schema.spec import Column
from .examples import example_cells, fixed_binary_columns


class Field(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One column of a file. A dictionary's words are not here: they are the classes of the rows' column."""

    name: str
    type: ArrowType
    #: How a cell is nested. None for numbers, booleans, timestamps, durations and dictionaries.
    cell: Structure | None = None
    nullable: bool = True
    #: Of a dictionary.
    ordered: bool = False
    #: Whether a missing number is stored as what marks it, NaN or -1, and not as null.
    marked: bool = False
    #: Whether the split's files list only their own classes, and so number them otherwise than another split's.
    own_classes: bool = False

    @classmethod
    def usual(cls, name: str, column: Column) -> Field:
        pa = require("pyarrow")
        if column.dtype.kind == "c":
            raise ArgumentError(f"Column {name!r} ({column}) cannot go into Parquet, which has no complex numbers.")
        kind = pa.from_numpy_dtype(_arrow_unit(column.dtype))
        for _ in column.shape:
            kind = pa.list_(kind)
        return cls(name, describe_arrow(kind), None if _is_plain(kind) else Structure(Leaf(name, "nothing")))

    @property
    def columns(self) -> list[str]:
        return self.cell.columns if self.cell else [self.name]

    @property
    def byte_arrays(self) -> list[str]:
        """The binary columns that are uint8 vectors."""
        return [leaf.column for leaf in _leaves(self.cell) if leaf.holds == "buffer"] if self.cell else []

    def build(self, block: Block, spec: Mapping[str, Column]) -> Any:
        pa, kind = require("pyarrow"), self.type.make()
        if self.cell:
            cells = self.cell.build({name: block[name] for name in self.columns}, spec)
            return pa.array([each.tolist() if isinstance(each, np.ndarray) else each for each in cells], kind)
        values, column = block[self.name], spec[self.name]
        gaps = missing_in(values, column.missing)
        if pa.types.is_dictionary(kind) and column.classes:
            index = kind.index_type if len(column.classes) < 2 ** (kind.index_type.bit_width - 1) else pa.int32()
            codes, words = pa.array(values, index, mask=gaps), pa.array(column.classes, kind.value_type)
            return pa.DictionaryArray.from_arrays(codes, words, ordered=self.ordered)
        if pa.types.is_dictionary(kind) and gaps.all():
            return pa.nulls(len(values), kind)
        array = pa.array(values.astype(_arrow_unit(values.dtype)), mask=None if self.marked else gaps)
        # A twin's times may be finer than the file's unit.
        return array.cast(kind, safe=values.dtype.kind not in "mM")


def flatten_column(
    field: Any, values: Any, classes: Sequence[str], byte_arrays: Collection[str] | None
) -> tuple[Field, Block, dict[str, Column]]:
    """One column as flat ones, whose types follow from its Arrow type.

    Args:
        field: Arrow's, of a `storage_schema`.
        values: Arrow's.
        classes: Those that the file's metadata declares for it, if any.
        byte_arrays: As the option of that name.
    """
    pa, name, kind = require("pyarrow"), field.name, field.type
    values = values if values.type == kind else values.cast(kind)
    stored = Field(name, replace(describe_field(field), nullable=True), nullable=field.nullable)
    if holds_words(kind):
        # Together, the parts may have more words than their own small codes can number.
        whole = values.cast(pa.dictionary(pa.int32(), kind.value_type)).unify_dictionaries().combine_chunks()
        codes, words = whole.indices.fill_null(NO_CLASS).to_numpy(), whole.dictionary.to_pylist()
        column = Column((), np.int32, words or None, missing=NO_CLASS if whole.null_count else None)
        return replace(stored, ordered=kind.ordered), {name: codes}, {name: column}
    if not _is_plain(kind):
        structure, block, spec = _flatten_cells(name, values, byte_arrays)
        return replace(stored, cell=structure), block, spec
    array, marker = with_gaps(values.drop_null().to_numpy(), values.is_valid().to_numpy())
    column = Column((), array.dtype, missing=marker)
    if classes and pa.types.is_signed_integer(kind):
        # Hugging Face marks a row without a class by -1.
        labels = values.fill_null(NO_CLASS).to_numpy()
        if labels.min() >= NO_CLASS and labels.max() < len(classes):
            array, column = labels, Column((), labels.dtype, classes, missing=NO_CLASS if labels.min() < 0 else None)
    marked = not values.null_count and bool(missing_in(array, column.missing).any())
    return replace(stored, marked=marked), {name: array}, {name: column}


def holds_words(kind: Any) -> bool:
    """Whether it is a dictionary of text, which is a column with classes."""
    return require("pyarrow").types.is_dictionary(kind) and str(kind.value_type) in ("string", "large_string")


def _flatten_cells(
    name: str, values: Any, byte_arrays: Collection[str] | None
) -> tuple[Structure, Block, dict[str, Column]]:
    cells, flattener = _cells(values), Flattener(complete=True, name=name)
    block = flattener.flatten(cells)
    if byte_arrays is None:
        byte_arrays = fixed_binary_columns(name, values.type)
    if any(
        leaf.holds == "nothing" or (leaf.holds == "bytes" and leaf.column in byte_arrays)
        for leaf in _leaves(flattener.structure)
    ):
        # The flattener goes by values. So it is shown rows that have a value of each type, and these are cut off again.
        flattener = Flattener(complete=True, name=name)
        block = flattener.flatten([*cells, *example_cells(name, values.type, cells, byte_arrays)])
        block = {key: column[: len(cells)] for key, column in block.items()}
    spec = flattener.spec
    # Python's numbers have forgotten how wide they were.
    for key, dtype in _number_types(name, values.type):
        if key in spec and spec[key].missing is None and (spec[key].dtype.kind == "f") == (dtype.kind == "f"):
            block[key] = blocks.apply(methodcaller("astype", dtype, copy=False), block[key])
            spec[key] = Column(spec[key].shape, dtype)
    return flattener.structure, block, spec


def _leaves(structure: Structure) -> list[Leaf]:
    return [node for node in walk(structure.root) if isinstance(node, Leaf)]


def _number_types(name: str, kind: Any) -> Iterator[tuple[str, np.dtype[Any]]]:
    """The flat columns that hold a nested type's numbers, and their types."""
    types = require("pyarrow").types
    if types.is_struct(kind):
        for field in kind:
            yield from _number_types(f"{name}.{field.name}", field.type)
    elif hasattr(kind, "value_type"):
        yield from _number_types(name, kind.value_type)
    elif types.is_integer(kind) or types.is_floating(kind):
        yield name, require("pyarrow").array([], kind).to_numpy().dtype


def _cells(values: Any) -> list[Any]:
    """Lists of numbers come as arrays, which is many times quicker."""
    pa, kind = require("pyarrow"), values.type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        numbers = pa.types.is_integer(kind.value_type) or pa.types.is_floating(kind.value_type)
        if numbers and not values.null_count and not any(chunk.flatten().null_count for chunk in values.chunks):
            return list(values.to_numpy())
    return list(values.to_pylist())


def _is_plain(kind: Any) -> bool:
    types = require("pyarrow").types
    tests = (types.is_integer, types.is_floating, types.is_boolean, types.is_timestamp, types.is_duration)
    return any(test(kind) for test in tests)


def _arrow_unit(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Arrow's times are in seconds or finer."""
    if dtype.kind in "mM" and np.datetime_data(dtype)[0] not in ("s", "ms", "us", "ns"):
        return np.dtype(f"{dtype.kind}8[s]")
    return dtype
