"""Keyed draws for MindSpore's random transforms. Nothing here imports MindSpore.

Called outside MindSpore's own engine, a transform is built anew from the global seed on every call,
so after `set_seed` it makes the same draw for ever. It runs through an executor that MindSpore
keeps for each thread. While a user's function runs, `KeyedTransforms` stands in for that executor
and gives each call a seed of its own, however deep in the function the call is made.
"""

from __future__ import annotations

import os
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from . import hashing

T = TypeVar("T")

_TRANSFORMS = "mindspore.dataset.transforms.transforms"

# The default seed of C++'s Mersenne Twister. To MindSpore it means "no seed: draw from the system".
_UNSEEDED = 5489
# The seeds that we hand out lie in [2**30, 2**31), clear of that one.
_LOWEST_SEED = 2**30

# There is one global seed for all threads. Holding this across a fork gives the child the user's own.
_seed_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_seed_lock.acquire, after_in_parent=_seed_lock.release, after_in_child=_seed_lock.release
    )


class KeyedTransforms:
    """Runs a user's functions on one element. `element_key` is asked only if a seeded transform runs."""

    def __init__(self, element_key: Callable[[], int]) -> None:
        self._element_key = element_key
        self._transforms: Any = sys.modules.get(_TRANSFORMS)
        self._calls: dict[str, int] = {}
        self._executor: Any = None
        self._operation: Any = None

    def run(self, fn: Callable[..., T], *arguments: object) -> T:
        """`fn(*arguments)`, with a draw of its own for each MindSpore transform that it calls."""
        if self._transforms is None:
            return fn(*arguments)
        executors = getattr(self._transforms, "EXECUTORS_LIST", None)
        if executors is None:
            warnings.warn(
                "With this version of MindSpore, a random transform may make the same draw for every row after "
                "set_seed. Apply it with to_mindspore().map(...) instead.",
                stacklevel=1,
            )
            return fn(*arguments)
        thread = f"{os.getpid()}_{threading.get_ident()}"
        self._executor, executors[thread] = executors.get(thread), self
        try:
            return fn(*arguments)
        finally:
            executors.pop(thread, None)
            if self._executor is not None:
                executors[thread] = self._executor

    def apply(self, fn: Callable[..., object], values: tuple[Any, ...]) -> tuple[Any, ...]:
        """What `fn` makes of `values`, as a tuple. For use within `run`.

        The members of a `Compose`, `RandomApply` or `RandomChoice` are called one by one. Built
        together they would share one seed, and an image would be flipped both ways or not at all.
        """
        members = self._members_to_run(fn, values)
        if members is None:
            result = fn(*values)
            return result if isinstance(result, tuple) else (result,)
        for member in members:
            values = tuple(map(np.asarray, self.apply(member, values)))
        return values

    # MindSpore calls these two on its executor.

    def UpdateOperation(self, operation: object) -> None:
        self._operation = operation

    def __call__(self, tensors: object) -> object:
        operation, settings = self._operation, self._settings()
        with _seed_lock:
            users_seed = settings.get_seed()
            if users_seed != _UNSEEDED:
                seed = _LOWEST_SEED + self._next_key(type(operation).__name__, users_seed) % _LOWEST_SEED
                settings.set_seed(seed)
                try:
                    return self._execute(operation, tensors)
                finally:
                    # Unless another thread has called set_seed meanwhile.
                    if settings.get_seed() == seed:
                        settings.set_seed(users_seed)
        return self._execute(operation, tensors)

    def _execute(self, operation: object, tensors: object) -> object:
        if self._executor is None:
            self._executor = self._transforms.cde.Execute(operation)
        else:
            self._executor.UpdateOperation(operation)
        return self._executor(tensors)

    def _settings(self) -> Any:
        # Not dataset.config.set_seed, which would also reseed Python's and NumPy's generators.
        return self._transforms.cde.GlobalContext.config_manager()

    def _next_key(self, transform: str, users_seed: int) -> int:
        """Counted for each sort of transform, so that a flip of an image and a flip of its mask agree."""
        self._calls[transform] = self._calls.get(transform, 0) + 1
        return hashing.key(users_seed, self._element_key(), transform, self._calls[transform])

    def _members_to_run(self, fn: Any, values: tuple[Any, ...]) -> list[Callable[..., object]] | None:
        """None unless `fn` is a seeded group of transforms that MindSpore would build in one go."""
        sort = type(fn).__name__
        if type(fn).__module__ != _TRANSFORMS or sort not in ("Compose", "RandomApply", "RandomChoice"):
            return None
        members = list(fn.transforms)
        in_python = any(each.implementation == self._transforms.Implementation.PY for each in (fn, *members))
        with _seed_lock:
            users_seed = self._settings().get_seed()
        if users_seed == _UNSEEDED or in_python or not all(isinstance(value, np.ndarray) for value in values):
            return None
        if sort == "Compose":
            return members
        key = self._next_key(sort, users_seed)
        if sort == "RandomChoice":
            return [members[key % len(members)]]
        return members if key / 2**64 < fn.prob else []
