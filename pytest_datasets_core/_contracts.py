"""What `dataset_contract` and `dataset_lookalike` do: record data, serve its twin, and watch for drift."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import datasets_core as dc
from datasets_core.catalogue.load import FAKE_SIZE
from datasets_core.contracts.api.contract import profile_of, tables_of
from datasets_core.display.text import one_line
from datasets_core.engine.operations.strata import read_strata
from datasets_core.engine.operations.subset import Subset
from datasets_core.forms.registry import cut, rereadable
from datasets_core.pipeline.dataset import node_of, plan_of
from datasets_core.pipeline.pipeline import Pipeline, with_node
from datasets_core.schema import arguments

from ._recorded import Outcome
from ._recording import other_options, record

_OPTIONS = (
    "label",
    "target",
    "roles",
    "ordered",
    "group",
    "text_values",
    "min_class_rows",
    "max_rows",
    "keep",
    "references",
)


class Contracts:
    def __init__(
        self, folder: Path, record: bool, force: bool, seed: int, stubs: Any, loaded: dict[Path, dc.Contract]
    ) -> None:
        self._folder, self._record, self._force, self._seed, self._stubs = folder, record, force, seed, stubs
        self._loaded = loaded
        #: Why a file was not replaced, so that each of its tests fails without recording it again.
        self._refusals: dict[Path, str] = {}
        #: What came of each recording, until a report takes it.
        self.recorded: list[Outcome] = []
        #: The warnings of the twins that were served, until a report takes them.
        self.warnings: list[str] = []

    def pipeline(
        self,
        mode: str,
        name: str,
        loader: Callable[[], Any],
        split: str = "train",
        size: int | None = None,
        *,
        columns: Mapping[str, Any] | None = None,
        **recording: Any,
    ) -> Any:
        """A pipeline, or a dict of them for related tables.

        `columns` overrides columns of the twin. Other options go to `Contract.record`.
        """
        __tracebackhide__ = True
        held = cache(lambda: loader())
        load = cache(lambda: dc.from_dataset(held()))
        contract = self._contract(name, split, size, loader, lambda: _if_tables(held(), recording) or load(), recording)
        if tables_of(contract):
            tables = self.lookalike(mode, name, held, split, size, columns=columns, **recording)
            return {table: dc.from_dataset(rows) for table, rows in tables.items()}
        if mode == "fake":
            fake: Pipeline = self._fake(self._stubs.twin, contract, name, split, size, columns)
            return fake
        self._check(contract, name, split, load())
        # A new pipeline, and without any backend that the loader chose, as the twin is.
        data = Pipeline(plan_of(load())._replace(backend=None))
        rows = profile_of(contract).row_model
        if (rows.groups_within(size) or not rows.exchangeable) and not node_of(data).batch_axes:
            some: Pipeline = _cut(data, size, self._seed, contract)
            return some
        return data if size is None else self._subset(data, size, contract)

    def lookalike(
        self,
        mode: str,
        name: str,
        loader: Callable[[], Any],
        split: str = "train",
        size: int | None = None,
        *,
        columns: Mapping[str, Any] | None = None,
        **recording: Any,
    ) -> Any:
        """As `pipeline`, but in the form that the loader returns."""
        __tracebackhide__ = True
        load = cache(lambda: rereadable(loader()))
        contract = self._contract(name, split, size, loader, load, recording)
        if profile_of(contract).recorded_in == 1:
            pytest.fail(
                f"{self._path(name, split)} is a version 1 contract, which does not know what the loader returns. "
                "Run pytest --dataset-record, and commit the file.",
                False,
            )
        if mode == "fake":
            return self._fake(self._stubs.lookalike, contract, name, split, size, columns)
        self._check(contract, name, split, load())
        if related := tables_of(contract):
            from datasets_core.contracts.api.tables.real import cut_frames

            return load() if size is None else cut_frames(related, load(), size, self._seed)
        return _cut(load(), size, self._seed, contract)

    def of_files(self, name: str, load: Callable[[], Any], recording: dict[str, Any]) -> dc.Contract:
        """For `dataset_path`. One contract holds all the splits."""
        __tracebackhide__ = True
        return self._contract(name, "train", None, load, load, recording)

    def check_files(self, name: str, contract: dc.Contract, path: Path) -> None:
        __tracebackhide__ = True
        self._check(contract, name, "train", path)

    def file_of(self, name: str) -> Path:
        return self._path(name, "train")

    def note_warnings(self, name: str, warnings: Iterable[str]) -> None:
        self.warnings += [f"The twin of {name!r} was recorded with a warning: {each}" for each in warnings]

    def _path(self, name: str, split: str) -> Path:
        for part in (name, split):
            if not isinstance(part, str) or not re.fullmatch(r"\w[\w-]*", part):
                raise dc.ArgumentError(f"{part!r} becomes part of a file name: use only letters, digits, '_' and '-'.")
        return self._folder / (f"{name}.json" if split == "train" else f"{name}.{split}.json")

    def _contract(
        self,
        name: str,
        split: str,
        size: int | None,
        loader: object,
        load: Callable[[], Any],
        recording: dict[str, Any],
    ) -> dc.Contract:
        __tracebackhide__ = True
        arguments.function("loader", loader)
        size = None if size is None else arguments.integer("size", size, 1)
        for option in recording:
            arguments.one_of("option", option, _OPTIONS)
        path = self._path(name, split)
        if path not in self._loaded:
            if self._record:
                self._record_or_fail(path, load, recording)
            elif not path.exists():
                pytest.fail(f"There is no contract at {path}. Run pytest --dataset-record, and commit the file.", False)
            self._loaded[path] = dc.Contract.load(path)
        contract = self._loaded[path]
        if others := other_options(contract, recording):
            advice = "Run pytest --dataset-record to record it again, and commit the file."
            if self._record:
                advice = "Another test of this run recorded it. Give both the same options, or each a name of its own."
            pytest.fail(one_line(f"{name!r} was recorded in {path} with {'; '.join(others)}. {advice}"), False)
        if (size or 0) > contract.rows:
            raise dc.ArgumentError(f"size={size} is more than the {contract.rows} rows of {name!r}. Ask for fewer.")
        return contract

    def _record_or_fail(self, path: Path, load: Callable[[], Any], recording: dict[str, Any]) -> None:
        __tracebackhide__ = True
        if path not in self._refusals:
            try:
                self.recorded.append(record(path, load, recording, self._force))
                return
            except dc.OverwriteError as error:
                self._refusals[path] = one_line(str(error))
                self.recorded.append(Outcome(path.name, "not replaced", [self._refusals[path]], written=False))
        pytest.fail(self._refusals[path], False)

    def _fake(
        self,
        make: Callable[..., Any],
        contract: dc.Contract,
        name: str,
        split: str,
        size: int | None,
        columns: Mapping[str, Any] | None,
    ) -> Any:
        self.note_warnings(name, contract.warnings)
        # With the name in the split, twins of two contracts share no randomness.
        size = size or min(FAKE_SIZE, contract.rows)
        return make(contract, f"{name}/{split}", seed=self._seed, columns=columns, size=size)

    def _check(self, contract: dc.Contract, name: str, split: str, data: Any) -> None:
        __tracebackhide__ = True
        from datasets_core.contracts.api.shrinkage import shrunken_data

        path = self._path(name, split)
        if lost := shrunken_data(contract, data):
            shrunken = dc.ContractError(
                f"{name!r} has under half the rows of {path}. {' '.join(lost)} Is the data only partly there? "
                "If it is meant to be smaller, run pytest --dataset-record --dataset-force."
            )
            shrunken.differences = tuple(lost)
            raise shrunken
        try:
            contract.check(data)
        except dc.ContractError as error:
            error.args = (f"{name!r} has drifted from {path}; pytest --dataset-record records it again.\n{error}",)
            raise

    def _subset(self, data: Pipeline, size: int, contract: dc.Contract) -> Pipeline:
        if node_of(data).batch_axes:
            return data.take(-(-size // data.get_batch_size()))
        rows, label = node_of(data).unshuffled(), contract.label
        strata = read_strata(rows, label) if label and data.spec[label].shape == () else np.zeros(len(data))
        return with_node(data, Subset(rows, strata, size, self._seed, in_order=bool(profile_of(contract).sorted_by)))


def _if_tables(data: Any, recording: Mapping[str, Any]) -> Any:
    """The data if it is related tables, which make no one pipeline. Otherwise None."""
    from datasets_core.contracts.api.tables.discovery import find_tables
    from datasets_core.contracts.base.options import Options

    return data if find_tables(data, Options.checked(**recording)) else None


def _cut(data: Any, size: int | None, seed: int, contract: dc.Contract) -> Any:
    """Real rows that are chosen and ordered as the twin's are."""
    profile = profile_of(contract)
    rows = profile.row_model
    in_order = bool(profile.sorted_by) or rows.groups_are_in_order
    return cut(data, size, seed=seed, ordered=not rows.exchangeable, in_order=in_order, group=rows.groups_within(size))
