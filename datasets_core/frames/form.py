"""The form of a `FramePipe`."""

from __future__ import annotations

from functools import partial
from typing import Annotated

import msgspec
import pandas as pd

from ..forms.excerpt import Excerpt
from ..forms.form import Form
from ..forms.frame import FrameForm, flatten_with_index
from ..forms.readable import ReadableForm
from ..forms.registry import register
from ..forms.row_reader import ColumnReader, RowReader
from ..pipeline.pipeline import Pipeline
from .joining import cut, join
from .pipe import FramePipe, frames_with_columns


@register
class FramePipeForm(ReadableForm, frozen=True, tag="frame_pipe"):
    """All frames are read into memory, since a column's type and categories depend on every one."""

    frame: FrameForm
    size: Annotated[int, msgspec.Meta(ge=1)]

    @classmethod
    def claims(cls, data: object) -> bool:
        return isinstance(data, FramePipe)

    @classmethod
    def flatten(cls, data: FramePipe) -> RowReader:
        return ColumnReader(partial(_converted, data))

    def rebuild(self, pipeline: Pipeline) -> FramePipe:
        return FramePipe(partial(cut, self.frame.rebuild(pipeline), self.size))

    @classmethod
    def cut(cls, data: FramePipe, excerpt: Excerpt) -> FramePipe:
        frames = frames_with_columns(data)
        return FramePipe(partial(cut, FrameForm.cut(join(frames), excerpt), _frame_size(frames)))

    def literals(self) -> dict[str, tuple[str, ...]]:
        return self.frame.literals()


def _converted(pipe: FramePipe) -> tuple[Form, Pipeline]:
    frames = frames_with_columns(pipe)
    form, pipeline = flatten_with_index(join(frames))
    return FramePipeForm(form, _frame_size(frames)), pipeline


def _frame_size(frames: list[pd.DataFrame]) -> int:
    return next((len(frame) for frame in frames if len(frame)), 1)
