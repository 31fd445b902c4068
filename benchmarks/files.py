"""Reading image folders and CIFAR files, and serving twins as files.

Set MNIST_FILES_DIR to a folder with flowers.zip and cifar10-jpeg.zip.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import mindspore.dataset as msd
import numpy as np
from measure import OURS, Race, Target, drain, race
from PIL import Image
from report import races
from sklearn.datasets import load_breast_cancer

import datasets_core as dc

DATA = Path(os.environ.get("MNIST_FILES_DIR", "../shared/data"))
THREADS = 2
TIMED_TEST = """
import time

def test_it(dataset_path):
    start = time.perf_counter()
    dataset_path({arguments})
    print("seconds:", time.perf_counter() - start)
"""


def rows_of(native):
    return native.create_tuple_iterator(num_epochs=1, output_numpy=True)


def totals(items):
    """What any order of the same rows agrees on: the sum of the pixels, each weighted by its row's label."""
    return sum(int((images.sum((-3, -2, -1), np.int64) * (labels + 1)).sum()) for images, labels in items)


def epoch_race(work, epochs, ratio, rounds):
    assert len({totals(items()) for items in epochs.values()}) == 1
    contenders = {name: lambda items=items: drain(items()) for name, items in epochs.items()}
    return race(work, contenders, [Target(OURS, "MindSpore", ratio)], rounds=rounds)


def image_folder(root, rounds):
    shutil.unpack_archive(DATA / "flowers.zip", root / "flowers")
    ours = dc.from_path(root / "flowers", threads=THREADS).shuffle()
    native = msd.ImageFolderDataset(str(root / "flowers"), shuffle=True, decode=True, num_parallel_workers=THREADS)
    work = f"{len(ours)} photographs in class folders, one shuffled epoch, decoded on {THREADS} threads"
    return epoch_race(work, {OURS: lambda: ours, "MindSpore": lambda: rows_of(native)}, 0.6, rounds)


def cifar(root, files, rounds):
    """Each binary file holds the same 10,000 real images, from a JPEG copy of CIFAR-10."""
    shutil.unpack_archive(DATA / "cifar10-jpeg.zip", root / "jpeg")
    images, labels = next(iter(dc.from_path(root / "jpeg", shape=(32, 32)).batch(10_000)))
    records = np.column_stack([labels.astype(np.uint8), images.transpose(0, 3, 1, 2).reshape(len(images), -1)])
    (root / "binary").mkdir()
    for number in range(1, files + 1):
        records.tofile(root / "binary" / f"data_batch_{number}.bin")
    ours = dc.from_path(root / "binary").shuffle().batch(64)
    native = msd.Cifar10Dataset(str(root / "binary"), "train", shuffle=True, num_parallel_workers=THREADS).batch(64)
    work = f"CIFAR-10, {files * 10_000:,} records, one shuffled epoch, batch 64"
    return epoch_race(work, {OURS: lambda: ours, "MindSpore": lambda: rows_of(native)}, 1 / 4, rounds)


def opening(root, count, rounds):
    for label in range(100):
        folder = root / "many" / f"class-{label}"
        folder.mkdir(parents=True)
        Image.new("RGB", (32, 32), (label, 0, 0)).save(folder / "0.jpg")
        for number in range(1, count // 100):
            os.link(folder / "0.jpg", folder / f"{number}.jpg")
    contenders = {
        OURS: lambda: len(dc.from_path(root / "many")),
        "MindSpore": lambda: msd.ImageFolderDataset(str(root / "many"), decode=True).get_dataset_size(),
    }
    with mock.patch("PIL.Image.open") as by_pillow, mock.patch("simplejpeg.decode_jpeg") as by_simplejpeg:
        assert {size() for size in contenders.values()} == {count}
    assert by_pillow.call_count == by_simplejpeg.call_count == 0
    work = f"Open a folder of {count:,} images and count them (we decode none)"
    return race(work, contenders, rounds=rounds)


def serving(root, work, arguments, rounds):
    """The first call in a new run of pytest, with an empty cache and with the one that such a run left."""
    (root / "pytest.ini").write_text("[pytest]")
    (root / "test_timed.py").write_text(TIMED_TEST.format(arguments=arguments))

    def seconds(*flags):
        command = [sys.executable, "-B", "-m", "pytest", "-qs", "-p", "pytest_datasets_core", "test_timed.py", *flags]
        environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        printed = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, check=True).stdout
        return float(printed.partition("seconds:")[2].split()[0])

    seconds("--dataset-record", "--dataset-mode=fake")
    cold, cached = map(min, zip(*[(seconds("--cache-clear"), seconds()) for _ in range(rounds)], strict=True))
    times = {f"{OURS}, cached": cached, f"{OURS}, cold": cold}
    return Race(f"`dataset_path` for {work}", times, [Target(*times, 1 / 10)])


def section(images=100_000, cifar_files=5, rounds=9):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        results = [image_folder(root, rounds), cifar(root, cifar_files, rounds), opening(root, images, rounds)]
        load_breast_cancer(as_frame=True).frame.to_csv(root / "tumours.csv", index=False)
        for work, arguments in {
            "a twin of 200 photographs": "'flowers', 'flowers', size=200",
            "a twin of a CSV file, 500 rows of 31 columns": "'tumours', 'tumours.csv', size=500",
            "a twin of MNIST, 1,000 rows a split": "'mnist', size=1000, layout='mindspore'",
        }.items():
            results.append(serving(root, work, arguments, min(rounds, 3)))
        return races(results)
