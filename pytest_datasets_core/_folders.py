"""Where twins and subsets are kept. Each is made once, and a test gets a copy, so that it can spoil no other's."""

from __future__ import annotations

import hashlib
import io
import json
import os
import shutil
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pytest

import datasets_core as dc
from datasets_core.host import atomic, partial_files

from ._stubs import our_stubs

T = TypeVar("T")

#: Writes the folder that it is given, all of it or nothing.
Write = Callable[[Path], object]
#: Also gives the path in that folder that stands for the real one, and the warnings that go with the twin.
WriteTwin = Callable[[Path], tuple[Path, Sequence[str]]]

_TWINS = "datasets-core-twins"
#: What an entry of the cache holds.
_FILES, _FACTS = "files", "facts.json"
_BYTES_PER_COPY = 1 << 16

#: A larger copy goes when its test or fixture ends. A smaller one stays, as a `tmp_path` does, to be looked at.
_LARGEST_KEPT = 16 * 2**20


class Folders:
    """It is a pytest plugin too, to see tests and fixtures end."""

    def __init__(self, config: pytest.Config, temporary: pytest.TempPathFactory) -> None:
        self._config, self._temporary = config, temporary
        self._large: list[Path] = []

    @property
    def shared(self) -> Path:
        """A temporary folder of this run, which all workers of pytest-xdist have in common."""
        own = self._temporary.getbasetemp()
        return own.parent if hasattr(self._config, "workerinput") else own

    def twin(self, name: str, source: str, key: tuple[object, ...], write: WriteTwin) -> tuple[Path, list[str]]:
        """The path of a twin's files, and its warnings."""
        return self._cached(name, source, key, lambda entry: self._from_cache(entry, name, write))

    def rows(self, name: str, source: str, key: tuple[object, ...], make: Callable[[Any], Any]) -> Any:
        """A `StoredTwin`, or None if it cannot be stored. `make` is given that class, and returns either."""
        return self._cached(name, source, ("rows", *key), partial(_stored_rows, make=make))

    def subset(self, name: str, key: tuple[object, ...], write: Write) -> Path:
        """Real rows may change and may be private, so they are kept for this run only, in its temporary folder."""
        folder = self._temporary.getbasetemp() / "datasets-core-subsets" / _hashed(name, *key)
        if not folder.is_dir():
            write(folder)
        return self.copy(folder, name, str(folder))

    def fresh(self, name: str) -> Path:
        """A path at which nothing is yet. What is put there goes when its test or fixture ends."""
        self._large.append(folder := self._temporary.mktemp("dataset") / name)
        return folder

    def _cached(self, name: str, source: str, key: tuple[object, ...], get: Callable[[Path], T]) -> T:
        """Kept in pytest's cache, for later runs and other workers.

        All that was made from another `source`, or by another release, is dropped from there.
        """
        entry = Path(name, _hashed(dc.__version__, source), _hashed(*key))
        # There is no cache with `-p no:cacheprovider`.
        if hasattr(self._config, "cache"):
            try:
                return get(self._config.cache.mkdir(_TWINS) / entry)
            except OSError as error:
                # The cache may be read-only, full, another user's, or only partly there. Our own errors are `write`'s.
                if isinstance(error, dc.DatasetError) and not isinstance(error, dc.DiskFullError):
                    raise
        return get(self._temporary.getbasetemp() / _TWINS / entry)

    def _from_cache(self, entry: Path, name: str, write: WriteTwin) -> tuple[Path, list[str]]:
        if not entry.is_dir():
            _fill(entry, write)
        path, warnings, named_root = json.loads((entry / _FACTS).read_bytes())
        return self.copy(entry / _FILES, name, named_root) / path, warnings

    def copy(self, folder: Path, name: str, named_root: str | None) -> Path:
        """`named_root` is what absolute paths in its files call the folder, if it may have any."""
        copy = self._temporary.mktemp("dataset") / name
        if _copy_tree(str(folder), str(copy)) > _LARGEST_KEPT:
            self._large.append(copy)
        if named_root:
            from datasets_core.formats.relocation import relocate

            relocate(copy, Path(named_root), copy)
        return copy

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Generator[None, Any, Any]:
        return (yield from self._removing_copies_with(request))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        return (yield from self._removing_copies_with(item))

    def _removing_copies_with(self, owner: pytest.Item | pytest.FixtureRequest) -> Generator[None, Any, Any]:
        outer, self._large = self._large, []
        # Added first, so that it runs after the owner's own teardown.
        owner.addfinalizer(partial(_remove, self._large))
        try:
            return (yield)
        finally:
            self._large = outer


def _fill(entry: Path, write: WriteTwin) -> None:
    """One worker writes the entry, all of it or nothing, while the others wait."""
    from filelock import FileLock

    from datasets_core.formats.relocation import relocate
    from datasets_core.formats.staging import staged

    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{entry}.lock"):
        if not entry.is_dir():
            with staged(entry) as stage:
                path, warnings = write(stage / _FILES)
                named_root = str(entry / _FILES) if relocate(stage, stage, entry) else None
                (stage / _FACTS).write_text(json.dumps([str(path.relative_to(stage / _FILES)), warnings, named_root]))
    _drop_others(entry)


def _stored_rows(entry: Path, make: Callable[[Any], Any]) -> Any:
    import msgspec

    stored_twin = our_stubs("_twins.stored").StoredTwin
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return stored_twin.decode(entry.read_bytes())
    if stored := make(stored_twin):
        with atomic.replacing(entry) as file:
            file.write(stored.encode())
        _drop_others(entry)
    return stored


def _drop_others(entry: Path) -> None:
    partial_files.clear_abandoned(entry.parents[1])
    for stale in set(entry.parents[1].iterdir()) - {entry.parent}:
        with suppress(OSError):
            _drop(stale)


def _drop(stale: Path) -> None:
    """Remove the entries of another contract or release, unless another run is writing one."""
    partial_files.clear_abandoned(stale)
    if not any(map(partial_files.is_partial, [stale, *stale.iterdir()])):
        # Moved away first: if this run is killed, half an entry must not be left to pass for a whole one.
        with partial_files.created_folder(stale.parent) as doomed:
            stale.rename(doomed / stale.name)


def _copy_tree(source: str, copy: str) -> int:
    """Returns the bytes copied. For small images, `shutil.copytree` spends most of its time on its own checks."""
    os.mkdir(copy)  # noqa: PTH102
    size = 0
    with os.scandir(source) as entries:
        for entry in entries:
            if entry.is_dir():
                size += _copy_tree(entry.path, f"{copy}/{entry.name}")
                continue
            with io.FileIO(entry.path) as old, open(f"{copy}/{entry.name}", "wb", _BYTES_PER_COPY) as new:  # noqa: PTH123
                while piece := old.read(_BYTES_PER_COPY):
                    size += new.write(piece)
    return size


def _remove(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def _hashed(*key: object) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:16]
