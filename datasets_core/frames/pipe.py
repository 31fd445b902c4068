"""`FramePipe`: a stream of DataFrames."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd

from ..errors import ArgumentError
from ..pipeline.pipeline import Pipeline
from ..schema import arguments
from .joining import checked, cut, join
from .passes import Passes
from .selecting import row_mask, selected
from .shuffling import shuffled
from .to_dataset import from_frame


class FramePipe:
    """Any iterable of DataFrames with the same columns, or a function that opens one for each pass.

    Operations are lazy and keep the rows' index. "The frame size" is that of the first frame with rows.
    `filter` and `where` read at most 64 frames ahead. A second pass over a one-shot iterator is an error.

    >>> from datasets_core.frames import to_frames
    >>> pipe = to_frames(range(10), size=4, columns=["n"]).where(lambda frame: frame.n % 2 == 0)
    >>> [frame.n.tolist() for frame in pipe]
    [[0, 2, 4, 6], [8]]
    """

    def __init__(self, frames: Iterable[pd.DataFrame] | Callable[[], Iterable[pd.DataFrame]]) -> None:
        self._pass: Callable[[], Iterator[pd.DataFrame]] = partial(checked, Passes(frames, whole=pd.DataFrame))

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return self._pass()

    def as_tuples(self) -> Iterable[tuple[Any, ...]]:
        """One named tuple for each row, without the index."""
        return Passes(partial(_tuples, self))

    def per_row(self) -> FramePipe:
        """One single-row frame for each row."""
        return self._then(_single_rows)

    def concat(self, count: int = 3) -> FramePipe:
        """Every `count` frames joined into one; the rest comes last."""
        return self._then(_joined, arguments.integer("count", count, 1))

    def shuffle(self, seed: int = 0, buffer_size: int | None = None) -> FramePipe:
        """Rows shuffled across frames and cut to the frame size, in the same order on every pass.

        All rows are held in memory, or with `buffer_size` about that many and one frame.
        """
        buffer_size = None if buffer_size is None else arguments.integer("buffer_size", buffer_size, 1)
        return self._then(shuffled, arguments.integer("seed", seed), buffer_size)

    def filter(self, row_predicate: Callable[[pd.Series[Any]], Any]) -> FramePipe:
        """The rows for which the predicate holds, cut to the frame size. It gets a Series of objects."""
        arguments.function("row_predicate", row_predicate)
        return self._then(selected, partial(row_mask, row_predicate), "filter")

    def where(self, frame_to_mask: Callable[[pd.DataFrame], Any]) -> FramePipe:
        """The vectorised `filter`: the function gives a boolean for each row of a frame. NA counts as false."""
        arguments.function("frame_to_mask", frame_to_mask)
        return self._then(selected, frame_to_mask, "where")

    def to_dataset(self) -> Pipeline:
        """All rows, in memory, as `from_frame` gives them."""
        return from_frame(join(frames_with_columns(self)))

    def _then(self, operation: Callable[..., Iterator[pd.DataFrame]], *options: Any) -> FramePipe:
        pipe = FramePipe(())
        pipe._pass = partial(operation, self, *options)
        return pipe


def frames_with_columns(pipe: FramePipe) -> list[pd.DataFrame]:
    frames = [frame for frame in pipe if len(frame.columns)]
    if not frames:
        raise ArgumentError("The pipe yields no frames, so there are no columns to make a dataset of.")
    return frames


def _tuples(frames: FramePipe) -> Iterator[tuple[Any, ...]]:
    for frame in frames:
        yield from frame.itertuples(index=False)


def _single_rows(frames: FramePipe) -> Iterator[pd.DataFrame]:
    for frame in frames:
        yield from cut(frame, 1)


def _joined(frames: FramePipe, count: int) -> Iterator[pd.DataFrame]:
    remaining = iter(frames)
    while group := list(islice(remaining, count)):
        yield join(group)
