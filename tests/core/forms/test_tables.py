import datetime as dt
import decimal
import json
import tracemalloc

import msgspec
import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
from datasets_core.forms.registry import cut, parse_form, take_in
from datasets_core.frames import from_frame, to_frames
from datasets_core.schema.missing import missing_in

TIMES = pd.to_datetime(["2024-03-31 00:30", None, "2024-03-31 03:30"])
COLUMNS = {
    "floats": np.float32([1.5, np.nan, 0]),
    "text with gaps": ["a", None, ""],
    "text as objects": pd.Series(["a", np.nan, "é"], dtype=object),
    "nullable text": pd.array(["a", None, "<missing>"], "string"),
    "ordered categories": pd.Categorical(["low", None, "high"], ["low", "unused", "high"], ordered=True),
    "numbers as categories": pd.Categorical([30, 10, None]),
    "bins": pd.cut([1, 5, 9], [0, 4, 8]),
    "no categories": pd.Categorical([None] * 3),
    "nullable integers": pd.array([1, None, 3], "Int8"),
    "nullable booleans": pd.array([True, None, False], "boolean"),
    "nullable floats": pd.array([0.5, None, 1], "Float32"),
    "booleans as objects": [True, None, False],
    "big integers": np.array([2**60 + 1, 2**60 + 2, -1]),
    "big integers with gaps": pd.array([2**60 + 1, None, 2**60 + 2], "Int64"),
    "unsigned with gaps": pd.array([2**64 - 1, None, 0], "UInt64"),
    "times": TIMES,
    "seconds": TIMES.as_unit("s"),
    "a zone": TIMES.tz_localize("Europe/Paris"),
    "an offset": TIMES.tz_localize(dt.timezone(-dt.timedelta(hours=3, minutes=30))),
    "durations": TIMES - TIMES[0],
    "periods": TIMES.to_period("M"),
    "dates": [dt.date(2024, 1, 2), None, dt.date(1900, 1, 1)],
    "times of day": [dt.time(9, 30), None, dt.time(0)],
    "decimals": [decimal.Decimal("1.50"), None, decimal.Decimal("0.25")],
    "lists": [["a"], [], ["b", "c"]],
    "dicts": [{"a": 1}, None, {"a": 2}],
    "sparse": pd.arrays.SparseArray([0, 0, 3]),
    "constant": [7, 7, 7],
    "empty floats": [np.nan] * 3,
    "empty objects": [None] * 3,
    "empty text": pd.array([None] * 3, "string"),
    "empty integers": pd.array([None] * 3, "Int64"),
}
ARROW = {
    "int16": [1, None, 3],
    "int64": [2**60 + 1, None, 3],
    "double": [0.5, None, 1],
    "bool": [True, None, False],
    "string": ["a", None, ""],
    "large_string": ["a", None, ""],
    "binary": [b"a", None, b"b"],
    "date32": [dt.date(2024, 1, 2), None, dt.date(1900, 1, 1)],
    "timestamp[ms]": list(TIMES),
    "timestamp[us, tz=Asia/Tokyo]": list(TIMES.tz_localize("UTC")),
    "duration[s]": [dt.timedelta(days=1), None, dt.timedelta(0)],
    "null": [None] * 3,
}


def there_and_back(data, change=lambda pipeline: pipeline):
    reader = take_in(data)
    return parse_form(json.loads(msgspec.json.encode(reader.form))).rebuild(change(reader.pipeline()))


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_comes_back_with_its_type_and_values(name):
    frame = pd.DataFrame({"x": COLUMNS[name], "n": [1, 2, 3]})
    pd.testing.assert_frame_equal(there_and_back(frame), frame, check_exact=True)
    pd.testing.assert_series_equal(there_and_back({"x": frame.x})["x"], frame.x, check_exact=True)
    assert there_and_back(frame, lambda rows: rows.take(1)).dtypes.equals(frame.dtypes)
    assert there_and_back(frame, lambda rows: rows.take(0)).dtypes.equals(frame.dtypes)


@pytest.mark.parametrize("name", [*ARROW, "nested"])
def test_an_arrow_column_comes_back_with_its_type_and_values(name):
    pa = pytest.importorskip("pyarrow")
    if name == "nested":
        columns = {
            "list": pa.array([[1, 2], None, []], pa.list_(pa.int32())),
            "struct": pa.array([{"a": 1.5}, None, {"a": None}]),
            "decimal": pa.array([decimal.Decimal("1.50"), None, decimal.Decimal("2.25")]),
            "dictionary": pa.array(["a", None, "a"]).dictionary_encode(),
        }
        frame = pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)
    else:
        dtype = pd.ArrowDtype(pa.string()) if name == "string" else f"{name}[pyarrow]"
        frame = pd.DataFrame({"x": pd.array(ARROW[name], dtype)})
    pd.testing.assert_frame_equal(there_and_back(frame), frame, check_exact=True)


@pytest.mark.parametrize("labels", [[0, 1], ["", "b"], pd.MultiIndex.from_tuples([("a", 1), ("a", 2)])])
def test_column_labels_need_not_be_text(labels):
    frame = pd.DataFrame([[1, 2.5]], columns=labels)
    pd.testing.assert_frame_equal(there_and_back(frame), frame)


def test_a_column_that_was_added_dropped_or_given_another_type_comes_as_it_is():
    frame = pd.DataFrame({"a": pd.Categorical(["x", "y"]), "b": [1, 2], "c": pd.array([1, None], "Int8")})
    changed = dc.ArrayDataset({"new": [1, 2], "a": ["p", "q"], "c": [0.5, 1.5]})
    wanted = pd.DataFrame({"a": ["p", "q"], "c": [0.5, 1.5], "new": [1, 2]})
    pd.testing.assert_frame_equal(take_in(frame).form.rebuild(changed), wanted)


def test_from_frame_and_to_frames_carry_missing_text_and_categories():
    frame = pd.DataFrame({"t": ["", np.nan, "<missing>"], "c": pd.Categorical(["b", None, "a"], ["b", "a"])})
    dataset = from_frame(frame)
    assert dataset.spec["c"] == dc.Column((), "int32", ["b", "a"], missing=-1)
    for source in (dataset, dataset.batch(2), to_frames(frame, 1).to_dataset()):
        pd.testing.assert_frame_equal(*to_frames(source), frame)


def test_large_nullable_integers_stay_distinct(whole):
    ids = [2**60 + number for number in range(99)]
    series = pd.Series([*ids, None], dtype="Int64")
    for dataset in (from_frame(pd.DataFrame({"id": series})), dc.ArrayDataset({"id": series})):
        (values,) = whole(dataset)
        assert values[:99].tolist() == ids and values[99] == dataset.spec["id"].missing


@pytest.mark.parametrize(
    "values",
    [
        np.ma.masked_values([1.0, -9999, 3], -9999),
        np.ma.masked_values([1, -9999, 3], -9999),
        np.ma.masked_equal(["a", "?", "c"], "?"),
        ["a", float("nan"), "nan"],
        [2**60 + 1, None, 3],
        [True, None, False],
    ],
)
def test_a_gap_stays_a_gap_and_the_other_values_stay(whole, values):
    for dataset in (dc.ArrayDataset({"x": values}), dc.from_dataset({"x": values}), dc.from_dataset(list(values))):
        (found,), (column,) = whole(dataset), dataset.spec.values()
        assert missing_in(found, column.missing).tolist() == [False, True, False]
        assert found[::2].tolist() == [values[0], values[2]]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([2**60 + 1, 0.5], "which no float equals"),
        (["a", "b\0"], "ends in a NUL"),
        ([np.ma.masked_equal([1, 2], 2), np.ma.masked_equal([1, 2], 2)], "would lose its mask"),
    ],
)
def test_values_that_would_change_are_refused(values, message):
    with pytest.raises(dc.ArgumentError, match=f"'x'.*{message}"):
        dc.ArrayDataset({"x": values})


def test_one_long_text_does_not_widen_the_others():
    texts = ["short review"] * 1999 + ["x" * 50_000]  # 400 MB at one width
    tracemalloc.start()
    try:
        for data in (pd.DataFrame({"t": texts}), {"t": texts}, [{"t": text} for text in texts]):
            assert [text for block in take_in(data).blocks() for text in block["t"].tolist()] == texts
            assert len(there_and_back(data)) == len(data)
        assert [batch[0][-1] for batch in dc.ArrayDataset({"t": texts}).batch(32)][-1] == texts[-1]
        assert tracemalloc.get_traced_memory()[1] < 100 << 20
    finally:
        tracemalloc.stop()


def test_a_cut_table_counts_its_rows_from_0_unless_its_index_means_something():
    frame = pd.DataFrame({"n": range(100, 120)})
    assert cut(frame, 5).index.tolist() == [0, 1, 2, 3, 4]
    keyed = cut(frame.set_index("n", drop=False), 5)
    assert keyed.index.tolist() == keyed.n.tolist() == sorted(cut(frame, 5).n)
