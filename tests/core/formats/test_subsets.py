"""A subset of real files is their real bytes."""

import bz2
import gzip
import lzma
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import datasets_core as dc
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_subset

COUNT, SIZE = 60, 12
RECORDS = [
    f'{n},+4479{n:04},{["1.10", "1.1", "250.00"][n % 3]},{["NA", "", "DE"][n % 3]},"Köln\n""{n}""",'
    f"2023-01-27T03:{n:02}:04{['+09:00', '-05:00', 'Z'][n % 3]}\r\n"
    for n in range(COUNT)
]
TOP, FOOTER = "Report for ACME\r\n\r\nk,phone,version,country,note,at\r\n", "\r\nSigned by Smith"


@pytest.fixture
def subset(tmp_path_factory):
    def write(path, size=SIZE, ordered=False, **options):
        return write_subset(DataFiles(path, options=options), tmp_path_factory.mktemp("cut"), size, 3, None, ordered)

    return write


def keys(path, **options):
    return [int(key) for (key,) in dc.from_path(path, **options).project("k")]


@pytest.mark.parametrize(
    ("name", "packing", "encoding", "stored_as", "mark"),
    [
        ("a.csv", None, "utf-8", "utf-8", "\ufeff"),
        ("a.csv", None, "utf-8-sig", "utf-8", ""),
        ("a.csv.gz", gzip, "cp1252", "cp1252", ""),
        ("a.csv.bz2", bz2, "utf-16", "utf-16-be", "\ufeff"),
        ("a.csv.xz", lzma, "utf-16-le", "utf-16-le", ""),
        ("inflated.csv.gz", None, "utf-8", "utf-8", ""),
    ],
)
def test_a_csv_file_loses_some_records_and_nothing_else(tmp_path, subset, name, packing, encoding, stored_as, mark):
    def content(numbers):
        return (mark + TOP + "".join(RECORDS[n] for n in numbers) + FOOTER).encode(stored_as)

    (tmp_path / name).write_bytes(packing.compress(content(range(COUNT))) if packing else content(range(COUNT)))
    cut = subset(tmp_path / name, encoding=encoding)
    kept = keys(cut, encoding=encoding)
    assert len(kept) == SIZE and kept == sorted(kept) != list(range(SIZE))
    assert (packing.decompress(cut.read_bytes()) if packing else cut.read_bytes()) == content(kept)


def test_a_subset_has_a_comment_if_the_file_has_one_and_no_row_beyond_nrows(tmp_path, subset):
    (tmp_path / "a.csv").write_text("k,x\n" + "".join(f"{n},1\n" + "# later\n" * (n == 17) for n in range(COUNT)))
    assert "17,1\n# later\n" in subset(tmp_path / "a.csv", size=3).read_text()
    assert keys(subset(tmp_path / "a.csv", nrows=5)) == [0, 1, 2, 3, 4]


def test_json_lines_keep_their_nulls_order_and_digits(tmp_path, subset):
    forms = ['{"k": %d, "a": null, "x": 1.10}\n', '{"x":2,"k":%d}\r\n', '{"k": %d, "x": 1e3, "a": "\\u00e9é"}\n']
    lines = [forms[n % 3] % n for n in range(COUNT)]
    (tmp_path / "a.jsonl").write_bytes(("\ufeff" + "".join(lines)).encode())
    cut = subset(tmp_path / "a.jsonl")
    assert cut.read_bytes().decode() == "\ufeff" + "".join(lines[n] for n in keys(cut)) and len(keys(cut)) == SIZE
    assert keys(subset(tmp_path / "a.jsonl", nrows=2)) == [0, 1]


def test_rows_stay_in_their_parts_and_each_part_has_one(tmp_path, subset):
    for name, numbers in {"a": range(200), "b": [200], "c": range(201, 400)}.items():
        (tmp_path / f"{name}.csv").write_text("k,part\n" + "\n".join(f"{n},part {name}" for n in numbers))
    frames = {file.stem: pd.read_csv(file) for file in subset(tmp_path).iterdir()}
    assert {name: set(frame.part) for name, frame in frames.items()} == {name: {f"part {name}"} for name in "abc"}
    assert sum(map(len, frames.values())) == SIZE


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_the_start_of_a_series_is_spread_over_all_parts(tmp_path, subset, suffix):
    for name, numbers in {"2023": range(3), "2024": range(3, 50), "2025": range(50, 60)}.items():
        frame, file = pd.DataFrame({"k": numbers}), tmp_path / f"{name}.{suffix}"
        if suffix == "parquet":
            frame.to_parquet(file)
        else:
            text = frame.to_csv(index=False) if suffix == "csv" else frame.to_json(orient="records", lines=True)
            file.write_text(text.rstrip())
    cut = subset(tmp_path, ordered=True)
    assert [keys(file) for file in sorted(cut.iterdir())] == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]


def test_parquet_keeps_its_schema_metadata_and_every_digit(tmp_path, subset):
    columns = {
        "k": range(COUNT),
        "sum": pa.array([Decimal(f"368.{10**17 + n}") for n in range(COUNT)], pa.decimal128(38, 18)),
        "x": [[None, float("inf"), 0.5][n % 3] for n in range(COUNT)],
        "word": pa.array([f"w{n}" for n in range(COUNT)]).dictionary_encode(),
        "mixed": [[[1], [2, 3]]] * (COUNT - 1) + [[[1]]],
    }
    pq.write_table(pa.table(columns, metadata={"by": "Ann"}), tmp_path / "a.parquet", 7, compression="zstd")
    cut = subset(tmp_path / "a.parquet", columns=["k", "x"])
    real, few = pq.read_table(tmp_path / "a.parquet"), pq.read_table(cut)
    assert few.schema.equals(real.schema, check_metadata=True) and len(few) == SIZE
    assert few.to_pylist() == real.take(few["k"]).to_pylist()
    assert pq.read_metadata(cut).row_group(0).column(0).compression == "ZSTD"


@pytest.mark.parametrize("partitions", [None, ["month"]])
def test_parquet_rows_keep_their_index_and_their_partition(tmp_path, subset, partitions):
    columns = {"k": range(COUNT), "month": [f"{n // 20 + 1:02}" for n in range(COUNT)]}
    path = tmp_path / "a.parquet"
    pd.DataFrame(columns, pd.RangeIndex(500, 500 + 2 * COUNT, 2, name="id")).to_parquet(path, partition_cols=partitions)
    cut = subset(path)
    real, few = pd.read_parquet(path), pd.read_parquet(cut)
    pd.testing.assert_frame_equal(few, real.iloc[few.k.tolist()], check_index_type="equiv")
    assert len(few) == SIZE and dc.from_path(cut).spec == dc.from_path(path).spec
    assert {each.relative_to(cut) for each in cut.rglob("*")} == {each.relative_to(path) for each in path.rglob("*")}


@pytest.mark.parametrize("archive", [False, True])
def test_arrays_keep_their_very_types(tmp_path, subset, archive):
    records = np.zeros(COUNT, np.dtype([("a", "u1"), ("b", ">f8")], align=True))
    records["a"] = range(COUNT)
    arrays = {"k": np.arange(COUNT, dtype=">i2"), "s": np.arange(COUNT).astype("U9"), "r": records}
    arrays["f"] = np.asfortranarray(np.arange(COUNT * 3.0).reshape(COUNT, 3))
    named = {f"{name}_{split}": array for name, array in arrays.items() for split in ("train", "test")}
    if archive:
        np.savez_compressed(tmp_path / "a.npz", **named)
        with np.load(subset(tmp_path) / "a.npz") as stored:
            few = dict(stored)
            assert {member.compress_type for member in stored.zip.infolist()} == {zipfile.ZIP_DEFLATED}
    else:
        for key, array in named.items():
            np.save(tmp_path / key, array)
        few = {file.stem: np.load(file) for file in subset(tmp_path).iterdir()}
    for key, real in named.items():
        assert (few[key].dtype, np.isfortran(few[key]), len(few[key])) == (real.dtype, np.isfortran(real), SIZE)
        assert few[key].tolist() == real[few["k" + key[1:]]].tolist()
