"""`Served`: what a data fixture gave to a test, for the test's report."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pytest


class Served(NamedTuple):
    #: The name of the contract's file, if the data was recorded in this project.
    contract: str | None = None
    #: What fake mode serves for it: "twin" or "sample".
    stand_in: str = "twin"
    #: Sentences to add to a failure.
    warnings: Sequence[str] = ()
    #: With --dataset-mutate: those that suit the data.
    mutations: Sequence[str] = ()
    #: Makes the stand-in and the real rows again, and says how they differ.
    differences: Callable[[], list[str]] = list


#: All that a test and its fixtures have been given.
SERVED = pytest.StashKey[list[Served]]()
