"""What `dataset_path` does: serve real files, a subset of them or their stand-in, for the user's own loader to open."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import datasets_core as dc
from datasets_core.catalogue.load import FAKE_SIZE
from datasets_core.catalogue.registry import entries
from datasets_core.host.paths import PathLike
from datasets_core.schema import arguments

from ._catalogue import Catalogue
from ._contracts import RECORD_AGAIN, RECORDING_OPTIONS, Asked
from ._data import Data
from ._guard import Guard
from ._stubs import our_stubs

# Contracts and formats take longer to import than a cached twin does to copy, so they are imported where needed.
if TYPE_CHECKING:
    from datasets_core.contracts.base.splits import Files

#: The real paths that have passed their check in this session, with their contracts' names.
_CHECKED = pytest.StashKey[set[tuple[str, Path]]]()


class Paths:
    def __init__(self, config: pytest.Config, data: Data, mode: str, catalogue: Catalogue, guard: Guard) -> None:
        self._root, self._checked = config.rootpath, config.stash.setdefault(_CHECKED, set())
        self._data, self._mode, self._catalogue, self._guard = data, mode, catalogue, guard
        self._shows_all_frames = config.getoption("fulltrace")

    def __call__(
        self,
        name: str,
        real: PathLike | None = None,
        *,
        size: int | None = None,
        layout: str | None = None,
        **recording: Any,
    ) -> Path:
        """`recording` holds `sample`, the options of `Contract.record`, and those of the files' format.

        There `columns` is a list of those to read. As a mapping, it overrides columns of the twin.
        """
        __tracebackhide__ = True
        size = None if size is None else arguments.integer("size", size, 1)
        with self._guard.paused():
            if isinstance(name, str) and name in entries:
                if recording:
                    raise dc.ArgumentError(
                        f"{name!r} is in the catalogue, so nothing is recorded and {next(iter(recording))}= has no "
                        "use. To record your own copy, give it another name."
                    )
                path = self._catalogue.path(
                    name, None if real is None else partial(self._real, name, real), size, layout
                )
            elif layout is not None:
                raise dc.ArgumentError(
                    f"layout= is for a name from the catalogue. {name!r} is none, so it has its real files' layout."
                )
            else:
                path = self._recorded(name, real, size, recording)
            if where := self._where(name, real):
                self._guard.protect(name, where, [path, self._data.contracts.folder])
        return path

    def _recorded(self, name: str, real: PathLike | None, size: int | None, options: dict[str, Any]) -> Path:
        __tracebackhide__ = True
        columns = options.pop("columns") if isinstance(options.get("columns"), Mapping) else {}
        sample = options.pop("sample", False)
        recording = {key: value for key, value in options.items() if key in RECORDING_OPTIONS}
        reading = {key: value for key, value in options.items() if key not in recording}

        def load() -> Any:
            from datasets_core.formats.opening import DataFiles

            own = {key: value for key, value in reading.items() if key != "format"}
            return DataFiles(self._real(name, real), reading.get("format"), own, recording.get("keep"))

        asked = Asked(name, "train", size, sample, load, recording).checked(columns)
        files = _Files(self._data, asked, reading)
        fake = files.sample if sample else partial(files.twin, columns)
        try:
            return self._data.serve(asked, self._mode, fake, partial(self._checked_real, files, real), files.spoilt)
        except dc.DatasetError as error:
            # Its message names the cause. Only overrides put code of the user's own into the frames below.
            if columns or self._shows_all_frames:
                raise
            raise error.with_traceback(None) from None

    def _checked_real(self, files: _Files, real: PathLike | None) -> Path:
        __tracebackhide__ = True
        from datasets_core.formats.one_reading import one_reading

        asked = files.asked
        with one_reading():
            files.contract()
            path = self._real(asked.name, real)
            if (asked.name, path) not in self._checked:
                self._data.contracts.check(asked, path)
                self._checked.add((asked.name, path))
            return files.real(path)

    def _where(self, name: str, real: PathLike | None) -> Path | None:
        if real is not None:
            return self._root / Path(real).expanduser()
        return self._data.root and self._data.root / name

    def _real(self, name: str, real: PathLike | None) -> Path:
        __tracebackhide__ = True
        if (path := self._where(name, real)) is None:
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


class _Files:
    """The paths that one call may give."""

    def __init__(self, data: Data, asked: Asked, reading: dict[str, Any]) -> None:
        self._data, self.asked, self._reading = data, asked, reading

    def contract(self) -> dc.Contract:
        __tracebackhide__ = True
        contract = self._data.contracts.get(self.asked)
        _recorded_files(self.asked.name, contract, self._reading)
        return contract

    def twin(self, columns: Mapping[str, Any]) -> Path:
        __tracebackhide__ = True
        name, seed = self.asked.name, self._data.seed

        def write(folder: Path) -> tuple[Path, Sequence[str]]:
            contract = self.contract()
            path = our_stubs().write_files(contract, folder, size=self._sizes(), seed=seed, columns=columns)
            return path, contract.warnings

        key: tuple[object, ...] = (seed, self.asked.size, sorted({**self.asked.recording, **self._reading}.items()))
        if columns:
            writing = our_stubs("_files.recorded")
            key += (writing.digest_of_overrides(self.contract(), self._sizes(), seed, columns),)
        # A twin in the cache was made by a call with these very options, so its contract need not be read again.
        path, warnings = self._data.folders.twin(name, self._data.contracts.hash_of(self.asked), key, write)
        self._data.note_warnings(name, warnings)
        return path

    def sample(self) -> Path:
        __tracebackhide__ = True
        with self._data.samples.opened(self.asked, size := self._largest_size()) as sample:
            if size < sample.size:
                return self._subset(sample.path, sample.digest, size, self._data.seed)
            return sample.copy_to(self._data.folders.fresh(self.asked.name))

    def real(self, path: Path) -> Path:
        """`path` has passed its check."""
        __tracebackhide__ = True
        self._data.samples.renew(self.asked, self._largest_size())
        size = self.asked.size or (self._largest_size() if self._data.variant.proves else None)
        return path if size is None else self._subset(path, str(path), size, self._data.seed_of_subset(self.asked))

    def spoilt(self, spoiler: Any, sound: Path) -> Path:
        name = self.asked.name
        folder = self._data.folders.fresh(name)
        spoiler.files(sound, folder, self.contract())
        return folder if sound.is_dir() else folder / sound.name

    def _subset(self, path: Path, source: str, size: int, seed: int) -> Path:
        from datasets_core.contracts.api.samples.subsets import write_real_subset

        write = partial(write_real_subset, self.contract(), path, size=size, seed=seed)
        folder = self._data.folders.subset(self.asked.name, (source, seed, size), write)
        return folder if path.is_dir() else folder / path.name

    def _largest_size(self) -> int:
        sizes = self._sizes()
        return sizes if isinstance(sizes, int) else max(sizes.values())

    def _sizes(self) -> int | dict[str, int]:
        """The rows of each split's twin, or of the largest of related tables."""
        from datasets_core.contracts.api.contract import tables_of

        contract, size = self.contract(), self.asked.size
        if tables_of(contract):
            return min(size or FAKE_SIZE, contract.rows)
        # Some loaders refuse an empty class folder, and the real data has none.
        classes = len(contract.spec[contract.label].classes or ()) if contract.label else 0
        splits = _recorded_files(self.asked.name, contract, self._reading).splits
        return {split: min(size or max(FAKE_SIZE, classes), each.rows) for split, each in splits.items()}


def _recorded_files(name: str, contract: dc.Contract, reading: dict[str, Any]) -> Files:
    """Fake mode refuses the options that recording would, and those that the contract has otherwise."""
    __tracebackhide__ = True
    from datasets_core.contracts.api.contract import files_of

    if (files := files_of(contract)) is None:
        pytest.fail(
            f"The contract of {name!r} was not recorded from a path, so it knows no files. {RECORD_AGAIN}", False
        )
    recorded = {**files.subset_options(), "format": files.format.name}
    for option, value in reading.items():
        arguments.one_of("option", option, [*RECORDING_OPTIONS, "sample", "format", *files.format.options])
        if type(value) is type(recorded.get(option)) and isinstance(value, str | int) and value != recorded[option]:
            pytest.fail(
                f"{name!r} was recorded with {option}={recorded[option]!r}, not {value!r}. {RECORD_AGAIN}", False
            )
    return files
