"""Choosing the rows of a subset of real files: a covering sample of each split."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..engine.corners import Corner
from ..engine.covering import chooser
from ..engine.covering.content import column_hashes, combined
from ..engine.covering.numbered import choose, reading
from ..engine.operations.select import Select
from ..pipeline.dataset import node_of
from ..pipeline.pipeline import Pipeline, with_node
from ..schema.blocks import Array, Block
from ..schema.spec import Column, label_name
from .columns import knows_labels, labels_of

#: Corners that only the files show, each with the numbers of all the rows that have it.
Corners = Mapping[Corner, Array]
#: Where each sample is a file, the headers of so many are read.
MOST_HEADERS = 20_000


@dataclass(frozen=True)
class Choice(chooser.Choice):
    def numbers(self, rows: Pipeline, count: int, more: Mapping[Corner, Array] = {}) -> Array:
        """Those of the rows to keep, in order."""
        is_single = self.label is not None and self.label in rows.spec and not rows.spec[self.label].shape
        name = self.label if is_single else label_name(rows.spec)
        labels = labels_of(rows, name) if name and knows_labels(rows) else None
        return self.counted(choose(self, count, len(rows), reading(node_of(rows)), more, labels))

    def among_files(self, names: Array, block: Block, spec: Mapping[str, Column], count: int, more: Corners) -> Array:
        """As `numbers`, of samples that are files. `names` stand for their content, and `block` for their rows."""
        if count >= len(names) or (self.ordered and not self.group):
            return self.counted(np.arange(min(count, len(names))))
        files = chooser.Chooser(self, count)
        files.add(block, spec, names)
        return self.counted(files.rows(more))

    def counted(self, numbers: Array) -> Array:
        """Some chosen rows in their order, once they have been added to the coverage."""
        self.coverage.rows += len(numbers)
        return np.sort(numbers)

    def in_turn(self, names: Array) -> Array:
        """The numbers of some files, in the order in which a fair draw takes them."""
        return np.argsort(self.tickets(combined([column_hashes(names)])))


def stored(phrase: str, of: object = "") -> Corner:
    """A corner of how rows are stored. `of` tells apart those that have one phrase."""
    return Corner(str(of), "stored", phrase)


def of_parts(ends: Array) -> dict[Corner, Array]:
    """For rows in several files, which end at these numbers. A loader may open any of them by its name."""
    parts = np.split(np.arange(ends[-1]), ends[:-1])
    return {
        stored("a row of one of the files", end): rows
        for end, rows in zip(ends, parts, strict=True)
        if len(parts) > 1 and len(rows)
    }


def extremes(numbers: Array, measures: Block) -> dict[Corner, Array]:
    """The rows with the least and the greatest of some measures, which were taken of the rows `numbers`."""
    return {
        Corner(name, sort): numbers[values == end(values)]
        for name, values in measures.items()
        if len(values) and np.nanmin(values) < np.nanmax(values)
        for sort, end in (("smallest", np.nanmin), ("largest", np.nanmax))
    }


def picked(rows: Pipeline, numbers: Array) -> Pipeline:
    return with_node(rows, Select(node_of(rows), f"subset({len(numbers)})", numbers))
