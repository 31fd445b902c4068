"""A table's twin is trusted only if plain models of the bare columns surely agree."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

import datasets_core as dc
import stubs

pytestmark = pytest.mark.slow


def recorded(frame):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dc.TwinWarning)
        return dc.Contract.record(frame, target="y")


def r2(frame):
    return cross_val_score(LinearRegression(), frame.drop(columns="y"), frame.y, cv=3).clip(0).mean()


def regression(rows, noise):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    return frame.assign(y=frame.a - frame.b + noise * rng.normal(size=rows))


def test_a_small_table_with_a_clear_signal_is_trusted():
    real = regression(300, noise=0.5)
    contract = recorded(real)
    assert contract.fidelity.trusted and r2(stubs.lookalike(contract, size=300)) == pytest.approx(r2(real), abs=0.05)


def test_a_gap_that_a_few_outliers_make_is_found():
    real = regression(900, noise=0.5)
    real.loc[[100, 400, 700], "y"] += [15, -15, 15]
    contract = recorded(real)
    twins = [r2(stubs.lookalike(contract, size=900, seed=seed)) for seed in range(3)]
    assert np.mean(twins) - r2(real) > 0.08 and not contract.fidelity.trusted
    assert contract.fidelity.real == pytest.approx(r2(real), abs=0.1)


def test_a_score_that_varies_too_much_between_twins_is_not_trusted():
    contract = recorded(regression(240, noise=1.5))
    assert not contract.fidelity.trusted and "could be off by" in contract.warnings[0]
