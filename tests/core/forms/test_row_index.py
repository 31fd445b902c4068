"""The index of a table that is not recorded as a series."""

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.forms.registry import cut

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

ROWS = 120
HOURS = pd.date_range("2021-10-28 07:30", periods=ROWS, freq="h", tz="Europe/Paris", name="at")
UNEVEN = pd.Timestamp("2021-03-05") + pd.to_timedelta(np.random.default_rng(0).integers(1, 10**5, ROWS).cumsum(), "s")
INDEXES = {
    "hours in a zone": HOURS,
    "working days": pd.bdate_range("2020-02-12", periods=ROWS),
    "year ends in nanoseconds": pd.date_range("1901-12-31", periods=ROWS, freq="YE", unit="ns"),
    "days that do not know their step": pd.DatetimeIndex(list(pd.date_range("2020-02-12", periods=ROWS))),
    "periods": pd.period_range("2001-04", periods=ROWS, freq="M"),
    "durations": pd.timedelta_range(0, periods=ROWS, freq="20ms"),
    "uneven times": UNEVEN.tz_localize("Asia/Tokyo").rename("at"),
    "newest first": UNEVEN[::-1],
    "keys": pd.Index(np.random.default_rng(0).choice(10**6, ROWS, replace=False), name="id"),
    "texts": pd.Index([f"P-{n * 7919 % 10_000:04}" for n in range(ROWS)]),
    "categories": pd.CategoricalIndex(["b", "a", "c"] * (ROWS // 3), name="x"),
    "levels": pd.MultiIndex.from_product(
        [range(4), pd.date_range("2020-01-01", periods=ROWS // 4)], names=["shop", None]
    ),
}


def table(index):
    return pd.DataFrame({"x": np.random.default_rng(1).normal(size=len(index))}, index)


def traits(index):
    sorted_as = index.is_monotonic_increasing, index.is_monotonic_decreasing
    return (
        type(index),
        index.names,
        index.dtype.kind,
        getattr(index, "tz", None),
        getattr(index, "freq", None),
        sorted_as,
    )


@pytest.mark.parametrize("name", INDEXES)
def test_a_twin_and_a_cut_have_an_index_like_the_real_one(name, tmp_path):
    real = table(INDEXES[name])
    dc.Contract.record(real, label=None).save(tmp_path / "c.json")
    contract = dc.Contract.load(tmp_path / "c.json")
    # Two levels make a panel, in which rows that are cut at random would leave holes.
    is_panel = name == "levels"
    part = real.groupby("shop").head(15) if is_panel else cut(real, 60)
    few = real.groupby("shop").head(2) if is_panel else real.sample(9, random_state=0)
    twin = stubs.lookalike(contract, size=400)
    assert traits(twin.index) == traits(part.index) == traits(real.index) and list(twin) == ["x"]
    assert contract.differences(twin) == contract.differences(part) == contract.differences(few) == []
    assert contract.differences(real.reset_index(drop=True))
    assert list(dc.from_dataset(real).spec) == ["x"]


def test_even_times_start_in_the_real_month_and_in_step_but_not_at_the_real_start():
    assert stubs.lookalike(table(HOURS).x).index[0] == pd.Timestamp("2021-10-01 00:30", tz="Europe/Paris")


def test_a_check_finds_another_zone_and_ignores_an_index_that_was_not_recorded():
    real = table(HOURS)
    assert dc.Contract.record(real).differences(real.tz_localize(None)) == [
        "The index holds times named 'at', but the contract has times in Europe/Paris named 'at'."
    ]
    assert dc.Contract.record(real.reset_index(drop=True)).differences(table(UNEVEN)) == []
