"""Choosing the rows of a subset of real files. What every twin has, the subset has too, so that verdicts agree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..engine.groups import whole_groups
from ..engine.operations.select import Select
from ..engine.operations.strata import stratified
from ..pipeline.dataset import node_of
from ..pipeline.pipeline import Pipeline, with_node
from ..randomness.permutation import permute
from ..schema.blocks import Array
from .columns import knows_labels, label_name, labels_of, rows_with_missing

#: Where a label or a gap can only be found by reading its row of arrays, a subset is picked from this many rows, or
#: four times its size.
_CANDIDATES = 2000


@dataclass(frozen=True)
class Choice:
    seed: int = 0
    label: str | None = None
    ordered: bool = False
    #: The columns that name a group. The rows of one are kept or left out together.
    group: tuple[str, ...] = ()

    def numbers(self, rows: Pipeline, count: int, groups: Sequence[Array] = ()) -> Array:
        """Those of the rows to keep, in order. The classes keep their shares.

        As far as `count` allows, each class has a row, each column with gaps a gap, and each of the `groups` of row
        numbers a member. Whole groups come to a little more than `count`, and keep no shares.
        """
        if self.ordered or count >= len(rows):
            return np.arange(min(count, len(rows)))
        seed, candidates = self.seed % 2**32, np.arange(len(rows))
        name = self.label if self.label in rows.spec else None
        name = name if name and not rows.spec[name].shape else label_name(rows.spec)
        if self.group and all(each in rows.spec for each in self.group):
            wanted = [*(_rows_of_classes(labels_of(rows, name)) if name else ()), *rows_with_missing(rows).values()]
            return whole_groups([labels_of(rows, each) for each in self.group], count, seed, [*wanted, *groups])
        has_arrays, most = any(column.shape for column in rows.spec.values()), max(_CANDIDATES, 4 * count)
        if has_arrays and len(rows) > most and not knows_labels(rows):
            members = np.array([group[seed % len(group)] for group in groups if len(group)], np.int64)
            candidates = np.union1d(permute(np.arange(most), len(rows), seed).astype(np.int64), members)
            rows = picked(rows, candidates)
        labels = labels_of(rows, name) if name else np.zeros(len(rows), np.int8)
        classes = np.unique(labels, return_inverse=True)[1]
        kept = stratified(classes, [count], seed)[0].tolist()
        # One row of each class that was given none. With more classes than rows, that would only trade one for another.
        absent = np.setdiff1d(classes, classes[kept]) if classes.max() < count else classes[:0]
        wanted = [np.flatnonzero(classes == each) for each in absent]
        wanted += rows_with_missing(rows).values()
        wanted += [np.flatnonzero(np.isin(candidates, group)) for group in groups]
        return np.sort(candidates[_with_one_of_each(kept, wanted, classes, seed)])


def picked(rows: Pipeline, numbers: Array) -> Pipeline:
    return with_node(rows, Select(node_of(rows), f"subset({len(numbers)})", numbers))


def _rows_of_classes(labels: Array) -> list[Array]:
    classes = np.unique(labels, return_inverse=True)[1]
    return np.split(np.argsort(classes, kind="stable"), np.bincount(classes).cumsum()[:-1])


def _with_one_of_each(kept: list[int], groups: Sequence[Array], classes: Array, seed: int) -> list[int]:
    """A row that comes in takes the place of one of its own class, or else of the largest class."""
    needed: set[int] = set()
    sizes = np.bincount(classes[kept], minlength=classes.max() + 1)
    for group in filter(len, groups):
        present = group[np.isin(group, kept)]
        row = int(present[0] if len(present) else group[seed % len(group)])
        spare = [each for each in kept if each not in needed]
        if not len(present) and spare:
            leaving = max(spare, key=lambda each: (classes[each] == classes[row], sizes[classes[each]]))
            if classes[leaving] != classes[row] and sizes[classes[leaving]] == 1:
                continue
            kept[kept.index(leaving)] = row
            sizes[classes[leaving]] -= 1
            sizes[classes[row]] += 1
        needed.add(row)
    return kept
