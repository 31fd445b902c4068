import pickle

import numpy as np
import pytest

import datasets_core as dc
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_drawn, write_subset


def record(*labels):
    """By the published description: an image of one colour, with one more red in row 1, column 2."""
    planes = np.repeat(np.array([10, 20, 30], "uint8"), 1024)
    planes[32 + 2] += 1
    return bytes(labels) + planes.tobytes()


def labels(rows, name="label"):
    return [int(label) for (label,) in rows.project(name)]


def test_records_are_a_label_and_three_planes_and_files_follow_their_numbers(tmp_path):
    for number, label in ((10, 3), (2, 2), (1, 1)):
        (tmp_path / f"data_batch_{number}.bin").write_bytes(record(label) * 2)
    rows = dc.from_path(tmp_path)
    assert labels(rows) == [1, 1, 2, 2, 3, 3] and rows.num_classes() == 10
    image = next(iter(rows))[0]
    assert image.shape == (32, 32, 3) and image[1, 2].tolist() == [11, 20, 30] and image[2, 1].tolist() == [10, 20, 30]
    assert labels(dc.from_path(tmp_path / "data_batch_2.bin")) == [2, 2]


def test_cifar_100_has_its_coarse_label_first(tmp_path):
    (tmp_path / "train.bin").write_bytes(record(19, 99))
    rows = dc.from_path(tmp_path)
    assert (labels(rows, "coarse_label"), labels(rows, "fine_label"), rows.num_classes()) == ([19], [99], 100)
    assert labels(dc.load("cifar100", root=tmp_path)) == [99]
    assert labels(dc.load("cifar100", root=tmp_path, extra_columns=True), "coarse_label") == [19]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("text", ["ant\nbée\n\n", "ant\r\nbée", "ant \rbée\r"])
def test_class_names_are_read_however_they_were_saved(tmp_path, text, encoding):
    (tmp_path / "test_batch.bin").write_bytes(record(1))
    (tmp_path / "batches.meta.txt").write_bytes(text.encode(encoding))
    assert dc.from_path(tmp_path).spec["label"].classes == ("ant", "bée")
    (tmp_path / "batches.meta.txt").write_bytes(text.encode("utf-16"))
    with pytest.raises(dc.DamagedFileError, match="Save it as UTF-8"):
        dc.from_path(tmp_path)


def test_a_language_models_train_bin_is_not_taken_for_cifar(tmp_path):
    (tmp_path / "tokens").mkdir()
    np.arange(5000, dtype="uint16").tofile(tmp_path / "tokens/train.bin")
    with pytest.raises(dc.DatasetNotFoundError, match="none of the known formats.* It holds: train.bin"):
        dc.from_path(tmp_path / "tokens")


@pytest.mark.parametrize(
    ("files", "name"),
    [(["py/data_batch_1"], "cifar10"), (["py/meta", "py/train"], "cifar100"), (["data_batch_1.bin"], "cifar10")],
)
def test_the_pickled_version_is_refused_with_a_pointer_to_the_binary_one(tmp_path, files, name):
    (tmp_path / "py").mkdir()
    for file in files:
        (tmp_path / file).write_bytes(pickle.dumps({"labels": [1]}, 2))
    for opening in (lambda: dc.from_path(tmp_path), lambda: dc.load(name, root=tmp_path)):
        with pytest.raises(dc.DamagedFileError, match=f"pickles.*cifar-{name[5:]}-binary.tar.gz"):
            opening()


@pytest.mark.parametrize(("name", "advice"), [("python", "binary version"), ("binary", "Extract the archive")])
def test_a_published_archive_is_explained(tmp_path, name, advice):
    (tmp_path / f"cifar-10-{name}.tar.gz").write_bytes(b"\x1f\x8b")
    with pytest.raises(dc.DatasetError, match=advice):
        dc.from_path(tmp_path / f"cifar-10-{name}.tar.gz")


def test_a_bad_label_is_traced_to_its_file_and_a_large_file_to_the_limit(tmp_path, monkeypatch):
    (tmp_path / "data_batch_1.bin").write_bytes(record(0))
    (tmp_path / "data_batch_2.bin").write_bytes(record(0) + record(10))
    with pytest.raises(dc.DamagedFileError, match="data_batch_2.bin has the label 10 in row 2"):
        dc.from_path(tmp_path)
    monkeypatch.setenv("DATASETS_CORE_MAX_BYTES", "4000")
    with pytest.raises(dc.DamagedFileError, match="data_batch_2.bin holds 6146 bytes, more than the limit of 4000"):
        dc.from_path(tmp_path)


def test_a_lost_file_among_the_published_ones_is_named(tmp_path):
    for name in ("data_batch_1.bin", "data_batch_2 (1).bin", "data_batch_3.bin"):
        (tmp_path / name).write_bytes(record(0))
    with pytest.raises(dc.DatasetNotFoundError, match=r"no data_batch_2.bin.*Near misses: data_batch_2 \(1\).bin"):
        dc.load("cifar10", root=tmp_path, download=False)


def test_whole_files_stay_whole_in_a_subset_and_in_a_twin(tmp_path):
    (tmp_path / "real").mkdir()
    for number in (1, 2):
        with (tmp_path / f"real/data_batch_{number}.bin").open("wb") as file:
            file.truncate(10_000 * 3073)
    data = DataFiles(tmp_path / "real")
    subset = write_subset(data, tmp_path / "subset", 200)
    twin = write_drawn(lambda split, size: data.open(split).take(size), 200, data.layout(), tmp_path / "twin")
    for folder in (subset, twin):
        assert {file.name: file.stat().st_size for file in folder.iterdir()} == {"data_batch_1.bin": 30_730_000}


def test_two_folders_of_one_split_must_agree_and_another_train_bin_is_passed_over(tmp_path):
    for name in ("cifar-10-batches-bin/test_batch.bin", "cifar-10-verify-bin/test_batch.bin", "a/train.bin"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(record(1))
    assert labels(dc.from_path(tmp_path, "test")) == [1]
    with pytest.raises(dc.DatasetNotFoundError, match="not on this machine"):
        dc.load("cifar100", root=tmp_path)
    (tmp_path / "cifar-10-verify-bin/test_batch.bin").write_bytes(record(2) * 2)
    with pytest.raises(dc.ArgumentError, match="batches-bin and .*verify-bin hold different"):
        dc.load("cifar10", "test", root=tmp_path)


def test_a_file_that_is_lost_between_two_others_is_named(tmp_path):
    for name in ("data_batch_1.bin", "data_batch_2 (1).bin", "data_batch_3.bin"):
        (tmp_path / name).write_bytes(bytes(3073))
    with pytest.raises(dc.DatasetNotFoundError, match=r"no file .*data_batch_2.bin.* data_batch_2 \(1\).bin"):
        dc.from_path(tmp_path)
