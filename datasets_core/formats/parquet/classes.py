"""One number for each class in all splits, though each file lists and numbers only its own."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from ...errors import DamagedFileError
from ...schema.blocks import Array
from ...schema.missing import NO_CLASS
from ...schema.spec import Column
from ..allowance import Allowance
from .columns import holds_words
from .metadata import Metadata
from .reading import opened_file

Classes = tuple[str, ...]


def shared_classes(
    splits: Mapping[str, Sequence[Path]], split: str, columns: Collection[str] | None
) -> dict[str, Classes]:
    """For each column with classes: those of the first split, and then those that only later ones have.

    `split` is the one to be read. Of a dataset with one split nothing is read, and nothing returned.
    """
    lists: dict[str, list[Classes]] = {}
    ordered: set[str] = set()
    damage: DamagedFileError | None = None
    for name, files in splits.items() if len(splits) > 1 else ():
        try:
            listed = [each for file in files for each in _listed_in(file, columns)]
        except DamagedFileError as error:
            damage = damage or error
            continue
        # A later split only adds classes at the end. Without an earlier one, the numbers are unknown.
        if name == split and listed and damage:
            raise damage
        for column, classes, is_ordered in listed:
            lists.setdefault(column, []).append(classes)
            if is_ordered:
                ordered.add(column)
    for column in ordered:
        # The fullest list knows best where a class belongs.
        lists[column].sort(key=len, reverse=True)
    return {column: tuple(dict.fromkeys(word for each in found for word in each)) for column, found in lists.items()}


def renumbering(column: Column, classes: Sequence[str]) -> tuple[Callable[[Array], Array], Column]:
    """What gives labels their places in `classes`, which has every class that occurs, and the column of those."""
    places = {name: place for place, name in enumerate(classes)}
    # The last is for NO_CLASS, which is -1.
    numbers = np.array([*(places.get(name, NO_CLASS) for name in column.classes or ()), NO_CLASS], column.dtype)
    return numbers.take, Column((), column.dtype, classes, missing=column.missing)


def used_classes(labels: Array, column: Column) -> list[str]:
    used = set(labels.tolist())
    return [name for label, name in enumerate(column.classes or ()) if label in used]


def _listed_in(file: Path, columns: Collection[str] | None) -> list[tuple[str, Classes, bool]]:
    """Each list of classes in a file, after its column's name and before whether it is ordered."""
    allowance = Allowance("Leave out its categorical columns with columns=")
    with opened_file(file) as parquet:
        schema = parquet.schema_arrow
        fields = [field for field in schema if columns is None or field.name in columns]
        metadata = Metadata.of(schema.metadata or {}, schema.names)
        found = [
            (each.name, tuple(map(str, names)), False) for each in fields if (names := metadata.classes(each.name))
        ]
        for field in (each for each in fields if holds_words(each.type)):
            words: dict[str, None] = {}
            for batch in parquet.iter_batches(columns=[field.name]):
                allowance.spend(batch.nbytes, file)
                words |= dict.fromkeys(batch.column(field.name).dictionary.to_pylist())
            found.append((field.name, tuple(words), field.type.ordered))
    return found
