"""Our rows equal those of MindSpore's own readers on the same files, and they read what we write."""

import io
import zipfile

import mindspore.dataset as msd
import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.catalogue.layouts import real_rows, write_dataset
from datasets_core.catalogue.load import LoadArguments
from datasets_core.catalogue.registry import lookup
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_splits, write_subset
from stubs._twins.twin import catalogue_twin


def assert_same_rows(ours, theirs, tolerance=0):
    rows = theirs.create_tuple_iterator(num_epochs=1, output_numpy=True)
    assert len(ours) == theirs.get_dataset_size() > 0
    for our_row, their_row in zip(ours, rows, strict=True):
        for our, their in zip(our_row, their_row, strict=True):
            assert our.shape == their.shape and np.abs(our.astype(np.int16) - their).max() <= tolerance


def image_folder(path, decode=True):
    return msd.ImageFolderDataset(str(path), shuffle=False, decode=decode, num_parallel_workers=2)


@pytest.mark.parametrize("decode", [True, False])
def test_real_flowers_are_read_as_mindspore_reads_them(flowers, decode):
    assert_same_rows(dc.from_path(flowers, decode=decode), image_folder(flowers, decode))


def test_odd_pictures_and_odd_folders_are_read_and_numbered_as_mindspore_does(flowers, tmp_path):
    with Image.open(min((flowers / "roses").iterdir())) as rose:
        sorts = [("RGB", "JPG"), ("L", "jpg"), ("CMYK", "jpeg"), ("P", "png"), ("RGBA", "png"), ("RGB", "bmp")]
        for folder, (mode, suffix) in zip(["10", "9", "Zebra", "ant", "é", "_x"], sorts, strict=True):
            (tmp_path / folder).mkdir()
            rose.convert(mode).save(tmp_path / folder / f"a.{suffix}")
        turned = Image.Exif()
        turned[0x0112] = 6
        rose.save(tmp_path / "ant/B.jpg", exif=turned)
    (tmp_path / ".ipynb_checkpoints").mkdir()
    (tmp_path / "empty").mkdir()
    # The two round differently as they turn CMYK into RGB.
    assert_same_rows(dc.from_path(tmp_path), image_folder(tmp_path), tolerance=1)


def test_mindspore_reads_the_image_folders_that_we_write(flowers, tmp_path):
    subset = write_subset(DataFiles(flowers), tmp_path / "subset", 25)
    rewritten = write_splits({"train": dc.from_path(subset)}, DataFiles(subset).layout(), tmp_path / "rewritten")
    for folder in (subset, rewritten):
        assert_same_rows(dc.from_path(folder), image_folder(folder))
        assert image_folder(folder).get_class_indexing() == image_folder(flowers).get_class_indexing()


def test_real_cifar_pictures_come_back_from_mindspore_and_from_us(mnist_files, tmp_path, whole):
    classes = lookup("cifar10").classes
    with zipfile.ZipFile(mnist_files / "cifar10-jpeg.zip") as archive:
        names = [name for name in archive.namelist() if name.startswith("test/")][::4]
        images = np.array([Image.open(io.BytesIO(archive.read(name))) for name in names])
    labels = np.array([classes.index(name.split("/")[1]) for name in names], "int32")
    real = dc.ArrayDataset({"image": images, "label": labels}, classes={"label": classes})

    asked = LoadArguments(lookup("cifar10"), "test", size=200)
    root = write_dataset(asked, lambda asked: real.repeat().take(asked.size), tmp_path / "a", "mindspore", ["test"])
    theirs = msd.Cifar10Dataset(str(root), "test", shuffle=False).batch(len(real))
    assert_same_rows(real.repeat(10_000 // len(real)).batch(len(real)), theirs)
    assert_same_rows(dc.from_path(root, "test").batch(len(real)), theirs)
    assert all(map(np.array_equal, whole(dc.load("cifar10", "test", root=root).take(len(real))), (images, labels)))


def test_mindspore_reads_a_twin_of_cifar_100(tmp_path):
    asked = LoadArguments(lookup("cifar100"), "test", size=200)
    root = write_dataset(asked, catalogue_twin, tmp_path / "a", "mindspore", ["test"])
    theirs = msd.Cifar100Dataset(str(root), "test", shuffle=False)
    assert theirs.get_col_names() == list(dc.from_path(root).spec)
    assert_same_rows(dc.from_path(root).batch(500), theirs.batch(500))
    assert np.array_equal(
        next(iter(dc.load("cifar100", "test", root=root)))[0],
        next(iter(stubs.twin("cifar100", "test", size=10_000)))[0],
    )


@pytest.mark.parametrize("loader", [catalogue_twin, real_rows])
def test_the_quick_starts_reader_finds_the_mindspore_layout(loader, fashion_dir, tmp_path):
    asked = LoadArguments(lookup("fashion-mnist"), "train", 40, root=fashion_dir)
    root = write_dataset(asked, loader, tmp_path / "a", "mindspore")
    for split in ("train", "test"):
        assert_same_rows(dc.load("fashion-mnist", split, root=root), msd.MnistDataset(str(root / split), shuffle=False))


@pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
@pytest.mark.parametrize("subfolder", ["old", ".ipynb_checkpoints"])
def test_a_subfolder_stops_mindspore_in_a_twin_and_a_subset_as_in_the_real_folder(tmp_path, subfolder):
    for name in ("cat", "dog"):
        (tmp_path / "real" / name).mkdir(parents=True)
        for number in range(12):
            Image.new("RGB", (4, 4), (number, 0, 0)).save(tmp_path / f"real/{name}/{number}.png")
    (tmp_path / "real/cat" / subfolder).mkdir()
    twin = stubs.write_files(tmp_path / "real", tmp_path / "twin", size=6)
    for folder in (tmp_path / "real", twin, write_subset(DataFiles(tmp_path / "real"), tmp_path / "subset", 6)):
        with pytest.raises(RuntimeError, match="should be file, but got directory"):
            list(image_folder(folder).create_tuple_iterator(num_epochs=1))
