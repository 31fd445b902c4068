"""Real images, from the archives that docs/architecture.md describes."""

import csv
import io
import os
import zipfile
from functools import lru_cache
from pathlib import Path

import numpy as np
from measure import FASHION
from PIL import Image

import datasets_core as dc

FILES = Path(os.environ.get("MNIST_FILES_DIR", Path(__file__).parents[2] / "shared" / "data"))


def files(archive, folder=""):
    """The content of each JPEG file beneath a folder of class folders, and its class, in a seeded order."""
    with zipfile.ZipFile(FILES / archive) as opened:
        names = sorted(name for name in opened.namelist() if name.startswith(folder) and name.endswith(".jpg"))
        names = np.random.default_rng(0).permutation(names)
        labels = np.unique([name.split("/")[-2] for name in names], return_inverse=True)[1]
        return [opened.read(name) for name in names], labels.astype(np.int32)


def decoded(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))


def fashion():
    """The test split of Fashion-MNIST."""
    images, labels = next(iter(dc.load("fashion-mnist", "test", root=FASHION).batch(10_000)))
    return images, labels


def blood_cells():
    """The boxes of BCCD, cut out, with their kinds of cell. Nine in ten red cells are left out, as most are red."""
    with zipfile.ZipFile(FILES / "bccd.zip") as opened:
        paths = {name.rpartition("/")[2]: name for name in opened.namelist()}
        boxes = list(csv.DictReader(io.TextIOWrapper(opened.open(paths["boxes.csv"]))))
        boxes = [box for number, box in enumerate(boxes) if box["label"] != "RBC" or number % 10 == 0]
        smear = lru_cache(1)(lambda name: Image.fromarray(decoded(opened.read(paths[name]))))
        cells = [smear(box["file"]).crop([int(box[key]) for key in ("xmin", "ymin", "xmax", "ymax")]) for box in boxes]
    labels = np.unique([box["label"] for box in boxes], return_inverse=True)[1]
    order = [number for number in np.random.default_rng(0).permutation(len(cells)) if min(cells[number].size)]
    return [cells[number] for number in order], labels[order]
