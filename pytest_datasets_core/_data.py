"""What the fixtures serve."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pytest

from datasets_core import Contract, DatasetNotFoundError, Pipeline
from datasets_core.catalogue.load import LoadArguments, Loader, load_real, substituted
from datasets_core.errors import DownloadError

from ._contracts import Contracts
from ._stubs import our_stubs

#: The contracts by path. They outlive a seed, so that each is recorded and read once.
_LOADED = pytest.StashKey[dict[Path, Contract]]()


class Data:
    """There is one for each seed, so that pytest makes the fixtures that hold data afresh when the seed changes."""

    def __init__(self, config: pytest.Config, seed: int) -> None:
        self.seed = seed
        # Tests may change folder, so both are made absolute: a flag from where pytest was started.
        flag, ini = config.getoption("dataset_root"), config.getini("dataset_root")
        base = config.invocation_params.dir if flag else config.rootpath
        self.root = base / Path(flag or ini).expanduser() if flag or ini else None
        self._download = bool(config.getoption("dataset_download"))
        self._stubs = our_stubs()
        folder = config.rootpath / config.getini("dataset_contracts")
        loaded = config.stash.setdefault(_LOADED, {})
        record, force = bool(config.getoption("dataset_record")), bool(config.getoption("dataset_force"))
        self.contracts = Contracts(folder, record, force, self.seed, self._stubs, loaded)

    def factory(self, mode: str) -> Callable[..., Pipeline]:
        def dataset_factory(name: str, split: str = "train", size: int | None = None) -> Pipeline:
            __tracebackhide__ = True
            asked = LoadArguments.checked(name, split, size, self.seed)
            if mode == "real":
                return self.real(asked, load_real)
            fake: Pipeline = self._stubs.twin(name, split, seed=self.seed, size=asked.fake_size())
            return fake

        return dataset_factory

    def swapped(self, mode: str) -> AbstractContextManager[None]:
        return substituted(self.real) if mode == "real" else self._stubs.fake_datasets(seed=self.seed)

    def minddata(self, *args: Any, **options: Any) -> Any:
        return self._stubs.MindData(*args, **{"seed": self.seed, **options})

    def idx_folder(self, folder: Path, name: Any, **options: Any) -> Path:
        self._stubs.write_idx_folder(folder, name, **{"seed": self.seed, **options})
        return folder

    def real(self, asked: LoadArguments, loader: Loader) -> Pipeline:
        """Real data from the root that the code under test names or, failing that, from --dataset-root."""
        __tracebackhide__ = True
        if asked.root is not None and self.root is not None:
            try:
                return loader(asked._replace(download=False))
            except DatasetNotFoundError:
                pass
        try:
            return loader(asked._replace(root=self.root or asked.root, download=self._download))
        except DownloadError:
            raise
        except DatasetNotFoundError as error:
            raise DatasetNotFoundError(
                f"{error}\nReal mode never falls back to fake data. "
                "Pass --dataset-root=FOLDER, or --dataset-download to fetch it."
            ) from None
