"""A tuple such as `(x, y)`, with all the rows of one column in each place."""

from __future__ import annotations

from string import digits
from typing import Any

from ..pipeline.pipeline import Pipeline
from .arrays import ArraysForm, Entry, converted_arrays
from .excerpt import Excerpt
from .form import Form
from .nested.guide import current_guide
from .readable import ReadableForm
from .row_reader import ColumnReader, RowReader

# So few vectors or matrices of this length are `(x, y)`, and not a dataset of that few rows.
_MOST_LIKE_COLUMNS, _LEAST_ROWS = 4, 32


class ArrayTupleForm(ReadableForm, frozen=True, tag="array_tuple"):
    entries: tuple[Entry, ...]

    def __post_init__(self) -> None:
        ArraysForm(self.entries)

    @classmethod
    def claims(cls, data: object) -> bool:
        """Equally long arrays that are not the rows of one column: their axes or types differ, or they are too few."""
        if type(data) is not tuple or not all(len(getattr(each, "shape", ())) for each in data):
            return False
        # A type's width does not count, since rows of text differ in that.
        sorts = {(len(each.shape), str(getattr(each, "dtype", None)).rstrip(digits)) for each in data}
        if len({each.shape[0] for each in data}) != 1:
            return False
        are_few = 1 < len(data) <= _MOST_LIKE_COLUMNS and len(data[0].shape) <= 2 and data[0].shape[0] >= _LEAST_ROWS
        guide = current_guide()
        return len(sorts) > 1 or are_few or (guide is not None and isinstance(guide.form, cls))

    @classmethod
    def flatten(cls, data: tuple[Any, ...]) -> RowReader:
        def converted() -> tuple[Form, Pipeline]:
            form, pipeline = converted_arrays(_named(data))
            return cls(form.entries), pipeline

        return ColumnReader(converted)

    def rebuild(self, pipeline: Pipeline) -> tuple[Any, ...]:
        return tuple(ArraysForm(self.entries).rebuild(pipeline).values())

    @classmethod
    def cut(cls, data: tuple[Any, ...], excerpt: Excerpt) -> tuple[Any, ...]:
        return tuple(ArraysForm.cut(_named(data), excerpt).values())

    def literals(self) -> dict[str, tuple[str, ...]]:
        return ArraysForm(self.entries).literals()


def _named(data: tuple[Any, ...]) -> dict[str, Any]:
    return {f"column_{place}": each for place, each in enumerate(data)}
