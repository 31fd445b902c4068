"""Applying a backend to whole items."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..engine.node import Node
from ..errors import OperationError
from ..schema.blocks import Array
from .backend import Backend, ThreadSettings

_Types = tuple[np.dtype[Any], ...]


class Converter:
    """Casts an item's arrays to what the backend holds, and converts them. `node` tells which are labels."""

    def __init__(self, backend: Backend | None, node: Node | None = None) -> None:
        self._backend, self._node = backend or Backend(), node
        #: Whether items stay as they are.
        self.is_plain = type(self._backend) is Backend
        self._targets: dict[_Types, _Types | None] = {}

    def __call__(self, names: Sequence[str], arrays: tuple[Array, ...]) -> tuple[Any, ...]:
        return arrays if self.is_plain else tuple(map(self._backend.convert, self.cast(names, arrays)))

    def stage(self, names: Sequence[str], arrays: tuple[Array, ...]) -> Callable[[], tuple[Any, ...]]:
        return self._backend.stage(self.cast(names, arrays))

    def thread_settings(self) -> ThreadSettings:
        return self._backend.thread_settings()

    def info(self, names: Sequence[str], arrays: tuple[Array, ...]) -> tuple[list[Any], list[list[int]]]:
        """The types and shapes that an item has once converted."""
        types = self._target_types(names, arrays) or [array.dtype for array in arrays]
        return list(types), [list(array.shape) for array in arrays]

    def cast(self, names: Sequence[str], arrays: tuple[Array, ...]) -> tuple[Array, ...]:
        targets = self._target_types(names, arrays)
        return arrays if targets is None else tuple(map(self._cast, names, arrays, targets))

    def _target_types(self, names: Sequence[str], arrays: tuple[Array, ...]) -> _Types | None:
        """The types to cast to, or None if nothing needs casting."""
        types = tuple([array.dtype for array in arrays])
        try:
            return self._targets[types]
        except KeyError:
            backend = self._backend
            spec = self._node.spec if self._node and backend.label_dtype else None
            targets = tuple(
                backend.column_dtype(spec[name])
                if spec and spec[name].classes and dtype.kind in "iu"
                else backend.dtype(dtype)
                for name, dtype in zip(names, types, strict=True)
            )
            return self._targets.setdefault(types, None if targets == types else targets)

    def _cast(self, name: str, array: Array, dtype: np.dtype[Any]) -> Array:
        cast = array.astype(dtype, copy=False)
        narrowed = dtype.kind in "iu" and dtype.itemsize < array.itemsize
        if narrowed and not np.array_equal(cast, array.view(np.int64) if array.dtype.kind in "mM" else array):
            raise OperationError(
                f"Column {name!r} holds {array.dtype} values that do not fit the {dtype} of backend {self._backend}. "
                "Scale them with map, or turn on the framework's 64-bit types."
            )
        return cast
