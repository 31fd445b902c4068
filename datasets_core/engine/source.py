"""The leaf of every pipeline: a `Source` as a node."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from ..errors import ArgumentTypeError, DatasetError, OperationError
from ..randomness import hashing
from ..schema import blocks
from ..schema.blocks import Array, Block
from ..schema.protocols import Source
from ..schema.spec import Column, Spec
from .descent import Descent, done
from .node import Node, Trace, name_rows
from .request import Request

_ROWS_IN_FINGERPRINT = 16


def sampled_rows(length: int) -> Array:
    """The few rows by which one source is told from another: the first, the last, and some evenly between."""
    count = min(length, _ROWS_IN_FINGERPRINT)
    return np.array([number * (length - 1) // max(count - 1, 1) for number in range(count)], np.int64)


class BuiltinSource(ABC):
    """A source of ours. Its reads are trusted to match its spec, be new arrays and have no side effects."""

    spec: Spec
    #: Whether its variable axes are only unmeasured, so that the rows may all have one shape and `batch` is to try.
    unmeasured = False
    #: For a source that shares a read among threads: how many rows keep them busy.
    rows_at_once = 1
    #: Whether another release may give other values, as it may for the twin of a contract.
    varies_by_release = False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, indices: Array) -> Block: ...

    def fingerprint(self) -> int:
        """Tells this source from another of the same spec and length, wherever its files lie."""
        block = self.read(sampled_rows(len(self)))
        return hashing.key(*(row.tobytes() for column in block.values() for row in blocks.unpack(column)))


class SourceNode(Node):
    def __init__(self, source: Source) -> None:
        if not isinstance(source, Source):
            raise ArgumentTypeError(
                f"A source needs spec, __len__ and read(indices), but got {type(source).__name__}. "
                "For arrays use ArrayDataset; for a MindSpore or PyTorch dataset use from_dataset."
            )
        self.source = source
        self.length = self.source_rows = len(source)
        self.pure = isinstance(source, BuiltinSource)
        self.unmeasured = isinstance(source, BuiltinSource) and source.unmeasured
        vars(self)["rows_at_once"] = source.rows_at_once if isinstance(source, BuiltinSource) else 1
        self.label = str(source) if self.pure else f"{type(source).__name__}[{self.length} rows]"

    def make_spec(self) -> Spec:
        return Spec(self.source.spec)

    def tracing(self, request: Request) -> Descent[Trace]:
        return done(Trace(request.positions, np.arange(len(request))))

    def reading(self, request: Request) -> Descent[Block]:
        return done(self.fetch(request))

    def fetch(self, request: Request) -> Block:
        if self.pure:
            return self.source.read(request.positions)
        try:
            block = self.source.read(request.positions.copy())
        except DatasetError:
            raise
        except Exception as error:
            raise self._failure(request, f"{type(error).__name__}: {error}") from error
        if not isinstance(block, Mapping) or set(block) != set(self.spec):
            raise self._failure(request, f"read() must return a dict with the columns {self.names}.")
        return {name: self._checked(name, column, block, request) for name, column in self.spec.items()}

    def _checked(self, name: str, column: Column, block: Block, request: Request) -> Array:
        values = blocks.detach(blocks.ragged(list(block[name])) if column.variable else np.asarray(block[name]))
        if values.shape[:1] != (len(request),):
            raise self._failure(request, f"column {name!r} has shape {values.shape}, not one entry per row.")
        for row in blocks.unpack(values if column.variable else values[:1]):
            if not fits(row, column):
                raise self._failure(request, f"column {name!r} is {row.dtype} {row.shape}, but the spec says {column}.")
        return values

    def _failure(self, request: Request, problem: str) -> OperationError:
        return OperationError(f"Reading {name_rows(request.positions)} of {self.label} failed: {problem}")


def fits(row: Array, column: Column) -> bool:
    """Whether one row has the column's shape and type. Text may be of any width."""
    text = row.dtype.kind == column.dtype.kind and row.dtype.kind in "SU"
    return (
        (text or row.dtype == column.dtype)
        and row.ndim == len(column.shape)
        and all(want == got or not isinstance(want, int) for want, got in zip(column.shape, row.shape, strict=True))
    )
