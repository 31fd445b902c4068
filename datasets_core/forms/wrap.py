"""Any data in memory as a pipeline."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeAlias

from ..errors import ArgumentError
from ..pipeline.pipeline import Pipeline
from ..schema import arguments
from ..schema.protocols import Dataset, Source


class Indexable(Protocol):
    def __getitem__(self, index: int, /) -> object: ...


#: What `from_dataset` takes. A DataFrame and a dict of arrays count among the iterables.
DatasetLike: TypeAlias = Dataset | Source | Indexable | Iterable[object] | Callable[[], Iterable[object]]


def from_dataset(dataset: DatasetLike, columns: Sequence[str] | None = None) -> Pipeline:
    """A `Pipeline` over a table, a dict of arrays, another library's dataset, or anything that yields rows.

    A dataset that can be indexed is read on demand, and its spec is learnt from 32 rows, or from all of a list.
    Any other (MindSpore's, an `IterableDataset`, a `DataLoader`, a generator or a generator function) is read
    into memory once, and comes back batched as it was. Nested rows get dotted column names. `columns` names the
    columns; tuples are otherwise `column_0`, `column_1`, ...

    >>> from_dataset([(0.5, {"box": [1, 2, 3, 4]})]).spec
    Spec(column_0: float64 (), column_1.box: int64 (4,))
    """
    if isinstance(dataset, Pipeline):
        pipeline = dataset
    else:
        from .registry import take_in

        pipeline = take_in(dataset).pipeline()
    if columns is None:
        return pipeline
    names = pipeline.get_col_names()
    if len(arguments.column_names("columns", columns)) != len(names):
        raise ArgumentError(f"columns needs a name for each of {names}, but got {columns!r}.")
    return pipeline.rename(names, columns)
