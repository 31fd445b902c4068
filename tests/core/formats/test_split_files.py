"""No file that has a dataset's columns is left out."""

import gzip

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.formats.opening import DataFiles

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

WRITERS = {
    "csv": lambda frame, file: frame.to_csv(file, index=False),
    "jsonl": lambda frame, file: frame.to_json(file, orient="records", lines=True),
    "parquet": lambda frame, file: frame.to_parquet(file),
    "npz": lambda frame, file: np.savez(file, **frame),
}


@pytest.fixture(params=WRITERS)
def suffix(request):
    return request.param


def save(folder, suffix, files):
    """Ten rows in each file, with a column for each letter."""
    for name, columns in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        WRITERS[suffix](pd.DataFrame(dict.fromkeys(columns, np.arange(10))), folder / f"{name}.{suffix}")
    return folder


def rows(folder):
    data = DataFiles(folder)
    return {split: len(data.open(split)) for split in data.splits}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"sales_jan": "xy", "sales_feb": "xy", "sales_test": "xy"}, {"train": 20, "test": 10}),
        ({"data": "xy", "test": "x", "sample_submission": "y"}, {"train": 10, "test": 10}),
        ({"train": "xy", "test": "x", "sample_submission": "xy", "stores": "z"}, {"train": 10, "test": 10}),
        ({"train": "xy", "test": "xy", "train_val": "xy", "more/a": "xy"}, {"train": 10, "test": 10, "other": 20}),
        ({"train/a": "xy", "train/2024/b": "xy", "train/notes/c": "z", "test/a": "xy"}, {"train": 20, "test": 10}),
        ({"train": "xy", "raw/train": "xy", "held/test": "xy"}, {"train": 10, "test": 10}),
        ({"data": "xy", "splits/train": "xy", "output/scores": "z"}, {"train": 10}),
    ],
)
def test_files_that_name_no_split_are_read_if_they_have_the_columns(tmp_path, suffix, files, expected):
    assert rows(save(tmp_path, suffix, files)) == expected


def test_the_twin_has_those_files_too(tmp_path, suffix):
    real = save(tmp_path / "real", suffix, {"train": "xy", "test": "xy", "extra": "xy"})
    contract = dc.Contract.record(real, label=None)
    twin = stubs.write_files(contract, tmp_path / "twin", size=10)
    assert rows(twin) == rows(real) and contract.differences(twin) == []


def test_a_table_is_not_taken_for_the_dataset_because_of_a_word_in_its_name(tmp_path, suffix):
    with pytest.raises(dc.ArgumentError, match="blood_test.* names the split 'test'.*patients.*Name one file"):
        dc.from_path(save(tmp_path, suffix, {"patients": "xy", "blood_test": "z"}))


def test_parts_in_a_subfolder_are_read_as_by_pyarrow_or_refused(tmp_path, suffix):
    save(tmp_path, suffix, {"a": "xy", "2023/b": "xy"})
    if suffix == "parquet":
        assert len(dc.from_path(tmp_path)) == len(pd.read_parquet(tmp_path)) == 20
    else:
        with pytest.raises(dc.ArgumentError, match=f"b.{suffix} has the columns.*a part of them or a copy"):
            dc.from_path(tmp_path)


def test_parquet_parts_are_those_that_pyarrow_reads(tmp_path):
    save(tmp_path, "parquet", dict.fromkeys(["part-0", "part-1", "_old", "_temporary/part-2"], "x"))
    (tmp_path / "part-1.parquet").rename(tmp_path / "000001_0")
    assert len(dc.from_path(tmp_path)) == len(pd.read_parquet(tmp_path)) == 20
    assert len(dc.from_path(tmp_path / "_old.parquet")) == 10


def test_a_split_in_partitions_hides_no_other(tmp_path):
    save(tmp_path, "parquet", {"train/year=2023/a": "x", "train/year=2024/a": "x", "test": "x"})
    assert rows(tmp_path) == {"train": 20, "test": 10}


def test_arrays_that_name_no_split_are_those_for_training(tmp_path):
    for name, count in {"x": 6, "y": 6, "x_test": 2}.items():
        np.save(tmp_path / name, np.arange(count))
    assert rows(tmp_path) == {"train": 6, "test": 2} and list(dc.from_path(tmp_path).spec) == ["x", "y"]


def test_a_json_part_may_have_one_row_or_be_compressed(tmp_path):
    (tmp_path / "0.json").write_text('{"a": 1}\n{"a": 2}\n')
    (tmp_path / "1.json").write_text('{"a": 3}\n')
    (tmp_path / "2.json.gz").write_bytes(gzip.compress(b'{"a": 4}\n{"a": 5}\n'))
    (tmp_path / "info.json").write_text('{"about": "the data"}')
    assert [int(a) for (a,) in dc.from_path(tmp_path)] == [1, 2, 3, 4, 5]


def test_a_file_beside_its_compressed_copy_is_refused(tmp_path):
    save(tmp_path, "csv", {"a": "xy"})
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress((tmp_path / "a.csv").read_bytes()))
    with pytest.raises(dc.ArgumentError, match="read twice"):
        dc.from_path(tmp_path)
