import array
import collections
import io
import itertools
import json
import pickle

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import datasets_core as dc
from datasets_core.forms.registry import cut, parse_form, take_in


class Indexed:
    def __init__(self, rows):
        self.rows = rows

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        return self.rows[index]


class WithoutLength:
    def __init__(self, rows):
        self.rows = rows

    def __getitem__(self, index):
        return self.rows[index]


HOLDERS = {
    "list": list,
    "indexed": Indexed,
    "without a length": WithoutLength,
    "iterator": iter,
    "function": lambda rows: lambda: iter(rows),
}


@pytest.fixture(params=HOLDERS)
def held(request):
    return HOLDERS[request.param]


def there_and_back(rows):
    reader = take_in(rows)
    return reader.form.rebuild(reader.pipeline())


def test_nested_rows_get_dotted_names(held):
    rows = [(np.ones(2, "f4"), {"boxes": np.ones((n, 4)), "objects": [{"id": 1}] * n}) for n in range(3)]
    assert dc.from_dataset(held(rows)).spec == dc.Spec(
        {
            "column_0": ((2,), "float32"),
            "column_1.boxes": ((None, 4), "float64"),
            "column_1.objects.id": ((None,), "int64"),
        }
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"a": {"b": {1, 2}}}], "'a.b' cannot be converted: it holds a set"),
        ([(1, [{"at": object()}])], "'column_1.at' cannot be converted"),
        ([{"a": 1}, {"a": "x"}], "'a' cannot be converted: .*mixes int and str"),
        ([{"a": {"b": 1}, "a.b": 2}], "both become the column 'a.b'"),
        ([{"a": [np.ones(1), np.ones(2)]}, {"a": []}], "'a' .* items differ in shape"),
        ([], "empty"),
    ],
)
def test_the_field_that_cannot_be_taken_is_named(held, rows, message):
    with pytest.raises(dc.ArgumentError, match=message):
        dc.from_dataset(held(rows))


def test_a_rare_row_of_another_length_is_padded(held):
    rows = [(np.ones(60 if number == 48 else 128, "i4"),) for number in range(1000)]
    dataset = dc.from_dataset(held(rows))
    sums = np.concatenate([batch.sum(axis=1) for (batch,) in dataset.padded_batch(8)])
    assert sums.tolist() == [len(row) for (row,) in rows]
    with pytest.raises(dc.DatasetError, match="padded_batch"):
        list(dataset.batch(8))


def test_a_rare_gap_in_rows_that_are_read_on_demand_is_kept_or_refused():
    def last_of(usual):
        dataset = dc.from_dataset(Indexed([{"x": usual}] * 999 + [{"x": None}]))
        return next(iter(dataset.skip(999)))[0]

    assert np.isnan(last_of(0.5))
    for usual in (1, "text", True):
        with pytest.raises(dc.DatasetError, match=r"'x' is missing in a later row.*list\(dataset\)"):
            last_of(usual)


def test_a_stream_whose_first_gap_comes_late_declares_it():
    reader = take_in({"n": None if number == 700 else number} for number in range(1000))
    values = np.concatenate([block["n"] for block in reader.blocks()])
    assert np.flatnonzero(values == reader.declared["n"].missing).tolist() == [700]


def test_a_generator_may_fill_the_same_array_again(values):
    def rows():
        buffer = np.zeros(1)
        for number in range(3):
            buffer[0] = number
            yield (buffer,)

    assert values(dc.from_dataset(rows)) == values(cut(rows, 3, ordered=True)()) == [[0], [1], [2]]


def test_any_sequence_of_numbers_is_an_array(held):
    rows = [(collections.deque([1, 2]), memoryview(b"ab"), range(2), array.array("f", [1, 2]))]
    assert dc.from_dataset(held(rows)).output_types() == ["int64", "uint8", "int64", "float32"]


def test_a_rare_row_of_another_type_is_refused_and_not_converted():
    rows = [(np.ones(2, "f4" if number == 48 else "i4"),) for number in range(1000)]
    with pytest.raises(dc.DatasetError, match="'column_0' is float32, but other rows are int32"):
        list(dc.from_dataset(Indexed(rows)).batch(8))


def test_a_series_is_read_in_its_order_whatever_its_index(values):
    assert values(dc.from_dataset(pd.Series([10, 20, 30], index=[2, 0, 1]))) == [10, 20, 30]


def test_a_wrapped_dataset_can_be_sent_to_another_process(values):
    for rows in ([(1,), (2,)], Indexed([(1,), (2,)])):
        assert values(pickle.loads(pickle.dumps(dc.from_dataset(rows)))) == [1, 2]


@pytest.mark.parametrize("modes", [["1"], ["L"], ["P"], ["I;16"], ["F"], ["CMYK"], ["RGB", "L", "RGBA"]])
def test_pictures_come_back_in_their_modes(modes):
    pictures = [Image.linear_gradient("L").resize((3, 4)).convert(mode) for mode in modes]
    back = there_and_back(pictures)
    assert [(each.mode, each.size, each.tobytes()) for each in back] == [
        (each.mode, each.size, each.tobytes()) for each in pictures
    ]


def test_encoded_pictures_are_vectors_of_bytes_and_come_back_as_bytes():
    Image.new("RGB", (3, 3), "red").save(file := io.BytesIO(), "JPEG")
    rows = [{"image": file.getvalue(), "tag": b"short"}]
    spec = dc.from_dataset(rows).spec
    assert spec["image"] == dc.Column((None,), "uint8") and spec["tag"].dtype.kind == "S"
    assert there_and_back(rows) == rows


LEAVES = [st.booleans(), st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False), st.text("ab<é", max_size=3)]


def _containers(inner):
    return st.one_of(
        inner.map(lambda item: st.none() | item),
        st.dictionaries(st.sampled_from("abc"), inner, min_size=1).map(st.fixed_dictionaries),
        st.sampled_from(LEAVES).map(lambda item: st.lists(item, max_size=3)),
        st.sampled_from(LEAVES).map(lambda item: st.lists(st.fixed_dictionaries({"k": item}), max_size=3)),
    )


@given(
    st.recursive(st.sampled_from(LEAVES), _containers, max_leaves=5).flatmap(
        lambda field: st.lists(st.fixed_dictionaries({"field": field}), min_size=1, max_size=5)
    )
)
def test_rows_of_any_nesting_come_back_equal(rows):
    # As JSON, in which 1, 1.0 and true differ.
    assert json.dumps(there_and_back(rows), sort_keys=True) == json.dumps(rows, sort_keys=True)


def test_a_sample_of_a_stream_favours_no_part_of_it():
    sample = list(cut(iter(range(10_000)), 1000, seed=5))
    assert np.histogram(sample, 4, (0, 10_000))[0].min() > 200 and sample != sorted(sample)


def test_the_first_rows_of_an_endless_stream_can_be_cut():
    assert list(cut(itertools.count(), 3, ordered=True)) == [0, 1, 2]


def test_a_sample_of_padded_batches_adds_no_padding_of_its_own():
    rows = dc.ArrayDataset({"ids": [np.ones(1 + number % 17, "i4") for number in range(99)]}, classes={"ids": 2})
    batches = [ids for (ids,) in cut(rows.padded_batch(4, pad_info={"ids": (None, -100)}), 10)]
    assert list(map(len, batches)) == [4, 4, 2] and set(np.concatenate(batches, axis=None)) == {1, -100}


def test_empty_data_has_no_form(held, numbers):
    with pytest.raises(dc.ArgumentError, match="empty"):
        there_and_back(held([]))
    with pytest.raises(dc.ArgumentError, match="empty"):
        cut(numbers(0).batch(2), 5)


def test_a_dropped_remainder_is_dropped_from_the_twin_and_from_the_cut(numbers):
    data = numbers(100).batch(8, drop_remainder=True)
    assert len(take_in(data).form.rebuild(numbers(20))) == len(cut(data, 20)) == 2


@pytest.mark.parametrize(
    "document",
    [
        {},
        {"form": "os.system"},
        {"form": "pipeline", "batch_size": 0},
        {"form": "rows", "row": {"root": {"is": "leaf", "column": "x", "holds": "os.system"}}},
        {"form": "rows", "row": {"root": {"is": "record", "keys": ["a"], "items": []}}},
        {"form": "frame", "dtypes": [{"is": "time", "name": "t", "unit": "s", "zone": "../../zone"}]},
        {"form": "frame", "dtypes": [{"is": "plain", "name": "a"}, {"is": "plain", "name": "a"}]},
    ],
)
def test_an_unsound_description_is_refused(document):
    with pytest.raises((ValueError, msgspec.ValidationError)):
        parse_form(document)


def test_a_column_whose_arrays_are_all_empty_can_be_recorded():
    with pytest.warns(dc.TwinWarning):
        column = dc.Contract.record({"x": [np.zeros(0, "float32")] * 5}).spec["x"]
    assert (len(column.shape), column.dtype) == (1, np.float32)
