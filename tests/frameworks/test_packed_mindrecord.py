"""MindRecord files as DeepFM's converter writes them, with many samples in each row."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import OneHotEncoder

import datasets_core as dc
import stubs

ms = pytest.importorskip("mindspore")
SAMPLES, NUMBERS, CATEGORIES = 250, 4, 6
FIELDS = NUMBERS + CATEGORIES


def write_clicks(file, rows, seed):
    from mindspore.mindrecord import FileWriter

    rng, count = np.random.default_rng(seed), rows * SAMPLES
    categories = NUMBERS + 12 * np.arange(CATEGORIES) + rng.integers(0, 12, (count, CATEGORIES))
    ids = np.hstack([np.tile(np.arange(NUMBERS), (count, 1)), categories]).astype(np.int32)
    values = np.hstack([rng.random((count, NUMBERS)), np.ones((count, CATEGORIES))]).astype(np.float32)
    label = (rng.logistic(4 * values[:, 0] + 3 * (categories[:, 0] % 2) - 4) > 0).astype(np.float32)
    columns = {"feat_ids": ids, "feat_vals": values, "label": label}
    writer = FileWriter(str(file))
    writer.add_schema({name: {"type": str(each.dtype), "shape": [-1]} for name, each in columns.items()})
    writer.write_raw_data(
        [{name: each.reshape(rows, -1)[row] for name, each in columns.items()} for row in range(rows)]
    )
    writer.commit()


def area_under_the_curve(file):
    rows = list(ms.dataset.MindDataset(str(file), shuffle=False).create_dict_iterator(1, output_numpy=True))
    assert {name: each.shape for name, each in rows[0].items()} == {
        "feat_ids": (SAMPLES * FIELDS,),
        "feat_vals": (SAMPLES * FIELDS,),
        "label": (SAMPLES,),
    }
    ids, values, label = (np.concatenate([row[name] for row in rows]) for name in ("feat_ids", "feat_vals", "label"))
    assert (np.diff(ids.reshape(-1, FIELDS)) > 0).all(), "each field has ids of its own"
    features = [OneHotEncoder(sparse_output=False).fit_transform(ids.reshape(-1, FIELDS)), values.reshape(-1, FIELDS)]
    return cross_val_score(LogisticRegression(), np.hstack(features), label, scoring="roc_auc").mean()


def test_the_clicks_can_be_learnt_from_the_twins_files(tmp_path):
    (real := tmp_path / "real").mkdir()
    write_clicks(real / "train.mindrecord", 16, 0)
    write_clicks(real / "test.mindrecord", 4, 1)
    contract = dc.Contract.record(real)
    twin = stubs.write_files(contract, tmp_path / "twin", size=16)
    assert contract.label == "label" and contract.fidelity.trusted
    assert contract.differences(real) == contract.differences(twin) == []
    scores = [area_under_the_curve(each / "train.mindrecord") for each in (real, twin)]
    assert scores[0] > 0.8 and abs(scores[0] - scores[1]) < 0.04
