"""What the flags and the ini keys ask for."""

from __future__ import annotations

import pytest


def mode_of(config: pytest.Config) -> str:
    return str(config.getoption("dataset_mode") or config.getini("dataset_mode") or "fake")


def proves(config: pytest.Config) -> bool:
    """Whether a recording runs its tests on real rows too, though the mode is fake."""
    is_plain = mode_of(config) == "fake" and not config.getoption("dataset_mode")
    return bool(config.getoption("dataset_record")) and is_plain


def compares(config: pytest.Config) -> bool:
    """Whether a recording has the runs with which to compare stand-ins and real rows."""
    return proves(config) or (bool(config.getoption("dataset_record")) and mode_of(config) == "both")


def first_seed(config: pytest.Config) -> int:
    if (flag := config.getoption("dataset_seed")) is not None:
        return int(flag)
    try:
        try:
            return int(config.getini("dataset_seed") or 0)
        except (TypeError, pytest.UsageError):
            # Native TOML tells 4 from "4", and pytest 9.0 cannot declare a key that takes both.
            config.pluginmanager.register(_IntegerSeed())
            return int(config.getini("dataset_seed"))
    except (TypeError, ValueError, pytest.UsageError) as error:
        problem = str(error)
    pytest.fail(f"Set dataset_seed to an integer: {problem}", pytrace=False)


class _IntegerSeed:
    """A plugin that declares the ini key again, as an integer."""

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        parser.addini("dataset_seed", "the seed of fake data and of subsets", type="int")
