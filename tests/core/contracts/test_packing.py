"""Labels in arrays: one to a row, or one for each of the samples that a row packs."""

import json

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_score

import datasets_core as dc
import stubs
from datasets_core.contracts.api.edits import checksum
from datasets_core.contracts.api.reporting import read_new_data, report_on
from datasets_core.contracts.report.cards import cards_of

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::datasets_core.TwinWarning")]
FEATURES = 4


def samples(seed=0, count=2000):
    rng = np.random.default_rng(seed)
    x = rng.normal(np.arange(FEATURES), 1, (count, FEATURES))
    return x, (x[:, 0] + rng.normal(0, 0.5, count) > 0).astype(np.int64)


def packed(x_shape, label_shape, name="label", seed=0):
    x, label = samples(seed)
    return {"x": x.reshape(-1, *x_shape), name: label.reshape(-1, *label_shape)}


def score(data, name="label", model=LogisticRegression):
    return cross_val_score(model(), data["x"].reshape(-1, FEATURES), data[name].ravel()).mean()


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("shapes", [((4,), (1,)), ((200,), (50,)), ((200,), (50, 1)), ((50, 4), (50,))])
def test_the_label_is_learnable_from_a_twin_that_keeps_the_shapes(shapes, named, tmp_path):
    name = "clicked" if named else "label_ids"
    real = packed(*shapes, name)
    dc.Contract.record(real, label=name if named else True).save(tmp_path / "c.json")
    contract = dc.Contract.load(tmp_path / "c.json")
    twin = stubs.lookalike(contract, size=len(real[name]))
    assert (contract.label, contract.rows, contract.fidelity.trusted) == (name, len(real[name]), True)
    assert contract.spec == dc.from_dataset(real).spec == dc.from_dataset(twin).spec
    assert abs(score(twin, name) - score(real, name)) < 0.04
    assert contract.differences(twin) == contract.differences(packed(*shapes, name, seed=1)) == []


@pytest.mark.parametrize("count", [1, 50])
def test_a_target_may_be_packed_too(count):
    x, _ = samples()
    cost = x[:, 1] + np.random.default_rng(1).normal(0, 0.5, len(x))
    real = {"x": x.reshape(-1, FEATURES * count), "cost": cost.reshape(-1, count)}
    twin = stubs.lookalike(dc.Contract.record(real, target="cost"), size=len(real["x"]))
    assert twin["cost"].shape == real["cost"].shape
    assert abs(score(twin, "cost", LinearRegression) - score(real, "cost", LinearRegression)) < 0.05


@pytest.fixture(scope="module")
def contract():
    return dc.Contract.record(packed((200,), (50,)))


def test_a_packed_row_does_not_depend_on_the_rows_that_are_read_with_it(contract):
    few, many = (stubs.lookalike(contract, size=size) for size in (2, 400))
    assert (few["x"] == many["x"][:2]).all() and len(np.unique(many["x"].reshape(-1, FEATURES), axis=0)) == 20_000


def test_a_check_sees_the_samples_and_names_their_rows(contract):
    data = packed((200,), (50,), seed=1)
    assert "no longer" in contract.differences(data | {"label": data["label"][:, ::-1]})[0]
    data["x"][7, 4 * 30 + 2] = 1e6
    [found] = contract.differences(data)
    assert "'x[2]' is above its limit" in found and found.endswith("See row 7.")
    assert cards_of(report_on(contract, "old", read_new_data(contract, data, "new")), twin_rows=100)[0].name == "x"


def test_rows_that_are_packed_otherwise_differ_in_shape(contract):
    assert contract.differences(packed((80,), (20,))) == [
        "Column 'x' has the shape (80,), but the contract has (200,).",
        "Column 'label' has the shape (20,), but the contract has (50,).",
    ]
    assert dc.Contract.record(packed((4,), (1,))).differences(packed((4,), ())) == [
        "Column 'label' has the shape (), but the contract has (1,)."
    ]
    assert contract.compare(dc.Contract.record(packed((80,), (20,)))) == ["A row packs 20 samples, but packed 50."]


@pytest.mark.parametrize(
    "packing", [{"samples": 7}, {"samples": 100}, {"shapes": {"x": [200]}}, {"shapes": {"z": [50]}}]
)
def test_a_file_whose_packing_does_not_fit_its_columns_is_refused(contract, tmp_path, packing):
    contract.save(file := tmp_path / "c.json")
    content = json.loads(file.read_text())
    content["model"]["packing"] |= packing
    content["model"]["checksum"] = checksum(content["model"])
    file.write_text(json.dumps(content))
    with pytest.raises(dc.ContractFileError, match="pack"):
        dc.Contract.load(file)


def test_several_labels_of_one_sample_are_not_taken_for_samples():
    x = np.random.default_rng(0).normal(size=(500, 40))
    data = {"x": x, "labels": (x[:, :10] > np.linspace(-1, 1, 10)).astype(np.int64)}
    with pytest.warns(dc.TwinWarning, match="'labels' is that of a label, but the twin was not measured by it"):
        assert dc.Contract.record(data).label is None
    with pytest.raises(dc.ArgumentError, match="do not look like packs"):
        dc.Contract.record(data, label="labels")


def test_a_signal_with_a_label_for_each_step_is_not_taken_for_samples():
    waves = np.sin(np.arange(32)[:, None] / 4 + np.random.default_rng(0).uniform(0, 7, (120, 1, 3)))
    with pytest.warns(dc.TwinWarning):
        assert dc.Contract.record({"x": waves, "label": (waves[..., 0] > 0).astype(np.int64)}).label is None
