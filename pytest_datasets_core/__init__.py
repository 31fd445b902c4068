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

from ._guard import Guard
from ._options import compares, first_seed, mode_of, proves
from ._runs import RunLog
from ._variants import Variant, Variants, variants_of

if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

    from datasets_core import Pipeline
    from stubs import MindData

    from ._catalogue import Catalogue
    from ._data import Data

__all__: list[str] = []

_MODES = ("fake", "real", "both")
#: Each seed is a collected test, so a seed typed in place of a count could fill the memory.
_MOST_SEEDS = 1000
_GUARD = "datasets-core-guard"
_LOG = pytest.StashKey[RunLog]()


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
    group.addoption("--dataset-record", action="store_true", help="record contracts, and prove them with the tests")
    group.addoption("--dataset-mutate", action="store_true", help="run each passing data test again on spoilt data")
    group.addoption("--dataset-force", action="store_true", help="record though a split has gone or shrunk by half")
    parser.addini("dataset_contracts", "the folder of recorded contracts", default="contracts")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "real_dataset: run on real data only; skipped with --dataset-mode fake")
    config.addinivalue_line("markers", "no_mutation: not about learning, so --dataset-mutate leaves it out")
    if mode_of(config) not in _MODES:
        raise pytest.UsageError(f"dataset_mode is {mode_of(config)!r}. Set it to one of: {', '.join(_MODES)}.")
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
    log = config.stash[_LOG] = RunLog(mode_of(config), explains_failures=compares(config))
    config.pluginmanager.register(log, "datasets-core-runs")
    config.pluginmanager.register(Guard(config.rootpath, mode_of(config)), _GUARD)
    if proves(config) or config.getoption("dataset_mutate"):
        config.pluginmanager.register(Variants(log), "datasets-core-variants")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "_datasets_core" not in metafunc.fixturenames:
        return
    config = metafunc.config
    names_its_mode = any("dataset_mode" in _argnames(each) for each in metafunc.definition.iter_markers("parametrize"))
    needs_real_data = metafunc.definition.get_closest_marker("real_dataset") is not None
    is_proved = proves(config) and not names_its_mode and not needs_real_data
    if variants := variants_of(metafunc, is_proved, config.getoption("dataset_mutate")):
        metafunc.parametrize("_dataset_variant", variants.values(), ids=list(variants), indirect=True, scope="session")
    if count := config.getoption("dataset_seeds"):
        first = first_seed(config)
        seeds = range(first, first + count)
        metafunc.parametrize("_datasets_core", seeds, ids="seed{}".format, indirect=True, scope="session")
    if "dataset_mode" in metafunc.fixturenames and mode_of(config) == "both" and not names_its_mode:
        modes = ["real"] if needs_real_data else ["fake", "real"]
        metafunc.parametrize("dataset_mode", modes, indirect=True, scope="session")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if mode_of(config) == "fake":
        for item in items:
            if item.get_closest_marker("real_dataset"):
                item.add_marker(pytest.mark.skip(reason="needs real data: run with --dataset-mode real or both"))


def pytest_sessionfinish(session: pytest.Session) -> None:
    """Most disagreements have a failed run. One between an expected failure and a pass has none."""
    if compares(session.config) and session.exitstatus == pytest.ExitCode.OK:
        from ._summaries import agreement

        if agreement.fails(session.config.stash[_LOG].on_sound_data()):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if config.stash[_LOG].results:
        from . import _summaries

        _summaries.write(terminalreporter, config.stash[_LOG], compares(config))


def _argnames(parametrize: pytest.Mark) -> list[str]:
    names = parametrize.args[0] if parametrize.args else parametrize.kwargs.get("argnames", ())
    return [name.strip() for name in (names.split(",") if isinstance(names, str) else names)]


@pytest.fixture(scope="session")
def _dataset_variant(request: pytest.FixtureRequest) -> Variant:
    variant: Variant = getattr(request, "param", Variant())
    return variant


@pytest.fixture(scope="session")
def _datasets_core(
    request: pytest.FixtureRequest, _dataset_variant: Variant, tmp_path_factory: pytest.TempPathFactory
) -> Generator[Data, None, None]:
    from ._data import Data
    from ._hooks import DataTestHooks
    from ._progress import shown_despite_capture

    config = request.config
    seed = request.param if hasattr(request, "param") else first_seed(config)
    data = Data(config, seed, _dataset_variant, tmp_path_factory)
    plugins = [DataTestHooks(data, mode_of(config)), data.folders]
    for plugin in plugins:
        config.pluginmanager.register(plugin)
    with shown_despite_capture(config):
        yield data
    for plugin in plugins:
        config.pluginmanager.unregister(plugin)


@pytest.fixture(scope="session")
def dataset_mode(request: pytest.FixtureRequest, _datasets_core: Data) -> str:
    """The data that this test runs on: "fake" or "real"."""
    mode = "real" if _datasets_core.variant.proves else str(getattr(request, "param", mode_of(request.config)))
    if mode not in ("fake", "real"):
        pytest.fail(
            "With --dataset-mode both, name the dataset fixture as an argument of a plain pytest test or of its "
            "fixtures. A test that asks for it later, or a unittest class, cannot be run twice.",
            pytrace=False,
        )
    return mode


@pytest.fixture(scope="session")
def _dataset_catalogue(request: pytest.FixtureRequest, _datasets_core: Data, dataset_mode: str) -> Catalogue:
    from ._catalogue import Catalogue

    return Catalogue(_datasets_core, dataset_mode, bool(request.config.getoption("dataset_download")))


@pytest.fixture(scope="session")
def dataset_factory(_dataset_catalogue: Catalogue) -> Callable[..., Pipeline]:
    """`dataset_factory(name, split="train", size=None)`: a fresh pipeline, real or its twin."""
    return _dataset_catalogue.pipeline


@pytest.fixture(scope="session")
def dataset_contract(_datasets_core: Data, dataset_mode: str) -> Callable[..., Pipeline]:
    """`dataset_contract(name, loader, split="train", size=None, sample=False)`: the same, as a pipeline."""
    from ._loaders import Loaders

    return Loaders(_datasets_core, dataset_mode).pipeline


@pytest.fixture(scope="session")
def dataset_lookalike(_datasets_core: Data, dataset_mode: str) -> Callable[..., Any]:
    """`dataset_lookalike(name, loader, split="train", size=None, sample=False)`: what it returns, or a stand-in."""
    from ._loaders import Loaders

    return Loaders(_datasets_core, dataset_mode).lookalike


@pytest.fixture(scope="session")
def dataset_path(
    request: pytest.FixtureRequest, _datasets_core: Data, dataset_mode: str, _dataset_catalogue: Catalogue
) -> Callable[..., Path]:
    """`dataset_path(name, real=None, size=None, sample=False)`: the path of your own files, or of their stand-in."""
    from ._paths import Paths

    guard: Any = request.config.pluginmanager.get_plugin(_GUARD)
    return Paths(request.config, _datasets_core, dataset_mode, _dataset_catalogue, guard)


@pytest.fixture
def swap_datasets(_dataset_catalogue: Catalogue) -> Iterator[None]:
    """Makes `datasets_core.load` and `datasets_core.mnist` follow the mode for the length of the test."""
    with _dataset_catalogue.swapped():
        yield


@pytest.fixture(scope="session")
def minddata_factory(_datasets_core: Data) -> Callable[..., MindData]:
    """`stubs.MindData`, seeded by --dataset-seed. It is fake in every mode."""
    from ._catalogue import minddata

    return partial(minddata, _datasets_core)


@pytest.fixture(scope="session")
def idx_folder_factory(_datasets_core: Data, tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Path]:
    """`idx_folder_factory(name="mnist", **options)`: `stubs.write_idx_folder` in a new temporary folder."""
    from ._catalogue import idx_folder

    def make(name: str = "mnist", **options: object) -> Path:
        return idx_folder(_datasets_core, tmp_path_factory.mktemp("idx"), name, **options)

    return make
