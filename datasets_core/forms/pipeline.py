"""A `Pipeline` or a `Source`, which is flat already."""

from __future__ import annotations

import numpy as np

from ..engine.covering.chooser import Choice
from ..engine.operations.batch import Batch
from ..engine.operations.select import Select
from ..engine.operations.subset import Subset
from ..pipeline.dataset import node_of, plan_of
from ..pipeline.pipeline import Pipeline, with_node
from ..schema.protocols import Source
from .excerpt import Excerpt
from .form import BatchSize
from .readable import ReadableForm
from .row_reader import ColumnReader, RowReader, batched


class PipelineForm(ReadableForm, frozen=True, tag="pipeline"):
    batch_size: BatchSize | None = None
    drop_remainder: bool = False
    #: The name that was given to `to`. The device is not kept, since a twin must run on any machine.
    backend: str | None = None

    @classmethod
    def claims(cls, data: object) -> bool:
        return isinstance(data, Pipeline | Source)

    @classmethod
    def flatten(cls, data: Pipeline | Source) -> RowReader:
        pipeline = _as_pipeline(data)
        node, backend = node_of(pipeline), plan_of(pipeline).backend
        drops = any(step.drops_remainder for step in node.distinct() if isinstance(step, Batch))
        form = cls(node.batch_size if node.batch_axes else None, drops, backend.name if backend else None)
        return ColumnReader(lambda: (form, pipeline))

    @property
    def drops_remainder(self) -> bool:
        return self.drop_remainder

    def rebuild(self, pipeline: Pipeline) -> Pipeline:
        pipeline = batched(pipeline, self.batch_size, self.drop_remainder)
        return pipeline.to(self.backend) if self.backend else pipeline

    @classmethod
    def cut(cls, data: Pipeline | Source, excerpt: Excerpt) -> Pipeline:
        pipeline = _as_pipeline(data)
        node = node_of(pipeline)
        if node.batch_axes:
            return with_node(pipeline, node_of(super().cut(pipeline, excerpt)))
        if excerpt.ordered:
            return pipeline.take(excerpt.size)
        rows = node.unshuffled()
        label = f"sample({excerpt.size}, seed={excerpt.choice.seed})"
        return with_node(pipeline, Select(rows, label, excerpt.positions_in(rows)))


def subset_pipeline(
    data: Pipeline, size: int, seed: int, *, label: str | None = None, in_order: bool = False
) -> Pipeline:
    """A covering sample that is read when it is wanted, and numbered as a twin is. Of batches, the first."""
    if node_of(data).batch_axes:
        return data.take(-(-size // data.get_batch_size()))
    rows = node_of(data).unshuffled()
    positions = Excerpt(size, Choice(seed, label), in_order).positions_in(rows)
    chosen = Select(rows, "covering()", positions)
    return with_node(data, Subset(chosen, np.zeros(len(positions)), size, seed, in_order=True))


def _as_pipeline(data: Pipeline | Source) -> Pipeline:
    return data if isinstance(data, Pipeline) else Pipeline(data)
