"""Hooks that exist only once a data fixture is in use: releasing queues, and saying how to replay a failure."""

from __future__ import annotations

import os
import shlex
from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from datasets_core.pipeline.device_queue import DeviceQueue, live_queues

from ._data import Data
from ._options import proves
from ._runs import run_of, uses_data
from ._served import SERVED, Served


class DataTestHooks:
    def __init__(self, data: Data, mode: str) -> None:
        self._data, self._mode = data, mode
        #: What each fixture was given, and under "" what the running test asked for.
        self._served: dict[str, list[Served]] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: pytest.FixtureRequest) -> Generator[None, Any, Any]:
        """Queues that a fixture makes last as long as it does, whatever its scope."""
        if "_datasets_core" not in request.fixturenames:
            return (yield)
        try:
            return (yield from _releasing(request))
        finally:
            self._take_served(fixturedef.argname)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        if not uses_data(item):
            return (yield)
        try:
            return (yield from _releasing(item))
        finally:
            self._take_served("")

    def _take_served(self, owner: str) -> None:
        self._served[owner], self._data.served = self._data.served, []

    @pytest.hookimpl(specname="pytest_runtest_makereport", tryfirst=True)
    def pytest_note_what_was_served(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """No wrapper, so that all of those see it."""
        if uses_data(item) and call.when != "teardown":
            owners = [*getattr(item, "fixturenames", ()), *([""] if call.when == "call" else [])]
            item.stash[SERVED] = [each for owner in owners for each in self._served.get(owner, ())]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if outcomes := self._data.contracts.outcomes:
            # A plain attribute, which pytest-xdist carries from its workers to the summary.
            report.dataset_recorded, self._data.contracts.outcomes = list(map(tuple, outcomes)), []
        if report.failed and uses_data(item):
            _, mode, seed, _ = run_of(item, self._mode)
            # An id that names a mode, a seed or a variant exists only with the flag that asks for it.
            flags = ["--dataset-record" if proves(item.config) else f"--dataset-mode={self._mode}"]
            flags += [f"--dataset-seed={self._data.seed}"]
            flags += ["--dataset-mutate"] if item.config.getoption("dataset_mutate") else []
            flags += [] if seed is None else ["--dataset-seeds=1"]
            flags += [f"--dataset-root={self._data.root}"] if self._data.root else []
            path = _as_typed(item.path, item.config.invocation_params.dir)
            replay = shlex.join(["pytest", f"{path}::{str(item.nodeid).partition('::')[2]}", *flags])
            text = f"mode: {mode}, seed: {self._data.seed}\nreplay: {replay}"
            standing = [warning for each in item.stash.get(SERVED, ()) for warning in each.warnings if mode == "fake"]
            text = "\n".join([text, *dict.fromkeys(standing)])
            # On the traceback if there is one, since --show-capture=no hides a report's own sections.
            if hasattr(report.longrepr, "addsection"):
                report.longrepr.addsection("datasets-core", text)
            else:
                report.sections.append(("datasets-core", text))
        return report


def _as_typed(path: Path, start: Path) -> str:
    try:
        return os.path.relpath(path, start)
    except ValueError:  # On Windows no relative path leads to another drive.
        return str(path)


def _releasing(owner: pytest.Item | pytest.FixtureRequest) -> Generator[None, Any, Any]:
    """Release, when `owner` is torn down, the queues that were made meanwhile and belong to no inner fixture."""
    before, made = set(live_queues), list[DeviceQueue]()
    # Added first, so that it runs after the owner's own teardown, which may still use a queue.
    owner.addfinalizer(partial(_release, made))
    try:
        return (yield)
    finally:
        made += set(live_queues) - before
        live_queues.difference_update(made)


def _release(queues: list[DeviceQueue]) -> None:
    for queue in queues:
        queue.release()
