"""Columns that are computed from others."""

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of

ROWS = 400
FORMULAS = {
    "a multiple": lambda rows: (0.17 * rows.a).round(2),
    "a ratio": lambda rows: (rows.a / rows.b).round(3),
    "a body mass index": lambda rows: (rows.a / (rows.b / 100) ** 2).round(1),
    "a weighted sum": lambda rows: 100 * rows.b + rows.c,
    "a change of scale": lambda rows: (1.8 * rows.a + 32).round(2),
    "days between": lambda rows: (rows.end - rows.start).dt.days,
}


def table(seed):
    rng = np.random.default_rng(seed)
    start, end = (
        pd.Timestamp(f"{year}-01-01") + pd.to_timedelta(rng.integers(0, 99, ROWS), "D") for year in (2020, 2021)
    )
    numbers = {"a": rng.gamma(20, 4, ROWS).round(1), "b": rng.integers(150, 200, ROWS), "c": rng.integers(0, 60, ROWS)}
    return pd.DataFrame(numbers | {"start": start, "end": end})


@pytest.mark.parametrize("name", FORMULAS)
def test_a_twin_keeps_a_formula_and_new_rows_pass_the_check(name):
    formula = FORMULAS[name]
    contract = dc.Contract.record(table(0).assign(x=formula), label=None)
    twin = stubs.lookalike(contract, size=500)
    # A tie may be rounded either way.
    assert np.isclose(twin.x, formula(twin)).mean() > 0.9 and np.allclose(twin.x, formula(twin), atol=0.11)
    assert not contract.warnings and contract.differences(table(1).assign(x=formula)) == []


def test_columns_that_only_go_together_have_no_formula():
    noise = np.random.default_rng(1).normal(0, 0.02, ROWS)
    contract = dc.Contract.record(table(0).assign(x=lambda rows: (0.17 * rows.a + noise).round(2)), label=None)
    assert not any(rule.id.startswith("formula") for rule in profile_of(contract).rules)
