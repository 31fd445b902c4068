"""`Contracts`: a project's folder of contracts. Each is recorded and read once in a run, and checks real data."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pytest

import datasets_core as dc
from datasets_core.display.text import one_line
from datasets_core.schema import arguments

from ._recorded import Outcome

RECORDING_OPTIONS = (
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
RECORD_AGAIN = "Run pytest --dataset-record, and commit the file."


class Asked(NamedTuple):
    """One call of a fixture that serves a recorded contract."""

    name: str
    split: str
    size: int | None
    sample: bool
    #: Gives the real data, or its `DataFiles`. Only recording and real mode call it.
    load: Callable[[], Any]
    #: The options of `Contract.record`.
    recording: Mapping[str, Any]

    @property
    def stem(self) -> str:
        return self.name if self.split == "train" else f"{self.name}.{self.split}"

    def checked(self, columns: object) -> Asked:
        for part in (self.name, self.split):
            if not isinstance(part, str) or not re.fullmatch(r"\w[\w-]*", part):
                raise dc.ArgumentError(f"{part!r} becomes part of a file name: use only letters, digits, '_' and '-'.")
        for option in self.recording:
            arguments.one_of("option", option, RECORDING_OPTIONS)
        if arguments.flag("sample", self.sample) and columns:
            raise dc.ArgumentError("columns= overrides columns of a twin, and sample=True serves none. Leave one out.")
        return self._replace(size=None if self.size is None else arguments.integer("size", self.size, 1))


class Contracts:
    def __init__(self, folder: Path, records: bool, force: bool) -> None:
        self.folder, self.records, self._force = folder, records, force
        self._loaded: dict[Path, dc.Contract] = {}
        self._hashes: dict[Path, str] = {}
        #: Why a file was not replaced, so that each of its tests fails without recording it again.
        self._refusals: dict[Path, str] = {}
        #: What came of each recording, until a report takes it.
        self.outcomes: list[Outcome] = []

    def file_of(self, asked: Asked) -> Path:
        return self.folder / f"{asked.stem}.json"

    def is_unrecorded(self, asked: Asked) -> bool:
        """Whether this run is to record it, and has not."""
        return self.records and self.file_of(asked) not in self._loaded

    def get(self, asked: Asked) -> dc.Contract:
        __tracebackhide__ = True
        from ._recording import other_options

        path = self.file_of(asked)
        if path not in self._loaded:
            if self.records:
                self._record_or_fail(path, asked)
            elif not path.exists():
                pytest.fail(f"There is no contract at {path}. {RECORD_AGAIN}", False)
            self._loaded[path] = dc.Contract.load(path)
        contract = self._loaded[path]
        if others := other_options(contract, asked.recording):
            advice = "Run pytest --dataset-record to record it again, and commit the file."
            if self.records:
                advice = "Another test of this run recorded it. Give both the same options, or each a name of its own."
            pytest.fail(one_line(f"{asked.name!r} was recorded in {path} with {'; '.join(others)}. {advice}"), False)
        return contract

    def hash_of(self, asked: Asked) -> str:
        """Of the file, which a cached twin goes by. It is not parsed for that."""
        __tracebackhide__ = True
        if (path := self.file_of(asked)) not in self._hashes:
            if self.records or not path.is_file():
                self.get(asked)
            self._hashes[path] = hashlib.sha256(path.read_bytes()).hexdigest()
        return self._hashes[path]

    def check(self, asked: Asked, data: Any) -> None:
        __tracebackhide__ = True
        from datasets_core.contracts.api.shrinkage import shrunken_data

        name, path, contract = asked.name, self.file_of(asked), self.get(asked)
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

    def _record_or_fail(self, path: Path, asked: Asked) -> None:
        __tracebackhide__ = True
        from ._recording import record

        if path not in self._refusals:
            try:
                self.outcomes.append(record(path, asked.load, asked.recording, self._force, asked.sample))
                return
            except dc.OverwriteError as error:
                self._refusals[path] = one_line(str(error))
                self.outcomes.append(Outcome(path.name, "not replaced", [self._refusals[path]], written=False))
        pytest.fail(self._refusals[path], False)
