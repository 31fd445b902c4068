"""Rows in a list, or from anything else that can be indexed or iterated, or from a generator function."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np

from ..errors import ArgumentTypeError
from ..pipeline.pipeline import Pipeline
from ..schema import blocks
from .excerpt import Excerpt, reader_of
from .nested.indexed import IndexedIntake, list_pipeline
from .nested.stream import StreamReader, kept
from .nested.structure import Structure
from .readable import ReadableForm
from .row_reader import ColumnReader, RowReader, all_rows, row_spec

Container = Literal["list", "tuple", "array", "iterator", "function"]


class RowsForm(ReadableForm, frozen=True, tag="rows"):
    """An object of the user's own class comes back as a list, which can be indexed and iterated as that could."""

    row: Structure
    container: Container = "list"

    @classmethod
    def claims(cls, data: object) -> bool:
        return not isinstance(data, str | bytes | type) and (_has_rows(data) or callable(data))

    @classmethod
    def flatten(cls, data: Any) -> RowReader:
        if type(data) in (list, tuple):
            return ColumnReader(partial(from_rows, data), len(data))
        describe = partial(cls, container=_container_of(data))
        if _indexable(data):
            return IndexedIntake(_by_position(data), describe)
        return StreamReader(partial(_opened, data), describe)

    def rebuild(self, pipeline: Pipeline) -> Any:
        return _held(self.row.build(all_rows(pipeline), row_spec(pipeline)), self.container)

    @classmethod
    def cut(cls, data: Any, excerpt: Excerpt) -> Any:
        if not _indexable(data):
            return _held(list(excerpt.of(partial(_opened, data)).values()), _container_of(data))
        rows = _by_position(data)
        if type(data) in (list, tuple):
            positions = excerpt.positions(len(data), partial(cls.flatten, data))
        else:
            positions = excerpt.positions_among(len(data), lambda numbers: reader_of(rows[n] for n in numbers.tolist()))
        if isinstance(data, np.ndarray):
            return data[positions]
        return _held([rows[position] for position in positions.tolist()], _container_of(data))


class Replay:
    """The rows of an iterator, which has only one pass, kept for any number of passes."""

    def __init__(self, rows: Iterator[Any]) -> None:
        self._rows = kept(rows)

    def __iter__(self) -> Iterator[Any]:
        return _generate(self._rows)


def from_rows(rows: list[Any] | tuple[Any, ...]) -> tuple[RowsForm, Pipeline]:
    """Rows of any nesting as their form and a pipeline with dotted column names. `form.rebuild` is the way back.

    >>> form, pipeline = from_rows([{"id": 1, "at": {"x": 0.5}}, {"id": 2, "at": {"x": None}}])
    >>> pipeline.spec
    Spec(id: int64 (), at.x: float64 ())
    >>> form.rebuild(pipeline.skip(1))
    [{'id': 2, 'at': {'x': None}}]
    """
    row, pipeline = list_pipeline(rows)
    return RowsForm(row, "tuple" if isinstance(rows, tuple) else "list"), pipeline


def _has_rows(data: object) -> bool:
    return hasattr(data, "__iter__") or hasattr(data, "__getitem__")


def _indexable(data: object) -> bool:
    return hasattr(data, "__getitem__") and hasattr(data, "__len__")


def _by_position(rows: Any) -> Any:
    """A pandas Series looks a number up in its index."""
    return rows.array if hasattr(rows, "iloc") and hasattr(rows, "array") else rows


def _container_of(data: object) -> Container:
    if not _has_rows(data):
        return "function"
    if isinstance(data, Iterator | Replay) and not _indexable(data):
        return "iterator"
    return "array" if isinstance(data, np.ndarray) else "tuple" if isinstance(data, tuple) else "list"


def _held(rows: list[Any], container: Container) -> Any:
    if container == "function":
        return partial(_generate, rows)
    if container == "array":
        alike = len({np.shape(row) for row in rows}) <= 1
        return np.array(rows) if alike else blocks.ragged(rows)
    return _generate(rows) if container == "iterator" else tuple(rows) if container == "tuple" else rows


def _opened(data: Any) -> Any:
    if _has_rows(data):
        return data
    rows = data()
    if isinstance(rows, Pipeline) or not RowsForm.claims(rows) or not _has_rows(rows) or hasattr(rows, "keys"):
        raise ArgumentTypeError(
            f"Expected a dataset or a function that yields rows, but {data!r} returned a {type(rows).__name__}. "
            "Call it, and pass what it returns."
        )
    return rows


def _generate(rows: list[Any]) -> Iterator[Any]:
    yield from rows
