"""Any other object with the methods of `Dataset`, such as a `MindData`."""

from __future__ import annotations

from collections.abc import Iterator

from ..pipeline.pipeline import Pipeline
from ..schema.protocols import Dataset
from .form import BatchSize
from .nested.stream import Batching, StreamReader
from .readable import ReadableForm
from .row_reader import RowReader, batched


class ProtocolForm(ReadableForm, frozen=True, tag="dataset"):
    """It comes back as a pipeline, which has those methods too."""

    batch_size: BatchSize | None = None

    @classmethod
    def claims(cls, data: object) -> bool:
        return isinstance(data, Dataset)

    @classmethod
    def flatten(cls, data: Dataset) -> RowReader:
        batching = batching_of(data)
        form = cls(batching.size if batching else None)
        return StreamReader(lambda: dict_items(data), lambda _: form, batching=batching)

    def rebuild(self, pipeline: Pipeline) -> Pipeline:
        return batched(pipeline, self.batch_size)


def dict_items(dataset: Dataset) -> Iterator[object]:
    return dataset.create_dict_iterator(num_epochs=1, output_numpy=True)


def batching_of(dataset: Dataset) -> Batching | None:
    """Batches of one cannot be told from rows, and are taken as rows with a first axis of 1."""
    size = dataset.get_batch_size()
    return Batching(size, size) if size > 1 else None
