"""Fake mode means no real data: a test whose code opens a real path of `dataset_path` fails, as it would in CI."""

from __future__ import annotations

import os
import sys
import sysconfig
import traceback
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from ._runs import run_of

#: Python's audit events whose first argument is a path that is about to be read.
_EVENTS = frozenset({"open", "os.listdir", "os.scandir", "sqlite3.connect"})
#: A folder of data may be a Python package too.
_CODE = (".py", ".pyc", f"{os.sep}__pycache__")
_OURS = [Path(__file__).parent.with_name(name) for name in ("datasets_core", "stubs", "pytest_datasets_core")]

#: The guard of the test that is running. An audit hook cannot be removed, so there is one, which looks here.
_watching: list[Guard] = []


class Guard:
    """A pytest plugin. It watches the fake-mode tests that use `dataset_path`, and their fixtures."""

    def __init__(self, root: Path, mode: str) -> None:
        self._root, self._mode = root, mode
        #: The names of the datasets by their real paths, and the paths inside those that hold stand-ins.
        self._names: dict[str, str] = {}
        self._exempt: tuple[str, ...] = ()
        self._breaches: list[str] = []
        self._pauses = 0

    def protect(self, name: str, real: Path, stand_ins: list[Path]) -> None:
        """Where the data is not, as in CI, nothing is watched. Nor is a folder that holds the whole project."""
        if real.exists() and not _as_prefix(self._root).startswith(_as_prefix(real)):
            self._names[prefix := _as_prefix(real)] = name
            self._exempt += tuple(
                each for each in map(_as_prefix, stand_ins) if each.startswith(prefix) and each != prefix
            )
            _install_hook()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For the fixture's own work: recording reads the real files in any mode."""
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, Any]:
        return (yield from self._watch(item))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        return (yield from self._watch(item))

    def _watch(self, item: pytest.Item) -> Generator[None, Any, Any]:
        """The test fails even if its code has caught the error."""
        if "dataset_path" not in getattr(item, "fixturenames", ()) or run_of(item, self._mode).mode != "fake":
            return (yield)
        _watching.append(self)
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(os, "access", _access)
                result = yield
        except Exception:
            if not self._breaches:
                raise
        finally:
            _watching.remove(self)
            breaches, self._breaches = self._breaches, []
        if breaches:
            pytest.fail(breaches[0], pytrace=False)
        return result

    def refuse_if_real(self, path: object) -> None:
        if self._pauses or not self._names or not isinstance(path, str | bytes | os.PathLike):
            return
        opened = _as_prefix(os.fsdecode(path))
        name = next((name for real, name in self._names.items() if opened.startswith(real)), None)
        if name is None or opened.startswith(self._exempt) or opened[:-1].endswith(_CODE):
            return
        with self.paused():
            stack = traceback.extract_stack()
        if any(each.filename.startswith("<frozen importlib") and each.name == "_fill_cache" for each in stack):
            return
        line = next((each for each in reversed(stack) if _is_users(each.filename)), stack[-1])
        self._breaches.append(
            f"Fake mode read the real files of {name!r}, so this test would fail wherever they are not.\n"
            f"{line.filename}:{line.lineno} opens {opened[:-1]}:\n    {line.line}\n"
            "Give that code the path that dataset_path returns, or mark the test with @pytest.mark.real_dataset."
        )
        # An ordinary error, which a loader's threads and workers pass on.
        raise PermissionError(self._breaches[-1])


def _as_prefix(path: str | Path) -> str:
    return os.path.join(os.path.normcase(os.path.realpath(path)), "")  # noqa: PTH118


def _is_users(file: str) -> bool:
    installed = [*_OURS, *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib"))]
    is_installed = "site-packages" in file or any(Path(file).is_relative_to(each) for each in installed)
    return not file.startswith("<") and not is_installed


@cache
def _install_hook() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if _watching and event in _EVENTS and (event != "open" or _opens_to_read(*arguments)):
        for guard in _watching[-1:]:
            guard.refuse_if_real(arguments[0])


def _opens_to_read(path: object, mode: str | None, flags: int) -> bool:
    # `os.open` has no mode. A bare name may then be relative to a descriptor, as in `shutil.rmtree`.
    may_be_elsewhere = mode is None and isinstance(path, str) and os.sep not in path
    return not may_be_elsewhere and not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL)


def _access(path: Any, mode: int, _real: Any = os.access, **options: Any) -> Any:
    """MindSpore's readers open their files in C++, which raises no event. But they first ask whether they may."""
    if mode & os.R_OK and not options.get("dir_fd"):
        for guard in _watching[-1:]:
            guard.refuse_if_real(path)
    return _real(path, mode, **options)
