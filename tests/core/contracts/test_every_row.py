"""A check of data that is larger than its sample: every row is tested, and every stretch of a series compared."""

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.base import sample

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]
SAMPLED, ROWS = 1200, 30_000


@pytest.fixture(scope="module", autouse=True)
def small_samples():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sample, "MOST_ROWS", SAMPLED)
        yield


def orders(seed=0, rows=ROWS):
    rng = np.random.default_rng(seed)
    net, tax = rng.integers(100, 9000, (2, rows))
    day = (np.datetime64("2024-01-01") + rng.integers(0, 300, rows)).astype(str)
    channel = rng.choice(["app", "shop"], rows)
    frame = {"net": net, "tax": tax, "total": net + tax, "price": rng.gamma(4, 10, rows), "channel": channel}
    return pd.DataFrame(frame | {"day": day})


def record(data, **options):
    return dc.Contract.record(data, label=None, text_values=True, **options)


@pytest.fixture(scope="module")
def contract(small_samples):
    return record(orders())


FAULTS = [
    ("price", -7.0, "below its limit of 0 in 1 of 30,000 rows"),
    ("price", np.nan, "has no value in 1 of 30,000 rows"),
    ("total", 9000, "A rule is broken in 1 of 30,000 rows"),
    ("channel", "fax", "does not list in 1 of 30,000 rows"),
    ("day", "yesterday", "is not a time spelt"),
]


def test_fresh_rows_pass(contract):
    assert [contract.differences(orders(seed)) for seed in range(3)] == [[]] * 3


@pytest.mark.parametrize(("name", "value", "words"), FAULTS)
def test_one_bad_row_beyond_the_sample_is_found(contract, name, value, words):
    data = orders(1)
    data.loc[29_000, name] = value
    [found] = contract.differences(data)
    assert words in found and found.endswith("See row 29000.")


@pytest.mark.parametrize(("name", "value"), [*(each[:2] for each in FAULTS[2:]), ("price", np.inf)])
def test_data_passes_with_the_exceptions_that_its_sample_missed_but_not_with_many_more(name, value):
    data = orders()
    data.loc[28_000, name] = value
    contract = record(data)
    assert profile_of(contract).baseline.exceptions, "the sample was to miss the row"
    assert contract.differences(data) == []
    data.loc[:300, name] = value
    assert len(contract.differences(data)) == 1


def test_exceptions_are_counted_under_a_code_and_not_under_words():
    data = orders()
    data.loc[28_000, "price"] = np.inf
    assert profile_of(record(data)).baseline.exceptions == {"infinite('price')": 1}


def test_a_stream_passes_with_an_exception_that_its_recording_could_not_look_for():
    data = orders(rows=6000)[["net", "tax", "total"]]
    data.loc[5000, "total"] = 9000
    assert record(iter(data.to_dict("records"))).differences(iter(data.to_dict("records"))) == []


def test_a_gap_in_a_vector_is_found_beyond_the_sample():
    x = np.random.default_rng(0).normal(size=(ROWS, 3))
    contract = record({"x": x})
    x[29_000, 1] = np.nan
    assert "'x[1]' has no value" in contract.differences({"x": x})[0]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_rows_that_were_appended_to_a_file_are_tested_and_sampled(tmp_path, suffix, caplog):
    file = tmp_path / f"orders.{suffix}"

    def write(*frames):
        getattr(pd.concat(frames)[["net", "price"]], f"to_{suffix}")(file, index=False)

    write(old := orders(rows=5000))
    contract, new = record(file), orders(1, 5000)
    write(old, new.assign(price=-100 * new.price - 5000))
    assert "in 5,000 of 10,000 rows. See row 5000" in contract.differences(file)[0]
    write(old, new.assign(net=new.net // 2 + 100))
    assert "'net' is distributed differently" in contract.differences(file)[0]
    assert "The check read" not in caplog.text


def readings(seed=0, rows=9000):
    values = np.random.default_rng(seed).normal(10, 1, (rows, 2))
    return pd.DataFrame(values, pd.date_range("2020", periods=rows, freq="h"), ["a", "b"])


@pytest.fixture(scope="module")
def series(small_samples):
    return record(readings(), ordered=True)


@pytest.mark.parametrize("rows", [SAMPLED + 1, 2 * SAMPLED - 1, 2 * SAMPLED, 9000])
def test_a_fresh_series_passes_wherever_it_ends(series, rows):
    assert series.differences(readings(1, rows)) == []


def test_a_sensor_that_sticks_late_is_found_unless_it_is_ignored(series):
    log = readings(1)
    log.iloc[8600:, 0] = 10.0
    [found] = series.differences(log)
    assert found.startswith("In rows 8,393 to 8,999: Column 'a' is 10 in") and "See row 8600" in found
    assert series.differences(log, ignore="a") == []


@pytest.mark.parametrize("row", [SAMPLED, 2 * SAMPLED - 1, 7000])
def test_one_lost_hour_is_found_also_between_two_stretches(series, row):
    log = readings(1)
    [found] = series.differences(log.drop(log.index[row]))
    assert "A rule is broken in 1 of" in found and f"See row {row}." in found


def test_a_series_that_changes_after_its_start_passes_its_own_check_and_is_still_checked():
    log = readings().assign(state="on")
    log.iloc[5000:, 0] += 4
    log.iloc[6000:6300, 2] = "off"
    log = log.drop(log.index[7000:7005])
    contract = record(log, ordered=True)
    assert contract.differences(log) == [] and any("Later in the series" in note for note in contract.notes)
    log.iloc[8000:, 1] = 10.0
    assert "Column 'b' is 10" in contract.differences(log)[0]


def test_a_series_of_which_only_the_start_was_recorded_is_compared_that_far_and_says_so(caplog):
    log = readings()
    log.iloc[5000:, 0] += 2
    assert record(log, ordered=True, max_rows=SAMPLED).differences(log) == []
    assert "compared only the first 1,200" in caplog.text


def test_a_late_change_to_a_series_in_a_file_is_found(tmp_path):
    (log := readings().reset_index(names="time")).to_csv(file := tmp_path / "log.csv", index=False)
    contract = record(file, ordered=True)
    assert contract.differences(file) == []
    log.loc[8000:, "b"] = 10.0
    log.to_csv(file, index=False)
    assert "Column 'b' is 10" in contract.differences(file)[0]
