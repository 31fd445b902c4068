"""Single values in Arrow arrays, chunk by chunk, on their way to a column of one type."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..host.lazy_arrow import pa, pc
from ..schema import blocks, exact
from ..schema.blocks import Array
from ..schema.missing import MISSING_TEXT, with_gaps
from ..schema.spec import Column
from .chunked_rows import ChunkedColumn, LongTexts
from .one_reading import Held, Spool

# Texts of more characters stay in Arrow, unless they are few.
_WIDEST_SHORT_TEXT, _FEW_CHARACTERS = 24, 1 << 20
# The marker of missing integers is looked for among so many at the end of their range.
_MARKERS_TRIED = 1000
_ROWS_TO_TELL_REPEATS = 4096


class Coded(NamedTuple):
    """A chunk in which each different value is looked at once. Without `codes`, the `values` are the rows' own."""

    values: Any
    codes: Array | None = None

    @classmethod
    def of(cls, values: Any) -> Coded:
        start = values.slice(0, _ROWS_TO_TELL_REPEATS)
        if 2 * len(start.unique()) > len(start):
            return cls(values)
        return cls.of_dictionary(values.dictionary_encode())

    @classmethod
    def of_dictionary(cls, encoded: Any) -> Coded:
        values, codes = encoded.dictionary, encoded.indices
        if codes.null_count:
            values, codes = pa.concat_arrays([values, pa.nulls(1, values.type)]), codes.fill_null(len(values))
        return cls(values, codes.to_numpy().astype(np.min_scalar_type(len(values))))

    def mapped(self, change: Callable[[Any], Any]) -> Coded:
        return Coded(change(self.values), self.codes)

    def for_rows(self, of_values: Array) -> Array:
        return of_values if self.codes is None else of_values.take(self.codes)


def one_array(chunked: Any) -> Any:
    """`combine_chunks` would copy even a single chunk."""
    return chunked.chunk(0) if chunked.num_chunks == 1 else chunked.combine_chunks()


def digit_patterns(texts: Any) -> list[str]:
    """The different texts once each digit is a 1, but for a 0 that leads: 2.50 and 7.25 are 1.11, and 007 is 011.

    A few of them show how millions of numbers or dates are spelt.
    """
    texts = texts.drop_null()
    if not len(texts):
        return []
    _, offsets, content = texts.buffers()
    starts = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    raw = np.frombuffer(content or b"", np.uint8, starts[-1])
    is_digit = raw - np.uint8(ord("0")) < 10
    follows_digit = np.concatenate([[False], is_digit])
    follows_digit[starts] = False
    changes = is_digit & (follows_digit[:-1] | (raw != ord("0")))
    ones = pa.py_buffer(raw + changes * (np.uint8(ord("1")) - raw))
    return list(pa.StringArray.from_buffers(len(texts), offsets, ones, offset=texts.offset).unique().to_pylist())


class ValuesColumn:
    """Takes the chunks of a column, with null where a row has no value. Only all of them tell its type."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._chunks: list[Held[Coded]] = []
        self._examples: list[Any] = []
        self._rows = self._characters = 0
        self._width = 1

    def add(self, chunk: Coded) -> None:
        values = chunk.values
        self._chunks.append(self._spool.put(chunk))
        first = max(pc.index(values.is_valid(), True).as_py(), 0) if values.null_count else 0
        self._examples += [values.take(np.array([first])), pa.nulls(min(values.null_count, 1), values.type)]
        if _is_text(values):
            lengths = chunk.for_rows(pc.utf8_length(values).fill_null(0).to_numpy())
            self._rows, self._characters = self._rows + len(lengths), self._characters + int(lengths.sum())
            self._width = int(lengths.max(initial=self._width))
            like_markers = pc.or_(pc.equal(pc.binary_length(values), 0), pc.starts_with(values, MISSING_TEXT[:-1]))
            self._examples.append(values.filter(pc.or_(like_markers, pc.ends_with(values, "\0"))).unique())
        elif values.type in (pa.int64(), pa.uint64()):
            self._examples.append(_beyond_floats(values))

    def examples(self) -> Any:
        """A few of the values, which need the type and the marker of missing values that all of them need."""
        return pa.concat_arrays(self._examples)

    def finished(self, column: Column | None = None) -> ChunkedColumn:
        """By default as the column that `with_gaps` makes of the `examples`."""
        examples = self.examples()
        is_text = _is_text(examples)
        if column is None:
            present = examples.drop_null().to_numpy(zero_copy_only=False)
            is_present = examples.is_valid().to_numpy(zero_copy_only=False)
            values, marker = with_gaps(exact.texts(present.tolist()) if is_text else present, is_present)
            dtype = f"U{max(self._width, len(str(marker or '')))}" if is_text else values.dtype
            column = Column((), dtype, missing=marker)
        convert = self._texts if is_text else _numbers
        return ChunkedColumn(column, [partial(convert, chunk, column) for chunk in self._chunks])

    def _texts(self, held: Held[Coded], column: Column) -> Array | LongTexts:
        chunk, marker = held(), str(column.missing or "")
        values, width = chunk.values.fill_null(marker), max(self._width, len(marker))
        dtype = np.dtype(f"U{width}")
        if width <= _WIDEST_SHORT_TEXT or width * self._rows <= _FEW_CHARACTERS:
            return chunk.for_rows(values.to_numpy(zero_copy_only=False).astype(dtype))
        values = values.cast(pa.large_string())
        is_ragged = blocks.too_padded(dtype.itemsize * self._rows, 4 * self._characters)
        return LongTexts(values if chunk.codes is None else values.take(chunk.codes), None if is_ragged else dtype)


def _numbers(held: Held[Coded], column: Column) -> Array:
    chunk = held()
    values = chunk.values if column.missing is None else chunk.values.fill_null(column.missing)
    if pa.types.is_boolean(values.type) and column.dtype.kind == "f":
        values = values.cast(pa.float64())
    return chunk.for_rows(values.to_numpy(zero_copy_only=False).astype(column.dtype, copy=False))


def _is_text(values: Any) -> bool:
    return bool(pa.types.is_string(values.type) or pa.types.is_large_string(values.type))


def _beyond_floats(integers: Any) -> Any:
    """One integer that no float equals, and those that a marker might."""
    if all(abs(each or 0) <= 2**53 for each in pc.min_max(integers).as_py().values()):
        return pa.nulls(0, integers.type)
    values = integers.drop_null().to_numpy()
    bounds = np.iinfo(values.dtype)
    at_the_end = values < bounds.min + _MARKERS_TRIED if bounds.min else values > np.uint64(bounds.max - _MARKERS_TRIED)
    inexact = next(([each] for each in values.tolist() if float(each) != each), [])
    return pa.array([*inexact, *np.unique(values[at_the_end]).tolist()], integers.type)
