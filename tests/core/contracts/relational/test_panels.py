"""Groups that run over a clock, and keys of several columns: in the twin, in a check, and across splits."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.base import sample
from datasets_core.contracts.series.persistence import Persistence

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]

TOWNS = ["Ayr", "Oban", "Perth", "Troon", "Wick", "Elgin"]


def panel(groups, times, seed=0, key="patient"):
    """Each group has its own level, about which `x` wanders slowly. `times` is a DataFrame of the clock."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({key: groups}).merge(times, how="cross")
    x = rng.normal(size=(len(groups), len(times)))
    for step in range(1, len(times)):
        x[:, step] = 0.85 * x[:, step - 1] + 0.53 * x[:, step]
    return rows.assign(x=(x + rng.normal(0, 0.7, (len(groups), 1))).ravel().round(2))


def days(count, start="2024-01-01", freq="D"):
    return pd.DataFrame({"date": pd.date_range(start, periods=count, freq=freq)})


def lag_correlation(rows, key, lag=1):
    return rows.x.corr(rows.groupby(key).x.shift(lag))


@cache
def patients():
    real = panel(range(1, 61), days(16))
    real["height"] = np.random.default_rng(0).normal(170, 9, 61).round(3)[real.patient]
    return real, dc.Contract.record(real, target="x")


def test_each_group_has_its_own_series_on_the_shared_dates():
    real, contract = patients()
    twin = stubs.lookalike(contract, size=3 * len(real))
    wide = twin.pivot(index="date", columns="patient", values="x")
    assert wide.shape == (16, 180) and wide.notna().all(axis=None) and set(twin.date) == set(real.date)
    for lag in (1, 6):
        assert lag_correlation(twin, "patient", lag) == pytest.approx(lag_correlation(real, "patient", lag), abs=0.1)
    assert (twin.groupby("patient").height.nunique() == 1).all() and not set(twin.height) & set(real.height)
    assert profile_of(contract).audit.entities == 60


def test_a_small_twin_has_whole_groups_whatever_its_batches():
    _, contract = patients()
    assert stubs.lookalike(contract, size=80).groupby("patient").size().tolist() == [16] * 5
    twin = stubs.twin(contract, size=80)
    assert [each[2].item() for each in twin] == np.concatenate([each[2] for each in twin.batch(7)]).tolist()


def test_a_check_finds_holes_and_repeated_keys_but_takes_any_order_and_later_dates():
    real, contract = patients()
    assert contract.differences(real.sample(frac=1, random_state=0)) == []
    assert contract.differences(real.assign(date=real.date + pd.Timedelta(days=16))) == []
    (hole,) = contract.differences(real.drop(index=20))
    assert "with no holes" in hole and "row 20" in hole
    repeated = real.assign(date=real.date.mask(real.index == 15, real.date[14]))
    assert "same 'patient' and 'date'" in " ".join(contract.differences(repeated))


@pytest.mark.parametrize("key", ["patient", "city"])
def test_a_trend_excuses_a_change_only_at_a_later_time(key, tmp_path):
    real = panel([f"{key} {number}" for number in range(40)], days(40), key=key)
    real["x"] += 10 + real.groupby(key).cumcount() / 5
    dc.Contract.record(real, target="x").save(tmp_path / "contract.json")
    contract, raised = dc.Contract.load(tmp_path / "contract.json"), real.assign(x=real.x + 8)
    assert contract.differences(raised.assign(date=real.date + pd.Timedelta(days=40))) == []
    (change,) = contract.differences(raised)
    assert "'x'" in change
    assert contract.differences(real) == []
    for size in (400, len(real)):
        assert contract.differences(stubs.lookalike(contract, size=size)) == []


def test_a_panel_that_is_longer_than_the_sample_is_laid_out_and_checked_by_all_its_rows(monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 500)
    real, _ = patients()
    contract = dc.Contract.record(real, target="x")
    twin = stubs.lookalike(contract, size=len(real))
    assert twin.groupby("patient").size().tolist() == [16] * 60 and lag_correlation(twin, "patient") > 0.8
    assert contract.differences(real) == [] and "no holes" in " ".join(contract.differences(real.drop(index=20)))


def test_towns_keep_their_names_their_season_and_a_clock_of_two_columns_at_any_size():
    months = pd.DataFrame({"year": np.arange(72) // 12 + 2015, "month": np.arange(72) % 12 + 1})
    real = panel(TOWNS, months, key="town")
    real = real.assign(x=real.x + 3 * np.cos(real.month * np.pi / 6), when=real.year + (real.month - 1) / 12)
    contract = dc.Contract.record(real, target="x", text_values=True)
    twin = stubs.lookalike(contract, size=2 * len(real))
    wide = twin.pivot(index=["year", "month"], columns="town", values="x")
    assert sorted(wide) == sorted(TOWNS) and wide.notna().all(axis=None)
    assert wide.index[[0, -1]].tolist() == [(2015, 1), (2026, 12)]
    assert np.allclose(twin.when, twin.year + (twin.month - 1) / 12)
    assert twin.groupby("month").x.mean().corr(real.groupby("month").x.mean()) > 0.95


def test_a_year_a_month_and_a_day_make_dates_that_exist():
    dates = days(90, "2023-12-01").date.dt
    real = panel(TOWNS[:3], pd.DataFrame({"year": dates.year, "month": dates.month, "day": dates.day}), key="town")
    twin = stubs.lookalike(dc.Contract.record(real, label=None), size=3 * len(real))
    assert pd.to_datetime(twin[["year", "month", "day"]]).nunique() == 270


def test_two_columns_can_name_a_group():
    real = panel(range(12), days(30), key="both")
    real = real.assign(store=real.both // 4, item=real.both % 4).drop(columns="both")
    twin = stubs.lookalike(dc.Contract.record(real, target="x"), size=len(real))
    assert twin.groupby(["store", "item"]).date.nunique().tolist() == [30] * 12
    assert lag_correlation(twin, ["store", "item"]) > 0.7


def test_an_unbalanced_panel_keeps_its_holidays_and_its_late_starts():
    real = panel(range(1, 41), days(30, freq="B").drop(index=[7, 19]))
    real = real[real.groupby("patient").cumcount() >= real.patient % 4 * 5]
    twin = stubs.lookalike(contract := dc.Contract.record(real, target="x"), size=len(real))
    assert set(twin.date) == set(real.date) and contract.differences(twin) == []
    spans = [sorted(each.groupby("patient").date.agg(["min", "max"]).itertuples(index=False)) for each in (real, twin)]
    assert spans[0] == spans[1]


def test_holes_that_the_real_groups_have_are_kept_and_allowed():
    real = patients()[0].sample(frac=0.8, random_state=0)
    twin = stubs.lookalike(contract := dc.Contract.record(real, target="x"), size=len(real))
    gaps = twin.sort_values("date").groupby("patient").date.diff().dropna().dt.days
    assert gaps.min() == 1 and 0.1 < (gaps > 1).mean() < 0.3 and set(twin.date) <= set(real.date)
    assert contract.differences(twin) == [] and not twin.patient.is_monotonic_increasing


def test_no_date_of_a_few_people_is_stored():
    real = panel(range(1, 5), days(400, "2024-03-13").iloc[np.cumsum(np.arange(24) % 3 + 9)])
    literals = dc.Contract.record(real, group="patient", ordered=True, label=None).literals()
    assert not set(literals["date"]) & set(real.date.astype(str))


def test_each_protected_group_gets_a_name_of_its_own():
    real = panel(TOWNS, days(20), key="town")
    twin = stubs.lookalike(dc.Contract.record(real, group="town", ordered=True), size=3 * len(real))
    assert twin.town.nunique() == 18 and not set(twin.town) & set(TOWNS)


def test_group_with_ordered_needs_no_clock():
    real = panel(range(1, 31), days(20), key="cage").drop(columns="date")
    contract = dc.Contract.record(real, group="cage", ordered=True)
    assert lag_correlation(stubs.lookalike(contract, size=1800), "cage") > 0.8
    assert profile_of(contract).audit.entities == 30 and contract.differences(real) == []


@pytest.mark.parametrize("split_by", ["patient", "date", "row"])
def test_splits_share_entities_just_if_the_real_ones_do(split_by, tmp_path):
    real, _ = patients()
    is_test = {"patient": real.patient > 40, "date": real.date > "2024-01-12", "row": real.index % 4 == 0}[split_by]
    real = real.drop(columns="date") if split_by == "row" else real
    (tmp_path / "real").mkdir()
    real[~is_test].to_csv(tmp_path / "real/train.csv", index=False)
    real[is_test].to_csv(tmp_path / "real/test.csv", index=False)
    folder = stubs.write_files(dc.Contract.record(tmp_path / "real", target="x"), tmp_path / "twin", size=240)
    train, test = (pd.read_csv(folder / f"{name}.csv") for name in ("train", "test"))
    assert bool(set(train.patient) & set(test.patient)) == (split_by != "patient")
    assert (pd.concat([train, test]).groupby("patient").height.nunique() == 1).all()
    if split_by == "date":
        assert test.date.min() > train.date.max()


def ratings(seed=0):
    rng = np.random.default_rng(seed)
    cells = rng.permutation(40 * 30)[:700]
    return pd.DataFrame({"user_id": cells // 30, "item": np.char.add("film", (cells % 30).astype(str))}).assign(
        stars=rng.normal(size=700)
    )


def test_a_pair_never_repeats_in_the_twin_and_one_repeat_is_found_beyond_the_sample(monkeypatch):
    contract = dc.Contract.record(ratings(), label=None)
    assert not stubs.lookalike(contract, size=3000).duplicated(["user_id", "item"]).any()
    monkeypatch.setattr(sample, "MOST_ROWS", 100)
    other = ratings(1)
    assert contract.differences(other) == []
    other.loc[699, ["user_id", "item"]] = other.loc[0, ["user_id", "item"]]
    assert "row 699" in " ".join(contract.differences(other))


def test_a_key_with_few_combinations_has_them_all_and_then_warns():
    real = pd.DataFrame({"colour": list("abcdefghijkl") * 12, "shape": np.repeat(list("mnopqrstuvwx"), 12)})
    contract = dc.Contract.record(real, label=None)
    assert not stubs.lookalike(contract, size=144).duplicated().any()
    with pytest.warns(dc.TwinWarning, match="only about 144 combinations"):
        stubs.lookalike(contract, size=145)


def test_a_date_bounds_the_times_of_its_own_day():
    rng = np.random.default_rng(0)
    due = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, 400), "D")
    real = pd.DataFrame({"due": due, "done": due + pd.to_timedelta(86_399 - rng.integers(0, 400_000, 400), "s")})
    twin = stubs.lookalike(dc.Contract.record(real, label=None), size=1000)
    assert (twin.done.dt.normalize() <= twin.due).all() and (twin.done > twin.due).any()


def test_persistent_noise_is_standard_normal_with_the_stated_autocorrelation():
    series, periods = np.divmod(np.arange(100_000), 50)
    noise = Persistence(0.2, 0.6, 4.0).noise(0, series, periods).reshape(-1, 50)
    assert noise.std() == pytest.approx(1, abs=0.02)
    for lag in (1, 4, 16):
        assert np.mean(noise[:, lag:] * noise[:, :-lag]) == pytest.approx(0.2 + 0.6 * 0.5 ** (lag / 4), abs=0.03)
