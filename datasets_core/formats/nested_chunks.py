"""Nested rows as flat columns, chunk by chunk. The columns are those that flattening all rows at once gives."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ..forms.nested.flattener import Flattener
from ..forms.nested.guide import current_guide
from ..forms.nested.structure import Record, Structure, walk
from ..host import progress
from ..schema import blocks
from ..schema.blocks import Array, Block
from ..schema.spec import Column
from .chunked_rows import ChunkedColumn, LongTexts
from .one_reading import Held, Spool

# Of a chunk that shows something new, twice so many rows are learnt from.
_ROWS_ADDED = 64
# In characters. No time is spelt with more.
_LONGEST_SHORT_TEXT = 64

_HeldBlock = dict[str, Held[Array | LongTexts]]


def flatten_chunks(
    chunks: Sequence[Held[list[Any]]], name: str = "", examples: Sequence[Any] = ()
) -> tuple[Structure, dict[str, ChunkedColumn]]:
    """The columns are learnt from the first chunk, the `examples`, and some of the later rows that did not fit.

    `name` is the column's name if the rows are one column's cells.
    """
    learnt, spool = [*chunks[0](), *examples], Spool()
    flattener = Flattener(complete=True, name=name)
    first = _cut(flattener.flatten(learnt), 0, len(learnt) - len(examples))
    long = [name for name, values in first.items() if len(chunks) > 1 and _are_long_texts(values, flattener.spec[name])]
    held = {0: _put(first, flattener, spool, long)}
    tried: list[object] = []
    while pending := [number for number in range(len(chunks)) if number not in held]:
        for number in progress.track(pending, "Parsing", "chunk"):
            rows = chunks[number]()
            while _has_rare_keys(flattener) or (block := flattener.flatten_if_alike(rows)) is None:
                if _has_rare_keys(flattener) or (flattener.structure, flattener.spec) in tried:
                    return _at_once(chunks, name, examples)
                tried.append((flattener.structure, flattener.spec))
                learnt += _first_misfits(flattener, rows)
                flattener = Flattener(complete=True, name=name)
                flattener.flatten(learnt)
                held.clear()
            held[number] = _put(block, flattener, spool, long)
    return _by_column(flattener, [held[number] for number in range(len(chunks))])


def _has_rare_keys(flattener: Flattener) -> bool:
    """Whether a recording has taken some keys for data. Only all rows tell whether they are as rare as they seem."""
    guide = current_guide()
    is_recording = guide is not None and not guide.structures
    return is_recording and any(isinstance(node, Record) and node.entries for node in walk(flattener.structure.root))


def _first_misfits(flattener: Flattener, rows: list[Any]) -> list[Any]:
    start, stop = 0, len(rows)
    while stop - start > _ROWS_ADDED:
        middle = (start + stop) // 2
        start, stop = (start, middle) if flattener.flatten_if_alike(rows[start:middle]) is None else (middle, stop)
    return rows[start : stop + _ROWS_ADDED]


def _at_once(
    chunks: Sequence[Held[list[Any]]], name: str, examples: Sequence[Any]
) -> tuple[Structure, dict[str, ChunkedColumn]]:
    pieces, flattener, spool = [chunk() for chunk in chunks], Flattener(complete=True, name=name), Spool()
    block = flattener.flatten([*(row for piece in pieces for row in piece), *examples])
    bounds = pairwise(np.cumsum([0, *map(len, pieces)]))
    return _by_column(flattener, [_put(_cut(block, *each), flattener, spool) for each in bounds])


def _cut(block: Block, start: int, stop: int) -> Block:
    return {name: values[start:stop] for name, values in block.items()}


def _are_long_texts(values: Array, column: Column) -> bool:
    is_text = column.dtype.kind == "U" and not column.shape
    return is_text and (blocks.is_ragged(values) or values.itemsize > 4 * _LONGEST_SHORT_TEXT)


def _put(block: Block, flattener: Flattener, spool: Spool, long: Collection[str] = ()) -> _HeldBlock:
    def stored(name: str, values: Array) -> Array | LongTexts:
        if name in long:
            return LongTexts(np.array(list(map(str, values.tolist())), object), None)
        # The rows of one chunk may agree in shape where those of the column do not.
        return blocks.ragged(list(values)) if flattener.spec[name].variable and values.ndim > 1 else values

    return {name: spool.put(stored(name, values)) for name, values in block.items()}


def _by_column(flattener: Flattener, held: Sequence[_HeldBlock]) -> tuple[Structure, dict[str, ChunkedColumn]]:
    columns = {name: ChunkedColumn(column, [each[name] for each in held]) for name, column in flattener.spec.items()}
    return flattener.structure, columns
