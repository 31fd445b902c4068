"""`keep=`, and what becomes of the other files in a dataset's folder."""

import gzip
import json
import shutil

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.cli import main
from datasets_core.formats import kept, sidecars
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.registry import formats
from datasets_core.formats.writing import write_splits, write_subset
from pytest_datasets_core._recording import other_options

KEEP = ["vocab.txt", "meta/*.bin", "stores.csv"]
OTHERS = {"vocab.txt": "\ufeffcafé\r\ntea".encode(), "meta/mean.bin": b"\xff\0", "stores.csv": b"store,town\n1,Oslo\n"}


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def names(folder):
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


def sales(folder, others):
    amounts = np.random.default_rng(0).normal(size=200)
    lines = ["amount,label", *(f"{amount:.2f},{int(amount > 0)}" for amount in amounts), ""]
    return put(folder, {"sales.csv": "\n".join(lines).encode(), **others})


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    real = sales(tmp_path_factory.mktemp("real"), {**OTHERS, "LICENSE": b"MIT", "dump.sql": b"--"})
    return real, dc.Contract.record(real, keep=[*KEEP, "!*.sql"])


def test_the_twin_has_the_kept_files_as_they_are_and_is_trusted(recorded, tmp_path):
    _, contract = recorded
    contract.save(file := tmp_path / "sales.json")
    assert r"café\r\ntea" in file.read_text("utf-8")
    twin = stubs.write_files(file, tmp_path / "twin")
    assert names(twin) == {"sales.csv", *OTHERS} and all((twin / name).read_bytes() == OTHERS[name] for name in OTHERS)
    assert contract.literals()["[kept]"] == sorted(OTHERS)
    assert contract.fidelity.trusted and not contract.warnings and contract.differences(twin) == []


def test_a_check_and_a_comparison_report_kept_files_that_differ(recorded, tmp_path):
    real, contract = recorded
    later = put(shutil.copytree(real, tmp_path / "later"), {"stores.csv": b"store,town\n1,Lima\n", "meta/std.bin": b""})
    (later / "meta/mean.bin").unlink()
    expected = ["are gone: meta/mean.bin.", "have changed: stores.csv.", "are new: meta/std.bin."]
    new = dc.Contract.record(later, keep=[*KEEP, "!*.sql"])
    for found in (contract.differences(later), contract.compare(new)):
        assert [each.partition("these ")[2] for each in found] == expected
    assert contract.differences(real) == []


def test_another_keep_asks_for_a_new_recording(recorded):
    assert other_options(recorded[1], {"keep": (*KEEP, "!*.sql")}) == []
    assert other_options(recorded[1], {"keep": KEEP})[0].startswith("keep=['vocab.txt'")


@pytest.mark.parametrize("path", ["../x", "/x", "a/../../x", "C:/x", ""])
def test_no_kept_path_leaves_the_folder(recorded, tmp_path, path):
    recorded[1].save(file := tmp_path / "sales.json")
    content = json.loads(file.read_text("utf-8"))
    content["kept"][0]["path"] = path
    file.write_text(json.dumps(content))
    with pytest.raises(dc.ContractFileError, match="could leave the folder"):
        dc.Contract.load(file)


@pytest.mark.parametrize(
    ("keep", "error"),
    [
        (["vocabulary.txt"], "matches no file .* vocab.txt"),
        (["!*.zip"], "matches no file"),
        (["../vocab.txt"], "no path inside"),
        (["vocab.txt", "!*.txt"], "a later pattern overrules"),
        (["large.bin"], "at most 8,388,608 bytes .*large.bin"),
        (True, "must be a list"),
    ],
)
def test_a_keep_that_cannot_be_followed_is_refused(tmp_path, keep, error):
    with (sales(tmp_path, {"vocab.txt": b"a"}) / "large.bin").open("wb") as file:
        file.truncate(kept.MOST_BYTES + 1)
    with pytest.raises(dc.ArgumentError, match=error):
        dc.Contract.record(tmp_path, keep=keep)


def test_keep_needs_a_folder(recorded):
    for data in (recorded[0] / "sales.csv", {"x": [1, 2]}):
        with pytest.raises(dc.ArgumentError, match="Record its folder"):
            dc.Contract.record(data, keep=["vocab.txt"])


@pytest.mark.parametrize("name", ["csv", "jsonl", "parquet", "npy", "npz", "idx"])
def test_no_format_takes_a_kept_file_for_data(tmp_path, name):
    rows = dc.ArrayDataset({"amount": np.arange(6.0)})
    layout = formats()[name].usual_layout(rows.spec, ["train", "test"])
    real = write_splits({"train": rows, "test": rows}, layout, tmp_path / "real")
    assert DataFiles(real, keep=list(layout.splits["test"])).splits == ["train"]
    assert DataFiles(real).splits == ["train", "test"]


def test_kept_files_among_pictures_are_no_rows_and_have_no_placeholders(tmp_path):
    real, random = tmp_path / "real", np.random.default_rng(0)
    for name in [f"{pet}/{n}.png" for pet in ("cat", "dog") for n in range(12)] + ["cat/logo.png"]:
        (real / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (8, 8, 3), "uint8")).save(real / name)
    put(real, {"cat/README.md": b"Cats", "vocab.txt": b"cat"})
    with pytest.warns(dc.TwinWarning) as caught:
        contract = dc.Contract.record(real, keep=["cat/logo.png", "*/README.md", "vocab.txt"])
    assert not any("keep=" in str(each.message) for each in caught)
    twin = stubs.write_files(contract, tmp_path / "twin", size=4)
    assert contract.rows == 24 and len(names(twin)) == 4 + 3 and (twin / "cat/README.md").read_bytes() == b"Cats"
    assert contract.differences(real) == []


def test_other_files_are_named_but_no_personal_name_is_stored(tmp_path):
    people = {f"notes/Quenneville{n}.txt": b"" for n in range(1500)}
    sales(tmp_path, {"vocab.txt": b"", "Okoro.pdf": b"", "a/b/c/d/e/f/ann.okoro": b"", "README": b"", **people})
    with pytest.warns(dc.TwinWarning, match=r"keep=.*Okoro\.pdf, vocab\.txt.*Quenneville0"):
        contract = dc.Contract.record(tmp_path)
    [warning] = contract.warnings
    assert "notes/*.txt (1,500 files), *.pdf, vocab.txt, */*/*/*/*/*/*." in warning and not contract.fidelity.trusted
    contract.save(file := tmp_path / "sales.json")
    assert "okoro" not in file.read_text().lower() and "Quenneville" not in file.read_text()
    assert sidecars.sidecar_files(DataFiles(tmp_path / "sales.csv")) == []


def test_the_command_line_keeps_files_and_names_the_rest(recorded, tmp_path, capsys):
    flags = [f"--keep={each}" for each in KEEP]
    assert main(["record", str(recorded[0]), str(tmp_path / "sales.json"), *flags]) == 0
    assert "dump.sql" in capsys.readouterr().err
    assert any("with keep=" in each for each in recorded[1].compare(tmp_path / "sales.json"))


def test_a_subset_has_the_other_files_up_to_a_limit(tmp_path, monkeypatch, caplog):
    many = {f"a/b/c/d/e/{n}.dat": b"1" for n in range(2100)}
    real = sales(tmp_path / "real", {**OTHERS, **many, "large.dat": bytes(3000), "unread.dat": b"", ".git/HEAD": b""})
    (real / "a/b/loop").symlink_to(real / "a")
    monkeypatch.setattr(sidecars, "MOST_COPIED_BYTES", 4000)
    subset = write_subset(DataFiles(real, keep=["stores.csv", "!unread.dat"]), tmp_path / "subset", 5)
    assert names(subset) == {"sales.csv", *OTHERS, *many} and "lacks these: large.dat." in caplog.text
    assert len(dc.from_path(subset / "sales.csv")) == 5 and (subset / "vocab.txt").read_bytes() == OTHERS["vocab.txt"]


def test_a_subset_has_no_whole_copy_of_its_rows(tmp_path):
    for name, values in (("images-idx3", np.zeros((9, 2, 2), "uint8")), ("labels-idx1", np.zeros(9, "uint8"))):
        dc.write_idx(file := tmp_path / f"real/train-{name}-ubyte", values)
        file.with_suffix(".gz").write_bytes(gzip.compress(file.read_bytes()))
    assert len(dc.from_path(write_subset(DataFiles(tmp_path / "real"), tmp_path / "subset", 3))) == 3
