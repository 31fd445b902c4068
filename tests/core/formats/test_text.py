"""Lines of text, and the tables that are called .txt or .dat."""

import gzip

import numpy as np
import pytest

import datasets_core as dc
import stubs
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.registry import format_of
from datasets_core.formats.writing import write_subset

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
PROSE = "It rained, so we left.\nNobody came, and that was that.\n"
LABELLED = "".join(f"{['ham', 'spam'][n % 2]}\tCall me, at {n} or so\n" for n in range(40))
RATINGS = "".join(f"{n // 8}::{1000 + 7 * n}::{n % 5}::{978300760 + n}\n" for n in range(40))


def folder_of(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize("blank", [0.0, 0.6])
def test_a_twin_has_the_blank_lines_and_the_dialect_but_no_real_line(tmp_path, blank):
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("aeioklmnst"), (200, 5))]
    lines = ["" if random.random() < blank else " ".join(random.choice(words, 9)) for _ in range(400)]
    (path := tmp_path / "corpus.txt.gz").write_bytes(gzip.compress("\r\n".join([*lines, ""]).encode("utf-8-sig")))
    assert [str(text) for (text,) in dc.from_path(path)] == lines
    contract = dc.Contract.record(path)
    contract.save(tmp_path / "contract.json")
    assert not any(line in (tmp_path / "contract.json").read_text() for line in filter(None, lines))
    twin = stubs.write_files(contract, tmp_path / "twin", size=300)
    content = gzip.decompress(twin.read_bytes()).decode()
    fake = content[1:].split("\r\n")[:-1]
    assert content[0] == "\ufeff" and len(fake) == 300 and abs(fake.count("") / 300 - blank) < 0.1
    assert np.median([len(line.split()) for line in fake if line]) == 9 and contract.differences(twin) == []


def test_a_subset_has_real_lines_and_a_blank_one(tmp_path):
    lines = [b"line %d \r\n" % n for n in range(50)] + [b"\n"]
    (tmp_path / "a.txt").write_bytes(b"".join(lines))
    kept = write_subset(DataFiles(tmp_path / "a.txt"), tmp_path / "few", 5).read_bytes().splitlines(keepends=True)
    assert len(kept) == 5 and kept == [line for line in lines if line in kept] and b"\n" in kept


@pytest.mark.parametrize(
    ("files", "format", "rows"),
    [
        ({"train.txt": PROSE, "README.txt": "a\n", "vocab.txt": "a\n", "requirements-dev.txt": "a\n"}, "text", 2),
        ({"train.txt": PROSE, "counts.json": '[{"lines": 2}]'}, "text", 2),
        ({"a.txt": "\tIt rained.\n\tWe left.\n"}, "text", 2),
        ({"a.txt": "It\trained.\nWe left.\n"}, "text", 2),
        ({"train.txt": LABELLED, "about.txt": PROSE}, "csv", 40),
        ({"ratings.dat": RATINGS, "README": PROSE}, "csv", 40),
        ({"a.csv": "x\n1\n", "b.txt": PROSE, "train.txt": LABELLED, "r.dat": RATINGS}, "csv", 1),
        ({"a.jsonl": '{"x": 1}\n', "train.txt": LABELLED, "r.dat": RATINGS, "a.conll": "a\tO\n"}, "jsonl", 1),
    ],
)
def test_text_files_are_data_only_where_nothing_else_is(tmp_path, files, format, rows):
    data = DataFiles(folder_of(tmp_path, files))
    assert (data.format.name, data.splits, len(data.open("train"))) == (format, ["train"], rows)


@pytest.mark.parametrize(
    "files",
    [
        {"LICENSE.txt": PROSE},
        {"about.txt": PROSE, "scans.raw": "x" * 999},
        {"index.txt": LABELLED, "clips/a.mp4": "x" * 9999},
        {"a.dat": PROSE},
    ],
)
def test_text_about_unknown_data_is_not_taken_for_it(tmp_path, files):
    with pytest.raises(dc.DatasetNotFoundError, match="none of the known formats"):
        format_of(folder_of(tmp_path, files))


def test_a_contract_is_no_data_whatever_it_is_called(tmp_path):
    contract = dc.Contract.record(folder_of(tmp_path, {"train.txt": PROSE}))
    contract.save(tmp_path / "a.json")
    assert format_of(tmp_path).name == "text"
    dc.Contract.record({"x": np.arange(9)}).save(tmp_path / "a.txt")
    assert list(stubs.lookalike(tmp_path / "a.txt")) == ["x"]


@pytest.mark.parametrize("text", [PROSE, LABELLED])
def test_a_kept_file_is_no_data_and_outweighs_none(tmp_path, text):
    contract = dc.Contract.record(folder_of(tmp_path, {"train.txt": text, "ids.txt": LABELLED * 9}), keep=["ids.txt"])
    assert contract.differences(tmp_path) == [] and "other" not in contract.literals()["[layout]"]


def test_parallel_files_are_not_joined_end_to_end(tmp_path):
    with pytest.raises(dc.ArgumentError, match="train.en.txt and train.de.txt cannot be parts"):
        dc.from_path(folder_of(tmp_path, {"train.en.txt": PROSE, "train.de.txt": PROSE}))


@pytest.mark.parametrize(("name", "text", "sep"), [("train.txt", LABELLED, "\t"), ("ratings.dat", RATINGS, "::")])
def test_a_table_needs_no_option_and_its_twin_has_its_separator(tmp_path, name, text, sep):
    contract = dc.Contract.record(folder_of(tmp_path / "real", {name: text}), label=None)
    twin = stubs.write_files(contract, tmp_path / "twin", size=30)
    assert [line.count(sep) for line in (twin / name).read_text().splitlines()] == [text.count(sep) // 40] * 30
    assert contract.differences(twin) == []
    assert list(dc.from_path(tmp_path / "real" / name, format="text").spec) == ["text"]
