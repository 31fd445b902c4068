"""The attributes in which torchvision's datasets, and many others, tell their classes and each row's target."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, get_args

import numpy as np

from ..schema import blocks
from ..schema.blocks import Array
from ..schema.tensors import to_numpy
from .form import Part
from .nested.flattener import Flattener
from .nested.tensors import library_of, to_library

Container = Literal["list", "tuple", "array", "torch"]
Numbers = Literal["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"]
#: The items of `class_to_idx`. None is the classes numbered in their order, and no items is no such attribute.
ClassToIdx = tuple[tuple[str, int], ...] | None


class Targets(Part, frozen=True):
    """The attribute `targets`, which repeats a column of the rows."""

    column: str
    container: Container = "list"
    #: Of an array or tensor.
    dtype: Numbers | None = None

    @staticmethod
    def of(targets: Any, rows: Sequence[Any], positions: Sequence[int]) -> Targets | None:
        """None unless some column of the `rows`, which lie at `positions`, holds their targets."""
        try:
            wanted = [to_numpy(targets[position]).tolist() for position in positions]
            block = Flattener(complete=True).flatten(rows)
        except (TypeError, ValueError):
            # Beneath a loader's collate_fn, rows may be objects of any class.
            return None
        dtype: Any = str(getattr(targets, "dtype", "")).removeprefix("torch.")
        for name, column in reversed(block.items()):
            if column[0].size == np.size(wanted[0]) and [row.tolist() for row in column] == wanted:
                return Targets(name, container_of(targets), dtype if dtype in get_args(Numbers) else None)
        return None

    def build(self, column: Array) -> Any:
        if self.container in ("list", "tuple"):
            return held_in(self.container, [row.tolist() for row in blocks.unpack(column)])
        return to_library(self.container, blocks.tidy(column).astype(self.dtype or blocks.dtype_of(column)))


def container_of(values: object) -> Container:
    if library_of(type(values)) == "torch":
        return "torch"
    return "array" if hasattr(values, "dtype") else "tuple" if isinstance(values, tuple) else "list"


def held_in(container: Container, values: list[Any]) -> Any:
    if container in ("array", "torch"):
        return to_library(container, np.array(values))
    return tuple(values) if container == "tuple" else values


def classes_of(dataset: Any) -> tuple[str | int, ...]:
    classes = getattr(dataset, "classes", None)
    names = classes.tolist() if hasattr(classes, "tolist") else classes  # type: ignore[union-attr]
    if not isinstance(names, list | tuple | range) or not all(isinstance(name, str | Integral) for name in names):
        return ()
    return tuple(str(name) if isinstance(name, str) else int(name) for name in names)


def class_to_idx_of(dataset: Any) -> ClassToIdx:
    mapping = getattr(dataset, "class_to_idx", None)
    items = list(mapping.items()) if isinstance(mapping, Mapping) else []
    if items == [(name, label) for label, name in enumerate(classes_of(dataset))]:
        return None
    sound = all(isinstance(name, str) and isinstance(label, Integral) for name, label in items)
    return tuple((str(name), int(label)) for name, label in items) if sound else ()


def targets_of(dataset: Any) -> Any:
    """The attribute `targets`, if it has a value for each row, and otherwise None."""
    targets = getattr(dataset, "targets", None)
    if not isinstance(targets, list | tuple) and not getattr(targets, "ndim", 0):
        return None
    targets = targets.to_numpy() if hasattr(targets, "iloc") else targets  # type: ignore[union-attr]
    return targets if len(targets) and (not hasattr(dataset, "__len__") or len(dataset) == len(targets)) else None  # type: ignore[arg-type]


def real_attributes(dataset: Any, positions: list[Any]) -> dict[str, Any]:
    """Those of a part of the dataset."""
    attributes = {name: getattr(dataset, name) for name in ("classes", "class_to_idx") if hasattr(dataset, name)}
    targets = targets_of(dataset)
    if targets is not None and all(isinstance(each, Integral) and each < len(targets) for each in positions):
        if isinstance(targets, list | tuple):
            attributes["targets"] = held_in(container_of(targets), [targets[each] for each in positions])
        else:
            attributes["targets"] = targets[positions]
    return attributes
