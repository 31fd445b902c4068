"""A twin's rows as bytes, for a cache. Serving them again neither reads the contract nor imports its models."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, cast

import msgspec
import numpy as np

from datasets_core.engine.request import Request
from datasets_core.engine.source import BuiltinSource, SourceNode
from datasets_core.pipeline.arrays import read_rows
from datasets_core.pipeline.dataset import node_of
from datasets_core.pipeline.pipeline import Pipeline
from datasets_core.schema import blocks
from datasets_core.schema.blocks import Array, Block
from datasets_core.schema.spec import Column, Spec

from .twin import twin_rows

if TYPE_CHECKING:
    from datasets_core import Contract

#: A pipeline makes only the rows that are read, so one that is larger than this is better left to do so.
_MOST_BYTES_OF_A_PIPELINE = 1 << 24

#: An array's type, shape and content.
_Array = tuple[str, tuple[int, ...], bytes]


class _Column(msgspec.Struct):
    shape: tuple[int | str | None, ...]
    dtype: str
    classes: tuple[str, ...] | None
    missing: int | str | None
    is_ragged: bool
    #: One for each row if the column is ragged, and otherwise one for all.
    arrays: list[_Array]


class StoredTwin(msgspec.Struct):
    """`decode(twin.encode())` is equal to `twin`."""

    columns: dict[str, _Column]
    #: What the twin's source goes by in a saved iterator state.
    title: str
    fingerprint: int
    form: dict[str, Any] | None = None
    #: Those of the contract.
    warnings: tuple[str, ...] = ()

    @classmethod
    def of_pipeline(cls, twin: Pipeline) -> StoredTwin | None:
        """For what `stubs.twin` gave. None if that is large, batched, or has rows of differing sizes."""
        columns = twin.spec.values()
        if not isinstance(node_of(twin), SourceNode) or any(column.variable for column in columns):
            return None
        row_bytes = sum(math.prod(cast("tuple[int, ...]", each.shape)) * each.dtype.itemsize for each in columns)
        return cls._of_rows(twin) if 0 < len(twin) * row_bytes <= _MOST_BYTES_OF_A_PIPELINE else None

    @classmethod
    def of_lookalike(cls, contract: Contract, split: str, size: int, seed: int) -> StoredTwin | None:
        """For what `stubs.lookalike` would give. None where that takes more than all rows and their form."""
        from datasets_core.contracts.api.contract import profile_of, tables_of
        from datasets_core.contracts.base.file_errors import wrap_errors
        from datasets_core.forms.pipeline import PipelineForm
        from datasets_core.forms.protocol import ProtocolForm

        profile = profile_of(contract)
        # A twin whose composite keys run out warns while it is made.
        if tables_of(contract) or profile.batch_size or profile.distinct:
            return None
        if isinstance(profile.form, PipelineForm | ProtocolForm):
            return None
        with wrap_errors(profile.file, "making its lookalike"):
            stored = cls._of_rows(twin_rows(profile, split, size, seed))
        stored.form, stored.warnings = msgspec.to_builtins(profile.form, str_keys=True), contract.warnings
        return stored

    @classmethod
    def _of_rows(cls, twin: Pipeline) -> StoredTwin:
        node = node_of(twin)
        assert isinstance(node, SourceNode) and isinstance(node.source, BuiltinSource)
        block, columns = node.read(Request.of(np.arange(len(twin)))), {}
        for name, column in twin.spec.items():
            is_ragged = blocks.is_ragged(block[name])
            arrays = [(a.dtype.str, a.shape, a.tobytes()) for a in (block[name] if is_ragged else [block[name]])]
            columns[name] = _Column(column.shape, column.dtype.str, column.classes, column.missing, is_ragged, arrays)
        return cls(columns, str(node.source), node.source.fingerprint())

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def decode(cls, content: bytes) -> StoredTwin:
        """Raises `msgspec.DecodeError` if the content is cut short or is something else."""
        return msgspec.msgpack.decode(content, type=cls)

    def served(self) -> Any:
        """A new pipeline or lookalike, which shares no array with an earlier one."""
        rows = Pipeline(_StoredSource(self))
        if self.form is None:
            return rows
        from datasets_core.forms.registry import parse_form

        return parse_form(self.form).rebuild(rows)


class _StoredSource(BuiltinSource):
    varies_by_release = True

    def __init__(self, stored: StoredTwin) -> None:
        self._title, self._fingerprint, self._block = stored.title, stored.fingerprint, Block()
        self.spec = Spec(
            (name, Column(each.shape, each.dtype, each.classes, missing=each.missing))
            for name, each in stored.columns.items()
        )
        for name, column in stored.columns.items():
            arrays = [np.frombuffer(content, dtype).reshape(shape) for dtype, shape, content in column.arrays]
            self._block[name] = blocks.ragged(arrays) if column.is_ragged else arrays[0]

    def __len__(self) -> int:
        return blocks.row_count(self._block)

    def read(self, indices: Array) -> Block:
        return read_rows(self._block, self.spec, indices)

    def fingerprint(self) -> int:
        return self._fingerprint

    def __str__(self) -> str:
        return self._title
