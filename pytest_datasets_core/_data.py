"""`Data`: what the fixtures of one seed and one variant share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pytest

import datasets_core as dc

from ._contracts import Asked, Contracts
from ._folders import Folders
from ._samples import SEED, Samples
from ._served import Served
from ._stubs import our_stubs
from ._variants import CANNOT_SPOIL, Variant

if TYPE_CHECKING:
    from stubs._mutations.spoiler import Spoiler

T = TypeVar("T")

#: They outlive a seed and a variant, so that each contract is recorded and read once.
_STORES = pytest.StashKey[tuple[Contracts, Samples]]()


class Data:
    """There is one for each, so that pytest makes the fixtures that hold data afresh when either changes."""

    def __init__(self, config: pytest.Config, seed: int, variant: Variant, temporary: pytest.TempPathFactory) -> None:
        self.seed, self.variant, self.folders = seed, variant, Folders(config, temporary)
        # Tests may change folder, so both are made absolute: a flag from where pytest was started.
        flag, ini = config.getoption("dataset_root"), config.getini("dataset_root")
        base = config.invocation_params.dir if flag else config.rootpath
        self.root = base / Path(flag or ini).expanduser() if flag or ini else None
        self._mutates = bool(config.getoption("dataset_mutate"))
        if _STORES not in config.stash:
            folder = config.rootpath / config.getini("dataset_contracts")
            contracts = Contracts(folder, config.getoption("dataset_record"), config.getoption("dataset_force"))
            config.stash[_STORES] = contracts, Samples(contracts, self.folders.shared)
        self.contracts, self.samples = config.stash[_STORES]
        #: What has been given out, until the hooks take it.
        self.served: list[Served] = []

    def seed_of_subset(self, asked: Asked) -> int:
        """A recording does not prove a sample by that sample's own rows."""
        return SEED - 1 if asked.sample and self.contracts.records and self.seed == SEED else self.seed

    def note_warnings(self, name: str, warnings: Iterable[str]) -> None:
        """A run that records has issued them itself, so its failures only point to them."""
        texts = dict.fromkeys("see the warnings summary." if self.contracts.records else each for each in warnings)
        self.served.append(Served(warnings=[f"The twin of {name!r} was recorded with a warning: {t}" for t in texts]))

    def serve(
        self, asked: Asked, mode: str, fake: Callable[[], T], real: Callable[[], T], spoil: Callable[[Spoiler, T], T]
    ) -> T:
        """The stand-in of a recorded contract, or its real rows."""
        __tracebackhide__ = True
        stand_in = "sample" if asked.sample else "twin"
        try:
            data = fake() if mode == "fake" else real()
        finally:
            # A real run that fails its check counts as a run of this contract. One whose recording failed does not.
            if not self.contracts.is_unrecorded(asked):
                differences = partial(self._differences, asked, stand_in, fake, real)
                self.served.append(Served(self.contracts.file_of(asked).name, stand_in, differences=differences))
        return self.mutated(data, spoil, lambda: self.contracts.get(asked))

    def mutated(
        self, data: T, spoil: Callable[[Spoiler, T], T], contract: Callable[[], dc.Contract | None] = lambda: None
    ) -> T:
        """The data itself, but in a run on spoilt data."""
        if not self._mutates:
            return data
        mutations = self._spoiling.mutations_of(contract())
        self.served.append(Served(mutations=mutations))
        if self.variant.mutation not in mutations:
            return data
        with _skipping_what_cannot_be_spoilt():
            return spoil(self._spoiling.Spoiler(self.variant.mutation, self.seed), data)

    @cached_property
    def _spoiling(self) -> Any:
        return our_stubs("_mutations.spoiler")

    def _differences(self, asked: Asked, stand_in: str, fake: Callable[[], Any], real: Callable[[], Any]) -> list[str]:
        from ._differences import differences

        served = list(self.served)
        try:
            return differences(lambda: self.contracts.get(asked), stand_in, fake, real)
        finally:
            self.served = served


@contextmanager
def _skipping_what_cannot_be_spoilt() -> Iterator[None]:
    """Or our own error would count as the test's crash."""
    try:
        yield
    except dc.DatasetError as error:
        pytest.skip(f"{CANNOT_SPOIL} {error}")
