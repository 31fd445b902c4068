"""Joining frames and cutting them up again, without losing their types."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence

import pandas as pd

from ..errors import ArgumentTypeError, OperationError


def checked(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The frames, all with the first one's columns in its order."""
    columns = None
    for number, frame in enumerate(frames):
        if not isinstance(frame, pd.DataFrame):
            raise ArgumentTypeError(
                f"Item {number} is a {type(frame).__name__}, not a DataFrame. For rows use to_frames."
            )
        if frame.shape != (0, 0):
            columns = frame.columns if columns is None else columns
            if not frame.columns.equals(columns):
                check_columns(f"Frame {number}", list(frame.columns), list(columns))
                frame = frame[columns]
        yield frame


def check_columns(what: str, found: Sequence[object], wanted: Sequence[object]) -> None:
    missing, extra = (
        [name for name in wanted if name not in found],
        [name for name in found if name not in wanted],
    )
    if missing or extra or len(found) != len(wanted):
        raise OperationError(
            f"{what} has other columns than the first: it lacks {missing} and adds {extra}. Give all the same columns."
        )


def join(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    # An empty frame's types are often just a guess, and would change those of the result.
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    joined = pd.concat(frames)
    for number, dtype in enumerate(frames[0].dtypes):
        # pandas gives up on categoricals whose categories differ, as those of CSV chunks do.
        if isinstance(dtype, pd.CategoricalDtype) and not isinstance(joined.dtypes.iloc[number], pd.CategoricalDtype):
            parts = [frame.iloc[:, number].astype("category").cat.categories for frame in frames]
            categories = parts[0].append([part for part in parts[1:] if len(part)]).unique()
            # Sorted as pandas would, so that the codes do not depend on where the chunks were cut.
            categories = categories if dtype.ordered else categories.sort_values()
            joined.isetitem(number, pd.Categorical(joined.iloc[:, number], categories, dtype.ordered))
    return joined


def cut(frame: pd.DataFrame, size: int, count: int | None = None) -> Generator[pd.DataFrame, None, pd.DataFrame]:
    """Frames of `size` rows: all of them, or the first `count`. Returns the rows that are left."""
    rows, end = frame.iloc, len(frame) if count is None else count * size
    for start in range(0, end, size):
        yield rows[start : start + size]
    return rows[end:]
