"""Parquet's columns follow from its schema, and a twin has that schema again."""

import datetime as dt
import json
import random
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import datasets_core as dc
import stubs
from datasets_core.formats.registry import parse_layout

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

COUNT = 120
NUMBERS = range(COUNT)
SPAN = pa.struct([("tag", pa.string()), pa.field("to", pa.int16(), False), ("at", pa.date32())])
#: Made only when they are needed, since an older pyarrow lacks some.
COLUMNS = {
    "decimal32": lambda: pa.array([Decimal(n) / 100 for n in NUMBERS], pa.decimal32(6, 2)),
    "decimal256": lambda: pa.array([Decimal(n) / 100 for n in NUMBERS], pa.decimal256(9, 2)),
    "list_": lambda: pa.array([[n, 1] for n in NUMBERS], pa.list_(pa.field("element", pa.int32(), False))),
    "struct": lambda: pa.array([{"tag": "a", "to": n, "at": dt.date(2024, 1, 1 + n % 20)} for n in NUMBERS], SPAN),
    "map_": lambda: pa.array(
        [[("k", n)] for n in NUMBERS], pa.map_(pa.string(), pa.field("value", "int8", False), True)
    ),
    "uuid": lambda: pa.array([random.Random(n).randbytes(16) for n in NUMBERS], pa.uuid()),
    "fixed_shape_tensor": lambda: pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(COUNT * 4.0).reshape(-1, 2, 2)),
    "json_": lambda: pa.ListArray.from_arrays(range(COUNT + 1), pa.array(["1", "2"] * (COUNT // 2), pa.json_())),
    "nulls": lambda: pa.nulls(COUNT, pa.dictionary(pa.int8(), pa.string())),
    "string": lambda: pa.array([[]] * COUNT, pa.list_(pa.string())),
    "large_list": lambda: pa.array([[]] * COUNT, pa.large_list(SPAN)),
    "large_string": lambda: pa.nulls(COUNT, pa.large_string()),
}


@pytest.mark.parametrize("kind", [kind for kind in COLUMNS if hasattr(pa, kind)])
def test_a_twin_has_the_same_schema_and_passes_its_contract(tmp_path, kind):
    schema = pa.schema([pa.field("x", "float32", False), ("v", COLUMNS[kind]().type)])
    pq.write_table(pa.table([np.arange(COUNT, dtype="float32"), COLUMNS[kind]()], schema=schema), tmp_path / "a.pq")
    dc.Contract.record(tmp_path / "a.pq", label=None).save(tmp_path / "a.json")
    contract = dc.Contract.load(tmp_path / "a.json")
    twin = stubs.write_files(contract, tmp_path / "twin", size=30)
    assert pq.read_schema(twin) == pq.read_schema(tmp_path / "a.pq")
    assert contract.differences(twin) == []


@pytest.mark.parametrize(
    ("kind", "rare", "usual"),
    [
        (pa.list_(pa.string()), ["late"], []),
        (pa.list_(pa.bool_()), [True], []),
        (pa.list_(pa.timestamp("ms")), [dt.datetime(2024, 1, 1)], []),
        (pa.list_(SPAN), [{"tag": "a", "to": 1, "at": dt.date(2024, 1, 1)}], []),
        (pa.map_(pa.string(), pa.int64()), [("k", 1)], []),
        (pa.struct([("tags", pa.list_(pa.string()))]), {"tags": ["a"]}, {"tags": []}),
        (pa.string(), "late", None),
        (pa.binary(), b"ends in\0", b"does not"),
    ],
    ids=str,
)
def test_rows_without_the_rare_value_have_the_same_types(tmp_path, kind, rare, usual):
    values = pa.array([rare if n % 100 == 0 else usual for n in range(1200)], kind)
    table, path = pa.table({"v": values, "x": np.random.default_rng(0).normal(size=1200)}), tmp_path / "a.parquet"
    pq.write_table(table, path)
    contract = dc.Contract.record(path, label=None)
    pq.write_table(table.slice(1, 60), path)
    assert contract.differences(path) == []
    assert contract.differences(stubs.write_files(contract, tmp_path / "twin", size=20)) == []


def test_a_layout_cannot_ask_for_a_pickled_type(tmp_path, stored_layout):
    pq.write_table(pa.table({"a": [1]}), tmp_path / "a.parquet")
    document = json.loads(stored_layout(tmp_path / "a.parquet"))
    document["tables"]["train"]["fields"][0]["type"]["extension"] = ["arrow.py_extension_type", ""]
    with pytest.raises(dc.ContractFileError, match="extension"):
        parse_layout(document)


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.RangeIndex(1, 61, name="id"), pd.RangeIndex(1, 21, name="id")),
        (pd.RangeIndex(704_213, 704_333, 2, name="id"), pd.RangeIndex(700_000, 700_040, 2, name="id")),
        (pd.RangeIndex(50, 110), pd.RangeIndex(50, 70)),
    ],
)
def test_a_range_index_is_kept_but_not_the_first_rows_own_number(tmp_path, index, expected):
    pd.DataFrame({"x": np.arange(60.0)}, index).to_parquet(tmp_path / "a.parquet")
    twin = stubs.write_files(tmp_path / "a.parquet", tmp_path / "twin", size=20)
    pd.testing.assert_index_equal(pd.read_parquet(twin).index, expected, exact=True)


@pytest.mark.parametrize(
    "folders",
    [
        ("month=01", "month=02", "month=12"),
        ("town=New York", "town=Köln", "town=a%2Fb"),
        ("town=New%20York", "town=Ely"),
    ],
)
@pytest.mark.parametrize("in_files", [False, True])
def test_partitions_are_named_as_the_real_ones(tmp_path, copied, folders, in_files):
    for folder in folders:
        (tmp_path / folder).mkdir()
        key, value = folder.replace("%2F", "/").replace("%20", " ").split("=")
        columns = {"x": [1.5], key: [value]} if in_files else {"x": [1.5]}
        pq.write_table(pa.table(columns), tmp_path / folder / "data.parquet")
    copy = copied(tmp_path)
    for folder in folders:
        ours, real = (pq.ParquetFile(root / folder / "data.parquet").read() for root in (copy, tmp_path))
        assert ours.equals(real)


def save_labels(file, names, declared_by):
    if declared_by == "pandas":
        table = pa.Table.from_pandas(pd.DataFrame({"label": names}, dtype="category"))
    else:
        features = {"label": {"names": sorted(set(names)), "_type": "ClassLabel"}}
        metadata = {"huggingface": json.dumps({"info": {"features": features}})}
        table = pa.table({"label": np.unique(names, return_inverse=True)[1]}, metadata=metadata)
    pq.write_table(table, file)


@pytest.mark.parametrize("declared_by", ["pandas", "Hugging Face"])
def test_a_class_has_one_number_in_all_splits(tmp_path, lists, copied, stored_layout, declared_by):
    save_labels(tmp_path / "train.parquet", ["ant", "bee", "dog"], declared_by)
    save_labels(tmp_path / "test.parquet", ["dog", "ant", "cat"], declared_by)
    copy = copied(tmp_path)
    for folder in (tmp_path, copy):
        train, test = dc.from_path(folder), dc.from_path(folder, "test")
        assert train.spec["label"].classes == test.spec["label"].classes == ("ant", "bee", "dog", "cat")
        assert (lists(train)["label"], lists(test)["label"]) == ([0, 1, 2], [2, 0, 3])
    # A loader that trusts the files' own numbers goes wrong on a twin as it does on the real files.
    assert len(pd.read_parquet(copy / "test.parquet").label.astype("category").cat.categories) == 3
    assert "dog" not in stored_layout(tmp_path)
    (tmp_path / "train.parquet").write_bytes(b"PAR1")
    with pytest.raises(dc.DamagedFileError, match="train.parquet is truncated"):
        dc.from_path(tmp_path, "test")


def test_ordered_classes_stay_in_order(tmp_path):
    for split, sizes in {"train": ["S", "L"], "test": ["S", "M", "L"]}.items():
        pd.DataFrame({"size": pd.Categorical(sizes, sizes, ordered=True)}).to_parquet(tmp_path / f"{split}.parquet")
    assert dc.from_path(tmp_path).spec["size"].classes == ("S", "M", "L")


@pytest.mark.parametrize("declared_by", ["pandas", "Hugging Face"])
def test_the_twin_of_splits_with_other_classes_passes_its_contract(tmp_path, declared_by):
    (real := tmp_path / "real").mkdir()
    save_labels(real / "train.parquet", ["ant", "bee", "dog"] * 40, declared_by)
    save_labels(real / "test.parquet", ["dog", "ant"] * 40, declared_by)
    contract = dc.Contract.record(real)
    twin = stubs.write_files(contract, tmp_path / "twin", size=60)
    assert contract.differences(real) == [] == contract.differences(twin)
    assert dc.from_path(twin, "test").spec["label"].classes == ("ant", "bee", "dog")
