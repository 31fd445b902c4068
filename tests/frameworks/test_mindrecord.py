import io
import json
import runpy
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import mindspore.dataset as ds
import msgspec
import numpy as np
import pytest
from mindspore.mindrecord import FileReader, FileWriter
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.formats.mindrecord import source
from datasets_core.formats.mindrecord.header import sqlite_uri
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.registry import format_named, parse_layout
from datasets_core.formats.writing import write_splits, write_subset

# Test modules cannot import one another by name.
conformance = SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "core/formats/test_conformance.py"))

MINDRECORD = format_named("mindrecord")
SCHEMA = {
    "image": {"type": "bytes"},
    "ids": {"type": "int64", "shape": [-1]},
    "mask": {"type": "int32", "shape": [-1]},
    "boxes": {"type": "float32", "shape": [-1, 4]},
    "label": {"type": "int32"},
    "weight": {"type": "float64"},
    "text": {"type": "string"},
}


def example(number):
    picture = io.BytesIO()
    Image.new("RGB", (4 + number, 4), (number, 0, 0)).save(picture, "PNG")
    return {
        "image": picture.getvalue() + b"\0" * (number % 3),
        "ids": np.arange(number % 4) * 2**33,
        "mask": np.arange(5, dtype="int32") - number,
        "boxes": np.full((number % 3, 4), number, "float32"),
        "label": number % 2,
        "weight": number / 3,
        "text": "猫" * (number % 3),
    }


def write(path, rows, shards=1, schema=SCHEMA):
    writer = FileWriter(str(path), shards)
    writer.set_header_size(1 << 14)
    writer.set_page_size(1 << 15)
    writer.add_schema(schema, "Patients of ward 7")
    if "label" in schema:
        writer.add_index(["label"])
    writer.write_raw_data(list(rows))
    writer.commit()
    return path


def plain(row):
    return {
        name: list(value) if isinstance(value, bytes) else np.asarray(value).tolist() for name, value in row.items()
    }


def theirs(path):
    with closing(FileReader(str(path), 1)) as reader:
        return reader.schema(), [plain(row) for row in reader.get_next()]


def ours(rows):
    return [plain(row) for row in rows.create_dict_iterator(num_epochs=1)]


class TestMindRecord(conformance.Conformance):
    @pytest.fixture
    def format(self):
        return MINDRECORD


@pytest.fixture
def shards(tmp_path):
    (tmp_path / "real").mkdir()
    write(tmp_path / "real/train.mindrecord", map(example, range(12)), 3)
    write(tmp_path / "real/test.mindrecord", map(example, range(12, 16)))
    return tmp_path / "real"


def test_our_rows_are_mindspores(shards):
    rows = dc.from_path(shards)
    assert ours(rows) == theirs(shards / "train.mindrecord0")[1] == [plain(example(number)) for number in range(12)]
    assert ours(dc.from_path(shards / "train.mindrecord1")) == ours(rows)
    shapes = {name: column.shape for name, column in rows.spec.items() if column.shape}
    assert shapes == {"image": (None,), "ids": (None,), "mask": (5,), "boxes": (None, 4)}


def test_mindspore_reads_ours_with_the_same_names_and_schema(shards, tmp_path):
    layout = MINDRECORD.layout(shards)
    assert "ward" not in msgspec.json.encode(layout).decode()
    copy = write_splits({split: dc.from_path(shards, split) for split in layout.splits}, layout, tmp_path / "copy")
    assert sorted(file.name for file in copy.iterdir()) == sorted(file.name for file in shards.iterdir())
    assert theirs(copy / "train.mindrecord2") == theirs(shards / "train.mindrecord2")
    assert sum(file.stat().st_size for file in copy.iterdir()) < 500_000
    pictures = ds.MindDataset(str(copy / "test.mindrecord"), ["image"], 1, False).map(ds.vision.Decode())
    assert [image.shape[1] for (image,) in pictures.create_tuple_iterator(num_epochs=1, output_numpy=True)] == [
        16,
        17,
        18,
        19,
    ]


def test_there_may_be_fewer_rows_than_shards(shards, tmp_path):
    few = {split: dc.from_path(shards, split).take(2) for split in ("train", "test")}
    copy = write_splits(few, MINDRECORD.layout(shards), tmp_path / "copy")
    assert theirs(copy / "train.mindrecord0")[1] == ours(dc.from_path(copy)) == ours(few["train"])


@pytest.mark.parametrize(("count", "length"), [(3, 200_000), (300, 4_000), (3_000, 1)])
def test_pages_fit_rows_of_any_size_and_number(tmp_path, count, length):
    values = np.random.default_rng(0).integers(-(2**62), 2**62, (count, length))
    rows = dc.ArrayDataset({"x": values, "n": np.arange(count)})
    path = write_splits({"train": rows}, MINDRECORD.usual_layout(rows.spec, ["train"]), tmp_path / "data")
    assert ours(dc.from_path(path).skip(count - 1)) == [{"n": count - 1, "x": values[-1].tolist()}]
    assert (path / "train.mindrecord").stat().st_size < 3 * values.nbytes + 500_000


def test_a_file_is_known_by_its_content_under_any_name(tmp_path):
    write(tmp_path / "part-a", [example(1)])
    write(tmp_path / "part-b", [example(2)])
    assert [row["weight"] for row in ours(dc.from_path(tmp_path))] == [1 / 3, 2 / 3]


def test_a_length_that_varies_beyond_the_probe_names_its_option(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "ROWS_PROBED", 2)
    rows = [{"x": np.zeros(length, "int32")} for length in (2, 2, 2, 1)]
    path = write(tmp_path / "a.mindrecord", rows, schema={"x": {"type": "int32", "shape": [-1]}})
    with pytest.raises(dc.DamagedFileError, match=r"row 3 .* varying=\['x'\]"):
        ours(dc.from_path(path))
    assert ours(dc.from_path(path, varying=["x"]))[3] == {"x": [0]}


def test_a_missing_shard_is_named(shards):
    (shards / "train.mindrecord1").unlink()
    for path in (shards, shards / "train.mindrecord0"):
        with pytest.raises(dc.DamagedFileError, match="train.mindrecord1 (is missing|cannot be opened)"):
            dc.from_path(path)


def test_a_renamed_file_is_told_its_name(shards):
    for suffix in ("", ".db"):
        (shards / f"test.mindrecord{suffix}").rename(shards / f"mine.mindrecord{suffix}")
    with pytest.raises(dc.DamagedFileError, match="renamed.* test.mindrecord"):
        dc.from_path(shards / "mine.mindrecord")


def test_an_index_cannot_claim_a_row_larger_than_a_page(shards):
    with closing(sqlite3.connect(shards / "test.mindrecord.db")) as index, index:
        index.execute("UPDATE INDEXES SET PAGE_OFFSET_BLOB_END = 1 << 40 WHERE ROW_ID = 2")
    with pytest.raises(dc.DamagedFileError, match="test.mindrecord.db .* 1 of them outside any page"):
        dc.from_path(shards, "test")


@pytest.mark.parametrize("files", [["a0", "a2", "a1"], ["..0", "..1", "..2"], ["a0"]])
def test_a_layouts_shards_are_the_files_that_it_lists(shards, files):
    document = json.loads(msgspec.json.encode(MINDRECORD.layout(shards)))
    document["splits"]["train"] = files
    with pytest.raises(dc.ContractFileError):
        parse_layout(document)


def sentences(length, count):
    random = np.random.default_rng(length)
    ids = random.integers(1, 50, (count, length), "int32")
    return [{"ids": each, "mask": np.ones(length, "int32"), "label": number % 2} for number, each in enumerate(ids)]


def write_buckets(folder, buckets, declared=False):
    folder.mkdir()
    for name, (length, count) in buckets.items():
        tokens = {"type": "int32", "shape": [length if declared else -1]}
        write(folder / name, sentences(length, count), schema={"ids": tokens, "mask": tokens, "label": SCHEMA["label"]})
    return folder


BUCKETS = {"train_a": (8, 60), "train_b": (16, 30), "train_c": (40, 4), "test_a": (12, 20)}


@pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
@pytest.mark.parametrize("declared", [False, True])
def test_each_file_keeps_its_own_length_and_can_be_batched(tmp_path, declared):
    contract = dc.Contract.record(real := write_buckets(tmp_path / "real", BUCKETS, declared))
    twin = stubs.write_files(contract, tmp_path / "twin", size=20)
    for folder in (twin, write_subset(DataFiles(real), tmp_path / "subset", 20)):
        sizes = {}
        for name, (length, _) in BUCKETS.items():
            batches = ds.MindDataset(str(folder / name), ["ids", "mask"], 1, False).batch(20)
            ((ids, mask),) = batches.create_tuple_iterator(num_epochs=1, output_numpy=True)
            assert ids.shape == mask.shape == (len(ids), length) and theirs(folder / name)[0] == theirs(real / name)[0]
            sizes[name] = len(ids)
        assert sizes["train_a"] > sizes["train_b"] > sizes["train_c"] and sum(sizes.values()) == 40
    assert contract.differences(real) == [] == contract.differences(twin)

    swapped = write_buckets(tmp_path / "swapped", BUCKETS | {"train_a": (16, 30), "train_b": (8, 60)}, declared)
    assert "In train_a, 'ids' has the shape (16,), but the contract has (8,)." in contract.differences(swapped)


def test_a_small_file_of_another_length_is_not_missed_by_the_probe(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "ROWS_PROBED", 2)
    rows = dc.from_path(write_buckets(tmp_path / "real", {"a": (3, 9), "b": (5, 1)}))
    assert [len(row["ids"]) for row in ours(rows)] == [3] * 9 + [5]


@pytest.mark.parametrize("edit", [{"shapes": {"ids": [2**40]}}, {"shapes": {"label": [2]}}, {"shapes": {"x": [2]}}])
def test_a_layouts_buckets_fit_its_schema_and_a_page(tmp_path, edit):
    layout = MINDRECORD.layout(write_buckets(tmp_path / "real", {"a": (3, 4), "b": (5, 4)}))
    document = json.loads(msgspec.json.encode(layout))
    document["records"]["train"]["buckets"][0] |= edit
    with pytest.raises(dc.ContractFileError):
        parse_layout(document)


def test_a_subset_holds_real_rows_in_the_files_that_they_came_from(tmp_path):
    (real := tmp_path / "real").mkdir()
    write(real / "a.mindrecord", map(example, range(14)))
    write(real / "b.mindrecord", [example(number) | {"weight": 0.1 + 0.2} for number in range(14, 18)])
    subset = write_subset(DataFiles(real), tmp_path / "subset", 8)
    kept = {name: theirs(subset / name)[1] for name in ("a.mindrecord", "b.mindrecord")}
    assert sum(map(len, kept.values())) == 8
    assert all(rows and row in theirs(real / name)[1] for name, rows in kept.items() for row in rows)


def written(columns, folder):
    rows = columns if isinstance(columns, dc.Pipeline) else dc.ArrayDataset(columns)
    return write_splits({"train": rows}, MINDRECORD.usual_layout(rows.spec, ["train"]), folder)


@pytest.mark.parametrize(
    "columns",
    [
        {"age": [np.nan, 1.5], "speed": [2.5, np.inf]},
        {"1stFloor": [1.5, 2.5]},
        {"t": [1.5, 2.5], "T": [3.5, 4.5]},
        {"inc": [1, 2]},
        {f"x{number}": [1, 2] for number in range(1100)},
    ],
    ids=["not finite", "a digit first", "case", "a name of the index", "many"],
)
def test_columns_that_the_index_cannot_take_are_written_without_one(tmp_path, columns):
    columns = {**columns, "label": [0, 1]}
    rows = theirs(written(columns, tmp_path / "data") / "train.mindrecord")[1]
    np.testing.assert_equal({name: [row[name] for row in rows] for name in columns}, columns)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (lambda: {"age": [np.nan, 1.5]}, r"must index one .*\['age'\]"),
        (lambda: {"text": ["a\0b", "c"]}, "'text' has text with a NUL"),
        (lambda: dc.from_dataset([{"tags": np.arange(n), "label": n} for n in range(3)]), "'tags' is empty in some"),
    ],
)
def test_what_a_mindrecord_cannot_hold_is_refused_with_its_column(tmp_path, rows, words):
    with pytest.raises(dc.ArgumentError, match=words):
        written(rows(), tmp_path / "data")
    assert not list(tmp_path.iterdir())


def test_sqlite_opens_an_index_on_a_unc_path(shards):
    """On Linux, //tmp/x is /tmp/x, so the first folder can stand for the server."""
    index = PureWindowsPath(f"/{shards}/test.mindrecord.db")
    assert index.drive.startswith("\\\\")
    with closing(sqlite3.connect(sqlite_uri(index), uri=True)) as database:
        assert database.execute("SELECT COUNT(*) FROM INDEXES").fetchone() == (4,)
