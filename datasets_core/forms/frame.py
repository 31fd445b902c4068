"""A pandas DataFrame."""

from __future__ import annotations

import sys
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from msgspec.structs import replace

from ..errors import ArgumentError
from ..host.extras import require
from ..pipeline.arrays import ArrayDataset
from ..pipeline.pipeline import Pipeline
from ..schema import arguments
from .excerpt import Excerpt
from .form import Form
from .nested.guide import current_guide
from .readable import ReadableForm
from .row_reader import ColumnReader, RowReader, all_rows, row_spec
from .tables.dtypes import AnyDtype, Category, as_it_is
from .tables.labels import Labels, labels_of
from .tables.row_index import Grid, Level, frequency_of, is_a_clock, levels_of, only_numbers_rows, order_of
from .tables.series import cut_table, flatten_series

if TYPE_CHECKING:
    import pandas as pd


class FrameForm(ReadableForm, frozen=True, tag="frame"):
    """The columns, their order and their types, and the index unless that only numbers the rows."""

    dtypes: tuple[AnyDtype, ...]
    #: The columns' labels, unless they are the texts that name the flat columns.
    labels: Labels | None = None
    #: The index, and the further levels of a MultiIndex. The last of `dtypes` are theirs.
    index: Level | None = None
    inner_levels: tuple[Level, ...] = ()
    #: How the index was sorted, where the rows are no series and so are drawn in any order.
    order: Literal["rising", "falling"] | None = None
    #: In place of `index`.
    grid: Grid | None = None

    def __post_init__(self) -> None:
        arguments.column_names("The frame", [name for dtype in self.dtypes for name in dtype.columns])
        if self.labels is not None and len(self.labels) != len(self.dtypes) - len(self.levels):
            raise ValueError("A frame needs one label for each column.")

    @property
    def levels(self) -> tuple[Level, ...]:
        return (self.index, *self.inner_levels) if self.index else ()

    @classmethod
    def claims(cls, data: object) -> bool:
        return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)

    @classmethod
    def flatten(cls, data: pd.DataFrame) -> RowReader:
        return ColumnReader(partial(flatten_with_index, data), len(data))

    @classmethod
    def flatten_series(cls, data: pd.DataFrame) -> RowReader:
        return ColumnReader(partial(flatten_with_index, data, ordered=True), len(data))

    def rebuild(self, pipeline: Pipeline) -> pd.DataFrame:
        """Columns that the pipeline lacks are left out, and those that it adds come last."""
        pandas, block, spec = require("pandas"), all_rows(pipeline), row_spec(pipeline)
        kept = [number for number, dtype in enumerate(self.dtypes) if all(name in block for name in dtype.columns)]
        known = {name for dtype in self.dtypes for name in (dtype.name, *dtype.columns)}
        added = [name for name in block if name not in known]
        arrays: dict[str, Any] = {self.dtypes[n].name: self.dtypes[n].build(block, spec) for n in kept}
        arrays |= {name: as_it_is(block[name], spec[name]) for name in added}
        levels = [level.index(arrays.pop(level.column)) for level in self.levels if level.column in arrays]
        kept = kept[: len(kept) - len(levels)]
        frame: pd.DataFrame = pandas.DataFrame(arrays)
        if self.labels is not None:
            labels = self.labels.index()[kept]
            frame.columns = pandas.Index([*labels, *added], tupleize_cols=False) if added else labels
        if not levels:
            return frame.set_axis(self.grid.index(len(frame))) if self.grid else frame
        frame = frame.set_axis(pandas.MultiIndex.from_arrays(levels) if self.inner_levels else levels[0])
        return frame.sort_index(ascending=self.order == "rising", kind="stable") if self.order else frame

    @classmethod
    def cut(cls, data: pd.DataFrame, excerpt: Excerpt) -> pd.DataFrame:
        rows: pd.DataFrame = cut_table(data, excerpt, cls.flatten)
        return rows

    def literals(self) -> dict[str, tuple[str, ...]]:
        return {dtype.name: dtype.names for dtype in self.dtypes if isinstance(dtype, Category)}


def flatten_with_index(frame: pd.DataFrame, ordered: bool = False) -> tuple[FrameForm, Pipeline]:
    """As `flatten_frame`, and with the index if a contract is reading the table or if it is the clock of a series."""
    form, pipeline = flatten_frame(frame)
    guide, index = current_guide(), frame.index
    is_clock = ordered and is_a_clock(index)
    if not is_clock:
        if guide is None or only_numbers_rows(index):
            return form, pipeline
        recorded = frame_form_in(guide.form)
        if guide.form and not (recorded and recorded.index):
            step = recorded.grid.frequency if recorded and recorded.grid else None
            return replace(form, grid=Grid.of(index, step)), pipeline
        if not guide.form and (grid := Grid.of(index, frequency_of(index))):
            return replace(form, grid=grid), pipeline
    levels = levels_of(index, list(pipeline.spec))
    if not is_clock:
        levels = [replace(level, has_frequency=False) for level in levels]
    as_table = {level.column: index.get_level_values(number) for number, level in enumerate(levels)}
    of_index, columns = flatten_frame(require("pandas").DataFrame(as_table))
    order = None if ordered else order_of(index)
    # The last column is the likeliest to be guessed for the label, which a key seldom is.
    pipeline = pipeline.zip(columns) if is_clock else columns.zip(pipeline)
    dtypes = form.dtypes + of_index.dtypes
    return replace(form, dtypes=dtypes, index=levels[0], inner_levels=tuple(levels[1:]), order=order), pipeline


def frame_form_in(form: Form | None) -> FrameForm | None:
    """The form itself, or that of the table which it wraps, as those of a Series and of a pipe do."""
    inner = getattr(form, "frame", form)
    return inner if isinstance(inner, FrameForm) else None


def flatten_frame(frame: pd.DataFrame) -> tuple[FrameForm, Pipeline]:
    """A table's form, and a copy of its columns as a pipeline. `form.rebuild(pipeline)` is the way back."""
    labels = list(frame.columns)
    if not labels:
        raise ArgumentError("The frame has no columns, and a dataset needs at least one.")
    names = [str(label) or f"Unnamed: {number}" for number, label in enumerate(labels)]
    arguments.column_names("The frame", names)
    flat = [flatten_series(name, series) for name, (_, series) in zip(names, frame.items(), strict=True)]
    form = FrameForm(tuple(each.dtype for each in flat), None if labels == names else labels_of(frame.columns))
    columns = {name: filled for each in flat for name, filled in each.columns.items()}
    return form, ArrayDataset(
        {name: filled.values for name, filled in columns.items()},
        classes={each.dtype.name: each.classes for each in flat if each.classes},
        missing={name: filled.missing for name, filled in columns.items()},
    )
