"""The time and the peak memory of recording many images, and very wide tables.

Set MNIST_FILES_DIR to a folder with cifar10-jpeg.zip. Each job runs in a new interpreter, whose peak resident memory is
the figure: it includes Python, the libraries and the data. Times include the imports that a job needs.
"""

import multiprocessing
import os
import resource
import tempfile
import time
import warnings
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps
from report import duration, met, table

import datasets_core as dc

DATA = Path(os.environ.get("MNIST_FILES_DIR", "../shared/data"))
IMAGES, SIDE, ROWS, ROUNDS = 20_000, 64, 1000, 2
MOST_TIMES_DECODING, MOST_MB_FOR_IMAGES, MOST_MB_FOR_TABLES = 4, 1000, 800


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def write_images(folder, count):
    """CIFAR-10's photographs, enlarged, in class folders. Once they run out, they come again in a mirror."""
    with zipfile.ZipFile(DATA / "cifar10-jpeg.zip") as archive:
        names = [name for name in archive.namelist() if name.endswith(".jpg")]
        for number in range(count):
            name = names[number % len(names)]
            image = Image.open(archive.open(name)).resize((SIDE, SIDE))
            (class_folder := Path(folder, Path(name).parent.name)).mkdir(exist_ok=True)
            (image if number < len(names) else ImageOps.mirror(image)).save(class_folder / f"{number}.jpg")


def made_up(rows, columns, vectors=0):
    """Correlated numbers, as columns or as that many vectors, and a label that depends on them."""
    rng = np.random.default_rng(0)
    causes = rng.standard_normal((rows, 6), np.float32)
    numbers = rng.standard_normal((rows, columns), np.float32)
    numbers += causes @ rng.standard_normal((6, columns), np.float32)
    pieces = np.hsplit(numbers, vectors) if vectors else numbers.T
    return {f"x{number}": each for number, each in enumerate(pieces)} | {"label": rng.normal(causes[:, 0]) > 0}


def decode_by_pillow(folder):
    for path in Path(folder).glob("*/*.jpg"):
        with Image.open(path) as image:
            np.asarray(image.convert("RGB"))


def decode_by_us(folder):
    for _ in dc.from_path(folder, threads=1):
        pass


def fit_pca(data):
    """The nearest standard job: a linear model of how all columns go together, of the most factors that we fit."""
    from sklearn.decomposition import PCA

    PCA(40, random_state=0).fit(np.column_stack(list(data.values())))


def record(data):
    warnings.simplefilter("ignore", dc.TwinWarning)
    dc.Contract.record(data)


def measured(job, data):
    """`data` is a folder, or the arguments of `made_up`."""
    data = made_up(*data) if isinstance(data, tuple) else data
    start = time.perf_counter()
    job(data)
    return Cost(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)


def cost(job, data):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measured, job, data).result()


def row(work, ours, peers, most_megabytes, time_target=""):
    memory = f"{ours.megabytes:,.0f} MB (target {most_megabytes:,}, {met(ours.megabytes <= most_megabytes)})"
    beside = "<br>".join(f"{name}: {duration(each.seconds)}, {each.megabytes:,.0f} MB" for name, each in peers.items())
    return [work, duration(ours.seconds) + time_target, memory, beside]


def images(count):
    with tempfile.TemporaryDirectory() as folder:
        write_images(folder, count)
        jobs = (record, decode_by_pillow, decode_by_us)
        rounds = [[cost(job, folder) for job in jobs] for _ in range(ROUNDS)]
    ours, pillow, own = (
        Cost(min(each.seconds for each in costs), max(each.megabytes for each in costs))
        for costs in zip(*rounds, strict=True)
    )
    ratio = ours.seconds / pillow.seconds
    target = f", {ratio:.1f} times Pillow's (target {MOST_TIMES_DECODING}, {met(ratio <= MOST_TIMES_DECODING)})"
    peers = {"Decode them with Pillow": pillow, "Decode them with `from_path`, on one thread": own}
    return row(f"{count:,} JPEG images of {SIDE} x {SIDE}", ours, peers, MOST_MB_FOR_IMAGES, target)


def wide_table(work, *shape):
    return row(work, cost(record, shape), {"scikit-learn's PCA": cost(fit_pca, shape)}, MOST_MB_FOR_TABLES)


def section():
    rows = [
        images(IMAGES),
        wide_table(f"{ROWS:,} rows of 5,000 columns", ROWS, 5000),
        wide_table(f"{ROWS:,} rows of ten vectors of 768", ROWS, 7680, 10),
    ]
    return table(["Record", "Time", "Peak memory of the process", "Beside it"], rows)
