"""The pytest plugin: fixtures that serve fake or real data, as `--dataset-mode` says.

pytest imports this in every project that has the package installed. So it holds only options, hooks
and fixture stubs, and NumPy and the library are imported when a fixture is first used.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

from ._numbers import NumberSummary
from ._runs import RunMarker
from ._seeds import first_seed
from ._verdicts import VerdictSummary

if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

    from datasets_core import Pipeline
    from stubs import MindData

    from ._data import Data

__all__: list[str] = []

_MODES = ("fake", "real", "both")
#: Each seed is a collected test, so a seed typed in place of a count could fill the memory.
_MOST_SEEDS = 1000


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("datasets-core")
    for name, details, text in (
        ("mode", {"choices": _MODES}, "run data tests on fake data (default), real data, or both"),
        ("root", {"metavar": "FOLDER"}, "where the real datasets are"),
        ("seed", {"type": int, "metavar": "N"}, "the seed of fake data and of subsets (default 0)"),
    ):
        group.addoption(f"--dataset-{name}", help=text, **details)
        parser.addini(f"dataset_{name}", text)
    group.addoption("--dataset-seeds", type=int, metavar="N", help="run each data test with N seeds")
    group.addoption("--dataset-download", action="store_true", help="download real datasets that are missing")
    group.addoption("--dataset-record", action="store_true", help="record the contracts that the tests use")
    group.addoption("--dataset-force", action="store_true", help="record though a split has gone or shrunk by half")
    parser.addini("dataset_contracts", "the folder of recorded contracts", default="contracts")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "real_dataset: run on real data only; skipped with --dataset-mode fake")
    if _mode(config) not in _MODES:
        raise pytest.UsageError(f"dataset_mode is {_mode(config)!r}. Set it to one of: {', '.join(_MODES)}.")
    if (count := config.getoption("dataset_seeds")) is not None and not 1 <= count <= _MOST_SEEDS:
        raise pytest.UsageError(
            f"--dataset-seeds is how many seeds to try, from 1 to {_MOST_SEEDS}, not {count}. "
            "To choose one seed, pass --dataset-seed."
        )
    if config.getoption("dataset_force") and not config.getoption("dataset_record"):
        raise pytest.UsageError("--dataset-force acts only on a recording. Pass --dataset-record too.")
    if config.getoption("dataset_record"):
        from ._recorded import RecordedSummary

        config.pluginmanager.register(RecordedSummary(), "datasets-core-recorded")
    config.pluginmanager.register(RunMarker(_mode(config)), "datasets-core-runs")
    config.pluginmanager.register(NumberSummary(), "datasets-core-numbers")
    if _mode(config) == "both" or count:
        config.pluginmanager.register(VerdictSummary(), "datasets-core-verdicts")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "_datasets_core" in metafunc.fixturenames and (count := metafunc.config.getoption("dataset_seeds")):
        first = first_seed(metafunc.config)
        seeds = range(first, first + count)
        metafunc.parametrize("_datasets_core", seeds, ids="seed{}".format, indirect=True, scope="session")
    if "dataset_mode" in metafunc.fixturenames and _mode(metafunc.config) == "both":
        if any("dataset_mode" in _argnames(mark) for mark in metafunc.definition.iter_markers("parametrize")):
            return
        modes = ["real"] if metafunc.definition.get_closest_marker("real_dataset") else ["fake", "real"]
        metafunc.parametrize("dataset_mode", modes, indirect=True, scope="session")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if _mode(config) == "fake":
        for item in items:
            if item.get_closest_marker("real_dataset"):
                item.add_marker(pytest.mark.skip(reason="needs real data: run with --dataset-mode real or both"))


def _argnames(parametrize: pytest.Mark) -> list[str]:
    names = parametrize.args[0] if parametrize.args else parametrize.kwargs.get("argnames", ())
    return [name.strip() for name in (names.split(",") if isinstance(names, str) else names)]


def _mode(config: pytest.Config) -> str:
    return str(config.getoption("dataset_mode") or config.getini("dataset_mode") or "fake")


@pytest.fixture(scope="session")
def _datasets_core(request: pytest.FixtureRequest) -> Generator[Data, None, None]:
    from ._data import Data
    from ._hooks import DataTestHooks

    data = Data(request.config, request.param if hasattr(request, "param") else first_seed(request.config))
    hooks = DataTestHooks(data, _mode(request.config))
    request.config.pluginmanager.register(hooks, "datasets-core-data-tests")
    yield data
    request.config.pluginmanager.unregister(hooks)


@pytest.fixture(scope="session")
def dataset_mode(request: pytest.FixtureRequest, _datasets_core: Data) -> str:
    """The data that this test runs on: "fake" or "real"."""
    mode = str(getattr(request, "param", _mode(request.config)))
    if mode not in ("fake", "real"):
        pytest.fail(
            "With --dataset-mode both, name the dataset fixture as an argument of a plain pytest test or of its "
            "fixtures. A test that asks for it later, or a unittest class, cannot be run twice.",
            pytrace=False,
        )
    return mode


@pytest.fixture(scope="session")
def dataset_factory(_datasets_core: Data, dataset_mode: str) -> Callable[..., Pipeline]:
    """`dataset_factory(name, split="train", size=None)`: a fresh pipeline, real or its twin."""
    return _datasets_core.factory(dataset_mode)


@pytest.fixture(scope="session")
def dataset_contract(_datasets_core: Data, dataset_mode: str) -> Callable[..., Pipeline]:
    """`dataset_contract(name, loader, split="train", size=None)`: your own data, checked, or its twin."""
    return partial(_datasets_core.contracts.pipeline, dataset_mode)


@pytest.fixture(scope="session")
def dataset_lookalike(_datasets_core: Data, dataset_mode: str) -> Callable[..., Any]:
    """`dataset_lookalike(name, loader, split="train", size=None)`: what your loader returns, checked, or its like."""
    return partial(_datasets_core.contracts.lookalike, dataset_mode)


@pytest.fixture(scope="session")
def dataset_path(
    request: pytest.FixtureRequest, _datasets_core: Data, dataset_mode: str, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Callable[..., Path]]:
    """`dataset_path(name, real=None, size=None)`: the path of your own files, checked, or of their twin."""
    from ._folders import Folders
    from ._paths import Paths

    folders = Folders(request.config, tmp_path_factory)
    request.config.pluginmanager.register(folders)
    yield Paths(request.config, _datasets_core, dataset_mode, folders)
    request.config.pluginmanager.unregister(folders)


@pytest.fixture
def swap_datasets(_datasets_core: Data, dataset_mode: str) -> Iterator[None]:
    """Makes `datasets_core.load` and `datasets_core.mnist` follow the mode for the length of the test."""
    with _datasets_core.swapped(dataset_mode):
        yield


@pytest.fixture(scope="session")
def minddata_factory(_datasets_core: Data) -> Callable[..., MindData]:
    """`stubs.MindData`, seeded by --dataset-seed. It is fake in every mode."""
    return _datasets_core.minddata


@pytest.fixture(scope="session")
def idx_folder_factory(_datasets_core: Data, tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Path]:
    """`idx_folder_factory(name="mnist", **options)`: `stubs.write_idx_folder` in a new temporary folder."""

    def make(name: str = "mnist", **options: object) -> Path:
        return _datasets_core.idx_folder(tmp_path_factory.mktemp("idx"), name, **options)

    return make
