"""MNIST under the names that Paddle, tch-rs and TensorFlow Haskell use."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .catalogue.builtin import MNIST
from .catalogue.load import LoadArguments, load, serve
from .display.images import draw
from .errors import IdxError
from .formats.idx.dataset import IdxDataset
from .host.paths import PathLike
from .schema.blocks import Array

__all__ = ["Arrays", "draw", "fetch", "load_dir", "test", "train"]

Reader = Callable[[], Iterator[tuple[Array, int]]]


class Arrays(NamedTuple):
    """Flat float32 images in [0, 1], int64 labels, and in `labels` the number of classes."""

    train_images: Array
    train_labels: Array
    test_images: Array
    test_labels: Array
    labels: int


def train() -> Reader:
    """A function that yields `(float32[784] in [-1, 1], int)` for each training row."""
    return _reader("train")


def test() -> Reader:
    """A function that yields `(float32[784] in [-1, 1], int)` for each test row."""
    return _reader("test")


# Or pytest would collect it from any test module that imports it.
test.__test__ = False  # type: ignore[attr-defined]


def fetch() -> None:
    """Download both splits unless they are already here."""
    load("mnist", "train")
    load("mnist", "test")


def load_dir(root: PathLike) -> Arrays:
    """Both splits of the MNIST-style dataset in a folder, in memory.

    Args:
        root: The folder that holds the four IDX files, plain or compressed.
    """
    train_images, train_labels = _whole(root, "train")
    test_images, test_labels = _whole(root, "test")
    classes = max(9, int(train_labels.max()), int(test_labels.max())) + 1
    return Arrays(train_images, train_labels, test_images, test_labels, classes)


def _whole(root: PathLike, split: str) -> tuple[Array, Array]:
    rows = serve(LoadArguments(MNIST, split, root=root), lambda asked: IdxDataset.from_dir(asked.root or root, split))
    if not len(rows):
        raise IdxError(f"The {split} files under {root} hold no rows. Replace them.")
    images, labels = next(iter(rows.format_images("unit", "flat").cast("label", np.int64).batch(len(rows))))
    return images, labels


def _reader(split: str) -> Reader:
    rows = load("mnist", split).format_images("symmetric", "flat")
    return lambda: ((image, int(label)) for image, label in rows)
