"""What `dataset_lookalike` and `dataset_contract` do: serve what a loader returns, some of it, or its stand-in."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import pytest

import datasets_core as dc
from datasets_core.catalogue.load import FAKE_SIZE
from datasets_core.pipeline.dataset import plan_of
from datasets_core.pipeline.pipeline import Pipeline
from datasets_core.schema import arguments

from ._contracts import RECORD_AGAIN, Asked
from ._data import Data
from ._stubs import our_stubs

# Contracts and forms take longer to import than a cached twin does to serve, so they are imported where needed.

Columns = Mapping[str, Any] | None


class Loaders:
    def __init__(self, data: Data, mode: str) -> None:
        self._data, self._mode, self._contracts = data, mode, data.contracts

    def lookalike(
        self,
        name: str,
        loader: Callable[[], Any],
        split: str = "train",
        size: int | None = None,
        *,
        columns: Columns = None,
        sample: bool = False,
        **recording: Any,
    ) -> Any:
        """`columns` overrides columns of the twin. Other options but `sample` go to `Contract.record`."""
        __tracebackhide__ = True
        arguments.function("loader", loader)
        asked = Asked(name, split, size, sample, cache(lambda: _rereadable(loader())), recording).checked(columns)
        fake = partial(self._sample, asked, _cut) if sample else partial(self._cached_lookalike, asked, columns)
        return self._served(asked, fake, partial(self._real, asked, self._contract_of_a_form, _cut), "data")

    def pipeline(
        self,
        name: str,
        loader: Callable[[], Any],
        split: str = "train",
        size: int | None = None,
        *,
        columns: Columns = None,
        sample: bool = False,
        **recording: Any,
    ) -> Any:
        """As `lookalike`, but a pipeline, or a dict of them for related tables."""
        __tracebackhide__ = True
        from datasets_core.contracts.api.contract import tables_of

        arguments.function("loader", loader)
        held = cache(lambda: loader())
        load = cache(lambda: _if_tables(held(), recording) or dc.from_dataset(held()))
        asked = Asked(name, split, size, sample, load, recording).checked(columns)
        if tables_of(self._contract(asked)):
            tables = self.lookalike(name, held, split, size, columns=columns, sample=sample, **recording)
            return {table: dc.from_dataset(rows) for table, rows in tables.items()}
        fake = partial(self._sample, asked, _subset) if sample else partial(self._twin, asked, columns)
        return self._served(asked, fake, partial(self._real, asked, self._contract, _subset), "pipeline")

    def _served(self, asked: Asked, fake: Callable[[], Any], real: Callable[[], Any], spoil: str) -> Any:
        __tracebackhide__ = True

        def spoilt(spoiler: Any, data: Any) -> Any:
            return getattr(spoiler, spoil)(data, asked.stem, self._contracts.get(asked))

        return self._data.serve(asked, self._mode, fake, real, spoilt)

    def _contract(self, asked: Asked) -> dc.Contract:
        __tracebackhide__ = True
        contract = self._contracts.get(asked)
        if (asked.size or 0) > contract.rows:
            raise dc.ArgumentError(
                f"size={asked.size} is more than the {contract.rows} rows of {asked.name!r}. Ask for fewer."
            )
        return contract

    def _contract_of_a_form(self, asked: Asked) -> dc.Contract:
        __tracebackhide__ = True
        from datasets_core.contracts.api.contract import profile_of

        contract = self._contract(asked)
        if profile_of(contract).recorded_in == 1:
            file = self._contracts.file_of(asked)
            pytest.fail(
                f"{file} is a version 1 contract, which does not know what the loader returns. {RECORD_AGAIN}", False
            )
        return contract

    def _twin(self, asked: Asked, columns: Columns) -> Any:
        __tracebackhide__ = True
        contract = self._contract(asked)
        self._data.note_warnings(asked.name, contract.warnings)
        return our_stubs().twin(contract, **self._rows_of_twin(asked, contract), columns=columns)

    def _cached_lookalike(self, asked: Asked, columns: Columns) -> Any:
        __tracebackhide__ = True

        def make(stored_twin: Any) -> Any:
            contract = self._contract_of_a_form(asked)
            return stored_twin.of_lookalike(contract, **self._rows_of_twin(asked, contract))

        # A twin in the cache was made by a call with these very options, so its contract need not be read again.
        key = (self._data.seed, asked.size, sorted(asked.recording.items()))
        if not columns and (stored := self._data.folders.rows(asked.stem, self._contracts.hash_of(asked), key, make)):
            self._data.note_warnings(asked.name, stored.warnings)
            return stored.served()
        contract = self._contract_of_a_form(asked)
        self._data.note_warnings(asked.name, contract.warnings)
        return our_stubs().lookalike(contract, **self._rows_of_twin(asked, contract), columns=columns)

    def _rows_of_twin(self, asked: Asked, contract: dc.Contract) -> dict[str, Any]:
        # With the name in the split, twins of two contracts share no randomness.
        return {"split": f"{asked.name}/{asked.split}", "size": _fake_size(asked, contract), "seed": self._data.seed}

    def _sample(self, asked: Asked, cut: _Cut) -> Any:
        __tracebackhide__ = True
        contract = self._contract(asked)
        size = _fake_size(asked, contract)
        with self._data.samples.opened(asked, size) as sample:
            return cut(contract, sample.data(), size if size < sample.size else None, self._data.seed)

    def _real(self, asked: Asked, get: Callable[[Asked], dc.Contract], cut: _Cut) -> Any:
        __tracebackhide__ = True
        contract, size = get(asked), asked.size
        self._contracts.check(asked, asked.load())
        self._data.samples.renew(asked, _fake_size(asked, contract))
        if self._data.variant.proves and contract.rows > FAKE_SIZE:
            size = _fake_size(asked, contract)
        return cut(contract, asked.load(), size, self._data.seed_of_subset(asked))


#: Given a contract, data, a size or None for all rows, and a seed.
_Cut = Callable[[dc.Contract, Any, int | None, int], Any]


def _fake_size(asked: Asked, contract: dc.Contract) -> int:
    return asked.size or min(FAKE_SIZE, contract.rows)


def _rereadable(data: Any) -> Any:
    from datasets_core.forms.registry import rereadable

    return rereadable(data)


def _if_tables(data: Any, recording: Mapping[str, Any]) -> Any:
    """The data if it is related tables, which make no one pipeline. Otherwise None."""
    from datasets_core.contracts.api.tables.discovery import find_tables
    from datasets_core.contracts.base.options import Options

    return data if find_tables(data, Options.checked(**recording)) else None


def _cut(contract: dc.Contract, data: Any, size: int | None, seed: int) -> Any:
    from datasets_core.contracts.api.samples.subsets import real_subset

    return real_subset(contract, data, size, seed)


def _subset(contract: dc.Contract, data: Any, size: int | None, seed: int) -> Any:
    from datasets_core.contracts.api.samples.subsets import real_pipeline

    # A new pipeline, and without any backend that the loader chose, as the twin is.
    return real_pipeline(contract, Pipeline(plan_of(dc.from_dataset(data))._replace(backend=None)), size, seed)
