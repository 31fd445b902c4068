import json

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]


def ar1(rows, weight=0.9, seed=0):
    """An AR(1) process with a deviation of 1."""
    noise = np.random.default_rng(seed).normal(size=rows + 200)
    return np.convolve(noise, weight ** np.arange(200), "valid")[:rows] * np.sqrt(1 - weight**2)


def correlation(first, second, lag=0):
    """The correlation of `second` with `first` some rows earlier."""
    return pd.Series(np.asarray(second, float)).corr(pd.Series(np.asarray(first, float)).shift(lag))


def record(data, **options):
    return dc.Contract.record(data, ordered=True, **options)


@pytest.fixture(scope="module")
def plant():
    """Half a year of hours at a made-up plant."""
    rows, rng = 4400, np.random.default_rng(1)
    time = pd.date_range("2023-03-07 05:00", periods=rows, freq="h")
    heat = 20 + 4 * np.sin(2 * np.pi * (time.hour.to_numpy() - 9) / 24) + 2 * ar1(rows) + np.linspace(0, 6, rows)
    orders, turns = ar1(rows, 0.3, 2), np.cumsum(rng.random(rows) < 0.08)
    mode = np.array(["idle", "fill", "drain"])[turns % 3]
    return pd.DataFrame(
        {
            "time": time,
            "hour": time.hour,
            "heat": heat.round(2),
            "orders": orders,
            "output": np.roll(orders, 5) + 0.3 * rng.normal(size=rows),
            "mode": mode,
            "power": 5.0 * (mode == "fill") + ar1(rows, 0.5, 3),
            "damp": np.where(ar1(rows, 0.95, 4) > 1, np.nan, ar1(rows, 0.8, 5)),
        }
    )


@pytest.fixture(scope="module")
def contract(plant):
    return record(plant[:2200], text_values=True)


@pytest.fixture(scope="module")
def twin(contract):
    return stubs.lookalike(contract, size=2200)


def test_the_seasonality_keeps_to_the_clock_and_the_trend_to_the_rows(plant, twin):
    real = plant[:2200]
    assert (twin.hour == twin.time.dt.hour).all() and twin.dtypes.equals(real.dtypes)
    assert np.abs(twin.groupby("hour").heat.mean() - real.groupby("hour").heat.mean()).max() < 1
    assert 1 < twin.heat[-550:].mean() - twin.heat[:550].mean() < 3.5
    for lag in (1, 12, 24):
        assert correlation(twin.heat, twin.heat, lag) == pytest.approx(correlation(real.heat, real.heat, lag), abs=0.1)


def test_a_column_follows_another_by_the_real_lag_and_not_the_other_way(twin):
    assert correlation(twin.orders, twin.output, 5) > 0.9
    assert abs(correlation(twin.orders, twin.output)) < 0.1 and abs(correlation(twin.output, twin.orders, 5)) < 0.1


def test_categories_stay_as_long_come_in_their_order_and_move_the_numbers(twin):
    changes = [pair for pair in zip(twin["mode"], twin["mode"][1:], strict=False) if pair[0] != pair[1]]
    assert set(changes) == {("idle", "fill"), ("fill", "drain"), ("drain", "idle")}
    assert len(changes) / len(twin) == pytest.approx(0.08, abs=0.02)
    assert correlation(twin["mode"] == "fill", twin.power) > 0.85


def test_missing_values_come_in_runs(plant, twin):
    real, fake = plant.damp[:2200].isna(), twin.damp.isna()
    assert fake.mean() == pytest.approx(real.mean(), abs=0.08)
    assert correlation(fake, fake, 1) == pytest.approx(correlation(real, real, 1), abs=0.1)


def test_fidelity_is_that_of_a_forecast(contract):
    fidelity = contract.fidelity
    assert fidelity.task.startswith("forecasting") and fidelity.metric == "r2" and contract.label is None
    assert abs(fidelity.real - fidelity.twin) < 0.08


def test_a_later_stretch_and_the_twin_pass(plant, contract, twin):
    assert [contract.differences(each) for each in (plant[2200:], plant[4000:], twin, twin[:256])] == [[]] * 4


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rows: rows.sample(frac=1, random_state=0), "'time' advances by 1 hour"),
        (lambda rows: rows[::-1], "'time' advances by 1 hour"),
        (lambda rows: rows[::2], "'time' advances by 1 hour"),
        (lambda rows: rows.assign(heat=rows.heat * 1000), "'heat'"),
        (lambda rows: rows.assign(orders=rows.orders + 1), "'orders'"),
    ],
)
def test_a_check_still_finds_what_time_does_not_explain(plant, contract, change, words):
    assert words in " ".join(contract.differences(change(plant[2200:])))


def test_a_row_is_the_same_however_it_is_read_and_no_seam_shows(whole):
    smooth = record({"x": np.convolve(ar1(3000, 0.98), np.hanning(30), "valid")})
    twin = stubs.twin(smooth, size=13_000)
    (values,) = whole(twin)
    for row in (255, 256, 4095, 4096, 12_999):
        fresh = stubs.twin(dc.Contract(smooth._content), size=row + 1)
        assert next(iter(fresh.skip(row)))[0] == values[row]
    steps = np.abs(np.diff(values))
    assert steps[[4095, 8191, 12_287]].max() < np.quantile(steps, 0.999)


def test_splits_share_their_clock_but_not_their_values(contract, twin):
    test = stubs.lookalike(contract, "test", size=2200)
    assert test.time.equals(twin.time) and abs(correlation(test.orders, twin.orders)) < 0.1


CLOCKS = {
    "month starts": pd.date_range("2001-04-01", periods=130, freq="MS"),
    "month ends": pd.date_range("2001-04-01", periods=130, freq="ME"),
    "last working days": pd.date_range("2001-04-01", periods=130, freq="BME"),
    "quarters": pd.date_range("1971-04-01", periods=130, freq="QE"),
    "years": pd.date_range("1871-01-01", periods=130, freq="YS"),
    "Wednesdays": pd.date_range("2001-04-01", periods=130, freq="W-WED"),
    "working days": pd.date_range("2001-04-11", periods=130, freq="B", name="day"),
    "office hours": pd.date_range("2001-04-11 11:00", periods=200, freq="bh"),
    "days in a zone": pd.date_range("2021-02-11", periods=130, freq="D", tz="Europe/Paris"),
    "hours as summer time ends": pd.date_range("2021-10-28 07:51", periods=130, freq="h", tz="Europe/Paris"),
    "newest first": pd.date_range("2021-02-11", periods=130, freq="-1D"),
    "periods": pd.period_range("2001-04", periods=130, freq="M"),
    "durations": pd.timedelta_range(0, periods=130, freq="20ms"),
}


@pytest.mark.parametrize("name", CLOCKS)
def test_an_index_comes_back_with_its_step(name, tmp_path):
    index = CLOCKS[name]
    real = pd.DataFrame({"index": ar1(len(index)), 7: 1.0}, index)
    record(real).save(tmp_path / "c.json")
    twin = stubs.lookalike(tmp_path / "c.json", size=250)
    assert (twin.index.dtype, twin.index.name, list(twin.columns)) == (index.dtype, index.name, ["index", 7])
    # Before pandas 3, adding a day to a time in a zone adds 24 hours.
    times = twin.index.tz_localize(None) if name == "days in a zone" else twin.index
    assert list(times[1:]) == [each + index.freq for each in times[:-1]] and twin.index.freq is not None
    assert index[0] in twin.index or name == "newest first"
    assert dc.Contract.load(tmp_path / "c.json").differences(twin) == []


def test_an_even_index_is_no_column_unless_the_rows_are_ordered():
    real = pd.DataFrame({"x": ar1(130)}, CLOCKS["month starts"])
    assert list(dc.Contract.record(real).spec) == list(dc.from_dataset(real).spec) == ["x"]


def test_dates_as_text_years_with_fractions_and_row_numbers_are_clocks():
    months = np.arange(150)
    real = {"year": (1871.25 + months / 12).round(3)}
    real["month"] = pd.date_range("1871-04-01", periods=150, freq="MS").strftime("%Y-%m").to_numpy(str)
    twin = stubs.lookalike(record({**real, "rownames": months + 1, "x": ar1(150)}), size=1500)
    assert list(twin["month"][[0, 1, 1499]]) == ["1871-01", "1871-02", "1995-12"]
    assert twin["year"][[0, 1, 1499]].tolist() == [1871, 1871.083, 1995.917]
    assert twin["rownames"].tolist() == list(range(1, 1501))


def test_uneven_intervals_keep_their_shares_and_time_never_goes_back():
    intervals = np.random.default_rng(0).choice([60, 120, 600], 900, p=[0.85, 0.1, 0.05])
    contract = record({"at": np.datetime64("2024-05-05T05:05", "s") + intervals.cumsum(), "x": ar1(900)})
    found = np.diff(stubs.lookalike(contract, size=5000)["at"]).astype(int)
    assert set(found) == {60, 120, 600} and np.mean(found == 60) == pytest.approx(np.mean(intervals == 60), abs=0.01)


def test_a_clock_that_would_overflow_is_refused():
    contract = record({"year": CLOCKS["years"].to_numpy().astype("M8[ns]"), "x": ar1(130)})
    with pytest.raises(dc.ArgumentError, match="'year' is a clock .* no room for row 392"):
        stubs.lookalike(contract, size=500)


def test_growth_goes_on_beyond_the_recorded_rows_and_its_later_values_pass():
    months = np.arange(300)
    real = 100 * 1.01**months * (1 + 0.2 * np.sin(2 * np.pi * months / 12) + 0.03 * ar1(300, 0.3))
    contract = record({"x": real[:150]})
    twin = stubs.lookalike(contract, size=300)["x"]
    assert np.abs(np.log(twin / real))[:150].max() < 0.2 and np.abs(np.log(twin / real)).max() < 0.4
    assert contract.differences({"x": real[150:]}) == []
    assert np.isfinite(stubs.lookalike(contract, size=20_000)["x"]).all()


def test_a_day_keeps_within_its_high_and_low():
    rng, close = np.random.default_rng(0), 100 + np.cumsum(ar1(601, 0.01))
    start, close = close[:-1], close[1:]
    high, low = (
        np.maximum(start, close) + rng.exponential(0.4, 600),
        np.minimum(start, close) - rng.exponential(0.4, 600),
    )
    twin = stubs.lookalike(record(pd.DataFrame({"open": start, "high": high, "low": low, "close": close})), size=600)
    inside = (twin.low <= twin[["open", "close"]].min(axis=1)) & (twin.high >= twin[["open", "close"]].max(axis=1))
    assert inside.all() and correlation(twin.close, twin.close, 1) > 0.97


def test_a_label_that_follows_from_its_row_still_does():
    first, second = ar1(1200, 0.2), ar1(1200, 0.2, 1)
    contract = record({"a": first, "b": second, "label": (first * second > 0).astype(int)})
    twin = stubs.lookalike(contract, size=1200)
    assert (
        np.mean(twin["label"] == (twin["a"] * twin["b"] > 0)) > 0.8 and contract.fidelity.task == "predicting 'label'"
    )


def test_a_label_that_sets_how_much_a_sensor_shakes_still_does():
    rng = np.random.default_rng(0)
    walking = np.cumsum(rng.random(3000) < 0.02) % 2
    twin = stubs.lookalike(record({"shake": rng.normal(size=3000) * (1 + 4 * walking), "label": walking}), size=3000)
    assert twin["shake"][twin["label"] == 1].std() > 3 * twin["shake"][twin["label"] == 0].std()


def test_a_wide_series_keeps_what_its_columns_share_in_a_small_file(tmp_path):
    real = ar1(500, 0.95)[:, None] + np.random.default_rng(1).normal(size=(500, 40))
    contract = record({"x": real.astype("float32")})
    contract.save(tmp_path / "c.json")
    twin = stubs.lookalike(contract, size=500)["x"]
    assert correlation(twin[:, :20].mean(axis=1), twin[:, 20:].mean(axis=1), 1) > 0.7
    assert (tmp_path / "c.json").stat().st_size < 40 * 1500


@pytest.mark.parametrize(
    ("hours", "words"),
    [
        (np.arange(300) % 100, "not one series: 'at' goes back in 2"),
        (np.arange(300) // 3, "Most rows share their 'at'"),
        (np.random.default_rng(0).permutation(300), "not in the order of 'at'"),
    ],
)
def test_rows_that_are_not_one_series_get_a_warning(hours, words):
    with pytest.warns(dc.TwinWarning) as caught:
        contract = record({"at": np.datetime64("2024-01-01T00", "s") + hours * 3600, "x": ar1(300)})
    assert words in " ".join(str(each.message) for each in caught) and not contract.fidelity.trusted


def test_a_series_that_no_straight_line_can_forecast_gets_a_warning():
    values = [0.3]
    for _ in range(999):
        values.append(3.99 * values[-1] * (1 - values[-1]))
    with pytest.warns(dc.TwinWarning, match="harder than the real series.*forecasting 'x'"):
        assert not record({"x": np.array(values)}).fidelity.trusted


def test_neither_the_first_moment_nor_an_outlier_is_stored(tmp_path):
    start, values = np.datetime64("2024-05-17T13:47:00", "s"), ar1(400) + np.arange(400) / 20
    values[200] = 987_654.321
    contract = record({"at": start + np.arange(400) * 60, "x": values})
    contract.save(tmp_path / "c.json")
    twin, text = stubs.lookalike(contract, size=400), (tmp_path / "c.json").read_text()
    assert twin["at"][0] == np.datetime64("2024-05-17T13:00") and twin["x"].max() < 100
    assert "98765" not in text and str(start.astype(int) // 60) not in json.dumps(json.loads(text)["model"]["rules"])


@pytest.mark.parametrize("rows", [1, 2, 19, 21, 40])
def test_a_very_short_series_has_a_twin_and_a_warning(plant, rows):
    with pytest.warns(dc.TwinWarning, match="too few"):
        contract = record(plant[:rows])
    assert stubs.lookalike(contract, size=50).dtypes.equals(plant.dtypes)


@pytest.mark.parametrize("name", [None, "price"])
def test_a_pandas_series_comes_back_as_one(name):
    real = pd.Series(ar1(130), CLOCKS["working days"], name=name, dtype="float32")
    twin = stubs.lookalike(record(real), size=50)
    assert (twin.name, twin.dtype, twin.index.name, twin.index.freq) == (name, real.dtype, "day", real.index.freq)


def test_the_test_file_of_a_series_comes_after_its_training_file(tmp_path):
    real = pd.DataFrame(
        {"x": np.arange(400) / 20 + ar1(400, 0.3)}, pd.date_range("2020-01-01", periods=400, name="day")
    )
    (tmp_path / "real").mkdir()
    real[:274].to_csv(tmp_path / "real/train.csv")
    real[274:].to_csv(tmp_path / "real/test.csv")
    folder = stubs.write_files(record(tmp_path / "real"), tmp_path / "twin", size=120)
    train, test = (pd.read_csv(folder / f"{split}.csv") for split in ("train", "test"))
    assert train.day.max() < test.day.min() == "2020-10-01" and test.x.mean() > train.x.mean() + 10


def smooth_series(rows=800):
    rng, time = np.random.default_rng(0), np.arange(rows)
    heading = np.cumsum(rng.normal(0, 0.06, rows))
    return {
        "slow sine": {"x": np.sin(3 * np.pi * time / rows)},
        "sine": {"x": 50 + np.sin(2 * np.pi * time / 123.4)},
        "running mean": {"x": np.convolve(np.cumsum(rng.normal(size=rows + 49)), np.ones(50) / 50, "valid")},
        "running total": {"x": np.cumsum(rng.poisson(20, rows))},
        "track": {"lat": 55.9 + np.cumsum(np.cos(heading)) / 1e4, "lon": np.cumsum(np.sin(heading)) / 1e4 - 3.2},
    }


@pytest.mark.parametrize("name", smooth_series())
def test_the_twin_of_a_smooth_series_is_as_smooth_but_takes_a_surrogate_trend(name):
    real = pd.DataFrame(smooth_series()[name])
    contract = record(real)
    twins = [stubs.lookalike(contract, size=len(real), seed=seed) for seed in range(4)]
    twin, average = twins[0], sum(twins) / len(twins)
    assert ((average - real).std() > 0.2 * real.std()).all()
    assert ((twin.mean() - real.mean()).abs() < 0.3 * real.std()).all()
    assert (twin.std() / real.std()).between(0.75, 1.3).all()
    assert (twin.diff().abs().mean() / real.diff().abs().mean()).between(0.6, 1.6).all()
    for column in real:
        assert correlation(twin[column], twin[column], 20) == pytest.approx(
            correlation(real[column], real[column], 20), abs=0.05
        )
    assert contract.fidelity.trusted and contract.differences(real) == contract.differences(twin) == []
    assert contract.compare(record(real[:-3])) == []


def test_the_histogram_of_a_running_total_and_of_its_copy_does_not_tell_its_trend():
    total = smooth_series()["running total"]["x"]
    profile = profile_of(record({"x": total, "copy": total}))
    for kind in profile.kinds.values():
        told = kind.amounts_at(kind.scale.histogram.quantile(np.linspace(0, 1, len(total))))
        assert np.abs(told - total).mean() > 0.15 * total.std()


def test_smooth_numbers_that_moved_together_still_do():
    level = smooth_series()["running mean"]["x"]
    twin = stubs.lookalike(record({"x": level, "y": 5 - 2 * level + 0.5 * ar1(800, 0.1)}), size=800)
    assert correlation(twin["x"], twin["y"]) < -0.95 and np.std(twin["x"] - level) > 0.2 * level.std()


def test_a_smooth_daily_seasonality_stays_near_its_hour():
    hours = pd.date_range("2020-01-01", periods=720, freq="h")
    real = pd.Series(np.sin(2 * np.pi * hours.hour.to_numpy() / 24) + 0.002 * ar1(720, 0.1), hours)
    twin = stubs.lookalike(record(real), size=720)
    assert twin.groupby(twin.index.hour).mean().idxmax() in (4, 5, 7, 8)
