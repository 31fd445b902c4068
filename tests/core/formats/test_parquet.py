import datetime as dt
import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import datasets_core as dc
from datasets_core.formats.registry import format_named
from datasets_core.formats.writing import write_splits

PARQUET = format_named("parquet")
NOON = dt.datetime(2024, 7, 1, 12)
COLUMNS = [
    pa.array([1, 2, 3], pa.uint8()),
    pa.array([1, None, 3], pa.int16()),
    pa.array([2**60 + 1, None, 3]),
    pa.array([0.5, None, 2], pa.float32()),
    pa.array([True, None, False]),
    pa.array(["a", None, ""], pa.large_string()),
    pa.array([b"\x89PNG\0", b"", None]),
    pa.array([b"ab", b"c\0", b"ef"], pa.binary(2)),
    pa.array([NOON, None, NOON], pa.timestamp("ms", "Asia/Tokyo")),
    pa.array([1, 2, None], pa.timestamp("ns")),
    pa.array([1, 2, None], pa.duration("s")),
    pa.array([NOON.date(), None, dt.date(1500, 1, 1)]),
    pa.array([NOON.time(), None, dt.time(1, 2, 3, 4)]),
    pa.array([Decimal("1.10"), None, Decimal("-3.00")], pa.decimal128(9, 2)),
    pa.array([None] * 3),
    pa.DictionaryArray.from_arrays(pa.array([2, None, 0], pa.int8()), ["low", "mid", "high"], ordered=True),
    pa.array([[1, 2], [], [3]], pa.list_(pa.int32())),
    pa.array([[1, None], None, [3]], pa.list_(pa.int32())),
    pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.float32(), 2)),
    pa.array([[[1, 2]], [], [[3, 4], [5, 6]]]),
    pa.array([["a"], [], ["b", "c"]]),
    pa.array([{"x": 1, "at": NOON, "in": {"s": "a"}}, None, {"x": None, "at": None, "in": None}]),
    pa.array([[{"box": [1.0, 2.0], "tag": "a"}], [], [{"box": [3.0, 4.0], "tag": None}]]),
    pa.array([[("k", 1)], [], [("l", 2), ("m", 3)]], pa.map_(pa.string(), pa.int64())),
]


@pytest.mark.parametrize("column", COLUMNS, ids=lambda column: str(column.type))
def test_pyarrow_reads_our_copy_as_it_reads_the_file(tmp_path, copied, column):
    pq.write_table(pa.table({"a": column}), tmp_path / "a.parquet")
    ours, real = pq.read_table(copied(tmp_path / "a.parquet")), pq.read_table(tmp_path / "a.parquet")
    assert ours.schema == real.schema and ours.equals(real)


def test_our_rows_are_pyarrows(tmp_path, lists):
    table = pa.table({str(number): COLUMNS[number] for number in (0, 1, 3, 16, 18, 19, 20)})
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=2)
    rows = dc.from_path(tmp_path / "a.parquet")
    assert lists(rows) == table.to_pydict()
    assert (rows.spec["16"], rows.spec["18"]) == (dc.Column((None,), "int32"), dc.Column((2,), "float32"))


def test_pandas_finds_its_types_and_index_again_and_no_notes(tmp_path, copied, stored_layout):
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None], "Int32"),
            "size": pd.Categorical(["small", "large"], ["small", "medium", "large"], ordered=True),
            "at": pd.to_datetime(["2024-01-01", None]).tz_localize("Europe/Berlin"),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "text": pd.array(["secret", None], "string"),
        },
        index=pd.Index([70, 90], name="key"),
    )
    frame.attrs["client"] = "secret"
    frame.to_parquet(tmp_path / "a.parquet", compression="zstd")
    copy = copied(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(copy), pd.read_parquet(tmp_path / "a.parquet"))
    assert pq.read_metadata(copy).row_group(0).column(0).compression == "ZSTD"
    assert dc.from_path(copy).spec["size"].classes == ("small", "medium", "large")
    assert not any(word in stored_layout(tmp_path / "a.parquet") for word in ("secret", "small"))


def test_pandas_reads_our_copy_of_a_file_of_2017(copied):
    path = Path(pa.__file__).parent / "tests/data/parquet/v0.7.1.some-named-index.parquet"
    pd.testing.assert_frame_equal(pd.read_parquet(copied(path)), pd.read_parquet(path))


def test_hugging_faces_classes_are_the_columns(tmp_path, copied):
    features = {"label": {"names": ["neg", "pos"], "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table({"label": [1, 0, -1]}, metadata=metadata), tmp_path / "train-00000-of-00001.parquet")
    assert dc.from_path(copied(tmp_path)).spec["label"] == dc.Column((), "int64", ["neg", "pos"], missing=-1)
    assert pq.read_table(copied(tmp_path))["label"].to_pylist() == [1, 0, -1]


def test_rows_from_no_file_keep_their_types(tmp_path, lists):
    columns = {"image": np.ones((2, 2, 3), "uint8"), "ids": [[1], [2, 3]], "s": ["a", None], "t": [NOON, NOON]}
    rows = dc.ArrayDataset({**columns, "t": np.array(columns["t"], "M8[us]")})
    path = write_splits({"train": rows}, PARQUET.usual_layout(rows.spec, ["train"]), tmp_path / "data")
    assert pq.read_table(path).to_pydict() == {**columns, "image": columns["image"].tolist()}
    assert dc.from_path(path).spec["image"] == rows.spec["image"]


def test_parts_are_one_dataset_if_their_columns_agree(tmp_path, lists, copied):
    (tmp_path / "_SUCCESS").touch()
    for number, words in enumerate([["b", "a"], [], ["c"]]):
        table = pa.table({"w": pa.array(words, pa.string()).dictionary_encode(), "s": words or pa.nulls(0)})
        pq.write_table(table, tmp_path / f"part-{number}.snappy.parquet")
    assert lists(dc.from_path(tmp_path)) == {"w": [0, 1, 2], "s": ["b", "a", "c"]}
    assert lists(dc.from_path(tmp_path, nrows=1, columns=["s"])) == {"s": ["b"]}
    assert pq.read_table(copied(tmp_path))["w"].to_pylist() == ["b", "a", "c"]
    pq.write_table(pa.table({"w": [1], "s": [1]}), tmp_path / "part-3.parquet")
    with pytest.raises(dc.ArgumentError, match="cannot be parts of one dataset"):
        dc.from_path(tmp_path)


def test_parts_may_have_more_categories_together_than_their_codes_can_number(tmp_path, copied):
    words = [f"w{number}" for number in range(200)]
    for start in (0, 100):
        pd.DataFrame({"w": words[start : start + 100]}, dtype="category").to_parquet(tmp_path / f"{start}.parquet")
    assert pd.read_parquet(copied(tmp_path)).w.tolist() == words


def test_finer_values_than_the_files_types_hold_are_cut_to_them(tmp_path):
    times = {"at": pa.array([NOON], pa.timestamp("ms")), "clock": pa.array([NOON.time()], pa.time32("ms"))}
    pq.write_table(pa.table({**times, "day": [NOON.date()], "sum": [Decimal("1.25")]}), tmp_path / "a.parquet")
    instant = np.array(["2024-07-01T12:00:00.000001"], "M8[us]")
    rows = dc.ArrayDataset({"at": instant, "clock": instant - instant.astype("M8[D]"), "day": instant, "sum": [1 / 3]})
    twin = write_splits({"train": rows}, PARQUET.layout(tmp_path / "a.parquet"), tmp_path / "twin")
    expected = {"at": NOON, "clock": NOON.time(), "day": NOON.date(), "sum": Decimal("0.33")}
    assert pq.read_table(twin).to_pylist() == [expected]


@pytest.mark.parametrize("below", ["", "train"])
def test_partitions_are_columns_whose_values_the_layout_lacks(tmp_path, lists, copied, stored_layout, below):
    columns = {"x": [1, 2, 3], "year": [2023, 2024, 2024], "town": ["../Ayr", "Ely", "Rye"]}
    pq.write_to_dataset(pa.table(columns), tmp_path / below, ["year", "town"])
    assert lists(dc.from_path(tmp_path)) == columns
    assert not any(word in stored_layout(tmp_path) for word in ("2023", "Ayr"))
    assert pq.read_table(copied(tmp_path) / below).to_pydict() == columns


def test_a_small_file_of_many_rows_is_refused_by_its_claim(tmp_path, monkeypatch):
    pq.write_table(pa.table({"a": np.zeros(100_000)}), tmp_path / "a.parquet")
    monkeypatch.setenv("DATASETS_CORE_MAX_BYTES", "50000")
    with pytest.raises(dc.DamagedFileError, match="a.parquet needs more than 50,000 bytes.*nrows="):
        dc.from_path(tmp_path)
    assert len(dc.from_path(tmp_path, nrows=10)) == 10


def test_a_file_cut_anywhere_is_called_truncated(tmp_path):
    pq.write_table(pa.table({"a": [1]}), tmp_path / "a.parquet")
    whole = (tmp_path / "a.parquet").read_bytes()
    for length in range(4, len(whole), 23):
        (tmp_path / "a.parquet").write_bytes(whole[:length])
        with pytest.raises(dc.DamagedFileError, match="a.parquet is truncated"):
            dc.from_path(tmp_path)
