"""Where each class's images lie, in a twin and in a subset, and how the splits number their classes."""

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_subset

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


def build(root, counts):
    """So many images for each pattern, such as cat/*.png."""
    random = np.random.default_rng(0)
    for pattern, count in counts.items():
        (root / pattern).parent.mkdir(parents=True, exist_ok=True)
        for number in range(count):
            Image.fromarray(random.integers(0, 256, (8, 8, 3), "uint8")).save(root / pattern.replace("*", str(number)))
    return root


def places(root):
    return {
        f"{file.parent.relative_to(root).as_posix()}/*{file.suffix}" for file in root.rglob("*.*") if file.is_file()
    }


def classes(rows):
    return {int(label): rows.spec["label"].classes[label] for (label,) in rows.project("label")}


@pytest.mark.parametrize(
    "counts",
    [
        {"train/a/images/*.jpg": 15, "train/b/images/*.jpg": 15, "val/images/*.jpg": 15},
        {"photo/*.jpg": 15, "drawing/*.png": 15},
        {"a/rgb/left/*.png": 15, "b/rgb/left/*.png": 15},
        {"a/images/*.png": 15, "b/*.png": 15, "b/*.JPG": 1},
        {"train/a/*.png": 15, "train/b/*.jpg": 15, "test/*.bmp": 15},
        {"train/a/*.png": 15, "train/c/*.png": 15, "test/a/*.png": 15, "test/b/*.png": 15},
        {"train/a/*.png": 15, "train/b/*.png": 15, "train/c/*.png": 15, "test/a/*.png": 15, "test/c/*.png": 15},
    ],
)
def test_pictures_lie_in_the_real_folders_with_each_folders_own_suffixes(tmp_path, counts):
    contract = dc.Contract.record(real := build(tmp_path / "real", counts))
    twin = stubs.write_files(contract, tmp_path / "twin", size=12)
    assert places(twin) == places(write_subset(DataFiles(real), tmp_path / "subset", 12)) == set(counts)
    assert contract.differences(real) == [] == contract.differences(twin)


def test_a_rare_depth_stays_rare_and_a_common_suffix_keeps_its_share(tmp_path):
    real = build(tmp_path / "real", {"cat/*.png": 30, "cat/bob/2020/*.png": 1, "dog/*.png": 20, "dog/*.bmp": 10})
    twin = stubs.write_files(real, tmp_path / "twin", size=60)
    assert [file.parent for file in twin.glob("*/*/**/*.png")] == [twin / "cat/pictures/pictures"]
    assert len(list(twin.glob("dog/*.png"))) / len(list(twin.glob("dog/*.bmp"))) == pytest.approx(2, abs=0.3)


def test_pictures_are_found_at_any_depth_and_once(tmp_path):
    build(tmp_path, {"cat/*.png": 1, "dog/*.png": 1, "dog/a/b/c/d/e/f/*.png": 1})
    (tmp_path / "dog/a/up").symlink_to(tmp_path / "dog")
    assert len(dc.from_path(tmp_path)) == 3


@pytest.mark.parametrize(
    ("folder", "pictures", "in_twin"),
    [("bob", 1, "pictures"), ("bob", 0, "pictures"), (".bob", 1, ".hidden"), (".ipynb_checkpoints", 1, None)],
)
def test_a_folder_in_a_class_folder_is_a_finding_and_is_in_twin_and_subset(tmp_path, folder, pictures, in_twin):
    before = dc.Contract.record(real := build(tmp_path / "real", {"cat/*.png": 15, "dog/*.png": 15}))
    build(real, {f"cat/{folder}/*.png": pictures})
    assert before.differences(real) == [f"The train split has folders in its class folders that are new: cat/{folder}."]
    contract = dc.Contract.record(real)
    twin = stubs.write_files(contract, tmp_path / "twin", size=6)
    assert (twin / "cat" / (in_twin or folder)).is_dir() and not any(each.is_dir() for each in twin.glob("dog/*"))
    assert (write_subset(DataFiles(real), tmp_path / "subset", 6) / "cat" / folder).is_dir()
    assert contract.differences(real) == [] == contract.differences(twin)


def test_pictures_that_have_left_their_subfolder_are_a_finding(tmp_path):
    contract = dc.Contract.record(build(tmp_path, {"a/images/*.png": 15, "b/images/*.png": 15}))
    (tmp_path / "b/images/3.png").rename(tmp_path / "b/3.png")
    (finding,) = contract.differences(tmp_path)
    assert "outside their classes' usual subfolders: b/3.png" in finding


def test_a_class_has_one_number_in_all_splits(tmp_path):
    folders = ["train/ant", "train/cat", "train/dog", "val/dog", "test/bee", "test/cat"]
    build(tmp_path, {f"{folder}/*.png": 1 for folder in folders})
    train, val, test = (dc.from_path(tmp_path, split) for split in ("train", "val", "test"))
    assert train.spec == val.spec == test.spec
    assert list(map(classes, (train, val, test))) == [{0: "ant", 1: "cat", 2: "dog"}, {2: "dog"}, {1: "cat", 3: "bee"}]
    assert classes(dc.from_path(tmp_path, "val", shared_labels=False)) == {0: "dog"}


def test_a_split_of_other_classes_is_numbered_by_itself_and_one_of_images_has_no_label(tmp_path):
    build(tmp_path, {f"{folder}/*.png": 1 for folder in ("train/a", "train/b", "val/images", "test/y", "test/z")})
    assert dc.from_path(tmp_path).num_classes() == 2 and classes(dc.from_path(tmp_path, "test")) == {0: "y", 1: "z"}
    assert list(dc.from_path(tmp_path, "val").spec) == ["image"]


def test_a_subset_has_the_real_bytes_of_the_files_beside_its_pictures(tmp_path):
    real = build(tmp_path / "real", {"cat/*.png": 10, "dog/*.png": 10})
    for name in ("classes.txt", "cat/Thumbs.db", *(f"dog/{number}.xml" for number in range(10))):
        (real / name).write_text(name)
    subset = write_subset(DataFiles(real, "image_folder"), tmp_path / "subset", 6)
    files = [file.relative_to(subset) for file in subset.rglob("*.*")]
    assert len(files) == 6 + 3 + 2 and all((subset / file).read_bytes() == (real / file).read_bytes() for file in files)
    assert {file.stem for file in subset.glob("dog/*.xml")} == {file.stem for file in subset.glob("dog/*.png")}
