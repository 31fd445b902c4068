"""The threads that decode one source's images."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ...host import forking

T = TypeVar("T")


class Threads:
    """The caller is one of them. The others start with the first read, and end when this object is collected.

    New threads for each read would add a third to the work, mostly in fetching fresh memory.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self.after_fork()
        forking.watch(self)

    def after_fork(self) -> None:
        self._pool = ThreadPoolExecutor(max(self._count - 1, 1), "datasets-core-pictures")

    def map(self, read: Callable[[str], T], paths: Sequence[str]) -> list[T]:
        waiting, done = iter(range(len(paths))), {}

        # One task for each thread and not for each file, which would pass the GIL around for every image.
        def work() -> None:
            for slot in waiting:
                done[slot] = read(paths[slot])

        tasks = [self._pool.submit(work) for _ in range(min(self._count, len(paths)) - 1)]
        try:
            work()
        finally:
            # After an error, this leaves the others nothing more to read.
            for _ in waiting:
                pass
        for task in tasks:
            if not task.cancel():
                task.result()
        return [done.pop(slot) for slot in range(len(paths))]

    def __reduce__(self) -> tuple[object, ...]:
        return Threads, (self._count,)
