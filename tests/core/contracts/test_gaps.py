"""Missing values that nearly follow another column, and those that only one split has."""

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]
LEADERS = {
    "label": lambda frame: frame.label == 1,
    "age": lambda frame: frame.age > 0,
    "plan": lambda frame: frame.plan == "gold",
    "spend": lambda frame: frame.spend.isna(),
}


def table(leader, inside, outside, seed=0, rows=2000):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["mark", "age", "spend"])
    frame["plan"], frame["label"] = rng.choice(["free", "gold"], rows), rng.integers(0, 2, rows)
    frame["spend"] = frame.spend.mask(rng.random(rows) < 0.5)
    return frame.assign(mark=frame.mark.mask(rng.random(rows) < np.where(LEADERS[leader](frame), inside, outside)))


@pytest.mark.parametrize("shares", [(1, 0.002), (0.98, 0.02)])
@pytest.mark.parametrize("leader", LEADERS)
def test_gaps_that_nearly_follow_a_column_are_kept_and_checked(leader, shares):
    contract = dc.Contract.record(table(leader, *shares), text_values=True)
    twin = stubs.lookalike(contract, size=3000)
    found = twin.mark.isna().groupby(LEADERS[leader](twin)).mean()
    assert np.allclose([found[True], found[False]], shares, atol=0.02)
    assert contract.differences(twin) == contract.differences(table(leader, *shares, seed=1)) == []
    # As many gaps as before, in other rows.
    [finding] = contract.differences(table(leader, 0.85, 0.15, seed=1))
    assert "'mark'" in finding and repr(leader) in finding


def people(rows, seed):
    rng = np.random.default_rng(seed)
    days = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 300, rows), "D")
    columns = {"age": rng.integers(20, 70, rows), "pay": rng.normal(50, 5, rows).round(2), "day": days}
    return pd.DataFrame(columns | {"plan": rng.choice(["free", "gold"], rows), "paid": rng.random(rows) < 0.5})


FORMATS = {
    "csv": (lambda frame, file: frame.to_csv(file, index=False), pd.read_csv),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "jsonl": (
        lambda frame, file: frame.to_json(file, orient="records", lines=True, date_format="iso"),
        lambda file: pd.read_json(file, lines=True),
    ),
}


@pytest.mark.parametrize("text_values", [False, True])
@pytest.mark.parametrize("rows", [600, 1500])
@pytest.mark.parametrize("suffix", FORMATS)
def test_gaps_that_only_the_test_split_has_are_in_its_twin_alone(tmp_path, suffix, rows, text_values):
    (write, read), test = FORMATS[suffix], people(300, 1).astype({"age": "Int64", "paid": "boolean"})
    for row, name in enumerate(test):
        test.loc[row, name] = None
    (real := tmp_path / "real").mkdir()
    write(people(rows, 0), real / f"train.{suffix}")
    write(test, real / f"test.{suffix}")
    contract = dc.Contract.record(real, label=None, text_values=text_values)
    twin = stubs.write_files(contract, tmp_path / "twin", size=100)
    assert not read(twin / f"train.{suffix}").isna().any().any()
    assert read(twin / f"test.{suffix}").isna().sum().between(1, 3).all()
    assert read(twin / f"test.{suffix}").dtypes.equals(read(real / f"test.{suffix}").dtypes)
    assert contract.differences(real) == contract.differences(twin) == [] and not contract.warnings
    test.loc[:100, "pay"] = None
    write(test, real / f"test.{suffix}")
    assert "'pay' is 33.7% missing" in contract.differences(real)[0]


def test_a_gap_in_a_vector_of_one_split_is_at_its_position_in_the_twin(tmp_path):
    x = np.random.default_rng(0).normal(size=(900, 3))
    x[700, 2] = np.nan
    (real := tmp_path / "real").mkdir()
    np.savez(real / "train.npz", x=x[:600])
    np.savez(real / "test.npz", x=x[600:])
    twin = stubs.write_files(dc.Contract.record(real), tmp_path / "twin", size=50)
    found = [np.isnan(np.load(twin / f"{split}.npz")["x"]).sum(axis=0).tolist() for split in ("train", "test")]
    assert found == [[0, 0, 0], [0, 0, 1]]


def test_a_gap_that_the_sample_missed_is_in_the_twin(tmp_path, monkeypatch):
    monkeypatch.setattr("datasets_core.contracts.base.sample.MOST_ROWS", 200)
    frame = people(8000, 0)[["age", "pay"]]
    frame.loc[7000, "pay"] = None
    frame.to_csv(file := tmp_path / "a.csv", index=False)
    twin = stubs.write_files(dc.Contract.record(file, label=None), tmp_path / "twin", size=50)
    assert pd.read_csv(twin).isna().sum().tolist() == [0, 1]
