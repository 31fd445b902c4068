"""A `mindspore.dataset.Dataset`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any

import msgspec
import numpy as np

from ..errors import EndlessError
from ..host.extras import require
from ..pipeline.pipeline import Pipeline
from .form import BatchSize
from .nested.built import BuiltRows
from .nested.stream import StreamReader
from .nested.structure import Record, Structure
from .protocol import batching_of, dict_items
from .readable import ReadableForm
from .row_reader import RowReader

# The column in which MindSpore's sources with class names put the class.
_LABEL = "label"


class MindSporeForm(ReadableForm, frozen=True, tag="mindspore"):
    """It comes back as a `GeneratorDataset` beneath MindSpore's own `batch`, so that every operation can follow."""

    row: Structure
    batch_size: BatchSize | None = None
    drop_remainder: bool = False
    #: What `get_class_indexing()` gave. COCO's gives a list for each name.
    class_indexing: tuple[tuple[str, int | tuple[int, ...]], ...] = ()
    num_classes: Annotated[int, msgspec.Meta(ge=0)] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.row.root, Record):
            raise ValueError("The rows of a MindSpore dataset are records.")

    @classmethod
    def claims(cls, data: object) -> bool:
        return "mindspore.dataset" in sys.modules and isinstance(data, sys.modules["mindspore.dataset"].Dataset)

    @classmethod
    def flatten(cls, data: Any) -> RowReader:
        batching, indexing = batching_of(data), cache(lambda: _class_indexing(data))
        drops = any(getattr(step, "drop_remainder", False) for step in _steps(data))
        return StreamReader(
            lambda: _items(data),
            lambda row: cls(row, batching.size if batching else None, drops, indexing(), data.num_classes()),
            batching=batching,
            classes=lambda _: _label_classes(data, dict(indexing())),
        )

    def rebuild(self, pipeline: Pipeline) -> Any:
        rows = BuiltRows(self.row, pipeline)
        names = list(rows[0]) if len(rows) else self.row.columns
        source = require("mindspore.dataset").GeneratorDataset(_source(rows), names, shuffle=False)
        # Every later step asks the source for these.
        source.get_class_indexing = {
            name: list(label) if isinstance(label, tuple) else label for name, label in self.class_indexing
        }.copy
        dataset = source
        if self.batch_size and rows.differ_in_shape:
            dataset = source.padded_batch(self.batch_size, self.drop_remainder, pad_info={})
        elif self.batch_size:
            dataset = source.batch(self.batch_size, self.drop_remainder)
        # MindSpore's own note of the answer, which a GeneratorDataset has no other way to give.
        dataset._num_classes = self.num_classes
        return dataset

    @property
    def drops_remainder(self) -> bool:
        return self.drop_remainder

    def literals(self) -> dict[str, tuple[str, ...]]:
        return {_LABEL: tuple(name for name, _ in self.class_indexing)} if self.class_indexing else {}


def _source(rows: BuiltRows) -> _Tuples | list[tuple[Any, ...]]:
    """MindSpore copies each array that it reads, so rows of arrays are built once. A dict it hands on as it is."""
    tuples = [tuple(row.values()) for row in rows.all()]
    are_arrays = all(isinstance(value, np.ndarray) for row in tuples for value in row)
    return tuples if tuples and are_arrays else _Tuples(rows)


class _Tuples:
    def __init__(self, rows: BuiltRows) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        return tuple(self._rows[index].values())


def _items(dataset: Any) -> Iterator[object]:
    # A later take() is no help: MindSpore's drains its input before it ends the epoch.
    if any(type(step).__name__ == "RepeatDataset" and step.count == -1 for step in _steps(dataset)):
        raise EndlessError("This MindSpore dataset is endless. Give repeat() a count, or use it before repeat().")
    return dict_items(dataset)


def _steps(dataset: Any) -> Iterator[Any]:
    yield dataset
    for child in dataset.children:
        yield from _steps(child)


def _class_indexing(dataset: Any) -> tuple[tuple[str, int | tuple[int, ...]], ...]:
    try:
        indexing = dataset.get_class_indexing()
    except NotImplementedError:
        # COCO and VOC have class names for some tasks only.
        return ()
    return tuple((name, tuple(label) if isinstance(label, list) else int(label)) for name, label in indexing.items())


def _label_classes(dataset: Any, indexing: dict[str, Any]) -> dict[str, list[str]]:
    """The label column's class names, if they count from 0 and no step can have given the labels another meaning."""
    if not indexing or set(indexing.values()) != set(range(len(indexing))) or any(map(_relabels, _steps(dataset))):
        return {}
    return {_LABEL: sorted(indexing, key=indexing.__getitem__)}


def _relabels(step: Any) -> bool:
    if len(step.children) > 1 or _LABEL in getattr(step, "output_column_names", ()):
        return True
    operations = getattr(step, "operations", None) or [getattr(step, "per_batch_map", None)]
    if all(operation is None or type(operation).__name__ == "TypeCast" for operation in operations):
        return False
    return not step.input_columns or _LABEL in (*step.input_columns, *step.output_columns)
