import importlib
import os
import re
import shutil
import socket
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import datasets_core as dc
from datasets_core.catalogue import registry
from datasets_core.contracts.base.kind import kinds
from datasets_core.contracts.base.rule import rules
from datasets_core.formats.registry import formats

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def members_are_imported():
    """`pytester` forgets the modules that a run in this process imported, and a second import would register twice."""
    importlib.import_module("datasets_core.contracts.api.record")
    kinds.by_tag(), rules.by_tag(), formats()


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """No test reaches a mirror, the user's cache, or another test's registrations."""
    folder = tmp_path_factory.mktemp("cache")
    for name in [name for name in os.environ if name.startswith("DATASETS_CORE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DATASETS_CORE_OFFLINE", "1")
    monkeypatch.setenv("DATASETS_CORE_CACHE", str(folder))
    before = dict(registry.entries)
    yield folder
    registry.entries.clear()
    registry.entries.update(before)


@pytest.fixture(scope="session")
def few_plugins():
    """Flags for a pytest run inside a test. Other packages' plugins would double the time that it takes to start."""
    return [
        f"-pno:{name}"
        for name in ("anyio", "faker", "huggingface_hub", "hypothesispytest", "pytest_cov", "rerunfailures")
    ]


def _real_files(variable, default=None):
    folder = os.environ.get(variable, default)
    if folder and Path(folder).is_dir():
        return Path(folder).resolve()
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Set {variable}; see docs/architecture.md.")


@pytest.fixture(scope="session")
def fashion_dir():
    return _real_files("FASHION_MNIST_DIR", "/usr/share/datasets/fashion-mnist")


@pytest.fixture(scope="session")
def mnist_files():
    """A folder with MNIST's test split in mnist/ and QMNIST's label files in qmnist/."""
    return _real_files("MNIST_FILES_DIR")


@pytest.fixture(scope="session")
def whole():
    """All of an unbatched pipeline, as one array for each column."""
    return lambda dataset: next(iter(dataset.batch(len(dataset))))


@pytest.fixture(scope="session")
def numbers():
    """A pipeline whose one column, x, counts its rows."""
    return lambda count: dc.ArrayDataset({"x": np.arange(count)})


@pytest.fixture(scope="session")
def values():
    """The first column of one pass, as lists."""
    return lambda items: [item[0].tolist() for item in items]


@pytest.fixture
def producers():
    """The producer threads that are alive and that this test started."""
    before = set(threading.enumerate())
    return lambda: [each for each in set(threading.enumerate()) - before if "producer" in each.name]


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "The condition never came true."
            time.sleep(0.005)

    return wait


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class CountingSource:
    spec = dc.Spec(x=((), "int64"))

    def __init__(self, length):
        self.length, self.reads = length, []

    def __len__(self):
        return self.length

    def read(self, indices):
        self.reads.append(indices.tolist())
        return {"x": indices}


@pytest.fixture(scope="session")
def counting_source():
    return CountingSource


@pytest.fixture(scope="session")
def flowers(mnist_files, tmp_path_factory):
    """750 photographs of varying size in five class folders. Tests must not write there."""
    folder = tmp_path_factory.mktemp("flowers")
    shutil.unpack_archive(mnist_files / "flowers.zip", folder)
    return folder


@pytest.fixture(scope="session")
def fortunes():
    """The different entries of one of Debian's fortune files, without their colour codes."""
    folder = _real_files("FORTUNES_DIR", "/usr/share/games/fortunes")

    def read(name):
        entries = re.sub(r"\x1b\[[\d;]*m", "", (folder / name).read_text("utf-8")).split("\n%\n")
        return list(dict.fromkeys(entry.strip() for entry in entries if entry.strip(" \n%")))

    return read
