"""What every registered format must do. Those that need a framework run from tests/frameworks."""

import json
import pickle
import shutil

import msgspec
import numpy as np
import pyarrow.parquet as pq
import pytest

import datasets_core as dc
import stubs
from datasets_core.cli import main
from datasets_core.contracts.api.samples.opening import open_sample
from datasets_core.contracts.api.samples.storing import store_sample
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.registry import format_of, formats, parse_layout
from datasets_core.formats.writing import write_splits, write_subset

SIZES = {"train": 12, "test": 6}
#: The files stay sound, and only someone who knows the dataset can tell.
UNSEEN_DAMAGES = {("idx", "bad-label"), ("idx", "swapped")}


def table(count, seed):
    random = np.random.default_rng(seed)
    return dc.ArrayDataset({"amount": random.integers(0, 800, count) / 8 + 0.0625, "label": np.arange(count) % 3})


def pictures(count, seed):
    images = np.random.default_rng(seed).integers(0, 256, (count, 32, 32, 3), "uint8")
    labels = np.arange(count, dtype="int32") * 3 // count
    return dc.ArrayDataset({"image": images, "label": labels}, classes={"label": ["ant", "bee", "cat"]})


def words(count, seed):
    letters = np.random.default_rng(seed).choice(list("abcdefgh"), (count, 5, 4))
    return np.array([["".join(word) for word in row] for row in letters])


def lines(count, seed):
    return dc.ArrayDataset({"text": [" ".join(row) for row in words(count, seed)]})


def sentences(count, seed):
    return dc.ArrayDataset(
        {"tokens": words(count, seed), "tags": np.tile(["O", "B-PER", "I-PER", "O", "O"], (count, 1))}
    )


def example(format, seed=0):
    """Rows by split that the format can hold, and a layout for them."""
    for make in (table, lines, sentences, pictures):
        rows = {split: make(count, seed + count) for split, count in SIZES.items()}
        try:
            return rows, format.usual_layout(rows["train"].spec, list(rows))
        except dc.ArgumentError:
            continue
    raise AssertionError(f"{format.name} can hold none of the examples. Add one.")


def values(rows, names):
    return [[value.tolist() for value in row] for row in rows.project(list(names))]


def content(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def with_a_zero_in_one_line(file):
    file.write_bytes(file.read_bytes().replace(b"5,", b"50,", 1).replace(b"\n", b"\r\n", 1))


def with_a_note(file):
    pq.write_table(pq.read_table(file).replace_schema_metadata({"by": "Ann"}), file)


#: Changes to a file that its rows do not show, so that writing the rows again would undo them.
RESPELLINGS = {"csv": with_a_zero_in_one_line, "jsonl": with_a_zero_in_one_line, "parquet": with_a_note}


def records(format, file):
    """What a file stores, in pieces."""
    if format.name == "parquet":
        return [pq.read_schema(file).metadata, *pq.read_table(file).to_pylist()]
    if format.name == "mindrecord":
        # Its pages are sized to its rows, and its header names them.
        return values(rows := dc.from_path(file), rows.spec)
    return file.read_bytes().splitlines(keepends=True)


class Conformance:
    @pytest.fixture
    def path(self, format, tmp_path):
        return write_splits(*example(format), tmp_path / "data")

    def test_it_alone_is_taken_for_its_files(self, format, path):
        assert format_of(path) is format

    def test_a_link_to_nothing_is_named_as_one(self, format, path):
        (file := format.files(path, "test")[0]).unlink()
        file.symlink_to("gone")
        with pytest.raises(dc.DatasetError, match=f"{file.name} is a link to gone, which does not exist"):
            list(dc.from_path(path, "test"))

    def test_it_claims_nothing_else(self, format, tmp_path):
        (tmp_path / "notes.md").write_text("# Notes\n")
        assert not format.claims(tmp_path) and not format.claims(tmp_path / "notes.md")

    def test_it_reads_what_it_wrote_and_leaves_the_files_alone(self, format, path):
        before = content(path)
        assert list(format.splits(path)) == list(SIZES)
        for split, rows in example(format)[0].items():
            assert values(format.open(path, split), rows.spec) == values(rows, rows.spec)
            format.verify(path, split)
        assert content(path) == before

    def test_rows_are_read_in_any_order(self, format, path):
        rows = format.open(path, "train")
        assert sorted(values(rows.shuffle(), rows.spec)) == sorted(values(rows, rows.spec))

    def test_its_layout_is_plain_data_that_gives_the_same_files_again(self, format, path, tmp_path):
        layout = format.layout(path)
        document = json.loads(json.dumps(msgspec.to_builtins(layout)))
        assert document["format"] == format.name and parse_layout(document) == layout
        assert str(tmp_path) not in str(document)
        rows = {split: format.open(path, split) for split in SIZES}
        copy = write_splits(rows, layout, tmp_path / "copy")
        assert format.layout(copy) == layout
        first, again = (format.open(each, "test", **format.reading_options(layout)) for each in (path, copy))
        assert again.spec == first.spec and values(again, again.spec) == values(rows["test"], again.spec)

    def test_from_path_opens_each_split_and_by_default_the_one_for_training(self, format, path):
        assert [len(dc.from_path(str(path), split)) for split in (None, "train", "test")] == [12, 12, 6]
        assert len(dc.from_path(path, format=format.name)) == 12
        with pytest.raises(dc.DatasetNotFoundError, match="Did you mean 'test'"):
            dc.from_path(path, "tset")
        with pytest.raises(dc.ArgumentError, match="no_such_option"):
            dc.from_path(path, no_such_option=1)

    def test_a_subset_holds_real_rows_of_each_class_in_the_same_layout(self, format, path, tmp_path):
        before, subset = content(path), write_subset(DataFiles(path), tmp_path / "subset", size=9, seed=1)
        assert format_of(subset) is format and format.layout(subset).splits == format.layout(path).splits
        for split, size in (("train", 9), ("test", 6)):
            real, few = dc.from_path(path, split), dc.from_path(subset, split)
            kept = values(few, real.spec)
            assert len(kept) == size and kept == [row for row in values(real, real.spec) if row in kept]
            if "label" in example(format)[0][split].spec:
                assert np.bincount(np.ravel(values(few, ["label"]))).tolist() == [size // 3] * 3
        assert content(path) == before

    def test_a_sample_needs_no_recording_and_has_the_same_bytes_each_time(self, format, path, tmp_path):
        first, second = (dc.write_sample(path, tmp_path / name, size=9) for name in "ab")
        assert [len(dc.from_path(first, split)) for split in SIZES] == [9, 6]
        assert sorted(content(first).values()) == sorted(content(second).values())

    def test_a_subset_is_the_real_bytes(self, format, path, tmp_path):
        respell = RESPELLINGS.get(format.name, lambda file: None)
        for files in format.splits(path).values():
            for file in files:
                respell(file)
        whole, few = (write_subset(DataFiles(path), tmp_path / str(size), size) for size in (12, 3))
        for split, files in format.splits(path).items():
            real = [record for file in files for record in records(format, file)]
            kept, some = (
                [r for file in format.files(each, split) for r in records(format, file)] for each in (whole, few)
            )
            assert kept == real
            if format.name in RESPELLINGS:
                assert len(some) < len(real) and some == [record for record in real if record in some]

    @pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
    def test_its_twin_lies_as_it_does_and_takes_every_damage(self, format, path, tmp_path):
        contract = dc.Contract.record(path, label=None)
        twin = stubs.write_files(contract, tmp_path / "twin", size=15)
        assert format_of(twin) is format and format.layout(twin).splits == format.layout(path).splits
        assert [len(dc.from_path(twin, split)) for split in SIZES] == [15, 15]
        assert contract.differences(path) == [] == contract.differences(twin)
        stored = [store_sample(contract, path, tmp_path / "sample", 9, 0) for _ in range(2)]
        assert [(each.rows, each.changed) for each in stored] == [
            ({"train": 9, "test": 6}, new) for new in (True, False)
        ]
        assert format_of(open_sample(tmp_path / "sample").path) is format
        for kind in format.damages:
            broken = stubs.write_files(contract, tmp_path / kind, size=3, damage=kind)
            if (format.name, kind) not in UNSEEN_DAMAGES:
                assert any(str(broken) in sentence for sentence in contract.differences(broken)), kind

    def test_the_command_line_takes_it(self, format, path, capsys):
        assert [main([command, str(path)]) for command in ("info", "show", "verify")] == [0, 0, 0]
        printed = capsys.readouterr().out
        assert "train: 12 rows" in printed and "data (train)" in printed and "ok: test, 6 rows" in printed
        stubs.damage(path, "html")
        assert main(["verify", str(path)]) == 1 and capsys.readouterr().err.count("HTML page") == 2

    def test_a_failure_while_writing_leaves_nothing(self, format, tmp_path):
        rows, layout = example(format)
        with pytest.raises(RuntimeError, match="halfway"):
            write_splits(
                {**rows, "test": stubs.with_error(rows["test"], 3, error=RuntimeError("halfway"))},
                layout,
                tmp_path / "a",
            )
        assert list(tmp_path.iterdir()) == []

    @pytest.mark.parametrize("outside", ["../x", "/x", "a/../../x", "C:/x", "..\\x", ""])
    def test_no_path_of_a_layout_leaves_the_folder(self, format, outside):
        document = msgspec.to_builtins(example(format)[1])
        splits = {split: [outside] * max(len(files), 1) for split, files in document["splits"].items()}
        for edit in ({"splits": splits}, {"named_file": outside}):
            with pytest.raises(dc.ContractFileError, match="could leave the folder"):
                parse_layout({**document, **edit})

    def test_nothing_is_written_over(self, format, path):
        before = content(path)
        with pytest.raises(dc.OverwriteError):
            write_splits(*example(format, seed=1), path)
        assert content(path) == before

    def test_a_pickled_pipeline_works_until_its_files_are_replaced(self, format, path):
        rows = format.open(path, "train")
        pickled = pickle.dumps(rows)
        assert values(pickle.loads(pickled), rows.spec) == values(rows, rows.spec)
        shutil.rmtree(path)
        write_splits(*example(format, seed=1), path)
        with pytest.raises(dc.DamagedFileError, match="changed or replaced"):
            list(pickle.loads(pickled))

    def test_each_damage_is_noticed_and_its_file_named(self, format, path, tmp_path):
        assert {"empty", "html", "lfs-pointer"} <= set(format.damages)
        for kind, damage in format.damages.items():
            if (format.name, kind) in UNSEEN_DAMAGES:
                continue
            copy = shutil.copytree(path, tmp_path / kind)
            files = format.splits(copy)["train"]
            damage(files)
            assert format_of(copy) is format, kind
            with pytest.raises(dc.DamagedFileError) as caught:
                format.verify(copy, "train")
            assert any(file.name in str(caught.value) for file in files), kind
            format.verify(copy, "test")


class TestFormats(Conformance):
    @pytest.fixture(params=[name for name, each in formats().items() if "mindspore" not in each.requires])
    def format(self, request):
        return formats()[request.param]
