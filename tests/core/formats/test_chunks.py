"""A table that is parsed in many chunks reads as it does in one."""

import json
import random
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
from datasets_core.formats import one_reading, text_files
from datasets_core.formats.parquet import reading
from datasets_core.formats.registry import format_of
from datasets_core.forms.row_reader import all_rows

ROWS = 150


@pytest.fixture
def small_chunks(monkeypatch):
    def shrink():
        monkeypatch.setattr(one_reading, "CHUNK_BYTES", 900)
        monkeypatch.setattr(reading, "_ROWS_IN_BATCH", 16)

    return shrink


def content(path):
    """The columns, each row's values in two orders, and the layout."""
    rows = dc.from_path(path)
    values = [
        {name: [repr(np.asarray(cell).tolist()) for cell in column] for name, column in all_rows(each).items()}
        for each in (rows, rows.shuffle(seed=0))
    ]
    return dict(rows.spec), values, format_of(path).layout(path)


def assert_reads_alike(path, shrink):
    whole = content(path)
    shrink()
    assert content(path) == whole
    with one_reading.one_reading():
        assert content(path) == whole


#: A usual value, and one that changes the column's type, spelling or marker of missing values.
LATE_VALUES = {
    "fraction": (7, 0.5),
    "gap": (7, None),
    "gap beside an integer that no float equals": (2**53 + 1, None),
    "boolean gap": (True, None),
    "longer text": ("a", "a much longer text, with a comma"),
    "gap among long texts": ("word " * 20, None),
    "very long text": ("word " * 20, "word " * 900),
    "missing text": ("a", None),
    "first text": (None, "a"),
    "word among dates": ("2024-01-02", "soon"),
    "missing date": ("2024-01-02", None),
    "day that tells the order": ("01/02/2024", "13/02/2024"),
}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("case", LATE_VALUES)
def test_a_late_value_has_its_say_in_the_whole_column(tmp_path, small_chunks, suffix, case):
    usual, late = LATE_VALUES[case]
    values = [usual] * (ROWS - 40) + [late] + [usual] * 39
    frame = pd.DataFrame({"number": np.arange(ROWS) / 7, "value": pd.Series(values, dtype=object)})
    path = tmp_path / f"rows.{suffix}"
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{suffix}")(path, index=False)
    assert_reads_alike(path, small_chunks)


def test_parquet_texts_that_repeat_may_differ_between_row_groups_and_parts(tmp_path, lists):
    texts = ["a", "bb"] * 200 + [None] * 400 + ["ccc", None] * 200
    frame = pd.DataFrame({"n": range(len(texts)), "text": pd.Series(texts, dtype=object)})
    frame.to_parquet(tmp_path / "part-0.parquet", row_group_size=400)
    frame.astype({"n": "int32"}).to_parquet(tmp_path / "part-1.parquet")
    assert lists(dc.from_path(tmp_path))["text"] == 2 * [text or "" for text in texts]


def test_a_parquet_text_counts_against_the_limit_each_time_it_occurs(tmp_path, monkeypatch):
    pd.DataFrame({"text": ["x" * 1000] * 5000}).to_parquet(tmp_path / "a.parquet")
    monkeypatch.setenv("DATASETS_CORE_MAX_BYTES", "1000000")
    with pytest.raises(dc.DamagedFileError, match="needs more than 1,000,000 bytes"):
        dc.from_path(tmp_path / "a.parquet")


@pytest.mark.parametrize("seed", range(25))
def test_json_lines_may_nest_otherwise_late_in_the_file(tmp_path, small_chunks, seed):
    rng = random.Random(seed)
    usual, late = rng.choice(
        [
            ({"a": [1, 2]}, rng.choice([{"a": [1]}, {"a": []}, {"a": [0.5, 2]}, {"a": None}, {}, {"a": [1, None]}])),
            ({"a": "word " * 20}, rng.choice([{"a": ""}, {}, {"a": "\ud800"}])),
            ({"a": []}, rng.choice([{"a": ["x"]}, {"a": [{"b": 1}]}, {"a": [[1]]}])),
            ({"a": {"b": 1}}, rng.choice([{"a": {"b": 1, "c": "x"}}, {"a": {}}, {"a": None}, {"z": 1, "a": {"b": 2}}])),
            ({"a": [{"b": 1}]}, rng.choice([{"a": [{"b": 1}, {"b": None}]}, {"a": [{"c": True}]}, {"a": []}])),
        ]
    )
    odd = rng.sample(range(30, ROWS), rng.choice([1, 60]))
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(json.dumps({"n": n, **(late if n in odd else usual)}) + "\n" for n in range(ROWS)))
    assert_reads_alike(path, small_chunks)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_quoted_field_may_lie_across_chunks(tmp_path, small_chunks, lists, newline):
    rng = random.Random(0)
    texts = ["x" + "".join(rng.choices(["a", ",", '"', newline], k=rng.choice([3, 40, 1500]))) for _ in range(ROWS)]
    path = tmp_path / "rows.csv"
    pd.DataFrame({"n": range(ROWS), "text": texts}).to_csv(path, index=False, lineterminator=newline)
    small_chunks()
    assert lists(dc.from_path(path, sep=",", quotechar='"')) == {"n": list(range(ROWS)), "text": texts}


@pytest.mark.parametrize(
    ("name", "row", "fault", "message"),
    [
        ("a.csv", '1,"two\nlines"', "1,a,b", "Line 602 of .* has 3 fields"),
        ("a.csv", '1,"two\nlines"', '1,"a"b', "cannot be split into fields from line 602"),
        ("a.csv", "1,a", "n,text", "Line 302 of .* is the header again"),
        ("a.csv", "1,a", "1,\0", "line 302 holds NUL"),
        ("a.jsonl", '{"n": 1}\n', '{"n": }', "Line 601 of .* is not JSON"),
    ],
)
def test_a_fault_in_a_late_chunk_is_named_by_its_line(tmp_path, small_chunks, name, row, fault, message):
    header = ["n,text"] if name == "a.csv" else []
    (tmp_path / name).write_text("\n".join([*header, *[row] * 300, fault, *[row] * 300]))
    small_chunks()
    with pytest.raises(dc.DamagedFileError, match=message):
        dc.from_path(tmp_path / name)


@pytest.fixture
def table(tmp_path):
    pd.DataFrame({"x": np.random.default_rng(0).random(3000).round(3), "y": 1}).to_csv(tmp_path / "a.csv", index=False)
    return tmp_path / "a.csv"


def test_a_recording_and_a_check_in_one_reading_parse_the_file_once(table, small_chunks, monkeypatch):
    whole, passes = dc.Contract.record(table), []

    def counted(path, encoding, may_stop_early, scale):
        passes.append(not may_stop_early)
        return text_files.read_chunks(path, encoding, may_stop_early, scale)

    small_chunks()
    monkeypatch.setattr("datasets_core.formats.csv.cells.read_chunks", counted)
    with one_reading.one_reading():
        assert dc.Contract.record(table) == whole
        whole.check(table)
        assert sum(passes) == 1
        table.write_text("x,y\n" + "0.5,2\n" * 3000)
        assert whole.differences(table)


def test_a_temporary_folder_without_room_is_named(table, small_chunks, monkeypatch):
    small_chunks()
    monkeypatch.setattr(tempfile, "tempdir", str(table.parent / "gone"))
    with pytest.raises(dc.DatasetError, match="waits in .*gone .* TMPDIR"):
        dc.Contract.record(table)


def test_a_twin_is_written_as_csv_without_pyarrow(table):
    dc.Contract.record(table).save(table.with_name("a.json"))
    program = "import sys, stubs; stubs.write_files('a.json', 'twin', size=5); assert 'pyarrow' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], cwd=table.parent, check=True)
    assert len(pd.read_csv(table.parent / "twin/a.csv")) == 5
