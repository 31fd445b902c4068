"""Iterators: the only things that hold a position."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ..engine.node import Node
from ..engine.reading import Item, read_epoch
from ..engine.request import countable
from ..engine.source import BuiltinSource, SourceNode
from ..errors import ArgumentError
from ..frameworks import Converter
from ..host import forking
from ..randomness import hashing
from . import source_samples
from .epochs import EpochBudget, Progress
from .producer import Producer

STATE_VERSION = 1


class PipelineIterator:
    """Yields a pipeline's items, and can be saved and restored at any step.

    After an error, the next call tries the same item again. Threads may share one: each item goes to one
    of them. A forked child reads on from where the parent was.
    """

    def __init__(
        self,
        node: Node,
        progress: Progress,
        convert: Converter,
        prefetch: int,
        *,
        num_epochs: int | None = None,
        as_dict: bool = False,
    ) -> None:
        self._node, self._progress, self._convert = node, progress, convert
        self._prefetch, self._as_dict = prefetch, as_dict
        # Without a budget this is a plain Python iterator, which stays exhausted.
        self._budget = None if num_epochs is None else EpochBudget(num_epochs)
        self._epoch, self._position = countable("The epoch", progress.epoch), progress.position
        # Taking the last item completes a pass, unless it is also the first: that may be a peek.
        self._last = node.length if node.length != 1 else None
        self._items: Iterator[Item] | None = None
        self._close: Callable[[], object] = lambda: None
        self._exhausted = False
        self._fingerprint: str | None = None
        self._samples: tuple[int, list[source_samples.Sample]] | None = None
        # Re-entrant, for a signal handler that saves the state.
        self._lock = threading.RLock()
        # The threads that are looping over this epoch, and those whose epoch another thread has finished.
        self._looping: set[threading.Thread] = set()
        self._overtaken: set[threading.Thread] = set()
        forking.watch(self)

    def __iter__(self) -> PipelineIterator:
        if self._budget:
            with self._lock:
                self._looping.add(threading.current_thread())
                self._overtaken.discard(threading.current_thread())
        return self

    def __next__(self) -> Any:
        with self._lock:
            if self._overtaken and threading.current_thread() in self._overtaken:
                self._overtaken.remove(threading.current_thread())
                raise StopIteration
            try:
                names, arrays, receipts = next(self._items or self._open())
                values = arrays if self._convert.is_plain else self._convert(names, arrays)
            except StopIteration:
                self._end_epoch()
                raise
            except BaseException:
                self._drop()
                raise
            for receipt in receipts:
                receipt()
            self._position += 1
            if self._position == self._last:
                self._progress.move_to(self._epoch + 1)
            return dict(zip(names, values, strict=True)) if self._as_dict else values

    def state_dict(self) -> dict[str, Any]:
        """The position, as plain JSON data. Items that were prefetched but not taken do not count.

        Under `"data"` it holds hashes of up to 16 rows. A `Source` of your own is read twice for those, once in each
        epoch, and columns that differ between the reads are left out. If your source is meant to differ, remove that
        key before loading. A pipeline over a twin takes a state of another release on trust.
        """
        with self._lock:
            state = {
                "version": STATE_VERSION,
                "pipeline": self._identity(),
                "epoch": self._epoch,
                "position": self._position,
                "epochs_done": self._budget.used if self._budget else 0,
            }
            if self._varies_by_release():
                state["release"] = _release()
            # Taken anew in each epoch, since a source may be told to change between them.
            if self._samples is None or (self._samples[1] and self._samples[0] != self._epoch):
                with self._not_prefetching():
                    self._samples = self._epoch, source_samples.samples(self._node)
            return {**state, "data": list(map(dict, self._samples[1]))} if self._samples[1] else state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from a saved position without reading what lies before it.

        Args:
            state: What `state_dict` returned for the same chain of operations on the same data. The backend and
                prefetching may differ.
        """
        _check_format(state)
        with self._lock:
            self._check_belongs_here(state)
            self._drop()
            self._epoch, self._position, self._exhausted = state["epoch"], state["position"], False
            self._progress.move_to(self._epoch + (self._position == self._node.length))
            self._overtaken.clear()
            if self._budget:
                self._budget.used = state["epochs_done"]

    def after_fork(self) -> None:
        # What was read ahead is read again, since a thread may have been in the middle of it.
        self._lock, self._items, self._close = threading.RLock(), None, lambda: None

    def _check_belongs_here(self, state: Mapping[str, Any]) -> None:
        past_the_end = self._node.length is not None and state["position"] > self._node.length
        # The identity hashes some rows, and those of a twin were others in another release.
        is_comparable = not self._varies_by_release() or state.get("release") == _release()
        if (is_comparable and state.get("pipeline") != self._identity()) or past_the_end:
            raise ArgumentError(
                f"This state was saved from a different pipeline than {self._node}. "
                "Rebuild the pipeline with the same data, operations and seeds."
            )
        if not state.get("data"):
            return
        with self._not_prefetching():
            changed = source_samples.first_difference(self._node, state["data"])
        if changed:
            raise ArgumentError(
                f"This state was saved from a different pipeline: {changed} held other data. Rebuild the pipeline "
                "with the same data or, if it is meant to differ, take the key 'data' out of the state."
            )

    def _not_prefetching(self) -> AbstractContextManager[None]:
        """A user's source need not be safe to read from two threads."""
        return self._items.paused() if isinstance(self._items, Producer) else nullcontext()

    def _open(self) -> Iterator[Item]:
        if self._exhausted:
            return iter(())
        if self._budget:
            self._budget.check()
        self._items = read_epoch(self._node, self._epoch, self._position)
        if self._prefetch:
            self._items = producer = Producer(self._items, self._prefetch)
            self._close = weakref.finalize(self, producer.close)
        return self._items

    def _drop(self) -> None:
        self._close()
        self._items = None

    def _end_epoch(self) -> None:
        self._drop()
        if self._exhausted:
            return
        self._progress.move_to(self._epoch + 1)
        if self._budget:
            self._budget.used += 1
            self._epoch, self._position = self._epoch + 1, 0
            self._overtaken |= self._looping - {threading.current_thread()}
            self._looping.clear()
        else:
            self._exhausted = True

    def _varies_by_release(self) -> bool:
        sources = (node.source for node in self._node.walk() if isinstance(node, SourceNode))
        return any(isinstance(source, BuiltinSource) and source.varies_by_release for source in sources)

    def _identity(self) -> str:
        if self._fingerprint is None:
            parts: list[int | str] = [str(self._node), str(self._node.length)]
            for node in self._node.walk():
                if isinstance(node, SourceNode):
                    parts += [f"{name} {column.dtype.str} {column.shape}" for name, column in node.spec.items()]
                    if isinstance(node.source, BuiltinSource):
                        parts.append(node.source.fingerprint())
            self._fingerprint = f"{hashing.key(*parts):016x}"
        return self._fingerprint


def _release() -> str:
    from importlib.metadata import version

    return version("datasets-core")


def _check_format(state: Mapping[str, Any]) -> None:
    version = state.get("version") if isinstance(state, Mapping) else None
    if isinstance(version, int) and version > STATE_VERSION:
        raise ArgumentError(f"This iterator state has format version {version}. Upgrade datasets-core.")
    counts = ("epoch", "position", "epochs_done")
    if (
        version != STATE_VERSION
        or not all(type(state.get(key)) is int and state[key] >= 0 for key in counts)
        or not isinstance(data := state.get("data", []), list | tuple)
        or not all(isinstance(sample, Mapping) for sample in data)
    ):
        raise ArgumentError(f"{state!r} is not an iterator state. Pass what state_dict() returned.")
    for key in counts:
        countable(f"The key {key!r} of an iterator state", state[key])
