"""`columns=` on `dataset_path` and `write_files`."""

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

TESTS = """
import os

import pandas as pd
import pytest
import stubs

FACTOR = int(os.environ["FACTOR"])

@pytest.mark.parametrize("offset", [0, 1, 0])
def test_a_mapping_overrides_the_twin_alone(dataset_path, dataset_mode, offset):
    columns = {"x": stubs.Computed(lambda label: label * FACTOR + offset)}
    rows = pd.read_csv(dataset_path("t", "t.csv", size=50, columns=columns))
    assert (rows.x == rows.label * FACTOR + offset).all() == (dataset_mode == "fake")

def test_a_list_is_an_option_of_the_format(dataset_path):
    assert list(pd.read_parquet(dataset_path("p", "t.parquet", size=50, columns=["x"]))) == ["x"]
"""


@pytest.fixture
def table():
    return pd.DataFrame({"x": np.random.default_rng(0).random(200), "label": [0, 1] * 100})


def test_a_cached_twin_is_served_only_to_functions_that_give_its_values(pytester, run, table, monkeypatch):
    def cached():
        return list(pytester.path.glob(".pytest_cache/d/datasets-core-twins/t/*/*/files"))

    table.to_csv(pytester.path / "t.csv", index=False)
    table.to_parquet(pytester.path / "t.parquet")
    dc.Contract.record(pytester.path / "t.csv").save(pytester.path / "contracts/t.json")
    dc.Contract.record(pytester.path / "t.parquet", columns=["x"]).save(pytester.path / "contracts/p.json")
    pytester.makepyfile(TESTS)
    quiet = ("-W", "ignore::datasets_core.TwinWarning")
    monkeypatch.setenv("FACTOR", "5")
    run("--dataset-mode=both", *quiet, "-k", "mapping or fake").assert_outcomes(passed=7)
    assert len(cached()) == 2
    monkeypatch.setenv("FACTOR", "7")
    run(*quiet).assert_outcomes(passed=4)
    assert len(cached()) == 4


def test_write_files_overrides_a_column_in_each_split_that_has_it(tmp_path, table):
    table.assign(x=table.x.where(table.index > 0)).to_csv(tmp_path / "train.csv", index=False)
    table[["x"]].to_csv(tmp_path / "test.csv", index=False)
    contract = dc.Contract.record(tmp_path, label=None)
    columns = {"x": stubs.Computed(lambda x: 0.5), "label": stubs.Computed(lambda label: label * 0)}
    folder = stubs.write_files(contract, tmp_path / "fake", size=40, columns=columns)
    train, test = (pd.read_csv(folder / f"{split}.csv") for split in ("train", "test"))
    assert (train.x == 0.5).all() and (train.label == 0).all() and test.to_dict("list") == {"x": [0.5] * 40}
    with pytest.raises(dc.ArgumentError, match="'lable'"):
        stubs.write_files(contract, tmp_path / "other", columns={"lable": columns["label"]})


def test_write_files_overrides_a_column_of_a_catalogue_twin(tmp_path):
    dark = stubs.Computed(lambda image: image * 0)
    folder = stubs.write_files("mnist", tmp_path, size=10, columns={"image": dark})
    assert not any(image.any() for image, _ in dc.from_path(folder))
