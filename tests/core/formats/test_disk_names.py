"""Names that a disk merges or refuses. Linux's disks take them all, so `mkdir` is made to act as others do."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_subset

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


@pytest.fixture
def act_as_windows(monkeypatch):
    real = Path.mkdir

    def mkdir(path, mode=0o777, parents=False, exist_ok=False):
        name = path.name.rstrip(". ")
        if name.lower().partition(".")[0] in ("aux", "con"):
            raise OSError(errno.EINVAL, "The directory name is invalid")
        there = os.listdir(path.parent) if path.parent.is_dir() else []  # noqa: PTH208
        real(
            path.with_name(next((each for each in there if each.lower() == name.lower()), name)),
            mode,
            parents,
            exist_ok,
        )

    return lambda: monkeypatch.setattr(Path, "mkdir", mkdir)


def classes(root, *names):
    for name in names:
        (root / name).mkdir(parents=True)
        for number in range(12):
            Image.new("L", (4, 4), number).save(root / name / f"{number}.png")
    return root


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["A", "a"], "takes 'train/A' and 'train/a' for one name"),
        (["b", "b."], "takes 'train/b' and 'train/b.' for one name"),
        (["aux", "b"], "refuses the name 'train/aux'"),
        (["con.txt", "b"], "refuses the name 'train/con.txt'"),
        (["etc.", "b"], "does not keep the name 'train/etc.'"),
    ],
)
def test_class_folders_are_written_only_where_the_disk_keeps_them_apart(tmp_path, act_as_windows, names, words):
    real = classes(tmp_path / "real/train", *names).parent
    contract = dc.Contract.record(real)
    twin = stubs.write_files(contract, tmp_path / "twin", size=4)
    assert [each.name for each in twin.iterdir()] == ["train"] and dc.from_path(twin).num_classes() == 2
    act_as_windows()
    with pytest.raises(dc.ArgumentError, match=words):
        stubs.write_files(contract, tmp_path / "refused")
    with pytest.raises(dc.ArgumentError, match=words.replace("train/", "")):
        write_subset(DataFiles(real), tmp_path / "refused", 4)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["real", "twin"]


def test_the_files_of_any_format_are_held_to_the_same(tmp_path, act_as_windows):
    contract = dc.Contract.record({"t": np.arange(50.0), "T": np.arange(50.0) % 7}, label=None)
    act_as_windows()
    with pytest.raises(dc.ArgumentError, match="'train-t.idx.gz' and 'train-T.idx.gz' for one name"):
        stubs.write_files(contract, tmp_path / "twin", layout="idx")


def test_classes_that_no_disk_can_hold_are_refused(tmp_path):
    for names, words in ((["a/b", "a_b"], "share the folder 'a_b'"), (["a" * 300, "b"], "refuses the name")):
        columns = {"image": np.zeros((40, 4, 4), "uint8"), "label": np.arange(40) % 2}
        with pytest.raises(dc.ArgumentError, match=words):
            stubs.write_files(dc.ArrayDataset(columns, classes={"label": names}), tmp_path, layout="image_folder")
