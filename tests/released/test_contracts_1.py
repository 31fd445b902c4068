"""Version 1 contracts open whole, pass their data, fail drifted data, and give twins that are as learnable as before.

Release 1 recorded each file in `contracts-1/` from `recorded(name)`, and `contracts-1.json` holds what its check found.
Neither may be written again. The rows come from `RandomState`, whose streams NumPy never changes.
"""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import datasets_core as dc
import stubs

measures = runpy.run_path(str(Path(__file__).with_name("measures.py")))
FIGURES = json.loads(measures["FIGURES"].read_text())
FOLDER = Path(__file__).with_name("contracts-1")


def ragged(rng, y, make):
    return [make(length, label) for length, label in zip(rng.randint(1, 8, len(y)), y, strict=True)]


def per_row(y, axes):
    return y.reshape(-1, *[1] * axes)


COLUMNS = {
    "float32": lambda rng, y: rng.normal(y, 1).astype("float32"),
    "float64": lambda rng, y: rng.gamma(0.5 + y, 40).round(6),
    "float16": lambda rng, y: rng.rand(len(y), 2).astype("float16"),
    "whole-floats": lambda rng, y: rng.randint(0, 900, len(y)) * 1.0 + 300 * y,
    "zeros": lambda rng, y: np.where(rng.rand(len(y)) < 0.7, 0, rng.rand(len(y)) + y),
    "constant": lambda rng, y: np.full(len(y), 0.1 + y.min(), "float32"),
    "not-finite": lambda rng, y: np.choose(rng.randint(0, 12, len(y)).clip(0, 3), [np.nan, np.inf, -np.inf, y + 0.5]),
    "all-nan": lambda rng, y: np.full(len(y), np.nan),
    "int8": lambda rng, y: (rng.randint(-5, 5, len(y)) + y).astype("int8"),
    "int64": lambda rng, y: rng.randint(0, 10**6, len(y), "int64") * (1 + y),
    "uint64": lambda rng, y: rng.randint(2**63, 2**64, len(y), "uint64"),
    "bool": lambda rng, y: rng.rand(len(y)) < 0.1 + 0.2 * y,
    "complex": lambda rng, y: (rng.normal(size=len(y)) + 1j * y).astype("complex64"),
    "instants": lambda rng, y: (17 * 10**17 + rng.randint(0, 10**16, len(y), "int64") * (1 + y)).astype("M8[ns]"),
    "whole-days": lambda rng, y: (rng.randint(19_000, 19_400, len(y)) + 99 * y).astype("M8[D]").astype("M8[us]"),
    "days-with-gaps": lambda rng, y: np.where(
        y == 1, np.datetime64("NaT", "D"), rng.randint(19_000, 19_099, len(y)).astype("M8[D]")
    ),
    "durations": lambda rng, y: (rng.randint(0, 5000, len(y)) * (1 + y)).astype("m8[s]"),
    "text": lambda rng, y: np.array(ragged(rng, y, lambda length, label: "é" * (length + label))),
    "listed-text": lambda rng, y: np.array(["Oslo", "Lima", "Kyōto", "Accra"])[rng.randint(0, 2, len(y)) + y % 3],
    "bytes": lambda rng, y: np.array(ragged(rng, y, lambda length, label: b"x" * (length + label))),
    "vector": lambda rng, y: rng.normal(per_row(y, 1), 1, (len(y), 6)) * 10.0 ** np.arange(-3, 3),
    "embedding": lambda rng, y: rng.normal(per_row(y, 1), 1, (len(y), 130)).astype("float32"),
    "no-values": lambda rng, y: np.zeros((len(y), 0)),
    "one-hot": lambda rng, y: np.eye(4, dtype="float32")[(y + rng.randint(0, 2, len(y))) % 4],
    "image": lambda rng, y: (rng.randint(0, 120, (len(y), 6, 5)) + 25 * per_row(y, 2)).astype("uint8"),
    "large-image": lambda rng, y: ((rng.randint(0, 120, (len(y), 20, 20, 3)) + 25 * per_row(y, 3)) / 255).astype("f4"),
    "tokens": lambda rng, y: ragged(rng, y, lambda length, label: rng.randint(0, 50, length, "int64") + 40 * label),
    "boxes": lambda rng, y: ragged(rng, y, lambda length, label: (rng.rand(length, 4) + label).astype("float32")),
    "words": lambda rng, y: ragged(rng, y, lambda length, label: np.array(["ab"] * (length + label), "U2")),
}


def labelled(rng, y, *names):
    columns = {name: COLUMNS[name](rng, y) for name in names}
    return dc.ArrayDataset({**columns, "label": (y % 3).astype("int32")}, classes={"label": ["cat", "dog", "fox"]})


def shared_lengths(rng, y):
    ids = COLUMNS["tokens"](rng, y)
    return dc.ArrayDataset({"ids": ids, "mask": [row > 0 for row in ids], "size": list(map(len, ids)), "y": y})


CASES = {
    **{name: lambda rng, y, name=name: labelled(rng, y, name) for name in COLUMNS},
    "table": lambda rng, y: labelled(rng, y, "float32", "int8", "bool", "whole-days", "vector", "text"),
    "no-label": lambda rng, y: dc.ArrayDataset({name: COLUMNS[name](rng, y) for name in ("float32", "float64")}),
    "one-hot-label": lambda rng, y: dc.ArrayDataset({"x": COLUMNS["vector"](rng, y), "y": np.eye(3)[y % 3]}),
    "several-styles": lambda rng, y: labelled(rng, y.repeat(8), "float32", "float64"),
    "small-classes": lambda rng, y: dc.ArrayDataset({"x": rng.normal(y), "y": np.r_[y[:-12], np.arange(12) // 4 + 9]}),
    "few-rows": lambda rng, y: labelled(rng, y[:5], "float32", "one-hot", "tokens", "text", "instants"),
    "shared-lengths": shared_lengths,
    "batched": lambda rng, y: labelled(rng, y, "image").batch(32),
    "full-batches": lambda rng, y: labelled(rng, y, "vector").batch(32, drop_remainder=True),
    "padded": lambda rng, y: labelled(rng, y, "tokens").padded_batch(2),
    "padded-to-a-length": lambda rng, y: labelled(rng, y, "tokens").padded_batch(16, pad_info={"tokens": ([9], -1)}),
}


def rows_of(name, seed, shift=0):
    rng = np.random.RandomState(seed)
    return CASES[name](rng, rng.randint(0, 3, 90, "int64") + shift)


def recorded(name):
    """The data and the options from which a file was recorded."""
    return rows_of(name, 0), {"text_values": name == "listed-text"}


#: Release 1 took a declared class that its 5 rows lacked for a drift. Today's check knows that 5 rows tell nothing.
NO_LONGER_A_DRIFT = {"few-rows"}
#: Without a label or a feature, a score only tells which class a sample happens to have most of.
NOTHING_TO_LEARN = {"no-label", "constant", "all-nan", "no-values"}


def load(name):
    return dc.Contract.load(FOLDER / f"{name}.json")


@pytest.fixture(scope="module")
def pins():
    return json.loads(FOLDER.with_suffix(".json").read_text())


@pytest.mark.parametrize("name", CASES)
def test_the_file_opens_whole_and_is_saved_as_version_3(name, tmp_path):
    old, contract = json.loads((FOLDER / f"{name}.json").read_bytes()), load(name)
    assert dict(contract.spec) == {
        each["name"]: dc.Column(each["shape"], each["dtype"], each.get("classes")) for each in old["schema"]
    }
    assert (contract.rows, contract.digest) == (old["provenance"]["rows"], old["provenance"]["digest"])
    assert contract.label == (old["constraints"]["label"] or {}).get("column")
    assert stubs.twin(contract).get_batch_size() == (old["provenance"]["batch_size"] or 1)
    contract.save(tmp_path / "new.json")
    new = json.loads((tmp_path / "new.json").read_bytes())
    assert new["version"] == 3 and dc.Contract.load(tmp_path / "new.json") == contract
    for line in (each for each in new["columns"] if "allowed" in each):
        column = line["name"].partition("[")[0]
        limits = old["constraints"]["columns"][column]
        if "[length" in line["name"] and contract.spec[column].variable:
            (limits,) = (axis for axis in old["constraints"]["axes"].values() if [column, 0] in axis["members"])
        dtype = contract.spec[column].dtype
        unit = np.timedelta64(1, np.datetime_data(dtype)[0]) / np.timedelta64(1, "us") if dtype.kind in "mM" else 1
        assert line["allowed"] == [end and end * unit for end in limits.get("allowed", [None, None])]


@pytest.mark.parametrize("name", CASES)
def test_the_check_passes_and_fails_what_release_1_did(name, pins):
    contract, before = load(name), pins[name]
    assert contract.differences(rows_of(name, 0)) == [] == contract.differences(stubs.twin(contract))
    assert bool(contract.differences(rows_of(name, 1))) == bool(before["check of fresh rows"])
    assert contract.differences(rows_of("int8" if name == "bool" else "bool", 1))
    if before["check of shifted rows"] and name not in NO_LONGER_A_DRIFT:
        assert contract.differences(rows_of(name, 1, shift=2))


@pytest.mark.parametrize("name", [name for name in CASES if name not in NOTHING_TO_LEARN])
def test_the_twin_is_as_learnable_as_in_release_2(name):
    # Two twins of one model score about 0.025 apart.
    assert measures["score"](load(name)) == pytest.approx(FIGURES[f"contracts-1/{name}"]["score"], abs=0.07)


def test_a_twin_without_a_label_keeps_the_correlation_of_its_columns():
    real, twin = rows_of("no-label", 0), stubs.twin(load("no-label"), size=2000)
    found = [np.corrcoef(np.array(list(rows)).argsort(axis=0).argsort(axis=0).T)[0, 1] for rows in (real, twin)]
    assert found[0] > 0.3 and found[1] == pytest.approx(found[0], abs=0.1)
