"""A pandas Series of numbers."""

from __future__ import annotations

import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..pipeline.pipeline import Pipeline
from .excerpt import Excerpt
from .form import Form
from .frame import FrameForm
from .readable import ReadableForm
from .row_reader import ColumnReader, RowReader
from .tables.series import cut_table

if TYPE_CHECKING:
    import pandas as pd


class SeriesForm(ReadableForm, frozen=True, tag="series"):
    """A frame whose one column is `column_0`."""

    frame: FrameForm
    name: str | int | None = None

    @classmethod
    def claims(cls, data: Any) -> bool:
        is_series = "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].Series)
        return is_series and isinstance(data.dtype, np.dtype) and data.dtype.kind in "biuf"

    @classmethod
    def flatten(cls, data: pd.Series[Any]) -> RowReader:
        return ColumnReader(partial(_converted, data, False), len(data))

    @classmethod
    def flatten_series(cls, data: pd.Series[Any]) -> RowReader:
        return ColumnReader(partial(_converted, data, True), len(data))

    def rebuild(self, pipeline: Pipeline) -> pd.Series[Any] | pd.DataFrame:
        """A frame, if the pipeline has columns that it added."""
        frame = self.frame.rebuild(pipeline)
        return frame.iloc[:, 0].rename(self.name) if frame.shape[1] == 1 else frame

    @classmethod
    def cut(cls, data: pd.Series[Any], excerpt: Excerpt) -> pd.Series[Any]:
        rows: pd.Series[Any] = cut_table(data, excerpt, cls.flatten)
        return rows


def _converted(series: pd.Series[Any], ordered: bool) -> tuple[Form, Pipeline]:
    frame = series.to_frame("column_0")
    reader = FrameForm.flatten_series(frame) if ordered else FrameForm.flatten(frame)
    assert isinstance(reader.form, FrameForm)
    name = series.name if series.name is None or isinstance(series.name, int) else str(series.name)
    return SeriesForm(reader.form, name), reader.pipeline()
