"""One Arrow column as flat columns, and back."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from operator import methodcaller
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from ...errors import ArgumentError
from ...forms.nested.leaf import Leaf
from ...forms.nested.structure import Structure, walk
from ...forms.tables.arrow import ArrowType, describe_arrow, describe_field
from ...host.lazy_arrow import pa
from ...schema import blocks
from ...schema.blocks import Block
from ...schema.missing import NO_CLASS, missing_in
from ...schema.spec import Column
from ..arrow_values import Coded, ValuesColumn, one_array
from ..chunked_rows import ChunkedColumn
from ..nested_chunks import flatten_chunks
from ..one_reading import Held, Spool
from .examples import example_cells, fixed_binary_columns

# Types whose cells are Python objects in a row, but need not become such on their way to a column.
_SINGLE_CELLS = ("string", "large_string", "date32[day]")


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
        kind = self.type.make()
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


class FieldReader:
    """Takes one column chunk by chunk, and gives flat ones, whose types follow from its Arrow type.

    Args:
        field: Arrow's, of a `storage_schema`.
        classes: Those that the file's metadata declares for it, if any.
        byte_arrays: As the option of that name.
    """

    def __init__(self, field: Any, classes: Sequence[str], byte_arrays: Collection[str] | None, spool: Spool) -> None:
        self._field, self._byte_arrays, self._spool = field, byte_arrays, spool
        self._classes = classes if pa.types.is_signed_integer(field.type) else ()
        self._values, self._nested = ValuesColumn(spool), list[Held[Any]]()
        self._words: dict[str, int] = {}
        self._has_nulls = self._has_nan = self._has_no_class = False

    def add(self, chunked: Any) -> None:
        kind = self._field.type
        if pa.types.is_dictionary(chunked.type) and str(kind) in _SINGLE_CELLS:
            self._values.add(Coded.of_dictionary(one_array(chunked)).mapped(lambda values: values.cast(kind)))
            return
        chunked = chunked if chunked.type == kind else chunked.cast(kind)
        self._has_nulls |= bool(chunked.null_count)
        if holds_words(kind):
            self._values.add(Coded(pa.concat_arrays(list(map(self._numbered, chunked.chunks)))))
        elif _is_plain(kind):
            self._add_plain(one_array(chunked))
        elif str(kind) in _SINGLE_CELLS:
            self._values.add(Coded.of(one_array(chunked)))
        else:
            self._nested.append(self._spool.put(chunked))

    def finished(self) -> tuple[Field, dict[str, ChunkedColumn]]:
        name, kind = self._field.name, self._field.type
        stored = Field(name, replace(describe_field(self._field), nullable=True), nullable=self._field.nullable)
        if holds_words(kind):
            column = Column((), np.int32, self._words or None, missing=NO_CLASS if self._has_nulls else None)
            return replace(stored, ordered=kind.ordered), {name: self._values.finished(column)}
        if _is_plain(kind):
            missing = NO_CLASS if self._has_nulls or self._has_no_class else None
            labels = Column((), f"int{kind.bit_width}", self._classes, missing=missing) if self._classes else None
            marked = not self._has_nulls and (self._has_no_class if labels else self._has_nan)
            return replace(stored, marked=marked), {name: self._values.finished(labels)}
        chunks = self._nested or [lambda: pa.chunked_array([self._values.examples()])]
        structure, columns = _flatten_cells(name, kind, chunks, self._byte_arrays)
        return replace(stored, cell=structure), (
            columns if self._nested else {name: self._values.finished(columns[name].column)}
        )

    def _numbered(self, words: Any) -> Any:
        """Together, the chunks may have more words than their own small codes can number."""
        numbers = [self._words.setdefault(word, len(self._words)) for word in words.dictionary.to_pylist()]
        return pa.array(numbers, pa.int32()).take(words.indices)

    def _add_plain(self, values: Any) -> None:
        self._values.add(Coded(values))
        if self._classes:
            # Hugging Face marks a row without a class by -1.
            labels = values.fill_null(NO_CLASS).to_numpy()
            self._has_no_class |= bool(labels.min() < 0)
            self._classes = self._classes if labels.min() >= NO_CLASS and labels.max() < len(self._classes) else ()
        elif not (self._has_nulls or self._has_nan):
            self._has_nan = bool(missing_in(values.to_numpy(zero_copy_only=False)).any())


def holds_words(kind: Any) -> bool:
    """Whether it is a dictionary of text, which is a column with classes."""
    return pa.types.is_dictionary(kind) and str(kind.value_type) in ("string", "large_string")


def _flatten_cells(
    name: str, kind: Any, chunks: Sequence[Held[Any]], byte_arrays: Collection[str] | None
) -> tuple[Structure, dict[str, ChunkedColumn]]:
    cells = [partial(_cells, chunk) for chunk in chunks]
    structure, columns = flatten_chunks(cells, name)
    if byte_arrays is None:
        byte_arrays = fixed_binary_columns(name, kind)
    if any(
        leaf.holds == "nothing" or (leaf.holds == "bytes" and leaf.column in byte_arrays) for leaf in _leaves(structure)
    ):
        # The flattener goes by values. So it is also shown rows that have a value of each type.
        shown = next(
            (each() for each, chunk in zip(cells, chunks, strict=True) if chunk().null_count < len(chunk())), []
        )
        structure, columns = flatten_chunks(cells, name, example_cells(name, kind, shown, byte_arrays))
    # Python's numbers have forgotten how wide they were.
    for key, dtype in _number_types(name, kind):
        column = columns[key].column if key in columns else None
        if column and column.missing is None and (column.dtype.kind == "f") == (dtype.kind == "f"):
            cast = partial(blocks.apply, methodcaller("astype", dtype, copy=False))
            columns[key] = columns[key].mapped(cast, Column(column.shape, dtype))
    return structure, columns


def _leaves(structure: Structure) -> list[Leaf]:
    return [node for node in walk(structure.root) if isinstance(node, Leaf)]


def _number_types(name: str, kind: Any) -> Iterator[tuple[str, np.dtype[Any]]]:
    """The flat columns that hold a nested type's numbers, and their types."""
    types = pa.types
    if types.is_struct(kind):
        for field in kind:
            yield from _number_types(f"{name}.{field.name}", field.type)
    elif hasattr(kind, "value_type"):
        yield from _number_types(name, kind.value_type)
    elif types.is_integer(kind) or types.is_floating(kind):
        yield name, pa.array([], kind).to_numpy().dtype


def _cells(chunk: Held[Any]) -> list[Any]:
    """Lists of numbers come as arrays, which is many times quicker."""
    values = chunk()
    kind = values.type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        numbers = pa.types.is_integer(kind.value_type) or pa.types.is_floating(kind.value_type)
        if numbers and not values.null_count and not any(chunk.flatten().null_count for chunk in values.chunks):
            return list(values.to_numpy())
    return list(values.to_pylist())


def _is_plain(kind: Any) -> bool:
    types = pa.types
    tests = (types.is_integer, types.is_floating, types.is_boolean, types.is_timestamp, types.is_duration)
    return any(test(kind) for test in tests)


def _arrow_unit(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Arrow's times are in seconds or finer."""
    if dtype.kind in "mM" and np.datetime_data(dtype)[0] not in ("s", "ms", "us", "ns"):
        return np.dtype(f"{dtype.kind}8[s]")
    return dtype
