"""What every `Form` must do. tests/frameworks/test_form_conformance.py runs it over those that need a framework.

Each example holds 50 rows, whose first flat column counts from `FIRST`.
"""

import collections
import datetime as dt
import decimal
import io
import json
import pathlib

import msgspec
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import datasets_core as dc
from datasets_core.contracts.api.samples import flat_rows
from datasets_core.forms.registry import FORMS, cut, parse_form, rereadable, tag_of, take_in
from datasets_core.forms.row_reader import all_rows, row_spec
from datasets_core.frames import FramePipe, to_frames

ROWS, FIRST = 50, 7_000_000
IDS = range(FIRST, FIRST + ROWS)
NEED_A_FRAMEWORK = {"mindspore", "torch_dataset", "torch_loader", "huggingface"}
Point = collections.namedtuple("Point", "x y")


def spelt_out(value):
    """Any data as plain values that are equal only if the structure, the types and the values all are."""
    if isinstance(value, pd.DataFrame):
        return [(label, spelt_out(column)) for label, column in value.items()]
    if isinstance(value, pd.Series):
        return value.dtype, spelt_out(value.tolist())
    if isinstance(value, Image.Image):
        return value.mode, value.size, value.tobytes()
    if isinstance(value, dict):
        return [(key, spelt_out(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return getattr(value, "_fields", type(value)), [spelt_out(item) for item in value]
    if hasattr(value, "dtype"):
        array = value.asnumpy() if hasattr(value, "asnumpy") else np.asanyarray(value)
        values = spelt_out(list(array)) if array.dtype == object else repr(array.tolist())
        return type(value), array.dtype.kind if array.dtype.kind in "SU" else array.dtype, array.shape, values
    if callable(value):
        return "function", spelt_out(value())
    if isinstance(value, str | bytes) or not (hasattr(value, "__iter__") or hasattr(value, "__getitem__")):
        return type(value), repr(value)
    return "iterable", [spelt_out(item) for item in value]


def ids_of(data):
    return [number for block in take_in(data).blocks() for number in next(iter(block.values())).tolist()]


def described(data):
    """The form after a pass, as it is read back from a contract."""
    reader = take_in(data)
    list(reader.blocks())
    return parse_form(json.loads(msgspec.json.encode(reader.form)))


def unbatched(pipeline):
    spec = row_spec(pipeline).items()
    classes = {name: column.classes for name, column in spec if column.classes}
    return dc.ArrayDataset(all_rows(pipeline), classes=classes, missing={name: column.missing for name, column in spec})


class Conformance:
    """`example` gives a form's tag, and a function that makes the same data anew on each call."""

    def test_the_form_claims_it_and_its_description_survives_json(self, example):
        tag, make = example
        reader = take_in(make())
        list(reader.blocks())
        assert tag_of(type(reader.form)) == tag and described(make()) == reader.form

    def test_the_blocks_and_the_pipeline_hold_the_same_rows(self, example):
        _, make = example
        reader, pipeline = take_in(make()), take_in(make()).pipeline()
        assert [list(block) for block in reader.blocks()][-1] == pipeline.get_col_names()
        assert ids_of(make()) == ids_of(pipeline) == list(IDS) and reader.length in (None, ROWS)
        assert (reader.batch_size or 1) == pipeline.get_batch_size()

    def test_it_comes_back_as_it_was_from_batches_or_from_rows(self, example):
        _, make = example
        form, pipeline, wanted = described(make()), take_in(make()).pipeline(), spelt_out(make())
        assert spelt_out(form.rebuild(pipeline)) == wanted
        assert spelt_out(form.rebuild(unbatched(pipeline))) == wanted
        assert described(form.rebuild(pipeline)) == form

    def test_the_description_holds_no_value_and_lists_the_names_that_it_holds(self, example):
        """Each example's texts begin with "private", and its declared names with "declared"."""
        form = described(example[1]())
        text = msgspec.json.encode(form).decode()
        assert "private" not in text and str(FIRST)[:-2] not in text
        listed = {name for names in form.literals().values() for name in names}
        assert {word for word in text.split('"') if word.startswith("declared")} <= listed
        assert all(f'"{name}"' in text for name in listed if name.startswith("declared"))

    def test_a_cut_is_a_seeded_sample_in_the_same_form(self, example):
        tag, make = example
        sample = ids_of(cut(make(), 12, seed=1))
        assert len(set(sample)) == len(sample) == 12 and set(sample) < set(IDS) and max(sample) > IDS[12]
        assert sorted(sample) == sorted(ids_of(cut(make(), 12, seed=1))) != sorted(ids_of(cut(make(), 12, seed=3)))
        form = described(cut(make(), 12))
        assert tag_of(type(form)) == tag and form.literals() == described(make()).literals()

    def test_a_cut_of_ordered_rows_is_their_first_run(self, example):
        _, make = example
        assert ids_of(cut(make(), 12, ordered=True)) == list(IDS[:12])
        assert spelt_out(cut(make(), 1000, ordered=True)) == spelt_out(make())

    def test_a_stored_sample_comes_back_as_it_was_and_in_the_same_bytes(self, example):
        _, make = example
        content = flat_rows.encode({"train": flat_rows.FlatRows.of(make(), ROWS)})
        back = flat_rows.decode(content)["train"].rebuild
        assert spelt_out(back()) == spelt_out(make()) and described(back()).literals() == described(make()).literals()
        assert flat_rows.encode({"train": flat_rows.FlatRows.of(make(), ROWS)}) == content

    def test_it_is_whole_after_it_was_read(self, example):
        _, make = example
        data = rereadable(make())
        assert described(data) == described(make())
        assert spelt_out(cut(data, None)) == spelt_out(make())


def picture(number, mode="RGB"):
    pixels = np.random.default_rng(number).integers(0, 256, (4 + number % 3, 5, 3), np.uint8)
    return Image.fromarray(pixels).convert(mode)


def encoded(number):
    picture(number).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def nested(n):
    return {
        "id": n,
        "text": f"private {n}" if n % 5 else None,
        "pair": (picture(n), {"boxes": np.full((n % 3, 4), n, np.float32), "labels": [1] * (n % 3)}),
        "records": [{"word": "private", "score": k / 2} for k in range(n % 4)],
        "file": encoded(n),
        "point": Point(np.float32(n), True),
        "meta": {"day": dt.date(2024, 1, 1 + n % 9), "price": decimal.Decimal("1.50")} if n % 7 else None,
        "path": pathlib.Path(f"private/{n}.jpg"),
    }


def table():
    gaps = np.arange(ROWS) % 5 == 0
    return pd.DataFrame(
        {
            "id": IDS,
            "text": pd.Series([f"private {n}" for n in IDS]).mask(gaps),
            "size": pd.Categorical.from_codes(np.arange(ROWS) % 3 - 1, ["declared s", "declared l"], ordered=True),
            "count": pd.Series(IDS, dtype="Int32").mask(gaps),
            "at": pd.date_range("2024-03-30", periods=ROWS, freq="h", tz="Europe/Paris"),
        }
    )


def arrays():
    return {
        "id": np.array(IDS),
        "image": np.ones((ROWS, 2, 2), np.uint8),
        "masked": np.ma.masked_less(np.arange(ROWS, dtype=np.int16) % 4, 1),
        "words": [["private"] * (n % 3) for n in IDS],
        "text": np.array([f"private {n}" for n in IDS]),
        "features": pd.DataFrame({"a": np.float32(IDS), "b": np.arange(ROWS)}),
        **{name: table()[name] for name in ("size", "count", "at")},
    }


def pipeline():
    return dc.ArrayDataset({"id": np.array(IDS), "y": np.arange(ROWS) % 2}, classes={"y": ["declared a", "declared b"]})


def tokens():
    return dc.ArrayDataset({"id": np.array(IDS), "ids": [np.ones(n % 13, np.int32) for n in IDS]})


class Borrowed:
    """Has the methods of `Dataset`, and is no pipeline."""

    def __init__(self, dataset):
        self._dataset = dataset
        for name in (name for name in vars(dc.Dataset) if not name.startswith("_")):
            setattr(self, name, getattr(dataset, name))

    def __len__(self):
        return len(self._dataset)

    def __iter__(self):
        return iter(self._dataset)


EXAMPLES = {
    "pipeline": pipeline,
    "pipeline-batched": lambda: pipeline().batch(4),
    "pipeline-padded": lambda: tokens().padded_batch(4),
    "frame": table,
    "frame_pipe": lambda: FramePipe(list(to_frames(table(), 25))),
    "series": lambda: pd.Series(IDS, name="id"),
    "arrays": arrays,
    "array_tuple": lambda: (np.array(IDS), np.ones((ROWS, 3), np.float32), np.arange(ROWS) % 2),
    "rows-nested": lambda: [nested(n) for n in IDS],
    "rows-tuples": lambda: tuple((n, np.ones(3, np.float32), "private") for n in IDS),
    "rows-numbers": lambda: list(IDS),
    "rows-array": lambda: np.array(IDS),
    "rows-generator": lambda: (nested(n) for n in IDS),
    "rows-function": lambda: lambda: ((n, [0.5] * (n % 3)) for n in IDS),
}


class TestForms(Conformance):
    @pytest.fixture(params=EXAMPLES)
    def example(self, request):
        return request.param.partition("-")[0], EXAMPLES[request.param]


def test_another_class_with_the_protocol_comes_back_as_a_pipeline_batched_alike():
    data = Borrowed(pipeline().batch(4))
    form = described(data)
    assert tag_of(type(form)) == "dataset" and spelt_out(form.rebuild(pipeline())) == spelt_out(data)
    assert [len(ids) for ids, _ in cut(data, 10)] == [4, 4, 2] and ids_of(cut(data, 5, ordered=True)) == list(IDS[:5])


def test_a_tuple_of_like_arrays_is_rows_and_one_of_features_and_labels_is_columns():
    assert (
        len(dc.from_dataset((np.ones(9), np.ones(9)))) == len(dc.from_dataset((np.array(["a"]), np.array(["bc"])))) == 2
    )
    features, labels = pd.DataFrame({"a": np.ones(9), "b": np.arange(9)}), pd.Series(np.arange(9) % 2, name="sick")
    twin = described((features, labels)).rebuild(dc.from_dataset((features, labels)))
    assert twin[0].equals(features) and twin[1].equals(labels)


def test_every_registered_form_has_an_example():
    tested = {name.partition("-")[0] for name in EXAMPLES} | NEED_A_FRAMEWORK | {"dataset"}
    assert tested == set(map(tag_of, FORMS))
