"""What `dataset_path` does: serve real files, a subset of them or their twin, for the user's own loader to open."""

from __future__ import annotations

import hashlib
import importlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import datasets_core as dc
from datasets_core.catalogue.layouts import LAYOUTS, is_laid_out, real_rows, write_dataset
from datasets_core.catalogue.load import FAKE_SIZE, LoadArguments, Loader
from datasets_core.catalogue.registry import entries
from datasets_core.host.paths import PathLike
from datasets_core.schema import arguments

from ._data import Data
from ._folders import Folders
from ._stubs import our_stubs

# Contracts and formats take longer to import than a cached twin does to copy, so they are imported where needed.
if TYPE_CHECKING:
    from datasets_core.contracts.base.splits import Files

#: Of each contract's file, as it was when this session first needed it.
_HASHES = pytest.StashKey[dict[str, str]]()
#: The real paths that have passed their check in this session, with their contracts' names.
_CHECKED = pytest.StashKey[set[tuple[str, Path]]]()


class Paths:
    def __init__(self, config: pytest.Config, data: Data, mode: str, folders: Folders) -> None:
        self._root, self._checked = config.rootpath, config.stash.setdefault(_CHECKED, set())
        self._hashes, self._records = config.stash.setdefault(_HASHES, {}), config.getoption("dataset_record")
        self._data, self._mode, self._folders = data, mode, folders

    def __call__(
        self,
        name: str,
        real: PathLike | None = None,
        *,
        size: int | None = None,
        layout: str | None = None,
        **recording: Any,
    ) -> Path:
        """`recording` holds options of `Contract.record`, and those of the files' format.

        There `columns` is a list of those to read. As a mapping, it overrides columns of the twin.
        """
        __tracebackhide__ = True
        size = None if size is None else arguments.integer("size", size, 1)
        if isinstance(name, str) and name in entries:
            if recording:
                raise dc.ArgumentError(
                    f"{name!r} is in the catalogue, so nothing is recorded and {next(iter(recording))}= has no use. "
                    "To record your own copy, give it another name."
                )
            return self._catalogue(name, real, size, layout)
        if layout is not None:
            raise dc.ArgumentError(
                f"layout= is for a name from the catalogue. {name!r} is none, and is laid out as its real files are."
            )
        columns = recording.pop("columns") if isinstance(recording.get("columns"), Mapping) else {}
        recorded = partial(self._contract, name, real, recording)
        if self._mode == "real":
            contract, files = recorded()
            return self._checked_real(name, self._real(name, real), contract, files, size)
        # A twin in the cache was made by a call with these very options, so its contract need not be read again.
        key: tuple[object, ...] = (self._data.seed, size, sorted(recording.items()))
        source = self._contract_hash(name, recorded)
        if columns:
            key += (self._digest_of_overrides(*recorded(), size, columns),)
        path, warnings = self._folders.twin(
            name, source, key, lambda to: self._write_twin(*recorded(), size, columns, to)
        )
        self._data.contracts.note_warnings(name, warnings)
        return path

    def _contract(self, name: str, real: PathLike | None, options: dict[str, Any]) -> tuple[dc.Contract, Files]:
        __tracebackhide__ = True
        from datasets_core.contracts.base.options import Options
        from datasets_core.formats.opening import DataFiles

        recording = {key: value for key, value in options.items() if key in Options.__struct_fields__}
        reading = {key: value for key, value in options.items() if key not in recording}
        format = reading.pop("format", None)
        contract = self._data.contracts.of_files(
            name, lambda: DataFiles(self._real(name, real), format, reading, recording.get("keep")), recording
        )
        return contract, _recorded_files(name, contract, format, reading)

    def _contract_hash(self, name: str, recorded: Callable[[], object]) -> str:
        __tracebackhide__ = True
        if name not in self._hashes:
            file = self._data.contracts.file_of(name)
            if self._records or not file.is_file():
                recorded()
            self._hashes[name] = hashlib.sha256(file.read_bytes()).hexdigest()
        return self._hashes[name]

    def _digest_of_overrides(
        self, contract: dc.Contract, files: Files, size: int | None, columns: Mapping[str, Any]
    ) -> object:
        writing = importlib.import_module(our_stubs().write_files.__module__)
        return writing.digest_of_overrides(contract, _sizes(contract, files, size), self._data.seed, columns)

    def _write_twin(
        self, contract: dc.Contract, files: Files, size: int | None, columns: Mapping[str, Any], folder: Path
    ) -> tuple[Path, Sequence[str]]:
        sizes, seed = _sizes(contract, files, size), self._data.seed
        return our_stubs().write_files(contract, folder, size=sizes, seed=seed, columns=columns), contract.warnings

    def _checked_real(self, name: str, path: Path, contract: dc.Contract, files: Files, size: int | None) -> Path:
        __tracebackhide__ = True
        from datasets_core.contracts.api.contract import tables_of
        from datasets_core.contracts.api.tables import real
        from datasets_core.formats.opening import DataFiles
        from datasets_core.formats.writing import write_subset

        if (name, path) not in self._checked:
            self._data.contracts.check_files(name, contract, path)
            self._checked.add((name, path))
        if size is None:
            return path
        if related := tables_of(contract):
            write = partial(real.write_subset, related, path, size=size, seed=self._data.seed)
            return self._folders.subset(name, (str(path), self._data.seed, size), write)
        data = DataFiles(path, files.format.name, files.subset_options(), files.first.options.keep)
        seed, row_model = self._data.seed, files.first.row_model
        choice = contract.label, not row_model.exchangeable, row_model.groups_within(size)
        folder = self._folders.subset(
            name, (str(path), seed, size), lambda to: write_subset(data, to, size, seed, *choice)
        )
        return folder if path.is_dir() else folder / path.name

    def _catalogue(self, name: str, real: PathLike | None, size: int | None, layout: str | None) -> Path:
        __tracebackhide__ = True
        seed = self._data.seed
        if layout is not None:
            arguments.one_of("layout", layout, LAYOUTS)
        if self._mode == "fake":
            size = size or FAKE_SIZE

            def write(folder: Path) -> tuple[Path, Sequence[str]]:
                return our_stubs().write_files(name, folder, size=size, seed=seed, layout=layout), ()

            return self._folders.twin(name, repr(entries[name]), (seed, size, layout), write)[0]
        if real is None:
            asked = LoadArguments(entries[name], "train", size, seed)
            return self._laid_out(asked, lambda each: self._data.real(each, real_rows), layout)
        # A folder that the test names is the only one to look in, and nothing is downloaded into it.
        path = self._real(name, real)
        asked = LoadArguments(entries[name], "train", size, seed, path, download=False)
        try:
            return (
                path if size is None and is_laid_out(asked, path, layout) else self._laid_out(asked, real_rows, layout)
            )
        except dc.DatasetNotFoundError as error:
            raise dc.DatasetNotFoundError(
                f"{error}\n{name!r} is in the catalogue. To record files of another sort, give them another name."
            ) from None

    def _laid_out(self, asked: LoadArguments, rows: Loader, layout: str | None) -> Path:
        key = (str(asked.root), asked.seed, asked.size, layout)
        return self._folders.subset(asked.entry.name, key, lambda folder: write_dataset(asked, rows, folder, layout))

    def _real(self, name: str, real: PathLike | None) -> Path:
        __tracebackhide__ = True
        if real is not None:
            path = self._root / Path(real).expanduser()
        elif self._data.root is not None:
            path = self._data.root / name
        else:
            raise dc.DatasetNotFoundError(
                f"Say where the real files of {name!r} are: dataset_path({name!r}, PATH), or --dataset-root=FOLDER "
                f"for FOLDER/{name}."
            )
        if not path.exists():
            raise dc.DatasetNotFoundError(
                f"The real files of {name!r} are not at {path}. Real mode and --dataset-record need them, and never "
                "fall back to fake data. A relative path starts at pytest's root folder."
            )
        return path


def _sizes(contract: dc.Contract, files: Files, size: int | None) -> int | dict[str, int]:
    """The rows of each split's twin, or of the largest of related tables."""
    from datasets_core.contracts.api.contract import tables_of

    if tables_of(contract):
        return min(size or FAKE_SIZE, contract.rows)
    # Some loaders refuse an empty class folder, and the real data has none.
    classes = len(contract.spec[contract.label].classes or ()) if contract.label else 0
    return {split: min(size or max(FAKE_SIZE, classes), each.rows) for split, each in files.splits.items()}


def _recorded_files(name: str, contract: dc.Contract, format: str | None, reading: dict[str, Any]) -> Files:
    """Fake mode refuses the options that recording would, and those that the contract has otherwise."""
    __tracebackhide__ = True
    from datasets_core.contracts.api.contract import files_of
    from datasets_core.contracts.base.options import Options

    again = "Run pytest --dataset-record, and commit the file."
    if (files := files_of(contract)) is None:
        pytest.fail(f"The contract of {name!r} was not recorded from a path, so it knows no files. {again}", False)
    recorded = {**files.subset_options(), "format": files.format.name}
    for option, value in {**reading, "format": format or files.format.name}.items():
        arguments.one_of("option", option, [*Options.__struct_fields__, "format", *files.format.options])
        if type(value) is type(recorded.get(option)) and isinstance(value, str | int) and value != recorded[option]:
            pytest.fail(f"{name!r} was recorded with {option}={recorded[option]!r}, not {value!r}. {again}", False)
    return files
